/* Writes the image files that have no file of their own. */
#include "d3dx9/texture/image.h"
#include "base/stb/write.h"

HRESULT image_add_pixels(Text *file, D3DFORMAT format, const Pixels *pixels) {
    Pixels to = pixels_packed(format, NULL, box_width(pixels->box), box_height(pixels->box), box_depth(pixels->box));
    if (box_is_empty(to.box)) return D3D_OK;
    to.palette = pixels->palette;
    to.bytes = memory_zeroed((size_t)to.depth * format_row_count(pixels_layout(format), to.height), to.pitch);
    HRESULT result = to.bytes ? pixels_copy(&to, pixels, D3DX_FILTER_NONE, 0) : E_OUTOFMEMORY;
    if (SUCCEEDED(result)) text_add_bytes(file, to.bytes, pixels_size(&to));
    memory_free(to.bytes);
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

/* stb's writer for these needs its stdio. A pixel is three mantissas and their shared exponent. */
static void write_hdr(Text *file, const D3DXCOLOR *pixels, int width, int height) {
    text_print(file, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", height, width);
    for (size_t i = 0; i < (size_t)width * height; i++) {
        int exponent;
        frexpf(fminf(fmaxf(fmaxf(pixels[i].r, pixels[i].g), fmaxf(pixels[i].b, 1e-32f)), 1e38f), &exponent);
        uint8_t bytes[4] = {[3] = exponent + 128};
        for (int c = 0; c < 3; c++) bytes[c] = (uint8_t)fminf(fmaxf(ldexpf(LOAD(&pixels[i])[c], 8 - exponent), 0), 255);
        text_add_bytes(file, bytes, 4);
    }
}

static bool encode(Text *file, D3DXIMAGE_FILEFORMAT kind, D3DFORMAT format, Text *pixels, int width, int height) {
    enum { JPEG_QUALITY = 95 };
    if (format == D3DFMT_X8B8G8R8 || kind == D3DXIFF_PFM) drop_alpha(pixels, kind == D3DXIFF_PFM ? 4 : 1);
    const void *bytes = pixels->characters;
    switch (kind) {
    case D3DXIFF_JPG: return stb_write_jpeg(file, bytes, width, height, JPEG_QUALITY);
    case D3DXIFF_HDR: write_hdr(file, bytes, width, height); return true;
    case D3DXIFF_PNG:
        if (format == D3DFMT_A16B16G16R16) return write_deep_png(file, pixels, width, height);
        return stb_write_png(file, bytes, width, height, format == D3DFMT_A8B8G8R8 ? 4 : 3);
    case D3DXIFF_PPM:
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

HRESULT image_write(Text *file, D3DXIMAGE_FILEFORMAT kind, const Pixels *pixels) {
    FormatChannel red = format_info(pixels_layout(pixels->format))->channels[0];
    bool only_colour = kind == D3DXIFF_JPG || kind == D3DXIFF_PPM;
    if ((uint32_t)kind > D3DXIFF_PFM || red.type == CHANNEL_ABSENT || red.type == CHANNEL_SNORM ||
        (red.type == CHANNEL_ZERO && only_colour))
        return INVALID_CALL("file format %u cannot hold pixel format 0x%x", (unsigned)kind, (unsigned)pixels->format);
    if (kind == D3DXIFF_BMP || kind == D3DXIFF_DIB) return bmp_write(file, pixels);
    if (kind == D3DXIFF_TGA) return tga_write(file, pixels);
    REQUIRE(!box_is_empty(pixels->box) &&
            (uint64_t)box_width(pixels->box) * box_height(pixels->box) <= IMAGE_MAX_PIXELS / 4);

    D3DFORMAT format = kind == D3DXIFF_HDR || kind == D3DXIFF_PFM ? D3DFMT_A32B32G32R32F
                       : only_colour                              ? D3DFMT_X8B8G8R8
                       : red.bits > 8                             ? D3DFMT_A16B16G16R16
                       : has_alpha(pixels->format)                ? D3DFMT_A8B8G8R8
                                                                  : D3DFMT_X8B8G8R8;
    Text converted = {0};
    HRESULT result = image_add_pixels(&converted, format, pixels);
    if (SUCCEEDED(result) &&
        !encode(file, kind, format, &converted, (int)box_width(pixels->box), (int)box_height(pixels->box)))
        result = E_OUTOFMEMORY;
    text_free(&converted);
    return result;
}
