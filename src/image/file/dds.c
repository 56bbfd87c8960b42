/* Reads and writes DDS files. The legacy header, from Direct3D 9, gives the pixel format as bit masks or as a FourCC.
 * The FourCC "DX10" announces a second header, which gives a DXGI format and allows arrays. The pixels follow in the
 * order of a texture's subresources: each layer with all its mip levels. */
#include "format/dxgi.h"
#include "image/file/file.h"
#include <assert.h>

typedef struct {
    uint32_t size, flags, four_cc, bits, masks[4];
} DdsFormat;

typedef struct {
    uint32_t magic, size, flags, height, width, pitch, depth, levels, reserved[11];
    DdsFormat format;
    uint32_t caps, caps2, unused[3];
} DdsHeader;

typedef struct {
    uint32_t format, dimension, misc, count, alpha_mode;
} Dx10Header;

enum { DX10 = MAKEFOURCC('D', 'X', '1', '0'), DX10_CUBE = 4 };
enum { HAS_BASICS = 0x1007, HAS_LEVELS = 0x20000, HAS_DEPTH = 0x800000 };
enum {
    WITH_ALPHA = 1,
    ALPHA_ONLY = 2,
    FOUR_CC = 4,
    INDEXED = 0x20,
    COLOUR = 0x40,
    GREY = 0x20000,
    BUMP_GREY = 0x40000,
    BUMP = 0x80000
};
enum { CAPS_ALPHA = 2, CAPS_COMPLEX = 8, CAPS_PALETTE = 0x100, CAPS_TEXTURE = 0x1000, CAPS_LEVELS = 0x400000 };
enum { CAPS2_CUBE = 0x200, CAPS2_ALL_FACES = 0xfc00, CAPS2_VOLUME = 0x200000 };

/* The formats whose FourCC in a DDS file is not their D3DFORMAT. Reading and writing each take the first row that
 * matches. */
static const struct {
    uint32_t four_cc;
    PixelFormat format;
} extra_codes[] = {
    {MAKEFOURCC('B', 'C', '4', 'U'), FORMAT_BC4_UNORM}, {MAKEFOURCC('B', 'C', '4', 'S'), FORMAT_BC4_SNORM},
    {MAKEFOURCC('A', 'T', 'I', '2'), FORMAT_BC5_UNORM}, {MAKEFOURCC('B', 'C', '5', 'U'), FORMAT_BC5_UNORM},
    {MAKEFOURCC('B', 'C', '5', 'S'), FORMAT_BC5_SNORM}, {MAKEFOURCC('A', 'T', 'I', '2'), FORMAT_ATI2},
};

static uint32_t code_of_format(PixelFormat format) {
    for (size_t i = 0; i < COUNT_OF(extra_codes); i++)
        if (extra_codes[i].format == format) return extra_codes[i].four_cc;
    return pixels_format_to_d3d9(format);
}

static PixelFormat format_of_code(uint32_t four_cc) {
    for (size_t i = 0; i < COUNT_OF(extra_codes); i++)
        if (extra_codes[i].four_cc == four_cc) return extra_codes[i].format;
    return four_cc == D3DFMT_ATI1 ? FORMAT_NONE : pixels_format_from_d3d9(four_cc); /* No D3DX reads ATI1. */
}

static DdsFormat dds_format_of(PixelFormat format) {
    const PixelFormat *masked = pixels_masked_formats;
    while (*masked && *masked != format) masked++;
    if (!*masked) return (DdsFormat){.size = sizeof(DdsFormat), .flags = FOUR_CC, .four_cc = code_of_format(format)};

    const FormatInfo *info = pixels_info(format);
    DdsFormat dds = {.size = sizeof dds, .flags = COLOUR, .bits = info->bytes * 8};
    pixels_masks(format, dds.masks);
    if (info->channels[0].bits ==
        10) { /* Microsoft's D3DX has always swapped the red and blue masks of the 10-bit formats. */
        uint32_t red = dds.masks[0];
        dds.masks[0] = dds.masks[2];
        dds.masks[2] = red;
    }

    if (format_is_luminance(pixels_layout(format))) {
        dds.flags = GREY;
        dds.masks[1] = dds.masks[2] = 0;
    }
    if (info->channels[0].type == CHANNEL_SNORM) dds.flags = info->channels[2].type == CHANNEL_UNORM ? BUMP_GREY : BUMP;
    if (is_indexed(format)) dds.flags = INDEXED;
    if (dds.masks[3] && info->channels[3].type != CHANNEL_SNORM)
        dds.flags = format == FORMAT_A8_UNORM ? ALPHA_ONLY : dds.flags | WITH_ALPHA;
    return dds;
}

