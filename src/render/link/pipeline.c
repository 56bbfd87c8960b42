/* Compiles pipelines and keeps them. */
#include "render/link/pipeline.h"

enum { MOST_PIPELINES = 8192 };

static Status compile_stage(const Renderer *renderer, PipelineLinker *linker, IrStage stage) {
    IrProgram linked;
    Status status = linker->pipeline->shaders[0]->program.stage != IR_VERTEX
                        ? link_stage_program(linker, stage, &linked)
                    : stage == IR_PIXEL ? link_pixel_program(linker, &linked)
                                        : link_vertex_program(linker, &linked);
    if (status_failed(status)) return status;
    status = ir_remove_dead_code(&linked)
                 ? program_compile(&linker->pipeline->programs[stage], &linked, renderer->kernels->variant_lists)
                 : status_out_of_memory();
    ir_free(&linked);

    return status;
}

static void free_pipeline(Epilogue *epilogue, Renderer *renderer) {
    Pipeline *pipeline = CONTAINER_OF(epilogue, Pipeline, release);
    (void)renderer;
    for (IrStage stage = IR_VERTEX; stage <= IR_PIXEL; stage++) {
        program_free(&pipeline->programs[stage]);
        shader_drop_reference(pipeline->shaders[stage]);
    }
    memory_free(pipeline);
}

static bool has_released_shader(const Pipeline *pipeline) {
    return pipeline->shaders[IR_VERTEX]->is_released ||
           (pipeline->shaders[IR_PIXEL] && pipeline->shaders[IR_PIXEL]->is_released);
}

static void drop_pipelines(Renderer *renderer, bool all) {
    Table *table = &renderer->pipelines;
    for (size_t i = 0; i < table->capacity;) {
        const TableSlot *slot = &table->slots[i];
        Pipeline *pipeline = slot->value;
        if (!slot->key || !(all || has_released_shader(pipeline))) {
            i++;
            continue;
        }
        pass_add_epilogue(renderer->pass, &pipeline->release);
        table_remove(table, slot->key, slot->key_size); /* Another may move into the slot. */
    }
    renderer->released_shaders = 0;
    renderer->stale = RENDER_DIRTY_ALL;
    renderer->recorded.pipeline = NULL;
}

void pipeline_drop_all(Renderer *renderer) {
    drop_pipelines(renderer, true);
    table_free(&renderer->pipelines, NULL);
}

/* Sweeping the table for each shader would take quadratic time. */
void pipeline_note_released_shader(Renderer *renderer) {
    if (++renderer->released_shaders * 16 >= renderer->pipelines.capacity) drop_pipelines(renderer, false);
}

const Pipeline *pipeline_find(Renderer *renderer, const PipelineKey *key) {
    size_t key_size = offsetof(PipelineKey, listed) + key->listed_count * sizeof *key->listed;
    Pipeline *pipeline = table_find(&renderer->pipelines, key, key_size);
    if (pipeline) return pipeline;
    if (renderer->pipelines.count >= MOST_PIPELINES) pipeline_drop_all(renderer);
    pipeline = memory_zeroed(1, sizeof *pipeline);
    if (!pipeline) return renderer_out_of_memory("a pipeline"), NULL;
    pipeline->release.run = free_pipeline;
    for (IrStage stage = IR_VERTEX; stage <= IR_PIXEL; stage++)
        if ((pipeline->shaders[stage] = key->state.shaders[stage])) pipeline->shaders[stage]->references++;

    PipelineLinker linker = {.key = key, .pipeline = pipeline};
    IrStage first = key->state.shaders[0]->program.stage;
    bool has_second = first == IR_HULL || (first == IR_VERTEX && !key->listed_count);
    Status status = has_second ? compile_stage(renderer, &linker, IR_PIXEL) : status_ok();
    if (status_is_ok(status)) status = compile_stage(renderer, &linker, IR_VERTEX);
    if (status_is_ok(status) && !table_set(&renderer->pipelines, key, key_size, pipeline))
        status = status_out_of_memory();
    if (status_is_ok(status)) return pipeline;
    log_error("a draw's shaders cannot be compiled: %s", status.message);
    free_pipeline(&pipeline->release, renderer);
    return NULL;
}
