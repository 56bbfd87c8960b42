/* Float4, four floats in one SIMD register, and the vector operations on it that all of D3DX's math uses. */
#pragma once
#include "d3dx9/d3dx.h"
#include <math.h>

typedef float Float4 __attribute__((vector_size(16)));
typedef struct {
    Float4 row[4];
} MatrixRows;

/* Loads two, three or four floats, and sets the remaining lanes to 0. */
ALWAYS_INLINE Float4 load_floats(const void *from, size_t count) {
    const float *f = from;
    return (Float4){f[0], f[1], count > 2 ? f[2] : 0, count > 3 ? f[3] : 0};
}

ALWAYS_INLINE void *store_floats(void *to, Float4 value, size_t count) {
    float *f = to;
    for (size_t i = 0; i < count; i++) f[i] = value[i];
    return to;
}

/* LOAD and STORE move as many floats as the pointer's type has, so they serve vectors, planes, colours and quaternions
 * alike. */
#define LOAD(pointer) load_floats(pointer, sizeof *(pointer) / sizeof(float))
#define STORE(pointer, value) store_floats(pointer, value, sizeof *(pointer) / sizeof(float))

ALWAYS_INLINE MatrixRows load_rows(const D3DXMATRIX *matrix) {
    MatrixRows rows;
    memcpy(&rows, matrix, sizeof rows);
    return rows;
}

ALWAYS_INLINE D3DXMATRIX *store_rows(D3DXMATRIX *out, Float4 x, Float4 y, Float4 z, Float4 w) {
    return memcpy(out, &(MatrixRows){{x, y, z, w}}, sizeof *out);
}

ALWAYS_INLINE D3DXMATRIX *store_columns(D3DXMATRIX *out, Float4 x, Float4 y, Float4 z, Float4 w) {
    Float4 a = __builtin_shufflevector(x, y, 0, 4, 1, 5), b = __builtin_shufflevector(z, w, 0, 4, 1, 5);
    Float4 c = __builtin_shufflevector(x, y, 2, 6, 3, 7), d = __builtin_shufflevector(z, w, 2, 6, 3, 7);
    return store_rows(out, __builtin_shufflevector(a, b, 0, 1, 4, 5), __builtin_shufflevector(a, b, 2, 3, 6, 7),
                      __builtin_shufflevector(c, d, 0, 1, 4, 5), __builtin_shufflevector(c, d, 2, 3, 6, 7));
}

ALWAYS_INLINE float dot(Float4 a, Float4 b) {
    Float4 p = a * b;
    return p[0] + p[1] + p[2] + p[3];
}

ALWAYS_INLINE Float4 cross(Float4 a, Float4 b) {
    return (Float4){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0};
}

/* Returns the vector scaled to length 1. A zero vector stays zero. */
ALWAYS_INLINE Float4 normalise(Float4 v) {
    float length = sqrtf(dot(v, v));
    return length != 0 ? v / length : (Float4){0};
}

ALWAYS_INLINE Float4 times_matrix(Float4 v, const MatrixRows *m) {
    return m->row[0] * v[0] + m->row[1] * v[1] + m->row[2] * v[2] + m->row[3] * v[3];
}
