/* Stream output. It appends the last stage's primitives to the output buffers, in order, on the recording thread. */
#include "render/geometry/geometry_pipeline.h"

/* Returns a bit for each slot that the declaration feeds from a stream. */
static uint32_t slots_fed_by(const RenderStreamOutput *output, uint32_t stream) {
    uint32_t slots = 0;
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++)
        slots |= (uint32_t)(output->strides[i] && output->buffer_streams[i] == stream) << i;
    return slots;
}

/* Returns how many of `count` primitives fit in all of the slots. A slot without a buffer counts as full. */
static uint32_t count_fitting(const RenderStages *stages, uint32_t slots, uint32_t corners, uint32_t count) {
    FOR_EACH_BIT (i, slots) {
        const RenderBuffer *buffer = stages->output_buffers[i];
        size_t room = buffer ? buffer->storage->size - MIN(buffer->filled, buffer->storage->size) : 0;
        count = (uint32_t)MIN(count, room / stages->stream_output->strides[i] / corners);
    }
    return count;
}

/* Copies `size` bytes of each indexed vertex. The size is a constant wherever this is inlined, which makes it fast. */
ALWAYS_INLINE void copy_from_vertices(uint8_t *to, size_t stride, const uint8_t *from, const StageMesh *mesh,
                                      const uint32_t *indices, uint32_t count, size_t size) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * stride, from + (size_t)indices[i] * mesh->stride, size);
}

/* Writes one entry of the stream output declaration, for `count` vertices. */
static void write_entry(const RenderOutputEntry *entry, uint8_t *to, uint32_t stride, const StageMesh *mesh,
                        const uint32_t *indices, uint32_t count) {
    uint32_t start = entry->slot * VERTEX_STEP + 4u * entry->first_component, size = 4u * entry->component_count;
    if (start + size > mesh->stride || entry->offset + size > stride) return;

    const uint8_t *from = mesh->vertices + start;
    if (size == VERTEX_STEP)
        copy_from_vertices(to + entry->offset, stride, from, mesh, indices, count, VERTEX_STEP);
    else
        for (uint32_t done = 0; done < size; done += 4)
            copy_from_vertices(to + entry->offset + done, stride, from + done, mesh, indices, count, 4);
}

static void append_vertices(const RenderStages *stages, uint32_t slot, const StageMesh *mesh, const uint32_t *indices,
                            uint32_t count) {
    const RenderStreamOutput *output = stages->stream_output;
    RenderBuffer *buffer = stages->output_buffers[slot];
    uint32_t stride = output->strides[slot];

    /* If the buffer is bound to an earlier slot too, it may have filled up since its room was counted. */
    if ((uint64_t)count * stride + buffer->filled > buffer->storage->size) return;

    uint8_t *to = (uint8_t *)render_buffer_map(buffer, RENDER_MAP_WRITE) + buffer->filled;
    for (const RenderOutputEntry *entry = output->entries; entry < output->entries + output->entry_count; entry++)
        if (entry->buffer == slot) write_entry(entry, to, stride, mesh, indices, count);
    render_buffer_unmap(buffer);
    buffer->filled += count * stride;
}

void stream_output_write(const GeometryStage *stage, const RenderStages *stages) {
    RenderStatistics *statistics = &stage->renderer->statistics;
    for (const StageTask *task = stage->tasks; task < stage->tasks + stage->task_count; task++) {
        const StageMesh *mesh = &task->mesh;
        const uint32_t *indices = mesh->indices;
        for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++) {
            uint32_t slots = slots_fed_by(stages->stream_output, stream), needed = slots ? mesh->counts[stream] : 0;
            uint32_t count = count_fitting(stages, slots, mesh->corners, needed);
            statistics->needed[stream] += needed;
            statistics->written[stream] += count;

            FOR_EACH_BIT (slot, count ? slots : 0) append_vertices(stages, slot, mesh, indices, count * mesh->corners);
            indices += (size_t)mesh->counts[stream] * mesh->corners;
        }
    }
}
