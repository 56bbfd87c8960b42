/* D3DX's way into the HLSL compiler. */
#pragma once
#include "d3dx9/source.h"
#include "hlsl/hlsl.h"

HlslSource d3dx_compile_source(const Source *source, const D3DXMACRO *macros, ID3DXInclude *include);
/* Hands the messages over and frees them. Gives `refusal` if the source was at fault. */
HRESULT d3dx_compile_report(StatusCode status, Text *messages, ID3DXBuffer **errors, HRESULT refusal);
uint32_t d3dx_compile_flags(DWORD d3dx_flags);
HRESULT d3dx_compile_shader(HlslSource source, const char *entry, const char *profile, DWORD flags,
                            ID3DXBuffer **shader, ID3DXBuffer **errors, ID3DXConstantTable **table);

#define IN_MEMORY(data, length) (&(Source){.bytes = (data), .size = (length)})
#define TEXT_OPTIONS const D3DXMACRO *macros, ID3DXInclude *include
