// The math that D3DX 10 has besides that of <d3dx9math.h>. <d3dx10.h> includes this.
#pragma once

#define D3DX_16F_SIGN_MASK 0x8000
#define D3DX_16F_EXP_MASK 0x7c00
#define D3DX_16F_FRAC_MASK 0x03ff

typedef enum _D3DX_CPU_OPTIMIZATION {
    D3DX_NOT_OPTIMIZED,
    D3DX_3DNOW_OPTIMIZED,
    D3DX_SSE2_OPTIMIZED,
    D3DX_SSE_OPTIMIZED
} D3DX_CPU_OPTIMIZATION;

#ifdef __cplusplus
extern "C" {
#endif
D3DX_CPU_OPTIMIZATION WINAPI D3DXCpuOptimizations(BOOL enable);

BOOL WINAPI D3DXIntersectTri(const D3DXVECTOR3 *a, const D3DXVECTOR3 *b, const D3DXVECTOR3 *c,
                             const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, FLOAT *u, FLOAT *v,
                             FLOAT *distance);
BOOL WINAPI D3DXSphereBoundProbe(const D3DXVECTOR3 *centre, FLOAT radius, const D3DXVECTOR3 *origin,
                                 const D3DXVECTOR3 *direction);
BOOL WINAPI D3DXBoxBoundProbe(const D3DXVECTOR3 *least, const D3DXVECTOR3 *most, const D3DXVECTOR3 *origin,
                              const D3DXVECTOR3 *direction);
HRESULT WINAPI D3DXComputeBoundingSphere(const D3DXVECTOR3 *positions, DWORD count, DWORD stride, D3DXVECTOR3 *centre,
                                         FLOAT *radius);
HRESULT WINAPI D3DXComputeBoundingBox(const D3DXVECTOR3 *positions, DWORD count, DWORD stride, D3DXVECTOR3 *least,
                                      D3DXVECTOR3 *most);
#ifdef __cplusplus
}
#endif
