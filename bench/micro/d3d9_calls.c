/* What Direct3D 9's commonest calls cost the program's thread. */
#include "time_calls.h"
#include <d3d9.h>

static void save_and_restore(IDirect3DDevice9 *device) {
    IDirect3DStateBlock9 *block;
    IDirect3DDevice9_CreateStateBlock(device, D3DSBT_ALL, &block);
    IDirect3DStateBlock9_Apply(block);
    IDirect3DStateBlock9_Release(block);
}

static void time_calls(IDirect3DDevice9 *device) {
    static const D3DMATRIX matrices[2] = {{._11 = 1}, {._11 = 2}};
    IDirect3DBaseTexture9 *textures[2];
    IDirect3DVertexBuffer9 *buffer;
    void *bytes;
    for (int i = 0; i < 2; i++)
        IDirect3DDevice9_CreateTexture(device, 4, 4, 1, 0, D3DFMT_L8, D3DPOOL_DEFAULT,
                                       (IDirect3DTexture9 **)&textures[i], NULL);
    IDirect3DDevice9_CreateVertexBuffer(device, 4096, D3DUSAGE_DYNAMIC, 0, D3DPOOL_DEFAULT, &buffer, NULL);

    TIME("SetRenderState, unchanged", CALLS, IDirect3DDevice9_SetRenderState(device, D3DRS_ALPHAREF, 1));
    TIME("SetRenderState", CALLS, IDirect3DDevice9_SetRenderState(device, D3DRS_ALPHAREF, i));
    TIME("SetSamplerState", CALLS, IDirect3DDevice9_SetSamplerState(device, 1, D3DSAMP_BORDERCOLOR, i));
    TIME("SetTexture", CALLS, IDirect3DDevice9_SetTexture(device, 0, textures[i & 1]));
    TIME("SetTransform", CALLS, IDirect3DDevice9_SetTransform(device, D3DTS_WORLD, &matrices[i & 1]));
    TIME("SetVertexShaderConstantF, 4 rows", CALLS,
         IDirect3DDevice9_SetVertexShaderConstantF(device, 8, matrices[i & 1].m[0], 4));
    TIME("SetStreamSource", CALLS, IDirect3DDevice9_SetStreamSource(device, 0, buffer, i & 4, 16));
    TIME("SetFVF", CALLS, IDirect3DDevice9_SetFVF(device, i & 1 ? D3DFVF_XYZ : D3DFVF_XYZRHW));
    TIME("Lock and Unlock", CALLS,
         (IDirect3DVertexBuffer9_Lock(buffer, 0, 16, &bytes, D3DLOCK_NOOVERWRITE),
          IDirect3DVertexBuffer9_Unlock(buffer)));
    TIME("Create and apply a full state block", 1000, save_and_restore(device));

    for (int i = 0; i < 2; i++) IDirect3DBaseTexture9_Release(textures[i]);
    IDirect3DVertexBuffer9_Release(buffer);
}

int main(void) {
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    for (DWORD flags = 0; flags <= D3DCREATE_MULTITHREADED; flags += D3DCREATE_MULTITHREADED) {
        D3DPRESENT_PARAMETERS parameters = {64, 64, .SwapEffect = D3DSWAPEFFECT_DISCARD, .Windowed = TRUE};
        IDirect3DDevice9 *device;
        if (FAILED(IDirect3D9_CreateDevice(direct3d, 0, D3DDEVTYPE_HAL, NULL,
                                           D3DCREATE_HARDWARE_VERTEXPROCESSING | flags, &parameters, &device)))
            return 1;
        puts(flags ? "\nWith D3DCREATE_MULTITHREADED" : "For one thread");
        time_calls(device);
        IDirect3DDevice9_Release(device);
    }
    IDirect3D9_Release(direct3d);
    return 0;
}
