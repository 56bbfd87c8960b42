/* Lowers statements. The IR has no jumps but BREAK, so a return, a continue, or a break from a switch or an unrolled
 * loop sets a flag and becomes `pending`. What follows stands in a guard: an IF that stays open until the enclosing
 * bracket, or the construct that the exit leaves, ends. After `if (a) return;` the guard is the ELSE, and needs no
 * flag. */
#include "hlsl/lower/lower.h"

/* In a function with more exits than this, guards are closed and opened anew rather than nested without end. */
enum { MOST_NESTED_GUARDS = 8 };

IrVariable lower_flag(Lowering *l) {
    IrVariable flag = ir_variables(l->ir, 1);
    ir_store(l->ir, flag, ir_bits(l->ir, 0));
    return flag;
}

static Region *innermost_loop(const Lowering *l) {
    Region *region = l->region;
    while (region->statement->kind != STATEMENT_LOOP) region = region->outer;
    return region;
}

Region *lower_kept_loop(const Lowering *l) {
    for (Region *region = l->region; region != l->frame->outside; region = region->outer)
        if (region->is_kept) return region;
    return NULL;
}

static IrVariable flag_of(const Lowering *l, Exit exit) {
    return exit == EXIT_RETURN  ? l->frame->returned
           : exit == EXIT_BREAK ? l->region->broke
                                : innermost_loop(l)->continued;
}

static void keep_open(Lowering *l, unsigned exits) { ARENA_PUSH(&l->c->arena, l->guards, (uint8_t)exits); }

bool lower_guard(Lowering *l) {
    if (!l->pending || !l->reachable) return l->reachable;
    IrValue left = ir_bits(l->ir, 0);
    FOR_EACH_BIT (bit, l->pending) left = IR(l->ir, OR, left, ir_load(l->ir, flag_of(l, 1u << bit)));
    ir_if(l->ir, IR(l->ir, NOT, left));
    keep_open(l, l->pending);
    l->pending = 0;
    return true;
}

void lower_close_guards(Lowering *l, uint32_t remaining) {
    for (; l->guards.count > remaining; l->guards.count--) {
        ir_end_if(l->ir);
        l->pending |= ARRAY_LAST(l->guards);
    }
}

void lower_rejoin(Lowering *l, Exit exit) {
    l->reachable |= (l->pending & exit) != 0;
    l->pending &= ~exit;
}

IrValue lower_test(Lowering *l, const Expression *test) { return *lower_expression(l, test).at; }

static bool has_many_exits(const Lowering *l) { return l->frame->function->exit_count > MOST_NESTED_GUARDS; }

static void lower_list(Lowering *l, const Statements *list) {
    uint32_t guards = l->guards.count;
    for (uint32_t i = 0; i < list->count && l->reachable; i++) {
        if (has_many_exits(l) && l->guards.count - guards >= MOST_NESTED_GUARDS / 2) lower_close_guards(l, guards);
        lower_statement(l, list->items[i]);
    }
}

static void lower_exit(Lowering *l, Exit exit) {
    IrValue truth = ir_bits(l->ir, UINT32_MAX);
    bool jumps = exit == EXIT_RETURN ? lower_kept_loop(l) != NULL : exit == EXIT_BREAK && l->region->is_kept;
    if (!jumps || exit == EXIT_RETURN) ir_store(l->ir, flag_of(l, exit), truth);
    if (jumps)
        IR(l->ir, BREAK, truth);
    else
        l->pending |= exit;
    l->reachable = false;
}

static void lower_return(Lowering *l, const Statement *statement) {
    Frame *frame = l->frame;
    if (statement->value) frame->value = lower_expression(l, statement->value);
    if (!frame->function->exit_count) return;
    for (uint32_t i = 0; i < frame->function->result->components; i++)
        lower_store_variable(l, frame->result, frame->function->result, i, frame->value.at[i]);
    lower_exit(l, EXIT_RETURN);
}

static bool is_only(const Statement *statement, StatementKind kind) {
    while (statement->kind == STATEMENT_BLOCK && statement->list.count == 1) statement = statement->list.items[0];
    return statement->kind == kind;
}

/* One arm of an open IF. */
static void lower_arm(Lowering *l, Statement *arm) {
    uint32_t guards = l->guards.count;
    l->reachable = true;
    l->pending = 0;
    if (arm) lower_statement(l, arm);
    lower_close_guards(l, guards);
}

static void lower_branches(Lowering *l, IrValue test, IrBranchHint hint, Statement *first, Statement *second) {
    ir_if_with_hint(l->ir, test, hint);
    lower_arm(l, first);
    bool reachable = l->reachable;
    unsigned pending = l->pending;
    if (!reachable && pending) {
        ir_else(l->ir);
        keep_open(l, pending);
        l->reachable = true;
        l->pending = 0;
        if (second) lower_statement(l, second);
        return;
    }
    if (second) ir_else(l->ir);
    lower_arm(l, second);
    ir_end_if(l->ir);
    l->reachable |= reachable;
    l->pending |= pending;
}

