#include "render/geometry/primitive_assembler.h"
#include "render/renderer.h"

typedef struct {
    uint8_t span, step; /* The indices that a primitive has, and how far on the next one starts. */
    uint8_t own;        /* How many are not only adjacent. */
} Shape;

static Shape shape_of(RenderTopology topology) {
    static const Shape shapes[] = {[RENDER_POINTS] = {1, 1, 1},
                                   [RENDER_LINES] = {2, 2, 2},
                                   [RENDER_LINE_STRIP] = {2, 1, 2},
                                   [RENDER_TRIANGLES] = {3, 3, 3},
                                   [RENDER_TRIANGLE_STRIP] = {3, 1, 3},
                                   [RENDER_TRIANGLE_FAN] = {3, 1, 3},
                                   [RENDER_LINES_ADJACENT] = {4, 4, 2},
                                   [RENDER_LINE_STRIP_ADJACENT] = {4, 1, 2},
                                   [RENDER_TRIANGLES_ADJACENT] = {6, 6, 3},
                                   [RENDER_TRIANGLE_STRIP_ADJACENT] = {6, 2, 3}};
    uint32_t points = topology - RENDER_PATCHES;
    if (points <= IR_MAX_PATCH_POINTS) return (Shape){(uint8_t)points, (uint8_t)points, (uint8_t)points};
    return shapes[topology < COUNT_OF(shapes) ? topology : 0];
}

static uint32_t index_at(const PrimitiveAssembler *unfolder, uint32_t position) {
    if (!unfolder->indices) return position;
    uint16_t narrow;
    uint32_t wide;
    if (unfolder->index_size == 2) return memcpy(&narrow, unfolder->indices + 2 * (size_t)position, 2), narrow;
    return memcpy(&wide, unfolder->indices + 4 * (size_t)position, 4), wide;
}

/* A cut is all ones, and bytes like that are rare in other indices. */
static uint32_t find_end(const PrimitiveAssembler *unfolder, uint32_t start) {
    size_t size = unfolder->index_size;
    for (; unfolder->restarts && start < unfolder->count; start++) {
        const uint8_t *found = memchr(unfolder->indices + start * size, 0xff, (unfolder->count - start) * size);
        if (!found) break;
        start = (uint32_t)((size_t)(found - unfolder->indices) / size);
        if (index_at(unfolder, start) == low_bits(8 * unfolder->index_size)) return start;
    }
    return unfolder->count;
}

PrimitiveAssembler unfolder_open(const RenderDraw *call, bool keeps_adjacency) {
    Shape shape = shape_of(call->topology);
    PrimitiveAssembler unfolder = {.index_size = call->index_size,
                                   .count = shape.span ? call->count : 0,
                                   .topology = call->topology,
                                   .corners = keeps_adjacency ? shape.span : shape.own};
    if (call->index_size && call->indices) {
        pass_wait(call->indices->renderer, call->indices->storage->last_write);
        unfolder.indices = buffer_find_indices(call, &unfolder.count);
    } else if (call->index_size) {
        unfolder.indices =
            call->index_memory ? (const uint8_t *)call->index_memory + (size_t)call->first * call->index_size : NULL;
        if (!unfolder.indices) unfolder.count = 0;
    }
    unfolder.restarts = call->restarts && unfolder.indices && unfolder_has_strips(call->topology);
    unfolder.end = find_end(&unfolder, 0);
    return unfolder;
}

bool unfolder_is_cut(const PrimitiveAssembler *unfolder) { return unfolder->end < unfolder->count; }

static uint32_t primitives_in_strip(const PrimitiveAssembler *unfolder, Shape shape) {
    uint32_t length = unfolder->end - unfolder->start;
    return length < shape.span || !shape.step ? 0 : (length - shape.span) / shape.step + 1;
}

static bool enter_next_strip(PrimitiveAssembler *unfolder) {
    if (!unfolder_is_cut(unfolder)) return false;
    unfolder->start = unfolder->end + 1;
    unfolder->end = find_end(unfolder, unfolder->start);
    unfolder->next = 0;
    return true;
}

uint32_t unfolder_count_primitives(PrimitiveAssembler unfolder) {
    uint32_t count = 0;
    do count += primitives_in_strip(&unfolder, shape_of(unfolder.topology));
    while (enter_next_strip(&unfolder));
    return count;
}

/* Where a primitive's corners stand in its strip. The first of its own gives the flat inputs. */
ALWAYS_INLINE uint32_t find_position(RenderTopology topology, Shape shape, uint32_t primitive, uint32_t total,
                                     uint32_t corner) {
    uint32_t first = primitive * shape.step, is_odd = primitive % 2;
    if (topology == RENDER_TRIANGLE_STRIP) return first + (is_odd && corner ? 3 - corner : corner);
    if (topology == RENDER_TRIANGLE_FAN) return corner == 2 ? 0 : first + 1 + corner;
    if (topology != RENDER_TRIANGLE_STRIP_ADJACENT) return first + corner;
    const uint32_t even[] = {
        first, primitive ? first - 2 : 1, first + 2, first + 5 + (primitive + 1 < total), first + 4, first + 3};
    return even[is_odd ? (6 - corner) % 6 : corner];
}

uint32_t unfold(PrimitiveAssembler *unfolder, uint32_t *indices, uint32_t most) {
    const Shape shape = shape_of(unfolder->topology);
    bool drops_adjacency = unfolder->corners < shape.span;
    uint32_t skip = drops_adjacency && shape.own == 2, pace = 1 + (drops_adjacency && shape.own == 3), done = 0;
    do {
        const PrimitiveAssembler strip = *unfolder;
        uint32_t total = primitives_in_strip(&strip, shape), count = MIN(total - strip.next, most - done);
        if (shape.step == strip.corners && shape.step == shape.span) {
            for (uint32_t i = 0; i < count * shape.step; i++)
                *indices++ = index_at(&strip, strip.next * shape.step + i);
        } else {
            for (uint32_t primitive = strip.next; primitive < strip.next + count; primitive++)
                for (uint32_t corner = 0; corner < strip.corners; corner++)
                    *indices++ = index_at(&strip, strip.start + find_position(strip.topology, shape, primitive, total,
                                                                              skip + corner * pace));
        }
        unfolder->next += count;
        done += count;
    } while (done < most && enter_next_strip(unfolder));
    return done;
}
