/* Checks the types of conversions, operators, members and subscripts. */
#include "hlsl/parse/parser.h"

Expression *check_node(Parser *p, ExpressionKind kind, Place place, const Type *type, Expression *const *operands,
                       uint32_t count) {
    Expression *node = arena_allocate_raw(&p->c->arena, sizeof *node + count * sizeof *operands, _Alignof(Expression));
    *node =
        (Expression){.kind = kind, .place = place, .type = type, .operands = (Expression **)(node + 1), .count = count};
    node->of_literals = kind == EXPRESSION_LITERAL || kind == EXPRESSION_CONVERT || kind == EXPRESSION_UNARY ||
                        kind == EXPRESSION_BINARY;
    for (uint32_t i = 0; i < count; i++) node->of_literals &= (node->operands[i] = operands[i])->of_literals;
    return node;
}

Expression *check_literal(Parser *p, Place place, Base base, uint32_t bits) {
    Expression *literal = check_node(p, EXPRESSION_LITERAL, place, hlsl_scalar(p->c, base), NULL, 0);
    literal->bits = bits;
    return literal;
}

Expression *check_variable(Parser *p, Place place, Variable *variable) {
    Expression *use = check_node(p, EXPRESSION_VARIABLE, place, variable->type, NULL, 0);
    use->variable = variable;
    variable->is_used = true;
    p->local_uses += variable->storage == STORAGE_LOCAL;
    p->static_uses += variable->storage != STORAGE_LOCAL && variable->storage != STORAGE_UNIFORM &&
                      !(variable->modifiers & MODIFIER_CONST);
    return use;
}

static bool is_line(const Type *type) { return type->rows == 1 || type->columns == 1; }

static bool converts_numbers(const Type *from, const Type *to) {
    if (from->components == 1 || to->components == 1) return true;
    if (from->kind == to->kind) return from->rows >= to->rows && from->columns >= to->columns;
    return from->components == to->components ||
           (is_line(from) && (to->kind == TYPE_VECTOR || to->rows == 1) && from->components > to->components);
}

static bool converts_objects(const Type *from, const Type *to) {
    const ObjectClass *a = from->object, *b = to->object;
    if (a->kind == OBJECT_NULL || hlsl_same_type(from, to)) return true;
    if (a->kind != b->kind) return false;
    if (a->kind == OBJECT_SHADER) return a->reflected == D3D_SVT_VOID;
    if (a->kind > OBJECT_TEXTURE || is_comparison_sampler(from) != is_comparison_sampler(to)) return false;
    if (a == b && from->element && hlsl_same_type(from->element, to->element)) return true;
    return a->dimension == ANY_DIMENSION || b->dimension == ANY_DIMENSION;
}

/* Whether the first components of `from` can stand for `count` of those of `to`, from `start` on. */
static bool components_convert(const Type *from, const Type *to, uint32_t start, uint32_t count) {
    for (uint32_t i = 0; (from->has_objects || to->has_objects) && i < count; i++) {
        const Type *a = hlsl_leaf(from, i), *b = hlsl_leaf(to, start + i);
        if (a->object && b->object ? !converts_objects(a, b) : b->object || (a->object && !is_object(a, OBJECT_NULL)))
            return false;
    }
    return true;
}

static bool derives_from(const Type *type, const Type *base) {
    while (type && !hlsl_same_type(type, base)) type = type->parent;
    return type;
}

bool check_converts(Compiler *c, const Type *from, const Type *to) {
    if (is_numeric(from) && is_numeric(to)) return converts_numbers(from, to);
    if (derives_from(from, to)) return true;
    if (is_object(from, OBJECT_NULL)) return to->kind == TYPE_OBJECT || is_numeric(to);
    if (from->kind == TYPE_VOID || to->kind == TYPE_VOID || is_numeric(from) || is_numeric(to)) return false;
    if (from->components != to->components || !components_convert(from, to, 0, to->components)) return false;
    const uint8_t *a = hlsl_bases(c, from), *b = hlsl_bases(c, to);
    for (uint32_t i = 0; i < to->components; i++)
        if (a[i] != b[i] && !(is_real(a[i]) && is_real(b[i]))) return false;
    return true;
}

