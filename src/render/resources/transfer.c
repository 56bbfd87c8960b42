/* Carries out transfers, of which render_copy is the plainest. The workers share a large one out in strips of rows. */
#include "render/resources/transfer.h"

/* A strip, the rows that a worker moves at once, has about STRIP_BYTES. Anything smaller is not worth a job. Its row
 * count is a multiple of STRIP_ALIGNMENT, and so of every format's block height. */
enum { STRIP_BYTES = 128 << 10, STRIP_ALIGNMENT = 4 };

TransferSide transfer_side(ResourceStorage *storage, Format format, RenderPixels pixels, uint32_t x, uint32_t y,
                           uint32_t z) {
    const FormatInfo *info = format_info(format);
    size_t offset = (size_t)z * pixels.slice_pitch + (size_t)(y / info->block_height) * pixels.row_pitch +
                    (size_t)(x / info->block_width) * info->bytes;
    return (TransferSide){storage, format, pixels.bytes + offset, pixels.row_pitch, pixels.slice_pitch};
}

static uint32_t rows_in_strip(const Transfer *transfer) {
    size_t row_bytes = format_row_bytes(transfer->to.format, transfer->width);
    return (uint32_t)ALIGN_UP(STRIP_BYTES / row_bytes + 1, STRIP_ALIGNMENT);
}

static uint8_t *row_at(const TransferSide *side, uint32_t y, uint32_t slice) {
    return side->bytes + (size_t)slice * side->slice_pitch +
           (size_t)(y / format_info(side->format)->block_height) * side->row_pitch;
}

/* Averages each byte over 2 or 4 slices. One loop serves both, by reading each of two slices twice. */
static void average_row(uint8_t *restrict to, const uint8_t *restrict from, size_t size, size_t slice_pitch,
                        uint32_t slices) {
    assert(slices == 2 || slices == 4);
    const uint8_t *second = from + slice_pitch;
    const uint8_t *third = slices > 2 ? second + slice_pitch : from, *fourth = third + slice_pitch;
    for (size_t i = 0; i < size; i++) to[i] = (uint8_t)((from[i] + second[i] + third[i] + fourth[i] + 2) / 4);
}

static void move_rows(const Transfer *transfer, uint32_t slice, uint32_t y, uint32_t height) {
    const TransferSide *to = &transfer->to, *from = &transfer->from;
    uint8_t *to_row = row_at(to, y, slice), *from_row = row_at(from, y, slice);
    if (to->format != from->format) {
        format_convert(to->format, to_row, to->row_pitch, from->format, from_row, from->row_pitch, transfer->width,
                       height, transfer->absent_is_one);
        return;
    }

    /* Rows with no gaps between them are moved as one. */
    size_t size = format_row_bytes(to->format, transfer->width), rows = format_row_count(to->format, height);
    if (size == to->row_pitch && size == from->row_pitch) {
        size *= rows;
        rows = 1;
    }

    if (transfer->averaged_slices) {
        for (size_t row = 0; row < rows; row++)
            average_row(to_row + row * to->row_pitch, from_row + row * from->row_pitch, size, from->slice_pitch,
                        transfer->averaged_slices);
        return;
    }

    /* If the two boxes may overlap, each row must be read before it is overwritten. */
    bool goes_upwards = to->storage == from->storage && to_row > from_row;
    for (size_t i = 0; i < rows; i++) {
        size_t row = goes_upwards ? rows - 1 - i : i;
        memmove(to_row + row * to->row_pitch, from_row + row * from->row_pitch, size);
    }
}

/* Moves one strip of rows. This is a JobFunction whose context is the Transfer. The strips are numbered slice by slice.
 */
static void move_strip(void *context, uint32_t strip, uint32_t worker) {
    (void)worker;
    const Transfer *transfer = context;
    uint32_t rows = rows_in_strip(transfer), strips = DIVIDE_UP(transfer->height, rows), y = strip % strips * rows;
    move_rows(transfer, strip / strips, y, MIN(rows, transfer->height - y));
}

