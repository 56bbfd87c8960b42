/* The vertex step and the geometry step. */
#include "render/geometry/geometry_pipeline.h"

/* The task comes with its corners and the most instances that it may take, and gets its indices once it is planned. */
static void plan_vertices(const GeometryStage *step, StageTask *task, Carver *carver) {
    StageMesh *mesh = &task->mesh;
    mesh->stride = shader_stride(step->shader);
    uint32_t most = MAX(MIN(PIECE_PRIMITIVES, TASK_BYTES / mesh->stride) / mesh->corners, 1);
    task->instances = CLAMP(most / task->count, 1, task->instances);
    task->count = MIN(task->count, most);
    task->lanes = task->count * task->instances * mesh->corners;
    mesh->vertices = carve(carver, task->lanes, mesh->stride);
    mesh->indices = carve(carver, task->lanes, sizeof *mesh->indices);
    mesh->ids = carve(carver, task->lanes / mesh->corners, sizeof *mesh->ids);
}

/* Each index is shaded as a point, which finds the vertices that primitives share. */
static void run_vertices(const GeometryStage *step, StageTask *task, Worker *worker) {
    Renderer *renderer = step->renderer;
    PieceGeometry *geometry = &worker->geometry;
    StageMesh *mesh = &task->mesh;
    RecordedDraw draw = step->draw;
    draw.indices = mesh->indices;
    if (!worker_reserve_registers(worker, draw.vertex.program)) {
        renderer_note_lost_work(renderer);
        return;
    }
    renderer->kernels->assemble(geometry,
                                &(Piece){&draw, 0, task->count * mesh->corners, task->first_instance, task->instances});
    geometry->vertices = mesh->vertices;
    worker->executor.draw = &draw;
    renderer->kernels->shade_vertices(&worker->executor);
    worker->executor.draw = NULL;
    worker_check_for_endless_shader(renderer, worker);

    uint64_t reciprocal = DIVIDE_UP((uint64_t)1 << 32, mesh->stride); /* Exact for multiples of the stride. */
    for (size_t i = 0; i < task->lanes; i++) mesh->indices[i] = (uint32_t)(geometry->corners[3 * i] * reciprocal >> 32);
    mesh->vertex_count = geometry->vertex_count;
    for (uint32_t instance = 0; instance < task->instances; instance++)
        for (uint32_t i = 0; i < task->count; i++) mesh->ids[instance * task->count + i] = task->first + i;
    mesh->counts[0] = task->count * task->instances;
}

const GeometryStageKind vertex_step = {NULL, plan_vertices, run_vertices};

static uint32_t instances_of(const GeometryStage *step) { return MAX(step->shader->layout.instances, 1); }

static uint32_t count_invocations(const GeometryStage *step, const StageMesh *mesh) {
    return mesh->counts[0] * instances_of(step);
}

static void plan_geometry(const GeometryStage *step, StageTask *task, Carver *carver) {
    enum { MOST_BYTES = 8 * TASK_BYTES };
    StageMesh *mesh = &task->mesh;
    uint32_t most_vertices = step->shader->layout.output_points;
    mesh->stride = shader_stride(step->shader);
    mesh->corners = output_corners(&step->shader->layout);
    uint32_t lane_bytes = MAX(most_vertices, 1) * (mesh->stride + (1 + mesh->corners) * (uint32_t)sizeof(uint32_t));
    uint32_t lanes = MAX(TASK_BYTES / lane_bytes / BATCH * BATCH, MIN(BATCH, MOST_BYTES / lane_bytes));
    task->lanes = task->count = MIN(task->count, lanes);
    mesh->vertex_count = task->lanes * most_vertices;
    mesh->vertices = carve(carver, mesh->vertex_count, mesh->stride);
    mesh->indices = carve(carver, (size_t)mesh->vertex_count * mesh->corners, sizeof *mesh->indices);
    task->marks = carve(carver, mesh->vertex_count, sizeof *task->marks);
    task_carve_rows(task, carver, ROW_DOMAIN_POINT);
}

/* Lists the primitives of one stream's strips, and returns a bit for each stream that has vertices. Only points can go
 * to several streams, so a strip's vertices stand together. */
ALWAYS_INLINE uint32_t list_primitives(StageTask *task, uint32_t **end, uint32_t stream, uint32_t most_vertices,
                                       uint32_t corners) {
    uint32_t streams = 0, *next = *end;
    for (uint32_t first = 0; first < task->mesh.vertex_count; first += most_vertices) {
        for (uint32_t vertex = first, length = 0; vertex < first + most_vertices && task->marks[vertex]; vertex++) {
            uint32_t mark = task->marks[vertex];
            streams |= 1u << (mark & MARK_STREAM);
            length = (mark & MARK_STREAM) != stream ? 0 : mark & MARK_CONTINUES ? length + 1 : 1;
            if (length < corners) continue;
            uint32_t is_swapped = corners == 3 && length % 2 == 0;
            *next++ = vertex + 1 - corners;
            if (corners == 3) *next++ = vertex - 1 + is_swapped;
            if (corners > 1) *next++ = vertex - is_swapped;
        }
    }
    task->mesh.counts[stream] = (uint32_t)(next - *end) / corners;
    *end = next;
    return streams;
}

static void run_geometry(const GeometryStage *step, StageTask *task, Worker *worker) {
    const StageMesh *mesh = &task->mesh;
    uint32_t most_vertices = step->shader->layout.output_points, *end = mesh->indices;
    Scratch scratch;
    task_number_lanes(task, task->first, task->lanes, instances_of(step));
    task_fill_scratch(&scratch, task, task->first / instances_of(step));
    scratch_set_buffer(&scratch, SCRATCH_MARKS, task->marks, mesh->vertex_count, sizeof *task->marks);
    memset(task->marks, 0, mesh->vertex_count * sizeof *task->marks);
    if (!step_run_program(step, step->bound, worker, &scratch, task->lanes)) return;
    for (uint32_t stream = 0, streams = 1; streams >> stream; stream++)
        streams = mesh->corners == 3 ? list_primitives(task, &end, stream, most_vertices, 3)
                                     : list_primitives(task, &end, stream, most_vertices, mesh->corners);
}

const GeometryStageKind geometry_step = {count_invocations, plan_geometry, run_geometry};
