/* The bilinear filter for texels of four half or single floats, with AVX2 and AVX-512. Unlike filter_floats.c, it keeps
 * a texel's channels side by side until they have been blended. A lane's two upper texels then take one load, and only
 * the result needs transposing. The arithmetic is the same, and so are the bits. */
#include "kernels/simd/sampling/sample.h"

#if LANES > 4
/* Loads a left and a right texel as eight floats, for lane `first` and with AVX-512 also for lane `first` + 4. */
ALWAYS_INLINE VFloat load_pairs(const uint8_t *texels, const VUint *offsets, uint32_t first, bool are_halves) {
    const uint8_t *pair = texels + ((const uint32_t *)offsets)[first];
#if LANES == 16
    const uint8_t *next = texels + ((const uint32_t *)offsets)[first + 4];
    if (are_halves) return _mm512_cvtph_ps(_mm256_set_m128i((__m128i)quad_load(next), (__m128i)quad_load(pair)));
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps((const float *)pair)),
                              _mm256_loadu_ps((const float *)next), 1);
#else
    return are_halves ? (VFloat)_mm256_cvtph_ps((__m128i)quad_load(pair)) : (VFloat)v_load(pair);
#endif
}

/* Takes the even quads of two vectors, which hold left texels, or the odd ones. */
#define SIDE_LANES(quad, side) \
    8 * (quad) + 4 * (side), 8 * (quad) + 4 * (side) + 1, 8 * (quad) + 4 * (side) + 2, 8 * (quad) + 4 * (side) + 3
#define TEXELS_ON_SIDE(a, b, side) V_PERMUTE(a, b, EACH_QUAD(SIDE_LANES, side))

/* Returns whether all results are finite. */
ALWAYS_INLINE bool filter_as(const TupleResults *wanted, const uint8_t *texels, const BilinearFootprint *footprint,
                             uint32_t vectors, bool are_halves, bool across, bool down) {
    const TupleResults results = *wanted;
    const uint8_t *lower = texels + footprint->shared_pitch;
    const VUint *lower_offsets = footprint->offsets[footprint->shared_pitch ? 0 : 2];

    /* The work is split into three short loops, because the processor cannot see past one long one. */
    VFloat across_weights[VECTORS], down_weights[VECTORS];
    FOR_EACH_BIT (vector, vectors) {
        if (across) across_weights[vector] = weight_of(footprint->fractions[0][vector]);
        if (down) down_weights[vector] = weight_of(footprint->fractions[1][vector]);
    }

    /* Quad q of blended[i] receives the texel of lane 4 * q + i. */
    VUint blended[VECTORS][4];
    FOR_EACH_BIT (vector, vectors) {
        const VFloat x = across ? across_weights[vector] : v_float(0),
                     spread[4] = {V_SPREAD(x, 0), V_SPREAD(x, 1), V_SPREAD(x, 2), V_SPREAD(x, 3)};
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            VFloat pairs[2];
            UNROLL for (uint32_t half = 0; half < 2; half++) {
                uint32_t first = half * LANES / 2 + i;
                pairs[half] = load_pairs(texels, &footprint->offsets[0][vector], first, are_halves);
                if (!down) continue;
                VInt weight = LANES == 8
                                  ? (VInt)v_float(((const float *)&down_weights[vector])[first])
                                  : v_pick((VInt)down_weights[vector], (V_LANE_NUMBERS >> 3) * 4 + (int32_t)first);
                pairs[half] =
                    v_lerp(pairs[half], load_pairs(lower, &lower_offsets[vector], first, are_halves), (VFloat)weight);
            }
            VFloat texel = TEXELS_ON_SIDE(pairs[0], pairs[1], 0);
            if (across) texel = v_lerp(texel, TEXELS_ON_SIDE(pairs[0], pairs[1], 1), spread[i]);
            blended[vector][i] = (VUint)texel;
        }
    }

    VUint any_nan = v_uint(0);
    FOR_EACH_BIT (vector, vectors) {
        VUint channels[4] = {blended[vector][0], blended[vector][1], blended[vector][2], blended[vector][3]};
        v_transpose(channels);
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            if (!results.components[i]) continue;
            any_nan |= (VUint)((VFloat)channels[i] * 0);
            results.components[i][vector] = (VFloat)channels[i] + 0;
        }
    }
    return !v_any(v_is_nan((VFloat)any_nan));
}

uint32_t PER_ISA(filter_texels)(const TupleResults *results, const Lookup *lookup, const BilinearFootprint *footprint) {
    const uint32_t vectors = footprint->paired_vectors & ~footprint->border_vectors;
    bool is_finite;
    if (lookup->unit->texel_bytes == 16)
        is_finite =
            !footprint->is_vertical && filter_as(results, lookup->texels, footprint, vectors, false, true, true);
    else if (footprint->blended_axes == 2)
        is_finite = filter_as(results, lookup->texels, footprint, vectors, true, true, true);
    else if (footprint->is_vertical)
        is_finite = filter_as(results, lookup->texels, footprint, vectors, true, false, true);
    else
        is_finite = filter_as(results, lookup->texels, footprint, vectors, true, true, false);
    return is_finite ? vectors : 0;
}
#else
uint32_t PER_ISA(filter_texels)(const TupleResults *results, const Lookup *lookup, const BilinearFootprint *footprint) {
    (void)results, (void)lookup, (void)footprint;
    return 0;
}
#endif
