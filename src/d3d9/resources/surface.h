/* Creating, locking and updating surfaces and textures. The declarations are grouped by the file that implements
 * them. */
#pragma once
#include "d3d9/resources/resource.h"

/* The arguments of a call that creates a texture or a surface. */
typedef struct {
    D3DRESOURCETYPE type;
    UINT width, height, depth, levels;
    DWORD usage;
    D3DFORMAT format;
    D3DPOOL pool;
    D3DMULTISAMPLE_TYPE multisample;
    DWORD quality;
    bool lockable;
    HANDLE *shared;
} ImageRequest;

enum { MAX_VOLUME_SIZE = 2048 };

/* image.c */

/* Validates the request, and returns its format's traits and the description of the renderer's image for it. */
HRESULT d3d9_image_describe(const D3d9Device *device, const ImageRequest *request, const D3d9FormatTraits **format,
                            RenderImageDesc *desc);
uint64_t d3d9_image_bytes(const RenderImageDesc *desc);

/* Creates the renderer's image for a texture or surface. For FOURCC_NULL it succeeds with a null image. */
HRESULT d3d9_image_create(D3d9Device *device, const ImageRequest *request, const RenderImageDesc *desc,
                          RenderImage **image);

/* surface.c */

HRESULT surface_create(D3d9Device *device, const ImageRequest *request, D3d9Surface **result);

/* Fills in a zeroed surface as a level of a texture. */
void surface_init_level(D3d9Surface *surface, D3d9Texture *texture, const ImageRequest *request, RenderSurface view);

/* Ends any lock that is still open, and frees everything that the surface owns except its image. */
void surface_clean_up(D3d9Surface *surface);

/* Prepares for a write to the surface: saves the front buffer if the surface doubles as it, and marks generated mip
 * levels stale. `whole` says that all of it will be overwritten. Draws call this through device_begin_draw. */
void surface_will_change(D3d9Surface *surface, bool whole);
HRESULT WINAPI surface_get_desc(void *self, D3DSURFACE_DESC *desc);
HRESULT WINAPI volume_get_desc(void *self, D3DVOLUME_DESC *desc);

static inline D3DBOX surface_box(const D3d9Surface *surface) {
    return (D3DBOX){0, 0, surface->width, surface->height, 0, surface->depth};
}

/* Converts a RECT to a D3DBOX, taking null as the whole surface. Negative edges wrap to huge values, so
 * surface_contains rejects them. */
static inline D3DBOX surface_box_of_rect(const D3d9Surface *surface, const RECT *rect) {
    if (!rect) return surface_box(surface);
    return (D3DBOX){(UINT)rect->left, (UINT)rect->top, (UINT)rect->right, (UINT)rect->bottom, 0, 1};
}

static inline RenderRect d3d9_rect_of_box(D3DBOX box) {
    return (RenderRect){(int32_t)box.Left, (int32_t)box.Top, (int32_t)box.Right, (int32_t)box.Bottom};
}

static inline RenderBox d3d9_render_box(D3DBOX box) {
    return (RenderBox){box.Left, box.Top, box.Front, box.Right - box.Left, box.Bottom - box.Top, box.Back - box.Front};
}

/* Whether the box is inside the surface, and not empty. */
bool surface_contains(const D3d9Surface *surface, D3DBOX box);
bool surface_is_covered(const D3d9Surface *surface, D3DBOX box);

/* Whether the box's edges lie on the boundaries of the format's compressed blocks, or on the surface's edges. */
bool surface_is_aligned(const D3d9Surface *surface, D3DBOX box);

/* lock.c */

HRESULT WINAPI surface_lock_rect(void *self, D3DLOCKED_RECT *locked, const RECT *rect, DWORD flags);
HRESULT WINAPI volume_lock_box(void *self, D3DLOCKED_BOX *locked, const D3DBOX *box, DWORD flags);
HRESULT WINAPI surface_unlock(void *self);
HRESULT WINAPI surface_get_dc(void *self, HDC *dc);
HRESULT WINAPI surface_release_dc(void *self, HDC dc);

/* Ends the surface's lock, or its GDI device context, if it has either. */
void surface_end_lock(D3d9Surface *surface);

/* staging.c */

/* Returns the staging copy that a lock of a TRAIT_STAGED surface shows. Its `bytes` is null when memory runs out. */
RenderPixels staging_open(D3d9Surface *surface);

/* Copies what the program wrote to the staging copy into the image. */
void staging_close(D3d9Surface *surface);

/* texture_update.c */

/* Records that a box of a level was written, so that UpdateTexture, uploads and mip generation see the change. */
void texture_mark_dirty(D3d9Texture *texture, uint32_t face, uint32_t level, D3DBOX box);

/* Gives a managed texture a shadow copy, a second image that locks use and draws don't, unless it has one. If memory
 * runs out, the texture goes on without one. */
void texture_add_shadow_copy(D3d9Texture *texture);
void texture_remove_shadow_copy(D3d9Texture *texture);

/* Updates the image that draws sample: copies the dirty regions from the texture's shadow copy, if there is one, and
 * regenerates automatic mip levels. */
void texture_refresh(D3d9Texture *texture);
