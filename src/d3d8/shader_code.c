/* Validates and translates Direct3D 8's shaders, and has the exports through which D3DX 8 validates what it assembles.
 */
#include "d3d8/shader_code.h"
#include "bytecode/sm1/sm1.h"

enum { SHADER_INPUTS = 16 };

static void note_register(D3d8Translation *translation, Sm1Register reg, uint32_t rows) {
    if (reg.type == D3DSPR_CONST && !reg.relative)
        translation->constant_count = MAX(translation->constant_count, reg.index + rows);
    if (reg.type == D3DSPR_INPUT && reg.index < SHADER_INPUTS)
        translation->inputs |= low_bits(rows) << reg.index & low_bits(SHADER_INPUTS);
}

/* Notes the registers that the code reads, and drops any dcl. Some games were built by an assembler that writes those,
 * and Direct3D 8 pays them no heed. */
static void scan(Sm1Shader *shader, D3d8Translation *translation) {
    size_t kept = 0;
    for (size_t i = 0; i < shader->code.count; i++) {
        const Sm1Instruction *instruction = &shader->code.items[i];
        const Sm1Op *op = sm1_op(shader->profile, instruction->opcode);
        if (instruction->opcode == D3DSIO_DCL) continue;
        for (uint32_t source = 0; op && source < op->source_count; source++) {
            uint32_t rows = source == SM1_MATRIX_FIRST_ROW ? MAX(sm1_matrix_shape(op->opcode).rows, 1) : 1;
            note_register(translation, instruction->sources[source].reg, rows);
        }
        shader->code.items[kept++] = *instruction;
    }
    shader->code.count = kept;
}

static bool declare_inputs(Sm1Shader *shader, uint32_t inputs) {
    size_t count = (size_t)__builtin_popcount(inputs);
    if (!count) return true;
    if (!ARRAY_RESERVE(shader->code, shader->code.count + count)) return false;
    Sm1Instruction *next = shader->code.items;
    memmove(next + count, next, shader->code.count * sizeof *next);
    shader->code.count += count;

    FOR_EACH_BIT (index, inputs) {
        D3DVERTEXELEMENT9 element = d3d8_element_of_register(index);
        *next++ = (Sm1Instruction){
            .opcode = D3DSIO_DCL,
            .destination = {.reg = {.type = D3DSPR_INPUT, .index = (uint16_t)index}, .mask = SM1_ALL_COMPONENTS},
            .usage = element.Usage,
            .usage_index = element.UsageIndex};
    }
    return true;
}

static HRESULT refuse(D3d8Translation *translation, const char *reason) {
    text_add(&translation->error, reason);
    return D3DERR_INVALIDCALL;
}

static HRESULT translate(const DWORD *tokens, bool pixel, uint32_t declared, Sm1Shader *shader,
                         D3d8Translation *translation) {
    if (!tokens) return refuse(translation, "there is no bytecode");
    Status status = sm1_read((const uint32_t *)tokens, SM1_MAX_TOKENS, shader, &translation->error);
    if (status_failed(status)) return status.code == STATUS_OUT_OF_MEMORY ? E_OUTOFMEMORY : D3DERR_INVALIDCALL;
    if (shader->profile.pixel != pixel) return refuse(translation, "it is the other kind of shader");
    if (shader->profile.version >= SM1_2_0) return refuse(translation, "Direct3D 8 has only shader model 1");

    translation->token_count = shader->token_count;
    shader->profile.version = MAX(shader->profile.version, SM1_1_1);
    scan(shader, translation);
    if (translation->constant_count > D3D8_VERTEX_CONSTANTS)
        return refuse(translation, "there is no such constant register");
    if (translation->inputs & ~declared)
        return refuse(translation, "it reads a register that the declaration does not load");
    if (!pixel && !declare_inputs(shader, translation->inputs)) return E_OUTOFMEMORY;

    Sm1Fault fault = sm1_find_fault(shader, SM1_DIRECT3D_8_RULES);
    if (fault.reason) {
        sm1_describe_fault(shader, fault, &translation->error);
        return D3DERR_INVALIDCALL;
    }

    sm1_write(shader, NULL, 0, &translation->tokens);
    return translation->tokens.failed ? E_OUTOFMEMORY : D3D_OK;
}

HRESULT d3d8_translate_shader(const DWORD *tokens, bool pixel, uint32_t declared, D3d8Translation *translation) {
    Sm1Shader shader = {0};
    HRESULT status = translate(tokens, pixel, declared, &shader, translation);
    sm1_free(&shader);
    return status;
}

#ifdef _WIN32
static HRESULT check_for_device(const DWORD *tokens, bool pixel, const DWORD *declared, const D3DCAPS8 *caps,
                                D3d8Translation *translation) {
    D3d8Declaration declaration = {.registers = UINT32_MAX};
    const char *problem = declared ? d3d8_read_declaration(declared, false, &declaration) : NULL;
    HRESULT status = problem ? refuse(translation, problem)
                             : d3d8_translate_shader(tokens, pixel, declaration.registers, translation);
    if (FAILED(status) || !caps) return status;

    if (*tokens > (pixel ? caps->PixelShaderVersion : caps->VertexShaderVersion))
        return refuse(translation, "the device lacks the shader's version");
    if (!pixel && translation->constant_count > caps->MaxVertexShaderConst)
        return refuse(translation, "the device has too few constant registers");
    return S_OK;
}

/* `errors` receives a string from the process's heap, which is empty unless the caller `wants_errors`. */
static HRESULT validate(const DWORD *tokens, bool pixel, const DWORD *declaration, const D3DCAPS8 *caps,
                        BOOL wants_errors, char **errors) {
    D3d8Translation translation = {0};
    HRESULT status = check_for_device(tokens, pixel, declaration, caps, &translation);

    const char *message = wants_errors ? text_string(&translation.error) : "";
    if (errors && (*errors = HeapAlloc(GetProcessHeap(), 0, strlen(message) + 1)))
        memcpy(*errors, message, strlen(message) + 1);
    text_free(&translation.tokens);
    text_free(&translation.error);
    return FAILED(status) ? E_FAIL : S_OK;
}

HRESULT WINAPI ValidateVertexShader(const DWORD *tokens, const DWORD *declaration, const D3DCAPS8 *caps,
                                    BOOL wants_errors, char **errors);
HRESULT WINAPI ValidatePixelShader(const DWORD *tokens, const D3DCAPS8 *caps, BOOL wants_errors, char **errors);

HRESULT WINAPI ValidateVertexShader(const DWORD *tokens, const DWORD *declaration, const D3DCAPS8 *caps,
                                    BOOL wants_errors, char **errors) {
    return validate(tokens, false, declaration, caps, wants_errors, errors);
}

HRESULT WINAPI ValidatePixelShader(const DWORD *tokens, const D3DCAPS8 *caps, BOOL wants_errors, char **errors) {
    return tokens ? validate(tokens, true, NULL, caps, wants_errors, errors) : E_FAIL;
}
#endif
