/* Makes an effect's shaders on the device, and has the interface of shader variables. */
#include "d3d10/effect/variable.h"
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

/* A parsed declaration of stream output. Its entries' names point into `text`. */
typedef struct {
    D3D10_SO_DECLARATION_ENTRY entries[D3D10_SO_SINGLE_BUFFER_COMPONENT_LIMIT];
    UINT count, stride;
    char *text;
} StreamOutput;

/* Parses one entry, which has no spaces, and cuts its name out in place.
 * Grammar: [slot ":"] (semantic [index] | "$SKIP") ["." components] */
static bool parse_entry(char *text, D3D10_SO_DECLARATION_ENTRY *entry) {
    *entry = (D3D10_SO_DECLARATION_ENTRY){.ComponentCount = 4};
    if (isdigit((uint8_t)text[0]) && text[1] == ':') {
        entry->OutputSlot = (BYTE)(text[0] - '0');
        text += 2;
    }

    char *end = text + strcspn(text, ".");
    if (*end) {
        static const char letters[] = "xyzw rgba";
        const char *found = end[1] ? strstr(letters, end + 1) : NULL;
        if (!found) return false;
        entry->StartComponent = (BYTE)((found - letters) % sizeof "xyzw");
        entry->ComponentCount = (BYTE)strlen(end + 1);
    }

    *end = '\0';
    while (end > text && isdigit((uint8_t)end[-1])) end--;
    entry->SemanticIndex = (UINT)strtoul(end, NULL, 10);
    *end = '\0';
    entry->SemanticName = strcasecmp(text, "$SKIP") ? text : NULL;
    return *text;
}

/* Parses the entries of `text`, which semicolons part. */
static bool parse_stream_output(StreamOutput *output) {
    char *end = output->text;
    for (const char *at = output->text; *at; at++)
        if (!isspace((uint8_t)*at)) *end++ = *at;
    *end = '\0';

    bool has_only_slot_0 = true;
    for (char *entry = output->text, *next; entry < end; entry = next + 1) {
        next = entry + strcspn(entry, ";");
        *next = '\0';
        if (next == entry) continue;
        if (output->count == COUNT_OF(output->entries) || !parse_entry(entry, &output->entries[output->count]))
            return false;
        has_only_slot_0 &= !output->entries[output->count].OutputSlot;
        output->stride += output->entries[output->count++].ComponentCount * sizeof(float);
    }
    if (!has_only_slot_0) output->stride = 0;
    return output->count;
}

static HRESULT create_with_stream_output(ID3D10Device *device, EffectShader *shader) {
    const char *declaration = shader->stream_declaration;
    StreamOutput output = {.text = memory_duplicate(declaration, strlen(declaration) + 1)};
    if (!output.text) return out_of_memory("a declaration of stream output");

    HRESULT result = parse_stream_output(&output)
                         ? CALL(device, CreateGeometryShaderWithStreamOutput, shader->code, shader->code_size,
                                output.entries, output.count, output.stride, (void *)&shader->object)
                         : LOG_FAILURE(LOG_WARNING, E_FAIL, "\"%.200s\" does not declare stream output", declaration);
    memory_free(output.text);
    return result;
}

HRESULT effect_create_shader(ID3D10Device *device, EffectShader *shader) {
    const void *code = shader->code;
    if (!shader->code_size) return S_OK;
    if (shader->stage == STAGE_PIXEL)
        return CALL(device, CreatePixelShader, code, shader->code_size, (void *)&shader->object);

    HRESULT result = D3D10GetInputSignatureBlob(code, shader->code_size, &shader->input_signature);
    if (FAILED(result)) return result;
    if (shader->stage == STAGE_VERTEX)
        return CALL(device, CreateVertexShader, code, shader->code_size, (void *)&shader->object);
    if (shader->stream_declaration) return create_with_stream_output(device, shader);
    return CALL(device, CreateGeometryShader, code, shader->code_size, (void *)&shader->object);
}

bool effect_shader_is_valid(const EffectShader *shader) {
    for (size_t i = 0; i < shader->samplers.count; i++)
        if (!effect_state_object(shader->samplers.items[i])) return false;
    return shader->object || !shader->code_size;
}

