#include "d3dx9/draw/scene.h"

void scene_abandon(Scene *scene) {
    for (int i = 0; i < MOST_RENDER_TARGETS; i++) RELEASE(scene->old_targets[i]);
    RELEASE(scene->old_depth);
    RELEASE(scene->surface);
    RELEASE(scene->intermediate);
    RELEASE(scene->depth);
}

static void restore(Scene *scene) {
    for (DWORD i = 0; i < MOST_RENDER_TARGETS; i++)
        if (scene->old_targets[i]) CALL(scene->device, SetRenderTarget, i, scene->old_targets[i]);
    CALL(scene->device, SetDepthStencilSurface, scene->old_depth);
    CALL(scene->device, SetViewport, &scene->old_viewport);
    scene_abandon(scene);
}

static HRESULT redirect(Scene *scene, const D3DXRTS_DESC *desc, const D3DSURFACE_DESC *surface,
                        const D3DVIEWPORT9 *viewport) {
    IDirect3DDevice9 *device = scene->device;
    if (!(surface->Usage & D3DUSAGE_RENDERTARGET))
        TRY(CALL(device, CreateRenderTarget, desc->Width, desc->Height, desc->Format, D3DMULTISAMPLE_NONE, 0, FALSE,
                 &scene->intermediate, NULL));
    if (desc->DepthStencil)
        TRY(CALL(device, CreateDepthStencilSurface, desc->Width, desc->Height, desc->DepthStencilFormat,
                 surface->MultiSampleType, surface->MultiSampleQuality, TRUE, &scene->depth, NULL));

    for (DWORD i = 1; i < MOST_RENDER_TARGETS; i++)
        if (scene->old_targets[i]) CALL(device, SetRenderTarget, i, NULL);
    TRY(CALL(device, SetRenderTarget, 0, scene->intermediate ? scene->intermediate : scene->surface));
    TRY(CALL(device, SetDepthStencilSurface, scene->depth));
    if (viewport) CALL(device, SetViewport, viewport);
    return CALL(device, BeginScene);
}

HRESULT scene_begin(Scene *scene, IDirect3DDevice9 *device, const D3DXRTS_DESC *desc, IDirect3DSurface9 *surface,
                    const D3DVIEWPORT9 *viewport) {
    REQUIRE(surface && !scene->surface);
    D3DSURFACE_DESC actual;
    CALL(surface, GetDesc, &actual);
    REQUIRE(actual.Format == desc->Format && actual.Width == desc->Width && actual.Height == desc->Height);
    if (viewport) {
        REQUIRE((uint64_t)viewport->X + viewport->Width <= desc->Width &&
                (uint64_t)viewport->Y + viewport->Height <= desc->Height);
        REQUIRE(actual.Usage & D3DUSAGE_RENDERTARGET ||
                (viewport->Width == desc->Width && viewport->Height == desc->Height));
    }

    for (DWORD i = 0; i < MOST_RENDER_TARGETS; i++) CALL(device, GetRenderTarget, i, &scene->old_targets[i]);
    CALL(device, GetDepthStencilSurface, &scene->old_depth);
    CALL(device, GetViewport, &scene->old_viewport);
    scene->device = device;
    scene->surface = surface;
    RETAIN(surface);

    HRESULT result = redirect(scene, desc, &actual, viewport);
    if (FAILED(result)) restore(scene);
    return result;
}

HRESULT scene_end(Scene *scene) {
    REQUIRE(scene->surface);
    HRESULT result = CALL(scene->device, EndScene);
    if (scene->intermediate)
        result = D3DXLoadSurfaceFromSurface(scene->surface, NULL, NULL, scene->intermediate, NULL, NULL,
                                            D3DX_FILTER_NONE, 0);
    restore(scene);
    return result;
}

HRESULT scene_make_levels(void *texture, DWORD filter) {
    IDirect3DBaseTexture9 *base = texture;
    if (!filter || filter == D3DX_FILTER_NONE || CALL(base, GetLevelCount) == 1) return D3D_OK;
    return D3DXFilterTexture(base, NULL, 0, filter);
}
