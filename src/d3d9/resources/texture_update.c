/* Dirty regions and their three uses: UpdateTexture, uploading managed textures, and generating mip levels.
 *
 * On Windows a managed texture has two copies, in system and video memory. Here it normally has one image, for locks
 * and draws alike. A program can tell the difference only through a lock that marks nothing dirty, since Windows would
 * not upload what it writes. So the first such lock of a texture in use gives it a second image for locks: its shadow
 * copy. */
#include "d3d9/methods.h"
#include "d3d9/resources/palettized.h"
#include "d3d9/resources/surface.h"
#include <assert.h>

static D3DBOX join(D3DBOX a, D3DBOX b) {
    return (D3DBOX){MIN(a.Left, b.Left),     MIN(a.Top, b.Top),     MAX(a.Right, b.Right),
                    MAX(a.Bottom, b.Bottom), MIN(a.Front, b.Front), MAX(a.Back, b.Back)};
}

/* Adds a box to the region. It is merged with a box that it contains or lies in, or with the last if the region is
 * full. */
static void add_box(DirtyRegion *region, D3DBOX box) {
    for (uint32_t i = 0; i < region->count; i++) {
        D3DBOX joined = join(region->boxes[i], box);
        bool one_contains_other = !memcmp(&joined, &box, sizeof box) || !memcmp(&joined, &region->boxes[i], sizeof box);
        if (!one_contains_other && i + 1 < COUNT_OF(region->boxes)) continue;
        region->boxes[i] = joined;
        return;
    }
    region->boxes[region->count++] = box;
}

void texture_mark_dirty(D3d9Texture *texture, uint32_t face, uint32_t level, D3DBOX box) {
    assert(face < texture->faces && level < texture->levels);
    add_box(&texture->dirty[face], level ? surface_box(texture->surfaces) : box);
    palettized_invalidate(texture);
    if (texture->resource.pool != D3DPOOL_MANAGED && !(texture->resource.usage & D3DUSAGE_AUTOGENMIPMAP)) return;
    texture->is_stale = true;
    texture->resource.object.device->has_stale_textures = true;
}

/* Scales a box of level 0 down to another mip level, and rounds it outward to whole blocks. */
static D3DBOX box_at_level(D3DBOX box, uint32_t level, Format format) {
    const FormatInfo *info = format_info(format);
    UINT across = (UINT)info->block_width << level, down = (UINT)info->block_height << level;
    return (D3DBOX){box.Left / across * info->block_width,
                    box.Top / down * info->block_height,
                    DIVIDE_UP(box.Right, across) * info->block_width,
                    DIVIDE_UP(box.Bottom, down) * info->block_height,
                    box.Front >> level,
                    DIVIDE_UP(box.Back, 1u << level)};
}

static bool have_same_blocks(Format a, Format b) {
    const FormatInfo *first = format_info(a), *second = format_info(b);
    bool same_colors = !memcmp(first->channels, second->channels, 3 * sizeof *first->channels);
    return a == b || (first->bytes == second->bytes && same_colors && !format_has_blocks(a));
}

/* Copies a box of texels between two surfaces, clipped to both. If the formats differ the texels are converted, as
 * AMD's drivers do. */
static bool copy_box(const D3d9Device *device, RenderSurface to, const D3d9Surface *from, D3DBOX box) {
    const RenderImageDesc *desc = render_image_desc(to.image);
    box.Right = MIN(box.Right, MIN(from->width, MAX(desc->width >> to.level, 1)));
    box.Bottom = MIN(box.Bottom, MIN(from->height, MAX(desc->height >> to.level, 1)));
    box.Back = MIN(box.Back, MIN(from->depth, MAX(desc->depth >> to.level, 1)));
    if (!surface_contains(from, box)) return true;

    if (have_same_blocks(desc->format, from->format->format))
        return d3d9_run(device, &(Command){COMMAND_COPY, .copy = {to, from->view, box.Left, box.Top, box.Front,
                                                                  d3d9_render_box(box)}});

    RenderRect rect = {(int32_t)box.Left, (int32_t)box.Top, (int32_t)box.Right, (int32_t)box.Bottom};
    bool copied = true;
    for (uint32_t z = box.Front; z < box.Back; z++) {
        RenderBlit blit = {to, from->view, rect, rect, .absent_is_one = true};
        blit.to.layer += z;
        blit.from.layer += z;
        copied &= d3d9_run(device, &(Command){COMMAND_BLIT, .blit = blit});
    }
    return copied;
}

/* Copies the dirty regions of `levels` mip levels of `from`, starting at level `skipped`, to the levels of `to` from 0
 * on. */
static bool copy_dirty(D3d9Texture *from, uint32_t skipped, uint32_t levels, RenderImage *to) {
    bool copied = true;
    for (uint32_t face = 0; face < from->faces; face++) {
        const DirtyRegion *region = &from->dirty[face];
        for (uint32_t level = 0; level < levels; level++) {
            const D3d9Surface *surface = &from->surfaces[face * from->levels + skipped + level];
            for (uint32_t i = 0; i < region->count; i++)
                copied &= copy_box(from->resource.object.device, (RenderSurface){to, level, face}, surface,
                                   box_at_level(region->boxes[i], skipped + level, from->format->format));
        }
    }
    return copied;
}

static void mark_all_dirty(D3d9Texture *texture) {
    for (uint32_t face = 0; face < texture->faces; face++)
        texture_mark_dirty(texture, face, 0, surface_box(texture->surfaces));
}

static void mark_clean(D3d9Texture *texture) {
    for (uint32_t face = 0; face < texture->faces; face++) texture->dirty[face].count = 0;
}

