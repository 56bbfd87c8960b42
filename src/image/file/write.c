/* Saves pixels as an image file: chooses the pixel format that the type of file holds, converts, and encodes. */
#include "base/stb/write.h"
#include "image/file/file.h"
#include <assert.h>
#include <math.h>

HRESULT image_add_pixels(Text *file, PixelFormat format, const Pixels *pixels) {
    if (box_is_empty(pixels->box)) return S_OK;

    Pixels packed;
    HRESULT result = pixels_duplicate(&packed, format, pixels, 0);
    if (SUCCEEDED(result)) text_add_bytes(file, packed.bytes, pixels_size(&packed));
    memory_free(packed.bytes);
    return file->failed ? E_OUTOFMEMORY : result;
}

/* Packs the first three of each pixel's four channels together, within the same memory. */
static void drop_alpha(Pixels *pixels) {
    size_t pixel_size = pixels_info(pixels->format)->bytes, kept = pixel_size / 4 * 3;
    for (size_t i = 0; i < (size_t)pixels->width * pixels->height; i++)
        memmove(pixels->bytes + i * kept, pixels->bytes + i * pixel_size, kept);
    pixels->pitch = pixels->pitch / 4 * 3;
}

/* Writes a Radiance HDR file, whose pixel is three mantissas and their shared exponent. stb_image_write has such a
 * writer only together with its stdio functions. */
static void write_hdr(Text *file, const float *rgba, int width, int height) {
    text_print(file, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", height, width);
    for (size_t i = 0; i < (size_t)width * height; i++, rgba += 4) {
        int exponent;
        frexpf(fminf(fmaxf(fmaxf(rgba[0], rgba[1]), fmaxf(rgba[2], 1e-32f)), 1e38f), &exponent);

        uint8_t rgbe[4] = {[3] = exponent + 128};
        for (int c = 0; c < 3; c++) rgbe[c] = (uint8_t)fminf(fmaxf(ldexpf(rgba[c], 8 - exponent), 0), 255);
        text_add_bytes(file, rgbe, sizeof rgbe);
    }
}

/* Encodes packed pixels as a JPEG, PNG, HDR, PPM or PFM file, and may overwrite them. Returns false if memory ran out.
 */
static bool encode(Text *file, ImageFileType type, Pixels *pixels) {
    enum { JPEG_QUALITY = 95 };
    int width = (int)pixels->width, height = (int)pixels->height;
    if (pixels->format == FORMAT_R8G8B8X8_UNORM || type == IMAGE_PFM) drop_alpha(pixels);

    switch (type) {
    case IMAGE_JPG: return stb_write_jpeg(file, pixels->bytes, width, height, JPEG_QUALITY);
    case IMAGE_PNG:
        if (pixels->format == FORMAT_R16G16B16A16_UNORM)
            return png_write_16_bits(file, (uint16_t *)pixels->bytes, width, height);
        return stb_write_png(file, pixels->bytes, width, height, has_alpha(pixels->format) ? 4 : 3);
    case IMAGE_HDR: write_hdr(file, (const float *)pixels->bytes, width, height); break;
    case IMAGE_PPM:
        text_print(file, "P6\n%d %d\n255\n", width, height);
        text_add_bytes(file, pixels->bytes, (size_t)pixels->pitch * height);
        break;
    default:
        assert(type == IMAGE_PFM);
        text_print(file, "PF\n%d %d\n-1.0\n", width, height);
        for (int y = height; y--;) text_add_bytes(file, pixels->bytes + y * pixels->pitch, pixels->pitch);
    }
    return !file->failed;
}

HRESULT image_write(Text *file, ImageFileType type, const Pixels *pixels) {
    FormatChannel red = pixels_info(pixels->format)->channels[0];
    bool is_only_rgb = type == IMAGE_JPG || type == IMAGE_PPM;
    if (red.type == CHANNEL_ABSENT || red.type == CHANNEL_SNORM || (red.type == CHANNEL_ZERO && is_only_rgb))
        return INVALID_CALL("file format %u cannot hold pixels of format %s", type, pixels_info(pixels->format)->name);
    if (type == IMAGE_BMP || type == IMAGE_DIB) return bmp_write(file, pixels);
    if (type == IMAGE_TGA) return tga_write(file, pixels);

    uint32_t width = box_width(pixels->box), height = box_height(pixels->box);
    if (box_is_empty(pixels->box) || (uint64_t)width * height > IMAGE_MAX_PIXELS / 4)
        return INVALID_CALL("an image of %u by %u pixels is empty, or too large to save in this format", width, height);
    if (type == IMAGE_TIFF) return tiff_write(file, pixels);

    PixelFormat format = type == IMAGE_HDR || type == IMAGE_PFM ? FORMAT_R32G32B32A32_FLOAT
                         : is_only_rgb                          ? FORMAT_R8G8B8X8_UNORM
                         : red.bits > 8                         ? FORMAT_R16G16B16A16_UNORM
                         : has_alpha(pixels->format)            ? FORMAT_R8G8B8A8_UNORM
                                                                : FORMAT_R8G8B8X8_UNORM;
    Pixels converted;
    HRESULT result = pixels_duplicate(&converted, format, pixels, 0);
    if (SUCCEEDED(result) && !encode(file, type, &converted)) result = E_OUTOFMEMORY;
    memory_free(converted.bytes);
    return result;
}
