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
    VInt a[3], b[3], at_center[3];
    UNROLL for (uint32_t from = 0; from < 3; from++) {
        a[from] = corners.y[from] - corners.y[(from + 1) % 3];
        b[from] = corners.x[(from + 1) % 3] - corners.x[from];
        VDouble exact = V_WIDEN(~is_top_or_left(a[from], b[from])) -
                        (V_WIDEN(a[from]) * V_WIDEN(corners.x[from]) + V_WIDEN(b[from]) * V_WIDEN(corners.y[from]));
        at_center[from] = narrow_edge_function(&exact, __builtin_convertvector(exact, VFloat), SUBPIXELS / 16.0f);
    }

    VUint outside = v_uint(0);
    for (uint32_t sample = 0; sample < setup->pattern_samples; sample++) {
        const int8_t *position = setup->sample_positions[sample];
        VInt signs = v_int(0);
        UNROLL for (uint32_t i = 0; i < 3; i++) signs |= at_center[i] + a[i] * position[0] + b[i] * position[1];
        outside |= (VUint)signs >> 31 << sample;
    }
    return outside;
}

void PER_ISA(find_input_coverage)(VUint *result, const Executor *executor, uint32_t vector) {
    const DrawSetup *setup = executor->draw->setup;
    uint32_t with_any = 0, with_all = ALL_LANES;
    for (uint32_t sample = 0; sample < setup->samples; sample++) {
        with_any |= lanes_get(&executor->pixels.coverage[sample], vector);
        with_all &= lanes_get(&executor->pixels.coverage[sample], vector);
    }

    bool covers_whole_pixels = !setup->covers_by_sample || (with_all == ALL_LANES && !setup->merges_samples);
    *result =
        (covers_whole_pixels ? (VUint)v_mask(with_any) : ~find_outside_samples(executor, vector)) & setup->pattern_mask;
}
