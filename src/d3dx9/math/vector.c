/* D3DX's functions for vectors, planes, colours and half floats. */
#include "d3dx9/math/lanes.h"

ALWAYS_INLINE Float4 barycentric(Float4 a, Float4 b, Float4 c, float f, float g) {
    return (1 - f - g) * a + f * b + g * c;
}

ALWAYS_INLINE Float4 catmull_rom(Float4 a, Float4 b, Float4 c, Float4 d, float s) {
    return 0.5f * (2 * b + (c - a) * s + (2 * a - 5 * b + 4 * c - d) * s * s + (d - 3 * c + 3 * b - a) * s * s * s);
}

ALWAYS_INLINE Float4 hermite(Float4 from, Float4 from_tangent, Float4 to, Float4 to_tangent, float s) {
    float square = s * s, cube = square * s;
    return (2 * cube - 3 * square + 1) * from + (cube - 2 * square + s) * from_tangent + (3 * square - 2 * cube) * to +
           (cube - square) * to_tangent;
}

#define DEFINE_CURVES(name, Vector) \
    Vector *WINAPI name##BaryCentric(Vector *out, const Vector *a, const Vector *b, const Vector *c, float f, \
                                     float g) { \
        return STORE(out, barycentric(LOAD(a), LOAD(b), LOAD(c), f, g)); \
    } \
    Vector *WINAPI name##CatmullRom(Vector *out, const Vector *a, const Vector *b, const Vector *c, const Vector *d, \
                                    float s) { \
        return STORE(out, catmull_rom(LOAD(a), LOAD(b), LOAD(c), LOAD(d), s)); \
    } \
    Vector *WINAPI name##Hermite(Vector *out, const Vector *a, const Vector *b, const Vector *c, const Vector *d, \
                                 float s) { \
        return STORE(out, hermite(LOAD(a), LOAD(b), LOAD(c), LOAD(d), s)); \
    } \
    Vector *WINAPI name##Normalize(Vector *out, const Vector *v) { return STORE(out, normalise(LOAD(v))); }

DEFINE_CURVES(D3DXVec2, D3DXVECTOR2)
DEFINE_CURVES(D3DXVec3, D3DXVECTOR3)
DEFINE_CURVES(D3DXVec4, D3DXVECTOR4)

D3DXVECTOR4 *WINAPI D3DXVec4Cross(D3DXVECTOR4 *out, const D3DXVECTOR4 *a, const D3DXVECTOR4 *b, const D3DXVECTOR4 *c) {
    float xy = b->x * c->y - c->x * b->y, xz = b->x * c->z - c->x * b->z, xw = b->x * c->w - c->x * b->w;
    float yz = b->y * c->z - c->y * b->z, yw = b->y * c->w - c->y * b->w, zw = b->z * c->w - c->z * b->w;
    *out = (D3DXVECTOR4){a->y * zw - a->z * yw + a->w * yz, -(a->x * zw - a->z * xw + a->w * xz),
                         a->x * yw - a->y * xw + a->w * xy, -(a->x * yz - a->y * xz + a->z * xy)};
    return out;
}

typedef enum {
    AS_DIRECTION,  /* w is 0. */
    AS_POINT,      /* w is 1. */
    AS_COORDINATE, /* w is 1, and the result is divided by its own w. */
    AS_GIVEN,      /* The vector has a w. */
} TransformMode;

ALWAYS_INLINE Float4 transform(const float *v, size_t size, const MatrixRows *m, TransformMode mode) {
    Float4 result = m->row[0] * v[0] + m->row[1] * v[1];
    if (size > 2) result += m->row[2] * v[2];
    if (mode != AS_DIRECTION) result += mode == AS_GIVEN ? m->row[3] * v[3] : m->row[3];
    return mode == AS_COORDINATE ? result / result[3] : result;
}

#define ELEMENT(array, stride, index) ((void *)((char *)(array) + (size_t)(stride) * (index)))

#define DEFINE_TRANSFORM(name, Out, In, mode) \
    Out *WINAPI name(Out *out, const In *in, const D3DXMATRIX *matrix) { \
        MatrixRows rows = load_rows(matrix); \
        return STORE(out, transform((const float *)in, sizeof *in / 4, &rows, mode)); \
    } \
    Out *WINAPI name##Array(Out *out, UINT out_stride, const In *in, UINT stride, const D3DXMATRIX *matrix, \
                            UINT count) { \
        MatrixRows rows = load_rows(matrix); \
        for (UINT i = 0; i < count; i++) \
            STORE((Out *)ELEMENT(out, out_stride, i), transform(ELEMENT(in, stride, i), sizeof *in / 4, &rows, mode)); \
        return out; \
    }

