/* What D3DX computes from pixels: normal maps and spherical harmonics. */
#pragma once
#include "image/pixels.h"

/* All versions of D3DX give the flags and the channels these numbers. FILTER_MIRROR_U and _V are flags here too. */
enum { NORMALS_INVERT = 8 << 16, NORMALS_WITH_OCCLUSION = 16 << 16 };
enum { HEIGHT_IN_RED = 1, HEIGHT_IN_BLUE = 2, HEIGHT_IN_GREEN = 4, HEIGHT_IN_ALPHA = 8, HEIGHT_IN_LUMINANCE = 16 };

/* Reads all the heights before it writes, so the two may be the same pixels. `flags` may have FILTER_DXGI_RULES. */
HRESULT pixels_compute_normals(const Pixels *normals, const Pixels *heights, uint32_t flags, uint32_t channel,
                               float amplitude);

/* Where a point of a cube's face lies, for s and t from -1 to 1. */
Float4 cube_direction(uint32_t face, float s, float t);

enum { HARMONICS_MIN_ORDER = 2, HARMONICS_MAX_ORDER = 6 };

/* Gives order * order values. Like Windows' polynomials, it assumes that the direction has unit length. */
void harmonics_evaluate(double *basis, int order, double x, double y, double z);

/* The projection of a cube's faces onto spherical harmonics, while it is summed. Start with only the order set. */
typedef struct {
    uint32_t order;
    double sums[HARMONICS_MAX_ORDER * HARMONICS_MAX_ORDER][3], total_weight;
} Harmonics;

HRESULT harmonics_add_face(Harmonics *harmonics, uint32_t face, const Pixels *pixels, uint32_t filter_flags);
/* Any of the arrays may be null. */
void harmonics_finish(const Harmonics *harmonics, float *red, float *green, float *blue);
