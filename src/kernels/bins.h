/* Bins: for each tile, the primitives that may touch it. Each worker fills bins of its own, in draw order, and a tile
 * merges them by tag, so nothing is locked. */
#pragma once
#include "kernels/draw.h"

enum {
    TILE_SHIFT = 6,
    TILE_SIZE = 1 << TILE_SHIFT,
    /* A tag is the piece of the pass, the primitive within the piece, and whether it faces away. */
    TAG_BACK = 1,
    TAG_PRIMITIVE_SHIFT = 1,
    TAG_PIECE_SHIFT = 14,
    VERTEX_STEP = 16, /* Shaded vertices are multiples of this apart. */
};

/* Three corners. The first gives the flat varyings. A line runs from the second to the third, and a point is both. */
typedef struct {
    _Alignas(16) const uint8_t *first;
    int16_t steps[2]; /* From the first corner to the others. */
    uint32_t tag;
} BinEntry;

static inline const uint8_t *bin_corner(const BinEntry *entry, uint32_t corner) {
    return corner ? entry->first + (ptrdiff_t)entry->steps[corner - 1] * VERTEX_STEP : entry->first;
}

typedef struct BinBlock {
    struct BinBlock *next;
    uint32_t capacity;
    BinEntry entries[];
} BinBlock;

typedef struct {
    BinEntry *next, *end;
    BinBlock *first, *last;
} Bin;

typedef struct {
    Bin *bins; /* Row by row, and then the wide bin. */
    uint32_t columns, rows;
    Arena *arena;
    bool failed;
} Binner;

/* A primitive that spans many tiles is listed once, in the wide bin, as its entry and then a Rect of tiles. That keeps
 * memory in proportion to the number of primitives. */
static inline Bin *bins_wide(const Binner *binner) { return &binner->bins[binner->columns * binner->rows]; }

/* False, with `failed` set, when memory runs out. */
bool bins_start(Binner *binner, Arena *arena, uint32_t width, uint32_t height);
bool bins_extend(Binner *binner, Bin *bin);
void bins_add_to_tiles(Binner *binner, BinEntry entry, Rect tiles);

static inline void bins_add(Binner *binner, Bin *bin, BinEntry entry) {
    if (LIKELY(bin->next != bin->end) || bins_extend(binner, bin)) *bin->next++ = entry;
}

typedef struct {
    const BinEntry *next, *end;
    const BinBlock *block;
    const Bin *bin;
    bool is_wide;
} BinCursor;

/* Reads one tile's entries from several binners, in order. */
typedef struct {
    BinCursor *cursors; /* Room for two for each binner. */
    uint32_t count;
    int32_t column, row;
} BinReader;

void bins_open(BinReader *reader, const Binner *binner);
/* Copies out up to `room` entries, and returns how many. */
uint32_t bins_read(BinReader *reader, BinEntry *entries, uint32_t room);
