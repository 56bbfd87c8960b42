/* Picks the overload that a call means. */
#include "hlsl/parse/parser.h"

/* What each conversion counts against an overload. Any number of the cheaper kinds is better than one of a dearer. */
#define COST_SPLAT 1ull
#define COST_PROMOTION (1ull << 11)
#define COST_SIGN (2ull << 11)
#define COST_NARROWING (1ull << 23)
#define COST_FAMILY (1ull << 34)
#define COST_TRUNCATION (1ull << 45)
#define NO_MATCH UINT64_MAX

static uint64_t base_cost(Base from, Base to, bool is_literal) {
    if (from == to) return 0;
    if (from == BASE_BOOL || to == BASE_BOOL || is_real(from) != is_real(to))
        return COST_FAMILY + (is_literal && to != BASE_FLOAT) + (to == BASE_BOOL);
    if (!is_real(from) && (from >= BASE_INT) == (to >= BASE_INT)) return COST_SIGN;
    return to > from || is_literal ? COST_PROMOTION : COST_NARROWING;
}

static uint64_t conversion_cost(Compiler *c, const Type *from, const Type *to, bool is_literal) {
    if (hlsl_same_type(from, to)) return 0;
    if (!check_converts(c, from, to)) return NO_MATCH;
    if (!is_numeric(from) || !is_numeric(to)) return COST_PROMOTION;
    uint64_t shape = from->components > to->components   ? COST_TRUNCATION
                     : from->components < to->components ? COST_SPLAT
                                                         : 0;
    return shape + base_cost(from->base, to->base, is_literal);
}

static uint64_t call_cost(Compiler *c, const Function *function, Expressions arguments) {
    const Variables *parameters = &function->parameters;
    if (arguments.count > parameters->count ||
        (arguments.count < parameters->count && !parameters->items[arguments.count]->initializer))
        return NO_MATCH;
    uint64_t total = 0;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Variable *parameter = parameters->items[i];
        const Type *type = arguments.items[i]->type;
        uint64_t in = parameter->modifiers & MODIFIER_IN
                          ? conversion_cost(c, type, parameter->type, arguments.items[i]->is_literal)
                          : 0;
        uint64_t out = parameter->modifiers & MODIFIER_OUT && (i || !function->is_method)
                           ? conversion_cost(c, parameter->type, type, false)
                           : 0;
        bool resizes =
            parameter->modifiers & MODIFIER_OUT && is_numeric(type) && type->components > parameter->type->components;
        if ((resizes && !(c->flags & HLSL_BACKWARDS_COMPATIBLE)) || in == NO_MATCH || out == NO_MATCH) return NO_MATCH;
        total += MAX(in, out);
    }
    return total;
}

typedef struct {
    Function *function;
    uint64_t cost;
    bool ambiguous;
} Choice;

static Choice choose(Compiler *c, Function *overloads, Expressions arguments) {
    Choice best = {.cost = NO_MATCH};
    for (Function *function = overloads; function; function = function->next) {
        uint64_t cost = call_cost(c, function, arguments);
        best.ambiguous |= cost == best.cost;
        if (cost < best.cost) best = (Choice){function, cost, false};
    }
    return best;
}

static Expression *call(Parser *p, Place place, const Name *name, Choice choice, Expressions arguments) {
    Function *function = choice.function;
    if (!function)
        hlsl_error(p->c, place, 3013, "'%s': no matching %zu parameter function", name->text, arguments.count);
    if (choice.ambiguous) hlsl_error(p->c, place, 3067, "'%s': ambiguous function call", name->text);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        if (i == arguments.count) ARENA_PUSH(&p->c->arena, arguments, parameter->initializer);
        Expression **argument = &arguments.items[i];
        /* A method whose body is still to come may turn out to change its object. */
        bool may_change = !i && function->is_method && !function->body && check_is_writable(p, *argument);
        if (parameter->modifiers & MODIFIER_OUT || may_change) *argument = check_target(p, *argument);
        if (!(parameter->modifiers & MODIFIER_OUT) || parameter->type->kind == TYPE_STRUCT)
            *argument = check_convert(p, *argument, parameter->type);
    }
    Expression *node = check_node(p, EXPRESSION_CALL, place, function->result, arguments.items, arguments.count);
    node->function = function;
    p->calls++;
    return node;
}

static bool intrinsic_may_take(const Intrinsic *intrinsic, Expressions arguments) {
    for (uint32_t i = 0; i < arguments.count; i++)
        if (!is_numeric(arguments.items[i]->type)) return false;
    return strlen(intrinsic->parameters) == arguments.count;
}

Expression *check_call(Parser *p, Place place, Name *name, Expressions arguments) {
    Choice choice = choose(p->c, name->functions, arguments);
    /* A function of an intrinsic's name hides it, except inside itself and where it would lose components. */
    bool fits = choice.cost < COST_TRUNCATION && choice.function != p->function;
    if (!fits && !name->intrinsic) name->intrinsic = hlsl_find_intrinsic(name->text);
    if (!fits && name->intrinsic && (!choice.function || intrinsic_may_take(name->intrinsic, arguments)))
        return check_intrinsic(p, place, name->intrinsic, false, arguments);
    if (!name->functions) hlsl_error(p->c, place, 3004, "undeclared identifier '%s'", name->text);
    return call(p, place, name, choice, arguments);
}

Function *check_find_method(Parser *p, const Type *type, const Name *name) {
    for (; type && type->name; type = type->parent) {
        Function *overloads = parser_member_name(p, type->name, name)->functions;
        if (overloads) return overloads;
    }
    return NULL;
}

Expression *check_method(Parser *p, Expression *object, const Token *name, Expressions arguments) {
    Expressions all = {0};
    ARENA_PUSH(&p->c->arena, all, object);
    for (uint32_t i = 0; i < arguments.count; i++) ARENA_PUSH(&p->c->arena, all, arguments.items[i]);
    Function *overloads = check_find_method(p, object->type, name->name);
    if (overloads && !overloads->is_method) all = arguments;
    if (overloads) return call(p, name->place, name->name, choose(p->c, overloads, all), all);
    const Intrinsic *method =
        object->type->kind == TYPE_OBJECT ? hlsl_find_method(object->type, name->name->text) : NULL;
    if (!method)
        hlsl_error(p->c, name->place, 3087, "'%s' has no method '%s'", hlsl_type_name(p->c, object->type),
                   name->name->text);
    p->calls++;
    return check_intrinsic(p, name->place, method, true, all);
}
