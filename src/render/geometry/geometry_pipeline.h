/* The geometry pipeline serves draws that have a hull, domain or geometry shader, or stream output.
 *
 * Each stage turns meshes into meshes. The recording thread cuts a stage's input into tasks, and the workers run one
 * round of tasks at a time. The recording thread waits for the round, and feeds its output through the later stages
 * before it plans the next. That keeps the primitives in order, and bounds memory however much the shaders amplify.
 *
 * The last stage's meshes go to stream output, and are then drawn as ordinary lists (see pass_through.c). Usually the
 * recording thread need not see those meshes. Their round is then deferred: nothing waits for it but the binning of
 * their draws, which are recorded for as many primitives as there can be. */
#pragma once
#include "render/geometry/primitive_assembler.h"
#include "render/geometry/tessellator.h"
#include "render/link/pipeline.h"

/* About how much of its stage's memory one task should take. */
enum { TASK_BYTES = 256 << 10 };

/* The vertices and the primitives or patches that one task puts out. */
typedef struct {
    uint8_t *vertices; /* A vertex has four words for each of the shader's output slots. */
    uint32_t vertex_count, stride;
    uint32_t *indices; /* `corners` for each primitive. Stream 0's primitives come first, then stream 1's, and so on. */
    uint32_t corners, counts[IR_MAX_STREAMS]; /* `counts` has the number of primitives in each stream. */
    uint32_t *ids;                            /* Each primitive's SV_PrimitiveID. Null after the geometry stage. */

    /* Only after the hull stage: each patch's constants, and its tessellation factors. */
    uint8_t *constants;
    uint32_t constant_stride;
    PatchTessellation *tessellations;
} StageMesh;

/* The part of a stage's work that one worker does at a time. */
typedef struct StageTask {
    const StageMesh *from;             /* The input. The vertex stage has none. */
    uint32_t first, count;             /* The range of the input: primitives, patches or geometry shader invocations. */
    uint32_t lanes;                    /* The number of shader invocations. */
    uint32_t *rows[ROW_GROUP], *marks; /* The scratch's rows and a geometry shader's marks (see kernels/scratch.h). */
    uint32_t first_instance, instances; /* Only for the vertex stage. */
    uint32_t most_primitives;
    uint32_t *final_count; /* In a deferred round, where the number of primitives goes. */
    StageMesh mesh;        /* The output. */
} StageTask;

/* Hands out the bytes of a StageMemory. It goes on counting past `size`, which shows that a task did not fit. */
typedef struct {
    uint8_t *bytes;
    size_t used, size;
} StageAllocator;

/* Allocates an array, with room for kernels to read whole vectors. Returns null if it does not fit. */
static inline void *stage_allocate(StageAllocator *allocator, size_t count, size_t size) {
    size_t start = allocator->used;
    allocator->used += ALIGN_UP(ALIGN_UP(count, MAX_LANES) * size, CACHE_LINE);
    return allocator->used <= allocator->size ? allocator->bytes + start : NULL;
}

typedef struct GeometryStage GeometryStage;

/* What differs between the stages. */
typedef struct {
    /* Returns how many inputs a mesh has for this stage, in the units of a task's `count`. */
    uint32_t (*count_inputs)(const GeometryStage *stage, const StageMesh *mesh);
    /* On the recording thread: reduces the task's `count` to a good size, and allocates its memory. */
    void (*plan)(const GeometryStage *stage, StageTask *task, StageAllocator *allocator);
    /* On a worker: fills the task's mesh. If it fails, the mesh is left with no primitives. */
    void (*run)(const GeometryStage *stage, StageTask *task, Worker *worker);
} GeometryStageKind;

extern const GeometryStageKind vertex_stage_kind, hull_stage_kind, domain_stage_kind, geometry_stage_kind;

/* One stage of one draw. */
struct GeometryStage {
    const GeometryStageKind *kind;
    Renderer *renderer;
    RenderShader *shader;
    const IrLayout *hull_layout; /* The hull shader's declarations, which control the tessellator. */
    BoundProgram bound[2];       /* Indexed by MAIN_PROGRAM and PATCH_PROGRAM. */
    RecordedDraw draw;           /* The vertex stage has this instead of `bound`. */
    StageMemory *memory;
    StageTask *tasks; /* The tasks of the current round, which the workers run together. */
    uint32_t task_count;
    bool is_deferred;
    bool culls; /* See geometry_stage.c. */
};

/* Returns the size in bytes of one of the shader's output vertices. */
static inline uint32_t output_stride(const RenderShader *shader) { return MAX(shader->slot_count, 1) * VERTEX_STEP; }

/* Returns the number of vertices in each primitive that a geometry shader or the tessellator puts out. */
static inline uint32_t output_corners(const IrLayout *layout) { return CLAMP(layout->output_primitive, 1, 3); }

bool geometry_pipeline_draw(Renderer *renderer, RenderState *state, const RenderDraw *call,
                            PrimitiveAssembler assembler);

/* geometry_stage.c: whether the last stage may leave out the triangles that lie beside the view volume. */
bool geometry_stage_may_cull(const GeometryStage *stage, const RenderState *state);

/* stage_tasks.c */

/* Allocates the scratch's rows from ROW_PRIMITIVE up to `end_row`, for the task's lanes. */
void task_allocate_rows(StageTask *task, StageAllocator *allocator, uint32_t end_row);
/* Fills the rows that tell each lane its primitive and its invocation. Each input primitive has `each` invocations, and
 * lane 0 is the invocation numbered `first` among all those of the input mesh. */
void task_number_lanes(StageTask *task, uint32_t first, uint32_t lanes, uint32_t each);
/* Points the scratch at the task's rows, its output, and its input from the primitive `first` on. */
void task_fill_scratch(Scratch *scratch, const StageTask *task, uint32_t first);
/* Runs a stage's program for `lanes` invocations. Returns false if the program did not run to its end. */
bool stage_run_program(const GeometryStage *stage, const BoundProgram *bound, Worker *worker, const Scratch *scratch,
                       uint32_t lanes);

/* Send the meshes of the last stage's current tasks to stream output and to the rasterizer, respectively. */
bool stream_output_write(const GeometryStage *stage, const RenderStages *stages);
bool pass_through_draw(const GeometryStage *stage, RenderState *state);
/* Whether pass_through_draw must read the meshes, to sort their primitives by layer and viewport. */
bool pass_through_sorts(const GeometryStage *stage, RenderState *state);
