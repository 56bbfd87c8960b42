/* Lowers statements to the IR's structured control flow.
 *
 * The IR's only jump is BREAK, out of the innermost IR loop. Any other exit (a return, a continue, or a break from a
 * switch or an unrolled loop) sets a flag variable, and is then "pending". The statements after a pending exit go
 * inside a "guard": an IF that tests the flags. A guard stays open until the enclosing IF or LOOP ends, or until the
 * point that the exit jumps to. After `if (a) return;` the guard is simply the ELSE, and tests no flag. */
#include "hlsl/lower/lower.h"

/* In a function with more exits than this, guards are closed and reopened from time to time, so that their nesting
 * stays shallow. */
enum { MAX_NESTED_GUARDS = 8 };

IrVariable lower_new_flag(HlslLowering *l) {
    IrVariable flag = ir_variables(l->ir, 1);
    ir_store(l->ir, flag, ir_bits(l->ir, 0));
    return flag;
}

static Breakable *innermost_loop(const HlslLowering *l) {
    Breakable *breakable = l->breakable;
    while (breakable->statement->kind != STATEMENT_LOOP) {
        breakable = breakable->outer;
        assert(breakable);
    }
    return breakable;
}

Breakable *lower_rolled_loop(const HlslLowering *l) {
    for (Breakable *breakable = l->breakable; breakable != l->frame->outside; breakable = breakable->outer)
        if (breakable->is_rolled) return breakable;
    return NULL;
}

static IrVariable flag_of(const HlslLowering *l, ExitKind exit) {
    return exit == EXIT_RETURN  ? l->frame->returned
           : exit == EXIT_BREAK ? l->breakable->broke
                                : innermost_loop(l)->continued;
}

static void push_guard(HlslLowering *l, unsigned exits) { ARENA_PUSH(&l->c->arena, l->guards, (uint8_t)exits); }

bool lower_open_guard(HlslLowering *l) {
    if (!l->pending || !l->reachable) return l->reachable;

    IrValue has_exited = ir_bits(l->ir, 0);
    FOR_EACH_BIT (bit, l->pending) has_exited = IR(l->ir, OR, has_exited, ir_load(l->ir, flag_of(l, 1u << bit)));
    ir_if(l->ir, IR(l->ir, NOT, has_exited));
    push_guard(l, l->pending);
    l->pending = 0;
    return true;
}

void lower_close_guards(HlslLowering *l, uint32_t remaining) {
    assert(l->guards.count >= remaining);
    for (; l->guards.count > remaining; l->guards.count--) {
        ir_end_if(l->ir);
        l->pending |= ARRAY_LAST(l->guards);
    }
}

void lower_rejoin(HlslLowering *l, ExitKind exit) {
    l->reachable |= (l->pending & exit) != 0;
    l->pending &= ~exit;
}

IrValue lower_condition(HlslLowering *l, const Expression *test) { return *lower_expression(l, test).at; }

static bool has_many_exits(const HlslLowering *l) { return l->frame->function->exit_count > MAX_NESTED_GUARDS; }

static void lower_list(HlslLowering *l, const Statements *list) {
    uint32_t guards = l->guards.count;
    for (uint32_t i = 0; i < list->count && l->reachable; i++) {
        if (has_many_exits(l) && l->guards.count - guards >= MAX_NESTED_GUARDS / 2) lower_close_guards(l, guards);
        lower_statement(l, list->items[i]);
    }
}

/* Lowers a return, a break or a continue. A break from an IR loop is a BREAK. A return inside one also sets its flag,
 * which is tested after the loop. */
static void lower_exit(HlslLowering *l, ExitKind exit) {
    if (exit == EXIT_CONTINUE && l->breakable->statement->kind == STATEMENT_SWITCH)
        hlsl_fatal(l->c, l->unit->location, 3708, "continue cannot be used in a switch");

    IrValue truth = ir_bits(l->ir, UINT32_MAX);
    bool jumps = exit == EXIT_RETURN ? lower_rolled_loop(l) != NULL : exit == EXIT_BREAK && l->breakable->is_rolled;
    if (!jumps || exit == EXIT_RETURN) ir_store(l->ir, flag_of(l, exit), truth);
    if (jumps)
        IR(l->ir, BREAK, truth);
    else
        l->pending |= exit;
    l->reachable = false;
}

static void lower_return(HlslLowering *l, const Statement *statement) {
    InlineFrame *frame = l->frame;
    if (statement->value) frame->value = lower_expression(l, statement->value);
    if (!frame->function->exit_count) return;

    for (uint32_t i = 0; i < frame->function->result->components; i++)
        lower_store_variable(l, frame->result, frame->function->result, i, frame->value.at[i]);
    lower_exit(l, EXIT_RETURN);
}

/* Tells whether the statement is of that kind, ignoring any braces around it. */
static bool is_only(const Statement *statement, StatementKind kind) {
    while (statement->kind == STATEMENT_BLOCK && statement->list.count == 1) statement = statement->list.items[0];
    return statement->kind == kind;
}

/* Lowers a branch's arm, a case or a function's body, and closes the guards that it opens. */
static void lower_arm(HlslLowering *l, Statement *arm) {
    uint32_t guards = l->guards.count;
    l->reachable = true;
    l->pending = 0;
    if (arm) lower_statement(l, arm);
    lower_close_guards(l, guards);
}

