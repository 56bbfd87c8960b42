#include "rig.h"
#include "base/log.h"

IDirect3DDevice8 *device8;

D3DPRESENT_PARAMETERS rig_parameters(void) {
    return (D3DPRESENT_PARAMETERS){RIG_SIZE,
                                   RIG_SIZE,
                                   D3DFMT_A8R8G8B8,
                                   .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                   .Windowed = TRUE,
                                   .EnableAutoDepthStencil = TRUE,
                                   .AutoDepthStencilFormat = D3DFMT_D16};
}

static void ignore(void *context, LogLevel level, const char *message) { (void)context, (void)level, (void)message; }

int rig_set_up(void **state) {
    (void)state;
    log_listen(ignore, NULL);
    D3DPRESENT_PARAMETERS parameters = rig_parameters();
    IDirect3D8 *direct3d = Direct3DCreate8(D3D_SDK_VERSION);
    OK(direct3d, CreateDevice, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_MIXED_VERTEXPROCESSING, &parameters, &device8);
    assert_int_equal(RELEASE(direct3d), 1);
    OK(device8, SetRenderState, D3DRS_LIGHTING, FALSE);
    OK(device8, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0);
    return 0;
}

int rig_tear_down(void **state) {
    (void)state;
    assert_int_equal(RELEASE(device8), 0);
    return 0;
}

D3DCOLOR rig_surface_pixel(IDirect3DSurface8 *surface, LONG x, LONG y) {
    IDirect3DSurface8 *copy;
    D3DLOCKED_RECT locked;
    OK(device8, CreateImageSurface, 1, 1, D3DFMT_A8R8G8B8, &copy);
    OK(device8, CopyRects, surface, &(RECT){x, y, x + 1, y + 1}, 1, copy, &(POINT){0, 0});
    OK(copy, LockRect, &locked, NULL, D3DLOCK_READONLY);
    D3DCOLOR pixel = *(D3DCOLOR *)locked.pBits;
    RELEASE(copy);
    return pixel;
}

D3DCOLOR rig_center(void) {
    IDirect3DSurface8 *target;
    OK(device8, GetRenderTarget, &target);
    D3DCOLOR pixel = rig_surface_pixel(target, RIG_SIZE / 2, RIG_SIZE / 2);
    RELEASE(target);
    return pixel;
}

D3DCOLOR rig_draw(D3DCOLOR color, float depth) {
    const struct {
        float x, y, z;
        D3DCOLOR color;
        float u, v;
    } corners[] = {{-1, 1, depth, color, 0, 0}, {3, 1, depth, color, 2, 0}, {-1, -3, depth, color, 0, 2}};
    OK(device8, SetVertexShader, D3DFVF_XYZ | D3DFVF_DIFFUSE | D3DFVF_TEX1);
    OK(device8, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, sizeof *corners);
    return rig_center();
}
