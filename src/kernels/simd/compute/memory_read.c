/* Finds the addresses of Load and of UAV accesses, does the loads, and answers GetDimensions. Whatever an address
 * holds, nothing outside the resource reaches a result. */
#include "kernels/channel.h"
#include "kernels/simd/compute/load_in_rows.h"
#include "kernels/simd/sampling/block_cache.h"

typedef struct {
    uint8_t axes; /* The number of coordinates, not counting the layer. */
    bool has_layers, has_samples;
} TextureShape;

static const TextureShape shapes[IR_DIMENSION_COUNT] = {
    [IR_TEXTURE_1D] = {1, false, false},          [IR_TEXTURE_1D_ARRAY] = {1, true, false},
    [IR_TEXTURE_2D] = {2, false, false},          [IR_TEXTURE_2D_ARRAY] = {2, true, false},
    [IR_TEXTURE_CUBE] = {2, false, false},        [IR_TEXTURE_CUBE_ARRAY] = {2, true, false},
    [IR_TEXTURE_MULTISAMPLED] = {2, false, true}, [IR_TEXTURE_MULTISAMPLED_ARRAY] = {2, true, true},
    [IR_TEXTURE_3D] = {3, false, false},
};

ALWAYS_INLINE const VUint *operand(const KernelStep *step, const Executor *executor, uint32_t which) {
    return words_at(executor, step->wide->operands[which]);
}

ALWAYS_INLINE VUint by_level(const int32_t *table, VUint level) { return (VUint)v_lookup(table, (VInt)level); }

ALWAYS_INLINE VUint extent_along(const TextureUnit *unit, uint32_t axis, VUint level) {
    VUint extent = by_level(unit->layout->size[axis], level);
    return axis == 2 ? v_umin(extent, v_uint(unit->slice_count)) : extent;
}

/* Finds the texels' addresses in any kind of texture. A multisampled one takes the sample's index instead of a mip
 * level. For a format with blocks, the addresses are in the worker's BlockCache. */
static void find_texels(BatchAddresses *addresses, const KernelStep *step, const Executor *executor,
                        const TextureUnit *unit, TextureShape shape) {
    const TextureLayout *layout = unit->layout;
    const VUint *x = operand(step, executor, IR_MEMORY_ADDRESS + OPERAND_X),
                *y = operand(step, executor, IR_MEMORY_ADDRESS + OPERAND_Y);
    const VUint *levels = operand(step, executor, IR_MEMORY_LEVEL),
                *layers = operand(step, executor, IR_MEMORY_ADDRESS + shape.axes);
    const VUint *slices = shape.has_samples ? levels : operand(step, executor, IR_MEMORY_ADDRESS + OPERAND_Z);

    TexelRequest texels[VECTORS];
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint level = shape.has_samples ? v_uint(0) : levels[vector], row = v_uint(0);
        VInt is_inside = level - unit->hidden_levels < unit->level_count - unit->hidden_levels;
        level = (level & (VUint)is_inside) + unit->first_level;
        is_inside &= x[vector] < extent_along(unit, 0, level);
        VUint slice = by_level(layout->offset, level), pitch = by_level(layout->row_pitch, level);

        if (shape.axes > 1) {
            is_inside &= y[vector] < extent_along(unit, 1, level);
            row = y[vector];
        }
        if (shape.axes > 2 || shape.has_samples) {
            is_inside &= slices[vector] < extent_along(unit, 2, level);
            slice += slices[vector] * by_level(layout->slice_pitch, level);
        }
        if (shape.has_layers) {
            is_inside &= layers[vector] < unit->layer_count;
            slice += layers[vector] * (uint32_t)layout->layer_pitch;
        }

        /* A lane that is outside reads the first texel, whose pitch is that of level 0. */
        if (unit->block_format)
            texels[vector] = (TexelRequest){(x[vector] | row << 16) & (VUint)is_inside, slice & (VUint)is_inside,
                                            v_choose_bits(is_inside, pitch, (VUint)v_int(layout->row_pitch[0]))};
        addresses->offsets[vector] = (slice + row * pitch + x[vector] * unit->texel_bytes) & (VUint)is_inside;
        addresses->room[vector] = unit->texel_bytes & (VUint)is_inside;
    }
    if (!unit->block_format) return;

    TexelRequests requests;
    requests_start(&requests, texels, addresses->offsets);
    request_vectors(&requests, 0, executor->vectors);
    PER_ISA(locate_texels)(executor->block_cache, unit, &requests);
}

