/* Copies and fills of surfaces: StretchRect, UpdateSurface, GetRenderTargetData and ColorFill. */
#include "d3d9/methods.h"
#include "d3d9/resources/surface.h"

static bool is_plain(const D3d9Surface *surface) {
    return !surface->texture && !(surface->resource.usage & (D3DUSAGE_RENDERTARGET | D3DUSAGE_DEPTHSTENCIL));
}

static bool has_no_area(D3DBOX box) { return box.Left == box.Right || box.Top == box.Bottom; }

HRESULT transfer_check_pair(const D3d9Device *device, const D3d9Surface *source, const D3d9Surface *destination) {
    if (!source) return REFUSE("the source is null");
    if (!destination) return REFUSE("the destination is null");
    if (object_is_foreign(device, source)) return REFUSE("the source belongs to another device");
    if (object_is_foreign(device, destination)) return REFUSE("the destination belongs to another device");
    return D3D_OK;
}

static HRESULT copy(D3d9Device *device, D3d9Surface *to, UINT x, UINT y, const D3d9Surface *from, D3DBOX box) {
    RenderBox area = d3d9_render_box(box);
    D3DBOX written = {x, y, x + area.width, y + area.height, 0, 1};
    surface_will_change(to, to != from && surface_is_covered(to, written));
    if (to->texture) texture_mark_dirty(to->texture, to->view.layer, to->view.level, written);

    if (!to->view.image || !from->view.image) return D3D_OK;
    d3d9_run(device, &(Command){COMMAND_COPY, .copy = {to->view, from->view, x, y, 0, area}});
    return D3D_OK;
}

static HRESULT blit(D3d9Device *device, D3d9Surface *to, D3DBOX to_box, const D3d9Surface *from, D3DBOX from_box,
                    bool linear) {
    surface_will_change(to, to != from && surface_is_covered(to, to_box));
    if (to->texture) texture_mark_dirty(to->texture, to->view.layer, to->view.level, to_box);
    if (!to->view.image || !from->view.image) return D3D_OK;
    RenderBlit request = {to->view, from->view,           d3d9_rect_of_box(to_box), d3d9_rect_of_box(from_box),
                          linear,   .absent_is_one = true};
    return d3d9_run(device, &(Command){COMMAND_BLIT, .blit = request}) ? D3D_OK : E_OUTOFMEMORY;
}

static HRESULT check_depth_stretch(const D3d9Device *device, const D3d9Surface *to, D3DBOX to_box,
                                   const D3d9Surface *from, D3DBOX from_box) {
    if (!(to->format->traits & from->format->traits & TRAIT_DEPTH))
        return REFUSE("it cannot copy between depth and colour");
    if (device->in_scene) return REFUSE("it cannot copy depth between BeginScene and EndScene");
    if (!surface_is_covered(to, to_box) || !surface_is_covered(from, from_box) || !surface_is_covered(to, from_box))
        return REFUSE("it copies only whole depth buffers of one size");
    return D3D_OK;
}

static HRESULT check_color_stretch(const D3d9Device *device, const D3d9Surface *to, const D3d9Surface *from,
                                   bool scales) {
    /* Direct3D 9Ex can copy, without scaling, to any surface in D3DPOOL_DEFAULT. */
    bool is_allowed = !scales && ((is_plain(to) && is_plain(from)) || device->is_ex);
    if (!(to->resource.usage & D3DUSAGE_RENDERTARGET) && !is_allowed)
        return REFUSE("it writes to render targets, or without scaling from one plain surface to another");
    bool can_convert =
        !format_has_blocks(to->format->format) && !((to->format->traits | from->format->traits) & TRAIT_OPAQUE);
    if (to->format != from->format && !can_convert)
        return REFUSE("it cannot convert %s to %s", api_name_of_d3d9_format(from->format->name).text,
                      api_name_of_d3d9_format(to->format->name).text);
    return D3D_OK;
}

/* Refuses a StretchRect from a render target to system memory. Some engines try that, and call GetRenderTargetData when
 * it fails. So a warning is logged only later, if the program has not called GetRenderTargetData. */
static HRESULT refuse_readback(D3d9Device *device) {
    device->awaits_readback = true;
    return DECLINE("it cannot copy to D3DPOOL_SYSTEMMEM");
}

void transfer_warn_of_missed_readback(D3d9Device *device) {
    if (LIKELY(!device->awaits_readback)) return;
    device->awaits_readback = false;
    log_warning("StretchRect cannot copy a render target to D3DPOOL_SYSTEMMEM: use GetRenderTargetData "
                "(D3DERR_INVALIDCALL)");
}

