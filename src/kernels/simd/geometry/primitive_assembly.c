/* Primitive assembly. It reads a piece's indices, lists the vertices that need shading, each only once, and gives every
 * primitive its three corners among those. It runs before the vertex shader. */
#include "base/index_range.h"
#include "kernels/simd/kernel.h"

typedef uint16_t HalfVector __attribute__((vector_size(2 * LANES)));

ALWAYS_INLINE uint32_t index_at(const RecordedDraw *draw, uint32_t position) {
    const uint8_t *bytes = (const uint8_t *)draw->indices + (size_t)position * draw->index_size;
    return draw->index_size == 2 ? bytes[0] | (uint32_t)bytes[1] << 8 : word_load(bytes);
}

/* Loads a vector of a draw's indices. A draw without an index buffer counts upwards instead. */
ALWAYS_INLINE VUint indices_at(const RecordedDraw *draw, uint32_t position) {
    if (!draw->indices) return position + (VUint)V_LANE_NUMBERS;
    const uint8_t *bytes = (const uint8_t *)draw->indices + (size_t)position * draw->index_size;
    if (draw->index_size == 4) return v_load(bytes);
    HalfVector narrow;
    memcpy(&narrow, bytes, sizeof narrow);
    return __builtin_convertvector(narrow, VUint);
}

/* Copies `count` indices as 32-bit words. In a fan, the first is replaced with the centre. */
static void read_indices(uint32_t *indices, const RecordedDraw *draw, uint32_t first, uint32_t count) {
    uint32_t done = 0;
    for (; done + LANES <= count; done += LANES) v_store(indices + done, indices_at(draw, first + done));
    for (; done < count; done++) indices[done] = draw->indices ? index_at(draw, first + done) : first + done;
    if (draw->topology == TOPOLOGY_TRIANGLE_FAN) indices[0] = draw->indices ? index_at(draw, 0) : 0;
}

/* Pads the indices to a whole vector with the last one, and returns their range. */
static IndexRange find_range(uint32_t *indices, uint32_t count) {
    v_store(indices + count, v_uint(indices[count - 1]));
    VUint lowest = v_load(indices), highest = lowest;
    for (uint32_t done = LANES; done < count; done += LANES) {
        lowest = v_umin(lowest, v_load(indices + done));
        highest = v_umax(highest, v_load(indices + done));
    }
    IndexRange range = {lowest[0], highest[0]};
    UNROLL for (uint32_t lane = 1; lane < LANES; lane++) {
        range = (IndexRange){MIN(range.lowest, lowest[lane]), MAX(range.highest, highest[lane])};
    }
    return range;
}

/* Returns where the unbroken run of a list's indices that reaches `position` starts: after the last restart index
 * before it, or at 0. What other pieces have found out is not searched again. */
static uint32_t find_run_start(const RecordedDraw *draw, uint32_t position, uint32_t restart) {
    uint64_t known = atomic_load_explicit(draw->unbroken_run, memory_order_relaxed);
    if ((uint32_t)known > position) known = 0;

    uint32_t known_end = MIN((uint32_t)(known >> 32), position);
    while (position - known_end >= LANES && !v_any(indices_at(draw, position - LANES) == restart)) position -= LANES;
    while (position > known_end && index_at(draw, position - 1) != restart) position--;
    return position > known_end ? position : (uint32_t)known;
}

/* Copies the indices of the whole primitives that start in a range of a list with restart indices, and returns how many
 * indices that is. The range starts `skipped` indices into a primitive. */
static uint32_t read_broken_list(uint32_t *indices, const RecordedDraw *draw, uint32_t first, uint32_t count,
                                 uint32_t skipped, uint32_t restart) {
    uint32_t sides = topology_kind(draw->topology), kept = 0;
    for (uint32_t start = first - skipped; start < first + count && draw->index_count - start >= sides;) {
        uint32_t corners = 0;
        while (corners < sides && (indices[kept + corners] = index_at(draw, start + corners)) != restart) corners++;
        if (corners == sides && start >= first) kept += sides;
        start += corners + (corners < sides);
    }
    return kept;
}

