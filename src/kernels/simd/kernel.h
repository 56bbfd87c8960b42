/* What the files that are compiled for each instruction set share. */
#pragma once
#include "base/simd_math.h"
#include "kernels/machine.h"

#define PASTE_ISA(name, isa) name##_##isa
#define WITH_ISA(name, isa) PASTE_ISA(name, isa)
#define PER_ISA(name) WITH_ISA(name, RHW_ISA)

enum { VECTORS = BATCH / LANES, BLOCK_VECTORS = BLOCK_PIXELS / LANES };
#define ALL_VECTORS ((uint32_t)((1ull << VECTORS) - 1))

#define STAGE(name) static KERNEL_ABI const Stage *name(const Stage *stage, Machine *machine)
#define FORM(op, function) {op, .run = function}

ALWAYS_INLINE VUint *words_at(const Machine *machine, uint32_t offset) {
    if (!machine->registers) __builtin_unreachable();
    return (VUint *)(machine->registers + offset);
}
ALWAYS_INLINE VFloat *floats_at(const Machine *machine, uint32_t offset) { return (VFloat *)words_at(machine, offset); }
ALWAYS_INLINE uint32_t uniform_at(const Machine *machine, uint32_t offset) {
    return word_load((const uint8_t *)machine->uniforms + offset);
}

/* A recorded buffer has a row of zeros after its end, for indices out of range. */
ALWAYS_INLINE Quad uniform_row_at(const IrBuffer *buffer, uint32_t row) {
    return quad_load((const uint8_t *)buffer->words + (size_t)MIN(row, buffer->word_count / 4) * sizeof(Quad));
}

/* The registers of a tuple's components, with null for those that nothing uses. */
typedef struct {
    VFloat *components[4];
} Results;

ALWAYS_INLINE Results results_of(const Stage *stage, const Machine *machine) {
    Results results;
    UNROLL for (uint32_t i = 0; i < 4; i++) results.components[i] =
        stage->wide->results[i] ? floats_at(machine, stage->wide->results[i]) : NULL;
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
ALWAYS_INLINE void store_active_lanes(VUint *to, const Machine *machine, uint32_t operand, bool is_uniform) {
    const VUint *values = is_uniform ? NULL : words_at(machine, operand);
    VUint uniform = v_uint(is_uniform ? uniform_at(machine, operand) : 0);
    const LaneSet active = machine->active;
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) to[vector] =
        v_choose_bits(v_mask(lanes_get(&active, vector)), is_uniform ? uniform : values[vector], to[vector]);
}

/* Makes the machine ready to run a program. */
ALWAYS_INLINE void machine_bind(Machine *machine, const BoundProgram *bound) {
    machine->bound = bound;
    machine->uniforms = bound->uniforms;
}

/* Runs it over the first `lanes` of a batch. */
KERNEL_ABI void PER_ISA(run_program)(Machine *machine, uint32_t lanes);

extern const StageForm PER_ISA(arithmetic_forms)[], PER_ISA(control_forms)[], PER_ISA(data_forms)[],
    PER_ISA(vertex_forms)[], PER_ISA(interpolation_forms)[], PER_ISA(output_forms)[], PER_ISA(sample_forms)[];
extern const StageForm PER_ISA(read_forms)[], PER_ISA(write_forms)[], PER_ISA(lane_forms)[], PER_ISA(spot_forms)[],
    PER_ISA(shared_forms)[], PER_ISA(double_forms)[], PER_ISA(step_forms)[], PER_ISA(array_forms)[];

/* The SYSTEM stage, for the values that a vertex has. */
KERNEL_ABI const Stage *PER_ISA(vertex_system_value)(const Stage *stage, Machine *machine);

KERNEL_ABI void PER_ISA(run_lanes)(Machine *machine, const BoundProgram *bound, uint32_t lanes);
KERNEL_ABI void PER_ISA(run_group)(Machine *machine, const BoundProgram *bound, uint32_t lanes);
KERNEL_ABI void PER_ISA(assemble)(Geometry *geometry, const Piece *piece);
KERNEL_ABI void PER_ISA(shade_vertices)(Machine *machine);
KERNEL_ABI void PER_ISA(bin)(const Geometry *geometry, const Draw *draw, Binner *binner, uint32_t tag);
KERNEL_ABI void PER_ISA(rasterize)(Tile *tile, const Setup *setup, const BinEntry *entries, uint32_t count);
KERNEL_ABI void PER_ISA(test_early)(Tile *tile, const Setup *shared, uint32_t first);
KERNEL_ABI void PER_ISA(shade_fragments)(Machine *machine, uint32_t first, uint32_t end);
KERNEL_ABI void PER_ISA(load_planes)(uint32_t *planes, const TileWindow *window);
KERNEL_ABI void PER_ISA(store_planes)(uint32_t *planes, const TileWindow *window);
KERNEL_ABI void PER_ISA(fill_plane)(uint32_t *plane, Rect rect, uint32_t value, uint32_t bits);
