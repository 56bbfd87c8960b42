/* Type-checks the call of an intrinsic. Each Intrinsic describes its parameters by a string with one type code for each
 * argument, not counting a method's object. The arguments after a | are optional.
 *
 * Arguments with these codes are converted to one common shape and base type:
 *   f  floating point, not double
 *   r  floating point, double included
 *   n  any number
 *   i  int if that is the common type, and otherwise uint
 *   u  uint
 *   b  bool
 *   v  as f, but not a matrix
 *   w  as n, but not a matrix
 *   q  as n, but a vector of four
 *   *  counts towards the common type, but is not converted
 *
 * These codes have a fixed type:
 *   1 2 3 4  float to float4
 *   x  float, where a vector is an error and is not truncated
 *   I J  int, int2
 *   U V W X  uint to uint4
 *   m  a matrix
 *   ?  anything
 *
 * These are lvalues:
 *   F  receives a result of the common type
 *   O  receives a number of any type
 *   D  the memory that an atomic operation changes
 *
 * These depend on the object or on the intrinsic's dimension:
 *   S C  a sampler, a comparison sampler
 *   c  texture coordinates, with any array layer
 *   g  a gradient
 *   o  a texel offset
 *   a A  an integer address, and the same followed by a mip level
 *   e  the object's element type
 *
 * A result has one of the codes f, u, b, q, 1 to 4, U to X and e, or one of these:
 *   =  the common type
 *   v  the common type as a vector, even if that has one component
 *   d i  double or int, in the common shape
 *   s  a scalar of the common base type
 *   0 B K  void, bool, int4
 *   G  four components of the element's base type, as Gather returns
 *   Z  a uint for each coordinate of the object
 *   M T  the result of mul, the result of transpose */
#include "hlsl/parse/parser.h"

typedef struct {
    HlslParser *p;
    SourceLocation location;
    const Intrinsic *intrinsic;
    const HlslType *object, *common; /* `object` is null unless the intrinsic is a method. */
    Expression **arguments;          /* The arguments, not counting a method's object. */
    uint32_t count;
    char codes[16]; /* The chosen overload's parameter codes, without the |. */
    bool is_scaling;
} IntrinsicCall;

static _Noreturn void fatal_call(const IntrinsicCall *call, const char *reason) {
    hlsl_fatal(call->p->c, call->location, 3013, "'%s': %s", call->intrinsic->name, reason);
}

/* Makes the overload the call's current one, and tells whether it fits the object's dimension and the number of
 * arguments. */
static bool match_overload(IntrinsicCall *call, const Intrinsic *overload) {
    if (call->object && overload->where && !(overload->where >> call->object->object->dimension & 1)) return false;

    assert(strlen(overload->parameters) <= sizeof call->codes);
    size_t least = strcspn(overload->parameters, "|"), count = 0;
    for (const char *code = overload->parameters; *code; code++)
        if (*code != '|') call->codes[count++] = *code;
    call->intrinsic = overload;
    return call->count >= least && call->count <= count;
}

/* Returns the shape to which two arguments of an intrinsic are converted. Unlike operators, intrinsics truncate two
 * matrices to the rows and columns that both have, never mix a matrix with a vector, and do not replicate a vector of
 * one. */
static const HlslType *common_shape(const IntrinsicCall *call, const HlslType *a, const HlslType *b) {
    if (a->kind == TYPE_VECTOR && b->kind == TYPE_VECTOR) return a->columns < b->columns ? a : b;
    if (a->kind != TYPE_MATRIX && b->kind != TYPE_MATRIX) return check_common_shape(call->p, call->location, a, b);
    if (a->kind == TYPE_VECTOR || b->kind == TYPE_VECTOR) fatal_call(call, "it cannot mix vectors and matrices");
    if (a->components == 1 || b->components == 1) return a->components == 1 ? b : a;
    return hlsl_numeric_type(call->p->c, TYPE_MATRIX, a->base, MIN(a->rows, b->rows), MIN(a->columns, b->columns));
}

