/* Chooses the face, the layer, the mip levels and the filter. */
#include "kernels/simd/sampling/sample.h"

typedef struct {
    VFloat across[3], down[3];
} Gradients;

typedef struct {
    VFloat level, taps, steps[2];
} Lod;

/* Gives the point on the unit cube too, whose derivatives, unlike a face's coordinates, don't jump at an edge. */
ALWAYS_INLINE VInt project_on_cube(const VFloat direction[3], VFloat face[2], VFloat on_cube[3], VFloat *scale) {
    VFloat x = direction[0], y = direction[1], z = direction[2];
    VInt is_z = (v_abs(z) >= v_abs(x)) & (v_abs(z) >= v_abs(y)), is_y = ~is_z & (v_abs(y) >= v_abs(x));
    VFloat major = v_select(is_z, z, v_select(is_y, y, x));
    VInt is_negative = major < 0, sign = is_negative & INT32_MIN;
    VFloat u = v_select(is_y, x, (VFloat)((VInt)v_select(is_z, x, -z) ^ sign));
    VFloat v = v_select(is_y, (VFloat)((VInt)z ^ sign), -y);
    *scale = 0.5f / v_abs(major);
    face[0] = u * *scale + 0.5f;
    face[1] = v * *scale + 0.5f;
    UNROLL for (uint32_t i = 0; i < 3; i++) on_cube[i] = direction[i] * *scale;
    return (is_z & 4) + (is_y & 2) - is_negative;
}

typedef struct {
    float size[3];
    uint32_t axes, most_taps;
} Scale;

typedef struct {
    const VFloat *points[3]; /* What the derivatives are taken of. */
    VFloat on_cube[3][VECTORS], cube_scale[VECTORS];

    Scale scale;
} Measure;

static void find_layers(Lookup *lookup, Measure *measure, const VFloat *layers) {
    const TextureUnit *unit = lookup->unit;
    int32_t faces = lookup->is_cube ? 6 : 1, last = (int32_t)unit->layer_count - 1;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VInt layer = v_int(0);
        if (layers) layer = v_round_to_int(v_clamp(layers[vector], 0, (float)(MAX((last + 1) / faces, 1) - 1))) * faces;
        if (lookup->is_cube) {
            VFloat direction[3], face[2], on_cube[3];
            UNROLL for (uint32_t i = 0; i < 3; i++) direction[i] = lookup->coordinates[i][vector];
            layer += project_on_cube(direction, face, on_cube, &measure->cube_scale[vector]);
            UNROLL for (uint32_t i = 0; i < 3; i++) measure->on_cube[i][vector] = on_cube[i];
            UNROLL for (uint32_t i = 0; i < 2; i++) lookup->face_coordinates[i][vector] = face[i];
        }
        lookup->layer_offsets[vector] = v_imin(layer, v_int(last)) * unit->layout->layer_pitch;
    }
    for (uint32_t i = 0; lookup->is_cube && i < 3; i++) {
        measure->points[i] = measure->on_cube[i];
        if (i < 2) lookup->coordinates[i] = lookup->face_coordinates[i];
    }
}

ALWAYS_INLINE VFloat squared_length(const Scale *scale, const VFloat gradient[3]) {
    VFloat u = gradient[0] * scale->size[0], v = gradient[1] * scale->size[1], sum = u * u + v * v;
    if (scale->axes == 3) sum += (gradient[2] * scale->size[2]) * (gradient[2] * scale->size[2]);
    return v_clamp(sum, 0x1p-60f, 0x1p60f);
}

ALWAYS_INLINE Lod compute_lod(const Scale *scale, const Gradients *gradients) {
    VFloat across = squared_length(scale, gradients->across), down = squared_length(scale, gradients->down);
    VFloat longer = v_max(across, down);
    Lod measured = {.taps = v_float(1)};
    if (scale->most_taps > 1) {
        /* A tap covers at least a texel, so magnified footprints need fewer. */
        VFloat shorter = v_max(v_min(across, down), v_float(1));
        VFloat ratio = v_clamp(v_sqrt(longer / shorter), 1, (float)scale->most_taps);
        measured.taps = -v_floor(0.25f - ratio);
        UNROLL for (uint32_t i = 0; i < 2; i++) measured.steps[i] =
            v_clamp(v_select(across > down, gradients->across[i], gradients->down[i]), -0x1p20f, 0x1p20f) /
            measured.taps;
        longer /= ratio * ratio;
    }
    /* A float's bits are nearly its logarithm; one parabola more brings that within 1/256 of a level. */
    VFloat mantissa = (VFloat)(((VUint)longer & 0x7fffff) | 0x3f800000);
    measured.level = (v_to_float((VInt)longer - 0x3f800000) * 0x1p-24f) + (mantissa - 1) * ((2 - mantissa) * 0.1733f);
    return measured;
}

