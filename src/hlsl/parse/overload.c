/* Overload resolution: picks the function or method that a call means, and converts the arguments to its parameters. */
#include "hlsl/parse/parser.h"

/* The cost of each kind of implicit conversion. The overload with the lowest sum wins. The costs are so far apart that
 * any number of cheap conversions beats one of the next kind. */
#define COST_SPLAT 1ull /* From a scalar to a vector or a matrix. */
#define COST_PROMOTION (1ull << 11)
#define COST_SIGN (2ull << 11)
#define COST_NARROWING (1ull << 23)
#define COST_CATEGORY (1ull << 34) /* Between bool, integers and floating point. */
#define COST_TRUNCATION (1ull << 45)
#define NO_MATCH UINT64_MAX

static uint64_t base_cost(BaseType from, BaseType to, bool is_unsuffixed) {
    if (from == to || (is_unsuffixed && from == BASE_INT && to == BASE_UINT)) return 0;
    if (from == BASE_BOOL || to == BASE_BOOL || is_floating(from) != is_floating(to))
        return COST_CATEGORY + (is_unsuffixed && to != BASE_FLOAT) + (to == BASE_BOOL);
    if (!is_floating(from) && (from >= BASE_INT) == (to >= BASE_INT)) return COST_SIGN;
    return to > from || is_unsuffixed ? COST_PROMOTION : COST_NARROWING;
}

static uint64_t conversion_cost(HlslCompiler *c, const HlslType *from, const HlslType *to, bool is_unsuffixed) {
    if (hlsl_same_type(from, to)) return 0;
    if (!check_is_convertible(c, from, to)) return NO_MATCH;
    if (!is_numeric(from) || !is_numeric(to)) return COST_PROMOTION;
    uint64_t shape = from->components > to->components   ? COST_TRUNCATION
                     : from->components < to->components ? COST_SPLAT
                                                         : 0;
    return shape + base_cost(from->base, to->base, is_unsuffixed);
}

/* Returns the total cost of converting the arguments to a function's parameters, or NO_MATCH. An out parameter is
 * converted the other way, and an inout parameter costs the dearer of the two directions. */
static uint64_t call_cost(HlslCompiler *c, const Function *function, Expressions arguments) {
    const Variables *parameters = &function->parameters;
    if (arguments.count > parameters->count ||
        (arguments.count < parameters->count && !parameters->items[arguments.count]->initializer))
        return NO_MATCH;

    uint64_t total = 0;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Variable *parameter = parameters->items[i];
        const HlslType *type = arguments.items[i]->type;
        uint64_t in = parameter->modifiers & MODIFIER_IN
                          ? conversion_cost(c, type, parameter->type, arguments.items[i]->is_unsuffixed)
                          : 0;
        uint64_t out = parameter->modifiers & MODIFIER_OUT && (i || !function->is_method)
                           ? conversion_cost(c, parameter->type, type, false)
                           : 0;

        bool resizes =
            parameter->modifiers & MODIFIER_OUT && is_numeric(type) &&
            (type->components > parameter->type->components ||
             (type->components < parameter->type->components && arguments.items[i]->kind == EXPRESSION_CONVERT));
        if ((resizes && !(c->flags & HLSL_BACKWARDS_COMPATIBLE)) || in == NO_MATCH || out == NO_MATCH) return NO_MATCH;
        total += MAX(in, out);
    }
    return total;
}

typedef struct {
    Function *function;
    uint64_t cost;
    bool ambiguous;
} OverloadChoice;

static OverloadChoice resolve_overload(HlslCompiler *c, Function *overloads, Expressions arguments) {
    OverloadChoice best = {.cost = NO_MATCH};
    for (Function *function = overloads; function; function = function->next) {
        uint64_t cost = call_cost(c, function, arguments);
        best.ambiguous |= cost == best.cost;
        if (cost < best.cost) best = (OverloadChoice){function, cost, false};
    }
    return best;
}

