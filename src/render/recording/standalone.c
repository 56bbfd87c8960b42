/* Records a shader that runs by itself, without the rasterizer: a compute shader, a stage of the geometry pipeline, or
 * a vertex shader whose outputs are captured. None of this goes through the recording cache. */
#include "render/recording/record.h"

static const Pipeline *find_and_bind(Renderer *renderer, const RenderState *state, const PipelineKey *key,
                                     BoundProgram *bound) {
    if (pass_is_full(renderer->pass)) pass_end(renderer);
    const Pipeline *pipeline = pipeline_find(renderer, key);
    if (!pipeline) return NULL;

    IrStage stage = pipeline->shaders[MAIN_PROGRAM]->program.stage;
    uint32_t count = stage == IR_HULL ? 2 : 1;
    for (uint32_t i = 0; i < count; i++)
        if (!record_prepare_textures(state, stage, &pipeline->programs[i])) return NULL;

    for (uint32_t i = 0; i < count; i++) {
        bound[i].program = &pipeline->programs[i];
        if (!record_constants(renderer, state, stage, &bound[i]) || !record_textures(renderer, state, stage, &bound[i]))
            return NULL;
    }
    return pipeline;
}

const Pipeline *record_standalone_shader(Renderer *renderer, const RenderState *state, RenderShader *shader,
                                         BoundProgram *bound) {
    PipelineKey key;
    memset(&key, 0, sizeof key);
    key.state.shaders[MAIN_PROGRAM] = shader;
    return find_and_bind(renderer, state, &key, bound);
}

const Pipeline *record_vertex_capture(Renderer *renderer, const RenderState *state, const uint32_t *semantics,
                                      uint32_t count, uint32_t first_instance, RecordedDraw *draw) {
    assert(count && count <= IR_MAX_SLOTS);
    PipelineKey key;
    memset(&key, 0, sizeof key);
    key.state.shaders[IR_VERTEX] = state->pipeline.shaders[IR_VERTEX];
    key.state.unbound_streams = state->pipeline.unbound_streams;
    key.state.element_count = state->pipeline.element_count;
    memcpy(key.state.elements, state->pipeline.elements, sizeof key.state.elements);
    key.captured_count = count;
    memcpy(key.captured, semantics, count * sizeof *semantics);

    const Pipeline *pipeline = find_and_bind(renderer, state, &key, &draw->vertex);
    if (!pipeline) return NULL;

    uint32_t most_vertices;
    draw->streams = record_streams(renderer, state, pipeline, first_instance, &most_vertices);
    FOR_EACH_BIT (i, pipeline->streams)
        if (state->streams[i].buffer) state->streams[i].buffer->storage->last_whole_use = renderer->pass->number;
    return draw->streams ? pipeline : NULL;
}
