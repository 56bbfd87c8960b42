/* The methods of ID3DXBaseEffect that find parameters, techniques, passes, functions and annotations, and describe
 * them. A search that finds nothing gives a null handle and logs nothing, since programs probe for optional names. */
#include "d3dx9/effect/effect.h"
#include <strings.h>

EffectParameter *effect_find_parameter(const Effect *effect, const char *path) {
    size_t length = path ? named_first_length(path) : 0;
    return length ? named_follow(table_find(&effect->parameters_by_name, path, length), path + length) : NULL;
}

/* Returns the item with exactly this name, or null. It is for techniques, passes and functions, whose names cannot be
 * paths such as "a.b[2]". */
static void *find_exactly(NamedList list, const char *name) {
    for (uint32_t i = 0; name && i < list.count; i++) {
        NamedItem *item = named_at(list, i);
        if (item->name && !strcmp(item->name, name)) return item;
    }
    return NULL;
}

/* The item of the list that a handle or a name stands for, or null if it stands for none of them. */
static void *resolve(NamedList list, D3DXHANDLE handle) {
    if (!handle || handle_is_name(handle)) return find_exactly(list, handle);
    bool is_in_list = (uintptr_t)handle - (uintptr_t)list.items < (size_t)list.count * list.item_size;
    return is_in_list ? (NamedItem *)handle : NULL;
}

EffectTechnique *effect_technique(const Effect *effect, D3DXHANDLE handle) {
    return resolve(effect->techniques, handle);
}

static HRESULT refuse_null_desc(const char *method) {
    return INVALID_CALL("%s: the pointer for the description is null", method);
}

static HRESULT WINAPI get_desc(Effect *effect, D3DXEFFECT_DESC *desc) {
    if (!desc) return refuse_null_desc("ID3DXEffect::GetDesc");
    *desc = (D3DXEFFECT_DESC){.Creator = effect->device ? "D3DX Effect Compiler" : NULL,
                              .Parameters = effect->parameters.count,
                              .Techniques = effect->techniques.count,
                              .Functions = effect->functions.count};
    return D3D_OK;
}

static HRESULT WINAPI get_parameter_desc(Effect *effect, D3DXHANDLE handle, D3DXPARAMETER_DESC *desc) {
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!parameter) return handle_not_found("ID3DXEffect::GetParameterDesc", "parameter", handle);
    if (!desc) return refuse_null_desc("ID3DXEffect::GetParameterDesc");

    const FxType *type = parameter->type;
    *desc = (D3DXPARAMETER_DESC){.Name = type->name,
                                 .Semantic = type->semantic,
                                 .Class = type->type_class,
                                 .Type = type->type,
                                 .Rows = type->rows,
                                 .Columns = type->columns,
                                 .Elements = parameter->named.is_array ? type->elements : 0,
                                 .Annotations = parameter->named.annotations.count,
                                 .StructMembers = type->member_count,
                                 .Flags = parameter->flags,
                                 .Bytes = parameter->size};
    return D3D_OK;
}

/* Implements GetTechniqueDesc, for which a null handle stands for the first technique. */
static HRESULT WINAPI get_technique_desc(Effect *effect, D3DXHANDLE handle, D3DXTECHNIQUE_DESC *desc) {
    const NamedItem *technique = handle ? resolve(effect->techniques, handle) : named_at(effect->techniques, 0);
    if (!technique) return handle_not_found("ID3DXEffect::GetTechniqueDesc", "technique", handle);
    if (!desc) return refuse_null_desc("ID3DXEffect::GetTechniqueDesc");

    *desc = (D3DXTECHNIQUE_DESC){technique->name, technique->children.count, technique->annotations.count};
    return D3D_OK;
}

static HRESULT WINAPI get_pass_desc(Effect *effect, D3DXHANDLE handle, D3DXPASS_DESC *desc) {
    if (!handle || *handle != HANDLE_PASS) return handle_not_found("ID3DXEffect::GetPassDesc", "pass", handle);
    if (!desc) return refuse_null_desc("ID3DXEffect::GetPassDesc");

    const EffectPass *pass = (const EffectPass *)handle;
    *desc = (D3DXPASS_DESC){.Name = pass->named.name, .Annotations = pass->named.annotations.count};

    /* On Windows, an effect that cannot be cloned does not keep its shaders' code. */
    if (effect->flags & D3DXFX_NOT_CLONEABLE) return D3D_OK;
    for (uint32_t i = 0; i < pass->states.count; i++) {
        EffectState *state = &pass->states.items[i];
        if (!fx_is_shader(state->operation->type)) continue;
        const EffectParameter *shader = effect_state_value(state);
        if (!shader || state->out_of_range)
            return LOG_FAILURE(LOG_INFO, E_FAIL, "ID3DXEffect::GetPassDesc: a shader's array index is out of range");

        if (state->operation->type == D3DXPT_PIXELSHADER)
            desc->pPixelShaderFunction = shader->object->data;
        else
            desc->pVertexShaderFunction = shader->object->data;
    }
    return D3D_OK;
}

