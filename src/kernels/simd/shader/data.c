/* The kernels that move values about or change their encoding: copies, channel packing, sRGB, screen-space derivatives
 * and indexed reads of constant buffers. */
#include "kernels/channel.h"
#include "kernels/simd/kernel.h"

/* Sets the step's result to VALUE, an expression of its first two operands, `a` and `b`. */
#define MAP(VALUE) \
    do { \
        VUint *result = words_at(executor, step->result); \
        const VUint *first = words_at(executor, step->operands[OPERAND_A]), \
                    *second = words_at(executor, step->operands[OPERAND_B]); \
        FOR_EACH_BIT (vector, executor->vectors) { \
            VUint a = first[vector], b = second[vector]; \
            (void)b; \
            result[vector] = (VUint)(VALUE); \
        } \
    } while (0)

KERNEL(clear) {
    for (uint32_t i = 0; i < step->imm.count; i++) {
        VUint *result = words_at(executor, step->result + i * REGISTER_STRIDE);
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) result[vector] = v_uint(0);
    }
    return step + 1;
}

KERNEL(copy) {
    MAP(a);
    return step + 1;
}

KERNEL(from_srgb) {
    MAP(channel_from_srgb((VFloat)a));
    return step + 1;
}

KERNEL(to_srgb) {
    MAP(channel_to_srgb((VFloat)a));
    return step + 1;
}

/* Decodes one channel from a word. The commonest types of channel have loops of their own, in which the type is a
 * constant. */
KERNEL(unpack) {
    const IrRendererImmediates *imm = &step->imm.renderer;
    uint32_t type = imm->channel.type, shift = imm->channel.shift, bits = imm->channel.bits;
    if (type == CHANNEL_UNORM)
        MAP(channel_unpack(a, CHANNEL_UNORM, shift, bits));
    else if (type == CHANNEL_FLOAT && bits == 16)
        MAP(channel_unpack(a, CHANNEL_FLOAT, shift, 16));
    else
        MAP(channel_unpack(a, type, shift, bits));
    return step + 1;
}

KERNEL(pack) {
    const IrRendererImmediates *imm = &step->imm.renderer;
    uint32_t type = imm->channel.type, shift = imm->channel.shift, bits = imm->channel.bits;
    if (type == CHANNEL_UNORM)
        MAP(channel_pack((VFloat)a, CHANNEL_UNORM, shift, bits) | b);
    else if (type == CHANNEL_FLOAT && bits == 16)
        MAP(channel_pack((VFloat)a, CHANNEL_FLOAT, shift, 16) | b);
    else
        MAP(channel_pack((VFloat)a, type, shift, bits) | b);
    return step + 1;
}

KERNEL(unpack_bytes) {
    const VUint *words = words_at(executor, step->wide->operands[OPERAND_A]);
    TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint word = words[vector];
        SET_RESULTS(results, vector, i, channel_unpack(word, CHANNEL_UNORM, 8 * i, 8));
    }
    return step + 1;
}

KERNEL(pack_bytes) {
    VUint *result = words_at(executor, step->result);
    const VFloat *channels[4];
    UNROLL for (uint32_t i = 0; i < 4; i++) channels[i] = floats_at(executor, step->operands[OPERAND_X + i]);
    FOR_EACH_BIT (vector, executor->vectors) result[vector] = channel_pack_bytes(channels, vector);
    return step + 1;
}

/* derivative_x and derivative_y compute ddx and ddy as differences within a quad, whose lanes are its upper left, upper
 * right, lower left and lower right pixel. A coarse derivative takes the upper row or the left column for all four. */
KERNEL(derivative_x) {
    if (step->imm.ir.is_fine)
        MAP(V_SHUFFLE((VFloat)a, (VFloat)a, 1, 1, 3, 3) - V_SHUFFLE((VFloat)a, (VFloat)a, 0, 0, 2, 2));
    else
        MAP(V_SPREAD((VFloat)a, 1) - V_SPREAD((VFloat)a, 0));
    return step + 1;
}

KERNEL(derivative_y) {
    if (step->imm.ir.is_fine)
        MAP(V_SHUFFLE((VFloat)a, (VFloat)a, 2, 3, 2, 3) - V_SHUFFLE((VFloat)a, (VFloat)a, 0, 1, 0, 1));
    else
        MAP(V_SPREAD((VFloat)a, 2) - V_SPREAD((VFloat)a, 0));
    return step + 1;
}

/* Reads one register of a constant buffer, at an index that each lane computes. */
KERNEL(uniform_row) {
    const IrBuffer *buffer = &executor->bound->buffers[step->imm.ir.uniform.buffer];
    const uint8_t *bytes = buffer->words;
    const VUint *indices = words_at(executor, step->wide->operands[OPERAND_A]);
    TupleResults results = results_of(step, executor);

    /* Often all active lanes have the same index, as when neighbouring pixels go through the same list of lights. One
     * load then serves them all. */
    uint32_t first = (uint32_t)__builtin_ctz(executor->vectors);
    uint32_t index = ((const uint32_t *)&indices[first])[__builtin_ctz(lanes_get(&executor->active, first))];
    VUint differences = v_uint(0);
    FOR_EACH_BIT (vector, executor->vectors)
        differences |= (indices[vector] ^ index) & (VUint)v_mask(lanes_get(&executor->active, vector));
    if (!v_any(differences != 0)) {
        Quad row = uniform_row_at(buffer, index + step->imm.ir.uniform.word / 4);
        FOR_EACH_BIT (vector, executor->vectors) SET_RESULTS(results, vector, i, v_uint(row[i]));
        return step + 1;
    }

    FOR_EACH_BIT (vector, executor->vectors) {
        V_SPILL(offsets, v_umin(indices[vector] + step->imm.ir.uniform.word / 4, v_uint(buffer->word_count / 4)) * 16);
        VUint words[4];
        V_LOAD_RECORDS(words, lane, bytes + offsets.lanes[lane]);
        SET_RESULTS(results, vector, i, words[i]);
    }
    return step + 1;
}

const KernelVariant PER_ISA(data_variants)[] = {
    VARIANT(KERNEL_CLEAR, clear),
    VARIANT(IR_LOAD, copy),
    VARIANT(IR_FROM_SRGB, from_srgb),
    VARIANT(IR_TO_SRGB, to_srgb),
    VARIANT(IR_UNPACK, unpack),
    VARIANT(IR_PACK, pack),
    VARIANT(IR_UNPACK_BYTES, unpack_bytes),
    VARIANT(IR_PACK_BYTES, pack_bytes),
    VARIANT(IR_DDX, derivative_x),
    VARIANT(IR_DDY, derivative_y),
    VARIANT(IR_UNIFORM_ROW, uniform_row),
    {0},
};
