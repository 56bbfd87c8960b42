/* The expressions by which an effect of Direct3D 10 or 11 computes a state or an index from its variables.
 *
 * Their instructions are laid out as in bytecode/effect/expression.h, but work on untyped 32-bit words and include
 * integer operations. An expression is a DXBC container with three chunks: a constant table of the variables that it
 * reads, a count of literals and their words, and the code. */
#pragma once
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/effect/expression.h"

#define FX4_LITERALS_TAG DXBC_TAG('C', 'L', 'I', '4')
#define FX4_CODE_TAG DXBC_TAG('F', 'X', 'L', 'C')

/* The opcodes that fx_2_0 lacks. Their comparisons give all ones for true, where FX_LT and FX_GE give 1.0. */
/* clang-format off */
enum {
    FX_SQRT = 0x112, FX_INEG = 0x120, FX_NOT, FX_ITOF = 0x130, FX_UTOF, FX_FTOU = 0x133, FX_FTOB = 0x137, FX_ROUND,
    FX_FLOOR, FX_CEIL, FX_ILT = 0x210, FX_IGE, FX_IEQ, FX_INE, FX_UGE, FX_ULT, FX_IADD, FX_IMUL = 0x219, FX_UDIV, FX_UMOD,
    FX_IMIN = 0x21d, FX_IMAX, FX_UMIN, FX_UMAX, FX_AND = 0x230, FX_OR, FX_XOR = 0x233, FX_SHL, FX_ISHR, FX_USHR,
};
/* clang-format on */

/* An expression with the registers that it runs on. The caller fills FX_PARAMETERS as `variables` says, and finds the
 * result in the first four words of FX_FLOATS. */
typedef struct {
    FxExpression code;
    ConstantTable variables; /* Its names point into the bytes that were read. */
    uint32_t *banks[FX_BANKS];
} Fx4Expression;

/* Returns null, or a message that says why the bytes are not an expression. The arena must have its escape set. */
const char *fx4_expression_read(const void *bytes, size_t size, Arena *arena, Fx4Expression *expression);
void fx4_expression_run(const Fx4Expression *expression);
/* For listings. The opcode must be one that fx4_expression_read has accepted. */
const char *fx4_opcode_name(uint32_t opcode);
static inline bool fx4_takes_integers(uint32_t opcode) {
    return (opcode >= FX_INEG && opcode <= FX_UTOF) || (opcode >= FX_ILT && opcode <= FX_USHR);
}

/* Truncates a float to 32 bits that are right for both an int and a uint. A value that fits neither gives the bits of
 * INT32_MIN, as an x86 processor does. */
static inline uint32_t fx4_integer_of_float(float value) {
    return value >= -0x1p31f && value < 0x1p32f ? (uint32_t)(int64_t)value : 0x80000000;
}
