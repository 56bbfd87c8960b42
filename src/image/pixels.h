/* A view of pixels in memory, and the copy between two views, which converts, applies a colour key and filters. Every
 * D3DX function that loads, saves or makes mip levels comes down to pixels_copy. */
#pragma once
#include "format/vectors.h"
#include "image/formats.h"

/* As in a D3DBOX, `right`, `bottom` and `back` are just outside the box. */
typedef struct {
    uint32_t left, top, right, bottom, front, back;
} PixelBox;

typedef struct {
    PixelFormat format;
    uint8_t *bytes;               /* The address of the pixel at 0, 0, 0. */
    ptrdiff_t pitch, slice_pitch; /* The pitch is negative if the bottom row comes first in memory. */
    uint32_t width, height, depth;
    const PALETTEENTRY *palette; /* If this is null, every index is opaque white. */
    PixelBox box;                /* The part to read or write. */
} Pixels;

/* A filter is one of five kinds, combined with flags. The values are those of D3DX_FILTER_* and D3DX11_FILTER_*. */
enum {
    FILTER_NONE = 1,
    FILTER_POINT,
    FILTER_LINEAR,
    FILTER_TRIANGLE,
    FILTER_BOX,
    FILTER_KIND = 0xffff,

    FILTER_MIRROR_U = 1 << 16,
    FILTER_MIRROR_V = 1 << 17,
    FILTER_MIRROR_W = 1 << 18,
    FILTER_MIRROR = FILTER_MIRROR_U | FILTER_MIRROR_V | FILTER_MIRROR_W,
    FILTER_DITHER = 3 << 19, /* The flags for ordered dithering and for error diffusion. */
    FILTER_SRGB_IN = 1 << 21,
    FILTER_SRGB_OUT = 1 << 22,
    FILTER_SRGB = FILTER_SRGB_IN | FILTER_SRGB_OUT,

    /* This flag is rhw's own. It selects the conversions of D3DX 11 where they differ from those of D3DX 9: a missing
     * colour channel reads as 0, signed values round to nearest, and halves can be infinite. */
    FILTER_DXGI_RULES = 1 << 30,
};

static inline uint32_t box_width(PixelBox box) { return box.right - box.left; }
static inline uint32_t box_height(PixelBox box) { return box.bottom - box.top; }
static inline uint32_t box_depth(PixelBox box) { return box.back - box.front; }
static inline bool box_is_empty(PixelBox box) { return !box_width(box) || !box_height(box) || !box_depth(box); }

static inline bool box_same_size(PixelBox a, PixelBox b) {
    return box_width(a) == box_width(b) && box_height(a) == box_height(b) && box_depth(a) == box_depth(b);
}

static inline uint32_t level_size(uint32_t size, uint32_t level) { return level < 32 ? MAX(size >> level, 1) : 1; }

/* Describes pixels that have no padding between their rows and slices. */
Pixels pixels_packed(PixelFormat format, const void *bytes, uint32_t width, uint32_t height, uint32_t depth);
static inline size_t pixels_size(const Pixels *pixels) { return (size_t)pixels->slice_pitch * pixels->depth; }
/* Allocates memory for packed pixels, without clearing it. Free `bytes` with memory_free. */
HRESULT pixels_allocate(Pixels *pixels);
/* Allocates packed pixels of `format`, and copies the box of `from` to them. Free `copy->bytes` even if this fails. */
HRESULT pixels_duplicate(Pixels *copy, PixelFormat format, const Pixels *from, uint32_t filter_flags);

/* The address of a pixel, or of the block that holds it. The coordinates count from the corner of the box. */
uint8_t *pixels_at(const Pixels *pixels, uint32_t x, uint32_t y, uint32_t z);
/* Sets the pixels' box, unless `box` is null. A box that reaches outside the pixels is an invalid call. */
HRESULT pixels_select(Pixels *pixels, const PixelBox *box);

/* Returns D3DERR_INVALIDCALL unless the filter is a valid combination of D3DX_FILTER_* values. */
HRESULT pixels_check_filter(uint32_t filter);
/* Copies the box of `from` to the box of `to`, converting the format and resizing with `filter`. Pixels that have the
 * D3DCOLOR `key` become transparent black, unless `key` is 0. */
HRESULT pixels_copy(const Pixels *to, const Pixels *from, uint32_t filter, uint32_t key);
