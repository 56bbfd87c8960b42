/* Dead code elimination. An instruction is needed if it has a side effect or if a needed instruction uses its value. A
 * STORE is needed if its variable is live, which means that a needed LOAD may read it. An IF or a loop is needed if
 * anything inside it is.
 *
 * The pass is a backward liveness analysis. The variables that are live at a loop's end are those that are live at its
 * start, which a backward walk meets later. So the walk repeats until nothing changes. */
#include "ir/flatten.h"

/* An IF or a loop that the walk is inside. */
typedef struct {
    IrValue end, middle; /* The middle is the ELSE, if there is one and the code after it is needed. */
    bool is_needed;
    /* The variables that are live after the END_IF or END_LOOP, and at the start of an IF's second side. */
    uint64_t *after, *other;
} LivenessBracket;

typedef struct {
    IrProgram *program;
    Arena arena;
    size_t words; /* The length of a set of variables, which has a bit for each. */
    bool *is_needed, *array_is_read;
    uint64_t **loop_starts; /* By the value of an END_LOOP: the variables that are live at the start of its loop. */
    uint64_t *live;         /* The variables that are live at the current instruction. */
    LivenessBracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
    bool has_changed, has_messages;
} Liveness;

static void copy_set(const Liveness *liveness, uint64_t *to, const uint64_t *from) {
    memcpy(to, from, liveness->words * sizeof *to);
}

/* Adds the set of variables `from` to the set `to`, and returns whether `to` has grown. */
static bool join_set(const Liveness *liveness, uint64_t *to, const uint64_t *from) {
    uint64_t added = 0;
    for (size_t i = 0; i < liveness->words; i++) {
        added |= from[i] & ~to[i];
        to[i] |= from[i];
    }
    return added;
}

/* Returns the set of variables at `location`, and allocates it at its first use. */
static uint64_t *set_at(Liveness *liveness, uint64_t **location) {
    if (!*location) *location = ARENA_NEW(&liveness->arena, uint64_t, liveness->words);
    return *location;
}

/* Enters an IF or a loop at its END_IF or END_LOOP, since the walk goes backwards. */
static void enter_bracket(Liveness *liveness, IrValue end) {
    LivenessBracket *bracket = &liveness->brackets[++liveness->depth];
    bracket->end = end;
    bracket->middle = 0;
    bracket->is_needed = liveness->is_needed[end];
    copy_set(liveness, set_at(liveness, &bracket->after), liveness->live);

    if (ir_at(liveness->program, end)->op == IR_END_LOOP)
        copy_set(liveness, liveness->live, set_at(liveness, &liveness->loop_starts[end]));
    else
        copy_set(liveness, set_at(liveness, &bracket->other), liveness->live);
}

/* Leaves an IF or a loop at its first instruction, and returns whether it is needed. */
static bool leave_bracket(Liveness *liveness, IrOp opener) {
    const LivenessBracket *bracket = &liveness->brackets[liveness->depth--];
    if (opener == IR_IF) {
        join_set(liveness, liveness->live, bracket->other);
    } else {
        liveness->has_changed |= join_set(liveness, liveness->loop_starts[bracket->end], liveness->live);
        liveness->has_changed |= bracket->is_needed && !liveness->is_needed[bracket->end];
        /* If the loop is removed, whatever is live after it is live before it. */
        if (!bracket->is_needed) join_set(liveness, liveness->live, bracket->after);
    }

    liveness->is_needed[bracket->end] = bracket->is_needed;
    if (bracket->middle && bracket->is_needed) liveness->is_needed[bracket->middle] = true;
    return bracket->is_needed;
}

/* Marks as live what is live where a BREAK or CONTINUE jumps to. Returns whether the jump is needed, which it is if its
 * loop is. */
static bool visit_jump(Liveness *liveness, IrOp op) {
    const LivenessBracket *loop = &liveness->brackets[liveness->depth];
    while (ir_at(liveness->program, loop->end)->op != IR_END_LOOP) loop--;
    join_set(liveness, liveness->live, op == IR_BREAK ? loop->after : liveness->loop_starts[loop->end]);
    return liveness->is_needed[loop->end];
}

