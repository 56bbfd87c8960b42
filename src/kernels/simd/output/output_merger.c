/* The kernels at the end of a pixel program, from which the output merger is built: loads and stores of the tile's
 * render targets, the coverage mask, and the late depth and stencil tests. Blending is ordinary arithmetic between a
 * load and a store, except for the usual blends of 8-bit targets, which store_bytes does itself. */
#include "kernels/simd/raster/pixel.h"

/* Reads one vector of the batch's pixels from a plane. `is_whole` says that the batch is of whole blocks, in which a
 * vector's pixels lie side by side. */
ALWAYS_INLINE VUint load_pixels(const Executor *executor, const uint32_t *plane, uint32_t vector, bool is_whole) {
    if (is_whole) return *(const VUint *)(plane + quad_pixel_index(executor, vector, 0));
    VUint words;
    EACH_QUAD_IS(words, false, quad, quad_load(plane + quad_pixel_index(executor, vector, quad)));
    return words;
}

/* Writes the `bits` of `words` to one vector of the batch's pixels. Unless the batch is of whole blocks, the quads are
 * written one after another, because two of a vector may be the same quad of the tile, covered by different primitives.
 */
ALWAYS_INLINE void store_pixels(const Executor *executor, uint32_t *plane, uint32_t vector, bool is_whole, VUint words,
                                VUint bits) {
    if (is_whole) {
        VUint *stored = (VUint *)(plane + quad_pixel_index(executor, vector, 0));
        *stored = v_choose_bits((VInt)bits, words, *stored);
        return;
    }

    Quad quads[QUADS], masks[QUADS];
    v_split(words, quads);
    v_split(bits, masks);
    UNROLL for (uint32_t quad = 0; quad < QUADS; quad++) {
        Quad *stored = (Quad *)(plane + quad_pixel_index(executor, vector, quad));
        *stored = (quads[quad] & masks[quad]) | (*stored & ~masks[quad]);
    }
}

KERNEL(target_load) {
    const uint32_t *plane = tile_plane(executor->tile, step->imm.renderer.target.plane);
    VUint *result = words_at(executor, step->result);
    if (executor->pixels.shape != BATCH_OF_QUADS) {
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) {
            result[vector] = load_pixels(executor, plane, vector, true);
        }
    } else {
        FOR_EACH_BIT (vector, executor->vectors) result[vector] = load_pixels(executor, plane, vector, false);
    }
    return step + 1;
}

ALWAYS_INLINE void target_load_bytes_of(const KernelStep *step, const Executor *executor, bool is_whole) {
    const uint32_t *plane = tile_plane(executor->tile, step->imm.renderer.target.plane);
    TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint word = load_pixels(executor, plane, vector, is_whole);
        SET_RESULTS(results, vector, i, channel_unpack(word, CHANNEL_UNORM, 8 * i, 8));
    }
}
BATCH_KERNEL(target_load_bytes)

ALWAYS_INLINE void target_store_of(const KernelStep *step, const Executor *executor, bool is_whole) {
    uint32_t *plane = tile_plane(executor->tile, step->imm.renderer.target.plane),
             bits = step->imm.renderer.target.write_mask;
    const LaneSet *coverage = &executor->pixels.coverage[step->imm.renderer.target.sample];
    const VUint *words = words_at(executor, step->operands[OPERAND_A]);
    FOR_EACH_BIT (vector, executor->vectors)
        store_pixels(executor, plane, vector, is_whole, words[vector],
                     (VUint)v_mask(lanes_get(coverage, vector)) & bits);
}
BATCH_KERNEL(target_store)

/* Returns the register of a factor, or a register of ones if the operand is absent. */
ALWAYS_INLINE const VFloat *factor_at(const Executor *executor, uint32_t offset) {
    static const VFloat ones[VECTORS] = {[0 ... VECTORS - 1] = {EACH_QUAD(QUAD_COPY, 1, 1, 1, 1)}};
    return offset ? floats_at(executor, offset) : ones;
}