static _Noreturn void refuse_conversion(Parser *p, Place place, const char *how, const Type *from, const Type *to) {
    const char *first = hlsl_type_name(p->c, from), *second = hlsl_type_name(p->c, to);
    hlsl_error(p->c, place, 3017, "cannot %sconvert from '%s' to '%s'", how, first, second);
}

void check_conversion(Parser *p, Place place, const Type *from, const Type *to) {
    if (!check_converts(p->c, from, to)) refuse_conversion(p, place, "implicitly ", from, to);
    if (is_numeric(from) && from->components > to->components)
        hlsl_warning(p->c, place, 3206, "implicit truncation of vector type");
}

/* Numbers without a suffix keep all their digits where a double is wanted. */
static void widen_literals(Parser *p, Expression *value) {
    for (; value->type->base == BASE_FLOAT && value->type->kind == TYPE_SCALAR; value = value->operands[0]) {
        value->type = hlsl_scalar(p->c, BASE_DOUBLE);
        for (uint32_t i = 1; i < value->count; i++) widen_literals(p, value->operands[i]);
        if (!value->count) break;
    }
}

Expression *check_convert(Parser *p, Expression *value, const Type *type) {
    if (value->is_literal && type->base == BASE_DOUBLE) widen_literals(p, value);
    if (hlsl_same_type(value->type, type)) return value;
    check_conversion(p, value->place, value->type, type);
    return check_node(p, EXPRESSION_CONVERT, value->place, type, &value, 1);
}

static bool casts(const Type *from, const Type *to) {
    if (to->kind == TYPE_VOID || is_object(from, OBJECT_NULL)) return true;
    if (from->kind == TYPE_VOID || (to->kind == TYPE_ARRAY && !to->length)) return false;
    if (is_single(from)) return !to->has_objects;
    if (is_numeric(from) && is_numeric(to)) return converts_numbers(from, to);
    if (((to->kind == TYPE_MATRIX && to->rows > 1) || (from->kind == TYPE_MATRIX && !is_line(from))) &&
        from->components != to->components)
        return false;
    return from->components >= to->components && components_convert(from, to, 0, to->components);
}

Expression *check_cast(Parser *p, Place place, Expression *value, const Type *type) {
    if (!casts(value->type, type)) refuse_conversion(p, place, "", value->type, type);
    if (value->is_literal && type->base == BASE_DOUBLE) widen_literals(p, value);
    return check_node(p, EXPRESSION_CONVERT, place, type, &value, 1);
}

Expression *check_construct(Parser *p, Place place, const Type *type, Expressions parts) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        const Type *part = parts.items[i]->type;
        bool fits = total + part->components <= type->components;
        if (part->kind == TYPE_VOID || (fits && !components_convert(part, type, (uint32_t)total, part->components)))
            refuse_conversion(p, parts.items[i]->place, "", part, type);
        if (fits && type->has_doubles && parts.items[i]->is_literal && hlsl_bases(p->c, type)[total] == BASE_DOUBLE)
            widen_literals(p, parts.items[i]);
        total += part->components;
    }
    if (total != type->components)
        hlsl_error(p->c, place, 3014, "incorrect number of components: '%s' has %u, and %u are given",
                   hlsl_type_name(p->c, type), type->components, (uint32_t)MIN(total, UINT32_MAX));
    return check_node(p, EXPRESSION_CONSTRUCT, place, type, parts.items, parts.count);
}

Expression *check_condition(Parser *p, Expression *value) {
    if (!is_single(value->type))
        hlsl_error(p->c, value->place, 3019, "conditional expressions must evaluate to a scalar");
    return check_convert(p, value, hlsl_scalar(p->c, BASE_BOOL));
}

const Type *check_numeric(Parser *p, const Expression *value) {
    if (!is_numeric(value->type))
        hlsl_error(p->c, value->place, 3022, "scalar, vector, or matrix expected, not '%s'",
                   hlsl_type_name(p->c, value->type));
    return value->type;
}

const Type *check_common_shape(Parser *p, Place place, const Type *a, const Type *b) {
    if (b->components == 1) return a->kind == TYPE_SCALAR ? b : a;
    if (a->components == 1) return b;
    if (converts_numbers(b, a)) return a;
    if (converts_numbers(a, b)) return b;
    const char *first = hlsl_type_name(p->c, a), *second = hlsl_type_name(p->c, b);
    hlsl_error(p->c, place, 3020, "type mismatch between '%s' and '%s'", first, second);
}

