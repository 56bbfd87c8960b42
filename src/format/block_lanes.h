/* Decodes compressed and subsampled blocks, with one block in each lane of a vector. block_lanes_open works out what a
 * block's texels share, such as its palette, and block_lanes_texel then gives any one of them, in the format that
 * format_decoded names. The sampler compiles this for each instruction set, and format_convert for the baseline.
 *
 * Callers pass the format as a constant, so that the switches on it vanish. */
#pragma once
#include "base/simd_math.h"
#include "format/byte_lanes.h"
#include "format/partitioned_lanes.h"

/* Lists X(format) for each format that format_has_blocks. */
#define EACH_BLOCK_FORMAT(X) \
    X(FORMAT_BC1) \
    X(FORMAT_BC2) \
    X(FORMAT_BC3) \
    X(FORMAT_BC4_UNORM) \
    X(FORMAT_BC4_SNORM) \
    X(FORMAT_BC5_UNORM) \
    X(FORMAT_BC5_SNORM) \
    X(FORMAT_ATI2) \
    X(FORMAT_BC6H_UFLOAT) \
    X(FORMAT_BC6H_SFLOAT) \
    X(FORMAT_BC7) \
    X(FORMAT_YUY2) \
    X(FORMAT_UYVY) \
    X(FORMAT_R8G8_B8G8) \
    X(FORMAT_G8R8_G8B8) \
    X(FORMAT_R9G9B9E5)

#define OPAQUE_BLACK 0xff000000u

/* A BC4 block, which is also each half of BC5 and the alpha of BC3. Its values lie on a ramp of five or seven steps
 * between two endpoints. They are kept multiplied by the number of steps, and so are whole numbers. */
typedef struct {
    VUint codes[2]; /* Three bits for each texel, and eight texels to a word. */
    VFloat start, step, steps;
    VInt has_extremes; /* The ramp has five steps, and codes 6 and 7 stand for the format's least and greatest value. */
} RampLanes;

typedef struct {
    VUint words[4];
    VUint palette[4], indices; /* The colours of BC1, BC2 and BC3. */
    RampLanes ramps[2];
    Bc6Lanes bc6;
    Bc7Lanes bc7;
} BlockLanes;

ALWAYS_INLINE RampLanes open_ramp(VUint low, VUint high, bool is_signed) {
    VInt first = is_signed ? (VInt)(low << 24) >> 24 : (VInt)(low & 0xff);
    VInt second = is_signed ? (VInt)(low << 16) >> 24 : (VInt)(low >> 8 & 0xff);
    RampLanes ramp = {.codes = {low >> 16 | high << 16, high >> 8}, .has_extremes = first <= second};
    if (is_signed) {
        first = v_imax(first, v_int(-127));
        second = v_imax(second, v_int(-127));
    }
    ramp.steps = v_select(ramp.has_extremes, v_float(5), v_float(7));
    ramp.start = v_to_float(first) * ramp.steps;
    ramp.step = v_to_float(second - first);
    return ramp;
}

/* Returns a texel's value times the ramp's `steps`. Codes 0 and 1 are the endpoints, and the rest lie between them. */
ALWAYS_INLINE VFloat ramp_value(const RampLanes *ramp, VUint texel, bool is_signed) {
    VInt code = (VInt)(v_choose_bits((VInt)texel > 7, ramp->codes[1], ramp->codes[0]) >> (texel & 7) * 3 & 7);
    VFloat value = ramp->start + ramp->step * v_select(code == 1, ramp->steps, v_to_float(v_imax(code - 1, v_int(0))));
    VFloat extreme = v_select(code == 7, v_float(is_signed ? 5 * 127 : 5 * 255), v_float(is_signed ? -5 * 127 : 0));
    return v_select(ramp->has_extremes & (code > 5), extreme, value);
}

ALWAYS_INLINE VUint ramp_fraction(const RampLanes *ramp, VUint texel, bool is_signed) {
    return (VUint)(ramp_value(ramp, texel, is_signed) / (ramp->steps * (is_signed ? 127.0f : 255.0f)));
}

/* Returns a texel as a UNORM: of 8 bits for a `scale` of 1, and of 16 for 257. */
ALWAYS_INLINE VUint ramp_unorm(const RampLanes *ramp, VUint texel, float scale) {
    VFloat per_step = v_select(ramp->has_extremes, v_float(scale / 5), v_float(scale / 7));
    return (VUint)v_round_to_int(ramp_value(ramp, texel, false) * per_step);
}

