/* Records the constants and the vertex streams that a draw reads. Whatever lies in the caller's memory is copied.
 * Vertex buffers are only marked as in use. */
#include "base/index_range.h"
#include "render/recording/record.h"
#include "render/scheduling/range_uses.h"

/* The size of a constant register, which is also how much a vertex fetch reads at once. */
enum { REGISTER_BYTES = 16 };

/* Copies bytes to the arena. At least one whole register of zeros follows the copy. */
static void *copy_with_slack(Arena *arena, const void *bytes, size_t size) {
    size_t padded = ALIGN_UP(size, REGISTER_BYTES) + REGISTER_BYTES;
    uint8_t *copy = size > INT32_MAX ? NULL : arena_allocate_raw(arena, padded, REGISTER_BYTES);
    if (!copy) return NULL;

    if (size) memcpy(copy, bytes, size);
    memset(copy + size, 0, padded - size);
    return copy;
}

/* Returns one more than the number of the mask's highest set bit, and at least 1. */
static uint32_t slots_up_to_last(uint32_t mask) { return 32 - (uint32_t)__builtin_clz(mask | 1); }

bool record_constants(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound) {
    const KernelProgram *program = bound->program;
    const IrBuffer *buffers = state->bindings[stage].constants;
    Arena *arena = &renderer->pass->arena;

    uint32_t *uniforms = arena_allocate_raw(arena, program->uniform_count * sizeof *uniforms, sizeof *uniforms);
    if (!uniforms) return false;
    bound->uniforms = uniforms;
    program_find_uniforms(program, buffers, uniforms);
    if (!program->indexed_buffers) return true;

    /* A constant buffer that the shader indexes while it runs has to be copied whole. */
    IrBuffer *copies = ARENA_NEW(arena, IrBuffer, slots_up_to_last(program->indexed_buffers));
    if (!copies) return false;
    bound->buffers = copies;
    FOR_EACH_BIT (i, program->indexed_buffers) {
        copies[i] = (IrBuffer){copy_with_slack(arena, buffers[i].words, buffers[i].word_count * sizeof(uint32_t)),
                               ALIGN_UP(buffers[i].word_count, 4)};
        if (!copies[i].words) return false;
    }
    return true;
}

/* Fills in `stream` from a bound vertex stream. `extent` is how many bytes of each vertex the shader reads.
 * Returns false when memory runs out. */
static bool record_stream(Renderer *renderer, VertexStream *stream, const RenderStream *source, uint32_t extent,
                          uint32_t first_instance) {
    static const uint8_t nothing[REGISTER_BYTES];
    *stream = (VertexStream){.bytes = nothing, .stride = source->stride, .instance_step = source->instance_step};
    if (!source->buffer && !source->memory) return true;

    size_t size = source->buffer ? source->buffer->storage->size : source->memory_size;
    uint64_t offset = source->offset + (source->instance_step ? (uint64_t)first_instance * source->stride : 0);
    if (offset >= size) return true;
    size -= (size_t)offset;
    stream->size = (uint32_t)MIN(size, UINT32_MAX);
    if (size >= extent) stream->count = source->stride ? (stream->size - extent) / source->stride + 1 : UINT32_MAX;

    if (source->buffer) {
        record_use(renderer, source->buffer->storage, USE_IN_GEOMETRY);
        renderer->cache.notes_ranges |= source->buffer->storage->range_uses != NULL;
        stream->bytes = source->buffer->storage->bytes + offset;
        return true;
    }
    stream->bytes = copy_with_slack(&renderer->pass->arena, (const uint8_t *)source->memory + offset, size);
    return stream->bytes;
}

const VertexStream *record_streams(Renderer *renderer, const RenderState *state, const Pipeline *pipeline,
                                   uint32_t first_instance, uint32_t *most_vertices) {
    size_t size = slots_up_to_last(pipeline->streams) * sizeof(VertexStream);
    VertexStream *streams = arena_allocate_raw(&renderer->pass->arena, size, _Alignof(VertexStream));
    if (!streams) return NULL;

    uint32_t longest = 0;
    FOR_EACH_BIT (i, pipeline->streams) {
        if (!record_stream(renderer, &streams[i], &state->streams[i], pipeline->stream_extents[i], first_instance))
            return NULL;
        if (!streams[i].instance_step && streams[i].stride) longest = MAX(longest, streams[i].count);
    }
    *most_vertices = longest;
    return streams;
}

/* Returns which vertices a draw's indices name, before its base vertex is added, or all if it cannot tell cheaply. */
static IndexRange find_vertices(Renderer *renderer, const RenderDraw *call, const RecordedDraw *draw, RangeUses *uses) {
    if (!draw->indices) return (IndexRange){0, draw->index_count - 1};
    if (draw->index_count > uses->scans_left ||
        (call->indices && storage_has_writers(renderer, call->indices->storage)))
        return (IndexRange){0, UINT32_MAX};
    uses->scans_left -= draw->index_count;
    return index_range_of(draw->indices, draw->index_size, draw->index_count);
}

void record_ranges(Renderer *renderer, const RenderState *state, const RenderDraw *call, const RecordedDraw *draw) {
    ResourceStorage *storage = call->index_size && call->indices ? call->indices->storage : NULL;
    if (storage && storage->range_uses) {
        size_t first = (size_t)((const uint8_t *)draw->indices - storage->bytes);
        range_uses_note_read(renderer, storage, first, first + (uint64_t)draw->index_count * draw->index_size);
    }

    const Pipeline *pipeline = renderer->cache.pipeline;
    FOR_EACH_BIT (i, pipeline->streams) {
        const VertexStream *stream = &draw->streams[i];
        storage = stream->size && state->streams[i].buffer ? state->streams[i].buffer->storage : NULL;
        if (!storage || !storage->range_uses) continue;

        uint64_t first = 0, count;
        if (stream->instance_step) {
            count = ((uint64_t)draw->origin.instance + MAX(call->instances, 1) - 1) / stream->instance_step + 1;
        } else {
            IndexRange vertices = find_vertices(renderer, call, draw, storage->range_uses);
            first = (uint32_t)(vertices.lowest + draw->base_vertex);
            count = (uint64_t)vertices.highest - vertices.lowest + 1;
        }

        /* The address of an element past the end may wrap around to anywhere. */
        size_t start = (size_t)(stream->bytes - storage->bytes);
        if (first + count > stream->count)
            range_uses_note_read(renderer, storage, start, storage->size);
        else
            range_uses_note_read(renderer, storage, start + first * stream->stride,
                                 start + (first + count - 1) * stream->stride + pipeline->stream_extents[i]);
    }
}
