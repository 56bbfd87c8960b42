/* The geometry shader's stage. Each lane is one invocation, and has room for the most vertices that the shader may
 * emit. The shader leaves a mark for each vertex that it does emit, and the marks are then turned into primitives. */
#include "render/geometry/geometry_pipeline.h"

static uint32_t instances_of(const GeometryStage *stage) { return MAX(stage->shader->layout.instances, 1); }

static uint32_t count_invocations(const GeometryStage *stage, const StageMesh *mesh) {
    return mesh->counts[0] * instances_of(stage);
}

static void plan_geometry(const GeometryStage *stage, StageTask *task, StageAllocator *allocator) {
    StageMesh *mesh = &task->mesh;
    uint32_t most_vertices = stage->shader->layout.output_points;
    mesh->stride = output_stride(stage->shader);
    mesh->corners = output_corners(&stage->shader->layout);

    /* Each vertex also needs a mark and one primitive's indices. A task takes whole batches, and may exceed its usual
     * size up to MOST_BYTES to fill its first. */
    enum { MOST_BYTES = 8 * TASK_BYTES };
    uint32_t lane_bytes = MAX(most_vertices, 1) * (mesh->stride + (1 + mesh->corners) * (uint32_t)sizeof(uint32_t));
    uint32_t lanes = MAX(TASK_BYTES / lane_bytes / BATCH * BATCH, MIN(BATCH, MOST_BYTES / lane_bytes));
    task->lanes = task->count = MIN(task->count, lanes);

    mesh->vertex_count = task->lanes * most_vertices;
    task->most_primitives = task->lanes * (most_vertices - MIN(most_vertices, mesh->corners - 1));
    mesh->vertices = stage_allocate(allocator, mesh->vertex_count, mesh->stride);
    mesh->indices = stage_allocate(allocator, (size_t)mesh->vertex_count * mesh->corners, sizeof *mesh->indices);
    task->marks = stage_allocate(allocator, mesh->vertex_count, sizeof *task->marks);
    task_allocate_rows(task, allocator, ROW_DOMAIN_POINT);
}

/* Writes the indices of one stream's primitives at `*end`, and advances it. Returns a bit for each stream that has any
 * vertex. Only points can be emitted to several streams, so the vertices of a strip always follow each other. */
ALWAYS_INLINE uint32_t list_primitives(StageTask *task, uint32_t **end, uint32_t stream, uint32_t most_vertices,
                                       uint32_t corners) {
    uint32_t streams = 0, *next = *end;
    for (uint32_t first = 0; first < task->mesh.vertex_count; first += most_vertices) {
        uint32_t strip_length = 0;
        for (uint32_t vertex = first; vertex < first + most_vertices && task->marks[vertex]; vertex++) {
            uint32_t mark = task->marks[vertex];
            streams |= 1u << (mark & MARK_STREAM);
            if ((mark & MARK_STREAM) != stream)
                strip_length = 0;
            else
                strip_length = mark & MARK_CONTINUES ? strip_length + 1 : 1;
            if (strip_length < corners) continue;

            /* Every second triangle of a strip has its last two corners swapped, so that all wind the same way. */
            uint32_t is_swapped = corners == 3 && strip_length % 2 == 0;
            *next++ = vertex + 1 - corners;
            if (corners == 3) *next++ = vertex - 1 + is_swapped;
            if (corners > 1) *next++ = vertex - is_swapped;
        }
    }

    task->mesh.counts[stream] = (uint32_t)(next - *end) / corners;
    *end = next;
    return streams;
}

static void run_geometry(const GeometryStage *stage, StageTask *task, Worker *worker) {
    const StageMesh *mesh = &task->mesh;
    Scratch scratch;
    task_number_lanes(task, task->first, task->lanes, instances_of(stage));
    task_fill_scratch(&scratch, task, task->first / instances_of(stage));
    scratch_set_buffer(&scratch, SCRATCH_MARKS, task->marks, mesh->vertex_count, sizeof *task->marks);
    memset(task->marks, 0, mesh->vertex_count * sizeof *task->marks);
    if (!stage_run_program(stage, &stage->bound[MAIN_PROGRAM], worker, &scratch, task->lanes)) return;

    /* Listing stream 0 shows which later streams are in use. Triangles have a compiled copy of the loop. */
    uint32_t most_vertices = stage->shader->layout.output_points, *end = mesh->indices;
    for (uint32_t stream = 0, streams = 1; streams >> stream; stream++)
        streams = mesh->corners == 3 ? list_primitives(task, &end, stream, most_vertices, 3)
                                     : list_primitives(task, &end, stream, most_vertices, mesh->corners);
}

const GeometryStageKind geometry_stage_kind = {count_invocations, plan_geometry, run_geometry};
