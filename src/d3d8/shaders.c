/* The device's methods for shaders and their constants. A vertex shader's handle stands for a declaration too, and may
 * stand for a declaration alone, which fixed function then uses. */
#include "d3d8/handles.h"
#include "d3d8/methods.h"
#include "d3d8/shader_code.h"
#include "d3d9/state/slot_store.h"

/* A copy of tokens as the program gave them. */
typedef struct {
    DWORD *tokens;
    size_t size;
} GivenTokens;

typedef struct {
    D3d9Object object;
    void *shader, *declaration; /* The Direct3D 9 objects. Either may be null. */
    GivenTokens given_code, given_declaration;
    uint32_t declared_inputs; /* A bit for each input register that the code may read. */
    bool loads_constants;
} D3d8Shader;

static void destroy(D3d9Object *object) {
    D3d8Shader *shader = (D3d8Shader *)object;
    object_drop(shader->shader);
    object_drop(shader->declaration);
    memory_free(shader->given_code.tokens);
    memory_free(shader->given_declaration.tokens);
    memory_free(shader);
}

static HRESULT keep_tokens(GivenTokens *copy, const DWORD *tokens, size_t count) {
    copy->size = count * sizeof *tokens;
    copy->tokens = memory_duplicate(tokens, copy->size);
    return copy->tokens ? D3D_OK : out_of_memory("a shader");
}

static HRESULT load_declaration(IDirect3DDevice8 *self, D3d8Shader *shader, const DWORD *tokens,
                                bool is_fixed_function) {
    D3d8Declaration declaration;
    const char *problem = d3d8_read_declaration(tokens, is_fixed_function, &declaration);
    if (problem) return REFUSE("the declaration is malformed: %s", problem);

    HRESULT status = CALL9(self, CreateVertexDeclaration, declaration.elements, (void *)&shader->declaration);
    if (FAILED(status)) return status;
    object_adopt(shader->declaration);
    shader->declared_inputs = declaration.registers;
    shader->loads_constants = declaration.has_constants;
    return keep_tokens(&shader->given_declaration, tokens, declaration.token_count);
}

static HRESULT load_code(IDirect3DDevice8 *self, D3d8Shader *shader, const DWORD *tokens, bool pixel) {
    D3d8Translation translation = {0};
    HRESULT status = d3d8_translate_shader(tokens, pixel, pixel ? UINT32_MAX : shader->declared_inputs, &translation);
    const DWORD *translated = (const DWORD *)translation.tokens.characters;
    if (status == D3DERR_INVALIDCALL)
        status = REFUSE("the shader is malformed: %s", text_string(&translation.error));
    else if (SUCCEEDED(status))
        status = pixel ? CALL9(self, CreatePixelShader, translated, (void *)&shader->shader)
                       : CALL9(self, CreateVertexShader, translated, (void *)&shader->shader);
    text_free(&translation.tokens);
    text_free(&translation.error);
    if (FAILED(status)) return status;

    object_adopt(shader->shader);
    return keep_tokens(&shader->given_code, tokens, translation.token_count);
}

static HRESULT create(IDirect3DDevice8 *self, HandleKind kind, const DWORD *declaration, const DWORD *code,
                      DWORD *handle) {
    static const D3d9ObjectClass shader_class = {.destroy = destroy};
    ENTER_DEVICE8(self);
    if (!handle) return REFUSE("pHandle is null");
    *handle = 0;

    D3d8Shader *shader = object_create(device, &shader_class, sizeof *shader);
    if (!shader) return out_of_memory("a shader");
    HRESULT status = declaration ? load_declaration(self, shader, declaration, !code) : D3D_OK;
    if (SUCCEEDED(status) && code) status = load_code(self, shader, code, kind == HANDLE_PIXEL_SHADER);
    if (SUCCEEDED(status)) return d3d8_add_handle(device, kind, shader, handle);
    object_release(shader);
    return status;
}

