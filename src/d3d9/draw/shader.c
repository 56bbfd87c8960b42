/* Vertex and pixel shader objects. The bytecode is parsed and validated at creation, and compiled into variants when it
 * is drawn with. */
#include "d3d9/draw/variants.h"

static void destroy(D3d9Object *object) {
    D3d9Shader *shader = (D3d9Shader *)object;
    draw_free_variants(&shader->variants);
    sm1_free(&shader->code);
    memory_free(shader->tokens);
    memory_free(shader);
}

static HRESULT WINAPI get_function(void *self, void *tokens, UINT *size) {
    const D3d9Shader *shader = self;
    UINT needed = (UINT)shader->code.token_count * sizeof *shader->tokens;
    if (!size) return REFUSE("GetFunction needs somewhere to put the size");
    if (tokens && *size < needed) return REFUSE("GetFunction needs %u bytes, and has %u", needed, *size);

    if (tokens)
        memcpy(tokens, shader->tokens, needed);
    else
        *size = needed;
    return D3D_OK;
}

static const IDirect3DVertexShader9Vtbl methods = {OBJECT_METHODS(IDirect3DVertexShader9),
                                                   METHOD(IDirect3DVertexShader9, GetFunction, get_function)};
static const D3d9ObjectClass vertex_class = {&methods, {&IID_IDirect3DVertexShader9}, destroy};
static const D3d9ObjectClass pixel_class = {&methods, {&IID_IDirect3DPixelShader9}, destroy};

static void record_register_use(D3d9ShaderUse *use, Sm1Register reg) {
    uint32_t bit = reg.index < SM1_FIXED_REGISTERS ? 1u << reg.index : 0;
    if (reg.type == D3DSPR_SAMPLER) use->samplers |= bit;
    if (reg.type == D3DSPR_CONSTINT) use->integers |= bit;
    if (reg.type == D3DSPR_CONSTBOOL) use->booleans |= bit;
    if (reg.type == D3DSPR_CONST && !reg.relative && reg.index >= STATE_HARDWARE_FLOATS) use->needs_software = true;
}

D3d9ShaderUse draw_find_use(const Sm1Shader *code) {
    D3d9ShaderUse use = {0};
    Sm1Profile profile = code->profile;
    bool indexes = false;
    uint32_t defined_floats = 0, defined_integers = 0, defined_booleans = 0;
    use.needs_software = profile.version == SM1_2_SW || profile.version == SM1_3_SW;

    for (size_t i = 0; i < code->code.count; i++) {
        const Sm1Instruction *instruction = &code->code.items[i];
        const Sm1Op *op = sm1_op(profile, instruction->opcode);
        Sm1Register written = instruction->destination.reg;
        uint32_t bit = written.index < SM1_FIXED_REGISTERS ? 1u << written.index : 0;

        if (op->opcode == D3DSIO_DEF) record_register_use(&use, written);
        if (op->opcode == D3DSIO_DEFI) defined_integers |= bit;
        if (op->opcode == D3DSIO_DEFB) defined_booleans |= bit;
        if (op->opcode == D3DSIO_DCL && written.type == D3DSPR_INPUT)
            use.usages[instruction->usage] |= 1u << instruction->usage_index;
        if (op->traits & SM1_TEXTURE_OP && profile.version < SM1_2_0) use.samplers |= bit;
        if (op->opcode == D3DSIO_DEF) defined_floats = MAX(defined_floats, written.index + 1u);

        for (uint32_t source = 0; source < op->source_count; source++) {
            Sm1Register reg = instruction->sources[source].reg;
            record_register_use(&use, reg);
            indexes |= reg.relative && reg.type == D3DSPR_CONST;
        }
    }

    use.integers &= ~defined_integers;
    use.booleans &= ~defined_booleans;
    use.defined_float_end = indexes ? defined_floats : 0;
    return use;
}

static HRESULT parse(D3d9Shader *shader, const uint32_t *tokens, bool pixel) {
    const char *kind = pixel ? "pixel" : "vertex";
    Text error = {0};
    Status status = sm1_read(tokens, SM1_MAX_TOKENS, &shader->code, &error);
    Sm1Rules rules = shader->object.device->is_direct3d8 ? SM1_DIRECT3D_8_RULES : SM1_DEVICE_RULES;
    Sm1Fault fault = status_failed(status) ? (Sm1Fault){0} : sm1_find_fault(&shader->code, rules);
    if (fault.reason) sm1_describe_fault(&shader->code, fault, &error);
    if (status_failed(status) || fault.reason) {
        bool lacks_memory = status.code == STATUS_OUT_OF_MEMORY;
        HRESULT result =
            lacks_memory ? E_OUTOFMEMORY : REFUSE("the %s shader is malformed: %s", kind, text_string(&error));
        text_free(&error);
        return result;
    }

    if (shader->code.profile.pixel != pixel) return REFUSE("the bytecode is not that of a %s shader", kind);
    shader->use = draw_find_use(&shader->code);
    DWORD software = D3DCREATE_SOFTWARE_VERTEXPROCESSING | D3DCREATE_MIXED_VERTEXPROCESSING;
    if (shader->use.needs_software && pixel) return REFUSE("no device runs ps_2_sw or ps_3_sw");
    if (shader->use.needs_software && !(shader->object.device->creation.BehaviorFlags & software))
        return REFUSE("the shader's profile or constants need a device with software vertex processing");
    shader->tokens = memory_duplicate(tokens, shader->code.token_count * sizeof *tokens);
    return shader->tokens ? D3D_OK : E_OUTOFMEMORY;
}

static HRESULT create(IDirect3DDevice9Ex *self, const DWORD *tokens, bool pixel, void **result) {
    ENTER_DEVICE(self);
    if (result) *result = NULL;
    if (!tokens || !result) return REFUSE("a shader needs bytecode, and somewhere to put the result");

    D3d9Shader *shader = object_create(device, pixel ? &pixel_class : &vertex_class, sizeof *shader);
    if (!shader) return E_OUTOFMEMORY;
    HRESULT loaded = parse(shader, (const uint32_t *)tokens, pixel);
    if (SUCCEEDED(loaded))
        *result = shader;
    else
        object_release(shader);
    return loaded;
}

HRESULT WINAPI draw_create_vertex_shader(IDirect3DDevice9Ex *self, const DWORD *tokens,
                                         IDirect3DVertexShader9 **result) {
    NAME_CALL("CreateVertexShader");
    return create(self, tokens, false, (void **)result);
}

HRESULT WINAPI draw_create_pixel_shader(IDirect3DDevice9Ex *self, const DWORD *tokens, IDirect3DPixelShader9 **result) {
    NAME_CALL("CreatePixelShader");
    return create(self, tokens, true, (void **)result);
}
