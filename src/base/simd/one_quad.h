/* The primitives that instruction sets with four lanes share. */
#pragma once

ALWAYS_INLINE VUint v_join(const Quad quads[QUADS]) { return quads[0]; }
ALWAYS_INLINE void v_split(VUint v, Quad quads[QUADS]) { quads[0] = v; }
ALWAYS_INLINE VUint v_repeat(Quad quad) { return quad; }

ALWAYS_INLINE VUint v_expand(const void *words) { return v_uint(word_load(words)); }
ALWAYS_INLINE VShort v_twice(VInt v) { return (VShort)((v & 0xff) | (v & 0xff) << 16); }
ALWAYS_INLINE VUint v_triple_byte(VUint v, uint32_t i) { return (v >> i % 2 * 8 & 0xffu << i / 2 * 16) * 3; }
ALWAYS_INLINE VShort v_twice_high(VInt v) { return v_twice(v) << 8; }

ALWAYS_INLINE VInt v_pick(VInt v, VInt lanes) { return (VInt){v[lanes[0]], v[lanes[1]], v[lanes[2]], v[lanes[3]]}; }

ALWAYS_INLINE VInt v_lookup(const int32_t *table, VInt indices) {
    return (VInt){table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
}

ALWAYS_INLINE void v_compress(void *to, VUint v, uint32_t bits) {
    uint32_t *next = to;
    UNROLL for (uint32_t lane = 0; lane < LANES; lane++) {
        *next = v[lane];
        next += bits >> lane & 1;
    }
}

#include "base/simd/gather.h"
#include "base/simd/without_masks.h"
