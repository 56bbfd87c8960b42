/* Computes the level of detail (LOD) from the derivatives of the texture coordinates, and selects the mip levels and
 * the filter by it. The number and direction of an anisotropic filter's taps, the cube face and the array layer are
 * chosen here too. */
#include "kernels/simd/sampling/sample.h"

/* The derivatives of u, v and w along the screen's x and y. */
typedef struct {
    VFloat ddx[3], ddy[3];
} Gradients;

typedef struct {
    VFloat level;          /* The LOD before any bias or clamp. */
    VFloat taps, steps[2]; /* As a Lookup's `taps` and `tap_steps`. */
} Lod;

/* Returns the cube face that a direction points at, and gives u and v within it in `face`. It also gives the point on
 * the unit cube, and the factor that took the direction there. The LOD is computed from that point, because its
 * derivatives don't jump at an edge as those of u and v do. */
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

/* What turns derivatives into texels: the size of the view's first mip level. `most_taps` is the maximum anisotropy. */
typedef struct {
    float size[3];
    uint32_t axes, most_taps;
} LodScale;

typedef struct {
    const VFloat *points[3];                         /* The coordinates whose derivatives give the LOD. */
    VFloat on_cube[3][VECTORS], cube_scale[VECTORS]; /* From project_on_cube. */
    LodScale scale;
} LodInputs;

/* Sets the lookup's layer offsets. For a cube, it also replaces the direction with the coordinates within the face. */
static void find_layers(Lookup *lookup, LodInputs *inputs, const VFloat *layers) {
    const TextureUnit *unit = lookup->unit;
    int32_t faces = lookup->is_cube ? 6 : 1, last = (int32_t)unit->layer_count - 1;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VInt layer = v_int(0);
        if (layers) layer = v_round_to_int(v_clamp(layers[vector], 0, (float)(MAX((last + 1) / faces, 1) - 1))) * faces;
        if (lookup->is_cube) {
            VFloat direction[3], face[2], on_cube[3];
            UNROLL for (uint32_t i = 0; i < 3; i++) direction[i] = lookup->coordinates[i][vector];
            layer += project_on_cube(direction, face, on_cube, &inputs->cube_scale[vector]);
            UNROLL for (uint32_t i = 0; i < 3; i++) inputs->on_cube[i][vector] = on_cube[i];
            UNROLL for (uint32_t i = 0; i < 2; i++) lookup->face_coordinates[i][vector] = face[i];
        }
        lookup->layer_offsets[vector] = v_imin(layer, v_int(last)) * unit->layout->layer_pitch;
    }

    for (uint32_t i = 0; lookup->is_cube && i < 3; i++) {
        inputs->points[i] = inputs->on_cube[i];
        if (i < 2) lookup->coordinates[i] = lookup->face_coordinates[i];
    }
}

/* Returns the square of a gradient's length in texels. It is clamped so that its logarithm stays finite. */
ALWAYS_INLINE VFloat squared_length(const LodScale *scale, const VFloat gradient[3]) {
    VFloat u = gradient[0] * scale->size[0], v = gradient[1] * scale->size[1], sum = u * u + v * v;
    if (scale->axes == 3) sum += (gradient[2] * scale->size[2]) * (gradient[2] * scale->size[2]);
    return v_clamp(sum, 0x1p-60f, 0x1p60f);
}

/* A pixel covers an ellipse of the texture, and the anisotropic filter spreads its taps along that ellipse's major
 * axis. Sets the taps, and returns the square of the length in texels that each has to cover. The axes are not the
 * gradients, unless those are at right angles. They are the singular values of the matrix that the gradients make. */