/* Whether this is the usual case: a 2D texture without blocks, at the view's first mip level. */
ALWAYS_INLINE bool is_plain_load(const KernelStep *step, const TextureUnit *unit) {
    return step->imm.resource.dimension == IR_TEXTURE_2D && unit->layout && !step->wide->operands[IR_MEMORY_LEVEL] &&
           !unit->block_format && !unit->hidden_levels;
}

ALWAYS_INLINE void find_plain_texels(BatchAddresses *restrict addresses, const KernelStep *step,
                                     const Executor *executor, const TextureUnit *unit) {
    const TextureLayout *layout = unit->layout;
    const VUint *x = operand(step, executor, IR_MEMORY_ADDRESS + OPERAND_X),
                *y = operand(step, executor, IR_MEMORY_ADDRESS + OPERAND_Y);
    uint32_t level = unit->first_level, bytes = unit->texel_bytes, start = (uint32_t)layout->offset[level];
    uint32_t width = (uint32_t)layout->size[0][level], height = (uint32_t)layout->size[1][level],
             pitch = (uint32_t)layout->row_pitch[level];

    FOR_EACH_BIT (vector, executor->vectors) {
        VUint is_inside = (VUint)((x[vector] < width) & (y[vector] < height));
        addresses->offsets[vector] = (start + x[vector] * bytes + y[vector] * pitch) & is_inside;
        addresses->room[vector] = bytes & is_inside;
    }
}

ALWAYS_INLINE void keep_address(BatchAddresses *addresses, uint32_t vector, BufferAddress address) {
    addresses->offsets[vector] = address.offset;
    addresses->room[vector] = address.room;
}

void PER_ISA(find_addresses)(BatchAddresses *addresses, const KernelStep *step, const Executor *executor,
                             const TextureUnit *unit) {
    IrDimension dimension = step->imm.resource.dimension;
    const VUint *first = operand(step, executor, IR_MEMORY_ADDRESS);
    uint32_t count = unit->element_count, stride = unit->stride;
    if (dimension == IR_RAW_BUFFER) {
        FOR_EACH_BIT (vector, executor->vectors)
            keep_address(addresses, vector, address_in_raw(count, stride, first[vector]));
    } else if (dimension >= IR_TYPED_BUFFER || !unit->layout) {
        const VUint *second =
            dimension == IR_STRUCTURED_BUFFER ? operand(step, executor, IR_MEMORY_BYTE_OFFSET) : words_at(executor, 0);
        FOR_EACH_BIT (vector, executor->vectors)
            keep_address(addresses, vector, address_in_element(count, stride, first[vector], second[vector]));
    } else if (is_plain_load(step, unit)) {
        find_plain_texels(addresses, step, executor, unit);
    } else {
        find_texels(addresses, step, executor, unit, shapes[dimension]);
    }
}

/* Loads `count` words for each lane of one vector, in the cheapest way that their addresses allow. */
MAY_RACE ALWAYS_INLINE void load_words(VUint words[4], const uint8_t *bytes, const VUint *offsets, uint32_t count) {
    const uint32_t *at = (const uint32_t *)offsets;
    if (!v_any(*offsets != at[0])) {
        UNROLL for (uint32_t i = 0; i < 4; i++) words[i] = v_uint(i < count ? word_load(bytes + at[0] + 4 * i) : 0);
    } else if (count == 1) {
        words[0] = load_word(bytes, offsets);
    } else if (count == 2) {
        v_gather_pairs_at(bytes, offsets, &words[0], &words[1]);
    } else {
        V_LOAD_RECORDS(words, lane, bytes + at[lane]);
    }
}

