/* Disassembles a DXBC shader in the form of fxc's listings: its buffers, bindings and signatures as comments, and then
 * its instructions. */
#pragma once
#include "bytecode/debug_info.h"
#include "bytecode/dxbc/dxbc.h"

/* Lists a whole shader. The flags are D3D_DISASM_*. */
Status dxbc_list(const void *bytes, size_t size, uint32_t flags, Text *text);
/* Lists only the code, from the profile's name to the last instruction. */
void dxbc_list_code(const DxbcCode *code, const DebugInfo *debug, uint32_t flags, Text *text);
/* These list one instruction, and the register that an operand names, without its components and modifiers. */
void dxbc_list_instruction(const DxbcInstruction *instruction, uint32_t flags, Text *text);
void dxbc_list_register(const DxbcOperand *operand, Text *text);
/* Returns a D3D_RESOURCE_RETURN_TYPE's name in listings, such as "float". */
const char *dxbc_return_type_name(uint32_t type);
