/* D3DX and the compiler have a DLL for each release of the SDK, and a program imports the one that it was built with.
 * The older ones are a few kilobytes each here: they forward their exports to the newest, except for the calls in this
 * folder, which differ between versions. cmake/versions.cmake says which version exports what. */
#pragma once
#define CONST_VTABLE
#include <windows.h>
#include <d3dcompiler.h>

/* The number in this DLL's name. The build defines it for each. */
extern const UINT dll_version;

/* Removes the brackets from a list that was passed to a macro as one argument. */
#define UNPACK(...) __VA_ARGS__

/* Versions up to 36 by default accept the old HLSL, in which a shader may write to its uniforms. */
static inline UINT with_old_language(UINT flags) {
    return flags & D3DCOMPILE_ENABLE_STRICTNESS ? flags : flags | D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY;
}