static void find_common_type(IntrinsicCall *call) {
    Expression *sharing[sizeof call->codes];
    uint32_t count = 0;
    char kind = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        if (!strchr("frniubvwq*", call->codes[i])) continue;
        const HlslType *type = check_numeric(call->p, sharing[count++] = call->arguments[i]);
        kind = call->codes[i];
        if ((kind == 'v' || kind == 'w' || kind == 'q') && type->kind == TYPE_MATRIX)
            fatal_call(call, "it takes vectors, not matrices");
        if (!call->common || kind != '*') call->common = call->common ? common_shape(call, call->common, type) : type;
    }
    if (!count) return;

    BaseType base = check_common_base(sharing, count);
    if (kind == 'i' && is_floating(base)) base = BASE_UINT;
    if (kind == 'f' || kind == 'v' || kind == 'r')
        base = is_floating(base) && (base != BASE_DOUBLE || kind == 'r') ? base : BASE_FLOAT;
    else if (kind == 'u' || kind == 'b')
        base = kind == 'u' ? BASE_UINT : BASE_BOOL;
    else if (base == BASE_BOOL)
        base = kind == 'i' ? BASE_UINT : BASE_FLOAT;
    call->common = hlsl_with_base(call->p->c, call->common, base);
}

/* mul(a, b) treats a vector as a row on the left and as a column on the right. If the inner sizes differ, the longer is
 * truncated. Returns the type of the product. */
static const HlslType *check_product(IntrinsicCall *call) {
    HlslCompiler *c = call->p->c;
    Expression **left = &call->arguments[0], **right = &call->arguments[1];
    const HlslType *a = (*left)->type, *b = (*right)->type, *result;
    BaseType base = call->common->base;
    if (a->kind == TYPE_SCALAR || b->kind == TYPE_SCALAR) {
        call->is_scaling = true;
        a = b = result = a->kind == TYPE_SCALAR ? b : a;
    } else {
        uint32_t inner = MIN(a->columns, b->kind == TYPE_MATRIX ? b->rows : b->columns);
        a = hlsl_numeric_type(c, a->kind, base, a->rows, inner);
        b = b->kind == TYPE_MATRIX ? hlsl_numeric_type(c, b->kind, base, inner, b->columns)
                                   : hlsl_numeric_type(c, b->kind, base, 1, inner);
        if (a->kind == TYPE_MATRIX && b->kind == TYPE_MATRIX)
            result = hlsl_numeric_type(c, TYPE_MATRIX, base, a->rows, b->columns);
        else
            result = hlsl_vector_type(c, base, b->kind == TYPE_MATRIX ? b->columns : a->rows);
    }

    *left = check_convert(call->p, *left, hlsl_with_base(c, a, base));
    *right = check_convert(call->p, *right, hlsl_with_base(c, b, base));
    return hlsl_with_base(c, result, base);
}

/* Returns the type that a code stands for, or null for a code whose argument is not converted. */
static const HlslType *type_of_code(const IntrinsicCall *call, char code) {
    HlslCompiler *c = call->p->c;
    IrDimension dimension = call->object ? call->object->object->dimension : call->intrinsic->where;
    switch (code) {
    case 'f':
    case 'v': return is_floating(call->common->base) ? call->common : hlsl_with_base(c, call->common, BASE_FLOAT);
    case 'q': return hlsl_vector_type(c, call->common->base, 4);
    case 'r':
    case 'n':
    case 'w':
    case '=': return call->common;
    case 'd': return hlsl_with_base(c, call->common, BASE_DOUBLE);
    case 'u': return hlsl_with_base(c, call->common, BASE_UINT);
    case 'b': return hlsl_with_base(c, call->common, BASE_BOOL);
    case '1' ... '4': return hlsl_vector_type(c, BASE_FLOAT, (uint32_t)(code - '0'));
    case 'x': return hlsl_scalar_type(c, BASE_FLOAT);
    case 'Z': return hlsl_vector_type(c, BASE_UINT, hlsl_coordinate_count(dimension));
    case 'I' ... 'J': return hlsl_vector_type(c, BASE_INT, (uint32_t)(code - 'I' + 1));
    case 'U' ... 'X': return hlsl_vector_type(c, BASE_UINT, (uint32_t)(code - 'U' + 1));
    case 'c': return hlsl_vector_type(c, BASE_FLOAT, hlsl_coordinate_count(dimension));
    case 'g': return hlsl_vector_type(c, BASE_FLOAT, hlsl_axis_count(dimension));
    case 'o': return hlsl_vector_type(c, BASE_INT, hlsl_axis_count(dimension));
    case 'a':
    case 'A': return hlsl_vector_type(c, BASE_INT, hlsl_coordinate_count(dimension) + (code == 'A'));
    case 'e': return call->object->element;
    default: return NULL;
    }
}

