/* TGA files, in their own format and with their palette. */
#include "image/file/file.h"

typedef struct __attribute__((packed)) {
    uint8_t name_length, has_palette, kind;
    uint16_t first_colour, colours;
    uint8_t colour_bits;
    uint16_t x, y, width, height;
    uint8_t bits, layout;
} Header;

enum { INDEXED = 1, COLOUR, GREY, WITH_RUNS = 8 };
enum { FROM_RIGHT = 0x10, FROM_TOP = 0x20 };

static PixelFormat colour_format(uint32_t bits) {
    return bits == 15   ? FORMAT_B5G5R5X1_UNORM
           : bits == 16 ? FORMAT_B5G5R5A1_UNORM
           : bits == 24 ? FORMAT_B8G8R8_UNORM
           : bits == 32 ? FORMAT_B8G8R8A8_UNORM
                        : FORMAT_NONE;
}

static PixelFormat find_format(const Header *header) {
    if (header->has_palette > 1 || (header->has_palette && (!header->colours || !colour_format(header->colour_bits))))
        return FORMAT_NONE;
    switch (header->kind & ~WITH_RUNS) {
    case INDEXED: return header->bits == 8 && header->has_palette ? PIXELS_INDEXED : FORMAT_NONE;
    case COLOUR: return colour_format(header->bits);
    case GREY: return header->bits == 8 ? FORMAT_L8_UNORM : FORMAT_NONE;
    default: return FORMAT_NONE;
    }
}

bool tga_recognises(ImageFile file) { return file.size >= sizeof(Header) && find_format((const Header *)file.bytes); }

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

static void mirror(const Pixels *pixels, size_t bytes) {
    for (uint32_t y = 0; y < pixels->height; y++)
        for (uint8_t *left = pixels_at(pixels, 0, y, 0), *right = left + pixels->pitch - bytes; left < right;
             left += bytes, right -= bytes)
            for (size_t i = 0; i < bytes; i++) {
                uint8_t byte = left[i];
                left[i] = right[i];
                right[i] = byte;
            }
}

HRESULT tga_read(Image *image, ImageFile file) {
    const Header *header = (const Header *)file.bytes;
    size_t palette_at = sizeof *header + header->name_length;
    size_t pixels_at = palette_at + header->colours * DIVIDE_UP(header->colour_bits, 8u),
           bytes = DIVIDE_UP(header->bits, 8u);
    if (pixels_at > file.size) return INVALID_DATA("the TGA file's header is cut short");
    TRY(image_set_shape(image, IMAGE_TGA, find_format(header), header->width, header->height));
    if (!file.with_pixels) return S_OK;

    Pixels *pixels = &image->first;
    if (pixels->format == PIXELS_INDEXED && header->first_colour < 256)
        format_convert(FORMAT_R8G8B8A8_UNORM, image->palette + header->first_colour, 0,
                       pixels_layout(colour_format(header->colour_bits)), file.bytes + palette_at, 0,
                       MIN(header->colours, 256 - header->first_colour), 1, 1);
    /* D3DX widens five bits here by repeating them. */
    for (uint8_t *byte = (uint8_t *)image->palette;
         header->colour_bits <= 16 && byte < (uint8_t *)(image->palette + 256); byte++)
        *byte = (*byte & 0xf8) | *byte >> 5;
    if (pixels_size(pixels) / (header->kind & WITH_RUNS ? 128 : 1) > file.size - pixels_at)
        return INVALID_DATA("the TGA file is cut short");
    pixels->bytes = (uint8_t *)file.bytes + pixels_at;
    if (header->kind & WITH_RUNS || header->layout & FROM_RIGHT) {
        TRY(image_allocate(image));
        if (header->kind & WITH_RUNS)
            TRY(expand_runs(pixels->bytes, pixels_size(pixels) / bytes, pixels->width, bytes, file.bytes + pixels_at,
                            file.bytes + file.size));
        else
            memcpy(pixels->bytes, file.bytes + pixels_at, pixels_size(pixels));
        if (header->layout & FROM_RIGHT) mirror(pixels, bytes);
    }
    /* Many writers leave the top one of 16 bits clear, and do not mean it as alpha. */
    if (pixels->format == FORMAT_B5G5R5A1_UNORM && !image_uses_alpha(pixels, 1)) pixels->format = FORMAT_B5G5R5X1_UNORM;
    if (!(header->layout & FROM_TOP)) {
        pixels->bytes += pixels->slice_pitch - pixels->pitch;
        pixels->pitch = -pixels->pitch;
    }
    return S_OK;
}

HRESULT tga_write(Text *file, const Pixels *pixels) {
    bool alpha = has_alpha(pixels->format);
    Header header = {.kind = COLOUR,
                     .width = box_width(pixels->box),
                     .height = box_height(pixels->box),
                     .bits = alpha ? 32 : 24,
                     .layout = FROM_TOP | (alpha ? 8 : 0)};
    text_add_bytes(file, &header, sizeof header);
    return image_add_pixels(file, colour_format(header.bits), pixels);
}
