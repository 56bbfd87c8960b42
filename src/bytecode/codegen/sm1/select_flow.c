/* Instruction selection for branches, loops and texkill in shader models 1 to 3. Every loop becomes a `rep`. It has
 * its true count where that is known, and otherwise the highest count, with breaks to leave it. */
#include "bytecode/codegen/sm1/target.h"

enum { MOST_ITERATIONS = 255, DEEPEST_LOOP = 4, DEEPEST_BRACKET = 24 };

static IrValue without_nots(const IrProgram *program, IrValue value, bool *inverted) {
    *inverted = false;
    while (ir_at(program, value)->op == IR_NOT) {
        value = ir_operand(ir_at(program, value));
        *inverted ^= true;
    }
    return value;
}

const IrInstruction *sm1_static_condition(Codegen *codegen, const IrProgram *program, IrValue condition,
                                          bool *inverted) {
    const IrInstruction *test = ir_at(program, without_nots(program, condition, inverted));
    uint32_t bits;
    if ((test->op != IR_NE && test->op != IR_EQ) || !ir_is_constant(program, ir_right(test), &bits) || bits)
        return NULL;
    *inverted ^= test->op == IR_EQ;

    const IrInstruction *uniform = ir_at(program, ir_left(test));
    return sm1_is_uniform_of(codegen, uniform, D3D_SVT_BOOL) ? uniform : NULL;
}

Sm1Condition sm1_condition(Selector *selector, IrValue value) {
    const Sm1Selection *selection = selector->context;
    Sm1Condition known = selection->conditions[value];
    return known.test.file ? known : (Sm1Condition){operand_negated(selector->values[value]), true};
}

static void add_flow(Selector *selector, uint16_t opcode, unsigned traits, const MirOperand *source) {
    MirOperation operation = {
        .opcode = opcode, .traits = (uint16_t)(MIR_FLOW | traits), .source_count = source != NULL};
    if (source) operation.sources[MIR_OPERAND] = *source;
    select_operation(selector, &operation, 0);
}

static void add_comparison(Selector *selector, uint16_t opcode, IrValue condition) {
    static const uint8_t controls[IR_SHADER_OP_COUNT][2] = {
        [IR_EQ] = {SM1_EQ, SM1_NE}, [IR_NE] = {SM1_NE, SM1_EQ}, [IR_LT] = {SM1_LT, SM1_GE}, [IR_GE] = {SM1_GE, SM1_LT}};
    bool inverted;
    IrValue value = without_nots(selector->program, condition, &inverted);
    const IrInstruction *test = select_at(selector, value);
    bool compares = controls[test->op][0];
    MirOperation operation = {.opcode = opcode,
                              .traits = MIR_FLOW,
                              .source_count = 2,
                              .imm = {[SM1_IMM_CONTROL] = controls[compares ? test->op : IR_NE][inverted]}};

    operation.sources[MIR_LEFT] = selector->values[compares ? ir_left(test) : value];
    operation.sources[MIR_RIGHT] =
        compares ? selector->values[ir_right(test)] : operand_negated(operation.sources[MIR_LEFT]);
    select_operation(selector, &operation, 0);
}

static void begin_branch(Selector *selector, IrValue condition, Sm1Bracket *bracket) {
    Sm1Target *target = ((Sm1Selection *)selector->context)->target;
    bool inverted;
    const IrInstruction *uniform = sm1_static_condition(target->codegen, selector->program, condition, &inverted);
    if (uniform && select_at(selector, selector->current)->imm.hint == IR_STATIC) {
        MirOperand test =
            sm1_uniform_operand(target, uniform->imm.uniform.buffer, uniform->imm.uniform.word, CONSTANT_BOOLS);
        add_flow(selector, D3DSIO_IF, 0, &test);
        if (!inverted) return;
        add_flow(selector, D3DSIO_ELSE, 0, NULL);
        bracket->inverted_test = test;
    } else if (sm1_has(target, PROFILE_DYNAMIC_FLOW)) {
        add_comparison(selector, D3DSIO_IFC, condition);
    } else {
        select_refuse(selector, "branches, and this one holds a loop or a break");
    }
}

