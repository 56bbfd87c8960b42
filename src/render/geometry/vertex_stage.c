/* The geometry pipeline's vertex stage. It keeps all of the vertex shader's outputs, for the next stage to read. */
#include "render/geometry/geometry_pipeline.h"

/* Sizes a task of the vertex stage, and allocates its mesh. The task comes with its mesh's `corners` set, and with
 * `instances` as the most that it may take. The caller writes the draw's indices into the mesh afterwards. */
static void plan_vertices(const GeometryStage *stage, StageTask *task, StageAllocator *allocator) {
    StageMesh *mesh = &task->mesh;
    mesh->stride = output_stride(stage->shader);
    uint32_t most = MAX(MIN(PIECE_PRIMITIVES, TASK_BYTES / mesh->stride) / mesh->corners, 1);
    task->instances = CLAMP(most / task->count, 1, task->instances);
    task->count = MIN(task->count, most);
    task->lanes = task->count * task->instances * mesh->corners;

    mesh->vertices = stage_allocate(allocator, task->lanes, mesh->stride);
    mesh->indices = stage_allocate(allocator, task->lanes, sizeof *mesh->indices);
    mesh->ids = stage_allocate(allocator, task->lanes / mesh->corners, sizeof *mesh->ids);
}

static void run_vertices(const GeometryStage *stage, StageTask *task, Worker *worker) {
    Renderer *renderer = stage->renderer;
    PieceGeometry *geometry = &worker->geometry;
    StageMesh *mesh = &task->mesh;
    RecordedDraw draw = stage->draw;
    draw.indices = mesh->indices;
    if (!worker_reserve_registers(worker, draw.vertex.program->register_count)) {
        renderer_note_lost_work(renderer);
        return;
    }

    /* Each index is assembled as a point. That works for any number of corners, and shades a shared vertex once. */
    Piece piece = {&draw, 0, task->count * mesh->corners, task->first_instance, task->instances};
    renderer->kernels->assemble(geometry, &piece);
    assert(geometry->vertex_count <= task->lanes);
    geometry->vertices = mesh->vertices;
    worker->executor.draw = &draw;
    renderer->kernels->shade_vertices(&worker->executor);
    worker->executor.draw = NULL;
    worker_check_for_endless_shader(renderer, worker);

    /* Replace the draw's indices with those of the shaded vertices. A point's corner is a byte offset, which is divided
     * by the stride. The reciprocal does that exactly for multiples of the stride. */
    uint64_t reciprocal = DIVIDE_UP((uint64_t)1 << 32, mesh->stride);
    for (size_t i = 0; i < task->lanes; i++) mesh->indices[i] = (uint32_t)(geometry->corners[3 * i] * reciprocal >> 32);

    for (uint32_t instance = 0; instance < task->instances; instance++)
        for (uint32_t i = 0; i < task->count; i++) mesh->ids[instance * task->count + i] = task->first + i;
    mesh->vertex_count = geometry->vertex_count;
    mesh->counts[0] = task->count * task->instances;
}

const GeometryStageKind vertex_stage_kind = {.plan = plan_vertices, .run = run_vertices};