Base check_common_base(Expression *const *operands, uint32_t count) {
    Base typed = BASE_BOOL, literal = BASE_BOOL;
    for (uint32_t i = 0; i < count; i++) {
        Base *highest = operands[i]->is_literal ? &literal : &typed;
        *highest = MAX(*highest, operands[i]->type->base);
    }
    return typed == BASE_BOOL || (is_real(literal) && !is_real(typed)) ? MAX(typed, literal) : typed;
}

static void require_integer(Parser *p, Place place, Base base) {
    if (is_real(base)) hlsl_error(p->c, place, 3082, "int or unsigned int type required");
}

Expression *check_unary(Parser *p, const Token *op, Expression *value) {
    Base base = check_numeric(p, value)->base;
    bool is_literal = value->is_literal && op->kind != '!';
    if (op->kind == '~') require_integer(p, op->place, base == BASE_BOOL ? BASE_FLOAT : base);
    base = op->kind == '!' ? BASE_BOOL : base == BASE_BOOL ? BASE_INT : base;
    /* -0x80000000 is an int, though its digits are not. */
    if (is_literal && op->kind == '-' && base == BASE_UINT) base = BASE_INT;
    value = check_convert(p, value, hlsl_with_base(p->c, value->type, base));
    Expression *node = check_node(p, EXPRESSION_UNARY, op->place, value->type, &value, 1);
    node->op = op->kind;
    node->is_literal = is_literal;
    return node;
}

Expression *check_binary(Parser *p, Place place, unsigned op, Expression *left, Expression *right) {
    Expression *operands[] = {left, right};
    const Type *first = check_numeric(p, left), *shape = check_common_shape(p, place, first, check_numeric(p, right));
    bool compares = op == '<' || op == '>' || (op >= T_LE && op <= T_NE), shifts = op == T_SHL || op == T_SHR;
    bool bitwise = op == '&' || op == '|' || op == '^';
    Base base = check_common_base(operands, 2);
    if (shifts || bitwise) require_integer(p, place, base);
    if (shifts && !left->is_literal) base = first->base;
    if (op == T_AND || op == T_OR)
        base = BASE_BOOL;
    else if (base == BASE_BOOL && !bitwise && op != T_EQ && op != T_NE)
        base = BASE_INT;
    const Type *type = hlsl_with_base(p->c, shape, base);
    for (size_t i = 0; i < 2; i++) operands[i] = check_convert(p, operands[i], type);
    Expression *node =
        check_node(p, EXPRESSION_BINARY, place, compares ? hlsl_with_base(p->c, shape, BASE_BOOL) : type, operands, 2);
    node->op = (uint16_t)op;
    node->is_literal = left->is_literal && right->is_literal && node->type->base != BASE_BOOL;
    return node;
}

Expression *check_conditional(Parser *p, Place place, Expression *test, Expression *yes, Expression *no) {
    const Type *type = yes->type, *test_type = hlsl_scalar(p->c, BASE_BOOL);
    check_numeric(p, test);
    if (is_numeric(yes->type) && is_numeric(no->type)) {
        const Type *shape = check_common_shape(p, place, yes->type, no->type);
        if (test->type->components > 1) {
            if (shape->components > 1 && (shape->rows != test->type->rows || shape->columns != test->type->columns))
                hlsl_error(p->c, place, 3020, "dimension of conditional does not match value");
            shape = shape->components > 1 ? shape : test->type;
            test_type = hlsl_with_base(p->c, shape, BASE_BOOL);
        }
        type = hlsl_with_base(p->c, shape, check_common_base((Expression *[]){yes, no}, 2));
    } else if (!hlsl_same_type(yes->type, no->type) || test->type->components > 1) {
        hlsl_error(p->c, place, 3020, "type mismatch between conditional values");
    }
    Expression *operands[] = {check_convert(p, test, test_type), check_convert(p, yes, type),
                              check_convert(p, no, type)};
    Expression *node = check_node(p, EXPRESSION_CONDITIONAL, place, type, operands, 3);
    node->is_literal = yes->is_literal && no->is_literal;
    return node;
}

static bool repeats_component(const Expression *swizzle) {
    uint32_t seen = 0;
    for (uint32_t i = 0; i < swizzle->type->components; i++) seen |= 1u << swizzle->swizzle[i];
    return (uint32_t)__builtin_popcount(seen) != swizzle->type->components;
}

