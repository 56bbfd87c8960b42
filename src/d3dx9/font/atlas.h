/* A font's glyphs, and the textures that hold their images. A glyph is drawn into a texture when its image
 * is first needed. */
#pragma once
#include "base/arena.h"
#include "base/table.h"
#include "d3dx9/font/typeface.h"

typedef struct {
    GlyphId id;

    /* The rest holds only while this equals the atlas's generation. */
    uint32_t generation;
    IDirect3DTexture9 *texture; /* Null for a glyph with no ink. */
    RECT box;                   /* In the texture: the ink, and a clear texel around it. */
    POINT offset;               /* From the pen to the box. */
} Glyph;

/* A texture that is divided into square cells, one for each glyph. */
typedef struct {
    IDirect3DTexture9 *texture;
    uint32_t side, cell_side, levels, used_cells;
    uint32_t cleared_rows; /* Of cells. */
} Page;
typedef ARRAY_OF(Page) Pages;

typedef struct {
    IDirect3DDevice9 *device;
    Typeface *typeface;
    uint32_t line_height, most_levels;

    Arena glyphs;
    Table by_id;

    /* When the pages fill their budget, a new generation starts with none. A sprite may still refer to the last
     * generation's pages, so they are kept until the next. */
    uint32_t generation;
    Pages pages, retired_pages;
    size_t texels;
    ARRAY_OF(float) coverage; /* One cell's, while its mip levels are made. */
} Atlas;

/* The atlas must be zeroed. `most_levels` is 0 for as many mip levels as a cell has. */
void atlas_open(Atlas *atlas, IDirect3DDevice9 *device, Typeface *typeface, uint32_t line_height, uint32_t most_levels);
void atlas_close(Atlas *atlas);

/* Null when memory runs out. A glyph lasts as long as the atlas. */
Glyph *atlas_glyph(Atlas *atlas, GlyphId id);

/* Makes the glyph's texture, box and offset valid. */
HRESULT atlas_load(Atlas *atlas, Glyph *glyph);
