/* Loads a tile from a render target or a depth buffer, stores it back, and clears it. An image has its pixels in rows,
 * while a tile has a plane for each 32-bit word of a pixel, in blocks and quads (see tile.h). */
#include "kernels/simd/raster/pixel.h"

enum { MOST_WORDS = 4 };

/* How pixels move between an image and a tile. STREAM is a store that bypasses the caches. */
typedef enum { LOAD, STORE, STREAM } PlaneTransfer;

/* Returns the index in a plane of the first pixel of row y, which must be even. */
ALWAYS_INLINE uint32_t row_pixel_index(uint32_t y) { return y / 4 * BLOCKS_ACROSS * BLOCK_PIXELS + y % 4 * 4; }

/* Turns two full rows of 32-bit pixels into one row of quads. quads_to_rows is the reverse. */
ALWAYS_INLINE void rows_to_quads(uint32_t *quads, const void *upper, const void *lower) {
    UNROLL for (uint32_t x = 0; x < TILE_SIZE; x += LANES) {
        VUint a = v_load((const uint8_t *)upper + 4 * x), b = v_load((const uint8_t *)lower + 4 * x);
        Quad left[QUADS], right[QUADS];
        v_split(V_SHUFFLE(a, b, 0, 1, 4, 5), left);
        v_split(V_SHUFFLE(a, b, 2, 3, 6, 7), right);
        UNROLL for (uint32_t block = 0; block < QUADS; block++) {
            quad_store(quads + (x / 4 + block) * BLOCK_PIXELS, left[block]);
            quad_store(quads + (x / 4 + block) * BLOCK_PIXELS + 4, right[block]);
        }
    }
}

ALWAYS_INLINE void quads_to_rows(const uint32_t *quads, void *upper, void *lower, bool streams) {
    UNROLL for (uint32_t x = 0; x < TILE_SIZE; x += LANES) {
        VUint left, right;
        EACH_QUAD_IS(left, false, block, quad_load(quads + (x / 4 + block) * BLOCK_PIXELS));
        EACH_QUAD_IS(right, false, block, quad_load(quads + (x / 4 + block) * BLOCK_PIXELS + 4));
        (streams ? v_stream : v_store)((uint8_t *)upper + 4 * x, V_SHUFFLE(left, right, 0, 1, 4, 5));
        (streams ? v_stream : v_store)((uint8_t *)lower + 4 * x, V_SHUFFLE(left, right, 2, 3, 6, 7));
    }
}

/* For pixels of two or four words, converts between 16-byte chunks of the image and one vector for each plane. */
ALWAYS_INLINE void regroup(VUint v[MOST_WORDS], uint32_t words, bool loads) {
    VUint first = v[0], second = v[1];
    if (words == MOST_WORDS) {
        v_transpose(v);
    } else {
        v[0] = loads ? V_SHUFFLE(first, second, 0, 2, 4, 6) : V_SHUFFLE(first, second, 0, 4, 1, 5);
        v[1] = loads ? V_SHUFFLE(first, second, 1, 3, 5, 7) : V_SHUFFLE(first, second, 2, 6, 3, 7);
    }
}

/* Loads or stores one vector of pixels of two or four words. It starts `first` pixels into the block whose upper left
 * pixel is at `origin` in the image. */
ALWAYS_INLINE void move_wide_vector(uint32_t *planes, uint8_t *origin, size_t pitch, uint32_t first, uint32_t words,
                                    PlaneTransfer transfer) {
    VUint v[MOST_WORDS];
    uint8_t *chunks[MOST_WORDS][QUADS];
    UNROLL for (uint32_t i = 0; i < MOST_WORDS; i++) {
        if (i >= words) continue;
        Quad quads[QUADS];
        UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) {
            VInt pixel = v_int((int32_t)(first + 4 * quad + i * MOST_WORDS / words));
            chunks[i][quad] =
                origin + (size_t)pixel_index_y(pixel)[0] * pitch + (size_t)pixel_index_x(pixel)[0] * 4 * words;
            if (transfer == LOAD) quads[quad] = quad_load(chunks[i][quad]);
        }
        v[i] = transfer == LOAD ? v_join(quads) : v_load(planes + i * TILE_PIXELS + first);
    }

    regroup(v, words, transfer == LOAD);
    UNROLL for (uint32_t i = 0; i < MOST_WORDS; i++) {
        if (i >= words) continue;
        Quad quads[QUADS];
        v_split(v[i], quads);
        if (transfer == LOAD) v_store(planes + i * TILE_PIXELS + first, v[i]);
        UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) {
            if (transfer == STREAM) quad_stream(chunks[i][quad], quads[quad]);
            if (transfer == STORE) quad_store(chunks[i][quad], quads[quad]);
        }
    }
}

ALWAYS_INLINE uint32_t move_wide_blocks(uint32_t *planes, const TileRegion *region, uint32_t words,
                                        PlaneTransfer transfer) {
    const size_t pitch = region->pitch;
    uint32_t y = 0;
    for (uint8_t *row = region->origin; y + 4 <= region->height; y += 4, row += 4 * pitch)
        for (uint32_t block = 0; block < BLOCKS_ACROSS; block++)
            UNROLL for (uint32_t first = 0; first < BLOCK_PIXELS; first += LANES) {
                move_wide_vector(planes + row_pixel_index(y) + block * BLOCK_PIXELS, row + block * 16 * words, pitch,
                                 first, words, transfer);
            }
    return y;
}

/* Moves the whole rows of blocks of an image whose pixels have 8 or 16 bytes. Returns how many rows of pixels it moved,
 * which is 0 for other images. */