static HRESULT WINAPI stretch_rect(IDirect3DDevice9Ex *self, IDirect3DSurface9 *source, const RECT *source_rect,
                                   IDirect3DSurface9 *destination, const RECT *destination_rect,
                                   D3DTEXTUREFILTERTYPE filter) {
    NAME_TRIED_CALL("StretchRect");
    ENTER_DEVICE(self);
    D3d9Surface *from = (D3d9Surface *)source, *to = (D3d9Surface *)destination;
    HRESULT status = transfer_check_pair(device, from, to);
    if (FAILED(status)) return status;

    bool reads_back = from->resource.usage & D3DUSAGE_RENDERTARGET && to->resource.pool == D3DPOOL_SYSTEMMEM;
    if (reads_back && object_refusal_level() == LOG_WARNING) return refuse_readback(device);
    if (from->resource.pool != D3DPOOL_DEFAULT || to->resource.pool != D3DPOOL_DEFAULT)
        return REFUSE("both surfaces must be in D3DPOOL_DEFAULT, but it copies from %s to %s",
                      api_name_of_d3d9_pool(from->resource.pool).text, api_name_of_d3d9_pool(to->resource.pool).text);
    if ((UINT)filter > D3DTEXF_LINEAR)
        return REFUSE("the filter must be D3DTEXF_NONE, D3DTEXF_POINT or D3DTEXF_LINEAR");
    if (from->locked || to->locked) return REFUSE("a surface is locked");

    D3DBOX from_box = surface_box_of_rect(from, source_rect), to_box = surface_box_of_rect(to, destination_rect);
    if (has_no_area(from_box) || has_no_area(to_box)) return D3D_OK;
    if (!surface_contains(from, from_box) || !surface_contains(to, to_box))
        return REFUSE("a rectangle is backwards or reaches outside its surface");

    RenderBox read = d3d9_render_box(from_box), written = d3d9_render_box(to_box);
    bool scales = read.width != written.width || read.height != written.height;
    status = (to->format->traits | from->format->traits) & TRAIT_DEPTH
                 ? check_depth_stretch(device, to, to_box, from, from_box)
                 : check_color_stretch(device, to, from, scales);
    if (FAILED(status)) return status;

    if (scales || to->format->format != from->format->format || to->multisample || from->multisample)
        return blit(device, to, to_box, from, from_box, filter == D3DTEXF_LINEAR);
    if (!surface_is_aligned(from, from_box) || !surface_is_aligned(to, to_box))
        return REFUSE("a rectangle cuts through blocks");
    return copy(device, to, to_box.Left, to_box.Top, from, from_box);
}

void transfer_resolve_depth(D3d9Device *device) {
    const D3d9Surface *from = device->state.depth;
    D3d9Texture *texture = device->state.textures[0];
    if (!from || !texture || !(texture->format->traits & TRAIT_DEPTH) || from->texture == texture) return;
    D3DBOX box = surface_box(from);
    if (surface_contains(texture->surfaces, box)) blit(device, texture->surfaces, box, from, box, false);
}

HRESULT transfer_copy_rect(D3d9Surface *to, POINT point, const D3d9Surface *from, const RECT *rect) {
    D3d9Device *device = to->resource.object.device;
    D3DBOX box = surface_box_of_rect(from, rect);
    UINT x = (UINT)point.x, y = (UINT)point.y;
    D3DBOX written = {x, y, x + (box.Right - box.Left), y + (box.Bottom - box.Top), 0, 1};
    if (!surface_contains(from, box) || !surface_contains(to, written) || !surface_is_aligned(from, box) ||
        !surface_is_aligned(to, written))
        return REFUSE("the rectangle is empty, reaches outside a surface, or cuts through blocks");

    return to->multisample || from->multisample ? blit(device, to, written, from, box, false)
                                                : copy(device, to, x, y, from, box);
}

static HRESULT WINAPI update_surface(IDirect3DDevice9Ex *self, IDirect3DSurface9 *source, const RECT *rect,
                                     IDirect3DSurface9 *destination, const POINT *point) {
    NAME_TRIED_CALL("UpdateSurface");
    ENTER_DEVICE(self);
    D3d9Surface *from = (D3d9Surface *)source, *to = (D3d9Surface *)destination;
    HRESULT status = transfer_check_pair(device, from, to);
    if (FAILED(status)) return status;
    if (from->resource.pool != D3DPOOL_SYSTEMMEM || to->resource.pool != D3DPOOL_DEFAULT)
        return REFUSE("it copies from D3DPOOL_SYSTEMMEM to D3DPOOL_DEFAULT, not from %s to %s",
                      api_name_of_d3d9_pool(from->resource.pool).text, api_name_of_d3d9_pool(to->resource.pool).text);
    if (from->format != to->format || to->multisample)
        return REFUSE("the formats differ, or the destination is multisampled");
    if (from->locked || to->locked) return REFUSE("a surface is locked");

    return transfer_copy_rect(to, point ? *point : (POINT){0, 0}, from, rect);
}

