/* Lowers expressions and inlines calls. As in fxc, && || and ?: evaluate all their operands. */
#include "hlsl/lower/lower.h"

static void go_to(Lowering *l, const Expression *expression) {
    l->unit->place = l->builder.location = expression->place;
}

static Value lower_literal(Lowering *l, const Expression *literal) {
    Base base = literal->type->base;
    if (lower_is_double(l, base)) return lower_one(l, lower_join(l, ir_double_constant(l->ir, literal->real)));
    if (base == BASE_BOOL || is_real(base)) return BITS(literal->bits);
    return lower_one(l, lower_integer(l, base, (int32_t)literal->bits));
}

static Value lower_construct(Lowering *l, const Expression *whole) {
    const uint8_t *bases = hlsl_bases(l->c, whole->type);
    Value result = lower_new(l, whole->type->components);
    for (uint32_t i = 0, at = 0; i < whole->count; i++) {
        const uint8_t *sources = hlsl_bases(l->c, whole->operands[i]->type);
        Value part = lower_expression(l, whole->operands[i]);
        for (uint32_t j = 0; j < part.count; j++, at++)
            result.at[at] = lower_change_base(l, part.at[j], sources[j], bases[at]);
    }
    return result;
}

static Value lower_unary(Lowering *l, const Expression *unary) {
    Value value = lower_expression(l, unary->operands[0]);
    Base base = unary->type->base;
    go_to(l, unary);
    if (unary->op == '~' && !l->has_integers) return lower_operator(l, '^', base, value, REAL(-1));
    return unary->op == '+' ? value : unary->op == '-' ? lower_negate(l, base, value) : EACH(NOT, value);
}

/* A long sum leans to the left, and is walked without recursion. */
static Value lower_binary(Lowering *l, const Expression *last) {
    uint32_t count = 0;
    for (const Expression *at = last; at->kind == EXPRESSION_BINARY; at = at->operands[0]) count++;
    const Expression **chain = count == 1 ? &last : NEW(l->c, const Expression *, count);
    for (uint32_t i = 0; i < count; i++) chain[i] = i ? chain[i - 1]->operands[0] : last;
    Value left = lower_expression(l, chain[count - 1]->operands[0]);
    while (count--) {
        const Expression *right = chain[count]->operands[1];
        Value value = lower_expression(l, right);
        go_to(l, chain[count]);
        left = lower_operator(l, chain[count]->op, right->type->base, left, value);
    }
    return left;
}

static Value assign_to_list(Lowering *l, const Expression *list, Value value) {
    for (uint32_t i = 0, first = 0; i < list->count; first += list->operands[i++]->type->components) {
        const Type *type = list->operands[i]->type;
        if (!is_numeric(type)) hlsl_error(l->c, list->place, 3025, "only numbers can be assigned to in a constructor");
        lower_assign(l, list->operands[i], lower_part(value, first, type->components),
                     hlsl_with_base(l->c, type, list->type->base));
    }
    return value;
}

static Value lower_assignment(Lowering *l, const Expression *assignment) {
    if (assignment->operands[0]->kind == EXPRESSION_CONSTRUCT)
        return assign_to_list(l, assignment->operands[0], lower_expression(l, assignment->operands[1]));
    const Type *type = assignment->type, *operation = assignment->operands[1]->type;
    Reference target = lower_reference(l, assignment->operands[0]);
    Value value = lower_expression(l, assignment->operands[1]), old = value;
    go_to(l, assignment);
    if (target.stored && l->has_integers && l->profile)
        hlsl_error(l->c, assignment->place, 3025, "from shader model 4 on, a cast to another base type is no l-value");
    if (assignment->op != '=') {
        old = lower_load(l, &target);
        value = lower_operator(l, assignment->op, operation->base, lower_convert(l, old, type, operation), value);
        value = lower_convert(l, value, operation, type);
    }
    lower_store(l, &target, value);
    return assignment->gives_old ? old : value;
}

static Value lower_conditional(Lowering *l, const Expression *conditional) {
    Value operands[3];
    for (uint32_t i = 0; i < 3; i++) operands[i] = lower_expression(l, conditional->operands[i]);
    go_to(l, conditional);
    return lower_each(l, IR_SELECT, operands);
}

Value lower_inline(Lowering *l, Function *function, Place place) {
    if (!function->body)
        hlsl_error(l->c, place, 3501, "function '%s' is declared but not defined", function->name->text);
    if (function->is_running)
        hlsl_error(l->c, place, 3500, "'%s': recursive functions are not allowed", function->name->text);

    function->is_running = true;
    Value result = lower_body(l, function);
    function->is_running = false;
    return result;
}

