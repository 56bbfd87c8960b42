/* The functions that create effects and pools, and their objects on the device. */
#include "d3d10/effect/effect.h"

static HRESULT create_buffer(ID3D10Device *device, EffectBuffer *buffer) {
    enum { REGISTER_SIZE = 16 };
    const EffectVariable *variable = &buffer->variable;
    bool is_texture = variable->type->desc.Type == D3D_SVT_TBUFFER;
    if (!variable->room) return S_OK;

    D3D10_BUFFER_DESC desc = {.ByteWidth = variable->room,
                              .BindFlags = is_texture ? D3D10_BIND_SHADER_RESOURCE : D3D10_BIND_CONSTANT_BUFFER};
    HRESULT result =
        CALL(device, CreateBuffer, &desc, &(D3D10_SUBRESOURCE_DATA){.pSysMem = variable->numbers}, &buffer->own);
    if (FAILED(result)) return result;
    if (!is_texture) {
        buffer->bound = com_retain(buffer->own);
        return S_OK;
    }

    D3D10_SHADER_RESOURCE_VIEW_DESC view = {DXGI_FORMAT_R32G32B32A32_UINT, D3D10_SRV_DIMENSION_BUFFER,
                                            .Buffer.ElementWidth = variable->room / REGISTER_SIZE};
    return CALL(device, CreateShaderResourceView, (ID3D10Resource *)buffer->own, &view, (void *)&buffer->bound);
}

/* An effect may have techniques for higher feature levels than the device's. So a shader or a state object that the
 * device refuses is no error, and only makes the passes that need it invalid. */
static HRESULT create_device_objects(Effect *effect) {
    for (size_t i = 0; i < effect->buffers.count; i++) {
        HRESULT result = create_buffer(effect->device, effect->buffers.items[i]);
        if (FAILED(result)) return result;
    }
    for (size_t kind = 0; kind < COUNT_OF(effect->states); kind++)
        for (size_t i = 0; i < effect->states[kind].count; i++)
            if (effect_create_state(&effect->states[kind].items[i]) == E_OUTOFMEMORY) return E_OUTOFMEMORY;
    for (size_t i = 0; i < effect->shaders.count; i++)
        if (effect_create_shader(effect->device, &effect->shaders.items[i]) == E_OUTOFMEMORY) return E_OUTOFMEMORY;
    return S_OK;
}

/* `result` gets the effect, or its pool interface if it is a pool. */
static HRESULT create(const void *code, SIZE_T size, ID3D10Device *device, Effect *pool, bool is_pool, void **result) {
    if (!code || !result) return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "a pointer is null");
    if (!device) return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "the device is null");
    Effect *effect = memory_zeroed(1, sizeof *effect);
    if (!effect) return out_of_memory("an effect");
    *effect = (Effect){.iface = {&effect_methods},
                       .pool_iface = {&effect_pool_methods},
                       .references = 1,
                       .device = com_retain(device),
                       .pool = com_retain(pool),
                       .is_pool = is_pool};

    HRESULT status = effect_read(effect, code, size);
    if (SUCCEEDED(status)) status = create_device_objects(effect);
    if (SUCCEEDED(status))
        *result = is_pool ? (void *)&effect->pool_iface : effect;
    else
        com_release(effect);
    return status;
}

HRESULT WINAPI D3D10CreateEffectFromMemory(void *code, SIZE_T size, UINT flags, ID3D10Device *device,
                                           ID3D10EffectPool *pool, ID3D10Effect **effect) {
    NAME_CALL(__func__);
    if (effect) *effect = NULL;
    if (!pool != !(flags & D3D10_EFFECT_COMPILE_CHILD_EFFECT))
        return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "a pool and D3D10_EFFECT_COMPILE_CHILD_EFFECT need each other");
    if (pool && pool->lpVtbl != &effect_pool_methods)
        return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "the pool is not one of D3D10CreateEffectPoolFromMemory's");
    return create(code, size, device, pool ? CONTAINER_OF(pool, Effect, pool_iface) : NULL, false, (void **)effect);
}

HRESULT WINAPI D3D10CreateEffectPoolFromMemory(void *code, SIZE_T size, IGNORED UINT flags, ID3D10Device *device,
                                               ID3D10EffectPool **pool) {
    NAME_CALL(__func__);
    if (pool) *pool = NULL;
    return create(code, size, device, NULL, true, (void **)pool);
}