/* Writes a colour to a target of four 8-bit channels. On the way it can multiply each channel by a gain, which is the
 * shader's last multiplication, and blend it with the target. */
ALWAYS_INLINE void store_bytes(const KernelStep *step, const Executor *executor, bool is_whole, bool has_gains,
                               bool blends) {
    uint32_t *plane = tile_plane(executor->tile, step->imm.renderer.target.plane),
             bits = step->imm.renderer.target.write_mask, set_bits = step->imm.renderer.target.set_bits;
    const LaneSet *coverage = &executor->pixels.coverage[step->imm.renderer.target.sample];
    const uint32_t *operands = step->wide->operands;
    const VFloat *values[4], *gains[4], *source_factors = factor_at(executor, operands[IR_BYTES_SOURCE_FACTOR]);
    const VFloat *target_factors = floats_at(executor, operands[IR_BYTES_TARGET_FACTOR]);
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        values[i] = floats_at(executor, operands[IR_BYTES_VALUE + i]);
        gains[i] = factor_at(executor, operands[IR_BYTES_GAIN + i]);
    }

    const bool writes_all = is_whole && bits == UINT32_MAX && (coverage->words[0] & coverage->words[1]) == UINT64_MAX;
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint target = load_pixels(executor, plane, vector, is_whole);
        VInt bytes[4];
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            VFloat value = has_gains ? values[i][vector] * gains[i][vector] : values[i][vector];
            bytes[i] = blends ? v_round_to_int(value * (source_factors[vector] * 255) +
                                               v_to_float((VInt)(target >> 8 * i & 0xff)) * target_factors[vector])
                              : channel_to_byte(value);
        }
        VUint words = v_pack_bytes(bytes[0], bytes[1], bytes[2], bytes[3]) | set_bits;
        if (writes_all)
            store_pixels(executor, plane, vector, true, words, v_uint(UINT32_MAX));
        else
            store_pixels(executor, plane, vector, is_whole, words, (VUint)v_mask(lanes_get(coverage, vector)) & bits);
    }
}

ALWAYS_INLINE void target_store_bytes_of(const KernelStep *step, const Executor *executor, bool is_whole) {
    const uint32_t *operands = step->wide->operands, *gains = operands + IR_BYTES_GAIN;
    bool has_gains = gains[0] | gains[1] | gains[2] | gains[3];
    if (operands[IR_BYTES_TARGET_FACTOR] && has_gains)
        store_bytes(step, executor, is_whole, true, true);
    else if (operands[IR_BYTES_TARGET_FACTOR])
        store_bytes(step, executor, is_whole, false, true);
    else if (has_gains)
        store_bytes(step, executor, is_whole, true, false);
    else
        store_bytes(step, executor, is_whole, false, false);
}
BATCH_KERNEL(target_store_bytes)

/* Applies SV_Coverage or alpha-to-coverage: only the samples in each pixel's mask stay covered. */
KERNEL(cover) {
    const VUint *masks = words_at(executor, step->operands[OPERAND_A]);
    for (uint32_t sample = 0; sample < executor->draw->setup->samples; sample++) {
        LaneSet *coverage = &executor->pixels.coverage[sample];
        FOR_EACH_BIT (vector, executor->vectors)
            lanes_set(coverage, vector, lanes_get(coverage, vector) & v_bits((masks[vector] & 1u << sample) != 0));
    }
    return step + 1;
}

