/* A block of pixels that is not much minified reads from one window of 8 by 8 texels. With AVX-512, loading the window
 * whole and permuting it costs a third as much as gathering. Narrower vectors gain nothing by it. */
#pragma once
#include "kernels/simd/sampling/sample.h"

#if LANES == 16
enum { WINDOW = 8 };

typedef struct {
    VInt (*fixed)[VECTORS];       /* Where to put the coordinates, whose low bytes are the fractions. */
    VUint places[VECTORS];        /* Of each lane's upper left texel in its window: x and y, in 16 bits each. */
    uint16_t corners[VECTORS][2]; /* x and y. */
    uint32_t layer_offsets[VECTORS];
    uint32_t vectors; /* Those that fit. */
    bool is_low;      /* Whether all read only the upper half. */
    bool blends[2];   /* False if no lane has a fraction across, or down. */
} Windows;

/* x and y share a lane, 16 bits each. This says which lanes have the least of each: in a block, one of its corners, and
 * most likely the same in every block. A wrong guess only makes the windows fail. */
ALWAYS_INLINE __m512i guess_least_lanes(const Lookup *lookup) {
    uint32_t vector = (uint32_t)__builtin_ctz(lookup->vectors), halves = 1 << 16;
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
        const float *lanes = (const float *)&lookup->coordinates[axis][vector];
        halves += 2 * ((lanes[5] < lanes[0] ? 5u : 0) + (lanes[10] < lanes[0] ? 10u : 0)) << 16 * axis;
    }
    return (__m512i)v_uint(halves);
}

/* The places mean nothing unless the coordinates fit in 16 bits. A linear filter needs the next texel too. */
ALWAYS_INLINE bool fits(VUint places, VUint fixed, bool is_linear) {
    return !_mm512_cmpgt_epu16_mask((__m512i)(places | (fixed & 0xff000000)),
                                    _mm512_set1_epi16((int16_t)(WINDOW - 1 - is_linear)));
}

/* Windows lie inside the level, where only wrapping differs from the other address modes. */
ALWAYS_INLINE void find_windows(Windows *windows, const Lookup *lookup, const int32_t size[2], bool wraps) {
    const VFloat *coordinates[2] = {lookup->coordinates[0], lookup->coordinates[1]};
    const float scale[2] = {(float)(size[0] * FRACTION_ONE), (float)(size[1] * FRACTION_ONE)};
    __m512i last_corner = _mm512_set1_epi32((size[0] - WINDOW) | (size[1] - WINDOW) << 16),
            furthest = _mm512_setzero_si512();
    uint32_t half = lookup->has_linear ? FRACTION_ONE / 2 : 0;
    VUint any[2] = {0};
    __m512i least_lanes = guess_least_lanes(lookup);
    FOR_EACH_BIT (vector, lookup->vectors) {
        VUint fixed[2];
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VFloat u = coordinates[axis][vector];
            any[axis] |= fixed[axis] = (VUint)v_round_to_int((wraps ? u - v_floor(u) : u) * scale[axis]) - half;
            windows->fixed[axis][vector] = (VInt)fixed[axis];
        }
        VUint texels = fixed[0] >> FRACTION_BITS | (fixed[1] << (16 - FRACTION_BITS) & 0xffff0000);
        __m512i corner = _mm512_min_epu16(_mm512_permutexvar_epi16(least_lanes, (__m512i)texels), last_corner);
        __m512i local = _mm512_sub_epi16((__m512i)texels, corner);
        memcpy(windows->corners[vector], &corner, sizeof windows->corners[vector]);
        windows->places[vector] = (VUint)local;
        windows->layer_offsets[vector] = 0;
        furthest = _mm512_max_epu16(furthest, local);
    }
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) windows->blends[axis] = half && v_any((any[axis] & 0xff) != 0);
    windows->vectors = lookup->vectors;
    windows->is_low = !v_any((VUint)furthest >= (WINDOW / 2u - windows->blends[1]) << 16);
    if (fits((VUint)furthest, any[0] | any[1], half)) return;
    FOR_EACH_BIT (vector, lookup->vectors)
        windows->vectors ^= (uint32_t)!fits(windows->places[vector],
                                            (VUint)(windows->fixed[0][vector] | windows->fixed[1][vector]), half)
                            << vector;
}

