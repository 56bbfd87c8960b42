/* Bins list, for each tile, the primitives that may touch it. Each worker fills bins of its own, in draw order, so
 * nothing is locked. To draw a tile, a BinReader merges the workers' bins by their entries' tags, which restores the
 * order in which the application drew. */
#pragma once
#include "kernels/draw.h"

enum {
    TILE_SHIFT = 6,
    TILE_SIZE = 1 << TILE_SHIFT,
    /* A tag orders the primitives of a pass. From the top bit down, it holds the piece's number in the pass, the
     * primitive's number in the piece, and whether the primitive is a back face. */
    TAG_BACK = 1,
    TAG_PRIMITIVE_SHIFT = 1,
    TAG_PIECE_SHIFT = 14,
    VERTEX_STEP = 16, /* Shaded vertices lie a multiple of this many bytes apart. */
};

/* One primitive, as three corners that point at shaded vertices. The first is the provoking vertex, which gives the
 * flat varyings. A line runs from the second corner to the third. For a point, those two are the same vertex. */
typedef struct {
    _Alignas(16) const uint8_t *first;
    int16_t steps[2]; /* From the first corner to the other two, in units of VERTEX_STEP. */
    uint32_t tag;
} BinEntry;

static inline const uint8_t *bin_corner(const BinEntry *entry, uint32_t corner) {
    return corner ? entry->first + (ptrdiff_t)entry->steps[corner - 1] * VERTEX_STEP : entry->first;
}

/* One block of a bin's linked list. Each block is larger than the last, up to a limit. */
typedef struct BinBlock {
    struct BinBlock *next;
    uint32_t capacity;
    BinEntry entries[];
} BinBlock;

typedef struct {
    BinEntry *next, *end; /* The free room in the last block. */
    BinBlock *first, *last;
} Bin;

/* One worker's bins for one pass. */
typedef struct {
    Bin *bins; /* One for each tile, row by row, and then the wide bin. */
    uint32_t columns, rows;
    Arena *arena;
    int32_t clipper_surplus; /* The current piece's share of the draw's counter of that name. */
    bool failed;             /* Memory ran out, so primitives are missing. */
} Binner;

/* Returns the wide bin, which holds the primitives that span many tiles. Each is listed only once, as its entry
 * followed by a Rect of tiles, and every tile reads this bin. That keeps memory in proportion to the number of
 * primitives. */
static inline Bin *bins_wide(const Binner *binner) { return &binner->bins[binner->columns * binner->rows]; }

/* bins_start creates empty bins for a target of the given size in pixels, and bins_extend adds a block to a full bin.
 * Both return false, and set the binner's `failed`, when memory runs out. */
bool bins_start(Binner *binner, Arena *arena, uint32_t width, uint32_t height);
bool bins_extend(Binner *binner, Bin *bin);
/* Adds a primitive to each bin in a rectangle of tiles, or to the wide bin if those are many. */
void bins_add_to_tiles(Binner *binner, BinEntry entry, Rect tiles);

static inline void bins_add(Binner *binner, Bin *bin, BinEntry entry) {
    if (LIKELY(bin->next != bin->end) || bins_extend(binner, bin)) *bin->next++ = entry;
}

/* A reader's position in one bin. */
typedef struct {
    const BinEntry *next, *end;
    const BinBlock *block;
    const Bin *bin;
    bool is_wide;
} BinCursor;

/* Reads one tile's entries from several binners, in order. */
typedef struct {
    BinCursor *cursors; /* The caller provides room for two cursors per binner. */
    uint32_t count;
    int32_t column, row;
} BinReader;

/* Adds one worker's bins to those that the reader merges. */
void bins_open(BinReader *reader, const Binner *binner);
/* Copies out up to `room` of the tile's next entries in draw order, and returns how many. */
uint32_t bins_read(BinReader *reader, BinEntry *entries, uint32_t room);
