/* Creates textures from image files. */
#include "d3dx9/source.h"
#include "d3dx9/texture/level.h"

typedef struct {
    TextureRequest request;
    DWORD filter, mip_filter;
    D3DCOLOR key;
    D3DXIMAGE_INFO *info;
    PALETTEENTRY *palette;
} Loading;

static UINT side_for(UINT asked, UINT in_file) {
    if (asked == D3DX_DEFAULT) return d3dx_next_power_of_two(in_file);
    return !asked || asked == D3DX_DEFAULT_NONPOW2 || asked == D3DX_FROM_FILE ? in_file : asked;
}

static HRESULT plan(IDirect3DDevice9 *device, TextureRequest *request, const D3DXIMAGE_INFO *file, D3DCOLOR key) {
    TextureRequest asked = *request;
    bool own_format = asked.format == D3DFMT_UNKNOWN || asked.format == D3DX_DEFAULT;
    request->width = side_for(asked.width, file->Width);
    request->height = side_for(asked.height, file->Height);
    request->depth = side_for(asked.depth, file->Depth);
    if (asked.levels == D3DX_FROM_FILE) request->levels = file->MipLevels;
    if (own_format || asked.format == D3DFMT_FROM_FILE) request->format = file->Format;
    request->needs_alpha = own_format && key;
    TextureRequest wanted = *request;
    TRY(d3dx_texture_fit(device, request));
    if ((asked.width == D3DX_FROM_FILE && request->width != wanted.width) ||
        (asked.height == D3DX_FROM_FILE && request->height != wanted.height) ||
        (asked.depth == D3DX_FROM_FILE && request->depth != wanted.depth) ||
        (asked.levels == D3DX_FROM_FILE && request->levels != wanted.levels) ||
        (asked.format == D3DFMT_FROM_FILE && request->format != wanted.format))
        return log_warning("the device cannot take the image exactly as the file has it"), D3DERR_NOTAVAILABLE;
    return D3D_OK;
}

static HRESULT fill(IDirect3DBaseTexture9 *texture, const Image *image, uint32_t skipped, const Loading *loading) {
    const TextureRequest *request = &loading->request;
    uint32_t levels = CALL(texture, GetLevelCount), given = MIN(image->shape.levels - skipped, levels);
    bool makes_levels = given < levels && (loading->mip_filter & FILTER_KIND) != D3DX_FILTER_NONE;

    for (uint32_t face = 0; face < face_count(request->type); face++)
        for (uint32_t index = 0; index < given; index++) {
            Pixels from = image_level(image, face, skipped + index);
            if (request->type != D3DRTYPE_VOLUMETEXTURE) from.box.back = 1;
            Level level;
            TRY(level_of_texture(&level, texture, face, index));
            TRY(level_load(level, image->palette, NULL, &from, loading->filter, loading->key));
        }
    return makes_levels ? D3DXFilterTexture(texture, image->palette, given - 1, loading->mip_filter) : D3D_OK;
}

/* A texture that cannot be locked is filled through one that can. */
static HRESULT create_filled(IDirect3DDevice9 *device, const Image *image, uint32_t skipped, const Loading *loading,
                             IDirect3DBaseTexture9 **result) {
    TextureRequest request = loading->request;
    IDirect3DBaseTexture9 *texture = NULL, *staging = NULL;
    HRESULT status = d3dx_texture_create(device, &request, &texture);
    if (SUCCEEDED(status) && request.pool == D3DPOOL_DEFAULT && !(request.usage & D3DUSAGE_DYNAMIC)) {
        request.pool = D3DPOOL_SYSTEMMEM;
        request.usage = 0;
        request.levels = CALL(texture, GetLevelCount);
        status = d3dx_texture_create(device, &request, &staging);
    }
    if (SUCCEEDED(status)) status = fill(staging ? staging : texture, image, skipped, loading);
    if (SUCCEEDED(status) && staging) status = CALL(device, UpdateTexture, staging, texture);
    RELEASE(staging);
    if (FAILED(status)) RELEASE(texture);
    *result = texture;
    return status;
}

/* Indices are kept only for a program that takes the palette. Those that equal their own grey are luminance already. */
static D3DFORMAT format_for_palette(const Image *image, bool keeps_indices) {
    bool is_opaque = true, is_grey_ramp = true;
    for (uint32_t i = 0; i < 256; i++) {
        PALETTEENTRY entry = image->palette[i];
        is_opaque &= entry.peFlags == 255;
        is_grey_ramp &= entry.peRed == i && entry.peGreen == i && entry.peBlue == i;
    }

    if (is_opaque && is_grey_ramp) return D3DFMT_L8;
    return keeps_indices ? D3DFMT_P8 : is_opaque ? D3DFMT_X8R8G8B8 : D3DFMT_A8R8G8B8;
}