DEFINE_TRANSFORM(D3DXVec2Transform, D3DXVECTOR4, D3DXVECTOR2, AS_POINT)
DEFINE_TRANSFORM(D3DXVec2TransformCoord, D3DXVECTOR2, D3DXVECTOR2, AS_COORDINATE)
DEFINE_TRANSFORM(D3DXVec2TransformNormal, D3DXVECTOR2, D3DXVECTOR2, AS_DIRECTION)
DEFINE_TRANSFORM(D3DXVec3Transform, D3DXVECTOR4, D3DXVECTOR3, AS_POINT)
DEFINE_TRANSFORM(D3DXVec3TransformCoord, D3DXVECTOR3, D3DXVECTOR3, AS_COORDINATE)
DEFINE_TRANSFORM(D3DXVec3TransformNormal, D3DXVECTOR3, D3DXVECTOR3, AS_DIRECTION)
DEFINE_TRANSFORM(D3DXVec4Transform, D3DXVECTOR4, D3DXVECTOR4, AS_GIVEN)
DEFINE_TRANSFORM(D3DXPlaneTransform, D3DXPLANE, D3DXPLANE, AS_GIVEN)

/* Multiplies the three matrices. A null one counts as the identity. */
static D3DXMATRIX combine(const D3DXMATRIX *world, const D3DXMATRIX *view, const D3DXMATRIX *projection) {
    D3DXMATRIX all;
    if (world)
        all = *world;
    else
        D3DXMatrixIdentity(&all);
    if (view) D3DXMatrixMultiply(&all, &all, view);
    if (projection) D3DXMatrixMultiply(&all, &all, projection);
    return all;
}

/* The viewport transform: screen position = origin + size * (normalized device coordinates * FLIP + SHIFT). */
static const Float4 FLIP = {0.5f, -0.5f, 1, 1}, SHIFT = {0.5f, 0.5f, 0, 0};
/* D3DX 10 passes a D3D10_VIEWPORT, which has the same layout but a signed origin. */
static Float4 viewport_origin(const D3DVIEWPORT9 *v) {
    return (Float4){(float)(INT)v->X, (float)(INT)v->Y, v->MinZ, 0};
}
static Float4 viewport_size(const D3DVIEWPORT9 *v) { return (Float4){v->Width, v->Height, v->MaxZ - v->MinZ, 1}; }

D3DXVECTOR3 *WINAPI D3DXVec3ProjectArray(D3DXVECTOR3 *out, UINT out_stride, const D3DXVECTOR3 *in, UINT stride,
                                         const D3DVIEWPORT9 *viewport, const D3DXMATRIX *projection,
                                         const D3DXMATRIX *view, const D3DXMATRIX *world, UINT count) {
    D3DXMATRIX all = combine(world, view, projection);
    if (!viewport) return D3DXVec3TransformCoordArray(out, out_stride, in, stride, &all, count);
    MatrixRows rows = load_rows(&all);
    Float4 origin = viewport_origin(viewport), size = viewport_size(viewport);
    for (UINT i = 0; i < count; i++) {
        Float4 clip = transform(ELEMENT(in, stride, i), 3, &rows, AS_COORDINATE);
        store_floats(ELEMENT(out, out_stride, i), origin + size * (clip * FLIP + SHIFT), 3);
    }
    return out;
}

D3DXVECTOR3 *WINAPI D3DXVec3UnprojectArray(D3DXVECTOR3 *out, UINT out_stride, const D3DXVECTOR3 *in, UINT stride,
                                           const D3DVIEWPORT9 *viewport, const D3DXMATRIX *projection,
                                           const D3DXMATRIX *view, const D3DXMATRIX *world, UINT count) {
    D3DXMATRIX all = combine(world, view, projection);
    D3DXMatrixInverse(&all, NULL, &all);
    if (!viewport) return D3DXVec3TransformCoordArray(out, out_stride, in, stride, &all, count);
    MatrixRows rows = load_rows(&all);
    Float4 origin = viewport_origin(viewport), size = viewport_size(viewport);
    for (UINT i = 0; i < count; i++) {
        Float4 clip = ((load_floats(ELEMENT(in, stride, i), 3) - origin) / size - SHIFT) / FLIP;
        store_floats(ELEMENT(out, out_stride, i), transform((float *)&clip, 3, &rows, AS_COORDINATE), 3);
    }
    return out;
}

D3DXVECTOR3 *WINAPI D3DXVec3Project(D3DXVECTOR3 *out, const D3DXVECTOR3 *in, const D3DVIEWPORT9 *viewport,
                                    const D3DXMATRIX *projection, const D3DXMATRIX *view, const D3DXMATRIX *world) {
    return D3DXVec3ProjectArray(out, 0, in, 0, viewport, projection, view, world, 1);
}

D3DXVECTOR3 *WINAPI D3DXVec3Unproject(D3DXVECTOR3 *out, const D3DXVECTOR3 *in, const D3DVIEWPORT9 *viewport,
                                      const D3DXMATRIX *projection, const D3DXMATRIX *view, const D3DXMATRIX *world) {
    return D3DXVec3UnprojectArray(out, 0, in, 0, viewport, projection, view, world, 1);
}

