/* ID3DXRenderToSurface and ID3DXRenderToEnvMap. A surface that is no render target is drawn to through one that is. */
#include "d3dx9/d3dx.h"

enum { MOST_TARGETS = 4 };

typedef struct {
    union {
        ID3DXRenderToSurface iface;
        ID3DXRenderToEnvMap map_iface;
    };
    atomic_uint references;
    IDirect3DDevice9 *device;
    D3DXRTS_DESC desc;
    UINT levels;
    IDirect3DCubeTexture9 *cube;
    IDirect3DSurface9 *surface, *stand_in, *depth; /* While a scene is drawn. */
    IDirect3DSurface9 *old_targets[MOST_TARGETS], *old_depth;
    D3DVIEWPORT9 old_viewport;
} Target;

#define TARGET ((Target *)self)

static void let_go(Target *target) {
    for (int i = 0; i < MOST_TARGETS; i++) RELEASE(target->old_targets[i]);
    RELEASE(target->old_depth);
    RELEASE(target->surface);
    RELEASE(target->stand_in);
    RELEASE(target->depth);
}

static void destroy(Target *target) {
    let_go(target);
    RELEASE(target->cube);
    RELEASE(target->device);
    memory_free(target);
}

static void restore(Target *target) {
    for (DWORD i = 0; i < MOST_TARGETS; i++)
        if (target->old_targets[i]) CALL(target->device, SetRenderTarget, i, target->old_targets[i]);
    CALL(target->device, SetDepthStencilSurface, target->old_depth);
    CALL(target->device, SetViewport, &target->old_viewport);
    let_go(target);
}

static HRESULT redirect(Target *target, const D3DSURFACE_DESC *desc, const D3DVIEWPORT9 *viewport) {
    IDirect3DDevice9 *device = target->device;
    if (!(desc->Usage & D3DUSAGE_RENDERTARGET))
        TRY(CALL(device, CreateRenderTarget, desc->Width, desc->Height, desc->Format, D3DMULTISAMPLE_NONE, 0, FALSE,
                 &target->stand_in, NULL));
    if (target->desc.DepthStencil)
        TRY(CALL(device, CreateDepthStencilSurface, desc->Width, desc->Height, target->desc.DepthStencilFormat,
                 desc->MultiSampleType, desc->MultiSampleQuality, TRUE, &target->depth, NULL));
    for (DWORD i = 1; i < MOST_TARGETS; i++)
        if (target->old_targets[i]) CALL(device, SetRenderTarget, i, NULL);
    TRY(CALL(device, SetRenderTarget, 0, target->stand_in ? target->stand_in : target->surface));
    TRY(CALL(device, SetDepthStencilSurface, target->depth));
    if (viewport) CALL(device, SetViewport, viewport);
    return CALL(device, BeginScene);
}

static HRESULT begin_scene(Target *target, IDirect3DSurface9 *surface, const D3DVIEWPORT9 *viewport) {
    REQUIRE(surface && !target->surface);
    D3DSURFACE_DESC desc;
    CALL(surface, GetDesc, &desc);
    REQUIRE(desc.Format == target->desc.Format && desc.Width == target->desc.Width &&
            desc.Height == target->desc.Height);
    if (viewport) {
        REQUIRE((uint64_t)viewport->X + viewport->Width <= desc.Width &&
                (uint64_t)viewport->Y + viewport->Height <= desc.Height);
        REQUIRE(desc.Usage & D3DUSAGE_RENDERTARGET ||
                (viewport->Width == desc.Width && viewport->Height == desc.Height));
    }
    for (DWORD i = 0; i < MOST_TARGETS; i++) CALL(target->device, GetRenderTarget, i, &target->old_targets[i]);
    CALL(target->device, GetDepthStencilSurface, &target->old_depth);
    CALL(target->device, GetViewport, &target->old_viewport);
    target->surface = surface;
    RETAIN(surface);
    HRESULT result = redirect(target, &desc, viewport);
    if (FAILED(result)) restore(target);
    return result;
}

static HRESULT end_scene(Target *target) {
    REQUIRE(target->surface);
    HRESULT result = CALL(target->device, EndScene);
    if (target->stand_in)
        result =
            D3DXLoadSurfaceFromSurface(target->surface, NULL, NULL, target->stand_in, NULL, NULL, D3DX_FILTER_NONE, 0);
    restore(target);
    return result;
}

static void make_levels(IDirect3DBaseTexture9 *texture, DWORD filter) {
    if (filter && filter != D3DX_FILTER_NONE && CALL(texture, GetLevelCount) > 1)
        D3DXFilterTexture(texture, NULL, 0, filter);
}

DEFINE_UNKNOWN(surface, ID3DXRenderToSurface, Target, destroy, &IID_ID3DXRenderToSurface)
DEFINE_GET_DEVICE(surface, ID3DXRenderToSurface, Target)
/* Nothing of the device's is held between scenes. */
DEFINE_NOTHING_TO_DO(surface_device_change, ID3DXRenderToSurface)

static HRESULT WINAPI surface_get_desc(ID3DXRenderToSurface *self, D3DXRTS_DESC *desc) {
    REQUIRE(desc);
    *desc = TARGET->desc;
    return D3D_OK;
}

