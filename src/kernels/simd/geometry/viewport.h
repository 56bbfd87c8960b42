/* From a shader's position to the screen, for the vertex stage and the clipper alike. */
#pragma once
#include "kernels/simd/kernel.h"

typedef struct {
    VFloat x, y, z, inverse_w; /* x and y in pixels. */
} Projected;

ALWAYS_INLINE Projected project(const DrawSetup *setup, VFloat x, VFloat y, VFloat z, VFloat w) {
    if (setup->pretransformed) {
        /* So small that it has no weight beside any other, yet a primitive that has only these is drawn evenly. */
        VFloat weightless = v_float(0x1p-60f);
        VFloat inverse_w = v_select(v_abs(w) > weightless, v_clamp(w, -0x1p80f, 0x1p80f), weightless);
        return (Projected){x + setup->offset[0], y + setup->offset[1], z, inverse_w};
    }
    /* Depth is divided, so that z = w gives exactly the far plane. */
    VFloat inverse_w = 1 / w;
    return (Projected){x * inverse_w * setup->scale[0] + setup->offset[0],
                       y * inverse_w * setup->scale[1] + setup->offset[1], z / w * setup->scale[2] + setup->offset[2],
                       inverse_w};
}

ALWAYS_INLINE VInt snap(VFloat pixels) { return v_round_to_int(pixels * (1 << SUBPIXEL_BITS)); }
