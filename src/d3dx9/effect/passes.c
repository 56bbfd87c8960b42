/* The methods of ID3DXEffect that choose, validate and run techniques, and that handle a lost device. */
#include "d3dx9/effect/effect.h"

static HRESULT WINAPI set_technique(Effect *effect, D3DXHANDLE handle) {
    EffectTechnique *technique = effect_technique(effect, handle);
    if (!technique)
        return INVALID_CALL("ID3DXEffect::SetTechnique: there is no technique %s", handle_name_for_log(handle));
    effect->technique = technique;
    return D3D_OK;
}

static D3DXHANDLE WINAPI get_current_technique(Effect *effect) { return (D3DXHANDLE)effect->technique; }

/* Whether the device accepted each shader that the technique would set with the parameters' current values. */
static bool is_valid(const EffectTechnique *technique) {
    for (uint32_t p = 0; p < technique->named.children.count; p++) {
        EffectStates states = ((EffectPass *)named_at(technique->named.children, p))->states;
        for (uint32_t i = 0; i < states.count; i++) {
            if (!fx_is_shader(states.items[i].operation->type)) continue;
            const EffectParameter *shader = effect_state_value(&states.items[i]);
            if (!shader || states.items[i].out_of_range || (shader->shader && !parameter_pointer(shader))) return false;
        }
    }
    return true;
}

static HRESULT WINAPI validate_technique(Effect *effect, D3DXHANDLE handle) {
    const EffectTechnique *technique = effect_technique(effect, handle);
    if (!technique) return handle_not_found("ID3DXEffect::ValidateTechnique", "technique", handle);
    return is_valid(technique) ? D3D_OK : E_FAIL;
}

static HRESULT WINAPI find_next_valid(Effect *effect, D3DXHANDLE handle, D3DXHANDLE *next) {
    const EffectTechnique *after = effect_technique(effect, handle), *all = effect->techniques.items;
    if (handle && !after) return handle_not_found("ID3DXEffect::FindNextValidTechnique", "technique", handle);
    if (!next) return INVALID_CALL("ID3DXEffect::FindNextValidTechnique: the pointer for the technique is null");

    for (uint32_t i = after ? (uint32_t)(after - all) + 1 : 0; i < effect->techniques.count; i++) {
        if (!is_valid(&all[i])) continue;
        *next = (D3DXHANDLE)&all[i];
        return D3D_OK;
    }
    *next = NULL;
    return S_FALSE;
}

/* The visit_ functions serve IsParameterUsed. They set `last_search` to `search` in each parameter that their argument
 * depends on. */
static void visit_states(EffectStates states, uint32_t search);
static void visit_parameter(EffectParameter *part, uint32_t search);

static void visit_bindings(ParameterBindings bindings, uint32_t search) {
    for (uint32_t i = 0; i < bindings.count; i++) visit_parameter(bindings.items[i].parameter->root, search);
}

static void visit_parameter(EffectParameter *part, uint32_t search) {
    if (part->last_search == search) return;
    part->last_search = search;

    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++)
        visit_parameter(named_at(part->named.children, i), search);
    visit_states(part->sampler_states, search);

    if (!part->shader) return;
    visit_bindings(part->shader->constants, search);
    visit_bindings(part->shader->samplers, search);
    if (part->shader->preshader) visit_bindings(part->shader->preshader->inputs, search);
}

static void visit_states(EffectStates states, uint32_t search) {
    for (uint32_t i = 0; i < states.count; i++) {
        EffectState *state = &states.items[i];
        visit_parameter(state->referenced ? state->referenced->root : &state->own_value, search);
        if (state->expression) visit_bindings(state->expression->inputs, search);
    }
}

static BOOL WINAPI is_parameter_used(Effect *effect, D3DXHANDLE handle, D3DXHANDLE technique_handle) {
    const EffectParameter *parameter = effect_parameter(effect, handle);
    const EffectTechnique *technique = effect_technique(effect, technique_handle);
    if (!parameter || !technique) return FALSE;

    uint32_t search = ++effect->searches;
    for (uint32_t i = 0; i < technique->named.children.count; i++)
        visit_states(((EffectPass *)named_at(technique->named.children, i))->states, search);

    /* The handle may come from another effect, so `last_search` is read from this effect's parameter of that name. */
    const EffectParameter *own = effect_find_parameter(effect, parameter->named.name);
    return own && parameter == parameter->root && own->size == parameter->size && own->last_search == search;
}

static HRESULT record_state_block(Effect *effect, EffectTechnique *technique, DWORD flags) {
    RELEASE(technique->saved);
    HRESULT result = CALL(effect->device, BeginStateBlock);
    if (FAILED(result)) return result;

    for (uint32_t i = 0; i < technique->named.children.count; i++)
        effect_pass_record(effect, named_at(technique->named.children, i), flags);
    technique->saved_flags = flags;
    return CALL(effect->device, EndStateBlock, &technique->saved);
}

