/* D3DXCreateTextureFrom*, and the same for cube and volume textures: chooses a size and a format that suit the file and
 * the device, creates the texture, and fills its mip levels. */
#include "d3dx9/source.h"
#include "d3dx9/texture/level.h"

/* The arguments of D3DXCreateTextureFromFileEx, apart from the device and the file. */
typedef struct {
    TextureRequest request;
    DWORD filter, mip_filter;
    D3DCOLOR key;
    D3DXIMAGE_INFO *info;
    PALETTEENTRY *palette;
} TextureLoad;

static UINT side_for(UINT asked, UINT in_file) {
    if (asked == D3DX_DEFAULT) return d3dx_next_power_of_two(in_file);
    return !asked || asked == D3DX_DEFAULT_NONPOW2 || asked == D3DX_FROM_FILE ? in_file : asked;
}

/* Replaces the defaults in the request by what the file has, and fits the request to the device. */
static HRESULT plan(IDirect3DDevice9 *device, TextureRequest *request, const D3DXIMAGE_INFO *file, D3DCOLOR key) {
    TextureRequest asked = *request;
    bool chooses_format = asked.format == D3DFMT_UNKNOWN || asked.format == D3DX_DEFAULT;
    request->width = side_for(asked.width, file->Width);
    request->height = side_for(asked.height, file->Height);
    request->depth = side_for(asked.depth, file->Depth);
    if (asked.levels == D3DX_FROM_FILE) request->levels = file->MipLevels;
    if (chooses_format || asked.format == D3DFMT_FROM_FILE) request->format = file->Format;
    request->needs_alpha = chooses_format && key;

    TextureRequest wanted = *request;
    HRESULT result = d3dx_texture_fit(device, request);
    if (FAILED(result)) return result;

    if ((asked.width == D3DX_FROM_FILE && request->width != wanted.width) ||
        (asked.height == D3DX_FROM_FILE && request->height != wanted.height) ||
        (asked.depth == D3DX_FROM_FILE && request->depth != wanted.depth) ||
        (asked.levels == D3DX_FROM_FILE && request->levels != wanted.levels) ||
        (asked.format == D3DFMT_FROM_FILE && request->format != wanted.format))
        return LOG_FAILURE(LOG_WARNING, D3DERR_NOTAVAILABLE,
                           "the device cannot take the image exactly as the file has it");
    return D3D_OK;
}

static HRESULT fill(IDirect3DBaseTexture9 *texture, const Image *image, uint32_t skipped, const TextureLoad *load) {
    const TextureRequest *request = &load->request;
    uint32_t levels = CALL(texture, GetLevelCount), from_file = MIN(image->shape.levels - skipped, levels);
    bool makes_levels = from_file < levels && (load->mip_filter & FILTER_KIND) != D3DX_FILTER_NONE;

    for (uint32_t face = 0; face < face_count(request->type); face++)
        for (uint32_t index = 0; index < from_file; index++) {
            Pixels from = image_level(image, face, skipped + index);
            if (request->type != D3DRTYPE_VOLUMETEXTURE) from.box.back = 1;
            TextureLevel level;
            HRESULT result = level_of_texture(&level, texture, face, index);
            if (FAILED(result)) return result;

            result = level_load(level, image->palette, NULL, &from, load->filter, load->key);
            if (FAILED(result)) return result;
        }
    return makes_levels ? D3DXFilterTexture(texture, image->palette, from_file - 1, load->mip_filter) : D3D_OK;
}

/* Creates a texture and fills it from the image, leaving out the image's first `skipped` mip levels. A texture that
 * cannot be locked is filled through a copy in system memory. */
static HRESULT create_filled(IDirect3DDevice9 *device, const Image *image, uint32_t skipped, const TextureLoad *load,
                             IDirect3DBaseTexture9 **result) {
    TextureRequest request = load->request;
    IDirect3DBaseTexture9 *texture = NULL, *staging = NULL;
    HRESULT status = d3dx_texture_create(device, &request, &texture);
    if (SUCCEEDED(status) && request.pool == D3DPOOL_DEFAULT && !(request.usage & D3DUSAGE_DYNAMIC)) {
        request.pool = D3DPOOL_SYSTEMMEM;
        request.usage = 0;
        request.levels = CALL(texture, GetLevelCount);
        status = d3dx_texture_create(device, &request, &staging);
    }

    if (SUCCEEDED(status)) status = fill(staging ? staging : texture, image, skipped, load);
    if (SUCCEEDED(status) && staging) status = CALL(device, UpdateTexture, staging, texture);

    RELEASE(staging);
    if (FAILED(status)) RELEASE(texture);
    *result = texture;
    return status;
}

/* Chooses a texture format for an image with a palette. That is L8 if each index stands for the opaque grey of its own
 * value. Otherwise the image stays P8 only if `keeps_indices` says that the program asked for the palette. */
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

