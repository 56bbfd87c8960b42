/* Checks a call of an intrinsic against the letters of its signature, one for each argument after a method's object.
 * Arguments after a | may be left out.
 *
 * Of the shape that all these share:
 *   f float   r float or double   n any number   i integer   u uint   b bool   * left as it is
 *   v float vector   w any vector   F written, as a number
 * Of a fixed shape:
 *   1 2 3 4 floats   x a float, and no vector   I int   J int2   U uint   V W X uint2 to uint4
 *   O written, as a number   m a matrix   D memory that an atomic changes   ? anything
 * By the object:
 *   S sampler   C comparison sampler   c coordinates   g gradient   o offset
 *   a integer address   A the same with a level   e element
 *
 * Results: = the shared type, or f d i u b with its shape; s a scalar of it; 1 to 4, U to X, K int4, B bool; 0 void;
 * e the element; G four of its base; Z its size; M a product; T a transpose. */
#include "hlsl/parse/parser.h"

typedef struct {
    Parser *p;
    Place place;
    const Intrinsic *intrinsic;
    const Type *object, *shared;
    Expression **arguments;
    uint32_t count;
    char letters[16];
    bool is_scaling;
} Call;

static _Noreturn void refuse(const Call *call, const char *reason) {
    hlsl_error(call->p->c, call->place, 3013, "'%s': %s", call->intrinsic->name, reason);
}

static bool takes(Call *call, const Intrinsic *row) {
    if (call->object && row->where && !(row->where >> call->object->object->dimension & 1)) return false;
    size_t least = strcspn(row->parameters, "|"), count = 0;
    for (const char *letter = row->parameters; *letter; letter++)
        if (*letter != '|') call->letters[count++] = *letter;
    call->intrinsic = row;
    return call->count >= least && call->count <= count;
}

/* Unlike operators, intrinsics cut both matrices to fit, and never mix them with vectors. */
static const Type *shared_shape(const Call *call, const Type *a, const Type *b) {
    if (a->kind != TYPE_MATRIX && b->kind != TYPE_MATRIX) return check_common_shape(call->p, call->place, a, b);
    if (a->kind == TYPE_VECTOR || b->kind == TYPE_VECTOR) refuse(call, "it cannot mix vectors and matrices");
    if (a->components == 1 || b->components == 1) return a->components == 1 ? b : a;
    return hlsl_numeric(call->p->c, TYPE_MATRIX, a->base, MIN(a->rows, b->rows), MIN(a->columns, b->columns));
}

static void find_shared_type(Call *call) {
    Expression *sharing[sizeof call->letters];
    uint32_t count = 0;
    char kind = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        if (!strchr("frniubvw*", call->letters[i])) continue;
        const Type *type = check_numeric(call->p, sharing[count++] = call->arguments[i]);
        kind = call->letters[i];
        if ((kind == 'v' || kind == 'w') && type->kind == TYPE_MATRIX) refuse(call, "it takes vectors, not matrices");
        if (!call->shared || kind != '*') call->shared = call->shared ? shared_shape(call, call->shared, type) : type;
    }
    if (!count) return;
    Base base = check_common_base(sharing, count);
    if (kind == 'i' && is_real(base)) refuse(call, "it takes integers");
    if (kind == 'f' || kind == 'v' || kind == 'r')
        base = is_real(base) && (base != BASE_DOUBLE || kind == 'r') ? base : BASE_FLOAT;
    else if (kind == 'u' || kind == 'b')
        base = kind == 'u' ? BASE_UINT : BASE_BOOL;
    else if (base == BASE_BOOL)
        base = BASE_INT;
    call->shared = hlsl_with_base(call->p->c, call->shared, base);
}

/* mul(a, b) takes a vector as a row on the left and as a column on the right, and cuts the longer to fit. */
static const Type *check_product(Call *call) {
    Compiler *c = call->p->c;
    const Type *a = call->arguments[0]->type, *b = call->arguments[1]->type, *result;
    Base base = call->shared->base;
    if (a->kind == TYPE_SCALAR || b->kind == TYPE_SCALAR) {
        call->is_scaling = true;
        a = b = result = a->kind == TYPE_SCALAR ? b : a;
    } else {
        uint32_t inner = MIN(a->columns, b->kind == TYPE_MATRIX ? b->rows : b->columns);
        a = hlsl_numeric(c, a->kind, base, a->rows, inner);
        b = b->kind == TYPE_MATRIX ? hlsl_numeric(c, b->kind, base, inner, b->columns)
                                   : hlsl_numeric(c, b->kind, base, 1, inner);
        if (a->kind == TYPE_MATRIX && b->kind == TYPE_MATRIX)
            result = hlsl_numeric(c, TYPE_MATRIX, base, a->rows, b->columns);
        else
            result = hlsl_vector(c, base, b->kind == TYPE_MATRIX ? b->columns : a->rows);
    }
    call->arguments[0] = check_convert(call->p, call->arguments[0], hlsl_with_base(c, a, base));
    call->arguments[1] = check_convert(call->p, call->arguments[1], hlsl_with_base(c, b, base));
    return hlsl_with_base(c, result, base);
}

