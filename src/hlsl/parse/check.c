/* The type checker: HLSL's rules for implicit conversions, casts, operators, lvalues, members, swizzles and subscripts.
 * Calls are in overload.c and intrinsic_call.c. */
#include "hlsl/parse/parser.h"
#include <math.h>

Expression *check_new_node(HlslParser *p, ExpressionKind kind, SourceLocation location, const HlslType *type,
                           Expression *const *operands, uint32_t count) {
    Expression *node = arena_allocate_raw(&p->c->arena, sizeof *node + count * sizeof *operands, _Alignof(Expression));
    *node = (Expression){
        .kind = kind, .location = location, .type = type, .operands = (Expression **)(node + 1), .count = count};

    node->is_literal_arithmetic = kind == EXPRESSION_LITERAL || kind == EXPRESSION_CONVERT ||
                                  kind == EXPRESSION_UNARY || kind == EXPRESSION_BINARY;
    for (uint32_t i = 0; i < count; i++) {
        node->operands[i] = operands[i];
        node->is_literal_arithmetic &= operands[i]->is_literal_arithmetic;
    }
    return node;
}

Expression *check_literal(HlslParser *p, SourceLocation location, BaseType base, uint32_t bits) {
    Expression *literal = check_new_node(p, EXPRESSION_LITERAL, location, hlsl_scalar_type(p->c, base), NULL, 0);
    literal->bits = bits;
    return literal;
}

Expression *check_variable(HlslParser *p, SourceLocation location, Variable *variable) {
    Expression *use = check_new_node(p, EXPRESSION_VARIABLE, location, variable->type, NULL, 0);
    use->variable = variable;
    variable->is_used = true;

    p->local_uses += variable->storage_class == STORAGE_LOCAL;
    p->static_uses += variable->storage_class != STORAGE_LOCAL && variable->storage_class != STORAGE_UNIFORM &&
                      !(variable->modifiers & MODIFIER_CONST);
    return use;
}

static bool is_row_or_column(const HlslType *type) { return type->rows == 1 || type->columns == 1; }

/* Tells whether one numeric type converts implicitly to another. A scalar is replicated to any shape, and any shape can
 * be truncated. A vector and a matrix convert to each other if they have equally many components, or if a single row or
 * column is truncated to a vector or a row. */
static bool converts_numbers(const HlslType *from, const HlslType *to) {
    if (from->components == 1 || to->components == 1) return true;
    if (from->kind == to->kind) return from->rows >= to->rows && from->columns >= to->columns;
    return from->components == to->components ||
           (is_row_or_column(from) && (to->kind == TYPE_VECTOR || to->rows == 1) && from->components > to->components);
}

/* Tells whether one object type converts implicitly to another. NULL converts to any object, and the result of
 * `compile` to any shader type. Plain `sampler` and `texture` convert to and from those with a dimension. */
static bool converts_objects(const HlslType *from, const HlslType *to) {
    const ObjectClass *a = from->object, *b = to->object;
    if (a->kind == OBJECT_NULL || hlsl_same_type(from, to)) return true;
    if (a->kind != b->kind) return false;
    if (a->kind == OBJECT_SHADER) return a->reflected == D3D_SVT_VOID;
    if (a->kind > OBJECT_SRV || is_comparison_sampler(from) != is_comparison_sampler(to)) return false;
    if (a == b && from->element && hlsl_same_type(from->element, to->element)) return true;
    return a->dimension == ANY_DIMENSION || b->dimension == ANY_DIMENSION;
}

/* Tells whether the first `count` components of `from` can initialize those of `to` from `start` on. Numbers always
 * convert, so only objects need checking. */
static bool components_convert(const HlslType *from, const HlslType *to, uint32_t start, uint32_t count) {
    for (uint32_t i = 0; (from->has_objects || to->has_objects) && i < count; i++) {
        const HlslType *a = hlsl_leaf_type(from, i), *b = hlsl_leaf_type(to, start + i);
        if (a->object && b->object ? !converts_objects(a, b) : b->object || (a->object && !is_object(a, OBJECT_NULL)))
            return false;
    }
    return true;
}

static bool derives_from(const HlslType *type, const HlslType *base) {
    while (type && !hlsl_same_type(type, base)) type = type->parent;
    return type;
}

