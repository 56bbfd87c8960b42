/* See load_in_rows.h. Each vector then needs one address, and a load for each two or four lanes. */
#include "kernels/simd/compute/load_in_rows.h"
#include "kernels/channel.h"

typedef enum { FOUR_BYTES, ONE_WORD, FOUR_HALVES } TexelKind;

typedef struct {
    const VUint *x, *y;
    uint32_t vectors;
    const uint8_t *texels;
    size_t pitch;
} RowLoad;

ALWAYS_INLINE bool reads_rectangles(const RowLoad *load, const TextureUnit *unit, LaneOrder order) {
    const VUint lanes = (VUint)V_LANE_NUMBERS, x = X_OF_LANE(order, lanes), y = Y_OF_LANE(order, lanes);
    VUint differences = v_uint(0), greatest_x = v_uint(0), greatest_y = v_uint(0);
    FOR_EACH_BIT (vector, load->vectors) {
        differences |= (load->x[vector] - x) ^ word_load(&load->x[vector]);
        differences |= (load->y[vector] - y) ^ word_load(&load->y[vector]);
        greatest_x = v_umax(greatest_x, load->x[vector]);
        greatest_y = v_umax(greatest_y, load->y[vector]);
    }
    return !v_any((differences != 0) | (greatest_x >= (uint32_t)unit->layout->size[0][unit->first_level]) |
                  (greatest_y >= (uint32_t)unit->layout->size[1][unit->first_level]));
}

/* `by_place` has the results in the order of the texel's channels in memory. */
MAY_RACE ALWAYS_INLINE void load_as(TupleResults by_place, RowLoad load, LaneOrder order, TexelKind kind) {
    const size_t bytes = kind == FOUR_HALVES ? 8 : 4, last_row = Y_OF_LANE(order, LANES - 1u);
    FOR_EACH_BIT (vector, load.vectors) {
        const uint8_t *first =
            load.texels + word_load(&load.y[vector]) * load.pitch + word_load(&load.x[vector]) * bytes;

        /* A tile's rows are too short for the processor's own prefetcher to learn what the blocks further down load. */
        UNROLL for (size_t row = 0; row <= last_row; row++) {
            __builtin_prefetch(
                (const void *)((uintptr_t)first +
                               (order == IN_QUADS ? (8 + row) * load.pitch : row * load.pitch + 2 * CACHE_LINE)));
        }

        Quad quads[2][QUADS];
        UNROLL for (size_t quad = 0; quad < QUADS; quad++) {
            const uint8_t *low = first + Y_OF_LANE(order, 4 * quad) * load.pitch + X_OF_LANE(order, 4 * quad) * bytes;
            const uint8_t *high = low + (order == IN_QUADS ? load.pitch : 2 * bytes);
            quads[0][quad] = bytes == 4 && order == IN_QUADS ? load_two_pairs(low, high) : quad_load(low);
            if (bytes == 8) quads[1][quad] = quad_load(high);
        }
        VUint words[2] = {v_join(quads[0])};
        if (bytes == 8) split_pairs(quads[0], quads[1], &words[0], &words[1]);

        if (kind == ONE_WORD)
            by_place.components[0][vector] = (VFloat)words[0];
        else
            SET_RESULTS(by_place, vector, i,
                        kind == FOUR_BYTES ? channel_unpack(words[0], CHANNEL_UNORM, 8 * i, 8)
                                           : widen_halves(words[i / 2], i % 2));
    }
}

MAY_RACE ALWAYS_INLINE bool load_in_order(const TupleResults *by_place, const RowLoad *load, const TextureUnit *unit,
                                          LaneOrder order, TexelKind kind) {
    if (!reads_rectangles(load, unit, order)) return false;
    if (kind == FOUR_BYTES)
        load_as(*by_place, *load, order, FOUR_BYTES);
    else if (kind == ONE_WORD)
        load_as(*by_place, *load, order, ONE_WORD);
    else
        load_as(*by_place, *load, order, FOUR_HALVES);
    return true;
}

MAY_RACE bool PER_ISA(load_in_rows)(const TupleResults *results, const KernelStep *step, const Executor *executor,
                                    const TextureUnit *unit) {
    TupleResults by_place = *results;
    TexelKind kind;
    if (has_four_bytes(unit)) {
        kind = FOUR_BYTES;
        UNROLL for (uint32_t i = 0; i < 4; i++) by_place.components[unit->channels[i].offset / 8] =
            results->components[i];
    } else if (unit->channels[3].type == CHANNEL_FLOAT && unit->texel_bytes == 8) {
        kind = FOUR_HALVES;
    } else if (unit->channels[0].bits == 32 && unit->texel_bytes == 4 && results->components[0] &&
               !(results->components[1] || results->components[2] || results->components[3])) {
        kind = ONE_WORD;
    } else {
        return false;
    }

    const uint32_t level = unit->first_level, *operands = step->wide->operands + IR_MEMORY_ADDRESS;
    const RowLoad load = {words_at(executor, operands[OPERAND_X]), words_at(executor, operands[OPERAND_Y]),
                          executor->vectors, unit->texels + unit->layout->offset[level],
                          (size_t)unit->layout->row_pitch[level]};

    /* The first vector's last lane shows which order, if any, the lanes can have. */
    const uint32_t *x = (const uint32_t *)&load.x[__builtin_ctz(load.vectors)];
    switch (x[LANES - 1] - x[0]) {
    case 3: return load_in_order(&by_place, &load, unit, IN_QUADS, kind);
    case 7: return load_in_order(&by_place, &load, unit, IN_ROWS_OF_8, kind);
    case 15: return LANES == 16 && load_in_order(&by_place, &load, unit, IN_ONE_ROW, kind);
    default: return false;
    }
}
