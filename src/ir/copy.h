/* The state of a copy of one program into a builder. append.c makes the copy, and unroll.c steers it through loops.
 * Only those two use this header. */
#pragma once
#include "ir/builder.h"

typedef struct {
    IrBuilder *builder;
    const IrProgram *source;
    IrValue *copies;           /* By value of the source: the value that stands for it in the builder. */
    IrVariable first_variable; /* What the source's variable 0 has become. */
    uint32_t first_array;      /* What the source's array 0 has become. */
    /* For each open IF of the source: whether its condition was constant, so that the copy has only the side that runs,
     * with no IF. */
    bool is_folded[IR_MAX_NESTING + 1];
    uint32_t if_depth;
} IrCopy;

/* A hook that may take over a control-flow instruction of the source, which stands at `at`. It returns the instruction
 * at which the copy goes on, which may be an earlier one, or 0 to have this instruction copied as usual. */
typedef IrValue IrSteer(void *context, IrCopy *copy, IrValue at, const IrInstruction *instruction);

/* Copies a program as ir_append does, with an IrSteer hook as well. Either hook may be null. */
void ir_copy(IrBuilder *builder, const IrProgram *source, IrReplace *replace, IrSteer *steer, void *context);
/* Ends the builder, and gives its code to `program` in exchange for the old. After a failure it changes nothing and
 * returns false. */
bool ir_take_code(IrProgram *program, IrBuilder *builder);