bool check_is_convertible(HlslCompiler *c, const HlslType *from, const HlslType *to) {
    if (is_numeric(from) && is_numeric(to)) return converts_numbers(from, to);
    if (derives_from(from, to) || hlsl_implements(from, to)) return true;
    if (is_object(from, OBJECT_NULL)) return to->kind == TYPE_OBJECT;

    /* Structs and arrays convert if their components match one for one. */
    if (from->kind == TYPE_VOID || to->kind == TYPE_VOID || is_numeric(from) || is_numeric(to)) return false;
    if (from->components != to->components || !components_convert(from, to, 0, to->components)) return false;
    const uint8_t *a = hlsl_base_types(c, from), *b = hlsl_base_types(c, to);
    for (uint32_t i = 0; i < to->components; i++)
        if (a[i] != b[i] && !(is_floating(a[i]) && is_floating(b[i]))) return false;
    return true;
}

static _Noreturn void fatal_conversion(HlslParser *p, SourceLocation location, const char *how, const HlslType *from,
                                       const HlslType *to) {
    const char *first = hlsl_type_name(p->c, from), *second = hlsl_type_name(p->c, to);
    hlsl_fatal(p->c, location, 3017, "cannot %sconvert from '%s' to '%s'", how, first, second);
}

void check_conversion(HlslParser *p, SourceLocation location, const HlslType *from, const HlslType *to) {
    if (!check_is_convertible(p->c, from, to)) fatal_conversion(p, location, "implicitly ", from, to);
    if (is_numeric(from) && from->components > to->components)
        hlsl_warning(p->c, location, 3206, "implicit truncation of vector type");
    if (from->base == BASE_DOUBLE && to->base == BASE_FLOAT)
        hlsl_warning(p->c, location, 3205, "conversion from larger type to smaller, possible loss of data");
}

/* Retypes an expression of unsuffixed literals as double, so that the literals keep their full precision. */
static void widen_literals(HlslParser *p, Expression *value) {
    for (; value->type->base == BASE_FLOAT && value->type->kind == TYPE_SCALAR;
         value = expression_first_operand(value)) {
        value->type = hlsl_scalar_type(p->c, BASE_DOUBLE);
        for (uint32_t i = 1; i < value->count; i++) widen_literals(p, value->operands[i]);
        if (!value->count) break;
    }
}

Expression *check_convert(HlslParser *p, Expression *value, const HlslType *type) {
    if (value->is_unsuffixed && type->base == BASE_DOUBLE) widen_literals(p, value);
    if (hlsl_same_type(value->type, type)) return value;
    check_conversion(p, value->location, value->type, type);
    /* An interface refers to the object itself, and its methods may assign to that. */
    if (hlsl_implements(value->type, type) && check_is_writable(p, value)) value = check_lvalue(p, value);
    return check_new_node(p, EXPRESSION_CONVERT, value->location, type, &value, 1);
}

static bool is_castable(const HlslType *from, const HlslType *to) {
    if (to->kind == TYPE_VOID || is_object(from, OBJECT_NULL)) return true;
    if (from->kind == TYPE_VOID || (to->kind == TYPE_ARRAY && !to->length)) return false;
    if (is_one_number(from)) return !to->has_objects;
    if (is_numeric(from) && is_numeric(to)) return converts_numbers(from, to);
    if (((to->kind == TYPE_MATRIX && to->rows > 1) || (from->kind == TYPE_MATRIX && !is_row_or_column(from))) &&
        from->components != to->components)
        return false;
    return from->components >= to->components && components_convert(from, to, 0, to->components);
}

Expression *check_cast(HlslParser *p, SourceLocation location, Expression *value, const HlslType *type) {
    if (hlsl_implements(value->type, type)) return check_convert(p, value, type);
    if (!is_castable(value->type, type)) fatal_conversion(p, location, "", value->type, type);
    if (value->is_unsuffixed && type->base == BASE_DOUBLE) widen_literals(p, value);
    return check_new_node(p, EXPRESSION_CONVERT, location, type, &value, 1);
}

