/* A tile, while one worker draws it.
 *
 * Its pixels are held in planes, one for each 32-bit word of each sample of each target. A plane is made of blocks of 4
 * by 4 pixels, row by row. A block is four quads, and a quad is 2 by 2 pixels, both in reading order. A pixel's
 * position in that order is its "pixel index". A coverage mask has a bit for each of a block's 16 pixels in the same
 * order, once for each sample.
 *
 * The rasterizer does not shade. It adds fragments to the tile's list, where they wait until shading is needed. */
#pragma once
#include "kernels/bins.h"

enum {
    BLOCK_PIXELS = 16,
    BLOCKS_ACROSS = TILE_SIZE / 4,
    TILE_BLOCKS = BLOCKS_ACROSS * BLOCKS_ACROSS,
    TILE_PIXELS = TILE_SIZE * TILE_SIZE,
    PIXEL_INDEX_BITS = 2 * TILE_SHIFT,
    RASTER_GROUP = 16, /* The most primitives that are set up together. */
    COVERAGE_WORDS = MAX_SAMPLES / 2,
    TILE_PRIMITIVES = 4096,
    TILE_FRAGMENTS = 4 * RASTER_GROUP * TILE_BLOCKS,
};

enum { EQUATION_BARYCENTRIC_1, EQUATION_BARYCENTRIC_2, EQUATION_INVERSE_W, EQUATION_DEPTH, EQUATIONS };

/* A primitive after triangle setup. Each quantity that varies linearly on the screen has a plane equation: per_x * x +
 * per_y * y + at_origin, with x and y in pixels from the tile's origin. The two barycentrics, those of the second and
 * third corner, are still divided by w. */
typedef struct {
    _Alignas(16) float per_x[EQUATIONS];
    float per_y[EQUATIONS], at_origin[EQUATIONS];
    const uint8_t *corners[3]; /* The shaded vertices. These and the tag come from the BinEntry. */
    uint32_t tag;
} TilePrimitive;

/* A fragment's key holds the pixel index of its block's first pixel, and in the bits above that the index of its
 * primitive among the tile's. */
static inline uint32_t key_pixel_index(uint32_t key) { return key & (TILE_PIXELS - 1); }
static inline uint32_t key_block(uint32_t key) { return key_pixel_index(key) / BLOCK_PIXELS; }

typedef struct {
    TilePrimitive primitives[TILE_PRIMITIVES];
    /* The fragment list. A fragment here is the part of one block that a primitive covers and that passed the early
     * depth and stencil tests. The arrays have room for a vector store past the end. */
    uint32_t fragment_keys[TILE_FRAGMENTS + RASTER_GROUP];
    uint32_t coverage[COVERAGE_WORDS][TILE_FRAGMENTS + RASTER_GROUP]; /* Samples 0 and 1, then 2 and 3, and so on. */

    /* For each block, the samples that are waiting to be shaded in a batch. All are 0 between draws. */
    _Alignas(CACHE_LINE) uint64_t queued[COVERAGE_WORDS / 2][TILE_BLOCKS];
    uint32_t primitive_count, fragment_count;
    uint32_t merged_samples; /* With a forced sample count, the rasterizer adds the pattern's covered samples here. */
    bool has_perspective;    /* Set when a primitive is set up whose 1/w is not 1 throughout. */
    int32_t x, y;            /* The origin: the target's pixel at the tile's upper left. */
    uint32_t *planes;
} Tile;

static inline uint32_t *tile_plane(const Tile *tile, uint32_t plane) { return tile->planes + plane * TILE_PIXELS; }

static inline const TilePrimitive *key_primitive(const Tile *tile, uint32_t key) {
    return &tile->primitives[key >> PIXEL_INDEX_BITS];
}

/* Returns how many words of a fragment's coverage are in use. Loops are compiled once for each of the three answers. */
static inline uint32_t coverage_words(uint32_t samples) { return samples == 1 ? 1 : samples <= 4 ? 2 : 4; }

/* Calls an inline function, with coverage_words(samples) as a constant last argument. */
#define WITH_COVERAGE_WORDS(samples, function, ...) \
    (coverage_words(samples) == 1   ? function(__VA_ARGS__, 1) \
     : coverage_words(samples) == 2 ? function(__VA_ARGS__, 2) \
                                    : function(__VA_ARGS__, 4))

/* Get and set two words of a fragment's coverage at once: pair 0 has samples 0 to 3, and pair 1 the rest. */
static inline uint64_t tile_coverage(const Tile *tile, size_t fragment, uint32_t pair, uint32_t words) {
    return tile->coverage[2 * pair][fragment] |
           (words > 1 ? (uint64_t)tile->coverage[2 * pair + 1][fragment] << 32 : 0);
}

static inline void tile_set_coverage(Tile *tile, size_t fragment, uint32_t pair, uint32_t words, uint64_t coverage) {
    tile->coverage[2 * pair][fragment] = (uint32_t)coverage;
    if (words > 1) tile->coverage[2 * pair + 1][fragment] = (uint32_t)(coverage >> 32);
}

/* Returns a bit for each pixel of a fragment's block of which it covers any sample. */
static inline uint32_t tile_covered_pixels(const Tile *tile, size_t fragment, uint32_t words) {
    uint32_t any = 0;
    for (uint32_t word = 0; word < words; word++) any |= tile->coverage[word][fragment];
    return (uint16_t)(any | any >> BLOCK_PIXELS);
}

/* The part of an image, or of one sample of a multisampled image, that a tile covers. */
typedef struct {
    uint8_t *origin; /* The upper left pixel. */
    size_t pitch;
    uint32_t pixel_bytes, width, height;
    bool skips_caches; /* Storing the tile should bypass the processor's caches. */
} TileRegion;