static HRESULT create_from_image(IDirect3DDevice9 *device, const Image *image, D3DXIMAGE_INFO info, TextureLoad *load,
                                 void *texture) {
    D3DRESOURCETYPE type = load->request.type;
    if (type == D3DRTYPE_CUBETEXTURE && info.ResourceType != type)
        return LOG_FAILURE(LOG_WARNING, E_FAIL, "the file holds no cube map");

    /* The mip filter also carries the number of levels to skip, from D3DX_SKIP_DDS_MIP_LEVELS. */
    bool is_default = load->mip_filter == D3DX_DEFAULT;
    uint32_t skipped =
        is_default ? 0 : load->mip_filter >> D3DX_SKIP_DDS_MIP_LEVELS_SHIFT & D3DX_SKIP_DDS_MIP_LEVELS_MASK;
    skipped = MIN(skipped, info.MipLevels - 1);
    info.Width = level_size(info.Width, skipped);
    info.Height = level_size(info.Height, skipped);
    info.Depth = level_size(info.Depth, skipped);
    info.MipLevels -= skipped;

    DWORD kind = load->mip_filter & FILTER_KIND;
    load->mip_filter &= D3DX_FILTER_MIRROR | D3DX_FILTER_DITHER | D3DX_FILTER_SRGB;
    load->mip_filter = kind >= D3DX_FILTER_NONE && kind <= D3DX_FILTER_BOX ? load->mip_filter | kind : D3DX_FILTER_BOX;
    if (type == D3DRTYPE_CUBETEXTURE) load->filter |= D3DX_FILTER_MIRROR;

    D3DXIMAGE_INFO usable = info;
    if (image->file_type == IMAGE_TGA) usable.Format = pixels_format_to_d3d9(image->first.format);
    if (info.Format == D3DFMT_P8) usable.Format = format_for_palette(image, load->palette);
    if (info.Format == D3DFMT_A8P8 && !load->palette) usable.Format = D3DFMT_A8R8G8B8;
    HRESULT result = plan(device, &load->request, &usable, load->key);
    if (FAILED(result)) return result;

    result = create_filled(device, image, skipped, load, texture);
    if (FAILED(result)) return result;

    if (load->info) *load->info = info;
    if (load->palette) memcpy(load->palette, image->palette, sizeof image->palette);
    return D3D_OK;
}

static HRESULT create(IDirect3DDevice9 *device, const void *bytes, UINT size, TextureLoad load, void *texture) {
    if (!device || !bytes || !size || !texture)
        return INVALID_CALL(
            "the device, the file's data or the pointer to receive the texture is null, or the file is empty");

    *(void **)texture = NULL;
    HRESULT result = d3dx_resolve_filter(&load.filter);
    if (FAILED(result)) return result;

    Image image;
    D3DXIMAGE_INFO info;
    result = d3dx_image_open(&image, bytes, size, true, &info);
    if (SUCCEEDED(result)) result = create_from_image(device, &image, info, &load, texture);
    image_close(&image);
    return result;
}

/* OPTIONS lists the parameters of the Ex functions, and CHOSEN gathers them in a TextureLoad. USUAL is the TextureLoad
 * of the functions without Ex. */
#define OPTIONS \
    UINT levels, DWORD usage, D3DFORMAT format, D3DPOOL pool, DWORD filter, DWORD mip_filter, D3DCOLOR key, \
        D3DXIMAGE_INFO *info, PALETTEENTRY *palette
#define CHOSEN(type, ...) \
    ((TextureLoad){{type, __VA_ARGS__, levels, usage, format, pool, false}, filter, mip_filter, key, info, palette})
#define USUAL(type) \
    ((TextureLoad){ \
        {type, D3DX_DEFAULT, D3DX_DEFAULT, D3DX_DEFAULT, D3DX_DEFAULT, 0, D3DFMT_UNKNOWN, D3DPOOL_MANAGED, false}, \
        D3DX_DEFAULT, \
        D3DX_DEFAULT, \
        0, \
        NULL, \
        NULL})

/* Defines <stem>FromFileInMemory<ex>, and the A and W versions of <stem>FromFile<ex> and <stem>FromResource<ex>. */
#define DEFINE_CREATOR(stem, ex, parameters, load) \
    HRESULT WINAPI stem##FromFileInMemory##ex(IDirect3DDevice9 *device, const void *bytes, UINT size, \
                                              UNPACK parameters) { \
        NAME_CALL(#stem "FromFileInMemory" #ex); \
        return create(device, bytes, size, load, texture); \
    } \
    DEFINE_SOURCE_FORMS(stem, ex, (IDirect3DDevice9 * device, ), parameters, NULL, \
                        create(device, source.bytes, source.size, load, texture))

#define DEFINE_CREATORS(Kind, type, sides, ...) \
    DEFINE_CREATOR(D3DXCreate##Kind, , (IDirect3D##Kind##9 * *texture), USUAL(type)) \
    DEFINE_CREATOR(D3DXCreate##Kind, Ex, (UNPACK sides, OPTIONS, IDirect3D##Kind##9 * *texture), \
                   CHOSEN(type, __VA_ARGS__))

DEFINE_CREATORS(Texture, D3DRTYPE_TEXTURE, (UINT width, UINT height), width, height, 1)
DEFINE_CREATORS(CubeTexture, D3DRTYPE_CUBETEXTURE, (UINT side), side, side, 1)
DEFINE_CREATORS(VolumeTexture, D3DRTYPE_VOLUMETEXTURE, (UINT width, UINT height, UINT depth), width, height, depth)
