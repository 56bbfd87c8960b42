/* Gathers from plain loads. The gather instructions are slower on AMD, and on Intel since the Downfall microcode. */
#pragma once

typedef uint64_t WordPairs __attribute__((vector_size(16)));

/* The offsets go through memory: that is cheaper than taking a vector apart, which compilers prefer. */
typedef union {
    VUint vector;
    uint32_t lanes[LANES];
} Spilled;
#define V_SPILL(name, v) \
    Spilled name = {v}; \
    __asm__("" : "+m"(name))

ALWAYS_INLINE VUint v_gather_at(const uint8_t *base, const VUint *offsets) {
    Quad quads[QUADS];
    UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) {
        const uint32_t *lane = (const uint32_t *)offsets + 4 * quad;
        quads[quad] = (Quad){word_load(base + lane[0]), word_load(base + lane[1]), word_load(base + lane[2]),
                             word_load(base + lane[3])};
    }
    return v_join(quads);
}

ALWAYS_INLINE VUint v_gather(const uint8_t *base, VUint offsets) {
    V_SPILL(spilled, offsets);
    return v_gather_at(base, &spilled.vector);
}

ALWAYS_INLINE Quad load_two_pairs(const uint8_t *first, const uint8_t *second) {
    uint64_t low, high;
    memcpy(&low, first, sizeof low);
    memcpy(&high, second, sizeof high);
    return (Quad)(WordPairs){low, high};
}

ALWAYS_INLINE void v_gather_pairs_at(const uint8_t *base, const VUint *offsets, VUint *first, VUint *second) {
    Quad low[QUADS], high[QUADS];
    UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) {
        const uint32_t *lane = (const uint32_t *)offsets + 4 * quad;
        low[quad] = load_two_pairs(base + lane[0], base + lane[1]);
        high[quad] = load_two_pairs(base + lane[2], base + lane[3]);
    }
    VFloat a = (VFloat)v_join(low), b = (VFloat)v_join(high);
    *first = (VUint)V_SHUFFLE(a, b, 0, 2, 4, 6);
    *second = (VUint)V_SHUFFLE(a, b, 1, 3, 5, 7);
}
