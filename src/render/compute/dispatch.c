/* Runs compute shaders. A dispatch is one job for the thread pool, and each of the job's items is a range of thread
 * groups. Several small groups run side by side in one batch. */
#include "render/recording/record.h"

enum { MOST_GROUPS_ACROSS = 65535, ITEMS_FOR_EACH_WORKER = 16 };
#define MOST_THREADS ((uint64_t)1 << 35)

typedef struct {
    Renderer *renderer;
    BoundProgram bound;
    uint32_t groups[3];
    uint64_t group_count;
    uint32_t threads, shared_bytes; /* The size of one thread group. */
    uint32_t groups_in_batch, groups_in_item;
    bool has_barriers;
    uint32_t *rows[SCRATCH_ROWS]; /* The scratch's rows that are the same for every batch, such as the thread IDs. */
} RecordedDispatch;

/* Advances a 3D index through a box of the given size, with x changing fastest. */
static void advance_id(uint32_t id[3], const uint32_t size[3]) {
    for (uint32_t axis = 0; axis < 3 && ++id[axis] == size[axis]; axis++) id[axis] = 0;
}

/* Sets one component of SV_GroupID in a group's lanes. Its y and z are mostly the same as in the last batch. */
static void fill_row(uint32_t *row, uint32_t count, uint32_t value) {
    if (row[0] == value && row[count - 1] == value) return;
    for (uint32_t i = 0; i < count; i++) row[i] = value;
}

/* Runs one range of a dispatch's thread groups. This is a JobFunction whose context is the RecordedDispatch. */
static void run_groups(void *context, uint32_t item, uint32_t worker_index) {
    const RecordedDispatch *dispatch = context;
    Renderer *renderer = dispatch->renderer;
    Worker *worker = renderer->workers[worker_index];
    const uint32_t *size = dispatch->groups, threads = dispatch->threads;

    /* The batches of a group with barriers take turns, so each needs registers of its own. */
    uint32_t register_sets = dispatch->has_barriers ? DIVIDE_UP(threads, BATCH) : 1;
    if (!worker_reserve_registers(worker, register_sets * dispatch->bound.program->register_count)) {
        renderer_note_lost_work(renderer);
        return;
    }

    uint32_t group_rows[3][IR_MAX_GROUP_THREADS] = {0};
    Scratch scratch;
    memcpy((void *)scratch.rows, (const void *)dispatch->rows, sizeof scratch.rows);
    for (uint32_t axis = 0; axis < 3; axis++) scratch.rows[ROW_GROUP + axis] = group_rows[axis];
    scratch_set_buffer(&scratch, SCRATCH_SHARED, worker->shared, dispatch->groups_in_batch, dispatch->shared_bytes);
    worker->executor.scratch = &scratch;

    uint64_t next = (uint64_t)item * dispatch->groups_in_item;
    uint64_t end = MIN(next + dispatch->groups_in_item, dispatch->group_count);
    uint32_t group_id[3] = {(uint32_t)(next % size[0]), (uint32_t)(next / size[0] % size[1]),
                            (uint32_t)(next / size[0] / size[1])};
    for (; next < end && !render_is_lost(renderer); next += dispatch->groups_in_batch) {
        uint32_t count = (uint32_t)MIN(end - next, dispatch->groups_in_batch);
        for (uint32_t group = 0; group < count; group++) {
            for (uint32_t axis = 0; axis < 3; axis++)
                fill_row(group_rows[axis] + group * threads, threads, group_id[axis]);
            advance_id(group_id, size);
        }

        /* Group-shared memory starts as zeros, because an earlier group's leftovers would make results depend on the
         * number of workers. */
        memset(worker->shared, 0, (size_t)dispatch->groups_in_batch * dispatch->shared_bytes);
        if (dispatch->has_barriers)
            renderer->kernels->run_group(&worker->executor, &dispatch->bound, count * threads);
        else
            renderer->kernels->run_lanes(&worker->executor, &dispatch->bound, count * threads);
        worker_check_for_endless_shader(renderer, worker);
    }
    worker->executor.scratch = NULL;
}

/* Fills the Scratch rows that give each lane its SV_GroupThreadID and the start of its group's shared memory. */
static bool number_threads(RecordedDispatch *dispatch, Arena *arena, const IrLayout *layout) {
    uint32_t lanes = dispatch->groups_in_batch * dispatch->threads;
    for (uint32_t row = ROW_THREAD; row <= ROW_SHARED_OFFSET; row++) {
        dispatch->rows[row] = ARENA_NEW(arena, uint32_t, ALIGN_UP(lanes, BATCH));
        if (!dispatch->rows[row]) return false;
    }

    uint32_t thread_id[3] = {0};
    for (uint32_t group = 0, lane = 0; lane < lanes; group++) {
        for (uint32_t i = 0; i < dispatch->threads; i++, lane++) {
            for (uint32_t axis = 0; axis < 3; axis++) dispatch->rows[ROW_THREAD + axis][lane] = thread_id[axis];
            dispatch->rows[ROW_SHARED_OFFSET][lane] = group * dispatch->shared_bytes / 4;
            advance_id(thread_id, layout->threads);
        }
    }
    return true;
}

static bool record_dispatch(Renderer *renderer, const RenderState *state, RecordedDispatch *dispatch) {
    /* The job will run before the tiles of the current pass, so that pass must not hold earlier draws. */
    if (renderer->pass->piece_count) pass_end(renderer);

    RenderShader *shader = state->stages.compute;
    const Pipeline *pipeline = record_standalone_shader(renderer, state, shader, &dispatch->bound);
    if (!pipeline || !number_threads(dispatch, &renderer->pass->arena, &shader->layout)) return false;
    dispatch->has_barriers = pipeline->has_barriers;

    /* Neighbouring groups often write to the same cache lines, so long ranges keep the workers out of each other's
     * way. */
    uint64_t groups = dispatch->group_count / ((uint64_t)ITEMS_FOR_EACH_WORKER * renderer->worker_count);
    dispatch->groups_in_item = (uint32_t)ALIGN_UP(MAX(groups, 1), dispatch->groups_in_batch);

    RecordedDispatch *recorded = arena_duplicate(&renderer->pass->arena, dispatch, sizeof *dispatch);
    if (!recorded) return false;
    uint32_t items = (uint32_t)DIVIDE_UP(dispatch->group_count, dispatch->groups_in_item);
    pool_submit(&renderer->pool, run_groups, recorded, 0, items, false);
    return true;
}

bool render_dispatch(Renderer *renderer, RenderState *state, const uint32_t groups[3]) {
    if (!state->stages.compute || render_is_lost(renderer)) return true;

    const IrLayout *layout = &state->stages.compute->layout;
    RecordedDispatch dispatch = {.renderer = renderer,
                                 .group_count = 1,
                                 .threads = layout_threads(layout),
                                 .groups_in_batch = layout_groups_in_batch(layout),
                                 .shared_bytes = ALIGN_UP(layout->shared_bytes, 4)};
    assert(dispatch.groups_in_batch * dispatch.shared_bytes <= WORKER_SHARED_BYTES);
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!groups[axis] || groups[axis] > MOST_GROUPS_ACROSS) return true;
        dispatch.groups[axis] = groups[axis];
        dispatch.group_count *= groups[axis];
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
    if (!buffer_read(arguments, offset, groups, sizeof groups)) return true;
    return render_dispatch(renderer, state, groups);
}
