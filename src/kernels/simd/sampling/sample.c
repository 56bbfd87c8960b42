/* The kernel of SAMPLE, which drives the phases that sample.h describes. */
#include "kernels/simd/sampling/sample.h"

/* The anisotropic filter for the formats that filter_floats takes. */
static KERNEL_ABI __attribute__((noinline)) void filter_anisotropically(Lookup *lookup, const TupleResults *results) {
    VFloat colors[4][VECTORS];
    TapWalk walk;
    TupleResults tap_results = {0};
    for (uint32_t i = 0; i < 4; i++) tap_results.components[i] = results->components[i] ? colors[i] : NULL;

    /* The first tap goes straight to the results, and the others are mixed in. A vector drops out once all its lanes
     * have had their taps. Taps that are all equal give exactly their value, which a sum and a division would not. */
    const Reduction reduction = lookup->unit->reduction;
    for (uint32_t tap = 0; lookup->vectors; tap++) {
        uint32_t unfinished = walk_to_tap(&walk, lookup, tap);
        PER_ISA(filter_floats)(lookup, tap ? &tap_results : results);
        const float share = 1 / (float)(tap + 1);
        FOR_EACH_BIT (vector, tap ? lookup->vectors : 0) {
            VInt counts = lookup->taps[vector] > (float)tap;
            UNROLL for (uint32_t i = 0; i < 4; i++) {
                if (!results->components[i]) continue;
                VFloat mean = results->components[i][vector], color = colors[i][vector];
                VFloat mixed = reduction ? reduce(reduction, mean, color) : mean * (1 - share) + color * share;
                results->components[i][vector] = v_select(counts & (color != mean), mixed, mean);
            }
        }
        lookup->vectors = unfinished;
    }
}

/* Adds the texel offsets to the coordinates, for a lookup in which all lanes read one mip level. The later phases can
 * then take their shortcuts for lookups without offsets. */
ALWAYS_INLINE void apply_offsets(Lookup *lookup, VFloat moved[2][VECTORS]) {
    UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
        const VInt *offsets = lookup->texel_offsets[axis];
        if (!offsets) continue;
        const VFloat *coordinates = lookup->coordinates[axis];
        VInt size = v_int(lookup->unit->layout->size[axis][lookup->only_level]);
        FOR_EACH_BIT (vector, lookup->vectors)
            moved[axis][vector] = offset_coordinate(coordinates[vector], offsets[vector], size);
        lookup->coordinates[axis] = moved[axis];
        lookup->texel_offsets[axis] = NULL;
    }
}

/* Whether the kept lookup has this step's mip levels already. If not, the caller must put them there. */
ALWAYS_INLINE bool keeps_mip_levels(KeptLookup *kept, const KernelStep *step, Executor *executor) {
    if (executor->lod_number == step->imm.sample.lod_number && kept->registers == executor->registers &&
        !(executor->vectors & ~kept->vectors))
        return true;
    executor->lod_number = step->imm.sample.lod_number;
    kept->registers = executor->registers;
    kept->vectors = executor->vectors;
    return false;
}

