/* Runs compute shaders. A dispatch is one job for the thread pool, and each of the job's items is a range of thread
 * groups. Several small groups run side by side in one batch. If the shader has ordered accesses to UAVs, the groups
 * are dealt out to strands instead (see scheduling/strands.h). */
#include "render/compute/thread_group.h"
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
    uint32_t strands;    /* How many strands run the groups, or 0 if no access is ordered. */
    atomic_bool is_done; /* All strands have finished. */
    bool has_barriers;
    uint32_t *rows[SCRATCH_ROWS]; /* The scratch's rows that are the same for every batch, such as the thread IDs. */
} RecordedDispatch;

/* The state of the thread groups that a worker or a strand is running. */
typedef struct {
    ThreadGroup group;
    Scratch scratch;
    uint32_t group_rows[3][IR_MAX_GROUP_THREADS];
    uint8_t *shared, *registers;
    bool is_running, has_had_turn;
} GroupRunner;

/* Advances a 3D index through a box of the given size, with x changing fastest. */
static void advance_id(uint32_t id[3], const uint32_t size[3]) {
    for (uint32_t axis = 0; axis < 3 && ++id[axis] == size[axis]; axis++) id[axis] = 0;
}

/* Sets one component of SV_GroupID in a group's lanes. Its y and z are mostly the same as in the last batch. */
static void fill_row(uint32_t *row, uint32_t count, uint32_t value) {
    if (row[0] == value && row[count - 1] == value) return;
    for (uint32_t i = 0; i < count; i++) row[i] = value;
}

/* The batches of a group with barriers run by turns, so each needs registers of its own. */
static uint32_t count_registers(const RecordedDispatch *dispatch) {
    return (dispatch->has_barriers ? DIVIDE_UP(dispatch->threads, BATCH) : 1) * dispatch->bound.program->register_count;
}

static void set_up_runner(GroupRunner *runner, const RecordedDispatch *dispatch, uint8_t *shared, uint8_t *registers) {
    size_t row_bytes = ALIGN_UP(dispatch->groups_in_batch * dispatch->threads, BATCH) * sizeof(uint32_t);
    memcpy((void *)runner->scratch.rows, (const void *)dispatch->rows, sizeof dispatch->rows);
    for (uint32_t axis = 0; axis < 3; axis++)
        runner->scratch.rows[ROW_GROUP + axis] = memset(runner->group_rows[axis], 0, row_bytes);
    scratch_set_buffer(&runner->scratch, SCRATCH_SHARED, shared, dispatch->groups_in_batch, dispatch->shared_bytes);
    runner->shared = shared;
    runner->registers = registers;
    runner->is_running = false;
}

static void find_group_id(uint32_t id[3], const uint32_t size[3], uint64_t number) {
    id[0] = (uint32_t)(number % size[0]);
    id[1] = (uint32_t)(number / size[0] % size[1]);
    id[2] = (uint32_t)(number / size[0] / size[1]);
}

/* Fills the scratch for as many of `groups_left` groups as run together, and advances `id` past them. Returns their
 * number of threads. */
static uint32_t take_groups(GroupRunner *runner, const RecordedDispatch *dispatch, uint32_t id[3],
                            uint64_t groups_left) {
    uint32_t count = (uint32_t)MIN(groups_left, dispatch->groups_in_batch), threads = dispatch->threads;
    for (uint32_t group = 0; group < count; group++) {
        for (uint32_t axis = 0; axis < 3; axis++)
            fill_row(runner->group_rows[axis] + group * threads, threads, id[axis]);
        advance_id(id, dispatch->groups);
    }

    /* Group-shared memory starts as zeros, because an earlier group's leftovers would make results depend on the
     * number of workers. */
    memset(runner->shared, 0, (size_t)dispatch->groups_in_batch * dispatch->shared_bytes);
    return count * threads;
}

static void begin_group(GroupRunner *runner, const RecordedDispatch *dispatch, const Worker *worker, uint32_t lanes) {
    size_t step = dispatch->has_barriers ? (size_t)dispatch->bound.program->register_count * REGISTER_STRIDE : 0;
    thread_group_begin(&runner->group, worker, &dispatch->bound, &runner->scratch, runner->registers, step, lanes);
}

/* Runs one range of a dispatch's thread groups. This is a JobFunction whose context is the RecordedDispatch. */
static void run_groups(void *context, uint32_t item, uint32_t worker_index) {
    const RecordedDispatch *dispatch = context;
    Renderer *renderer = dispatch->renderer;
    Worker *worker = renderer->workers[worker_index];
    if (!worker_reserve_registers(worker, count_registers(dispatch))) {
        renderer_note_lost_work(renderer);
        return;
    }

    GroupRunner runner;
    set_up_runner(&runner, dispatch, worker->shared, worker->executor.registers);
    worker->executor.scratch = &runner.scratch;

    uint64_t next = (uint64_t)item * dispatch->groups_in_item;
    uint64_t end = MIN(next + dispatch->groups_in_item, dispatch->group_count);
    uint32_t id[3];
    find_group_id(id, dispatch->groups, next);
    for (; next < end && !render_is_lost(renderer); next += dispatch->groups_in_batch) {
        uint32_t lanes = take_groups(&runner, dispatch, id, end - next);
        if (dispatch->has_barriers) {
            begin_group(&runner, dispatch, worker, lanes);
            thread_group_run(&runner.group, renderer->kernels, worker);
        } else {
            renderer->kernels->run_lanes(&worker->executor, &dispatch->bound, lanes);
        }
        worker_check_for_endless_shader(renderer, worker);
    }
    worker->executor.scratch = NULL;
}

