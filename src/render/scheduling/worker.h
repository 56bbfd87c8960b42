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

typedef struct {
    PieceGeometry geometry;
    _Alignas(CACHE_LINE) Tile tile;
    FragmentRun runs[TILE_PRIMITIVES];
    Executor executor;
    uint32_t register_capacity, plane_capacity;

    /* What the worker has binned. The other workers read this too, when they draw the pass's tiles. */
    Arena arena;           /* Holds the shaded vertices and the bins. */
    Binner *binners;       /* One for each layer of the targets. A binner gets its bins at its first use. */
    atomic_uint held_tile; /* In a pass whose tiles are shaded in order: 1 more than the worker's tile, or else 0. */
    uint64_t binned_pass;  /* The number of the pass that the arena and the binners belong to. */

    _Alignas(CACHE_LINE) uint8_t shared[WORKER_SHARED_BYTES + CACHE_LINE]; /* Group-shared memory. */
    BlockCache block_cache;
} Worker;

/* Allocates a worker's memory. Returns null when memory runs out. */
Worker *worker_create(void);
void worker_destroy(Worker *worker);

/* These two make room for a program's registers or a tile's planes. They return false when memory runs out. */
bool worker_reserve_registers(Worker *worker, uint32_t count);
bool worker_reserve_planes(Worker *worker, uint32_t count);

/* Marks the renderer as lost if a program that the worker has just run was stopped for looping without end. */
void worker_check_for_endless_shader(Renderer *renderer, Worker *worker);
