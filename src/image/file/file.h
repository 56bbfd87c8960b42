/* What the readers and writers of the kinds of image file share. */
#pragma once
#include "image/image.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool with_pixels;
} ImageFile;

/* Describes a plain 2D image, if its size is within the limits. */
HRESULT image_set_shape(Image *image, ImageKind kind, PixelFormat format, uint32_t width, uint32_t height);
/* Refuses a compressed file that is too short for its pixels, so that a small file cannot ask for much memory. */
HRESULT image_check_density(const Image *image, ImageFile file);
/* Gives `first` zeroed memory. */
HRESULT image_allocate(Image *image);

/* Whether any of these packed pixels has one of its top bits set, of which up to 8 may be alpha. */
bool image_uses_alpha(const Pixels *pixels, uint32_t alpha_bits);

/* Sample `index` of a row whose samples have 1, 2, 4 or 8 bits, with the first in a byte's top bits. */
static inline uint8_t packed_sample(const uint8_t *bytes, size_t index, uint32_t bits) {
    return bytes[index * bits / 8] >> (8 - bits - index * bits % 8) & low_bits(bits);
}

static inline uint32_t big_endian_16(const uint8_t *bytes) { return (uint32_t)bytes[0] << 8 | bytes[1]; }
static inline uint32_t big_endian_32(const uint8_t *bytes) {
    return big_endian_16(bytes) << 16 | big_endian_16(bytes + 2);
}
static inline uint32_t little_endian_16(const uint8_t *bytes) { return (uint32_t)bytes[1] << 8 | bytes[0]; }

/* These two decompress until `to` is full, and give false if the data is damaged or ends before that. */
bool lzw_expand(uint8_t *to, size_t size, ImageFile codes, uint32_t symbol_bits, bool is_tiff);
bool zlib_expand(uint8_t *to, size_t size, ImageFile stream);

HRESULT bmp_read(Image *image, ImageFile file, bool has_file_header);
HRESULT bmp_write(Text *file, const Pixels *pixels);
HRESULT dds_read(Image *image, ImageFile file);
HRESULT gif_read(Image *image, ImageFile file);
HRESULT hdr_read(Image *image, ImageFile file);
void hdr_write(Text *file, const float *rgba, int width, int height);
HRESULT jpeg_read(Image *image, ImageFile file);
HRESULT pfm_read(Image *image, ImageFile file);
HRESULT png_read(Image *image, ImageFile file);
HRESULT ppm_read(Image *image, ImageFile file);
bool tga_recognises(ImageFile file);
HRESULT tga_read(Image *image, ImageFile file);
HRESULT tga_write(Text *file, const Pixels *pixels);
HRESULT tiff_read(Image *image, ImageFile file);
HRESULT tiff_write(Text *file, const Pixels *pixels);
