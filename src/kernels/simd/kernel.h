/* What all files under simd/ share. Each of them is compiled once for every instruction set, with RHW_ISA defined as
 * its name, so whatever they export is wrapped in PER_ISA to give it a name of its own.
 *
 * To add an operation, write a KERNEL that loops over the executor's `vectors` and returns the next step, and list it
 * with VARIANT at the end of its file. */
#pragma once
#include "base/simd_math.h"
#include "kernels/executor.h"
#include <assert.h>

#define PASTE_ISA(name, isa) name##_##isa
#define WITH_ISA(name, isa) PASTE_ISA(name, isa)
#define PER_ISA(name) WITH_ISA(name, RHW_ISA)

/* How many vectors make a batch, and how many make a block of pixels. */
enum { VECTORS = BATCH / LANES, BLOCK_VECTORS = BLOCK_PIXELS / LANES };
_Static_assert((int)LANES <= (int)MAX_LANES, "the renderer pads its arrays to MAX_LANES");
#define ALL_VECTORS ((uint32_t)((1ull << VECTORS) - 1))

/* Opens the definition of a kernel, whose arguments are `step` and `executor`. */
#define KERNEL(name) static KERNEL_ABI const KernelStep *name(const KernelStep *step, Executor *executor)
/* An entry in a list of variants, for a kernel that takes all its operands from registers. */
#define VARIANT(op, function) {op, .run = function}

/* These three find a register or a uniform by the byte offset that a step holds. */
ALWAYS_INLINE VUint *words_at(const Executor *executor, uint32_t offset) {
    /* This lets the C compiler drop later tests for null. */
    if (!executor->registers) __builtin_unreachable();
    return (VUint *)(executor->registers + offset);
}
ALWAYS_INLINE VFloat *floats_at(const Executor *executor, uint32_t offset) {
    return (VFloat *)words_at(executor, offset);
}
ALWAYS_INLINE uint32_t uniform_at(const Executor *executor, uint32_t offset) {
    return word_load((const uint8_t *)executor->uniforms + offset);
}

/* Reads one register of a constant buffer. A recorded buffer has a row of zeros after its end, which any index out of
 * range reads. */
ALWAYS_INLINE Quad uniform_row_at(const IrBuffer *buffer, uint32_t row) {
    return quad_load((const uint8_t *)buffer->words + (size_t)MIN(row, buffer->word_count / 4) * sizeof(Quad));
}

/* The result registers of an operation that gives up to four values, with null for each that the shader does not
 * use. */
typedef struct {
    VFloat *components[4];
} TupleResults;

ALWAYS_INLINE TupleResults results_of(const KernelStep *step, const Executor *executor) {
    TupleResults results;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        results.components[i] = step->wide->results[i] ? floats_at(executor, step->wide->results[i]) : NULL;
    }
    return results;
}

/* Sets one vector of each result that is used to VALUE, an expression that may use the index `component`. */
#define SET_RESULTS(results, vector, component, VALUE) \
    do { \
        UNROLL for (uint32_t component = 0; component < 4; component++) { \
            if ((results).components[component]) (results).components[component][vector] = (VFloat)(VALUE); \
        } \
    } while (0)

/* Get and set the bits that a LaneSet has for one vector's lanes. */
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

/* Copies a register, or a uniform if `is_uniform`, to the active lanes of `to`. */
ALWAYS_INLINE void store_active_lanes(VUint *to, const Executor *executor, uint32_t operand, bool is_uniform) {
    const VUint *values = is_uniform ? NULL : words_at(executor, operand);
    VUint uniform = v_uint(is_uniform ? uniform_at(executor, operand) : 0);
    const LaneSet active = executor->active;
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
        to[vector] =
            v_choose_bits(v_mask(lanes_get(&active, vector)), is_uniform ? uniform : values[vector], to[vector]);
    }
}

/* Makes the executor ready to run a program. */
ALWAYS_INLINE void executor_bind(Executor *executor, const BoundProgram *bound) {
    executor->bound = bound;
    executor->uniforms = bound->uniforms;
}

/* Runs the bound program on the first `lanes` lanes of a batch. */
KERNEL_ABI void PER_ISA(run_program)(Executor *executor, uint32_t lanes);

/* Each file's list of the kernels that it defines. */
extern const KernelVariant PER_ISA(arithmetic_variants)[], PER_ISA(control_variants)[], PER_ISA(data_variants)[],
    PER_ISA(vertex_variants)[], PER_ISA(interpolation_variants)[], PER_ISA(output_variants)[],
    PER_ISA(sample_variants)[];
extern const KernelVariant PER_ISA(read_variants)[], PER_ISA(write_variants)[], PER_ISA(thread_group_variants)[],
    PER_ISA(interpolate_at_variants)[], PER_ISA(shared_variants)[], PER_ISA(double_variants)[],
    PER_ISA(batch_uniform_variants)[], PER_ISA(array_variants)[];

/* The kernel for SV_VertexID and SV_InstanceID, to which the kernel of IR_SYSTEM passes those. */
KERNEL_ABI const KernelStep *PER_ISA(vertex_system_value)(const KernelStep *step, Executor *executor);

/* The kernels' entry points, which KernelTable describes. The exception is test_early, which runs the early depth and
 * stencil tests on the tile's fragments from `first` on. */
KERNEL_ABI void PER_ISA(run_lanes)(Executor *executor, const BoundProgram *bound, uint32_t lanes);
KERNEL_ABI void PER_ISA(assemble)(PieceGeometry *geometry, const Piece *piece);
KERNEL_ABI void PER_ISA(shade_vertices)(Executor *executor);
KERNEL_ABI void PER_ISA(bin)(const PieceGeometry *geometry, const RecordedDraw *draw, Binner *binner, uint32_t tag);
KERNEL_ABI void PER_ISA(rasterize)(Tile *tile, const DrawSetup *setup, const BinEntry *entries, uint32_t count);
KERNEL_ABI void PER_ISA(test_early)(Tile *tile, const DrawSetup *setup, uint32_t first);
KERNEL_ABI void PER_ISA(shade_fragments)(Executor *executor, uint32_t first, uint32_t end);
KERNEL_ABI void PER_ISA(load_planes)(uint32_t *planes, const TileRegion *region);
KERNEL_ABI void PER_ISA(store_planes)(uint32_t *planes, const TileRegion *region);
KERNEL_ABI void PER_ISA(fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits);
