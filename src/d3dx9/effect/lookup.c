/* The methods that find an effect's parts and describe them. */
#include "d3dx9/effect/effect.h"
#include <strings.h>

Parameter *effect_find(const Effect *effect, const char *path) {
    size_t length = path ? named_first_length(path) : 0;
    return length ? named_follow(table_find(&effect->by_name, path, length), path + length) : NULL;
}

/* Techniques, passes and functions have plain names. */
static void *find_exactly(NamedList list, const char *name) {
    for (uint32_t i = 0; name && i < list.count; i++) {
        Named *item = named_at(list, i);
        if (item->name && !strcmp(item->name, name)) return item;
    }
    return NULL;
}

static void *resolve(NamedList list, D3DXHANDLE handle) {
    if (!handle || handle_is_name(handle)) return find_exactly(list, handle);
    return (uintptr_t)handle - (uintptr_t)list.items < (size_t)list.count * list.item_size ? (void *)handle : NULL;
}

Technique *effect_technique(const Effect *effect, D3DXHANDLE handle) { return resolve(effect->techniques, handle); }

static HRESULT WINAPI get_desc(ID3DXEffect *self, D3DXEFFECT_DESC *desc) {
    REQUIRE(desc);
    *desc = (D3DXEFFECT_DESC){EFFECT->device ? "D3DX Effect Compiler" : NULL, EFFECT->parameters.count,
                              EFFECT->techniques.count, EFFECT->functions.count};
    return D3D_OK;
}

static HRESULT WINAPI get_parameter_desc(ID3DXEffect *self, D3DXHANDLE handle, D3DXPARAMETER_DESC *desc) {
    const Parameter *parameter = effect_parameter(EFFECT, handle);
    REQUIRE(parameter && desc);
    const FxType *type = parameter->type;
    *desc = (D3DXPARAMETER_DESC){type->name,
                                 type->semantic,
                                 type->type_class,
                                 type->type,
                                 type->rows,
                                 type->columns,
                                 parameter->named.is_array ? type->elements : 0,
                                 parameter->named.annotations.count,
                                 type->member_count,
                                 parameter->flags,
                                 parameter->size};
    return D3D_OK;
}

static HRESULT WINAPI get_technique_desc(ID3DXEffect *self, D3DXHANDLE handle, D3DXTECHNIQUE_DESC *desc) {
    const Named *technique = handle ? resolve(EFFECT->techniques, handle) : named_at(EFFECT->techniques, 0);
    REQUIRE(technique && desc);
    *desc = (D3DXTECHNIQUE_DESC){technique->name, technique->children.count, technique->annotations.count};
    return D3D_OK;
}

static HRESULT WINAPI get_pass_desc(ID3DXEffect *self, D3DXHANDLE handle, D3DXPASS_DESC *desc) {
    REQUIRE(handle && *handle == KIND_PASS && desc);
    const Pass *pass = (const Pass *)handle;
    *desc = (D3DXPASS_DESC){pass->named.name, pass->named.annotations.count, NULL, NULL};
    for (uint32_t i = 0; !(EFFECT->flags & D3DXFX_NOT_CLONEABLE) && i < pass->states.count; i++) {
        State *state = &pass->states.items[i];
        if (!fx_is_shader(state->operation->type)) continue;
        const Parameter *shader = effect_state_value(state);
        if (!shader || state->out_of_range) return E_FAIL;
        *(state->operation->type == D3DXPT_PIXELSHADER ? &desc->pPixelShaderFunction : &desc->pVertexShaderFunction) =
            shader->object->data;
    }
    return D3D_OK;
}

static HRESULT WINAPI get_function_desc(ID3DXEffect *self, D3DXHANDLE handle, D3DXFUNCTION_DESC *desc) {
    const Named *function = resolve(EFFECT->functions, handle);
    REQUIRE(function && desc);
    *desc = (D3DXFUNCTION_DESC){function->name, 0};
    return D3D_OK;
}

static NamedList children_of(ID3DXEffect *self, D3DXHANDLE handle, bool elements) {
    const Parameter *parent = effect_parameter(EFFECT, handle);
    if (!handle) return EFFECT->parameters;
    return parent && parent->named.is_array == elements ? parent->named.children : (NamedList){0};
}