ALWAYS_INLINE VFloat spread_taps(Lod *measured, const LodScale *scale, const Gradients *gradients) {
    VFloat x[2], y[2], squares[2];
    UNROLL for (uint32_t i = 0; i < 2; i++) {
        x[i] = v_clamp(gradients->ddx[i] * scale->size[i], -0x1p28f, 0x1p28f);
        y[i] = v_clamp(gradients->ddy[i] * scale->size[i], -0x1p28f, 0x1p28f);
        squares[i] = x[i] * x[i] + y[i] * y[i];
    }
    VFloat difference = squares[0] - squares[1], shear = 2 * (x[0] * x[1] + y[0] * y[1]);
    VFloat spread = v_sqrt(difference * difference + shear * shear), area = x[0] * y[1] - x[1] * y[0];
    VFloat major = v_max(0.5f * (squares[0] + squares[1] + spread), v_float(0x1p-60f)); /* Both axes are squared. */
    VFloat minor = v_max(area * area / major, major * (1 / (float)(scale->most_taps * scale->most_taps)));

    /* Sprites and text often ask for this filter, and need only one tap. */
    if (!v_any(major > 1.5f * v_max(minor, v_float(1)))) return minor;

    /* A tap covers at least one texel, so a magnified texture needs fewer taps than the ratio of the axes suggests. */
    VFloat ratio = v_clamp(v_sqrt(major / v_max(minor, v_float(1))), 1, (float)scale->most_taps);
    measured->taps = -v_floor(0.25f - ratio);

    VFloat along = v_abs(difference) + spread;
    VFloat step = v_sqrt(major / v_max(along * along + shear * shear, v_float(0x1p-60f))) / measured->taps;
    measured->steps[0] = v_select(difference > 0, along, shear) * step * (1 / scale->size[0]);
    measured->steps[1] = v_select(difference > 0, shear, along) * step * (1 / scale->size[1]);
    return minor;
}

/* Computes the LOD. Without anisotropy, it is the base-2 logarithm of the longer gradient's length in texels. */
ALWAYS_INLINE Lod compute_lod(const LodScale *scale, const Gradients *gradients) {
    Lod measured = {.taps = v_float(1)};
    VFloat square = scale->most_taps > 1
                        ? spread_taps(&measured, scale, gradients)
                        : v_max(squared_length(scale, gradients->ddx), squared_length(scale, gradients->ddy));

    /* Read as an integer, a float is nearly its own logarithm. A parabola in the mantissa brings that within 1/256 of a
     * level. Both terms are halved, because the length is squared. */
    VFloat mantissa = (VFloat)(((VUint)square & 0x7fffff) | 0x3f800000);
    measured.level = (v_to_float((VInt)square - 0x3f800000) * 0x1p-24f) + (mantissa - 1) * ((2 - mantissa) * 0.1733f);
    return measured;
}

/* The sampler's state in the form that turns a LOD into a mip level and a filter, and a record of how far the lanes so
 * far agree. */
typedef struct {
    float bias;
    float min_lod, max_lod; /* The sampler's limits, which apply to the choice of filter. */
    LevelRange range;
    int32_t rounding;        /* Adds the view's first level, and rounds to the nearest level unless two are blended. */
    int32_t kept_bits;       /* A mask that drops the level's fraction unless two levels are blended. */
    int32_t minify, magnify; /* Masks: all ones if that filter is linear. */
    VInt all_levels, any_levels, all_linear, any_linear; /* The AND and the OR of the choices so far. */
} MipSelector;

ALWAYS_INLINE MipSelector start_selecting(const TextureUnit *unit) {
    bool blends = unit->mip_filter == MIP_LINEAR;
    return (MipSelector){.bias = unit->lod_bias,
                         .min_lod = unit->min_lod,
                         .max_lod = unit->max_lod,
                         .range = texture_level_range(unit),
                         .rounding = (int32_t)unit->first_level * FRACTION_ONE + (blends ? 0 : FRACTION_ONE / 2),
                         .kept_bits = blends ? -1 : -FRACTION_ONE,
                         .minify = -(int32_t)unit->linear_minify,
                         .magnify = -(int32_t)unit->linear_magnify,
                         .all_levels = v_int(-1),
                         .any_levels = v_int(0),
                         .all_linear = v_int(-1),
                         .any_linear = v_int(0)};
}

typedef struct {
    VInt level, is_linear;
    VFloat taps, steps[2];
} MipChoice;

/* Biases and clamps the LOD. A result above 0 selects the minification filter, and any other the magnification
 * filter. */
ALWAYS_INLINE MipChoice select_mip(const MipSelector *selector, Lod measured, VFloat bias) {
    VFloat lod = measured.level + (bias + selector->bias);
    VInt fixed = (VInt)texel_fixed_level((Word)lod, w_float(selector->range.lowest), w_float(selector->range.highest)) +
                 selector->rounding;
    VInt is_minified = v_clamp(lod, selector->min_lod, selector->max_lod) > 0;
    return (MipChoice){fixed & selector->kept_bits,
                       v_choose(is_minified, v_int(selector->minify), v_int(selector->magnify)),
                       measured.taps,
                       {measured.steps[0], measured.steps[1]}};
}

