/* Turns an image file and a D3DX11_IMAGE_LOAD_INFO into the description and the initial data of a texture. This needs
 * no device, so a thread pump can do it on any thread. */
#include "d3dx11/internal.h"
#include <assert.h>

HRESULT d3dx11_image_open(Image *image, const void *bytes, size_t size, bool with_pixels, D3DX11_IMAGE_INFO *info) {
    HRESULT result = image_open(image, bytes, size, with_pixels);
    if (FAILED(result)) return result == E_OUTOFMEMORY ? result : E_FAIL;

    ImageFileType file_type =
        image->file_type == IMAGE_DIB ? IMAGE_BMP : image->file_type; /* A bitmap resource is a DIB. */
    if (file_type == IMAGE_TGA || file_type == IMAGE_PPM || file_type == IMAGE_HDR || file_type == IMAGE_PFM)
        return FAILURE("as on Windows, D3DX 10 and 11 read no TGA, PPM, HDR or PFM file");

    d3dx11_reinterpret(image);
    DXGI_FORMAT format = d3dx11_format_of_image(image);
    if (!format) return FAILURE("the DDS file has a pixel format that Direct3D 10 and 11 programs cannot load");

    const ImageShape *shape = &image->shape;
    *info = (D3DX11_IMAGE_INFO){.Width = shape->width,
                                .Height = shape->height,
                                .Depth = shape->depth,
                                .ArraySize = shape->layers,
                                .MipLevels = shape->levels,
                                .MiscFlags = shape->is_cube ? D3D11_RESOURCE_MISC_TEXTURECUBE : 0,
                                .Format = format,
                                .ResourceDimension = D3D11_RESOURCE_DIMENSION_BUFFER + shape->dimensions,
                                .ImageFileFormat = (D3DX11_IMAGE_FILE_FORMAT)file_type};
    return S_OK;
}

static UINT or_default(UINT asked, UINT otherwise) { return asked == D3DX11_DEFAULT ? otherwise : asked; }

static UINT side_for(UINT asked, UINT in_file) {
    return !asked || asked == D3DX11_DEFAULT || asked == D3DX11_FROM_FILE ? in_file : asked;
}

static HRESULT plan_size(ImageShape *shape, const D3DX11_IMAGE_LOAD_INFO *asked) {
    if (shape->dimensions < 1 || shape->dimensions > 3) return FAILURE("the DDS file holds no kind of texture");
    shape->width = side_for(asked->Width, shape->width);
    shape->height = shape->dimensions > 1 ? side_for(asked->Height, shape->height) : 1;
    shape->depth = side_for(asked->Depth, shape->depth);
    if (shape->dimensions < 3 && shape->depth > 1) return FAILURE("only a volume texture can have a depth");
    if (shape->dimensions == 3 && shape->layers > 1) return FAILURE("there are no arrays of volume textures");

    /* The device would refuse an oversized texture too, but only after its pixels had been computed. */
    uint32_t limit =
        shape->dimensions == 3 ? D3D11_REQ_TEXTURE3D_U_V_OR_W_DIMENSION : D3D11_REQ_TEXTURE2D_U_OR_V_DIMENSION;
    if (MAX(MAX(shape->width, shape->height), shape->depth) > limit)
        return WRONG_ARGUMENT("a texture of %u by %u by %u is too large", shape->width, shape->height, shape->depth);

    const FormatInfo *info = pixels_info(shape->format);
    shape->width = ALIGN_UP(shape->width, info->block_width);
    shape->height = ALIGN_UP(shape->height, info->block_height);
    uint32_t most_levels = 32 - __builtin_clz(shape->width | shape->height | shape->depth);
    if (asked->MipLevels != D3DX11_FROM_FILE) shape->levels = asked->MipLevels;
    if (!shape->levels || shape->levels > most_levels) shape->levels = most_levels;
    return S_OK;
}

static HRESULT plan(AnyTextureDesc *desc, const Image *image, const D3DX11_IMAGE_INFO *info,
                    const D3DX11_IMAGE_LOAD_INFO *asked) {
    *desc = (AnyTextureDesc){.shape = image->shape,
                             .usage = or_default(asked->Usage, D3D11_USAGE_DEFAULT),
                             .bind = or_default(asked->BindFlags, D3D11_BIND_SHADER_RESOURCE),
                             .cpu_access = or_default(asked->CpuAccessFlags, 0),
                             .misc = or_default(asked->MiscFlags, 0) | info->MiscFlags};

    bool keeps_format = (UINT)asked->Format == D3DX11_DEFAULT || (UINT)asked->Format == D3DX11_FROM_FILE;
    DXGI_FORMAT format = keeps_format ? info->Format : asked->Format;
    desc->shape.dxgi_format = format;
    desc->shape.format = d3dx11_pixel_format(format);
    if (!desc->shape.format) return INVALID_CALL("D3DX cannot make a texture of DXGI format %u", format);
    return plan_size(&desc->shape, asked);
}

