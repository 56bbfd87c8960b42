/* Lists a DXBC shader as fxc does: buffers, bindings and signatures as comments, and then the instructions. */
#pragma once
#include "bytecode/dxbc/dxbc.h"

/* The flags are D3D_DISASM_*. */
Status dxbc_list(const void *bytes, size_t size, uint32_t flags, Text *text);
/* From the profile's name to the last instruction. */
void dxbc_list_code(const DxbcCode *code, uint32_t flags, Text *text);
/* As in "float4 name[2];". For a struct, from its closing brace on. */
void dxbc_list_declarator(const char *name, const ShaderType *type, Text *text);
/* "float" for D3D_RETURN_TYPE_FLOAT. */
const char *dxbc_return_type_name(uint32_t type);

/* The name for a value that may have none. */
#define DXBC_NAME_IN(names, value) ((value) < COUNT_OF(names) && (names)[value] ? (names)[value] : "undefined")
