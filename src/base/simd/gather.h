/* Gathers, built from ordinary loads. The processors' gather instructions are slower than this on AMD, and on Intel too
 * with the microcode that mitigates Downfall. */
#pragma once

typedef uint64_t WordPairs __attribute__((vector_size(16)));

/* V_SPILL declares a Spilled and forces it into memory, so that its lanes are read with scalar loads. That is cheaper
 * than the extraction from a register that C compilers would choose. */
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

/* Loads 64 bits from each of two addresses. */
ALWAYS_INLINE Quad load_two_pairs(const uint8_t *first, const uint8_t *second) {
    uint64_t low;
    memcpy(&low, first, sizeof low);
    WordPairs pairs = {low, 0};
#if defined(__AVX__) && !SANITIZED
    /* One vmovhps loads the second pair, where C compilers would use a load and a shuffle. */
    __asm__("vmovhps %1, %0, %0" : "+v"(pairs) : "m"(*(const uint8_t(*)[8])second));
#else
    memcpy(&low, second, sizeof low);
    pairs[1] = low;
#endif
    return (Quad)pairs;
}

/* Loads two neighbouring offsets with one instruction, because a gather's speed is limited by its number of loads. */
ALWAYS_INLINE void load_two_offsets(size_t to[2], const uint32_t *from) {
#if defined(__x86_64__) || defined(__aarch64__)
    uint64_t both;
    memcpy(&both, from, sizeof both);
    __asm__("" : "+r"(both));
    to[0] = (uint32_t)both;
    to[1] = both >> 32;
#else
    to[0] = from[0];
    to[1] = from[1];
#endif
}

/* Splits pairs of words into a vector of the first words and a vector of the second words. */
ALWAYS_INLINE void split_pairs(const Quad low[QUADS], const Quad high[QUADS], VUint *first, VUint *second) {
    VFloat a = (VFloat)v_join(low), b = (VFloat)v_join(high);
    *first = (VUint)V_SHUFFLE(a, b, 0, 2, 4, 6);
    *second = (VUint)V_SHUFFLE(a, b, 1, 3, 5, 7);
}

/* Gathers 64 bits for each lane. The lanes' offsets lie `step` words apart in `offsets`. */
ALWAYS_INLINE void v_gather_pairs_by(const uint8_t *base, const uint32_t *offsets, uint32_t step, VUint *first,
                                     VUint *second) {
    Quad halves[2][QUADS];
    UNROLL for (uint32_t i = 0; i < 2 * QUADS; i++) {
        size_t at[2] = {offsets[2 * i * step], offsets[(2 * i + 1) * step]};
        if (step == 1) load_two_offsets(at, offsets + 2 * i);
        halves[i % 2][i / 2] = load_two_pairs(base + at[0], base + at[1]);
    }
    split_pairs(halves[0], halves[1], first, second);
}

ALWAYS_INLINE void v_gather_pairs_at(const uint8_t *base, const VUint *offsets, VUint *first, VUint *second) {
    v_gather_pairs_by(base, (const uint32_t *)offsets, 1, first, second);
}

/* Gathers 2 by 2 words for each lane: a pair from `upper` and a pair from `lower`, at the same offset. */
ALWAYS_INLINE void v_gather_squares_at(const uint8_t *upper, const uint8_t *lower, const VUint *offsets,
                                       VUint words[4]) {
    Quad halves[4][QUADS];
    UNROLL for (uint32_t i = 0; i < 2 * QUADS; i++) {
        size_t lane[2];
        load_two_offsets(lane, (const uint32_t *)offsets + 2 * i);

        halves[i % 2][i / 2] = load_two_pairs(upper + lane[0], upper + lane[1]);
        halves[2 + i % 2][i / 2] = load_two_pairs(lower + lane[0], lower + lane[1]);
    }
    split_pairs(halves[0], halves[1], &words[0], &words[1]);
    split_pairs(halves[2], halves[3], &words[2], &words[3]);
}
