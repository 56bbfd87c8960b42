/* Chooses the face, the layer, the mip levels and the filter. */
#include "kernels/simd/sample.h"

typedef struct {
    VFloat across[3], down[3];
} Gradients;

typedef struct {
    VFloat level, taps, steps[2];
} Stretch;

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
    const VFloat *points[3]; /* What the derivatives are taken of. */
    VFloat on_cube[3][VECTORS], cube_scale[VECTORS];
    VFloat lod[VECTORS];
    float size[3];
    uint32_t axes, most_taps;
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

ALWAYS_INLINE VFloat squared_length(const Measure *measure, const VFloat gradient[3]) {
    VFloat u = gradient[0] * measure->size[0], v = gradient[1] * measure->size[1], sum = u * u + v * v;
    if (measure->axes == 3) sum += (gradient[2] * measure->size[2]) * (gradient[2] * measure->size[2]);
    return v_clamp(sum, 0x1p-60f, 0x1p60f);
}

ALWAYS_INLINE Stretch find_stretch(const Measure *measure, const Gradients *gradients) {
    VFloat across = squared_length(measure, gradients->across), down = squared_length(measure, gradients->down);
    VFloat longer = v_max(across, down);
    Stretch stretch = {.taps = v_float(1)};
    if (measure->most_taps > 1) {
        /* A tap covers at least a texel, so magnified footprints need fewer. */
        VFloat shorter = v_max(v_min(across, down), v_float(1));
        VFloat ratio = v_clamp(v_sqrt(longer / shorter), 1, (float)measure->most_taps);
        stretch.taps = -v_floor(0.25f - ratio);
        UNROLL for (uint32_t i = 0; i < 2; i++) stretch.steps[i] =
            v_clamp(v_select(across > down, gradients->across[i], gradients->down[i]), -0x1p20f, 0x1p20f) /
            stretch.taps;
        longer /= ratio * ratio;
    }
    stretch.level = v_log2_of_normal(longer) * 0.5f;
    return stretch;
}

ALWAYS_INLINE void keep_stretch(Lookup *lookup, Measure *measure, uint32_t vector, Stretch stretch) {
    measure->lod[vector] = stretch.level;
    if (measure->most_taps == 1) return;
    lookup->taps[vector] = stretch.taps;
    lookup->tap_steps[0][vector] = stretch.steps[0];
    lookup->tap_steps[1][vector] = stretch.steps[1];
    lookup->anisotropic_vectors |= (uint32_t)v_any(stretch.taps > 1) << vector & lookup->vectors;
}

#define SPREAD_STRETCH(stretch, i) \
    (Stretch) { \
        V_SPREAD((stretch).level, i), V_SPREAD((stretch).taps, i), { \
            V_SPREAD((stretch).steps[0], i), V_SPREAD((stretch).steps[1], i) \
        } \
    }

/* A quad has one level, so four vectors are transposed and measured as one. */
static void measure_quads(Lookup *lookup, Measure *measure) {
    for (uint32_t first = 0; first < VECTORS; first += 4) {
        if (!(lookup->vectors >> first & 15)) continue;
        Gradients gradients = {0};
        UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
            if (axis == 2 && measure->axes == 2) continue;
            const VUint *points = (const VUint *)measure->points[axis] + first;
            VUint pixels[4] = {points[0], points[1], points[2], points[3]};
            v_transpose(pixels);
            gradients.across[axis] = (VFloat)pixels[1] - (VFloat)pixels[0];
            gradients.down[axis] = (VFloat)pixels[2] - (VFloat)pixels[0];
        }
        Stretch stretch = find_stretch(measure, &gradients);
        keep_stretch(lookup, measure, first, SPREAD_STRETCH(stretch, 0));
        keep_stretch(lookup, measure, first + 1, SPREAD_STRETCH(stretch, 1));
        keep_stretch(lookup, measure, first + 2, SPREAD_STRETCH(stretch, 2));
        keep_stretch(lookup, measure, first + 3, SPREAD_STRETCH(stretch, 3));
    }
}

static void measure_gradients(Lookup *lookup, Measure *measure, const Stage *stage, const Machine *machine) {
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat scale = lookup->is_cube ? measure->cube_scale[vector] : v_float(1);
        Gradients gradients;
        UNROLL for (uint32_t axis = 0; axis < 3; axis++) {
            gradients.across[axis] = floats_at(machine, stage->wide->operands[IR_SAMPLE_DDX + axis])[vector] * scale;
            gradients.down[axis] = floats_at(machine, stage->wide->operands[IR_SAMPLE_DDY + axis])[vector] * scale;
        }
        keep_stretch(lookup, measure, vector, find_stretch(measure, &gradients));
    }
}

