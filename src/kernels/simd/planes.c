/* Between an image's rows and a tile's planes. */
#include "kernels/simd/pixel.h"

enum { MOST_WORDS = 4 };

/* The place of the first pixel in a row of quads. */
ALWAYS_INLINE uint32_t row_place(uint32_t y) { return y / 4 * BLOCKS_ACROSS * BLOCK_PIXELS + y % 4 * 4; }

/* These two move two whole rows of 32-bit pixels. */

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

ALWAYS_INLINE void quads_to_rows(const uint32_t *quads, void *upper, void *lower) {
    UNROLL for (uint32_t x = 0; x < TILE_SIZE; x += LANES) {
        VUint left, right;
        EACH_QUAD_IS(left, false, block, quad_load(quads + (x / 4 + block) * BLOCK_PIXELS));
        EACH_QUAD_IS(right, false, block, quad_load(quads + (x / 4 + block) * BLOCK_PIXELS + 4));
        v_store((uint8_t *)upper + 4 * x, V_SHUFFLE(left, right, 0, 1, 4, 5));
        v_store((uint8_t *)lower + 4 * x, V_SHUFFLE(left, right, 2, 3, 6, 7));
    }
}

/* Other sizes of pixel, and rows that the image cuts short, go through one row of words for each plane. */
typedef uint32_t Staging[MOST_WORDS][2][TILE_SIZE];

ALWAYS_INLINE void move_row_of(Staging staging, uint32_t half, uint8_t *restrict row, uint32_t width, uint32_t bytes,
                               bool loads) {
    for (uint32_t x = 0; x < width; x++) {
        UNROLL for (uint32_t word = 0; word < MOST_WORDS; word++) {
            if (4 * word >= bytes) continue;
            uint32_t value = loads ? 0 : staging[word][half][x];
            uint8_t *pixel = row + x * bytes + 4 * word;
            memcpy(loads ? (void *)&value : pixel, loads ? (void *)pixel : &value, MIN(bytes, 4));
            if (loads) staging[word][half][x] = value;
        }
    }
}

ALWAYS_INLINE void move_rows(Staging staging, const TileWindow *window, uint32_t y, bool loads) {
    for (uint32_t half = 0; half < 2 && y + half < window->height; half++) {
        uint8_t *row = window->corner + (y + half) * window->pitch;
        switch (window->pixel_bytes) {
        case 1: move_row_of(staging, half, row, window->width, 1, loads); break;
        case 2: move_row_of(staging, half, row, window->width, 2, loads); break;
        case 3: move_row_of(staging, half, row, window->width, 3, loads); break;
        case 4: move_row_of(staging, half, row, window->width, 4, loads); break;
        case 8: move_row_of(staging, half, row, window->width, 8, loads); break;
        case 12: move_row_of(staging, half, row, window->width, 12, loads); break;
        default: move_row_of(staging, half, row, window->width, 16, loads);
        }
    }
}

/* How many of the window's rows need no staging. */
ALWAYS_INLINE uint32_t plain_rows(const TileWindow *window) {
    return window->pixel_bytes == 4 && window->width == TILE_SIZE ? window->height & ~1u : 0;
}

void PER_ISA(load_planes)(uint32_t *planes, const TileWindow *window) {
    const uint8_t *row = window->corner;
    size_t pitch = window->pitch;
    uint32_t y = 0;
    for (uint32_t end = plain_rows(window); y < end; y += 2)
        rows_to_quads(planes + row_place(y), row + y * pitch, row + (y + 1) * pitch);
    for (Staging staging = {0}; y < window->height; y += 2) {
        move_rows(staging, window, y, true);
        for (uint32_t word = 0; 4 * word < window->pixel_bytes; word++)
            rows_to_quads(planes + word * TILE_PIXELS + row_place(y), staging[word][0], staging[word][1]);
    }
}

void PER_ISA(store_planes)(const uint32_t *planes, const TileWindow *window) {
    uint8_t *row = window->corner;
    size_t pitch = window->pitch;
    uint32_t y = 0;
    for (uint32_t end = plain_rows(window); y < end; y += 2)
        quads_to_rows(planes + row_place(y), row + y * pitch, row + (y + 1) * pitch);
    for (Staging staging; y < window->height; y += 2) {
        for (uint32_t word = 0; 4 * word < window->pixel_bytes; word++)
            quads_to_rows(planes + word * TILE_PIXELS + row_place(y), staging[word][0], staging[word][1]);
        move_rows(staging, window, y, false);
    }
}

void PER_ISA(fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits) {
    VUint *vectors = (VUint *)plane;
    if (bits == UINT32_MAX && rect.left <= 0 && rect.top <= 0 && rect.right >= TILE_SIZE && rect.bottom >= TILE_SIZE) {
        for (uint32_t i = 0; i < TILE_PIXELS / LANES; i++) vectors[i] = v_uint(value);
        return;
    }
    for (int32_t i = 0; i < TILE_PIXELS / LANES; i++) {
        VInt x = x_of_places(V_LANE_NUMBERS + i * LANES), y = y_of_places(V_LANE_NUMBERS + i * LANES);
        VInt is_inside = (x >= rect.left) & (x < rect.right) & (y >= rect.top) & (y < rect.bottom);
        vectors[i] = v_choose_bits(is_inside & (int32_t)bits, v_uint(value), vectors[i]);
    }
}
