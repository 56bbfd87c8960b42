/* The undocumented IDirect3DShaderValidator9. Microsoft's D3DX and some games feed it a shader one instruction at a
 * time, and react to the numbers of its messages. rhw's validator checks each instruction on its own. */
#pragma once
#include "d3d9/object.h"

typedef HRESULT WINAPI ValidatorListener(const char *file, int line, DWORD_PTR severity, DWORD_PTR number,
                                         const char *message, void *context);

typedef struct ShaderValidator ShaderValidator;
typedef struct {
    HRESULT(WINAPI *QueryInterface)(ShaderValidator *self, REFIID iid, void **result);
    ULONG(WINAPI *AddRef)(ShaderValidator *self);
    ULONG(WINAPI *Release)(ShaderValidator *self);
    HRESULT(WINAPI *Begin)(ShaderValidator *self, ValidatorListener *listener, void *context, DWORD_PTR flags);
    HRESULT(WINAPI *Instruction)(ShaderValidator *self, const char *file, int line, const DWORD *tokens, UINT count);
    HRESULT(WINAPI *End)(ShaderValidator *self);
} ValidatorMethods;

/* Creates a validator, or returns null when memory runs out. Like any COM object, it starts with a pointer to its
 * vtable. */
ShaderValidator *WINAPI Direct3DShaderValidatorCreate9(void);
