/* Lowers loops, either unrolled or as IR loops ("rolled"). A loop without an attribute is unrolled on trial. If the
 * code grows too long or the condition is not constant, the trial fails, and the next attempt lowers the whole loop
 * rolled. */
#include "hlsl/lower/lower.h"

/* The limits up to which a loop without an attribute is unrolled on trial, in iterations and in scalar IR instructions.
 */
enum {
    TRIAL_ITERATIONS = 32,
    SAMPLING_TRIAL_ITERATIONS = 4,
    SHORT_ARRAY = 4,
    EMITTING_TRIAL_LENGTH = 25,
    SHORT_TRIAL_LENGTH = 100,
    TRIAL_LENGTH = 600,
    LONG_TRIAL_ITERATIONS = 255,
    LONG_TRIAL_LENGTH = 24000
};

typedef ARRAY_OF(IrVariable) IrVariableList;

static void add_variable(HlslLowering *l, IrVariableList *list, Variable *variable) {
    if (variable->visit_stamp == l->unit->visit_stamp || variable->attempt != l->attempt ||
        variable->lvalue->storage->kind != STORED_IN_VARIABLES)
        return;
    variable->visit_stamp = l->unit->visit_stamp;
    lower_count_steps(l, variable->type->components);
    for (uint32_t i = 0; i < lower_variable_count(variable->type); i++)
        ARENA_PUSH(&l->c->arena, *list, variable->lvalue->storage->id + i);
}

/* Lists the IR variables that exist before the loop and that the loop may store to. */
static IrVariableList stored_by(HlslLowering *l, const Statement *loop) {
    TranslationUnit *unit = l->unit;
    IrVariableList list = {0};
    unit->visit_stamp++;
    lower_count_steps(l, loop->end_store - loop->first_store);
    for (uint32_t i = loop->first_store; i < loop->end_store; i++) add_variable(l, &list, unit->stores.items[i]);
    for (uint32_t i = 0; loop->calls && i < unit->globals.count; i++) add_variable(l, &list, unit->globals.items[i]);
    /* A method may assign to whatever an interface refers to. */
    for (uint32_t i = 0; loop->calls && i < l->references.count; i++) {
        const HlslStorage *object = l->references.items[i].object.storage;
        lower_count_steps(l, 1);
        if (object && object->variable) add_variable(l, &list, object->variable);
    }
    return list;
}

/* Lowers a loop's body and its step. The guards (the IFs that skip the code after a break or a return) stay open, so
 * that the counter remains a known constant inside them. */
static void lower_iteration(HlslLowering *l, Statement *loop, Breakable *breakable) {
    uint32_t guards = l->guards.count;
    if (loop->exits & EXIT_CONTINUE) breakable->continued = lower_new_flag(l);
    lower_statement(l, loop->body);
    if (loop->exits & EXIT_CONTINUE) {
        lower_close_guards(l, guards);
        lower_rejoin(l, EXIT_CONTINUE);
    }
    if (lower_open_guard(l) && loop->step) lower_expression(l, loop->step);
}

/* Lowers a rolled loop's condition and the BREAK that follows it, and returns the condition. */
static IrValue break_unless_condition(HlslLowering *l, const Statement *loop) {
    IrValue test = lower_condition(l, loop->value);
    l->builder.location = loop->location;
    IR(l->ir, BREAK, IR(l->ir, NOT, test));
    return test;
}

/* Notes that past the test `i < n` or `i <= n`, the counter is no more than that allows. */
static void note_counter_limit(HlslLowering *l, const Statement *loop, IrValue start, IrValue test) {
    const IrInstruction *comparison = ir_at(&l->builder.program, test);
    if (l->has_integers || loop->value->kind != EXPRESSION_BINARY ||
        (comparison->op != IR_LT && comparison->op != IR_GE))
        return;
    bool is_strict = comparison->op == IR_LT, is_whole = !is_floating(loop->value->operands[0]->type->base);
    IrValue counter = comparison->arguments[!is_strict], limit = comparison->arguments[is_strict];
    if (counter > start && ir_at(&l->builder.program, counter)->op == IR_LOAD)
        lower_note_ceiling(l, (KnownCeiling){counter, limit, is_strict && is_whole});
}

