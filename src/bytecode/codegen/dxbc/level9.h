/* The companion of a level_9 shader: the same program in shader model 2, stored in the Aon9 chunk, which the runtime
 * hands to old hardware. */
#pragma once
#include "bytecode/codegen/dxbc/target.h"
#include "ir/builder.h"

/* Writes the Aon9 chunk, or fails with a jump before it has written anything. It rewrites the shader's IR program,
 * which is of no further use. */
void level9_generate(DxbcTarget *target, Text *chunk);

/* Turns a constant of unknown type into a float. Bits that are small as an integer would be a denormal or a NaN as a
 * float, so they are taken to be that integer. */
static inline uint32_t level9_float_bits(uint32_t bits) {
    enum { LARGEST = 1 << 22 };
    return bits + LARGEST < 2 * LARGEST ? bits_of_float((float)(int32_t)bits) : bits;
}

/* Prepares a program for level9_replace_integers, or refuses it for using bitwise operations. */
void level9_mark_booleans(Codegen *codegen, IrProgram *program);
/* An IrReplace that turns integer operations into float ones. The index of a UNIFORM_AT is then a float, which the
 * caller must convert. */
bool level9_replace_integers(IrBuilder *builder, const IrInstruction *instruction, IrValue *value);
