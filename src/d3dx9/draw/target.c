/* ID3DXRenderToSurface, which lets a program draw a scene to any surface. scene.c does most of the work. */
#include "d3dx9/draw/scene.h"

typedef struct {
    ID3DXRenderToSurface iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    D3DXRTS_DESC desc;
    OffscreenScene scene;
} RenderToSurface;

static void destroy(RenderToSurface *target) {
    scene_abandon(&target->scene);
    RELEASE(target->device);
    memory_free(target);
}

DEFINE_UNKNOWN(target, ID3DXRenderToSurface, RenderToSurface, destroy, &IID_ID3DXRenderToSurface)
DEFINE_GET_DEVICE(target, ID3DXRenderToSurface, RenderToSurface)

/* OnLostDevice and OnResetDevice do nothing, since the object holds none of the device's resources between scenes. */
DEFINE_NOTHING_TO_DO(on_device_change, ID3DXRenderToSurface)

static HRESULT WINAPI get_desc(ID3DXRenderToSurface *self, D3DXRTS_DESC *desc) {
    if (!desc) return INVALID_CALL("ID3DXRenderToSurface::GetDesc: the pointer for the description is null");
    *desc = ((RenderToSurface *)self)->desc;
    return D3D_OK;
}

static HRESULT WINAPI begin(ID3DXRenderToSurface *self, IDirect3DSurface9 *surface, const D3DVIEWPORT9 *viewport) {
    NAME_CALL("ID3DXRenderToSurface::BeginScene");
    RenderToSurface *target = (RenderToSurface *)self;
    return scene_begin(&target->scene, target->device, &target->desc, surface, viewport);
}

static HRESULT WINAPI end(ID3DXRenderToSurface *self, DWORD filter) {
    NAME_CALL("ID3DXRenderToSurface::EndScene");
    OffscreenScene *scene = &((RenderToSurface *)self)->scene;

    /* Ending the scene releases the surface, so the texture that contains it is found first. */
    IDirect3DBaseTexture9 *texture = NULL;
    if (scene->surface && filter != D3DX_FILTER_NONE)
        CALL(scene->surface, GetContainer, &IID_IDirect3DBaseTexture9, (void **)&texture);

    HRESULT result = scene_end(scene);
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
    if (!device || !result)
        return INVALID_CALL("D3DXCreateRenderToSurface: the device or the pointer for the result is null");

    RenderToSurface target = {.iface = {&methods},
                              .references = 1,
                              .device = device,
                              .desc = {width, height, format, has_depth, depth_format}};
    *result = memory_duplicate(&target, sizeof target);
    if (!*result) return E_OUTOFMEMORY;
    RETAIN(device);
    return D3D_OK;
}
