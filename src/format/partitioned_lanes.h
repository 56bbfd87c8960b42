/* The part of block_lanes.h that decodes BC6H and BC7, by section 19.5 of the Direct3D 11.3 functional specification.
 * Neighbouring blocks seldom share a mode, so the modes' field widths are data in each lane, and nothing branches. */
#pragma once
#include "base/simd.h"
#include "format/partitioned.h"

/* A block's BcPartition. */
typedef struct {
    VUint subsets; /* The masks of the second and the third subset, in 16 bits each. */
    VUint anchors[2];
} PartitionLanes;

/* A block's indices, all of one width, with eight texels to a word. */
typedef struct {
    VUint halves[2], bits, mask;
    VUint scale; /* Turns an index into its weight, with 8 bits of fraction. */
} IndexLanes;

ALWAYS_INLINE VUint ones(VUint count) { return (v_uint(1) << count) - 1; }

/* Returns 32 bits from bit `shift` of a 64-bit number. The shift must be under 32. */
ALWAYS_INLINE VUint funnel(VUint low, VUint high, VUint shift) { return low >> shift | high << 1 << (31 - shift); }

/* Removes and returns a block's next bits, of which there must be fewer than 32. */
ALWAYS_INLINE VUint take_bits(VUint words[4], VUint count) {
    VUint taken = words[0] & ones(count);
    UNROLL for (uint32_t i = 0; i < 3; i++) words[i] = funnel(words[i], words[i + 1], count);
    words[3] >>= count;
    return taken;
}

ALWAYS_INLINE PartitionLanes open_partition(VUint subsets, VUint number) {
    V_SPILL(offsets, (((VUint)(subsets == 3) & 64) + number) * (uint32_t)sizeof(BcPartition));
    VUint masks, anchors;
    v_gather_pairs_at((const uint8_t *)bc_partitions, &offsets.vector, &masks, &anchors);
    anchors = v_choose_bits(subsets == 1, v_uint(BC_NO_ANCHOR * 0x10001), anchors);
    return (PartitionLanes){masks & (VUint)(subsets != 1), {anchors & 0xffff, anchors >> 16}};
}

/* Puts back the top bit of an anchor texel's index, which is 0 and is not stored, in the lanes of `where`. */
ALWAYS_INLINE VUint restore_top_bit(VUint indices, VUint anchor, VUint bits, VInt where) {
    return indices + (indices & (VUint)where & ~ones((anchor & 7) * bits + bits - 1));
}

/* `low` and `high` are the block's bits from its first index on. Texel 0 is always an anchor. */
ALWAYS_INLINE IndexLanes open_indices(VUint low, VUint high, VUint bits, const VUint anchors[2]) {
    VUint first_half = 8 * bits - 1 + (VUint)(anchors[0] < 8) + (VUint)(anchors[1] < 8);
    IndexLanes indices = {.halves = {restore_top_bit(low, v_uint(0), bits, v_int(-1)), funnel(low, high, first_half)},
                          .bits = bits,
                          .mask = ones(bits)};
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        indices.halves[i / 2] =
            restore_top_bit(indices.halves[i / 2], anchors[i % 2], bits, anchors[i % 2] >> 3 == i / 2);
    }
    indices.scale = v_choose_bits(bits == 2, v_uint(BC_WEIGHT_SCALE(2)),
                                  v_choose_bits(bits == 3, v_uint(BC_WEIGHT_SCALE(3)), v_uint(BC_WEIGHT_SCALE(4))));
    return indices;
}

/* Returns the second endpoint's weight for a texel, in 64ths. */
ALWAYS_INLINE VUint weight_of_texel(const IndexLanes *indices, VUint texel) {
    VUint shift = (VUint)((VShort)(texel & 7) * (VShort)indices->bits);
    VUint index = v_choose_bits((VInt)texel > 7, indices->halves[1], indices->halves[0]) >> shift & indices->mask;
    return ((VUint)((VShort)index * (VShort)indices->scale) + 128) >> 8;
}

typedef struct {
    VInt endpoints[FIELDS];
    VUint subsets;
    IndexLanes indices;
} Bc6Lanes;

/* BC6H scatters its endpoints' bits differently in each mode. This collects them for the lanes that have one mode. */
static inline void bc6_collect_fields(VUint fields[FIELDS], const VUint words[4], const Bc6Mode *mode, uint32_t bit,
                                      VUint has_mode) {
    for (const Bc6BitRun *run = mode->runs; run->field || run->last; run++) {
        bool rises = run->first <= run->last;
        uint32_t width = rises ? run->last - run->first + 1u : 1, steps = rises ? 1 : run->first - run->last + 1u;
        for (uint32_t i = 0; i < steps; i++, bit += width) {
            VUint bits = funnel(words[bit / 32], words[bit / 32 + 1], v_uint(bit % 32)) & ((1u << width) - 1);
            fields[run->field] |= (bits & has_mode) << (run->first - i);
        }
    }
}

