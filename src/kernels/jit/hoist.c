/* Moves instructions up, so that their results are ready long before they are needed. The processor looks only a few
 * hundred instructions ahead, and finding a texel's address is one long chain that all of a lookup waits for. */
#include "kernels/jit/trace.h"

static bool can_move(const JitCode *code, const JitInstruction *instruction) {
    return !jit_value(code, instruction->result)->is_variable && instruction->op != JIT_REGISTER_AT;
}

size_t jit_hoist(JitCode *code, size_t to, const JitValue *roots, uint32_t root_count) {
    JitInstruction *instructions = code->instructions.items + to;
    const size_t count = code->instructions.count - to;
    uint32_t mark = ++code->last_mark;
    for (uint32_t i = 0; i < root_count; i++) jit_value(code, roots[i])->mark = mark;

    /* Going backwards, mark the values that the roots need. */
    size_t moved = 0;
    for (size_t i = count; i--;) {
        const JitInstruction *instruction = &instructions[i];
        if (!instruction->result || jit_value(code, instruction->result)->mark != mark) continue;
        if (!can_move(code, instruction)) return 0;
        for (uint32_t j = 0; j < COUNT_OF(instruction->arguments); j++)
            jit_value(code, instruction->arguments[j])->mark = mark;
        moved++;
    }

    const JitInstruction *old = arena_duplicate(code->arena, instructions, count * sizeof *instructions);
    for (size_t i = 0, next_moved = 0, next_left = moved; i < count; i++) {
        JitValueInfo *result = jit_value(code, old[i].result);
        size_t place = old[i].result && result->mark == mark ? next_moved++ : next_left++;
        instructions[place] = old[i];
        result->definition = (uint32_t)(to + place);
    }
    return moved;
}