static void emit_rolled_loop(HlslLowering *l, Statement *loop, Breakable *breakable, bool tests_last) {
    IrVariableList stored = stored_by(l, loop);
    uint32_t guards = l->guards.count;
    breakable->is_rolled = true;
    if (!loop->has_attribute) ARENA_PUSH(&l->c->arena, l->rolled, loop);

    l->builder.location = loop->location;
    IrValue start = (IrValue)l->builder.program.code.count, test = 0;
    ir_loop_storing(l->ir, stored.items, stored.count);
    if (loop->value && !tests_last) test = break_unless_condition(l, loop);
    if (test) note_counter_limit(l, loop, start, test);
    lower_iteration(l, loop, breakable);
    if (tests_last && l->reachable) test = break_unless_condition(l, loop);
    lower_close_guards(l, guards);
    ir_end_loop(l->ir);
    lower_choose_register_kinds(l, loop, start, test, stored.count);

    breakable->is_rolled = false;
    l->reachable = true;
    l->pending = 0;

    /* A return has left only this IR loop, and must now leave whatever encloses it. */
    if (!(loop->exits & EXIT_RETURN)) return;
    if (lower_rolled_loop(l))
        IR(l->ir, BREAK, ir_load(l->ir, l->frame->returned));
    else
        l->pending = EXIT_RETURN;
}

/* Closes one unrolled iteration's guards (the IFs that skip the code after an exit) and opens a single guard for the
 * next, so that guards do not nest. The new guard is entered only by way of the old ones, so values that were constant
 * there, such as the counter, are stored again as constants. The others keep their bounds. */
static void renew_guard(HlslLowering *l, const Statement *loop, uint32_t guards) {
    IrVariableList stored = stored_by(l, loop);
    Rvalue known = lower_new_rvalue(l, stored.count);
    for (uint32_t i = 0; i < stored.count && !ir_failed(&l->builder); i++)
        known.at[i] = l->builder.known.items[stored.items[i]];

    lower_close_guards(l, guards);
    lower_open_guard(l);
    for (uint32_t i = 0; i < stored.count && !ir_failed(&l->builder); i++) {
        IrValue next = (IrValue)l->builder.program.code.count;
        if (lower_all_constant(l, lower_slice(known, i, 1)))
            ir_store(l->ir, stored.items[i], known.at[i]);
        else if (known.at[i] && ir_load(l->ir, stored.items[i]) == next)
            ARENA_PUSH(&l->c->arena, l->known_loads, (KnownLoad){next, known.at[i]});
    }
}

/* The lowering's counts when it began to unroll a loop, against which the loop's growth is measured. */
typedef struct {
    uint32_t gradients, subscripts, emits;
    size_t length;
    bool has_left; /* An iteration has had an exit whose condition is known only at run time. */
} UnrollProgress;

static bool profile_has(const HlslLowering *l, unsigned feature) {
    return l->profile && l->profile->features & feature;
}

static bool trial_has_failed(const HlslLowering *l, const UnrollProgress *start, uint32_t iterations) {
    /* Direct3D 9's pixel shaders can neither index constants nor take derivatives in divergent control flow, so loops
     * that do either get a longer trial. */
    bool needs_unrolling = !l->has_integers && l->profile->stage == IR_PIXEL;
    if (start->has_left && l->gradients == start->gradients && profile_has(l, PROFILE_DYNAMIC_FLOW)) return true;

    size_t length = l->builder.program.code.count - start->length;
    if (needs_unrolling &&
        ((start->has_left && l->gradients != start->gradients) || start->subscripts != l->subscripts))
        return iterations > LONG_TRIAL_ITERATIONS || length > LONG_TRIAL_LENGTH;
    /* fxc keeps any other loop that samples, so only a short one is unrolled. */
    if (needs_unrolling && l->gradients != start->gradients) return iterations > SAMPLING_TRIAL_ITERATIONS;
    /* From shader model 4 on, a rolled loop is cheap, unless it makes a local array be indexed at run time. */
    bool is_cheap = l->has_integers && start->subscripts == l->subscripts;
    /* A loop that emits vertices repeats all their outputs, and gains nothing by being unrolled. */
    if (l->emits != start->emits) return length > EMITTING_TRIAL_LENGTH;
    return iterations > TRIAL_ITERATIONS || length > (is_cheap ? SHORT_TRIAL_LENGTH : TRIAL_LENGTH);
}

static _Noreturn void fatal_endless_unroll(HlslLowering *l, const Statement *loop) {
    hlsl_fatal(l->c, loop->location, 3511,
               "unable to unroll loop: it does not appear to end within %d turns; use [unroll(n)] to give their number",
               HLSL_MAX_UNROLL);
}

