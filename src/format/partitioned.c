/* Decodes BC6H and BC7 blocks. The tables are those of the Direct3D 11.3 functional specification, section 19.5. */
#include "format/partitioned.h"

/* clang-format off */
/* These four tables are indexed by partition. The first two give each pixel's subset, in one bit or in two. The other
 * two give the anchor pixel of each subset after the first: the pixel whose index is stored without its top bit. */
const uint16_t bc_two_subsets[64] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8, 0xff00,
    0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c,
    0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8,
    0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c,
    0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
static const uint32_t three_subsets[64] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};
const uint8_t bc_anchor_of_two[64] = {
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2, 8, 2, 2, 8, 8, 15, 2, 8, 2, 2, 8, 8, 2, 2,
    15, 15, 6, 8, 2, 8, 15, 15, 2, 8, 2, 2, 2, 15, 15, 6, 6, 2, 6, 8, 15, 15, 2, 2, 15, 15, 15, 15, 15, 2, 2, 15};
static const uint8_t anchors_of_three[2][64] = {
    {3, 3, 15, 15, 8, 3, 15, 15, 8, 8, 6, 6, 6, 5, 3, 3, 3, 3, 8, 15, 3, 3, 6, 10, 5, 8, 8, 6, 8, 5, 15, 15,
     8, 15, 3, 5, 6, 10, 8, 15, 15, 3, 15, 5, 15, 15, 15, 15, 3, 15, 5, 5, 5, 8, 5, 10, 5, 10, 8, 13, 15, 12, 3, 3},
    {15, 8, 8, 3, 15, 15, 3, 8, 15, 15, 15, 15, 15, 15, 15, 8, 15, 8, 15, 3, 15, 8, 15, 8, 3, 15, 6, 10, 15, 15, 10, 8,
     15, 3, 15, 10, 10, 8, 9, 10, 6, 15, 8, 15, 3, 6, 6, 8, 15, 3, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 3, 15, 15, 8}};
/* The second endpoint's weight, in 64ths, for each index of 2, 3 and 4 bits. */
const uint8_t bc_weight_table[3][16] = {
    {0, 21, 43, 64}, {0, 9, 18, 27, 37, 46, 55, 64}, {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64}};
/* clang-format on */

typedef struct {
    uint64_t low, high;
} BlockReader;

static BlockReader bits_of_block(const uint8_t *block) {
    BlockReader bits;
    memcpy(&bits, block, sizeof bits);
    return bits;
}

ALWAYS_INLINE uint32_t take(BlockReader *bits, uint32_t count) {
    uint32_t value = (uint32_t)bits->low & ((1u << count) - 1);
    bits->low = bits->low >> count | bits->high << 1 << (63 - count);
    bits->high >>= count;
    return value;
}

static uint32_t subset_of(uint32_t subsets, uint32_t partition, uint32_t pixel) {
    return subsets == 3 ? three_subsets[partition] >> 2 * pixel & 3
                        : bc_two_subsets[partition] >> pixel & (subsets - 1);
}

static void take_weights(BlockReader *bits, uint32_t index_bits, uint32_t subsets, uint32_t partition,
                         uint8_t weights[16]) {
    uint32_t anchors = 1;
    if (subsets == 2) anchors |= 1u << bc_anchor_of_two[partition];
    if (subsets == 3) anchors |= 1u << anchors_of_three[0][partition] | 1u << anchors_of_three[1][partition];
    for (uint32_t i = 0; i < 16; i++)
        weights[i] = bc_weight_table[index_bits - 2][take(bits, index_bits - (anchors >> i & 1))];
}

const Bc7Mode bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 3, 0}, {2, 6, 0, 0, 6, 0, 2, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 2, 0}, {2, 6, 0, 0, 7, 0, 1, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 2, 2}, {1, 0, 0, 0, 7, 7, 1, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 2, 0},
};

static void take_bc7_endpoints(BlockReader *bits, const Bc7Mode *mode, uint8_t endpoints[6][4]) {
    uint32_t count = 2u * mode->subsets, extra = mode->endpoints_per_p_bit > 0, p_bit = 0;
    for (uint32_t c = 0; c < 4; c++)
        for (uint32_t e = 0; e < count; e++) endpoints[e][c] = take(bits, c < 3 ? mode->colour_bits : mode->alpha_bits);

    for (uint32_t e = 0; e < count; e++) {
        if (extra && e % mode->endpoints_per_p_bit == 0) p_bit = take(bits, 1);
        for (uint32_t c = 0; c < 4; c++) {
            uint32_t size = (c < 3 ? mode->colour_bits : mode->alpha_bits) + extra;
            uint32_t value = (endpoints[e][c] << extra | p_bit) << (8 - size);
            endpoints[e][c] = size > extra ? value | value >> size : 255;
        }
    }
}

