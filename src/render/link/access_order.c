/* Finds the accesses to UAVs whose order could show in a result. The others run without waiting: a histogram's
 * additions, for example, give the same sums in any order. */
#include "render/link/access_order.h"
#include "base/settings.h"
#include "ir/builder.h"
#include "render/scheduling/strands.h"

enum {
    MOST_COMPARED = 64, /* Any further atomic operations are ordered, so that the time stays linear. */
    STRAND_BUDGET = 64 << 20,
    TYPICAL_REGISTERS = 128,
};

/* Whether two accesses to the same UAV may reach the same word. They cannot if some part of their addresses is a
 * different constant in each. */
static bool may_meet(const IrProgram *program, const IrInstruction *a, const IrInstruction *b) {
    for (uint32_t i = IR_MEMORY_ADDRESS, first, second; i < IR_MEMORY_LEVEL; i++)
        if (ir_is_constant(program, a->arguments[i], &first) && ir_is_constant(program, b->arguments[i], &second) &&
            first != second)
            return false;
    return true;
}

/* The atomic operations found so far whose order does not matter. */
typedef struct {
    const IrInstruction *atomics[MOST_COMPARED];
    uint32_t count;
} CommutingAtomics;

/* Adds an atomic operation to the list and returns true, if it commutes with itself and with all that are there. */
static bool commutes(CommutingAtomics *list, const IrProgram *program, const IrInstruction *atomic) {
    IrAtomic kind = atomic->imm.resource.atomic;
    if (kind == IR_ATOMIC_EXCHANGE || kind == IR_ATOMIC_COMPARE_EXCHANGE || list->count == MOST_COMPARED) return false;

    for (uint32_t i = 0; i < list->count; i++) {
        const IrInstruction *other = list->atomics[i];
        if (other->imm.resource.id == atomic->imm.resource.id && other->imm.resource.atomic != kind &&
            may_meet(program, atomic, other))
            return false;
    }
    list->atomics[list->count++] = atomic;
    return true;
}

/* Returns the bit of the UAV that an instruction loads from or changes atomically, or else 0. */
static uint64_t uav_bit(const IrInstruction *instruction) {
    bool is_access = instruction->op == IR_ATOMIC || instruction->op == IR_COUNTER || instruction->op == IR_MEMORY_LOAD;
    return is_access && instruction->imm.resource.space == IR_UAV ? (uint64_t)1 << instruction->imm.resource.id : 0;
}

/* Limits the strands of a shader with large arrays, to bound their memory. The count decides the order, so it must come
 * from the IR alone, which is the same for all instruction sets. */
static uint32_t count_strands(const IrProgram *program, const IrLayout *layout) {
    uint64_t registers = TYPICAL_REGISTERS, threads = layout->threads[0] * layout->threads[1] * layout->threads[2];
    for (size_t i = 0; i < program->array_lengths.count; i++)
        registers += 4 * (uint64_t)program->array_lengths.items[i];
    uint64_t bytes = registers * REGISTER_STRIDE * MAX(DIVIDE_UP(threads, BATCH), 1);
    return (uint32_t)CLAMP(STRAND_BUDGET / bytes, 1, MOST_STRANDS);
}

bool access_order_find(AccessOrder *order, const IrProgram *program, const IrLayout *layout) {
    *order = (AccessOrder){0};
    if (!settings()->has_fixed_order) return true;
    bool *is_used = memory_zeroed(program->code.count, sizeof *is_used);
    if (!is_used) return false;
    for (const IrInstruction *user = ir_at(program, 1); user < ir_at(program, 0) + program->code.count; user++)
        for (uint32_t i = 0; i < user->argument_count; i++) is_used[user->arguments[i]] = true;

    CommutingAtomics commuting = {0};
    uint64_t polled = 0;
    for (IrValue value = 1, loops = 0; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        uint64_t uav = uav_bit(instruction);
        loops += (op == IR_LOOP) - (op == IR_END_LOOP);
        if (op == IR_ATOMIC && uav && (is_used[value] || !commutes(&commuting, program, instruction)))
            order->atomics |= uav;
        if (op == IR_COUNTER && is_used[value]) order->counters |= uav;
        if (op == IR_MEMORY_LOAD && loops) polled |= uav & layout->coherent_uavs;
    }
    memory_free(is_used);
    if (!order->atomics && !order->counters) return true;

    /* A loop may poll for what another group writes. Its loads take turns, or else that group might never get its own
     * next turn. */
    order->loads = polled;
    order->strands = count_strands(program, layout);
    return true;
}

bool access_is_ordered(const AccessOrder *order, const IrInstruction *instruction) {
    IrOp op = instruction->op;
    return uav_bit(instruction) & (op == IR_ATOMIC    ? order->atomics
                                   : op == IR_COUNTER ? order->counters
                                                      : order->loads);
}
