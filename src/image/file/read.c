/* Tells the type of an image file from its first bytes, and hands the file to that type's reader. The limits and the
 * helpers that all readers share are here too. */
#include "image/file/file.h"

HRESULT image_set_shape(Image *image, ImageFileType type, PixelFormat format, uint32_t width, uint32_t height) {
    uint64_t count = (uint64_t)width * height;
    if (!count || MAX(width, height) > IMAGE_MAX_SIDE || count > IMAGE_MAX_PIXELS ||
        (uint64_t)format_row_bytes(pixels_layout(format), width) * format_row_count(pixels_layout(format), height) >
            D3DX_MAX_FILE_SIZE)
        return INVALID_DATA("an image of %u by %u pixels is empty or too large", width, height);

    image->file_type = type;
    image->shape = (ImageShape){
        .format = format, .dimensions = 2, .width = width, .height = height, .depth = 1, .levels = 1, .layers = 1};
    image->first = pixels_packed(format, NULL, width, height, 1);
    return S_OK;
}

HRESULT image_check_density(const Image *image, ImageFile file) {
    /* In an HDR file, a run of 127 pixels takes two bytes in each of four channels. In other files a byte expands to
     * fewer than 4,096 bytes, and a pixel takes at least a bit. */
    uint32_t most_pixels_per_byte = image->file_type == IMAGE_HDR ? 16 : 8 * 4096;
    uint64_t count = (uint64_t)image->shape.width * image->shape.height;
    return count / most_pixels_per_byte > file.size ? INVALID_DATA("the image is cut short") : S_OK;
}

HRESULT image_allocate(Image *image) {
    image->first.bytes = image->owned = memory_zeroed(1, pixels_size(&image->first));
    return image->owned ? S_OK : E_OUTOFMEMORY;
}

bool image_uses_alpha(const Pixels *pixels, uint32_t alpha_bits) {
    const FormatInfo *info = pixels_info(pixels->format);
    for (size_t at = info->bytes - 1; at < pixels_size(pixels); at += info->bytes)
        if (pixels->bytes[at] >> (8 - alpha_bits)) return true;
    return false;
}

ImageFileType image_file_type(const void *bytes, size_t size) {
#define MAGIC(text, type) {text, sizeof(text) - 1, type}
    static const struct {
        char start[5];
        uint8_t length;
        ImageFileType type;
    } signatures[] = {
        MAGIC("DDS ", IMAGE_DDS),
        MAGIC("\x89PNG", IMAGE_PNG),
        MAGIC("\xff\xd8", IMAGE_JPG),
        MAGIC("BM", IMAGE_BMP),
        MAGIC("GIF8", IMAGE_GIF),
        MAGIC("II*\0", IMAGE_TIFF),
        MAGIC("MM\0*", IMAGE_TIFF),
        MAGIC("#?", IMAGE_HDR),
        MAGIC("P2", IMAGE_PPM),
        MAGIC("P3", IMAGE_PPM),
        MAGIC("P5", IMAGE_PPM),
        MAGIC("P6", IMAGE_PPM),
        MAGIC("PF", IMAGE_PFM),
        MAGIC("Pf", IMAGE_PFM),
        /* A DIB starts with the size of its header. */
        MAGIC("\x0c\0\0\0", IMAGE_DIB),
        MAGIC("\x28\0\0\0", IMAGE_DIB),
        MAGIC("\x6c\0\0\0", IMAGE_DIB),
        MAGIC("\x7c\0\0\0", IMAGE_DIB),
    };

    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (size >= signatures[i].length && !memcmp(bytes, signatures[i].start, signatures[i].length))
            return signatures[i].type;
    return tga_recognises((ImageFile){bytes, size, false}) ? IMAGE_TGA : IMAGE_UNKNOWN;
}

HRESULT image_open(Image *image, const void *bytes, size_t size, bool with_pixels) {
    ImageFile file = {bytes, MIN(size, D3DX_MAX_FILE_SIZE), with_pixels};
    image->owned = NULL;
    image->has_alpha_mode = image->is_alpha_guessed = false;
    memset(image->palette, 255, sizeof image->palette);

    ImageFileType type = image_file_type(bytes, size);
    switch (type) {
    case IMAGE_BMP: return bmp_read(image, file, true);
    case IMAGE_DIB: return bmp_read(image, file, false);
    case IMAGE_DDS: return dds_read(image, file);
    case IMAGE_GIF:
    case IMAGE_HDR:
    case IMAGE_JPG: return jpeg_gif_or_hdr_read(image, file, type);
    case IMAGE_PFM: return pfm_read(image, file);
    case IMAGE_PNG: return png_read(image, file);
    case IMAGE_PPM: return ppm_read(image, file);
    case IMAGE_TGA: return tga_read(image, file);
    case IMAGE_TIFF: return tiff_read(image, file);
    default: return INVALID_DATA("the file is no DDS, PNG, JPEG, BMP, GIF, TIFF, TGA, HDR, PPM or PFM image");
    }
}

void image_close(Image *image) { memory_free(image->owned); }