static HRESULT WINAPI get_function_desc(Effect *effect, D3DXHANDLE handle, D3DXFUNCTION_DESC *desc) {
    const NamedItem *function = resolve(effect->functions, handle);
    if (!function) return handle_not_found("ID3DXEffect::GetFunctionDesc", "function", handle);
    if (!desc) return refuse_null_desc("ID3DXEffect::GetFunctionDesc");

    *desc = (D3DXFUNCTION_DESC){.Name = function->name};
    return D3D_OK;
}

/* Returns an array's elements if `elements` is set, and otherwise a struct's members. For a null handle it returns the
 * effect's top-level parameters. */
static NamedList children_of(Effect *effect, D3DXHANDLE handle, bool elements) {
    const EffectParameter *parent = effect_parameter(effect, handle);
    if (!handle) return effect->parameters;
    return parent && parent->named.is_array == elements ? parent->named.children : (NamedList){0};
}

static D3DXHANDLE WINAPI get_parameter(Effect *effect, D3DXHANDLE parent, UINT index) {
    return named_at(children_of(effect, parent, false), index);
}
static D3DXHANDLE WINAPI get_element(Effect *effect, D3DXHANDLE parent, UINT index) {
    return named_at(children_of(effect, parent, true), index);
}

static D3DXHANDLE WINAPI get_by_name(Effect *effect, D3DXHANDLE parent, const char *name) {
    if (!name) return (D3DXHANDLE)effect_parameter(effect, parent);
    return parent ? named_find(children_of(effect, parent, false), name)
                  : (D3DXHANDLE)effect_find_parameter(effect, name);
}

static D3DXHANDLE WINAPI get_by_semantic(Effect *effect, D3DXHANDLE parent, const char *semantic) {
    NamedList list = children_of(effect, parent, false);
    for (uint32_t i = 0; i < list.count; i++) {
        const char *own = ((EffectParameter *)named_at(list, i))->type->semantic;
        if (own && semantic ? !strcasecmp(own, semantic) : own == semantic) return named_at(list, i);
    }
    return NULL;
}

static NamedList passes_of(Effect *effect, D3DXHANDLE handle) {
    const EffectTechnique *technique = effect_technique(effect, handle);
    return technique ? technique->named.children : (NamedList){0};
}

/* Returns the annotations of a technique, pass or parameter. A name that both a technique and a parameter have stands
 * for the technique. */
static NamedList annotations_of(Effect *effect, D3DXHANDLE handle) {
    const NamedItem *owner =
        handle && !handle_is_name(handle) ? (const void *)handle : effect_technique(effect, handle);
    if (!owner) owner = (const NamedItem *)effect_parameter(effect, handle);
    return owner ? owner->annotations : (NamedList){0};
}

static D3DXHANDLE WINAPI get_technique(Effect *effect, UINT index) { return named_at(effect->techniques, index); }
static D3DXHANDLE WINAPI find_technique(Effect *effect, const char *name) {
    return find_exactly(effect->techniques, name);
}
static D3DXHANDLE WINAPI get_function(Effect *effect, UINT index) { return named_at(effect->functions, index); }
static D3DXHANDLE WINAPI find_function(Effect *effect, const char *name) {
    return find_exactly(effect->functions, name);
}
static D3DXHANDLE WINAPI get_pass(Effect *effect, D3DXHANDLE technique, UINT index) {
    return named_at(passes_of(effect, technique), index);
}
static D3DXHANDLE WINAPI find_pass(Effect *effect, D3DXHANDLE technique, const char *name) {
    return find_exactly(passes_of(effect, technique), name);
}
static D3DXHANDLE WINAPI get_annotation(Effect *effect, D3DXHANDLE owner, UINT index) {
    return named_at(annotations_of(effect, owner), index);
}
static D3DXHANDLE WINAPI find_annotation(Effect *effect, D3DXHANDLE owner, const char *name) {
    return named_find(annotations_of(effect, owner), name);
}

void effect_add_lookup_methods(struct ID3DXEffectVtbl *methods) {
    SET_METHOD(methods, GetDesc, get_desc);
    SET_METHOD(methods, GetParameterDesc, get_parameter_desc);
    SET_METHOD(methods, GetTechniqueDesc, get_technique_desc);
    SET_METHOD(methods, GetPassDesc, get_pass_desc);
    SET_METHOD(methods, GetFunctionDesc, get_function_desc);
    SET_METHOD(methods, GetParameter, get_parameter);
    SET_METHOD(methods, GetParameterByName, get_by_name);
    SET_METHOD(methods, GetParameterBySemantic, get_by_semantic);
    SET_METHOD(methods, GetParameterElement, get_element);
    SET_METHOD(methods, GetTechnique, get_technique);
    SET_METHOD(methods, GetTechniqueByName, find_technique);
    SET_METHOD(methods, GetPass, get_pass);
    SET_METHOD(methods, GetPassByName, find_pass);
    SET_METHOD(methods, GetFunction, get_function);
    SET_METHOD(methods, GetFunctionByName, find_function);
    SET_METHOD(methods, GetAnnotation, get_annotation);
    SET_METHOD(methods, GetAnnotationByName, find_annotation);
}
