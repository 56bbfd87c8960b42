/* The builder's algebra. */
#pragma once
#include "ir/builder.h"

/* Gives a simpler value that equals an arithmetic instruction, or 0 after perhaps tidying the instruction itself. */
IrValue ir_simplify(IrBuilder *builder, IrInstruction *instruction);
/* IrRange */
uint8_t ir_find_range(const IrProgram *program, const IrInstruction *instruction);
/* Whether a product of the two could ever be 0 times infinity or NaN. */
bool ir_product_can_be_special(const IrProgram *program, IrValue a, IrValue b);
