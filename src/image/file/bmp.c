/* Reads and writes BMP files. The stb_image library would widen every one to RGBA, but programs ask D3DX for the file's
 * own format and palette. */
#include "image/file/file.h"

typedef struct __attribute__((packed)) {
    uint16_t magic;
    uint32_t size, reserved, pixels_at;
} BmpFileHeader;

typedef struct {
    uint32_t size;
    int32_t width, height; /* A positive height means that the bottom row comes first. */
    uint16_t planes, bits;
    uint32_t compression, image_size, x_density, y_density, colours, important, masks[4];
} BmpInfoHeader;

enum { UNCOMPRESSED, RLE8, RLE4, BITFIELDS };
/* The sizes of BITMAPCOREHEADER and BITMAPINFOHEADER. Later headers add the masks, and fields that D3DX ignores. */
enum { CORE_SIZE = 12, BASIC_SIZE = 40 };
enum { MASKS_SIZE = 12 }; /* The bytes of the three colour masks that may follow a BITMAPINFOHEADER. */

/* Reads the header that starts at the offset `at`. Returns the offset of the palette, or 0 if the header is cut
 * short. */
static size_t read_header(ImageFile file, size_t at, BmpInfoHeader *header) {
    if (file.size < at + CORE_SIZE) return 0;

    *header = (BmpInfoHeader){0};
    memcpy(header, file.bytes + at, MIN(file.size - at, sizeof *header));
    if (header->size == CORE_SIZE) {
        uint16_t fields[6];
        memcpy(fields, file.bytes + at, sizeof fields);
        *header = (BmpInfoHeader){.size = CORE_SIZE, .width = fields[2], .height = fields[3], .bits = fields[5]};
    } else if (header->size < BASIC_SIZE || header->size > file.size - at) {
        return 0;
    }

    if (header->size < sizeof *header) header->masks[3] = 0;
    return at + header->size + (header->size == BASIC_SIZE && header->compression == BITFIELDS ? MASKS_SIZE : 0);
}

static size_t row_pitch(const BmpInfoHeader *header) { return DIVIDE_UP((size_t)header->width * header->bits, 32) * 4; }

static PixelFormat find_format(const BmpInfoHeader *header) {
    for (const PixelFormat *format = pixels_masked_formats; header->compression == BITFIELDS && *format; format++) {
        uint32_t masks[4];
        pixels_masks(*format, masks);
        if (pixels_info(*format)->bytes * 8 == header->bits && !memcmp(masks, header->masks, sizeof masks))
            return *format;
    }

    if (header->compression != UNCOMPRESSED && header->compression != (header->bits == 8   ? RLE8
                                                                       : header->bits == 4 ? RLE4
                                                                                           : UNCOMPRESSED))
        return FORMAT_NONE;

    switch (header->bits) {
    case 1:
    case 4:
    case 8: return PIXELS_INDEXED;
    case 16: return FORMAT_B5G5R5X1_UNORM;
    case 24: return FORMAT_B8G8R8_UNORM;
    case 32: return FORMAT_B8G8R8X8_UNORM;
    default: return FORMAT_NONE;
    }
}

/* Decodes RLE4 or RLE8. A pair of bytes is a count and an index to repeat. A count of 0 makes the second byte a
 * command, or the number of literal indices that follow. */
static HRESULT expand_runs(const Pixels *to, const uint8_t *at, const uint8_t *end, uint32_t bits) {
    enum { END_OF_ROW, END_OF_IMAGE, MOVE };
    for (uint64_t x = 0, y = 0; y < to->height;) {
        if (end - at < 2) return INVALID_DATA("the BMP file's runs are cut short");
        uint32_t count = at[0], code = at[1];
        bool is_literal = !count && code > MOVE;
        ptrdiff_t extra = is_literal ? DIVIDE_UP(code * bits, 16) * 2 : !count && code == MOVE ? 2 : 0;
        if (end - at - 2 < extra) return INVALID_DATA("the BMP file's runs are cut short");

        if (!count && code == END_OF_IMAGE) break;
        if (!count && code == END_OF_ROW) {
            x = 0;
            y++;
        }
        if (!count && code == MOVE) {
            x += at[2];
            y += at[3];
        }

        for (uint32_t i = 0; i < (is_literal ? code : count) && x < to->width; i++)
            to->bytes[y * to->width + x++] =
                is_literal ? packed_sample(at + 2, i, bits) : packed_sample(at + 1, i % (8 / bits), bits);
        at += 2 + extra;
    }
    return S_OK;
}

/* Reads the pixels from `rest`, the file after its headers and palette. Uncompressed pixels of a byte or more are not
 * copied: the image points into the file. */
static HRESULT read_pixels(Image *image, const BmpInfoHeader *header, ImageFile rest) {
    Pixels *pixels = &image->first;
    size_t pitch = row_pitch(header);
    bool has_runs = header->compression == RLE8 || header->compression == RLE4;
    if (!has_runs && rest.size / pitch < pixels->height) return INVALID_DATA("the BMP file is cut short");

    if (has_runs || header->bits < 8) {
        if (!rest.with_pixels) return S_OK;
        HRESULT result = image_allocate(image);
        if (FAILED(result)) return result;

        if (has_runs) {
            result = expand_runs(pixels, rest.bytes, rest.bytes + rest.size, header->bits);
            if (FAILED(result)) return result;
        }
        for (size_t y = 0; !has_runs && y < pixels->height; y++)
            for (size_t x = 0; x < pixels->width; x++)
                pixels->bytes[y * pixels->width + x] = packed_sample(rest.bytes + y * pitch, x, header->bits);
    } else {
        pixels->bytes = (uint8_t *)rest.bytes;
        pixels->pitch = (ptrdiff_t)pitch;
    }

    image->is_alpha_guessed = header->bits == 32 && header->compression == UNCOMPRESSED && image_uses_alpha(pixels, 8);
    if (image->is_alpha_guessed) image->shape.format = pixels->format = FORMAT_B8G8R8A8_UNORM;

    if (header->height > 0) {
        pixels->bytes += (pixels->height - 1) * (size_t)pixels->pitch;
        pixels->pitch = -pixels->pitch;
    }
    return S_OK;
}