typedef struct {
    Reference reference;
    Value value;
    bool is_shared;
} Argument;

static Argument evaluate_argument(Lowering *l, const Expression *expression, const Variable *parameter) {
    Argument argument = {0};
    if (!parameter->is_assigned && is_numeric(parameter->type)) {
        argument.value = lower_expression(l, expression);
        return argument;
    }
    argument.reference = lower_reference(l, expression);
    /* What neither side can change is not copied, so a uniform array can still be indexed at run time. */
    HomeKind kind = argument.reference.home->kind;
    argument.is_shared = !parameter->is_assigned &&
                         (kind == HOME_VALUES || kind == HOME_UNIFORM || kind == HOME_VERTICES) &&
                         !(kind == HOME_VALUES && parameter->is_indexed);
    if (!argument.is_shared && (parameter->modifiers & MODIFIER_IN || parameter->type->has_objects))
        argument.value = lower_convert(l, lower_load(l, &argument.reference), expression->type, parameter->type);
    return argument;
}

static Value lower_call(Lowering *l, const Expression *call) {
    Variable *const *parameters = call->function->parameters.items;
    Argument *arguments = NEW(l->c, Argument, call->count);
    lower_count_steps(l, call->count * (uint32_t)(sizeof *arguments / sizeof(IrValue)));
    for (uint32_t i = 0; i < call->count; i++) arguments[i] = evaluate_argument(l, call->operands[i], parameters[i]);
    for (uint32_t i = 0; i < call->count; i++) {
        if (arguments[i].is_shared)
            lower_alias(l, parameters[i], &arguments[i].reference);
        else
            lower_bind(l, parameters[i], arguments[i].value, parameters[i]->is_assigned);
    }
    Value result = lower_inline(l, call->function, call->place);
    go_to(l, call);
    for (uint32_t i = 0; i < call->count; i++) {
        const Reference *target = &arguments[i].reference;
        bool is_lost = !i && call->function->is_method && target->home &&
                       (target->home->kind == HOME_VALUES || target->home->kind == HOME_UNIFORM);
        if (!(parameters[i]->modifiers & MODIFIER_OUT) || is_lost || is_object(target->type, OBJECT_STREAM)) continue;
        lower_store(l, target, lower_convert(l, lower_load(l, parameters[i]->home), parameters[i]->type, target->type));
    }
    return result;
}

/* Floats stand in for integers only at run time: what is written out wraps and divides as an integer. */
static bool fold_as_integer(Lowering *l, const Expression *expression, Value *value) {
    Base base = expression->type->base;
    uint32_t bits;
    if (l->has_integers || !expression->of_literals || !is_single(expression->type) || is_real(base) ||
        base == BASE_BOOL || !hlsl_evaluate(l->unit, expression, false, &bits))
        return false;
    *value = lower_one(l, lower_integer(l, base, (int32_t)bits));
    return true;
}

static Value evaluate(Lowering *l, const Expression *expression) {
    Value value = {0};
    if (fold_as_integer(l, expression, &value)) return value;
    switch (expression->kind) {
    case EXPRESSION_LITERAL: return lower_literal(l, expression);
    case EXPRESSION_VARIABLE:
    case EXPRESSION_MEMBER:
    case EXPRESSION_SWIZZLE:
    case EXPRESSION_RETYPE:
    case EXPRESSION_INDEX: {
        Reference reference = lower_reference(l, expression);
        return lower_load(l, &reference);
    }
    case EXPRESSION_CONVERT:
        value = lower_expression(l, expression->operands[0]);
        return lower_convert(l, value, expression->operands[0]->type, expression->type);
    case EXPRESSION_CONSTRUCT: return lower_construct(l, expression);
    case EXPRESSION_UNARY: return lower_unary(l, expression);
    case EXPRESSION_BINARY: return lower_binary(l, expression);
    case EXPRESSION_ASSIGN: return lower_assignment(l, expression);
    case EXPRESSION_CONDITIONAL: return lower_conditional(l, expression);
    case EXPRESSION_COMMA:
        for (uint32_t i = 0; i < expression->count; i++) value = lower_expression(l, expression->operands[i]);
        return value;
    case EXPRESSION_CALL: return lower_call(l, expression);
    case EXPRESSION_INTRINSIC: return lower_intrinsic(l, expression);
    default: return lower_zeros(l, expression->type->components);
    }
}

Value lower_expression(Lowering *l, const Expression *expression) {
    lower_enter(l, expression->place);
    Value value = evaluate(l, expression);
    lower_leave(l);
    return value;
}
