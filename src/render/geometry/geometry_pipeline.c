/* Plans the geometry pipeline's tasks and runs them in rounds. geometry_pipeline.h describes the scheme. */
#include "render/geometry/geometry_pipeline.h"
#include "render/recording/record.h"

enum {
    LEAST_STAGE_BYTES = 8 << 20, /* A stage's memory must be more than any one task can need. */
    /* A round has up to TASKS_FOR_EACH_WORKER tasks for each worker, or LEAST_TASKS if that is more. */
    LEAST_TASKS = 32,
    TASKS_FOR_EACH_WORKER = 2,
};

typedef struct {
    Renderer *renderer;
    RenderState *state;
    const RenderDraw *call;
    GeometryStage stages[GEOMETRY_STAGES], *last; /* The stages that have a shader, the vertex stage first. */
    uint32_t most_tasks;                          /* In a round. */
    DrawSetup setup;                              /* For the vertex stage, which reads only the stride of its layout. */
} GeometryPipeline;

/* Records the stage's shader with its constants and resources. Each round does this again, because a record lasts only
 * as long as its pass, and a long draw may take several passes. */
static bool bind_stage(GeometryPipeline *pipeline, GeometryStage *stage) {
    Renderer *renderer = pipeline->renderer;
    const RenderState *state = pipeline->state;

    /* If the current pass has other targets, the shaders may be about to read those. Attaching this draw's targets ends
     * that pass, so that its tiles are drawn first. */
    Framebuffer framebuffer;
    framebuffer_describe(&framebuffer, &state->targets);
    pass_attach(renderer, &state->targets, &framebuffer);
    renderer->stale |= RENDER_DIRTY_TARGETS;
    if (stage != pipeline->stages) return record_standalone_shader(renderer, state, stage->shader, stage->bound);

    /* The next stage reads the vertex shader's outputs by slot, so all of them are captured, in order. */
    uint32_t semantics[IR_MAX_SLOTS] = {0};
    for (uint32_t slot = 0; slot < stage->shader->slot_count; slot++)
        semantics[slot] = stage->shader->program.outputs[slot].semantic;
    const Pipeline *capture = record_vertex_capture(renderer, state, semantics, MAX(stage->shader->slot_count, 1),
                                                    pipeline->call->first_instance, &stage->draw);
    if (capture) pipeline->setup.layout = capture->layout;
    return capture;
}

/* Runs one of a stage's tasks. This is a JobFunction whose context is the GeometryStage. */
static void run_task(void *context, uint32_t item, uint32_t worker) {
    const GeometryStage *stage = context;
    StageTask *task = &stage->tasks[item];
    if (!render_is_lost(stage->renderer)) stage->kind->run(stage, task, stage->renderer->workers[worker]);
    if (task->final_count) *task->final_count = task->mesh.counts[0];
}

/* Runs the round's tasks, and waits for them. A single task is not worth waking a worker for. */
static void run_tasks(Renderer *renderer, GeometryStage *stage) {
    Job job = {"stage", run_task, stage, .end = stage->task_count, .after = renderer->pass->before_geometry};
    if (stage->shader->uavs) job_set_add(&job.after, renderer->pass->before_tiles); /* See record_use. */
    pool_wait(&renderer->pool, stage->task_count > 1 ? pass_submit(renderer, &job) : job.after);
    if (stage->task_count > 1) return;

    uint32_t mode = cpu_enter_float_mode();
    run_task(stage, 0, 0);
    cpu_restore_float_mode(mode);
}

/* Binds a stage, and submits its round with copies of all that the next round overwrites. The shader's
 * struct lasts as long as its pipeline, and so until the pass is retired. */
static bool defer_round(GeometryPipeline *pipeline, GeometryStage *stage) {
    Renderer *renderer = pipeline->renderer;
    if (!bind_stage(pipeline, stage)) return false;

    RenderPass *pass = renderer->pass;
    GeometryStage *copy = arena_duplicate(&pass->arena, stage, sizeof *stage);
    if (!copy) return false;
    copy->tasks = arena_duplicate(&pass->arena, stage->tasks, stage->task_count * sizeof *stage->tasks);
    if (stage->hull_layout) copy->hull_layout = arena_duplicate(&pass->arena, stage->hull_layout, sizeof(IrLayout));
    if (!copy->tasks || (stage->hull_layout && !copy->hull_layout)) return false;
    for (StageTask *task = copy->tasks; task < copy->tasks + copy->task_count; task++) {
        task->from = arena_duplicate(&pass->arena, task->from, sizeof *task->from);
        if (!task->from) return false;
    }

    JobSet job =
        pass_submit(renderer, &(Job){"stage", run_task, copy, .end = copy->task_count, .after = pass->before_geometry});
    job_set_add(&pass->geometry_jobs, job);
    job_set_add(&renderer->deferred_rounds, job);
    return true;
}

static void count_invocations(RenderStatistics *statistics, const GeometryStage *stage) {
    for (const StageTask *task = stage->tasks; task < stage->tasks + stage->task_count; task++) {
        if (stage->kind == &hull_stage_kind) statistics->hull_invocations += task->count;
        if (stage->kind == &domain_stage_kind) statistics->domain_invocations += task->lanes;
        if (stage->kind != &geometry_stage_kind) continue;

        statistics->geometry_invocations += task->lanes;
        for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++)
            statistics->geometry_primitives += task->mesh.counts[stream];
    }
}

