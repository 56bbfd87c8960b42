/* Stream output. It appends the last stage's primitives to the output buffers, in order. The recording thread
 * works out where each mesh goes, and the workers copy the vertices. */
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

/* One mesh's vertices, and where they go in one slot's buffer. */
typedef struct {
    StageMesh mesh;
    const uint32_t *indices;
    uint32_t count, offset;
} Append;

/* All of a round's appends to one slot. The declaration's entries follow the appends. */
typedef struct {
    uint8_t *bytes;
    uint32_t slot, stride, entry_count;
    const RenderOutputEntry *entries;
    Append appends[];
} SlotWrites;

/* This is a JobFunction whose context is the SlotWrites. */
static void run_append(void *context, uint32_t item, uint32_t worker) {
    (void)worker;
    const SlotWrites *writes = context;
    const Append *append = &writes->appends[item];
    for (const RenderOutputEntry *entry = writes->entries; entry < writes->entries + writes->entry_count; entry++)
        if (entry->buffer == writes->slot)
            write_entry(entry, writes->bytes + append->offset, writes->stride, &append->mesh, append->indices,
                        append->count);
}

static SlotWrites *record_writes(const GeometryStage *stage, const RenderStages *stages, uint32_t slot) {
    const RenderStreamOutput *output = stages->stream_output;
    ResourceStorage *storage = stages->output_buffers[slot]->storage;
    prepare_for_copy(stage->renderer, storage, NULL);

    size_t appends_bytes = stage->task_count * sizeof(Append),
           entries_bytes = output->entry_count * sizeof *output->entries;
    SlotWrites *writes = arena_allocate_raw(&stage->renderer->pass->arena,
                                            sizeof *writes + appends_bytes + entries_bytes, _Alignof(SlotWrites));
    if (writes)
        *writes = (SlotWrites){storage->bytes, slot, output->strides[slot], output->entry_count,
                               memcpy(writes->appends + stage->task_count, output->entries, entries_bytes)};
    return writes;
}

/* Appends the first `primitives` of one stream of a round's meshes to a slot. Returns false when memory runs out. */
static bool append_to_slot(const GeometryStage *stage, const RenderStages *stages, uint32_t stream, uint32_t slot,
                           uint32_t primitives) {
    Renderer *renderer = stage->renderer;
    RenderBuffer *buffer = stages->output_buffers[slot];
    SlotWrites *writes;
    if (!TRY_WITH_MORE_ROOM(renderer, writes = record_writes(stage, stages, slot))) return false;

    uint32_t appends = 0;
    for (const StageTask *task = stage->tasks; task < stage->tasks + stage->task_count && primitives; task++) {
        const StageMesh *mesh = &task->mesh;
        const uint32_t *indices = mesh->indices;
        for (uint32_t earlier = 0; earlier < stream; earlier++)
            indices += (size_t)mesh->counts[earlier] * mesh->corners;
        uint32_t taken = MIN(mesh->counts[stream], primitives), vertices = taken * mesh->corners;
        primitives -= taken;

        /* If the buffer is bound to an earlier slot too, it may have filled up since its room was counted. */
        if (!taken || (uint64_t)vertices * writes->stride + buffer->filled > buffer->storage->size) continue;
        writes->appends[appends++] = (Append){*mesh, indices, vertices, buffer->filled};
        buffer->filled += vertices * writes->stride;
    }

    /* A single task's vertices are not worth waking a worker for. */
    if (appends == 1 && !storage_has_users(renderer, buffer->storage))
        run_append(writes, 0, 0);
    else if (appends)
        submit_copy(renderer, (Job){"output", run_append, writes, .end = appends}, buffer->storage,
                    stage->memory->buffer->storage);
    return true;
}

bool stream_output_write(const GeometryStage *stage, const RenderStages *stages) {
    RenderStatistics *statistics = &stage->renderer->statistics;
    for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++) {
        uint32_t slots = slots_fed_by(stages->stream_output, stream), needed = 0;
        for (uint32_t i = 0; slots && i < stage->task_count; i++) needed += stage->tasks[i].mesh.counts[stream];

        uint32_t count = count_fitting(stages, slots, stage->tasks->mesh.corners, needed);
        statistics->needed[stream] += needed;
        statistics->written[stream] += count;
        FOR_EACH_BIT (slot, count ? slots : 0)
            if (!append_to_slot(stage, stages, stream, slot, count)) return false;
    }
    return true;
}
