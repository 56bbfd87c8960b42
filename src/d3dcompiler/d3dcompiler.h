/* What the calls of d3dcompiler share with each other and with `rhw fxc`. */
#pragma once
#define CONST_VTABLE
#include "base/log.h"
#include "base/text.h"
#include <d3d9.h>
#include <d3dcompiler.h>

enum { COMPILER_MAX_FILE_SIZE = 256 << 20 };

/* The DLL exports these, and the header lacks them. */
HRESULT WINAPI D3DAssemble(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                           ID3DInclude *include, UINT flags, ID3DBlob **code, ID3DBlob **messages);
HRESULT WINAPI D3DSetBlobPart(const void *bytes, SIZE_T size, D3D_BLOB_PART part, UINT flags, const void *data,
                              SIZE_T data_size, ID3DBlob **blob);

/* Frees the text, and gives its contents as a blob if `blob` is not null. A string's blob includes its null. */
HRESULT blob_from_text(Text *text, bool is_string, ID3DBlob **blob);
/* `found` gets the path as the file system spells it. */
HRESULT blob_read_file(const WCHAR *path, Text *found, Text *contents);

/* These return null, or what is wrong with the bytecode. */
const char *bytecode_list_tokens(const void *bytes, size_t size, Text *listing);
const char *bytecode_list_effect(const void *bytes, size_t size, Text *listing);
/* Of any shader or effect. The flags are D3D_DISASM_*. */
const char *bytecode_list(const void *bytes, size_t size, uint32_t flags, Text *listing);
/* Of any shader. The flags are D3DCOMPILER_STRIP_*. */
const char *bytecode_strip(const void *bytes, size_t size, uint32_t flags, Text *stripped);