void format_decode_bc7(uint8_t *pixels, size_t pitch, const uint8_t *block) {
    if (!block[0]) { /* A block with a reserved mode decodes to zeros. */
        for (uint32_t y = 0; y < 4; y++) memset(pixels + y * pitch, 0, 16);
        return;
    }

    BlockReader bits = bits_of_block(block);
    uint32_t number = (uint32_t)__builtin_ctz(block[0]);
    const Bc7Mode *mode = &bc7_modes[number];
    take(&bits, number + 1);
    uint32_t partition = take(&bits, mode->partition_bits), rotation = take(&bits, mode->rotation_bits);
    uint32_t colour_set = take(&bits, mode->selector_bits), alpha_set = mode->second_index_bits && !colour_set;

    uint8_t endpoints[6][4], weights[2][16];
    take_bc7_endpoints(&bits, mode, endpoints);
    take_weights(&bits, mode->index_bits, mode->subsets, partition, weights[0]);
    if (mode->second_index_bits) take_weights(&bits, mode->second_index_bits, 1, 0, weights[1]);

    /* The offset of each channel in a B8G8R8A8 pixel. A rotation swaps alpha with a colour. */
    uint8_t offsets[4] = {2, 1, 0, 3};
    if (rotation) {
        offsets[3] = offsets[rotation - 1];
        offsets[rotation - 1] = 3;
    }
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t first = 2 * subset_of(mode->subsets, partition, i);
        uint8_t *pixel = pixels + i / 4 * pitch + i % 4 * 4;
        for (uint32_t c = 0; c < 4; c++)
            pixel[offsets[c]] =
                mix(endpoints[first][c], endpoints[first + 1][c], weights[c < 3 ? colour_set : alpha_set][i]);
    }
}