Expression *check_construct(HlslParser *p, SourceLocation location, const HlslType *type, Expressions parts) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        if (hlsl_implements(parts.items[i]->type, hlsl_innermost(type)))
            parts.items[i] = check_convert(p, parts.items[i], hlsl_innermost(type));
        const HlslType *part = parts.items[i]->type;
        bool fits = total + part->components <= type->components;
        if (part->kind == TYPE_VOID || (fits && !components_convert(part, type, (uint32_t)total, part->components)))
            fatal_conversion(p, parts.items[i]->location, "", part, type);
        if (fits && type->has_doubles && parts.items[i]->is_unsuffixed &&
            hlsl_base_types(p->c, type)[total] == BASE_DOUBLE)
            widen_literals(p, parts.items[i]);
        total += part->components;
    }

    if (total != type->components)
        hlsl_fatal(p->c, location, 3014, "incorrect number of components: '%s' has %u, and %u are given",
                   hlsl_type_name(p->c, type), type->components, (uint32_t)MIN(total, UINT32_MAX));
    return check_new_node(p, EXPRESSION_CONSTRUCT, location, type, parts.items, parts.count);
}

Expression *check_condition(HlslParser *p, Expression *value) {
    if (!is_one_number(value->type))
        hlsl_fatal(p->c, value->location, 3019, "conditional expressions must evaluate to a scalar");
    return check_convert(p, value, hlsl_scalar_type(p->c, BASE_BOOL));
}

const HlslType *check_numeric(HlslParser *p, const Expression *value) {
    if (!is_numeric(value->type))
        hlsl_fatal(p->c, value->location, 3022, "scalar, vector, or matrix expected, not '%s'",
                   hlsl_type_name(p->c, value->type));
    return value->type;
}

const HlslType *check_common_shape(HlslParser *p, SourceLocation location, const HlslType *a, const HlslType *b) {
    if (b->components == 1) return a->kind == TYPE_SCALAR ? b : a;
    if (a->components == 1) return b;
    if (converts_numbers(b, a)) return a;
    if (converts_numbers(a, b)) return b;
    const char *first = hlsl_type_name(p->c, a), *second = hlsl_type_name(p->c, b);
    hlsl_fatal(p->c, location, 3020, "type mismatch between '%s' and '%s'", first, second);
}

/* Returns the base type to which an operation's operands are converted. An unsuffixed literal does not raise the rank
 * of the result: half * 2.0 is a half, though half * int is a float. It does make an integer a float. */
BaseType check_common_base(Expression *const *operands, uint32_t count) {
    BaseType typed = BASE_BOOL, literal = BASE_BOOL;
    bool has_unsigned = false, exceeds_half = false;
    for (uint32_t i = 0; i < count; i++) {
        BaseType *highest = operands[i]->is_unsuffixed ? &literal : &typed;
        *highest = MAX(*highest, operands[i]->type->base);
        has_unsigned |= is_unsigned(operands[i]->type->base);
        exceeds_half |= !operands[i]->is_unsuffixed && operands[i]->type->base != BASE_HALF;
    }

    if (typed == BASE_INT && has_unsigned) typed = BASE_UINT;
    if (typed == BASE_HALF && exceeds_half) typed = BASE_FLOAT;
    return typed == BASE_BOOL || (is_floating(literal) && !is_floating(typed)) ? MAX(typed, literal) : typed;
}

static void require_integer(HlslParser *p, SourceLocation location, BaseType base) {
    if (is_floating(base)) hlsl_fatal(p->c, location, 3082, "int or unsigned int type required");
}

Expression *check_unary(HlslParser *p, const Token *op, Expression *value) {
    BaseType base = check_numeric(p, value)->base;
    bool is_unsuffixed = value->is_unsuffixed && op->kind != '!';
    if (op->kind == '~') require_integer(p, op->location, base);
    base = op->kind == '!' ? BASE_BOOL : base == BASE_BOOL ? BASE_INT : base;

    bool decays = op->kind == '!' && value->type->kind == TYPE_VECTOR && value->type->components == 1;
    value = check_convert(p, value, decays ? hlsl_scalar_type(p->c, base) : hlsl_with_base(p->c, value->type, base));
    Expression *node = check_new_node(p, EXPRESSION_UNARY, op->location, value->type, &value, 1);
    node->op = op->kind;
    node->is_unsuffixed = is_unsuffixed;
    return node;
}