/* A counted loop: it starts by comparing a variable with a limit, and adds a constant to that variable once in each
 * iteration. `exit` is the BREAK that follows the comparison, and `counter_side` says which argument of `test` is
 * the variable. */
typedef struct {
    IrValue exit;
    const IrInstruction *test;
    bool inverted;
    uint32_t counter_side, start, increment;
    uint32_t loads;      /* Of the variable, inside the loop. */
    IrValue early_store; /* In `while (i++ < n)`, the STORE that comes before `exit`. */
} CountedLoop;

static bool is_load_of(const IrProgram *program, IrValue value, IrVariable variable) {
    return ir_at(program, value)->op == IR_LOAD && ir_at(program, value)->imm.variable == variable;
}

static bool find_increment(const IrProgram *program, IrValue loop, IrVariable variable, CountedLoop *counter) {
    uint32_t stores = 0, depth = 0;
    for (IrValue value = loop + 1, end = ir_bracket_end(program, loop); value < end; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        counter->loads += is_load_of(program, value, variable);
        depth += (instruction->op == IR_IF || instruction->op == IR_LOOP) -
                 (instruction->op == IR_END_IF || instruction->op == IR_END_LOOP);
        if (instruction->op != IR_STORE || instruction->imm.variable != variable) continue;

        const IrInstruction *sum = ir_at(program, ir_stored_value(instruction));
        stores++;
        if (depth || stores > 1 || (sum->op != IR_ADD && sum->op != IR_SUB) || ir_left(sum) < loop ||
            !is_load_of(program, ir_left(sum), variable) ||
            !ir_is_constant(program, ir_right(sum), &counter->increment))
            return false;
        if (sum->op == IR_SUB) counter->increment ^= 0x80000000u;
    }
    return stores;
}

static bool find_start(const IrProgram *program, IrValue loop, IrVariable variable, CountedLoop *counter) {
    for (IrValue value = loop - 1; value && !ir_has_trait(ir_at(program, value), IR_CONTROL); value--) {
        const IrInstruction *store = ir_at(program, value);
        if (store->op == IR_STORE && store->imm.variable == variable)
            return ir_is_constant(program, ir_stored_value(store), &counter->start);
    }
    return false;
}

static bool find_counter(const Selector *selector, IrValue loop, CountedLoop *counter) {
    const IrProgram *program = selector->program;
    *counter = (CountedLoop){.exit = loop + 1};
    for (;; counter->exit++) {
        const IrInstruction *instruction = ir_at(program, counter->exit);
        if (instruction->op == IR_STORE && !counter->early_store)
            counter->early_store = counter->exit;
        else if (instruction->op != IR_NOP && ir_has_trait(instruction, IR_NO_VALUE))
            break;
    }
    if (ir_at(program, counter->exit)->op != IR_BREAK) return false;

    counter->test =
        ir_at(program, without_nots(program, ir_condition(ir_at(program, counter->exit)), &counter->inverted));
    if (counter->test->op < IR_EQ || counter->test->op > IR_GE) return false;
    counter->counter_side = ir_at(program, ir_right(counter->test))->op == IR_LOAD;

    IrValue load = counter->test->arguments[counter->counter_side];
    IrVariable variable = ir_at(program, load)->imm.variable;
    if (load < loop || !is_load_of(program, load, variable) || !find_start(program, loop, variable, counter) ||
        !find_increment(program, loop, variable, counter))
        return false;

    /* A `rep` leaves out the last test, and so the last increment that comes before it. Nothing may miss that. */
    return !counter->early_store || (ir_at(program, counter->early_store)->imm.variable == variable &&
                                     counter->loads == ((const Sm1Selection *)selector->context)->loads[variable]);
}

/* Returns how many iterations a counted loop runs with this limit, by stepping its counter. The count stops at one more
 * than a `rep` can run. */
static uint32_t count_iterations(const CountedLoop *counter, uint32_t limit) {
    uint32_t sides[2] = {limit, limit}, *value = &sides[counter->counter_side], iterations = 0;
    for (*value = counter->start;
         iterations <= MOST_ITERATIONS && !ir_evaluate(counter->test->op, 0, sides) != counter->inverted; iterations++)
        *value = ir_evaluate(IR_ADD, 0, (const uint32_t[]){*value, counter->increment});
    return iterations;
}

