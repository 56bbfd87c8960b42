/* Stages that move values about or change how they are stored. */
#include "kernels/channel.h"
#include "kernels/simd/kernel.h"

/* A stage that gives VALUE, of its first two operands `a` and `b`. */
#define MAP(VALUE) \
    do { \
        VUint *result = words_at(machine, stage->result); \
        const VUint *first = words_at(machine, stage->operands[0]), *second = words_at(machine, stage->operands[1]); \
        FOR_EACH_BIT (vector, machine->vectors) { \
            VUint a = first[vector], b = second[vector]; \
            (void)b; \
            result[vector] = (VUint)(VALUE); \
        } \
        return stage + 1; \
    } while (0)

STAGE(clear) {
    for (uint32_t i = 0; i < stage->imm[0]; i++) {
        VUint *result = words_at(machine, stage->result + i * REGISTER_STRIDE);
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++) result[vector] = v_uint(0);
    }
    return stage + 1;
}

STAGE(copy) { MAP(a); }
STAGE(from_srgb) { MAP(channel_from_srgb((VFloat)a)); }
STAGE(to_srgb) { MAP(channel_to_srgb((VFloat)a)); }

STAGE(unpack) {
    uint32_t type = stage->imm[0], shift = stage->imm[1], bits = stage->imm[2];

    if (type == CHANNEL_UNORM) MAP(channel_unpack(a, CHANNEL_UNORM, shift, bits));
    if (type == CHANNEL_FLOAT && bits == 16) MAP(channel_unpack(a, CHANNEL_FLOAT, shift, 16));
    MAP(channel_unpack(a, type, shift, bits));
}

STAGE(pack) {
    uint32_t type = stage->imm[0], shift = stage->imm[1], bits = stage->imm[2];
    if (type == CHANNEL_UNORM) MAP(channel_pack((VFloat)a, CHANNEL_UNORM, shift, bits) | b);
    if (type == CHANNEL_FLOAT && bits == 16) MAP(channel_pack((VFloat)a, CHANNEL_FLOAT, shift, 16) | b);
    MAP(channel_pack((VFloat)a, type, shift, bits) | b);
}

STAGE(unpack_bytes) {
    const VUint *words = words_at(machine, stage->wide->operands[0]);
    Results results = results_of(stage, machine);
    FOR_EACH_BIT (vector, machine->vectors) {
        VUint word = words[vector];
        SET_RESULTS(results, vector, i, channel_unpack(word, CHANNEL_UNORM, 8 * i, 8));
    }
    return stage + 1;
}

STAGE(pack_bytes) {
    VUint *result = words_at(machine, stage->result);
    const VFloat *channels[4];
    UNROLL for (uint32_t i = 0; i < 4; i++) channels[i] = floats_at(machine, stage->operands[i]);
    FOR_EACH_BIT (vector, machine->vectors) result[vector] = channel_pack_bytes(channels, vector);
    return stage + 1;
}

STAGE(derive_across) {
    if (stage->imm[0]) MAP(V_SHUFFLE((VFloat)a, (VFloat)a, 1, 1, 3, 3) - V_SHUFFLE((VFloat)a, (VFloat)a, 0, 0, 2, 2));
    MAP(V_SPREAD((VFloat)a, 1) - V_SPREAD((VFloat)a, 0));
}

STAGE(derive_down) {
    if (stage->imm[0]) MAP(V_SHUFFLE((VFloat)a, (VFloat)a, 2, 3, 2, 3) - V_SHUFFLE((VFloat)a, (VFloat)a, 0, 1, 0, 1));
    MAP(V_SPREAD((VFloat)a, 2) - V_SPREAD((VFloat)a, 0));
}

STAGE(uniform_row) {
    const IrBuffer *buffer = &machine->bound->buffers[stage->imm[0]];
    const uint8_t *bytes = buffer->words;
    const VUint *indices = words_at(machine, stage->wide->operands[0]);
    Results results = results_of(stage, machine);
    /* Neighbours often agree, as the pixels of one tile do on its lights. */
    uint32_t first = (uint32_t)__builtin_ctz(machine->vectors);
    uint32_t index = ((const uint32_t *)&indices[first])[__builtin_ctz(lanes_get(&machine->active, first))];
    VUint differences = v_uint(0);
    FOR_EACH_BIT (vector, machine->vectors)
        differences |= (indices[vector] ^ index) & (VUint)v_mask(lanes_get(&machine->active, vector));
    if (!v_any(differences != 0)) {
        Quad row = uniform_row_at(buffer, index + stage->imm[1] / 4);
        FOR_EACH_BIT (vector, machine->vectors) SET_RESULTS(results, vector, i, v_uint(row[i]));
        return stage + 1;
    }
    FOR_EACH_BIT (vector, machine->vectors) {
        V_SPILL(offsets, v_umin(indices[vector] + stage->imm[1] / 4, v_uint(buffer->word_count / 4)) * 16);
        VUint words[4];
        V_LOAD_RECORDS(words, lane, bytes + offsets.lanes[lane]);
        SET_RESULTS(results, vector, i, words[i]);
    }
    return stage + 1;
}

const StageForm PER_ISA(data_forms)[] = {

    FORM(STAGE_CLEAR, clear),
    FORM(IR_LOAD, copy),
    FORM(IR_FROM_SRGB, from_srgb),
    FORM(IR_TO_SRGB, to_srgb),
    FORM(IR_UNPACK, unpack),
    FORM(IR_PACK, pack),
    FORM(IR_UNPACK_BYTES, unpack_bytes),
    FORM(IR_PACK_BYTES, pack_bytes),
    FORM(IR_DDX, derive_across),
    FORM(IR_DDY, derive_down),
    FORM(IR_UNIFORM_ROW, uniform_row),
    {0},
};