static bool is_signed_variable(const Expression *value) {
    return value->type->base == BASE_INT && value->kind == EXPRESSION_VARIABLE &&
           !(value->variable->modifiers & MODIFIER_CONST);
}

/* Reads an unsuffixed literal, perhaps with a minus before it, at its full precision. */
static bool read_literal(const Expression *value, double *number) {
    bool is_negated = value->kind == EXPRESSION_UNARY && value->op == '-';
    if (is_negated) value = expression_operand(value);
    if (value->kind != EXPRESSION_LITERAL || !value->is_unsuffixed) return false;
    *number = (is_floating(value->type->base) ? value->real : (int32_t)value->bits) * (is_negated ? -1 : 1);
    return true;
}

/* As in fxc, arithmetic on unsuffixed literals is done in double precision. Returns null for
 * any other operation. */
static Expression *fold_literals(HlslParser *p, SourceLocation location, unsigned op, const Expression *left,
                                 const Expression *right) {
    double a, b;
    if (!read_literal(left, &a) || !read_literal(right, &b)) return NULL;
    if (op == T_EQ || op == T_NE)
        return check_literal(p, location, BASE_BOOL, (a == b) == (op == T_EQ) ? UINT32_MAX : 0);
    if (op != '+' && op != '-' && op != '*' && (op != '/' || b == 0)) return NULL;

    double result = op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
    if (isnan(result)) return NULL; /* Its sign would depend on the processor. */
    Expression *literal = check_literal(p, location, BASE_FLOAT, bits_of_float((float)result));
    literal->real = result;
    literal->is_unsuffixed = true;
    return literal;
}

static bool is_made_anew(const Expression *value) {
    ExpressionKind kind = value->kind;
    return value->is_unsuffixed || kind == EXPRESSION_LITERAL || kind == EXPRESSION_CONVERT ||
           kind == EXPRESSION_CONSTRUCT || kind == EXPRESSION_INTRINSIC;
}

/* Returns the shape of an operator's result. In fxc a vector of one component decays to a scalar, unless it is on the
 * left, both operands have one base type, and neither is a literal, a cast, a constructor or an intrinsic. That shows
 * in an intrinsic, which replicates a scalar but is truncated to such a vector. */
static const HlslType *result_shape(HlslParser *p, const HlslType *shape, const Expression *left, BaseType left_base,
                                    const Expression *right) {
    bool stays = left->type->kind == TYPE_VECTOR && left_base == right->type->base && !is_made_anew(left) &&
                 !is_made_anew(right);
    return shape->kind == TYPE_VECTOR && shape->components == 1 && !stays ? hlsl_scalar_type(p->c, shape->base) : shape;
}

Expression *check_binary(HlslParser *p, SourceLocation location, unsigned op, Expression *left, Expression *right) {
    Expression *operands[] = {left, right};
    const HlslType *first = check_numeric(p, left),
                   *shape = check_common_shape(p, location, first, check_numeric(p, right));
    bool compares = op == '<' || op == '>' || (op >= T_LE && op <= T_NE), shifts = op == T_SHL || op == T_SHR;
    bool bitwise = op == '&' || op == '|' || op == '^';

    BaseType base = check_common_base(operands, 2);
    Expression *folded = is_floating(base) ? fold_literals(p, location, op, left, right) : NULL;
    if (folded) return folded;

    if (shifts || bitwise) require_integer(p, location, base);
    if (shifts) base = first->base;
    if (op == T_AND || op == T_OR)
        base = BASE_BOOL;
    else if (base == BASE_BOOL && !bitwise && op != T_EQ && op != T_NE)
        base = BASE_INT;

    bool is_ordering = compares && op != T_EQ && op != T_NE;
    if (is_ordering && base == BASE_UINT && (is_signed_variable(left) || is_signed_variable(right)))
        hlsl_warning(p->c, location, 3203, "signed/unsigned mismatch, unsigned assumed");

    if ((op == '/' || op == '%') && (base == BASE_MIN_INT || base == BASE_MIN12_INT))
        hlsl_fatal(p->c, location, 3706, "signed integer division is not supported on minimum-precision types");

    bool gives_bool = compares || op == T_AND || op == T_OR;
    shape = result_shape(p, shape, left,
                         gives_bool                 ? BASE_OBJECT
                         : first->base == BASE_BOOL ? BASE_INT
                                                    : first->base,
                         right);
    const HlslType *type = hlsl_with_base(p->c, shape, base);
    for (size_t i = 0; i < 2; i++) operands[i] = check_convert(p, operands[i], type);
    Expression *node = check_new_node(p, EXPRESSION_BINARY, location,
                                      compares ? hlsl_with_base(p->c, shape, BASE_BOOL) : type, operands, 2);
    node->op = (uint16_t)op;
    node->is_unsuffixed = left->is_unsuffixed && right->is_unsuffixed && node->type->base != BASE_BOOL;
    return node;
}

