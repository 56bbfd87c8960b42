/* The stages at the two ends of a vertex program. */
#include "kernels/simd/geometry/viewport.h"

void PER_ISA(shade_vertices)(Machine *machine) {
    Geometry *geometry = machine->geometry;
    machine_bind(machine, &machine->draw->vertex);
    for (uint32_t first = 0; first < geometry->vertex_count; first += BATCH) {
        geometry->batch_start = first;
        PER_ISA(run_program)(machine, MIN(geometry->vertex_count - first, BATCH));
    }
}

ALWAYS_INLINE VUint batch_vector(const Geometry *geometry, const uint32_t *array, uint32_t vector) {
    return v_load(array + geometry->batch_start + vector * LANES);
}

ALWAYS_INLINE VUint stream_elements(const Machine *machine, const VertexStream *stream, uint32_t vector) {
    const Geometry *geometry = machine->geometry;
    if (!stream->instance_step)
        return batch_vector(geometry, geometry->vertex_ids, vector) + machine->draw->base_vertex;
    VUint instances = batch_vector(geometry, geometry->instance_ids, vector);
    return stream->instance_step == 1 ? instances : instances / stream->instance_step;
}

/* It reads 16 bytes at a time, and unused vertices between used ones. The program may be writing those, unlocked, as
 * D3DLOCK_NOOVERWRITE allows; what is read from them is never used. */
__attribute__((no_sanitize("thread"))) STAGE(fetch) {
    VertexStream stream = machine->draw->streams[stage->imm[0]];
    const uint8_t *bytes = stream.bytes + stage->imm[1];
    Results results = results_of(stage, machine);
    FOR_EACH_BIT (vector, machine->vectors) {
        VUint elements = stream_elements(machine, &stream, vector), words[4] = {0};
        VUint exists = (VUint)(elements < stream.count);
        V_SPILL(offsets, elements * stream.stride & exists);
        if (LIKELY(stream.count)) V_LOAD_RECORDS(words, lane, bytes + offsets.lanes[lane]);
        SET_RESULTS(results, vector, i, words[i] & exists);
    }
    return stage + 1;
}

ALWAYS_INLINE void save(const Geometry *geometry, float *array, uint32_t vector, VFloat values) {
    v_store(array + geometry->batch_start + vector * LANES, (VUint)values);
}

STAGE(clip_distance) {
    Geometry *geometry = machine->geometry;
    const VFloat *distances = floats_at(machine, stage->operands[0]);
    const VUint *codes = words_at(machine, stage->operands[1]);
    FOR_EACH_BIT (vector, machine->vectors) {
        VFloat distance = distances[vector];
        save(geometry, geometry->clip_distances[stage->imm[0]], vector, distance);
        words_at(machine, stage->result)[vector] =
            codes[vector] | (~(VUint)(distance >= 0) & 1u << (CLIP_FIRST_DISTANCE + stage->imm[0]));
    }
    return stage + 1;
}

/* Bits for lying left of, right of, above and below a rectangle. x and y are pixels times w. */
ALWAYS_INLINE VInt side_codes(VFloat x, VFloat y, VFloat w, float left, float right, float top, float bottom) {
    return ((x < left * w) & 1) | ((x > right * w) & 2) | ((y < top * w) & 4) | ((y > bottom * w) & 8);
}

/* Worked out without the division, which means nothing behind the eye. */
static VInt find_outer_codes(const Setup *setup, VFloat x, VFloat y, VFloat z, VFloat w) {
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

ALWAYS_INLINE uint8_t *shaded_vertices(const Machine *machine, uint32_t stride, uint32_t vector) {
    return machine->geometry->vertices + (size_t)(machine->geometry->batch_start + vector * LANES) * stride;
}

STAGE(position) {
    Geometry *geometry = machine->geometry;
    const Setup *setup = machine->draw->setup;
    uint32_t stride = setup->layout.stride;
    FOR_EACH_BIT (vector, machine->vectors) {
        VFloat clip[4];
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            clip[i] = floats_at(machine, stage->operands[i])[vector];
            save(geometry, geometry->clip_position[i], vector, clip[i]);
        }
        Projected screen = project(setup, clip[0], clip[1], clip[2], clip[3]);
        VFloat w = setup->pretransformed ? v_float(1) : clip[3];
        VInt codes = ((~(clip[2] >= 0) & CLIP_NEAR) | ((clip[2] > w) & CLIP_FAR)) & (int32_t)setup->depth_planes;
        codes |= (VInt)words_at(machine, stage->operands[4])[vector];
        VInt is_inside = (codes == 0) & (w > 0) & (screen.x >= GUARD_BAND_LOW) & (screen.x <= GUARD_BAND_HIGH) &
                         (screen.y >= GUARD_BAND_LOW) & (screen.y <= GUARD_BAND_HIGH);
        VInt x = snap(screen.x), y = snap(screen.y);
        if (UNLIKELY(v_bits(is_inside) != ALL_LANES)) {
            x = v_choose(is_inside, x, v_int(NEEDS_CLIPPING));
            y = v_choose(is_inside, y, codes | find_outer_codes(setup, clip[0], clip[1], clip[2], clip[3]));
        }
        v_store_records(shaded_vertices(machine, stride, vector), stride, (VUint)x, (VUint)y, (VUint)screen.z,
                        (VUint)screen.inverse_w);
    }
    return stage + 1;
}

STAGE(store_varyings) {
    uint32_t stride = machine->draw->setup->layout.stride;
    const VUint *x = words_at(machine, stage->operands[0]), *y = words_at(machine, stage->operands[1]);
    const VUint *z = words_at(machine, stage->operands[2]), *w = words_at(machine, stage->operands[3]);
    uint8_t *first = shaded_vertices(machine, stride, 0) + stage->imm[0];
    FOR_EACH_BIT (vector, machine->vectors)
        v_store_records(first + vector * LANES * stride, stride, x[vector], y[vector], z[vector], w[vector]);
    return stage + 1;
}

const Stage *PER_ISA(vertex_system_value)(const Stage *stage, Machine *machine) {
    const Geometry *geometry = machine->geometry;
    const uint32_t *ids = stage->imm[0] == IR_VERTEX_ID ? geometry->vertex_ids : geometry->instance_ids;
    FOR_EACH_BIT (vector, machine->vectors)
        words_at(machine, stage->result)[vector] = batch_vector(geometry, ids, vector);
    return stage + 1;
}

const StageForm PER_ISA(vertex_forms)[] = {
    FORM(IR_FETCH, fetch),
    FORM(IR_STORE_DISTANCE, clip_distance),
    FORM(IR_STORE_POSITION, position),
    FORM(IR_STORE_VARYINGS, store_varyings),
    {0},
};