static HRESULT WINAPI surface_begin(ID3DXRenderToSurface *self, IDirect3DSurface9 *surface,
                                    const D3DVIEWPORT9 *viewport) {
    return begin_scene(TARGET, surface, viewport);
}

static HRESULT WINAPI surface_end(ID3DXRenderToSurface *self, DWORD filter) {
    IDirect3DBaseTexture9 *texture = NULL;
    if (TARGET->surface && filter != D3DX_FILTER_NONE)
        CALL(TARGET->surface, GetContainer, &IID_IDirect3DBaseTexture9, (void **)&texture);
    HRESULT result = end_scene(TARGET);
    if (texture) make_levels(texture, filter);
    RELEASE(texture);
    return result;
}

DEFINE_UNKNOWN(map, ID3DXRenderToEnvMap, Target, destroy, &IID_ID3DXRenderToEnvMap)
DEFINE_GET_DEVICE(map, ID3DXRenderToEnvMap, Target)
DEFINE_NOTHING_TO_DO(map_device_change, ID3DXRenderToEnvMap)

static HRESULT WINAPI map_get_desc(ID3DXRenderToEnvMap *self, D3DXRTE_DESC *desc) {
    REQUIRE(desc);
    D3DXRTS_DESC own = TARGET->desc;
    *desc = (D3DXRTE_DESC){own.Width, TARGET->levels, own.Format, own.DepthStencil, own.DepthStencilFormat};
    return D3D_OK;
}

static HRESULT WINAPI map_begin_cube(ID3DXRenderToEnvMap *self, IDirect3DCubeTexture9 *cube) {
    REQUIRE(cube && !TARGET->cube);
    D3DSURFACE_DESC desc;
    TRY(CALL(cube, GetLevelDesc, 0, &desc));
    REQUIRE(desc.Format == TARGET->desc.Format && desc.Width == TARGET->desc.Width);
    TARGET->cube = cube;
    RETAIN(cube);
    return D3D_OK;
}

static HRESULT WINAPI map_begin_sphere(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *texture) {
    (void)self, (void)texture;
    return NOT_IMPLEMENTED("ID3DXRenderToEnvMap for any map but a cube");
}

static HRESULT WINAPI map_begin_halves(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *front, IDirect3DTexture9 *back) {
    return map_begin_sphere(self, front ? front : back);
}

static HRESULT WINAPI map_face(ID3DXRenderToEnvMap *self, D3DCUBEMAP_FACES face, DWORD filter) {
    (void)filter; /* End makes the levels of all faces. */
    REQUIRE(TARGET->cube);
    if (TARGET->surface) TRY(end_scene(TARGET));
    IDirect3DSurface9 *surface;
    TRY(CALL(TARGET->cube, GetCubeMapSurface, face, 0, &surface));
    HRESULT result = begin_scene(TARGET, surface, NULL);
    RELEASE(surface);
    return result;
}

static HRESULT WINAPI map_end(ID3DXRenderToEnvMap *self, DWORD filter) {
    REQUIRE(TARGET->cube);
    HRESULT result = TARGET->surface ? end_scene(TARGET) : D3D_OK;
    make_levels((IDirect3DBaseTexture9 *)TARGET->cube, filter);
    RELEASE(TARGET->cube);
    return result;
}

static HRESULT create(Target model, void *result) {
    REQUIRE(model.device && result);
    Target *target = memory_duplicate(&model, sizeof model);
    *(void **)result = target;
    if (!target) return E_OUTOFMEMORY;
    target->references = 1;
    RETAIN(model.device);
    return D3D_OK;
}

HRESULT WINAPI D3DXCreateRenderToSurface(IDirect3DDevice9 *device, UINT width, UINT height, D3DFORMAT format,
                                         BOOL has_depth, D3DFORMAT depth_format, ID3DXRenderToSurface **result) {
    static const ID3DXRenderToSurfaceVtbl methods = {
        UNKNOWN_METHODS(surface),
        .GetDevice = surface_get_device,
        .GetDesc = surface_get_desc,
        .BeginScene = surface_begin,
        .EndScene = surface_end,
        .OnLostDevice = surface_device_change,
        .OnResetDevice = surface_device_change,
    };
    return create(
        (Target){.iface = {&methods}, .device = device, .desc = {width, height, format, has_depth, depth_format}},
        result);
}

HRESULT WINAPI D3DXCreateRenderToEnvMap(IDirect3DDevice9 *device, UINT size, UINT levels, D3DFORMAT format,
                                        BOOL has_depth, D3DFORMAT depth_format, ID3DXRenderToEnvMap **result) {
    static const ID3DXRenderToEnvMapVtbl methods = {
        UNKNOWN_METHODS(map),
        .GetDevice = map_get_device,
        .GetDesc = map_get_desc,
        .BeginCube = map_begin_cube,
        .BeginSphere = map_begin_sphere,
        .BeginHemisphere = map_begin_halves,
        .BeginParabolic = map_begin_halves,
        .Face = map_face,
        .End = map_end,
        .OnLostDevice = map_device_change,
        .OnResetDevice = map_device_change,
    };
    TRY(D3DXCheckTextureRequirements(device, &size, &size, &levels, D3DUSAGE_RENDERTARGET, &format, D3DPOOL_DEFAULT));
    return create((Target){.map_iface = {&methods},
                           .device = device,
                           .desc = {size, size, format, has_depth, depth_format},
                           .levels = levels},
                  result);
}
