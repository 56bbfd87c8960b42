/* The geometry shader's stage. Each lane is one invocation, and has room for the most vertices that the shader may
 * emit. The shader leaves a mark for each vertex that it does emit, and the marks are then turned into primitives.
 *
 * A shader that chooses the layer or the viewport usually emits each triangle for several views, of which few see it.
 * Its vertices therefore go to memory of the worker's own, which stays in the cache, and only those of triangles that
 * may be seen are copied to the mesh. */
#include "render/geometry/geometry_pipeline.h"

static uint32_t instances_of(const GeometryStage *stage) { return MAX(stage->shader->layout.instances, 1); }

/* Whether the margin around the view volume is at least a pixel, which is more than rounding or an outline can cross.
 */
static bool has_wide_margin(const RenderViewport *viewport) {
    float side = MIN(viewport->width, viewport->height);
    return side == 0 || side / 2 * VIEW_MARGIN >= 1;
}

bool geometry_stage_may_cull(const GeometryStage *stage, const RenderState *state) {
    bool may_cull = shader_marks_sides(stage->shader) && !state->stages.stream_output &&
                    !stage->renderer->open_statistics && has_wide_margin(&state->raster.viewport);
    for (uint32_t i = 0; may_cull && i < RENDER_MAX_VIEWPORTS; i++)
        may_cull = has_wide_margin(&state->stages.viewports[i]);
    return may_cull;
}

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

/* Writes the indices of the primitive that ends with `vertex`, and returns their end. Every second triangle of a strip
 * has its last two corners swapped, so that all wind the same way. */
ALWAYS_INLINE uint32_t *list_corners(uint32_t *next, uint32_t vertex, uint32_t strip_length, uint32_t corners) {
    uint32_t is_swapped = corners == 3 && strip_length % 2 == 0;
    *next++ = vertex + 1 - corners;
    if (corners == 3) *next++ = vertex - 1 + is_swapped;
    if (corners > 1) *next++ = vertex - is_swapped;
    return next;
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
            if (strip_length >= corners) next = list_corners(next, vertex, strip_length, corners);
        }
    }

    task->mesh.counts[stream] = (uint32_t)(next - *end) / corners;
    *end = next;
    return streams;
}

/* Lists the triangles that are not wholly beyond one side of the view volume, and copies their vertices from `emitted`
 * to the mesh. */
static void keep_visible_triangles(StageTask *task, const uint8_t *emitted, uint32_t most_vertices) {
    StageMesh *mesh = &task->mesh;
    const uint32_t *marks = task->marks;
    const size_t stride = mesh->stride;
    uint32_t *next = mesh->indices, kept = 0;
    for (uint32_t first = 0; first < mesh->vertex_count; first += most_vertices) {
        uint32_t strip_length = 0, first_uncopied = first;
        for (uint32_t vertex = first; vertex < first + most_vertices && marks[vertex]; vertex++) {
            strip_length = marks[vertex] & MARK_CONTINUES ? strip_length + 1 : 1;
            if (strip_length < 3 || marks[vertex] & marks[vertex - 1] & marks[vertex - 2] & MARK_SIDES) continue;

            /* The triangle's first corners may be the last ones that were copied. */
            uint32_t start = MAX(first_uncopied, vertex - 2), count = vertex + 1 - start;
            memcpy(mesh->vertices + kept * stride, emitted + start * stride, count * stride);
            kept += count;
            first_uncopied = vertex + 1;
            next = list_corners(next, kept - 1, strip_length, 3);
        }
    }
    mesh->counts[0] = (uint32_t)(next - mesh->indices) / 3;
}

static void run_geometry(const GeometryStage *stage, StageTask *task, Worker *worker) {
    const StageMesh *mesh = &task->mesh;
    Scratch scratch;
    task_number_lanes(task, task->first, task->lanes, instances_of(stage));
    task_fill_scratch(&scratch, task, task->first / instances_of(stage));
    scratch_set_buffer(&scratch, SCRATCH_MARKS, task->marks, mesh->vertex_count, sizeof *task->marks);
    memset(task->marks, 0, mesh->vertex_count * sizeof *task->marks);
    bool culls = stage->culls && ARRAY_RESERVE(worker->emitted, (size_t)(mesh->vertex_count + 1) * mesh->stride);
    if (culls) scratch_set_buffer(&scratch, SCRATCH_OUTPUTS, worker->emitted.items, mesh->vertex_count, mesh->stride);
    if (!stage_run_program(stage, &stage->bound[MAIN_PROGRAM], worker, &scratch, task->lanes)) return;

    uint32_t most_vertices = stage->shader->layout.output_points, *end = mesh->indices;
    if (culls) {
        keep_visible_triangles(task, worker->emitted.items, most_vertices);
        return;
    }

    /* Listing stream 0 shows which later streams are in use. Triangles have a compiled copy of the loop. */
    for (uint32_t stream = 0, streams = 1; streams >> stream; stream++)
        streams = mesh->corners == 3 ? list_primitives(task, &end, stream, most_vertices, 3)
                                     : list_primitives(task, &end, stream, most_vertices, mesh->corners);
}

const GeometryStageKind geometry_stage_kind = {count_invocations, plan_geometry, run_geometry};
