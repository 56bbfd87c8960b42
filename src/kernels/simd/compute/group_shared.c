/* Loads and stores of group-shared memory. An array of small elements is stored in planes, one for each word of the
 * element. Threads that access consecutive elements, or all the same one, then need a plain vector load or store rather
 * than a gather. */
#include "kernels/simd/compute/memory.h"

typedef struct {
    uint32_t *words;
    const VUint *indices;
    uint32_t start; /* What to add to each index. */
    uint32_t plane; /* The distance in words from one plane to the next. */
    uint32_t limit; /* If an index plus `start` is below this, it lies inside the memory in every plane. */
} SharedArray;

ALWAYS_INLINE SharedArray open_array(const KernelStep *step, const Executor *executor, uint32_t planes) {
    SharedMemory shared = shared_memory_of(executor);
    uint32_t plane = step->imm.renderer.shared.word_stride;
    return (SharedArray){.words = shared.words,
                         .indices = words_at(executor, step->wide->operands[IR_SHARED_INDEX]),
                         .start = step->imm.renderer.shared.first_word,
                         .plane = plane,
                         .limit = shared.word_count - MIN(shared.word_count, (planes - 1) * plane)};
}

/* Returns how many words of an element a step touches, given the offsets of its four registers. Unused ones are 0. */
ALWAYS_INLINE uint32_t count_planes(const uint32_t registers[4]) {
    if (registers[OPERAND_W]) return 4;
    if (registers[OPERAND_Z]) return 3;
    return registers[OPERAND_Y] ? 2 : 1;
}

/* Whether one vector's indices are in range and go up by `increment` from lane to lane. Sets `first` to lane 0's
 * word. */
ALWAYS_INLINE bool is_run(const SharedArray *array, uint32_t vector, uint32_t increment, uint32_t *first) {
    uint32_t index = *(const uint32_t *)&array->indices[vector];
    *first = index + array->start;
    return !v_any(array->indices[vector] != index + increment * (VUint)V_LANE_NUMBERS) &&
           (uint64_t)*first + (uint64_t)increment * (LANES - 1) < array->limit;
}

/* The same for every vector of a batch. */
ALWAYS_INLINE bool are_runs(const SharedArray *array, uint32_t increment) {
    const uint32_t *firsts = (const uint32_t *)array->indices;
    VUint differences = v_uint(0), highest = v_uint(0);
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
        differences |= (array->indices[vector] - increment * (VUint)V_LANE_NUMBERS) ^ firsts[vector * LANES];
        highest = v_umax(highest, array->indices[vector] + array->start);
    }
    return !v_any((differences != 0) | (highest >= array->limit));
}

/* Loads the whole batch with plain vector loads, or returns false if its indices are not runs. */
ALWAYS_INLINE bool load_runs(const SharedArray *array, const TupleResults *results, uint32_t increment) {
    const uint32_t *firsts = (const uint32_t *)array->indices;
    if (!are_runs(array, increment)) return false;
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
    SharedArray array = open_array(step, executor, count_planes(step->wide->results));

    /* The first two lanes tell whether to try for equal indices or for consecutive ones. */
    const uint32_t *lanes = (const uint32_t *)array.indices;
    if (executor->vectors == ALL_VECTORS &&
        (lanes[0] == lanes[1] ? load_runs(&array, &results, 0) : load_runs(&array, &results, 1)))
        return step + 1;

    /* Load each vector in the cheapest way that its indices allow. With a `plane` of 1, an element's words lie side by
     * side. */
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

ALWAYS_INLINE void store_vectors(const SharedArray *array, const Executor *executor, const VUint *const sources[4],
                                 uint32_t planes) {
    const LaneSet active = executor->active;
    FOR_EACH_BIT (vector, executor->vectors) {
        uint32_t first, lanes = lanes_get(&active, vector);
        if (is_run(array, vector, 1, &first)) {
            for (uint32_t i = 0; i < planes; i++) {
                uint32_t *to = array->words + first + i * array->plane;
                v_store(to, lanes == ALL_LANES ? sources[i][vector]
                                               : v_choose_bits(v_mask(lanes), sources[i][vector], v_load(to)));
            }
            continue;
        }

        V_SPILL(index, array->indices[vector] + array->start);
        lanes &= v_bits(index.vector < array->limit);
        for (uint32_t i = 0; i < planes; i++) {
            uint32_t *words = array->words + i * array->plane;
            const uint32_t *values = (const uint32_t *)&sources[i][vector];
            if (lanes == ALL_LANES)
                UNROLL for (uint32_t lane = 0; lane < LANES; lane++) words[index.lanes[lane]] = values[lane];
            else
                FOR_EACH_BIT (lane, lanes) words[index.lanes[lane]] = values[lane];
        }
    }
}

KERNEL(shared_store) {
    const uint32_t *values = step->wide->operands + IR_SHARED_VALUE;
    const uint32_t planes = count_planes(values);
    const SharedArray array = open_array(step, executor, planes);
    const VUint *sources[4];
    UNROLL for (uint32_t i = 0; i < 4; i++) sources[i] = words_at(executor, values[i]);

    if (planes == 1 && (executor->active.words[0] & executor->active.words[1]) == UINT64_MAX && are_runs(&array, 1)) {
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
            v_store(array.words + (array.indices[vector][0] + array.start), sources[0][vector]);
        }
    } else if (planes == 1) {
        store_vectors(&array, executor, sources, 1);
    } else {
        store_vectors(&array, executor, sources, planes);
    }
    return step + 1;
}

const KernelVariant PER_ISA(shared_variants)[] = {
    VARIANT(IR_SHARED_LOAD, shared_load), VARIANT(IR_SHARED_STORE, shared_store), {0}};
