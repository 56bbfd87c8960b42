/* Direct3D 10's own functions for compiling and reflecting shaders. They are the earliest form of d3dcompiler's, and
 * behave as d3dcompiler_33.dll does. */
#include "d3dcompiler/reflect.h"
#include "hlsl/hlsl.h"
#include <d3d10_1.h>

enum { COMPILER_VERSION = 33 };

/* That compiler accepts the old HLSL by default, in which a shader may write to its uniforms. */
static UINT with_old_language(UINT flags) {
    return flags & D3DCOMPILE_ENABLE_STRICTNESS ? flags : flags | D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY;
}

HRESULT WINAPI D3D10CompileShader(const char *text, SIZE_T size, const char *name, const D3D10_SHADER_MACRO *macros,
                                  ID3D10Include *include, const char *entry, const char *profile, UINT flags,
                                  ID3D10Blob **code, ID3D10Blob **messages) {
    return D3DCompile(text, size, name, macros, include, entry, profile, with_old_language(flags), 0, code, messages);
}

HRESULT WINAPI D3D10CompileEffectFromMemory(void *text, SIZE_T size, const char *name, const D3D10_SHADER_MACRO *macros,
                                            ID3D10Include *include, UINT flags, UINT effect_flags, ID3D10Blob **code,
                                            ID3D10Blob **messages) {
    return D3DCompile(text, size, name, macros, include, NULL, "fx_4_0", with_old_language(flags),
                      effect_flags | HLSL_EFFECT_EMPTY_BUFFERS, code, messages);
}

HRESULT WINAPI D3D10PreprocessShader(const char *text, SIZE_T size, const char *name, const D3D10_SHADER_MACRO *macros,
                                     ID3D10Include *include, ID3D10Blob **output, ID3D10Blob **messages) {
    return D3DPreprocess(text, size, name, macros, include, output, messages);
}

HRESULT WINAPI D3D10DisassembleShader(const void *code, SIZE_T size, BOOL has_colors, const char *comments,
                                      ID3D10Blob **listing) {
    return D3DDisassemble(code, size, has_colors ? D3D_DISASM_ENABLE_COLOR_CODE : 0, comments, listing);
}

HRESULT WINAPI D3D10ReflectShader(const void *code, SIZE_T size, ID3D10ShaderReflection **reflection) {
    return rhw_reflect(COMPILER_VERSION, code, size, &IID_ID3D10ShaderReflection, (void **)reflection);
}

HRESULT WINAPI D3D10CreateBlob(SIZE_T size, ID3D10Blob **blob) { return D3DCreateBlob(size, blob); }

HRESULT WINAPI D3D10GetInputSignatureBlob(const void *code, SIZE_T size, ID3D10Blob **blob) {
    return D3DGetInputSignatureBlob(code, size, blob);
}

HRESULT WINAPI D3D10GetOutputSignatureBlob(const void *code, SIZE_T size, ID3D10Blob **blob) {
    return D3DGetOutputSignatureBlob(code, size, blob);
}

HRESULT WINAPI D3D10GetInputAndOutputSignatureBlob(const void *code, SIZE_T size, ID3D10Blob **blob) {
    return D3DGetInputAndOutputSignatureBlob(code, size, blob);
}

HRESULT WINAPI D3D10GetShaderDebugInfo(const void *code, SIZE_T size, ID3D10Blob **blob) {
    return D3DGetDebugInfo(code, size, blob);
}

/* These name shader model 4.0 whatever the device, as on Windows. */
const char *WINAPI D3D10GetVertexShaderProfile(IGNORED ID3D10Device *device) { return "vs_4_0"; }
const char *WINAPI D3D10GetGeometryShaderProfile(IGNORED ID3D10Device *device) { return "gs_4_0"; }
const char *WINAPI D3D10GetPixelShaderProfile(IGNORED ID3D10Device *device) { return "ps_4_0"; }