/* Moves all rows in order. This is a JobFunction whose context is the Transfer, for a job of one item. */
static void move_all(void *context, uint32_t item, uint32_t worker) {
    (void)item, (void)worker;
    const Transfer *transfer = context;
    for (uint32_t slice = 0; slice < transfer->slices; slice++) move_rows(transfer, slice, 0, transfer->height);
}

static void submit_transfer(Renderer *renderer, const Transfer *transfer) {
    ResourceStorage *to = transfer->to.storage, *from = transfer->from.storage;
    prepare_for_copy(renderer, to, from);
    Job job = {"copy", move_all, arena_duplicate(&renderer->pass->arena, transfer, sizeof *transfer), .end = 1};

    /* Doing the transfer here takes no memory. */
    if (!job.context) {
        storage_wait_for_users(renderer, to);
        storage_wait_for_writers(renderer, from);
        move_all((void *)transfer, 0, 0);
        return;
    }

    /* Within one storage the boxes may overlap, so the rows cannot be shared out. */
    if (to != from) {
        job.run = move_strip;
        job.end = DIVIDE_UP(transfer->height, rows_in_strip(transfer)) * transfer->slices;
    }
    submit_copy(renderer, job, to, from);
    if (to->is_borrowed || from->is_borrowed) render_finish(renderer);
}

void transfer_record(Renderer *renderer, const Transfer *transfer) {
    if (!transfer->width || !transfer->height || !transfer->slices) return;
    transfer->to.storage->was_written = true;

    /* This thread does a small transfer itself, if no recorded work is in the way. */
    size_t slice_bytes = format_row_bytes(transfer->to.format, transfer->width) * transfer->height;
    if (slice_bytes > STRIP_BYTES / transfer->slices || storage_has_users(renderer, transfer->to.storage) ||
        storage_has_writers(renderer, transfer->from.storage))
        submit_transfer(renderer, transfer);
    else
        move_all((void *)transfer, 0, 0);
}

void render_copy(Renderer *renderer, RenderSurface to, uint32_t x, uint32_t y, uint32_t z, RenderSurface from,
                 RenderBox box) {
    RenderPixels target = image_pixels(to.image, to.image->storage, to.level, to.layer);
    RenderPixels source = image_pixels(from.image, from.image->storage, from.level, from.layer);
    const FormatInfo *to_info = format_info(to.image->desc.format), *from_info = format_info(from.image->desc.format);

    /* Samples are stored as slices, and all of them are copied. */
    if (from.image->desc.samples > 1) {
        box.z = z = 0;
        box.depth = source.depth;
    }
    if (to_info->bytes != from_info->bytes || x >= target.width || y >= target.height || z >= target.depth ||
        box.x >= source.width || box.y >= source.height || box.z >= source.depth)
        return;

    /* One format may be compressed and the other not. So the room in the destination is counted in blocks, and the
     * transfer treats both sides as having the source's format. */
    uint32_t columns = DIVIDE_UP(target.width, to_info->block_width) - x / to_info->block_width;
    uint32_t rows = DIVIDE_UP(target.height, to_info->block_height) - y / to_info->block_height;
    Transfer transfer = {.to = transfer_side(to.image->storage, to.image->desc.format, target, x, y, z),
                         .from =
                             transfer_side(from.image->storage, from.image->desc.format, source, box.x, box.y, box.z),
                         .width = MIN(MIN(box.width, source.width - box.x), columns * from_info->block_width),
                         .height = MIN(MIN(box.height, source.height - box.y), rows * from_info->block_height),
                         .slices = MIN(MIN(box.depth, source.depth - box.z), target.depth - z)};
    transfer.to.format = transfer.from.format;

    uint32_t width = DIVIDE_UP(transfer.width, from_info->block_width) * to_info->block_width;
    uint32_t height = DIVIDE_UP(transfer.height, from_info->block_height) * to_info->block_height;
    render_image_note_change(to, (Rect){(int32_t)x, (int32_t)y, (int32_t)(x + width), (int32_t)(y + height)});
    transfer_record(renderer, &transfer);
}
