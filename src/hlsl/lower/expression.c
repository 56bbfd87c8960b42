/* Lowers expressions, and inlines function calls. As in fxc, the operators &&, || and ?: do not short-circuit: they
 * evaluate all their operands. */
#include "hlsl/lower/lower.h"

static void set_location(HlslLowering *l, const Expression *expression) {
    l->unit->location = l->builder.location = expression->location;
}

static Rvalue lower_literal(HlslLowering *l, const Expression *literal) {
    BaseType base = literal->type->base;
    if (lower_is_double(l, base))
        return lower_scalar(l, lower_join_double(l, ir_double_constant(l->ir, literal->real)));
    if (base == BASE_BOOL || is_floating(base)) return BITS(literal->bits);
    return lower_scalar(l, lower_integer(l, base, (int32_t)literal->bits));
}

static Rvalue lower_construct(HlslLowering *l, const Expression *whole) {
    const uint8_t *bases = hlsl_base_types(l->c, whole->type);
    Rvalue result = lower_new_rvalue(l, whole->type->components);
    for (uint32_t i = 0, at = 0; i < whole->count; i++) {
        const uint8_t *sources = hlsl_base_types(l->c, whole->operands[i]->type);
        Rvalue part = lower_expression(l, whole->operands[i]);
        for (uint32_t j = 0; j < part.count; j++, at++)
            result.at[at] = lower_change_base(l, part.at[j], sources[j], bases[at]);
    }
    return result;
}

static Rvalue lower_unary(HlslLowering *l, const Expression *unary) {
    Rvalue value = lower_expression(l, expression_operand(unary));
    BaseType base = unary->type->base;
    set_location(l, unary);
    /* Without integers, ~x is folded as x ^ -1. */
    if (unary->op == '~' && !l->has_integers) return lower_operator(l, '^', base, value, REAL(-1));
    return unary->op == '+' ? value : unary->op == '-' ? lower_negate(l, base, value) : EACH(NOT, value);
}

/* Lowers a binary operation. A long sum such as a + b + c + ... is a tree that is deep on the left. Its left spine is
 * walked in a loop, so that its length does not count as nesting. */
static Rvalue lower_binary(HlslLowering *l, const Expression *last) {
    uint32_t count = 0;
    for (const Expression *at = last; at->kind == EXPRESSION_BINARY; at = expression_left(at)) count++;
    const Expression **spine = count == 1 ? &last : NEW(l->c, const Expression *, count);
    for (uint32_t i = 0; i < count; i++) spine[i] = i ? expression_left(spine[i - 1]) : last;

    Rvalue left = lower_expression(l, expression_left(spine[count - 1]));
    while (count--) {
        const Expression *right = expression_right(spine[count]);
        Rvalue value = lower_expression(l, right);
        set_location(l, spine[count]);
        if (spine[count]->op == '/' || spine[count]->op == '%') lower_warn_of_division(l, spine[count], left, value);
        left = lower_operator(l, spine[count]->op, right->type->base, left, value);
    }
    return left;
}

/* Lowers Direct3D 9's assignment to a constructor: float4(a, b) = value. */
static Rvalue assign_to_list(HlslLowering *l, const Expression *list, Rvalue value) {
    for (uint32_t i = 0, first = 0; i < list->count; first += list->operands[i++]->type->components) {
        const HlslType *type = list->operands[i]->type;
        if (!is_numeric(type))
            hlsl_fatal(l->c, list->location, 3025, "only numbers can be assigned to in a constructor");
        lower_assign(l, list->operands[i], lower_slice(value, first, type->components),
                     hlsl_with_base(l->c, type, list->type->base));
    }
    return value;
}

static Rvalue lower_assignment(HlslLowering *l, const Expression *assignment) {
    const Expression *destination = expression_target(assignment), *source = expression_assigned_value(assignment);
    if (destination->kind == EXPRESSION_CONSTRUCT) return assign_to_list(l, destination, lower_expression(l, source));

    const HlslType *type = assignment->type, *operation = source->type;
    Lvalue target = lower_lvalue(l, destination);
    Rvalue value = lower_expression(l, source), old = value;
    set_location(l, assignment);
    if (target.stored && l->has_integers && l->profile)
        hlsl_fatal(l->c, assignment->location, 3025,
                   "from shader model 4 on, a cast to another base type is no l-value");

    if (assignment->op != '=') {
        old = lower_load(l, &target);
        value = lower_operator(l, assignment->op, operation->base, lower_convert(l, old, type, operation), value);
        value = lower_convert(l, value, operation, type);
    }
    lower_store(l, &target, value);
    return assignment->is_postfix ? old : value;
}

static Rvalue lower_conditional(HlslLowering *l, const Expression *conditional) {
    Rvalue operands[3];
    for (uint32_t i = 0; i < 3; i++) operands[i] = lower_expression(l, conditional->operands[i]);
    set_location(l, conditional);
    return lower_each(l, IR_SELECT, operands);
}

Rvalue lower_inline(HlslLowering *l, Function *function, SourceLocation location) {
    if (!function->body)
        hlsl_fatal(l->c, location, 3501, "function '%s' is declared but not defined", function->name->text);
    if (function->is_being_inlined)
        hlsl_fatal(l->c, location, 3500, "'%s': recursive functions are not allowed", function->name->text);

    function->is_being_inlined = true;
    Rvalue result = lower_body(l, function);
    function->is_being_inlined = false;
    return result;
}

