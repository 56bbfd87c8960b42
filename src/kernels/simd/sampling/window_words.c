/* Reads texels of two, four or eight bytes from their windows (see window.h), for filter_floats.c to blend. */
#include "kernels/simd/sampling/window.h"

#if LANES == 16
/* Loads two rows of a window, with one 32-bit word of each texel in each lane. */
ALWAYS_INLINE __m512i load_words(const uint8_t *upper, size_t pitch, size_t texel_bytes, int32_t word) {
    if (texel_bytes == 4) return load_two_rows(upper, pitch);
    if (texel_bytes == 2)
        return _mm512_cvtepu16_epi32(_mm256_set_m128i((__m128i)quad_load(upper + pitch), (__m128i)quad_load(upper)));
    return _mm512_permutex2var_epi32((__m512i)v_load(upper), (__m512i)(2 * V_LANE_NUMBERS + word),
                                     (__m512i)v_load(upper + pitch));
}

ALWAYS_INLINE void read_by(FootprintWords texels, const TexelWindows *windows, WindowSource source, size_t texel_bytes,
                           bool across, bool down) {
    FOR_EACH_BIT (vector, windows->vectors) {
        const uint8_t *origin = window_origin(windows, source, vector, texel_bytes);
        __m512i rows[2][WINDOW / 2];
        UNROLL for (size_t i = 0; i < WINDOW / 2 * DIVIDE_UP(texel_bytes, 4); i++) {
            rows[i / 4][i % 4] =
                load_words(origin + i % 4 * 2 * source.pitch, source.pitch, texel_bytes, (int32_t)i / 4);
        }
        UNROLL for (size_t word = 0; word < DIVIDE_UP(texel_bytes, 4); word++) {
            VUint picked[4];
            pick_footprint(picked, rows[word], windows->positions[vector], across, down, false);
            UNROLL for (uint32_t i = 0; i < 1u << (across + down); i++) {
                texels[word][vector][i] = picked[across ? i : 2 * i];
            }
        }

        /* With only one axis to blend, the filter expects its weight first. */
        if (down && !across) windows->fixed[0][vector] = windows->fixed[1][vector];
    }
}

ALWAYS_INLINE void read_by_axes(FootprintWords texels, const TexelWindows *windows, WindowSource source,
                                size_t texel_bytes) {
    if (windows->blends[0] && windows->blends[1])
        read_by(texels, windows, source, texel_bytes, true, true);
    else if (windows->blends[0])
        read_by(texels, windows, source, texel_bytes, true, false);
    else if (windows->blends[1])
        read_by(texels, windows, source, texel_bytes, false, true);
    else
        read_by(texels, windows, source, texel_bytes, false, false);
}

uint32_t PER_ISA(read_windows)(FootprintWords texels, BilinearFootprint *footprint, const Lookup *lookup) {
    uint32_t bytes = lookup->unit->texel_bytes;
    TexelWindows windows;
    windows.fixed = footprint->fractions;
    if ((bytes != 2 && bytes != 4 && bytes != 8) || !open_windows(&windows, lookup)) return 0;

    /* The whole batch is blended in one way. So no axis can be left out if some vectors will be gathered instead, or if
     * Gather wants all four texels. */
    if (windows.vectors != lookup->vectors || lookup->gathered_channel >= 0)
        windows.blends[0] = windows.blends[1] = lookup->has_linear;
    footprint->blended_axes = windows.blends[0] + windows.blends[1];
    if (bytes == 2)
        read_by_axes(texels, &windows, window_source(lookup), 2);
    else if (bytes == 4)
        read_by_axes(texels, &windows, window_source(lookup), 4);
    else
        read_by_axes(texels, &windows, window_source(lookup), 8);
    return windows.vectors;
}
#endif
