/* Copies or pins the constants and vertices that a draw reads. */
#include "render/recording/record.h"

enum { ROW_BYTES = 16 };

/* The copy is followed by at least a row of zeros. */
static void *copy_with_slack(Arena *arena, const void *bytes, size_t size) {
    size_t padded = ALIGN_UP(size, ROW_BYTES) + ROW_BYTES;
    uint8_t *copy = size > INT32_MAX ? NULL : arena_allocate_raw(arena, padded, ROW_BYTES);
    if (!copy) return NULL;
    if (size) memcpy(copy, bytes, size);
    memset(copy + size, 0, padded - size);
    return copy;
}

bool record_constants(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound) {
    const KernelProgram *program = bound->program;
    const IrBuffer *buffers = state->bindings[stage].constants;
    Arena *arena = &renderer->pass->arena;
    uint32_t *uniforms = arena_allocate_raw(arena, program->uniform_count * sizeof *uniforms, sizeof *uniforms);
    if (!(bound->uniforms = uniforms)) return false;
    program_find_uniforms(program, buffers, uniforms);
    if (!program->indexed_buffers) return true;
    IrBuffer *copies = ARENA_NEW(arena, IrBuffer, 32 - (uint32_t)__builtin_clz(program->indexed_buffers));
    if (!(bound->buffers = copies)) return false;
    FOR_EACH_BIT (i, program->indexed_buffers) {
        copies[i] = (IrBuffer){copy_with_slack(arena, buffers[i].words, buffers[i].word_count * sizeof *uniforms),
                               ALIGN_UP(buffers[i].word_count, 4)};
        if (!copies[i].words) return false;
    }
    return true;
}

static bool record_stream(Renderer *renderer, VertexStream *stream, const RenderStream *source, uint32_t extent,
                          uint32_t first_instance) {
    static const uint8_t nothing[ROW_BYTES];
    size_t size = source->buffer ? source->buffer->storage->size : source->memory ? source->memory_size : 0;
    *stream = (VertexStream){nothing, 0, source->stride, source->instance_step};
    uint64_t offset = source->offset + (source->instance_step ? (uint64_t)first_instance * source->stride : 0);
    if (offset >= size || size - offset < extent) return true;
    size -= (size_t)offset;
    stream->count = source->stride ? (uint32_t)(size - extent) / source->stride + 1 : UINT32_MAX;
    if (!source->buffer)
        return (stream->bytes =
                    copy_with_slack(&renderer->pass->arena, (const uint8_t *)source->memory + offset, size));
    record_use(renderer, source->buffer->storage);
    stream->bytes = source->buffer->storage->bytes + offset;
    return true;
}

const VertexStream *record_streams(Renderer *renderer, const RenderState *state, const Pipeline *pipeline,
                                   uint32_t first_instance, uint32_t *most_vertices) {
    size_t count = 32 - (size_t)__builtin_clz(pipeline->streams | 1);
    VertexStream *streams = arena_allocate_raw(&renderer->pass->arena, count * sizeof *streams, _Alignof(VertexStream));
    uint32_t longest = 0;
    FOR_EACH_BIT (i, streams ? pipeline->streams : 0) {
        if (!record_stream(renderer, &streams[i], &state->streams[i], pipeline->stream_extents[i], first_instance))
            return NULL;
        if (!streams[i].instance_step && streams[i].stride) longest = MAX(longest, streams[i].count);
    }
    *most_vertices = longest;
    return streams;
}

static bool record_alone(Renderer *renderer, const RenderState *state, const Pipeline *pipeline, BoundProgram *bound) {
    IrStage stage = pipeline->shaders[0]->program.stage;
    uint32_t count = stage == IR_HULL ? 2 : 1;
    for (uint32_t i = 0; i < count; i++)
        if (!record_prepare_textures(renderer, state, stage, &pipeline->programs[i])) return false;
    for (uint32_t i = 0; i < count; i++) {
        bound[i].program = &pipeline->programs[i];
        if (!record_constants(renderer, state, stage, &bound[i]) || !record_textures(renderer, state, stage, &bound[i]))
            return false;
    }
    return true;
}

static const Pipeline *find_alone(Renderer *renderer, const RenderState *state, const PipelineKey *key,
                                  BoundProgram *bound) {
    if (pass_is_full(renderer->pass)) pass_end(renderer);
    const Pipeline *pipeline = pipeline_find(renderer, key);
    return pipeline && record_alone(renderer, state, pipeline, bound) ? pipeline : NULL;
}

const Pipeline *record_stage(Renderer *renderer, const RenderState *state, RenderShader *shader, BoundProgram *bound) {
    PipelineKey key;
    memset(&key, 0, sizeof key);
    key.state.shaders[0] = shader;
    return find_alone(renderer, state, &key, bound);
}

const Pipeline *record_listing(Renderer *renderer, const RenderState *state, const uint32_t *semantics, uint32_t count,
                               uint32_t first_instance, RecordedDraw *draw) {
    PipelineKey key;
    memset(&key, 0, sizeof key);
    key.state.shaders[IR_VERTEX] = state->pipeline.shaders[IR_VERTEX];
    key.state.element_count = state->pipeline.element_count;
    memcpy(key.state.elements, state->pipeline.elements, sizeof key.state.elements);
    key.listed_count = count;
    memcpy(key.listed, semantics, count * sizeof *semantics);
    const Pipeline *pipeline = find_alone(renderer, state, &key, &draw->vertex);
    uint32_t most_vertices;
    draw->streams = pipeline ? record_streams(renderer, state, pipeline, first_instance, &most_vertices) : NULL;
    return draw->streams ? pipeline : NULL;
}