/* Whether a part can be assigned to if the whole can. */
static bool is_writable_part(const Expression *part) {
    if (part->kind == EXPRESSION_SWIZZLE) return !repeats_component(part);
    if (part->kind == EXPRESSION_CONVERT) return part->type->components <= part->operands[0]->type->components;
    if (part->kind == EXPRESSION_MEMBER) return !(hlsl_innermost(part->type)->modifiers & MODIFIER_CONST);
    return part->kind == EXPRESSION_INDEX && part->operands[0]->type->kind != TYPE_OBJECT;
}

/* What a target is a part of. */
static const Expression *whole_of(const Expression *target) {
    while (is_writable_part(target)) target = target->operands[0];
    return target;
}

bool check_is_writable(const Parser *p, const Expression *target) {
    const Expression *whole = whole_of(target);
    if (whole->kind == EXPRESSION_INDEX) return is_object(whole->operands[0]->type, OBJECT_VIEW);
    return whole->kind == EXPRESSION_VARIABLE && !(whole->variable->modifiers & MODIFIER_CONST) &&
           (whole->variable->storage != STORAGE_UNIFORM || p->c->flags & HLSL_BACKWARDS_COMPATIBLE);
}

/* The same part of the whole, with the base that the whole has. */
static Expression *without_base_changes(Parser *p, Expression *part) {
    if (!is_writable_part(part) || !is_numeric(part->operands[0]->type)) return part;
    Expression *whole = without_base_changes(p, part->operands[0]);
    if (!is_numeric(part->type) || (whole == part->operands[0] && whole->type->base == part->type->base)) return part;
    const Type *type = hlsl_with_base(p->c, part->type, whole->type->base);
    Expression *copy = check_node(p, part->kind, part->place, type, part->operands, part->count);
    memcpy(copy->swizzle, part->swizzle, sizeof copy->swizzle);
    copy->operands[0] = whole;
    return copy;
}

Expression *check_target(Parser *p, Expression *target) {
    const Expression *whole = whole_of(target);
    Variable *variable = whole->kind == EXPRESSION_VARIABLE ? whole->variable : NULL;
    if (!check_is_writable(p, target))
        hlsl_error(p->c, target->place, 3025,
                   variable && variable->storage == STORAGE_UNIFORM
                       ? "global variables are implicitly constant, enable compatibility mode to allow modification"
                       : "l-value specifies const object");
    if (variable) {
        variable->is_assigned = true;
        ARENA_PUSH(&p->c->arena, p->unit->stores, variable);
    }
    /* Of the casts in a target, only the outermost converts what is stored. */
    Expression *stored = without_base_changes(p, target);
    return stored == target ? target : check_node(p, EXPRESSION_RETYPE, target->place, target->type, &stored, 1);
}

/* The second operand of a compound assignment has the type that the operation is done in. */
Expression *check_assign(Parser *p, Place place, unsigned op, Expression *target, Expression *value) {
    /* Direct3D 9 took float4(a, b) = c. */
    bool is_list = op == '=' && target->kind == EXPRESSION_CONSTRUCT && p->c->flags & HLSL_BACKWARDS_COMPATIBLE;
    for (uint32_t i = 0; is_list && i < target->count; i++) target->operands[i] = check_target(p, target->operands[i]);
    if (!is_list) target = check_target(p, target);
    if (op == '=') {
        value = check_convert(p, value, target->type);
    } else {
        const Expression *operation = check_binary(p, place, op, target, value);
        check_conversion(p, place, operation->type, target->type);
        value = operation->operands[1];
    }
    Expression *node = check_node(p, EXPRESSION_ASSIGN, place, target->type, (Expression *[]){target, value}, 2);
    node->op = (uint16_t)op;
    return node;
}

/* Reads "xyz" or "rgb". Returns how many components there are, or 0. */
static uint32_t vector_swizzle(const Type *type, const char *text, uint8_t *swizzle) {
    const char *letters = strchr("xyzw", *text) ? "xyzw" : "rgba";
    uint32_t count = 0;
    for (; text[count]; count++) {
        const char *letter = memchr(letters, text[count], type->columns);
        if (!letter || count == 4) return 0;
        swizzle[count] = (uint8_t)(letter - letters);
    }
    return count;
}

