/* Turns a line or a point into a rectangle of two triangles, for draws in which it must cover single samples of a
 * multisampled target rather than whole pixels. */
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/geometry/clip.h"

/* The width in pixels that Direct3D specifies for multisampled lines. */
#define LINE_WIDTH 1.4f

void PER_ISA(widen)(ClippedPrimitives *clipped, const DrawSetup *setup, Binner *binner) {
    size_t stride = setup->layout.stride;
    const ScreenPosition *ends[] = {(const ScreenPosition *)clipped->vertices,
                                    (const ScreenPosition *)(clipped->vertices + stride)};

    /* The corners lie `across` to each side of the ends, and `beyond` them in x. These values make a point's square. */
    int32_t across[2] = {0, HALF_PIXEL}, beyond = HALF_PIXEL;
    clipped->primitive_count = 0;
    if (setup->kind == PRIMITIVE_LINE) {
        float dx = (float)(ends[1]->x - ends[0]->x), dy = (float)(ends[1]->y - ends[0]->y);
        if (dx == 0 && dy == 0) return;
        VFloat scale = LINE_WIDTH * HALF_PIXEL / v_sqrt(v_float(dx * dx + dy * dy));
        across[0] = v_round_to_int(-dy * scale)[0];
        across[1] = v_round_to_int(dx * scale)[0];
        beyond = 0;
    }

    uint8_t *vertices = arena_allocate_raw(binner->arena, 4 * stride, VERTEX_STEP);
    binner->failed |= !vertices;
    for (uint32_t i = 0; vertices && i < 4; i++) {
        int32_t is_last = i == 1 || i == 2, side = i < 2 ? -1 : 1;
        ScreenPosition *corner = memcpy(vertices + i * stride, ends[is_last], stride);
        corner->x += side * across[0] + (is_last ? beyond : -beyond);
        corner->y += side * across[1];
    }
    uint32_t step = setup->layout.stride;
    *clipped = (ClippedPrimitives){vertices, {0, step, 2 * step, 0, 2 * step, 3 * step}, vertices ? 2 : 0};
}
