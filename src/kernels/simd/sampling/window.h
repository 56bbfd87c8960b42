/* A shortcut for reading texels with AVX2 and AVX-512. Unless the texture is much minified, all pixels of a vector read
 * from one "window" of texels: 8 by 4 with AVX2, and 8 by 8 with AVX-512. Loading the whole window into four registers
 * and permuting them costs much less than a load for each lane. */
#pragma once
#include "kernels/simd/sampling/sample.h"

#if LANES > 4
enum {
    WINDOW = 8,
    WINDOW_REGISTERS = 4,
    ROWS_IN_REGISTER = LANES / WINDOW,
    WINDOW_ROWS = WINDOW_REGISTERS * ROWS_IN_REGISTER
};

/* The lanes at the upper right and the lower left corner of a vector's pixels. */
enum { UPPER_RIGHT_LANE = 5, LOWER_LEFT_LANE = LANES - 6 };

/* A position has x and y in 16 bits each. These take the lesser or the greater of both at once. */
#if LANES == 16
ALWAYS_INLINE VUint least_position(VUint a, VUint b) { return (VUint)_mm512_min_epu16((__m512i)a, (__m512i)b); }
ALWAYS_INLINE VUint greatest_position(VUint a, VUint b) { return (VUint)_mm512_max_epu16((__m512i)a, (__m512i)b); }
#else
ALWAYS_INLINE VUint least_position(VUint a, VUint b) { return (VUint)_mm256_min_epu16((__m256i)a, (__m256i)b); }
ALWAYS_INLINE VUint greatest_position(VUint a, VUint b) { return (VUint)_mm256_max_epu16((__m256i)a, (__m256i)b); }
#endif

ALWAYS_INLINE bool any_beyond(VUint positions, uint32_t last) {
    return v_any(greatest_position(positions, v_uint(last)) != last);
}

/* For each vector of a batch, the window that it reads from. */
typedef struct {
    VInt (*fixed)[VECTORS];   /* Receives u and v in fixed-point texels. Their low bytes are the bilinear weights. */
    VUint positions[VECTORS]; /* The position of each lane's upper left texel within the window. */
    /* The position of the window within the mip level, and its layer. Both arrays can be loaded as whole vectors. */
    uint32_t origins[MAX_LANES], layer_offsets[MAX_LANES];
    uint32_t vectors;     /* A bit for each vector whose footprints all fit its window. */
    bool uses_upper_half; /* All footprints lie in their windows' upper halves, or with AVX2 at least start there. */
    bool blends[2];       /* By axis, whether any lane has a bilinear weight. */
} TexelWindows;

/* Guesses which lane has the least x, or the least y, where a window starts. It is at a corner of the vector's pixels,
 * and most likely the same one in every vector, so only the first is examined. A wrong guess only makes the windows
 * fail to fit. */
ALWAYS_INLINE int32_t guess_least_lane(const Lookup *lookup, uint32_t axis) {
    const float *lanes = (const float *)&lookup->coordinates[axis][__builtin_ctz(lookup->vectors)];
    return (lanes[UPPER_RIGHT_LANE] < lanes[0] ? UPPER_RIGHT_LANE : 0) +
           (lanes[LOWER_LEFT_LANE] < lanes[0] ? LOWER_LEFT_LANE : 0);
}

/* Gives every lane the x of one lane and the y of another. */
ALWAYS_INLINE VUint spread_position(VUint positions, int32_t x_lane, int32_t y_lane) {
#if LANES == 16
    return (VUint)_mm512_permutexvar_epi16((__m512i)v_int(2 * x_lane | (2 * y_lane + 1) << 16), (__m512i)positions);
#else
    return (VUint)_mm256_blend_epi16((__m256i)v_pick((VInt)positions, v_int(x_lane)),
                                     (__m256i)v_pick((VInt)positions, v_int(y_lane)), 0xaa);
#endif
}

/* Whether all lanes' footprints lie inside the window. A linear filter needs room for the next texel too. A coordinate
 * that overflows 16 bits of texels has no true position, and so fails. */
