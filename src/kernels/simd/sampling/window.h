/* A shortcut for reading texels with AVX-512. Unless the texture is much minified, all 16 pixels of a block read from
 * one "window" of 8 by 8 texels. Loading the whole window into registers and permuting it costs a third as much as
 * gathering the texels. Narrower vectors gain nothing by it. */
#pragma once
#include "kernels/simd/sampling/sample.h"

#if LANES == 16
enum { WINDOW = 8 };

/* For each vector of a batch, the window of 8 by 8 texels that it reads from. */
typedef struct {
    VInt (*fixed)[VECTORS];   /* Receives u and v in fixed-point texels. Their low bytes are the bilinear weights. */
    VUint positions[VECTORS]; /* x and y of each lane's upper left texel within the window, in 16 bits each. */
    uint16_t origins[VECTORS][2]; /* x and y of the window's upper left texel within the mip level. */
    uint32_t layer_offsets[VECTORS];
    uint32_t vectors;     /* A bit for each vector whose footprints all fit its window. */
    bool uses_upper_half; /* No lane reads from the lower four rows of its window. */
    bool blends[2];       /* By axis, whether any lane has a bilinear weight. */
} TexelWindows;

/* Guesses which lanes of a block have the least x and the least y, where its window starts. Returns the indices for a
 * 16-bit permutation that picks them. Each is at a corner of the block, most likely the same one in every block, so
 * only the first vector is examined: lane 5 is its upper right and lane 10 its lower left. A wrong guess only makes the
 * windows fail to fit. */
ALWAYS_INLINE __m512i guess_least_lanes(const Lookup *lookup) {
    uint32_t vector = (uint32_t)__builtin_ctz(lookup->vectors), halves = 1 << 16;
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
        const float *lanes = (const float *)&lookup->coordinates[axis][vector];
        halves += 2 * ((lanes[5] < lanes[0] ? 5u : 0) + (lanes[10] < lanes[0] ? 10u : 0)) << 16 * axis;
    }
    return (__m512i)v_uint(halves);
}

/* Whether all lanes' footprints lie inside the window. A linear filter needs room for the next texel too. A coordinate
 * that overflows 16 bits of texels has no true position, and so fails. */
ALWAYS_INLINE bool fits(VUint positions, VUint fixed, bool is_linear) {
    return !_mm512_cmpgt_epu16_mask((__m512i)(positions | (fixed & 0xff000000)),
                                    _mm512_set1_epi16((int16_t)(WINDOW - 1 - is_linear)));
}

/* Positions each vector's window, and finds which vectors fit. A window lies wholly inside the mip level, where only
 * wrapping differs from the other address modes. */
ALWAYS_INLINE void find_windows(TexelWindows *windows, const Lookup *lookup, const int32_t size[2], bool wraps) {
    const VFloat *coordinates[2] = {lookup->coordinates[0], lookup->coordinates[1]};
    const float scale[2] = {(float)(size[0] * FRACTION_ONE), (float)(size[1] * FRACTION_ONE)};
    __m512i last_origin = _mm512_set1_epi32((size[0] - WINDOW) | (size[1] - WINDOW) << 16),
            furthest = _mm512_setzero_si512();
    uint32_t half = lookup->has_linear ? FRACTION_ONE / 2 : 0;
    VUint any[2] = {0};
    __m512i least_lanes = guess_least_lanes(lookup);

    FOR_EACH_BIT (vector, lookup->vectors) {
        VUint fixed[2];
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VFloat u = coordinates[axis][vector];
            fixed[axis] = (VUint)v_round_to_int((wraps ? u - v_floor(u) : u) * scale[axis]) - half;
            any[axis] |= fixed[axis];
            windows->fixed[axis][vector] = (VInt)fixed[axis];
        }

        /* From here on, x and y share a lane, with 16 bits each. */
        VUint texels = fixed[0] >> FRACTION_BITS | (fixed[1] << (16 - FRACTION_BITS) & 0xffff0000);
        __m512i origin = _mm512_min_epu16(_mm512_permutexvar_epi16(least_lanes, (__m512i)texels), last_origin);
        __m512i local = _mm512_sub_epi16((__m512i)texels, origin);
        memcpy(windows->origins[vector], &origin, sizeof windows->origins[vector]);
        windows->positions[vector] = (VUint)local;
        windows->layer_offsets[vector] = 0;
        furthest = _mm512_max_epu16(furthest, local);
    }

    UNROLL for (uint32_t axis = 0; axis < 2; axis++) windows->blends[axis] = half && v_any((any[axis] & 0xff) != 0);
    windows->vectors = lookup->vectors;
    windows->uses_upper_half = !v_any((VUint)furthest >= (WINDOW / 2u - windows->blends[1]) << 16);

    /* Usually every vector fits, which one test of the batch's furthest texel shows. */
    if (fits((VUint)furthest, any[0] | any[1], half)) return;
    FOR_EACH_BIT (vector, lookup->vectors)
        windows->vectors ^= (uint32_t)!fits(windows->positions[vector],
                                            (VUint)(windows->fixed[0][vector] | windows->fixed[1][vector]), half)
                            << vector;
}

