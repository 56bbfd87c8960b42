/* The geometry pipeline's hull stage and domain stage. The hull stage ends by rounding each patch's tessellation
 * factors, which tells how many points the patch will have. The domain stage starts by running the tessellator. */
#include "render/geometry/geometry_pipeline.h"

static uint32_t count_patches(const GeometryStage *stage, const StageMesh *mesh) {
    (void)stage;
    return mesh->counts[0];
}

/* A hull shader without a control point phase passes its input's control points on unchanged. */
static bool has_control_point_phase(const GeometryStage *stage) {
    return stage->shader->program.code.count && stage->hull_layout->output_points;
}

static void plan_hull(const GeometryStage *stage, StageTask *task, StageAllocator *allocator) {
    uint32_t points = has_control_point_phase(stage) ? stage->hull_layout->output_points : 0;
    uint32_t constant_stride = MAX(stage->shader->patch_slot_count, 1) * VERTEX_STEP;
    uint32_t patch_bytes = points * output_stride(stage->shader) + constant_stride;
    task->count = MIN(task->count, MAX(TASK_BYTES / patch_bytes, BATCH));
    task->lanes = task->count * MAX(points, 1);

    const StageMesh *from = task->from;
    StageMesh *mesh = &task->mesh;
    if (points) {
        *mesh = (StageMesh){.vertex_count = task->lanes, .stride = output_stride(stage->shader), .corners = points};
        mesh->vertices = stage_allocate(allocator, task->lanes, mesh->stride);
        mesh->indices = stage_allocate(allocator, task->lanes, sizeof *mesh->indices);
    } else {
        *mesh = (StageMesh){.vertices = from->vertices,
                            .vertex_count = from->vertex_count,
                            .stride = from->stride,
                            .indices = from->indices + (size_t)task->first * from->corners,
                            .corners = from->corners};
    }

    mesh->ids = from->ids + task->first;
    mesh->constant_stride = constant_stride;
    mesh->constants = stage_allocate(allocator, task->count, constant_stride);
    mesh->tessellations = stage_allocate(allocator, task->count, sizeof *mesh->tessellations);
    task_allocate_rows(task, allocator, ROW_DOMAIN_POINT);
}

/* Takes each patch's tessellation factors from its constants. A factor that the shader does not write is 0. */
static void read_factors(const GeometryStage *stage, const StageMesh *mesh, uint32_t count) {
    int words[TESSELLATION_FACTORS];
    for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++)
        words[i] = shader_find_role(stage->shader, 0, IR_ROLE_EDGE_FACTOR + i);

    for (size_t patch = 0; patch < count; patch++) {
        const float *constants = (const float *)(mesh->constants + patch * mesh->constant_stride);
        float factors[TESSELLATION_FACTORS];
        for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++)
            factors[i] = (uint32_t)words[i] < 4 * stage->shader->patch_slot_count ? constants[words[i]] : 0;
        tessellation_prepare(&mesh->tessellations[patch], stage->hull_layout, factors);
    }
}

static void run_hull(const GeometryStage *stage, StageTask *task, Worker *worker) {
    StageMesh *mesh = &task->mesh;
    Scratch scratch;
    task_fill_scratch(&scratch, task, task->first);
    scratch_set_buffer(&scratch, SCRATCH_CONSTANTS, mesh->constants, task->count, mesh->constant_stride);

    /* The control point phase has a lane for each output point. */
    if (has_control_point_phase(stage)) {
        task_number_lanes(task, task->first * mesh->corners, task->lanes, mesh->corners);
        for (uint32_t i = 0; i < task->lanes; i++) mesh->indices[i] = i;
        if (!stage_run_program(stage, &stage->bound[MAIN_PROGRAM], worker, &scratch, task->lanes)) return;
    }

    /* The patch constant phase has a lane for each patch. */
    task_number_lanes(task, task->first, task->count, 1);
    if (!stage_run_program(stage, &stage->bound[PATCH_PROGRAM], worker, &scratch, task->count)) return;
    read_factors(stage, mesh, task->count);
    mesh->counts[0] = task->count;
}

const GeometryStageKind hull_stage_kind = {count_patches, plan_hull, run_hull};