/* Applies primitive restart to a piece of a list, whose `count` indices have been read. A restart index discards an
 * unfinished primitive, and so shifts all later ones. Returns how many indices the piece then has. */
static uint32_t restart_list(uint32_t *indices, const RecordedDraw *draw, uint32_t first, uint32_t count,
                             IndexRange *range) {
    uint32_t restart = low_bits(8 * draw->index_size), start = first ? find_run_start(draw, first, restart) : 0;
    bool is_unbroken = range->highest != restart;
    if (draw->index_count > count)
        atomic_store_explicit(draw->unbroken_run, (uint64_t)(is_unbroken ? first + count : first) << 32 | start,
                              memory_order_relaxed);
    if (LIKELY(is_unbroken && !start)) return count;

    count = read_broken_list(indices, draw, first, count, (first - start) % topology_kind(draw->topology), restart);
    if (count) *range = find_range(indices, count);
    return count;
}

/* take_range and take_distinct are two ways to list the vertices to shade. Both write, for each index, the byte offset
 * that its shaded vertex will have. */

/* Lists for shading every vertex between the lowest index and the highest, used or not. */
static void take_range(PieceGeometry *geometry, const RecordedDraw *draw, uint32_t count, IndexRange range,
                       uint32_t *offsets) {
    uint32_t stride = draw->setup->layout.stride;
    geometry->vertex_count = range.highest - range.lowest + 1;
    for (uint32_t i = 0; i < geometry->vertex_count; i += LANES)
        v_store(geometry->vertex_ids + i, range.lowest + i + (VUint)V_LANE_NUMBERS);
    for (uint32_t i = 0; i < count; i += LANES)
        v_store(offsets + i, (v_load(geometry->indices + i) - range.lowest) * stride);
}

/* Lists for shading only the vertices that are used, in the order of their first uses. Each loop either writes the
 * vertex cache or reads it, because one that did both would wait for its own stores. */
static void take_distinct(PieceGeometry *geometry, const RecordedDraw *draw, size_t count, uint32_t *offsets) {
    const uint32_t *indices = geometry->indices, stride = draw->setup->layout.stride;
    uint32_t *ids = geometry->vertex_ids;
    uint16_t *cache = geometry->cache;
    size_t distinct = 0;
    for (size_t i = count; i--;) cache[indices[i] % VERTEX_CACHE] = (uint16_t)i;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = indices[i];
        ids[distinct] = index;
        distinct += cache[index % VERTEX_CACHE] == (uint16_t)i;
    }
    for (size_t vertex = 0; vertex < distinct; vertex++) cache[ids[vertex] % VERTEX_CACHE] = (uint16_t)vertex;

    /* An index that finds another one's vertex in its entry takes the entry over. */
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = indices[i];
        size_t vertex = cache[index % VERTEX_CACHE];
        if (UNLIKELY(ids[vertex] != index)) {
            vertex = distinct++;
            ids[vertex] = index;
            cache[index % VERTEX_CACHE] = (uint16_t)vertex;
        }
        offsets[i] = (uint32_t)vertex * stride;
    }
    geometry->vertex_count = (uint32_t)distinct;
}

/* Writes the three corners of each of the piece's primitives. The first is the provoking vertex, which gives the flat
 * varyings. Every second triangle of a strip has its other two swapped, so that all wind the same way. */
