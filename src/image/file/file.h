/* What the readers and writers of image files share. A reader fills in an Image, and trusts nothing in the file. */
#pragma once
#include "image/image.h"

/* A file that is being read, or the rest of one. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool with_pixels; /* If false, the caller wants only what the header says. */
} ImageFile;

/* Sets up `image` as a 2D image of one level, without pixels yet. Refuses a size that is 0 or beyond the IMAGE_MAX_*
 * limits. */
HRESULT image_set_shape(Image *image, ImageFileType type, PixelFormat format, uint32_t width, uint32_t height);
/* Refuses a compressed file that is too short for its pixels, so that a small file cannot ask for much memory. */
HRESULT image_check_density(const Image *image, ImageFile file);
/* Allocates zeroed memory for the image's first level. */
HRESULT image_allocate(Image *image);
/* Decodes a PNG, JPEG, GIF or HDR file whose shape has been set. The format's channels must be in RGBA order. */
HRESULT image_decode_with_stb(Image *image, ImageFile file, PixelFormat format);

/* Whether any of the packed pixels has a nonzero alpha. Alpha is a pixel's top `alpha_bits` bits, at most 8. */
bool image_uses_alpha(const Pixels *pixels, uint32_t alpha_bits);

/* Returns one sample of a row whose samples have 1, 2, 4 or 8 bits. The first sample is in a byte's top bits. */
static inline uint8_t packed_sample(const uint8_t *bytes, size_t index, uint32_t bits) {
    return bytes[index * bits / 8] >> (8 - bits - index * bits % 8) & low_bits(bits);
}

static inline uint32_t big_endian_16(const uint8_t *bytes) { return (uint32_t)bytes[0] << 8 | bytes[1]; }
static inline uint32_t big_endian_32(const uint8_t *bytes) {
    return big_endian_16(bytes) << 16 | big_endian_16(bytes + 2);
}

/* Decompresses TIFF's LZW codes until `to` has `size` bytes. Returns false if the codes are damaged or end before that.
 */
bool lzw_expand(uint8_t *to, size_t size, ImageFile codes);

/* These each read one type of file into `image`. For a DIB, which is a BMP file without its file header,
 * `has_file_header` is false. */
HRESULT bmp_read(Image *image, ImageFile file, bool has_file_header);
HRESULT dds_read(Image *image, ImageFile file);
HRESULT jpeg_gif_or_hdr_read(Image *image, ImageFile file, ImageFileType type);
HRESULT pfm_read(Image *image, ImageFile file);
HRESULT png_read(Image *image, ImageFile file);
HRESULT ppm_read(Image *image, ImageFile file);
HRESULT tga_read(Image *image, ImageFile file);
HRESULT tiff_read(Image *image, ImageFile file);

/* Whether the file starts with a plausible TGA header, since a TGA file has no signature. */
bool tga_recognises(ImageFile file);

HRESULT bmp_write(Text *file, const Pixels *pixels);
HRESULT tga_write(Text *file, const Pixels *pixels);
HRESULT tiff_write(Text *file, const Pixels *pixels);
/* Writes a PNG file of 16-bit RGBA, which stb_image_write cannot. Swaps the bytes of `rgba` in place, and returns false
 * if memory ran out. */
bool png_write_16_bits(Text *file, uint16_t *rgba, uint32_t width, uint32_t height);
