/* The renderer's way into the kernels. A KernelTable holds the entry points that are compiled for one instruction set,
 * and an Executor holds one worker's state while it runs a program. */
#pragma once
#include "kernels/scratch.h"
#include "kernels/tile.h"

enum {
    BATCH_QUADS = BATCH / 4,
    PIECE_PRIMITIVES = 2048,
    PIECE_VERTICES = 3 * PIECE_PRIMITIVES,
    PIECE_BYTES = INT16_MAX * VERTEX_STEP, /* How far apart the corners of a BinEntry can lie. */
    VERTEX_CACHE = UINT16_MAX + 1,         /* The entries of the post-transform vertex cache. */
};

/* A bit for each lane of a batch. */
typedef union {
    uint64_t words[BATCH / 64];
    uint16_t blocks[BATCH / 16];
    uint8_t bytes[BATCH / 8];
} LaneSet;

/* How a vector's lanes lie on a picture: as the quads of a pixel shader, or in the rows of a thread group that is 8 or
 * more wide. The macros take a lane's number, or a vector of them. */
typedef enum { IN_QUADS, IN_ROWS_OF_8, IN_ONE_ROW, LANE_ORDERS } LaneOrder;
#define X_OF_LANE(order, lane) \
    ((order) == IN_QUADS ? ((lane) & 1) + ((lane) >> 1 & 2) : (lane) & ((order) == IN_ROWS_OF_8 ? 7 : 15))
#define Y_OF_LANE(order, lane) \
    ((order) == IN_QUADS ? ((lane) >> 1 & 1) + ((lane) >> 2 & 2) : (lane) >> ((order) == IN_ROWS_OF_8 ? 3 : 4))

/* A worker's count of how a lookup in machine code fares: see jit/speculation.h. */
typedef struct {
    uint32_t tries; /* Since the last miss. */
    uint32_t debt;
} LookupTally;
enum { LOOKUP_TALLIES = 256 };

/* A worker's room for a lookup whose mip levels may serve again: see a SAMPLE step's `lod_number`. */
typedef struct {
    _Alignas(CACHE_LINE) uint8_t lookup[10 * BATCH * sizeof(uint32_t)];
    uint32_t vectors;
    const uint8_t *registers; /* Of its batch, since several may take turns. */
} KeptLookup;

/* A piece is the part of a draw that one worker takes from indices to bins: a range of its primitives, in one or more
 * instances. */
typedef struct {
    const RecordedDraw *draw;
    uint32_t first_primitive, primitive_count, first_instance, instance_count;
} Piece;

/* A piece on its way through primitive assembly and the vertex shader. The arrays have a batch of spare room at their
 * ends, so that kernels can always work in whole vectors. */
typedef struct {
    _Alignas(CACHE_LINE) uint32_t vertex_ids[PIECE_VERTICES + BATCH];
    uint32_t instance_ids[PIECE_VERTICES + BATCH];
    /* Three corners for each primitive, in the order of a BinEntry's, as byte offsets into `vertices`. */
    uint32_t corners[3 * (PIECE_PRIMITIVES + BATCH)];
    float clip_position[4][PIECE_VERTICES + BATCH], clip_distances[MAX_CLIP_DISTANCES][PIECE_VERTICES + BATCH];
    uint32_t indices[PIECE_VERTICES + BATCH];
    uint16_t cache[VERTEX_CACHE];
    uint8_t *vertices; /* The shaded vertices. */
    uint32_t vertex_count, primitive_count;
    uint32_t batch_start; /* The vertex in lane 0 of the running batch. */
} PieceGeometry;

/* The x in the ScreenPosition of a vertex that needs clipping. The y then holds the vertex's clip codes. */
#define NEEDS_CLIPPING INT32_MIN

/* How regular a batch of pixels is. The more regular, the less the kernels look up for each quad. */
typedef enum {
    BATCH_OF_QUADS,         /* Each quad may lie anywhere and belong to any primitive. */
    BATCH_OF_BLOCKS,        /* The batch is full, and each four quads are one block of one primitive. */
    BATCH_OF_ONE_PRIMITIVE, /* The batch is full of whole blocks that all belong to one primitive. */
} BatchShape;

/* The pixels that a pixel program is running on, quad by quad. */
typedef struct {
    /* Where each quad's first pixel lies in the tile. */
    _Alignas(CACHE_LINE) uint32_t pixel_indices[BATCH_QUADS];
    float x[BATCH_QUADS], y[BATCH_QUADS];
    uint32_t primitives[BATCH_QUADS]; /* Byte offsets into the tile's `primitives`. */
    LaneSet coverage[MAX_SAMPLES];
    bool has_perspective; /* If false, w is 1 in every primitive. */
    BatchShape shape;
} PixelBatch;

