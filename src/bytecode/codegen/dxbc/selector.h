/* What the files of instruction selection for shader models 4 and 5 share. */
#pragma once
#include "bytecode/codegen/common/select.h"
#include "bytecode/codegen/dxbc/target.h"

typedef struct {
    DxbcTarget *target;
    bool is_patch_program;
    uint8_t opcodes[IR_SHADER_OP_COUNT]; /* By IrOp: one more than the DXBC opcode that does the same, or 0. */
    MirOperand texel;                    /* The last register that was fetched from a texture buffer. */
    uint32_t texel_key[4];

    struct CaseGroup **groups; /* By the value of an IF or END_IF: the switch or fcall that it is a case of, or null. */
} DxbcSelectContext;

/* Adds an operation, as select_operation does, after checking that the profile has its opcode. If it accesses a
 * resource, it gets the indices that an INDEXED gives the current instruction. */
MirOperand dxbc_add_operation(Selector *selector, MirOperation *operation, uint32_t mask);

/* select_cases.c */
/* Selects an IF or an END_IF as part of a switch or an fcall, or returns false if it is neither. */
bool dxbc_select_case(Selector *selector, const IrInstruction *instruction);
/* Returns the operand for a UNIFORM or a UNIFORM_AT of SHADER_THIS or SHADER_CLASSES. */
MirOperand dxbc_select_slot(Selector *selector, const IrInstruction *read);
