/* Reads the texels of bilinear footprints, for filter_bytes.c and filter_floats.c. Uncompressed texels of every size
 * are read where they lie, and the others from the worker's BlockCache. */
#include "kernels/simd/sampling/sample.h"

/* Turns the footprint's requests into offsets in the cache. */
void PER_ISA(locate_footprints)(BilinearFootprint *footprint, const Lookup *lookup) {
    uint32_t paired = footprint->blended_axes ? footprint->paired_vectors : 0;
    TexelRequests requests;
    requests_start(&requests, &footprint->requests[0][0], &footprint->offsets[0][0]);
    request_vectors(&requests, 0, paired);
    requests.square_count = requests.count;
    for (uint32_t i = 0; paired != lookup->vectors && i < (footprint->blended_axes ? 4 : 1); i++)
        request_vectors(&requests, i * VECTORS, lookup->vectors & ~paired);

    PER_ISA(locate_texels)(lookup->cache, lookup->unit, &requests);
    footprint->shared_pitch = cache_pitch(lookup->unit);
}

/* Reads one texel for each lane, as texel `which` of the footprint. */
MAY_OVERREAD ALWAYS_INLINE void fetch_one(BilinearTexels *words, const uint8_t *base, const VUint *offsets,
                                          size_t bytes, uint32_t vector, uint32_t which) {
    if (bytes <= 4) {
        words[0][vector][which] = v_gather_at(base, offsets);
    } else if (bytes == 8) {
        v_gather_pairs_at(base, offsets, &words[0][vector][which], &words[1][vector][which]);
    } else {
        VUint record[4];
        V_LOAD_RECORDS(record, lane, base + ((const uint32_t *)offsets)[lane]);
        UNROLL for (uint32_t i = 0; i < 4; i++) words[i][vector][which] = record[i];
    }
}

/* Reads two texels that lie side by side, as texels `left` and `left` + 1 of the footprint. */
MAY_OVERREAD ALWAYS_INLINE void fetch_row(BilinearTexels *words, const uint8_t *base, const VUint *offsets,
                                          size_t bytes, uint32_t vector, uint32_t left) {
    if (bytes <= 2) {
        VUint pair = v_gather_at(base, offsets);
        words[0][vector][left] = pair;
        words[0][vector][left + 1] = pair >> 8 * (uint32_t)bytes;
    } else if (bytes == 4) {
        v_gather_pairs_at(base, offsets, &words[0][vector][left], &words[0][vector][left + 1]);
    } else if (bytes == 8) {
        VUint record[4];
        V_LOAD_RECORDS(record, lane, base + ((const uint32_t *)offsets)[lane]);
        UNROLL for (uint32_t i = 0; i < 4; i++) words[i % 2][vector][left + i / 2] = record[i];
    } else {
        NO_UNROLL for (uint32_t i = 0; i < 2; i++) fetch_one(words, base + i * bytes, offsets, bytes, vector, left + i);
    }
}

MAY_OVERREAD ALWAYS_INLINE void fetch_as(BilinearTexels *words, const Lookup *lookup,
                                         const BilinearFootprint *footprint, uint32_t vectors, size_t bytes) {
    const uint8_t *texels = lookup->texels;
    const size_t pitch = footprint->shared_pitch;
    const uint32_t axes = footprint->blended_axes, paired = axes ? vectors & footprint->paired_vectors : 0;
    const bool is_vertical = footprint->is_vertical;
    FOR_EACH_BIT (vector, paired) {
        NO_UNROLL for (uint32_t row = 0; row < axes + is_vertical; row++) {
            const VUint *offsets = &footprint->offsets[pitch ? 0 : 2 * row][vector];
            if (is_vertical)
                fetch_one(words, texels + row * pitch, offsets, bytes, vector, row);
            else
                fetch_row(words, texels + row * pitch, offsets, bytes, vector, 2 * row);
        }
    }

    /* A batch with vectors that are not paired blends along both axes or neither. */
    FOR_EACH_BIT (vector, vectors & ~paired) {
        NO_UNROLL for (uint32_t i = 0; i < 1u << axes; i++) {
            fetch_one(words, texels, &footprint->offsets[i][vector], bytes, vector, i);
        }
    }
}

MAY_OVERREAD void PER_ISA(fetch_footprints)(BilinearTexels *words, const Lookup *lookup,
                                            const BilinearFootprint *footprint, uint32_t vectors) {
    size_t bytes = lookup->unit->texel_bytes;
    if (bytes == 4)
        fetch_as(words, lookup, footprint, vectors, 4);
    else if (bytes == 8)
        fetch_as(words, lookup, footprint, vectors, 8);
    else
        fetch_as(words, lookup, footprint, vectors, bytes);
}

void PER_ISA(fetch_level)(BilinearTexels *words, BilinearFootprint *footprint, Lookup *lookup, bool is_second_level) {
    uint32_t vectors = lookup->vectors;
    footprint->border_vectors = footprint->corner_vectors = 0;

    if (LANES > 4 && tries_windows(lookup)) lookup->vectors ^= PER_ISA(read_windows)(words, footprint, lookup);
    if (lookup->vectors) {
        PER_ISA(find_footprint)(footprint, lookup, is_second_level, lookup->vectors == vectors);
        PER_ISA(fetch_footprints)(words, lookup, footprint, lookup->vectors);
    }
    lookup->vectors = vectors;
}
