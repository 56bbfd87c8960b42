/* The pixel formats of D3DX: all of format/format.h's, and a few that the renderer does not know. */
#pragma once
#include "image/d3dx_common.h"
#include "format/d3d9.h"

/* Either a Format, or one of the values below. */
typedef uint32_t PixelFormat;
enum {
    PIXELS_INDEXED = FORMAT_COUNT, /* P8: an index into a palette. */
    PIXELS_INDEXED_ALPHA,          /* A8P8: an index, and a byte of alpha. */
    PIXELS_UNIT_NORMAL,            /* CxV8U8: signed x and y of a unit vector, from which z is computed. */
    PIXELS_BC2_PREMULTIPLIED,
    PIXELS_BC3_PREMULTIPLIED,
};

/* Returns the renderer's Format that has the same layout in memory as the PixelFormat. */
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

/* Whether every channel that the format stores is an 8-bit UNORM. */
bool layout_has_bytes(Format layout);

/* These two translate between D3DFORMAT and PixelFormat, and return 0 if there is no match. D3DX 11 needs them too,
 * because DDS files use D3DFORMAT. */
PixelFormat pixels_format_from_d3d9(D3DFORMAT name);
D3DFORMAT pixels_format_to_d3d9(PixelFormat format);

/* The formats that DDS and BMP files describe by bit masks, the most usual first. FORMAT_NONE ends the list. */
extern const PixelFormat pixels_masked_formats[];
/* Writes the bit masks of the format's red, green, blue and alpha, as a DDS or BMP header states them. */
void pixels_masks(PixelFormat format, uint32_t masks[4]);