static void lower_branches(HlslLowering *l, IrValue test, IrBranchHint hint, Statement *first, Statement *second) {
    ir_if_with_hint(l->ir, test, hint);
    lower_arm(l, first);
    bool reachable = l->reachable;
    unsigned pending = l->pending;

    /* If the first arm always exits, the ELSE stays open as the guard for everything that follows. */
    if (!reachable && pending) {
        ir_else(l->ir);
        push_guard(l, pending);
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

static void lower_if(HlslLowering *l, const Statement *branch) {
    IrValue test = lower_condition(l, branch->value);
    uint32_t truth;
    /* A test of a uniform stays an IF, since that may become a static branch. */
    bool may_merge = !branch->otherwise && !lower_tested_uniform(l, test);
    l->builder.location = branch->location;
    if (lower_is_constant(l, test, &truth)) {
        if (truth || branch->otherwise) lower_statement(l, truth ? branch->body : branch->otherwise);
    } else if (may_merge && is_only(branch->body, STATEMENT_DISCARD)) {
        IR(l->ir, DISCARD, test);
    } else if (may_merge && is_only(branch->body, STATEMENT_BREAK) && l->breakable->is_rolled) {
        IR(l->ir, BREAK, test);
    } else if (branch->otherwise && branch->otherwise->always_exits && !branch->body->always_exits) {
        /* The arm that always exits goes first, so that the ELSE can be the guard. */
        lower_branches(l, IR(l->ir, NOT, test), branch->hint, branch->otherwise, branch->body);
    } else {
        lower_branches(l, test, lower_branch_hint(l, branch, test), branch->body, branch->otherwise);
    }
}

static IrValue matches_labels(HlslLowering *l, const Statement *branch, Rvalue value, BaseType base) {
    IrValue any = ir_bits(l->ir, 0);
    for (uint32_t i = 0; i < branch->labels.count; i++) {
        Rvalue label = lower_scalar(l, lower_integer(l, base, (int32_t)branch->labels.items[i]));
        any = IR(l->ir, OR, any, *lower_operator(l, T_EQ, base, value, label).at);
    }
    return any;
}

/* Lowers a switch. HLSL has no fall-through between cases, so each case becomes a separate IF. From shader model
 * 4 on the code generator makes a switch of those again, unless they take derivatives and so are better flattened. */
static void lower_switch(HlslLowering *l, Statement *selection) {
    Rvalue value = lower_expression(l, selection->value), tests = lower_new_rvalue(l, selection->list.count);
    IrValue any = ir_bits(l->ir, 0);
    for (uint32_t i = 0; i < tests.count; i++) {
        tests.at[i] = matches_labels(l, selection->list.items[i], value, selection->value->type->base);
        if (!selection->list.items[i]->is_default) any = IR(l->ir, OR, any, tests.at[i]);
    }

    Breakable breakable = {.outer = l->breakable, .statement = selection};
    l->breakable = &breakable;
    unsigned pending = 0;
    bool reachable = true, has_switches = l->has_integers && l->profile && !l->profile->companion;
    IrBranchHint hint = selection->hint == IR_NO_HINT ? IR_PREFER_CASE : selection->hint;
    if (hint == IR_PREFER_CASE && !has_switches) hint = IR_NO_HINT;
    IrValue none = IR(l->ir, NOT, any);

    for (uint32_t i = 0; i < tests.count; i++) {
        IrValue test = selection->list.items[i]->is_default ? none : tests.at[i], start = l->builder.program.code.count;
        uint32_t gradients = l->gradients;
        uint32_t truth;
        bool is_known = lower_is_constant(l, test, &truth);
        if (is_known && !truth) continue;

        l->builder.location = selection->location;
        if (!is_known) ir_if_with_hint(l->ir, test, hint);
        breakable.broke = lower_new_flag(l);
        lower_arm(l, selection->list.items[i]);
        lower_rejoin(l, EXIT_BREAK);
        if (!is_known) ir_end_if(l->ir);
        if (!is_known && l->gradients != gradients && selection->hint == IR_NO_HINT && !ir_failed(l->ir))
            ir_at(&l->builder.program, start)->imm.hint = IR_NO_HINT;
        reachable = !is_known || l->reachable;
        pending |= l->pending;
    }

    l->breakable = breakable.outer;
    l->reachable = reachable;
    l->pending = pending;
}

static void lower_declaration(HlslLowering *l, Variable *variable) {
    Rvalue value = variable->initializer ? lower_expression(l, variable->initializer) : (Rvalue){0};
    /* An IR value cannot be used outside the guard that computed it. Where guards get reopened, it needs an IR
     * variable. */
    lower_bind(l, variable, value, variable->is_assigned || (has_many_exits(l) && !lower_all_constant(l, value)));
}

void lower_statement(HlslLowering *l, Statement *statement) {
    if (!lower_open_guard(l)) return;

    lower_enter(l, statement->location);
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

Rvalue lower_body(HlslLowering *l, const Function *function) {
    InlineFrame frame = {.function = function, .outside = l->breakable}, *caller = l->frame;
    uint32_t count = function->result->components;
    if (function->exit_count) {
        frame.returned = lower_new_flag(l);
        frame.result = ir_variables(l->ir, lower_variable_count(function->result));
    }

    l->frame = &frame;
    lower_arm(l, function->body);
    if (count && l->reachable && !function->body->may_always_return)
        hlsl_fatal(l->c, function->location, 3507, "'%s': not all control paths return a value", function->name->text);

    l->frame = caller;
    l->reachable = true;
    l->pending = 0;

    if (!function->exit_count && frame.value.at) return frame.value;
    Rvalue result = lower_zeros(l, count);
    for (uint32_t i = 0; function->exit_count && i < count; i++)
        result.at[i] = lower_load_variable(l, frame.result, function->result, i);
    return result;
}