/* Loads `count` words at each address into the components of `to` that are not null. A word beyond the end of its
 * element or buffer reads as 0. */
MAY_RACE ALWAYS_INLINE void load_batch_of(TupleResults to, const uint8_t *bytes, const BatchAddresses *addresses,
                                          uint32_t vectors, uint32_t count) {
    FOR_EACH_BIT (vector, vectors) {
        VUint words[4] = {0};
        load_words(words, bytes, &addresses->offsets[vector], count);
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            if (i < count && to.components[i])
                to.components[i][vector] = (VFloat)(words[i] & (VUint)(addresses->room[vector] > 4 * i));
        }
    }
}

MAY_RACE static void load_batch(const TupleResults *to, const uint8_t *bytes, const BatchAddresses *addresses,
                                uint32_t vectors) {
    if (to->components[2] || to->components[3])
        load_batch_of(*to, bytes, addresses, vectors, 4);
    else if (to->components[1])
        load_batch_of(*to, bytes, addresses, vectors, 2);
    else
        load_batch_of(*to, bytes, addresses, vectors, 1);
}

ALWAYS_INLINE void unpack_as(VFloat *to, const VFloat *words, uint32_t vectors, ChannelType type, uint32_t shift,
                             uint32_t bits) {
    FOR_EACH_BIT (vector, vectors) to[vector] = channel_unpack((VUint)words[vector], type, shift, bits);
}

static void unpack_channel(VFloat *to, const VFloat *words, uint32_t vectors, FormatChannel channel) {
    if (channel.type == CHANNEL_UNORM)
        unpack_as(to, words, vectors, CHANNEL_UNORM, channel.offset % 32, channel.bits);
    else if (channel.type == CHANNEL_FLOAT && channel.bits == 16)
        unpack_as(to, words, vectors, CHANNEL_FLOAT, channel.offset % 32, 16);
    else
        unpack_as(to, words, vectors, channel.type, channel.offset % 32, channel.bits);
}

/* Loads texels of four 8-bit UNORM channels, and unpacks them as they are read. */
MAY_RACE static void load_bytes(const TupleResults *results, const TextureUnit *unit, const uint8_t *texels,
                                const BatchAddresses *addresses, uint32_t vectors) {
    TupleResults by_byte = {0};
    UNROLL for (uint32_t i = 0; i < 4; i++) by_byte.components[unit->channels[i].offset / 8] = results->components[i];
    FOR_EACH_BIT (vector, vectors) {
        VUint word = load_word(texels, &addresses->offsets[vector]) & (VUint)(addresses->room[vector] != 0);
        SET_RESULTS(by_byte, vector, i, channel_unpack(word, CHANNEL_UNORM, 8 * i, 8));
    }
}

/* Loads texels of any format: first the words that hold the wanted channels, which it then unpacks. A channel of 32
 * bits needs no unpacking and is loaded straight into its result. */
static void load_texels(const TupleResults *results, const TextureUnit *unit, const uint8_t *texels,
                        const BatchAddresses *addresses, uint32_t vectors) {
    VFloat packed[4][VECTORS];
    TupleResults words = {0};
    for (uint32_t i = 0; i < 4; i++) {
        FormatChannel channel = unit->channels[i];
        if (results->components[i] && format_stores(&channel))
            words.components[channel.offset / 32] =
                channel.bits == 32 ? results->components[i] : packed[channel.offset / 32];
    }

    load_batch(&words, texels, addresses, vectors);
    for (uint32_t i = 0; i < 4; i++) {
        FormatChannel channel = unit->channels[i];
        VFloat *result = results->components[i];
        if (!result || channel.bits == 32) continue;
        if (!format_stores(&channel)) {
            FOR_EACH_BIT (vector, vectors) result[vector] = v_float(unit->absent[i]);
            continue;
        }
        unpack_channel(result, packed[channel.offset / 32], vectors, channel);
        FOR_EACH_BIT (vector, unit->srgb && i < 3 ? vectors : 0) result[vector] = channel_from_srgb(result[vector]);
    }
}

