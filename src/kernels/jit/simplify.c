/* Tidies a region's code before it is scheduled: merges repeated work, and removes what nothing needs. */
#include "kernels/jit/code.h"

enum {
    REMEMBERED = 512,
    MOST_HOISTED = JIT_MOST_FRAME_SLOTS / 4, /* Each may keep a slot to itself. */
};

JitLabel *jit_find_labels(const JitCode *code) {
    JitLabel *labels = ARENA_NEW(code->arena, JitLabel, code->label_count);
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const JitInstruction *instruction = &code->instructions.items[i];
        if (!jit_has_label(instruction)) continue;
        JitLabel *label = &labels[instruction->label];
        if (instruction->op == JIT_LABEL || instruction->op == JIT_LOOP) {
            label->position = i;
            label->is_cold = instruction->is_cold;
        } else {
            label->last_jump = i;
            label->joins_hot_paths |= !instruction->is_cold;
        }
    }
    return labels;
}

/* Whether an instruction gives the same whenever it runs. The region writes no memory that a pointer leads to, apart
 * from arrays. */
static bool is_repeatable(const JitCode *code, const JitInstruction *instruction) {
    for (uint32_t i = 0; i < JIT_MENTIONS; i++)
        if (jit_value(code, jit_mention(instruction, i))->is_variable) return false;
    return instruction->result && instruction->op != JIT_REGISTER_AT && instruction->op != JIT_MOVE &&
           instruction->op != JIT_PIECES_AT && instruction->place.space != JIT_IN_REGISTERS;
}

static bool is_fixed_load(const JitInstruction *instruction) {
    return instruction->op == JIT_LOAD &&
           (instruction->place.space == JIT_IN_CONSTANTS || instruction->place.space == JIT_IN_UNIFORMS);
}

static bool does_the_same(const JitInstruction *a, const JitInstruction *b) {
    return a->op == b->op && a->number == b->number && a->pieces[0].byte == b->pieces[0].byte &&
           a->place.space == b->place.space && a->place.offset == b->place.offset &&
           !memcmp(a->arguments, b->arguments, sizeof a->arguments);
}

static uint32_t hash_of(const JitInstruction *instruction) {
    uint32_t hash = instruction->op + 64 * (instruction->number + instruction->place.offset + instruction->place.space);
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) hash = (hash + instruction->arguments[i]) * 0x9e3779b1;
    return (hash >> 16) % REMEMBERED;
}

/* A detour lasts from a jump to cold code to where that returns. What lies in it may rely on the jump's test. */
static uint32_t extend_detour(const JitLabel *labels, const JitInstruction *instruction, uint32_t end) {
    const JitLabel *label = &labels[instruction->label];
    return jit_has_label(instruction) && (label->is_cold || instruction->is_cold) ? MAX(end, label->position) : end;
}

/* Replaces a result with an equal one that every path to it has computed. Constants and uniforms are read from their
 * homes wherever they are needed, so their loads go altogether. */
static void merge_repeats(JitCode *code) {
    const JitLabel *labels = jit_find_labels(code);
    JitValue *replacements = ARENA_NEW(code->arena, JitValue, code->values.count);
    JitInstruction *known = ARENA_NEW(code->arena, JitInstruction, REMEMBERED);
    uint32_t *positions = ARENA_NEW(code->arena, uint32_t, REMEMBERED), last_join = 0, detour_end = 0;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        JitInstruction *instruction = &code->instructions.items[i];
        for (JitValue *argument = instruction->arguments; argument < instruction->arguments + JIT_ARGUMENTS; argument++)
            if (replacements[*argument]) *argument = replacements[*argument];

        const JitLabel *label = &labels[instruction->label];
        if (jit_has_label(instruction) && !label->is_cold && label->joins_hot_paths && label->position == i)
            last_join = i;
        detour_end = extend_detour(labels, instruction, detour_end);
        if (!is_repeatable(code, instruction) || jit_value(code, instruction->result)->stays_in_memory) continue;

        const uint32_t slot = hash_of(instruction);
        const bool is_fixed = is_fixed_load(instruction);
        if (known[slot].result && does_the_same(&known[slot], instruction) &&
            (is_fixed || positions[slot] >= last_join)) {
            replacements[instruction->result] = known[slot].result;
        } else if (is_fixed || (i >= detour_end && !instruction->is_cold)) {
            known[slot] = *instruction;
            positions[slot] = i;
        }
        if (is_fixed) instruction->op = JIT_NOTHING;
    }
}

static void remove_dead_code(JitCode *code) {
    uint32_t *uses = ARENA_NEW(code->arena, uint32_t, code->values.count);
    JitInstruction *instructions = code->instructions.items;
    for (size_t i = 0; i < code->instructions.count; i++)
        for (uint32_t j = 0; j < JIT_ARGUMENTS; j++) uses[instructions[i].arguments[j]]++;
    for (size_t i = code->instructions.count; i--;) {
        if (!instructions[i].result || uses[instructions[i].result]) continue;
        for (uint32_t j = 0; j < JIT_ARGUMENTS; j++) uses[instructions[i].arguments[j]]--;
        instructions[i].op = JIT_NOTHING;
    }

    size_t kept = 0;
    for (size_t i = 0; i < code->instructions.count; i++)
        if (instructions[i].op != JIT_NOTHING) instructions[kept++] = instructions[i];
    code->instructions.count = kept;
}

/* Moves what is the same for all groups ahead of the loop over them. */
static void hoist_invariants(JitCode *code) {
    const size_t count = code->instructions.count;
    JitInstruction *instructions = code->instructions.items, *rest = ARENA_NEW(code->arena, JitInstruction, count);
    bool *varies = ARENA_NEW(code->arena, bool, code->values.count);
    const JitLabel *labels = jit_find_labels(code);
    size_t hoisted = 0, left = 0;
    for (uint32_t i = 0, detour_end = 0; i < count; i++) {
        const JitInstruction instruction = instructions[i];
        detour_end = extend_detour(labels, &instruction, detour_end);
        bool stays = instruction.is_cold || i < detour_end || !is_repeatable(code, &instruction) ||
                     hoisted == MOST_HOISTED || !jit_value(code, instruction.result)->is_shared ||
                     (instruction.op == JIT_ADDRESS && !instruction.arguments[0]);
        for (uint32_t j = 0; j < JIT_ARGUMENTS; j++) stays |= varies[instruction.arguments[j]];
        varies[instruction.result] = stays && instruction.result;
        *(stays ? &rest[left++] : &instructions[hoisted++]) = instruction;
    }
    memcpy(instructions + hoisted, rest, left * sizeof *rest);
}

/* Lets a result that is stored as soon as it is made have its home where it is stored. */
static void move_results_home(JitCode *code) {
    for (size_t i = 1; i < code->instructions.count; i++) {
        const JitInstruction *store = &code->instructions.items[i];
        JitValueInfo *value = jit_value(code, store->arguments[0]);
        if (store->op == JIT_STORE && store->place.space == JIT_IN_REGISTERS && !store->is_cold &&
            store[-1].result == store->arguments[0] && !value->is_shared && !value->is_variable && !value->home.space)
            value->home = store->place;
    }
}

void jit_simplify(JitCode *code) {
    merge_repeats(code);
    remove_dead_code(code);
    hoist_invariants(code);
    jit_reuse_cells(code);
    move_results_home(code);
}
