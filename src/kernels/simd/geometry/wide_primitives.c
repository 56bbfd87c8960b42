/* Turns a line or a point into triangles, for draws in which it covers an area rather than a set of whole pixels:
 * quadrilateral lines, antialiased lines, and points on a multisampled target. */
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/geometry/clip.h"

/* In pixels. Direct3D specifies the first width. An antialiased line is one pixel wide, but it touches pixels whose
 * centres lie up to half a diagonal further out, at its sides and at its ends. */
#define QUADRILATERAL_WIDTH 1.4f
#define HALF_DIAGONAL 0.71f
#define ANTIALIASED_WIDTH (1 + 2 * HALF_DIAGONAL)

/* A strip of rectangles is made of rungs. Each is a pair of vertices, on either side of one of the primitive's ends. */
typedef struct {
    uint8_t end;   /* 0 or 1. */
    int8_t beyond; /* -1, 0 or 1: how the rung is moved from that end along the primitive. */
} Rung;

typedef struct {
    const Rung *rungs;
    uint32_t rung_count;
    int32_t across[2], along[2]; /* In subpixels: from the middle of a rung to its second vertex, and for `beyond`. */
} Strip;

static Strip plan_line(float dx, float dy, bool is_antialiased) {
    /* The antialiased line's caps are rectangles of their own, so that varyings are not stretched over them. */
    static const Rung plain[] = {{0, 0}, {1, 0}}, capped[] = {{0, -1}, {0, 0}, {1, 0}, {1, 1}};
    VFloat half = HALF_PIXEL / v_sqrt(v_float(dx * dx + dy * dy));
    VFloat side = half * (is_antialiased ? ANTIALIASED_WIDTH : QUADRILATERAL_WIDTH);
    VFloat cap = half * (2 * HALF_DIAGONAL);
    return (Strip){is_antialiased ? capped : plain,
                   is_antialiased ? COUNT_OF(capped) : COUNT_OF(plain),
                   {v_round_to_int(-dy * side)[0], v_round_to_int(dx * side)[0]},
                   {v_round_to_int(dx * cap)[0], v_round_to_int(dy * cap)[0]}};
}

void PER_ISA(widen)(ClippedPrimitives *clipped, const DrawSetup *setup, Binner *binner) {
    uint32_t stride = setup->layout.stride;
    const ScreenPosition *ends[] = {(const ScreenPosition *)clipped->vertices,
                                    (const ScreenPosition *)(clipped->vertices + stride)};
    float dx = (float)(ends[1]->x - ends[0]->x), dy = (float)(ends[1]->y - ends[0]->y);
    *clipped = (ClippedPrimitives){0};

    static const Rung square[] = {{0, -1}, {1, 1}};
    Strip strip = {square, COUNT_OF(square), {0, HALF_PIXEL}, {HALF_PIXEL, 0}};
    if (setup->kind == PRIMITIVE_LINE) {
        if (dx == 0 && dy == 0) return;
        strip = plan_line(dx, dy, setup->layout.has_line_segment);
    }

    uint8_t *vertices = arena_allocate_raw(binner->arena, (size_t)2 * strip.rung_count * stride, VERTEX_STEP);
    binner->failed |= !vertices;
    if (!vertices) return;

    LineSegment segment = {(float)ends[0]->x / SUBPIXELS, (float)ends[0]->y / SUBPIXELS, dx / SUBPIXELS,
                           dy / SUBPIXELS};
    for (size_t i = 0; i < (size_t)2 * strip.rung_count; i++) {
        Rung rung = strip.rungs[i / 2];
        int32_t side = i % 2 ? 1 : -1;
        ScreenPosition *corner = memcpy(vertices + i * stride, ends[rung.end], stride);
        corner->x += side * strip.across[0] + rung.beyond * strip.along[0];
        corner->y += side * strip.across[1] + rung.beyond * strip.along[1];
        if (setup->layout.has_line_segment) memcpy(corner + 1, &segment, sizeof segment);
    }

    static const uint8_t rectangle[6] = {0, 2, 3, 0, 3, 1};
    clipped->vertices = vertices;
    clipped->primitive_count = 2 * (strip.rung_count - 1);
    for (uint32_t i = 0; i < 3 * clipped->primitive_count; i++)
        clipped->corners[i] = (i / 6 * 2 + rectangle[i % 6]) * stride;
}
