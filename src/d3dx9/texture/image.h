/* Image files. */
#pragma once
#include "base/text.h"
#include "d3dx9/texture/pixels.h"

/* Larger files are refused before anything is allocated. */
enum { IMAGE_MAX_SIDE = 1 << 16, IMAGE_MAX_PIXELS = 1 << 28, IMAGE_MAX_LEVELS = 32 };

typedef struct {
    D3DXIMAGE_INFO info;
    Pixels first; /* The first level of the first face; those of a DDS file follow it. Its format may be a wider one. */
    PALETTEENTRY palette[256];
    void *owned;
} Image;

/* Reads the header, and the pixels if asked. They may point into the file. Close the image in either case. */
HRESULT image_open(Image *image, const void *bytes, size_t size, bool with_pixels);
void image_close(Image *image);
Pixels image_level(const Image *image, uint32_t face, uint32_t level);
/* Any format but DDS. */
HRESULT image_write(Text *file, D3DXIMAGE_FILEFORMAT format, const Pixels *pixels);

static inline uint32_t face_count(D3DRESOURCETYPE type) { return type == D3DRTYPE_CUBETEXTURE ? 6 : 1; }

/* For the files of single formats. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool with_pixels;
} ImageFile;

/* Fills in a plain image's description, if its size is within the limits. */
HRESULT image_set_shape(Image *image, D3DXIMAGE_FILEFORMAT kind, D3DFORMAT format, uint32_t width, uint32_t height);
/* Gives `first` zeroed memory. */
HRESULT image_allocate(Image *image);
/* Adds the pixels' box to the file, in another format, without gaps. */
HRESULT image_add_pixels(Text *file, D3DFORMAT format, const Pixels *pixels);
/* The masks of red, green, blue and alpha. */
void image_masks(D3DFORMAT format, uint32_t masks[4]);
/* The formats that have masks, ending with D3DFMT_UNKNOWN. */
extern const D3DFORMAT image_masked_formats[];

HRESULT stb_inspect(ImageFile file, int *width, int *height, int *channels, bool *is_deep);
/* The format has its channels in the order of the file's. */
HRESULT stb_decode(Image *image, ImageFile file, D3DFORMAT format);
HRESULT dds_read(Image *image, ImageFile file);
/* The format that is stored for these pixels. */
D3DFORMAT dds_format_for(const Pixels *pixels);
HRESULT dds_write_header(Text *file, const D3DXIMAGE_INFO *info, const PALETTEENTRY *palette);
HRESULT bmp_read(Image *image, ImageFile file, bool has_file_header);
HRESULT bmp_write(Text *file, const Pixels *pixels);
bool tga_recognises(ImageFile file);
HRESULT tga_read(Image *image, ImageFile file);
HRESULT tga_write(Text *file, const Pixels *pixels);

static inline bool has_alpha(D3DFORMAT format) {
    return is_indexed(format) || format_stores(&format_info(pixels_layout(format))->channels[3]);
}
