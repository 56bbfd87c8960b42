/* The first half of register allocation (see allocator.h). A value that lives where hot paths join is either pinned to
 * one register from its first mention to its last, so that jumps need no moves, or is in memory there. To choose, all
 * values bid for registers, and those that save the most memory accesses for their length come first. */
#include "kernels/jit/allocator.h"
#include <stdlib.h>

/* The cost of writing a value to memory, where reading it costs 1. */
#define WRITE_COST 2.0f

/* So many registers are never pinned, which lets any instruction have all its arguments in some. */
enum { UNPINNED = JIT_SCRATCH_REGISTERS + JIT_ARGUMENTS };

typedef struct {
    JitCode *code;
    Lifetime *lifetimes; /* For each value. */
    const JitLabel *labels;
    Lifetime **order;
    uint32_t count;
    uint32_t *joins; /* For each instruction, how many joins of hot paths lie before it. */
    /* For each copy of each instruction, a bit for each register that some bid has won, and for each that is pinned. */
    uint32_t *busy[JIT_POINTER], *pinned[JIT_POINTER];
} Allocator;

static void add_cost(const JitCode *code, Lifetime *lifetime, const JitInstruction *instruction, bool is_write,
                     float weight) {
    if (jit_moves_home(code, instruction))
        lifetime->cost -= weight;
    else if (!is_write && jit_value(code, lifetime->value)->is_shared &&
             !jit_value(code, instruction->result)->is_shared)
        lifetime->shared_cost += weight;
    else
        lifetime->cost += is_write ? WRITE_COST * weight : weight;
}

static void find_lifetimes(Allocator *allocator) {
    JitCode *code = allocator->code;
    const JitLabel *loops[IR_MAX_NESTING + 1];
    float weights[IR_MAX_NESTING + 2] = {1};
    for (uint32_t i = 0, depth = 0, entry = 0; i < code->instructions.count; i++) {
        const JitInstruction *instruction = &code->instructions.items[i];
        const JitLabel *label = jit_has_label(instruction) ? &allocator->labels[instruction->label] : NULL;
        const bool is_label = label && label->position == i;
        allocator->joins[i + 1] = allocator->joins[i] + (is_label && !label->is_cold && label->joins_hot_paths);
        if (is_label && label->is_cold) entry = label->last_jump;
        if (is_label && instruction->op == JIT_LOOP) {
            loops[depth++] = label;
            weights[depth] = MIN(weights[depth - 1] * JIT_LOOP_WEIGHT, 1e9f);
        }
        if (instruction->op == JIT_END_LOOP) depth--;
        float weight = instruction->is_cold ? 0 : weights[depth];

        for (uint32_t j = 0; j < JIT_MENTIONS; j++) {
            JitValue value = jit_mention(instruction, j);
            if (!value) continue;
            Lifetime *lifetime = &allocator->lifetimes[value];
            if (!lifetime->value) {
                *lifetime = (Lifetime){.value = value, .first = i};
                allocator->order[allocator->count++] = lifetime;
            }

            /* A value from before a loop must last through all its rounds. */
            uint32_t loop = 0;
            while (loop < depth && loops[loop]->position < lifetime->first) loop++;
            uint32_t last = loop < depth ? loops[loop]->last_jump : i;
            if (last >= lifetime->last) lifetime->ends_in_write = j == JIT_ARGUMENTS && last == i;
            lifetime->last = MAX(lifetime->last, last);
            lifetime->last_hot = MAX(lifetime->last_hot, instruction->is_cold && last == i ? entry : last);
            add_cost(code, lifetime, instruction, j == JIT_ARGUMENTS, weight);
        }
    }
}

static float cost_in_memory(const JitCode *code, const Lifetime *lifetime) {
    return lifetime->cost + lifetime->shared_cost * (float)code->copies;
}

static int compare_priorities(const void *first, const void *second) {
    const Lifetime *a = *(Lifetime *const *)first, *b = *(Lifetime *const *)second;
    return a->priority != b->priority ? (a->priority < b->priority) - (a->priority > b->priority) : (a > b) - (a < b);
}