ALWAYS_INLINE void list_corners(uint32_t *corners, const uint32_t *offsets, const Piece *piece, Topology topology) {
    for (uint32_t i = 0; i < piece->primitive_count; i++, corners += 3) {
        uint32_t odd = (piece->first_primitive + i) & 1, first = topology == TOPOLOGY_LINES ? 2 * i : i;
        switch (topology) {
        case TOPOLOGY_POINTS: corners[0] = corners[1] = corners[2] = offsets[i]; break;
        case TOPOLOGY_TRIANGLE_STRIP:
            corners[0] = offsets[i];
            corners[1] = offsets[i + 1 + odd];
            corners[2] = offsets[i + 2 - odd];
            break;
        case TOPOLOGY_TRIANGLE_FAN:
            corners[0] = offsets[i + 1];
            corners[1] = offsets[i + 2];
            corners[2] = offsets[0];
            break;
        default: corners[0] = corners[1] = offsets[first]; corners[2] = offsets[first + 1];
        }
    }
}

/* Copies the first instance's vertices and corners for the piece's other instances. Small instances share a piece so
 * that they fill batches. */
static void repeat_for_instances(PieceGeometry *geometry, const Piece *piece) {
    uint32_t vertices = geometry->vertex_count, corners = 3 * piece->primitive_count;
    for (uint32_t instance = 0; instance < piece->instance_count; instance++) {
        for (uint32_t i = 0; i < vertices; i += LANES)
            v_store(geometry->instance_ids + instance * vertices + i, v_uint(piece->first_instance + instance));
        if (!instance) continue;
        uint32_t distance = instance * vertices * piece->draw->setup->layout.stride;
        memcpy(geometry->vertex_ids + instance * vertices, geometry->vertex_ids, vertices * sizeof(uint32_t));
        for (uint32_t i = 0; i < corners; i++)
            geometry->corners[instance * corners + i] = geometry->corners[i] + distance;
    }

    geometry->vertex_count *= piece->instance_count;
    geometry->primitive_count = piece->primitive_count * piece->instance_count;
}

void PER_ISA(assemble)(PieceGeometry *geometry, const Piece *piece) {
    const RecordedDraw *draw = piece->draw;
    Topology topology = draw->topology;
    uint32_t sides = topology_kind(topology), step = topology_is_list(topology) ? sides : 1;
    uint32_t count = (piece->primitive_count - 1) * step + sides;
    assert(piece->primitive_count && piece->primitive_count <= PIECE_PRIMITIVES);
    read_indices(geometry->indices, draw, piece->first_primitive * step, count);
    IndexRange range = find_range(geometry->indices, count);

    Piece restarted;
    if (draw->unbroken_run) {
        count = restart_list(geometry->indices, draw, piece->first_primitive * step, count, &range);
        restarted = *piece;
        restarted.primitive_count = count / sides;
        piece = &restarted;
    }

    /* Looking an index up in the cache costs about half as much as shading a vertex, so a range with few unused
     * vertices is shaded whole, unless that could have side effects. A triangle list's offsets are already its corners.
     */
    uint32_t *offsets = topology == TOPOLOGY_TRIANGLES ? geometry->corners : geometry->indices;
    uint32_t span = range.highest - range.lowest;
    bool is_dense = span < count && (!draw->indices || span < 2 * piece->primitive_count + LANES);
    if (is_dense && !draw->setup->has_side_effects)
        take_range(geometry, draw, count, range, offsets);
    else
        take_distinct(geometry, draw, count, offsets);

    switch (topology) {
    case TOPOLOGY_POINTS: list_corners(geometry->corners, offsets, piece, TOPOLOGY_POINTS); break;
    case TOPOLOGY_LINES: list_corners(geometry->corners, offsets, piece, TOPOLOGY_LINES); break;
    case TOPOLOGY_TRIANGLES: break;
    default: list_corners(geometry->corners, offsets, piece, topology);
    }
    repeat_for_instances(geometry, piece);

    /* Binning loads whole vectors of primitives, so the corners after the last must point at a real vertex. */
    for (uint32_t i = 0; i < 3; i++) v_store(geometry->corners + 3 * geometry->primitive_count + i * LANES, v_uint(0));
}