/* Reads "_m00_m11" or "_11_22". */
static uint32_t matrix_swizzle(const Type *type, const char *text, uint8_t *swizzle) {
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

const Field *check_find_field(const Type *type, const Name *name) {
    for (uint32_t i = type->field_count; i--;)
        if (type->fields[i].name == name) return &type->fields[i];
    return NULL;
}

/* texture.mips[level][position]: until its second subscript it has a type of its own, which counts those it has had. */
static const Type *mips_type(Parser *p, const Type *texture, uint32_t subscripts) {
    Type *type = hlsl_object(p->c, hlsl_object_named(p->c, "<mips>")->object, texture);
    type->length = subscripts;
    return type;
}

static bool has_subscript(const ObjectClass *object) {
    return (object->kind == OBJECT_TEXTURE || object->kind == OBJECT_VIEW) && !is_cube(object->dimension) &&
           object->detail != D3D_SIT_UAV_APPEND_STRUCTURED && object->detail != D3D_SIT_UAV_CONSUME_STRUCTURED;
}

Expression *check_member(Parser *p, Expression *whole, const Token *name) {
    const Type *type = whole->type;
    const char *text = name->name->text;
    const Field *field = check_find_field(type, name->name);
    Expression *part = check_node(p, EXPRESSION_MEMBER, name->place, NULL, &whole, 1);
    if (field) {
        part->type = hlsl_with_modifiers(p->c, field->type, field->modifiers & MODIFIER_CONST);
        part->offset = field->offset;
    } else if (type->kind == TYPE_STRUCT && type->name) {
        const Symbol *symbol = parser_member_name(p, type->name, name->name)->symbol;
        if (symbol && symbol->variable) return check_variable(p, name->place, symbol->variable);
    } else if (is_numeric(type)) {
        uint32_t count = (type->kind == TYPE_MATRIX ? matrix_swizzle : vector_swizzle)(type, text, part->swizzle);
        part->kind = EXPRESSION_SWIZZLE;
        part->type = count ? hlsl_vector(p->c, type->base, count) : NULL;
    } else if (type->kind == TYPE_ARRAY && !strcmp(text, "Length")) {
        return check_literal(p, name->place, BASE_UINT, type->length);
    } else if (type->kind == TYPE_OBJECT && type->element && has_subscript(type->object) && !strcmp(text, "Length")) {
        return check_intrinsic(p, name->place, hlsl_length_property, true, (Expressions){&whole, 1, 1});
    } else if (is_object(type, OBJECT_TEXTURE) && type->object->dimension < IR_TYPED_BUFFER &&
               !is_cube(type->object->dimension) &&
               !strcmp(text, is_multisampled(type->object->dimension) ? "sample" : "mips")) {
        part->type = mips_type(p, type, 0);
    }
    if (!part->type) hlsl_error(p->c, name->place, 3018, "invalid subscript '%s'", text);
    return part;
}

Expression *check_index(Parser *p, Place place, Expression *whole, Expression *index) {
    const Type *type = whole->type, *result;
    if (is_object(type, OBJECT_MIPS) && type->length) type = type->element;
    uint32_t coordinates = 1;
    if (is_object(type, OBJECT_MIPS)) {
        result = mips_type(p, type->element, 1);
    } else if (type->kind == TYPE_OBJECT && type->element && has_subscript(type->object)) {
        result = type->element;
        coordinates = hlsl_coordinates(type->object->dimension);
    } else if (type->kind == TYPE_ARRAY || is_numeric(type)) {
        result = type->kind == TYPE_ARRAY    ? type->element
                 : type->kind != TYPE_MATRIX ? hlsl_scalar(p->c, type->base)
                                             : hlsl_numeric(p->c, TYPE_VECTOR, type->base, 1, type->columns);
        if (!is_single(index->type))
            hlsl_error(p->c, index->place, 3120, "invalid type for index: it must be a scalar");
    } else {
        hlsl_error(p->c, place, 3121, "array, matrix, vector, or indexable object type expected in index expression");
    }
    Base base = is_unsigned(check_numeric(p, index)->base) ? BASE_UINT : BASE_INT;
    index = check_convert(p, index, hlsl_vector(p->c, base, coordinates));
    return check_node(p, EXPRESSION_INDEX, place, result, (Expression *[]){whole, index}, 2);
}
