/* Short ways to create objects on the fixture's device. */
#pragma once
#include "support/d3d9.h"

enum { RED = 0xffff0000, GREEN = 0xff00ff00, BLUE = 0xff0000ff, WHITE = 0xffffffff };

#define BASE(texture) ((IDirect3DBaseTexture9 *)(texture))
#define REFERENCES(object) (CALL(object, AddRef), RELEASE(object))

static inline IDirect3DTexture9 *make_texture(UINT size, UINT levels, DWORD usage, D3DPOOL pool) {
    IDirect3DTexture9 *texture;
    OK(device, CreateTexture, size, size, levels, usage, D3DFMT_A8R8G8B8, pool, &texture, NULL);
    return texture;
}

static inline IDirect3DSurface9 *make_target(UINT size, D3DFORMAT format, D3DMULTISAMPLE_TYPE samples) {
    IDirect3DSurface9 *surface;
    OK(device, CreateRenderTarget, size, size, format, samples, 0, !samples, &surface, NULL);
    return surface;
}

static inline IDirect3DSurface9 *make_plain(UINT size, D3DFORMAT format, D3DPOOL pool) {
    IDirect3DSurface9 *surface;
    OK(device, CreateOffscreenPlainSurface, size, size, format, pool, &surface, NULL);
    return surface;
}

static inline IDirect3DVertexBuffer9 *make_vertices(UINT size, DWORD usage, D3DPOOL pool) {
    IDirect3DVertexBuffer9 *buffer;
    OK(device, CreateVertexBuffer, size, usage, 0, pool, &buffer, NULL);
    return buffer;
}

/* These two add no reference: the device or the texture keeps the surface alive. */
static inline IDirect3DSurface9 *back_buffer(UINT index) {
    IDirect3DSurface9 *surface;
    OK(device, GetBackBuffer, 0, index, D3DBACKBUFFER_TYPE_MONO, &surface);
    RELEASE(surface);
    return surface;
}

static inline IDirect3DSurface9 *level_of(IDirect3DTexture9 *texture, UINT level) {
    IDirect3DSurface9 *surface;
    OK(texture, GetSurfaceLevel, level, &surface);
    RELEASE(surface);
    return surface;
}

static inline DWORD render_state(D3DRENDERSTATETYPE type) {
    DWORD value;
    OK(device, GetRenderState, type, &value);
    return value;
}

/* Draws a level of the texture over the whole target. */
static inline void show_level(void *texture, DWORD level) {
    OK(device, SetTexture, 0, texture);
    OK(device, SetSamplerState, 0, D3DSAMP_MIPFILTER, D3DTEXF_POINT);
    OK(device, SetSamplerState, 0, D3DSAMP_MAXMIPLEVEL, level);
    fixture_draw_quad(WHITE, 0);
}

/* Replaces the fixture's device with a Direct3D 9Ex device. */
static inline IDirect3DDevice9Ex *switch_to_ex(void) {
    IDirect3D9Ex *direct3d;
    IDirect3DDevice9Ex *ex;
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    assert_int_equal(Direct3DCreate9Ex(D3D_SDK_VERSION, &direct3d), D3D_OK);
    OK(direct3d, CreateDeviceEx, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_HARDWARE_VERTEXPROCESSING, &parameters, NULL, &ex);
    RELEASE(direct3d);
    RELEASE(device);
    device = (IDirect3DDevice9 *)ex;
    return ex;
}

#define TEST(name) static void name(void **state __attribute__((unused)))
