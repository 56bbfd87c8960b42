/* D3DX11LoadTextureFromTexture, which copies between textures with a filter, and D3DX11FilterTexture, which makes mip
 * levels. */
#include "d3dx11/internal.h"

/* The source or the destination of a copy. */
typedef struct {
    StagedTexture staged;
    uint32_t first_layer, first_level;
    const D3D11_BOX *box; /* The part of `first_level` to copy, or null for the whole level. */
} CopySide;

/* Scales one axis of a box down to a later mip level. The result lies within the level, and has at least one pixel. */
static void shrink_span(uint32_t *start, uint32_t *end, uint32_t halvings, uint32_t size) {
    *start = MIN(*start >> halvings, size - 1);
    *end = CLAMP(*end >> halvings, *start + 1, size);
}

/* Maps a subresource and selects the box in it. `layer` and `level` count from the side's first layer and level. */
static HRESULT map_part(MappedSubresource *subresource, const CopySide *side, uint32_t layer, uint32_t level,
                        bool writes) {
    SubresourceAccess access = !writes ? ACCESS_READ : side->box ? ACCESS_MODIFY : ACCESS_REPLACE;
    HRESULT result =
        subresource_map(subresource, &side->staged, side->first_layer + layer, side->first_level + level, access);
    if (FAILED(result) || !side->box) return result;

    Pixels *pixels = &subresource->pixels;
    PixelBox *box = &pixels->box;
    *box = (PixelBox){side->box->left,   side->box->top,   side->box->right,
                      side->box->bottom, side->box->front, side->box->back};
    shrink_span(&box->left, &box->right, level, pixels->width);
    shrink_span(&box->top, &box->bottom, level, pixels->height);
    shrink_span(&box->front, &box->back, level, pixels->depth);
    return S_OK;
}

static HRESULT copy_level(const CopySide *to, uint32_t to_level, const CopySide *from, uint32_t from_level,
                          uint32_t layer, UINT filter) {
    MappedSubresource source = {0}, target = {0};
    HRESULT result = map_part(&source, from, layer, from_level, false);
    if (SUCCEEDED(result)) result = map_part(&target, to, layer, to_level, true);
    if (SUCCEEDED(result)) result = pixels_copy(&target.pixels, &source.pixels, filter, 0);
    return subresource_unmap(&target, subresource_unmap(&source, result));
}

/* How many of `total` levels or layers there are from `first` on, but at most `asked`. Asking for 0 means all. */
static uint32_t count_from(uint32_t first, uint32_t total, UINT asked) {
    return first < total ? MIN(total - first, asked ? asked : total) : 0;
}

static HRESULT copy_levels(const CopySide *to, const CopySide *from, D3DX11_TEXTURE_LOAD_INFO asked) {
    const ImageShape *target = &to->staged.desc.shape, *source = &from->staged.desc.shape;
    if (from->first_level >= source->levels)
        return INVALID_CALL("the texture to copy has no level %u", from->first_level);

    uint32_t levels = count_from(to->first_level, target->levels, asked.NumMips);
    uint32_t copied = count_from(from->first_level, source->levels, levels);
    uint32_t layers = MIN(count_from(to->first_layer, target->layers, asked.NumElements),
                          count_from(from->first_layer, source->layers, asked.NumElements));
    if (!levels || !layers) {
        log_warning("the first level or element to copy lies outside its texture");
        return S_OK;
    }

    HRESULT result = d3dx11_resolve_filter(&asked.Filter, target->dxgi_format, source->dxgi_format);
    if (FAILED(result)) return result;

    if (copied < levels) {
        result = d3dx11_resolve_filter(&asked.MipFilter, target->dxgi_format, target->dxgi_format);
        if (FAILED(result)) return result;
    }

    /* The levels that the source lacks are made from the destination's level above. */
    for (uint32_t layer = 0; layer < layers; layer++)
        for (uint32_t level = 0; level < levels; level++) {
            result = level < copied ? copy_level(to, level, from, level, layer, asked.Filter)
                                    : copy_level(to, level, to, level - 1, layer, asked.MipFilter);
            if (FAILED(result)) return result;
        }
    return S_OK;
}

static bool is_inside_out(const D3D11_BOX *box) {
    return box && (box->left > box->right || box->top > box->bottom || box->front > box->back);
}

HRESULT WINAPI D3DX11LoadTextureFromTexture(ID3D11DeviceContext *context, ID3D11Resource *source,
                                            D3DX11_TEXTURE_LOAD_INFO *load_info, ID3D11Resource *target) {
    NAME_CALL("D3DX11LoadTextureFromTexture");
    D3DX11_TEXTURE_LOAD_INFO asked = {.Filter = D3DX11_DEFAULT, .MipFilter = D3DX11_DEFAULT};
    if (load_info) asked = *load_info;
    if (source == target && asked.SrcFirstElement == asked.DstFirstElement && asked.SrcFirstMip == asked.DstFirstMip)
        return INVALID_CALL("a level of a texture cannot be loaded from itself");
    if (is_inside_out(asked.pSrcBox) || is_inside_out(asked.pDstBox))
        return INVALID_CALL("a box ends before it starts");

    CopySide from = {.first_layer = asked.SrcFirstElement, .first_level = asked.SrcFirstMip, .box = asked.pSrcBox};
    CopySide to = {.first_layer = asked.DstFirstElement, .first_level = asked.DstFirstMip, .box = asked.pDstBox};
    HRESULT result = staged_open(&from.staged, context, source, false);
    if (SUCCEEDED(result)) result = staged_open(&to.staged, context, target, true);
    if (SUCCEEDED(result)) result = copy_levels(&to, &from, asked);
    staged_close(&from.staged);
    staged_close(&to.staged);
    return result;
}

static HRESULT make_levels(const CopySide *side, UINT filter) {
    const ImageShape *shape = &side->staged.desc.shape;
    HRESULT result = d3dx11_resolve_filter(&filter, shape->dxgi_format, shape->dxgi_format);
    if (FAILED(result)) return result;

    uint32_t levels = count_from(side->first_level, shape->levels, 0);
    if (!levels) log_warning("the texture to filter has no level %u", side->first_level);
    for (uint32_t layer = 0; layer < shape->layers; layer++)
        for (uint32_t level = 1; level < levels; level++) {
            result = copy_level(side, level, side, level - 1, layer, filter);
            if (FAILED(result)) return result;
        }
    return S_OK;
}

HRESULT WINAPI D3DX11FilterTexture(ID3D11DeviceContext *context, ID3D11Resource *texture, UINT first_level,
                                   UINT filter) {
    NAME_CALL("D3DX11FilterTexture");
    CopySide side = {.first_level = first_level == D3DX11_DEFAULT ? 0 : first_level};
    HRESULT result = staged_open(&side.staged, context, texture, true);
    if (SUCCEEDED(result)) result = make_levels(&side, filter);
    staged_close(&side.staged);
    return result;
}
