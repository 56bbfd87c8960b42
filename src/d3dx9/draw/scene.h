/* Redirects the device's drawing to a surface for one scene, and then restores its render targets and viewport. If the
 * surface is not a render target, the scene is drawn to an intermediate one and copied at the end. */
#pragma once
#include "d3dx9/d3dx.h"

enum { MOST_RENDER_TARGETS = 4 };

/* A scene's target, and the device's targets and viewport to restore afterwards. It is zeroed before first use. */
typedef struct {
    IDirect3DDevice9 *device;
    IDirect3DSurface9 *surface; /* The surface that receives the scene, or null between scenes. */
    IDirect3DSurface9 *intermediate, *depth;
    IDirect3DSurface9 *old_targets[MOST_RENDER_TARGETS], *old_depth;
    D3DVIEWPORT9 old_viewport;
} OffscreenScene;

/* Redirects the device's drawing to `surface`, and calls BeginScene. Refuses a surface whose size or format differs
 * from `desc`. */
HRESULT scene_begin(OffscreenScene *scene, IDirect3DDevice9 *device, const D3DXRTS_DESC *desc,
                    IDirect3DSurface9 *surface, const D3DVIEWPORT9 *viewport);
HRESULT scene_end(OffscreenScene *scene);
/* Releases the scene's surfaces, without ending the scene or restoring the device's render targets. */
void scene_abandon(OffscreenScene *scene);

/* Generates the mip levels of any kind of texture from its top level, unless `filter` is 0 or D3DX_FILTER_NONE. */
HRESULT scene_make_levels(void *texture, DWORD filter);
