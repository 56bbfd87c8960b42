/* The renderer's private state, which front ends never see.
 *
 * The "recording thread" is whichever thread calls the renderer. Nearly all of this state is its alone. The workers
 * touch only their own Worker, the render passes and what those point to, and the atomic members. */
#pragma once
#include "base/cache.h"
#include "render/resources/buffer.h"
#include "render/resources/image.h"
#include "render/scheduling/pass.h"
#include "render/scheduling/shortage.h"
#include "render/scheduling/strands.h"
#include "render/scheduling/thread_pool.h"
#include "render/scheduling/worker.h"
#include <assert.h>

enum {
    DIRTY_ALL_CONSTANTS = ((1 << RENDER_ALL_STAGES) - 1) * RENDER_DIRTY_CONSTANTS,
    DIRTY_ALL_TEXTURES = ((1 << RENDER_ALL_STAGES) - 1) * RENDER_DIRTY_TEXTURES,
    BLIT_PIXEL_SHADERS = 5, /* For a 2D source, and for averaging 1, 2, 4 or 8 slices. */
    FRAMES_IN_FLIGHT = 3,
    GEOMETRY_STAGES = 4, /* Vertex, hull, domain and geometry. */
};

/* The memory of one stage of the geometry pipeline (see geometry_pipeline.h), which is kept from draw to draw. */
typedef struct {
    RenderBuffer *buffer; /* Holds the vertices and indices that the stage puts out. */
    size_t used;
    struct StageTask *tasks;
} StageMemory;

typedef struct Pipeline Pipeline;

/* What the last draw worked out from its state. The next draw reuses every part whose state has not changed. `setup`
 * and the programs' arrays lie in the current pass's arena. */
typedef struct {
    const RenderState *state;
    Framebuffer framebuffer;
    const Pipeline *pipeline;
    PrimitiveKind kind;      /* What is rasterized, which the fill mode may change. */
    bool has_triangles;      /* The topology is of triangles, whatever the fill mode. */
    uint32_t unorm_textures; /* A bit for each pixel shader texture whose values all lie in [0, 1]. */
    const DrawSetup *setup;
    BoundProgram programs[RENDER_STAGES];
    bool has_effect;   /* The draw can write something, or a query can count it. */
    bool notes_ranges; /* The draw reads a buffer that has `range_uses`. */
    bool must_finish;  /* The draw uses an image in the caller's memory, so it must be done before the call returns. */
} RecordingCache;

struct Renderer {
    ThreadPool pool;
    StrandSet strands; /* The workers share this. */
    const KernelTable *kernels;
    Worker *workers[MAX_THREADS];
    uint32_t worker_count;
    atomic_bool is_lost, has_left_work_out;
    bool is_lost_by_failures; /* See render_lose_on_failure. */
    size_t seen_memory_failures;
    BinReserve reserve;

    RenderPass *pass;                         /* The current pass, which is being recorded. */
    RenderPass *first_running, *last_running; /* The passes that have ended but are not yet retired, oldest first. */
    RenderPass *spare_passes;
    uint32_t pass_count;
    uint64_t frame_ends[FRAMES_IN_FLIGHT]; /* The last pass of each of the latest frames, oldest first. */
    size_t bytes_in_flight;                /* The memory that the running passes hold. */
    atomic_uint undrawn_passes; /* A bit for each pass whose bins are in use, by its number modulo MOST_PASSES. */
    JobSet last_ordered_job;    /* The last job that runs strands. */
    uint64_t finished_pass;     /* The number of the last retired pass. */

    StorageQueue old_storage;
    uint64_t last_image_version; /* See image_version. */

    uint32_t stale; /* RenderDirty bits for the parts of the cache that the next draw must work out again. */
    RecordingCache cache;
    Cache pipelines; /* From PipelineKeys to Pipelines. */
    size_t pipeline_budget;
    size_t released_shaders; /* Shaders released since their pipelines were last dropped. */

    uint32_t open_queries, open_statistics; /* How many queries are open, and how many of those gather statistics. */
    DrawCounters *counters;                 /* The current QueryInterval's counters (see query.c), or null. */
    uint64_t passed_samples, pixel_invocations, clipper_surplus; /* The totals of all retired passes' counters. */
    RenderStatistics statistics; /* The totals of all recorded work, except for what the workers count. */

    StageMemory stage_memories[GEOMETRY_STAGES];
    JobSet deferred_rounds;
    ARRAY_OF(uint32_t) sorting; /* Room for sorting primitives by layer and viewport. */

    RenderState *blit_state;
    RenderShader *blit_vertex_shader, *blit_pixel_shaders[BLIT_PIXEL_SHADERS];
};
