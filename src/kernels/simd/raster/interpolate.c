/* The stages at the start of a pixel program. Varyings are mixed straight from the three shaded vertices, four at a
 * time, so a primitive needs no set-up for them and each quad of a batch can belong to another. */
#include "kernels/simd/raster/pixel.h"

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

/* Runs BODY for each vector, with `primitive` set to FIND, which is evaluated once if all have the same. */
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

ALWAYS_INLINE void weigh_vector(const Executor *executor, const Results *results, size_t vector,
                                QuadEquations equations, bool is_whole, bool divides) {
    VFloat x, y;
    find_pixels(executor, vector, is_whole, &x, &y);
    if (divides)
        set_weights(results, executor->draw->setup, vector, equations, x, y);
    else
        SET_RESULTS(*results, vector, i,
                    i ? EVALUATE_EQUATION(equations, 1, x, y) : EVALUATE_EQUATION(equations, 0, x, y));
}

ALWAYS_INLINE void weigh(const Executor *executor, Results results, BatchShape shape, bool divides) {
    const TilePrimitive *primitives = executor->tile->primitives;
    FOR_EACH_VECTOR(shape, vector, equations, find_equations(executor, primitives, vector, shape),
                    weigh_vector(executor, &results, vector, equations, shape, divides));
}

ALWAYS_INLINE void weights_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    const uint32_t *wanted = step->wide->results;
    Results both = {{floats_at(executor, wanted[0]), floats_at(executor, wanted[1])}};
    if (!wanted[0] || !wanted[1] || wanted[2] || wanted[3])
        weigh(executor, results_of(step, executor), shape, true);
    else if (executor->pixels.has_perspective)
        weigh(executor, both, shape, true);
    else
        weigh(executor, both, shape, false);
}
SHAPE_KERNEL(weights)

/* Which four words of the shaded vertices a stage reads. */
typedef struct {
    const Executor *executor;
    const TilePrimitive *primitives;
    size_t offset;
    BatchShape shape;
} Source;

ALWAYS_INLINE Source source_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    return (Source){executor, executor->tile->primitives, step->imm[0], shape};
}

ALWAYS_INLINE VFloat load_corner(Source source, size_t vector, uint32_t corner) {
    VUint words;
    EACH_QUAD_IS(
        words, source.shape != BATCH_OF_QUADS, quad,
        quad_load(quad_primitive(source.executor, source.primitives, vector, quad)->corners[corner] + source.offset));
    return (VFloat)words;
}

typedef struct {
    VFloat values[3];
} Corners;

ALWAYS_INLINE Corners load_corners(Source source, size_t vector) {
    return (Corners){{load_corner(source, vector, 0), load_corner(source, vector, 1), load_corner(source, vector, 2)}};
}

/* For an index that is constant only once its loop is unrolled. */
#define SPREAD_ANY(v, i) \
    ((i) == 0 ? V_SPREAD(v, 0) : (i) == 1 ? V_SPREAD(v, 1) : (i) == 2 ? V_SPREAD(v, 2) : V_SPREAD(v, 3))

/* With a count of 0, which components are wanted is found as it runs. */
ALWAYS_INLINE void mix_vector(const Results *results, size_t vector, Corners corners, VFloat second, VFloat third,
                              uint32_t count, uint32_t saturated) {
    VFloat first = corners.values[0], to_second = corners.values[1] - first, to_third = corners.values[2] - first;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        if (count ? i >= count : !results->components[i]) continue;
        VFloat value = SPREAD_ANY(to_second, i) * second + (SPREAD_ANY(to_third, i) * third + SPREAD_ANY(first, i));
        results->components[i][vector] = saturated >> i & 1 ? v_clamp(value, 0, 1) : value;
    }
}

ALWAYS_INLINE void mix(const KernelStep *step, Source source, uint32_t count, uint32_t saturated) {
    const Executor *executor = source.executor;
    const VFloat *seconds = floats_at(executor, step->wide->operands[0]);
    const VFloat *thirds = floats_at(executor, step->wide->operands[1]);
    Results results = results_of(step, executor);
    FOR_EACH_VECTOR(source.shape, vector, corners, load_corners(source, vector),
                    mix_vector(&results, vector, corners, seconds[vector], thirds[vector], count, saturated));
}

