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
    void *texture; /* The texture with the glyph's image, or null for a blank glyph. */
    uint32_t texture_side;
    RECT box;     /* The glyph's rectangle in the texture: its ink, and a clear texel all round. */
    POINT offset; /* From the pen's position to the box's top left corner on the screen. */
} Glyph;

/* A texture that is divided into square cells, one for each glyph. */
typedef struct {
    void *texture;
    uint32_t side, cell_side, levels, used_cells;
    Glyph *first_glyph;
    uint32_t cleared_rows; /* How many rows of cells have been cleared so far. */
} AtlasPage;
typedef ARRAY_OF(AtlasPage) AtlasPages;

/* How an atlas reaches its device, which is of Direct3D 9 or 10. A texture is an IDirect3DTexture9 or an
 * ID3D10ShaderResourceView. Its texels are white, so the order of their first three bytes doesn't matter. */
typedef struct {
    HRESULT (*create)(void *device, uint32_t side, uint32_t levels, void **texture);
    /* Replaces an area of a mip level with rows that have no padding. */
    HRESULT (*write)(void *device, void *texture, uint32_t level, Rect area, const uint32_t *texels);
} AtlasTextures;

typedef struct {
    void *device;
    const AtlasTextures *textures;
    Typeface *typeface;
    uint32_t line_height, most_levels;

    Arena glyphs;
    Table by_id;

    /* When the pages fill their budget, cold ones are evicted. A sprite may still refer to those, so they are retired,
     * and released only when the retired pages fill a budget of their own. Both lists have their oldest page first. */
    uint32_t evictions;
    AtlasPages pages, retired_pages;
    size_t texels, retired_texels;
    ARRAY_OF(uint32_t) upload; /* Room for texels on their way to a texture. */
    ARRAY_OF(float) coverage;  /* Room for one glyph's linear alpha while its mip levels are made. */
} Atlas;

/* Initializes an atlas, which must be zeroed. `most_levels` limits its textures' mip levels, and 0 means no limit. */
void atlas_open(Atlas *atlas, void *device, const AtlasTextures *textures, Typeface *typeface, uint32_t line_height,
                uint32_t most_levels);
void atlas_close(Atlas *atlas);

/* Finds or adds a glyph, which then lasts as long as the atlas. It gives null if memory runs out. */
Glyph *atlas_glyph(Atlas *atlas, GlyphId id);

/* Makes the glyph's `texture`, `box` and `offset` valid, by drawing the glyph into one of the atlas's current textures
 * unless it is there already. */
HRESULT atlas_load(Atlas *atlas, Glyph *glyph);
