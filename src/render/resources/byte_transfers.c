/* Copies between buffers, and clears of the views that shaders write. Both are transfers of rows of bytes. */
#include "render/resources/transfer.h"

enum { ROW_BYTES = 48 << 10 }; /* A multiple of every texel's size. */

static TransferSide bytes_at(ResourceStorage *storage, uint8_t *bytes, uint32_t row_pitch, uint32_t slice_pitch) {
    return (TransferSide){storage, FORMAT_R8_UNORM, bytes, row_pitch, slice_pitch};
}

/* As whole rows, which workers can share, and the rest. */
static bool transfer_run(Renderer *renderer, TransferSide to, TransferSide from, uint32_t size) {
    uint32_t rows = to.storage == from.storage ? 0 : size / ROW_BYTES;
    if (!transfer_record(renderer, &(Transfer){to, from, ROW_BYTES, rows, 1, .absent_is_one = false})) return false;
    to.bytes += (size_t)rows * to.row_pitch;
    from.bytes += (size_t)rows * from.row_pitch;
    return transfer_record(renderer, &(Transfer){to, from, size - rows * ROW_BYTES, 1, 1, .absent_is_one = false});
}

bool render_copy_buffer(Renderer *renderer, RenderBuffer *to, uint32_t to_offset, RenderBuffer *from,
                        uint32_t from_offset, uint32_t size) {
    ResourceStorage *target = to->storage, *source = from->storage;
    if (to_offset >= target->size || from_offset >= source->size) return true;
    return transfer_run(renderer, bytes_at(target, target->bytes + to_offset, ROW_BYTES, 0),
                        bytes_at(source, source->bytes + from_offset, ROW_BYTES, 0),
                        (uint32_t)MIN(size, MIN(target->size - to_offset, source->size - from_offset)));
}

/* A row of the texel, for all rows to be copied from. */
static ResourceStorage *make_row(Format format, const uint32_t words[4], bool are_floats, uint32_t size) {
    const FormatInfo *info = format_info(format);
    uint32_t texel[4] = {0};
    if (are_floats) format_convert(format, texel, 0, FORMAT_R32G32B32A32_FLOAT, words, 0, 1, 1, 0);
    for (uint32_t i = 0; i < 4 && !are_floats; i++) {
        FormatChannel channel = info->channels[i];
        texel[channel.offset / 32] |= (words[i] & low_bits(channel.bits)) << channel.offset % 32;
    }
    ResourceStorage *row = storage_create(size, NULL);
    if (row) memcpy(row->bytes, texel, sizeof texel);
    for (uint32_t done = info->bytes; row && done < size; done *= 2)
        memcpy(row->bytes + done, row->bytes, MIN(done, size - done));
    return row;
}

static bool clear_buffer(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats) {
    BufferRange range = buffer_view_range(view);
    uint32_t size = range.count * range.stride;
    ResourceStorage *row = make_row(view->format ? view->format : FORMAT_R32_UINT, words, are_floats && view->format,
                                    MIN(size, ROW_BYTES));
    bool succeeded = row && transfer_run(renderer, bytes_at(view->buffer->storage, range.bytes, ROW_BYTES, 0),
                                         bytes_at(row, row->bytes, 0, 0), size);
    storage_release(renderer, row);
    return succeeded;
}

bool render_clear_uav(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats) {
    RenderImage *image = view->image;
    if (!image) return !view->buffer || clear_buffer(renderer, view, words, are_floats);
    Format format = image_view_format(image, view->format);
    if (format_has_blocks(format)) return true;
    ImageRange range = image_view_range(view, true);
    RenderPixels pixels = image_pixels(image, image->storage, range.first_level, range.first_layer);
    uint32_t size = (uint32_t)format_row_bytes(format, pixels.width);
    uint32_t pitch = image->desc.depth > 1 ? pixels.slice_pitch : (uint32_t)image->storage->layout.layer_pitch;
    ResourceStorage *row = make_row(format, words, are_floats, size);
    image_note_write(image, range.first_level);
    bool succeeded =
        row && transfer_record(renderer, &(Transfer){bytes_at(image->storage, pixels.bytes, pixels.row_pitch, pitch),
                                                     bytes_at(row, row->bytes, 0, 0), size, pixels.height,
                                                     range.layer_count, .absent_is_one = false});
    storage_release(renderer, row);
    return succeeded;
}
