/* A tile while one worker draws it. Each 32-bit word of each sample of each target is a plane. A plane is blocks of
 * 4 by 4 pixels, row by row; a block is four quads of 2 by 2; and a block's coverage has one bit for each of its 16
 * pixels in that order, once for each sample. */
#pragma once
#include "kernels/bins.h"

enum {
    BLOCK_PIXELS = 16,
    BLOCKS_ACROSS = TILE_SIZE / 4,
    TILE_BLOCKS = BLOCKS_ACROSS * BLOCKS_ACROSS,
    TILE_PIXELS = TILE_SIZE * TILE_SIZE,
    PIXEL_INDEX_BITS = 2 * TILE_SHIFT,
    RASTER_GROUP = 16, /* The most primitives that are set up together. */
    TILE_PRIMITIVES = 4096,
    TILE_FRAGMENTS = 4 * RASTER_GROUP * TILE_BLOCKS,
};

enum { EQUATION_BARYCENTRIC_1, EQUATION_BARYCENTRIC_2, EQUATION_INVERSE_W, EQUATION_DEPTH, EQUATIONS };

/* What varies linearly over a primitive, in pixels from the tile's corner. The weights are still divided by w. */
typedef struct {
    _Alignas(16) float per_x[EQUATIONS];
    float per_y[EQUATIONS], at_origin[EQUATIONS];
    const uint8_t *corners[3]; /* These two are as in its BinEntry. */
    uint32_t tag;
} TilePrimitive;

/* A place is a pixel's index in a plane. A site is a place, with the index of a primitive above it. */
static inline uint32_t key_pixel_index(uint32_t key) { return key & (TILE_PIXELS - 1); }
static inline uint32_t key_block(uint32_t key) { return key_pixel_index(key) / BLOCK_PIXELS; }

typedef struct {
    TilePrimitive primitives[TILE_PRIMITIVES];
    /* A fragment is the part of one block that a primitive won in the early test, and that awaits shading. */
    uint32_t fragment_keys[TILE_FRAGMENTS + RASTER_GROUP];
    uint32_t coverage[2][TILE_FRAGMENTS + RASTER_GROUP]; /* Two samples to a word. With one sample, only the first. */
    _Alignas(CACHE_LINE) uint64_t queued[TILE_BLOCKS];   /* The samples that wait in a batch; all 0 between draws. */
    uint32_t primitive_count, fragment_count;
    bool has_perspective; /* Set when a primitive is set up whose 1/w is not 1 throughout. */
    int32_t x, y;
    uint32_t *planes;
} Tile;

static inline uint32_t *tile_plane(const Tile *tile, uint32_t plane) { return tile->planes + plane * TILE_PIXELS; }

static inline const TilePrimitive *key_primitive(const Tile *tile, uint32_t key) {
    return &tile->primitives[key >> PIXEL_INDEX_BITS];
}

static inline uint64_t tile_coverage(const Tile *tile, size_t fragment, bool is_multisampled) {
    return tile->coverage[0][fragment] | (is_multisampled ? (uint64_t)tile->coverage[1][fragment] << 32 : 0);
}

static inline void tile_set_coverage(Tile *tile, size_t fragment, uint64_t coverage, bool is_multisampled) {
    tile->coverage[0][fragment] = (uint32_t)coverage;
    if (is_multisampled) tile->coverage[1][fragment] = (uint32_t)(coverage >> 32);
}

/* The part of an image, or of one of its samples, that a tile covers. */
typedef struct {
    uint8_t *origin;
    size_t pitch;
    uint32_t pixel_bytes, width, height;
    bool skips_caches; /* When it is stored. */
} TileRegion;