static HRESULT WINAPI create_vertex_shader(IDirect3DDevice8 *self, const DWORD *declaration, const DWORD *code,
                                           DWORD *handle, IGNORED DWORD usage) {
    NAME_CALL("CreateVertexShader");
    return declaration ? create(self, HANDLE_VERTEX_SHADER, declaration, code, handle) : REFUSE("pDeclaration is null");
}

static HRESULT WINAPI create_pixel_shader(IDirect3DDevice8 *self, const DWORD *code, DWORD *handle) {
    NAME_CALL("CreatePixelShader");
    return code ? create(self, HANDLE_PIXEL_SHADER, NULL, code, handle) : REFUSE("pFunction is null");
}

static HRESULT refuse_handle(const char *method, DWORD handle) {
    return REFUSE("%s: there is no shader with the handle %#x", method, (unsigned)handle);
}

static HRESULT bind_vertex_stage(D3d9Device *device, DWORD handle, void *declaration, void *shader) {
    HRESULT status = slot_set(device, SLOT_DECLARATION, 0, 1, &declaration);
    if (SUCCEEDED(status)) status = slot_set(device, SLOT_VERTEX_SHADER, 0, 1, &shader);
    return FAILED(status) ? status : slot_set(device, SLOT_DIRECT3D8, STATE8_VERTEX_HANDLE, 1, &handle);
}

static HRESULT WINAPI set_vertex_shader(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    if (!(handle & D3DFVF_RESERVED0)) {
        D3d9Declaration *declaration = handle ? declaration_of_fvf(device, handle) : NULL;
        return declaration || !handle ? bind_vertex_stage(device, handle, declaration, NULL)
                                      : out_of_memory("a vertex declaration");
    }

    const D3d8Shader *shader = d3d8_find_handle(device, HANDLE_VERTEX_SHADER, handle);
    if (!shader) return refuse_handle("SetVertexShader", handle);
    HRESULT status = bind_vertex_stage(device, handle, shader->declaration, shader->shader);
    if (FAILED(status) || !shader->loads_constants) return status;
    return d3d8_load_constants(shader->given_declaration.tokens, as9(self));
}

static HRESULT WINAPI set_pixel_shader(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    const D3d8Shader *shader = d3d8_find_handle(device, HANDLE_PIXEL_SHADER, handle);
    if (handle && !shader) return refuse_handle("SetPixelShader", handle);
    HRESULT status = CALL9(self, SetPixelShader, shader ? shader->shader : NULL);
    return FAILED(status) ? status : slot_set(device, SLOT_DIRECT3D8, STATE8_PIXEL_HANDLE, 1, &handle);
}

static HRESULT WINAPI get_vertex_shader(IDirect3DDevice8 *self, DWORD *handle) {
    return slot_get("GetVertexShader", as9(self), SLOT_DIRECT3D8, STATE8_VERTEX_HANDLE, 1, handle);
}

static HRESULT WINAPI get_pixel_shader(IDirect3DDevice8 *self, DWORD *handle) {
    return slot_get("GetPixelShader", as9(self), SLOT_DIRECT3D8, STATE8_PIXEL_HANDLE, 1, handle);
}

/* Deleting the current shader unbinds it. */
static HRESULT WINAPI delete_vertex_shader(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    if (!d3d8_remove_handle(device, HANDLE_VERTEX_SHADER, handle)) return refuse_handle("DeleteVertexShader", handle);
    return device->state.direct3d8[STATE8_VERTEX_HANDLE] == handle ? set_vertex_shader(self, 0) : D3D_OK;
}

static HRESULT WINAPI delete_pixel_shader(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    if (!d3d8_remove_handle(device, HANDLE_PIXEL_SHADER, handle)) return refuse_handle("DeletePixelShader", handle);
    return device->state.direct3d8[STATE8_PIXEL_HANDLE] == handle ? set_pixel_shader(self, 0) : D3D_OK;
}

