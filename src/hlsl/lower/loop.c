/* Unrolls loops, or keeps them. A loop without an attribute is unrolled on trial: if that turns out long, or its end
 * is not known, its remaining turns become an IR loop, and the next pass keeps it whole. */
#include "hlsl/lower/lower.h"

/* How far a trial goes, in turns and in scalar instructions. */
enum {
    TRIAL_TURNS = 32,
    SHORT_TRIAL_LENGTH = 100,
    TRIAL_LENGTH = 600,
    LONG_TRIAL_TURNS = 255,
    LONG_TRIAL_LENGTH = 24000
};

typedef ARRAY_OF(IrVariable) VariableList;

static void add_variable(Lowering *l, VariableList *list, Variable *variable) {
    if (variable->visit == l->unit->visits || variable->pass != l->pass || variable->home->home->kind != HOME_VARIABLES)
        return;
    variable->visit = l->unit->visits;
    lower_count_steps(l, variable->type->components);
    for (uint32_t i = 0; i < lower_variable_count(variable->type); i++)
        ARENA_PUSH(&l->c->arena, *list, variable->home->home->id + i);
}

/* The IR variables that a loop may store to, of those that exist before it. */
static VariableList stored_by(Lowering *l, const Statement *loop) {
    Unit *unit = l->unit;
    VariableList list = {0};
    unit->visits++;
    lower_count_steps(l, loop->end_store - loop->first_store);
    for (uint32_t i = loop->first_store; i < loop->end_store; i++) add_variable(l, &list, unit->stores.items[i]);
    for (uint32_t i = 0; loop->calls && i < unit->globals.count; i++) add_variable(l, &list, unit->globals.items[i]);
    return list;
}

/* The body and the step. Guards for breaks and returns stay open, so that what the step computes stays known. */
static void lower_turn(Lowering *l, Statement *loop, Region *region) {
    uint32_t guards = l->guards.count;
    if (loop->exits & EXIT_CONTINUE) region->continued = lower_flag(l);
    lower_statement(l, loop->body);
    if (loop->exits & EXIT_CONTINUE) {
        lower_close_guards(l, guards);
        lower_rejoin(l, EXIT_CONTINUE);
    }
    if (lower_guard(l) && loop->step) lower_expression(l, loop->step);
}

static void break_unless(Lowering *l, const Statement *loop, IrValue test) {
    l->builder.location = loop->place;
    IR(l->ir, BREAK, IR(l->ir, NOT, test));
}

static void keep_loop(Lowering *l, Statement *loop, Region *region, bool tests_last) {
    VariableList stored = stored_by(l, loop);
    uint32_t guards = l->guards.count;
    region->is_kept = true;
    if (!loop->form_is_given) ARENA_PUSH(&l->c->arena, l->kept, loop);
    l->builder.location = loop->place;
    ir_loop_storing(l->ir, stored.items, stored.count);
    if (loop->value && !tests_last) break_unless(l, loop, lower_test(l, loop->value));
    lower_turn(l, loop, region);
    if (tests_last && l->reachable) break_unless(l, loop, lower_test(l, loop->value));
    lower_close_guards(l, guards);
    ir_end_loop(l->ir);
    region->is_kept = false;
    l->reachable = true;
    l->pending = 0;
    if (!(loop->exits & EXIT_RETURN)) return;
    if (lower_kept_loop(l))
        IR(l->ir, BREAK, ir_load(l->ir, l->frame->returned));
    else
        l->pending = EXIT_RETURN;
}

/* Closes a turn's guards and opens the next one's. Whoever enters it came through them, so what was constant there,
 * such as the counter, is constant again. */
static void renew_guard(Lowering *l, const Statement *loop, uint32_t guards) {
    VariableList stored = stored_by(l, loop);
    Value known = lower_new(l, stored.count);
    for (uint32_t i = 0; i < stored.count && !ir_failed(&l->builder); i++)
        known.at[i] = l->builder.known.items[stored.items[i]];
    lower_close_guards(l, guards);
    lower_guard(l);
    for (uint32_t i = 0; i < stored.count && !ir_failed(&l->builder); i++)
        if (lower_all_constant(l, lower_part(known, i, 1))) ir_store(l->ir, stored.items[i], known.at[i]);
}