Expression *check_conditional(HlslParser *p, SourceLocation location, Expression *test, Expression *yes,
                              Expression *no) {
    const HlslType *type = yes->type, *test_type = hlsl_scalar_type(p->c, BASE_BOOL);
    check_numeric(p, test);

    if (is_numeric(yes->type) && is_numeric(no->type)) {
        const HlslType *shape =
            result_shape(p, check_common_shape(p, location, yes->type, no->type), yes, yes->type->base, no);
        if (test->type->components > 1) {
            if (shape->components > 1 && (shape->rows != test->type->rows || shape->columns != test->type->columns))
                hlsl_fatal(p->c, location, 3020, "dimension of conditional does not match value");
            shape = shape->components > 1 ? shape : test->type;
            test_type = hlsl_with_base(p->c, shape, BASE_BOOL);
        }
        type = hlsl_with_base(p->c, shape, check_common_base((Expression *[]){yes, no}, 2));
    } else if (!hlsl_same_type(yes->type, no->type) || test->type->components > 1) {
        hlsl_fatal(p->c, location, 3020, "type mismatch between conditional values");
    }

    Expression *operands[] = {check_convert(p, test, test_type), check_convert(p, yes, type),
                              check_convert(p, no, type)};
    Expression *node = check_new_node(p, EXPRESSION_CONDITIONAL, location, type, operands, 3);
    node->is_unsuffixed = yes->is_unsuffixed && no->is_unsuffixed;
    return node;
}

static bool repeats_component(const Expression *swizzle) {
    uint32_t seen = 0;
    for (uint32_t i = 0; i < swizzle->type->components; i++) seen |= 1u << swizzle->swizzle[i];
    return (uint32_t)__builtin_popcount(seen) != swizzle->type->components;
}

/* Tells whether a swizzle, a cast, a member or a subscript is an lvalue when its operand is one. */
static bool is_writable_part(const Expression *part) {
    if (part->kind == EXPRESSION_SWIZZLE) return !repeats_component(part);
    if (part->kind == EXPRESSION_CONVERT) return part->type->components <= expression_whole(part)->type->components;
    if (part->kind == EXPRESSION_MEMBER) return !(hlsl_innermost(part->type)->modifiers & MODIFIER_CONST);
    return part->kind == EXPRESSION_INDEX && expression_whole(part)->type->kind != TYPE_OBJECT;
}

/* Strips the swizzles, casts, members and subscripts from an lvalue, down to the variable or the resource element. */
static const Expression *root_of(const Expression *target) {
    while (is_writable_part(target)) target = expression_whole(target);
    return target;
}

bool check_is_writable(const HlslParser *p, const Expression *target) {
    const Expression *whole = root_of(target);
    if (whole->kind == EXPRESSION_INDEX) return is_object(expression_whole(whole)->type, OBJECT_UAV);
    return whole->kind == EXPRESSION_VARIABLE && !(whole->variable->modifiers & MODIFIER_CONST) &&
           (whole->variable->storage_class != STORAGE_UNIFORM || p->c->flags & HLSL_BACKWARDS_COMPATIBLE);
}

/* Rebuilds an lvalue so that every step keeps the base type of the underlying variable. */
static Expression *without_base_changes(HlslParser *p, Expression *part) {
    if (!is_writable_part(part) || !is_numeric(expression_whole(part)->type)) return part;
    Expression *whole = without_base_changes(p, expression_whole(part));
    if (!is_numeric(part->type) || (whole == expression_whole(part) && whole->type->base == part->type->base))
        return part;
    const HlslType *type = hlsl_with_base(p->c, part->type, whole->type->base);
    Expression *copy = check_new_node(p, part->kind, part->location, type, part->operands, part->count);
    memcpy(copy->swizzle, part->swizzle, sizeof copy->swizzle);
    expression_set_whole(copy, whole);
    return copy;
}