static KERNEL_ABI __attribute__((noinline)) const KernelStep *look_up(const KernelStep *step, Executor *executor,
                                                                      Lookup *lookup) {
    const TextureUnit *unit = &executor->bound->units[step->imm.sample.unit];
    const uint32_t *operands = step->wide->operands;
    TupleResults results = results_of(step, executor);

    /* Nothing is bound. */
    if (!unit->texels) {
        FOR_EACH_BIT (vector, executor->vectors) SET_RESULTS(results, vector, i, v_float(unit->absent[i]));
        return step + 1;
    }

    IrSampleMode mode = step->imm.sample.mode;
    IrDimension dimension = step->imm.sample.dimension;
    lookup->unit = unit;
    lookup->cache = unit->block_format ? executor->block_cache : NULL;
    lookup->texels = lookup->cache ? lookup->cache->texels : unit->texels;
    lookup->vectors = executor->vectors;
    lookup->is_volume = dimension == IR_TEXTURE_3D;
    lookup->is_cube = dimension == IR_TEXTURE_CUBE || dimension == IR_TEXTURE_CUBE_ARRAY;
    lookup->gathered_channel =
        mode >= IR_SAMPLE_GATHER && mode <= IR_SAMPLE_GATHER_ALPHA ? (int)mode - IR_SAMPLE_GATHER : -1;
    lookup->reference = operands[IR_SAMPLE_REFERENCE] ? floats_at(executor, operands[IR_SAMPLE_REFERENCE]) : NULL;
    /* The formats that can be compared have only a red channel. */
    if (lookup->reference) lookup->gathered_channel = MIN(lookup->gathered_channel, 0);
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t offset = operands[IR_SAMPLE_OFFSET + i];
        lookup->coordinates[i] = floats_at(executor, operands[IR_SAMPLE_COORDINATE + i]);
        lookup->texel_offsets[i] = offset ? (const VInt *)words_at(executor, offset) : NULL;
    }

    /* A gather reads only the view's first level, which the resource's MinLOD may have clamped off. */
    TextureUnit hidden;
    if (UNLIKELY(unit->hidden_levels) && lookup->gathered_channel >= 0) {
        hidden = *unit;
        texture_hide_texels(&hidden);
        lookup->unit = &hidden;
    }

    /* A 1D texture is sampled as a 2D one, along the middle of its only row. */
    VFloat middle[VECTORS];
    if (dimension == IR_TEXTURE_1D || dimension == IR_TEXTURE_1D_ARRAY) {
        for (uint32_t vector = 0; vector < VECTORS; vector++) middle[vector] = v_float(0.5f);
        lookup->coordinates[1] = middle;
        lookup->texel_offsets[1] = NULL;
    }

    if (!step->imm.sample.lod_number || !keeps_mip_levels(executor->kept_lookup, step, executor))
        PER_ISA(select_mip_levels)(lookup, step, executor);
    if (mode == IR_SAMPLE_QUERY_LOD) return step + 1;

    VFloat moved[2][VECTORS];
    if (lookup->has_one_level && !lookup->has_two_levels && !lookup->anisotropic_vectors) {
        apply_offsets(lookup, moved);
        if (lookup->is_volume && !lookup->has_linear && unit->address[2] != ADDRESS_BORDER)
            PER_ISA(take_slices_as_layers)(lookup);
    }
    lookup->is_plain = lookup->has_linear != lookup->has_point && !lookup->texel_offsets[0] &&
                       !lookup->texel_offsets[1] && !(lookup->is_volume && unit->address[2] == ADDRESS_BORDER);
    lookup->blends_texels = false;
    if (lookup->has_point || lookup->gathered_channel >= 0)
        lookup->is_plain &= !mirrors(mode_of(lookup, 0)) && !mirrors(mode_of(lookup, 1));

    if (unit->has_byte_channels && !lookup->reference && lookup->gathered_channel < 0)
        PER_ISA(filter_bytes)(lookup, &results);
    else if (lookup->anisotropic_vectors)
        filter_anisotropically(lookup, &results);
    else
        PER_ISA(filter_floats)(lookup, &results);
    return step + 1;
}

/* Whether all coordinates give the same, as with a placeholder texture or a frame's mean luminance. */
ALWAYS_INLINE bool reads_one_texel(const KernelStep *step, const TextureUnit *unit) {
    return unit->first.key && unit->first.size[AXIS_X] == 1 && unit->first.size[AXIS_Y] == 1 &&
           step->imm.sample.dimension == IR_TEXTURE_2D && !step->imm.sample.lod_number && unit->level_count == 1 &&
           step->imm.sample.mode != IR_SAMPLE_QUERY_LOD && !step->wide->operands[IR_SAMPLE_REFERENCE] &&
           unit->address[AXIS_X] != ADDRESS_BORDER && unit->address[AXIS_Y] != ADDRESS_BORDER;
}

KERNEL(sample) {
    _Static_assert(sizeof(Lookup) <= sizeof executor->kept_lookup->lookup, "a worker has room for a lookup");
    Lookup own;
    const uint32_t vectors = executor->vectors;
    if (LIKELY(!reads_one_texel(step, &executor->bound->units[step->imm.sample.unit]) || !vectors))
        return look_up(step, executor, step->imm.sample.lod_number ? (Lookup *)executor->kept_lookup->lookup : &own);

    const uint32_t first = (uint32_t)__builtin_ctz(vectors);
    executor->vectors = 1u << first;
    look_up(step, executor, &own);
    executor->vectors = vectors;
    const TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, vectors) SET_RESULTS(results, vector, i, results.components[i][first]);
    return step + 1;
}

const KernelVariant PER_ISA(sample_variants)[] = {VARIANT(IR_SAMPLE, sample), {0}};
