/* Compiles pipelines, and keeps them in a cache by their keys. */
#include "render/link/linker.h"

enum { SLOTS_FOR_EACH_RELEASE = 16 };

static Status link_program(PipelineLinker *linker, uint32_t index, IrProgram *linked) {
    bool is_standalone = linker->pipeline->shaders[MAIN_PROGRAM]->program.stage != IR_VERTEX;
    if (is_standalone) return link_standalone_program(linker, index == PATCH_PROGRAM, linked);
    return index == IR_PIXEL ? link_pixel_program(linker, linked) : link_vertex_program(linker, linked);
}

static Status compile_program(const Renderer *renderer, PipelineLinker *linker, uint32_t index) {
    IrProgram linked;
    Status status = link_program(linker, index, &linked);
    if (status_failed(status)) return status;

    status = ir_remove_dead_code(&linked)
                 ? program_compile(&linker->pipeline->programs[index], &linked, renderer->kernels->variant_lists)
                 : status_out_of_memory();
    ir_free(&linked);
    return status;
}

static Status compile_pipeline(const Renderer *renderer, Pipeline *pipeline, const PipelineKey *key) {
    PipelineLinker linker = {.key = key, .pipeline = pipeline};
    IrStage stage = key->state.shaders[MAIN_PROGRAM]->program.stage;

    /* The pixel program comes first, because it decides which varyings the vertex program stores. */
    Status status = status_ok();
    if (stage == IR_VERTEX && !key->captured_count) status = compile_program(renderer, &linker, IR_PIXEL);
    if (stage == IR_HULL) status = compile_program(renderer, &linker, PATCH_PROGRAM);
    return status_failed(status) ? status : compile_program(renderer, &linker, MAIN_PROGRAM);
}

static void free_pipeline(Epilogue *epilogue, Renderer *renderer) {
    (void)renderer;
    Pipeline *pipeline = CONTAINER_OF(epilogue, Pipeline, release);
    for (uint32_t i = 0; i < RENDER_STAGES; i++) {
        program_free(&pipeline->programs[i]);
        shader_drop_reference(pipeline->shaders[i]);
    }
    memory_free(pipeline);
}

static bool has_released_shader(const void *value) {
    const Pipeline *pipeline = value;
    return pipeline->shaders[IR_VERTEX]->is_released ||
           (pipeline->shaders[IR_PIXEL] && pipeline->shaders[IR_PIXEL]->is_released);
}

/* Takes a pipeline that has left the cache. Recorded work may still use it, so it is freed only when the current pass
 * is retired. */
static void drop_pipeline(void *value) {
    Pipeline *pipeline = value;
    Renderer *renderer = pipeline->shaders[MAIN_PROGRAM]->renderer;
    pass_add_epilogue(renderer->pass, &pipeline->release);
    renderer->pass->dropped_bytes += pipeline->cached.bytes;
    if (pipeline != renderer->cache.pipeline) return;

    renderer->stale = RENDER_DIRTY_ALL;
    renderer->cache.pipeline = NULL;
}

void pipeline_drop_all(Renderer *renderer) { cache_free(&renderer->pipelines, drop_pipeline); }

/* Counts a released shader, and drops the pipelines of released shaders once there are enough for the table's size.
 * Searching the table at every release would take quadratic time. */
void pipeline_note_released_shader(Renderer *renderer) {
    if (++renderer->released_shaders * SLOTS_FOR_EACH_RELEASE < renderer->pipelines.table.capacity) return;
    cache_evict_if(&renderer->pipelines, has_released_shader, drop_pipeline);
    renderer->released_shaders = 0;
}

const Pipeline *pipeline_find(Renderer *renderer, const PipelineKey *key) {
    assert(key->state.shaders[MAIN_PROGRAM] && !key->state.shaders[MAIN_PROGRAM]->is_released);
    size_t key_size = offsetof(PipelineKey, captured) + key->captured_count * sizeof *key->captured;
    Pipeline *pipeline = cache_find(&renderer->pipelines, key, key_size);
    if (pipeline) return pipeline;

    pipeline = memory_zeroed(1, sizeof *pipeline);
    if (!pipeline) return NULL;
    pipeline->release.run = free_pipeline;
    for (uint32_t i = 0; i < RENDER_STAGES; i++) {
        pipeline->shaders[i] = key->state.shaders[i];
        if (pipeline->shaders[i]) pipeline->shaders[i]->references++;
    }

    Status status = compile_pipeline(renderer, pipeline, key);
    size_t bytes =
        sizeof *pipeline + pipeline->programs[IR_VERTEX].arena.size + pipeline->programs[IR_PIXEL].arena.size;
    if (status_is_ok(status) &&
        !cache_add(&renderer->pipelines, key, key_size, pipeline, bytes, renderer->pipeline_budget, drop_pipeline))
        status = status_out_of_memory();
    if (status_is_ok(status)) return pipeline;

    if (status.code == STATUS_REFUSED) log_error("a draw's shaders cannot be compiled: %s", status.message);
    free_pipeline(&pipeline->release, renderer);
    return NULL;
}
