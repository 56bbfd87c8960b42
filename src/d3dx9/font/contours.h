/* Turns a glyph's outline into polygons, with the points that Microsoft's D3DX would choose, and fills them with
 * triangles. */
#pragma once
#include "base/arena.h"
#include "d3dx9/font/typeface.h"

/* How the edges before and after a point meet. A point with neither flag is a sharp corner. */
typedef enum {
    CORNER = 0,
    STARTS_CURVE = 1, /* A straight edge leads smoothly into a curve. */
    ENDS_CURVE = 2,
    ON_CURVE = STARTS_CURVE | ENDS_CURVE,
    INSIDE_CURVE = 4, /* Marks a point that can never be a corner, while its contour is being built. */
} Joint;

typedef struct {
    D3DXVECTOR2 at;
    Joint joint;
} ContourPoint;

typedef struct {
    uint32_t first, count;
} Contour;

typedef struct {
    ARRAY_OF(ContourPoint) points;
    ARRAY_OF(Contour) contours; /* Each contour has at least three points. */
} Contours;

/* Replaces `contours` with polygons that follow the outline, whose lengths are divided by `em`. At that scale, no curve
 * strays from its polygon by more than `deviation`. */
HRESULT contours_from_outline(Contours *contours, const Outline *outline, float em, float deviation);

/* Fills the glyph's shape with anticlockwise triangles, and returns their number. `*corners` gets three indices into
 * `contours->points` for each. If memory runs out, this jumps to `arena->escape`, which must be set. */
uint32_t contours_triangulate(const Contours *contours, Arena *arena, DWORD **corners);

/* The unit vector from one point towards another, or zero if they are the same. */
D3DXVECTOR2 direction_between(D3DXVECTOR2 from, D3DXVECTOR2 to);