/* Updates the live variables for one instruction, and returns whether the instruction is needed. */
static bool visit(Liveness *liveness, IrValue value) {
    const IrInstruction *instruction = ir_at(liveness->program, value);
    LivenessBracket *bracket = &liveness->brackets[liveness->depth];
    uint32_t variable = instruction->imm.variable, array = instruction->imm.array.id;
    uint64_t bit = (uint64_t)1 << variable % 64;
    bool is_needed = liveness->is_needed[value];

    switch (instruction->op) {
    case IR_END_IF:
    case IR_END_LOOP: enter_bracket(liveness, value); return false;
    case IR_ELSE:
        bracket->middle = bracket->is_needed ? value : 0;
        copy_set(liveness, bracket->other, liveness->live);
        copy_set(liveness, liveness->live, bracket->after);
        return false;
    case IR_IF:
    case IR_LOOP: return leave_bracket(liveness, instruction->op);
    case IR_BREAK:
    case IR_CONTINUE: return visit_jump(liveness, instruction->op);
    case IR_LOAD:
        if (is_needed) liveness->live[variable / 64] |= bit;
        return is_needed;
    case IR_STORE:
        is_needed |= (liveness->live[variable / 64] & bit) != 0;
        liveness->live[variable / 64] &= ~bit;
        return is_needed;
    case IR_ARRAY_LOAD:
        liveness->has_changed |= is_needed && !liveness->array_is_read[array];
        liveness->array_is_read[array] |= is_needed;
        return is_needed;
    case IR_ARRAY_STORE: return liveness->array_is_read[array];
    case IR_MESSAGE: liveness->has_messages = true; return !ir_is_for_debugger(instruction);
    default: return is_needed || ir_has_trait(instruction, IR_EFFECT);
    }
}

static void walk_backwards(Liveness *liveness) {
    memset(set_at(liveness, &liveness->live), 0, liveness->words * sizeof *liveness->live);
    for (IrValue value = (IrValue)liveness->program->code.count; --value;) {
        if (!visit(liveness, value)) continue;
        const IrInstruction *instruction = ir_at(liveness->program, value);
        liveness->is_needed[value] = true;
        /* A leaf stays valid without its bracket, so it does not make the bracket needed. */
        liveness->brackets[liveness->depth].is_needed |= !ir_is_leaf(instruction);
        for (uint32_t i = 0; i < instruction->argument_count; i++)
            liveness->is_needed[instruction->arguments[i]] = true;
    }
}

/* Keeps the messages for a debugger whose values and brackets are there anyway. */
static void keep_debugger_messages(Liveness *liveness) {
    uint32_t dead_depth = 0;
    for (IrValue value = 1; value < liveness->program->code.count; value++) {
        const IrInstruction *instruction = ir_at(liveness->program, value);
        IrOp op = instruction->op;
        if (!liveness->is_needed[value])
            dead_depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        if (op == IR_ELSE && !dead_depth && !liveness->is_needed[value])
            value = ir_bracket_end(liveness->program, value) - 1;
        if (dead_depth || !ir_is_for_debugger(instruction)) continue;

        IrValue shown = ir_operand(instruction);
        liveness->is_needed[shown] |= ir_at(liveness->program, shown)->op == IR_CONSTANT;
        liveness->is_needed[value] = liveness->is_needed[shown];
    }
}

/* Finds the instructions that are needed. Returns false if the arena runs out of memory, which jumps back to the setjmp
 * here. */
static bool mark_needed(Liveness *liveness) {
    jmp_buf escape;
    liveness->arena.escape = &escape;
    if (setjmp(escape)) return false;

    const IrProgram *program = liveness->program;
    liveness->is_needed = ARENA_NEW(&liveness->arena, bool, program->code.count);
    liveness->array_is_read = ARENA_NEW(&liveness->arena, bool, program->array_lengths.count);
    liveness->loop_starts = ARENA_NEW(&liveness->arena, uint64_t *, program->code.count);

    do {
        liveness->has_changed = false;
        walk_backwards(liveness);
    } while (liveness->has_changed);
    if (liveness->has_messages) keep_debugger_messages(liveness);
    return true;
}

bool ir_remove_dead_code(IrProgram *program) {
    Liveness liveness = {.program = program, .words = DIVIDE_UP(program->variable_count, 64)};
    bool marked = mark_needed(&liveness);
    for (IrValue value = 1; marked && value < program->code.count; value++)
        if (!liveness.is_needed[value]) *ir_at(program, value) = (IrInstruction){.op = IR_NOP};
    arena_free(&liveness.arena);
    return marked;
}