/* Turns levels of detail into levels and filters, and notes how far the lanes agree. */
typedef struct {
    float bias, lowest, highest, low, high;
    int32_t rounding, kept_bits, minify, magnify;
    VInt all_levels, any_levels, all_linear, any_linear;
} Picker;

ALWAYS_INLINE Picker start_picking(const TextureUnit *unit) {
    float last = (float)(unit->level_count - 1);
    if (unit->mip_filter == MIP_NONE) last = CLAMP(unit->min_lod, 0, last);
    bool blends = unit->mip_filter == MIP_LINEAR;
    return (Picker){unit->lod_bias,
                    unit->min_lod,
                    unit->max_lod,
                    CLAMP(MIN(unit->min_lod, unit->max_lod), 0, last),
                    CLAMP(unit->max_lod, 0, last),
                    (int32_t)unit->first_level * FRACTION_ONE + (blends ? 0 : FRACTION_ONE / 2 - 1),
                    blends ? -1 : -FRACTION_ONE,
                    -(int32_t)unit->linear_minify,
                    -(int32_t)unit->linear_magnify,
                    v_int(-1),
                    v_int(0),
                    v_int(-1),
                    v_int(0)};
}

typedef struct {
    VInt level, is_linear;
    VFloat taps, steps[2];
} Choice;

ALWAYS_INLINE Choice pick(const Picker *picker, Lod measured, VFloat bias) {
    VFloat lod = measured.level + (bias + picker->bias);
    VInt fixed = v_round_to_int(v_clamp(lod, picker->low, picker->high) * FRACTION_ONE) + picker->rounding;
    VInt is_minified = v_clamp(lod, picker->lowest, picker->highest) > 0;
    return (Choice){fixed & picker->kept_bits,
                    v_choose(is_minified, v_int(picker->minify), v_int(picker->magnify)),
                    measured.taps,
                    {measured.steps[0], measured.steps[1]}};
}

ALWAYS_INLINE void keep(Lookup *lookup, Picker *picker, uint32_t vector, Choice choice, bool is_anisotropic) {
    picker->all_levels &= choice.level;
    picker->any_levels |= lookup->levels[vector] = choice.level;
    if (picker->minify != picker->magnify) {
        picker->all_linear &= choice.is_linear;
        picker->any_linear |= lookup->is_linear[vector] = choice.is_linear;
    }
    if (!is_anisotropic) return;
    lookup->taps[vector] = choice.taps;
    lookup->tap_steps[0][vector] = choice.steps[0];
    lookup->tap_steps[1][vector] = choice.steps[1];
    lookup->anisotropic_vectors |= (uint32_t)v_any(choice.taps > 1) << vector;
}

ALWAYS_INLINE void finish_picking(Lookup *lookup, const Picker *picker) {
    VInt all = picker->all_levels, any = picker->any_levels;
    lookup->has_two_levels = v_any((any & (FRACTION_ONE - 1)) != 0);
    lookup->has_one_level = !lookup->has_two_levels && !v_any(((all ^ any[0]) | (any ^ any[0])) != 0);
    lookup->only_level = (uint32_t)any[0] >> FRACTION_BITS;
    if (picker->minify == picker->magnify) return;
    lookup->has_linear = v_any(picker->any_linear);
    lookup->has_point = v_any(~picker->all_linear);
}

#define SPREAD_CHOICE(choice, i) \
    ((Choice){V_SPREAD((choice).level, i), \
              V_SPREAD((choice).is_linear, i), \
              V_SPREAD((choice).taps, i), \
              {V_SPREAD((choice).steps[0], i), V_SPREAD((choice).steps[1], i)}})

