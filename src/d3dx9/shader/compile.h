/* Translates between D3DX's arguments and results and the HLSL compiler's, for both shaders and effects. */
#pragma once
#include "d3dx9/source.h"
#include "hlsl/hlsl.h"

HlslSource d3dx_compile_source(const Source *source, const D3DXMACRO *macros, ID3DXInclude *include);
/* Copies the compiler's messages to a buffer for the program, frees them, and returns `status` as an HRESULT. That is
 * `refusal` if the source had an error. */
HRESULT d3dx_compile_report(StatusCode status, Text *messages, ID3DXBuffer **errors, HRESULT refusal);
uint32_t d3dx_compile_flags(DWORD d3dx_flags);
HRESULT d3dx_compile_shader(HlslSource source, const char *entry, const char *profile, DWORD flags,
                            ID3DXBuffer **shader, ID3DXBuffer **errors, ID3DXConstantTable **table);

#define IN_MEMORY(data, length) (&(Source){.bytes = (data), .size = (length)})

/* The two parameters that every call which takes source text has. */
#define TEXT_OPTIONS const D3DXMACRO *macros, ID3DXInclude *include
