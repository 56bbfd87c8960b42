/* What D3DX computes from pixels: normal maps, and the spherical harmonics of a cube map. */
#pragma once
#include "image/pixels.h"

/* The flags and the height channels of pixels_compute_normals, with the values of D3DX_NORMALMAP_* and D3DX_CHANNEL_*.
 * FILTER_MIRROR_U and FILTER_MIRROR_V also serve as its flags. */
enum { NORMALS_INVERT = 8 << 16, NORMALS_WITH_OCCLUSION = 16 << 16 };
enum { HEIGHT_IN_RED = 1, HEIGHT_IN_BLUE = 2, HEIGHT_IN_GREEN = 4, HEIGHT_IN_ALPHA = 8, HEIGHT_IN_LUMINANCE = 16 };

/* Computes a normal map from one channel of a height map. `normals` and `heights` may be the same pixels. `flags` may
 * include FILTER_DXGI_RULES. */
HRESULT pixels_compute_normals(const Pixels *normals, const Pixels *heights, uint32_t flags, uint32_t channel,
                               float amplitude);

/* Returns the direction, not normalised, of the point (s, t) on a cube's face. `s` and `t` run from -1 to 1. */
F32x4 cube_direction(uint32_t face, float s, float t);

enum { HARMONICS_MIN_ORDER = 2, HARMONICS_MAX_ORDER = 6 };

/* Writes the values of the order * order spherical harmonics for the direction (x, y, z). As on Windows, the direction
 * is assumed to have unit length. */
void harmonics_evaluate(double *basis, int order, double x, double y, double z);

/* The running sums of a cube map's projection onto spherical harmonics. Start with only `order` set. */
typedef struct {
    uint32_t order;
    double sums[HARMONICS_MAX_ORDER * HARMONICS_MAX_ORDER][3], total_weight;
} Harmonics;

HRESULT harmonics_add_face(Harmonics *harmonics, uint32_t face, const Pixels *pixels, uint32_t filter_flags);
/* Writes the coefficients for red, green and blue, once all six faces have been added. Any of the arrays may be null.
 */
void harmonics_finish(const Harmonics *harmonics, float *red, float *green, float *blue);
