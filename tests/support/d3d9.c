#include "support/d3d9.h"
#include "base/log.h"
#include "format/d3d9.h"
#include <stdio.h>
#include <stdlib.h>

IDirect3DDevice9 *device;
static char last_message[256];

D3DPRESENT_PARAMETERS fixture_parameters(void) {
    return (D3DPRESENT_PARAMETERS){.BackBufferWidth = FIXTURE_SIZE,
                                   .BackBufferHeight = FIXTURE_SIZE,
                                   .BackBufferFormat = D3DFMT_A8R8G8B8,
                                   .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                   .Windowed = TRUE,
                                   .EnableAutoDepthStencil = TRUE,
                                   .AutoDepthStencilFormat = D3DFMT_D24S8};
}

IDirect3DDevice9 *fixture_create_device(DWORD behavior, D3DPRESENT_PARAMETERS parameters) {
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    IDirect3DDevice9 *created;
    OK(direct3d, CreateDevice, 0, D3DDEVTYPE_HAL, NULL, behavior, &parameters, &created);
    RELEASE(direct3d);
    OK(created, SetRenderState, D3DRS_LIGHTING, FALSE);
    OK(created, SetRenderState, D3DRS_CULLMODE, D3DCULL_NONE);
    OK(created, Clear, 0, NULL, D3DCLEAR_TARGET | (parameters.EnableAutoDepthStencil ? D3DCLEAR_ZBUFFER : 0), 0, 1, 0);
    return created;
}

static void remember(void *context, LogLevel level, const char *message) {
    (void)context, (void)level;
    snprintf(last_message, sizeof last_message, "%s", message);
}

const char *fixture_last_message(void) { return last_message; }

int fixture_set_up(void **state) {
    (void)state;
    last_message[0] = 0;
    log_listen(remember, NULL);
    device = fixture_create_device(D3DCREATE_HARDWARE_VERTEXPROCESSING, fixture_parameters());
    return 0;
}

int fixture_tear_down(void **state) {
    (void)state;
    log_listen(NULL, NULL);
    assert_int_equal(RELEASE(device), 0);
    return 0;
}

/* A reference to the surface or to a copy of it, which can be locked. */
static IDirect3DSurface9 *make_lockable(IDirect3DSurface9 *surface, D3DSURFACE_DESC desc) {
    IDirect3DDevice9 *owner;
    IDirect3DSurface9 *copy;
    if (desc.Pool != D3DPOOL_DEFAULT) {
        CALL(surface, AddRef);
        return surface;
    }
    OK(surface, GetDevice, &owner);
    if (desc.MultiSampleType) {
        OK(owner, CreateRenderTarget, desc.Width, desc.Height, desc.Format, D3DMULTISAMPLE_NONE, 0, TRUE, &copy, NULL);
        OK(owner, StretchRect, surface, NULL, copy, NULL, D3DTEXF_NONE);
    } else {
        OK(owner, CreateOffscreenPlainSurface, desc.Width, desc.Height, desc.Format, D3DPOOL_SYSTEMMEM, &copy, NULL);
        OK(owner, GetRenderTargetData, surface, copy);
    }
    RELEASE(owner);
    return copy;
}

D3DCOLOR *fixture_read_surface(IDirect3DSurface9 *surface) {
    D3DSURFACE_DESC desc;
    D3DLOCKED_RECT locked;
    OK(surface, GetDesc, &desc);
    IDirect3DSurface9 *lockable = make_lockable(surface, desc);
    D3DCOLOR *pixels = calloc((size_t)desc.Width * desc.Height, sizeof *pixels);
    OK(lockable, LockRect, &locked, NULL, D3DLOCK_READONLY);
    format_convert(FORMAT_B8G8R8A8_UNORM, pixels, desc.Width * sizeof *pixels, format_from_d3d9(desc.Format),
                   locked.pBits, (size_t)locked.Pitch, desc.Width, desc.Height, 0);
    OK(lockable, UnlockRect);
    RELEASE(lockable);
    return pixels;
}

D3DCOLOR fixture_surface_pixel(IDirect3DSurface9 *surface, uint32_t x, uint32_t y) {
    D3DSURFACE_DESC desc;
    OK(surface, GetDesc, &desc);
    assert_true(x < desc.Width && y < desc.Height);
    D3DCOLOR *pixels = fixture_read_surface(surface), pixel = pixels[y * desc.Width + x];
    free(pixels);
    return pixel;
}

D3DCOLOR fixture_pixel(uint32_t x, uint32_t y) {
    IDirect3DSurface9 *target;
    OK(device, GetRenderTarget, 0, &target);
    D3DCOLOR pixel = fixture_surface_pixel(target, x, y);
    RELEASE(target);
    return pixel;
}

bool fixture_colors_match(D3DCOLOR a, D3DCOLOR b, int tolerance) {
    for (int shift = 0; shift < 32; shift += 8)
        if (abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff)) > tolerance) return false;
    return true;
}

void fixture_draw_quad(D3DCOLOR color, float depth) {
    const struct {
        float x, y, z;
        D3DCOLOR color;
        float u, v;
    } corners[] = {{-1, 1, depth, color, 0, 0},
                   {1, 1, depth, color, 1, 0},
                   {-1, -1, depth, color, 0, 1},
                   {1, -1, depth, color, 1, 1}};
    OK(device, SetFVF, D3DFVF_XYZ | D3DFVF_DIFFUSE | D3DFVF_TEX1);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, corners, sizeof *corners);
}

IDirect3DTexture9 *fixture_create_texture(uint32_t width, uint32_t height, const D3DCOLOR *pixels) {
    IDirect3DTexture9 *texture;
    D3DLOCKED_RECT locked;
    OK(device, CreateTexture, width, height, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    OK(texture, LockRect, 0, &locked, NULL, 0);
    for (size_t y = 0; y < height; y++)
        memcpy((char *)locked.pBits + y * locked.Pitch, pixels + y * width, width * sizeof *pixels);
    OK(texture, UnlockRect, 0);
    return texture;
}

void fixture_fill_level(IDirect3DTexture9 *texture, UINT level, const RECT *rect, DWORD lock_flags, D3DCOLOR color) {
    D3DSURFACE_DESC desc;
    D3DLOCKED_RECT locked;
    OK(texture, GetLevelDesc, level, &desc);
    RECT area = rect ? *rect : (RECT){0, 0, (LONG)desc.Width, (LONG)desc.Height};
    OK(texture, LockRect, level, &locked, rect, lock_flags);
    for (LONG y = 0; y < area.bottom - area.top; y++)
        for (LONG x = 0; x < area.right - area.left; x++)
            ((D3DCOLOR *)((char *)locked.pBits + y * locked.Pitch))[x] = color;
    OK(texture, UnlockRect, level);
}