ALWAYS_INLINE bool fits(VUint positions, VUint fixed, bool is_linear) {
    return !any_beyond(positions | (fixed & 0xff000000), (WINDOW - 1u - is_linear) | (WINDOW_ROWS - 1u - is_linear)
                                                                                         << 16);
}

/* Positions each vector's window, and finds which vectors fit. A window lies wholly inside the mip level, where only
 * wrapping differs from the other address modes. */
ALWAYS_INLINE void find_windows(TexelWindows *windows, const Lookup *lookup, const int32_t size[2], bool wraps) {
    const VFloat *coordinates[2] = {lookup->coordinates[0], lookup->coordinates[1]};
    const float scale[2] = {(float)(size[0] * FRACTION_ONE), (float)(size[1] * FRACTION_ONE)};
    const VUint last_origin = (VUint)v_int((size[0] - WINDOW) | (size[1] - WINDOW_ROWS) << 16);
    uint32_t half = lookup->has_linear ? FRACTION_ONE / 2 : 0;
    VUint any[2] = {0}, furthest = v_uint(0);
    const int32_t x_lane = guess_least_lane(lookup, 0), y_lane = guess_least_lane(lookup, 1);

    FOR_EACH_BIT (vector, lookup->vectors) {
        VUint fixed[2];
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VFloat u = coordinates[axis][vector];
            fixed[axis] = (VUint)v_round_to_int((wraps ? u - v_floor(u) : u) * scale[axis]) - half;
            any[axis] |= fixed[axis];
            windows->fixed[axis][vector] = (VInt)fixed[axis];
        }

        VUint texels = fixed[0] >> FRACTION_BITS | (fixed[1] << (16 - FRACTION_BITS) & 0xffff0000);
        VUint origin = least_position(spread_position(texels, x_lane, y_lane), last_origin);
        VUint local = (VUint)((VShort)texels - (VShort)origin);
        windows->origins[vector] = origin[0];
        windows->positions[vector] = local;
        furthest = greatest_position(furthest, local);
    }
    memset(windows->layer_offsets, 0, sizeof windows->layer_offsets);

    UNROLL for (uint32_t axis = 0; axis < 2; axis++) windows->blends[axis] = half && v_any((any[axis] & 0xff) != 0);
    windows->vectors = lookup->vectors;
    windows->uses_upper_half = !v_any(furthest >= (WINDOW_ROWS / 2u - (LANES == 16 && windows->blends[1])) << 16);

    /* Usually every vector fits, which one test of the batch's furthest texel shows. */
    if (fits(furthest, any[0] | any[1], half)) return;
    FOR_EACH_BIT (vector, lookup->vectors)
        windows->vectors ^= (uint32_t)!fits(windows->positions[vector],
                                            (VUint)(windows->fixed[0][vector] | windows->fixed[1][vector]), half)
                            << vector;
}

/* Guesses from the diagonals of the first vector whether windows will fit. That spares most minified lookups the cost
 * of trying. */
ALWAYS_INLINE bool looks_close(const Lookup *lookup, const int32_t size[2]) {
    uint32_t vector = (uint32_t)__builtin_ctz(lookup->vectors);
    bool is_close = true;
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
        const float *lanes = (const float *)&lookup->coordinates[axis][vector];
        int32_t side = axis ? WINDOW_ROWS : WINDOW;
        float falling = __builtin_fabsf(lanes[LANES - 1] - lanes[0]),
              rising = __builtin_fabsf(lanes[UPPER_RIGHT_LANE] - lanes[LOWER_LEFT_LANE]);
        is_close &= size[axis] >= side && MAX(falling, rising) * (float)size[axis] < (float)side - 1.9f;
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
    size_t x = windows->origins[vector] & 0xffff, y = windows->origins[vector] >> 16;
    const uint8_t *origin = source.texels + windows->layer_offsets[vector] + x * texel_bytes + y * source.pitch;

    /* Textures are mostly read from left to right, as pixels are drawn, but hardware prefetchers don't follow so many
     * rows at once. Neighbouring windows take turns at the rows. */
    UNROLL for (size_t i = 0; i < DIVIDE_UP(texel_bytes, 4); i++) {
        __builtin_prefetch(origin + (x / 4 * DIVIDE_UP(texel_bytes, 4) + i) % 4 * source.pitch + 2 * CACHE_LINE);
    }
    return origin;
}