ALWAYS_INLINE VInt test_vector_late(const Executor *executor, const DepthTester *tester, uint32_t *plane,
                                    uint32_t vector, bool is_whole, VInt covered, VUint stored, const VUint *exported) {
    const DepthStencil *test = &tester->test;
    uint32_t *second = plane + test->stencil_word * TILE_PIXELS;
    VUint words[2] = {load_pixels(executor, plane, vector, is_whole)};
    if (test->stencil_word) words[1] = load_pixels(executor, second, vector, is_whole);

    VInt back = test->tests_stencil ? find_back_faces(executor, vector) : v_int(0);
    VInt passed = test_depth_and_stencil(test, 0, covered & ~back, stored, exported, words);
    if (test->tests_stencil) passed |= test_depth_and_stencil(test, 1, covered & back, stored, exported, words);

    store_pixels(executor, plane, vector, is_whole, words[0], (VUint)covered);
    if (test->stencil_word) store_pixels(executor, second, vector, is_whole, words[1], (VUint)covered);
    return passed;
}

/* Runs the late depth and stencil tests, for a shader that discards, or writes depth or stencil. `is_usual` promises
 * that there is no stencil test, that depth is stored as an integer and that the shader does not write it. */
ALWAYS_INLINE void test_batch_late(const KernelStep *step, Executor *executor, bool is_whole, bool is_usual) {
    const DrawSetup *setup = executor->draw->setup;
    DepthTester tester = tester_of(setup, &setup->late);
    if (is_usual) {
        /* `is_usual` implies these values. Setting them lets the C compiler drop the other cases. */
        tester.test.tests_depth = true;
        tester.test.tests_stencil = false;
        tester.test.stencil_word = 0;
    }
    const TilePrimitive *primitives = executor->tile->primitives;
    uint32_t depth_register = is_usual ? 0 : step->wide->operands[OPERAND_A];
    uint32_t stencil_register = is_usual ? 0 : step->wide->operands[OPERAND_B];
    for (uint32_t sample = 0; sample < setup->samples; sample++) {
        uint32_t *plane = tile_plane(executor->tile, setup->depth_plane + sample * setup->depth_words);
        const float right = sample_offset(setup, sample, 0), down = sample_offset(setup, sample, 1);
        LaneSet *coverage = &executor->pixels.coverage[sample];
        FOR_EACH_BIT (vector, tester.test.tests_depth || tester.test.tests_stencil ? executor->vectors : 0) {
            VFloat depth = floats_at(executor, depth_register)[vector];
            if (!depth_register) {
                VFloat x, y;
                find_pixels(executor, vector, is_whole, &x, &y);
                QuadEquations equations = find_equations(executor, primitives, vector, is_whole);
                depth = EVALUATE_EQUATION(equations, EQUATION_DEPTH, x + right, y + down);
            }
            VInt covered = v_mask(lanes_get(coverage, vector));
            const VUint *exported = stencil_register ? words_at(executor, stencil_register) + vector : NULL;
            lanes_set(coverage, vector,
                      v_bits(test_vector_late(executor, &tester, plane, vector, is_whole, covered,
                                              stored_depth(&tester, depth, is_usual), exported)));
        }

        /* Count the samples that passed, for an occlusion query. */
        for (size_t i = 0; setup->counts_samples && i < COUNT_OF(coverage->words); i++)
            executor->passed_samples += (uint32_t)__builtin_popcountll(coverage->words[i]);
    }
}

ALWAYS_INLINE void late_test_of(const KernelStep *step, Executor *executor, bool is_whole) {
    const DrawSetup *setup = executor->draw->setup;
    if (!setup->tests_late) return;
    if (setup->late.tests_depth && !setup->late.tests_stencil && setup->depth_scale != 0 &&
        !step->wide->operands[OPERAND_A])
        test_batch_late(step, executor, is_whole, true);
    else
        test_batch_late(step, executor, is_whole, false);
}
BATCH_KERNEL(late_test)

const KernelVariant PER_ISA(output_variants)[] = {
    VARIANT(IR_TARGET_LOAD, target_load),
    VARIANT(IR_TARGET_STORE, target_store),
    VARIANT(IR_TARGET_LOAD_BYTES, target_load_bytes),
    VARIANT(IR_TARGET_STORE_BYTES, target_store_bytes),
    VARIANT(IR_COVER, cover),
    VARIANT(IR_LATE_TEST, late_test),
    {0},
};