/* The type that a letter stands for, as an argument and as a result. Null for those that convert nothing. */
static const Type *type_of_letter(const Call *call, char letter) {
    Compiler *c = call->p->c;
    IrDimension dimension = call->object ? call->object->object->dimension : call->intrinsic->where;
    switch (letter) {
    case 'f':
    case 'v': return is_real(call->shared->base) ? call->shared : hlsl_with_base(c, call->shared, BASE_FLOAT);
    case 'r':
    case 'n':
    case 'w':
    case '=': return call->shared;
    case 'd': return hlsl_with_base(c, call->shared, BASE_DOUBLE);
    case 'u': return hlsl_with_base(c, call->shared, BASE_UINT);
    case 'b': return hlsl_with_base(c, call->shared, BASE_BOOL);
    case '1' ... '4': return hlsl_vector(c, BASE_FLOAT, (uint32_t)(letter - '0'));
    case 'x': return hlsl_scalar(c, BASE_FLOAT);
    case 'Z': return hlsl_vector(c, BASE_UINT, hlsl_coordinates(dimension));
    case 'I' ... 'J': return hlsl_vector(c, BASE_INT, (uint32_t)(letter - 'I' + 1));
    case 'U' ... 'X': return hlsl_vector(c, BASE_UINT, (uint32_t)(letter - 'U' + 1));
    case 'c': return hlsl_vector(c, BASE_FLOAT, hlsl_coordinates(dimension));
    case 'g': return hlsl_vector(c, BASE_FLOAT, hlsl_axes(dimension));
    case 'o': return hlsl_vector(c, BASE_INT, hlsl_axes(dimension));
    case 'a':
    case 'A': return hlsl_vector(c, BASE_INT, hlsl_coordinates(dimension) + (letter == 'A'));
    case 'e': return call->object->element;
    default: return NULL;
    }
}

static void check_sampler(const Call *call, const Type *type, bool comparison) {
    if (!is_object(type, OBJECT_SAMPLER) || is_comparison_sampler(type) != comparison)
        refuse(call, comparison ? "it takes a SamplerComparisonState" : "it takes a sampler");
    IrDimension dimension = type->object->dimension;
    if (!call->object && dimension != ANY_DIMENSION && dimension != call->intrinsic->where)
        refuse(call, "the sampler has another dimension");
}

static void check_argument(const Call *call, Expression **argument, char letter) {
    Parser *p = call->p;
    const Type *given = (*argument)->type, *type = type_of_letter(call, letter == 'i' ? 'n' : letter);
    if (letter >= '1' && letter <= '4' && given->kind == TYPE_MATRIX && !call->object)
        refuse(call, "it takes vectors, not matrices");
    if (letter == 'x' && given->components > 1) refuse(call, "it takes scalars");
    if (type) *argument = check_convert(p, *argument, type);
    if (letter == 'S' || letter == 'C') check_sampler(call, given, letter == 'C');
    if (letter == 'm' && check_numeric(p, *argument)->kind == TYPE_VECTOR) refuse(call, "it takes a matrix");
    if (letter == 'D' && (!is_single(given) || given->base == BASE_BOOL)) refuse(call, "it works on one integer");
    if (letter == 'F' || letter == 'O' || letter == 'D') *argument = check_target(p, *argument);
    if (letter == 'O' && !is_numeric(given)) refuse(call, "it writes to numbers");
    if (letter == 'F') check_conversion(p, call->place, call->shared, given);
}

static const Type *result_of(Call *call) {
    Compiler *c = call->p->c;
    const Type *first = call->count ? call->arguments[0]->type : NULL;
    switch (call->intrinsic->result) {
    case '0': return hlsl_void(c);
    case 'i': return hlsl_with_base(c, call->shared, BASE_INT);
    case 's': return hlsl_scalar(c, call->shared->base);
    case 'B': return hlsl_scalar(c, BASE_BOOL);
    case 'K': return hlsl_vector(c, BASE_INT, 4);
    case 'G': return hlsl_vector(c, *hlsl_bases(c, call->object->element), 4);
    case 'M': return check_product(call);
    case 'T': return hlsl_numeric(c, first->kind, first->base, first->columns, first->rows);
    default: return type_of_letter(call, call->intrinsic->result);
    }
}

Expression *check_intrinsic(Parser *p, Place place, const Intrinsic *first, bool is_method, Expressions arguments) {
    Call call = {p, place, first, is_method ? arguments.items[0]->type : NULL, .count = arguments.count - is_method};
    call.arguments = arguments.count ? arguments.items + is_method : NULL;
    for (const Intrinsic *row = first; !takes(&call, row); row++)
        if (!row[1].name || strcmp(row[1].name, first->name) != 0)
            refuse(&call, hlsl_format(p->c, "no matching %u parameter intrinsic %s", call.count,
                                      is_method ? "method" : "function"));
    find_shared_type(&call);
    for (uint32_t i = 0; i < call.count; i++) check_argument(&call, &call.arguments[i], call.letters[i]);
    const Type *result = result_of(&call);
    Expression *node = check_node(p, EXPRESSION_INTRINSIC, place, result, arguments.items, arguments.count);
    node->intrinsic = call.intrinsic;
    node->is_method = is_method;
    node->is_scaling = call.is_scaling;
    return node;
}