static D3DXHANDLE WINAPI get_parameter(ID3DXEffect *self, D3DXHANDLE parent, UINT index) {
    return named_at(children_of(self, parent, false), index);
}
static D3DXHANDLE WINAPI get_element(ID3DXEffect *self, D3DXHANDLE parent, UINT index) {
    return named_at(children_of(self, parent, true), index);
}

static D3DXHANDLE WINAPI get_by_name(ID3DXEffect *self, D3DXHANDLE parent, const char *name) {
    if (!name) return (D3DXHANDLE)effect_parameter(EFFECT, parent);
    return parent ? named_find(children_of(self, parent, false), name) : (D3DXHANDLE)effect_find(EFFECT, name);
}

static D3DXHANDLE WINAPI get_by_semantic(ID3DXEffect *self, D3DXHANDLE parent, const char *semantic) {
    NamedList list = children_of(self, parent, false);
    for (uint32_t i = 0; i < list.count; i++) {
        const char *own = ((Parameter *)named_at(list, i))->type->semantic;
        if (own && semantic ? !strcasecmp(own, semantic) : own == semantic) return named_at(list, i);
    }
    return NULL;
}

static NamedList passes_of(ID3DXEffect *self, D3DXHANDLE handle) {
    const Technique *technique = effect_technique(EFFECT, handle);
    return technique ? technique->named.children : (NamedList){0};
}

static NamedList annotations_of(ID3DXEffect *self, D3DXHANDLE handle) {
    const Named *owner = handle && !handle_is_name(handle) ? (const void *)handle : effect_technique(EFFECT, handle);
    if (!owner) owner = (const Named *)effect_parameter(EFFECT, handle);
    return owner ? owner->annotations : (NamedList){0};
}

static D3DXHANDLE WINAPI get_technique(ID3DXEffect *self, UINT index) { return named_at(EFFECT->techniques, index); }
static D3DXHANDLE WINAPI find_technique(ID3DXEffect *self, const char *name) {
    return find_exactly(EFFECT->techniques, name);
}
static D3DXHANDLE WINAPI get_function(ID3DXEffect *self, UINT index) { return named_at(EFFECT->functions, index); }
static D3DXHANDLE WINAPI find_function(ID3DXEffect *self, const char *name) {
    return find_exactly(EFFECT->functions, name);
}
static D3DXHANDLE WINAPI get_pass(ID3DXEffect *self, D3DXHANDLE technique, UINT index) {
    return named_at(passes_of(self, technique), index);
}
static D3DXHANDLE WINAPI find_pass(ID3DXEffect *self, D3DXHANDLE technique, const char *name) {
    return find_exactly(passes_of(self, technique), name);
}
static D3DXHANDLE WINAPI get_annotation(ID3DXEffect *self, D3DXHANDLE owner, UINT index) {
    return named_at(annotations_of(self, owner), index);
}
static D3DXHANDLE WINAPI find_annotation(ID3DXEffect *self, D3DXHANDLE owner, const char *name) {
    return named_find(annotations_of(self, owner), name);
}

void effect_add_lookup_methods(struct ID3DXEffectVtbl *methods) {
    methods->GetDesc = get_desc;
    methods->GetParameterDesc = get_parameter_desc;
    methods->GetTechniqueDesc = get_technique_desc;
    methods->GetPassDesc = get_pass_desc;
    methods->GetFunctionDesc = get_function_desc;
    methods->GetParameter = get_parameter;
    methods->GetParameterByName = get_by_name;
    methods->GetParameterBySemantic = get_by_semantic;
    methods->GetParameterElement = get_element;
    methods->GetTechnique = get_technique;
    methods->GetTechniqueByName = find_technique;
    methods->GetPass = get_pass;
    methods->GetPassByName = find_pass;
    methods->GetFunction = get_function;
    methods->GetFunctionByName = find_function;
    methods->GetAnnotation = get_annotation;
    methods->GetAnnotationByName = find_annotation;
}
