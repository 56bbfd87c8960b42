/* Image files, for all versions of D3DX. Each version decides which of their kinds and formats it takes. */
#pragma once
#include "image/pixels.h"
#include <dxgiformat.h>

/* Larger files are refused before anything is allocated. */
enum { IMAGE_MAX_SIDE = 1 << 16, IMAGE_MAX_PIXELS = 1 << 28, IMAGE_MAX_LEVELS = 32, IMAGE_MAX_LAYERS = 2048 };

/* All versions of D3DX give them these numbers. */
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
} ImageKind;

/* The size and format of an image or a texture. */
typedef struct {
    PixelFormat format;
    DXGI_FORMAT dxgi_format; /* Of a file, only if it has a DX10 header. */
    uint32_t dimensions;     /* From 1 to 3, unless a DX10 header is wrong. */
    uint32_t width, height, depth, levels;
    uint32_t layers; /* Six for each cube. */
    bool is_cube;
} ImageShape;

/* One of its levels, without bytes. */
static inline Pixels image_shape_level(const ImageShape *shape, uint32_t level) {
    return pixels_packed(shape->format, NULL, level_size(shape->width, level), level_size(shape->height, level),
                         level_size(shape->depth, level));
}

typedef struct {
    ImageKind kind;
    ImageShape shape;
    Pixels first; /* The first level of the first layer. It may have been decoded to another format than the shape's. */
    PALETTEENTRY palette[256];
    bool has_alpha_mode;   /* A DX10 header says how alpha is meant. That field is newer than D3DX. */
    bool is_alpha_guessed; /* A BMP file's fourth bytes are not said to be alpha, but not all of them are 0. */
    void *owned;
} Image;

/* Goes by the first bytes alone. */
ImageKind image_kind_of(const void *bytes, size_t size);
/* Reads the header, and the pixels if asked. They may point into the file. Close the image whatever this gives. */
HRESULT image_open(Image *image, const void *bytes, size_t size, bool with_pixels);
void image_close(Image *image);
Pixels image_level(const Image *image, uint32_t layer, uint32_t level);

/* Writes a file of any kind but DDS and GIF. */
HRESULT image_write(Text *file, ImageKind kind, const Pixels *pixels);
/* Starts a DDS file. It gets a DX10 header if the shape has a DXGI format. */
HRESULT dds_write_header(Text *file, const ImageShape *shape, const PALETTEENTRY *palette);
/* Adds the pixels' box to the file, in another format, without gaps. */
HRESULT image_add_pixels(Text *file, PixelFormat format, const Pixels *pixels);
