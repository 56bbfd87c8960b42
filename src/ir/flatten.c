/* A first pass picks the branches and marks their brackets. A copy through the builder then holds back the stores in
 * each half, and at the end stores a select of the two. */
#include "ir/flatten.h"

typedef struct {
    IrValue start;
    uint32_t cost;
    bool is_blocked, stores, jumps, reads, needs_neighbours;
} Contents;

static void note(Contents *contents, const IrInstruction *instruction) {
    IrOp op = instruction->op;
    uint32_t mode = instruction->imm.sample.mode;
    contents->cost += ir_has_trait(instruction, IR_ARITHMETIC) && op != IR_NEG && op != IR_ABS && op != IR_SAT;
    contents->stores |= op == IR_STORE;
    contents->jumps |= op == IR_BREAK || op == IR_CONTINUE;
    contents->reads |= ir_has_trait(instruction, IR_TUPLE);
    contents->is_blocked |= op == IR_ARRAY_STORE || (ir_has_trait(instruction, IR_EFFECT) && op != IR_DISCARD);
    contents->needs_neighbours |=
        op == IR_DDX || op == IR_DDY ||
        (op == IR_SAMPLE && (mode == IR_SAMPLE_AUTO || mode == IR_SAMPLE_BIAS || mode == IR_SAMPLE_QUERY_LOD));
}

static bool is_worth_flattening(const IrProgram *program, const IrFlattening *flattening, const Contents *contents,
                                const bool *varies) {
    const IrInstruction *branch = ir_at(program, contents->start);
    IrValue condition = ir_condition(branch);
    if (flattening->can_branch && !flattening->can_branch(flattening->context, program, condition)) return true;
    if (branch->imm.hint != IR_NO_HINT) return branch->imm.hint == IR_PREFER_FLATTEN;
    if (contents->needs_neighbours && varies[condition]) return true;
    return !contents->reads && contents->cost <= (contents->jumps ? 0 : flattening->cheap) &&
           (flattening->cheap || !contents->stores);
}

static void pass_outwards(Contents *outer, const Contents *inner, bool blocks) {
    outer->cost += inner->cost;
    outer->is_blocked |= blocks;
    outer->stores |= inner->stores;
    outer->jumps |= inner->jumps;
    outer->reads |= inner->reads;
    outer->needs_neighbours |= inner->needs_neighbours;
}

/* Sets `is_chosen` for the IFs to flatten, and gives whether there are any. */
static bool choose(const IrProgram *program, const IrFlattening *flattening, bool *is_chosen, bool *varies) {
    Contents brackets[IR_MAX_NESTING + 1] = {0}, *open = brackets;
    bool any = false;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        varies[value] =
            op != IR_CONSTANT && op != IR_UNIFORM && op != IR_UNIFORM_AT && !ir_has_trait(instruction, IR_ARITHMETIC);
        for (uint32_t i = 0; i < instruction->argument_count; i++) varies[value] |= varies[instruction->arguments[i]];
        note(open, instruction);
        if (op == IR_IF || op == IR_LOOP) *++open = (Contents){.start = value, .is_blocked = op == IR_LOOP};
        if (op != IR_END_IF && op != IR_END_LOOP) continue;
        const Contents *closed = open--;
        bool is_blocked = closed->is_blocked || (closed->jumps && closed->stores);
        any |= is_chosen[closed->start] = !is_blocked && is_worth_flattening(program, flattening, closed, varies);
        bool insists = !is_chosen[closed->start] && ir_at(program, closed->start)->imm.hint == IR_PREFER_BRANCH &&
                       !flattening->can_branch;
        pass_outwards(open, closed, is_blocked || insists);
    }
    return any;
}

static void mark_brackets(IrProgram *program, const bool *is_chosen) {
    bool is_flat[IR_MAX_NESTING + 1] = {false}, *open = is_flat;
    for (IrValue value = 1; value < program->code.count; value++) {
        IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        if (op == IR_IF || op == IR_LOOP) {
            open++;
            *open = open[-1] || is_chosen[value];
        }
        if (*open && (op == IR_IF || op == IR_ELSE || op == IR_END_IF)) {
            instruction->op = IR_NOP;
            instruction->imm.mark = op;
        }
        if (op == IR_END_IF || op == IR_END_LOOP) open--;
    }
}

typedef struct {
    IrVariable variable;
    IrValue before, halves[2]; /* Each is 0 where nothing is held back. */
    size_t outer;              /* The variable's entry for the enclosing branch, plus one. */
} Held;

typedef struct {
    IrValue condition, reached; /* The second is true where this half runs. */
    size_t first_held;
    bool in_else;
} Branch;

typedef struct {
    IrBuilder builder;
    Branch branches[IR_MAX_NESTING + 1];
    uint32_t depth;
    ARRAY_OF(Held) held;
    size_t *entries; /* By variable: its innermost entry, plus one. */
} Flattener;

