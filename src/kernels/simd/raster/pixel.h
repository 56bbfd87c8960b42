/* What the rasterizer and the kernels of pixel programs share: the positions of pixels in a tile, the depth and stencil
 * tests, and the evaluation of barycentrics. */
#pragma once
#include "kernels/channel.h"
#include "kernels/simd/kernel.h"

/* Convert a pixel's index in a plane (see tile.h) to its x and to its y within the tile. */
ALWAYS_INLINE VInt pixel_index_x(VInt indices) { return (indices >> 2 & 0x3c) | (indices >> 1 & 2) | (indices & 1); }
ALWAYS_INLINE VInt pixel_index_y(VInt indices) {
    return (indices >> 6 & 0x3c) | (indices >> 2 & 2) | (indices >> 1 & 1);
}

/* A loop over the first `words` words of a fragment's coverage, which is unrolled whether or not `words` is known. */
#define FOR_EACH_WORD(i, words) UNROLL for (uint32_t i = 0; i < COVERAGE_WORDS; i++) if (i < (words))

/* ORs the words of a vector of coverage masks together. */
ALWAYS_INLINE VUint any_coverage(const VUint *coverage, uint32_t words) {
    VUint any = v_uint(0);
    FOR_EACH_WORD (i, words) any |= coverage[i];
    return any;
}

/* Evaluates a plane equation. Everything that finds a pixel's depth must use this order of operations, or the early and
 * late tests would round differently. */
ALWAYS_INLINE VFloat evaluate_plane(VFloat per_x, VFloat per_y, VFloat at_origin, VFloat x, VFloat y) {
    return per_x * x + (per_y * y + at_origin);
}

/* Returns the distance in pixels, along one axis, from a pixel's centre to one of its samples. */
ALWAYS_INLINE float sample_offset(const DrawSetup *setup, uint32_t sample, uint32_t axis) {
    return setup->covers_by_sample ? (float)setup->sample_positions[sample][axis] / 16 : 0;
}

/* A local copy of what the depth and stencil tests need from the DrawSetup, which can stay in registers while a loop
 * stores. */
typedef struct {
    DepthStencil test;
    float min_depth, max_depth, depth_scale;
} DepthTester;

ALWAYS_INLINE DepthTester tester_of(const DrawSetup *setup, const DepthStencil *test) {
    return (DepthTester){*test, setup->min_depth, setup->max_depth, setup->depth_scale};
}

/* Clamps a depth to the viewport's range, and converts it to the depth buffer's format. `is_surely_scaled` promises
 * that the format is an integer one. */
ALWAYS_INLINE VUint stored_depth(const DepthTester *tester, VFloat depth, bool is_surely_scaled) {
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

/* Gives the operation's new stencil value in `lanes`, and `result` in the others. */
ALWAYS_INLINE VInt apply_stencil_op(const StencilOp *op, VInt lanes, VInt old, VInt result, const VUint *exported) {
    if (!op->changes) return result;
    if (exported && op->replaces) return v_choose(lanes, (VInt)*exported, result);
    return v_choose(lanes, v_iclamp(((old & op->keep) ^ op->flip) + op->step, v_int(op->low), v_int(op->high)), result);
}

/* Runs the depth and stencil tests of one sample, for the front (0) or back (1) face. `words` holds the buffer's
 * contents, which it updates. `exported` is the shader's own stencil reference, or null. Returns the covered lanes that
 * pass both. */
ALWAYS_INLINE VInt test_depth_and_stencil(const DepthStencil *test, uint32_t face, VInt covered, VUint depth,
                                          const VUint *exported, VUint words[2]) {
    VInt passed = test->tests_depth ? covered & test_depth(test, depth, words[0]) : covered;
    if (test->tests_stencil) {
        const StencilOp *ops = test->faces[face].ops;
        VUint word = test->stencil_word ? words[1] : words[0];
        VInt old = (VInt)(word >> test->stencil_shift & 0xff), stencil = old;
        VInt allowed =
            passes(test->faces[face].comparison, (exported ? *exported : v_uint(test->reference)) & test->read_mask,
                   (VUint)old & test->read_mask);

        stencil = apply_stencil_op(&ops[STENCIL_FAIL], covered & ~allowed, old, stencil, exported);
        stencil = apply_stencil_op(&ops[STENCIL_DEPTH_FAIL], covered & allowed & ~passed, old, stencil, exported);
        passed &= allowed;
        stencil = apply_stencil_op(&ops[STENCIL_PASS], passed, old, stencil, exported);

        word ^= ((VUint)(old ^ stencil) & test->write_mask) << test->stencil_shift;
        if (test->stencil_word)
            words[1] = word;
        else
            words[0] = word;
    }
    words[0] = write_depth(test, depth, words[0], passed);
    return passed;
}

/* Defines the whole kernel `name` from an inline function `name`_of, which is compiled twice: for batches of whole
 * blocks and for batches of separate quads. */
#define BATCH_KERNEL(name) \
    KERNEL(name) { \
        if (executor->pixels.shape != BATCH_OF_QUADS) \
            name##_of(step, executor, true); \
        else \
            name##_of(step, executor, false); \
        return step + 1; \
    }

/* Returns the first pixel of a quad of the batch, as an index into a plane. */
ALWAYS_INLINE uint32_t quad_pixel_index(const Executor *executor, size_t vector, uint32_t quad) {
    return executor->pixels.pixel_indices[vector * QUADS + quad];
}

/* Returns the primitive that a quad of the batch belongs to. The caller passes the tile's `primitives`, because a loop
 * that stores would otherwise load that pointer again each time. */
ALWAYS_INLINE const TilePrimitive *quad_primitive(const Executor *executor, const TilePrimitive *primitives,
                                                  size_t vector, uint32_t quad) {
    return (const TilePrimitive *)((const uint8_t *)primitives + executor->pixels.primitives[vector * QUADS + quad]);
}

/* Sets each quad of the vector `result` to VALUE, an expression that may use the index `quad`. With `is_whole`, VALUE
 * is known to be the same for all quads and is evaluated once. */
#define EACH_QUAD_IS(result, is_whole, quad, VALUE) \
    do { \
        Quad quads_[QUADS]; \
        UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) if (!quad || !(is_whole)) quads_[quad] = (VALUE); \
        (result) = (is_whole) ? v_opaque(v_repeat(quads_[0])) : v_join(quads_); \
    } while (0)

