/* The methods of ID3D10EffectVariable, with which the vtable of each kind of variable starts. */
#pragma once
#include "d3d10/effect/effect.h"

BOOL WINAPI effect_variable_is_valid(EffectVariable *self);
EffectType *WINAPI effect_variable_type(EffectVariable *self);
HRESULT WINAPI effect_variable_desc(EffectVariable *self, D3D10_EFFECT_VARIABLE_DESC *desc);
EffectVariable *WINAPI effect_variable_annotation_at(EffectVariable *self, UINT index);
EffectVariable *WINAPI effect_variable_annotation_named(EffectVariable *self, const char *name);
EffectVariable *WINAPI effect_variable_member_at(EffectVariable *self, UINT index);
EffectVariable *WINAPI effect_variable_member_named(EffectVariable *self, const char *name);
EffectVariable *WINAPI effect_variable_member_with_semantic(EffectVariable *self, const char *semantic);
EffectVariable *WINAPI effect_variable_element(EffectVariable *self, UINT index);
EffectVariable *WINAPI effect_variable_buffer(EffectVariable *self);
HRESULT WINAPI effect_variable_set_raw(EffectVariable *self, void *bytes, UINT offset, UINT size);
HRESULT WINAPI effect_variable_get_raw(EffectVariable *self, void *bytes, UINT offset, UINT size);

/* For each kind but the plain one: its name in the As methods, and its interface. */
#define EFFECT_KINDS(X, argument) \
    X(argument, KIND_SCALAR, Scalar, ID3D10EffectScalarVariable) \
    X(argument, KIND_VECTOR, Vector, ID3D10EffectVectorVariable) \
    X(argument, KIND_MATRIX, Matrix, ID3D10EffectMatrixVariable) \
    X(argument, KIND_BUFFER, ConstantBuffer, ID3D10EffectConstantBuffer) \
    X(argument, KIND_STRING, String, ID3D10EffectStringVariable) \
    X(argument, KIND_RESOURCE, ShaderResource, ID3D10EffectShaderResourceVariable) \
    X(argument, KIND_RENDER_TARGET, RenderTargetView, ID3D10EffectRenderTargetViewVariable) \
    X(argument, KIND_DEPTH_STENCIL_VIEW, DepthStencilView, ID3D10EffectDepthStencilViewVariable) \
    X(argument, KIND_SHADER, Shader, ID3D10EffectShaderVariable) \
    X(argument, KIND_BLEND, Blend, ID3D10EffectBlendVariable) \
    X(argument, KIND_DEPTH_STENCIL, DepthStencil, ID3D10EffectDepthStencilVariable) \
    X(argument, KIND_RASTERIZER, Rasterizer, ID3D10EffectRasterizerVariable) \
    X(argument, KIND_SAMPLER, Sampler, ID3D10EffectSamplerVariable)

#define DECLARE_KIND(unused, kind, Name, Interface) \
    EffectVariable *WINAPI effect_variable_as_##Name(EffectVariable *self); \
    extern const Interface##Vtbl effect_##Name##_methods;
EFFECT_KINDS(DECLARE_KIND, )

#define AS_METHOD(Interface, kind, Name, unused) METHOD(Interface, As##Name, effect_variable_as_##Name),
#define VARIABLE_METHODS(Interface) \
    EFFECT_KINDS(AS_METHOD, Interface) \
    METHOD(Interface, IsValid, effect_variable_is_valid), METHOD(Interface, GetType, effect_variable_type), \
        METHOD(Interface, GetDesc, effect_variable_desc), \
        METHOD(Interface, GetAnnotationByIndex, effect_variable_annotation_at), \
        METHOD(Interface, GetAnnotationByName, effect_variable_annotation_named), \
        METHOD(Interface, GetMemberByIndex, effect_variable_member_at), \
        METHOD(Interface, GetMemberByName, effect_variable_member_named), \
        METHOD(Interface, GetMemberBySemantic, effect_variable_member_with_semantic), \
        METHOD(Interface, GetElement, effect_variable_element), \
        METHOD(Interface, GetParentConstantBuffer, effect_variable_buffer), \
        METHOD(Interface, SetRawValue, effect_variable_set_raw), \
        METHOD(Interface, GetRawValue, effect_variable_get_raw)

/* The effect that a variable belongs to, or null for a null variable. Programs go on setting the null variables that
 * their lookups gave them, in every frame, so that fails without a message. */
static inline Effect *effect_of(const EffectVariable *variable) { return variable->type->effect; }

/* Returns S_OK if a variable can be set from `values`, and then marks its buffer as changed. */
static inline HRESULT effect_begin_setting(const EffectVariable *variable, const void *values) {
    if (LIKELY(variable->buffer && values)) {
        variable->buffer->is_dirty = true;
        return S_OK;
    }
    RETURN_IF_INVALID(effect_of(variable), values);
    return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "only a variable in a buffer can be given numbers");
}

/* Checks the arguments of a method that gives something of a variable's object number `index`. */
static inline HRESULT effect_check_object(const EffectVariable *variable, UINT index, const void *result) {
    RETURN_IF_INVALID(effect_of(variable), result);
    if (index < variable->room) return S_OK;
    return LOG_FAILURE(LOG_WARNING, E_FAIL, "a variable of an effect has no element %u", index);
}
