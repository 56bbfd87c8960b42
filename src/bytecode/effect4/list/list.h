/* Disassembles an fx_4_0, fx_4_1 or fx_5_0 effect in the form of fxc's listings, which is near to that of its source.
 */
#pragma once
#include "base/text.h"

/* Whether bytes claim to be such an effect: bare, or as the FX10 chunk of a container. */
bool fx4_is_effect(const void *bytes, size_t size);
/* Appends the listing. The flags are D3D_DISASM_*, for the shaders. Returns null, or a message that says what is wrong
 * with the effect. */
const char *fx4_list(const void *bytes, size_t size, uint32_t flags, Text *listing);