/* Stores one vector's mip levels, filters and anisotropic taps in the lookup. */
ALWAYS_INLINE void keep_choice(Lookup *lookup, MipSelector *selector, uint32_t vector, MipChoice choice,
                               bool is_anisotropic) {
    selector->all_levels &= choice.level;
    lookup->levels[vector] = choice.level;
    selector->any_levels |= choice.level;
    if (selector->minify != selector->magnify) {
        selector->all_linear &= choice.is_linear;
        lookup->is_linear[vector] = choice.is_linear;
        selector->any_linear |= choice.is_linear;
    }

    if (!is_anisotropic) return;
    lookup->taps[vector] = choice.taps;
    lookup->tap_steps[0][vector] = choice.steps[0];
    lookup->tap_steps[1][vector] = choice.steps[1];
    lookup->anisotropic_vectors |= (uint32_t)v_any(choice.taps > 1) << vector;
}

/* Notes in the lookup whether the whole batch has one mip level and one filter. All lanes have the same level if the
 * AND and the OR of their levels are equal. */
ALWAYS_INLINE void finish_selecting(Lookup *lookup, const MipSelector *selector) {
    VInt all = selector->all_levels, any = selector->any_levels;
    lookup->has_two_levels = v_any((any & (FRACTION_ONE - 1)) != 0);
    lookup->has_one_level = !v_any(((all ^ any[0]) | (any ^ any[0])) >= FRACTION_ONE);
    lookup->only_level = (uint32_t)any[0] >> FRACTION_BITS;
    if (selector->minify == selector->magnify) return;
    lookup->has_linear = v_any(selector->any_linear);
    lookup->has_point = v_any(~selector->all_linear);
}

/* Copies lane i of each quad to the whole quad. */
#define SPREAD_CHOICE(choice, i) \
    ((MipChoice){V_SPREAD((choice).level, i), \
                 V_SPREAD((choice).is_linear, i), \
                 V_SPREAD((choice).taps, i), \
                 {V_SPREAD((choice).steps[0], i), V_SPREAD((choice).steps[1], i)}})

/* Selects mip levels and filters for an ordinary Sample, in which the four pixels of a quad share one LOD. Four vectors
 * are therefore transposed so that each lane stands for a whole quad, and the LOD is computed once for all four. */
ALWAYS_INLINE void select_by_quad(Lookup *lookup, LodScale scale, const VFloat *const points[3]) {
    MipSelector selector = start_selecting(lookup->unit);
    uint32_t vectors = lookup->vectors;
    for (uint32_t first = 0; first < VECTORS; first += 4) {
        if (!(vectors >> first & 15)) continue;
        Gradients gradients = {0};
        UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
            if (axis == scale.axes) continue;
            const VUint *row = (const VUint *)points[axis] + first;
            VUint pixels[4] = {row[0], row[1], row[2], row[3]};
            v_transpose(pixels);
            gradients.ddx[axis] = (VFloat)pixels[1] - (VFloat)pixels[0];
            gradients.ddy[axis] = (VFloat)pixels[2] - (VFloat)pixels[0];
        }

        MipChoice choice = select_mip(&selector, compute_lod(&scale, &gradients), v_float(0));
        if (vectors >> first & 1) keep_choice(lookup, &selector, first, SPREAD_CHOICE(choice, 0), scale.most_taps > 1);
        if (vectors >> first & 2)
            keep_choice(lookup, &selector, first + 1, SPREAD_CHOICE(choice, 1), scale.most_taps > 1);
        if (vectors >> first & 4)
            keep_choice(lookup, &selector, first + 2, SPREAD_CHOICE(choice, 2), scale.most_taps > 1);
        if (vectors >> first & 8)
            keep_choice(lookup, &selector, first + 3, SPREAD_CHOICE(choice, 3), scale.most_taps > 1);
    }
    finish_selecting(lookup, &selector);
}

/* Where a lookup's derivatives come from. SampleGrad gives them; otherwise they are differences of `points` within each
 * quad. */
typedef struct {
    const VFloat *ddx[3], *ddy[3], *points[3], *cube_scale;
    bool are_given;
} GradientSource;

ALWAYS_INLINE GradientSource gradient_source_of(const KernelStep *step, const Executor *executor,
                                                const VFloat *const points[3], const VFloat *cube_scale) {
    GradientSource source = {.cube_scale = cube_scale, .are_given = step->imm.sample.mode == IR_SAMPLE_GRADIENT};
    UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
        source.ddx[axis] = floats_at(executor, step->wide->operands[IR_SAMPLE_DDX + axis]);
        source.ddy[axis] = floats_at(executor, step->wide->operands[IR_SAMPLE_DDY + axis]);
        source.points[axis] = points[axis];
    }
    return source;
}