static void lower_if(Lowering *l, const Statement *branch) {
    IrValue test = lower_test(l, branch->value);
    uint32_t truth;
    l->builder.location = branch->place;
    if (lower_is_constant(l, test, &truth)) {
        if (truth || branch->otherwise) lower_statement(l, truth ? branch->body : branch->otherwise);
    } else if (!branch->otherwise && is_only(branch->body, STATEMENT_DISCARD)) {
        IR(l->ir, DISCARD, test);
    } else if (!branch->otherwise && is_only(branch->body, STATEMENT_BREAK) && l->region->is_kept) {
        IR(l->ir, BREAK, test);
    } else if (branch->otherwise && branch->otherwise->always_exits && !branch->body->always_exits) {
        lower_branches(l, IR(l->ir, NOT, test), branch->hint, branch->otherwise, branch->body);
    } else {
        lower_branches(l, test, branch->hint, branch->body, branch->otherwise);
    }
}

static IrValue matches(Lowering *l, const Statement *branch, Value value, Base base) {
    IrValue any = ir_bits(l->ir, 0);
    for (uint32_t i = 0; i < branch->labels.count; i++) {
        Value label = lower_one(l, lower_integer(l, base, (int32_t)branch->labels.items[i]));
        any = IR(l->ir, OR, any, *lower_operator(l, T_EQ, base, value, label).at);
    }
    return any;
}

/* No case runs into the next, so each is an IF of its own. */
static void lower_switch(Lowering *l, Statement *choice) {
    Value value = lower_expression(l, choice->value), tests = lower_new(l, choice->list.count);
    IrValue any = ir_bits(l->ir, 0);
    for (uint32_t i = 0; i < tests.count; i++) {
        tests.at[i] = matches(l, choice->list.items[i], value, choice->value->type->base);
        if (!choice->list.items[i]->is_default) any = IR(l->ir, OR, any, tests.at[i]);
    }
    Region region = {.outer = l->region, .statement = choice};
    l->region = &region;
    unsigned pending = 0;
    bool reachable = true;
    for (uint32_t i = 0; i < tests.count; i++) {
        IrValue test = choice->list.items[i]->is_default ? IR(l->ir, NOT, any) : tests.at[i];
        uint32_t truth;
        bool is_known = lower_is_constant(l, test, &truth);
        if (is_known && !truth) continue;
        if (!is_known) ir_if_with_hint(l->ir, test, choice->hint);
        region.broke = lower_flag(l);
        lower_arm(l, choice->list.items[i]);
        lower_rejoin(l, EXIT_BREAK);
        if (!is_known) ir_end_if(l->ir);
        reachable = !is_known || l->reachable;
        pending |= l->pending;
    }
    l->region = region.outer;
    l->reachable = reachable;
    l->pending = pending;
}

static void lower_declaration(Lowering *l, Variable *variable) {
    Value value = variable->initializer ? lower_expression(l, variable->initializer) : (Value){0};
    /* A value does not outlive its guard. */
    lower_bind(l, variable, value, variable->is_assigned || (has_many_exits(l) && !lower_all_constant(l, value)));
}

void lower_statement(Lowering *l, Statement *statement) {
    if (!lower_guard(l)) return;
    lower_enter(l, statement->place);
    switch (statement->kind) {
    case STATEMENT_BLOCK:
    case STATEMENT_CASE: lower_list(l, &statement->list); break;
    case STATEMENT_EXPRESSION: lower_expression(l, statement->value); break;
    case STATEMENT_DECLARE: lower_declaration(l, statement->variable); break;
    case STATEMENT_IF: lower_if(l, statement); break;
    case STATEMENT_LOOP: lower_loop(l, statement); break;
    case STATEMENT_SWITCH: lower_switch(l, statement); break;
    case STATEMENT_BREAK: lower_exit(l, EXIT_BREAK); break;
    case STATEMENT_CONTINUE: lower_exit(l, EXIT_CONTINUE); break;
    case STATEMENT_RETURN: lower_return(l, statement); break;
    case STATEMENT_DISCARD: IR(l->ir, DISCARD, ir_bits(l->ir, UINT32_MAX)); break;
    }
    lower_leave(l);
}

Value lower_body(Lowering *l, const Function *function) {
    Frame frame = {.function = function, .outside = l->region}, *caller = l->frame;
    uint32_t count = function->result->components;
    if (function->exit_count) {
        frame.returned = lower_flag(l);
        frame.result = ir_variables(l->ir, lower_variable_count(function->result));
    }
    l->frame = &frame;
    lower_arm(l, function->body);
    if (count && l->reachable && !function->body->may_end_function)
        hlsl_error(l->c, function->place, 3507, "'%s': not all control paths return a value", function->name->text);
    l->frame = caller;
    l->reachable = true;
    l->pending = 0;
    if (!function->exit_count && frame.value.at) return frame.value;
    Value result = lower_zeros(l, count);
    for (uint32_t i = 0; function->exit_count && i < count; i++)
        result.at[i] = lower_load_variable(l, frame.result, function->result, i);
    return result;
}
