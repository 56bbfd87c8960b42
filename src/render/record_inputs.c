/* Copies or pins the constants and vertices that a draw reads. */
#include "render/record.h"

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
    const Program *program = bound->program;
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

static bool record_stream(Renderer *renderer, VertexStream *stream, const RenderStream *source, uint32_t extent) {
    static const uint8_t nothing[ROW_BYTES];
    size_t size = source->buffer ? source->buffer->storage->size : source->memory ? source->memory_size : 0;
    *stream = (VertexStream){nothing, 0, source->stride, source->instance_step};
    if (source->offset >= size || size - source->offset < extent) return true;
    size -= source->offset;
    stream->count = source->stride ? (uint32_t)(size - extent) / source->stride + 1 : UINT32_MAX;
    if (!source->buffer)
        return (stream->bytes =
                    copy_with_slack(&renderer->pass->arena, (const uint8_t *)source->memory + source->offset, size));
    record_use(renderer, source->buffer->storage);
    stream->bytes = source->buffer->storage->bytes + source->offset;
    return true;
}

const VertexStream *record_streams(Renderer *renderer, const RenderState *state, const Pipeline *pipeline,
                                   uint32_t *most_vertices) {
    size_t count = 32 - (size_t)__builtin_clz(pipeline->streams | 1);
    VertexStream *streams = arena_allocate_raw(&renderer->pass->arena, count * sizeof *streams, _Alignof(VertexStream));
    uint32_t longest = 0;
    FOR_EACH_BIT (i, streams ? pipeline->streams : 0) {
        if (!record_stream(renderer, &streams[i], &state->streams[i], pipeline->stream_extents[i])) return NULL;
        if (!streams[i].instance_step && streams[i].stride) longest = MAX(longest, streams[i].count);
    }
    *most_vertices = longest;
    return streams;
}
