/* What the hull, domain and geometry stages share: preparing a task's scratch, and running a program on it. */
#include "render/geometry/geometry_pipeline.h"

void task_allocate_rows(StageTask *task, StageAllocator *allocator, uint32_t end_row) {
    assert(end_row <= COUNT_OF(task->rows));
    for (uint32_t row = ROW_PRIMITIVE; row < end_row; row++)
        task->rows[row] = stage_allocate(allocator, task->lanes, sizeof(uint32_t));
}

void task_number_lanes(StageTask *task, uint32_t first, uint32_t lanes, uint32_t each) {
    assert(lanes <= task->lanes);
    const uint32_t *ids = task->from->ids + first / each;
    for (uint32_t lane = 0, primitive = 0, invocation = first % each; lane < lanes; lane++) {
        task->rows[ROW_PRIMITIVE][lane] = primitive;
        task->rows[ROW_PRIMITIVE_ID][lane] = ids[primitive];
        task->rows[ROW_INVOCATION][lane] = invocation;
        if (++invocation == each) {
            invocation = 0;
            primitive++;
        }
    }
}

void task_fill_scratch(Scratch *scratch, const StageTask *task, uint32_t first) {
    const StageMesh *from = task->from, *to = &task->mesh;
    for (uint32_t row = 0; row < COUNT_OF(task->rows); row++) scratch->rows[row] = task->rows[row];

    scratch_set_buffer(scratch, SCRATCH_INPUTS, from->vertices, from->vertex_count, from->stride);
    scratch_set_buffer(scratch, SCRATCH_CORNERS, from->indices + (size_t)first * from->corners, from->counts[0] - first,
                       from->corners * (uint32_t)sizeof *from->indices);
    scratch_set_buffer(scratch, SCRATCH_OUTPUTS, to->vertices, to->vertex_count, to->stride);
}

bool stage_run_program(const GeometryStage *stage, const BoundProgram *bound, Worker *worker, const Scratch *scratch,
                       uint32_t lanes) {
    Renderer *renderer = stage->renderer;
    if (!worker_reserve_registers(worker, bound->program->register_count)) {
        renderer_note_lost_work(renderer);
        return false;
    }

    worker->executor.scratch = scratch;
    renderer->kernels->run_lanes(&worker->executor, bound, lanes);
    worker->executor.scratch = NULL;
    worker_check_for_endless_shader(renderer, worker);
    return !render_is_lost(renderer);
}
