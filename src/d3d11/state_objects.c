/* Blend, depth-stencil, rasterizer and sampler states. Fields that a description does not use are reset to their
 * defaults, so that descriptions with the same effect share one object. */
#include "d3d11/pipeline_objects.h"
#include <float.h>

#define NO_BLEND \
    {FALSE, \
     FALSE, \
     D3D11_BLEND_ONE, \
     D3D11_BLEND_ZERO, \
     D3D11_BLEND_OP_ADD, \
     D3D11_BLEND_ONE, \
     D3D11_BLEND_ZERO, \
     D3D11_BLEND_OP_ADD, \
     D3D11_LOGIC_OP_NOOP, \
     D3D11_COLOR_WRITE_ENABLE_ALL}
#define NO_STENCIL {D3D11_STENCIL_OP_KEEP, D3D11_STENCIL_OP_KEEP, D3D11_STENCIL_OP_KEEP, D3D11_COMPARISON_ALWAYS}

const StateDesc d3d11_default_states[STATE_KINDS] = {
    [STATE_BLEND].blend = {.RenderTarget = {NO_BLEND, NO_BLEND, NO_BLEND, NO_BLEND, NO_BLEND, NO_BLEND, NO_BLEND,
                                            NO_BLEND}},
    [STATE_DEPTH].depth = {TRUE, D3D11_DEPTH_WRITE_MASK_ALL, D3D11_COMPARISON_LESS, FALSE, 0xff, 0xff, NO_STENCIL,
                           NO_STENCIL},
    [STATE_RASTERIZER].rasterizer = {.FillMode = D3D11_FILL_SOLID,
                                     .CullMode = D3D11_CULL_BACK,
                                     .DepthClipEnable = TRUE},
    [STATE_SAMPLER].sampler = {D3D11_FILTER_MIN_MAG_MIP_LINEAR,
                               D3D11_TEXTURE_ADDRESS_CLAMP,
                               D3D11_TEXTURE_ADDRESS_CLAMP,
                               D3D11_TEXTURE_ADDRESS_CLAMP,
                               0,
                               1,
                               D3D11_COMPARISON_NEVER,
                               {1, 1, 1, 1},
                               -FLT_MAX,
                               FLT_MAX},
};

/* The bits of a D3D11_FILTER value. */
enum { MIP_LINEAR = 0x01, MAGNIFY_LINEAR = 0x04, MINIFY_LINEAR = 0x10, ANISOTROPIC = 0x40 };

/* The bits above those say what the filter makes of the texels. */
enum { REDUCTION_BITS = 0x180, COMPARISON = 0x80, MINIMUM = 0x100, MAXIMUM = 0x180 };

RenderSampler d3d11_render_sampler(const D3D11_SAMPLER_DESC *desc) {
    UINT reduction = desc->Filter & REDUCTION_BITS;
    RenderSampler sampler = {
        .linear_minify = desc->Filter & MINIFY_LINEAR,
        .linear_magnify = desc->Filter & MAGNIFY_LINEAR,
        .mip_filter = desc->Filter & MIP_LINEAR ? RENDER_MIP_LINEAR : RENDER_MIP_POINT,
        .anisotropy = desc->MaxAnisotropy,
        .address = {desc->AddressU, desc->AddressV, desc->AddressW},
        .compare = desc->ComparisonFunc,
        .lod_bias = desc->MipLODBias,
        .min_lod = MAX(desc->MinLOD, 0),
        .has_max_lod = desc->MaxLOD < RENDER_MAX_LEVELS,
        .max_lod = MIN(desc->MaxLOD, RENDER_MAX_LEVELS),
        .seamless = true,
        .reduction = reduction == MINIMUM   ? RENDER_MINIMUM
                     : reduction == MAXIMUM ? RENDER_MAXIMUM
                                            : RENDER_AVERAGE,
        .is_exact = true,
    };
    memcpy(sampler.border, desc->BorderColor, sizeof sampler.border);
    return sampler;
}