/* A quad has one level, so four vectors are transposed and measured as one. */
ALWAYS_INLINE void pick_by_quad(Lookup *lookup, Scale scale, const VFloat *const points[3]) {
    Picker picker = start_picking(lookup->unit);
    uint32_t vectors = lookup->vectors;
    for (uint32_t first = 0; first < VECTORS; first += 4) {
        if (!(vectors >> first & 15)) continue;
        Gradients gradients = {0};
        UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
            if (axis == scale.axes) continue;
            const VUint *row = (const VUint *)points[axis] + first;
            VUint pixels[4] = {row[0], row[1], row[2], row[3]};
            v_transpose(pixels);
            gradients.across[axis] = (VFloat)pixels[1] - (VFloat)pixels[0];
            gradients.down[axis] = (VFloat)pixels[2] - (VFloat)pixels[0];
        }
        Choice choice = pick(&picker, compute_lod(&scale, &gradients), v_float(0));
        if (vectors >> first & 1) keep(lookup, &picker, first, SPREAD_CHOICE(choice, 0), scale.most_taps > 1);
        if (vectors >> first & 2) keep(lookup, &picker, first + 1, SPREAD_CHOICE(choice, 1), scale.most_taps > 1);
        if (vectors >> first & 4) keep(lookup, &picker, first + 2, SPREAD_CHOICE(choice, 2), scale.most_taps > 1);
        if (vectors >> first & 8) keep(lookup, &picker, first + 3, SPREAD_CHOICE(choice, 3), scale.most_taps > 1);
    }
    finish_picking(lookup, &picker);
}

/* Where a lookup's derivatives come from: the shader, or else the points of each quad. */
typedef struct {
    const VFloat *across[3], *down[3], *points[3], *cube_scale;
    bool are_given;
} Slopes;

ALWAYS_INLINE Slopes slopes_of(const KernelStep *step, const Executor *executor, const VFloat *const points[3],
                               const VFloat *cube_scale) {
    Slopes slopes = {.cube_scale = cube_scale, .are_given = step->imm[2] == IR_SAMPLE_GRADIENT};
    UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
        slopes.across[axis] = floats_at(executor, step->wide->operands[IR_SAMPLE_DDX + axis]);
        slopes.down[axis] = floats_at(executor, step->wide->operands[IR_SAMPLE_DDY + axis]);
        slopes.points[axis] = points[axis];
    }
    return slopes;
}

ALWAYS_INLINE Lod measure_lanes(const Scale *scale, const Slopes *slopes, uint32_t vector) {
    Gradients gradients = {0};
    VFloat factor = slopes->cube_scale ? slopes->cube_scale[vector] : v_float(1);
    UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
        if (axis == scale->axes) continue;
        if (slopes->are_given) {
            gradients.across[axis] = slopes->across[axis][vector] * factor;
            gradients.down[axis] = slopes->down[axis][vector] * factor;
        } else {
            VFloat points = slopes->points[axis][vector];
            gradients.across[axis] = V_SPREAD(points, 1) - V_SPREAD(points, 0);
            gradients.down[axis] = V_SPREAD(points, 2) - V_SPREAD(points, 0);
        }
    }
    return compute_lod(scale, &gradients);
}

/* Without slopes, the biases are the levels. */
ALWAYS_INLINE void pick_by_lane(Lookup *lookup, Scale scale, const Slopes *slopes, const VFloat *biases) {
    Picker picker = start_picking(lookup->unit);
    const uint32_t vectors = lookup->vectors;
    /* Two short loops run faster than a long one. */
    VFloat levels[VECTORS];
    bool measures_first = slopes && scale.most_taps == 1;
    FOR_EACH_BIT (vector, measures_first ? vectors : 0) levels[vector] = measure_lanes(&scale, slopes, vector).level;
    FOR_EACH_BIT (vector, vectors) {
        Lod measured = measures_first ? (Lod){.level = levels[vector]}
                       : slopes       ? measure_lanes(&scale, slopes, vector)
                                      : (Lod){0};
        keep(lookup, &picker, vector, pick(&picker, measured, biases[vector]), slopes && scale.most_taps > 1);
    }
    finish_picking(lookup, &picker);
}

static void report_levels(const Lookup *lookup, const Scale *scale, const Slopes *slopes, const KernelStep *step,
                          const Executor *executor) {
    const TextureUnit *unit = lookup->unit;
    Results results = results_of(step, executor);
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat lod = measure_lanes(scale, slopes, vector).level + unit->lod_bias;
        VFloat used = v_clamp(v_clamp(lod, unit->min_lod, unit->max_lod), 0, (float)(unit->level_count - 1));
        SET_RESULTS(results, vector, i, i == 0 ? used : i == 1 ? lod : v_float(0));
    }
}