/* Works out a block's four colours. In BC1, the order of the endpoints can select three and transparent black. */
ALWAYS_INLINE void open_colours(BlockLanes *block, VUint endpoints, VUint indices, bool is_always_opaque) {
    VShort packed = (VShort)endpoints, between[4];
    VShort ends[4] = {widen_to_byte(packed & 31, 5), widen_to_byte(packed >> 5 & 63, 6), widen_to_byte(packed >> 11, 5),
                      v_short(0xff)};
    VInt has_four = ((VInt)(endpoints & 0xffff) > (VInt)(endpoints >> 16)) | -(int32_t)is_always_opaque;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        VShort sum = ends[i] + (VShort)((VUint)ends[i] >> 16 | (VUint)ends[i] << 16) + 1;
        VShort thirds = v_multiply_high(sum + ends[i], v_short(DIVIDE_UP(1 << 16, 3)));
        between[i] = (VShort)v_choose_bits(has_four, (VUint)thirds, (VUint)(sum >> 1) & 0xffff);
    }
    join_channels(block->palette, ends);
    join_channels(block->palette + 2, between);
    block->indices = indices;
}

ALWAYS_INLINE VUint colour_of(const BlockLanes *block, VUint texel) {
    VInt is_odd = (VInt)(block->indices << (31 - 2 * texel)) < 0;
    return v_choose_bits((VInt)(block->indices << (30 - 2 * texel)) < 0,
                         v_choose_bits(is_odd, block->palette[3], block->palette[2]),
                         v_choose_bits(is_odd, block->palette[1], block->palette[0]));
}

ALWAYS_INLINE bool is_signed_block(Format format) {
    return format == FORMAT_BC4_SNORM || format == FORMAT_BC5_SNORM || format == FORMAT_BC6H_SFLOAT;
}

/* Reads the block that lies at each lane's offset from `base`. */
ALWAYS_INLINE void block_lanes_open(BlockLanes *block, Format format, const uint8_t *base, const VUint *offsets) {
    VUint *words = block->words;
    if (!format_is_compressed(format))
        words[0] = v_gather_at(base, offsets);
    else if (format == FORMAT_BC1 || format == FORMAT_BC4_UNORM || format == FORMAT_BC4_SNORM)
        v_gather_pairs_at(base, offsets, &words[0], &words[1]);
    else
        V_LOAD_RECORDS(words, lane, base + ((const uint32_t *)offsets)[lane]);

    switch (format) {
    case FORMAT_BC1: open_colours(block, words[0], words[1], false); break;
    case FORMAT_BC3: block->ramps[0] = open_ramp(words[0], words[1], false); __attribute__((fallthrough));
    case FORMAT_BC2: open_colours(block, words[2], words[3], true); break;
    case FORMAT_ATI2:
    case FORMAT_BC5_UNORM:
    case FORMAT_BC5_SNORM:
        block->ramps[1] = open_ramp(words[2], words[3], is_signed_block(format));
        __attribute__((fallthrough));
    case FORMAT_BC4_UNORM:
    case FORMAT_BC4_SNORM: block->ramps[0] = open_ramp(words[0], words[1], is_signed_block(format)); break;
    case FORMAT_BC6H_UFLOAT:
    case FORMAT_BC6H_SFLOAT: bc6_open(&block->bc6, words, is_signed_block(format)); break;
    case FORMAT_BC7: bc7_open(&block->bc7, words); break;
    default: break;
    }
}

/* Decodes one of the two pixels of a subsampled block. They share two of its bytes, and have one each to themselves:
 * the first and the third, or with `starts_shared` the second and the fourth. YUV follows BT.601 with video levels. */
ALWAYS_INLINE VUint subsampled_pixel(VUint word, VUint texel, bool starts_shared, bool is_yuv) {
    VUint shared = starts_shared ? word : word >> 8,
          own = (starts_shared ? word >> 8 : word) >> (texel & 1) * 16 & 0xff;
    if (!is_yuv) return OPAQUE_BLACK | (shared & 0xff) << 16 | own << 8 | (shared >> 16 & 0xff);

    VInt y = ((VInt)own - 16) * 76309 + 0x8000, u = (VInt)(shared & 0xff) - 128, v = (VInt)(shared >> 16 & 0xff) - 128;
    return v_pack_bytes((y + 132201 * u) >> 16, (y - 25675 * u - 53279 * v) >> 16, (y + 104597 * v) >> 16, v_int(0xff));
}

