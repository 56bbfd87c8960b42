/* Appends whole primitives to buffers, in order, on the recording thread. */
#include "render/geometry/geometry_pipeline.h"

static bool is_fed_by(const RenderStages *stages, uint32_t buffer, uint32_t stream) {
    const RenderStreamOutput *output = stages->stream_output;
    return stages->output_buffers[buffer] && output->strides[buffer] && output->buffer_streams[buffer] == stream;
}

/* A stream stops at the first primitive that any of its buffers has no room for. */
static uint32_t count_fitting(const RenderStages *stages, uint32_t stream, uint32_t corners, uint32_t count) {
    bool has_buffer = false;
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++) {
        if (!is_fed_by(stages, i, stream)) continue;
        const RenderBuffer *buffer = stages->output_buffers[i];
        size_t room = buffer->storage->size - MIN(buffer->filled, buffer->storage->size);
        count = (uint32_t)MIN(count, room / stages->stream_output->strides[i] / corners);
        has_buffer = true;
    }
    return has_buffer ? count : 0;
}

ALWAYS_INLINE void copy_words(uint8_t *to, size_t stride, const uint8_t *from, const StageMesh *mesh,
                              const uint32_t *indices, uint32_t count, size_t size) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * stride, from + (size_t)indices[i] * mesh->stride, size);
}

static void write_entry(const RenderOutputEntry *entry, uint8_t *to, uint32_t stride, const StageMesh *mesh,
                        const uint32_t *indices, uint32_t count) {
    uint32_t start = entry->slot * VERTEX_STEP + 4u * entry->first_component, size = 4u * entry->component_count;
    if (start + size > mesh->stride || entry->offset + size > stride) return;
    const uint8_t *from = mesh->vertices + start;
    if (size == VERTEX_STEP)
        copy_words(to + entry->offset, stride, from, mesh, indices, count, VERTEX_STEP);
    else
        for (uint32_t word = 0; word < size; word += 4)
            copy_words(to + entry->offset + word, stride, from + word, mesh, indices, count, 4);
}

static void write_vertices(const RenderStages *stages, uint32_t which, const StageMesh *mesh, const uint32_t *indices,
                           uint32_t count) {
    const RenderStreamOutput *output = stages->stream_output;
    RenderBuffer *buffer = stages->output_buffers[which];
    /* The same buffer may be bound twice. */
    if ((uint64_t)count * output->strides[which] + buffer->filled > buffer->storage->size) return;
    uint8_t *to = (uint8_t *)render_buffer_map(buffer, RENDER_MAP_WRITE) + buffer->filled;
    for (const RenderOutputEntry *entry = output->entries; entry < output->entries + output->entry_count; entry++)
        if (entry->buffer == which) write_entry(entry, to, output->strides[which], mesh, indices, count);
    render_buffer_unmap(buffer);
    buffer->filled += count * output->strides[which];
}

void stream_output_write(const GeometryStage *step, const RenderStages *stages) {
    RenderStatistics *statistics = &step->renderer->statistics;
    for (const StageTask *task = step->tasks; task < step->tasks + step->task_count; task++) {
        const StageMesh *mesh = &task->mesh;
        const uint32_t *indices = mesh->indices;
        for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++) {
            uint32_t count = count_fitting(stages, stream, mesh->corners, mesh->counts[stream]);
            statistics->needed[stream] += mesh->counts[stream];
            statistics->written[stream] += count;
            for (uint32_t i = 0; count && i < RENDER_MAX_OUTPUT_BUFFERS; i++)
                if (is_fed_by(stages, i, stream)) write_vertices(stages, i, mesh, indices, count * mesh->corners);
            indices += (size_t)mesh->counts[stream] * mesh->corners;
        }
    }
}