static void pick_levels(Lookup *lookup, const VFloat *lods, const VFloat *biases) {
    const TextureUnit *unit = lookup->unit;
    float bias = unit->lod_bias, lowest = unit->min_lod, highest = unit->max_lod, last = (float)(unit->level_count - 1);
    if (unit->mip_filter == MIP_NONE) last = CLAMP(lowest, 0, last);
    int32_t rounding = unit->mip_filter == MIP_LINEAR ? 0 : FRACTION_ONE / 2 - 1;
    int32_t fraction_bits = unit->mip_filter == MIP_LINEAR ? FRACTION_ONE - 1 : 0, first = (int32_t)unit->first_level;
    int32_t minify = -(int32_t)unit->linear_minify, magnify = -(int32_t)unit->linear_magnify;
    uint32_t two_level_vectors = 0;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat lod = v_clamp(lods[vector] + biases[vector] + bias, lowest, highest);
        if (minify != magnify) lookup->is_linear[vector] = v_choose(lod > 0, v_int(minify), v_int(magnify));
        VInt fixed = v_round_to_int(v_clamp(lod, 0, last) * FRACTION_ONE) + rounding;
        lookup->level[vector] = (fixed >> FRACTION_BITS) + first;
        lookup->level_fraction[vector] = fixed & fraction_bits;
        two_level_vectors |= (uint32_t)v_any((fixed & fraction_bits) != 0) << vector;
    }
    lookup->two_level_vectors = two_level_vectors;
}

static void report_levels(const Lookup *lookup, const VFloat *lods, Results results) {
    const TextureUnit *unit = lookup->unit;
    FOR_EACH_BIT (vector, lookup->vectors) {
        VFloat lod = lods[vector] + unit->lod_bias;
        VFloat used = v_clamp(v_clamp(lod, unit->min_lod, unit->max_lod), 0, (float)(unit->level_count - 1));
        SET_RESULTS(results, vector, i, i == 0 ? used : i == 1 ? lod : v_float(0));
    }
}

static const VFloat *layer_coordinates(const Stage *stage, const Machine *machine) {
    static const uint8_t axes[IR_DIMENSION_COUNT] = {
        [IR_TEXTURE_1D_ARRAY] = 1, [IR_TEXTURE_2D_ARRAY] = 2, [IR_TEXTURE_CUBE_ARRAY] = 3};
    uint32_t axis = axes[stage->imm[3]];
    return axis ? floats_at(machine, stage->wide->operands[IR_SAMPLE_COORDINATE + axis]) : NULL;
}

void PER_ISA(choose_levels)(Lookup *lookup, const Stage *stage, const Machine *machine) {
    const TextureUnit *unit = lookup->unit;
    IrSampleMode mode = stage->imm[2];
    Measure measure;
    measure.axes = lookup->is_cube || lookup->is_volume ? 3 : 2;
    measure.most_taps = measure.axes == 2 ? MAX(unit->anisotropy, 1) : 1;
    for (uint32_t i = 0; i < 3; i++) {
        measure.points[i] = lookup->coordinates[i];
        measure.size[i] = (float)unit->layout->size[lookup->is_cube ? 0 : i][unit->first_level];
    }
    const VFloat *layers = layer_coordinates(stage, machine);
    lookup->has_layers = layers || lookup->is_cube;
    if (lookup->has_layers) find_layers(lookup, &measure, layers);

    bool gathers = lookup->gathered_channel >= 0;
    lookup->has_linear = gathers || unit->linear_minify || unit->linear_magnify;
    lookup->has_point = !gathers && !(unit->linear_minify && unit->linear_magnify);
    lookup->two_level_vectors = lookup->anisotropic_vectors = 0;
    bool has_one_level = unit->level_count == 1 || (unit->mip_filter == MIP_NONE && unit->min_lod <= 0);
    bool is_settled = has_one_level && lookup->has_linear != lookup->has_point && measure.most_taps == 1;
    if (gathers || (is_settled && mode != IR_SAMPLE_QUERY_LEVEL)) {
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) lookup->level[vector] =
            v_int((int32_t)unit->first_level);
        return;
    }
    if (mode == IR_SAMPLE_GRADIENT)
        measure_gradients(lookup, &measure, stage, machine);
    else if (mode != IR_SAMPLE_LEVEL)
        measure_quads(lookup, &measure);
    if (mode == IR_SAMPLE_QUERY_LEVEL)
        report_levels(lookup, measure.lod, results_of(stage, machine));
    else
        pick_levels(lookup, mode == IR_SAMPLE_LEVEL ? floats_at(machine, 0) : measure.lod,
                    floats_at(machine, stage->wide->operands[IR_SAMPLE_LOD]));
}