/* D3D11_BLEND_DESC and D3D11_BLEND_DESC1 differ in layout. This copies the fields that both have, in either direction.
 */
#define COPY_BLEND(to, from) \
    (to)->AlphaToCoverageEnable = (from)->AlphaToCoverageEnable; \
    (to)->IndependentBlendEnable = (from)->IndependentBlendEnable; \
    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++) { \
        (to)->RenderTarget[i].BlendEnable = (from)->RenderTarget[i].BlendEnable; \
        (to)->RenderTarget[i].RenderTargetWriteMask = (from)->RenderTarget[i].RenderTargetWriteMask; \
        COPY_EQUATIONS(&(to)->RenderTarget[i], &(from)->RenderTarget[i]); \
    }

static const size_t desc_sizes[STATE_KINDS] = {sizeof(D3D11_BLEND_DESC1), sizeof(D3D11_DEPTH_STENCIL_DESC),
                                               sizeof(D3D11_RASTERIZER_DESC2), sizeof(D3D11_SAMPLER_DESC)};

static void WINAPI get_desc(D3d11StateObject *state, void *result) {
    if (result) memcpy(result, &state->desc, desc_sizes[state->kind]);
}

static void WINAPI get_older_blend_desc(D3d11StateObject *state, D3D11_BLEND_DESC *result) {
    if (!result) return;
    COPY_BLEND(result, &state->desc.blend)
}

static void WINAPI get_older_rasterizer_desc(D3d11StateObject *state, D3D11_RASTERIZER_DESC *result) {
    if (result) memcpy(result, &state->desc, sizeof *result);
}

static void WINAPI get_rasterizer_desc1(D3d11StateObject *state, D3D11_RASTERIZER_DESC1 *result) {
    if (result) memcpy(result, &state->desc, sizeof *result);
}

static void clean_up(void *self) {
    D3d11StateObject *state = self;
    Table *table = &state->object.device->state_objects[state->kind];
    size_t size = desc_sizes[state->kind];
    if (table_find(table, &state->desc, size) == state) table_remove(table, &state->desc, size);
}

static const D3d11ObjectClass classes[STATE_KINDS] = {
    {&(const ID3D11BlendState1Vtbl){CHILD_METHODS(ID3D11BlendState1),
                                    METHOD(ID3D11BlendState1, GetDesc, get_older_blend_desc),
                                    METHOD(ID3D11BlendState1, GetDesc1, get_desc)},
     {&IID_ID3D11DeviceChild, &IID_ID3D11BlendState, &IID_ID3D11BlendState1},
     clean_up,
     .find_interface = NULL},
    {&(const ID3D11DepthStencilStateVtbl){CHILD_METHODS(ID3D11DepthStencilState),
                                          METHOD(ID3D11DepthStencilState, GetDesc, get_desc)},
     {&IID_ID3D11DeviceChild, &IID_ID3D11DepthStencilState},
     clean_up,
     .find_interface = NULL},
    {&(const ID3D11RasterizerState2Vtbl){CHILD_METHODS(ID3D11RasterizerState2),
                                         METHOD(ID3D11RasterizerState2, GetDesc, get_older_rasterizer_desc),
                                         METHOD(ID3D11RasterizerState2, GetDesc1, get_rasterizer_desc1),
                                         METHOD(ID3D11RasterizerState2, GetDesc2, get_desc)},
     {&IID_ID3D11DeviceChild, &IID_ID3D11RasterizerState, &IID_ID3D11RasterizerState1, &IID_ID3D11RasterizerState2},
     clean_up,
     .find_interface = NULL},
    {&(const ID3D11SamplerStateVtbl){CHILD_METHODS(ID3D11SamplerState), METHOD(ID3D11SamplerState, GetDesc, get_desc)},
     {&IID_ID3D11DeviceChild, &IID_ID3D11SamplerState},
     clean_up,
     .find_interface = NULL},
};

