/* The renderer's own state. Workers touch only their Worker, the passes and what those point to. */
#pragma once
#include "base/table.h"
#include "render/scheduling/pass.h"
#include "render/scheduling/thread_pool.h"

enum {
    DIRTY_ALL_CONSTANTS = 63 * RENDER_DIRTY_CONSTANTS,
    DIRTY_ALL_TEXTURES = 63 * RENDER_DIRTY_TEXTURES,
    BLIT_SHADERS = 5,
    CHAIN_STEPS = 4,
    WORKER_SHARED_BYTES = 2 * IR_MAX_SHARED_BYTES,
};

/* Some of a tile's fragments, all of one draw. */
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
    Arena arena;          /* Shaded vertices and bins. */
    Binner *binners;      /* By layer. Those that nothing has been drawn to have no bins. */
    uint64_t binned_pass; /* The pass that those two belong to. */
    _Alignas(CACHE_LINE) uint8_t shared[WORKER_SHARED_BYTES + CACHE_LINE];
} Worker;

/* The memory of a step of a chain. */
typedef struct {
    RenderBuffer *buffer;
    size_t used;
    void *tasks;
} StageMemory;

typedef struct Pipeline Pipeline;

/* What the last draw recorded, for the next to reuse. It lies in the current pass's arena. */
typedef struct {
    const RenderState *state;
    Framebuffer framebuffer;
    const Pipeline *pipeline;
    PrimitiveKind kind;
    bool has_triangles; /* However they are filled. */
    uint32_t unit_textures;
    const DrawSetup *setup;
    BoundProgram programs[RENDER_STAGES];
    bool has_effect;
    bool must_finish; /* It uses the caller's memory. */
} RecordingCache;

struct Renderer {
    ThreadPool pool;
    const KernelTable *kernels;
    Worker *workers[MAX_THREADS];
    uint32_t worker_count;
    atomic_bool is_lost, ran_out_of_memory;

    RenderPass *pass;                         /* Being recorded. */
    RenderPass *first_running, *last_running; /* Ended, and perhaps not done. */
    RenderPass *spare_passes;
    uint32_t pass_count;
    uint64_t finished_pass;
    StorageQueue old_storage;
    RenderImage *first_with_stand_in;
    size_t shadow_copy_bytes, shadow_copy_budget;

    bool has_halves; /* Some image has had more samples than a tile holds. */
    uint32_t stale;  /* RenderDirty: what must be recorded again although the state has not changed. */
    RecordingCache recorded;
    Table pipelines;
    size_t released_shaders;

    uint32_t open_queries;
    atomic_uint_least64_t *sample_counter; /* Two, of the draws since the last query began or ended, in this pass. */
    uint64_t passed_samples;               /* In all finished passes. */
    uint64_t shaded_pixels;                /* Likewise. */
    RenderStatistics statistics;           /* Of all that is recorded, but for pixels. */

    StageMemory rings[CHAIN_STEPS];
    ARRAY_OF(uint32_t) sorting;

    RenderState *blit_state;
    RenderShader *blit_shaders[1 + BLIT_SHADERS]; /* The vertex shader, then the pixel shaders. */
};

/* Logs it, and gives false. */
bool renderer_out_of_memory(const char *what);
/* For workers, which cannot tell the caller: the loss is logged when the pass is done. */
void renderer_note_lost_work(Renderer *renderer);

/* These give false when memory runs out. */
bool worker_reserve_registers(Worker *worker, const KernelProgram *program);
bool worker_reserve_planes(Worker *worker, uint32_t count);
/* Assembles and shades a piece into the worker's geometry, with vertices from `arena`. */
bool worker_shade_piece(Renderer *renderer, Worker *worker, const Piece *piece, Arena *arena);
/* To be called after programs have run. */
void worker_check_for_endless_shader(Renderer *renderer, Worker *worker);

/* Gives the counter for the next draw, or null when memory runs out. */
atomic_uint_least64_t *query_counter(Renderer *renderer, bool is_shaded);
