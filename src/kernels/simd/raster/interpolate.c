/* The kernels at the start of a pixel program: barycentrics, the interpolation of varyings, and system values. Varyings
 * are interpolated straight from the three shaded vertices, four at a time. So a primitive needs no setup for them, and
 * each quad of a batch can belong to a different one. */
#include "kernels/simd/raster/pixel.h"

/* Defines the whole kernel `name` from an inline function `name`_of, which is compiled once for each BatchShape. */
#define SHAPE_KERNEL(name) \
    KERNEL(name) { \
        if (executor->pixels.shape == BATCH_OF_ONE_PRIMITIVE) \
            name##_of(step, executor, BATCH_OF_ONE_PRIMITIVE); \
        else if (QUADS > 1 && executor->pixels.shape == BATCH_OF_BLOCKS) \
            name##_of(step, executor, BATCH_OF_BLOCKS); \
        else \
            name##_of(step, executor, BATCH_OF_QUADS); \
        return step + 1; \
    }

/* Runs BODY for each vector, with the variable `primitive` set to FIND, an expression that loads something from the
 * vector's primitives. If the whole batch has one primitive, FIND is evaluated only once. */
#define FOR_EACH_VECTOR(shape, vector, primitive, FIND, BODY) \
    do { \
        size_t vector = 0; \
        const size_t end_ = (shape) == BATCH_OF_QUADS ? 32 - (uint32_t)__builtin_clz(executor->vectors) : VECTORS; \
        __typeof__(FIND) primitive; \
        if ((shape) == BATCH_OF_ONE_PRIMITIVE) primitive = (FIND); \
        NO_UNROLL do { \
            if ((shape) != BATCH_OF_ONE_PRIMITIVE) primitive = (FIND); \
            BODY; \
        } \
        while (++vector < end_); \
    } while (0)

/* Computes the barycentrics of one vector of pixels. Without `divides`, w is 1 everywhere and only the two barycentrics
 * are wanted. */
ALWAYS_INLINE void find_vector_barycentrics(const Executor *executor, const TupleResults *results, size_t vector,
                                            QuadEquations equations, bool is_whole, bool divides) {
    VFloat x, y;
    find_pixels(executor, vector, is_whole, &x, &y);
    if (divides)
        set_barycentrics(results, executor->draw->setup, vector, equations, x, y);
    else
        SET_RESULTS(*results, vector, i,
                    i ? EVALUATE_EQUATION(equations, EQUATION_BARYCENTRIC_2, x, y)
                      : EVALUATE_EQUATION(equations, EQUATION_BARYCENTRIC_1, x, y));
}

ALWAYS_INLINE void find_barycentrics(const Executor *executor, TupleResults results, BatchShape shape, bool divides) {
    const TilePrimitive *primitives = executor->tile->primitives;
    FOR_EACH_VECTOR(shape, vector, equations, find_equations(executor, primitives, vector, shape),
                    find_vector_barycentrics(executor, &results, vector, equations, shape, divides));
}

ALWAYS_INLINE void barycentrics_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    const uint32_t *wanted = step->wide->results;
    TupleResults both = {
        {floats_at(executor, wanted[EQUATION_BARYCENTRIC_1]), floats_at(executor, wanted[EQUATION_BARYCENTRIC_2])}};

    /* The usual shader wants both barycentrics and nothing else, and has loops of its own. */
    if (!wanted[EQUATION_BARYCENTRIC_1] || !wanted[EQUATION_BARYCENTRIC_2] || wanted[EQUATION_INVERSE_W] ||
        wanted[EQUATION_DEPTH])
        find_barycentrics(executor, results_of(step, executor), shape, true);
    else if (executor->pixels.has_perspective)
        find_barycentrics(executor, both, shape, true);
    else
        find_barycentrics(executor, both, shape, false);
}
SHAPE_KERNEL(barycentrics)