/* clang-format off */
#define BIT(field, bit) {field, bit, bit}
#define LOW(field, count) {field, 0, (count) - 1}
#define BASE LOW(RW, 10), LOW(GW, 10), LOW(BW, 10)
/* BC6H's modes, indexed by the mode bits as a block stores them. The modes that are left out are reserved. */
const Bc6Mode bc6_modes[32] = {
    [0] = {2, 10, {5, 5, 5}, true, {BIT(GY, 4), BIT(BY, 4), BIT(BZ, 4), BASE, LOW(RX, 5), BIT(GZ, 4), LOW(GY, 4),
           LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5),
           BIT(BZ, 3)}},
    [1] = {2, 7, {6, 6, 6}, true, {BIT(GY, 5), {GZ, 4, 5}, LOW(RW, 7), LOW(BZ, 2), BIT(BY, 4), LOW(GW, 7), BIT(BY, 5),
           BIT(BZ, 2), BIT(GY, 4), LOW(BW, 7), BIT(BZ, 3), {BZ, 5, 4}, LOW(RX, 6), LOW(GY, 4), LOW(GX, 6), LOW(GZ, 4),
           LOW(BX, 6), LOW(BY, 4), LOW(RY, 6), LOW(RZ, 6)}},
    [2] = {2, 11, {5, 4, 4}, true, {BASE, LOW(RX, 5), BIT(RW, 10), LOW(GY, 4), LOW(GX, 4), BIT(GW, 10), BIT(BZ, 0),
           LOW(GZ, 4), LOW(BX, 4), BIT(BW, 10), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [6] = {2, 11, {4, 5, 4}, true, {BASE, LOW(RX, 4), BIT(RW, 10), BIT(GZ, 4), LOW(GY, 4), LOW(GX, 5), BIT(GW, 10),
           LOW(GZ, 4), LOW(BX, 4), BIT(BW, 10), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 4), BIT(BZ, 0), BIT(BZ, 2), LOW(RZ, 4),
           BIT(GY, 4), BIT(BZ, 3)}},
    [10] = {2, 11, {4, 4, 5}, true, {BASE, LOW(RX, 4), BIT(RW, 10), BIT(BY, 4), LOW(GY, 4), LOW(GX, 4), BIT(GW, 10),
            BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BW, 10), LOW(BY, 4), LOW(RY, 4), {BZ, 1, 2}, LOW(RZ, 4), {BZ, 4, 3}}},
    [14] = {2, 9, {5, 5, 5}, true, {LOW(RW, 9), BIT(BY, 4), LOW(GW, 9), BIT(GY, 4), LOW(BW, 9), BIT(BZ, 4), LOW(RX, 5),
            BIT(GZ, 4), LOW(GY, 4), LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 5),
            BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [18] = {2, 8, {6, 5, 5}, true, {LOW(RW, 8), BIT(GZ, 4), BIT(BY, 4), LOW(GW, 8), BIT(BZ, 2), BIT(GY, 4), LOW(BW, 8),
            {BZ, 3, 4}, LOW(RX, 6), LOW(GY, 4), LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4),
            LOW(RY, 6), LOW(RZ, 6)}},
    [22] = {2, 8, {5, 6, 5}, true, {LOW(RW, 8), BIT(BZ, 0), BIT(BY, 4), LOW(GW, 8), {GY, 5, 4}, LOW(BW, 8), BIT(GZ, 5),
            BIT(BZ, 4), LOW(RX, 5), BIT(GZ, 4), LOW(GY, 4), LOW(GX, 6), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4),
            LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [26] = {2, 8, {5, 5, 6}, true, {LOW(RW, 8), BIT(BZ, 1), BIT(BY, 4), LOW(GW, 8), BIT(BY, 5), BIT(GY, 4), LOW(BW, 8),
            {BZ, 5, 4}, LOW(RX, 5), BIT(GZ, 4), LOW(GY, 4), LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 6), LOW(BY, 4),
            LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [30] = {2, 6, {6, 6, 6}, false, {LOW(RW, 6), BIT(GZ, 4), LOW(BZ, 2), BIT(BY, 4), LOW(GW, 6), BIT(GY, 5), BIT(BY, 5),
            BIT(BZ, 2), BIT(GY, 4), LOW(BW, 6), BIT(GZ, 5), BIT(BZ, 3), {BZ, 5, 4}, LOW(RX, 6), LOW(GY, 4), LOW(GX, 6),
            LOW(GZ, 4), LOW(BX, 6), LOW(BY, 4), LOW(RY, 6), LOW(RZ, 6)}},
    [3] = {1, 10, {10, 10, 10}, false, {BASE, LOW(RX, 10), LOW(GX, 10), LOW(BX, 10)}},
    [7] = {1, 11, {9, 9, 9}, true, {BASE, LOW(RX, 9), BIT(RW, 10), LOW(GX, 9), BIT(GW, 10), LOW(BX, 9), BIT(BW, 10)}},
    [11] = {1, 12, {8, 8, 8}, true, {BASE, LOW(RX, 8), {RW, 11, 10}, LOW(GX, 8), {GW, 11, 10}, LOW(BX, 8), {BW, 11, 10}}},
    [15] = {1, 16, {4, 4, 4}, true, {BASE, LOW(RX, 4), {RW, 15, 10}, LOW(GX, 4), {GW, 15, 10}, LOW(BX, 4), {BW, 15, 10}}},
};
/* clang-format on */

static int32_t sign_extend(uint32_t value, uint32_t bits) { return (int32_t)(value << (32 - bits)) >> (32 - bits); }

int32_t bc6_unquantise(uint32_t stored, uint32_t precision, bool is_signed) {
    int32_t value = is_signed ? sign_extend(stored, precision) : (int32_t)(stored & low_bits(precision));
    if (precision == 16 || !value) return value;
    uint32_t size = (uint32_t)(value < 0 ? -value : value), bits = precision - is_signed, top = 16u - is_signed;
    size = size >= low_bits(bits) ? low_bits(top) : ((2 * size + 1) << (top - 1)) >> bits;
    return value < 0 ? -(int32_t)size : (int32_t)size;
}

static void take_bc6_endpoints(BlockReader *bits, const Bc6Mode *mode, bool is_signed, int32_t endpoints[FIELDS]) {
    uint32_t fields[FIELDS] = {0};
    for (const Bc6BitRun *run = mode->runs; run->field || run->last; run++) {
        if (run->first <= run->last)
            fields[run->field] |= take(bits, run->last - run->first + 1u) << run->first;
        else
            for (uint32_t bit = run->first; bit >= run->last; bit--) fields[run->field] |= take(bits, 1) << bit;
    }

    for (uint32_t i = 0; i < 6u * mode->subsets; i++) {
        bool is_delta = i > BW && mode->has_deltas;
        uint32_t value =
            is_delta ? fields[i % 3] + (uint32_t)sign_extend(fields[i], mode->other_bits[i % 3]) : fields[i];
        endpoints[i] = bc6_unquantise(value, mode->precision, is_signed);
    }
}

void format_decode_bc6(uint8_t *pixels, size_t pitch, const uint8_t *block, bool is_signed) {
    BlockReader bits = bits_of_block(block);
    const Bc6Mode *mode = &bc6_modes[take(&bits, block[0] & 2 ? 5 : 2)];
    int32_t endpoints[FIELDS] = {0};
    uint8_t weights[16];
    take_bc6_endpoints(&bits, mode, is_signed, endpoints);

    uint32_t subsets = mode->subsets == 2 ? 2 : 1, partition = take(&bits, subsets == 2 ? 5 : 0);
    take_weights(&bits, 5 - subsets, subsets, partition, weights);

    for (uint32_t i = 0; i < 16; i++) {
        const int32_t *first = endpoints + 6 * subset_of(subsets, partition, i);
        uint16_t halves[4] = {[3] = FORMAT_HALF_ONE};
        for (uint32_t c = 0; c < 3; c++) {
            int32_t value = mix(first[c], first[c + 3], weights[i]);
            int32_t size = (value < 0 ? -value : value) * 31 >> (6 - is_signed);
            halves[c] = value < 0 && size ? size | 0x8000 : size;
        }
        memcpy(pixels + i / 4 * pitch + i % 4 * sizeof halves, halves, sizeof halves);
    }
}