static HRESULT WINAPI get_desc(EffectVariable *self, UINT index, D3D10_EFFECT_SHADER_DESC *desc) {
    HRESULT result = effect_check_object(self, index, desc);
    if (FAILED(result)) return result;

    const EffectShader *shader = &self->shaders[index];
    *desc = (D3D10_EFFECT_SHADER_DESC){.IsInline = shader->is_inline};
    if (shader->input_signature) desc->pInputSignature = CALL(shader->input_signature, GetBufferPointer);
    if (effect_is_optimized(effect_of(self))) return S_OK;

    desc->pBytecode = shader->code;
    desc->BytecodeLength = shader->code_size;
    desc->SODecl = shader->stream_declaration;
    desc->NumInputSignatureEntries = shader->inputs.count;
    desc->NumOutputSignatureEntries = shader->outputs.count;
    return S_OK;
}

static HRESULT get_object(EffectVariable *self, UINT index, EffectStage stage, void **object) {
    if (object) *object = NULL;
    HRESULT result = effect_check_object(self, index, object);
    if (FAILED(result)) return result;
    if (self->shaders[index].stage != stage)
        return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "an effect's shader is for another stage");
    *object = com_retain(self->shaders[index].object);
    return S_OK;
}

static HRESULT WINAPI get_vertex_shader(EffectVariable *self, UINT index, void **object) {
    return get_object(self, index, STAGE_VERTEX, object);
}
static HRESULT WINAPI get_geometry_shader(EffectVariable *self, UINT index, void **object) {
    return get_object(self, index, STAGE_GEOMETRY, object);
}
static HRESULT WINAPI get_pixel_shader(EffectVariable *self, UINT index, void **object) {
    return get_object(self, index, STAGE_PIXEL, object);
}

static HRESULT get_element(EffectVariable *self, UINT index, bool is_output, UINT element_index,
                           D3D10_SIGNATURE_PARAMETER_DESC *desc) {
    HRESULT result = effect_check_object(self, index, desc);
    if (FAILED(result)) return result;

    const EffectShader *shader = &self->shaders[index];
    const DxbcSignature *signature = is_output ? &shader->outputs : &shader->inputs;
    if (!shader->code_size || effect_is_optimized(effect_of(self)))
        return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "a shader that is NULL or optimized has no signature");
    if (element_index >= signature->count)
        return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "a shader's signature has no element %u", element_index);

    /* As on Windows, a pixel shader's outputs are not marked as system values. */
    const DxbcElement *element = &signature->items[element_index];
    uint32_t system_value = element->system_value < D3D_NAME_TARGET ? element->system_value : D3D_NAME_UNDEFINED;
    *desc = (D3D10_SIGNATURE_PARAMETER_DESC){element->semantic, element->semantic_index, element->register_index,
                                             system_value,      element->type,           element->mask,
                                             element->use_mask};
    return S_OK;
}

static HRESULT WINAPI get_input(EffectVariable *self, UINT index, UINT element, D3D10_SIGNATURE_PARAMETER_DESC *desc) {
    return get_element(self, index, false, element, desc);
}
static HRESULT WINAPI get_output(EffectVariable *self, UINT index, UINT element, D3D10_SIGNATURE_PARAMETER_DESC *desc) {
    return get_element(self, index, true, element, desc);
}

const ID3D10EffectShaderVariableVtbl effect_Shader_methods = {
    VARIABLE_METHODS(ID3D10EffectShaderVariable),
    METHOD(ID3D10EffectShaderVariable, GetShaderDesc, get_desc),
    METHOD(ID3D10EffectShaderVariable, GetVertexShader, get_vertex_shader),
    METHOD(ID3D10EffectShaderVariable, GetGeometryShader, get_geometry_shader),
    METHOD(ID3D10EffectShaderVariable, GetPixelShader, get_pixel_shader),
    METHOD(ID3D10EffectShaderVariable, GetInputSignatureElementDesc, get_input),
    METHOD(ID3D10EffectShaderVariable, GetOutputSignatureElementDesc, get_output),
};