/* Where a step finds its four varyings: at the byte `offset` in the shaded vertices of each quad's primitive. */
typedef struct {
    const Executor *executor;
    const TilePrimitive *primitives;
    size_t offset;
    BatchShape shape;
} VaryingSource;

ALWAYS_INLINE VaryingSource source_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    return (VaryingSource){executor, executor->tile->primitives, step->imm.renderer.varyings.offset, shape};
}

/* Loads the four varyings of one corner. Each quad's lanes receive the four of its own primitive. */
ALWAYS_INLINE VFloat load_corner(VaryingSource source, size_t vector, uint32_t corner) {
    VUint words;
    EACH_QUAD_IS(
        words, source.shape != BATCH_OF_QUADS, quad,
        quad_load(quad_primitive(source.executor, source.primitives, vector, quad)->corners[corner] + source.offset));
    return (VFloat)words;
}

typedef struct {
    VFloat values[3];
} CornerVaryings;

ALWAYS_INLINE CornerVaryings load_corners(VaryingSource source, size_t vector) {
    return (CornerVaryings){
        {load_corner(source, vector, 0), load_corner(source, vector, 1), load_corner(source, vector, 2)}};
}

/* V_SPREAD for an index that becomes a constant only when its loop is unrolled. A shuffle's indices must be constant
 * expressions. */
#define SPREAD_ANY(v, i) \
    ((i) == 0 ? V_SPREAD(v, 0) : (i) == 1 ? V_SPREAD(v, 1) : (i) == 2 ? V_SPREAD(v, 2) : V_SPREAD(v, 3))

/* Interpolates the first `count` varyings by the barycentrics `second` and `third`. A count of 0 means those that the
 * shader uses. `saturated` has a bit for each varying to clamp to [0, 1]. */
ALWAYS_INLINE void interpolate_vector(const TupleResults *results, size_t vector, CornerVaryings corners, VFloat second,
                                      VFloat third, uint32_t count, uint32_t saturated) {
    VFloat first = corners.values[0], to_second = corners.values[1] - first, to_third = corners.values[2] - first;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        if (count ? i >= count : !results->components[i]) continue;
        VFloat value = SPREAD_ANY(to_second, i) * second + (SPREAD_ANY(to_third, i) * third + SPREAD_ANY(first, i));
        results->components[i][vector] = saturated >> i & 1 ? v_clamp(value, 0, 1) : value;
    }
}

ALWAYS_INLINE void interpolate(const KernelStep *step, VaryingSource source, uint32_t count, uint32_t saturated) {
    const Executor *executor = source.executor;
    const VFloat *seconds = floats_at(executor, step->wide->operands[OPERAND_A]);
    const VFloat *thirds = floats_at(executor, step->wide->operands[OPERAND_B]);
    TupleResults results = results_of(step, executor);
    FOR_EACH_VECTOR(source.shape, vector, corners, load_corners(source, vector),
                    interpolate_vector(&results, vector, corners, seconds[vector], thirds[vector], count, saturated));
}

/* Gives every pixel of a vector the colour of its primitive's first corner. Returns the bits in which the other corners
 * differ from it. */
ALWAYS_INLINE VUint copy_color(const TupleResults *results, size_t vector, CornerVaryings corners) {
    VFloat color = v_clamp(corners.values[0], 0, 1);
    UNROLL for (uint32_t i = 0; i < 4; i++) results->components[i][vector] = SPREAD_ANY(color, i);
    return ((VUint)corners.values[0] ^ (VUint)corners.values[1]) |
           ((VUint)corners.values[0] ^ (VUint)corners.values[2]);
}

/* Copies a colour varying without interpolating it. Sprites, text and particles mostly have one colour at all corners.
 * Returns false if some primitive of the batch does not; the results must then be written again. */
