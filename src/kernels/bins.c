/* Fills bins, and merges them again in draw order. bins.h describes the scheme. */
#include "kernels/bins.h"
#include <assert.h>

/* BinBlocks grow from FIRST_CAPACITY to LAST_CAPACITY entries, and with their headers fill whole cache lines.
 * Capacities are even so that an entry of the wide bin and its Rect stay in one block. A primitive goes to the wide bin
 * if it spans more than FEWEST_WIDE_TILES tiles and more than one in WIDE_SHARE of all tiles. */
enum { FIRST_CAPACITY = 6, LAST_CAPACITY = 126, FEWEST_WIDE_TILES = 16, WIDE_SHARE = 32 };
_Static_assert(sizeof(Rect) == sizeof(BinEntry), "a wide entry is two entries");

bool bins_start(Binner *binner, Arena *arena, uint32_t width, uint32_t height) {
    *binner = (Binner){.columns = DIVIDE_UP(width, TILE_SIZE), .rows = DIVIDE_UP(height, TILE_SIZE), .arena = arena};
    binner->bins = ARENA_NEW(arena, Bin, binner->columns * binner->rows + 1);
    binner->failed = !binner->bins;
    return binner->bins;
}

bool bins_extend(Binner *binner, Bin *bin) {
    assert(bin->next == bin->end);

    uint32_t capacity = bin->last ? MIN(2 * bin->last->capacity + 2, LAST_CAPACITY) : FIRST_CAPACITY;
    BinBlock *block = arena_allocate_raw(binner->arena, sizeof *block + capacity * sizeof(BinEntry), CACHE_LINE);
    if (!block) {
        binner->failed = true;
        return false;
    }
    block->next = NULL;
    block->capacity = capacity;
    if (bin->last)
        bin->last->next = block;
    else
        bin->first = block;
    bin->last = block;
    bin->next = block->entries;
    bin->end = block->entries + capacity;
    return true;
}

void bins_add_to_tiles(Binner *binner, BinEntry entry, Rect tiles) {
    uint32_t count = (uint32_t)((tiles.right - tiles.left) * (tiles.bottom - tiles.top));
    if (count > MAX(FEWEST_WIDE_TILES, binner->columns * binner->rows / WIDE_SHARE)) {
        Bin *bin = bins_wide(binner);
        if (bin->next == bin->end && !bins_extend(binner, bin)) return;
        *bin->next++ = entry;
        memcpy(bin->next++, &tiles, sizeof tiles);
        return;
    }
    for (int32_t row = tiles.top; row < tiles.bottom; row++)
        for (int32_t column = tiles.left; column < tiles.right; column++)
            bins_add(binner, &binner->bins[row * binner->columns + column], entry);
}

static bool enter_block(BinCursor *cursor, const BinBlock *block) {
    if (!block) return false;
    cursor->block = block;
    cursor->next = block->entries;
    cursor->end = block->next ? block->entries + block->capacity : cursor->bin->next;

    /* Prefetch the next block, which may lie anywhere in memory and is at least as long as this one. */
    for (uint32_t i = 0; block->next && i <= block->capacity; i += CACHE_LINE / sizeof(BinEntry))
        __builtin_prefetch((const BinEntry *)block->next + i);
    return true;
}

/* Advances the cursor until it points at an entry for the reader's tile. Returns false if the bin has none left. */
static bool settle(const BinReader *reader, BinCursor *cursor) {
    for (;; cursor->next += 2) {
        if (cursor->next == cursor->end && !enter_block(cursor, cursor->block->next)) return false;
        if (!cursor->is_wide) return true;
        Rect tiles;
        memcpy(&tiles, cursor->next + 1, sizeof tiles);
        if ((reader->column >= tiles.left) & (reader->column < tiles.right) & (reader->row >= tiles.top) &
            (reader->row < tiles.bottom))
            return true;
    }
}

static void open_bin(BinReader *reader, const Bin *bin, bool is_wide) {
    BinCursor *cursor = &reader->cursors[reader->count];
    cursor->bin = bin;
    cursor->is_wide = is_wide;
    if (enter_block(cursor, bin->first) && settle(reader, cursor)) reader->count++;
}

void bins_open(BinReader *reader, const Binner *binner) {
    open_bin(reader, &binner->bins[reader->row * binner->columns + reader->column], false);
    open_bin(reader, bins_wide(binner), true);
}

uint32_t bins_read(BinReader *reader, BinEntry *entries, uint32_t room) {
    uint32_t count = 0;
    while (reader->count && count < room) {
        /* Find the cursor with the lowest tag. Its entries can be copied up to `limit`, the second lowest. */
        BinCursor *cursor = reader->cursors;
        uint32_t limit = UINT32_MAX;
        for (BinCursor *other = cursor + 1; other < reader->cursors + reader->count; other++) {
            limit = MIN(limit, MAX(other->next->tag, cursor->next->tag));
            if (other->next->tag < cursor->next->tag) cursor = other;
        }

        if (cursor->is_wide) {
            entries[count++] = *cursor->next;
            cursor->next += 2;
        } else {
            const BinEntry *next = cursor->next, *end = next + MIN((size_t)(cursor->end - next), room - count);
            do {
                __builtin_prefetch(next->first);
                __builtin_prefetch(bin_corner(next, 2));
                entries[count++] = *next++;
            } while (next < end && next->tag <= limit);
            cursor->next = next;
        }

        if (!settle(reader, cursor)) *cursor = reader->cursors[--reader->count];
    }
    return count;
}
