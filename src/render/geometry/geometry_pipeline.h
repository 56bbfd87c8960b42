/* Draws with a hull, domain or geometry shader, or with stream output. Each stage is a step that turns meshes into
 * meshes, a round of tasks at a time, on all cores. The recording thread plans each round and waits for it, so it knows
 * how much came out: that keeps the order of primitives, and bounds memory however much the shaders amplify. The last
 * step's meshes go to stream output, and are drawn as ordinary lists by a vertex shader that only passes them on. */
#pragma once
#include "render/link/pipeline.h"
#include "render/geometry/tessellator.h"
#include "render/geometry/primitive_assembler.h"

enum { TASK_BYTES = 256 << 10 }; /* What a task should take of its step's ring. */

typedef struct {
    uint8_t *vertices;
    uint32_t vertex_count, stride;
    uint32_t *indices; /* `corners` for each primitive, one stream after another. */
    uint32_t corners, counts[IR_MAX_STREAMS];
    uint32_t *ids; /* By primitive. A geometry shader's have none. */
    /* By patch, after the hull stage. */
    uint8_t *constants;
    uint32_t constant_stride;
    PatchTessellation *tessellations;
} StageMesh;

/* What one worker makes of a part of a mesh. */
typedef struct {
    const StageMesh *from;
    uint32_t first, count; /* In the units of the step. */
    uint32_t lanes;
    uint32_t *rows[ROW_GROUP], *marks;
    uint32_t first_instance, instances; /* In the vertex step. */
    StageMesh mesh;
} StageTask;

/* Hands out a ring's bytes. Once they have run out, it gives null. */
typedef struct {
    uint8_t *bytes;
    size_t used, size;
} Carver;

static inline void *carve(Carver *carver, size_t count, size_t size) {
    size_t start = carver->used;
    carver->used += ALIGN_UP(ALIGN_UP(count, 16) * size, CACHE_LINE); /* Kernels read whole vectors. */
    return carver->used <= carver->size ? carver->bytes + start : NULL;
}

typedef struct GeometryStage GeometryStage;

typedef struct {
    /* How many units a mesh has. */
    uint32_t (*count_units)(const GeometryStage *step, const StageMesh *mesh);
    /* Cuts the task's count to a good size, and finds its memory. */
    void (*plan)(const GeometryStage *step, StageTask *task, Carver *carver);
    void (*run)(const GeometryStage *step, StageTask *task, Worker *worker);
} GeometryStageKind;

extern const GeometryStageKind vertex_step, hull_step, domain_step, geometry_step;

struct GeometryStage {
    const GeometryStageKind *kind;
    Renderer *renderer;
    RenderShader *shader;
    const IrLayout *tessellator; /* The hull shader's. */
    BoundProgram bound[2];       /* The second is the patch program. */
    RecordedDraw draw;           /* For the vertex step. */
    StageMemory *ring;
    StageTask *tasks;
    uint32_t task_count;
};

static inline uint32_t shader_stride(const RenderShader *shader) { return MAX(shader->slot_count, 1) * VERTEX_STEP; }

static inline uint32_t output_corners(const IrLayout *layout) { return CLAMP(layout->output_primitive, 1, 3); }

/* The scratch for a task whose primitives start at `first` in the mesh before it. */
void task_fill_scratch(Scratch *scratch, const StageTask *task, uint32_t first);
/* Numbers the lanes of a task in which each primitive has `each`. The first lane is the `first` of the whole mesh. */
void task_number_lanes(StageTask *task, uint32_t first, uint32_t lanes, uint32_t each);
void task_carve_rows(StageTask *task, Carver *carver, uint32_t end_row);
/* False if the program could not run to its end. */
bool step_run_program(const GeometryStage *step, const BoundProgram *bound, Worker *worker, const Scratch *scratch,
                      uint32_t lanes);

bool chain_draw(Renderer *renderer, RenderState *state, const RenderDraw *call, PrimitiveAssembler unfolder);

/* These take a round of the last step. */
void stream_output_write(const GeometryStage *step, const RenderStages *stages);
bool relay_draw(const GeometryStage *step, RenderState *state);
