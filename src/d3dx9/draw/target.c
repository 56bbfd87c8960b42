/* ID3DXRenderToSurface. */
#include "d3dx9/draw/scene.h"

typedef struct {
    ID3DXRenderToSurface iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    D3DXRTS_DESC desc;
    Scene scene;
} Target;

#define TARGET ((Target *)self)

static void destroy(Target *target) {
    scene_abandon(&target->scene);
    RELEASE(target->device);
    memory_free(target);
}

DEFINE_UNKNOWN(target, ID3DXRenderToSurface, Target, destroy, &IID_ID3DXRenderToSurface)
DEFINE_GET_DEVICE(target, ID3DXRenderToSurface, Target)
/* Nothing of the device's is held between scenes. */
DEFINE_NOTHING_TO_DO(on_device_change, ID3DXRenderToSurface)

static HRESULT WINAPI get_desc(ID3DXRenderToSurface *self, D3DXRTS_DESC *desc) {
    REQUIRE(desc);
    *desc = TARGET->desc;
    return D3D_OK;
}

static HRESULT WINAPI begin(ID3DXRenderToSurface *self, IDirect3DSurface9 *surface, const D3DVIEWPORT9 *viewport) {
    return scene_begin(&TARGET->scene, TARGET->device, &TARGET->desc, surface, viewport);
}

static HRESULT WINAPI end(ID3DXRenderToSurface *self, DWORD filter) {
    IDirect3DSurface9 *surface = TARGET->scene.surface;
    IDirect3DBaseTexture9 *texture = NULL;
    if (surface && filter != D3DX_FILTER_NONE)
        CALL(surface, GetContainer, &IID_IDirect3DBaseTexture9, (void **)&texture);

    HRESULT result = scene_end(&TARGET->scene);
    if (texture) scene_make_levels(texture, filter);
    RELEASE(texture);
    return result;
}

static const ID3DXRenderToSurfaceVtbl methods = {
    UNKNOWN_METHODS(target),
    .GetDevice = target_get_device,
    .GetDesc = get_desc,
    .BeginScene = begin,
    .EndScene = end,
    .OnLostDevice = on_device_change,
    .OnResetDevice = on_device_change,
};

HRESULT WINAPI D3DXCreateRenderToSurface(IDirect3DDevice9 *device, UINT width, UINT height, D3DFORMAT format,
                                         BOOL has_depth, D3DFORMAT depth_format, ID3DXRenderToSurface **result) {
    REQUIRE(device && result);
    Target target = {.iface = {&methods},
                     .references = 1,
                     .device = device,
                     .desc = {width, height, format, has_depth, depth_format}};
    *result = memory_duplicate(&target, sizeof target);
    if (!*result) return E_OUTOFMEMORY;
    RETAIN(device);
    return D3D_OK;
}
