/* D3D10DisassembleEffect, which lists an effect as it is now, in the form of its source. Shaders are given as assembly,
 * and a state that depends on variables as its present value. */
#include "d3d10/effect/effect.h"
#include "d3dcompiler/d3dcompiler.h"

static const char *or_empty(const char *name) { return name ? name : ""; }

static void list_declaration(Text *text, const char *indent, const EffectVariable *variable) {
    const D3D10_EFFECT_TYPE_DESC *type = &variable->type->desc;
    text_print(text, "%s%s%s %s", indent, type->Class == D3D_SVC_MATRIX_ROWS ? "row_major " : "",
               or_empty(type->TypeName), or_empty(variable->name));
    if (type->Elements) text_print(text, "[%u]", type->Elements);
    if (variable->semantic) text_print(text, " : %s", variable->semantic);
}

static void list_buffer(Text *text, const EffectVariable *buffer) {
    list_declaration(text, "", buffer);
    text_add(text, "\n{\n");
    for (uint32_t i = 0; i < buffer->type->desc.Members; i++) {
        const EffectVariable *variable = &buffer->parts[i];
        list_declaration(text, "    ", variable);
        text_print(text, "; // Offset: %u, size: %u\n", variable->offset, variable->type->desc.UnpackedSize);
    }
    text_add(text, "}\n\n");
}

static void list_number(Text *text, const Fx4State *state, const uint8_t *place) {
    uint32_t bits = 0;
    memcpy(&bits, place, state->type == D3D_SVT_UINT8 ? 1 : sizeof bits);
    const FxWord *word = state->words;
    while (word && word->name && word->value != bits) word++;

    if (word && word->name)
        text_add(text, word->name);
    else if (state->type == D3D_SVT_FLOAT)
        text_print(text, "%.9g", float_of_bits(bits));
    else if (state->type == D3D_SVT_BOOL)
        text_add(text, bits ? "TRUE" : "FALSE");
    else
        text_print(text, "%d", (int32_t)bits);
}

/* Lists all the numbers of a state object's description, or of a pass if `block` is D3D_SVT_VOID. */
static void list_numbers(Text *text, const char *indent, D3D_SHADER_VARIABLE_TYPE block, const void *description) {
    for (const Fx4State *state = fx4_states; state < fx4_states + FX4_STATE_COUNT; state++) {
        if (state->block != block || !*state->name || fx4_object_kind(state->type)) continue;
        for (uint32_t index = 0; index < MAX(state->indices, 1); index++) {
            const uint8_t *place = (const uint8_t *)description + effect_state_offset(state, index);
            text_print(text, "%s%s", indent, state->name);
            if (state->indices) text_print(text, "[%u]", index);
            text_add(text, state->columns ? " = float4(" : " = ");
            for (size_t c = 0; c < MAX(state->columns, 1); c++) {
                if (c) text_add(text, ", ");
                list_number(text, state, place + c * sizeof(float));
            }
            text_add(text, state->columns ? ");\n" : ";\n");
        }
    }
}

static void list_shader(Text *text, const EffectShader *shader) {
    ID3D10Blob *assembly;
    if (!shader->code_size) {
        text_add(text, "NULL");
    } else if (SUCCEEDED(D3D10DisassembleShader(shader->code, shader->code_size, FALSE, NULL, &assembly))) {
        text_print(text, "asm {\n%s}", (const char *)CALL(assembly, GetBufferPointer));
        com_release(assembly);
    } else {
        text_add(text, "/* A damaged shader */");
    }
    if (shader->stream_declaration) text_print(text, " /* Stream output: \"%s\" */", shader->stream_declaration);
}

static void list_object(Text *text, const EffectVariable *variable) {
    const EffectType *type = variable->type;
    list_declaration(text, "", variable);
    for (uint32_t i = 0; !effect_has_views(type) && i < effect_element_count(type); i++) {
        text_add(text, i ? ",\n" : type->desc.Elements ? " = {\n" : " = ");
        if (type->kind == KIND_STRING) {
            text_print(text, "\"%s\"", variable->strings[i]);
        } else if (type->kind == KIND_SHADER) {
            list_shader(text, &variable->shaders[i]);
        } else {
            effect_renew_state(&variable->states[i]);
            text_add(text, "{\n");
            list_numbers(text, "    ", type->desc.Type, &variable->states[i].desc);
            text_add(text, "}");
        }
    }
    text_add(text, type->desc.Elements && !effect_has_views(type) ? "\n};\n\n" : ";\n\n");
}

static void list_source(Text *text, const EffectSource *source) {
    const EffectVariable *variable = source->variable;
    if (variable && variable->type->kind == KIND_SHADER && variable->shaders->is_inline)
        list_shader(text, variable->shaders);
    else
        text_add(text, variable ? or_empty(effect_name(variable->type->effect, variable->name)) : "NULL");
    if (variable && variable->type->desc.Elements) text_print(text, "[%u]", effect_source_index(source));
    text_add(text, ";\n");
}

static void list_pass(Text *text, const EffectPass *pass) {
    text_print(text, "    pass %s\n    {\n", or_empty(pass->name));
    for (uint32_t i = 0; i < pass->target_count; i++) {
        text_print(text, "        %s[%u] = ", fx4_states[FX4_RENDER_TARGET_VIEW].name, i);
        list_source(text, &pass->targets[i]);
    }
    FOR_EACH_BIT (state, pass->sets & ~(1u << FX4_RENDER_TARGET_VIEW)) {
        text_print(text, "        %s = ", fx4_states[state].name);
        list_source(text, &pass->objects[state]);
    }

    effect_run_assignments(&pass->assignments);
    if (pass->sets & (1u << FX4_BLEND_STATE | 1u << FX4_DEPTH_STENCIL_STATE))
        list_numbers(text, "        ", D3D_SVT_VOID, &pass->numbers);
    text_add(text, "    }\n");
}

HRESULT WINAPI D3D10DisassembleEffect(ID3D10Effect *iface, IGNORED BOOL has_colors, ID3D10Blob **listing) {
    NAME_CALL(__func__);
    if (listing) *listing = NULL;
    if (!iface || !listing || iface->lpVtbl != &effect_methods)
        return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "a pointer is null, or is no effect");
    const Effect *effect = (Effect *)iface;
    if (effect_is_optimized(effect))
        return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "Optimize has dropped the effect's names and bytecode");

    Text text = {0};
    text_print(&text, "// FX Version: fx_4_%d\n// Child effect (requires effect pool): %s\n\n",
               effect->version == FX_4_1, effect->pool ? "true" : "false");
    for (size_t i = 0; i < effect->buffers.count; i++) list_buffer(&text, &effect->buffers.items[i]->variable);
    for (size_t i = 0; i < effect->variables.count; i++)
        if (!effect->variables.items[i]->buffer) list_object(&text, effect->variables.items[i]);

    for (size_t i = 0; i < effect->techniques.count; i++) {
        const EffectTechnique *technique = effect->techniques.items[i];
        text_print(&text, "technique10 %s\n{\n", or_empty(technique->name));
        for (uint32_t pass = 0; pass < technique->pass_count; pass++) list_pass(&text, &technique->passes[pass]);
        text_add(&text, "}\n\n");
    }
    return blob_from_text(&text, true, listing);
}