/* Loads one register of a window, with one 32-bit word of each texel in each lane. */
ALWAYS_INLINE VUint load_window_rows(const uint8_t *upper, size_t pitch, size_t texel_bytes, int32_t word) {
#if LANES == 16
    const uint8_t *lower = upper + pitch;
    if (texel_bytes == 1) return (VUint)_mm512_cvtepu8_epi32((__m128i)load_two_pairs(upper, lower));
    if (texel_bytes == 2)
        return (VUint)_mm512_cvtepu16_epi32(_mm256_set_m128i((__m128i)quad_load(lower), (__m128i)quad_load(upper)));
    if (texel_bytes == 4)
        return (VUint)_mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)upper)),
                                         _mm256_loadu_si256((const __m256i *)lower), 1);
    return (VUint)_mm512_permutex2var_epi32((__m512i)v_load(upper), (__m512i)(2 * V_LANE_NUMBERS + word),
                                            (__m512i)v_load(lower));
#else
    (void)pitch, (void)word;
    if (texel_bytes == 1) return (VUint)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)upper));
    return texel_bytes == 2 ? (VUint)_mm256_cvtepu16_epi32((__m128i)quad_load(upper)) : v_load(upper);
#endif
}

/* Takes for each lane the texel that lies `column` and `row` on from `index`, for a footprint of `rows` rows. */
ALWAYS_INLINE VUint pick_texel(const VUint window[WINDOW_REGISTERS], VUint index, uint32_t column, uint32_t row,
                               uint32_t rows, bool uses_upper_half) {
#if LANES == 16
    (void)rows;
    __m512i moved = (__m512i)(index + row * WINDOW + column);
    VUint upper = (VUint)_mm512_permutex2var_epi32((__m512i)window[0], moved, (__m512i)window[1]);
    if (uses_upper_half) return upper;
    return v_choose_bits(((index + row * WINDOW) & 2 * LANES) != 0,
                         (VUint)_mm512_permutex2var_epi32((__m512i)window[2], moved, (__m512i)window[3]), upper);
#else
    /* Each row is permuted once, for both rows of the footprint. */
    VInt x = (VInt)(index + column);
    VUint texel = (VUint)v_pick((VInt)window[row], x);
    const uint32_t last_start = uses_upper_half ? 1 : WINDOW_ROWS - rows;
    UNROLL for (uint32_t i = 1; i <= last_start; i++) {
        texel = v_choose_bits((VInt)index >= (int32_t)i << 16, (VUint)v_pick((VInt)window[row + i], x), texel);
    }
    return texel;
#endif
}

/* Takes one word of each texel of a vector's footprint from its window. The right and the lower texels are left out
 * unless `across` and `down` ask for them. */
ALWAYS_INLINE void read_footprint(VUint words[4], const uint8_t *origin, size_t pitch, size_t texel_bytes, int32_t word,
                                  VUint positions, bool across, bool down, bool uses_upper_half) {
    VUint window[WINDOW_REGISTERS];
    UNROLL for (size_t i = 0; i < WINDOW_REGISTERS; i++) {
        window[i] = load_window_rows(origin + i * ROWS_IN_REGISTER * pitch, pitch, texel_bytes, word);
    }
#if LANES == 16
    VUint index = (VUint)_mm512_madd_epi16((__m512i)positions, _mm512_set1_epi32(WINDOW << 16 | 1));
#else
    VUint index = positions; /* The permutations look at only its low three bits. */
#endif
    UNROLL for (uint32_t row = 0; row <= down; row++) {
        UNROLL for (uint32_t column = 0; column <= across; column++) {
            words[2 * row + column] = pick_texel(window, index, column, row, 1u + down, uses_upper_half);
        }
    }
}
#endif