ALWAYS_INLINE void decode_shared_exponent(VUint word, VUint pixel[2]) {
    VFloat unit = (VFloat)(((word >> 27) + 127 - 24) << 23);
    VUint halves[3];
    UNROLL for (uint32_t i = 0; i < 3; i++) halves[i] =
        narrow_to_halves(v_to_float((VInt)(word >> 9 * i & 511)) * unit);
    pixel[0] = halves[0] | halves[1] << 16;
    pixel[1] = halves[2] | FORMAT_HALF_ONE << 16;
}

/* Decodes one texel of each lane's block to one or two words. Texels are numbered 4 * y + x. */
ALWAYS_INLINE void block_lanes_texel(const BlockLanes *block, Format format, VUint texel, VUint pixel[2]) {
    const VUint *words = block->words;
    bool is_signed = is_signed_block(format);
    switch (format) {
    case FORMAT_BC1: pixel[0] = colour_of(block, texel); break;
    case FORMAT_BC2: {
        VUint alpha = v_choose_bits((VInt)texel > 7, words[1], words[0]) >> (texel & 7) * 4 << 28;
        pixel[0] = (colour_of(block, texel) & ~OPAQUE_BLACK) | alpha | alpha >> 4;
        break;
    }
    case FORMAT_BC3:
        pixel[0] = (colour_of(block, texel) & ~OPAQUE_BLACK) | ramp_unorm(block->ramps, texel, 1) << 24;
        break;
    case FORMAT_BC4_UNORM:
    case FORMAT_BC4_SNORM: pixel[0] = ramp_fraction(block->ramps, texel, is_signed); break;
    case FORMAT_BC5_SNORM:
        UNROLL for (uint32_t i = 0; i < 2; i++) pixel[i] = ramp_fraction(&block->ramps[i], texel, true);
        break;
    case FORMAT_ATI2:
    case FORMAT_BC5_UNORM:
        pixel[0] = ramp_unorm(&block->ramps[format == FORMAT_ATI2], texel, 257) |
                   ramp_unorm(&block->ramps[format != FORMAT_ATI2], texel, 257) << 16;
        break;
    case FORMAT_BC6H_UFLOAT:
    case FORMAT_BC6H_SFLOAT: bc6_texel(&block->bc6, texel, is_signed, pixel); break;
    case FORMAT_BC7: pixel[0] = bc7_texel(&block->bc7, texel); break;
    case FORMAT_R9G9B9E5: decode_shared_exponent(words[0], pixel); break;
    default:
        pixel[0] = subsampled_pixel(words[0], texel, format == FORMAT_UYVY || format == FORMAT_R8G8_B8G8,
                                    format == FORMAT_UYVY || format == FORMAT_YUY2);
    }
}

/* The order in which block_lanes_store expects the blocks: for each lane, its block's number. */
#define BLOCK_OF_LANE ((VUint)((V_LANE_NUMBERS & 3) * QUADS + (V_LANE_NUMBERS >> 2)))

/* Decodes all the texels of the lanes' compressed blocks into an image that is `columns` blocks wide. */
ALWAYS_INLINE void block_lanes_store(const BlockLanes *block, Format format, uint8_t *image, size_t pitch,
                                     size_t columns) {
    const size_t word_count = format_decoded_bytes(format) / 4;
    NO_UNROLL for (uint32_t y = 0; y < 4; y++) {
        /* Transposed, each four words of a row make a quad for each block. */
        VUint row[8];
        UNROLL for (uint32_t x = 0; x < 4; x++)
            block_lanes_texel(block, format, v_uint(4 * y + x), row + x * word_count);
        UNROLL for (size_t i = 0; i < word_count; i++) v_transpose(row + 4 * i);

        UNROLL for (size_t i = 0; i < 4; i++) {
            uint8_t *to =
                image + (i * QUADS / columns * 4 + y) * pitch + i * QUADS % columns * word_count * sizeof(Quad);
            if (word_count == 1) {
                v_store(to, row[i]);
                continue;
            }
            Quad halves[2][QUADS];
            v_split(row[i], halves[0]);
            v_split(row[4 + i], halves[1]);
            UNROLL for (size_t k = 0; k < 2 * QUADS; k++) quad_store(to + k * sizeof(Quad), halves[k % 2][k / 2]);
        }
    }
}
