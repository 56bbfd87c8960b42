/* Redirects the device's drawing to a surface for one scene, and then restores its render targets and viewport. If the
 * surface is not a render target, the scene is drawn to an intermediate one and copied at the end. */
#pragma once
#include "d3dx9/d3dx.h"

enum { MOST_RENDER_TARGETS = 4 };

/* A zeroed struct is a scene that has not begun. */
typedef struct {
    IDirect3DDevice9 *device;
    IDirect3DSurface9 *surface; /* Null between scenes. */
    IDirect3DSurface9 *intermediate, *depth;
    IDirect3DSurface9 *old_targets[MOST_RENDER_TARGETS], *old_depth;
    D3DVIEWPORT9 old_viewport;
} OffscreenScene;

/* Refuses a surface whose size or format differs from `desc`. */
HRESULT scene_begin(OffscreenScene *scene, IDirect3DDevice9 *device, const D3DXRTS_DESC *desc,
                    IDirect3DSurface9 *surface, const D3DVIEWPORT9 *viewport);
HRESULT scene_end(OffscreenScene *scene);
/* Releases what the scene holds, and leaves the device as it is. */
void scene_abandon(OffscreenScene *scene);

/* Generates the mip levels of any kind of texture from its top level, unless `filter` is 0 or D3DX_FILTER_NONE. */
HRESULT scene_make_levels(void *texture, DWORD filter);
