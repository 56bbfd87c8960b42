/* SV_Coverage as an input, from which the centroid follows too. A fragment's own coverage will not do: by the time it
 * is shaded it has lost the samples that failed a test or were hidden, and it never had those of a forced sample count
 * or of the other invocations of a per-sample shader. So the primitive's edges are evaluated again. */
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/raster/pixel.h"
#include "kernels/simd/raster/triangle_setup.h"

/* Loads the corners of each lane's triangle, as distances from the centre of the lane's pixel. */
ALWAYS_INLINE CornerPositions load_corners(const Executor *executor, uint32_t vector) {
    const Tile *tile = executor->tile;
    VFloat x, y;
    find_pixels(executor, vector, false, &x, &y);

    CornerPositions corners;
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        VUint position;
        EACH_QUAD_IS(position, false, quad,
                     quad_load(quad_primitive(executor, tile->primitives, vector, quad)->corners[i]));
        corners.x[i] = (VInt)V_SPREAD(position, 0) - (v_truncate(x) + tile->x) * SUBPIXELS;
        corners.y[i] = (VInt)V_SPREAD(position, 1) - (v_truncate(y) + tile->y) * SUBPIXELS;
    }
    return corners;
}

/* Returns a bit for each sample of the pattern that lies outside the lane's triangle. */
ALWAYS_INLINE VUint find_outside_samples(const Executor *executor, uint32_t vector) {
    const DrawSetup *setup = executor->draw->setup;
    CornerPositions corners = load_corners(executor, vector);
    VInt reach = v_int(0);
    UNROLL for (uint32_t i = 0; i < 3; i++) reach |= v_iabs(corners.x[i]) | v_iabs(corners.y[i]);
    const bool fits_integers = !v_any(reach >= 1 << 14);

    /* Samples lie on sixteenths of a pixel. Each edge has its value at the centre, and its steps in x and y. */
    VInt a[3], b[3], at_center[3];
    UNROLL for (uint32_t from = 0; from < 3; from++) {
        a[from] = corners.y[from] - corners.y[(from + 1) % 3];
        b[from] = corners.x[(from + 1) % 3] - corners.x[from];
        const VInt tie = ~is_top_or_left(a[from], b[from]);
        if (fits_integers) {
            at_center[from] = (tie - (a[from] * corners.x[from] + b[from] * corners.y[from])) >> (SUBPIXEL_BITS - 4);
            continue;
        }
        VDouble exact =
            V_WIDEN(tie) - (V_WIDEN(a[from]) * V_WIDEN(corners.x[from]) + V_WIDEN(b[from]) * V_WIDEN(corners.y[from]));
        at_center[from] = narrow_edge_function(&exact, __builtin_convertvector(exact, VFloat), SUBPIXELS / 16.0f);
    }

    VUint outside = v_uint(0);
    for (uint32_t sample = setup->pattern_samples; sample--;) {
        const int8_t *position = setup->sample_positions[sample];
        VInt signs = v_int(0);
        UNROLL for (uint32_t i = 0; i < 3; i++) signs |= at_center[i] + a[i] * position[0] + b[i] * position[1];
        outside += outside + ((VUint)signs >> 31);
    }
    return outside;
}

void PER_ISA(find_input_coverage)(VUint *results, const Executor *executor, bool is_for_centroid) {
    const DrawSetup *setup = executor->draw->setup;
    LaneSet with_any = executor->pixels.coverage[0], with_all = with_any;
    for (uint32_t sample = 1; sample < setup->samples; sample++) {
        UNROLL for (size_t i = 0; i < COUNT_OF(with_any.words); i++) {
            with_any.words[i] |= executor->pixels.coverage[sample].words[i];
            with_all.words[i] &= executor->pixels.coverage[sample].words[i];
        }
    }

    const VUint all = v_uint(setup->pattern_mask);
    FOR_EACH_BIT (vector, executor->vectors) {
        bool covers_whole_pixels =
            !setup->covers_by_sample || (lanes_get(&with_all, vector) == ALL_LANES && !setup->merges_samples);
        VUint mask = all & (covers_whole_pixels ? (VUint)v_mask(lanes_get(&with_any, vector))
                                                : ~find_outside_samples(executor, vector));
        results[vector] = is_for_centroid ? mask | ((VUint)(mask == 0) & all) : mask;
    }
}
