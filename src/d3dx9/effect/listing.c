/* D3DXDisassembleEffect. It lists the shaders among the effect's parameters, and then the shaders that each pass would
 * set with the parameters' current values. The layout is that of Microsoft's D3DX. */
#include "d3dx9/shader/listing.h"
#include "d3dx9/effect/effect.h"

enum { PASS_SHADER_INDENT = 12 };

static const char *name_of(const NamedItem *named) { return named->name ? named->name : ""; }
static const char *keyword_of(D3DXPARAMETER_TYPE type) { return type == D3DXPT_PIXELSHADER ? "pixel" : "vertex"; }

static HRESULT list_shader(const EffectParameter *shader, int indent, Text *listing) {
    if (!shader->object->size) {
        text_add(listing, "NULL");
        return D3D_OK;
    }

    Text code = {0};
    HRESULT result = listing_add_shader(shader->object->data, &code);
    listing->failed |= code.failed;

    text_print(listing, "%*sasm {\n", indent, "");
    for (const char *line = text_string(&code); *line;) {
        size_t length = strcspn(line, "\n");
        text_print(listing, "%*s%.*s\n", indent, "", (int)length, line);
        line += length + (line[length] != 0);
    }
    text_print(listing, "%*s}", indent, "");
    text_free(&code);
    return result;
}

static HRESULT list_parameter(const EffectParameter *parameter, Text *listing) {
    const char *name = name_of(&parameter->named);
    text_print(listing, "%sshader %s", keyword_of(parameter->type->type), name);
    if (!parameter->named.is_array) {
        text_add(listing, " = \n");
        HRESULT result = list_shader(parameter, 0, listing);
        text_add(listing, ";\n\n");
        return result;
    }

    HRESULT result = D3D_OK;
    text_print(listing, "[%u] = \n{\n", parameter->named.children.count);
    for (uint32_t i = 0; SUCCEEDED(result) && i < parameter->named.children.count; i++) {
        text_print(listing, "%s//listing for: %s[%u]\n", i ? ",\n\n" : "", name, i);
        result = list_shader(named_at(parameter->named.children, i), 0, listing);
    }
    text_add(listing, "};\n\n");
    return result;
}

static HRESULT list_pass_shader(const EffectPass *pass, D3DXPARAMETER_TYPE type, Text *listing) {
    const EffectParameter *shader = NULL;
    for (uint32_t i = 0; i < pass->states.count; i++)
        if (pass->states.items[i].operation->type == type) shader = effect_state_value(&pass->states.items[i]);
    if (!shader || !shader->object->size) {
        text_print(listing, "        //No embedded %s shader\n", keyword_of(type));
        return D3D_OK;
    }

    text_print(listing, "        %sshader = \n", keyword_of(type));
    HRESULT result = list_shader(shader, PASS_SHADER_INDENT, listing);
    text_add(listing, type == D3DXPT_VERTEXSHADER ? ";\n\n" : ";\n");
    return result;
}

static HRESULT list_technique(const EffectTechnique *technique, Text *listing) {
    HRESULT result = D3D_OK;
    text_print(listing, "technique %s\n{\n", name_of(&technique->named));
    for (uint32_t i = 0; SUCCEEDED(result) && i < technique->named.children.count; i++) {
        const EffectPass *pass = named_at(technique->named.children, i);
        text_print(listing, "    pass %s\n    {\n", name_of(&pass->named));
        result = list_pass_shader(pass, D3DXPT_VERTEXSHADER, listing);
        if (SUCCEEDED(result)) result = list_pass_shader(pass, D3DXPT_PIXELSHADER, listing);
        text_add(listing, "    }\n");
    }
    text_add(listing, "}\n\n");
    return result;
}

static HRESULT list_effect(const Effect *effect, Text *listing) {
    HRESULT result = D3D_OK;
    for (uint32_t i = 0; SUCCEEDED(result) && i < effect->parameters.count; i++) {
        const EffectParameter *parameter = named_at(effect->parameters, i);
        if (fx_is_shader(parameter->type->type)) result = list_parameter(parameter, listing);
    }

    text_add(listing, "//listing of all techniques and passes with embedded asm listings \n\n");
    for (uint32_t i = 0; SUCCEEDED(result) && i < effect->techniques.count; i++)
        result = list_technique(named_at(effect->techniques, i), listing);
    return result;
}

HRESULT WINAPI D3DXDisassembleEffect(ID3DXEffect *effect, BOOL as_html, ID3DXBuffer **buffer) {
    NAME_CALL("D3DXDisassembleEffect");
    if (!effect || !buffer) return INVALID_CALL("the effect or the pointer for the listing is null");

    Text listing = {0};
    return listing_finish(list_effect((const Effect *)effect, &listing), &listing, as_html, buffer);
}
