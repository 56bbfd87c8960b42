/* Removes what no effect depends on. The program is walked backwards with the set of variables that are still to be
 * read. A loop's end needs that set as it stands at the loop's start, so the walk repeats until nothing grows. */
#include "ir/ir.h"

typedef struct {
    IrValue end, middle; /* The middle is the ELSE. */
    bool is_needed;
    uint64_t *after, *other; /* What is read after the bracket; and from the ELSE, or the loop's start, on. */
} Bracket;

typedef struct {
    IrProgram *program;
    Arena arena;
    size_t words; /* In a set of variables. */
    bool *is_needed, *array_is_read;
    uint64_t **loop_starts; /* By END_LOOP. */
    uint64_t *live;
    Bracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
    bool grew;
} Walk;

static void copy_set(const Walk *walk, uint64_t *to, const uint64_t *from) {
    memcpy(to, from, walk->words * sizeof *to);
}

static bool join_set(const Walk *walk, uint64_t *to, const uint64_t *from) {
    uint64_t added = 0;
    for (size_t i = 0; i < walk->words; i++) {
        added |= from[i] & ~to[i];
        to[i] |= from[i];
    }
    return added;
}

static uint64_t *set_at(Walk *walk, uint64_t **location) {
    if (!*location) *location = ARENA_NEW(&walk->arena, uint64_t, walk->words);
    return *location;
}

static void enter(Walk *walk, IrValue end) {
    Bracket *bracket = &walk->brackets[++walk->depth];
    bracket->end = end;
    bracket->middle = 0;
    bracket->is_needed = walk->is_needed[end];
    copy_set(walk, set_at(walk, &bracket->after), walk->live);
    if (ir_at(walk->program, end)->op == IR_END_LOOP)
        copy_set(walk, walk->live, set_at(walk, &walk->loop_starts[end]));
    else
        copy_set(walk, set_at(walk, &bracket->other), walk->live);
}

static bool leave(Walk *walk, IrOp opener) {
    const Bracket *bracket = &walk->brackets[walk->depth--];
    if (opener == IR_IF) {
        join_set(walk, walk->live, bracket->other);
    } else {
        walk->grew |= join_set(walk, walk->loop_starts[bracket->end], walk->live);
        walk->grew |= bracket->is_needed && !walk->is_needed[bracket->end];
        /* A loop that is dropped lets everything through. */
        if (!bracket->is_needed) join_set(walk, walk->live, bracket->after);
    }
    walk->is_needed[bracket->end] = bracket->is_needed;
    if (bracket->middle && bracket->is_needed) walk->is_needed[bracket->middle] = true;
    return bracket->is_needed;
}

static bool jump(Walk *walk, IrOp op) {
    const Bracket *loop = &walk->brackets[walk->depth];
    while (ir_at(walk->program, loop->end)->op != IR_END_LOOP) loop--;
    join_set(walk, walk->live, op == IR_BREAK ? loop->after : walk->loop_starts[loop->end]);
    return walk->is_needed[loop->end];
}

static bool visit(Walk *walk, IrValue value) {
    const IrInstruction *instruction = ir_at(walk->program, value);
    Bracket *bracket = &walk->brackets[walk->depth];
    uint32_t variable = instruction->imm.variable, array = instruction->imm.array.id;
    uint64_t bit = (uint64_t)1 << variable % 64;
    bool is_needed = walk->is_needed[value];
    switch (instruction->op) {
    case IR_END_IF:
    case IR_END_LOOP: enter(walk, value); return false;
    case IR_ELSE:
        bracket->middle = bracket->is_needed ? value : 0;
        copy_set(walk, bracket->other, walk->live);
        copy_set(walk, walk->live, bracket->after);
        return false;
    case IR_IF:
    case IR_LOOP: return leave(walk, instruction->op);
    case IR_BREAK:
    case IR_CONTINUE: return jump(walk, instruction->op);
    case IR_LOAD:
        if (is_needed) walk->live[variable / 64] |= bit;
        return is_needed;
    case IR_STORE:
        is_needed |= (walk->live[variable / 64] & bit) != 0;
        walk->live[variable / 64] &= ~bit;
        return is_needed;
    case IR_ARRAY_LOAD:
        walk->grew |= is_needed && !walk->array_is_read[array];
        walk->array_is_read[array] |= is_needed;
        return is_needed;
    case IR_ARRAY_STORE: return walk->array_is_read[array];
    default: return is_needed || ir_has_trait(instruction, IR_EFFECT);
    }
}

static void walk_backwards(Walk *walk) {
    memset(set_at(walk, &walk->live), 0, walk->words * sizeof *walk->live);
    for (IrValue value = (IrValue)walk->program->code.count; --value;) {
        if (!visit(walk, value)) continue;
        const IrInstruction *instruction = ir_at(walk->program, value);
        walk->is_needed[value] = true;
        /* A leaf belongs to no bracket. */
        walk->brackets[walk->depth].is_needed |= !ir_is_leaf(instruction);
        for (uint32_t i = 0; i < instruction->argument_count; i++) walk->is_needed[instruction->arguments[i]] = true;
    }
}

static bool mark_needed(Walk *walk) {
    jmp_buf escape;
    walk->arena.escape = &escape;
    if (setjmp(escape)) return false;
    const IrProgram *program = walk->program;
    walk->is_needed = ARENA_NEW(&walk->arena, bool, program->code.count);
    walk->array_is_read = ARENA_NEW(&walk->arena, bool, program->array_lengths.count);
    walk->loop_starts = ARENA_NEW(&walk->arena, uint64_t *, program->code.count);
    do {
        walk->grew = false;
        walk_backwards(walk);
    } while (walk->grew);
    return true;
}

bool ir_remove_dead_code(IrProgram *program) {
    Walk walk = {.program = program, .words = DIVIDE_UP(program->variable_count, 64)};
    bool marked = mark_needed(&walk);
    for (IrValue value = 1; marked && value < program->code.count; value++)
        if (!walk.is_needed[value]) *ir_at(program, value) = (IrInstruction){.op = IR_NOP};
    arena_free(&walk.arena);
    return marked;
}
