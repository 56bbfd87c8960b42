/* State objects and their interfaces, and the values of states that depend on variables. */
#include "d3d10/effect/variable.h"
#include <float.h>

/* Returns the expression's result. It is computed again only if a variable that it reads has changed. */
static const uint32_t *evaluate(EffectExpression *self) {
    const Fx4Expression *expression = &self->expression;
    for (uint32_t i = 0; i < expression->variables.count; i++) {
        const Constant *constant = &expression->variables.constants[i];
        const EffectVariable *variable = self->variables[i];
        uint32_t *registers = expression->banks[FX_PARAMETERS] + 4 * constant->first;
        size_t size = MIN(variable->type->desc.UnpackedSize, 16u * constant->count);
        if (!memcmp(registers, variable->numbers, size)) continue;
        memcpy(registers, variable->numbers, size);
        self->has_run = false;
    }

    if (!self->has_run) fx4_expression_run(expression);
    self->has_run = true;
    return expression->banks[FX_FLOATS];
}

uint32_t effect_compute_index(const EffectSource *source) {
    const EffectVariable *chooser = source->index_variable;
    uint32_t index = chooser ? effect_convert(*(uint32_t *)chooser->numbers, chooser->type->desc.Type, D3D_SVT_UINT)
                             : *evaluate(source->expression);
    return index < source->variable->type->desc.Elements ? index : 0;
}

/* In a state, true is 1 and a uint is unsigned. */
void effect_write_number(const Fx4State *state, uint8_t *destination, uint32_t bits, D3D_SHADER_VARIABLE_TYPE from) {
    D3D_SHADER_VARIABLE_TYPE to = state->type;
    if (from != to && (from == D3D_SVT_BOOL || to == D3D_SVT_BOOL)) {
        bits = effect_convert(bits, from, D3D_SVT_BOOL) != 0;
        from = D3D_SVT_UINT;
    }
    if (from == D3D_SVT_UINT && to == D3D_SVT_FLOAT)
        bits = bits_of_float((float)bits);
    else if (to != D3D_SVT_BOOL)
        bits = effect_convert(bits, from, to);

    if (to == D3D_SVT_UINT8)
        *destination = (uint8_t)bits;
    else
        memcpy(destination, &bits, sizeof bits);
}

void effect_run_assignments(const EffectAssignments *assignments) {
    for (size_t i = 0; i < assignments->count; i++) {
        const EffectAssignment *assignment = &assignments->items[i];
        const EffectSource *source = &assignment->source;
        const EffectVariable *variable = source->variable;
        const Fx4State *state = assignment->state;
        const uint32_t *words =
            variable ? (uint32_t *)(variable->numbers + effect_source_index(source) * variable->type->desc.Stride)
                     : evaluate(source->expression);
        for (uint32_t c = 0; c < MAX(state->columns, 1); c++)
            effect_write_number(state, assignment->destination + c * sizeof *words, words[c],
                                variable ? variable->type->desc.Type : state->type);
    }
}

/* On Windows, Direct3D 10.1's runtime has other blend factors by default than 10.0's. */
static void set_default_blend(D3D10_BLEND_DESC1 *desc, bool is_10_1) {
    desc->IndependentBlendEnable = TRUE;
    for (size_t i = 0; i < COUNT_OF(desc->RenderTarget); i++) {
        D3D10_RENDER_TARGET_BLEND_DESC1 *target = &desc->RenderTarget[i];
        target->SrcBlend = target->SrcBlendAlpha = is_10_1 ? D3D10_BLEND_ONE : D3D10_BLEND_SRC_ALPHA;
        target->DestBlend = target->DestBlendAlpha = is_10_1 ? D3D10_BLEND_ZERO : D3D10_BLEND_INV_SRC_ALPHA;
        target->BlendOp = target->BlendOpAlpha = D3D10_BLEND_OP_ADD;
        target->RenderTargetWriteMask = D3D10_COLOR_WRITE_ENABLE_ALL;
    }
}

void effect_set_default_state(EffectState *state, Effect *effect, EffectKind kind) {
    static const D3D10_DEPTH_STENCILOP_DESC keep = {D3D10_STENCIL_OP_KEEP, D3D10_STENCIL_OP_KEEP, D3D10_STENCIL_OP_KEEP,
                                                    D3D10_COMPARISON_ALWAYS};
    state->effect = effect;
    state->kind = kind;
    if (kind == KIND_BLEND)
        set_default_blend(&state->desc.blend, effect->version == FX_4_1);
    else if (kind == KIND_DEPTH_STENCIL)
        state->desc.depth_stencil = (D3D10_DEPTH_STENCIL_DESC){
            TRUE, D3D10_DEPTH_WRITE_MASK_ALL, D3D10_COMPARISON_LESS, FALSE, 0xff, 0xff, keep, keep};
    else if (kind == KIND_RASTERIZER)
        state->desc.rasterizer = (D3D10_RASTERIZER_DESC){D3D10_FILL_SOLID, D3D10_CULL_BACK, .DepthClipEnable = TRUE};
    else
        state->desc.sampler = (D3D10_SAMPLER_DESC){.Filter = D3D10_FILTER_MIN_MAG_MIP_POINT,
                                                   .AddressU = D3D10_TEXTURE_ADDRESS_WRAP,
                                                   .AddressV = D3D10_TEXTURE_ADDRESS_WRAP,
                                                   .AddressW = D3D10_TEXTURE_ADDRESS_WRAP,
                                                   .MaxAnisotropy = D3D10_MAX_MAXANISOTROPY,
                                                   .ComparisonFunc = D3D10_COMPARISON_NEVER,
                                                   .MaxLOD = FLT_MAX};
}