/* Adds an internal reference. Returns false instead if another thread has just dropped the last one, and is about to
 * destroy the object. */
static bool try_to_hold(D3d11Object *object) {
    unsigned holds = object->holds;
    while (holds && !atomic_compare_exchange_weak(&object->holds, &holds, holds + 1)) continue;
    return holds;
}

/* Returns the device's state object for a description, creating it if needed. Descriptions are compared as bytes, so
 * their padding must be zero. */
static HRESULT find_or_create(D3d11Device *device, StateKind kind, const StateDesc *desc, D3d11StateObject **result) {
    if (!result) return S_FALSE;

    LOCK_DEVICE(device);
    Table *table = &device->state_objects[kind];
    D3d11StateObject *state = table_find(table, desc, desc_sizes[kind]);
    if (state && try_to_hold(&state->object)) {
        *result = com_retain(state);
        d3d11_drop(state);
        return S_OK;
    }

    if (table->count >= D3D11_REQ_BLEND_OBJECT_COUNT_PER_DEVICE) {
        log_warning("a device has at most 4096 different state objects of a kind");
        return D3D11_ERROR_TOO_MANY_UNIQUE_STATE_OBJECTS;
    }

    state = d3d11_create(device, &classes[kind], sizeof *state);
    if (!state) return out_of_memory("a state object");
    state->kind = kind;
    memcpy(&state->desc, desc, sizeof *desc);
    if (kind == STATE_SAMPLER) state->sampler = d3d11_render_sampler(&desc->sampler);

    if (!table_set(table, desc, desc_sizes[kind], state)) {
        com_release(state);
        return out_of_memory("a state object");
    }
    *result = state;
    return S_OK;
}

static bool is_within(UINT value, UINT last) { return value >= 1 && value <= last; }

static bool is_factor(D3D11_BLEND factor, bool for_alpha) {
    enum {
        COLORS = 1 << D3D11_BLEND_SRC_COLOR | 1 << D3D11_BLEND_INV_SRC_COLOR | 1 << D3D11_BLEND_DEST_COLOR |
                 1 << D3D11_BLEND_INV_DEST_COLOR | 1 << D3D11_BLEND_SRC1_COLOR | 1 << D3D11_BLEND_INV_SRC1_COLOR,
        UNUSED_VALUES = 3 << (D3D11_BLEND_SRC_ALPHA_SAT + 1),
    };
    return is_within(factor, D3D11_BLEND_INV_SRC1_ALPHA) && !(1 << factor & (UNUSED_VALUES | (for_alpha ? COLORS : 0)));
}

static bool has_valid_equations(const D3D11_RENDER_TARGET_BLEND_DESC1 *target) {
    return is_factor(target->SrcBlend, false) && is_factor(target->DestBlend, false) &&
           is_factor(target->SrcBlendAlpha, true) && is_factor(target->DestBlendAlpha, true) &&
           is_within(target->BlendOp, D3D11_BLEND_OP_MAX) && is_within(target->BlendOpAlpha, D3D11_BLEND_OP_MAX);
}