void texture_add_shadow_copy(D3d9Texture *texture) {
    D3d9Device *device = texture->resource.object.device;
    uint32_t count = texture->levels * texture->faces;
    if (texture->shadowed_link || !texture->image || texture->format->traits & TRAIT_PALETTIZED) return;
    for (uint32_t i = 0; i < count; i++)
        if (texture->surfaces[i].locked) return;

    RenderImage *shadow_copy = render_image_create(device->renderer, render_image_desc(texture->image));
    if (!shadow_copy) return;
    render_image_notes(shadow_copy)->api_format = texture->format->name;

    for (uint32_t i = 0; i < count; i++) {
        const D3d9Surface *surface = &texture->surfaces[i];
        RenderSurface to = {shadow_copy, surface->view.level, surface->view.layer};
        if (copy_box(device, to, surface, surface_box(surface))) continue;
        render_image_release(shadow_copy);
        return;
    }

    for (uint32_t i = 0; i < count; i++) texture->surfaces[i].view.image = shadow_copy;
    texture->next_shadowed = device->shadowed_textures;
    if (texture->next_shadowed) texture->next_shadowed->shadowed_link = &texture->next_shadowed;
    texture->shadowed_link = &device->shadowed_textures;
    device->shadowed_textures = texture;
}

void texture_remove_shadow_copy(D3d9Texture *texture) {
    if (!texture->shadowed_link) return;
    *texture->shadowed_link = texture->next_shadowed;
    if (texture->next_shadowed) texture->next_shadowed->shadowed_link = texture->shadowed_link;

    render_image_release(texture->surfaces->view.image);
    for (uint32_t i = 0; i < texture->levels * texture->faces; i++) texture->surfaces[i].view.image = texture->image;
}

void texture_refresh(D3d9Texture *texture) {
    RenderImage *image = texture->image;
    if (texture->format->traits & TRAIT_PALETTIZED) {
        if (image && !palettized_expand(texture)) out_of_memory("a palettized texture's colours");
        return;
    }

    if (texture->shadowed_link && !copy_dirty(texture, 0, texture->levels, image)) return;
    if (image && render_image_desc(image)->levels > texture->levels &&
        !d3d9_run(texture->resource.object.device,
                  &(Command){COMMAND_GENERATE_MIPS, .mips = {{.image = image}, texture->mip_filter != D3DTEXF_POINT}}))
        return;

    mark_clean(texture);
    texture->is_stale = false;
}

static bool is_target(const D3d9State *state, const D3d9Texture *texture) {
    for (uint32_t i = 0; i < STATE_TARGETS; i++)
        if (state->colors[i] && state->colors[i]->texture == texture) return true;
    return false;
}

void device_refresh_textures(D3d9Device *device) {
    D3d9State *state = &device->state;
    for (uint32_t i = 0; i < STATE_TARGETS; i++)
        if (state->colors[i]) surface_will_change(state->colors[i], false);

    for (uint32_t i = 0; i < STATE_SAMPLERS; i++) {
        D3d9Texture *texture = state->textures[i];
        if (texture && texture->is_stale && !is_target(state, texture)) texture_refresh(texture);
    }
    device->has_stale_textures = false;
}

static UINT longest_side(const D3d9Surface *surface) {
    return MAX(MAX(surface->width, surface->height), surface->depth);
}

static HRESULT WINAPI update_texture(IDirect3DDevice9Ex *self, IDirect3DBaseTexture9 *source,
                                     IDirect3DBaseTexture9 *destination) {
    ENTER_DEVICE(self);
    if (!source) return REFUSE("UpdateTexture: pSourceTexture is null");
    if (!destination) return REFUSE("UpdateTexture: pDestinationTexture is null");
    if (object_is_foreign(device, source)) return REFUSE("UpdateTexture: pSourceTexture belongs to another device");
    if (object_is_foreign(device, destination))
        return REFUSE("UpdateTexture: pDestinationTexture belongs to another device");

    D3d9Texture *from = (D3d9Texture *)source, *to = (D3d9Texture *)destination;
    if (from->resource.pool != D3DPOOL_SYSTEMMEM || to->resource.pool != D3DPOOL_DEFAULT)
        return REFUSE("UpdateTexture copies from D3DPOOL_SYSTEMMEM to D3DPOOL_DEFAULT");
    if (from->resource.type != to->resource.type) return REFUSE("UpdateTexture: the textures differ in type");

    if (!from->image || !to->image) return D3D_OK;
    bool is_opaque = (from->format->traits | to->format->traits) & TRAIT_OPAQUE;
    if (from->format->format != to->format->format &&
        (format_has_blocks(to->format->format) || to->format->traits & TRAIT_DEPTH || is_opaque))
        return REFUSE("UpdateTexture: the textures differ in format");

    /* If the source is larger, its levels are matched to the destination's by size. */
    uint32_t skipped = 0;
    while (skipped + 1 < from->levels && longest_side(&from->surfaces[skipped]) > longest_side(to->surfaces)) skipped++;
    surface_will_change(to->surfaces, false);
    if (!copy_dirty(from, skipped, MIN(from->levels - skipped, to->levels), to->surfaces->view.image))
        return E_OUTOFMEMORY;
    mark_clean(from);
    return D3D_OK;
}

static HRESULT WINAPI evict_managed_resources(IDirect3DDevice9Ex *self) {
    ENTER_DEVICE(self);
    for (D3d9Texture *texture = device->shadowed_textures; texture; texture = texture->next_shadowed)
        mark_all_dirty(texture);
    return D3D_OK;
}

void texture_update_add_methods(D3d9DeviceMethods *methods) {
    methods->UpdateTexture = update_texture;
    methods->EvictManagedResources = evict_managed_resources;
}