ALWAYS_INLINE __m512i load_two_rows(const uint8_t *upper, size_t pitch) {
    __m512i first = _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)upper));
    return _mm512_inserti64x4(first, _mm256_loadu_si256((const __m256i *)(upper + pitch)), 1);
}

/* Takes one texel for each lane from a window, whose rows are two to a register. */
ALWAYS_INLINE VUint pick(const __m512i rows[WINDOW / 2], VUint positions, VInt is_in_lower_half) {
    return v_choose_bits(is_in_lower_half, (VUint)_mm512_permutex2var_epi32(rows[2], (__m512i)positions, rows[3]),
                         (VUint)_mm512_permutex2var_epi32(rows[0], (__m512i)positions, rows[1]));
}

/* Guesses from the diagonal of the first vector whether windows will fit. That spares most minified lookups the cost of
 * trying. */
ALWAYS_INLINE bool looks_close(const Lookup *lookup, const int32_t size[2]) {
    uint32_t vector = (uint32_t)__builtin_ctz(lookup->vectors);
    bool is_close = true;
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
        const float *lanes = (const float *)&lookup->coordinates[axis][vector];
        is_close &= size[axis] >= WINDOW && __builtin_fabsf(lanes[15] - lanes[0]) * (float)size[axis] < WINDOW - 1.7f;
    }
    return is_close;
}

/* Moves the windows of a compressed texture into the pages of the BlockCache that hold their upper left texels, and
 * drops those whose footprints reach beyond that page. */
KERNEL_ABI void PER_ISA(locate_windows)(TexelWindows *windows, const Lookup *lookup);

/* Finds the windows of a lookup that reads one mip level. Returns false if no vector fits. */
ALWAYS_INLINE bool open_windows(TexelWindows *windows, const Lookup *lookup) {
    const TextureUnit *unit = lookup->unit;
    const int32_t size[2] = {unit->layout->size[0][lookup->only_level], unit->layout->size[1][lookup->only_level]};
    bool wraps = mode_of(lookup, 0) == ADDRESS_WRAP;
    if (!lookup->is_plain || lookup->is_volume || wraps != (mode_of(lookup, 1) == ADDRESS_WRAP) ||
        !looks_close(lookup, size))
        return false;
    if (wraps)
        find_windows(windows, lookup, size, true);
    else
        find_windows(windows, lookup, size, false);

    /* A vector whose lanes read different layers or faces has no window. */
    FOR_EACH_BIT (vector, lookup->has_layers ? windows->vectors : 0) {
        VInt offsets = lookup->layer_offsets[vector];
        windows->layer_offsets[vector] = (uint32_t)offsets[0];
        windows->vectors ^= (uint32_t)v_any(offsets != offsets[0]) << vector;
    }
    if (lookup->cache && windows->vectors) PER_ISA(locate_windows)(windows, lookup);
    return windows->vectors;
}

/* The mip level that the windows are read from. */
typedef struct {
    const uint8_t *texels;
    size_t pitch;
} WindowSource;

ALWAYS_INLINE WindowSource window_source(const Lookup *lookup) {
    const TextureLayout *layout = lookup->unit->layout;
    if (lookup->cache) return (WindowSource){lookup->texels, cache_pitch(lookup->unit)};
    return (WindowSource){lookup->unit->texels + layout->offset[lookup->only_level],
                          (size_t)layout->row_pitch[lookup->only_level]};
}

/* Returns the address of the upper left texel of a vector's window. */
ALWAYS_INLINE const uint8_t *window_origin(const TexelWindows *windows, WindowSource source, size_t vector,
                                           size_t texel_bytes) {
    size_t x = windows->origins[vector][0];
    const uint8_t *origin =
        source.texels + windows->layer_offsets[vector] + x * texel_bytes + windows->origins[vector][1] * source.pitch;

    /* Textures are mostly read from left to right, as pixels are drawn, but hardware prefetchers don't follow so many
     * rows at once. Neighbouring windows take turns at the rows. */
    UNROLL for (size_t i = 0; i < DIVIDE_UP(texel_bytes, 4); i++) {
        __builtin_prefetch(origin + (x / 4 * DIVIDE_UP(texel_bytes, 4) + i) % 4 * source.pitch + 2 * CACHE_LINE);
    }
    return origin;
}

/* Takes each lane's footprint from a window. The right and the lower texels are left out unless `across` and `down` ask
 * for them. */
ALWAYS_INLINE void pick_footprint(VUint words[4], const __m512i rows[WINDOW / 2], VUint coordinates, bool across,
                                  bool down, bool uses_upper_half) {
    VUint positions = (VUint)_mm512_madd_epi16((__m512i)coordinates, _mm512_set1_epi32(WINDOW << 16 | 1));
    UNROLL for (uint32_t row = 0; row <= down; row++) {
        VUint left = positions + row * WINDOW;
        VInt is_in_lower_half = uses_upper_half ? v_int(0) : (left & WINDOW * WINDOW / 2) != 0;
        UNROLL for (uint32_t column = 0; column <= across; column++) {
            words[2 * row + column] = pick(rows, left + column, is_in_lower_half);
        }
    }
}
#endif