ALWAYS_INLINE bool copy_plain_colors(const KernelStep *step, VaryingSource source) {
    const Executor *executor = source.executor;
    const uint8_t *const *corners = quad_primitive(executor, source.primitives, 0, 0)->corners;
    if (memcmp(corners[0] + source.offset, corners[1] + source.offset, sizeof(Quad)) != 0) return false;

    TupleResults results = results_of(step, executor);
    VUint differences = v_uint(0);
    FOR_EACH_VECTOR(source.shape, vector, colors, load_corners(source, vector),
                    differences |= copy_color(&results, vector, colors));
    return !v_any(differences != 0);
}

ALWAYS_INLINE void varyings_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    const uint32_t *wanted = step->wide->results;
    uint32_t saturated = step->imm.renderer.varyings.saturated;
    VaryingSource source = source_of(step, executor, shape);
    bool has_xy = wanted[OPERAND_X] && wanted[OPERAND_Y];
    bool has_two = has_xy && !(wanted[OPERAND_Z] | wanted[OPERAND_W]);
    bool has_four = has_xy && wanted[OPERAND_Z] && wanted[OPERAND_W];

    /* The usual cases are a Direct3D 9 colour, a pair of texture coordinates and a full vector. */
    if (has_four && saturated == 15 && copy_plain_colors(step, source)) return;
    if (has_two && !saturated)
        interpolate(step, source, 2, 0);
    else if (has_four && !saturated)
        interpolate(step, source, 4, 0);
    else if (has_four && saturated == 15)
        interpolate(step, source, 4, 15);
    else
        interpolate(step, source, 0, saturated);
}
SHAPE_KERNEL(varyings)

/* Reads four varyings from one corner of each pixel's primitive, without interpolation. Flat varyings are read so. */
ALWAYS_INLINE void corner_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    TupleResults results = results_of(step, executor);
    VaryingSource source = source_of(step, executor, shape);
    uint32_t corner = step->imm.renderer.varyings.corner;
    FOR_EACH_VECTOR(shape, vector, words, load_corner(source, vector, corner),
                    SET_RESULTS(results, vector, i, SPREAD_ANY(words, i)));
}
SHAPE_KERNEL(corner)

/* A position is the whole x or y on the target, and the program adds any half pixel itself. */
ALWAYS_INLINE void find_positions(VFloat *restrict results, const Executor *executor, uint32_t axis, bool is_whole) {
    const float *corners = axis ? executor->pixels.y : executor->pixels.x;
    const VInt indices = is_whole ? V_LANE_NUMBERS : V_LANE_NUMBERS & 3;
    const VFloat offsets =
        v_to_float(axis ? pixel_index_y(indices) + executor->tile->y : pixel_index_x(indices) + executor->tile->x);
    UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
        const float *first = corners + vector * QUADS;
        results[vector] = offsets + (is_whole ? v_float(*first) : (VFloat)v_expand(first));
    }
}

KERNEL(system_value) {
    const IrSystemValue which = step->imm.ir.system.value;
    const uint32_t component = step->imm.ir.system.component;
    if (which == IR_VERTEX_ID || which == IR_INSTANCE_ID) return PER_ISA(vertex_system_value)(step, executor);

    VUint *results = words_at(executor, step->result);
    if (which == IR_FRONT_FACING)
        FOR_EACH_BIT (vector, executor->vectors) results[vector] = (VUint)~find_back_faces(executor, vector);
    else if (which == IR_INPUT_COVERAGE)
        PER_ISA(find_input_coverage)(results, executor, component == IR_CENTROID_SAMPLES);
    else if (executor->pixels.shape == BATCH_OF_QUADS)
        find_positions((VFloat *)results, executor, component, false);
    else
        find_positions((VFloat *)results, executor, component, true);
    return step + 1;
}

const KernelVariant PER_ISA(interpolation_variants)[] = {
    VARIANT(IR_WEIGHTS, barycentrics),
    VARIANT(IR_VARYINGS, varyings),
    VARIANT(IR_CORNER, corner),
    VARIANT(IR_SYSTEM, system_value),
    {0},
};
