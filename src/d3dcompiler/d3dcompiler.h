/* Helpers that the files of d3dcompiler share with each other, with D3DX and with `rhw fxc`: making blobs, and listing
 * or stripping bytecode of any shader model. */
#pragma once
#define CONST_VTABLE
#include "base/log.h"
#include "base/text.h"
#include <d3d9.h>
#include <d3dcompiler.h>

enum { COMPILER_MAX_FILE_SIZE = 256 << 20 };

/* D3D_BLOB_ROOT_SIGNATURE, which mingw-w64's headers lack. */
#define BLOB_ROOT_SIGNATURE ((D3D_BLOB_PART)11)

/* An ID3D10Effect of rhw's answers to this IID with a blob of its binary. So d3dcompiler can list it without needing
 * d3d10. */
#define IID_RHW_EFFECT_BINARY \
    ((const IID){0x5c0f1d7e, 0x83b2, 0x4a6d, {0x9e, 0x41, 0x27, 0xd8, 0x6b, 0xf3, 0x0a, 0x95}})

/* Microsoft's DLL exports these functions, but mingw-w64's d3dcompiler.h does not declare them. */
HRESULT WINAPI D3DAssemble(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                           ID3DInclude *include, UINT flags, ID3DBlob **code, ID3DBlob **messages);
HRESULT WINAPI D3DSetBlobPart(const void *bytes, SIZE_T size, D3D_BLOB_PART part, UINT flags, const void *data,
                              SIZE_T data_size, ID3DBlob **blob);

/* Copies the text to a new blob, if `blob` is not null, and frees the text. With `is_string` the blob ends in a null
 * character. */
HRESULT blob_from_text(Text *text, bool is_string, ID3DBlob **blob);
/* Reads a file whose path may be in any letter case. `found` gets the path as the file system spells it. */
HRESULT blob_read_file(const WCHAR *path, Text *found, Text *contents);

/* The bytecode_* functions append to their last argument. They return null, or a message that says what is wrong with
 * the bytecode. When memory runs out they set the text's `failed`. */

/* Disassembles a shader of model 1 to 3. */
const char *bytecode_list_tokens(const void *bytes, size_t size, Text *listing);
/* Disassembles an fx_2_0 effect. */
const char *bytecode_list_effect(const void *bytes, size_t size, Text *listing);
/* Disassembles any shader or effect. The flags are D3D_DISASM_*. */
const char *bytecode_list(const void *bytes, size_t size, uint32_t flags, Text *listing);
/* Copies a shader without the DXBC chunks that the D3DCOMPILER_STRIP_* flags name. A shader of model 1 to 3 loses all
 * its comment tokens, whatever the flags. */
const char *bytecode_strip(const void *bytes, size_t size, uint32_t flags, Text *stripped);