ALWAYS_INLINE VInt extend_sign(VUint value, VUint bits) { return (VInt)(value << (32 - bits)) >> (VInt)(32 - bits); }

/* Widens an endpoint from its stored precision to 16 bits. */
ALWAYS_INLINE VInt bc6_unquantise(VUint stored, VUint precision, bool is_signed) {
    VInt value = is_signed ? extend_sign(stored, precision) : (VInt)(stored & ones(precision));
    VUint size = (VUint)v_iabs(value), bits = precision - (uint32_t)is_signed;
    VInt wide =
        v_choose(size >= ones(bits), v_int(0xffff >> is_signed), (VInt)((2 * size + 1) << (15 - is_signed) >> bits));
    return v_choose((precision == 16) | (value == 0), value, v_choose(value < 0, -wide, wide));
}

ALWAYS_INLINE void bc6_open(Bc6Lanes *block, const VUint words[4], bool is_signed) {
    /* A reserved mode has no fields, and so decodes to zeros. */
    V_SPILL(numbers, words[0] & v_choose_bits((words[0] & 2) != 0, v_uint(31), v_uint(1)));
    VUint fields[FIELDS] = {0}, widths = v_uint(0x10101010);
    for (uint32_t waiting = ALL_LANES; waiting;) {
        uint32_t number = numbers.lanes[__builtin_ctz(waiting)];
        const Bc6Mode *mode = &bc6_modes[number];
        VInt has_mode = numbers.vector == number;
        waiting &= ~v_bits(has_mode);
        if (!mode->subsets) continue;
        bc6_collect_fields(fields, words, mode, number < 2 ? 2 : 5, (VUint)has_mode);
        uint32_t own =
            mode->other_bits[0] | mode->other_bits[1] << 8 | mode->other_bits[2] << 16 | mode->precision << 24;
        widths = v_choose_bits(has_mode, v_uint(own), widths);
    }

    /* Endpoints that are narrower than the first are differences from it. */
    VUint precision = widths >> 24;
    NO_UNROLL for (uint32_t i = 0; i < FIELDS; i++) {
        VUint bits = widths >> i % 3 * 8 & 0xff, value = fields[i];
        if (i > BW) value = v_choose_bits(bits < precision, fields[i % 3] + (VUint)extend_sign(value, bits), value);
        block->endpoints[i] = bc6_unquantise(value, precision, is_signed);
    }

    /* With one subset, indices of 4 bits start at bit 65. With two, a partition at bit 77 precedes those of 3 bits. */
    VInt has_one_subset = (words[0] & 3) == 3;
    PartitionLanes partition = open_partition((VUint)(2 + has_one_subset), words[2] >> 13 & 31);
    VUint start = v_choose_bits(has_one_subset, v_uint(1), v_uint(18));
    block->subsets = partition.subsets;
    block->indices = open_indices(funnel(words[2], words[3], start), words[3] >> start, (VUint)(3 - has_one_subset),
                                  partition.anchors);
}

ALWAYS_INLINE void bc6_texel(const Bc6Lanes *block, VUint texel, bool is_signed, VUint pixel[2]) {
    VInt weight = (VInt)weight_of_texel(&block->indices, texel), is_second = (block->subsets >> texel & 1) != 0;
    VUint halves[3];
    UNROLL for (uint32_t i = 0; i < 3; i++) {
        VInt first = v_choose(is_second, block->endpoints[RY + i], block->endpoints[RW + i]);
        VInt second = v_choose(is_second, block->endpoints[RZ + i], block->endpoints[RX + i]);
        VInt value = first + (((second - first) * weight + 32) >> 6), size = v_iabs(value) * 31 >> (6 - is_signed);
        halves[i] = (VUint)(size | ((value < 0) & (size != 0) & 0x8000));
    }
    pixel[0] = halves[0] | halves[1] << 16;
    pixel[1] = halves[2] | FORMAT_HALF_ONE << 16;
}

typedef struct {
    VUint endpoints[6]; /* Two for each subset, as B8G8R8A8 pixels. */
    VUint subsets;
    IndexLanes indices[2];
    VShort
        uses_second[2]; /* For the even and the odd bytes of a pixel, masks of those that follow the second indices. */
} Bc7Lanes;

/* Widens one channel of endpoint `number` to a byte, by appending its P-bit if it has one and then repeating its top
 * bits. `size` counts the P-bit too. */
ALWAYS_INLINE VUint bc7_channel(VUint field, uint32_t number, VUint bits, VUint size, VUint p_bit) {
    VUint value = ((field >> (number * bits & 31) & ones(bits)) << (size - bits) | p_bit) << (8 - size);
    return value | value >> size;
}

