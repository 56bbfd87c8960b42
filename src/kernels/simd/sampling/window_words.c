/* Reads texels of one, two, four or eight bytes from their windows (see window.h), for a filter to blend. */
#include "kernels/simd/sampling/window.h"

#if LANES == 16
void PER_ISA(locate_windows)(TexelWindows *windows, const Lookup *lookup) {
    const TextureUnit *unit = lookup->unit;
    uint32_t vectors = windows->vectors;
    windows->vectors = 0;
    if (!format_is_compressed(unit->block_format)) return;

    /* One request has a lane for each window. The spare lanes repeat the first. */
    VInt sources = v_choose(v_mask(vectors), V_LANE_NUMBERS, v_int(__builtin_ctz(vectors)));
    VInt origins = (VInt)_mm512_zextsi256_si512(_mm256_loadu_si256((const __m256i *)windows->origins));
    VInt layers = (VInt)_mm512_zextsi256_si512(_mm256_loadu_si256((const __m256i *)windows->layer_offsets));
    const TexelRequest request = {(VUint)v_pick(origins, sources),
                                  (VUint)(v_pick(layers, sources) + unit->layout->offset[lookup->only_level]),
                                  (VUint)v_int(unit->layout->row_pitch[lookup->only_level])};
    Spilled offsets, room;
    TexelRequests requests;
    requests_start(&requests, &request, &offsets.vector);
    request_vectors(&requests, 0, 1);
    requests.wants_pages = true;
    if (!PER_ISA(locate_texels)(lookup->cache, unit, &requests)) return;

    VUint texel = offsets.vector >> __builtin_ctz(unit->texel_bytes) & (PAGE_TEXELS - 1);
    uint32_t last = (PAGE_WIDTH - 1 - lookup->has_linear) | (4 * PAGE_ROWS - 1 - lookup->has_linear) << 16;
    room.vector = last - (texel % PAGE_WIDTH | texel / PAGE_WIDTH << 16);
    FOR_EACH_BIT (vector, vectors) {
        bool overhangs =
            _mm512_cmpgt_epu16_mask((__m512i)windows->positions[vector], (__m512i)v_uint(room.lanes[vector]));
        vectors ^= (uint32_t)overhangs << vector;
    }
    windows->vectors = vectors;
    memcpy(windows->layer_offsets, offsets.lanes, sizeof windows->layer_offsets);
    memset(windows->origins, 0, sizeof windows->origins);
}

/* Loads two rows of a window, with one 32-bit word of each texel in each lane. */
ALWAYS_INLINE __m512i load_words(const uint8_t *upper, size_t pitch, size_t texel_bytes, int32_t word) {
    if (texel_bytes == 4) return load_two_rows(upper, pitch);
    if (texel_bytes == 1) return _mm512_cvtepu8_epi32((__m128i)load_two_pairs(upper, upper + pitch));
    if (texel_bytes == 2)
        return _mm512_cvtepu16_epi32(_mm256_set_m128i((__m128i)quad_load(upper + pitch), (__m128i)quad_load(upper)));
    return _mm512_permutex2var_epi32((__m512i)v_load(upper), (__m512i)(2 * V_LANE_NUMBERS + word),
                                     (__m512i)v_load(upper + pitch));
}

ALWAYS_INLINE void read_by(BilinearTexels *texels, const TexelWindows *windows, WindowSource source, size_t texel_bytes,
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

ALWAYS_INLINE void read_by_axes(BilinearTexels *texels, const TexelWindows *windows, WindowSource source,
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

uint32_t PER_ISA(read_windows)(BilinearTexels *texels, BilinearFootprint *footprint, const Lookup *lookup) {
    uint32_t bytes = lookup->unit->texel_bytes;
    TexelWindows windows;
    windows.fixed = footprint->fractions;
    if ((bytes > 8 || bytes == 3) || !open_windows(&windows, lookup)) return 0;

    /* The whole batch is blended in one way. So no axis can be left out if some vectors will be gathered instead, or if
     * Gather wants all four texels. */
    if (windows.vectors != lookup->vectors || lookup->gathered_channel >= 0)
        windows.blends[0] = windows.blends[1] = lookup->has_linear;
    footprint->blended_axes = windows.blends[0] + windows.blends[1];
    if (bytes == 1)
        read_by_axes(texels, &windows, window_source(lookup), 1);
    else if (bytes == 2)
        read_by_axes(texels, &windows, window_source(lookup), 2);
    else if (bytes == 4)
        read_by_axes(texels, &windows, window_source(lookup), 4);
    else
        read_by_axes(texels, &windows, window_source(lookup), 8);
    return windows.vectors;
}
#endif
