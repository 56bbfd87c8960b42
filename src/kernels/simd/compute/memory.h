/* Helpers for the kernels that access SRVs, UAVs and the scratch's buffers without a sampler: Load, stores, atomics and
 * size queries. */
#pragma once
#include "kernels/simd/kernel.h"

/* Marks code whose data races are intended. Different workers may race for a UAV's words, as Direct3D allows, and wide
 * loads take in neighbouring words that they then ignore. */
#define MAY_RACE __attribute__((no_sanitize("thread")))

/* Where each lane's texel or words lie in a resource. For an address outside it, both members are 0. */
typedef struct {
    VUint offsets[VECTORS]; /* In bytes. */
    VUint room[VECTORS];    /* How many bytes from the offset on the access may touch. */
} BatchAddresses;

ALWAYS_INLINE const TextureUnit *unit_of(const KernelStep *step, const Executor *executor) {
    return step->imm.resource.space == IR_GROUP_SHARED ? &executor->scratch->buffers[step->imm.resource.unit]
                                                       : &executor->bound->units[step->imm.resource.unit];
}

/* Returns the lanes that may write: those that are active and, in a pixel shader, still cover a sample. That leaves out
 * helper pixels and discarded ones. */
ALWAYS_INLINE LaneSet find_writers(const Executor *executor) {
    if (!executor->bound->program->shades_pixels) return executor->active;
    LaneSet lanes = {0};
    for (uint32_t sample = 0; sample < executor->draw->setup->samples; sample++)
        UNROLL for (size_t i = 0; i < COUNT_OF(lanes.words); i++) {
            lanes.words[i] |= executor->pixels.coverage[sample].words[i] & executor->active.words[i];
        }
    return lanes;
}

/* The group-shared variables of all the thread groups that the worker is running. */
typedef struct {
    uint32_t *words;
    uint32_t word_count;
} SharedMemory;

ALWAYS_INLINE SharedMemory shared_memory_of(const Executor *executor) {
    const TextureUnit *unit = &executor->scratch->buffers[SCRATCH_SHARED];
    return (SharedMemory){(uint32_t *)unit->texels, unit->element_count * unit->stride / 4};
}

/* One vector of a BatchAddresses. */
typedef struct {
    VUint offset, room;
} BufferAddress;

ALWAYS_INLINE BufferAddress address_in_raw(uint32_t count, uint32_t stride, VUint address) {
    uint32_t size = count * stride & ~3u;
    VUint offset = address & ~3u, is_inside = (VUint)(offset < size);
    return (BufferAddress){offset & is_inside, (size - offset) & is_inside};
}

/* Finds and bounds-checks the byte `address` within an element of a typed or structured buffer. */
ALWAYS_INLINE BufferAddress address_in_element(uint32_t count, uint32_t stride, VUint element, VUint address) {
    VUint within = address & ~3u, is_inside = (VUint)((element < count) & (within < stride));
    return (BufferAddress){(element * stride + within) & is_inside, (stride - within) & is_inside};
}

ALWAYS_INLINE bool has_format(const KernelStep *step) { return step->imm.resource.dimension < IR_RAW_BUFFER; }

/* Whether a texel is exactly four 8-bit UNORM channels, none of them sRGB. */
ALWAYS_INLINE bool has_four_bytes(const TextureUnit *unit) {
    return unit->has_byte_channels && unit->texel_bytes == 4 && !unit->srgb &&
           unit->channels[0].bits + unit->channels[1].bits + unit->channels[2].bits + unit->channels[3].bits == 32;
}

/* Whether each group of four lanes addresses four consecutive words. */
ALWAYS_INLINE bool fills_quads(VUint offsets) {
    return !v_any(offsets - V_SPREAD(offsets, 0) != ((VUint)V_LANE_NUMBERS & 3) * 4);
}

/* Gathers one word for each lane. Neighbouring compute threads mostly read four words in a row, and neighbouring pixels
 * two, and those take fewer loads. */
MAY_RACE ALWAYS_INLINE VUint load_word(const uint8_t *bytes, const VUint *offsets) {
    const uint32_t *at = (const uint32_t *)offsets;
    Quad quads[QUADS];
    if (fills_quads(*offsets)) {
        UNROLL for (uint32_t i = 0; i < QUADS; i++) quads[i] = quad_load(bytes + at[4 * i]);
    } else if (!v_any(*offsets - V_SHUFFLE(*offsets, *offsets, 0, 0, 2, 2) != ((VUint)V_LANE_NUMBERS & 1) * 4)) {
        UNROLL for (uint32_t i = 0; i < QUADS; i++) quads[i] = load_two_pairs(bytes + at[4 * i], bytes + at[4 * i + 2]);
    } else {
        return v_gather_at(bytes, offsets);
    }
    return v_join(quads);
}

/* Turns a step's address operands into offsets, and checks them against the resource's bounds. */
KERNEL_ABI void PER_ISA(find_addresses)(BatchAddresses *addresses, const KernelStep *step, const Executor *executor,
                                        const TextureUnit *unit);