Expression *check_lvalue(HlslParser *p, Expression *target) {
    const Expression *whole = root_of(target);
    Variable *variable = whole->kind == EXPRESSION_VARIABLE ? whole->variable : NULL;
    if (!check_is_writable(p, target))
        hlsl_fatal(p->c, target->location, 3025,
                   variable && variable->storage_class == STORAGE_UNIFORM
                       ? "global variables are implicitly constant, enable compatibility mode to allow modification"
                       : "l-value specifies const object");

    if (variable) {
        variable->is_assigned = true;
        ARENA_PUSH(&p->c->arena, p->unit->stores, variable);
    }
    /* An lvalue may contain several casts. The stored value is converted once, from the outermost type to the
     * variable's. */
    Expression *stored = without_base_changes(p, target);
    return stored == target ? target : check_new_node(p, EXPRESSION_RETYPE, target->location, target->type, &stored, 1);
}

/* Builds an assignment's node. `op` is '=', or the binary operator of a compound assignment. In a compound assignment,
 * the assigned value has the type in which the operation is done. */
Expression *check_assign(HlslParser *p, SourceLocation location, unsigned op, Expression *target, Expression *value) {
    /* Direct3D 9 allowed a constructor as an lvalue: float4(a, b) = c. */
    bool is_list = op == '=' && target->kind == EXPRESSION_CONSTRUCT && p->c->flags & HLSL_BACKWARDS_COMPATIBLE;
    for (uint32_t i = 0; is_list && i < target->count; i++) target->operands[i] = check_lvalue(p, target->operands[i]);
    if (!is_list) target = check_lvalue(p, target);

    if (op == '=') {
        value = check_convert(p, value, target->type);
    } else {
        const Expression *operation = check_binary(p, location, op, target, value);
        check_conversion(p, location, operation->type, target->type);
        value = expression_right(operation);
    }

    Expression *node = check_new_node(p, EXPRESSION_ASSIGN, location, target->type, (Expression *[]){target, value}, 2);
    node->op = (uint16_t)op;
    return node;
}

/* Decodes a swizzle such as "xyz" or "rgb". Returns its number of components, or 0 if it is not valid for the type. */
static uint32_t vector_swizzle(const HlslType *type, const char *text, uint8_t *swizzle) {
    const char *letters = strchr("xyzw", *text) ? "xyzw" : "rgba";
    uint32_t count = 0;
    for (; text[count]; count++) {
        const char *letter = memchr(letters, text[count], type->columns);
        if (!letter || count == 4) return 0;
        swizzle[count] = (uint8_t)(letter - letters);
    }
    return count;
}

/* Decodes a matrix swizzle, which counts from zero as in "_m00_m11" or from one as in "_11_22". Returns its number of
 * components, or 0 if it is not valid for the type. */
static uint32_t matrix_swizzle(const HlslType *type, const char *text, uint8_t *swizzle) {
    const char *prefix = text[1] == 'm' ? "_m" : "_";
    size_t length = strlen(prefix);
    uint32_t count = 0, first = length == 2 ? '0' : '1';
    for (; *text; text += length + 2) {
        if (count == 4 || strncmp(text, prefix, length) != 0 || !text[length]) return 0;
        uint32_t row = (uint8_t)text[length] - first, column = (uint8_t)text[length + 1] - first;
        if (row >= type->rows || column >= type->columns) return 0;
        swizzle[count++] = (uint8_t)(row * type->columns + column);
    }
    return count;
}

const StructField *check_find_field(const HlslType *type, const Name *name) {
    /* The search goes backwards, so that a field hides an inherited one of the same name. */
    for (uint32_t i = type->field_count; i--;)
        if (type->fields[i].name == name) return &type->fields[i];
    return NULL;
}

/* Returns the type of an incomplete `texture.mips[level][address]`. Its `length` is the number of subscripts so far. */
static const HlslType *mips_type(HlslParser *p, const HlslType *texture, uint32_t subscripts) {
    HlslType *type = hlsl_object_type(p->c, hlsl_object_named(p->c, "<mips>")->object, texture);
    type->length = subscripts;
    return type;
}