static HRESULT WINAPI get_render_target_data(IDirect3DDevice9Ex *self, IDirect3DSurface9 *source,
                                             IDirect3DSurface9 *destination) {
    NAME_TRIED_CALL("GetRenderTargetData");
    ENTER_DEVICE(self);
    D3d9Surface *from = (D3d9Surface *)source, *to = (D3d9Surface *)destination;
    HRESULT status = transfer_check_pair(device, from, to);
    if (FAILED(status)) return status;
    device->awaits_readback = false;
    if (from->multisample || to->multisample)
        return REFUSE("it cannot read a multisampled surface: resolve it with StretchRect");
    if (!surface_is_covered(to, surface_box(from)) || from == to) return REFUSE("it needs two surfaces of one size");

    if (from->format == to->format) return copy(device, to, 0, 0, from, surface_box(from));

    /* Programs read an X8R8G8B8 target as A8R8G8B8, and the reverse, so render target formats are converted. */
    if (!(from->format->traits & to->format->traits & TRAIT_TARGET))
        return REFUSE("the surfaces differ in format: %s and %s", api_name_of_d3d9_format(from->format->name).text,
                      api_name_of_d3d9_format(to->format->name).text);
    return blit(device, to, surface_box(to), from, surface_box(from), false);
}

/* ColorFill for formats that the renderer cannot draw to: encodes one block of the colour, and repeats it. */
static void fill_blocks(const D3d9Surface *surface, D3DBOX box, D3DCOLOR color) {
    Format format = surface->format->format;
    const FormatInfo *info = format_info(format);
    D3DCOLOR solid[4 * 4];
    uint8_t block[16];
    for (size_t i = 0; i < COUNT_OF(solid); i++) solid[i] = color;
    format_convert(format, block, sizeof block, FORMAT_B8G8R8A8_UNORM, solid, 4 * sizeof *solid, info->block_width,
                   info->block_height, 1);

    RenderPixels pixels = render_image_map(surface->view, RENDER_MAP_WRITE);
    for (size_t y = box.Top / info->block_height; y < DIVIDE_UP(box.Bottom, info->block_height); y++)
        for (size_t x = box.Left / info->block_width; x < DIVIDE_UP(box.Right, info->block_width); x++)
            memcpy(pixels.bytes + y * pixels.row_pitch + x * info->bytes, block, info->bytes);
    render_image_unmap(surface->view);
}

static HRESULT WINAPI color_fill(IDirect3DDevice9Ex *self, IDirect3DSurface9 *destination, const RECT *rect,
                                 D3DCOLOR color) {
    ENTER_DEVICE(self);
    if (!destination) return REFUSE("ColorFill: pSurface is null");
    if (object_is_foreign(device, destination)) return REFUSE("ColorFill: pSurface belongs to another device");

    D3d9Surface *surface = (D3d9Surface *)destination;
    if (surface->resource.pool != D3DPOOL_DEFAULT ||
        !(is_plain(surface) || surface->resource.usage & D3DUSAGE_RENDERTARGET))
        return REFUSE("ColorFill fills render targets, and plain surfaces in D3DPOOL_DEFAULT");

    D3DBOX box = surface_box_of_rect(surface, rect);
    if (!surface_contains(surface, box) || !surface_is_aligned(surface, box))
        return REFUSE("ColorFill: the rectangle is empty, reaches outside the surface, or cuts through blocks");

    surface_will_change(surface, surface_is_covered(surface, box));
    if (!surface->view.image) return D3D_OK;
    if (!(surface->format->traits & TRAIT_TARGET)) {
        fill_blocks(surface, box, color);
        return D3D_OK;
    }

    RenderClear clear = {.rect = d3d9_rect_of_box(box), .color_mask = 1};
    unpack_color(color, clear.color);
    return d3d9_run(device, &(Command){COMMAND_CLEAR, .clear = {&(RenderTargets){.colors = {surface->view}}, clear}})
               ? D3D_OK
               : E_OUTOFMEMORY;
}

void transfer_add_methods(D3d9DeviceMethods *methods) {
    methods->StretchRect = stretch_rect;
    methods->UpdateSurface = update_surface;
    methods->GetRenderTargetData = get_render_target_data;
    methods->ColorFill = color_fill;
}