static HRESULT create_from_image(IDirect3DDevice9 *device, const Image *image, D3DXIMAGE_INFO info, Loading *loading,
                                 void *texture) {
    D3DRESOURCETYPE type = loading->request.type;
    if (type == D3DRTYPE_CUBETEXTURE && info.ResourceType != type) return log_warning("the file holds no cube"), E_FAIL;
    bool is_default = loading->mip_filter == D3DX_DEFAULT;
    uint32_t skipped =
        is_default ? 0 : loading->mip_filter >> D3DX_SKIP_DDS_MIP_LEVELS_SHIFT & D3DX_SKIP_DDS_MIP_LEVELS_MASK;
    skipped = MIN(skipped, info.MipLevels - 1);
    info.Width = level_size(info.Width, skipped);
    info.Height = level_size(info.Height, skipped);
    info.Depth = level_size(info.Depth, skipped);
    info.MipLevels -= skipped;

    DWORD kind = loading->mip_filter & FILTER_KIND;
    loading->mip_filter &= D3DX_FILTER_MIRROR | D3DX_FILTER_DITHER | D3DX_FILTER_SRGB;
    loading->mip_filter =
        kind >= D3DX_FILTER_NONE && kind <= D3DX_FILTER_BOX ? loading->mip_filter | kind : D3DX_FILTER_BOX;
    if (type == D3DRTYPE_CUBETEXTURE) loading->filter |= D3DX_FILTER_MIRROR;

    D3DXIMAGE_INFO usable = info;
    if (image->kind == IMAGE_TGA) usable.Format = pixels_format_to_d3d9(image->first.format);
    if (info.Format == D3DFMT_P8) usable.Format = format_for_palette(image, loading->palette);
    if (info.Format == D3DFMT_A8P8 && !loading->palette) usable.Format = D3DFMT_A8R8G8B8;
    TRY(plan(device, &loading->request, &usable, loading->key));
    TRY(create_filled(device, image, skipped, loading, texture));
    if (loading->info) *loading->info = info;
    if (loading->palette) memcpy(loading->palette, image->palette, sizeof image->palette);
    return D3D_OK;
}

static HRESULT create(IDirect3DDevice9 *device, const void *bytes, UINT size, Loading loading, void *texture) {
    REQUIRE(device && bytes && size && texture);
    *(void **)texture = NULL;
    TRY(d3dx_resolve_filter(&loading.filter));
    Image image;
    D3DXIMAGE_INFO info;
    HRESULT result = d3dx_image_open(&image, bytes, size, true, &info);
    if (SUCCEEDED(result)) result = create_from_image(device, &image, info, &loading, texture);
    image_close(&image);
    return result;
}

#define OPTIONS \
    UINT levels, DWORD usage, D3DFORMAT format, D3DPOOL pool, DWORD filter, DWORD mip_filter, D3DCOLOR key, \
        D3DXIMAGE_INFO *info, PALETTEENTRY *palette
#define CHOSEN(type, ...) \
    ((Loading){{type, __VA_ARGS__, levels, usage, format, pool, false}, filter, mip_filter, key, info, palette})
#define USUAL(type) \
    ((Loading){ \
        {type, D3DX_DEFAULT, D3DX_DEFAULT, D3DX_DEFAULT, D3DX_DEFAULT, 0, D3DFMT_UNKNOWN, D3DPOOL_MANAGED, false}, \
        D3DX_DEFAULT, \
        D3DX_DEFAULT, \
        0, \
        NULL, \
        NULL})

#define DEFINE_CREATOR(stem, ex, parameters, loading) \
    HRESULT WINAPI stem##FromFileInMemory##ex(IDirect3DDevice9 *device, const void *bytes, UINT size, \
                                              UNPACK parameters) { \
        return create(device, bytes, size, loading, texture); \
    } \
    DEFINE_SOURCE_FORMS(stem, ex, (IDirect3DDevice9 * device, ), parameters, NULL, \
                        create(device, source.bytes, source.size, loading, texture))

#define DEFINE_CREATORS(Kind, type, sides, ...) \
    DEFINE_CREATOR(D3DXCreate##Kind, , (IDirect3D##Kind##9 * *texture), USUAL(type)) \
    DEFINE_CREATOR(D3DXCreate##Kind, Ex, (UNPACK sides, OPTIONS, IDirect3D##Kind##9 * *texture), \
                   CHOSEN(type, __VA_ARGS__))

DEFINE_CREATORS(Texture, D3DRTYPE_TEXTURE, (UINT width, UINT height), width, height, 1)
DEFINE_CREATORS(CubeTexture, D3DRTYPE_CUBETEXTURE, (UINT side), side, side, 1)
DEFINE_CREATORS(VolumeTexture, D3DRTYPE_VOLUMETEXTURE, (UINT width, UINT height, UINT depth), width, height, depth)