static D3DXPLANE *plane_through(D3DXPLANE *out, Float4 point, Float4 normal) {
    normal[3] = -dot(point, normal);
    return STORE(out, normal);
}

D3DXPLANE *WINAPI D3DXPlaneFromPointNormal(D3DXPLANE *out, const D3DXVECTOR3 *point, const D3DXVECTOR3 *normal) {
    /* Windows writes the normal before it reads the point, which changes the result if `point` overlaps `out`. */
    store_floats(out, LOAD(normal), 3);
    return plane_through(out, LOAD(point), LOAD(normal));
}

D3DXPLANE *WINAPI D3DXPlaneFromPoints(D3DXPLANE *out, const D3DXVECTOR3 *a, const D3DXVECTOR3 *b,
                                      const D3DXVECTOR3 *c) {
    return plane_through(out, LOAD(a), normalise(cross(LOAD(b) - LOAD(a), LOAD(c) - LOAD(a))));
}

D3DXVECTOR3 *WINAPI D3DXPlaneIntersectLine(D3DXVECTOR3 *out, const D3DXPLANE *plane, const D3DXVECTOR3 *a,
                                           const D3DXVECTOR3 *b) {
    Float4 normal = load_floats(plane, 3), direction = LOAD(b) - LOAD(a);
    float approach = dot(normal, direction);
    if (approach == 0) return NULL;
    return STORE(out, LOAD(a) - (plane->d + dot(normal, LOAD(a))) / approach * direction);
}

D3DXPLANE *WINAPI D3DXPlaneNormalize(D3DXPLANE *out, const D3DXPLANE *plane) {
    Float4 normal = load_floats(plane, 3);
    float length = sqrtf(dot(normal, normal));
    return STORE(out, length != 0 ? LOAD(plane) / length : (Float4){0});
}

static D3DXCOLOR *scale_from_grey(D3DXCOLOR *out, const D3DXCOLOR *colour, float grey, float scale) {
    Float4 result = grey + scale * (LOAD(colour) - grey);
    result[3] = colour->a;
    return STORE(out, result);
}

D3DXCOLOR *WINAPI D3DXColorAdjustContrast(D3DXCOLOR *out, const D3DXCOLOR *colour, float contrast) {
    return scale_from_grey(out, colour, 0.5f, contrast);
}

D3DXCOLOR *WINAPI D3DXColorAdjustSaturation(D3DXCOLOR *out, const D3DXCOLOR *colour, float saturation) {
    return scale_from_grey(out, colour, d3dx_luminance(&colour->r), saturation);
}

float WINAPI D3DXFresnelTerm(float cosine, float refraction) {
    float g = sqrtf(refraction * refraction + cosine * cosine - 1), sum = g + cosine, difference = g - cosine;
    float above = cosine * sum - 1, below = cosine * difference + 1;
    return (above * above / (below * below) + 1) * (0.5f * difference * difference / (sum * sum));
}

/* D3DX's half floats are not IEEE's. They have no infinity or NaN: the top exponent holds ordinary numbers, and
 * anything too large becomes the largest half. The first three constants are bits of 32-bit floats. */
enum {
    LARGEST_HALF = 0x47ffe000,
    SMALLEST_NORMAL_HALF = 0x38800000,
    BIAS_DIFFERENCE = (127 - 15) << 23,
    DROPPED_BITS = 13, /* A float's mantissa has this many bits more than a half's. */
};

D3DXFLOAT16 *WINAPI D3DXFloat32To16Array(D3DXFLOAT16 *out, const float *in, UINT count) {
    for (UINT i = 0; i < count; i++) {
        uint32_t bits = bits_of_float(in[i]), magnitude = MIN(bits & 0x7fffffff, (uint32_t)LARGEST_HALF);

        /* `wide` is the half with DROPPED_BITS more bits. As on Windows, a denormal is truncated to that first. */
        uint32_t denormal = (uint32_t)(int32_t)(float_of_bits(MIN(magnitude, SMALLEST_NORMAL_HALF)) * 0x1p37f);
        uint32_t wide = magnitude < SMALLEST_NORMAL_HALF ? denormal : magnitude - BIAS_DIFFERENCE;

        /* Round to the nearest, and ties to even. */
        uint32_t rounded = (wide + 0xfff + (wide >> DROPPED_BITS & 1)) >> DROPPED_BITS;
        out[i].value = (bits >> 16 & 0x8000) | rounded;
    }
    return out;
}

float *WINAPI D3DXFloat16To32Array(float *out, const D3DXFLOAT16 *in, UINT count) {
    for (UINT i = 0; i < count; i++) {
        int32_t magnitude = in[i].value & 0x7fff;
        uint32_t denormal = bits_of_float((float)magnitude * 0x1p-24f);
        uint32_t normal = ((uint32_t)magnitude << DROPPED_BITS) + BIAS_DIFFERENCE;
        out[i] = float_of_bits((magnitude < 0x400 ? denormal : normal) | (in[i].value & 0x8000u) << 16);
    }
    return out;
}