/* Takes a register that is free throughout one copy's life, if there is one. */
static void bid(const Allocator *allocator, Lifetime *lifetime, uint32_t copy) {
    const JitCode *code = allocator->code;
    const JitValueInfo *value = jit_value(code, lifetime->value);
    const bool pins = allocator->joins[lifetime->first] != allocator->joins[lifetime->last];

    /* The instruction that reads a register last may also write it, but a shared value lasts for all the copies. */
    uint32_t from = lifetime->first * code->copies + copy;
    uint32_t to =
        lifetime->last * code->copies + (value->is_shared ? code->copies - 1 : copy) + lifetime->ends_in_write;
    uint32_t *busy = allocator->busy[value->kind];
    uint32_t free =
        low_bits(code->target->register_counts[value->kind]) & ~low_bits(pins ? UNPINNED : JIT_SCRATCH_REGISTERS);
    for (uint32_t at = from; at < to && free; at++) free &= ~busy[at];
    if (!free) return;

    uint32_t reg = pins ? 31 - (uint32_t)__builtin_clz(free) : (uint32_t)__builtin_ctz(free);
    for (uint32_t at = from; at < to; at++) busy[at] |= 1u << reg;
    for (uint32_t at = from; pins && at < to; at++) allocator->pinned[value->kind][at] |= 1u << reg;
    if (pins) lifetime->pinned[copy] = (uint8_t)reg;
}

static void pin_registers(const Allocator *allocator) {
    JitCode *code = allocator->code;
    for (uint32_t i = 0; i < allocator->count; i++) {
        Lifetime *lifetime = allocator->order[i];
        lifetime->priority = cost_in_memory(code, lifetime) / (float)(lifetime->last - lifetime->first + 1);
    }
    qsort((void *)allocator->order, allocator->count, sizeof *allocator->order, compare_priorities);

    for (uint32_t i = 0; i < allocator->count; i++) {
        Lifetime *lifetime = allocator->order[i];
        const JitValueInfo *value = jit_value(code, lifetime->value);
        if (value->kind == JIT_POINTER || value->stays_in_memory || lifetime->priority <= 0 ||
            value->home.space == JIT_IN_CONSTANTS || value->home.space == JIT_IN_UNIFORMS)
            continue;
        for (uint32_t copy = 0; copy < jit_copies_of(code, lifetime->value); copy++) bid(allocator, lifetime, copy);
    }
}

/* Gives a slot of the frame to each value that has some copy in memory, and no home. */
static bool allocate_slots(const Allocator *allocator) {
    JitCode *code = allocator->code;
    uint32_t free_from[JIT_MOST_FRAME_SLOTS + 1] = {0};
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const Lifetime *lifetime = &allocator->lifetimes[code->instructions.items[i].result];
        JitValueInfo *value = jit_value(code, lifetime->value);
        if (!lifetime->value || value->home.space || !lifetime->needs_home) continue;

        uint32_t slot = 0;
        while (free_from[slot] > lifetime->first) slot++;
        if (slot == JIT_MOST_FRAME_SLOTS) return false;
        free_from[slot] = lifetime->last + 1;
        value->home = (JitPlace){JIT_IN_FRAME, slot};
        code->slot_count = MAX(code->slot_count, slot + 1);
    }
    return true;
}

static bool allocate_for(JitCode *code, uint32_t copies) {
    code->copies = copies;
    code->values.items = arena_duplicate(code->arena, code->values.items, code->values.count * sizeof(JitValueInfo));
    jit_schedule(code);

    Allocator allocator = {.code = code,
                           .lifetimes = ARENA_NEW(code->arena, Lifetime, code->values.count),
                           .labels = jit_find_labels(code),
                           .order = ARENA_NEW(code->arena, Lifetime *, code->values.count),
                           .joins = ARENA_NEW(code->arena, uint32_t, code->instructions.count + 1)};
    const size_t times = code->instructions.count * copies;
    for (uint32_t kind = 0; kind < JIT_POINTER; kind++) {
        allocator.busy[kind] = ARENA_NEW(code->arena, uint32_t, times);
        allocator.pinned[kind] = ARENA_NEW(code->arena, uint32_t, times);
    }
    find_lifetimes(&allocator);
    pin_registers(&allocator);
    jit_assign_registers(code, allocator.lifetimes, allocator.labels, allocator.pinned);
    return allocate_slots(&allocator);
}

bool jit_allocate(JitCode *code) {
    /* More vectors hide more latency, until their values no longer fit the registers. */
    JitCode wider = *code;
    if (!allocate_for(code, JIT_MOST_COPIES / 2)) return false;
    if (code->most_copies == JIT_MOST_COPIES && allocate_for(&wider, JIT_MOST_COPIES) &&
        jit_estimate_time(&wider) < jit_estimate_time(code))
        *code = wider;
    return true;
}