static bool has_subscript(const ObjectClass *object) {
    return (object->kind == OBJECT_SRV || object->kind == OBJECT_UAV) && !is_cube(object->dimension) &&
           object->detail != D3D_SIT_UAV_APPEND_STRUCTURED && object->detail != D3D_SIT_UAV_CONSUME_STRUCTURED;
}

Expression *check_member(HlslParser *p, Expression *whole, const Token *name) {
    const HlslType *type = whole->type;
    const char *text = name->name->text;
    const StructField *field = check_find_field(type, name->name);
    Expression *part = check_new_node(p, EXPRESSION_MEMBER, name->location, NULL, &whole, 1);

    if (field) {
        part->type = hlsl_with_modifiers(p->c, field->type, field->modifiers & MODIFIER_CONST);
        part->offset = field->offset;
    } else if (type->kind == TYPE_STRUCT && type->name) {
        const Symbol *symbol = parser_member_name(p, type->name, name->name)->symbol;
        if (symbol && symbol->variable) return check_variable(p, name->location, symbol->variable);
    } else if (is_numeric(type)) {
        uint32_t count = (type->kind == TYPE_MATRIX ? matrix_swizzle : vector_swizzle)(type, text, part->swizzle);
        part->kind = EXPRESSION_SWIZZLE;
        part->type = count ? hlsl_vector_type(p->c, type->base, count) : NULL;
    } else if (type->kind == TYPE_ARRAY && !strcmp(text, "Length")) {
        return check_literal(p, name->location, BASE_UINT, type->length);
    } else if (type->kind == TYPE_OBJECT && type->element && has_subscript(type->object) && !strcmp(text, "Length")) {
        return check_intrinsic(p, name->location, hlsl_length_property, true, (Expressions){&whole, 1, 1});
    } else if (is_object(type, OBJECT_SRV) && type->object->dimension < IR_TYPED_BUFFER &&
               !is_cube(type->object->dimension) &&
               !strcmp(text, is_multisampled(type->object->dimension) ? "sample" : "mips")) {
        part->type = mips_type(p, type, 0);
    }

    if (!part->type) hlsl_fatal(p->c, name->location, 3018, "invalid subscript '%s'", text);
    return part;
}

Expression *check_index(HlslParser *p, SourceLocation location, Expression *whole, Expression *index) {
    const HlslType *type = whole->type, *result;
    if (is_object(type, OBJECT_MIPS) && type->length) type = type->element;

    uint32_t coordinates = 1;
    if (is_object(type, OBJECT_MIPS)) {
        result = mips_type(p, type->element, 1);
    } else if (type->kind == TYPE_OBJECT && type->element && has_subscript(type->object)) {
        result = type->element;
        coordinates = hlsl_coordinate_count(type->object->dimension);
    } else if (type->kind == TYPE_ARRAY ||
               (is_numeric(type) && (type->kind != TYPE_SCALAR || whole->kind == EXPRESSION_INTRINSIC))) {
        /* Where our intrinsics give a scalar, some of fxc's give a vector of one. */
        result = type->kind == TYPE_ARRAY    ? type->element
                 : type->kind != TYPE_MATRIX ? hlsl_scalar_type(p->c, type->base)
                                             : hlsl_numeric_type(p->c, TYPE_VECTOR, type->base, 1, type->columns);
        if (index->type->kind != TYPE_SCALAR)
            hlsl_fatal(p->c, index->location, 3120, "invalid type for index: it must be a scalar");
    } else {
        hlsl_fatal(p->c, location, 3121,
                   "array, matrix, vector, or indexable object type expected in index expression");
    }

    BaseType given = check_numeric(p, index)->base,
             base = is_unsigned(given) || is_floating(given) ? BASE_UINT : BASE_INT;
    if (index->type->components > coordinates)
        hlsl_fatal(p->c, index->location, 3120, "invalid type for index: it must be a scalar or have %u components",
                   coordinates);
    index = check_convert(p, index, hlsl_vector_type(p->c, base, coordinates));
    return check_new_node(p, EXPRESSION_INDEX, location, result, (Expression *[]){whole, index}, 2);
}
