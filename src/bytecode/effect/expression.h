/* Expressions: the small programs of an effect that run on the CPU. One computes a state's value, or a shader's
 * constants before the shader runs (a preshader), or a texel's colour (a texture shader).
 *
 * An expression is a version token, comment tokens as in a shader, and the end token. A shader holds its preshader in a
 * PRES comment. An expression has three comments:
 * - CTAB is a constant table of the parameters that it reads.
 * - CLIT is a count and that many literals, as doubles.
 * - FXLC is a count and that many instructions.
 *
 * An instruction is the word `FX_SCALAR | opcode << 20 | components`, the count of sources, the sources, and the
 * destination. An operand is the words 0, bank and offset. An indexed operand is instead 1, the bank and the offset of
 * the index, and then its own bank and offset. Offsets count components, four to a register, but an index counts
 * registers. A state's value or a texel's colour is left at offset 0 of FX_FLOATS. */
#pragma once
#include "base/arena.h"
#include "base/text.h"

#define FX_EXPRESSION_TOKEN 0x46580200u
#define FX_PRESHADER_TOKEN 0x46580201u /* The expression inside a shader. */
#define FX_TEXTURE_SHADER_TOKEN 0x54580100u
#define FX_PRESHADER_TAG 0x53455250u /* "PRES" */
#define FX_SCALAR 0x80000000u        /* The first source's one component is used for all. */

/* The register files. FX_FLOATS, FX_BOOLS and FX_INTS hold the results. */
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

/* An opcode's top hexadecimal digit is its count of sources, up to FX_MOVC. FX_DOT takes two vectors and FX_NOISE takes
 * one. Their _SCALARS forms take each component of those vectors as a separate source. */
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
    /* How many components of each bank the code uses. The caller may raise the size of FX_PARAMETERS. */
    uint32_t sizes[FX_BANKS];
} FxExpression;

/* Returns the contents, after the tag, of the comment that has this tag among those that follow the version token, or
 * null if there is none. */
const uint32_t *fx_find_section(const uint32_t *tokens, size_t count, uint32_t tag, size_t *size);
/* Decodes an expression. Returns null, or a message that says why the tokens are not an expression. The arena must have
 * its escape set. */
const char *fx_expression_read(const uint32_t *tokens, size_t count, Arena *arena, FxExpression *expression);
/* Whether an opcode exists and takes this many sources. */
typedef bool FxOpcodeCheck(uint32_t opcode, uint32_t sources);
FxOpcodeCheck fx_has_source_count;
/* Decodes the contents of FXLC alone, for an expression whose count of literals is set. */
const char *fx_read_code(const uint32_t *words, size_t count, FxOpcodeCheck *is_known, Arena *arena,
                         FxExpression *expression);
/* Runs an expression once. Each bank except FX_LITERALS must be an array of at least its size. FX_TEMPORARIES holds
 * doubles, FX_INTS and FX_BOOLS hold 32-bit integers, and the others hold floats. */
void fx_expression_run(const FxExpression *expression, void *const banks[FX_BANKS]);

const char *fx_opcode_name(FxOpcode opcode);
/* Disassembles an expression, with its constant table. Returns null, or a message that says why it cannot. */
const char *fx_expression_list(const uint32_t *tokens, size_t count, Text *listing);

/* Whether an instruction takes whole vectors. fx_expression_run and fx_batch_run compute each component of a result
 * from a list of values. That list has one value from each source or, for FX_DOT and FX_NOISE, every component of each
 * source in turn. */
static inline bool fx_takes_vectors(const FxInstruction *instruction) {
    return instruction->opcode == FX_DOT || instruction->opcode == FX_NOISE;
}
static inline uint32_t fx_result_components(const FxInstruction *instruction) {
    return fx_takes_vectors(instruction) ? 1 : instruction->components;
}
static inline uint32_t fx_value_count(const FxInstruction *instruction) {
    return instruction->source_count * (fx_takes_vectors(instruction) ? instruction->components : 1u);
}

/* Returns the operand that holds entry `value` of the list of values from which one component of the result is computed
 * (see fx_takes_vectors). */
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
/* The offset that an indexed operand reads. If it is at or past the bank's size, the value is 0. */
uint32_t fx_indexed_offset(const FxExpression *expression, FxOperand operand, double index);
/* Computes HLSL's noise() at each of `count` points. */
void fx_noise(double *results, const double *xs, const double *ys, const double *zs, size_t count);
