/* The pixel formats of D3DX. They are the renderer's, and a few more whose bytes only D3DX gives a meaning to. */
#pragma once
#include "image/d3dx_common.h"
#include "format/d3d9.h"

/* A Format, or one of those below. */
typedef uint32_t PixelFormat;
enum {
    PIXELS_INDEXED = FORMAT_COUNT, /* A byte that picks from a palette. */
    PIXELS_INDEXED_ALPHA,          /* The same, and then a byte of alpha. */
    PIXELS_UNIT_NORMAL,            /* Signed bytes for x and y, from which z follows. */
    PIXELS_BC2_PREMULTIPLIED,
    PIXELS_BC3_PREMULTIPLIED,
};

/* The Format that is laid out in the same way. */
static inline Format pixels_layout(PixelFormat format) {
    switch (format) {
    case PIXELS_INDEXED: return FORMAT_R8_UNORM;
    case PIXELS_INDEXED_ALPHA: return FORMAT_R8G8_UNORM;
    case PIXELS_UNIT_NORMAL: return FORMAT_R8G8_SNORM;
    case PIXELS_BC2_PREMULTIPLIED: return FORMAT_BC2;
    case PIXELS_BC3_PREMULTIPLIED: return FORMAT_BC3;
    default: return format;
    }
}

static inline const FormatInfo *pixels_info(PixelFormat format) { return format_info(pixels_layout(format)); }
static inline bool is_indexed(PixelFormat format) { return format == PIXELS_INDEXED || format == PIXELS_INDEXED_ALPHA; }

static inline bool has_alpha(PixelFormat format) {
    return is_indexed(format) || format_stores(&pixels_info(format)->channels[3]);
}

/* Whether each channel that the layout has is one unsigned byte. */
bool layout_has_bytes(Format layout);

/* Direct3D 9's names are known here because DDS files use them too. Both give 0 if there is no match. */
PixelFormat pixels_format_from_d3d9(D3DFORMAT name);
D3DFORMAT pixels_format_to_d3d9(PixelFormat format);

/* The formats that files describe by masks, ending with FORMAT_NONE. The more usual ones come first. */
extern const PixelFormat pixels_masked_formats[];
/* The masks of red, green, blue and alpha. */
void pixels_masks(PixelFormat format, uint32_t masks[4]);
