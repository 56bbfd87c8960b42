/* Flattening takes two steps. The first chooses the branches, and turns their IF, ELSE and END_IF into NOPs that are
 * marked with what they were. The second copies the program through the builder. In a flattened branch it defers the
 * stores of both sides, and at the END_IF it stores a select between the two values. */
#include "ir/flatten.h"

/* A summary of the code inside an IF or a loop. */
typedef struct {
    IrValue start;
    uint32_t cost;   /* The arithmetic operations, without those that bytecode has as free modifiers. */
    bool is_blocked; /* The code holds something that cannot be flattened. */
    bool stores, jumps;
    bool has_tuples;       /* The code samples or reads memory, which costs too much to do needlessly. */
    bool needs_neighbours; /* The code takes derivatives. */
} BranchContents;

static void add_to_contents(BranchContents *contents, const IrInstruction *instruction) {
    IrOp op = instruction->op;
    uint32_t mode = instruction->imm.sample.mode;
    contents->cost += ir_has_trait(instruction, IR_ARITHMETIC) && op != IR_NEG && op != IR_ABS && op != IR_SAT;
    contents->stores |= op == IR_STORE;
    contents->jumps |= op == IR_BREAK || op == IR_CONTINUE;
    contents->has_tuples |= ir_has_trait(instruction, IR_TUPLE);
    contents->is_blocked |= op == IR_ARRAY_STORE || (ir_has_trait(instruction, IR_EFFECT) && op != IR_DISCARD &&
                                                     !ir_is_for_debugger(instruction));
    contents->needs_neighbours |=
        op == IR_DDX || op == IR_DDY ||
        (op == IR_SAMPLE && (mode == IR_SAMPLE_AUTO || mode == IR_SAMPLE_BIAS || mode == IR_SAMPLE_QUERY_LOD));
}

static bool is_worth_flattening(const IrProgram *program, const IrFlattening *flattening,
                                const BranchContents *contents, const bool *varies) {
    const IrInstruction *branch = ir_at(program, contents->start);
    IrValue condition = ir_condition(branch);

    if (branch->imm.hint != IR_NO_HINT) return branch->imm.hint == IR_PREFER_FLATTEN;
    if (contents->needs_neighbours && varies[condition]) return true;

    /* A branch that jumps is flattened only if it has no arithmetic. If `cheap` is 0, as under fxc's /Gfp, a branch
     * that stores is not flattened either. */
    return !contents->has_tuples && contents->cost <= (contents->jumps ? 0 : flattening->cheap) &&
           (flattening->cheap || !contents->stores);
}

static void add_to_outer(BranchContents *outer, const BranchContents *inner, bool blocks) {
    outer->cost += inner->cost;
    outer->is_blocked |= blocks;
    outer->stores |= inner->stores;
    outer->jumps |= inner->jumps;
    outer->has_tuples |= inner->has_tuples;
    outer->needs_neighbours |= inner->needs_neighbours;
}

/* Sets `is_chosen` for the IFs to flatten, and returns whether there are any. `varies` is working memory, which says of
 * each value whether it can differ between pixels. */
static bool choose_branches(const IrProgram *program, const IrFlattening *flattening, bool *is_chosen, bool *varies) {
    BranchContents brackets[IR_MAX_NESTING + 1] = {0}, *open = brackets;
    bool any = false;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        varies[value] =
            op != IR_CONSTANT && op != IR_UNIFORM && op != IR_UNIFORM_AT && !ir_has_trait(instruction, IR_ARITHMETIC);
        for (uint32_t i = 0; i < instruction->argument_count; i++) varies[value] |= varies[instruction->arguments[i]];
        add_to_contents(open, instruction);
        if (op == IR_IF || op == IR_LOOP) *++open = (BranchContents){.start = value, .is_blocked = op == IR_LOOP};
        if (op != IR_END_IF && op != IR_END_LOOP) continue;
        const BranchContents *closed = open--;
        /* A deferred store would be lost if a jump left the branch before its end. */
        bool is_blocked = closed->is_blocked || (closed->jumps && closed->stores);
        is_chosen[closed->start] = !is_blocked && is_worth_flattening(program, flattening, closed, varies);
        any |= is_chosen[closed->start];

        /* Flattening a branch flattens all branches inside it. So a [branch] hint also keeps
         * the enclosing branches from being flattened. */
        IrBranchHint hint = ir_at(program, closed->start)->imm.hint;
        add_to_outer(open, closed, is_blocked || hint == IR_PREFER_BRANCH || hint == IR_STATIC);
    }
    return any;
}

/* Turns the IF, ELSE and END_IF of each chosen branch, and of all branches inside it, into marked NOPs. */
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

/* What one flattened branch stores to one variable. Each value is 0 if there is no such store. */
typedef struct {
    IrVariable variable;
    IrValue before;       /* The value that an enclosing branch has deferred. */
    IrValue earlier_side; /* Once the copy is past the ELSE: the last value that the first side stored. */
    IrValue current_side; /* The last value that the side being copied has stored. */
    size_t outer;         /* The index, plus one, of the variable's DeferredStore in the enclosing branch. */
} DeferredStore;

typedef struct {
    IrValue condition, reached; /* `reached` is true for the invocations that run the current side. */
    size_t first_deferred;
    bool in_else;
} FlatBranch;

typedef struct {
    IrBuilder builder;
    FlatBranch branches[IR_MAX_NESTING + 1];
    uint32_t depth;
    ARRAY_OF(DeferredStore) deferred;
    size_t *entries; /* By variable: the index, plus one, of its innermost DeferredStore. */
} Flattener;