static void give_zeros(TupleResults results, uint32_t vectors) {
    FOR_EACH_BIT (vector, vectors) SET_RESULTS(results, vector, i, v_uint(0));
}

/* Prefetches the texels that the blocks further down the tile will probably load. A tile's rows are too short for the
 * processor's own prefetcher to learn that. */
static void prefetch_below(const TextureUnit *unit, const BatchAddresses *addresses, uint32_t vectors) {
    enum { ROWS_AHEAD = 8 };
    uintptr_t below = (uintptr_t)unit->texels + ROWS_AHEAD * (uintptr_t)unit->layout->row_pitch[unit->first_level];
    FOR_EACH_BIT (vector, vectors) {
        /* The lanes 0, 2, 8 and 10 start a block's four rows of pixels. */
        const uint32_t *offsets = (const uint32_t *)&addresses->offsets[vector];
        UNROLL for (uint32_t row = 0; row < MAX(QUADS, 2); row++) {
            __builtin_prefetch((const void *)(below + offsets[row / 2 * 8 + row % 2 * 2]));
        }
    }
}

KERNEL(load) {
    const TextureUnit *unit = unit_of(step, executor);
    TupleResults results = results_of(step, executor);
    if (!unit->texels) {
        give_zeros(results, executor->vectors);
        return step + 1;
    }

    if (LANES > 4 && executor->vectors && is_plain_load(step, unit) &&
        PER_ISA(load_in_rows)(&results, step, executor, unit))
        return step + 1;

    BatchAddresses addresses;
    PER_ISA(find_addresses)(&addresses, step, executor, unit);
    const uint8_t *texels = unit->block_format ? executor->block_cache->texels : unit->texels;
    if (executor->bound->program->shades_pixels && unit->layout && !unit->block_format)
        prefetch_below(unit, &addresses, executor->vectors);
    if (has_format(step) && has_four_bytes(unit))
        load_bytes(&results, unit, texels, &addresses, executor->vectors);
    else if (has_format(step))
        load_texels(&results, unit, texels, &addresses, executor->vectors);
    else
        load_batch(&results, unit->texels, &addresses, executor->vectors);
    return step + 1;
}

/* Answers GetDimensions. The last component is the number of mip levels, or of samples. */
KERNEL(size) {
    const TextureUnit *unit = unit_of(step, executor);
    IrDimension dimension = step->imm.resource.dimension;
    TextureShape shape = shapes[dimension];
    TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint sizes[4] = {v_uint(unit->element_count * (dimension == IR_RAW_BUFFER ? unit->stride : 1))};
        if (unit->layout) {
            VUint level = shape.has_samples ? v_uint(0) : operand(step, executor, OPERAND_A)[vector];
            VUint exists = (VUint)(level < unit->level_count);
            for (uint32_t axis = 0; axis < shape.axes; axis++)
                sizes[axis] = extent_along(unit, axis, (level & exists) + unit->first_level) & exists;
            if (shape.has_layers)
                sizes[shape.axes] = unit->layer_count / (dimension == IR_TEXTURE_CUBE_ARRAY ? 6 : 1) & exists;
            sizes[3] = v_uint(shape.has_samples ? (uint32_t)unit->layout->size[2][0] : unit->level_count);
        }
        SET_RESULTS(results, vector, i, sizes[i]);
    }
    return step + 1;
}

const KernelVariant PER_ISA(read_variants)[] = {
    VARIANT(IR_READ, load), VARIANT(IR_MEMORY_LOAD, load), VARIANT(IR_SIZE, size), {0}};
