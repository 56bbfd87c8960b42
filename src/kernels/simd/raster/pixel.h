/* What the rasterizer and the pixel stages share: positions in a tile, and the depth and stencil tests. */
#pragma once
#include "kernels/channel.h"
#include "kernels/simd/kernel.h"

ALWAYS_INLINE VInt pixel_index_x(VInt places) { return (places >> 2 & 0x3c) | (places >> 1 & 2) | (places & 1); }
ALWAYS_INLINE VInt pixel_index_y(VInt places) { return (places >> 6 & 0x3c) | (places >> 2 & 2) | (places >> 1 & 1); }

/* The order of these operations is part of the picture: all that find a pixel's depth must agree. */
ALWAYS_INLINE VFloat evaluate(VFloat per_x, VFloat per_y, VFloat at_origin, VFloat x, VFloat y) {
    return per_x * x + (per_y * y + at_origin);
}

/* From a pixel's centre to one of its samples. */
ALWAYS_INLINE float sample_offset(const DrawSetup *setup, uint32_t sample, uint32_t axis) {
    return setup->covers_by_sample ? (float)setup->sample_positions[sample][axis] / 16 : 0;
}

/* What a test needs of the set-up, in a form that can stay in registers while a loop stores. */
typedef struct {
    DepthStencil test;
    float min_depth, max_depth, depth_scale;
} Tester;

ALWAYS_INLINE Tester tester_of(const DrawSetup *setup, const DepthStencil *test) {
    return (Tester){*test, setup->min_depth, setup->max_depth, setup->depth_scale};
}

ALWAYS_INLINE VUint stored_depth(const Tester *tester, VFloat depth, bool is_surely_scaled) {
    depth = v_clamp(depth, tester->min_depth, tester->max_depth);
    return is_surely_scaled ? channel_scale_depth(depth, tester->depth_scale)
                            : channel_pack_depth(depth, tester->depth_scale);
}

ALWAYS_INLINE VInt passes(RangeComparison comparison, VUint a, VUint b) {
    return a - b - comparison.low <= comparison.span;
}

ALWAYS_INLINE VInt test_depth(const DepthStencil *test, VUint depth, VUint word) {
    return passes(test->comparison, depth, word & test->depth_bits);
}

ALWAYS_INLINE VUint write_depth(const DepthStencil *test, VUint depth, VUint word, VInt passed) {
    return v_choose_bits(passed, word ^ ((word ^ depth) & test->written_depth_bits), word);
}

ALWAYS_INLINE VInt apply_stencil_op(const StencilOp *op, VInt lanes, VInt old, VInt result) {
    if (!op->changes) return result;
    return v_choose(lanes, v_iclamp(((old & op->keep) ^ op->flip) + op->step, v_int(op->low), v_int(op->high)), result);
}

/* Tests the covered lanes of one sample, whose words it updates. Returns those that pass. */
ALWAYS_INLINE VInt test_depth_and_stencil(const DepthStencil *test, uint32_t face, VInt covered, VUint depth,
                                          VUint words[2]) {
    VInt passed = test->tests_depth ? covered & test_depth(test, depth, words[0]) : covered;
    if (test->tests_stencil) {
        const StencilOp *ops = test->faces[face].ops;
        VUint word = test->stencil_word ? words[1] : words[0];
        VInt old = (VInt)(word >> test->stencil_shift & 0xff), stencil = old;
        VInt allowed = passes(test->faces[face].comparison, v_uint(test->reference & test->read_mask),
                              (VUint)old & test->read_mask);
        stencil = apply_stencil_op(&ops[STENCIL_FAIL], covered & ~allowed, old, stencil);
        stencil = apply_stencil_op(&ops[STENCIL_DEPTH_FAIL], covered & allowed & ~passed, old, stencil);
        passed &= allowed;
        stencil = apply_stencil_op(&ops[STENCIL_PASS], passed, old, stencil);
        word ^= ((VUint)(old ^ stencil) & test->write_mask) << test->stencil_shift;
        if (test->stencil_word)
            words[1] = word;
        else
            words[0] = word;
    }
    words[0] = write_depth(test, depth, words[0], passed);
    return passed;
}

