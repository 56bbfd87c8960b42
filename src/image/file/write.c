/* Writes the image files that have no file of their own. */
#include "image/file/file.h"
#include "base/stb/write.h"

HRESULT image_add_pixels(Text *file, PixelFormat format, const Pixels *pixels) {
    if (box_is_empty(pixels->box)) return S_OK;

    Pixels packed;
    HRESULT result = pixels_duplicate(&packed, format, pixels, 0);
    if (SUCCEEDED(result)) text_add_bytes(file, packed.bytes, pixels_size(&packed));
    memory_free(packed.bytes);
    return file->failed ? E_OUTOFMEMORY : result;
}

static void drop_alpha(Text *pixels, size_t channel_size) {
    for (size_t i = 0; i < pixels->length / channel_size / 4; i++)
        memmove(pixels->characters + i * 3 * channel_size, pixels->characters + i * 4 * channel_size, 3 * channel_size);
    pixels->length = pixels->length / 4 * 3;
}

static void add_png_chunk(Text *file, const char *name, const void *bytes, uint32_t size) {
    text_add_bytes(file, &(uint32_t){__builtin_bswap32(size)}, 4);
    size_t start = file->length;
    text_add(file, name);
    text_add_bytes(file, bytes, size);
    uint32_t sum = UINT32_MAX;
    for (size_t i = start; i < file->length; i++) {
        sum ^= (uint8_t)file->characters[i];
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
    }
    text_add_bytes(file, &(uint32_t){__builtin_bswap32(~sum)}, 4);
}

/* stb writes PNG files of eight bits only. */
static bool write_deep_png(Text *file, Text *pixels, uint32_t width, uint32_t height) {
    Text rows = {0}, packed = {0};
    uint16_t *values = (uint16_t *)pixels->characters;
    for (size_t i = 0; i < pixels->length / 2; i++) values[i] = __builtin_bswap16(values[i]);
    for (size_t y = 0; y < height; y++) {
        text_add_bytes(&rows, "", 1);
        text_add_bytes(&rows, values + y * width * 4, (size_t)width * 8);
    }
    bool is_packed = !rows.failed && stb_write_zlib(&packed, rows.characters, (int)rows.length);
    text_free(&rows);
    enum { SIXTEEN_BITS_RGBA = 0x0610 };
    text_add(file, "\x89PNG\r\n\x1a\n");
    add_png_chunk(file, "IHDR", (uint32_t[]){__builtin_bswap32(width), __builtin_bswap32(height), SIXTEEN_BITS_RGBA, 0},
                  13);
    add_png_chunk(file, "IDAT", packed.characters, (uint32_t)packed.length);
    add_png_chunk(file, "IEND", "", 0);
    text_free(&packed);
    return is_packed;
}

static bool encode(Text *file, ImageKind kind, PixelFormat format, Text *pixels, int width, int height) {
    enum { JPEG_QUALITY = 95 };
    if (format == FORMAT_R8G8B8X8_UNORM || kind == IMAGE_PFM) drop_alpha(pixels, kind == IMAGE_PFM ? 4 : 1);
    const void *bytes = pixels->characters;
    switch (kind) {
    case IMAGE_JPG: return stb_write_jpeg(file, bytes, width, height, JPEG_QUALITY);
    case IMAGE_HDR: hdr_write(file, bytes, width, height); return true;
    case IMAGE_PNG:
        if (format == FORMAT_R16G16B16A16_UNORM) return write_deep_png(file, pixels, width, height);
        return stb_write_png(file, bytes, width, height, format == FORMAT_R8G8B8A8_UNORM ? 4 : 3);
    case IMAGE_PPM:
        text_print(file, "P6\n%d %d\n255\n", width, height);
        text_add_bytes(file, bytes, pixels->length);
        return true;
    default:
        text_print(file, "PF\n%d %d\n-1.0\n", width, height);
        for (size_t y = height, pitch = pixels->length / y; y--;)
            text_add_bytes(file, pixels->characters + y * pitch, pitch);
        return true;
    }
}

HRESULT image_write(Text *file, ImageKind kind, const Pixels *pixels) {
    FormatChannel red = pixels_info(pixels->format)->channels[0];
    bool only_colour = kind == IMAGE_JPG || kind == IMAGE_PPM;
    if (((uint32_t)kind > IMAGE_PFM && kind != IMAGE_TIFF) || red.type == CHANNEL_ABSENT || red.type == CHANNEL_SNORM ||
        (red.type == CHANNEL_ZERO && only_colour))
        return INVALID_CALL("file format %u cannot hold pixels of format %s", kind, pixels_info(pixels->format)->name);
    if (kind == IMAGE_BMP || kind == IMAGE_DIB) return bmp_write(file, pixels);
    if (kind == IMAGE_TGA) return tga_write(file, pixels);
    REQUIRE(!box_is_empty(pixels->box) &&
            (uint64_t)box_width(pixels->box) * box_height(pixels->box) <= IMAGE_MAX_PIXELS / 4);
    if (kind == IMAGE_TIFF) return tiff_write(file, pixels);

    PixelFormat format = kind == IMAGE_HDR || kind == IMAGE_PFM ? FORMAT_R32G32B32A32_FLOAT
                         : only_colour                          ? FORMAT_R8G8B8X8_UNORM
                         : red.bits > 8                         ? FORMAT_R16G16B16A16_UNORM
                         : has_alpha(pixels->format)            ? FORMAT_R8G8B8A8_UNORM
                                                                : FORMAT_R8G8B8X8_UNORM;
    Text converted = {0};
    HRESULT result = image_add_pixels(&converted, format, pixels);
    if (SUCCEEDED(result) &&
        !encode(file, kind, format, &converted, (int)box_width(pixels->box), (int)box_height(pixels->box)))
        result = E_OUTOFMEMORY;
    text_free(&converted);
    return result;
}
