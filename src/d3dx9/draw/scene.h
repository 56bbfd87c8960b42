/* A scene that is drawn to a surface, after which the device has its own targets and viewport again. A surface that is
 * no render target is drawn to through one that is. */
#pragma once
#include "d3dx9/d3dx.h"

enum { MOST_RENDER_TARGETS = 4 };

/* Zeroed, it has not begun. */
typedef struct {
    IDirect3DDevice9 *device;
    IDirect3DSurface9 *surface; /* Null between scenes. */
    IDirect3DSurface9 *intermediate, *depth;
    IDirect3DSurface9 *old_targets[MOST_RENDER_TARGETS], *old_depth;
    D3DVIEWPORT9 old_viewport;
} Scene;

/* The surface must be as `desc` says. */
HRESULT scene_begin(Scene *scene, IDirect3DDevice9 *device, const D3DXRTS_DESC *desc, IDirect3DSurface9 *surface,
                    const D3DVIEWPORT9 *viewport);
HRESULT scene_end(Scene *scene);
/* Releases what the scene holds, and leaves the device as it is. */
void scene_abandon(Scene *scene);

/* Makes the lower levels of a texture that was drawn to, unless `filter` says not to. */
HRESULT scene_make_levels(void *texture, DWORD filter);