ALWAYS_INLINE __m512i load_two_rows(const uint8_t *upper, size_t pitch) {
    __m512i first = _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)upper));
    return _mm512_inserti64x4(first, _mm256_loadu_si256((const __m256i *)(upper + pitch)), 1);
}

ALWAYS_INLINE VUint pick(const __m512i rows[WINDOW / 2], VUint places, VInt is_in_lower_half) {
    return v_choose_bits(is_in_lower_half, (VUint)_mm512_permutex2var_epi32(rows[2], (__m512i)places, rows[3]),
                         (VUint)_mm512_permutex2var_epi32(rows[0], (__m512i)places, rows[1]));
}

/* A guess from one vector's diagonal, which spares most lookups that would fail the trouble of trying. */
ALWAYS_INLINE bool looks_close(const Lookup *lookup, const int32_t size[2]) {
    uint32_t vector = (uint32_t)__builtin_ctz(lookup->vectors);
    bool is_close = true;
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
        const float *lanes = (const float *)&lookup->coordinates[axis][vector];
        is_close &= size[axis] >= WINDOW && __builtin_fabsf(lanes[15] - lanes[0]) * (float)size[axis] < WINDOW - 1.7f;
    }
    return is_close;
}

/* For a lookup with one level. Returns false if no vector fits. */
ALWAYS_INLINE bool open_windows(Windows *windows, const Lookup *lookup) {
    const TextureUnit *unit = lookup->unit;
    const int32_t size[2] = {unit->layout->size[0][lookup->only_level], unit->layout->size[1][lookup->only_level]};
    bool wraps = mode_of(lookup, 0) == ADDRESS_WRAP;
    if (!lookup->is_plain || wraps != (mode_of(lookup, 1) == ADDRESS_WRAP) || !looks_close(lookup, size)) return false;
    if (wraps)
        find_windows(windows, lookup, size, true);
    else
        find_windows(windows, lookup, size, false);
    FOR_EACH_BIT (vector, lookup->has_layers ? windows->vectors : 0) {
        VInt offsets = lookup->layer_offsets[vector];
        windows->layer_offsets[vector] = (uint32_t)offsets[0];
        windows->vectors ^= (uint32_t)v_any(offsets != offsets[0]) << vector;
    }
    return windows->vectors;
}

/* The level that windows are read from. */
typedef struct {
    const uint8_t *texels;
    size_t pitch;
} WindowSource;

ALWAYS_INLINE WindowSource window_source(const Lookup *lookup) {
    const TextureLayout *layout = lookup->unit->layout;
    return (WindowSource){lookup->unit->texels + layout->offset[lookup->only_level],
                          (size_t)layout->row_pitch[lookup->only_level]};
}

ALWAYS_INLINE const uint8_t *window_corner(const Windows *windows, WindowSource source, size_t vector,
                                           size_t texel_bytes) {
    size_t x = windows->corners[vector][0];
    const uint8_t *corner =
        source.texels + windows->layer_offsets[vector] + x * texel_bytes + windows->corners[vector][1] * source.pitch;
    /* Pictures are mostly read as they are drawn, from left to right, and no hardware follows so many rows. */
    UNROLL for (size_t i = 0; i < DIVIDE_UP(texel_bytes, 4); i++)
        __builtin_prefetch(corner + (x / 4 * DIVIDE_UP(texel_bytes, 4) + i) % 4 * source.pitch + 2 * CACHE_LINE);
    return corner;
}

/* Gives each lane's texel, and those of its neighbours that are wanted, in the order of a footprint. */
ALWAYS_INLINE void pick_square(VUint words[4], const __m512i rows[WINDOW / 2], VUint coordinates, bool across,
                               bool down, bool is_low) {
    VUint places = (VUint)_mm512_madd_epi16((__m512i)coordinates, _mm512_set1_epi32(WINDOW << 16 | 1));
    UNROLL for (uint32_t row = 0; row <= down; row++) {
        VUint left = places + row * WINDOW;
        VInt is_in_lower_half = is_low ? v_int(0) : (left & WINDOW * WINDOW / 2) != 0;
        UNROLL for (uint32_t column = 0; column <= across; column++) words[2 * row + column] =
            pick(rows, left + column, is_in_lower_half);
    }
}
#endif