#define BC7_MODE_FIELD(name) (modes[offsetof(Bc7Mode, name) / 4] >> offsetof(Bc7Mode, name) % 4 * 8 & 0xff)

ALWAYS_INLINE void bc7_open(Bc7Lanes *block, VUint words[4]) {
    /* The mode is the number of the lowest bit that is set. A block with none in its first byte decodes to zeros. */
    VUint is_valid = (VUint)((words[0] & 0xff) != 0), marked = words[0] | 0x80, modes[4];
    VUint number = ((VUint)v_to_float((VInt)(marked & -marked)) >> 23) - 127;
    V_SPILL(offsets, number * (uint32_t)sizeof(Bc7Mode));
    V_LOAD_RECORDS(modes, lane, (const uint8_t *)bc7_modes + offsets.lanes[lane]);

    VUint partition_bits = BC7_MODE_FIELD(partition_bits), rotation_bits = BC7_MODE_FIELD(rotation_bits);
    VUint header =
        take_bits(words, number + 1 + partition_bits + rotation_bits + BC7_MODE_FIELD(selector_bits)) >> (number + 1);
    VUint rotation = header & ones(rotation_bits), subsets = BC7_MODE_FIELD(subsets);
    VInt is_swapped = header >> (partition_bits + rotation_bits) != 0;
    PartitionLanes partition = open_partition(subsets, header & ones(partition_bits));

    VUint colour_bits = BC7_MODE_FIELD(colour_bits), alpha_bits = BC7_MODE_FIELD(alpha_bits), fields[4];
    VUint sharing = BC7_MODE_FIELD(endpoints_per_p_bit), extra = v_umin(sharing, v_uint(1));
    UNROLL for (uint32_t i = 0; i < 4; i++) fields[i] =
        take_bits(words, 2 * subsets * (i < 3 ? colour_bits : alpha_bits));
    VUint p_bits = take_bits(words, 2 * subsets >> (sharing >> 1) & -extra);

    /* A rotation swaps alpha with a colour. `rotated` is the bit at which the stored alpha ends up in a pixel. */
    VUint rotated = 24 - 8 * rotation;
    NO_UNROLL for (uint32_t i = 0; i < 6; i++) {
        VUint p_bit = p_bits >> (v_uint(i) >> (sharing >> 1)) & 1;
        VUint alpha = bc7_channel(fields[3], i, alpha_bits, alpha_bits + extra, p_bit) | (VUint)(alpha_bits == 0);
        VUint pixel = alpha << 24;
        UNROLL for (uint32_t c = 0; c < 3; c++) {
            pixel |= bc7_channel(fields[c], i, colour_bits, colour_bits + extra, p_bit) << (16 - 8 * c);
        }
        VUint difference = (alpha ^ pixel >> rotated) & 0xff;
        block->endpoints[i] = (pixel ^ difference << 24 ^ difference << rotated) & is_valid;
    }

    /* In the modes that have second indices, the first take 31 bits. The second are for alpha, unless swapped. */
    VUint second_bits = BC7_MODE_FIELD(second_index_bits);
    VUint uses_second = ((v_uint(0xff) << rotated) ^ (VUint)is_swapped) & (VUint)(second_bits != 0);
    block->subsets = partition.subsets;
    block->indices[0] = open_indices(words[0], words[1], BC7_MODE_FIELD(index_bits), partition.anchors);
    block->indices[1] =
        open_indices(funnel(words[0], words[1], v_uint(31)), funnel(words[1], words[2], v_uint(31)),
                     v_umax(second_bits, v_uint(2)), (VUint[]){v_uint(BC_NO_ANCHOR), v_uint(BC_NO_ANCHOR)});
    block->uses_second[0] = (VShort)uses_second & 0xff;
    block->uses_second[1] = (VShort)uses_second >> 8;
}

ALWAYS_INLINE VUint bc7_texel(const Bc7Lanes *block, VUint texel) {
    VInt is_second = (VInt)(block->subsets << (31 - texel)) < 0, is_third = (VInt)(block->subsets << (15 - texel)) < 0;
    VShort ends[2], weights[2], mixed[2];
    UNROLL for (uint32_t i = 0; i < 2; i++) {
        ends[i] = (VShort)v_choose_bits(is_third, block->endpoints[4 + i],
                                        v_choose_bits(is_second, block->endpoints[2 + i], block->endpoints[i]));
        weights[i] = v_twice((VInt)weight_of_texel(&block->indices[i], texel));
    }
    UNROLL for (uint32_t i = 0; i < 2; i++) {
        VShort weight = weights[0] ^ ((weights[0] ^ weights[1]) & block->uses_second[i]);
        VShort first = ends[0] >> 8 * i & 0xff, second = ends[1] >> 8 * i & 0xff;
        mixed[i] = ((first << 6) + (second - first) * weight + 32) >> 6;
    }
    return (VUint)(mixed[0] | mixed[1] << 8);
}
