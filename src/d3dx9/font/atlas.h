/* A font's glyphs, and the textures that hold their images. A glyph is drawn into a texture when its image
 * is first needed. */
#pragma once
#include "base/arena.h"
#include "base/table.h"
#include "d3dx9/font/typeface.h"

typedef struct Glyph {
    GlyphId id;
    uint32_t last_use; /* The atlas's count of evictions when the glyph was last drawn. */

    bool is_loaded; /* The members below are valid. */
    struct Glyph *next_in_page;
    IDirect3DTexture9 *texture; /* The texture with the glyph's image, or null for a blank glyph. */
    RECT box;                   /* The glyph's rectangle in the texture: its ink, and a clear texel all round. */
    POINT offset;               /* From the pen's position to the box's top left corner on the screen. */
} Glyph;

/* A texture that is divided into square cells, one for each glyph. */
typedef struct {
    IDirect3DTexture9 *texture;
    uint32_t side, cell_side, levels, used_cells;
    Glyph *first_glyph;
    uint32_t cleared_rows; /* How many rows of cells have been cleared so far. */
} AtlasPage;
typedef ARRAY_OF(AtlasPage) AtlasPages;

typedef struct {
    IDirect3DDevice9 *device;
    Typeface *typeface;
    uint32_t line_height, most_levels;

    Arena glyphs;
    Table by_id;

    /* When the pages fill their budget, cold ones are evicted. A sprite may still refer to those, so they are retired,
     * and released only when the retired pages fill a budget of their own. Both lists have their oldest page first. */
    uint32_t evictions;
    AtlasPages pages, retired_pages;
    size_t texels, retired_texels;
    ARRAY_OF(float) coverage; /* Room for one glyph's linear alpha while its mip levels are made. */
} Atlas;

/* Initializes an atlas, which must be zeroed. `most_levels` limits its textures' mip levels, and 0 means no limit. */
void atlas_open(Atlas *atlas, IDirect3DDevice9 *device, Typeface *typeface, uint32_t line_height, uint32_t most_levels);
void atlas_close(Atlas *atlas);

/* Finds or adds a glyph, which then lasts as long as the atlas. It gives null if memory runs out. */
Glyph *atlas_glyph(Atlas *atlas, GlyphId id);

/* Makes the glyph's `texture`, `box` and `offset` valid, by drawing the glyph into one of the atlas's current textures
 * unless it is there already. */
HRESULT atlas_load(Atlas *atlas, Glyph *glyph);
