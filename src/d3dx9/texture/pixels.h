/* Pixels in memory, and how D3DX copies them: with conversion, a colour key and a filter. */
#pragma once
#include "d3dx9/math/lanes.h"
#include "format/d3d9.h"

typedef struct {
    D3DFORMAT format;
    uint8_t *bytes; /* Of the pixel at 0, 0, 0. */
    ptrdiff_t pitch, slice_pitch;
    uint32_t width, height, depth;
    const PALETTEENTRY *palette; /* Without one, every index is opaque white. */
    D3DBOX box;                  /* The part to read or write. */
} Pixels;

enum { FILTER_KIND = 0xffff, DEFAULT_FILTER = D3DX_FILTER_TRIANGLE | D3DX_FILTER_DITHER };

static inline uint32_t box_width(D3DBOX box) { return box.Right - box.Left; }
static inline uint32_t box_height(D3DBOX box) { return box.Bottom - box.Top; }
static inline uint32_t box_depth(D3DBOX box) { return box.Back - box.Front; }
static inline bool box_is_empty(D3DBOX box) { return !box_width(box) || !box_height(box) || !box_depth(box); }
static inline bool is_indexed(D3DFORMAT format) { return format == D3DFMT_P8 || format == D3DFMT_A8P8; }
static inline uint32_t level_size(uint32_t size, uint32_t level) { return level < 32 ? MAX(size >> level, 1) : 1; }

/* A format with the same layout, whose channels may mean something else. FORMAT_NONE if D3DX cannot handle it. */
Format pixels_layout(D3DFORMAT format);
/* Pixels without gaps between their rows and slices. */
Pixels pixels_packed(D3DFORMAT format, const void *bytes, uint32_t width, uint32_t height, uint32_t depth);
static inline size_t pixels_size(const Pixels *pixels) { return (size_t)pixels->slice_pitch * pixels->depth; }
/* The block that holds a pixel; the place counts from the corner of the box. */
uint8_t *pixels_at(const Pixels *pixels, uint32_t x, uint32_t y, uint32_t z);
/* Narrows the box. A null one changes nothing, and one that leaves the pixels is an invalid call. */
HRESULT pixels_select(Pixels *pixels, const D3DBOX *box);

/* Replaces D3DX_DEFAULT, and refuses what is no filter. */
HRESULT pixels_check_filter(DWORD *filter);
HRESULT pixels_copy(const Pixels *to, const Pixels *from, DWORD filter, D3DCOLOR key);

/* rows.c: between rows of pixels without blocks, and floats. */
typedef struct {
    const Pixels *pixels;
    D3DFORMAT meaning; /* The pixels' format, or the one with blocks that they stand in for. */
    DWORD filter;
    D3DCOLOR key;
    Float4 scale, bias; /* When reading: what takes each channel into the range of the destination's. */
} RowCodec;

/* Whether format_convert does all that D3DX would between the two. */
bool rows_are_plain(D3DFORMAT to, D3DFORMAT from);
/* Whether each channel that it has is one unsigned byte. */
bool d3dx_layout_has_bytes(Format layout);
void rows_match_ranges(RowCodec *from, D3DFORMAT to);
void rows_read(const RowCodec *codec, uint32_t y, uint32_t z, Float4 *row);
/* Spoils the row. */
void rows_write(const RowCodec *codec, uint32_t y, uint32_t z, Float4 *row);

/* resample.c */
HRESULT d3dx_resample(const RowCodec *to, const RowCodec *from);