static HRESULT WINAPI create_blend1(D3d11Device *device, const D3D11_BLEND_DESC1 *desc, D3d11StateObject **result) {
    BEGIN_CREATION("CreateBlendState", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pBlendStateDesc is null");

    StateDesc key;
    memcpy(&key, &d3d11_default_states[STATE_BLEND], sizeof key);
    key.blend.AlphaToCoverageEnable = desc->AlphaToCoverageEnable != 0;
    key.blend.IndependentBlendEnable = desc->IndependentBlendEnable != 0;

    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++) {
        const D3D11_RENDER_TARGET_BLEND_DESC1 *from = &desc->RenderTarget[desc->IndependentBlendEnable ? i : 0];
        D3D11_RENDER_TARGET_BLEND_DESC1 *to = &key.blend.RenderTarget[i];
        if (from->LogicOpEnable && (device->level < D3D_FEATURE_LEVEL_10_0 || from->BlendEnable ||
                                    desc->IndependentBlendEnable || (UINT)from->LogicOp > D3D11_LOGIC_OP_OR_INVERTED))
            return INVALID_ARGUMENT("LogicOpEnable needs feature level 10_0, a known LogicOp, and neither BlendEnable "
                                    "nor IndependentBlendEnable");
        if (from->RenderTargetWriteMask > D3D11_COLOR_WRITE_ENABLE_ALL ||
            (from->BlendEnable && !has_valid_equations(from)))
            return INVALID_ARGUMENT("target %u has a wrong factor, operation or write mask", i);
        to->BlendEnable = from->BlendEnable != 0;
        to->RenderTargetWriteMask = from->RenderTargetWriteMask;
        to->LogicOpEnable = from->LogicOpEnable != 0;
        if (from->LogicOpEnable) to->LogicOp = from->LogicOp;
        if (from->BlendEnable) COPY_EQUATIONS(to, from);
    }

    return find_or_create(device, STATE_BLEND, &key, result);
}

static HRESULT WINAPI create_blend(D3d11Device *device, const D3D11_BLEND_DESC *desc, D3d11StateObject **result) {
    if (!desc) return create_blend1(device, NULL, result);
    D3D11_BLEND_DESC1 newer = {0};
    COPY_BLEND(&newer, desc)
    return create_blend1(device, &newer, result);
}

static bool is_valid_face(const D3D11_DEPTH_STENCILOP_DESC *face) {
    return is_within(face->StencilFailOp, D3D11_STENCIL_OP_DECR) &&
           is_within(face->StencilDepthFailOp, D3D11_STENCIL_OP_DECR) &&
           is_within(face->StencilPassOp, D3D11_STENCIL_OP_DECR) &&
           is_within(face->StencilFunc, D3D11_COMPARISON_ALWAYS);
}