typedef struct {
    uint32_t gradients, subscripts;
    size_t length;
    bool has_left; /* Some have left the loop while others go on. */
} Progress;

static bool can_keep(const Lowering *l, unsigned feature) { return l->profile && l->profile->features & feature; }

static bool trial_has_failed(const Lowering *l, const Progress *start, uint32_t turns) {
    /* Direct3D 9's pixel shaders can neither index constants nor take gradients where pixels part ways. */
    bool pays = !l->has_integers && l->profile->stage == IR_PIXEL;
    if (start->has_left && l->gradients == start->gradients && can_keep(l, PROFILE_DYNAMIC_FLOW)) return true;
    size_t length = l->builder.program.code.count - start->length;
    if (pays && (l->gradients != start->gradients || start->subscripts != l->subscripts))
        return turns > LONG_TRIAL_TURNS || length > LONG_TRIAL_LENGTH;
    /* From shader model 4 on a loop is cheap, unless it makes local variables need addresses. */
    bool is_cheap = l->has_integers && start->subscripts == l->subscripts;
    return turns > TRIAL_TURNS || length > (is_cheap ? SHORT_TRIAL_LENGTH : TRIAL_LENGTH);
}

static void refuse_unrolling(Lowering *l, const Statement *loop) {
    hlsl_error(l->c, loop->place, 3511,
               "unable to unroll loop: it does not appear to end within %d turns; use [unroll(n)] to give their number",
               HLSL_MAX_UNROLL);
}

/* For a test that is not constant. */
static void guard_turn(Lowering *l, const Statement *loop, const Region *region, IrValue test) {
    l->builder.location = loop->place;
    ir_store(l->ir, region->broke, IR(l->ir, NOT, test));
    ir_if(l->ir, test);
    ARENA_PUSH(&l->c->arena, l->guards, EXIT_BREAK);
}

static void unroll(Lowering *l, Statement *loop, Region *region, bool on_trial) {
    Progress start = {.gradients = l->gradients, .subscripts = l->subscripts, .length = l->builder.program.code.count};
    uint32_t guards = l->guards.count, truth;
    for (uint32_t turn = 0; !loop->most_turns || turn < loop->most_turns; turn++) {
        bool tests = loop->value && (turn || !loop->tests_last);
        IrValue test = tests ? lower_test(l, loop->value) : ir_bits(l->ir, UINT32_MAX);
        bool is_known = lower_is_constant(l, test, &truth);
        if (is_known && !truth) return;
        if (on_trial && (!is_known || trial_has_failed(l, &start, turn))) {
            if (turn) loop->form = LOOP_KEPT;
            loop->is_long = is_known;
            l->again |= turn;
            keep_loop(l, loop, region, !turn && loop->tests_last);
            return;
        }
        if (turn == HLSL_MAX_UNROLL && !loop->most_turns) refuse_unrolling(l, loop);
        if (!is_known) guard_turn(l, loop, region, test);
        l->ran_off_array = false;
        lower_turn(l, loop, region);
        /* As in fxc, an array's length bounds a loop that has no known end. */
        if (!l->reachable || (l->ran_off_array && !is_known && !loop->most_turns)) return;
        start.has_left |= l->guards.count > guards;
        if (l->guards.count > guards) renew_guard(l, loop, guards);
    }
}

void lower_loop(Lowering *l, Statement *loop) {
    Region region = {.outer = l->region, .statement = loop};
    uint32_t guards = l->guards.count;
    bool may_keep = can_keep(l, PROFILE_STATIC_FLOW) && loop->form != LOOP_UNROLLED;
    if (loop->form_is_given && loop->form == LOOP_KEPT && l->profile && !may_keep)
        hlsl_warning(l->c, loop->place, 3531, "%s has no loops, so this one is unrolled in spite of its attribute",
                     l->profile->name);
    l->region = &region;
    if (may_keep && (loop->form == LOOP_KEPT || loop->test_has_effects || !loop->value)) {
        keep_loop(l, loop, &region, loop->tests_last);
    } else {
        region.broke = lower_flag(l);
        unroll(l, loop, &region, may_keep);
    }
    lower_close_guards(l, guards);
    lower_rejoin(l, EXIT_BREAK);
    l->region = region.outer;
}