/* Makes an unrolled iteration conditional, when the loop's condition is not constant. Returns the IF. */
static IrValue guard_iteration(HlslLowering *l, const Statement *loop, const Breakable *breakable, IrValue test) {
    l->builder.location = loop->location;
    ir_store(l->ir, breakable->broke, IR(l->ir, NOT, test));
    ir_if(l->ir, test);
    ARENA_PUSH(&l->c->arena, l->guards, EXIT_BREAK);
    return (IrValue)l->builder.program.code.count - 1;
}

/* Tells whether the trial goes on although the loop's condition is not constant. Below shader model 4, fxc unrolls a
 * loop up to a uniform if its counter indexes a short array. That shows, since the uniform then gets a c register and
 * not an i register. */
static bool may_run_off_short_array(const HlslLowering *l, const UnrollProgress *start, uint32_t iterations,
                                    IrValue test) {
    const IrProgram *program = &l->builder.program;
    const IrInstruction *comparison = ir_at(program, test);
    return !l->has_integers && iterations <= SHORT_ARRAY && (!iterations || l->subscripts != start->subscripts) &&
           comparison->op == IR_LT && ir_at(program, ir_left(comparison))->op == IR_CONSTANT &&
           ir_at(program, ir_right(comparison))->op == IR_UNIFORM;
}

static void unroll(HlslLowering *l, Statement *loop, Breakable *breakable, bool on_trial) {
    UnrollProgress start = {.gradients = l->gradients,
                            .subscripts = l->subscripts,
                            .emits = l->emits,
                            .length = l->builder.program.code.count};
    uint32_t guards = l->guards.count, truth;
    for (uint32_t iteration = 0; !loop->max_iterations || iteration < loop->max_iterations; iteration++) {
        bool tests = loop->value && (iteration || !loop->tests_last);
        IrValue test = tests ? lower_condition(l, loop->value) : ir_bits(l->ir, UINT32_MAX);
        bool is_known = lower_is_constant(l, test, &truth);
        if (iteration == HLSL_MAX_UNROLL && !loop->max_iterations) fatal_endless_unroll(l, loop);
        if (is_known ? !truth : lower_is_never_true(l, test)) return;

        /* Any iterations that are already unrolled stay in this attempt's IR, which is then thrown away. */
        if (on_trial && (is_known ? trial_has_failed(l, &start, iteration)
                                  : !may_run_off_short_array(l, &start, iteration, test))) {
            if (iteration) loop->form = LOOP_ROLLED;
            loop->was_too_long = is_known;
            l->needs_retry |= iteration;
            emit_rolled_loop(l, loop, breakable, !iteration && loop->tests_last);
            return;
        }

        IrValue never = ir_bits(l->ir, 0), guard = is_known ? 0 : guard_iteration(l, loop, breakable, test);
        uint32_t depth = l->builder.depth, outer_ran_off = l->ran_off_array;
        l->ran_off_array = 0;
        lower_iteration(l, loop, breakable);

        /* As in fxc, a loop with no known end stops before its counter runs off the end of an array. */
        bool ran_off =
            guard && !loop->max_iterations && l->ran_off_array && (!on_trial || l->ran_off_array == depth + 1);
        if (ran_off || !l->ran_off_array) l->ran_off_array = outer_ran_off;
        if (ran_off && !ir_failed(&l->builder)) ir_at(&l->builder.program, guard)->arguments[IR_OPERAND] = never;
        if (ran_off || !l->reachable) return;
        start.has_left |= l->guards.count > guards;
        if (l->guards.count > guards) renew_guard(l, loop, guards);
    }
}

void lower_loop(HlslLowering *l, Statement *loop) {
    Breakable breakable = {.outer = l->breakable, .statement = loop};
    uint32_t guards = l->guards.count;
    bool may_roll = profile_has(l, PROFILE_STATIC_FLOW) && loop->form != LOOP_UNROLLED;
    if (loop->has_attribute && loop->form == LOOP_ROLLED && l->profile && !may_roll)
        hlsl_warning(l->c, loop->location, 3531, "%s has no loops, so this one is unrolled in spite of its attribute",
                     l->profile->name);

    l->breakable = &breakable;
    if (may_roll && (loop->form == LOOP_ROLLED || loop->test_has_effects || !loop->value)) {
        emit_rolled_loop(l, loop, &breakable, loop->tests_last);
    } else {
        breakable.broke = lower_new_flag(l);
        unroll(l, loop, &breakable, may_roll);
    }

    lower_close_guards(l, guards);
    lower_rejoin(l, EXIT_BREAK);
    l->breakable = breakable.outer;
}
