/* The memory that each worker thread has to itself. */
#pragma once
#include "ir/stage.h"
#include "kernels/block_cache.h"
#include "kernels/executor.h"
#include "render/resource.h"

/* Small compute thread groups run side by side in one batch, so a worker holds the group-shared memory of several. */
enum { WORKER_SHARED_BYTES = 2 * IR_MAX_SHARED_BYTES };

/* A range of a tile's fragment list, in which all fragments belong to one draw. */
typedef struct {
    const RecordedDraw *draw;
    uint32_t first, end;
    bool has_perspective;
} FragmentRun;

/* How many passes can be in flight, including the current one. */
enum { MOST_PASSES = 32 };

/* What a worker has binned for one pass. The other workers read this too, when they draw the pass's tiles. */
typedef struct {
    _Alignas(CACHE_LINE) uint64_t pass_number;
    Binner *binners;                  /* One for each layer of the targets. A binner gets its bins at its first use. */
    _Alignas(CACHE_LINE) Arena arena; /* Holds the shaded vertices and the bins. */
} WorkerBins;

typedef struct {
    PieceGeometry geometry;
    _Alignas(CACHE_LINE) Tile tile;
    FragmentRun runs[TILE_PRIMITIVES];
    Executor executor;
    uint32_t register_capacity, plane_capacity;
    ARRAY_OF(uint8_t) emitted; /* A geometry shader's vertices, before those of culled triangles are left out. */

    WorkerBins bins[MOST_PASSES]; /* Indexed by the pass's number, modulo their count. */
    uint64_t last_binned_pass;    /* The pass whose bins have the worker's spare memory. */
    uint32_t used_bins;           /* A bit for each of `bins` that holds memory. */
    atomic_uint held_tile; /* In a pass whose tiles are shaded in order: 1 more than the worker's tile, or else 0. */

    _Alignas(CACHE_LINE) uint8_t shared[WORKER_SHARED_BYTES + CACHE_LINE]; /* Group-shared memory. */
    LookupTally lookup_tallies[LOOKUP_TALLIES];
    KeptLookup kept_lookup;
    BlockCache block_cache;
} Worker;

/* Allocates a worker's memory. Returns null when memory runs out. */
Worker *worker_create(void);
void worker_destroy(Worker *worker);

/* These two make room for a program's registers or a tile's planes. They return false when memory runs out. */
bool worker_reserve_registers(Worker *worker, uint32_t count);
bool worker_reserve_planes(Worker *worker, uint32_t count);

/* Returns the worker's bins for a pass, after giving them the memory of its bins for passes that have been drawn. */
WorkerBins *worker_switch_bins(const Renderer *renderer, Worker *worker, uint64_t pass_number);
/* Frees the memory of all the worker's bins. No pass may be in flight. */
void worker_free_bins(Worker *worker);

/* Marks the renderer as lost if a program that the worker has just run was stopped for looping without end. */
void worker_check_for_endless_shader(Renderer *renderer, Worker *worker);
