/* Pixels in memory, and how D3DX copies them: with conversion, a colour key and a filter. */
#pragma once
#include "image/formats.h"

typedef float Float4 __attribute__((vector_size(16)));

/* Right, bottom and back lie just outside it. */
typedef struct {
    uint32_t left, top, right, bottom, front, back;
} PixelBox;

typedef struct {
    PixelFormat format;
    uint8_t *bytes; /* Of the pixel at 0, 0, 0. */
    ptrdiff_t pitch, slice_pitch;
    uint32_t width, height, depth;
    const PALETTEENTRY *palette; /* Without one, every index is opaque white. */
    PixelBox box;                /* The part to read or write. */
} Pixels;

/* A filter is a kind and some flags. All versions of D3DX give them these numbers. */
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
    FILTER_DITHER = 3 << 19, /* Either the ordered kind or diffusion. */
    FILTER_SRGB_IN = 1 << 21,
    FILTER_SRGB_OUT = 1 << 22,
    FILTER_SRGB = FILTER_SRGB_IN | FILTER_SRGB_OUT,

    /* Programs never give this one. It asks for the conversions of D3DX 10 and 11, where they differ from those of
     * D3DX 9: a missing colour reads as 0, signed values round to nearest, and halves can be infinite. */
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

/* Pixels without gaps between their rows and slices. */
Pixels pixels_packed(PixelFormat format, const void *bytes, uint32_t width, uint32_t height, uint32_t depth);
static inline size_t pixels_size(const Pixels *pixels) { return (size_t)pixels->slice_pitch * pixels->depth; }
/* Gives packed pixels memory that is not zeroed. Their bytes go to memory_free. */
HRESULT pixels_allocate(Pixels *pixels);
/* Makes `copy` packed pixels of another format that hold the box of `from`. Free its bytes whatever this gives. */
HRESULT pixels_duplicate(Pixels *copy, PixelFormat format, const Pixels *from, uint32_t filter_flags);

/* The block that holds a pixel; the place counts from the corner of the box. */
uint8_t *pixels_at(const Pixels *pixels, uint32_t x, uint32_t y, uint32_t z);
/* Narrows the box. A null one changes nothing, and one that leaves the pixels is an invalid call. */
HRESULT pixels_select(Pixels *pixels, const PixelBox *box);

/* Refuses what is no filter that a program may give. */
HRESULT pixels_check_filter(uint32_t filter);
/* Pixels that have the key's colour become transparent black. It is A8R8G8B8, and 0 is no key. */
HRESULT pixels_copy(const Pixels *to, const Pixels *from, uint32_t filter, uint32_t key);