/* Takes from a gradient of a cube's direction the part that only lengthens the direction, and so moves it nowhere on
 * the face. `on_cube` is 0.5 along its major axis. */
ALWAYS_INLINE void project_gradient(VFloat gradient[3], const VFloat on_cube[3]) {
    VFloat x = v_abs(on_cube[0]), y = v_abs(on_cube[1]), z = v_abs(on_cube[2]);
    VFloat growth = 4 * v_select((z >= x) & (z >= y), gradient[2] * on_cube[2],
                                 v_select(y >= x, gradient[1] * on_cube[1], gradient[0] * on_cube[0]));
    UNROLL for (uint32_t i = 0; i < 3; i++) gradient[i] -= on_cube[i] * growth;
}

ALWAYS_INLINE Lod compute_lane_lod(const LodScale *scale, const GradientSource *source, uint32_t vector) {
    Gradients gradients = {0};
    VFloat factor = source->cube_scale ? source->cube_scale[vector] : v_float(1);
    UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
        if (axis == scale->axes) continue;
        if (source->are_given) {
            gradients.ddx[axis] = source->ddx[axis][vector] * factor;
            gradients.ddy[axis] = source->ddy[axis][vector] * factor;
        } else {
            VFloat points = source->points[axis][vector];
            gradients.ddx[axis] = V_SPREAD(points, 1) - V_SPREAD(points, 0);
            gradients.ddy[axis] = V_SPREAD(points, 2) - V_SPREAD(points, 0);
        }
    }
    if (source->are_given && source->cube_scale) {
        const VFloat on_cube[3] = {source->points[0][vector], source->points[1][vector], source->points[2][vector]};
        project_gradient(gradients.ddx, on_cube);
        project_gradient(gradients.ddy, on_cube);
    }
    return compute_lod(scale, &gradients);
}

/* Selects mip levels and filters for instructions in which each lane can have a LOD of its own. SampleLevel has no
 * `source`, and passes its levels as the biases. */
ALWAYS_INLINE void select_by_lane(Lookup *lookup, LodScale scale, const GradientSource *source, const VFloat *biases) {
    MipSelector selector = start_selecting(lookup->unit);
    const uint32_t vectors = lookup->vectors;

    /* Without anisotropy, all the LODs are computed first, because two short loops run faster than one long one. */
    VFloat levels[VECTORS];
    bool computes_lod_first = source && scale.most_taps == 1;
    FOR_EACH_BIT (vector, computes_lod_first ? vectors : 0)
        levels[vector] = compute_lane_lod(&scale, source, vector).level;
    FOR_EACH_BIT (vector, vectors) {
        Lod measured = {0};
        if (computes_lod_first)
            measured.level = levels[vector];
        else if (source)
            measured = compute_lane_lod(&scale, source, vector);
        keep_choice(lookup, &selector, vector, select_mip(&selector, measured, biases[vector]),
                    source && scale.most_taps > 1);
    }
    finish_selecting(lookup, &selector);
}

/* Selects the mip levels and the filter for SampleLevel if all lanes give the same LOD, as they mostly do. */
ALWAYS_INLINE bool select_for_all(Lookup *lookup, const VFloat *lods) {
    const uint32_t first = (uint32_t)__builtin_ctz(lookup->vectors);
    const VUint lod = v_uint(word_load(&lods[first]));
    VUint differences = v_uint(0);
    FOR_EACH_BIT (vector, lookup->vectors) differences |= (VUint)lods[vector] ^ lod;
    if (v_any(differences != 0)) return false;

    MipSelector selector = start_selecting(lookup->unit);
    MipChoice choice = select_mip(&selector, (Lod){0}, (VFloat)lod);
    keep_choice(lookup, &selector, first, choice, false);
    finish_selecting(lookup, &selector);
    FOR_EACH_BIT (vector, lookup->has_two_levels ? lookup->vectors : 0) lookup->levels[vector] = choice.level;
    return true;
}

/* Answers CalculateLevelOfDetail: the clamped LOD, and then the unclamped one. */
static void report_lod(const Lookup *lookup, const LodScale *scale, const GradientSource *source,
                       const KernelStep *step, const Executor *executor) {
    const TextureUnit *unit = lookup->unit;
    TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat lod = compute_lane_lod(scale, source, vector).level + unit->lod_bias;
        VFloat used = v_clamp(v_clamp(lod, unit->min_lod, unit->max_lod), 0, (float)(unit->level_count - 1));
        const VFloat answers[4] = {used, lod};
        SET_RESULTS(results, vector, i, answers[i]);
    }
}