static HRESULT WINAPI create_depth(D3d11Device *device, const D3D11_DEPTH_STENCIL_DESC *desc,
                                   D3d11StateObject **result) {
    BEGIN_CREATION("CreateDepthStencilState", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pDepthStencilDesc is null");

    StateDesc key;
    memcpy(&key, &d3d11_default_states[STATE_DEPTH], sizeof key);
    D3D11_DEPTH_STENCIL_DESC *kept = &key.depth;
    kept->DepthEnable = desc->DepthEnable != 0;
    kept->StencilEnable = desc->StencilEnable != 0;
    if (desc->DepthEnable) {
        kept->DepthWriteMask = desc->DepthWriteMask;
        kept->DepthFunc = desc->DepthFunc;
    }
    if (desc->StencilEnable) {
        kept->StencilReadMask = desc->StencilReadMask;
        kept->StencilWriteMask = desc->StencilWriteMask;
        kept->FrontFace = desc->FrontFace;
        kept->BackFace = desc->BackFace;
    }

    if ((UINT)kept->DepthWriteMask > D3D11_DEPTH_WRITE_MASK_ALL ||
        !is_within(kept->DepthFunc, D3D11_COMPARISON_ALWAYS) || !is_valid_face(&kept->FrontFace) ||
        !is_valid_face(&kept->BackFace))
        return INVALID_ARGUMENT("a mask, a comparison or an operation is unknown");

    return find_or_create(device, STATE_DEPTH, &key, result);
}

static HRESULT WINAPI create_rasterizer2(D3d11Device *device, const D3D11_RASTERIZER_DESC2 *desc,
                                         D3d11StateObject **result) {
    BEGIN_CREATION("CreateRasterizerState", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pRasterizerDesc is null");

    if ((desc->FillMode != D3D11_FILL_SOLID && desc->FillMode != D3D11_FILL_WIREFRAME) ||
        !is_within(desc->CullMode, D3D11_CULL_BACK))
        return INVALID_ARGUMENT("FillMode or CullMode is unknown");
    UINT forced = desc->ForcedSampleCount;
    if (forced > 16 || forced & (forced - 1) || (forced && device->level < D3D_FEATURE_LEVEL_10_0))
        return INVALID_ARGUMENT("ForcedSampleCount is 0, or from feature level 10_0 on 1, 2, 4, 8 or 16");
    if (desc->ConservativeRaster) return INVALID_ARGUMENT("conservative rasterization is not offered");

    return find_or_create(device, STATE_RASTERIZER, &(StateDesc){.rasterizer = *desc}, result);
}

static HRESULT WINAPI create_rasterizer1(D3d11Device *device, const D3D11_RASTERIZER_DESC1 *desc,
                                         D3d11StateObject **result) {
    D3D11_RASTERIZER_DESC2 newer = {0};
    if (desc) memcpy(&newer, desc, sizeof *desc);
    return create_rasterizer2(device, desc ? &newer : NULL, result);
}

static HRESULT WINAPI create_rasterizer(D3d11Device *device, const D3D11_RASTERIZER_DESC *desc,
                                        D3d11StateObject **result) {
    D3D11_RASTERIZER_DESC1 newer = {0};
    if (desc) memcpy(&newer, desc, sizeof *desc);
    return create_rasterizer1(device, desc ? &newer : NULL, result);
}

static HRESULT WINAPI create_sampler(D3d11Device *device, const D3D11_SAMPLER_DESC *desc, D3d11StateObject **result) {
    BEGIN_CREATION("CreateSamplerState", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pSamplerDesc is null");

    StateDesc key = {.sampler = *desc};
    D3D11_SAMPLER_DESC *kept = &key.sampler;
    if (!(desc->Filter & ANISOTROPIC)) kept->MaxAnisotropy = 0;
    if ((desc->Filter & REDUCTION_BITS) != COMPARISON) kept->ComparisonFunc = D3D11_COMPARISON_NEVER;

    const D3D11_TEXTURE_ADDRESS_MODE modes[] = {desc->AddressU, desc->AddressV, desc->AddressW};
    bool has_border = false;
    for (uint32_t i = 0; i < COUNT_OF(modes); i++) {
        if (!is_within(modes[i], D3D11_TEXTURE_ADDRESS_MIRROR_ONCE))
            return INVALID_ARGUMENT("%u is no D3D11_TEXTURE_ADDRESS_MODE", modes[i]);
        has_border |= modes[i] == D3D11_TEXTURE_ADDRESS_BORDER;
    }
    if (!has_border) memset(kept->BorderColor, 0, sizeof kept->BorderColor);

    UINT offered = device->level >= D3D_FEATURE_LEVEL_11_0 ? D3D11_FILTER_MAXIMUM_ANISOTROPIC
                                                           : D3D11_FILTER_COMPARISON_ANISOTROPIC;
    if (desc->Filter & ~offered || kept->MaxAnisotropy > D3D11_MAX_MAXANISOTROPY ||
        !is_within(kept->ComparisonFunc, D3D11_COMPARISON_ALWAYS))
        return INVALID_ARGUMENT("Filter, MaxAnisotropy or ComparisonFunc is not offered");
    if (!(desc->MipLODBias >= -16 && desc->MipLODBias <= 16) || __builtin_isunordered(desc->MinLOD, desc->MaxLOD))
        return INVALID_ARGUMENT("MipLODBias is beyond 16, or MinLOD or MaxLOD is no number");
    return find_or_create(device, STATE_SAMPLER, &key, result);
}

void d3d11_add_state_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateBlendState, create_blend);
    SET_METHOD(methods, CreateBlendState1, create_blend1);
    SET_METHOD(methods, CreateDepthStencilState, create_depth);
    SET_METHOD(methods, CreateRasterizerState, create_rasterizer);
    SET_METHOD(methods, CreateRasterizerState1, create_rasterizer1);
    SET_METHOD(methods, CreateRasterizerState2, create_rasterizer2);
    SET_METHOD(methods, CreateSamplerState, create_sampler);
}
