/* Lists a DXBC shader as fxc does: buffers, bindings and signatures as comments, and then the instructions. */
#pragma once
#include "base/text.h"

/* Null, or what is wrong with the shader. The flags are D3D_DISASM_*. */
const char *dxbc_list(const void *bytes, size_t size, uint32_t flags, Text *text);