static IrValue held_value(const Flattener *flattener, size_t entry) {
    if (!entry) return 0;
    const Held *held = &flattener->held.items[entry - 1];
    return held->halves[1] ? held->halves[1] : held->before;
}

static IrValue load(Flattener *flattener, IrVariable variable) {
    IrValue value = held_value(flattener, flattener->entries[variable]);
    return value ? value : ir_load(&flattener->builder, variable);
}

/* The half that is being copied is always the second: an ELSE moves it to the first. */
static void store(Flattener *flattener, IrVariable variable, IrValue value) {
    size_t *entry = &flattener->entries[variable];
    if (!flattener->depth) {
        ir_store(&flattener->builder, variable, value);
    } else if (*entry > flattener->branches[flattener->depth].first_held) {
        flattener->held.items[*entry - 1].halves[1] = value;
    } else if (ARRAY_RESERVE(flattener->held, flattener->held.count + 1)) {
        Held held = {variable, held_value(flattener, *entry), {0, value}, *entry};
        flattener->held.items[flattener->held.count++] = held;
        *entry = flattener->held.count;
    } else {
        ir_out_of_memory(&flattener->builder);
    }
}

/* Looks through the selects on the same condition that a run of early returns leaves. */
static IrValue select_between(IrBuilder *builder, IrValue condition, IrValue a, IrValue b) {
    if (ir_failed(builder)) return 0;
    const IrInstruction *test = ir_at(&builder->program, condition), *first = ir_at(&builder->program, a),
                        *second = ir_at(&builder->program, b);
    if (test->op == IR_NOT) return select_between(builder, test->arguments[0], b, a);
    if (first->op == IR_SELECT && first->arguments[0] == condition) a = first->arguments[1];
    if (second->op == IR_SELECT && second->arguments[0] == condition) b = second->arguments[2];
    return IR(builder, SELECT, condition, a, b);
}

static void end_branch(Flattener *flattener) {
    Branch branch = flattener->branches[flattener->depth--];
    size_t end = flattener->held.count;
    flattener->held.count = branch.first_held;
    for (size_t i = branch.first_held; i < end; i++) {
        /* An entry that the store adds for the enclosing branch takes a place that has been read already. */
        Held held = flattener->held.items[i];
        flattener->entries[held.variable] = held.outer;
        IrValue taken = held.halves[!branch.in_else], other = held.halves[branch.in_else];
        IrValue before = taken && other ? 0 : load(flattener, held.variable);
        store(flattener, held.variable,
              select_between(&flattener->builder, branch.condition, taken ? taken : before, other ? other : before));
    }
}

static void follow_bracket(Flattener *flattener, const IrInstruction *bracket) {
    IrBuilder *builder = &flattener->builder;
    Branch *branch = &flattener->branches[flattener->depth];
    if (bracket->imm.mark == IR_END_IF) {
        end_branch(flattener);
    } else if (bracket->imm.mark == IR_IF) {
        IrValue condition = bracket->arguments[0],
                reached = flattener->depth ? IR(builder, AND, branch->reached, condition) : condition;
        flattener->branches[++flattener->depth] = (Branch){condition, reached, flattener->held.count, false};
    } else {
        IrValue opposite = IR(builder, NOT, branch->condition);
        branch->reached = flattener->depth > 1 ? IR(builder, AND, branch[-1].reached, opposite) : opposite;
        branch->in_else = true;
        for (size_t i = branch->first_held; i < flattener->held.count; i++) {
            Held *held = &flattener->held.items[i];
            held->halves[0] = held->halves[1];
            held->halves[1] = 0;
        }
    }
}

static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    Flattener *flattener = context;
    IrOp op = instruction->op;
    if (op == IR_NOP && instruction->imm.mark) {
        follow_bracket(flattener, instruction);
    } else if (flattener->depth && op == IR_LOAD) {
        *value = load(flattener, instruction->imm.variable);
    } else if (flattener->depth && op == IR_STORE) {
        store(flattener, instruction->imm.variable, ir_stored_value(instruction));
    } else if (flattener->depth && (op == IR_DISCARD || op == IR_BREAK || op == IR_CONTINUE)) {
        IrValue condition =
            IR(&flattener->builder, AND, flattener->branches[flattener->depth].reached, instruction->arguments[0]);
        ir_emit(&flattener->builder, op, &condition, 1, NULL);
    } else {
        return false;
    }
    return true;
}

bool ir_flatten(IrProgram *program, const IrFlattening *flattening) {
    bool *flags = memory_zeroed(program->code.count, 2 * sizeof *flags);
    if (!flags) return false;
    bool any = choose(program, flattening, flags, flags + program->code.count);
    if (any) mark_brackets(program, flags);
    memory_free(flags);
    if (!any) return true;
    Flattener flattener = {.entries = memory_zeroed(program->variable_count + 1, sizeof(size_t))};
    bool succeeded =
        flattener.entries && ir_rebuild(program, &flattener.builder, replace, &flattener) && ir_optimize(program);
    memory_free(flattener.entries);
    ARRAY_FREE(flattener.held);
    return succeeded;
}
