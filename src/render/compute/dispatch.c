/* Compute shaders. A dispatch is one job, whose items are runs of groups. Small groups share a batch. */
#include "render/recording/record.h"

enum { MOST_GROUPS_ACROSS = 65535, ITEMS_FOR_EACH_WORKER = 16 };
#define MOST_THREADS ((uint64_t)1 << 35)

typedef struct {
    Renderer *renderer;
    BoundProgram bound;
    uint32_t groups[3];
    uint64_t group_count;
    uint32_t threads, groups_in_batch, groups_in_item, shared_bytes;
    bool has_barriers;
    uint32_t *rows[SCRATCH_ROWS]; /* Those that are the same for every group. */
} Dispatch;

static void count_up(uint32_t place[3], const uint32_t size[3]) {
    for (uint32_t axis = 0; axis < 3 && ++place[axis] == size[axis]; axis++) place[axis] = 0;
}

static void fill_row(uint32_t *row, uint32_t count, uint32_t value) {
    if (row[0] == value && row[count - 1] == value) return;
    for (uint32_t i = 0; i < count; i++) row[i] = value;
}

static void run_groups(void *context, uint32_t item, uint32_t worker_index) {
    const Dispatch *dispatch = context;
    Renderer *renderer = dispatch->renderer;
    Worker *worker = renderer->workers[worker_index];
    const uint32_t *size = dispatch->groups, threads = dispatch->threads;
    KernelProgram needs = {.register_count = dispatch->bound.program->register_count *
                                             (dispatch->has_barriers ? DIVIDE_UP(threads, BATCH) : 1)};
    if (!worker_reserve_registers(worker, &needs)) {
        renderer_note_lost_work(renderer);
        return;
    }
    uint32_t group_rows[3][IR_MAX_GROUP_THREADS] = {0};
    Scratch scratch;
    memcpy((void *)scratch.rows, (const void *)dispatch->rows, sizeof scratch.rows);
    for (uint32_t axis = 0; axis < 3; axis++) scratch.rows[ROW_GROUP + axis] = group_rows[axis];
    scratch_set_buffer(&scratch, SCRATCH_SHARED, worker->shared, dispatch->groups_in_batch, dispatch->shared_bytes);
    worker->executor.scratch = &scratch;

    uint64_t next = (uint64_t)item * dispatch->groups_in_item,
             end = MIN(next + dispatch->groups_in_item, dispatch->group_count);
    uint32_t place[3] = {(uint32_t)(next % size[0]), (uint32_t)(next / size[0] % size[1]),
                         (uint32_t)(next / size[0] / size[1])};
    for (; next < end && !render_is_lost(renderer); next += dispatch->groups_in_batch) {
        uint32_t count = (uint32_t)MIN(end - next, dispatch->groups_in_batch);
        for (uint32_t group = 0; group < count; group++, count_up(place, size))
            for (uint32_t axis = 0; axis < 3; axis++)
                fill_row(group_rows[axis] + group * threads, threads, place[axis]);
        /* What an earlier group left would depend on the number of workers. */
        memset(worker->shared, 0, (size_t)dispatch->groups_in_batch * dispatch->shared_bytes);
        (dispatch->has_barriers ? renderer->kernels->run_group
                                : renderer->kernels->run_lanes)(&worker->executor, &dispatch->bound, count * threads);
        worker_check_for_endless_shader(renderer, worker);
    }
    worker->executor.scratch = NULL;
}

static bool number_threads(Dispatch *dispatch, Arena *arena, const IrLayout *layout) {
    uint32_t lanes = dispatch->groups_in_batch * dispatch->threads, place[3] = {0};
    for (uint32_t row = ROW_THREAD; row <= ROW_SHARED_OFFSET; row++)
        if (!(dispatch->rows[row] = ARENA_NEW(arena, uint32_t, ALIGN_UP(lanes, BATCH)))) return false;
    for (uint32_t group = 0, lane = 0; lane < lanes; group++) {
        for (uint32_t i = 0; i < dispatch->threads; i++, lane++, count_up(place, layout->threads)) {
            for (uint32_t axis = 0; axis < 3; axis++) dispatch->rows[ROW_THREAD + axis][lane] = place[axis];
            dispatch->rows[ROW_SHARED_OFFSET][lane] = group * dispatch->shared_bytes / 4;
        }
    }
    return true;
}

static bool record_dispatch(Renderer *renderer, const RenderState *state, Dispatch *dispatch) {
    RenderShader *shader = state->stages.compute;
    /* The job runs before the tiles of its pass, so the draws before it need a pass of their own. */
    if (renderer->pass->piece_count) pass_end(renderer);
    const Pipeline *pipeline = record_stage(renderer, state, shader, &dispatch->bound);
    if (!pipeline || !number_threads(dispatch, &renderer->pass->arena, &shader->layout)) return false;
    dispatch->has_barriers = pipeline->has_barriers;
    /* Long runs keep workers apart, even where groups side by side write to the same cache lines. */
    uint64_t groups = dispatch->group_count / ((uint64_t)ITEMS_FOR_EACH_WORKER * renderer->worker_count);
    dispatch->groups_in_item = (uint32_t)ALIGN_UP(MAX(groups, 1), dispatch->groups_in_batch);
    Dispatch *recorded = arena_duplicate(&renderer->pass->arena, dispatch, sizeof *dispatch);
    if (recorded)
        pool_submit(&renderer->pool, run_groups, recorded, 0,
                    (uint32_t)DIVIDE_UP(dispatch->group_count, dispatch->groups_in_item), false);
    return recorded;
}

bool render_dispatch(Renderer *renderer, RenderState *state, const uint32_t groups[3]) {
    if (!state->stages.compute || render_is_lost(renderer)) return true;
    const IrLayout *layout = &state->stages.compute->layout;
    Dispatch dispatch = {.renderer = renderer,
                         .group_count = 1,
                         .threads = layout_threads(layout),
                         .groups_in_batch = layout_groups_in_batch(layout),
                         .shared_bytes = ALIGN_UP(layout->shared_bytes, 4)};
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!groups[axis] || groups[axis] > MOST_GROUPS_ACROSS) return true;
        dispatch.group_count *= dispatch.groups[axis] = groups[axis];
    }
    if (dispatch.group_count * dispatch.threads > MOST_THREADS) {
        log_error("a dispatch of more than 2^35 threads is taken to run without end, so the device is lost");
        atomic_store(&renderer->is_lost, true);
        return true;
    }
    renderer->statistics.compute_invocations += dispatch.group_count * dispatch.threads;
    if (record_dispatch(renderer, state, &dispatch)) return true;
    log_error("a dispatch is left out, for want of memory or of its shader");
    return false;
}

bool render_dispatch_indirect(Renderer *renderer, RenderState *state, RenderBuffer *arguments, uint32_t offset) {
    uint32_t groups[3];
    return !buffer_read(arguments, offset, groups, sizeof groups) || render_dispatch(renderer, state, groups);
}
