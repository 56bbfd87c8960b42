/* The methods that choose, check and run techniques. */
#include "d3dx9/effect/effect.h"

static HRESULT WINAPI set_technique(ID3DXEffect *self, D3DXHANDLE handle) {
    Technique *technique = effect_technique(EFFECT, handle);
    REQUIRE(technique);
    EFFECT->technique = technique;
    return D3D_OK;
}

static D3DXHANDLE WINAPI get_current_technique(ID3DXEffect *self) { return (D3DXHANDLE)EFFECT->technique; }

static bool is_valid(const Technique *technique) {
    for (uint32_t p = 0; p < technique->named.children.count; p++) {
        States states = ((Pass *)named_at(technique->named.children, p))->states;
        for (uint32_t i = 0; i < states.count; i++) {
            if (!fx_is_shader(states.items[i].operation->type)) continue;
            const Parameter *shader = effect_state_value(&states.items[i]);
            if (!shader || states.items[i].out_of_range || (shader->program && !pointer_in(parameter_bytes(shader))))
                return false;
        }
    }
    return true;
}

static HRESULT WINAPI validate_technique(ID3DXEffect *self, D3DXHANDLE handle) {
    const Technique *technique = effect_technique(EFFECT, handle);
    REQUIRE(technique);
    return is_valid(technique) ? D3D_OK : E_FAIL;
}

static HRESULT WINAPI find_next_valid(ID3DXEffect *self, D3DXHANDLE handle, D3DXHANDLE *next) {
    const Technique *after = effect_technique(EFFECT, handle), *all = EFFECT->techniques.items;
    REQUIRE(next && (after || !handle));
    for (const Technique *technique = after ? after + 1 : all; technique < all + EFFECT->techniques.count; technique++)
        if (is_valid(technique)) return *next = (D3DXHANDLE)technique, D3D_OK;
    *next = NULL;
    return S_FALSE;
}

static void visit_states(States states, uint32_t visit);
static void visit_parameter(Parameter *part, uint32_t visit);

static void visit_bindings(Bindings bindings, uint32_t visit) {
    for (uint32_t i = 0; i < bindings.count; i++) visit_parameter(bindings.items[i].parameter->root, visit);
}

static void visit_parameter(Parameter *part, uint32_t visit) {
    if (part->visit == visit) return;
    part->visit = visit;
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++)
        visit_parameter(named_at(part->named.children, i), visit);
    visit_states(part->states, visit);
    if (!part->program) return;
    visit_bindings(part->program->constants, visit);
    visit_bindings(part->program->samplers, visit);
    if (part->program->preshader) visit_bindings(part->program->preshader->inputs, visit);
}

static void visit_states(States states, uint32_t visit) {
    for (uint32_t i = 0; i < states.count; i++) {
        State *state = &states.items[i];
        visit_parameter(state->named ? state->named->root : &state->own, visit);
        if (state->formula) visit_bindings(state->formula->inputs, visit);
    }
}

static BOOL WINAPI is_parameter_used(ID3DXEffect *self, D3DXHANDLE handle, D3DXHANDLE technique_handle) {
    const Parameter *parameter = effect_parameter(EFFECT, handle);
    const Technique *technique = effect_technique(EFFECT, technique_handle);
    if (!parameter || !technique) return FALSE;
    uint32_t visit = ++EFFECT->visit;
    for (uint32_t i = 0; i < technique->named.children.count; i++)
        visit_states(((Pass *)named_at(technique->named.children, i))->states, visit);
    const Parameter *own = effect_find(EFFECT, parameter->named.name); /* The handle may be another effect's. */
    return own && parameter == parameter->root && own->size == parameter->size && own->visit == visit;
}

static HRESULT save_state(Effect *effect, Technique *technique, DWORD flags) {
    if (technique->saved_flags != flags) RELEASE(technique->saved);
    if (!technique->saved) {
        TRY(CALL(effect->device, BeginStateBlock));
        for (uint32_t i = 0; i < technique->named.children.count; i++)
            effect_pass_record(effect, named_at(technique->named.children, i), flags);
        TRY(CALL(effect->device, EndStateBlock, &technique->saved));
        technique->saved_flags = flags;
    }
    TRY(CALL(technique->saved, Capture));
    effect->restored = technique;
    return D3D_OK;
}

static HRESULT WINAPI begin(ID3DXEffect *self, UINT *passes, DWORD flags) {
    Effect *effect = EFFECT;
    REQUIRE(effect->technique);
    effect->begun = true;
    effect->restored = NULL;
    if (!(flags & D3DXFX_DONOTSAVESTATE) && FAILED(save_state(effect, effect->technique, flags)))
        log_warning("the effect could not save the device's state, and will not restore it");
    if (passes) *passes = effect->technique->named.children.count;
    return D3D_OK;
}

static HRESULT WINAPI begin_pass(ID3DXEffect *self, UINT index) {
    Effect *effect = EFFECT;
    Pass *pass = effect->technique ? named_at(effect->technique->named.children, index) : NULL;
    REQUIRE(effect->begun && pass && !effect->pass);
    TRY(effect_pass_apply(effect, pass, false));
    effect->pass = pass;
    return D3D_OK;
}

static HRESULT WINAPI commit_changes(ID3DXEffect *self) {
    return EFFECT->pass ? effect_pass_apply(EFFECT, EFFECT->pass, true) : D3D_OK;
}

static HRESULT WINAPI end_pass(ID3DXEffect *self) {
    REQUIRE(EFFECT->pass);
    EFFECT->pass = NULL;
    return D3D_OK;
}

static HRESULT WINAPI end(ID3DXEffect *self) {
    Effect *effect = EFFECT;
    if (effect->restored && effect->restored->saved) CALL(effect->restored->saved, Apply);
    effect->begun = false;
    effect->restored = NULL;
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

static void drop_default_textures(Parameter *part) {
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++)
        drop_default_textures(named_at(part->named.children, i));
    IDirect3DBaseTexture9 *texture =
        part->object && fx_is_texture(part->type->type) ? pointer_in(parameter_bytes(part)) : NULL;
    if (!texture || !is_in_default_pool(texture)) return;
    RELEASE(texture);
    memset(parameter_bytes(part), 0, part->size);
    part->store->version++;
}

static HRESULT WINAPI on_lost_device(ID3DXEffect *self) {
    for (uint32_t i = 0; i < EFFECT->techniques.count; i++)
        RELEASE(((Technique *)named_at(EFFECT->techniques, i))->saved);
    for (uint32_t i = 0; i < EFFECT->parameters.count; i++) drop_default_textures(named_at(EFFECT->parameters, i));
    return D3D_OK;
}

DEFINE_NOTHING_TO_DO(on_reset_device, ID3DXEffect)

void effect_add_pass_methods(struct ID3DXEffectVtbl *methods) {
    methods->SetTechnique = set_technique;
    methods->GetCurrentTechnique = get_current_technique;
    methods->ValidateTechnique = validate_technique;
    methods->FindNextValidTechnique = find_next_valid;
    methods->IsParameterUsed = is_parameter_used;
    methods->Begin = begin;
    methods->BeginPass = begin_pass;
    methods->CommitChanges = commit_changes;
    methods->EndPass = end_pass;
    methods->End = end;
    methods->OnLostDevice = on_lost_device;
    methods->OnResetDevice = on_reset_device;
}