HRESULT bmp_read(Image *image, ImageFile file, bool has_file_header) {
    BmpInfoHeader header;
    size_t palette_at = read_header(file, has_file_header ? sizeof(BmpFileHeader) : 0, &header);
    if (!palette_at) return INVALID_DATA("the BMP file's header is cut short");

    PixelFormat format = find_format(&header);
    if (!format)
        return INVALID_DATA("the BMP file has an unknown format: %u bits, compression %u", header.bits,
                            header.compression);

    uint32_t height = header.height < 0 ? 0u - (uint32_t)header.height : (uint32_t)header.height;
    HRESULT result = image_set_shape(image, has_file_header ? IMAGE_BMP : IMAGE_DIB, format, header.width, height);
    if (FAILED(result)) return result;

    size_t entry_size = header.size == CORE_SIZE ? 3 : 4;
    size_t colours = header.bits > 8 ? 0 : header.colours ? MIN(header.colours, 256) : 1u << header.bits;
    size_t pixels_at = palette_at + colours * entry_size;
    if (pixels_at > file.size) return INVALID_DATA("the BMP file's palette is cut short");
    for (size_t i = 0; i < colours; i++) {
        const uint8_t *entry = file.bytes + palette_at + i * entry_size;
        image->palette[i] = (PALETTEENTRY){entry[2], entry[1], entry[0], 255};
    }

    size_t stated = has_file_header ? ((const BmpFileHeader *)file.bytes)->pixels_at : 0;

    /* Some writers put the masks inside the header, but state an offset that also leaves room for them after it. */
    bool counts_masks_twice = header.compression == BITFIELDS && stated == pixels_at + MASKS_SIZE &&
                              stated + (uint64_t)row_pitch(&header) * height > file.size;
    if (stated >= palette_at && stated <= file.size && !counts_masks_twice) pixels_at = stated;
    return read_pixels(image, &header, (ImageFile){file.bytes + pixels_at, file.size - pixels_at, file.with_pixels});
}

static PixelFormat format_to_write(const Pixels *pixels) {
    const FormatInfo *info = pixels_info(pixels->format);
    if (is_indexed(pixels->format)) return pixels->palette ? PIXELS_INDEXED : FORMAT_B8G8R8A8_UNORM;
    if (pixels->format == FORMAT_A8_UNORM) return FORMAT_B2G3R3A8_UNORM;
    if (pixels->format == FORMAT_L4A4_UNORM) return FORMAT_B4G4R4A4_UNORM;
    if (info->block_width == 1 && info->bytes <= 4 && info->channels[0].type == CHANNEL_UNORM) return pixels->format;
    return has_alpha(pixels->format) ? FORMAT_B8G8R8A8_UNORM
           : info->block_width > 1   ? FORMAT_B8G8R8_UNORM
                                     : FORMAT_R16G16_UNORM;
}

/* Appends a palette of the colours of all 256 values of a one-byte format, whose pixels are then written as indices. */
static HRESULT add_palette(Text *file, PixelFormat format, const PALETTEENTRY *palette) {
    uint8_t values[256];
    for (uint32_t i = 0; i < 256; i++) values[i] = i;
    Pixels all = pixels_packed(format, values, 256, 1, 1);
    all.palette = palette;
    return image_add_pixels(file, FORMAT_B8G8R8A8_UNORM, &all);
}

HRESULT bmp_write(Text *file, const Pixels *pixels) {
    PixelFormat format = format_to_write(pixels);
    uint32_t bytes = pixels_info(format)->bytes, width = box_width(pixels->box), height = box_height(pixels->box);
    bool needs_no_masks = bytes % 2 || format == FORMAT_B8G8R8A8_UNORM || format == FORMAT_B5G5R5X1_UNORM;
    BmpInfoHeader header = {.size = needs_no_masks ? BASIC_SIZE : sizeof header,
                            .width = width,
                            .height = height,
                            .planes = 1,
                            .bits = bytes * 8,
                            .compression = needs_no_masks ? UNCOMPRESSED : BITFIELDS,
                            .image_size = ALIGN_UP(width * bytes, 4) * height};
    pixels_masks(format, header.masks);

    uint32_t pixels_at = sizeof(BmpFileHeader) + header.size + (bytes == 1 ? 1024 : 0);
    text_add_bytes(file, &(BmpFileHeader){'B' | 'M' << 8, pixels_at + header.image_size, 0, pixels_at},
                   sizeof(BmpFileHeader));
    text_add_bytes(file, &header, header.size);
    if (bytes == 1) {
        HRESULT result = add_palette(file, format, pixels->palette);
        if (FAILED(result)) return result;
    }

    for (Pixels row = *pixels; row.box.bottom > pixels->box.top; row.box.bottom--) {
        row.box.top = row.box.bottom - 1;
        HRESULT result = image_add_pixels(file, format, &row);
        if (FAILED(result)) return result;

        text_add_bytes(file, "\0\0\0", -(width * bytes) % 4);
    }
    return S_OK;
}
