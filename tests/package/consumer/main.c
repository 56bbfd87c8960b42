/* A user's program. It is C and C++ at once, and draws one triangle. */
#define CINTERFACE
#include <d3d9.h>
#include <d3dx9.h>
#include <d3dcompiler.h>
#include <rhw.h>
#include <stdio.h>
#ifdef HAS_SHADER
#include "white_main.h"
#endif

int main(void) {
    static const float triangle[3][4] = {{0, 0, 0, 1}, {8, 0, 0, 1}, {0, 8, 0, 1}};
    D3DPRESENT_PARAMETERS present;
    ZeroMemory(&present, sizeof present);
    present.BackBufferWidth = present.BackBufferHeight = 8;
    present.SwapEffect = D3DSWAPEFFECT_DISCARD;
    present.Windowed = TRUE;
    present.Flags = D3DPRESENTFLAG_LOCKABLE_BACKBUFFER;

    IDirect3D9 *d3d = Direct3DCreate9(D3D_SDK_VERSION);
    IDirect3DDevice9 *device;
    IDirect3DSurface9 *picture;
    D3DLOCKED_RECT lock;
    if (FAILED(IDirect3D9_CreateDevice(d3d, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_HARDWARE_VERTEXPROCESSING, &present,
                                       &device)))
        return 1;
    IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET, 0x0000ff, 1, 0);
#ifdef HAS_SHADER
    IDirect3DPixelShader9 *shader;
    if (FAILED(IDirect3DDevice9_CreatePixelShader(device, (const DWORD *)white, &shader))) return 1;
    IDirect3DDevice9_SetPixelShader(device, shader);
#endif
    IDirect3DDevice9_BeginScene(device);
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZRHW);
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
    IDirect3DDevice9_EndScene(device);
    IDirect3DDevice9_GetRenderTarget(device, 0, &picture);
    if (FAILED(IDirect3DSurface9_LockRect(picture, &lock, NULL, D3DLOCK_READONLY))) return 1;
    const DWORD *row = (const DWORD *)((const char *)lock.pBits + 4 * lock.Pitch);
    printf("rhw %s drew %06x on %06x\n", rhw_get_info()->version, row[1] & 0xffffff, row[6] & 0xffffff);
    return 0;
}
