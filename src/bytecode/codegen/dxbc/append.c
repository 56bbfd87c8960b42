/* Appends instructions and declarations to the code that is being generated. */
#include "bytecode/codegen/dxbc/target.h"

void dxbc_emit(DxbcTarget *target, const DxbcInstruction *instruction) {
    Arena *arena = &target->codegen->arena;
    DxbcInstruction copy = *instruction;
    if (copy.operand_count)
        copy.operands = arena_duplicate(arena, copy.operands, copy.operand_count * sizeof *copy.operands);
    if (copy.word_count) copy.words = arena_duplicate(arena, copy.words, copy.word_count * sizeof *copy.words);
    ARENA_PUSH(&target->codegen->arena, target->code.instructions, copy);
}

void dxbc_declare(DxbcTarget *target, DxbcOpcode opcode, uint32_t control, const DxbcOperand *operand, uint32_t first,
                  uint32_t second, uint32_t third) {
    dxbc_emit(target, &(DxbcInstruction){.opcode = opcode,
                                         .control = (uint16_t)control,
                                         .operand_count = operand != NULL,
                                         .operands = operand,
                                         .word_count = (uint32_t)strlen(dxbc_ops[opcode].operands) - (operand != NULL),
                                         .words = (const uint32_t[]){first, second, third}});
}