/* Builds the call's node, after adding default arguments and checking that out arguments are lvalues. */
static Expression *build_call(HlslParser *p, SourceLocation location, const Name *name, OverloadChoice choice,
                              Expressions arguments) {
    Function *function = choice.function;
    if (!function)
        hlsl_fatal(p->c, location, 3013, "'%s': no matching %zu parameter function", name->text, arguments.count);
    if (choice.ambiguous) hlsl_fatal(p->c, location, 3067, "'%s': ambiguous function call", name->text);

    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        if (i == arguments.count) ARENA_PUSH(&p->c->arena, arguments, parameter->initializer);
        Expression **argument = &arguments.items[i];
        /* A method whose body has not been parsed yet may turn out to assign to its object. */
        bool may_change =
            !i && function->is_method && !function->body && !function->is_abstract && check_is_writable(p, *argument);
        if (parameter->modifiers & MODIFIER_OUT && p->unit->profile && p->unit->profile->major >= 4 &&
            (*argument)->kind == EXPRESSION_CONVERT && (*argument)->type->kind == TYPE_MATRIX &&
            expression_operand(*argument)->kind == EXPRESSION_CONVERT)
            hlsl_fatal(p->c, (*argument)->location, 4555, "cannot use casts on l-values");
        if (parameter->modifiers & MODIFIER_OUT || may_change) *argument = check_lvalue(p, *argument);
        if (!(parameter->modifiers & MODIFIER_OUT) || parameter->type->kind == TYPE_STRUCT)
            *argument = check_convert(p, *argument, parameter->type);
    }

    Expression *node = check_new_node(p, EXPRESSION_CALL, location, function->result, arguments.items, arguments.count);
    node->function = function;
    p->calls++;
    return node;
}

static bool intrinsic_may_take(const Intrinsic *intrinsic, Expressions arguments) {
    for (uint32_t i = 0; i < arguments.count; i++)
        if (!is_numeric(arguments.items[i]->type)) return false;
    return strlen(intrinsic->parameters) == arguments.count;
}

Expression *check_call(HlslParser *p, SourceLocation location, Name *name, Expressions arguments) {
    OverloadChoice choice = resolve_overload(p->c, name->functions, arguments);
    /* The user's function hides an intrinsic of the same name. The exceptions are a call from inside that function, and
     * a call whose arguments the function would truncate. */
    bool fits = choice.cost < COST_TRUNCATION && choice.function != p->function;
    if (!fits && !name->intrinsic) name->intrinsic = hlsl_find_intrinsic(name->text);
    if (!fits && name->intrinsic && (!choice.function || intrinsic_may_take(name->intrinsic, arguments)))
        return check_intrinsic(p, location, name->intrinsic, false, arguments);

    if (!name->functions) hlsl_fatal(p->c, location, 3004, "undeclared identifier '%s'", name->text);
    return build_call(p, location, name, choice, arguments);
}

Function *check_find_method(HlslParser *p, const HlslType *type, const Name *name) {
    for (; type && type->name; type = type->parent) {
        Function *overloads = parser_member_name(p, type->name, name)->functions;
        if (overloads) return overloads;
    }
    return NULL;
}

Expression *check_method(HlslParser *p, Expression *object, const Token *name, Expressions arguments) {
    Expressions all = {0};
    ARENA_PUSH(&p->c->arena, all, object);
    for (uint32_t i = 0; i < arguments.count; i++) ARENA_PUSH(&p->c->arena, all, arguments.items[i]);

    Function *overloads = check_find_method(p, object->type, name->name);
    if (overloads && !overloads->is_method) all = arguments;
    if (overloads) return build_call(p, name->location, name->name, resolve_overload(p->c, overloads, all), all);

    const Intrinsic *method =
        object->type->kind == TYPE_OBJECT ? hlsl_find_method(object->type, name->name->text) : NULL;
    if (!method)
        hlsl_fatal(p->c, name->location, 3087, "'%s' has no method '%s'", hlsl_type_name(p->c, object->type),
                   name->name->text);
    p->calls++;
    return check_intrinsic(p, name->location, method, true, all);
}