static void check_sampler(const IntrinsicCall *call, const HlslType *type, bool comparison) {
    if (!is_object(type, OBJECT_SAMPLER) || is_comparison_sampler(type) != comparison)
        fatal_call(call, comparison ? "it takes a SamplerComparisonState" : "it takes a sampler");
    IrDimension dimension = type->object->dimension;
    if (!call->object && dimension != ANY_DIMENSION && dimension != call->intrinsic->where)
        fatal_call(call, "the sampler has another dimension");
}

static void check_argument(const IntrinsicCall *call, Expression **argument, char code) {
    HlslParser *p = call->p;
    const HlslType *given = (*argument)->type, *type = type_of_code(call, code == 'i' ? 'n' : code);
    if (code >= '1' && code <= '4' && given->kind == TYPE_MATRIX && !call->object)
        fatal_call(call, "it takes vectors, not matrices");
    if (code == 'q' && given->kind == TYPE_VECTOR && given->components < 4)
        fatal_call(call, "it takes four components");
    if (code == 'x' && given->components > 1) fatal_call(call, "it takes scalars");

    if (type) *argument = check_convert(p, *argument, type);
    if (code == 'S' || code == 'C') check_sampler(call, given, code == 'C');
    if (code == 'm' && check_numeric(p, *argument)->kind == TYPE_VECTOR) fatal_call(call, "it takes a matrix");
    if (code == 'D' && (given->kind != TYPE_SCALAR || given->base == BASE_BOOL))
        fatal_call(call, "it works on one integer");

    if (code == 'F' || code == 'O' || code == 'D') *argument = check_lvalue(p, *argument);
    if (code == 'O' && !is_numeric(given)) fatal_call(call, "it writes to numbers");
    if (code == 'F') check_conversion(p, call->location, call->common, given);
}

static const HlslType *result_type_of(IntrinsicCall *call) {
    HlslCompiler *c = call->p->c;
    const HlslType *first = call->count ? call->arguments[0]->type : NULL;
    switch (call->intrinsic->result) {
    case '0': return hlsl_void_type(c);
    case 'i': return hlsl_with_base(c, call->common, BASE_INT);
    case 's': return hlsl_scalar_type(c, call->common->base);
    case 'B': return hlsl_scalar_type(c, BASE_BOOL);
    case 'K': return hlsl_vector_type(c, BASE_INT, 4);
    case 'G': return hlsl_vector_type(c, *hlsl_base_types(c, call->object->element), 4);
    case 'M': return check_product(call);
    case 'T': return hlsl_numeric_type(c, first->kind, first->base, first->columns, first->rows);
    case 'v': return hlsl_numeric_type(c, TYPE_VECTOR, call->common->base, 1, call->common->columns);
    default: return type_of_code(call, call->intrinsic->result);
    }
}

Expression *check_intrinsic(HlslParser *p, SourceLocation location, const Intrinsic *first, bool is_method,
                            Expressions arguments) {
    IntrinsicCall call = {p, location, first, is_method ? arguments.items[0]->type : NULL,
                          .count = arguments.count - is_method};
    call.arguments = arguments.count ? arguments.items + is_method : NULL;

    for (const Intrinsic *overload = first; !match_overload(&call, overload); overload++)
        if (!overload[1].name || strcmp(overload[1].name, first->name) != 0)
            fatal_call(&call, hlsl_format(p->c, "no matching %u parameter intrinsic %s", call.count,
                                          is_method ? "method" : "function"));

    find_common_type(&call);
    for (uint32_t i = 0; i < call.count; i++) check_argument(&call, &call.arguments[i], call.codes[i]);
    const HlslType *result = result_type_of(&call);

    Expression *node = check_new_node(p, EXPRESSION_INTRINSIC, location, result, arguments.items, arguments.count);
    node->intrinsic = call.intrinsic;
    node->is_method = is_method;
    node->is_scaling = call.is_scaling;
    return node;
}