/* Returns the bits in which the corners differ. */
ALWAYS_INLINE VUint copy_color(const Results *results, size_t vector, Corners corners) {
    VFloat color = v_clamp(corners.values[0], 0, 1);
    UNROLL for (uint32_t i = 0; i < 4; i++) results->components[i][vector] = SPREAD_ANY(color, i);
    return ((VUint)corners.values[0] ^ (VUint)corners.values[1]) |
           ((VUint)corners.values[0] ^ (VUint)corners.values[2]);
}

/* Sprites, text and particles mostly have one colour each. Returns false, with the results spoilt, if these don't. */
ALWAYS_INLINE bool copy_plain_colors(const KernelStep *step, Source source) {
    const Executor *executor = source.executor;
    const uint8_t *const *corners = quad_primitive(executor, source.primitives, 0, 0)->corners;
    if (memcmp(corners[0] + source.offset, corners[1] + source.offset, sizeof(Quad)) != 0) return false;
    Results results = results_of(step, executor);
    VUint differences = v_uint(0);
    FOR_EACH_VECTOR(source.shape, vector, colors, load_corners(source, vector),
                    differences |= copy_color(&results, vector, colors));
    return !v_any(differences != 0);
}

ALWAYS_INLINE void varyings_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    const uint32_t *wanted = step->wide->results;
    uint32_t saturated = step->imm[1];
    Source source = source_of(step, executor, shape);
    bool has_two = wanted[0] && wanted[1] && !(wanted[2] | wanted[3]),
         has_four = wanted[0] && wanted[1] && wanted[2] && wanted[3];
    if (has_four && saturated == 15 && copy_plain_colors(step, source)) return;
    if (has_two && !saturated)
        mix(step, source, 2, 0);
    else if (has_four && !saturated)
        mix(step, source, 4, 0);
    else if (has_four && saturated == 15)
        mix(step, source, 4, 15);
    else
        mix(step, source, 0, saturated);
}
SHAPE_KERNEL(varyings)

ALWAYS_INLINE void corner_of(const KernelStep *step, const Executor *executor, BatchShape shape) {
    Results results = results_of(step, executor);
    Source source = source_of(step, executor, shape);
    uint32_t corner = step->imm[1];
    FOR_EACH_VECTOR(shape, vector, words, load_corner(source, vector, corner),
                    SET_RESULTS(results, vector, i, SPREAD_ANY(words, i)));
}
SHAPE_KERNEL(corner)

/* The position is the pixel's own whole x or y. */
ALWAYS_INLINE VUint find_system_value(const Executor *executor, IrSystemValue which, uint32_t component,
                                      uint32_t vector) {
    if (which == IR_FRONT_FACING) return (VUint)~find_back_faces(executor, vector);
    if (which == IR_INPUT_COVERAGE) {
        VUint mask = v_uint(0);
        for (uint32_t sample = 0; sample < executor->draw->setup->samples; sample++)
            mask |= (VUint)v_mask(lanes_get(&executor->pixels.coverage[sample], vector)) & 1u << sample;
        return mask;
    }
    VFloat x, y;
    find_pixels(executor, vector, false, &x, &y);
    return (VUint)(component ? y + (float)executor->tile->y : x + (float)executor->tile->x);
}

KERNEL(system_value) {
    IrSystemValue which = step->imm[0];
    if (which == IR_VERTEX_ID || which == IR_INSTANCE_ID) return PER_ISA(vertex_system_value)(step, executor);
    FOR_EACH_BIT (vector, executor->vectors)
        words_at(executor, step->result)[vector] = find_system_value(executor, which, step->imm[1], vector);
    return step + 1;
}

const KernelVariant PER_ISA(interpolation_variants)[] = {
    VARIANT(IR_WEIGHTS, weights),
    VARIANT(IR_VARYINGS, varyings),
    VARIANT(IR_CORNER, corner),
    VARIANT(IR_SYSTEM, system_value),
    {0},
};
