/* Register allocation. Each copy of a value lives either in one register or in memory, from its first mention to its
 * last, so jumps need no moves. Those that save the most memory accesses for their length choose first. Instructions
 * can take an operand from memory, so a value that loses out costs little unless it is also written there. */
#include "kernels/jit/code.h"
#include <stdlib.h>

/* An instruction in a loop is taken to run this many times for each run of the loop. */
#define LOOP_WEIGHT 8.0f
/* The cost of writing a value to memory, where reading it costs 1. */
#define WRITE_COST 2.0f
/* If memory accesses cost more than this for each instruction, groups of half the size are faster. */
#define BEARABLE_COST 0.6f

typedef struct {
    JitValue value;
    uint32_t first, last; /* Instructions. */
    bool ends_in_write;
    float cost;        /* Of keeping one copy in memory. */
    float shared_cost; /* What is added to that for each copy of the instructions that read a shared value. */
    float priority;
} Lifetime;

typedef struct {
    JitCode *code;
    Lifetime *lifetimes; /* For each value. */
    Lifetime **order;
    uint32_t count;
    uint32_t *busy[JIT_POINTER]; /* For each copy of each instruction, a bit for each register that is in use. */
    float work;                  /* The weighted number of instructions. */
} Allocator;

static void remove_dead_code(JitCode *code) {
    for (size_t i = code->instructions.count; i--;) {
        JitInstruction *instruction = &code->instructions.items[i];
        if (!instruction->result || jit_value(code, instruction->result)->uses) continue;
        for (uint32_t j = 0; j < COUNT_OF(instruction->arguments); j++)
            jit_value(code, instruction->arguments[j])->uses--;
        *instruction = (JitInstruction){.op = JIT_NOTHING};
    }
}

/* Whether a load or store would have nothing to do if its value were kept in memory. */
static bool moves_home(const JitCode *code, const JitInstruction *instruction) {
    JitPlace home = jit_value(code, instruction->result ? instruction->result : instruction->arguments[0])->home;
    return home.space && home.space == instruction->place.space && home.offset == instruction->place.offset;
}

/* Lets a result that is stored as soon as it is made have its home where it is stored. */
static void move_results_home(JitCode *code) {
    for (size_t i = 1; i < code->instructions.count; i++) {
        const JitInstruction *store = &code->instructions.items[i];
        JitValueInfo *value = jit_value(code, store->arguments[0]);
        if (store->op == JIT_STORE && store->place.space == JIT_IN_REGISTERS && value->definition == i - 1 &&
            !value->is_shared && !value->is_variable && !value->home.space)
            value->home = store->place;
    }
}