typedef struct {
    const Image *image;
    const ImageShape *shape; /* The size and format of the texture to create. */
    uint32_t skipped;        /* How many of the file's first mip levels are left out. */
    uint32_t from_file;      /* How many of the texture's levels come from the file. The rest are computed. */
    DXGI_FORMAT file_format;
    UINT filter, mip_filter;
    bool changes_format, may_borrow;
} TextureConversion;

/* Whether the texture's mip level comes from the file, with its size and DXGI format unchanged. */
static bool keeps_pixels(const TextureConversion *conversion, uint32_t level) {
    if (level >= conversion->from_file || conversion->changes_format) return false;
    return box_same_size(image_shape_level(conversion->shape, level).box,
                         image_shape_level(&conversion->image->shape, conversion->skipped + level).box);
}

/* Whether the level's initial data can be the image's own pixels, without a copy. */
static bool borrows_level(const TextureConversion *conversion, uint32_t level) {
    const Image *image = conversion->image;
    return keeps_pixels(conversion, level) && (conversion->may_borrow || image->owned) &&
           image->first.format == conversion->shape->format && image->first.pitch > 0;
}

/* Sets the conversion's two filters from those that the program asked for. As on Windows, a filter is checked only if
 * it is needed, and 0 also means the default. */
static HRESULT resolve_filters(TextureConversion *conversion, const D3DX11_IMAGE_LOAD_INFO *asked) {
    DXGI_FORMAT format = conversion->shape->dxgi_format, file_format = conversion->file_format;
    bool converts = conversion->changes_format;
    for (uint32_t level = 0; level < conversion->from_file; level++) converts |= !keeps_pixels(conversion, level);
    converts |= conversion->image->first.format != conversion->shape->format;
    bool makes_levels = conversion->from_file < conversion->shape->levels;

    conversion->filter = converts && asked->Filter ? asked->Filter : D3DX11_DEFAULT;
    conversion->mip_filter = makes_levels && asked->MipFilter ? asked->MipFilter : D3DX11_DEFAULT;
    HRESULT result = d3dx11_resolve_filter(&conversion->filter, format, file_format);
    if (FAILED(result)) return result;
    return d3dx11_resolve_filter(&conversion->mip_filter, file_format, file_format);
}

static HRESULT allocate_levels(PreparedTexture *prepared, const TextureConversion *conversion) {
    const ImageShape *shape = conversion->shape;
    uint64_t size = 0;
    for (uint32_t level = 0; level < shape->levels; level++) {
        Pixels pixels = image_shape_level(shape, level);
        uint64_t rows = (uint64_t)format_row_count(shape->format, pixels.height) * pixels.depth * shape->layers;
        if (!borrows_level(conversion, level)) size += rows * (uint64_t)pixels.pitch;
    }

    prepared->data = memory_zeroed((size_t)shape->layers * shape->levels, sizeof *prepared->data);
    prepared->converted = size <= D3DX_MAX_FILE_SIZE ? memory_allocate(size) : NULL;
    return prepared->data && prepared->converted ? S_OK : out_of_memory("a texture's pixels");
}

/* Replaces `next` by new pixels that have the size of the texture's level and the format of the file, filtered from
 * `from`. The old pixels of `next` are freed only afterwards, so they may be `from`. */
static HRESULT replace_unconverted(Pixels *next, const TextureConversion *conversion, uint32_t level, Pixels from,
                                   UINT filter) {
    ImageShape shape = *conversion->shape;
    shape.format = d3dx11_pixel_format(conversion->file_format);
    uint8_t *old = next->bytes;
    *next = image_shape_level(&shape, level);

    HRESULT result = pixels_allocate(next);
    if (SUCCEEDED(result)) result = pixels_copy(next, &from, filter, 0);
    memory_free(old);
    return result;
}

/* Generates the mip levels that a file lacks, for a texture whose format differs from the file's. As on Windows, they
 * are filtered in the file's format, and only then converted. */
