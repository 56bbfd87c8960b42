#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

enum {
    LEAST_RING_BYTES = 8 << 20, /* More than any one task takes. */
    LEAST_TASKS = 32,
    TASKS_FOR_EACH_WORKER = 2,
};

typedef struct {
    Renderer *renderer;
    RenderState *state;
    const RenderDraw *call;
    GeometryStage steps[CHAIN_STEPS], *last;
    uint32_t most_tasks;
    DrawSetup setup; /* All that the vertex step needs of it is the stride. */
} GeometryPipeline;

void task_carve_rows(StageTask *task, Carver *carver, uint32_t end_row) {
    for (uint32_t row = ROW_PRIMITIVE; row < end_row; row++)
        task->rows[row] = carve(carver, task->lanes, sizeof(uint32_t));
}

void task_number_lanes(StageTask *task, uint32_t first, uint32_t lanes, uint32_t each) {
    const uint32_t *ids = task->from->ids + first / each;
    for (uint32_t lane = 0, primitive = 0, invocation = first % each; lane < lanes; lane++) {
        task->rows[ROW_PRIMITIVE][lane] = primitive;
        task->rows[ROW_PRIMITIVE_ID][lane] = ids[primitive];
        task->rows[ROW_INVOCATION][lane] = invocation;
        if (++invocation == each) invocation = 0, primitive++;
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

bool step_run_program(const GeometryStage *step, const BoundProgram *bound, Worker *worker, const Scratch *scratch,
                      uint32_t lanes) {
    Renderer *renderer = step->renderer;
    if (!worker_reserve_registers(worker, bound->program)) return renderer_note_lost_work(renderer), false;
    worker->executor.scratch = scratch;
    renderer->kernels->run_lanes(&worker->executor, bound, lanes);
    worker->executor.scratch = NULL;
    worker_check_for_endless_shader(renderer, worker);
    return !render_is_lost(renderer);
}

static void run_task(void *context, uint32_t item, uint32_t worker) {
    const GeometryStage *step = context;
    if (!render_is_lost(step->renderer)) step->kind->run(step, &step->tasks[item], step->renderer->workers[worker]);
}

/* What is recorded lasts only as long as its pass, and a long draw may take several, so each round records anew. */
static bool bind(GeometryPipeline *chain, GeometryStage *step) {
    Renderer *renderer = chain->renderer;
    const RenderState *state = chain->state;
    /* This ends a pass that draws to what the stages read. */
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    pass_attach(renderer, &state->targets, &framebuffer);
    renderer->stale |= RENDER_DIRTY_TARGETS;
    if (step != chain->steps) return record_stage(renderer, state, step->shader, step->bound);
    uint32_t semantics[IR_MAX_SLOTS] = {0};
    for (uint32_t slot = 0; slot < step->shader->slot_count; slot++)
        semantics[slot] = step->shader->program.outputs[slot].semantic;
    const Pipeline *pipeline = record_listing(renderer, state, semantics, MAX(step->shader->slot_count, 1),
                                              chain->call->first_instance, &step->draw);
    if (pipeline) chain->setup.layout = pipeline->layout;
    return pipeline;
}

/* A lone task is not worth waking a worker for. */
static void run_tasks(Renderer *renderer, GeometryStage *step) {
    ThreadPool *pool = &renderer->pool;
    pool_wait(pool,
              step->task_count > 1 ? pool_submit(pool, run_task, step, 0, step->task_count, false) : pool->submitted);
    if (step->task_count > 1) return;
    uint32_t mode = cpu_enter_float_mode();
    run_task(step, 0, 0);
    cpu_restore_float_mode(mode);
}

static void count_invocations(RenderStatistics *statistics, const GeometryStage *step) {
    for (const StageTask *task = step->tasks; task < step->tasks + step->task_count; task++) {
        if (step->kind == &hull_step) statistics->hull_invocations += task->count;
        if (step->kind == &domain_step) statistics->domain_invocations += task->lanes;
        if (step->kind != &geometry_step) continue;
        statistics->geometry_invocations += task->lanes;
        for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++)
            statistics->geometry_primitives += task->mesh.counts[stream];
    }
}

static bool feed(GeometryPipeline *chain, GeometryStage *step, const GeometryStage *before);

/* Runs the tasks that are planned, and sends what they make down the rest of the chain. */
static bool finish_round(GeometryPipeline *chain, GeometryStage *step) {
    if (!step->task_count) return true;
    if (!bind(chain, step)) return false;
    run_tasks(chain->renderer, step);
    if (render_is_lost(chain->renderer)) return false;
    count_invocations(&chain->renderer->statistics, step);
    bool succeeded;
    if (step == chain->last) {
        if (chain->state->stages.stream_output) stream_output_write(step, &chain->state->stages);
        succeeded = relay_draw(step, chain->state);
    } else {
        succeeded = feed(chain, step + 1, step);
        step->ring->used = 0;
    }
    step->task_count = 0;
    return succeeded;
}

static bool try_to_plan(GeometryStage *step, StageTask *task) {
    const ResourceStorage *storage = step->ring->buffer->storage;
    Carver carver = {storage->bytes, step->ring->used, storage->size};
    step->kind->plan(step, task, &carver);
    if (carver.used > carver.size) return false;
    step->ring->used = carver.used;
    return true;
}

/* Null if the draw cannot go on. */
static StageTask *add_task(GeometryPipeline *chain, GeometryStage *step, StageTask task) {
    Renderer *renderer = chain->renderer;
    if (step->task_count == chain->most_tasks && !finish_round(chain, step)) return NULL;
    if (!try_to_plan(step, &task)) {
        if (!finish_round(chain, step)) return NULL;
        /* Once the draws that read the last ring are binned, it is free again. */
        pass_submit_geometry(renderer);
        pool_wait(&renderer->pool, renderer->pool.submitted);
        step->ring->used = 0;
        if (!try_to_plan(step, &task)) return NULL;
    }
    step->tasks[step->task_count] = task;
    return &step->tasks[step->task_count++];
}

static bool feed(GeometryPipeline *chain, GeometryStage *step, const GeometryStage *before) {
    for (const StageTask *source = before->tasks; source < before->tasks + before->task_count; source++) {
        for (uint32_t first = 0, units = step->kind->count_units(step, &source->mesh); first < units;) {
            const StageTask *task =
                add_task(chain, step, (StageTask){.from = &source->mesh, .first = first, .count = units - first});
            if (!task) return false;
            first += task->count;
        }
    }
    return finish_round(chain, step);
}

static bool feed_vertices(GeometryPipeline *chain, PrimitiveAssembler whole) {
    GeometryStage *step = chain->steps;
    uint32_t primitives = unfolder_count_primitives(whole), instances = MAX(chain->call->instances, 1);
    for (uint32_t instance = 0, taken = 0; instance < instances; instance += taken) {
        PrimitiveAssembler unfolder = whole;
        for (uint32_t first = 0; first < primitives;) {
            /* A relayed draw numbers its primitives in one run. */
            bool may_share = !first && step != chain->last;
            StageTask *task = add_task(chain, step,
                                       (StageTask){.first = first,
                                                   .count = primitives - first,
                                                   .first_instance = instance,
                                                   .instances = may_share ? instances - instance : 1,
                                                   .mesh.corners = whole.corners});
            if (!task) return false;
            first += unfold(&unfolder, task->mesh.indices, task->count);
            taken = task->instances;
        }
    }
    return finish_round(chain, step);
}

static bool open_ring(GeometryPipeline *chain, GeometryStage *step) {
    Renderer *renderer = chain->renderer;
    StageMemory *ring = step->ring = &renderer->rings[step == chain->last ? CHAIN_STEPS - 1 : step - chain->steps];
    if (!ring->buffer)
        ring->buffer = render_buffer_create(renderer, MAX(LEAST_RING_BYTES, (size_t)chain->most_tasks * TASK_BYTES));
    if (!ring->tasks) ring->tasks = memory_zeroed(chain->most_tasks, sizeof(StageTask));
    step->tasks = ring->tasks;
    return ring->buffer && ring->tasks;
}

bool chain_draw(Renderer *renderer, RenderState *state, const RenderDraw *call, PrimitiveAssembler unfolder) {
    const RenderStages *stages = &state->stages;
    RenderShader *shaders[CHAIN_STEPS] = {state->pipeline.shaders[IR_VERTEX], stages->hull, stages->domain,
                                          stages->geometry};
    static const GeometryStageKind *const kinds[CHAIN_STEPS] = {&vertex_step, &hull_step, &domain_step, &geometry_step};
    GeometryPipeline chain = {.renderer = renderer,
                              .state = state,
                              .call = call,
                              .most_tasks = MAX(LEAST_TASKS, TASKS_FOR_EACH_WORKER * renderer->worker_count)};
    for (uint32_t i = 0, count = 0; i < CHAIN_STEPS; i++)
        if (shaders[i])
            *(chain.last = &chain.steps[count++]) = (GeometryStage){
                kinds[i], renderer, shaders[i], .tessellator = stages->hull ? &stages->hull->layout : NULL};
    chain.steps[0].draw = (RecordedDraw){.setup = &chain.setup,
                                         .index_size = sizeof(uint32_t),
                                         .base_vertex = call->index_size ? (uint32_t)call->base_vertex : call->first,
                                         .topology = TOPOLOGY_POINTS};
    bool succeeded = true;
    for (GeometryStage *step = chain.steps; step <= chain.last; step++) succeeded &= open_ring(&chain, step);
    if ((succeeded && feed_vertices(&chain, unfolder)) || render_is_lost(renderer)) return true;
    log_error("part of a draw is left out, for want of memory or of its shaders");
    return false;
}
