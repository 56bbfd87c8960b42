/* What the decoders and encoders of BC6H and BC7 share. A block has a mode, and a partition that splits its pixels into
 * subsets. Each subset has two endpoints, and a pixel's index says how to interpolate between them. */
#pragma once
#include "format/internal.h"

/* An anchor is a pixel whose index is stored without its top bit, which must therefore be 0. Each subset has one, and
 * the first subset's is pixel 0. */
enum { BC_NO_ANCHOR = 16 };

typedef struct {
    uint16_t second, third; /* Masks of these subsets' pixels. */
    uint16_t anchors[2];    /* These subsets' anchors, in rising order. */
} BcPartition;

/* The partitions into two subsets, and those into three. */
extern const BcPartition bc_partitions[2][64];

/* An index of 2, 3 or 4 bits gives the second endpoint a weight of (index * BC_WEIGHT_SCALE + 128) / 256, in 64ths. */
#define BC_WEIGHT_SCALE(bits) (((64u << 9) / ((1u << (bits)) - 1) + 1) / 2)

typedef struct {
    _Alignas(16) uint8_t subsets; /* A mode is loaded as four words. */
    uint8_t partition_bits, rotation_bits, selector_bits, colour_bits, alpha_bits;
    uint8_t endpoints_per_p_bit; /* How many endpoints share a P-bit, an extra lowest bit; 0 if the mode has none. */
    uint8_t index_bits, second_index_bits;
} Bc7Mode;

extern const Bc7Mode bc7_modes[8];

/* The fields of a BC6H block: the channels of four endpoints, which the specification calls w, x, y and z. */
enum { RW, GW, BW, RX, GX, BX, RY, GY, BY, RZ, GZ, BZ, FIELDS };

/* Says that the block's next bits are the bits `first` to `last` of a field. They may run upwards or downwards. */
typedef struct {
    uint8_t field, first, last;
} Bc6BitRun;

typedef struct {
    uint8_t subsets, precision, other_bits[3];
    bool has_deltas;
    Bc6BitRun runs[24];
} Bc6Mode;

extern const Bc6Mode bc6_modes[32];

/* The rest of this file is for the encoders, whose pixels have the scale of unquantised endpoints. A BcSubset is those
 * of a block's pixels that share two endpoints. */
typedef struct {
    uint32_t mask; /* A bit for each pixel in the subset. */
    uint32_t anchor;
} BcSubset;

static inline BcSubset subset_at(uint32_t subsets, uint32_t partition, uint32_t number) {
    if (subsets == 1) return (BcSubset){0xffff, 0};
    const BcPartition *split = &bc_partitions[0][partition];
    return number ? (BcSubset){split->second, split->anchors[0]} : (BcSubset){split->second ^ 0xffffu, 0};
}

/* Returns the one of the first `count` two-subset partitions whose pixels lie nearest to two lines. */
uint32_t line_choose_partition(const F32x4 pixels[16], uint32_t count);
/* Fits a line through a subset's colours, and writes its endpoints, not yet quantised. The first endpoint is the one
 * nearer to the subset's `anchor` pixel. */
void line_fit(const F32x4 pixels[16], BcSubset subset, uint32_t index_bits, F32x4 endpoints[2]);
/* Sets the indices of the subset's pixels, and returns the squared error. */
float line_choose_indices(const F32x4 pixels[16], BcSubset subset, uint32_t index_bits, const F32x4 endpoints[2],
                          uint8_t indices[16]);

static inline float dot(F32x4 a, F32x4 b) {
    F32x4 products = a * b;
    return (products[0] + products[1]) + (products[2] + products[3]);
}

/* A block that is being written, from its lowest bit up. */
typedef struct {
    uint64_t words[2];
    uint32_t used;
} BlockWriter;

static inline void put_bits(BlockWriter *writer, uint32_t value, uint32_t count) {
    if (!count) return;
    uint64_t bits = value & low_bits(count);
    uint32_t shift = writer->used % 64;
    writer->words[writer->used / 64] |= bits << shift;
    if (shift + count > 64) writer->words[1] |= bits >> (64 - shift);
    writer->used += count;
}

static inline void put_indices(BlockWriter *writer, const uint8_t indices[16], uint32_t index_bits, uint32_t subsets,
                               uint32_t partition) {
    uint32_t anchor = subset_at(subsets, partition, subsets - 1).anchor;
    for (uint32_t i = 0; i < 16; i++) put_bits(writer, indices[i], index_bits - (i == 0 || i == anchor));
}