static bool takes_gradient(const Sm1Target *target, const IrProgram *program, IrValue loop) {
    for (IrValue value = loop, end = ir_bracket_end(program, loop); value < end; value++)
        if (sm1_is_computed_gradient(target, program, ir_at(program, value))) return true;
    return false;
}

/* Whether the limit of the loop that is being selected is an int uniform that can be its `rep` count. */
static bool counts_by_register(const Selector *selector, const CountedLoop *counter, const IrInstruction *limit) {
    const Sm1Target *target = ((const Sm1Selection *)selector->context)->target;
    Codegen *codegen = target->codegen;
    /* The counts for the limits -1 and 2 show that the loop runs as many times as its limit says. */
    if (!sm1_is_uniform_of(codegen, limit, D3D_SVT_INT) || counter->increment != bits_of_float(1) ||
        count_iterations(counter, bits_of_float(-1)) != 0 || count_iterations(counter, bits_of_float(2)) != 2)
        return false;

    /* fxc knows only `for (i = 0; i < n; i++)`, and only when it optimises. Others read a c register if they can. */
    return (!counter->start && codegen->optimizes) || !(codegen->profile->features & PROFILE_DYNAMIC_FLOW) ||
           codegen_variable(codegen, limit->imm.uniform.buffer, limit->imm.uniform.word)->int_register.given ||
           takes_gradient(target, selector->program, selector->current);
}

static void begin_loop(Selector *selector, Sm1Bracket *bracket) {
    Sm1Selection *selection = selector->context;
    Sm1Target *target = selection->target;
    Codegen *codegen = target->codegen;
    uint32_t location = select_at(selector, selector->current)->location, bits;
    if (!sm1_has(target, PROFILE_STATIC_FLOW))
        codegen_fail(codegen, location, ERROR_LOOP, "unable to unroll loop, and %s has no loops",
                     codegen->profile->name);

    *bracket = (Sm1Bracket){.location = location, .is_loop = true};
    selection->loop_depth++;
    if (selection->loop_depth > (sm1_has(target, PROFILE_DYNAMIC_FLOW) ? DEEPEST_LOOP : 1))
        select_refuse(selector, "loops nested so deeply");

    MirOperand count = operand_of_register(D3DSPR_CONSTINT, SM1_LITERAL_COUNT, MOST_ITERATIONS, 0);
    CountedLoop counter;
    if (find_counter(selector, selector->current, &counter)) {
        IrValue limit = counter.test->arguments[!counter.counter_side];
        const IrInstruction *uniform = select_at(selector, limit);
        if (ir_is_constant(selector->program, limit, &bits)) {
            count.offset = count_iterations(&counter, bits);
            if (count.offset > MOST_ITERATIONS)
                codegen_fail(codegen, location, ERROR_LOOP, "the loop runs more than %d times, the most that %s allows",
                             MOST_ITERATIONS, codegen->profile->name);
            bracket->counted_break = counter.exit;
        } else if (counts_by_register(selector, &counter, uniform)) {
            count = sm1_uniform_operand(target, uniform->imm.uniform.buffer, uniform->imm.uniform.word, CONSTANT_INTS);
            bracket->counted_break = counter.exit;
        }
    }
    add_flow(selector, D3DSIO_REP, MIR_OPENS_LOOP, &count);
}

static void check_loop(const Selector *selector, const Sm1Bracket *loop) {
    if (loop->breaks && loop->has_gradient)
        codegen_fail(selector->mir->codegen, loop->location, ERROR_LOOP,
                     "unable to unroll loop, and one that ends early cannot take gradients; use tex2Dlod or tex2Dgrad");
}

void sm1_note_gradient(Selector *selector) {
    Sm1Bracket *brackets = ((Sm1Selection *)selector->context)->brackets;
    for (Sm1Bracket *bracket = brackets; bracket <= brackets + selector->depth; bracket++) {
        bracket->has_gradient = true;
        check_loop(selector, bracket);
    }
}

