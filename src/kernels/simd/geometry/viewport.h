/* The perspective divide and the viewport transform, which the vertex stage and the clipper share. */
#pragma once
#include "kernels/simd/kernel.h"

typedef struct {
    VFloat x, y, z, inverse_w; /* x and y are in pixels. */
} ProjectedPosition;

/* Does the perspective divide and the viewport transform. A pretransformed position is already in pixels, and its w is
 * 1/w (Direct3D 9's RHW). */
ALWAYS_INLINE ProjectedPosition project(const DrawSetup *setup, VFloat x, VFloat y, VFloat z, VFloat w) {
    if (setup->pretransformed) {
        /* An RHW of 0 is replaced with this tiny value. It has no weight beside any other, yet a primitive whose
         * corners all have it is interpolated evenly. */
        VFloat weightless = v_float(0x1p-60f);
        VFloat inverse_w = v_select(v_abs(w) > weightless, v_clamp(w, -0x1p80f, 0x1p80f), weightless);
        return (ProjectedPosition){x + setup->offset[0], y + setup->offset[1], z, inverse_w};
    }

    /* z is divided by w rather than multiplied by 1/w, so that z = w lands exactly on the far plane. */
    VFloat inverse_w = 1 / w;
    return (ProjectedPosition){x * inverse_w * setup->scale[0] + setup->offset[0],
                               y * inverse_w * setup->scale[1] + setup->offset[1],
                               z / w * setup->scale[2] + setup->offset[2], inverse_w};
}

/* Rounds to the rasterizer's grid of subpixels. */
ALWAYS_INLINE VInt snap(VFloat pixels) { return v_round_to_int(pixels * (1 << SUBPIXEL_BITS)); }