CallArgument lower_pass_lvalue(HlslLowering *l, Lvalue lvalue, const Variable *parameter) {
    /* An argument that neither caller nor callee can change is passed by reference, so that a uniform array can still
     * be indexed at run time. */
    HlslStorageKind kind = lvalue.storage->kind;
    CallArgument argument = {.lvalue = lvalue};
    argument.is_aliased = !parameter->is_assigned &&
                          (kind == STORED_IN_VALUES || kind == STORED_IN_UNIFORM || kind == STORED_IN_VERTICES) &&
                          !(kind == STORED_IN_VALUES && parameter->is_indexed);
    if (!argument.is_aliased && (parameter->modifiers & MODIFIER_IN || parameter->type->has_objects))
        argument.value = lower_convert(l, lower_load(l, &lvalue), lvalue.type, parameter->type);
    return argument;
}

static CallArgument evaluate_argument(HlslLowering *l, const Expression *expression, const Variable *parameter) {
    if (!parameter->is_assigned && is_numeric(parameter->type))
        return (CallArgument){.value = lower_expression(l, expression)};
    return lower_pass_lvalue(l, lower_lvalue(l, expression), parameter);
}

Rvalue lower_call_with(HlslLowering *l, Function *function, CallArgument *arguments, SourceLocation location) {
    Variable *const *parameters = function->parameters.items;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        /* An argument that was evaluated for an interface's method may need a copy for the class's. */
        if (arguments[i].is_aliased) arguments[i] = lower_pass_lvalue(l, arguments[i].lvalue, parameters[i]);
        if (arguments[i].is_aliased)
            lower_alias(l, parameters[i], &arguments[i].lvalue);
        else
            lower_bind(l, parameters[i], arguments[i].value, parameters[i]->is_assigned);
    }

    Rvalue result = lower_inline(l, function, location);
    l->unit->location = l->builder.location = location;

    /* The out and inout parameters are copied back to their arguments. */
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Lvalue *target = &arguments[i].lvalue;
        bool is_read_only_object =
            !i && function->is_method && target->storage &&
            (target->storage->kind == STORED_IN_VALUES || target->storage->kind == STORED_IN_UNIFORM);
        if (!(parameters[i]->modifiers & MODIFIER_OUT) || is_read_only_object || is_object(target->type, OBJECT_STREAM))
            continue;
        lower_store(l, target,
                    lower_convert(l, lower_load(l, parameters[i]->lvalue), parameters[i]->type, target->type));
    }
    return result;
}

static Rvalue lower_call(HlslLowering *l, const Expression *call) {
    Function *function = call->function;
    CallArgument *arguments = NEW(l->c, CallArgument, call->count);
    lower_count_steps(l, call->count * (uint32_t)(sizeof *arguments / sizeof(IrValue)));

    /* All arguments are evaluated before any parameter is bound, since an argument may call the same function. */
    for (uint32_t i = 0; i < call->count; i++)
        arguments[i] = evaluate_argument(l, call->operands[i], function->parameters.items[i]);
    return function->is_abstract ? lower_interface_call(l, call, arguments)
                                 : lower_call_with(l, function, arguments, call->location);
}

/* Folds an integer expression of literals for a profile without integers, or returns false for any other case. Below
 * shader model 4, floats stand in for integers only at run time. An expression of literals is folded with true
 * integers, so that it wraps around and divides as the source says. */
static bool fold_as_integer(HlslLowering *l, const Expression *expression, Rvalue *value) {
    BaseType base = expression->type->base;
    uint32_t bits;
    if (l->has_integers || !expression->is_literal_arithmetic || !is_one_number(expression->type) ||
        is_floating(base) || base == BASE_BOOL || !hlsl_evaluate(l->unit, expression, false, &bits))
        return false;

    if (base == BASE_UINT && expression->kind == EXPRESSION_CONVERT)
        lower_check_unsigned(l, expression_operand(expression), REAL((float)(int32_t)bits));
    *value = lower_scalar(l, lower_integer(l, base, (int32_t)bits));
    return true;
}

static Rvalue lower_by_kind(HlslLowering *l, const Expression *expression) {
    Rvalue value = {0};
    if (fold_as_integer(l, expression, &value)) return value;
    switch (expression->kind) {
    case EXPRESSION_LITERAL: return lower_literal(l, expression);
    case EXPRESSION_VARIABLE:
    case EXPRESSION_MEMBER:
    case EXPRESSION_SWIZZLE:
    case EXPRESSION_RETYPE:
    case EXPRESSION_INDEX: {
        Lvalue lvalue = lower_lvalue(l, expression);
        return lower_load(l, &lvalue);
    }
    case EXPRESSION_CONVERT:
        if (hlsl_implements(expression_operand(expression)->type, expression->type))
            return lower_refer_to(l, expression_operand(expression));
        value = lower_expression(l, expression_operand(expression));
        if (expression->type->base == BASE_UINT) lower_check_unsigned(l, expression_operand(expression), value);
        return lower_convert(l, value, expression_operand(expression)->type, expression->type);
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

Rvalue lower_expression(HlslLowering *l, const Expression *expression) {
    lower_enter(l, expression->location);
    Rvalue value = lower_by_kind(l, expression);
    lower_leave(l);
    return value;
}
