/* See kit8.h. */
#include "kit8.h"

#include "kit_common.h"

#include <d3d8.h>
#include <string.h>

#define DEV(method, ...) CALL(device8, method, ##__VA_ARGS__)

IDirect3DDevice8 *device8;
static IDirect3DSurface8 *target8, *probe;

void open_device8(int target_width, int target_height) {
    D3DPRESENT_PARAMETERS present = {64, 64, D3DFMT_X8R8G8B8, .SwapEffect = D3DSWAPEFFECT_DISCARD, .Windowed = TRUE};
    IDirect3D8 *d3d = Direct3DCreate8(D3D_SDK_VERSION);
    check(d3d ? S_OK : E_FAIL, "Direct3DCreate8");
    CALL(d3d, CreateDevice, 0, D3DDEVTYPE_HAL, open_window(64, 64, FALSE),
         D3DCREATE_HARDWARE_VERTEXPROCESSING | D3DCREATE_FPU_PRESERVE, &present, &device8);
    RELEASE(d3d);

    IDirect3DSurface8 *depth8;
    width = target_width;
    height = target_height;
    DEV(CreateRenderTarget, width, height, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_NONE, FALSE, &target8);
    DEV(CreateDepthStencilSurface, width, height, D3DFMT_D24S8, D3DMULTISAMPLE_NONE, &depth8);
    DEV(CreateRenderTarget, 1, 1, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_NONE, TRUE, &probe);
    DEV(SetRenderTarget, target8, depth8);
    DEV(SetRenderState, D3DRS_ZENABLE, TRUE);
    RELEASE(depth8);
}

void read_target8(DWORD *pixels) {
    IDirect3DSurface8 *copy;
    D3DLOCKED_RECT lock;
    DEV(CreateImageSurface, width, height, D3DFMT_A8R8G8B8, &copy);
    DEV(CopyRects, target8, NULL, 0, copy, NULL);
    CALL(copy, LockRect, &lock, NULL, D3DLOCK_READONLY);
    for (int y = 0; y < height; y++)
        memcpy(pixels + y * width, (char *)lock.pBits + y * lock.Pitch, width * sizeof *pixels);
    CALL(copy, UnlockRect);
    RELEASE(copy);
}

void run_frame8(void (*draw)(float seconds), float seconds) {
    D3DLOCKED_RECT lock;
    DEV(BeginScene);
    draw(seconds);
    DEV(EndScene);
    DEV(CopyRects, target8, &(RECT){0, 0, 1, 1}, 1, probe, &(POINT){0, 0});
    CALL(probe, LockRect, &lock, NULL, D3DLOCK_READONLY);
    CALL(probe, UnlockRect);
}

void fill_mesh8(Mesh8 *mesh, const void *vertices, const WORD *indices) {
    UINT vertex_bytes = mesh->vertex_count * mesh->stride, index_bytes = 3 * mesh->triangle_count * sizeof *indices;
    BYTE *mapped;
    DEV(CreateVertexBuffer, vertex_bytes, D3DUSAGE_WRITEONLY, 0, D3DPOOL_DEFAULT, &mesh->vertices);
    CALL(mesh->vertices, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, vertices, vertex_bytes);
    CALL(mesh->vertices, Unlock);

    DEV(CreateIndexBuffer, index_bytes, D3DUSAGE_WRITEONLY, D3DFMT_INDEX16, D3DPOOL_DEFAULT, &mesh->indices);
    CALL(mesh->indices, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, indices, index_bytes);
    CALL(mesh->indices, Unlock);
}

void *make_texture8(UINT size, DWORD (*texel)(float u, float v, float phase), float phase) {
    IDirect3DTexture8 *texture;
    DEV(CreateTexture, size, size, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture);
    for (UINT level = 0; size; level++, size /= 2) {
        D3DLOCKED_RECT lock;
        CALL(texture, LockRect, level, &lock, NULL, 0);
        for (UINT y = 0; y < size; y++)
            for (UINT x = 0; x < size; x++)
                ((DWORD *)((char *)lock.pBits + y * lock.Pitch))[x] = texel((x + .5f) / size, (y + .5f) / size, phase);
        CALL(texture, UnlockRect, level);
    }
    return texture;
}

void set_light_and_filter8(const void *light, const void *material, DWORD ambient) {
    DEV(SetLight, 0, light);
    DEV(LightEnable, 0, TRUE);
    DEV(SetMaterial, material);
    DEV(SetRenderState, D3DRS_AMBIENT, ambient);
    DEV(SetTextureStageState, 0, D3DTSS_MINFILTER, D3DTEXF_LINEAR);
    DEV(SetTextureStageState, 0, D3DTSS_MAGFILTER, D3DTEXF_LINEAR);
    DEV(SetTextureStageState, 0, D3DTSS_MIPFILTER, D3DTEXF_POINT);
}

void clear8(DWORD color) { DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL, color, 1, 0); }

void set_camera8(const void *view, const void *projection) {
    DEV(SetTransform, D3DTS_VIEW, view);
    DEV(SetTransform, D3DTS_PROJECTION, projection);
}

void draw_mesh8(const Mesh8 *mesh, const void *world, void *texture) {
    DEV(SetTransform, D3DTS_WORLD, world);
    DEV(SetTexture, 0, texture);
    DEV(SetVertexShader, mesh->fvf);
    DEV(SetStreamSource, 0, mesh->vertices, mesh->stride);
    DEV(SetIndices, mesh->indices, 0);
    DEV(DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, mesh->vertex_count, 0, mesh->triangle_count);
}