ALWAYS_INLINE Quad quad_of(uint32_t word) { return (Quad){word, word, word, word}; }

/* Finds the x and y within the tile of one vector of the batch's pixels. */
ALWAYS_INLINE void find_pixels(const Executor *executor, size_t vector, bool is_whole, VFloat *x, VFloat *y) {
    const float *lefts = executor->pixels.x + vector * QUADS, *tops = executor->pixels.y + vector * QUADS;
    VInt indices = is_whole ? V_LANE_NUMBERS : V_LANE_NUMBERS & 3;
    *x = v_to_float(pixel_index_x(indices)) + (is_whole ? v_float(*lefts) : (VFloat)v_expand(lefts));
    *y = v_to_float(pixel_index_y(indices)) + (is_whole ? v_float(*tops) : (VFloat)v_expand(tops));
}

/* The plane equations of each quad's primitive. The four lanes of a quad hold its four equations, in the order of the
 * EQUATION_ constants. */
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
    evaluate_plane((VFloat)V_SPREAD((equations).per_x, which), (VFloat)V_SPREAD((equations).per_y, which), \
                   (VFloat)V_SPREAD((equations).at_origin, which), x, y)

/* Computes the perspective-correct barycentrics of one vector of pixels, and its depth and 1/w, as far as the shader
 * uses them. */
ALWAYS_INLINE void set_barycentrics(const TupleResults *results, const DrawSetup *setup, size_t vector,
                                    QuadEquations equations, VFloat x, VFloat y) {
    VFloat inverse_w = EVALUATE_EQUATION(equations, EQUATION_INVERSE_W, x, y);
    VFloat w = v_keep(inverse_w != 0, 1 / inverse_w);

    VFloat *const *to = results->components;
    if (to[EQUATION_BARYCENTRIC_1])
        to[EQUATION_BARYCENTRIC_1][vector] = EVALUATE_EQUATION(equations, EQUATION_BARYCENTRIC_1, x, y) * w;
    if (to[EQUATION_BARYCENTRIC_2])
        to[EQUATION_BARYCENTRIC_2][vector] = EVALUATE_EQUATION(equations, EQUATION_BARYCENTRIC_2, x, y) * w;
    if (to[EQUATION_DEPTH])
        to[EQUATION_DEPTH][vector] =
            v_clamp(EVALUATE_EQUATION(equations, EQUATION_DEPTH, x, y), setup->min_input_depth, setup->max_input_depth);
    if (to[EQUATION_INVERSE_W]) to[EQUATION_INVERSE_W][vector] = inverse_w;
}

/* Writes a batch's SV_Coverage: the samples that the primitive covers, whatever the depth and stencil tests say. With
 * `is_for_centroid`, a pixel that has none gets all. */
KERNEL_ABI void PER_ISA(find_input_coverage)(VUint *results, const Executor *executor, bool is_for_centroid);

ALWAYS_INLINE VInt find_back_faces(const Executor *executor, uint32_t vector) {
    VUint tags;
    EACH_QUAD_IS(tags, false, quad, quad_of(quad_primitive(executor, executor->tile->primitives, vector, quad)->tag));
    return (tags & TAG_BACK) != 0;
}
