/* The operations that the renderer adds around a shader when it links a pipeline: vertex fetch, interpolation and the
 * output merger. With them, the fixed stages go through the same optimizer and the same kernels as the shader's own
 * code. No front end makes them and no code generator meets them, so the build lets only ir, kernels, render and
 * inspect include this header. */
#pragma once
#include "ir/ir.h"

/* As in ops.h, a name in brackets says which immediates the operation uses: here, a member of IrRendererImmediates. */
/* clang-format off */
#define IR_RENDERER_OPS(X) \
    /* Reads all four words of a constant register. Operands are as for UNIFORM_AT; `word` is a multiple of 4. */ \
    X(UNIFORM_ROW, 1, IR_TUPLE | IR_REPEATABLE) \
    X(FETCH, 0, IR_TUPLE | IR_REPEATABLE) /* [fetch] Four raw words of the vertex. */ \
    /* [clip_distance] Stores the clip distance a. Gives the clip codes b, with this distance's bit set if it clips. */ \
    X(STORE_DISTANCE, 2, IR_EFFECT) \
    X(STORE_POSITION, 5, IR_ACTION) /* Stores x, y, z and w in clip space, and the clip codes so far. */ \
    X(STORE_VARYINGS, 4, IR_ACTION) /* [varyings] Stores four outputs in the shaded vertex. */ \
    /* The pixel's barycentric weights for the primitive's second and third corner, then its depth and 1/w. */ \
    X(WEIGHTS, 0, IR_TUPLE | IR_REPEATABLE) \
    X(VARYINGS, 2, IR_TUPLE | IR_REPEATABLE) /* [varyings] Four varyings, interpolated by the weights a and b. */ \
    X(CORNER, 0, IR_TUPLE | IR_REPEATABLE)   /* [varyings] Four varyings, as one corner of the primitive has them. */ \
    X(WEIGHTS_AT, 2, IR_TUPLE | IR_REPEATABLE) /* WEIGHTS, at a pixels right of and b below the pixel's centre. */ \
    X(PRIMITIVE_NUMBER, 0, IR_REPEATABLE)      /* The number of the pixel's primitive within its instance. */ \
    X(ROW, 0, IR_REPEATABLE) /* [row] A word that the renderer has prepared for each lane, such as its thread ID. */ \
    /* [shared] Up to four words of group-shared memory. See IR_SHARED_INDEX for the arguments. */ \
    X(SHARED_LOAD, 1, IR_TUPLE) X(SHARED_STORE, IR_VARIADIC, IR_ACTION) \
    X(TARGET_LOAD, 0, 0) X(TARGET_STORE, 1, IR_ACTION) /* [target] One word of the pixel in the render target. */ \
    X(UNPACK, 1, IR_REPEATABLE) /* [channel] Decodes one channel of the word a. */ \
    X(PACK, 2, IR_REPEATABLE)   /* [channel] Encodes a as one channel, and ORs that into the word b. */ \
    X(UNPACK_BYTES, 1, IR_TUPLE | IR_REPEATABLE) X(PACK_BYTES, 4, IR_REPEATABLE) /* Four 8-bit UNORM channels. */ \
    X(TARGET_LOAD_BYTES, 0, IR_TUPLE)             /* [target] TARGET_LOAD and UNPACK_BYTES in one. */ \
    X(TARGET_STORE_BYTES, IR_VARIADIC, IR_ACTION) /* [target] Blends, packs and stores: see IR_BYTES_VALUE. */ \
    X(FROM_SRGB, 1, IR_REPEATABLE) X(TO_SRGB, 1, IR_REPEATABLE) \
    X(COVER, 1, IR_ACTION)               /* Removes from the pixel's coverage the samples outside the mask a. */ \
    /* Runs the depth and stencil tests, with the depth a and the stencil reference b if those are given. */ \
    X(LATE_TEST, IR_VARIADIC, IR_ACTION)
/* clang-format on */

enum {
    IR_LAST_SHADER_OP = IR_SHADER_OP_COUNT - 1,
#define X(name, count, traits) IR_##name,
    IR_RENDERER_OPS(X)
#undef X
        IR_OP_COUNT
};

/* The arguments of STORE_POSITION that follow x, y, z and w. */
enum { IR_POSITION_CLIP_CODES = 4, IR_POSITION_ARGUMENTS };

/* The components of the system value IR_INPUT_COVERAGE. The second has the samples that the centroid is chosen from:
 * the covered ones, or in a helper pixel those of the sample mask. */
enum { IR_COVERED_SAMPLES, IR_CENTROID_SAMPLES };

/* The arguments of SHARED_STORE: the index of the first word, and up to four values. SHARED_LOAD takes the index. */
enum { IR_SHARED_INDEX, IR_SHARED_VALUE, IR_SHARED_ARGUMENTS = IR_SHARED_VALUE + 4 };

/* The arguments of TARGET_STORE_BYTES. Each byte becomes value * gain * source factor + target * target factor, where
 * an absent gain or source factor is 1. A source factor comes only with a target factor, and with factors every
 * argument is within [0, 1]. */
enum { IR_BYTES_VALUE, IR_BYTES_GAIN = 4, IR_BYTES_SOURCE_FACTOR = 8, IR_BYTES_TARGET_FACTOR, IR_BYTES_ARGUMENTS };

/* The same four words as IrImmediates, under the names that these operations give them. */
typedef union {
    struct {
        union {
            uint32_t clip_distance; /* The clip distance's number, from 0 to 7. */
            uint32_t row;           /* Which of the rows that kernels/scratch.h lists. */
        };
        uint32_t unused[3];
    };
    struct {
        uint32_t stream, offset; /* The offset is in bytes from the start of the vertex. */
        uint8_t ends[4];         /* For each word, how many bytes after `offset` its vertex element ends. */
        uint32_t unused;
    } fetch;
    struct {
        uint32_t offset; /* In bytes from the start of the shaded vertex. */
        union {
            uint32_t saturated; /* For VARYINGS: a bit for each of the four that is clamped to [0, 1]. */
            uint32_t corner;    /* For CORNER: 0, 1 or 2. */
        };
        uint32_t unused[2];
    } varyings;
    struct {
        uint32_t first_word;  /* Added to the index. */
        uint32_t word_stride; /* The distance in words from each component to the next. */
        uint32_t unused[2];
    } shared;
    struct {
        uint32_t plane;      /* The plane of the tile that holds this word of this sample. */
        uint32_t sample;     /* A store writes the pixels whose coverage has this sample. */
        uint32_t write_mask; /* The bits that a store may change. */
        uint32_t set_bits;   /* The bits that TARGET_STORE_BYTES sets, whatever its arguments. */
    } target;
    struct {
        uint32_t type;        /* ChannelType */
        uint32_t shift, bits; /* The channel's lowest bit in the word, and its width. */
        uint32_t unused;
    } channel;
    IrImmediates common;
} IrRendererImmediates;

static inline IrRendererImmediates ir_renderer_imm(const IrInstruction *instruction) {
    return (IrRendererImmediates){.common = instruction->imm};
}

/* The immediates for ir_emit, by name: IR_RENDERER_IMM(.fetch = {.stream = 0, .offset = 12}). */
#define IR_RENDERER_IMM(...) (&((const IrRendererImmediates){__VA_ARGS__}).common)
