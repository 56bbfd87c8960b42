/* Loads and stores in a shader's own indexable arrays. One component of an array is a row of registers, one for each
 * element. Out of range, a load gives 0 and a store does nothing. */
#include "kernels/simd/kernel.h"

enum { OPERAND_ELEMENT = OPERAND_A, OPERAND_VALUE = OPERAND_B };

/* If lanes use different elements of an array no longer than this, going through all its elements costs less than going
 * lane by lane. */
enum { LONGEST_SCANNED = LANES };

ALWAYS_INLINE VUint *first_element(const KernelStep *step, const Executor *executor) {
    return words_at(executor, step->imm.array.first_offset);
}

ALWAYS_INLINE VUint *element_at(VUint *first, uint32_t element) {
    return first + element * (REGISTER_STRIDE / sizeof *first);
}

/* Returns, for each lane, the byte offset among the registers of its word of the element that it indexes. */
ALWAYS_INLINE VUint lane_offsets(const KernelStep *step, VUint elements, uint32_t vector) {
    return step->imm.array.first_offset + elements * REGISTER_STRIDE + (vector * LANES + (VUint)V_LANE_NUMBERS) * 4;
}

/* The kernels that end in "uniformly" have one index for all lanes. */
KERNEL(load_uniformly) {
    uint32_t element = uniform_at(executor, step->operands[OPERAND_ELEMENT]);
    const VUint *values =
        element < step->imm.array.length ? element_at(first_element(step, executor), element) : words_at(executor, 0);
    VUint *result = words_at(executor, step->result);
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) result[vector] = values[vector];
    return step + 1;
}

ALWAYS_INLINE const KernelStep *store_at_uniform(const KernelStep *step, const Executor *executor, bool is_uniform) {
    uint32_t element = uniform_at(executor, step->operands[OPERAND_ELEMENT]);
    if (element < step->imm.array.length)
        store_active_lanes(element_at(first_element(step, executor), element), executor, step->operands[OPERAND_VALUE],
                           is_uniform);
    return step + 1;
}

KERNEL(store_uniformly) { return store_at_uniform(step, executor, false); }
KERNEL(store_uniform_uniformly) { return store_at_uniform(step, executor, true); }

KERNEL(load_by_lane) {
    const VUint *indices = words_at(executor, step->operands[OPERAND_ELEMENT]);
    VUint *first = first_element(step, executor), *result = words_at(executor, step->result);
    const uint32_t length = step->imm.array.length;
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint elements = indices[vector], value = v_uint(0);
        if (elements[0] < length && !v_any(elements != elements[0]))
            value = element_at(first, elements[0])[vector];
        else if (length <= LONGEST_SCANNED)
            for (uint32_t i = 0; i < length; i++)
                value = v_choose_bits(elements == i, element_at(first, i)[vector], value);
        else
            value = v_gather(executor->registers, lane_offsets(step, elements, vector) & (VUint)(elements < length));
        result[vector] = value;
    }
    return step + 1;
}

KERNEL(store_by_lane) {
    const VUint *indices = words_at(executor, step->operands[OPERAND_ELEMENT]),
                *values = words_at(executor, step->operands[OPERAND_VALUE]);
    VUint *first = first_element(step, executor);
    const uint32_t length = step->imm.array.length;
    FOR_EACH_BIT (vector, executor->vectors) {
        uint32_t lanes = lanes_get(&executor->active, vector) & v_bits(indices[vector] < length);
        if (!lanes) continue;

        /* Lanes that must not store get an index of all ones, which matches no element. */
        VUint elements = indices[vector] | (VUint)~v_mask(lanes), value = values[vector];
        uint32_t some = ((const uint32_t *)&indices[vector])[__builtin_ctz(lanes)];
        bool agree = v_bits(elements == some) == lanes;
        if (agree || length <= LONGEST_SCANNED) {
            for (uint32_t i = agree ? some : 0, end = agree ? some + 1 : length; i < end; i++) {
                VUint *stored = element_at(first, i) + vector;
                *stored = v_choose_bits(elements == i, value, *stored);
            }
            continue;
        }

        V_SPILL(offsets, lane_offsets(step, elements, vector));
        FOR_EACH_BIT (lane, lanes)
            memcpy(executor->registers + offsets.lanes[lane], (const uint32_t *)&values[vector] + lane, 4);
    }
    return step + 1;
}

const KernelVariant PER_ISA(array_variants)[] = {
    VARIANT(IR_ARRAY_LOAD, load_by_lane),
    {IR_ARRAY_LOAD, .uniform_operands = 1 << OPERAND_ELEMENT, .run = load_uniformly},
    VARIANT(IR_ARRAY_STORE, store_by_lane),
    {IR_ARRAY_STORE, .uniform_operands = 1 << OPERAND_ELEMENT, .run = store_uniformly},
    {IR_ARRAY_STORE, .uniform_operands = 1 << OPERAND_ELEMENT | 1 << OPERAND_VALUE, .run = store_uniform_uniformly},
    {0},
};
