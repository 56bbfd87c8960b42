/* Decides when draws copy from a pinned buffer, and makes those draws. pinned.h explains the scheme. */
#include "d3d9/resources/pinned.h"
#include "base/index_range.h"

enum { MOST_DOUBLINGS = 8 };

/* Gives the buffer's bytes a fixed address, by keeping the renderer's buffer mapped until pinned_stop. */
void pinned_start(D3d9Buffer *buffer) { buffer->pinned = render_buffer_map(buffer->storage, RENDER_MAP_WRITE); }

static void set_allowance(D3d9Buffer *buffer, uint64_t bytes) {
    buffer->resource.object.device->copied_buffers += (bytes != 0) - (buffer->copy_allowance != 0);
    buffer->copy_allowance = bytes;
}

void pinned_stop(D3d9Buffer *buffer) {
    set_allowance(buffer, 0);
    render_buffer_unmap(buffer->storage);
}

void pinned_will_change(D3d9Buffer *buffer) {
    bool waits = render_buffer_is_busy(buffer->storage);
    if (waits) {
        /* Wait for the draws that read the buffer, by mapping it for writing. */
        render_buffer_map(buffer->storage, RENDER_MAP_WRITE);
        render_buffer_unmap(buffer->storage);
        buffer->waits = MIN(buffer->waits + 1, MOST_DOUBLINGS);
    }
    if (waits || buffer->copy_allowance) set_allowance(buffer, (uint64_t)buffer->size << buffer->waits);
}

static void spend_allowance(D3d9Buffer *buffer, uint64_t bytes) {
    set_allowance(buffer, buffer->copy_allowance - MIN(bytes, buffer->copy_allowance));
}

static bool is_copied(const D3d9Buffer *buffer) { return buffer && buffer->copy_allowance; }

typedef struct {
    int64_t first, count;
} VertexRange;

/* Scans the indices to find which vertices a draw uses. The range that programs pass is too often wrong. */
static VertexRange range_of_indices(const void *indices, const RenderDraw *call) {
    IndexRange range = index_range_of((const uint8_t *)indices + (size_t)call->first * call->index_size,
                                      call->index_size, call->count);
    return (VertexRange){(int64_t)range.lowest + call->base_vertex, (int64_t)range.highest - range.lowest + 1};
}

static VertexRange range_of_draw(const RenderDraw *call) {
    if (!call->index_size) return (VertexRange){call->first, call->count};
    VertexRange range = range_of_indices(render_buffer_map(call->indices, RENDER_MAP_READ), call);
    render_buffer_unmap(call->indices);
    return range;
}

/* Moves the stream's start to the range's first vertex. If draws are to copy from the buffer (its copy_allowance is not
 * 0), the stream becomes plain memory that ends with the range, which the renderer copies. */
static void narrow_stream(RenderStream *stream, D3d9Buffer *buffer, VertexRange range, uint32_t vertex_size) {
    uint64_t start = stream->offset + (uint64_t)range.first * stream->stride;
    stream->offset = (uint32_t)MIN(start, buffer->size);
    if (!is_copied(buffer)) return;

    uint64_t size = MIN((uint64_t)(range.count - 1) * stream->stride + vertex_size, buffer->size - stream->offset);
    stream->buffer = NULL;
    stream->memory = buffer->pinned;
    stream->memory_size = stream->offset + (size_t)size;
    spend_allowance(buffer, size);
}

static void copy_vertices(const D3d9State *state, RenderState *render, RenderDraw *call) {
    VertexRange range = range_of_draw(call);
    if (range.first < 0 || range.first > INT32_MAX || range.count > INT32_MAX) return;

    FOR_EACH_BIT (i, state->declaration->streams) {
        RenderStream *stream = &render->streams[i];
        uint32_t step = stream->instance_step;
        if (!state->streams[i].buffer) continue;
        narrow_stream(stream, state->streams[i].buffer,
                      step ? (VertexRange){0, DIVIDE_UP((int64_t)MAX(call->instances, 1), step)} : range,
                      state->declaration->vertex_sizes[i]);
    }

    if (call->index_size)
        call->base_vertex = (int32_t)(call->base_vertex - range.first);
    else
        call->first = 0;
}

bool pinned_draw(D3d9Device *device, RenderState *render, RenderDraw call) {
    const D3d9State *state = &device->state;
    D3d9Buffer *indices = call.index_size ? state->indices : NULL;
    uint32_t streams = state->declaration->streams;

    if (indices) {
        uint32_t available = indices->size / call.index_size;
        if (call.first >= available) return true;
        call.count = MIN(call.count, available - call.first);
    }

    RenderStream before[RENDER_MAX_STREAMS];
    bool copies_vertices = false;
    FOR_EACH_BIT (i, streams) {
        before[i] = render->streams[i];
        copies_vertices |= is_copied(state->streams[i].buffer);
    }

    if (copies_vertices) copy_vertices(state, render, &call);
    if (is_copied(indices)) {
        call.indices = NULL;
        call.index_memory = indices->pinned + (size_t)call.first * call.index_size;
        call.first = 0;
        spend_allowance(indices, (uint64_t)call.count * call.index_size);
    }

    bool drawn = inspect_draw(device->inspector, device->renderer, render, &call);
    FOR_EACH_BIT (i, streams) render->streams[i] = before[i];
    return drawn;
}
