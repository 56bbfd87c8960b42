/* Assembles shaders that need no preprocessor. */
#include "bytecode/sm1/sm1.h"
#include "d3dx9/d3dx.h"

HRESULT WINAPI D3DXAssembleShader(const char *text, UINT size, const D3DXMACRO *macros, ID3DXInclude *include,
                                  DWORD flags, ID3DXBuffer **result, ID3DXBuffer **errors) {
    (void)flags;
    if (errors) *errors = NULL;
    if (macros || include) return NOT_IMPLEMENTED("D3DXAssembleShader's preprocessor");
    Sm1Shader shader;
    Text error = {0}, bytes = {0};
    bool assembled = sm1_assemble(text, size, "memory", &shader, &error);
    if (assembled)
        sm1_write(&shader, NULL, 0, &bytes);
    else
        d3dx_buffer_of(text_string(&error), error.length + 1, errors);
    HRESULT status =
        assembled ? d3dx_buffer_of(bytes.characters, bytes.length, result) : INVALID_DATA("%s", text_string(&error));
    sm1_free(&shader);
    text_free(&error);
    text_free(&bytes);
    return status;
}
