/* Writes to buffers, copies between them, and clears of UAVs. The last two are done as transfers of images that have
 * one byte for a pixel. A clear copies from one row of the clear value, with a pitch of 0. */
#include "render/resources/transfer.h"
#include "render/scheduling/range_uses.h"

/* A buffer is cut into rows of this size, which is a multiple of every texel's size. */
enum { ROW_BYTES = 48 << 10 };

static TransferSide bytes_at(ResourceStorage *storage, uint8_t *bytes, uint32_t row_pitch, uint32_t slice_pitch) {
    return (TransferSide){storage, FORMAT_R8_UNORM, bytes, row_pitch, slice_pitch};
}

/* Transfers `size` bytes: first as many whole rows as fit, which the workers can share out, and then the rest. Within
 * one storage the two ranges may overlap, so there all the bytes go as one row. */
static void transfer_bytes(Renderer *renderer, TransferSide to, TransferSide from, uint32_t size) {
    uint32_t rows = to.storage == from.storage ? 0 : size / ROW_BYTES;
    transfer_record(renderer, &(Transfer){to, from, .width = ROW_BYTES, .height = rows, .slices = 1});

    to.bytes += (size_t)rows * to.row_pitch;
    from.bytes += (size_t)rows * from.row_pitch;
    transfer_record(renderer, &(Transfer){to, from, .width = size - rows * ROW_BYTES, .height = 1, .slices = 1});
}

void render_copy_buffer(Renderer *renderer, RenderBuffer *to, uint32_t to_offset, RenderBuffer *from,
                        uint32_t from_offset, uint32_t size) {
    ResourceStorage *target = to->storage, *source = from->storage;
    if (to_offset >= target->size || from_offset >= source->size) return;

    transfer_bytes(renderer, bytes_at(target, target->bytes + to_offset, ROW_BYTES, 0),
                   bytes_at(source, source->bytes + from_offset, ROW_BYTES, 0),
                   (uint32_t)MIN(size, MIN(target->size - to_offset, source->size - from_offset)));
}

/* A larger write is staged in parts, so that the limits on passes bound its memory. */
enum { LARGEST_STAGED = 1 << 20 };

/* Bytes from the application that wait for their turn to be written. */
typedef struct {
    uint8_t *to;
    size_t size;
    uint8_t bytes[];
} StagedWrite;

static void write_staged(void *context, uint32_t item, uint32_t worker) {
    (void)item, (void)worker;
    const StagedWrite *write = context;
    memcpy(write->to, write->bytes, write->size);
}

/* Submits a write as a job. Returns false when memory runs out. */
static bool stage_write(Renderer *renderer, ResourceStorage *storage, uint32_t offset, const void *bytes,
                        uint32_t size) {
    prepare_for_copy(renderer, storage, NULL);
    StagedWrite *write = arena_allocate_raw(&renderer->pass->arena, sizeof *write + size, _Alignof(StagedWrite));
    if (!write) return false;

    *write = (StagedWrite){storage->bytes + offset, size};
    memcpy(write->bytes, bytes, size);
    submit_write(renderer, (Job){"write", write_staged, write, .end = 1}, storage, offset, offset + size);
    return true;
}

void render_buffer_write(RenderBuffer *buffer, uint32_t offset, const void *bytes, uint32_t size) {
    Renderer *renderer = buffer->renderer;
    ResourceStorage *storage = buffer->storage;
    assert(offset <= storage->size && size <= storage->size - offset);

    buffer->notes.was_changed = true;
    bool is_whole = size == storage->size;
    bool would_wait = !is_whole && storage_has_users(renderer, storage) &&
                      (!storage_is_worth_copying(storage) || storage_has_writers(renderer, storage));
    if (would_wait && size && !buffer->is_viewed && !buffer->is_target &&
        range_uses_allow_write(renderer, storage, offset, offset + size)) {
        memmove(storage->bytes + offset, bytes, size);
        return;
    }

    const uint8_t *rest = bytes;
    for (uint32_t part; would_wait && size; offset += part, rest += part, size -= part) {
        part = MIN(size, LARGEST_STAGED);
        if (!stage_write(renderer, storage, offset, rest, part)) break;
    }
    if (!size) return;

    memmove((uint8_t *)render_buffer_map(buffer, is_whole ? RENDER_MAP_DISCARD : RENDER_MAP_WRITE) + offset, rest,
            size);
    render_buffer_unmap(buffer);
}

/* Returns `size` bytes that repeat the clear value in the given format, or null when memory runs out. */
static ResourceStorage *make_row(Renderer *renderer, Format format, const uint32_t words[4], bool are_floats,
                                 uint32_t size) {
    const FormatInfo *info = format_info(format);
    uint32_t texel[4] = {0};
    if (are_floats) {
        format_convert(format, texel, 0, FORMAT_R32G32B32A32_FLOAT, words, 0, 1, 1, 0);
    } else {
        for (uint32_t i = 0; i < 4; i++) {
            FormatChannel channel = info->channels[i];
            texel[channel.offset / 32] |= (words[i] & low_bits(channel.bits)) << channel.offset % 32;
        }
    }

    ResourceStorage *row;
    if (!TRY_WITH_MORE_ROOM(renderer, row = storage_create(size, NULL))) {
        renderer_leave_out(renderer, "a clear");
        return NULL;
    }

    /* Write one texel, for which even an empty storage has the slack, and keep doubling what is there. */
    memcpy(row->bytes, texel, sizeof texel);
    for (uint32_t done = info->bytes; done < size; done *= 2)
        memcpy(row->bytes + done, row->bytes, MIN(done, size - done));
    return row;
}

static bool clear_buffer(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats) {
    BufferRange range = buffer_view_range(view);
    uint32_t size = range.count * range.stride;
    Format format = view->format ? view->format : FORMAT_R32_UINT;
    ResourceStorage *row = make_row(renderer, format, words, are_floats && view->format, MIN(size, ROW_BYTES));
    if (!row) return false;

    transfer_bytes(renderer, bytes_at(view->buffer->storage, range.bytes, ROW_BYTES, 0),
                   bytes_at(row, row->bytes, 0, 0), size);
    storage_release(renderer, row);
    return true;
}

static bool clear_image(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats) {
    RenderImage *image = view->image;
    Format format = image_view_format(image, view->format);
    if (format_has_blocks(format)) return true;

    ImageRange range = image_view_range(view, true);
    RenderPixels pixels = image_pixels(image, image->storage, range.first_level, range.first_layer);
    uint32_t size = (uint32_t)format_row_bytes(format, pixels.width);
    ResourceStorage *row = make_row(renderer, format, words, are_floats, size);
    if (!row) return false;

    uint32_t layer_pitch = image->desc.depth > 1 ? pixels.slice_pitch : (uint32_t)image->storage->layout.layer_pitch;
    Transfer transfer = {.to = bytes_at(image->storage, pixels.bytes, pixels.row_pitch, layer_pitch),
                         .from = bytes_at(row, row->bytes, 0, 0),
                         .width = size,
                         .height = pixels.height,
                         .slices = range.layer_count};
    image_note_change(image, range.first_level, &image_whole_level);
    transfer_record(renderer, &transfer);
    storage_release(renderer, row);
    return true;
}

bool render_clear_uav(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats) {
    if (view->image) return clear_image(renderer, view, words, are_floats);
    return !view->buffer || clear_buffer(renderer, view, words, are_floats);
}
