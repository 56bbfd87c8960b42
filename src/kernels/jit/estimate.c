/* A rough model of a processor, by which the JIT orders instructions and chooses the size of a group. The figures are
 * those of most x86 processors of recent years. */
#include "kernels/jit/code.h"

enum {
    WINDOW = 64,        /* How many instructions can wait for their arguments. */
    THROUGH_MEMORY = 9, /* The cycles from a store to the end of a load of it. */
    /* What it takes to start an instruction, and what a load or a store adds. */
    WORK_TICKS = 2,
    LOAD_TICKS = 1,
    STORE_TICKS = 3,
};

uint32_t jit_latency(const JitCode *code, const JitInstruction *instruction) {
    const JitValueInfo *result = jit_value(code, instruction->result);
    uint32_t extra = result->stays_in_memory || result->kind == JIT_POINTER ? THROUGH_MEMORY : 0;
    switch (instruction->op) {
    case JIT_LOAD:
    case JIT_MOVE: return 0;
    case JIT_DIV: return 11;
    case JIT_SQRT: return 15;
    case JIT_GATHER: return 24;
    case JIT_GATHER_PAIRS:
    case JIT_GATHER_QUADS:
    case JIT_PIECES_AT: return 12;
    case JIT_PERMUTE:
    case JIT_PERMUTE_AT:
    case JIT_WIDEN_HALF:
    case JIT_WORD_AT:
    case JIT_VECTOR_AT:
    case JIT_REGISTER_AT: return 8 + extra;
    case JIT_ADD:
    case JIT_SUB:
    case JIT_MUL:
    case JIT_FLOOR:
    case JIT_ROUND:
    case JIT_TRUNCATE:
    case JIT_ROUND_TO_INT:
    case JIT_TO_FLOAT:
    case JIT_IMUL:
    case JIT_TRIPLE_BYTE:
    case JIT_SHORT_PRODUCT:
    case JIT_SHORT_HIGH_PRODUCT:
    case JIT_FIRST_LANE: return 3 + extra;
    default: return 1 + extra;
    }
}

/* Times are in JIT_TICKS. */
typedef struct {
    const JitCode *code;
    uint32_t (*ready)[JIT_MOST_COPIES]; /* When each copy of each value is there. */
    uint32_t starts[WINDOW];            /* Of the instructions that are waiting. */
    uint32_t clock, divider_free;
} Processor;

static void run(Processor *processor, const JitAction *action) {
    const JitCode *code = processor->code;
    const JitInstruction *instruction = action->instruction;
    if (!instruction) {
        processor->clock += action->is_store ? STORE_TICKS : LOAD_TICKS;
        if (!action->is_store && jit_value(code, action->moved)->home.space == JIT_IN_FRAME)
            processor->ready[action->moved][action->copy] += THROUGH_MEMORY * JIT_TICKS;
        return;
    }

    uint32_t *soonest = processor->starts;
    for (uint32_t *start = soonest; start < processor->starts + WINDOW && *soonest > processor->clock; start++)
        if (*start < *soonest) soonest = start;
    processor->clock = MAX(processor->clock, *soonest);

    uint32_t start = MAX(processor->clock, jit_uses_divider(instruction) ? processor->divider_free : 0);
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) {
        JitValue value = instruction->arguments[i];
        uint32_t copy = jit_value(code, value)->is_shared ? 0 : action->copy;
        start = MAX(start, processor->ready[value][copy]);
        if (value && !action->arguments[i][copy]) processor->clock += LOAD_TICKS;
    }
    *soonest = start;
    if (jit_uses_divider(instruction)) processor->divider_free = start + JIT_DIVIDER_TICKS;
    if (instruction->result)
        processor->ready[instruction->result][action->copy] = start + jit_latency(code, instruction) * JIT_TICKS;
    processor->clock += WORK_TICKS + (instruction->result && !action->result ? STORE_TICKS : 0);
}

float jit_estimate_time(const JitCode *code) {
    Processor processor = {code,
                           .ready = (void *)ARENA_NEW(code->arena, uint32_t, code->values.count *JIT_MOST_COPIES)};
    float time = 0, weight = 1;
    for (const JitAction *action = code->hot.items; action < code->hot.items + code->hot.count; action++) {
        const JitOp op = action->instruction ? action->instruction->op : JIT_NOTHING;
        const uint32_t before = processor.clock;
        run(&processor, action);

        /* A loop's next round mostly needs the results of this one. */
        for (uint32_t i = 0; op == JIT_END_LOOP && action->instruction->label && i < WINDOW; i++)
            processor.clock = MAX(processor.clock, (before + processor.starts[i]) / 2);
        time += (float)(processor.clock - before) * weight;
        if (op == JIT_LOOP) weight *= JIT_LOOP_WEIGHT;
        if (op == JIT_END_LOOP) weight /= JIT_LOOP_WEIGHT;
    }
    return time / (float)code->copies;
}
