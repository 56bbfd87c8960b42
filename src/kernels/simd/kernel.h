/* What the files that are compiled for each instruction set share. */
#pragma once
#include "base/simd_math.h"
#include "kernels/executor.h"

#define PASTE_ISA(name, isa) name##_##isa
#define WITH_ISA(name, isa) PASTE_ISA(name, isa)
#define PER_ISA(name) WITH_ISA(name, RHW_ISA)

enum { VECTORS = BATCH / LANES, BLOCK_VECTORS = BLOCK_PIXELS / LANES };
#define ALL_VECTORS ((uint32_t)((1ull << VECTORS) - 1))

#define KERNEL(name) static KERNEL_ABI const KernelStep *name(const KernelStep *step, Executor *executor)
#define VARIANT(op, function) {op, .run = function}

ALWAYS_INLINE VUint *words_at(const Executor *executor, uint32_t offset) {
    if (!executor->registers) __builtin_unreachable();
    return (VUint *)(executor->registers + offset);
}
ALWAYS_INLINE VFloat *floats_at(const Executor *executor, uint32_t offset) {
    return (VFloat *)words_at(executor, offset);
}
ALWAYS_INLINE uint32_t uniform_at(const Executor *executor, uint32_t offset) {
    return word_load((const uint8_t *)executor->uniforms + offset);
}

/* A recorded buffer has a row of zeros after its end, for indices out of range. */
ALWAYS_INLINE Quad uniform_row_at(const IrBuffer *buffer, uint32_t row) {
    return quad_load((const uint8_t *)buffer->words + (size_t)MIN(row, buffer->word_count / 4) * sizeof(Quad));
}

/* The registers of a tuple's components, with null for those that nothing uses. */
typedef struct {
    VFloat *components[4];
} Results;

ALWAYS_INLINE Results results_of(const KernelStep *step, const Executor *executor) {
    Results results;
    UNROLL for (uint32_t i = 0; i < 4; i++) results.components[i] =
        step->wide->results[i] ? floats_at(executor, step->wide->results[i]) : NULL;
    return results;
}

/* Evaluates VALUE, which may use `component`, only for the components that are wanted. */
#define SET_RESULTS(results, vector, component, VALUE) \
    do { \
        UNROLL for (uint32_t component = 0; component < 4; component++) if ((results).components[component])(results) \
            .components[component][vector] = (VFloat)(VALUE); \
    } while (0)

ALWAYS_INLINE uint32_t lanes_get(const LaneSet *set, uint32_t vector) {
    if (LANES == 16) return set->blocks[vector];
    return LANES == 8 ? set->bytes[vector] : set->bytes[vector / 2] >> vector % 2 * 4 & ALL_LANES;
}

ALWAYS_INLINE void lanes_set(LaneSet *set, uint32_t vector, uint32_t bits) {
    if (LANES == 16)
        set->blocks[vector] = (uint16_t)bits;
    else if (LANES == 8)
        set->bytes[vector] = (uint8_t)bits;
    else
        set->bytes[vector / 2] ^= (uint8_t)((lanes_get(set, vector) ^ bits) << vector % 2 * 4);
}

ALWAYS_INLINE bool lanes_any(const LaneSet *set) {
    uint64_t any = 0;
    UNROLL for (size_t i = 0; i < COUNT_OF(set->words); i++) any |= set->words[i];
    return any;
}

/* `operand` is the offset of a register or of a uniform. */
ALWAYS_INLINE void store_active_lanes(VUint *to, const Executor *executor, uint32_t operand, bool is_uniform) {
    const VUint *values = is_uniform ? NULL : words_at(executor, operand);
    VUint uniform = v_uint(is_uniform ? uniform_at(executor, operand) : 0);
    const LaneSet active = executor->active;
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) to[vector] =
        v_choose_bits(v_mask(lanes_get(&active, vector)), is_uniform ? uniform : values[vector], to[vector]);
}

/* Makes the machine ready to run a program. */
ALWAYS_INLINE void executor_bind(Executor *executor, const BoundProgram *bound) {
    executor->bound = bound;
    executor->uniforms = bound->uniforms;
}

/* Runs it over the first `lanes` of a batch. */
KERNEL_ABI void PER_ISA(run_program)(Executor *executor, uint32_t lanes);

extern const KernelVariant PER_ISA(arithmetic_variants)[], PER_ISA(control_variants)[], PER_ISA(data_variants)[],
    PER_ISA(vertex_variants)[], PER_ISA(interpolation_variants)[], PER_ISA(output_variants)[],
    PER_ISA(sample_variants)[];
extern const KernelVariant PER_ISA(read_variants)[], PER_ISA(write_variants)[], PER_ISA(thread_group_variants)[],
    PER_ISA(interpolate_at_variants)[], PER_ISA(shared_variants)[], PER_ISA(double_variants)[],
    PER_ISA(batch_uniform_variants)[], PER_ISA(array_variants)[];

/* The SYSTEM stage, for the values that a vertex has. */
KERNEL_ABI const KernelStep *PER_ISA(vertex_system_value)(const KernelStep *step, Executor *executor);

KERNEL_ABI void PER_ISA(run_lanes)(Executor *executor, const BoundProgram *bound, uint32_t lanes);
KERNEL_ABI void PER_ISA(run_group)(Executor *executor, const BoundProgram *bound, uint32_t lanes);
KERNEL_ABI void PER_ISA(assemble)(PieceGeometry *geometry, const Piece *piece);
KERNEL_ABI void PER_ISA(shade_vertices)(Executor *executor);
KERNEL_ABI void PER_ISA(bin)(const PieceGeometry *geometry, const RecordedDraw *draw, Binner *binner, uint32_t tag);
KERNEL_ABI void PER_ISA(rasterize)(Tile *tile, const DrawSetup *setup, const BinEntry *entries, uint32_t count);
KERNEL_ABI void PER_ISA(test_early)(Tile *tile, const DrawSetup *shared, uint32_t first);
KERNEL_ABI void PER_ISA(shade_fragments)(Executor *executor, uint32_t first, uint32_t end);
KERNEL_ABI void PER_ISA(load_planes)(uint32_t *planes, const TileRegion *region);
KERNEL_ABI void PER_ISA(store_planes)(uint32_t *planes, const TileRegion *region);
KERNEL_ABI void PER_ISA(fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits);
