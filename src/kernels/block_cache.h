/* A worker's cache of decoded texels. Compressed textures stay compressed in memory, and only the pages that lookups
 * touch are decoded, so time follows the texels drawn and memory does not grow with the textures.
 *
 * A page is a rectangle of 8 by 4 blocks. Its last column and row of blocks repeat those of the next pages, so that a
 * bilinear footprint never spans two. simd/sampling/block_cache.c does the work. */
#pragma once
#include "kernels/program.h"

enum {
    PAGE_COLUMNS = 8,
    PAGE_ROWS = 4,
    PAGE_WIDTH = 4 * PAGE_COLUMNS,
    PAGE_TEXELS = PAGE_WIDTH * 4 * PAGE_ROWS,
    /* The cache has 2^NARROW_PAGE_BITS pages for texels that decode to four bytes, and 2^WIDE_PAGE_BITS for eight. */
    NARROW_PAGE_BITS = 10,
    WIDE_PAGE_BITS = 8,
    CACHE_PAGES = (1 << NARROW_PAGE_BITS) + (1 << WIDE_PAGE_BITS),
    CACHE_PAGE_BYTES = PAGE_TEXELS * ((4 << NARROW_PAGE_BITS) + (8 << WIDE_PAGE_BITS)),
    /* Room for the texels that are decoded singly: two rows of two, of eight bytes, for four reads by each lane. */
    CACHE_LOOSE_BYTES = 4 * BATCH * 4 * 8,
};

/* Names the page in a slot of the cache. A new cache is all zeros, which names none. */
typedef struct {
    uint32_t offset;  /* Where the page's first block lies in its image, in bytes. */
    uint32_t version; /* The TextureUnit's `version`. */
} PageTag;

typedef struct BlockCache {
    /* The pages, the loose texels, and a page to spare, because windows are read whole even where they overhang. */
    _Alignas(CACHE_LINE) uint8_t texels[CACHE_PAGE_BYTES + CACHE_LOOSE_BYTES + 8 * PAGE_TEXELS];
    PageTag tags[CACHE_PAGES];
    int32_t credits[16]; /* By the low bits of a version, how well decoding whole pages has paid of late. */
} BlockCache;