static bool feed_stage(GeometryPipeline *pipeline, GeometryStage *stage, const GeometryStage *before);

/* Runs the tasks that are planned for a stage, and sends their output through the rest of the pipeline. Returns false
 * if the draw cannot go on. */
static bool finish_round(GeometryPipeline *pipeline, GeometryStage *stage) {
    if (!stage->task_count) return true;
    if (stage->is_deferred) {
        bool is_drawn = TRY_WITH_MORE_ROOM(pipeline->renderer, defer_round(pipeline, stage)) &&
                        pass_through_draw(stage, pipeline->state);
        stage->task_count = 0;
        return is_drawn;
    }
    if (!TRY_WITH_MORE_ROOM(pipeline->renderer, bind_stage(pipeline, stage))) return false;

    run_tasks(pipeline->renderer, stage);
    if (render_is_lost(pipeline->renderer)) return false;
    count_invocations(&pipeline->renderer->statistics, stage);

    /* The last stage's memory stays in use, because the draws that read it have only been recorded. */
    bool succeeded;
    if (stage == pipeline->last) {
        const RenderStages *stages = &pipeline->state->stages;
        succeeded =
            (!stages->stream_output || stream_output_write(stage, stages)) && pass_through_draw(stage, pipeline->state);
    } else {
        succeeded = feed_stage(pipeline, stage + 1, stage);
        if (pool_has_done(&pipeline->renderer->pool, pipeline->renderer->deferred_rounds)) stage->memory->used = 0;
    }
    stage->task_count = 0;
    return succeeded;
}

/* Sizes a task and allocates its arrays. Returns false if the task does not fit in what is left of the stage's memory.
 */
static bool try_to_plan(GeometryStage *stage, StageTask *task) {
    const ResourceStorage *storage = stage->memory->buffer->storage;
    StageAllocator allocator = {storage->bytes, stage->memory->used, storage->size};
    stage->kind->plan(stage, task, &allocator);
    if (stage->is_deferred) task->final_count = stage_allocate(&allocator, 1, sizeof *task->final_count);
    if (allocator.used > allocator.size) return false;

    stage->memory->used = allocator.used;
    return true;
}

/* Adds a task to the stage, for as much of `task`'s input as makes a good size. If there is no room, the stage's
 * earlier tasks are run first. Returns null if the draw cannot go on. */
static StageTask *add_task(GeometryPipeline *pipeline, GeometryStage *stage, StageTask task) {
    if (stage->task_count == pipeline->most_tasks && !finish_round(pipeline, stage)) return NULL;

    if (!try_to_plan(stage, &task)) {
        if (!finish_round(pipeline, stage)) return NULL;

        /* Deferred rounds read the stages' memory, and so do the last stage's draws until they are binned. */
        pool_wait(&pipeline->renderer->pool, pipeline->renderer->deferred_rounds);
        storage_wait_for_users(pipeline->renderer, stage->memory->buffer->storage);
        stage->memory->used = 0;
        if (!try_to_plan(stage, &task)) return NULL;
    }

    assert(task.count && stage->task_count < pipeline->most_tasks);
    stage->tasks[stage->task_count] = task;
    return &stage->tasks[stage->task_count++];
}

/* Runs a stage on all the meshes of the current round of the stage before it. */
static bool feed_stage(GeometryPipeline *pipeline, GeometryStage *stage, const GeometryStage *before) {
    for (const StageTask *source = before->tasks; source < before->tasks + before->task_count; source++) {
        uint32_t inputs = stage->kind->count_inputs(stage, &source->mesh);
        for (uint32_t first = 0; first < inputs;) {
            const StageTask *task =
                add_task(pipeline, stage, (StageTask){.from = &source->mesh, .first = first, .count = inputs - first});
            if (!task) return false;
            first += task->count;
        }
    }
    return finish_round(pipeline, stage);
}

/* Runs the vertex stage on the whole draw. */
static bool feed_vertices(GeometryPipeline *pipeline, PrimitiveAssembler whole) {
    GeometryStage *stage = pipeline->stages;
    uint32_t primitives = assembler_count_primitives(whole), instances = MAX(pipeline->call->instances, 1);
    for (uint32_t instance = 0, taken = 0; instance < instances; instance += taken) {
        PrimitiveAssembler assembler = whole;
        for (uint32_t first = 0; first < primitives;) {
            /* Small instances may share a task, unless its mesh is rasterized as it is. That draw numbers the mesh's
             * primitives consecutively, while SV_PrimitiveID must start again in each instance. */
            bool may_share = !first && stage != pipeline->last;
            StageTask *task = add_task(pipeline, stage,
                                       (StageTask){.first = first,
                                                   .count = primitives - first,
                                                   .first_instance = instance,
                                                   .instances = may_share ? instances - instance : 1,
                                                   .mesh.corners = whole.corners});
            if (!task) return false;
            first += assembler_read(&assembler, task->mesh.indices, task->count);
            taken = task->instances;
        }
    }
    return finish_round(pipeline, stage);
}

