/* The small programs that run on the CPU: a state's expression, a shader's preshader, a texture shader.
 *
 * One is a version token, comment tokens as in a shader, and the end token. A shader holds its preshader in a PRES
 * comment. The comments are CTAB, for the parameters that are read; CLIT, a count and that many doubles; and FXLC, a
 * count and that many instructions. An instruction is
 *     FX_SCALAR | opcode << 20 | components,  count of sources,  sources...,  destination
 * and an operand is  0, bank, offset  or, when indexed,  1, the index's bank and offset, bank, offset.
 * Offsets count components, four to a register; an index counts registers. A state's value, or a
 * texel's colour, is left at FX_FLOATS 0. */
#pragma once
#include "base/arena.h"
#include "base/text.h"

#define FX_EXPRESSION_TOKEN 0x46580200u
#define FX_TEXTURE_SHADER_TOKEN 0x54580100u
#define FX_PRESHADER_TAG 0x53455250u /* "PRES" */
#define FX_SCALAR 0x80000000u        /* The first source's one component is used for all. */

typedef enum {
    FX_LITERALS = 1,
    FX_PARAMETERS,
    FX_INPUTS,
    FX_FLOATS,
    FX_BOOLS,
    FX_INTS,
    FX_TEMPORARIES,
    FX_BANKS
} FxBank;

/* The top digit is the count of sources, but FX_DOT has two vectors and FX_NOISE one, and their _SCALARS forms
 * have a source for each component of those. */
typedef enum {
    FX_MOV = 0x100,
    FX_NEG,
    FX_RCP = 0x103,
    FX_FRC,
    FX_EXP, /* Base 2, like FX_LOG. */
    FX_LOG,
    FX_RSQ,
    FX_SIN,
    FX_COS,
    FX_ASIN,
    FX_ACOS,
    FX_ATAN,
    FX_MIN = 0x200,
    FX_MAX,
    FX_LT,
    FX_GE,
    FX_ADD,
    FX_MUL,
    FX_ATAN2,
    FX_DIV = 0x208,
    FX_CMP = 0x300, /* a >= 0 ? b : c */
    FX_MOVC,        /* a ? b : c */
    FX_DOT = 0x500,
    FX_NOISE = 0x502,
    FX_DOT_SCALARS = 0x70e,
    FX_NOISE_SCALARS = 0x711,
} FxOpcode;

/* Where a texture shader finds the texel's centre and its size, in FX_INPUTS. */
enum { FX_INPUT_POSITION = 0, FX_INPUT_SIZE = 4, FX_INPUT_COMPONENTS = 8 };

enum { FX_MAX_SOURCES = 8, FX_MAX_OFFSET = 1 << 16 };

typedef struct {
    uint32_t bank, offset;
    uint32_t index_bank, index_offset; /* The bank is 0 if there is no index. */
} FxOperand;

typedef struct {
    uint16_t opcode;
    uint8_t components, source_count;
    bool scalar;
    FxOperand destination, *sources;
} FxInstruction;

typedef struct {
    FxInstruction *code;
    uint32_t count;
    double *literals;
    uint32_t
        sizes[FX_BANKS]; /* How many components of each bank it names. The caller may raise that of FX_PARAMETERS. */
} FxExpression;

/* The contents, after the tag, of one of the comments that follow the version token. Null if there is none. */
const uint32_t *fx_find_section(const uint32_t *tokens, size_t count, uint32_t tag, size_t *size);
/* Null, or why the tokens are no expression. The arena must have its escape set. */
const char *fx_expression_read(const uint32_t *tokens, size_t count, Arena *arena, FxExpression *expression);
/* Each bank but FX_LITERALS is an array of at least its size: of floats, of doubles for FX_TEMPORARIES, or of 32-bit
 * integers for FX_INTS and FX_BOOLS. */
void fx_expression_run(const FxExpression *expression, void *const banks[FX_BANKS]);

/* list.c: adds the listing, with the constant table. Null, or why the tokens are no expression. */
const char *fx_expression_list(const uint32_t *tokens, size_t count, Text *listing);

/* What the two ways to run an expression share. An instruction that gives one number from whole vectors is computed as
 * its _SCALARS form, with the components of each source in turn for its values. */
static inline bool fx_takes_vectors(const FxInstruction *instruction) {
    return instruction->opcode == FX_DOT || instruction->opcode == FX_NOISE;
}
static inline uint32_t fx_result_components(const FxInstruction *instruction) {
    return fx_takes_vectors(instruction) ? 1 : instruction->components;
}
static inline uint32_t fx_value_count(const FxInstruction *instruction) {
    return instruction->source_count * (fx_takes_vectors(instruction) ? instruction->components : 1u);
}

/* Where one of the values that make a component of the result is. */
static inline FxOperand fx_value_operand(const FxInstruction *instruction, uint32_t component, uint32_t value) {
    if (fx_takes_vectors(instruction)) {
        component = value % instruction->components;
        value /= instruction->components;
    }
    FxOperand operand = instruction->sources[value];
    if (value || !instruction->scalar) operand.offset += component;
    return operand;
}

double fx_compute(FxOpcode opcode, const double *values, uint32_t count);
/* The component that an indexed operand names. At or past the bank's size, it reads as 0. */
uint32_t fx_indexed_offset(const FxExpression *expression, FxOperand operand, double index);
/* noise.c: at each of `count` points. */
void fx_noise(double *results, const double *xs, const double *ys, const double *zs, size_t count);