/* Copies a shader's code or declaration for the program, or only gives its size if `bytes` is null. */
static HRESULT give_tokens(IDirect3DDevice8 *self, HandleKind kind, DWORD handle, bool of_code, void *bytes,
                           DWORD *size) {
    ENTER_DEVICE8(self);
    const D3d8Shader *shader = d3d8_find_handle(device, kind, handle);
    if (!shader) return REFUSE("there is no shader with the handle %#x", (unsigned)handle);
    if (!size) return REFUSE("pSizeOfData is null");

    GivenTokens given = of_code ? shader->given_code : shader->given_declaration;
    if (bytes && *size < given.size)
        return REFUSE("it needs %u bytes, and has %u", (unsigned)given.size, (unsigned)*size);
    if (bytes && given.size) memcpy(bytes, given.tokens, given.size);
    *size = (DWORD)given.size;
    return D3D_OK;
}

static HRESULT WINAPI get_declaration(IDirect3DDevice8 *self, DWORD handle, void *bytes, DWORD *size) {
    NAME_CALL("GetVertexShaderDeclaration");
    return give_tokens(self, HANDLE_VERTEX_SHADER, handle, false, bytes, size);
}

static HRESULT WINAPI get_vertex_function(IDirect3DDevice8 *self, DWORD handle, void *bytes, DWORD *size) {
    NAME_CALL("GetVertexShaderFunction");
    return give_tokens(self, HANDLE_VERTEX_SHADER, handle, true, bytes, size);
}

static HRESULT WINAPI get_pixel_function(IDirect3DDevice8 *self, DWORD handle, void *bytes, DWORD *size) {
    NAME_CALL("GetPixelShaderFunction");
    return give_tokens(self, HANDLE_PIXEL_SHADER, handle, true, bytes, size);
}

/* Software vertex processing has no more constants than hardware in Direct3D 8. */
static HRESULT check_constants(const char *method, DWORD first, DWORD count) {
    if (LIKELY((uint64_t)first + count <= D3D8_VERTEX_CONSTANTS)) return D3D_OK;
    return REFUSE("%s: %u constants from register %u do not fit in %d", method, (unsigned)count, (unsigned)first,
                  D3D8_VERTEX_CONSTANTS);
}

static HRESULT WINAPI set_vertex_constants(IDirect3DDevice8 *self, DWORD first, const void *values, DWORD count) {
    HRESULT status = check_constants("SetVertexShaderConstant", first, count);
    return FAILED(status) ? status : CALL9(self, SetVertexShaderConstantF, first, values, count);
}

static HRESULT WINAPI get_vertex_constants(IDirect3DDevice8 *self, DWORD first, void *values, DWORD count) {
    HRESULT status = check_constants("GetVertexShaderConstant", first, count);
    return FAILED(status) ? status : CALL9(self, GetVertexShaderConstantF, first, values, count);
}

static HRESULT WINAPI set_pixel_constants(IDirect3DDevice8 *self, DWORD first, const void *values, DWORD count) {
    return CALL9(self, SetPixelShaderConstantF, first, values, count);
}

static HRESULT WINAPI get_pixel_constants(IDirect3DDevice8 *self, DWORD first, void *values, DWORD count) {
    return CALL9(self, GetPixelShaderConstantF, first, values, count);
}

void d3d8_add_shader_methods(D3d8DeviceMethods *methods) {
    methods->CreateVertexShader = create_vertex_shader;
    methods->SetVertexShader = set_vertex_shader;
    methods->GetVertexShader = get_vertex_shader;
    methods->DeleteVertexShader = delete_vertex_shader;
    methods->GetVertexShaderDeclaration = get_declaration;
    methods->GetVertexShaderFunction = get_vertex_function;
    methods->SetVertexShaderConstant = set_vertex_constants;
    methods->GetVertexShaderConstant = get_vertex_constants;
    methods->CreatePixelShader = create_pixel_shader;
    methods->SetPixelShader = set_pixel_shader;
    methods->GetPixelShader = get_pixel_shader;
    methods->DeletePixelShader = delete_pixel_shader;
    methods->GetPixelShaderFunction = get_pixel_function;
    methods->SetPixelShaderConstant = set_pixel_constants;
    methods->GetPixelShaderConstant = get_pixel_constants;
}