static void plan_domain(const GeometryStage *stage, StageTask *task, StageAllocator *allocator) {
    StageMesh *mesh = &task->mesh;
    mesh->stride = output_stride(stage->shader);
    mesh->corners = output_corners(stage->hull_layout);

    /* Beside its vertex, a point needs five rows of the scratch, and the indices and IDs of two triangles. */
    enum { POINT_BYTES = (5 + 2 * (3 + 1)) * sizeof(uint32_t) };
    uint32_t most_points = TASK_BYTES / (mesh->stride + POINT_BYTES);

    /* Take as many whole patches as fit, but at least one that has points. */
    const PatchTessellation *tessellations = task->from->tessellations + task->first;
    uint32_t patches = 0, points = 0;
    while (patches < task->count && (!points || points + tessellations[patches].point_count <= most_points))
        points += tessellations[patches++].point_count;
    task->count = patches;
    task->lanes = mesh->vertex_count = points;
    task->most_primitives = 2 * points;

    mesh->vertices = stage_allocate(allocator, points, mesh->stride);
    mesh->indices = stage_allocate(allocator, 2 * (size_t)points * mesh->corners, sizeof *mesh->indices);
    mesh->ids = stage_allocate(allocator, 2 * (size_t)points, sizeof *mesh->ids);
    task_allocate_rows(task, allocator, ROW_GROUP);
}

static void fill(uint32_t *words, uint32_t count, uint32_t value) {
    for (uint32_t i = 0; i < count; i++) words[i] = value;
}

/* Copies the previous patch's points and indices, which lie just before `pattern`. That is cheaper than tessellating
 * the same factors again. */
static void repeat_pattern(TessellationPattern pattern, uint32_t points, uint32_t indices) {
    memcpy(pattern.u, pattern.u - points, points * sizeof *pattern.u);
    memcpy(pattern.v, pattern.v - points, points * sizeof *pattern.v);

    const uint32_t *restrict earlier = pattern.indices - indices;
    for (uint32_t i = 0; i < indices; i++) pattern.indices[i] = earlier[i] + points;
}

/* Tessellates a task's patches. Writes the mesh's indices and IDs, and the Scratch rows that give each lane its domain
 * point and its patch. Returns the number of primitives. */
static uint32_t tessellate_patches(const GeometryStage *stage, const StageTask *task) {
    const StageMesh *from = task->from, *mesh = &task->mesh;
    uint32_t *const *rows = task->rows;
    uint32_t lane = 0, primitives = 0, indices = 0;
    const PatchTessellation *last = NULL;
    for (uint32_t patch = 0; patch < task->count; patch++) {
        const PatchTessellation *tessellation = &from->tessellations[task->first + patch];
        uint32_t points = tessellation->point_count, id = from->ids[task->first + patch];
        if (!points) continue;

        TessellationPattern pattern = {.u = (float *)rows[ROW_DOMAIN_POINT] + lane,
                                       .v = (float *)rows[ROW_DOMAIN_POINT + 1] + lane,
                                       .indices = mesh->indices + (size_t)primitives * mesh->corners,
                                       .first_vertex = lane};
        if (last && !memcmp(last, tessellation, sizeof *last))
            repeat_pattern(pattern, points, indices);
        else
            indices = tessellate(tessellation, stage->hull_layout, pattern);
        last = tessellation;

        fill(rows[ROW_PRIMITIVE] + lane, points, patch);
        fill(rows[ROW_PRIMITIVE_ID] + lane, points, id);
        fill(mesh->ids + primitives, indices / mesh->corners, id);
        lane += points;
        primitives += indices / mesh->corners;
    }
    assert(lane == task->lanes && primitives <= 2 * lane);
    return primitives;
}

static void run_domain(const GeometryStage *stage, StageTask *task, Worker *worker) {
    uint32_t primitives = tessellate_patches(stage, task);

    const StageMesh *from = task->from;
    Scratch scratch;
    task_fill_scratch(&scratch, task, task->first);
    scratch_set_buffer(&scratch, SCRATCH_CONSTANTS, from->constants + (size_t)task->first * from->constant_stride,
                       task->count, from->constant_stride);
    if (stage_run_program(stage, &stage->bound[MAIN_PROGRAM], worker, &scratch, task->lanes))
        task->mesh.counts[0] = primitives;
}

const GeometryStageKind domain_stage_kind = {count_patches, plan_domain, run_domain};