/* Direct3D 10.0 has one set of equations, which are those of the first render target. */
static D3D10_BLEND_DESC blend_desc_of_10_0(const D3D10_BLEND_DESC1 *given) {
    const D3D10_RENDER_TARGET_BLEND_DESC1 *targets = given->RenderTarget;
    D3D10_BLEND_DESC desc = {.AlphaToCoverageEnable = given->AlphaToCoverageEnable,
                             .SrcBlend = targets->SrcBlend,
                             .DestBlend = targets->DestBlend,
                             .BlendOp = targets->BlendOp,
                             .SrcBlendAlpha = targets->SrcBlendAlpha,
                             .DestBlendAlpha = targets->DestBlendAlpha,
                             .BlendOpAlpha = targets->BlendOpAlpha};
    for (size_t i = 0; i < COUNT_OF(desc.BlendEnable); i++) {
        desc.BlendEnable[i] = targets[i].BlendEnable;
        desc.RenderTargetWriteMask[i] = targets[i].RenderTargetWriteMask;
    }
    return desc;
}

static HRESULT create_blend(const Effect *effect, const D3D10_BLEND_DESC1 *desc, void **object) {
    ID3D10Device1 *device;
    if (effect->version == FX_4_0 || FAILED(com_query(effect->device, &IID_ID3D10Device1, (void **)&device))) {
        D3D10_BLEND_DESC shared = blend_desc_of_10_0(desc);
        return CALL(effect->device, CreateBlendState, &shared, (void *)object);
    }
    HRESULT result = CALL(device, CreateBlendState1, desc, (void *)object);
    com_release(device);
    return result;
}

HRESULT effect_create_state(EffectState *state) {
    ID3D10Device *device = state->effect->device;
    void *object = NULL;
    HRESULT result;
    effect_run_assignments(&state->assignments);
    if (state->kind == KIND_BLEND)
        result = create_blend(state->effect, &state->desc.blend, &object);
    else if (state->kind == KIND_DEPTH_STENCIL)
        result = CALL(device, CreateDepthStencilState, &state->desc.depth_stencil, (void *)&object);
    else if (state->kind == KIND_RASTERIZER)
        result = CALL(device, CreateRasterizerState, &state->desc.rasterizer, (void *)&object);
    else
        result = CALL(device, CreateSamplerState, &state->desc.sampler, (void *)&object);

    com_release(state->object);
    state->object = object;
    return result;
}

void effect_renew_state(EffectState *state) {
    uint8_t before[sizeof state->desc];
    memcpy(before, &state->desc, sizeof before);
    effect_run_assignments(&state->assignments);
    if (memcmp(before, (uint8_t *)&state->desc, sizeof before) != 0) effect_create_state(state);
}

static HRESULT WINAPI get_object(EffectVariable *self, UINT index, void **object) {
    HRESULT result = effect_check_object(self, index, object);
    if (SUCCEEDED(result)) *object = com_retain(effect_state_object(&self->states[index]));
    return result;
}

static HRESULT WINAPI get_description(EffectVariable *self, UINT index, void *desc) {
    HRESULT result = effect_check_object(self, index, desc);
    if (FAILED(result)) return result;

    EffectState *state = &self->states[index];
    effect_renew_state(state);
    switch (state->kind) {
    case KIND_BLEND: *(D3D10_BLEND_DESC *)desc = blend_desc_of_10_0(&state->desc.blend); break;
    case KIND_DEPTH_STENCIL: *(D3D10_DEPTH_STENCIL_DESC *)desc = state->desc.depth_stencil; break;
    case KIND_RASTERIZER: *(D3D10_RASTERIZER_DESC *)desc = state->desc.rasterizer; break;
    default: *(D3D10_SAMPLER_DESC *)desc = state->desc.sampler; break;
    }
    return S_OK;
}

#define STATE_METHODS(Interface, Getter) \
    VARIABLE_METHODS(Interface), METHOD(Interface, Getter, get_object), \
        METHOD(Interface, GetBackingStore, get_description)
const ID3D10EffectBlendVariableVtbl effect_Blend_methods = {STATE_METHODS(ID3D10EffectBlendVariable, GetBlendState)};
const ID3D10EffectDepthStencilVariableVtbl effect_DepthStencil_methods = {
    STATE_METHODS(ID3D10EffectDepthStencilVariable, GetDepthStencilState)};
const ID3D10EffectRasterizerVariableVtbl effect_Rasterizer_methods = {
    STATE_METHODS(ID3D10EffectRasterizerVariable, GetRasterizerState)};
const ID3D10EffectSamplerVariableVtbl effect_Sampler_methods = {STATE_METHODS(ID3D10EffectSamplerVariable, GetSampler)};
