/* A shader's own arrays. One component of one is a row of registers. imm: the offset of the first, and their count. */
#include "kernels/simd/kernel.h"

/* Up to this length, trying every element costs less than going lane by lane. */
enum { LONGEST_SCANNED = 16 };

ALWAYS_INLINE VUint *element_at(const Stage *stage, const Machine *machine, uint32_t element) {
    return words_at(machine, stage->imm[0] + element * REGISTER_STRIDE);
}

/* Where each lane's element lies among the registers. */
ALWAYS_INLINE VUint lane_offsets(const Stage *stage, VUint elements, uint32_t vector) {
    return stage->imm[0] + elements * REGISTER_STRIDE + (vector * LANES + (VUint)V_LANE_NUMBERS) * 4;
}

STAGE(load_uniformly) {
    uint32_t element = uniform_at(machine, stage->operands[0]);
    const VUint *values = element < stage->imm[1] ? element_at(stage, machine, element) : words_at(machine, 0);
    VUint *result = words_at(machine, stage->result);
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) result[vector] = values[vector];
    return stage + 1;
}

ALWAYS_INLINE const Stage *store_at_uniform(const Stage *stage, const Machine *machine, bool is_uniform) {
    uint32_t element = uniform_at(machine, stage->operands[0]);
    if (element < stage->imm[1])
        store_active_lanes(element_at(stage, machine, element), machine, stage->operands[1], is_uniform);
    return stage + 1;
}

STAGE(store_uniformly) { return store_at_uniform(stage, machine, false); }
STAGE(store_uniform_uniformly) { return store_at_uniform(stage, machine, true); }

STAGE(load_by_lane) {
    const VUint *indices = words_at(machine, stage->operands[0]), *first = element_at(stage, machine, 0);
    VUint *result = words_at(machine, stage->result);
    const uint32_t length = stage->imm[1];
    FOR_EACH_BIT (vector, machine->vectors) {
        VUint elements = indices[vector], value = v_uint(0);
        if (elements[0] < length && !v_any(elements != elements[0]))
            value = element_at(stage, machine, elements[0])[vector];
        else if (length <= MIN(LONGEST_SCANNED, LANES))
            for (uint32_t i = 0; i < length; i++)
                value = v_choose_bits(elements == i, first[i * (REGISTER_STRIDE / sizeof *first) + vector], value);
        else
            value = v_gather(machine->registers, lane_offsets(stage, elements, vector) & (VUint)(elements < length));
        result[vector] = value;
    }
    return stage + 1;
}

STAGE(store_by_lane) {
    const VUint *indices = words_at(machine, stage->operands[0]), *values = words_at(machine, stage->operands[1]);
    VUint *first = element_at(stage, machine, 0);
    const uint32_t length = stage->imm[1];
    FOR_EACH_BIT (vector, machine->vectors) {
        uint32_t lanes = lanes_get(&machine->active, vector) & v_bits(indices[vector] < length);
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
        V_SPILL(offsets, lane_offsets(stage, elements, vector));
        FOR_EACH_BIT (lane, lanes)
            memcpy(machine->registers + offsets.lanes[lane], (const uint32_t *)&values[vector] + lane, 4);
    }
    return stage + 1;
}

const StageForm PER_ISA(array_forms)[] = {
    FORM(IR_ARRAY_LOAD, load_by_lane),
    {IR_ARRAY_LOAD, .uniform_operands = 1, .run = load_uniformly},
    FORM(IR_ARRAY_STORE, store_by_lane),
    {IR_ARRAY_STORE, .uniform_operands = 1, .run = store_uniformly},
    {IR_ARRAY_STORE, .uniform_operands = 3, .run = store_uniform_uniformly},
    {0},
};
