/* The algebra that the builder applies to each new instruction. Only the builder uses this header. */
#pragma once
#include "ir/builder.h"

/* Returns a simpler value that equals an arithmetic instruction. If there is none it returns 0, and may have put the
 * instruction's arguments and flags in canonical form. */
IrValue ir_simplify(IrBuilder *builder, IrInstruction *instruction);
/* The IrRange flags that follow from an instruction's operation and the ranges of its arguments. */
uint8_t ir_find_range(const IrProgram *program, const IrInstruction *instruction);
/* Whether a * b could be 0 times an infinity or a NaN, which is the only case in which IR_ZERO_WINS matters. */
bool ir_product_can_be_special(const IrProgram *program, IrValue a, IrValue b);
