/* A shader's own arrays. One component of one is a row of registers. imm: the offset of the first, and their count. */
#include "kernels/simd/kernel.h"

/* Up to this length, trying every element costs less than going lane by lane. */
enum { LONGEST_SCANNED = 16 };

ALWAYS_INLINE VUint *element_at(const KernelStep *step, const Executor *executor, uint32_t element) {
    return words_at(executor, step->imm[0] + element * REGISTER_STRIDE);
}

/* Where each lane's element lies among the registers. */
ALWAYS_INLINE VUint lane_offsets(const KernelStep *step, VUint elements, uint32_t vector) {
    return step->imm[0] + elements * REGISTER_STRIDE + (vector * LANES + (VUint)V_LANE_NUMBERS) * 4;
}

KERNEL(load_uniformly) {
    uint32_t element = uniform_at(executor, step->operands[0]);
    const VUint *values = element < step->imm[1] ? element_at(step, executor, element) : words_at(executor, 0);
    VUint *result = words_at(executor, step->result);
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) result[vector] = values[vector];
    return step + 1;
}

ALWAYS_INLINE const KernelStep *store_at_uniform(const KernelStep *step, const Executor *executor, bool is_uniform) {
    uint32_t element = uniform_at(executor, step->operands[0]);
    if (element < step->imm[1])
        store_active_lanes(element_at(step, executor, element), executor, step->operands[1], is_uniform);
    return step + 1;
}

KERNEL(store_uniformly) { return store_at_uniform(step, executor, false); }
KERNEL(store_uniform_uniformly) { return store_at_uniform(step, executor, true); }

KERNEL(load_by_lane) {
    const VUint *indices = words_at(executor, step->operands[0]), *first = element_at(step, executor, 0);
    VUint *result = words_at(executor, step->result);
    const uint32_t length = step->imm[1];
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint elements = indices[vector], value = v_uint(0);
        if (elements[0] < length && !v_any(elements != elements[0]))
            value = element_at(step, executor, elements[0])[vector];
        else if (length <= MIN(LONGEST_SCANNED, LANES))
            for (uint32_t i = 0; i < length; i++)
                value = v_choose_bits(elements == i, first[i * (REGISTER_STRIDE / sizeof *first) + vector], value);
        else
            value = v_gather(executor->registers, lane_offsets(step, elements, vector) & (VUint)(elements < length));
        result[vector] = value;
    }
    return step + 1;
}

KERNEL(store_by_lane) {
    const VUint *indices = words_at(executor, step->operands[0]), *values = words_at(executor, step->operands[1]);
    VUint *first = element_at(step, executor, 0);
    const uint32_t length = step->imm[1];
    FOR_EACH_BIT (vector, executor->vectors) {
        uint32_t lanes = lanes_get(&executor->active, vector) & v_bits(indices[vector] < length);
        if (!lanes) continue;
        VUint elements = indices[vector] | (VUint)~v_mask(lanes), value = values[vector];
        uint32_t some = ((const uint32_t *)&indices[vector])[__builtin_ctz(lanes)];
        bool agree = v_bits(elements == some) == lanes;
        if (agree || length <= MIN(LONGEST_SCANNED, LANES)) {
            for (uint32_t i = agree ? some : 0, end = agree ? some + 1 : length; i < end; i++) {
                VUint *stored = first + i * (REGISTER_STRIDE / sizeof *first) + vector;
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
    {IR_ARRAY_LOAD, .uniform_operands = 1, .run = load_uniformly},
    VARIANT(IR_ARRAY_STORE, store_by_lane),
    {IR_ARRAY_STORE, .uniform_operands = 1, .run = store_uniformly},
    {IR_ARRAY_STORE, .uniform_operands = 3, .run = store_uniform_uniformly},
    {0},
};
