/* ID3DXTextureShader. Most of its methods are those of a constant table, without the device. */
#include "d3dx9/shader/texture_shader.h"
#include "d3dx9/shader/registers.h"

static void destroy(TextureShader *shader) {
    RELEASE(shader->function);
    RELEASE(shader->table);
    arena_free(&shader->arena);
    memory_free(shader);
}

DEFINE_UNKNOWN(shader, ID3DXTextureShader, TextureShader, destroy, &IID_ID3DXTextureShader)

static HRESULT share(const char *method, ID3DXBuffer *buffer, ID3DXBuffer **result) {
    if (!result) return INVALID_CALL("ID3DXTextureShader::%s: the pointer for the buffer is null", method);
    RETAIN(buffer);
    *result = buffer;
    return D3D_OK;
}

static HRESULT WINAPI get_function(ID3DXTextureShader *self, ID3DXBuffer **function) {
    return share("GetFunction", ((TextureShader *)self)->function, function);
}

static HRESULT WINAPI get_constant_buffer(ID3DXTextureShader *self, ID3DXBuffer **registers) {
    return share("GetConstantBuffer", ((TextureShader *)self)->registers, registers);
}

static ID3DXConstantTable *table_of(ID3DXTextureShader *self) { return ((TextureShader *)self)->table; }

static HRESULT WINAPI get_desc(ID3DXTextureShader *self, D3DXCONSTANTTABLE_DESC *desc) {
    return CALL(table_of(self), GetDesc, desc);
}

static HRESULT WINAPI get_constant_desc(ID3DXTextureShader *self, D3DXHANDLE constant, D3DXCONSTANT_DESC *desc,
                                        UINT *count) {
    return CALL(table_of(self), GetConstantDesc, constant, desc, count);
}

static D3DXHANDLE WINAPI get_constant(ID3DXTextureShader *self, D3DXHANDLE parent, UINT index) {
    return CALL(table_of(self), GetConstant, parent, index);
}

static D3DXHANDLE WINAPI get_by_name(ID3DXTextureShader *self, D3DXHANDLE parent, const char *name) {
    return CALL(table_of(self), GetConstantByName, parent, name);
}

static D3DXHANDLE WINAPI get_element(ID3DXTextureShader *self, D3DXHANDLE array, UINT index) {
    return CALL(table_of(self), GetConstantElement, array, index);
}

static HRESULT WINAPI set_defaults(ID3DXTextureShader *self) { return CALL(table_of(self), SetDefaults, NULL); }

/* The Set methods that are forwarded to the constant table, each with the type of its value. Those in ARRAY_SETTERS
 * also take a count. */
#define SINGLE_SETTERS(X) \
    X(SetBool, BOOL) \
    X(SetInt, INT) \
    X(SetFloat, float) \
    X(SetVector, const D3DXVECTOR4 *) \
    X(SetMatrix, const D3DXMATRIX *) \
    X(SetMatrixTranspose, const D3DXMATRIX *)
#define ARRAY_SETTERS(X) \
    X(SetValue, const void *) \
    X(SetBoolArray, const BOOL *) \
    X(SetIntArray, const INT *) \
    X(SetFloatArray, const float *) \
    X(SetVectorArray, const D3DXVECTOR4 *) \
    X(SetMatrixArray, const D3DXMATRIX *) \
    X(SetMatrixPointerArray, const D3DXMATRIX **) \
    X(SetMatrixTransposeArray, const D3DXMATRIX *) \
    X(SetMatrixTransposePointerArray, const D3DXMATRIX **)

#define DEFINE_SINGLE_SETTER(Method, Type) \
    static HRESULT WINAPI forward_##Method(ID3DXTextureShader *self, D3DXHANDLE constant, Type value) { \
        return CALL(table_of(self), Method, NULL, constant, value); \
    }
#define DEFINE_ARRAY_SETTER(Method, Type) \
    static HRESULT WINAPI forward_##Method(ID3DXTextureShader *self, D3DXHANDLE constant, Type values, UINT count) { \
        return CALL(table_of(self), Method, NULL, constant, values, count); \
    }
SINGLE_SETTERS(DEFINE_SINGLE_SETTER)
ARRAY_SETTERS(DEFINE_ARRAY_SETTER)

#define SETTER_METHOD(Method, Type) .Method = forward_##Method,

static const ID3DXTextureShaderVtbl methods = {UNKNOWN_METHODS(shader),
                                               .GetFunction = get_function,
                                               .GetConstantBuffer = get_constant_buffer,
                                               .GetDesc = get_desc,
                                               .GetConstantDesc = get_constant_desc,
                                               .GetConstant = get_constant,
                                               .GetConstantByName = get_by_name,
                                               .GetConstantElement = get_element,
                                               .SetDefaults = set_defaults,
                                               SINGLE_SETTERS(SETTER_METHOD) ARRAY_SETTERS(SETTER_METHOD)};

static HRESULT read_expression(TextureShader *shader, const DWORD *code) {
    jmp_buf escape;
    shader->arena.escape = &escape;
    if (setjmp(escape)) return E_OUTOFMEMORY;

    const char *problem =
        fx_expression_read((const uint32_t *)code, D3DXGetShaderSize(code) / 4, &shader->arena, &shader->expression);
    return problem ? INVALID_DATA("%s", problem) : D3D_OK;
}

static HRESULT load(TextureShader *shader, const DWORD *code) {
    HRESULT result = d3dx_buffer_of(code, D3DXGetShaderSize(code), &shader->function);
    if (SUCCEEDED(result)) result = read_expression(shader, code);
    if (SUCCEEDED(result)) result = constant_table_in_memory(code, &shader->table, &shader->registers);
    if (FAILED(result)) return result;

    /* An array index that is computed at run time may reach any register in the constant table. */
    uint32_t *parameters = &shader->expression.sizes[FX_PARAMETERS];
    *parameters = MAX(*parameters, CALL(shader->registers, GetBufferSize) / sizeof(float));
    return set_defaults(&shader->iface);
}

HRESULT WINAPI D3DXCreateTextureShader(const DWORD *code, ID3DXTextureShader **result) {
    NAME_CALL("D3DXCreateTextureShader");
    if (!code || !result) return INVALID_CALL("the shader's code or the pointer for the result is null");
    if (*code != FX_TEXTURE_SHADER_TOKEN) return INVALID_DATA("the code is not a texture shader: compile it as tx_1_0");

    TextureShader *shader = memory_duplicate(&(TextureShader){.iface = {&methods}, .references = 1}, sizeof *shader);
    if (!shader) return E_OUTOFMEMORY;

    HRESULT status = load(shader, code);
    if (FAILED(status))
        com_release(shader);
    else
        *result = &shader->iface;
    return status;
}