static void save_device_states(Effect *effect, EffectTechnique *technique, DWORD flags) {
    HRESULT result = D3D_OK;
    if (!technique->saved || technique->saved_flags != flags) result = record_state_block(effect, technique, flags);
    if (SUCCEEDED(result)) result = CALL(technique->saved, Capture);

    if (SUCCEEDED(result))
        effect->to_restore = technique;
    else
        log_warning("ID3DXEffect::Begin: the device's states could not be saved, so End will not restore them");
}

static HRESULT WINAPI begin(Effect *effect, UINT *passes, DWORD flags) {
    if (!effect->technique) return INVALID_CALL("ID3DXEffect::Begin: the effect has no technique");

    effect->has_begun = true;
    effect->to_restore = NULL;
    if (!(flags & D3DXFX_DONOTSAVESTATE)) save_device_states(effect, effect->technique, flags);
    if (passes) *passes = effect->technique->named.children.count;
    return D3D_OK;
}

static HRESULT WINAPI begin_pass(Effect *effect, UINT index) {
    if (!effect->has_begun) return INVALID_CALL("ID3DXEffect::BeginPass: Begin has not been called");
    if (effect->pass) return INVALID_CALL("ID3DXEffect::BeginPass: the previous pass has had no EndPass");
    EffectPass *pass = named_at(effect->technique->named.children, index);
    if (!pass) return INVALID_CALL("ID3DXEffect::BeginPass: the technique has no pass %u", index);

    HRESULT result = effect_pass_apply(effect, pass, false);
    if (SUCCEEDED(result)) effect->pass = pass;
    return result;
}

static HRESULT WINAPI commit_changes(Effect *effect) {
    return effect->pass ? effect_pass_apply(effect, effect->pass, true) : D3D_OK;
}

static HRESULT WINAPI end_pass(Effect *effect) {
    if (!effect->pass) return INVALID_CALL("ID3DXEffect::EndPass: no pass has begun");
    effect->pass = NULL;
    return D3D_OK;
}

static HRESULT WINAPI end(Effect *effect) {
    if (effect->to_restore && effect->to_restore->saved) CALL(effect->to_restore->saved, Apply);
    effect->has_begun = false;
    effect->to_restore = NULL;
    effect->pass = NULL;
    return D3D_OK;
}

static bool is_in_default_pool(IDirect3DBaseTexture9 *texture) {
    D3DSURFACE_DESC surface;
    D3DVOLUME_DESC volume;
    switch (CALL(texture, GetType)) {
    case D3DRTYPE_TEXTURE:
        return SUCCEEDED(CALL((IDirect3DTexture9 *)texture, GetLevelDesc, 0, &surface)) &&
               surface.Pool == D3DPOOL_DEFAULT;
    case D3DRTYPE_CUBETEXTURE:
        return SUCCEEDED(CALL((IDirect3DCubeTexture9 *)texture, GetLevelDesc, 0, &surface)) &&
               surface.Pool == D3DPOOL_DEFAULT;
    default:
        return SUCCEEDED(CALL((IDirect3DVolumeTexture9 *)texture, GetLevelDesc, 0, &volume)) &&
               volume.Pool == D3DPOOL_DEFAULT;
    }
}

/* Releases and clears a parameter's textures that are in D3DPOOL_DEFAULT, since IDirect3DDevice9::Reset fails while any
 * is alive. */
static void drop_default_textures(EffectParameter *part) {
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++)
        drop_default_textures(named_at(part->named.children, i));

    IDirect3DBaseTexture9 *texture = part->object && fx_is_texture(part->type->type) ? parameter_pointer(part) : NULL;
    if (!texture || !is_in_default_pool(texture)) return;

    RELEASE(texture);
    memset(parameter_bytes(part), 0, part->size);
    part->storage->version++;
}

static HRESULT WINAPI on_lost_device(Effect *effect) {
    for (uint32_t i = 0; i < effect->techniques.count; i++)
        RELEASE(((EffectTechnique *)named_at(effect->techniques, i))->saved);
    for (uint32_t i = 0; i < effect->parameters.count; i++) drop_default_textures(named_at(effect->parameters, i));
    return D3D_OK;
}

DEFINE_NOTHING_TO_DO(on_reset_device, ID3DXEffect)

void effect_add_pass_methods(struct ID3DXEffectVtbl *methods) {
    SET_METHOD(methods, SetTechnique, set_technique);
    SET_METHOD(methods, GetCurrentTechnique, get_current_technique);
    SET_METHOD(methods, ValidateTechnique, validate_technique);
    SET_METHOD(methods, FindNextValidTechnique, find_next_valid);
    SET_METHOD(methods, IsParameterUsed, is_parameter_used);
    SET_METHOD(methods, Begin, begin);
    SET_METHOD(methods, BeginPass, begin_pass);
    SET_METHOD(methods, CommitChanges, commit_changes);
    SET_METHOD(methods, EndPass, end_pass);
    SET_METHOD(methods, End, end);
    SET_METHOD(methods, OnLostDevice, on_lost_device);
    SET_METHOD(methods, OnResetDevice, on_reset_device);
}