/* Stamps a stage out for batches of whole blocks and for batches of loose quads. */
#define BATCH_KERNEL(name) \
    KERNEL(name) { \
        if (executor->pixels.shape != BATCH_OF_QUADS) \
            name##_of(step, executor, true); \
        else \
            name##_of(step, executor, false); \
        return step + 1; \
    }

/* The first pixel of a quad of the batch, as an index into a plane. */
ALWAYS_INLINE uint32_t quad_pixel_index(const Executor *executor, size_t vector, uint32_t quad) {
    return executor->pixels.places[vector * QUADS + quad];
}

/* `primitives` is the tile's, which a loop that stores would otherwise look up again and again. */
ALWAYS_INLINE const TilePrimitive *quad_primitive(const Executor *executor, const TilePrimitive *primitives,
                                                  size_t vector, uint32_t quad) {
    return (const TilePrimitive *)((const uint8_t *)primitives + executor->pixels.primitives[vector * QUADS + quad]);
}

/* A vector whose every quad is VALUE, which may use `quad`. In a whole block only the first is looked at. */
#define EACH_QUAD_IS(result, is_whole, quad, VALUE) \
    do { \
        Quad quads_[QUADS]; \
        UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) if (!quad || !(is_whole)) quads_[quad] = (VALUE); \
        (result) = (is_whole) ? v_opaque(v_repeat(quads_[0])) : v_join(quads_); \
    } while (0)

ALWAYS_INLINE Quad quad_of(uint32_t word) { return (Quad){word, word, word, word}; }

ALWAYS_INLINE void find_pixels(const Executor *executor, size_t vector, bool is_whole, VFloat *x, VFloat *y) {
    const float *lefts = executor->pixels.x + vector * QUADS, *tops = executor->pixels.y + vector * QUADS;
    VInt places = is_whole ? V_LANE_NUMBERS : V_LANE_NUMBERS & 3;
    *x = v_to_float(pixel_index_x(places)) + (is_whole ? v_float(*lefts) : (VFloat)v_expand(lefts));
    *y = v_to_float(pixel_index_y(places)) + (is_whole ? v_float(*tops) : (VFloat)v_expand(tops));
}

/* Each quad's four equations. */
typedef struct {
    VUint per_x, per_y, at_origin;
} QuadEquations;

ALWAYS_INLINE QuadEquations find_equations(const Executor *executor, const TilePrimitive *primitives, size_t vector,
                                           bool is_whole) {
    QuadEquations equations;
    EACH_QUAD_IS(equations.per_x, is_whole, quad, quad_load(quad_primitive(executor, primitives, vector, quad)->per_x));
    EACH_QUAD_IS(equations.per_y, is_whole, quad, quad_load(quad_primitive(executor, primitives, vector, quad)->per_y));
    EACH_QUAD_IS(equations.at_origin, is_whole, quad,
                 quad_load(quad_primitive(executor, primitives, vector, quad)->at_origin));
    return equations;
}

#define EVALUATE_EQUATION(equations, which, x, y) \
    evaluate((VFloat)V_SPREAD((equations).per_x, which), (VFloat)V_SPREAD((equations).per_y, which), \
             (VFloat)V_SPREAD((equations).at_origin, which), x, y)

ALWAYS_INLINE void set_weights(const Results *results, const DrawSetup *setup, size_t vector, QuadEquations equations,
                               VFloat x, VFloat y) {
    VFloat inverse_w = EVALUATE_EQUATION(equations, 2, x, y), w = v_keep(inverse_w != 0, 1 / inverse_w);
    if (results->components[0]) results->components[0][vector] = EVALUATE_EQUATION(equations, 0, x, y) * w;
    if (results->components[1]) results->components[1][vector] = EVALUATE_EQUATION(equations, 1, x, y) * w;
    if (results->components[EQUATION_DEPTH])
        results->components[EQUATION_DEPTH][vector] =
            v_clamp(EVALUATE_EQUATION(equations, 3, x, y), setup->min_depth, setup->max_depth);
    if (results->components[EQUATION_INVERSE_W]) results->components[EQUATION_INVERSE_W][vector] = inverse_w;
}

ALWAYS_INLINE VInt find_back_faces(const Executor *executor, uint32_t vector) {
    VUint tags;
    EACH_QUAD_IS(tags, false, quad, quad_of(quad_primitive(executor, executor->tile->primitives, vector, quad)->tag));
    return (tags & TAG_BACK) != 0;
}
