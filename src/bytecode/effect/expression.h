/* The small programs that run on the CPU: a state's expression, a shader's preshader, a texture shader.
 *
 * One is a version token, comment tokens as in a shader, and the end token. A shader holds its preshader in a PRES
 * comment. The comments are CTAB, for the parameters that are read; CLIT, a count and that many doubles; and FXLC, a
 * count and that many instructions. An instruction is
 *     FX_SCALAR | opcode << 20 | components,  count of sources,  sources...,  destination
 * and an operand is  0, bank, offset  or, when indexed,  1, the index's bank and offset, bank, offset.
 * Offsets count components, four to a register; an index counts registers. A state's value is left at FX_FLOATS 0. */
#pragma once
#include "base/arena.h"

#define FX_EXPRESSION_TOKEN 0x46580200u
#define FX_TEXTURE_SHADER_TOKEN 0x54580100u
#define FX_SCALAR 0x80000000u /* The first source's one component is used for all. */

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

/* The top digit is the count of sources, but FX_DOT has two, and FX_DOT_SCALARS six or eight. */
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
    FX_DOT_SCALARS = 0x70e,
} FxOpcode;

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

static inline uint32_t fx_result_components(const FxInstruction *instruction) {
    return instruction->opcode == FX_DOT ? 1 : instruction->components;
}