/* Returns the register that holds an array's layer, or null if the texture is no array. */
static const VFloat *layer_coordinates(const KernelStep *step, const Executor *executor) {
    static const uint8_t axes[IR_DIMENSION_COUNT] = {
        [IR_TEXTURE_1D_ARRAY] = 1, [IR_TEXTURE_2D_ARRAY] = 2, [IR_TEXTURE_CUBE_ARRAY] = 3};
    uint32_t axis = axes[step->imm.sample.dimension];
    return axis ? floats_at(executor, step->wide->operands[IR_SAMPLE_COORDINATE + axis]) : NULL;
}

ALWAYS_INLINE LodScale find_scale(const Lookup *lookup, uint32_t axes, uint32_t most_taps) {
    LodScale scale = {.axes = axes, .most_taps = most_taps};
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        scale.size[i] = (float)lookup->unit->layout->size[lookup->is_cube ? 0 : i][lookup->unit->first_level];
    }
    return scale;
}

/* Selects layers, mip levels and filters for arrays, cubes, volumes, anisotropy and explicit levels. It is not inlined,
 * so that the usual lookups don't pay for its stack frame. With `is_settled`, only the layers are left to find. */
static KERNEL_ABI __attribute__((noinline)) void select_in_general(Lookup *lookup, const KernelStep *step,
                                                                   const Executor *executor, bool is_settled) {
    IrSampleMode mode = step->imm.sample.mode;
    LodInputs inputs;
    bool is_flat = !lookup->is_cube && !lookup->is_volume;
    inputs.scale = find_scale(lookup, is_flat ? 2 : 3, is_flat ? MAX(lookup->unit->anisotropy, 1) : 1);
    memcpy(inputs.points, lookup->coordinates, sizeof inputs.points);
    if (lookup->has_layers) find_layers(lookup, &inputs, layer_coordinates(step, executor));
    if (is_settled) return;

    const VFloat *biases = floats_at(executor, step->wide->operands[IR_SAMPLE_LOD]);
    const GradientSource source =
        gradient_source_of(step, executor, inputs.points, lookup->is_cube ? inputs.cube_scale : NULL);
    if (mode == IR_SAMPLE_AUTO)
        select_by_quad(lookup, inputs.scale, inputs.points);
    else if (mode == IR_SAMPLE_LEVEL)
        select_by_lane(lookup, inputs.scale, NULL, biases);
    else if (mode == IR_SAMPLE_QUERY_LOD)
        report_lod(lookup, &inputs.scale, &source, step, executor);
    else
        select_by_lane(lookup, inputs.scale, &source, biases);
}

void PER_ISA(select_mip_levels)(Lookup *lookup, const KernelStep *step, const Executor *executor) {
    const TextureUnit *unit = lookup->unit;
    bool gathers = lookup->gathered_channel >= 0;

    /* Start from the view's first level, with whichever filters the sampler may use. */
    lookup->has_layers = lookup->is_cube || layer_coordinates(step, executor);
    lookup->has_linear = gathers || unit->linear_minify || unit->linear_magnify;
    lookup->has_point = !gathers && !(unit->linear_minify && unit->linear_magnify);
    lookup->anisotropic_vectors = 0;
    lookup->has_two_levels = false;
    lookup->has_one_level = true;
    lookup->only_level = unit->first_level;

    bool is_settled = gathers || (texture_ignores_lod(unit) && step->imm.sample.mode != IR_SAMPLE_QUERY_LOD);
    if (!is_settled && step->imm.sample.mode == IR_SAMPLE_LEVEL)
        is_settled = select_for_all(lookup, floats_at(executor, step->wide->operands[IR_SAMPLE_LOD]));
    if (is_settled && !lookup->has_layers) return;

    bool is_usual = !lookup->has_layers && !lookup->is_volume && unit->anisotropy <= 1;
    if (is_usual && step->imm.sample.mode == IR_SAMPLE_AUTO) {
        select_by_quad(lookup, find_scale(lookup, 2, 1), lookup->coordinates);
    } else if (is_usual && (step->imm.sample.mode == IR_SAMPLE_GRADIENT || step->imm.sample.mode == IR_SAMPLE_BIAS)) {
        const GradientSource source = gradient_source_of(step, executor, lookup->coordinates, NULL);
        select_by_lane(lookup, find_scale(lookup, 2, 1), &source,
                       floats_at(executor, step->wide->operands[IR_SAMPLE_LOD]));
    } else {
        select_in_general(lookup, step, executor, is_settled);
    }
}