static void add_break(Selector *selector, IrValue condition) {
    Sm1Target *target = ((Sm1Selection *)selector->context)->target;
    if (!sm1_has(target, PROFILE_DYNAMIC_FLOW))
        codegen_fail(target->codegen, select_at(selector, selector->current)->location, ERROR_LOOP,
                     "unable to unroll loop, and %s cannot leave one early", target->codegen->profile->name);

    Sm1Bracket *loop = &((Sm1Selection *)selector->context)->brackets[selector->depth];
    while (!loop->is_loop) loop--;
    loop->breaks = true;
    check_loop(selector, loop);

    if (selector->values[condition].file == FILE_LITERAL)
        add_flow(selector, D3DSIO_BREAK, 0, NULL);
    else
        add_comparison(selector, D3DSIO_BREAKC, condition);
}

static void flush_kills(Selector *selector) {
    Sm1Selection *selection = selector->context;
    for (uint32_t i = selection->kill_count; i < 4; i++) selection->kills[i] = selection->kills[i - 1];
    selection->kill_count = 0;
    SELECT(selector, D3DSIO_TEXKILL, MIR_EFFECT, select_gather(selector, selection->kills, 4, GATHER_IN_ORDER));
}

/* Adds a condition to those that wait for the next texkill, which tests four signs at once. An OR is split into its
 * parts, down to `depth` levels. */
static void add_kill(Selector *selector, IrValue condition, uint32_t depth) {
    Sm1Selection *selection = selector->context;
    const IrInstruction *either = depth ? select_sole(selector, condition, IR_OR) : NULL;
    if (either) {
        add_kill(selector, ir_left(either), depth - 1);
        add_kill(selector, ir_right(either), depth - 1);
        return;
    }

    if (selection->kill_count == 4) flush_kills(selector);
    Sm1Condition sign = sm1_condition(selector, condition);
    if (sm1_is_file(&sign.test, D3DSPR_MISCTYPE))
        sign = (Sm1Condition){operand_negated(selector->values[condition]), true};
    selection->kills[selection->kill_count++] = sign.inverted ? sign.test
                                                              : SELECT(selector, D3DSIO_CMP, MIR_ARITHMETIC, sign.test,
                                                                       operand_of_float(-1), operand_of_float(0));
}

/* Selects a DISCARD. Its texkill is put off if another DISCARD follows soon in the same block. */
static void discard(Selector *selector, IrValue condition) {
    enum { REACH = 8, DEEPEST_OR = 4 };
    if (selector->mir->codegen->profile->stage != IR_PIXEL) select_refuse(selector, "discard");
    add_kill(selector, condition, DEEPEST_OR);

    for (IrValue value = selector->current + 1; value < MIN(selector->current + REACH, selector->program->code.count);
         value++) {
        if (select_at(selector, value)->op == IR_DISCARD) return;
        if (ir_has_trait(select_at(selector, value), IR_CONTROL)) break;
    }
    flush_kills(selector);
}

bool sm1_select_flow(Selector *selector, const IrInstruction *instruction) {
    Sm1Selection *selection = selector->context;
    Sm1Bracket *bracket = &selection->brackets[selector->depth];
    if (instruction->op == IR_IF || instruction->op == IR_LOOP) *bracket = (Sm1Bracket){0};
    if (selector->depth > DEEPEST_BRACKET) select_refuse(selector, "nesting deeper than 24");

    switch (instruction->op) {
    case IR_IF: begin_branch(selector, ir_condition(instruction), bracket); break;
    case IR_ELSE:
        add_flow(selector, bracket->inverted_test.file ? D3DSIO_ENDIF : D3DSIO_ELSE, 0, NULL);
        if (bracket->inverted_test.file) add_flow(selector, D3DSIO_IF, 0, &bracket->inverted_test);
        break;
    case IR_END_IF: add_flow(selector, D3DSIO_ENDIF, 0, NULL); break;
    case IR_LOOP: begin_loop(selector, bracket); break;
    case IR_END_LOOP:
        add_flow(selector, D3DSIO_ENDREP, MIR_CLOSES_LOOP, NULL);
        selection->loop_depth--;
        break;
    case IR_BREAK:
        if (bracket->counted_break != selector->current) add_break(selector, ir_condition(instruction));
        break;
    case IR_DISCARD: discard(selector, ir_condition(instruction)); break;
    default: return false;
    }
    return true;
}
