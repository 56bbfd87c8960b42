/* D3DXLoadSurfaceFrom* and D3DXLoadVolumeFrom*, which load from memory, from a file or from another surface or volume,
 * and D3DXFilterTexture, which loads each mip level from the one above. */
#include "d3dx9/source.h"
#include "d3dx9/texture/level.h"

static HRESULT nothing_to_load(const char *cause) {
    log_warning("there are no pixels to load: %s", cause);
    return E_FAIL;
}

static HRESULT describe_memory(Pixels *pixels, const void *memory, D3DFORMAT format, const D3DBOX *box) {
    if (!memory || !box) return INVALID_CALL("the source's memory, or its rectangle or box, is null");
    if (format == D3DFMT_UNKNOWN || (INT)box->Left >= (INT)box->Right || (INT)box->Top >= (INT)box->Bottom ||
        box->Front >= box->Back)
        return nothing_to_load("the source has no format or no size");
    HRESULT result = d3dx_check_format(format);
    if (FAILED(result)) return result;

    *pixels = pixels_packed(pixels_format_from_d3d9(format), memory, box->Right, box->Bottom, box->Back);
    pixels->box = box_from_d3d9(box);
    return D3D_OK;
}

HRESULT WINAPI D3DXLoadSurfaceFromMemory(IDirect3DSurface9 *surface, const PALETTEENTRY *palette, const RECT *rect,
                                         const void *memory, D3DFORMAT format, UINT pitch,
                                         const PALETTEENTRY *from_palette, const RECT *from_rect, DWORD filter,
                                         D3DCOLOR key) {
    NAME_CALL("D3DXLoadSurfaceFromMemory");
    if (!surface) return INVALID_CALL("the surface is null");

    Pixels from;
    HRESULT result = describe_memory(&from, memory, format, BOX_OF(from_rect));
    if (FAILED(result)) return result;

    from.pitch = (INT)pitch;
    from.palette = from_palette;
    return level_load(level_of_surface(surface), palette, BOX_OF(rect), &from, filter, key);
}

HRESULT WINAPI D3DXLoadVolumeFromMemory(IDirect3DVolume9 *volume, const PALETTEENTRY *palette, const D3DBOX *box,
                                        const void *memory, D3DFORMAT format, UINT pitch, UINT slice_pitch,
                                        const PALETTEENTRY *from_palette, const D3DBOX *from_box, DWORD filter,
                                        D3DCOLOR key) {
    NAME_CALL("D3DXLoadVolumeFromMemory");
    if (!volume) return INVALID_CALL("the volume is null");
    if (box && box_is_empty(box_from_d3d9(box))) return INVALID_CALL("the destination box is empty");

    Pixels from;
    HRESULT result = describe_memory(&from, memory, format, from_box);
    if (FAILED(result)) return result;

    from.pitch = (INT)pitch;
    from.slice_pitch = (INT)slice_pitch;
    from.palette = from_palette;
    return level_load(level_of_volume(volume), palette, box, &from, filter, key);
}

static HRESULT load_file(TextureLevel level, const PALETTEENTRY *palette, const D3DBOX *box, const void *bytes,
                         UINT size, const D3DBOX *from_box, DWORD filter, D3DCOLOR key, D3DXIMAGE_INFO *info) {
    Image image;
    D3DXIMAGE_INFO found;
    HRESULT result = d3dx_image_open(&image, bytes, size, true, &found);
    Pixels from = SUCCEEDED(result) ? image_level(&image, 0, 0) : (Pixels){0};
    if (level.surface) from.box.back = 1;
    if (SUCCEEDED(result)) result = d3dx_select_box(&from, from_box);
    if (SUCCEEDED(result) && box_is_empty(from.box)) result = nothing_to_load("the part of the image is empty");

    result = SUCCEEDED(result) ? level_load(level, palette, box, &from, filter, key) : level_close(&level, result);
    if (SUCCEEDED(result) && info) *info = found;
    image_close(&image);
    return result;
}

HRESULT WINAPI D3DXLoadSurfaceFromFileInMemory(IDirect3DSurface9 *surface, const PALETTEENTRY *palette,
                                               const RECT *rect, const void *bytes, UINT size, const RECT *from_rect,
                                               DWORD filter, D3DCOLOR key, D3DXIMAGE_INFO *info) {
    NAME_CALL("D3DXLoadSurfaceFromFileInMemory");
    if (!surface || !bytes || !size)
        return INVALID_CALL("the surface or the file's data is null, or the file is empty");

    return load_file(level_of_surface(surface), palette, BOX_OF(rect), bytes, size, BOX_OF(from_rect), filter, key,
                     info);
}

HRESULT WINAPI D3DXLoadVolumeFromFileInMemory(IDirect3DVolume9 *volume, const PALETTEENTRY *palette, const D3DBOX *box,
                                              const void *bytes, UINT size, const D3DBOX *from_box, DWORD filter,
                                              D3DCOLOR key, D3DXIMAGE_INFO *info) {
    NAME_CALL("D3DXLoadVolumeFromFileInMemory");
    if (!volume || !bytes || !size) return INVALID_CALL("the volume or the file's data is null, or the file is empty");

    return load_file(level_of_volume(volume), palette, box, bytes, size, from_box, filter, key, info);
}

