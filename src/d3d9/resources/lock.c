/* LockRect and LockBox for surfaces and volumes, and GetDC, which is a lock for GDI. */
#include "d3d9/device.h"
#include "d3d9/resources/surface.h"
#include "window/gdi.h"

static RenderMapMode map_mode(const D3d9Surface *surface, bool whole, DWORD flags) {
    if (flags & D3DLOCK_READONLY) return RENDER_MAP_READ;
    const D3d9Texture *texture = surface->texture;
    bool is_whole_texture = whole && texture && texture->levels * texture->faces == 1;
    bool may_discard = surface->resource.usage & D3DUSAGE_DYNAMIC && surface->resource.pool == D3DPOOL_DEFAULT;
    return flags & D3DLOCK_DISCARD && may_discard && is_whole_texture ? RENDER_MAP_DISCARD : RENDER_MAP_WRITE;
}

static void prepare_lock(D3d9Surface *surface, D3DBOX box, DWORD flags) {
    D3d9Texture *texture = surface->texture;
    if (!(flags & D3DLOCK_READONLY)) surface_will_change(surface, false);
    if (!texture) return;
    if (!(flags & (D3DLOCK_READONLY | D3DLOCK_NO_DIRTY_UPDATE))) {
        D3DBOX dirty = surface_contains(surface, box) ? box : surface_box(surface);
        texture_mark_dirty(texture, surface->view.layer, surface->view.level, dirty);
    } else if (texture->resource.pool == D3DPOOL_MANAGED && !texture->is_stale) {
        texture_add_shadow_copy(texture);
    }
}

/* Returns the address of the box's first texel. As on Windows XP, the box may lie outside the surface, and then so does
 * the address. */
static void *address_of(const D3d9Surface *surface, RenderPixels pixels, D3DBOX box) {
    FormatInfo info = *format_info(surface->format->format);
    if (surface->format->traits & TRAIT_STAGED) info.bytes = info.block_width = info.block_height = 1;
    int64_t offset = (int64_t)box.Front * pixels.slice_pitch +
                     (int64_t)((int32_t)box.Top / info.block_height) * pixels.row_pitch +
                     (int64_t)((int32_t)box.Left / info.block_width) * info.bytes;
    return (void *)((uintptr_t)pixels.bytes + (uintptr_t)offset);
}

static HRESULT lock(D3d9Surface *surface, D3DBOX box, DWORD flags, D3DLOCKED_BOX *locked) {
    if (!surface->lockable)
        return REFUSE("a surface in D3DPOOL_DEFAULT must have D3DUSAGE_DYNAMIC, or be created as lockable");
    if (surface->locked || (surface->texture && surface->texture->has_dc))
        return REFUSE("the surface is already locked");
    if (flags & D3DLOCK_DISCARD && flags & D3DLOCK_READONLY && surface->resource.pool == D3DPOOL_DEFAULT)
        return REFUSE("in D3DPOOL_DEFAULT, D3DLOCK_DISCARD and D3DLOCK_READONLY exclude each other");
    bool is_checked = surface->resource.type == D3DRTYPE_VOLUME ||
                      (surface->resource.pool == D3DPOOL_DEFAULT && format_has_blocks(surface->format->format));
    if (is_checked && !(surface_contains(surface, box) && surface_is_aligned(surface, box)))
        return REFUSE("the area to lock is empty, reaches outside the surface, or cuts through blocks");

    prepare_lock(surface, box, flags);
    RenderPixels pixels =
        surface->format->traits & TRAIT_STAGED
            ? staging_open(surface)
            : render_image_map(surface->view, map_mode(surface, surface_is_covered(surface, box), flags));
    if (!pixels.bytes) return out_of_memory("a lock");

    surface->locked = true;
    surface->locked_box =
        surface_contains(surface, box) && !(flags & D3DLOCK_NO_DIRTY_UPDATE) ? box : surface_box(surface);
    surface->locked_to_write = !(flags & D3DLOCK_READONLY);

    *locked = (D3DLOCKED_BOX){(INT)pixels.row_pitch, (INT)pixels.slice_pitch, address_of(surface, pixels, box)};
    return D3D_OK;
}

