/* One worker's state while it runs programs. */
#pragma once
#include "kernels/scratch.h"
#include "kernels/tile.h"

enum {
    BATCH_QUADS = BATCH / 4,
    PIECE_PRIMITIVES = 2048,
    PIECE_VERTICES = 3 * PIECE_PRIMITIVES,
    PIECE_BYTES = INT16_MAX * VERTEX_STEP, /* Of shaded vertices: as far as a bin entry can reach. */
    VERTEX_CACHE = 4096,
};

/* A bit for each lane of a batch. */
typedef union {
    uint64_t words[BATCH / 64];
    uint16_t blocks[BATCH / 16];
    uint8_t bytes[BATCH / 8];
} LaneSet;

/* A share of a draw that one worker takes from indices to bins: the same primitives of one or more instances. */
typedef struct {
    const RecordedDraw *draw;
    uint32_t first_primitive, primitive_count, first_instance, instance_count;
} Piece;

/* A piece on its way through the vertex stage. Arrays have room for a batch more than they hold. */
typedef struct {
    _Alignas(CACHE_LINE) uint32_t vertex_ids[PIECE_VERTICES + BATCH];
    uint32_t instance_ids[PIECE_VERTICES + BATCH];
    /* Three for each primitive, as in a BinEntry: byte offsets into `vertices`. */
    uint32_t corners[3 * (PIECE_PRIMITIVES + BATCH)];
    float clip_position[4][PIECE_VERTICES + BATCH], clip_distances[MAX_CLIP_DISTANCES][PIECE_VERTICES + BATCH];
    uint32_t indices[PIECE_VERTICES + BATCH];
    uint16_t cache[VERTEX_CACHE];
    uint8_t *vertices;
    uint32_t vertex_count, primitive_count;
    uint32_t batch_start; /* The vertex in lane 0. */
} PieceGeometry;

/* A vertex that needs clipping has this for x, and its clip codes for y. */
#define NEEDS_CLIPPING INT32_MIN

typedef enum {
    BATCH_OF_QUADS,
    BATCH_OF_BLOCKS,        /* It is full, and each four quads are one block of one primitive. */
    BATCH_OF_ONE_PRIMITIVE, /* The same, and the blocks share their primitive. */
} BatchShape;

typedef struct {
    _Alignas(CACHE_LINE) uint32_t places[BATCH_QUADS]; /* These three are of each quad's first pixel, in the tile. */
    float x[BATCH_QUADS], y[BATCH_QUADS];
    uint32_t primitives[BATCH_QUADS]; /* Byte offsets among the tile's. */
    LaneSet coverage[MAX_SAMPLES];
    bool has_perspective;
    BatchShape shape;
} PixelBatch;

struct Executor {
    uint8_t *registers;
    const uint32_t *uniforms;
    uint32_t vectors; /* A bit for each vector of the batch that has an active lane. */

    LaneSet active, tested;
    const BoundProgram *bound;
    const RecordedDraw *draw;
    PieceGeometry *geometry;
    Tile *tile;
    PixelBatch pixels;
    uint64_t passed_samples;
    int32_t steps_left;
    bool loops_forever;
    const Piece *pieces; /* Of the tile's pass. */
    const Scratch *scratch;
    uint32_t first_lane; /* Of the batch, among all that use the scratch. */
    const KernelStep *after_barrier;
    struct {
        LaneSet waiting; /* For an IF, the other half's lanes. For a LOOP, those that have left it. */
        LaneSet continuing;
    } brackets[IR_MAX_NESTING];
};

/* What is compiled once for each instruction set. */
typedef struct {
    const KernelVariant *const *variant_lists; /* Each list, and the list of them, ends with a null. */

    /* Lists the piece's vertices and the corners of its primitives. */
    KERNEL_ABI void (*assemble)(PieceGeometry *geometry, const Piece *piece);
    /* Fills `vertices`, which has room for a multiple of 16. */
    KERNEL_ABI void (*shade_vertices)(Executor *executor);
    /* Culls, clips and bins. `tag` is that of the first primitive. */
    KERNEL_ABI void (*bin)(const PieceGeometry *geometry, const RecordedDraw *draw, Binner *binner, uint32_t tag);

    /* Runs the early tests on up to RASTER_GROUP primitives, and adds their fragments. It writes the tile's next
     * primitives without counting them. */
    KERNEL_ABI void (*rasterize)(Tile *tile, const DrawSetup *setup, const BinEntry *entries, uint32_t count);
    KERNEL_ABI void (*shade_fragments)(Executor *executor, uint32_t first, uint32_t end);
    KERNEL_ABI void (*load_planes)(uint32_t *planes, const TileRegion *region);
    KERNEL_ABI void (*store_planes)(uint32_t *planes, const TileRegion *region);
    /* Sets the given bits inside a rectangle of the tile. */
    KERNEL_ABI void (*fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits);

    /* These run a program that uses the scratch. A group heeds barriers, and needs registers for each of its batches.
     */
    KERNEL_ABI void (*run_lanes)(Executor *executor, const BoundProgram *bound, uint32_t lanes);
    KERNEL_ABI void (*run_group)(Executor *executor, const BoundProgram *bound, uint32_t lanes);
} KernelTable;

/* For the instruction set that the settings name. */
const KernelTable *kernels_choose(void);