#define DEFINE_LOADERS(Kind, Region) \
    DEFINE_SOURCE_FORMS( \
        D3DXLoad##Kind, , (IDirect3D##Kind##9 * to, const PALETTEENTRY *palette, const Region *region, ), \
        (const Region *from, DWORD filter, D3DCOLOR key, D3DXIMAGE_INFO *info), NULL, \
        D3DXLoad##Kind##FromFileInMemory(to, palette, region, source.bytes, source.size, from, filter, key, info))
DEFINE_LOADERS(Surface, RECT)
DEFINE_LOADERS(Volume, D3DBOX)

/* Filters a box of `from` into a box of `to`, and closes both levels. A level that is copied onto itself is first read
 * into memory. */
static HRESULT load_level(TextureLevel to, const PALETTEENTRY *palette, const D3DBOX *box, TextureLevel from,
                          const PALETTEENTRY *from_palette, const D3DBOX *from_box, DWORD filter, D3DCOLOR key) {
    Text copy = {0};
    HRESULT result = level_open(&from, from_palette, from_box, false);
    Pixels pixels = from.pixels;
    if (SUCCEEDED(result) && to.surface == from.surface && to.volume == from.volume) {
        result = image_add_pixels(&copy, pixels.format, &pixels);
        result = level_close(&from, result);
        pixels = pixels_packed(pixels.format, copy.characters, box_width(pixels.box), box_height(pixels.box),
                               box_depth(pixels.box));
        pixels.palette = from_palette;
    }

    if (SUCCEEDED(result) && filter != D3DX_FILTER_NONE &&
        (box_is_empty(pixels.box) || (box && box_is_empty(box_from_d3d9(box)))))
        result = nothing_to_load("a rectangle to filter from or to is empty");
    result = SUCCEEDED(result) ? level_load(to, palette, box, &pixels, filter, key) : level_close(&to, result);
    text_free(&copy);
    return level_close(&from, result);
}

HRESULT WINAPI D3DXLoadSurfaceFromSurface(IDirect3DSurface9 *to, const PALETTEENTRY *palette, const RECT *rect,
                                          IDirect3DSurface9 *from, const PALETTEENTRY *from_palette,
                                          const RECT *from_rect, DWORD filter, D3DCOLOR key) {
    NAME_CALL("D3DXLoadSurfaceFromSurface");
    if (!to || !from) return INVALID_CALL("the source or the destination is null");

    D3DSURFACE_DESC desc;
    CALL(to, GetDesc, &desc);
    if (desc.MultiSampleType && !key) { /* Only the device can write to a multisampled surface. */
        IDirect3DDevice9 *device;
        HRESULT result = CALL(to, GetDevice, &device);
        if (FAILED(result)) return result;

        result = CALL(device, StretchRect, from, from_rect, to, rect,
                      (filter & FILTER_KIND) > D3DX_FILTER_POINT ? D3DTEXF_LINEAR : D3DTEXF_POINT);
        RELEASE(device);
        if (SUCCEEDED(result)) return result;
    }
    return load_level(level_of_surface(to), palette, BOX_OF(rect), level_of_surface(from), from_palette,
                      BOX_OF(from_rect), filter, key);
}

HRESULT WINAPI D3DXLoadVolumeFromVolume(IDirect3DVolume9 *to, const PALETTEENTRY *palette, const D3DBOX *box,
                                        IDirect3DVolume9 *from, const PALETTEENTRY *from_palette,
                                        const D3DBOX *from_box, DWORD filter, D3DCOLOR key) {
    NAME_CALL("D3DXLoadVolumeFromVolume");
    if (!to || !from) return INVALID_CALL("the source or the destination is null");

    return load_level(level_of_volume(to), palette, box, level_of_volume(from), from_palette, from_box, filter, key);
}

HRESULT WINAPI D3DXFilterTexture(IDirect3DBaseTexture9 *texture, const PALETTEENTRY *palette, UINT first,
                                 DWORD filter) {
    NAME_CALL("D3DXFilterTexture");
    if (!texture) return INVALID_CALL("the texture is null");

    D3DXIMAGE_INFO info;
    HRESULT result = d3dx_texture_describe(texture, &info);
    if (FAILED(result)) return result;

    if (first == D3DX_DEFAULT) first = 0;
    if (first >= info.MipLevels) return INVALID_CALL("the texture has no level %u", first);

    bool powers_of_two = __builtin_popcount(info.Width * info.Height * info.Depth) == 1;
    if (filter == D3DX_DEFAULT && powers_of_two) filter = D3DX_FILTER_BOX;
    result = d3dx_resolve_filter(&filter);
    if (FAILED(result)) return result;

    if (info.ResourceType == D3DRTYPE_CUBETEXTURE) filter |= D3DX_FILTER_MIRROR;

    for (uint32_t face = 0; face < face_count(info.ResourceType); face++)
        for (uint32_t index = first + 1; index < info.MipLevels; index++) {
            TextureLevel from, to;
            result = level_of_texture(&from, texture, face, index - 1);
            if (FAILED(result)) return result;

            result = level_of_texture(&to, texture, face, index);
            if (FAILED(result)) return level_close(&from, result);

            result = load_level(to, palette, NULL, from, palette, NULL, filter, 0);
            if (FAILED(result)) return result;
        }
    return D3D_OK;
}
