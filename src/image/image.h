/* Reads and writes image files, for D3DX 9 and D3DX 11. Each of the two decides which types of file and which pixel
 * formats it accepts. The readers and writers are in file/. */
#pragma once
#include "image/pixels.h"
#include <dxgiformat.h>

/* The limits on an image file. One that exceeds them is refused before anything is allocated for it. */
enum { IMAGE_MAX_SIDE = 1 << 16, IMAGE_MAX_PIXELS = 1 << 28, IMAGE_MAX_LEVELS = 32, IMAGE_MAX_LAYERS = 2048 };

/* The types of image file, with the values of D3DXIMAGE_FILEFORMAT and D3DX11_IMAGE_FILE_FORMAT. */
typedef enum {
    IMAGE_BMP,
    IMAGE_JPG,
    IMAGE_TGA,
    IMAGE_PNG,
    IMAGE_DDS,
    IMAGE_PPM,
    IMAGE_DIB,
    IMAGE_HDR,
    IMAGE_PFM,
    IMAGE_TIFF = 10,
    IMAGE_GIF,
    IMAGE_UNKNOWN = 255,
} ImageFileType;

/* The size and format of an image or a texture. */
typedef struct {
    PixelFormat format;
    DXGI_FORMAT dxgi_format; /* For an image file, this is 0 unless the file has a DX10 header. */
    uint32_t dimensions;     /* From 1 to 3, unless a DX10 header is wrong. */
    uint32_t width, height, depth, levels;
    uint32_t layers; /* The array size, in which each cube counts as six. */
    bool is_cube;
} ImageShape;

/* Describes one mip level of one layer. The result's `bytes` is null. */
static inline Pixels image_shape_level(const ImageShape *shape, uint32_t level) {
    return pixels_packed(shape->format, NULL, level_size(shape->width, level), level_size(shape->height, level),
                         level_size(shape->depth, level));
}

/* The size in bytes of one layer's first `levels` mip levels, without padding. */
uint64_t image_levels_size(const ImageShape *shape, uint32_t levels);

typedef struct {
    ImageFileType file_type;
    ImageShape shape; /* What D3DX reports about the file. */
    Pixels first;     /* Level 0 of layer 0. Its format may differ from the shape's, if the file had to be decoded. */
    PALETTEENTRY palette[256];
    bool has_alpha_mode;   /* Whether a DX10 header states an alpha mode, which is newer than D3DX. */
    bool is_alpha_guessed; /* Set if a 32-bit BMP file declares no alpha, but has a non-zero fourth byte. */
    void *owned;           /* The decoded pixels, or null if `first` points into the file. */
} Image;

/* Recognises the type of an image file from its first bytes, or returns IMAGE_UNKNOWN. */
ImageFileType image_file_type(const void *bytes, size_t size);
/* Reads an image file's header, and its pixels if asked. The image may point into `bytes`. Call image_close even if
 * this fails. */
HRESULT image_open(Image *image, const void *bytes, size_t size, bool with_pixels);
void image_close(Image *image);
Pixels image_level(const Image *image, uint32_t layer, uint32_t level);

/* Encodes the pixels as an image file of any type but DDS and GIF, and appends its bytes to `file`. */
HRESULT image_write(Text *file, ImageFileType type, const Pixels *pixels);
/* Appends a DDS header to `file`, with a DX10 header too if the shape has a DXGI format. */
HRESULT dds_write_header(Text *file, const ImageShape *shape, const PALETTEENTRY *palette);
/* Converts the pixels in the box to `format`, and appends them to the file without padding. */
HRESULT image_add_pixels(Text *file, PixelFormat format, const Pixels *pixels);
