/* Reads and writes TGA files. stb would convert the pixels, but programs ask D3DX for the file's own format and
 * palette. */
#include "image/file/file.h"

typedef struct __attribute__((packed)) {
    uint8_t name_length, has_palette, image_type;
    uint16_t first_colour, colours;
    uint8_t colour_bits;
    uint16_t x, y, width, height;
    uint8_t bits, descriptor;
} TgaHeader;

enum { INDEXED = 1, COLOUR, GREY, RLE = 8 };
enum { FROM_RIGHT = 0x10, FROM_TOP = 0x20 };

static PixelFormat colour_format(uint32_t bits) {
    return bits == 15   ? FORMAT_B5G5R5X1_UNORM
           : bits == 16 ? FORMAT_B5G5R5A1_UNORM
           : bits == 24 ? FORMAT_B8G8R8_UNORM
           : bits == 32 ? FORMAT_B8G8R8A8_UNORM
                        : FORMAT_NONE;
}

static PixelFormat find_format(const TgaHeader *header) {
    if (header->has_palette > 1 || (header->has_palette && (!header->colours || !colour_format(header->colour_bits))))
        return FORMAT_NONE;

    switch (header->image_type & ~RLE) {
    case INDEXED: return header->bits == 8 && header->has_palette ? PIXELS_INDEXED : FORMAT_NONE;
    case COLOUR: return colour_format(header->bits);
    case GREY: return header->bits == 8 ? FORMAT_L8_UNORM : FORMAT_NONE;
    default: return FORMAT_NONE;
    }
}

bool tga_recognises(ImageFile file) {
    return file.size >= sizeof(TgaHeader) && find_format((const TgaHeader *)file.bytes);
}

/* Decodes `count` run-length encoded pixels of `bytes` bytes each. A packet's first byte holds its length less one, and
 * has its top bit set if a single pixel is repeated. */
static HRESULT expand_runs(uint8_t *to, size_t count, size_t width, size_t bytes, const uint8_t *at,
                           const uint8_t *end) {
    while (count && at < end) {
        size_t run = (*at & 127u) + 1, stored = *at & 128 ? 1 : run;
        if (stored * bytes > (size_t)(end - at - 1)) break;
        if (run > (count - 1) % width + 1) return INVALID_DATA("a run in the TGA file crosses the end of a row");

        if (stored > 1) memcpy(to, at + 1, run * bytes);
        for (size_t i = 0; stored == 1 && i < run; i++) memcpy(to + i * bytes, at + 1, bytes);
        at += 1 + stored * bytes;
        to += run * bytes;
        count -= run;
    }
    return count ? INVALID_DATA("the TGA file's runs are cut short") : S_OK;
}

static void flip_horizontally(const Pixels *pixels, size_t bytes) {
    for (uint32_t y = 0; y < pixels->height; y++)
        for (uint8_t *left = pixels_at(pixels, 0, y, 0), *right = left + pixels->pitch - bytes; left < right;
             left += bytes, right -= bytes)
            for (size_t i = 0; i < bytes; i++) {
                uint8_t byte = left[i];
                left[i] = right[i];
                right[i] = byte;
            }
}

static void read_palette(PALETTEENTRY palette[256], const TgaHeader *header, const uint8_t *entries) {
    if (header->first_colour >= 256) return;
    format_convert(FORMAT_R8G8B8A8_UNORM, palette + header->first_colour, 0,
                   pixels_layout(colour_format(header->colour_bits)), entries, 0,
                   MIN(header->colours, 256 - header->first_colour), 1, 1);

    /* D3DX widens the five bits of a palette's channel by repeating them, rather than by rounding. */
    uint8_t *channels = (uint8_t *)palette;
    for (size_t i = 0; header->colour_bits <= 16 && i < 256 * sizeof *palette; i++)
        channels[i] = (channels[i] & 0xf8) | channels[i] >> 5;
}

/* Reads the pixels from `rest`, the file after its header and palette. Pixels that need neither decoding nor mirroring
 * are not copied: the image points into the file. */
static HRESULT read_pixels(Image *image, const TgaHeader *header, ImageFile rest) {
    enum { LONGEST_RUN = 128 };
    Pixels *pixels = &image->first;
    size_t size = pixels_size(pixels), pixel_size = DIVIDE_UP(header->bits, 8u);
    bool has_runs = header->image_type & RLE, is_flipped = header->descriptor & FROM_RIGHT;
    if (size / (has_runs ? LONGEST_RUN : 1) > rest.size) return INVALID_DATA("the TGA file is cut short");

    pixels->bytes = (uint8_t *)rest.bytes;
    if (!has_runs && !is_flipped) return S_OK;

    HRESULT result = image_allocate(image);
    if (FAILED(result)) return result;

    if (has_runs)
        result = expand_runs(pixels->bytes, size / pixel_size, pixels->width, pixel_size, rest.bytes,
                             rest.bytes + rest.size);
    else
        memcpy(pixels->bytes, rest.bytes, size);
    if (is_flipped) flip_horizontally(pixels, pixel_size);
    return result;
}

HRESULT tga_read(Image *image, ImageFile file) {
    const TgaHeader *header = (const TgaHeader *)file.bytes;
    size_t palette_at = sizeof *header + header->name_length;
    size_t pixels_at = palette_at + header->colours * DIVIDE_UP(header->colour_bits, 8u);
    if (pixels_at > file.size) return INVALID_DATA("the TGA file's header is cut short");

    HRESULT result = image_set_shape(image, IMAGE_TGA, find_format(header), header->width, header->height);
    if (FAILED(result) || !file.with_pixels) return result;

    Pixels *pixels = &image->first;
    if (pixels->format == PIXELS_INDEXED) read_palette(image->palette, header, file.bytes + palette_at);
    result = read_pixels(image, header, (ImageFile){file.bytes + pixels_at, file.size - pixels_at, true});
    if (FAILED(result)) return result;

    /* Many writers leave the top bit of a 16-bit pixel clear, and do not mean it as alpha. */
    if (pixels->format == FORMAT_B5G5R5A1_UNORM && !image_uses_alpha(pixels, 1)) pixels->format = FORMAT_B5G5R5X1_UNORM;
    if (!(header->descriptor & FROM_TOP)) {
        pixels->bytes += pixels->slice_pitch - pixels->pitch;
        pixels->pitch = -pixels->pitch;
    }
    return S_OK;
}

HRESULT tga_write(Text *file, const Pixels *pixels) {
    bool alpha = has_alpha(pixels->format);
    TgaHeader header = {.image_type = COLOUR,
                        .width = box_width(pixels->box),
                        .height = box_height(pixels->box),
                        .bits = alpha ? 32 : 24,
                        .descriptor = FROM_TOP | (alpha ? 8 : 0)};
    text_add_bytes(file, &header, sizeof header);
    return image_add_pixels(file, colour_format(header.bits), pixels);
}