/* A strand's memory holds its GroupRunner, its group-shared memory and its registers. This returns where those start.
 */
static size_t strand_registers_offset(const RecordedDispatch *dispatch) {
    return sizeof(GroupRunner) + ALIGN_UP(dispatch->groups_in_batch * dispatch->shared_bytes, CACHE_LINE) + CACHE_LINE;
}

/* This is a StrandFunction whose context is the RecordedDispatch. */
static bool run_strand(const void *context, Strand *strand, Worker *worker) {
    const RecordedDispatch *dispatch = context;
    GroupRunner *runner = strand->memory;
    if (!strand->has_started)
        set_up_runner(runner, dispatch, (uint8_t *)(runner + 1), (uint8_t *)runner + strand_registers_offset(dispatch));

    /* Groups that need no turn still let one pass, so that the strands stay level. A shader with one append then
     * appends in the order of its groups. */
    do {
        if (!runner->is_running) {
            if (strand->next >= dispatch->group_count || worker->executor.loops_forever) return false;
            uint32_t id[3];
            find_group_id(id, dispatch->groups, strand->next);
            begin_group(runner, dispatch, worker,
                        take_groups(runner, dispatch, id, dispatch->group_count - strand->next));
            strand->next += (uint64_t)dispatch->strands * dispatch->groups_in_batch;
            runner->has_had_turn = false;
        }

        strand->waiting = thread_group_run(&runner->group, dispatch->renderer->kernels, worker);
        runner->is_running = strand->waiting;
        runner->has_had_turn |= runner->is_running;
    } while (!runner->is_running && runner->has_had_turn);
    return true;
}

static bool strands_are_done(const void *dispatch) {
    return atomic_load(&((const RecordedDispatch *)dispatch)->is_done);
}

/* This is a JobFunction whose context is the RecordedDispatch. Item 0 starts the strands, and the others help. */
static void run_groups_in_order(void *context, uint32_t item, uint32_t worker_index) {
    RecordedDispatch *dispatch = context;
    Renderer *renderer = dispatch->renderer;
    Worker *worker = renderer->workers[worker_index];
    if (item) {
        strands_help_until(renderer, worker, strands_are_done, dispatch);
        return;
    }

    size_t bytes = strand_registers_offset(dispatch) + (size_t)count_registers(dispatch) * REGISTER_STRIDE;
    if (strands_prepare(&renderer->strands, dispatch->strands, bytes)) {
        for (uint32_t i = 0; i < dispatch->strands; i++)
            renderer->strands.strands[i].next = (uint64_t)i * dispatch->groups_in_batch;
        strands_run(renderer, worker, run_strand, dispatch);
    } else {
        renderer_note_lost_work(renderer);
    }
    atomic_store(&dispatch->is_done, true);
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
    /* The job takes over the current pass's list of uses, so that pass must not hold earlier draws. */
    if (renderer->pass->piece_count) pass_end(renderer);

    RenderShader *shader = state->stages.compute;
    const Pipeline *pipeline = record_standalone_shader(renderer, state, shader, &dispatch->bound);
    if (!pipeline || !number_threads(dispatch, &renderer->pass->arena, &shader->layout)) return false;
    dispatch->has_barriers = pipeline->has_barriers;

    /* Neighbouring groups often write to the same cache lines, so long ranges keep the workers out of each other's
     * way. */
    uint64_t groups = dispatch->group_count / ((uint64_t)ITEMS_FOR_EACH_WORKER * renderer->worker_count);
    dispatch->groups_in_item = (uint32_t)ALIGN_UP(MAX(groups, 1), dispatch->groups_in_batch);
    dispatch->strands =
        (uint32_t)MIN(shader->order.strands, DIVIDE_UP(dispatch->group_count, dispatch->groups_in_batch));

    RecordedDispatch *recorded = arena_duplicate(&renderer->pass->arena, dispatch, sizeof *dispatch);
    if (!recorded) return false;
    uint32_t items = (uint32_t)DIVIDE_UP(dispatch->group_count, dispatch->groups_in_item);
    if (dispatch->strands) items = MIN(dispatch->strands, renderer->worker_count);
    Job job = {"dispatch", dispatch->strands ? run_groups_in_order : run_groups, recorded, .end = items};
    submit_listed_uses(renderer, job, dispatch->strands);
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
    return TRY_WITH_MORE_ROOM(renderer, record_dispatch(renderer, state, &dispatch)) ||
           renderer_leave_out(renderer, "a dispatch");
}

bool render_dispatch_indirect(Renderer *renderer, RenderState *state, RenderBuffer *arguments, uint32_t offset) {
    uint32_t groups[3];
    if (!buffer_read(arguments, offset, groups, sizeof groups)) return true;
    return render_dispatch(renderer, state, groups);
}