ALWAYS_INLINE uint32_t move_wide_rows(uint32_t *planes, const TileRegion *region, PlaneTransfer transfer) {
    if (region->width < TILE_SIZE) return 0;
    if (region->pixel_bytes == 8) return move_wide_blocks(planes, region, 2, transfer);
    return region->pixel_bytes == 16 ? move_wide_blocks(planes, region, 4, transfer) : 0;
}

/* Two rows for each plane. Pixels that don't have 4, 8 or 16 bytes, and those at an image's edge, are copied one by one
 * through this buffer. */
typedef uint32_t Staging[MOST_WORDS][2][TILE_SIZE];

ALWAYS_INLINE void move_row_of(Staging staging, uint32_t half, uint8_t *restrict row, uint32_t width, uint32_t bytes,
                               bool loads) {
    for (uint32_t x = 0; x < width; x++) {
        UNROLL for (uint32_t word = 0; word < MOST_WORDS; word++) {
            if (4 * word >= bytes) continue;
            uint32_t value = loads ? 0 : staging[word][half][x];
            uint8_t *pixel = row + x * bytes + 4 * word;
            if (loads) {
                memcpy(&value, pixel, MIN(bytes, 4));
                staging[word][half][x] = value;
            } else {
                memcpy(pixel, &value, MIN(bytes, 4));
            }
        }
    }
}

ALWAYS_INLINE void move_rows(Staging staging, const TileRegion *region, uint32_t y, bool loads) {
    for (uint32_t half = 0; half < 2 && y + half < region->height; half++) {
        uint8_t *row = region->origin + (y + half) * region->pitch;
        switch (region->pixel_bytes) {
        case 1: move_row_of(staging, half, row, region->width, 1, loads); break;
        case 2: move_row_of(staging, half, row, region->width, 2, loads); break;
        case 3: move_row_of(staging, half, row, region->width, 3, loads); break;
        case 4: move_row_of(staging, half, row, region->width, 4, loads); break;
        case 8: move_row_of(staging, half, row, region->width, 8, loads); break;
        case 12: move_row_of(staging, half, row, region->width, 12, loads); break;
        default: move_row_of(staging, half, row, region->width, 16, loads);
        }
    }
}

/* Returns how many of the region's rows rows_to_quads and quads_to_rows can move directly. */
ALWAYS_INLINE uint32_t plain_rows(const TileRegion *region) {
    return region->pixel_bytes == 4 && region->width == TILE_SIZE ? region->height & ~1u : 0;
}

void PER_ISA(load_planes)(uint32_t *planes, const TileRegion *region) {
    const uint8_t *row = region->origin;
    size_t pitch = region->pitch;
    uint32_t y = move_wide_rows(planes, region, LOAD);
    for (uint32_t end = plain_rows(region); y < end; y += 2)
        rows_to_quads(planes + row_pixel_index(y), row + y * pitch, row + (y + 1) * pitch);

    for (Staging staging = {0}; y < region->height; y += 2) {
        move_rows(staging, region, y, true);
        for (uint32_t word = 0; 4 * word < region->pixel_bytes; word++)
            rows_to_quads(planes + word * TILE_PIXELS + row_pixel_index(y), staging[word][0], staging[word][1]);
    }
}

/* Stores the rows that can go straight to the image without a Staging buffer, and returns how many. */
ALWAYS_INLINE uint32_t store_whole_rows(uint32_t *planes, const TileRegion *region, PlaneTransfer transfer) {
    uint8_t *row = region->origin;
    size_t pitch = region->pitch;
    uint32_t y = move_wide_rows(planes, region, transfer);
    for (uint32_t end = plain_rows(region); y < end; y += 2)
        quads_to_rows(planes + row_pixel_index(y), row + y * pitch, row + (y + 1) * pitch, transfer == STREAM);
    if (transfer == STREAM) v_finish_streaming();
    return y;
}

void PER_ISA(store_planes)(uint32_t *planes, const TileRegion *region) {
    /* Streaming stores need aligned addresses, and pay only when they fill whole cache lines. */
    bool streams = region->skips_caches && !(((uintptr_t)region->origin | region->pitch) % CACHE_LINE);
    uint32_t y = streams ? store_whole_rows(planes, region, STREAM) : store_whole_rows(planes, region, STORE);
    for (Staging staging; y < region->height; y += 2) {
        for (uint32_t word = 0; 4 * word < region->pixel_bytes; word++)
            quads_to_rows(planes + word * TILE_PIXELS + row_pixel_index(y), staging[word][0], staging[word][1], false);
        move_rows(staging, region, y, false);
    }
}

void PER_ISA(fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits) {
    VUint *vectors = (VUint *)plane;
    if (rect.left <= 0 && rect.top <= 0 && rect.right >= TILE_SIZE && rect.bottom >= TILE_SIZE) {
        for (uint32_t i = 0; i < TILE_PIXELS / LANES; i++)
            vectors[i] = bits == UINT32_MAX ? v_uint(value) : (vectors[i] & ~bits) | (value & bits);
        return;
    }
    for (int32_t i = 0; i < TILE_PIXELS / LANES; i++) {
        VInt x = pixel_index_x(V_LANE_NUMBERS + i * LANES), y = pixel_index_y(V_LANE_NUMBERS + i * LANES);
        VInt is_inside = (x >= rect.left) & (x < rect.right) & (y >= rect.top) & (y < rect.bottom);
        vectors[i] = v_choose_bits(is_inside & (int32_t)bits, v_uint(value), vectors[i]);
    }
}