static IrValue deferred_value(const Flattener *flattener, size_t entry) {
    if (!entry) return 0;
    const DeferredStore *deferred = &flattener->deferred.items[entry - 1];
    return deferred->current_side ? deferred->current_side : deferred->before;
}

static IrValue load(Flattener *flattener, IrVariable variable) {
    IrValue value = deferred_value(flattener, flattener->entries[variable]);
    return value ? value : ir_load(&flattener->builder, variable);
}

/* Defers a store to the end of the innermost flattened branch. Outside all flattened branches it stores at once. */
static void store(Flattener *flattener, IrVariable variable, IrValue value) {
    size_t *entry = &flattener->entries[variable];
    if (!flattener->depth) {
        ir_store(&flattener->builder, variable, value);
    } else if (*entry > flattener->branches[flattener->depth].first_deferred) {
        flattener->deferred.items[*entry - 1].current_side = value;
    } else if (ARRAY_RESERVE(flattener->deferred, flattener->deferred.count + 1)) {
        DeferredStore deferred = {
            .variable = variable, .before = deferred_value(flattener, *entry), .current_side = value, .outer = *entry};
        flattener->deferred.items[flattener->deferred.count++] = deferred;
        *entry = flattener->deferred.count;
    } else {
        ir_out_of_memory(&flattener->builder);
    }
}

/* Returns condition ? a : b. A series of early returns leaves selects on the same condition in a and b, and those are
 * removed. */
static IrValue select_between(IrBuilder *builder, IrValue condition, IrValue a, IrValue b) {
    if (ir_failed(builder)) return 0;

    const IrInstruction *test = ir_at(&builder->program, condition), *first = ir_at(&builder->program, a),
                        *second = ir_at(&builder->program, b);
    if (test->op == IR_NOT) return select_between(builder, ir_operand(test), b, a);
    if (first->op == IR_SELECT && ir_condition(first) == condition) a = first->arguments[IR_SELECT_IF_TRUE];
    if (second->op == IR_SELECT && ir_condition(second) == condition) b = second->arguments[IR_SELECT_IF_FALSE];
    return IR(builder, SELECT, condition, a, b);
}

/* Ends a flattened branch. Stores a select for each variable that either side has stored to. */
static void end_branch(Flattener *flattener) {
    FlatBranch branch = flattener->branches[flattener->depth--];
    size_t end = flattener->deferred.count;
    flattener->deferred.count = branch.first_deferred;

    for (size_t i = branch.first_deferred; i < end; i++) {
        /* The store below may add an entry for the enclosing branch. That overwrites only entries already visited. */
        DeferredStore deferred = flattener->deferred.items[i];
        flattener->entries[deferred.variable] = deferred.outer;
        IrValue taken = branch.in_else ? deferred.earlier_side : deferred.current_side;
        IrValue other = branch.in_else ? deferred.current_side : 0;
        IrValue before = taken && other ? 0 : load(flattener, deferred.variable);
        store(flattener, deferred.variable,
              select_between(&flattener->builder, branch.condition, taken ? taken : before, other ? other : before));
    }
}

/* Acts on a NOP that was the IF, ELSE or END_IF of a flattened branch. */
static void follow_bracket(Flattener *flattener, const IrInstruction *bracket) {
    IrBuilder *builder = &flattener->builder;
    FlatBranch *branch = &flattener->branches[flattener->depth];
    if (bracket->imm.mark == IR_END_IF) {
        end_branch(flattener);
    } else if (bracket->imm.mark == IR_IF) {
        IrValue condition = ir_operand(bracket),
                reached = flattener->depth ? IR(builder, AND, branch->reached, condition) : condition;
        flattener->branches[++flattener->depth] = (FlatBranch){condition, reached, flattener->deferred.count, false};
    } else {
        IrValue opposite = IR(builder, NOT, branch->condition);
        branch->reached = flattener->depth > 1 ? IR(builder, AND, branch[-1].reached, opposite) : opposite;
        branch->in_else = true;
        for (size_t i = branch->first_deferred; i < flattener->deferred.count; i++) {
            DeferredStore *deferred = &flattener->deferred.items[i];
            deferred->earlier_side = deferred->current_side;
            deferred->current_side = 0;
        }
    }
}

static bool flatten_instruction(void *context, const IrInstruction *instruction, IrValue *value) {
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
            IR(&flattener->builder, AND, flattener->branches[flattener->depth].reached, ir_condition(instruction));
        ir_emit(&flattener->builder, op, &condition, 1, NULL);
    } else {
        return flattener->depth && ir_is_for_debugger(instruction);
    }
    return true;
}

bool ir_flatten(IrProgram *program, const IrFlattening *flattening) {
    bool *flags = memory_zeroed(program->code.count, 2 * sizeof *flags);
    if (!flags) return false;
    bool any = choose_branches(program, flattening, flags, flags + program->code.count);
    if (any) mark_brackets(program, flags);
    memory_free(flags);
    if (!any) return true;

    Flattener flattener = {.entries = memory_zeroed(program->variable_count + 1, sizeof(size_t))};
    bool succeeded = flattener.entries && ir_rebuild(program, &flattener.builder, flatten_instruction, &flattener) &&
                     ir_optimize(program);
    memory_free(flattener.entries);
    ARRAY_FREE(flattener.deferred);
    return succeeded;
}
