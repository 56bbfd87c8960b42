/* The hull step and the domain step, which has the tessellator in it. */
#include "render/geometry/geometry_pipeline.h"

static uint32_t count_patches(const GeometryStage *step, const StageMesh *mesh) {
    (void)step;
    return mesh->counts[0];
}

static bool has_point_program(const GeometryStage *step) {
    return step->shader->program.code.count && step->tessellator->output_points;
}

static void plan_hull(const GeometryStage *step, StageTask *task, Carver *carver) {
    const StageMesh *from = task->from;
    StageMesh *mesh = &task->mesh;
    uint32_t points = has_point_program(step) ? step->tessellator->output_points : 0;
    uint32_t constant_stride = MAX(step->shader->patch_slot_count, 1) * VERTEX_STEP;
    uint32_t patch_bytes = points * shader_stride(step->shader) + constant_stride;
    task->count = MIN(task->count, MAX(TASK_BYTES / patch_bytes, BATCH));
    task->lanes = task->count * MAX(points, 1);
    if (points) {
        *mesh = (StageMesh){.vertex_count = task->lanes, .stride = shader_stride(step->shader), .corners = points};
        mesh->vertices = carve(carver, task->lanes, mesh->stride);
        mesh->indices = carve(carver, task->lanes, sizeof *mesh->indices);
    } else {
        *mesh = (StageMesh){from->vertices, from->vertex_count, from->stride,
                            from->indices + (size_t)task->first * from->corners, .corners = from->corners};
    }
    mesh->ids = from->ids + task->first;
    mesh->constant_stride = constant_stride;
    mesh->constants = carve(carver, task->count, constant_stride);
    mesh->tessellations = carve(carver, task->count, sizeof *mesh->tessellations);
    task_carve_rows(task, carver, ROW_DOMAIN_POINT);
}

static void read_factors(const GeometryStage *step, const StageMesh *mesh, uint32_t count) {
    int words[TESSELLATION_FACTORS];
    for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++)
        words[i] = shader_find_role(step->shader, 0, IR_ROLE_EDGE_FACTOR + i);
    for (size_t patch = 0; patch < count; patch++) {
        const float *constants = (const float *)(mesh->constants + patch * mesh->constant_stride);
        float factors[TESSELLATION_FACTORS];
        for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++)
            factors[i] = (uint32_t)words[i] < 4 * step->shader->patch_slot_count ? constants[words[i]] : 0;
        tessellation_prepare(&mesh->tessellations[patch], step->tessellator, factors);
    }
}

static void run_hull(const GeometryStage *step, StageTask *task, Worker *worker) {
    StageMesh *mesh = &task->mesh;
    Scratch scratch;
    task_fill_scratch(&scratch, task, task->first);
    scratch_set_buffer(&scratch, SCRATCH_CONSTANTS, mesh->constants, task->count, mesh->constant_stride);
    if (has_point_program(step)) {
        task_number_lanes(task, task->first * mesh->corners, task->lanes, mesh->corners);
        for (uint32_t i = 0; i < task->lanes; i++) mesh->indices[i] = i;
        if (!step_run_program(step, &step->bound[0], worker, &scratch, task->lanes)) return;
    }
    task_number_lanes(task, task->first, task->count, 1);
    if (!step_run_program(step, &step->bound[1], worker, &scratch, task->count)) return;
    read_factors(step, mesh, task->count);
    mesh->counts[0] = task->count;
}

const GeometryStageKind hull_step = {count_patches, plan_hull, run_hull};

static void plan_domain(const GeometryStage *step, StageTask *task, Carver *carver) {
    enum { POINT_BYTES = 13 * sizeof(uint32_t) }; /* Its rows, and the indices and ids of two triangles. */
    const PatchTessellation *tessellations = task->from->tessellations + task->first;
    StageMesh *mesh = &task->mesh;
    mesh->stride = shader_stride(step->shader);
    mesh->corners = output_corners(step->tessellator);
    uint32_t most = TASK_BYTES / (mesh->stride + POINT_BYTES), count = 0;
    for (task->lanes = 0;
         count < task->count && (!task->lanes || task->lanes + tessellations[count].point_count <= most); count++)
        task->lanes += tessellations[count].point_count;
    task->count = count;
    mesh->vertex_count = task->lanes;
    mesh->vertices = carve(carver, task->lanes, mesh->stride);
    mesh->indices = carve(carver, 2 * (size_t)task->lanes * mesh->corners, sizeof *mesh->indices);
    mesh->ids = carve(carver, 2 * (size_t)task->lanes, sizeof *mesh->ids);
    task_carve_rows(task, carver, ROW_GROUP);
}

static void fill(uint32_t *words, uint32_t count, uint32_t value) {
    for (uint32_t i = 0; i < count; i++) words[i] = value;
}

/* The pattern before this one is the same. */
static void repeat_pattern(TessellationPattern pattern, uint32_t points, uint32_t indices) {
    memcpy(pattern.u, pattern.u - points, points * sizeof *pattern.u);
    memcpy(pattern.v, pattern.v - points, points * sizeof *pattern.v);
    const uint32_t *restrict earlier = pattern.indices - indices;
    for (uint32_t i = 0; i < indices; i++) pattern.indices[i] = earlier[i] + points;
}

static void run_domain(const GeometryStage *step, StageTask *task, Worker *worker) {
    const StageMesh *from = task->from;
    StageMesh *mesh = &task->mesh;
    uint32_t lane = 0, primitives = 0, indices = 0, *const *rows = task->rows;
    const PatchTessellation *last = NULL;
    for (uint32_t patch = 0; patch < task->count; patch++) {
        const PatchTessellation *tessellation = &from->tessellations[task->first + patch];
        uint32_t points = tessellation->point_count, id = from->ids[task->first + patch];
        if (!points) continue;
        TessellationPattern pattern = {(float *)rows[ROW_DOMAIN_POINT] + lane,
                                       (float *)rows[ROW_DOMAIN_POINT + 1] + lane,
                                       mesh->indices + (size_t)primitives * mesh->corners, lane};
        if (last && !memcmp(last, tessellation, sizeof *last))
            repeat_pattern(pattern, points, indices);
        else
            indices = tessellate(last = tessellation, step->tessellator, pattern);
        fill(rows[ROW_PRIMITIVE] + lane, points, patch);
        fill(rows[ROW_PRIMITIVE_ID] + lane, points, id);
        fill(mesh->ids + primitives, indices / mesh->corners, id);
        lane += points;
        primitives += indices / mesh->corners;
    }
    Scratch scratch;
    task_fill_scratch(&scratch, task, task->first);
    scratch_set_buffer(&scratch, SCRATCH_CONSTANTS, from->constants + (size_t)task->first * from->constant_stride,
                       task->count, from->constant_stride);
    if (step_run_program(step, step->bound, worker, &scratch, task->lanes)) mesh->counts[0] = primitives;
}

const GeometryStageKind domain_step = {count_patches, plan_domain, run_domain};