static uint32_t largest_round(const Renderer *renderer) {
    return MAX(LEAST_TASKS, TASKS_FOR_EACH_WORKER * renderer->worker_count);
}

/* Gives a stage its memory, which is allocated at its first use. The last stage of every draw takes the same memory,
 * since only that one is read by draws. */
static bool find_memory(GeometryPipeline *pipeline, GeometryStage *stage) {
    Renderer *renderer = pipeline->renderer;
    size_t index = stage == pipeline->last ? GEOMETRY_STAGES - 1 : (size_t)(stage - pipeline->stages);
    StageMemory *memory = &renderer->stage_memories[index];

    size_t size = MAX(LEAST_STAGE_BYTES, (size_t)largest_round(renderer) * TASK_BYTES);
    if (!memory->buffer) memory->buffer = render_buffer_create(renderer, size);
    if (!memory->tasks) memory->tasks = memory_zeroed(largest_round(renderer), sizeof(StageTask));
    stage->memory = memory;
    stage->tasks = memory->tasks;
    return memory->buffer && memory->tasks;
}

/* Lists the stages that have a shader. Returns false when memory runs out. */
static bool set_up_stages(GeometryPipeline *pipeline) {
    static const GeometryStageKind *const kinds[GEOMETRY_STAGES] = {&vertex_stage_kind, &hull_stage_kind,
                                                                    &domain_stage_kind, &geometry_stage_kind};
    const RenderStages *bound = &pipeline->state->stages;
    RenderShader *shaders[GEOMETRY_STAGES] = {pipeline->state->pipeline.shaders[IR_VERTEX], bound->hull, bound->domain,
                                              bound->geometry};
    assert(shaders[0]);

    uint32_t count = 0;
    for (uint32_t i = 0; i < GEOMETRY_STAGES; i++)
        if (shaders[i])
            pipeline->stages[count++] = (GeometryStage){.kind = kinds[i],
                                                        .renderer = pipeline->renderer,
                                                        .shader = shaders[i],
                                                        .hull_layout = bound->hull ? &bound->hull->layout : NULL};
    pipeline->last = &pipeline->stages[count - 1];
    pipeline->setup.has_side_effects = shaders[0]->has_side_effects;
    pipeline->stages[0].draw = (RecordedDraw){.setup = &pipeline->setup,
                                              .index_size = sizeof(uint32_t),
                                              .base_vertex = draw_base_vertex(pipeline->call),
                                              .topology = TOPOLOGY_POINTS};

    for (uint32_t i = 0; i < count; i++)
        if (!TRY_WITH_MORE_ROOM(pipeline->renderer, find_memory(pipeline, &pipeline->stages[i]))) return false;

    pipeline->last->culls = bound->geometry && geometry_stage_may_cull(pipeline->last, pipeline->state);
    pipeline->last->is_deferred = pipeline->last != pipeline->stages && !bound->stream_output &&
                                  !pipeline->renderer->open_queries && !pipeline->last->shader->uavs &&
                                  !pass_through_sorts(pipeline->last, pipeline->state);
    return true;
}

static uint32_t count_stages_with_uavs(const GeometryPipeline *pipeline) {
    uint32_t count = 0;
    for (const GeometryStage *stage = pipeline->stages; stage <= pipeline->last; stage++)
        count += stage->shader->uavs != 0;
    return count;
}

/* Whether the order of the stages' accesses to UAVs could show in a result. */
static bool has_ordered_accesses(const GeometryPipeline *pipeline) {
    bool is_ordered = settings()->has_fixed_order && count_stages_with_uavs(pipeline) > 1;
    for (const GeometryStage *stage = pipeline->stages; stage <= pipeline->last; stage++)
        is_ordered |= stage->shader->order.strands != 0;
    return is_ordered;
}

/* Runs the whole draw. Returns false if it cannot go on. */
static bool run_stages(GeometryPipeline *pipeline, PrimitiveAssembler assembler) {
    /* Rounds of one task run one after another on this thread, and their sizes depend on nothing but the shaders. */
    pipeline->most_tasks = has_ordered_accesses(pipeline) ? 1 : largest_round(pipeline->renderer);
    if (!count_stages_with_uavs(pipeline)) return feed_vertices(pipeline, assembler);

    /* A stage can wait for the tiles of earlier draws only if they are in a pass that has ended. The pass lists the
     * UAVs as written by its own tiles, so it cannot hold later draws either. */
    pass_end(pipeline->renderer);
    bool succeeded = feed_vertices(pipeline, assembler);
    pass_end(pipeline->renderer);
    return succeeded;
}

bool geometry_pipeline_draw(Renderer *renderer, RenderState *state, const RenderDraw *call,
                            PrimitiveAssembler assembler) {
    GeometryPipeline pipeline = {.renderer = renderer, .state = state, .call = call};
    if ((set_up_stages(&pipeline) && run_stages(&pipeline, assembler)) || render_is_lost(renderer)) return true;
    return renderer_leave_out(renderer, "part of a draw");
}
