/* A glyph's outline as polygons, with the same points as Microsoft's D3DX chooses, and the triangles that fill them. */
#pragma once
#include "base/arena.h"
#include "d3dx9/font/typeface.h"

/* How the edges before and after a point meet. A point with neither flag is a sharp corner. */
typedef enum {
    CORNER = 0,
    STARTS_CURVE = 1, /* A straight edge leads smoothly into a curve. */
    ENDS_CURVE = 2,
    ON_CURVE = STARTS_CURVE | ENDS_CURVE,
    INSIDE_CURVE = 4, /* Only while tracing: the point can never be a corner. */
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
    ARRAY_OF(Contour) contours; /* Each has at least three points. */
} Contours;

/* Fills `contours`, in place of what it held. The outline's lengths are divided by `em`, and then no curve strays from
 * its polygon by more than `deviation`. */
HRESULT contours_from_outline(Contours *contours, const Outline *outline, float em, float deviation);

/* Covers the ink with anticlockwise triangles, and gives their number. A corner is an index of a point. The arena must
 * have an escape. */
uint32_t contours_triangulate(const Contours *contours, Arena *arena, DWORD **corners);

/* The unit vector from one point towards another, or zero if they are the same. */
D3DXVECTOR2 direction_between(D3DXVECTOR2 from, D3DXVECTOR2 to);
