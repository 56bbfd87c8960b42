/* Making, locking and changing the images of surfaces and textures. */
#pragma once
#include "d3d9/resources/resource.h"

/* What a creation call asks for. */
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

/* Checks the request, and gives its format and the image that would serve it. */
HRESULT image_describe(const D3d9Device *device, const ImageRequest *request, const D3d9FormatTraits **format,
                       RenderImageDesc *desc);
uint64_t image_bytes(const RenderImageDesc *desc);
/* The NULL format gets no image, and that is no failure. */
HRESULT image_create(D3d9Device *device, const ImageRequest *request, const RenderImageDesc *desc, RenderImage **image);

/* surface.c */

HRESULT surface_create(D3d9Device *device, const ImageRequest *request, Surface **result);
/* Fills in a zeroed surface as a level of a texture. */
void surface_init_level(Surface *surface, Texture *texture, const ImageRequest *request, RenderSurface view);
/* Ends a lock that is still open, and frees all but the image. */
void surface_clean_up(Surface *surface);
/* Comes before anything but a draw writes to the surface. `whole` says that none of its contents will remain. */
void surface_will_change(Surface *surface, bool whole);
HRESULT WINAPI surface_get_desc(void *self, D3DSURFACE_DESC *desc);
HRESULT WINAPI volume_get_desc(void *self, D3DVOLUME_DESC *desc);

static inline D3DBOX surface_box(const Surface *surface) {
    return (D3DBOX){0, 0, surface->width, surface->height, 0, surface->depth};
}

/* All of the surface, if there is no rectangle. Negative edges become large ones, which no surface holds. */
static inline D3DBOX surface_box_of_rect(const Surface *surface, const RECT *rect) {
    if (!rect) return surface_box(surface);
    return (D3DBOX){(UINT)rect->left, (UINT)rect->top, (UINT)rect->right, (UINT)rect->bottom, 0, 1};
}

static inline RenderRect render_rect(D3DBOX box) {
    return (RenderRect){(int32_t)box.Left, (int32_t)box.Top, (int32_t)box.Right, (int32_t)box.Bottom};
}

static inline RenderBox render_box(D3DBOX box) {
    return (RenderBox){box.Left, box.Top, box.Front, box.Right - box.Left, box.Bottom - box.Top, box.Back - box.Front};
}

/* Whether the box is inside the surface, and not empty. */
bool surface_holds(const Surface *surface, D3DBOX box);
bool surface_is_covered(const Surface *surface, D3DBOX box);
/* Whether the box cuts through none of the format's blocks. */
bool surface_is_aligned(const Surface *surface, D3DBOX box);

/* lock.c */

HRESULT WINAPI surface_lock_rect(void *self, D3DLOCKED_RECT *locked, const RECT *rect, DWORD flags);
HRESULT WINAPI volume_lock_box(void *self, D3DLOCKED_BOX *locked, const D3DBOX *box, DWORD flags);
HRESULT WINAPI surface_unlock(void *self);
HRESULT WINAPI surface_get_dc(void *self, HDC *dc);
HRESULT WINAPI surface_release_dc(void *self, HDC dc);
/* Ends any lock or device context. */
void surface_end_lock(Surface *surface);

/* staging.c */

/* What a lock of a TRAIT_STAGED surface shows. It has no bytes when memory runs out. */
RenderPixels staging_open(Surface *surface);
/* Takes what was written into the image. */
void staging_close(Surface *surface);

/* texture_update.c */

/* Notes that a box of a level was written, for UpdateTexture, uploads and generated levels. */
void texture_mark_dirty(Texture *texture, uint32_t face, uint32_t level, D3DBOX box);
/* Gives a managed texture a second image for its locks, if it has none. It works without one if memory runs out. */
void texture_add_shadow(Texture *texture);
void texture_remove_shadow(Texture *texture);
/* Uploads what is dirty, and generates levels. */
void texture_refresh(Texture *texture);
