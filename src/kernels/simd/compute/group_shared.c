/* Shared arrays. Each word of a small element has a plane of its own, so that threads which take elements side by side,
 * or all the same one, need no gather. imm: words to add to the index, words from plane to plane. */
#include "kernels/simd/compute/memory.h"

typedef struct {
    uint32_t *words;
    const VUint *indices;
    uint32_t start, plane, limit; /* An index below the limit is inside in every plane. */
} SharedArray;

ALWAYS_INLINE SharedArray open_array(const KernelStep *step, const Executor *executor, uint32_t planes) {
    const TextureUnit *unit = &executor->scratch->buffers[SCRATCH_SHARED];
    uint32_t size = unit->element_count * unit->stride / 4, plane = step->imm[1];
    return (SharedArray){(uint32_t *)unit->texels, words_at(executor, step->wide->operands[0]), step->imm[0], plane,
                         size - MIN(size, (planes - 1) * plane)};
}

/* Whether the indices are inside, and go up by `increment` from lane to lane. */
ALWAYS_INLINE bool is_run(const SharedArray *array, uint32_t vector, uint32_t increment, uint32_t *first) {
    uint32_t index = *(const uint32_t *)&array->indices[vector];
    *first = index + array->start;
    return !v_any(array->indices[vector] != index + increment * (VUint)V_LANE_NUMBERS) &&
           (uint64_t)*first + (uint64_t)increment * (LANES - 1) < array->limit;
}

/* The same for every vector of the batch, which then needs no more decisions. */
ALWAYS_INLINE bool load_runs(const SharedArray *array, const TupleResults *results, uint32_t increment) {
    const uint32_t *firsts = (const uint32_t *)array->indices;
    VUint differences = v_uint(0), highest = v_uint(0);
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
        differences |= (array->indices[vector] - increment * (VUint)V_LANE_NUMBERS) ^ firsts[vector * LANES];
        highest = v_umax(highest, array->indices[vector] + array->start);
    }
    if (v_any((differences != 0) | (highest >= array->limit))) return false;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        VUint *restrict result = (VUint *)results->components[i];
        if (!result) continue;
        const uint32_t *restrict words = array->words + i * array->plane;
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
            const uint32_t *first = words + (firsts[vector * LANES] + array->start);
            result[vector] = increment ? v_load(first) : v_uint(*first);
        }
    }
    return true;
}

KERNEL(shared_load) {
    TupleResults results = results_of(step, executor);
    SharedArray array = open_array(step, executor,
                                   results.components[3]   ? 4
                                   : results.components[2] ? 3
                                   : results.components[1] ? 2
                                                           : 1);
    const uint32_t *lanes = (const uint32_t *)array.indices;
    if (executor->vectors == ALL_VECTORS &&
        (lanes[0] == lanes[1] ? load_runs(&array, &results, 0) : load_runs(&array, &results, 1)))
        return step + 1;
    bool reads_records = array.plane == 1 && (results.components[1] || results.components[2] || results.components[3]);
    FOR_EACH_BIT (vector, executor->vectors) {
        uint32_t first;
        if (is_run(&array, vector, 1, &first)) {
            SET_RESULTS(results, vector, i, v_load(array.words + first + i * array.plane));
        } else if (is_run(&array, vector, 0, &first)) {
            SET_RESULTS(results, vector, i, v_uint(array.words[first + i * array.plane]));
        } else {
            VUint index = array.indices[vector] + array.start, is_inside = (VUint)(index < array.limit);
            V_SPILL(offsets, 4 * index & is_inside);
            VUint words[4];
            if (reads_records) V_LOAD_RECORDS(words, lane, (const uint8_t *)array.words + offsets.lanes[lane]);
            SET_RESULTS(results, vector, i,
                        is_inside &
                            (reads_records
                                 ? words[i]
                                 : load_word((const uint8_t *)(array.words + (array.limit ? i * array.plane : 0)),
                                             &offsets.vector)));
        }
    }
    return step + 1;
}

KERNEL(shared_store) {
    const uint32_t *values = step->wide->operands + 1;
    uint32_t planes = values[3] ? 4 : values[2] ? 3 : values[1] ? 2 : 1;
    SharedArray array = open_array(step, executor, planes);
    const LaneSet active = executor->active;
    const VUint *sources[4];
    UNROLL for (uint32_t i = 0; i < 4; i++) sources[i] = words_at(executor, values[i]);
    FOR_EACH_BIT (vector, executor->vectors) {
        uint32_t first, lanes = lanes_get(&active, vector);
        if (is_run(&array, vector, 1, &first)) {
            UNROLL for (uint32_t i = 0; i < 4; i++) {
                if (i >= planes) continue;
                uint32_t *to = array.words + first + i * array.plane;
                v_store(to, lanes == ALL_LANES ? sources[i][vector]
                                               : v_choose_bits(v_mask(lanes), sources[i][vector], v_load(to)));
            }
            continue;
        }
        V_SPILL(index, array.indices[vector] + array.start);
        FOR_EACH_BIT (lane, lanes & v_bits(index.vector < array.limit))
            for (uint32_t i = 0; i < planes; i++)
                array.words[index.lanes[lane] + i * array.plane] = ((const uint32_t *)&sources[i][vector])[lane];
    }
    return step + 1;
}

const KernelVariant PER_ISA(shared_variants)[] = {
    VARIANT(IR_SHARED_LOAD, shared_load), VARIANT(IR_SHARED_STORE, shared_store), {0}};