static PixelFormat pixel_format_of(DdsFormat given) {
    if (given.flags & FOUR_CC) return format_of_code(given.four_cc);

    for (const PixelFormat *format = pixels_masked_formats; *format; format++) {
        DdsFormat dds = dds_format_of(*format);
        /* Writers disagree on the masks of channels that a format lacks, and on the bit count of A8L8. */
        bool matches =
            given.flags & dds.flags & ~WITH_ALPHA && (given.bits == dds.bits || *format == FORMAT_L8A8_UNORM);
        uint32_t colours = dds.flags & (INDEXED | ALPHA_ONLY) ? 0 : dds.flags & GREY ? 1 : 3;
        for (uint32_t c = 0; c < colours; c++) matches &= given.masks[c] == dds.masks[c];
        uint32_t alpha = given.flags & (WITH_ALPHA | ALPHA_ONLY | BUMP) ? given.masks[3] : 0;
        if (matches && (alpha == dds.masks[3] || dds.flags & INDEXED)) return *format;
    }
    return FORMAT_NONE;
}

uint64_t image_levels_size(const ImageShape *shape, uint32_t levels) {
    Format layout = pixels_layout(shape->format);
    uint64_t size = 0;
    for (uint32_t i = 0; i < levels; i++)
        size += (uint64_t)format_row_bytes(layout, level_size(shape->width, i)) *
                format_row_count(layout, level_size(shape->height, i)) * level_size(shape->depth, i);
    return size;
}

Pixels image_level(const Image *image, uint32_t layer, uint32_t level) {
    const ImageShape *shape = &image->shape;
    assert(layer < shape->layers && level < shape->levels);

    Pixels pixels = image->first;
    if (layer || level) {
        pixels = image_shape_level(shape, level);
        pixels.bytes =
            image->first.bytes + layer * image_levels_size(shape, shape->levels) + image_levels_size(shape, level);
    }
    pixels.palette = image->palette;
    return pixels;
}

static HRESULT read_legacy_shape(Image *image, const DdsHeader *header) {
    PixelFormat format = pixel_format_of(header->format);
    if (!format) return INVALID_DATA("the DDS file has an unknown pixel format");
    HRESULT result = image_set_shape(image, IMAGE_DDS, format, header->width, header->height);
    if (FAILED(result)) return result;

    if (header->flags & HAS_DEPTH) {
        image->shape.dimensions = 3;
    } else if (header->caps2 & CAPS2_CUBE) {
        if (~header->caps2 & CAPS2_ALL_FACES) return INVALID_DATA("the DDS file's cube lacks a face");
        image->shape.is_cube = true;
        image->shape.layers = 6;
    }
    return S_OK;
}

static HRESULT read_dx10_shape(Image *image, const DdsHeader *header, ImageFile file) {
    Dx10Header extra;
    if (file.size < sizeof *header + sizeof extra) return INVALID_DATA("the DDS file's DX10 header is cut short");
    memcpy(&extra, file.bytes + sizeof *header, sizeof extra);

    Format format = format_from_dxgi(extra.format)->format;
    if (!format) return INVALID_DATA("the DDS file has DXGI format %u, which is not for plain textures", extra.format);
    HRESULT result = image_set_shape(image, IMAGE_DDS, format, header->width, header->height);
    if (FAILED(result)) return result;

    ImageShape *shape = &image->shape;
    shape->dxgi_format = extra.format;
    shape->dimensions = extra.dimension - 1; /* D3D11_RESOURCE_DIMENSION_TEXTURE1D is 2. */
    shape->is_cube = extra.misc & DX10_CUBE;
    image->has_alpha_mode = extra.alpha_mode;

    if (shape->is_cube && shape->dimensions != 2) return INVALID_DATA("the DDS file's cube is not made of 2D faces");
    if (extra.count > IMAGE_MAX_LAYERS) return INVALID_DATA("the DDS file has too many layers");
    shape->layers = MAX(extra.count, 1) * (shape->is_cube ? 6 : 1);
    return S_OK;
}