void surface_end_lock(D3d9Surface *surface) {
    if (!surface->locked) return;
    D3d9Texture *texture = surface->texture;
    if (surface->dc) window_close_dc((WindowDc){surface->dc, surface->bitmap});
    if (surface->dc && texture) texture->has_dc = false;
    surface->dc = NULL;
    surface->locked = false;

    if (!(surface->format->traits & TRAIT_STAGED))
        render_image_unmap_part(surface->view, d3d9_rect_of_box(surface->locked_box));
    else if (surface->locked_to_write)
        staging_close(surface);

    /* A draw during the lock may have generated mip levels from half-written texels, so mark them stale again. */
    if (surface->locked_to_write) surface_will_change(surface, false);
}

HRESULT WINAPI surface_lock_rect(void *self, D3DLOCKED_RECT *locked, const RECT *rect, DWORD flags) {
    NAME_TRIED_CALL("LockRect");
    D3d9Surface *surface = self;
    LOCK_DEVICE(surface->resource.object.device);
    if (!locked) return REFUSE("pLockedRect is null");

    D3DLOCKED_BOX box;
    HRESULT result = lock(surface, surface_box_of_rect(surface, rect), flags, &box);
    if (SUCCEEDED(result)) *locked = (D3DLOCKED_RECT){box.RowPitch, box.pBits};
    return result;
}

HRESULT WINAPI volume_lock_box(void *self, D3DLOCKED_BOX *locked, const D3DBOX *box, DWORD flags) {
    NAME_TRIED_CALL("LockBox");
    D3d9Surface *volume = self;
    LOCK_DEVICE(volume->resource.object.device);
    if (!locked) return REFUSE("pLockedVolume is null");
    *locked = (D3DLOCKED_BOX){0};
    return lock(volume, box ? *box : surface_box(volume), flags, locked);
}

HRESULT WINAPI surface_unlock(void *self) {
    D3d9Surface *surface = self;
    NAME_CALL(surface->resource.type == D3DRTYPE_VOLUME ? "UnlockBox" : "UnlockRect");
    LOCK_DEVICE(surface->resource.object.device);
    if (surface->locked && !surface->dc) {
        surface_end_lock(surface);
        return D3D_OK;
    }

    /* Windows lets the program unlock a 2D texture's level that is not locked, and any level while GDI has the
     * texture. */
    const D3d9Texture *texture = surface->texture;
    if (texture && (texture->has_dc || (texture->resource.type == D3DRTYPE_TEXTURE && surface->lockable)))
        return D3D_OK;
    return REFUSE("the surface is not locked");
}

static bool has_locked_level(const D3d9Texture *texture) {
    for (uint32_t i = 0; texture && i < texture->levels * texture->faces; i++)
        if (texture->surfaces[i].locked) return true;
    return false;
}

HRESULT WINAPI surface_get_dc(void *self, HDC *dc) {
    NAME_CALL("GetDC");
    D3d9Surface *surface = self;
    LOCK_DEVICE(surface->resource.object.device);
    if (!dc) return REFUSE("phdc is null");
    if (!(surface->format->traits & TRAIT_GDI))
        return REFUSE("GDI cannot draw in %s", api_name_of_d3d9_format(surface->format->name).text);
    if (has_locked_level(surface->texture)) return REFUSE("a level of the texture is locked");

    D3DLOCKED_BOX locked;
    HRESULT result = lock(surface, surface_box(surface), 0, &locked);
    if (FAILED(result)) return result;

    WindowDc opened =
        window_open_dc(locked.pBits, surface->format->name, surface->width, surface->height, (uint32_t)locked.RowPitch);
    surface->dc = opened.dc;
    surface->bitmap = opened.bitmap;
    if (!opened.dc) {
        surface_end_lock(surface);
        return D3DERR_NOTAVAILABLE;
    }

    if (surface->texture) surface->texture->has_dc = true;
    *dc = surface->dc;
    return D3D_OK;
}

HRESULT WINAPI surface_release_dc(void *self, HDC dc) {
    D3d9Surface *surface = self;
    LOCK_DEVICE(surface->resource.object.device);
    if (!dc || dc != surface->dc) return REFUSE("ReleaseDC: that is not the surface's device context");
    surface_end_lock(surface);
    return D3D_OK;
}
