/* The interfaces of buffers, and of the variables that hold strings and views. */
#include "d3d10/effect/variable.h"

static void replace(void **place, void *object) {
    if (*place == object) return;
    com_retain(object);
    com_release(*place);
    *place = object;
}

static HRESULT check_buffer(const EffectVariable *self, D3D_SHADER_VARIABLE_TYPE type) {
    if (!effect_of(self)) return E_FAIL;
    if (self->type->desc.Type == type) return S_OK;
    return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "an effect's buffer is no %s",
                       type == D3D_SVT_CBUFFER ? "cbuffer" : "tbuffer");
}

/* The variables' values go only to the effect's own buffer, so they don't show while another is bound in its place. */
static HRESULT set_bound(EffectVariable *self, D3D_SHADER_VARIABLE_TYPE type, void *object) {
    HRESULT result = check_buffer(self, type);
    if (SUCCEEDED(result)) replace(&self->buffer->bound, object);
    return result;
}

static HRESULT get_bound(EffectVariable *self, D3D_SHADER_VARIABLE_TYPE type, void **object) {
    RETURN_IF_INVALID(effect_of(self), object);
    HRESULT result = check_buffer(self, type);
    if (SUCCEEDED(result)) *object = com_retain(self->buffer->bound);
    return result;
}

static HRESULT WINAPI set_buffer(EffectVariable *self, void *buffer) {
    return set_bound(self, D3D_SVT_CBUFFER, buffer);
}
static HRESULT WINAPI set_texture_buffer(EffectVariable *self, void *view) {
    return set_bound(self, D3D_SVT_TBUFFER, view);
}
static HRESULT WINAPI get_buffer(EffectVariable *self, void **buffer) {
    return get_bound(self, D3D_SVT_CBUFFER, buffer);
}
static HRESULT WINAPI get_texture_buffer(EffectVariable *self, void **view) {
    return get_bound(self, D3D_SVT_TBUFFER, view);
}

const ID3D10EffectConstantBufferVtbl effect_ConstantBuffer_methods = {
    VARIABLE_METHODS(ID3D10EffectConstantBuffer),
    METHOD(ID3D10EffectConstantBuffer, SetConstantBuffer, set_buffer),
    METHOD(ID3D10EffectConstantBuffer, GetConstantBuffer, get_buffer),
    METHOD(ID3D10EffectConstantBuffer, SetTextureBuffer, set_texture_buffer),
    METHOD(ID3D10EffectConstantBuffer, GetTextureBuffer, get_texture_buffer),
};

static HRESULT check_range(const EffectVariable *self, const void *items, UINT first, UINT count) {
    RETURN_IF_INVALID(effect_of(self), items);
    if (first <= self->room && count <= self->room - first) return S_OK;
    return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "a variable of an effect has no %u elements from %u on", count,
                       first);
}

static HRESULT WINAPI get_strings(EffectVariable *self, const char **strings, UINT first, UINT count) {
    HRESULT result = check_range(self, strings, first, count);
    for (UINT i = 0; SUCCEEDED(result) && i < count; i++) strings[i] = self->strings[first + i];
    return result;
}

static HRESULT WINAPI get_string(EffectVariable *self, const char **string) { return get_strings(self, string, 0, 1); }

const ID3D10EffectStringVariableVtbl effect_String_methods = {
    VARIABLE_METHODS(ID3D10EffectStringVariable),
    METHOD(ID3D10EffectStringVariable, GetString, get_string),
    METHOD(ID3D10EffectStringVariable, GetStringArray, get_strings),
};

static HRESULT WINAPI set_views(EffectVariable *self, void **views, UINT first, UINT count) {
    HRESULT result = check_range(self, views, first, count);
    for (UINT i = 0; SUCCEEDED(result) && i < count; i++) replace(&self->views[first + i], views[i]);
    return result;
}

static HRESULT WINAPI get_views(EffectVariable *self, void **views, UINT first, UINT count) {
    HRESULT result = check_range(self, views, first, count);
    for (UINT i = 0; SUCCEEDED(result) && i < count; i++) views[i] = com_retain(self->views[first + i]);
    return result;
}

static HRESULT WINAPI set_view(EffectVariable *self, void *view) { return set_views(self, &view, 0, 1); }
static HRESULT WINAPI get_view(EffectVariable *self, void **view) { return get_views(self, view, 0, 1); }

#define VIEW_METHODS(Interface, Name) \
    VARIABLE_METHODS(Interface), METHOD(Interface, Set##Name, set_view), METHOD(Interface, Get##Name, get_view), \
        METHOD(Interface, Set##Name##Array, set_views), METHOD(Interface, Get##Name##Array, get_views)
const ID3D10EffectShaderResourceVariableVtbl effect_ShaderResource_methods = {
    VIEW_METHODS(ID3D10EffectShaderResourceVariable, Resource)};
const ID3D10EffectRenderTargetViewVariableVtbl effect_RenderTargetView_methods = {
    VIEW_METHODS(ID3D10EffectRenderTargetViewVariable, RenderTarget)};
const ID3D10EffectDepthStencilViewVariableVtbl effect_DepthStencilView_methods = {
    VIEW_METHODS(ID3D10EffectDepthStencilViewVariable, DepthStencil)};