static HRESULT make_converted_levels(const Pixels *levels, const TextureConversion *conversion, uint32_t layer) {
    uint32_t last_from_file = conversion->from_file - 1;
    Pixels above = image_level(conversion->image, layer, conversion->skipped + last_from_file), unconverted = {0};
    HRESULT result = S_OK;
    if (above.format != d3dx11_pixel_format(conversion->file_format) ||
        !box_same_size(above.box, levels[last_from_file].box)) {
        UINT filter = (conversion->filter & ~(UINT)FILTER_SRGB) | (conversion->mip_filter & FILTER_SRGB);
        result = replace_unconverted(&unconverted, conversion, last_from_file, above, filter);
        above = unconverted;
    }

    for (uint32_t level = conversion->from_file; SUCCEEDED(result) && level < conversion->shape->levels; level++) {
        result = replace_unconverted(&unconverted, conversion, level, above, conversion->mip_filter);
        if (SUCCEEDED(result)) result = pixels_copy(&levels[level], &unconverted, conversion->filter, 0);
        above = unconverted;
    }
    memory_free(unconverted.bytes);
    return result;
}

static HRESULT fill_layer(const Pixels *levels, const TextureConversion *conversion, uint32_t layer) {
    for (uint32_t level = 0; level < conversion->from_file; level++) {
        Pixels from = image_level(conversion->image, layer, conversion->skipped + level);
        if (!borrows_level(conversion, level)) {
            HRESULT result = pixels_copy(&levels[level], &from, conversion->filter, 0);
            if (FAILED(result)) return result;
        }
    }
    if (conversion->from_file == conversion->shape->levels) return S_OK;
    if (conversion->changes_format) return make_converted_levels(levels, conversion, layer);

    for (uint32_t level = conversion->from_file; level < conversion->shape->levels; level++) {
        HRESULT result = pixels_copy(&levels[level], &levels[level - 1], conversion->mip_filter, 0);
        if (FAILED(result)) return result;
    }
    return S_OK;
}

static HRESULT fill_layers(PreparedTexture *prepared, const TextureConversion *conversion) {
    assert(conversion->from_file >= 1 && conversion->shape->levels <= D3D11_REQ_MIP_LEVELS);
    D3D11_SUBRESOURCE_DATA *data = prepared->data;
    uint8_t *free_space = prepared->converted;

    for (uint32_t layer = 0; layer < conversion->shape->layers; layer++) {
        Pixels levels[D3D11_REQ_MIP_LEVELS];
        for (uint32_t level = 0; level < conversion->shape->levels; level++) {
            Pixels *pixels = &levels[level];
            if (borrows_level(conversion, level)) {
                *pixels = image_level(conversion->image, layer, conversion->skipped + level);
            } else {
                *pixels = image_shape_level(conversion->shape, level);
                pixels->bytes = free_space;
                free_space += pixels_size(pixels);
            }
            *data++ = (D3D11_SUBRESOURCE_DATA){pixels->bytes, (UINT)pixels->pitch, (UINT)pixels->slice_pitch};
        }
        HRESULT result = fill_layer(levels, conversion, layer);
        if (FAILED(result)) return result;
    }
    return S_OK;
}

HRESULT d3dx11_prepare(PreparedTexture *prepared, const void *bytes, size_t size, const D3DX11_IMAGE_LOAD_INFO *asked,
                       bool may_borrow) {
    const Image *image = &prepared->image;
    D3DX11_IMAGE_INFO info;
    HRESULT result = d3dx11_image_open(&prepared->image, bytes, size, true, &info);
    if (FAILED(result)) return result;

    if (asked->pSrcInfo) *asked->pSrcInfo = info;
    result = plan(&prepared->desc, image, &info, asked);
    if (FAILED(result)) return result;

    /* As on Windows, skipping levels with FirstMipLevel does not shrink the texture. The program must also ask for a
     * smaller size. */
    TextureConversion conversion = {.image = image,
                                    .shape = &prepared->desc.shape,
                                    .skipped = asked->FirstMipLevel < info.MipLevels ? asked->FirstMipLevel : 0,
                                    .file_format = info.Format,
                                    .changes_format = prepared->desc.shape.dxgi_format != info.Format,
                                    .may_borrow = may_borrow};
    conversion.from_file = MIN(info.MipLevels - conversion.skipped, conversion.shape->levels);
    result = resolve_filters(&conversion, asked);
    if (FAILED(result)) return result;

    result = allocate_levels(prepared, &conversion);
    if (FAILED(result)) return result;
    return fill_layers(prepared, &conversion);
}

void d3dx11_free_prepared(PreparedTexture *prepared) {
    image_close(&prepared->image);
    memory_free(prepared->data);
    memory_free(prepared->converted);
    prepared->image.owned = prepared->converted = NULL;
    prepared->data = NULL;
}
