/* The undocumented IDirect3DShaderValidator9. Microsoft's D3DX and some games feed it a shader one instruction at a
 * time, and react to the numbers of its messages. rhw's validator checks each instruction on its own. */
#pragma once
#include "d3d9/object.h"

typedef HRESULT WINAPI Listener(const char *file, int line, DWORD_PTR severity, DWORD_PTR number, const char *message,
                                void *context);

typedef struct Validator Validator;
typedef struct {
    HRESULT(WINAPI *QueryInterface)(Validator *self, REFIID iid, void **result);
    ULONG(WINAPI *AddRef)(Validator *self);
    ULONG(WINAPI *Release)(Validator *self);
    HRESULT(WINAPI *Begin)(Validator *self, Listener *listener, void *context, DWORD_PTR flags);
    HRESULT(WINAPI *Instruction)(Validator *self, const char *file, int line, const DWORD *tokens, UINT count);
    HRESULT(WINAPI *End)(Validator *self);
} ValidatorMethods;

/* Returns null when memory runs out. Like any COM object, a validator starts with a pointer to its vtable. */
Validator *WINAPI Direct3DShaderValidatorCreate9(void);
