/* Splits a draw's indices into strips at its restart indices, and lists the corners of each strip's primitives. */
#include "render/geometry/primitive_assembler.h"
#include "render/renderer.h"

typedef struct {
    uint8_t span; /* How many indices a primitive has, with those of its adjacent vertices. */
    uint8_t step; /* How many indices later the next primitive starts. */
    uint8_t own;  /* How many indices a primitive has without its adjacent vertices. */
} TopologyShape;

/* Returns how a topology's indices form primitives, or zeros for an unknown topology. */
static TopologyShape shape_of(RenderTopology topology) {
    static const TopologyShape shapes[] = {[RENDER_POINTS] = {1, 1, 1},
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
    if (points <= IR_MAX_PATCH_POINTS) return (TopologyShape){(uint8_t)points, (uint8_t)points, (uint8_t)points};
    return shapes[topology < COUNT_OF(shapes) ? topology : 0];
}

static uint32_t index_at(const PrimitiveAssembler *assembler, uint32_t position) {
    if (!assembler->index_size) return position;
    if (position >= assembler->present) return 0;

    if (assembler->index_size == 2) {
        uint16_t narrow;
        memcpy(&narrow, assembler->indices + position * sizeof narrow, sizeof narrow);
        return narrow;
    }
    uint32_t wide;
    memcpy(&wide, assembler->indices + position * sizeof wide, sizeof wide);
    return wide;
}

/* Returns the position of the next restart index from `start` on, or else the count of indices. A restart index is all
 * ones. Bytes of 0xff are rare in other indices, so memchr can skip most of those. */
static uint32_t find_strip_end(const PrimitiveAssembler *assembler, uint32_t start) {
    size_t size = assembler->index_size;
    for (; assembler->restarts && start < assembler->present; start++) {
        const uint8_t *found = memchr(assembler->indices + start * size, 0xff, (assembler->present - start) * size);
        if (!found) break;
        start = (uint32_t)((size_t)(found - assembler->indices) / size);
        if (index_at(assembler, start) == low_bits(8 * assembler->index_size)) return start;
    }
    return assembler->count;
}

PrimitiveAssembler assembler_open(const RenderDraw *call, uint32_t input_points) {
    TopologyShape shape = shape_of(call->topology);
    PrimitiveAssembler assembler = {.index_size = call->index_size,
                                    .count = shape.span ? call->count : 0,
                                    .topology = call->topology,
                                    .corners = input_points == shape.span ? shape.span : shape.own};

    assembler.present = assembler.count;
    if (call->index_size && call->indices) {
        storage_wait_for_writers(call->indices->renderer, call->indices->storage);
        assembler.indices = buffer_find_indices(call, &assembler.present);
    } else if (call->index_size && call->index_memory) {
        assembler.indices = (const uint8_t *)call->index_memory + (size_t)call->first * call->index_size;
    } else if (call->index_size) {
        assembler.present = 0;
    }
    assembler.count =
        assembler.present + MIN(assembler.count - assembler.present, call->reads_zeros ? RENDER_MAX_REPEATS : 0);

    assembler.restarts = call->restarts && assembler.indices;
    assembler.end = find_strip_end(&assembler, 0);
    return assembler;
}

bool assembler_has_restart(const PrimitiveAssembler *assembler) { return assembler->end < assembler->count; }

static uint32_t primitives_in_strip(const PrimitiveAssembler *assembler, TopologyShape shape) {
    uint32_t length = assembler->end - assembler->start;
    return length < shape.span || !shape.step ? 0 : (length - shape.span) / shape.step + 1;
}

/* Moves the assembler past the next restart index. Returns false if the current strip is the last. */
static bool enter_next_strip(PrimitiveAssembler *assembler) {
    if (!assembler_has_restart(assembler)) return false;

    assembler->start = assembler->end + 1;
    assembler->end = find_strip_end(assembler, assembler->start);
    assembler->next = 0;
    return true;
}

uint32_t assembler_count_primitives(PrimitiveAssembler assembler) {
    uint32_t count = 0;
    do count += primitives_in_strip(&assembler, shape_of(assembler.topology));
    while (enter_next_strip(&assembler));
    return count;
}

uint32_t assembler_count_vertices(PrimitiveAssembler assembler) {
    uint32_t count = assembler.count;
    while (enter_next_strip(&assembler)) count--;
    return count;
}

/* Returns where one corner of a primitive lies among the indices of a strip of `total` primitives. The provoking vertex
 * stays first, and every second triangle of a strip is reversed so that all wind the same way. */
ALWAYS_INLINE uint32_t corner_position(RenderTopology topology, TopologyShape shape, uint32_t primitive, uint32_t total,
                                       uint32_t corner) {
    uint32_t first = primitive * shape.step, is_odd = primitive % 2;
    if (topology == RENDER_TRIANGLE_STRIP) return first + (is_odd && corner ? 3 - corner : corner);
    if (topology == RENDER_TRIANGLE_FAN) return corner == 2 ? 0 : first + 1 + corner;
    if (topology != RENDER_TRIANGLE_STRIP_ADJACENT) return first + corner;

    /* A triangle's own vertices alternate with the adjacent ones. The first and the last triangle of a strip have no
     * neighbour on one side, and take an extra index for that vertex instead. */
    uint32_t behind = primitive ? first - 2 : 1, ahead = primitive + 1 < total ? first + 6 : first + 5;
    const uint32_t even[] = {first, behind, first + 2, ahead, first + 4, first + 3};
    return even[is_odd ? (6 - corner) % 6 : corner];
}

uint32_t assembler_read(PrimitiveAssembler *assembler, uint32_t *indices, uint32_t most) {
    /* Without its adjacent vertices, a line is its corners 1 and 2, and a triangle its corners 0, 2 and 4. */
    const TopologyShape shape = shape_of(assembler->topology);
    bool drops_adjacency = assembler->corners < shape.span;
    uint32_t first_corner = drops_adjacency && shape.own == 2 ? 1 : 0;
    uint32_t corner_step = drops_adjacency && shape.own == 3 ? 2 : 1;

    uint32_t done = 0;
    do {
        const PrimitiveAssembler strip = *assembler;
        uint32_t total = primitives_in_strip(&strip, shape), count = MIN(total - strip.next, most - done);
        if (shape.step == strip.corners && shape.step == shape.span) {
            /* The draw's indices are already a list with the wanted corners, so they are just copied. */
            for (uint32_t i = 0; i < count * shape.step; i++)
                *indices++ = index_at(&strip, strip.start + strip.next * shape.step + i);
        } else {
            for (uint32_t primitive = strip.next; primitive < strip.next + count; primitive++)
                for (uint32_t i = 0; i < strip.corners; i++) {
                    uint32_t corner = first_corner + i * corner_step;
                    uint32_t position = corner_position(strip.topology, shape, primitive, total, corner);
                    *indices++ = index_at(&strip, strip.start + position);
                }
        }

        assembler->next += count;
        done += count;
    } while (done < most && enter_next_strip(assembler));
    return done;
}
