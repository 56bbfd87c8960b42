/* The vertex stage's loop, and the kernels at the two ends of a vertex program. Those at its start fetch vertex
 * elements. Those at its end compute clip codes, project the position and store the shaded vertices. */
#include "kernels/simd/geometry/viewport.h"

void PER_ISA(shade_vertices)(Executor *executor) {
    PieceGeometry *geometry = executor->geometry;
    executor_bind(executor, &executor->draw->vertex);
    for (uint32_t first = 0; first < geometry->vertex_count; first += BATCH) {
        geometry->batch_start = first;
        PER_ISA(run_program)(executor, MIN(geometry->vertex_count - first, BATCH));
    }
}

/* Loads one vector of the current batch, from an array that has a word for each vertex of the piece. */
ALWAYS_INLINE VUint batch_vector(const PieceGeometry *geometry, const uint32_t *array, uint32_t vector) {
    return v_load(array + geometry->batch_start + vector * LANES);
}

/* Returns which element of a stream each lane reads. */
ALWAYS_INLINE VUint stream_elements(const Executor *executor, const VertexStream *stream, uint32_t vector) {
    const PieceGeometry *geometry = executor->geometry;
    if (!stream->instance_step)
        return batch_vector(geometry, geometry->vertex_ids, vector) + executor->draw->base_vertex;
    VUint instances = batch_vector(geometry, geometry->instance_ids, vector);
    return stream->instance_step == 1 ? instances : instances / stream->instance_step;
}

/* Fetches vertices of which some reach past the end of their stream. Only the elements that do so read as zeros.
 * Addresses wrap at 32 bits, as Direct3D 11 specifies. */
__attribute__((no_sanitize("thread"), noinline)) static void
fetch_near_end(VUint words[4], const KernelStep *step, const VertexStream *stream, const VUint *elements) {
    VUint addresses = *elements * stream->stride + step->imm.renderer.fetch.offset;
    VUint rooms = stream->size - v_umin(addresses, v_uint(stream->size));
    V_SPILL(offsets, addresses & (VUint)(rooms != 0));
    V_LOAD_RECORDS(words, lane, stream->bytes + offsets.lanes[lane]);
    UNROLL for (uint32_t i = 0; i < 4; i++) words[i] &= (VUint)(rooms >= (uint32_t)step->imm.renderer.fetch.ends[i]);
}

/* Vertex fetch: four raw words for each vertex.
 *
 * The loads take in bytes beyond the element, and unused vertices that lie between used ones. The application may be
 * writing those meanwhile, as D3DLOCK_NOOVERWRITE allows. What is read from them is never used, so the race is
 * harmless. */
__attribute__((no_sanitize("thread"))) KERNEL(fetch) {
    const VertexStream *source = &executor->draw->streams[step->imm.renderer.fetch.stream], stream = *source;
    const uint8_t *bytes = stream.bytes + step->imm.renderer.fetch.offset;
    TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint elements = stream_elements(executor, &stream, vector), words[4];
        if (UNLIKELY(v_any(elements >= stream.count))) {
            VUint near_end[4];
            fetch_near_end(near_end, step, source, (const VUint[]){elements});
            SET_RESULTS(results, vector, i, near_end[i]);
            continue;
        }
        V_SPILL(offsets, elements * stream.stride);
        V_LOAD_RECORDS(words, lane, bytes + offsets.lanes[lane]);
        SET_RESULTS(results, vector, i, words[i]);
    }
    return step + 1;
}

/* Stores one vector of the current batch, to an array that has a word for each vertex of the piece. */
ALWAYS_INLINE void save(const PieceGeometry *geometry, float *array, uint32_t vector, VFloat values) {
    v_store(array + geometry->batch_start + vector * LANES, (VUint)values);
}

/* Keeps a clip distance for the clipper, and adds its bit to the clip codes where it is negative. A distance of NaN
 * discards the vertex's primitives. */
KERNEL(clip_distance) {
    PieceGeometry *geometry = executor->geometry;
    const VFloat *distances = floats_at(executor, step->operands[OPERAND_A]);
    const VUint *codes = words_at(executor, step->operands[OPERAND_B]);
    FOR_EACH_BIT (vector, executor->vectors) {
        VFloat distance = distances[vector];
        save(geometry, geometry->clip_distances[step->imm.renderer.clip_distance], vector, distance);
        words_at(executor, step->result)[vector] =
            codes[vector] | ((VUint)v_is_nan(distance) & CLIP_NOT_FINITE) |
            ((VUint)(distance < 0) & 1u << (CLIP_FIRST_DISTANCE + step->imm.renderer.clip_distance));
    }
    return step + 1;
}

/* Returns bits 0 to 3 for lying left of, right of, above and below a rectangle. x and y are pixels times w. */
ALWAYS_INLINE VInt side_codes(VFloat x, VFloat y, VFloat w, float left, float right, float top, float bottom) {
    return ((x < left * w) & 1) | ((x > right * w) & 2) | ((y < top * w) & 4) | ((y > bottom * w) & 8);
}

