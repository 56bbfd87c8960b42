/* Redirects a device's drawing to a surface and back, for ID3DXRenderToSurface and ID3DXRenderToEnvMap. */
#include "d3dx9/draw/scene.h"

void scene_abandon(OffscreenScene *scene) {
    for (int i = 0; i < MOST_RENDER_TARGETS; i++) RELEASE(scene->old_targets[i]);
    RELEASE(scene->old_depth);
    RELEASE(scene->surface);
    RELEASE(scene->intermediate);
    RELEASE(scene->depth);
}

static void restore(OffscreenScene *scene) {
    for (DWORD i = 0; i < MOST_RENDER_TARGETS; i++)
        if (scene->old_targets[i]) CALL(scene->device, SetRenderTarget, i, scene->old_targets[i]);
    CALL(scene->device, SetDepthStencilSurface, scene->old_depth);
    CALL(scene->device, SetViewport, &scene->old_viewport);
    scene_abandon(scene);
}

static HRESULT redirect(OffscreenScene *scene, const D3DXRTS_DESC *desc, const D3DSURFACE_DESC *surface,
                        const D3DVIEWPORT9 *viewport) {
    IDirect3DDevice9 *device = scene->device;
    HRESULT result = D3D_OK;
    if (!(surface->Usage & D3DUSAGE_RENDERTARGET))
        result = CALL(device, CreateRenderTarget, desc->Width, desc->Height, desc->Format, D3DMULTISAMPLE_NONE, 0,
                      FALSE, &scene->intermediate, NULL);
    if (SUCCEEDED(result) && desc->DepthStencil)
        result = CALL(device, CreateDepthStencilSurface, desc->Width, desc->Height, desc->DepthStencilFormat,
                      surface->MultiSampleType, surface->MultiSampleQuality, TRUE, &scene->depth, NULL);
    if (FAILED(result)) return result;

    for (DWORD i = 1; i < MOST_RENDER_TARGETS; i++)
        if (scene->old_targets[i]) CALL(device, SetRenderTarget, i, NULL);
    result = CALL(device, SetRenderTarget, 0, scene->intermediate ? scene->intermediate : scene->surface);
    if (SUCCEEDED(result)) result = CALL(device, SetDepthStencilSurface, scene->depth);
    if (FAILED(result)) return result;

    if (viewport) CALL(device, SetViewport, viewport);
    return CALL(device, BeginScene);
}

static HRESULT check_surface(const D3DXRTS_DESC *desc, const D3DSURFACE_DESC *surface, const D3DVIEWPORT9 *viewport) {
    if (surface->Format != desc->Format || surface->Width != desc->Width || surface->Height != desc->Height)
        return INVALID_CALL("the surface must be %u x %u in format %d, as this object was created", desc->Width,
                            desc->Height, desc->Format);
    if (!viewport) return D3D_OK;

    if ((uint64_t)viewport->X + viewport->Width > desc->Width ||
        (uint64_t)viewport->Y + viewport->Height > desc->Height)
        return INVALID_CALL("the viewport reaches outside the surface");
    bool is_whole = viewport->Width == desc->Width && viewport->Height == desc->Height;
    if (!is_whole && !(surface->Usage & D3DUSAGE_RENDERTARGET))
        return INVALID_CALL("the viewport must cover the whole of a surface that is not a render target");
    return D3D_OK;
}

HRESULT scene_begin(OffscreenScene *scene, IDirect3DDevice9 *device, const D3DXRTS_DESC *desc,
                    IDirect3DSurface9 *surface, const D3DVIEWPORT9 *viewport) {
    if (!surface) return INVALID_CALL("the surface is null");
    if (scene->surface) return INVALID_CALL("the previous scene has not ended");
    D3DSURFACE_DESC actual;
    CALL(surface, GetDesc, &actual);
    HRESULT result = check_surface(desc, &actual, viewport);
    if (FAILED(result)) return result;

    for (DWORD i = 0; i < MOST_RENDER_TARGETS; i++) CALL(device, GetRenderTarget, i, &scene->old_targets[i]);
    CALL(device, GetDepthStencilSurface, &scene->old_depth);
    CALL(device, GetViewport, &scene->old_viewport);
    scene->device = device;
    scene->surface = surface;
    RETAIN(surface);

    result = redirect(scene, desc, &actual, viewport);
    if (FAILED(result)) restore(scene);
    return result;
}

HRESULT scene_end(OffscreenScene *scene) {
    if (!scene->surface) return INVALID_CALL("no scene has begun");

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
