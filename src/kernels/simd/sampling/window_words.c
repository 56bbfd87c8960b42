/* Reads texels of one, two, four or eight bytes from their windows (see window.h), for a filter to blend. */
#include "kernels/simd/sampling/window.h"

#if LANES > 4
void PER_ISA(locate_windows)(TexelWindows *windows, const Lookup *lookup) {
    const TextureUnit *unit = lookup->unit;
    uint32_t vectors = windows->vectors;
    windows->vectors = 0;
    if (!format_is_compressed(unit->block_format)) return;

    /* The requests have a lane for each window. The spare lanes repeat the first. */
    enum { COUNT = DIVIDE_UP(VECTORS, LANES) };
    const uint32_t first = (uint32_t)__builtin_ctz(vectors), level = lookup->only_level;
    TexelRequest texels[COUNT];
    UNROLL for (uint32_t i = 0; i < COUNT; i++) {
        VInt is_used = v_mask(vectors >> i * LANES);
        VUint layers =
            v_choose_bits(is_used, v_load(windows->layer_offsets + i * LANES), v_uint(windows->layer_offsets[first]));
        texels[i] = (TexelRequest){
            v_choose_bits(is_used, v_load(windows->origins + i * LANES), v_uint(windows->origins[first])),
            layers + (uint32_t)unit->layout->offset[level], (VUint)v_int(unit->layout->row_pitch[level])};
    }
    VUint offsets[COUNT];
    TexelRequests requests;
    requests_start(&requests, texels, offsets);
    request_vectors(&requests, 0, low_bits(COUNT));
    requests.wants_pages = true;
    if (!PER_ISA(locate_texels)(lookup->cache, unit, &requests)) return;

    uint32_t room[MAX_LANES], last = (PAGE_WIDTH - 1 - lookup->has_linear) | (4 * PAGE_ROWS - 1 - lookup->has_linear)
                                                                                 << 16;
    UNROLL for (uint32_t i = 0; i < COUNT; i++) {
        VUint texel = offsets[i] >> __builtin_ctz(unit->texel_bytes) & (PAGE_TEXELS - 1);
        v_store(room + i * LANES, last - (texel % PAGE_WIDTH | texel / PAGE_WIDTH << 16));
        v_store(windows->layer_offsets + i * LANES, offsets[i]);
    }
    FOR_EACH_BIT (vector, vectors) vectors ^= (uint32_t)any_beyond(windows->positions[vector], room[vector]) << vector;
    windows->vectors = vectors;
    memset(windows->origins, 0, sizeof windows->origins);
}

ALWAYS_INLINE void read_by(BilinearTexels *texels, const TexelWindows *windows, WindowSource source, size_t texel_bytes,
                           bool across, bool down, bool uses_upper_half) {
    FOR_EACH_BIT (vector, windows->vectors) {
        const uint8_t *origin = window_origin(windows, source, vector, texel_bytes);
        VUint picked[2][4];
        UNROLL for (size_t word = 0; word < DIVIDE_UP(texel_bytes, 4); word++) {
            read_footprint(picked[word], origin, source.pitch, texel_bytes, (int32_t)word, windows->positions[vector],
                           across, down, uses_upper_half);
        }
        UNROLL for (size_t word = 0; word < DIVIDE_UP(texel_bytes, 4); word++) {
            UNROLL for (uint32_t i = 0; i < 1u << (across + down); i++) {
                texels[word][vector][i] = picked[word][across ? i : 2 * i];
            }
        }

        /* With only one axis to blend, the filter expects its weight first. */
        if (down && !across) windows->fixed[0][vector] = windows->fixed[1][vector];
    }
}

ALWAYS_INLINE void read_by_axes(BilinearTexels *texels, const TexelWindows *windows, WindowSource source,
                                size_t texel_bytes) {
    if (windows->blends[0] && windows->blends[1] && windows->uses_upper_half)
        read_by(texels, windows, source, texel_bytes, true, true, true);
    else if (windows->blends[0] && windows->blends[1])
        read_by(texels, windows, source, texel_bytes, true, true, false);
    else if (windows->blends[0])
        read_by(texels, windows, source, texel_bytes, true, false, false);
    else if (windows->blends[1])
        read_by(texels, windows, source, texel_bytes, false, true, false);
    else if (windows->uses_upper_half)
        read_by(texels, windows, source, texel_bytes, false, false, true);
    else
        read_by(texels, windows, source, texel_bytes, false, false, false);
}

uint32_t PER_ISA(read_windows)(BilinearTexels *texels, BilinearFootprint *footprint, const Lookup *lookup) {
    uint32_t bytes = lookup->unit->texel_bytes;
    TexelWindows windows;
    windows.fixed = footprint->fractions;
    if ((bytes > LANES / 2 || bytes == 3) || !open_windows(&windows, lookup)) return 0;

    /* The whole batch is blended in one way. So no axis can be left out if some vectors will be gathered instead, or if
     * Gather wants all four texels. */
    if (windows.vectors != lookup->vectors || lookup->gathered_channel >= 0) {
        windows.uses_upper_half &= LANES == 8 || windows.blends[1] == lookup->has_linear;
        windows.blends[0] = windows.blends[1] = lookup->has_linear;
    }
    footprint->blended_axes = windows.blends[0] + windows.blends[1];
    if (bytes == 1)
        read_by_axes(texels, &windows, window_source(lookup), 1);
    else if (bytes == 2)
        read_by_axes(texels, &windows, window_source(lookup), 2);
    else if (bytes == 4 || LANES == 8)
        read_by_axes(texels, &windows, window_source(lookup), 4);
    else
        read_by_axes(texels, &windows, window_source(lookup), 8);
    return windows.vectors;
}
#endif