/* Two more kinds of BARRIER, which the renderer puts around an access to a UAV that must wait for its turn. */
enum { BARRIER_AWAIT_TURN = 1 << 8, BARRIER_END_TURN = 1 << 9 };

struct Executor {
    uint8_t *registers;
    const uint32_t *uniforms;
    uint32_t vectors; /* A bit for each vector of the batch that has an active lane. */

    LaneSet active; /* The execution mask: the lanes that control flow has not switched off. */
    LaneSet tested; /* What the latest KERNEL_TEST step found to be true. */
    const BoundProgram *bound;
    const RecordedDraw *draw;
    PieceGeometry *geometry;
    Tile *tile;
    struct BlockCache *block_cache;
    LookupTally *lookup_tallies;
    KeptLookup *kept_lookup;
    const uint8_t *missed_group; /* These two are the arguments of speculation_handle_miss. */
    uint32_t missed_lookup;
    uint32_t lod_number; /* That of the last lookup that the batch kept, or 0. */
    PixelBatch pixels;
    uint64_t passed_samples; /* The worker's share of an occlusion query. */
    int32_t steps_left;      /* How many more steps the batch may run in loops before it asks the watchdog. */
    bool loops_forever;      /* Some batch has run out of time, and was stopped. */
    uint64_t deadline;       /* The thread's processor time at which the batch is stopped, or 0 if not yet set. */
    const Piece *pieces;     /* All pieces of the tile's pass, indexed by a BinEntry tag's top bits. */
    const Scratch *scratch;
    uint32_t first_lane; /* The number of the batch's lane 0 among all lanes that use the scratch. */
    bool has_turn;       /* The batch is making an ordered access, so no other worker changes that UAV atomically. */
    const KernelStep *after_barrier; /* Where a batch that waits at a barrier will go on. */
    /* The state of each open IF or LOOP, by its depth. This member must stay last, because batches that can be
     * suspended start with a copy of all that comes before it. */
    struct {
        LaneSet waiting;    /* In an IF, the lanes of the other branch. In a LOOP, those that have left it. */
        LaneSet continuing; /* The lanes that have skipped to the LOOP's next round. */
    } brackets[IR_MAX_NESTING];
};

/* The entry points of one instruction set, in the order in which a draw passes through them. */
typedef struct {
    /* The lists of kernels for program_compile. Each list, and the list of lists, ends with zeros. */
    const KernelVariant *const *variant_lists;

    /* Primitive assembly: lists the piece's vertices and the corners of its primitives. */
    KERNEL_ABI void (*assemble)(PieceGeometry *geometry, const Piece *piece);
    /* Runs the vertex program. The geometry's `vertices` must have room for a multiple of MAX_LANES vertices. */
    KERNEL_ABI void (*shade_vertices)(Executor *executor);
    /* Culls, clips and bins a piece's primitives. `tag` is the first primitive's BinEntry tag. */
    KERNEL_ABI void (*bin)(const PieceGeometry *geometry, const RecordedDraw *draw, Binner *binner, uint32_t tag);

    /* Rasterizes up to RASTER_GROUP primitives, and adds the fragments that pass the early tests to the tile's list. It
     * writes the tile's next free primitives, and the caller then adds to primitive_count. */
    KERNEL_ABI void (*rasterize)(Tile *tile, const DrawSetup *setup, const BinEntry *entries, uint32_t count);
    /* Runs the pixel program on a range of the tile's fragments, which all belong to the executor's draw. */
    KERNEL_ABI void (*shade_fragments)(Executor *executor, uint32_t first, uint32_t end);
    KERNEL_ABI void (*load_planes)(uint32_t *planes, const TileRegion *region);
    KERNEL_ABI void (*store_planes)(uint32_t *planes, const TileRegion *region);
    /* Clears: inside a rectangle of the tile, copies `bits` of `value` to each pixel of a plane. */
    KERNEL_ABI void (*fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits);

    /* Runs a compute, geometry, hull or domain program on the executor's Scratch, one batch after another. */
    KERNEL_ABI void (*run_lanes)(Executor *executor, const BoundProgram *bound, uint32_t lanes);
    /* Runs the executor's bound program on the first `lanes` lanes of one batch, up to its end or to a barrier. */
    KERNEL_ABI void (*run_program)(Executor *executor, uint32_t lanes);
} KernelTable;

/* The watchdog stops shaders that loop without end. A loop subtracts its length from the executor's `steps_left` in
 * each round, and calls watchdog_allows_more when none are left. That function grants WATCHDOG_STEPS more, or sets
 * `loops_forever` and returns false, and then the batch must end. */
enum { WATCHDOG_STEPS = 1 << 18 };
KERNEL_ABI bool watchdog_allows_more(Executor *executor);

/* Returns the kernels for the instruction set that the settings name. */
const KernelTable *kernels_choose(void);