static void find_lifetimes(Allocator *allocator) {
    JitCode *code = allocator->code;
    uint32_t *loop_ends = ARENA_NEW(code->arena, uint32_t, code->label_count), loops[IR_MAX_NESTING], depth = 0;
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].op == JIT_END_LOOP) loop_ends[code->instructions.items[i].label] = i;

    float weights[IR_MAX_NESTING + 1] = {1};
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const JitInstruction *instruction = &code->instructions.items[i];
        if (instruction->op == JIT_LOOP) {
            loops[depth++] = i;
            weights[depth] = MIN(weights[depth - 1] * LOOP_WEIGHT, 1e9f);
        }
        if (instruction->op == JIT_END_LOOP) depth--;
        float weight = instruction->is_cold || instruction->op == JIT_NOTHING ? 0 : weights[depth];
        allocator->work += weight;

        const JitValue *arguments = instruction->arguments;
        const JitValue mentions[] = {arguments[0], arguments[1], arguments[2], instruction->result};
        for (uint32_t j = 0; j < COUNT_OF(mentions); j++) {
            if (!mentions[j]) continue;
            Lifetime *lifetime = &allocator->lifetimes[mentions[j]];
            bool is_write = j == COUNT_OF(mentions) - 1;
            if (!lifetime->value) {
                *lifetime = (Lifetime){.value = mentions[j], .first = i};
                allocator->order[allocator->count++] = lifetime;
            }

            /* A value from before a loop must last through all its rounds. */
            uint32_t loop = 0;
            while (loop < depth && loops[loop] < lifetime->first) loop++;
            uint32_t last = loop < depth ? loop_ends[code->instructions.items[loops[loop]].label] : i;
            if (last >= lifetime->last) lifetime->ends_in_write = is_write && last == i;
            lifetime->last = MAX(lifetime->last, last);

            if (moves_home(code, instruction))
                lifetime->cost -= weight;
            else if (!is_write && jit_value(code, mentions[j])->is_shared &&
                     !jit_value(code, instruction->result)->is_shared)
                lifetime->shared_cost += weight;
            else
                lifetime->cost += is_write ? WRITE_COST * weight : weight;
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

/* Returns the lowest register that is free throughout one copy's life, and marks it busy. Returns 0 if there is none.
 */
static uint8_t take_register(const Allocator *allocator, const Lifetime *lifetime, uint32_t copy) {
    const JitCode *code = allocator->code;
    const JitValueInfo *value = jit_value(code, lifetime->value);
    if (value->kind == JIT_POINTER) return 0;

    /* The instruction that reads a register last may also write it, but a shared value lasts for all the copies. */
    uint32_t from = lifetime->first * code->copies + copy;
    uint32_t to =
        lifetime->last * code->copies + (value->is_shared ? code->copies - 1 : copy) + lifetime->ends_in_write;
    uint32_t *busy = allocator->busy[value->kind];
    uint32_t free = low_bits(code->target->register_counts[value->kind]) & ~low_bits(JIT_SCRATCH_REGISTERS);
    for (uint32_t at = from; at < to && free; at++) free &= ~busy[at];
    if (!free) return 0;

    for (uint32_t at = from; at < to; at++) busy[at] |= free & -free;
    return (uint8_t)__builtin_ctz(free);
}

/* Allocates for groups of `copies` vectors. Returns the cost of what stays in memory, for each instruction. */
static float allocate_registers(const Allocator *allocator, uint32_t copies) {
    JitCode *code = allocator->code;
    code->copies = copies;
    for (uint32_t kind = 0; kind < JIT_POINTER; kind++)
        memset(allocator->busy[kind], 0, code->instructions.count * copies * sizeof(uint32_t));
    for (uint32_t i = 0; i < allocator->count; i++) {
        Lifetime *lifetime = allocator->order[i];
        lifetime->priority = cost_in_memory(code, lifetime) / (float)(lifetime->last - lifetime->first + 1);
    }
    qsort((void *)allocator->order, allocator->count, sizeof *allocator->order, compare_priorities);

    float cost = 0;
    for (uint32_t i = 0; i < allocator->count; i++) {
        const Lifetime *lifetime = allocator->order[i];
        JitValueInfo *value = jit_value(code, lifetime->value);
        memset(value->registers, 0, sizeof value->registers);
        for (uint32_t copy = 0; copy < jit_copies_of(code, lifetime->value); copy++) {
            if (!value->stays_in_memory && (lifetime->priority > 0 || !value->home.space))
                value->registers[copy] = take_register(allocator, lifetime, copy);
            if (!value->registers[copy] && value->kind != JIT_POINTER && !value->stays_in_memory)
                cost += MAX(cost_in_memory(code, lifetime), 0);
        }
    }
    return cost / (allocator->work * (float)copies + 1);
}

/* Gives a slot of the frame to each value that has some copy in memory, and no home. */
static bool allocate_slots(const Allocator *allocator) {
    JitCode *code = allocator->code;
    uint32_t free_from[JIT_MOST_FRAME_SLOTS + 1] = {0};
    for (JitValue i = 1; i < code->values.count; i++) {
        const Lifetime *lifetime = &allocator->lifetimes[i];
        JitValueInfo *value = jit_value(code, i);
        if (!lifetime->value || value->home.space || !memchr(value->registers, 0, jit_copies_of(code, i))) continue;

        uint32_t slot = 0;
        while (free_from[slot] > lifetime->first) slot++;
        if (slot == JIT_MOST_FRAME_SLOTS) return false;
        free_from[slot] = lifetime->last + 1;
        value->home = (JitPlace){JIT_IN_FRAME, slot};
        code->slot_count = MAX(code->slot_count, slot + 1);
    }
    return true;
}

bool jit_allocate(JitCode *code) {
    Allocator allocator = {.code = code,
                           .lifetimes = ARENA_NEW(code->arena, Lifetime, code->values.count),
                           .order = ARENA_NEW(code->arena, Lifetime *, code->values.count)};
    for (uint32_t kind = 0; kind < JIT_POINTER; kind++)
        allocator.busy[kind] = ARENA_NEW(code->arena, uint32_t, code->instructions.count *JIT_MOST_COPIES);
    remove_dead_code(code);
    move_results_home(code);
    find_lifetimes(&allocator);

    /* More vectors hide more latency, until their values no longer fit the registers. */
    if (code->most_copies < JIT_MOST_COPIES || allocate_registers(&allocator, JIT_MOST_COPIES) > BEARABLE_COST)
        allocate_registers(&allocator, JIT_MOST_COPIES / 2);
    return allocate_slots(&allocator);
}
