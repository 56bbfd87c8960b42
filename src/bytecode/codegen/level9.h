/* The second half of a level_9 shader: the same program in shader model 2, which the runtime hands to old hardware. */
#pragma once
#include "bytecode/codegen/dxbc_target.h"
#include "ir/builder.h"

/* Writes the Aon9 chunk, or nothing if it fails. It uses up the shader's program. */
void level9_generate(DxbcTarget *target, Text *chunk);

/* Bits that are near 0 as an integer make no ordinary float, and so are taken for that integer. */
static inline uint32_t level9_float_bits(uint32_t bits) {
    enum { LARGEST = 1 << 22 };
    return bits + LARGEST < 2 * LARGEST ? bits_of_float((float)(int32_t)bits) : bits;
}

/* Prepares a program for the replacement below, or refuses it. */
void level9_mark_truths(Job *job, IrProgram *program);
/* As an IrReplace. It leaves the index of a UNIFORM_AT, now a float, to the caller. */
bool level9_replace_integers(IrBuilder *builder, const IrInstruction *instruction, IrValue *value);