static const VFloat *layer_coordinates(const KernelStep *step, const Executor *executor) {
    static const uint8_t axes[IR_DIMENSION_COUNT] = {
        [IR_TEXTURE_1D_ARRAY] = 1, [IR_TEXTURE_2D_ARRAY] = 2, [IR_TEXTURE_CUBE_ARRAY] = 3};
    uint32_t axis = axes[step->imm[3]];
    return axis ? floats_at(executor, step->wide->operands[IR_SAMPLE_COORDINATE + axis]) : NULL;
}

ALWAYS_INLINE Scale find_scale(const Lookup *lookup, uint32_t axes, uint32_t most_taps) {
    Scale scale = {.axes = axes, .most_taps = most_taps};
    UNROLL for (uint32_t i = 0; i < 3; i++) scale.size[i] =
        (float)lookup->unit->layout->size[lookup->is_cube ? 0 : i][lookup->unit->first_level];
    return scale;
}

static KERNEL_ABI __attribute__((noinline)) void measure_and_pick(Lookup *lookup, const KernelStep *step,
                                                                  const Executor *executor, bool is_settled) {
    IrSampleMode mode = step->imm[2];
    Measure measure;
    bool is_flat = !lookup->is_cube && !lookup->is_volume;
    measure.scale = find_scale(lookup, is_flat ? 2 : 3, is_flat ? MAX(lookup->unit->anisotropy, 1) : 1);
    memcpy(measure.points, lookup->coordinates, sizeof measure.points);
    if (lookup->has_layers) find_layers(lookup, &measure, layer_coordinates(step, executor));
    if (is_settled) return;
    const VFloat *biases = floats_at(executor, step->wide->operands[IR_SAMPLE_LOD]);
    const Slopes slopes = slopes_of(step, executor, measure.points, lookup->is_cube ? measure.cube_scale : NULL);
    if (mode == IR_SAMPLE_AUTO)
        pick_by_quad(lookup, measure.scale, measure.points);
    else if (mode == IR_SAMPLE_LEVEL)
        pick_by_lane(lookup, measure.scale, NULL, biases);
    else if (mode == IR_SAMPLE_QUERY_LOD)
        report_levels(lookup, &measure.scale, &slopes, step, executor);
    else
        pick_by_lane(lookup, measure.scale, &slopes, biases);
}

void PER_ISA(choose_levels)(Lookup *lookup, const KernelStep *step, const Executor *executor) {
    const TextureUnit *unit = lookup->unit;
    bool gathers = lookup->gathered_channel >= 0;
    lookup->has_layers = lookup->is_cube || layer_coordinates(step, executor);
    lookup->has_linear = gathers || unit->linear_minify || unit->linear_magnify;
    lookup->has_point = !gathers && !(unit->linear_minify && unit->linear_magnify);
    lookup->anisotropic_vectors = 0;
    lookup->has_two_levels = false;
    lookup->has_one_level = true;
    lookup->only_level = unit->first_level;
    bool has_no_mips = unit->level_count == 1 || (unit->mip_filter == MIP_NONE && unit->min_lod <= 0);
    bool is_settled = gathers || (has_no_mips && lookup->has_linear != lookup->has_point && unit->anisotropy <= 1 &&
                                  step->imm[2] != IR_SAMPLE_QUERY_LOD);
    if (is_settled && !lookup->has_layers) return;
    bool is_usual = !lookup->has_layers && !lookup->is_volume && unit->anisotropy <= 1;
    if (is_usual && step->imm[2] == IR_SAMPLE_AUTO) {
        pick_by_quad(lookup, find_scale(lookup, 2, 1), lookup->coordinates);
    } else if (is_usual && (step->imm[2] == IR_SAMPLE_GRADIENT || step->imm[2] == IR_SAMPLE_BIAS)) {
        const Slopes slopes = slopes_of(step, executor, lookup->coordinates, NULL);
        pick_by_lane(lookup, find_scale(lookup, 2, 1), &slopes,
                     floats_at(executor, step->wide->operands[IR_SAMPLE_LOD]));
    } else {
        measure_and_pick(lookup, step, executor, is_settled);
    }
}