HRESULT dds_read(Image *image, ImageFile file) {
    DdsHeader header;
    if (file.size < sizeof header) return INVALID_DATA("the DDS file's header is cut short");
    memcpy(&header, file.bytes, sizeof header);

    bool is_dx10 = header.format.flags & FOUR_CC && header.format.four_cc == DX10;
    HRESULT result = is_dx10 ? read_dx10_shape(image, &header, file) : read_legacy_shape(image, &header);
    if (FAILED(result)) return result;

    ImageShape *shape = &image->shape;
    shape->levels = MAX(header.levels, 1);
    if (header.flags & HAS_DEPTH) shape->depth = MAX(header.depth, 1);
    if (shape->levels > IMAGE_MAX_LEVELS || shape->depth > IMAGE_MAX_SIDE)
        return INVALID_DATA("the DDS file has too many levels or slices");
    if (!file.with_pixels) return S_OK;

    size_t palette_size = is_indexed(shape->format) ? sizeof image->palette : 0;
    size_t start = sizeof header + (is_dx10 ? sizeof(Dx10Header) : palette_size);
    uint64_t needed = start + image_levels_size(shape, shape->levels) * shape->layers;
    if (needed > file.size)
        return INVALID_DATA("the DDS file is cut short: it has %u of its %.0f bytes", (unsigned)file.size,
                            (double)needed);

    memcpy(image->palette, file.bytes + sizeof header, palette_size);
    image->first = pixels_packed(shape->format, file.bytes + start, shape->width, shape->height, shape->depth);
    return S_OK;
}

HRESULT dds_write_header(Text *file, const ImageShape *shape, const PALETTEENTRY *palette) {
    DdsHeader header = {.magic = MAKEFOURCC('D', 'D', 'S', ' '),
                        .size = sizeof header - 4,
                        .flags = HAS_BASICS,
                        .height = shape->height,
                        .width = shape->width,
                        .format = shape->dxgi_format ? (DdsFormat){sizeof(DdsFormat), FOUR_CC, .four_cc = DX10}
                                                     : dds_format_of(shape->format),
                        .caps = CAPS_TEXTURE};
    if (header.format.flags == FOUR_CC && !header.format.four_cc)
        return INVALID_CALL("a DDS file cannot hold the pixel format");

    if (header.format.flags & (WITH_ALPHA | ALPHA_ONLY)) header.caps |= CAPS_ALPHA;
    if (is_indexed(shape->format)) header.caps |= CAPS_PALETTE;
    if (shape->levels > 1) {
        header.flags |= HAS_LEVELS;
        header.levels = shape->levels;
        header.caps |= CAPS_LEVELS | CAPS_COMPLEX;
    }
    if (shape->is_cube) {
        header.caps |= CAPS_COMPLEX;
        header.caps2 = CAPS2_CUBE | CAPS2_ALL_FACES;
    }
    if (shape->dimensions == 3) {
        header.flags |= HAS_DEPTH;
        header.depth = shape->depth;
        header.caps2 = CAPS2_VOLUME;
    }
    text_add_bytes(file, &header, sizeof header);

    Dx10Header extra = {.format = shape->dxgi_format,
                        .dimension = shape->dimensions + 1,
                        .misc = shape->is_cube ? DX10_CUBE : 0,
                        .count = shape->is_cube ? shape->layers / 6 : shape->layers};
    if (shape->dxgi_format) text_add_bytes(file, &extra, sizeof extra);
    if (is_indexed(shape->format)) text_add_bytes(file, palette, 256 * sizeof *palette);
    return S_OK;
}
