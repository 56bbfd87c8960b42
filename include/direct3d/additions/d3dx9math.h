// What the DirectX SDK's math headers declare and mingw-w64's don't. <d3dx9math.h> and <d3dx10math.h> include this.
#pragma once

#include <string.h>

#define D3DX_16F_DIG 3
#define D3DX_16F_EPSILON 4.8875809e-4f
#define D3DX_16F_MANT_DIG 11
#define D3DX_16F_MAX 65504.0
#define D3DX_16F_MAX_10_EXP 4
#define D3DX_16F_MAX_EXP 15
#define D3DX_16F_MIN 6.1035156e-5f
#define D3DX_16F_MIN_10_EXP (-4)
#define D3DX_16F_MIN_EXP (-14)
#define D3DX_16F_RADIX 2
#define D3DX_16F_ROUNDS 1

#ifdef __cplusplus
extern "C" {
#endif
FLOAT *WINAPI D3DXSHMultiply5(FLOAT *out, const FLOAT *f, const FLOAT *g);
FLOAT *WINAPI D3DXSHMultiply6(FLOAT *out, const FLOAT *f, const FLOAT *g);
#ifdef __cplusplus
}
#endif

static inline D3DXPLANE *D3DXPlaneScale(D3DXPLANE *out, const D3DXPLANE *plane, FLOAT factor) {
    if (!out || !plane) return NULL;
    out->a = plane->a * factor;
    out->b = plane->b * factor;
    out->c = plane->c * factor;
    out->d = plane->d * factor;
    return out;
}

// The members that every vector of halves has in C++.
#ifdef __cplusplus
#define RHW_HALF_VECTOR_MEMBERS(Type, count) \
    Type() {} \
    Type(const FLOAT *floats) { D3DXFloat32To16Array(&x, floats, count); } \
    Type(const D3DXFLOAT16 *halves) { memcpy(static_cast<void *>(this), halves, sizeof *this); } \
    operator D3DXFLOAT16 *() { return &x; } \
    operator const D3DXFLOAT16 *() const { return &x; } \
    BOOL operator==(const Type &other) const { return memcmp(this, &other, sizeof other) == 0; } \
    BOOL operator!=(const Type &other) const { return !(*this == other); }
#endif

typedef struct D3DXVECTOR2_16F {
    D3DXFLOAT16 x, y;
#ifdef __cplusplus
    RHW_HALF_VECTOR_MEMBERS(D3DXVECTOR2_16F, 2)
    D3DXVECTOR2_16F(const D3DXFLOAT16 &x, const D3DXFLOAT16 &y) : x(x), y(y) {}
#endif
} D3DXVECTOR2_16F, *LPD3DXVECTOR2_16F;

typedef struct D3DXVECTOR3_16F {
    D3DXFLOAT16 x, y, z;
#ifdef __cplusplus
    RHW_HALF_VECTOR_MEMBERS(D3DXVECTOR3_16F, 3)
    D3DXVECTOR3_16F(const D3DVECTOR &vector) : x(vector.x), y(vector.y), z(vector.z) {}
    D3DXVECTOR3_16F(const D3DXFLOAT16 &x, const D3DXFLOAT16 &y, const D3DXFLOAT16 &z) : x(x), y(y), z(z) {}
#endif
} D3DXVECTOR3_16F, *LPD3DXVECTOR3_16F;

typedef struct D3DXVECTOR4_16F {
    D3DXFLOAT16 x, y, z, w;
#ifdef __cplusplus
    RHW_HALF_VECTOR_MEMBERS(D3DXVECTOR4_16F, 4)
    D3DXVECTOR4_16F(const D3DXVECTOR3_16F &xyz, const D3DXFLOAT16 &w) : x(xyz.x), y(xyz.y), z(xyz.z), w(w) {}
    D3DXVECTOR4_16F(const D3DXFLOAT16 &x, const D3DXFLOAT16 &y, const D3DXFLOAT16 &z, const D3DXFLOAT16 &w)
        : x(x), y(y), z(z), w(w) {}
#endif
} D3DXVECTOR4_16F, *LPD3DXVECTOR4_16F;

#define D3DX_ALIGN16 __attribute__((aligned(16)))

#ifndef __cplusplus
typedef D3DXMATRIX _D3DXMATRIXA16;
typedef D3DXMATRIX D3DX_ALIGN16 D3DXMATRIXA16, *LPD3DXMATRIXA16;
#else
extern "C++" {
// The SDK's class has its own `new`, since 32-bit Windows' heap aligns to 8 bytes only. The 64-bit heaps align to 16.
typedef struct D3DX_ALIGN16 _D3DXMATRIXA16 : public D3DXMATRIX {
    _D3DXMATRIXA16() {}
    _D3DXMATRIXA16(const FLOAT *floats) : D3DXMATRIX(floats) {}
    _D3DXMATRIXA16(const D3DXFLOAT16 *halves) : D3DXMATRIX(halves) {}
    _D3DXMATRIXA16(FLOAT m11, FLOAT m12, FLOAT m13, FLOAT m14, FLOAT m21, FLOAT m22, FLOAT m23, FLOAT m24, FLOAT m31,
                   FLOAT m32, FLOAT m33, FLOAT m34, FLOAT m41, FLOAT m42, FLOAT m43, FLOAT m44)
        : D3DXMATRIX(m11, m12, m13, m14, m21, m22, m23, m24, m31, m32, m33, m34, m41, m42, m43, m44) {}
    _D3DXMATRIXA16(const D3DMATRIX &matrix) : D3DXMATRIX(matrix) {}
    _D3DXMATRIXA16 &operator=(const D3DXMATRIX &matrix) {
        D3DXMATRIX::operator=(matrix);
        return *this;
    }
} D3DXMATRIXA16, *LPD3DXMATRIXA16;

// cmake/header_fixes.cmake declares the members below in their classes.
inline D3DXVECTOR2::D3DXVECTOR2(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&x, halves, 2); }
inline D3DXVECTOR3::D3DXVECTOR3(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&x, halves, 3); }
inline D3DXVECTOR4::D3DXVECTOR4(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&x, halves, 4); }
inline D3DXMATRIX::D3DXMATRIX(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&_11, halves, 16); }
inline D3DXQUATERNION::D3DXQUATERNION(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&x, halves, 4); }
inline D3DXPLANE::D3DXPLANE(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&a, halves, 4); }
inline D3DXCOLOR::D3DXCOLOR(const D3DXFLOAT16 *halves) { D3DXFloat16To32Array(&r, halves, 4); }
inline D3DXVECTOR4::D3DXVECTOR4(const D3DVECTOR &xyz, FLOAT last) : x(xyz.x), y(xyz.y), z(xyz.z), w(last) {}

inline D3DXPLANE &D3DXPLANE::operator*=(FLOAT factor) { return *D3DXPlaneScale(this, this, factor); }
inline D3DXPLANE &D3DXPLANE::operator/=(FLOAT divisor) { return *this *= 1 / divisor; }
inline D3DXPLANE D3DXPLANE::operator*(FLOAT factor) const { return D3DXPLANE(*this) *= factor; }
inline D3DXPLANE D3DXPLANE::operator/(FLOAT divisor) const { return D3DXPLANE(*this) /= divisor; }
inline D3DXPLANE operator*(FLOAT factor, const D3DXPLANE &plane) { return plane * factor; }
}
#endif