/* Returns the clip codes for the guard band, the drawn area and positions that are not finite. They are found before
 * the perspective divide, which means nothing behind the eye. */
static VInt find_outer_codes(const DrawSetup *setup, VFloat x, VFloat y, VFloat z, VFloat w) {
    /* A point or a line may reach into the drawn area from just outside it. */
    float margin = setup->kind == PRIMITIVE_POINT ? MAX_POINT_SIZE : 2;
    const Rect *bounds = &setup->bounds;
    if (setup->pretransformed) w = v_float(1);
    if (setup->pretransformed && !setup->depth_planes) z = w;

    VInt is_finite =
        (v_abs(x) < V_INFINITY) & (v_abs(y) < V_INFINITY) & (v_abs(z) < V_INFINITY) & (v_abs(w) < V_INFINITY);
    x = x * setup->scale[0] + w * setup->offset[0];
    y = y * setup->scale[1] + w * setup->offset[1];
    VInt guard = side_codes(x, y, w, GUARD_BAND_LOW, GUARD_BAND_HIGH, GUARD_BAND_LOW, GUARD_BAND_HIGH);
    VInt sides = side_codes(x, y, w, (float)bounds->left - margin, (float)bounds->right + margin,
                            (float)bounds->top - margin, (float)bounds->bottom + margin);
    return guard << 2 | sides << CLIP_FIRST_SIDE | (~is_finite & CLIP_NOT_FINITE);
}

ALWAYS_INLINE uint8_t *shaded_vertices(const Executor *executor, uint32_t stride, uint32_t vector) {
    return executor->geometry->vertices + (size_t)(executor->geometry->batch_start + vector * LANES) * stride;
}

/* Stores each vertex's ScreenPosition. A vertex that is outside a clip plane or the guard band gets NEEDS_CLIPPING and
 * its clip codes instead. */
KERNEL(position) {
    PieceGeometry *geometry = executor->geometry;
    const DrawSetup *setup = executor->draw->setup;
    uint32_t stride = setup->layout.stride;
    FOR_EACH_BIT (vector, executor->vectors) {
        VFloat clip[4];
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            clip[i] = floats_at(executor, step->operands[OPERAND_X + i])[vector];
            save(geometry, geometry->clip_position[i], vector, clip[i]);
        }

        ProjectedPosition screen = project(setup, clip[0], clip[1], clip[2], clip[3]);
        VFloat w = setup->pretransformed ? v_float(1) : clip[3];
        VInt codes =
            ((~(clip[2] >= 0) & CLIP_NEAR) | ((clip[2] > w) & CLIP_FAR) | (v_is_nan(clip[2]) & CLIP_NOT_FINITE)) &
            (int32_t)setup->depth_planes;
        codes |= (VInt)words_at(executor, step->operands[IR_POSITION_CLIP_CODES])[vector];
        VInt is_inside = (codes == 0) & (w > 0) & (screen.x >= GUARD_BAND_LOW) & (screen.x <= GUARD_BAND_HIGH) &
                         (screen.y >= GUARD_BAND_LOW) & (screen.y <= GUARD_BAND_HIGH);

        VInt x = snap(screen.x), y = snap(screen.y);
        if (UNLIKELY(v_bits(is_inside) != ALL_LANES)) {
            x = v_choose(is_inside, x, v_int(NEEDS_CLIPPING));
            y = v_choose(is_inside, y, codes | find_outer_codes(setup, clip[0], clip[1], clip[2], clip[3]));
        }
        v_store_records(shaded_vertices(executor, stride, vector), stride, (VUint)x, (VUint)y, (VUint)screen.z,
                        (VUint)screen.inverse_w);
    }
    return step + 1;
}

KERNEL(store_varyings) {
    uint32_t stride = executor->draw->setup->layout.stride;
    const VUint *x = words_at(executor, step->operands[OPERAND_X]), *y = words_at(executor, step->operands[OPERAND_Y]);
    const VUint *z = words_at(executor, step->operands[OPERAND_Z]), *w = words_at(executor, step->operands[OPERAND_W]);
    uint8_t *first = shaded_vertices(executor, stride, 0) + step->imm.renderer.varyings.offset;
    FOR_EACH_BIT (vector, executor->vectors)
        v_store_records(first + vector * LANES * stride, stride, x[vector], y[vector], z[vector], w[vector]);
    return step + 1;
}

const KernelStep *PER_ISA(vertex_system_value)(const KernelStep *step, Executor *executor) {
    const PieceGeometry *geometry = executor->geometry;
    const uint32_t *ids = step->imm.ir.system.value == IR_VERTEX_ID ? geometry->vertex_ids : geometry->instance_ids;
    FOR_EACH_BIT (vector, executor->vectors)
        words_at(executor, step->result)[vector] = batch_vector(geometry, ids, vector);
    return step + 1;
}

const KernelVariant PER_ISA(vertex_variants)[] = {
    VARIANT(IR_FETCH, fetch),
    VARIANT(IR_STORE_DISTANCE, clip_distance),
    VARIANT(IR_STORE_POSITION, position),
    VARIANT(IR_STORE_VARYINGS, store_varyings),
    {0},
};
