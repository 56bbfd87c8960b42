/* DDS files, without the DX10 header, as D3DX reads and writes them. */
#include "d3dx9/texture/image.h"

typedef struct {
    uint32_t size, flags, four_cc, bits, masks[4];
} DdsFormat;

typedef struct {
    uint32_t magic, size, flags, height, width, pitch, depth, levels, reserved[11];
    DdsFormat format;
    uint32_t caps, caps2, unused[3];
} DdsHeader;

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

static DdsFormat describe(D3DFORMAT format) {
    const D3DFORMAT *masked = image_masked_formats;
    while (*masked && *masked != format) masked++;
    if (!*masked) return (DdsFormat){.size = sizeof(DdsFormat), .flags = FOUR_CC, .four_cc = format};

    const FormatInfo *info = format_info(pixels_layout(format));
    DdsFormat dds = {.size = sizeof dds, .flags = COLOUR, .bits = info->bytes * 8};
    image_masks(format, dds.masks);
    if (info->channels[0].bits == 10) { /* D3DX has always had these two the wrong way round. */
        uint32_t red = dds.masks[0];
        dds.masks[0] = dds.masks[2], dds.masks[2] = red;
    }
    if (format_is_luminance(pixels_layout(format))) dds.flags = GREY, dds.masks[1] = dds.masks[2] = 0;
    if (info->channels[0].type == CHANNEL_SNORM) dds.flags = info->channels[2].type == CHANNEL_UNORM ? BUMP_GREY : BUMP;
    if (is_indexed(format)) dds.flags = INDEXED;
    if (dds.masks[3] && info->channels[3].type != CHANNEL_SNORM)
        dds.flags = format == D3DFMT_A8 ? ALPHA_ONLY : dds.flags | WITH_ALPHA;
    return dds;
}

static D3DFORMAT recognise(DdsFormat given) {
    if (given.flags & FOUR_CC) {
        D3DFORMAT format = given.four_cc;
        bool known = pixels_layout(format) && format != D3DFMT_ATI1 && format != D3DFMT_ATI2;
        return known ? format : D3DFMT_UNKNOWN;
    }
    for (const D3DFORMAT *format = image_masked_formats; *format; format++) {
        DdsFormat dds = describe(*format);
        /* Writers disagree on the masks that a kind does not use, and on the size of A8L8. */
        bool matches = given.flags & dds.flags & ~WITH_ALPHA && (given.bits == dds.bits || *format == D3DFMT_A8L8);
        uint32_t colours = dds.flags & (INDEXED | ALPHA_ONLY) ? 0 : dds.flags & GREY ? 1 : 3;
        for (uint32_t c = 0; c < colours; c++) matches &= given.masks[c] == dds.masks[c];
        uint32_t alpha = given.flags & (WITH_ALPHA | ALPHA_ONLY | BUMP) ? given.masks[3] : 0;
        if (matches && (alpha == dds.masks[3] || dds.flags & INDEXED)) return *format;
    }
    return D3DFMT_UNKNOWN;
}

static uint64_t face_size(const D3DXIMAGE_INFO *info, uint32_t levels) {
    Format layout = pixels_layout(info->Format);
    uint64_t size = 0;
    for (uint32_t i = 0; i < levels; i++)
        size += (uint64_t)format_row_bytes(layout, level_size(info->Width, i)) *
                format_row_count(layout, level_size(info->Height, i)) * level_size(info->Depth, i);
    return size;
}

Pixels image_level(const Image *image, uint32_t face, uint32_t level) {
    const D3DXIMAGE_INFO *info = &image->info;
    Pixels pixels = image->first;
    if (face || level)
        pixels = pixels_packed(
            info->Format, pixels.bytes + face * face_size(info, info->MipLevels) + face_size(info, level),
            level_size(info->Width, level), level_size(info->Height, level), level_size(info->Depth, level));
    pixels.palette = image->palette;
    return pixels;
}

HRESULT dds_read(Image *image, ImageFile file) {
    DdsHeader header;
    if (file.size < sizeof header) return INVALID_DATA("the DDS file's header is cut short");
    memcpy(&header, file.bytes, sizeof header);
    D3DFORMAT format = recognise(header.format);
    if (header.format.flags & FOUR_CC && header.format.four_cc == MAKEFOURCC('D', 'X', '1', '0'))
        return INVALID_DATA("the DDS file has a DX10 header, which Direct3D 9 programs cannot load");
    if (!format) return INVALID_DATA("the DDS file has an unknown pixel format");
    TRY(image_set_shape(image, D3DXIFF_DDS, format, header.width, header.height));

    D3DXIMAGE_INFO *info = &image->info;
    info->MipLevels = MAX(header.levels, 1);
    if (header.flags & HAS_DEPTH) {
        info->ResourceType = D3DRTYPE_VOLUMETEXTURE;
        info->Depth = MAX(header.depth, 1);
    } else if (header.caps2 & CAPS2_CUBE) {
        if (~header.caps2 & CAPS2_ALL_FACES) return INVALID_DATA("the DDS file's cube lacks a face");
        info->ResourceType = D3DRTYPE_CUBETEXTURE;
    }
    if (info->MipLevels > IMAGE_MAX_LEVELS || info->Depth > IMAGE_MAX_SIDE)
        return INVALID_DATA("the DDS file has too many levels or slices");
    size_t palette_size = is_indexed(format) ? sizeof image->palette : 0, start = sizeof header + palette_size;
    uint64_t needed = start + face_size(info, info->MipLevels) * face_count(info->ResourceType);
    if (needed > file.size)
        return INVALID_DATA("the DDS file is cut short: it has %u of its %.0f bytes", (unsigned)file.size,
                            (double)needed);
    memcpy(image->palette, file.bytes + sizeof header, palette_size);
    image->first = pixels_packed(format, file.bytes + start, info->Width, info->Height, info->Depth);
    return D3D_OK;
}

D3DFORMAT dds_format_for(const Pixels *pixels) {
    return is_indexed(pixels->format) && !pixels->palette ? D3DFMT_A8R8G8B8 : pixels->format;
}

HRESULT dds_write_header(Text *file, const D3DXIMAGE_INFO *info, const PALETTEENTRY *palette) {
    if (!pixels_layout(info->Format)) return INVALID_CALL("a DDS file cannot hold format 0x%x", (unsigned)info->Format);
    DdsHeader header = {.magic = MAKEFOURCC('D', 'D', 'S', ' '),
                        .size = sizeof header - 4,
                        .flags = HAS_BASICS,
                        .height = info->Height,
                        .width = info->Width,
                        .format = describe(info->Format),
                        .caps = CAPS_TEXTURE};
    if (header.format.flags & (WITH_ALPHA | ALPHA_ONLY)) header.caps |= CAPS_ALPHA;
    if (is_indexed(info->Format)) header.caps |= CAPS_PALETTE;
    if (info->MipLevels > 1)
        header.flags |= HAS_LEVELS, header.levels = info->MipLevels, header.caps |= CAPS_LEVELS | CAPS_COMPLEX;
    if (info->ResourceType == D3DRTYPE_CUBETEXTURE)
        header.caps |= CAPS_COMPLEX, header.caps2 = CAPS2_CUBE | CAPS2_ALL_FACES;
    if (info->Depth > 1) header.flags |= HAS_DEPTH, header.depth = info->Depth, header.caps2 = CAPS2_VOLUME;
    text_add_bytes(file, &header, sizeof header);
    if (is_indexed(info->Format)) text_add_bytes(file, palette, 256 * sizeof *palette);
    return D3D_OK;
}
