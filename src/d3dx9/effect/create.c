/* Creates, clones and destroys effects and their pools. */
#include "base/system/thread.h"
#include "d3dx9/effect/effect.h"

static void destroy_pool(Pool *pool) {
    table_free(&pool->stores, NULL);
    memory_free(pool);
}

DEFINE_UNKNOWN(pool, ID3DXEffectPool, Pool, destroy_pool, &IID_ID3DXEffectPool)
static const ID3DXEffectPoolVtbl pool_methods = {UNKNOWN_METHODS(pool)};

HRESULT WINAPI D3DXCreateEffectPool(ID3DXEffectPool **pool) {
    REQUIRE(pool);
    *pool = memory_duplicate(&(Pool){.iface = {&pool_methods}, .references = 1}, sizeof(Pool));
    return *pool ? D3D_OK : E_OUTOFMEMORY;
}

void effect_close(Effect *effect) {
    if (effect->recording) effect_block_free(effect->recording);
    for (size_t i = 0; i < effect->blocks.count; i++) effect_block_free(effect->blocks.items[i]);
    ARRAY_FREE(effect->blocks);
    for (uint32_t i = 0; i < effect->techniques.count; i++)
        RELEASE(((Technique *)named_at(effect->techniques, i))->saved);
    effect_unload(effect);
    if (effect->pool) pool_release(&effect->pool->iface);
    RELEASE(effect->manager);
    RELEASE(effect->device);
}

static void destroy(Effect *effect) {
    effect_close(effect);
    memory_free(effect);
}

DEFINE_UNKNOWN(effect, ID3DXEffect, Effect, destroy, &IID_ID3DXEffect)
DEFINE_GET_DEVICE(effect, ID3DXEffect, Effect)

static HRESULT WINAPI get_pool(ID3DXEffect *self, ID3DXEffectPool **pool) {
    REQUIRE(pool);
    *pool = (ID3DXEffectPool *)EFFECT->pool;
    RETAIN(*pool);
    return D3D_OK;
}

static HRESULT WINAPI set_manager(ID3DXEffect *self, ID3DXEffectStateManager *manager) {
    RETAIN(manager);
    RELEASE(EFFECT->manager);
    EFFECT->manager = manager;
    return D3D_OK;
}

static HRESULT WINAPI get_manager(ID3DXEffect *self, ID3DXEffectStateManager **manager) {
    REQUIRE(manager);
    *manager = EFFECT->manager;
    RETAIN(*manager);
    return D3D_OK;
}

static HRESULT create(Effect model, ID3DXEffect **result);

/* Shaders and textures are taken along only to the same device. */
static HRESULT copy_value(Effect *to, Parameter *part, const Parameter *from, bool same_device) {
    D3DXPARAMETER_TYPE type = part->type->type;
    if (part->store == from->store) return D3D_OK;
    if (fx_is_number(type) || type == D3DXPT_STRING || (type != D3DXPT_VOID && same_device))
        return effect_assign(to, part, parameter_bytes(from));
    for (uint32_t i = 0; type == D3DXPT_VOID && i < part->named.children.count; i++)
        TRY(copy_value(to, named_at(part->named.children, i), named_at(from->named.children, i), same_device));
    return D3D_OK;
}

static HRESULT WINAPI clone_effect(ID3DXEffect *self, IDirect3DDevice9 *device, ID3DXEffect **result) {
    const Effect *from = EFFECT;
    REQUIRE(result);
    if (from->flags & D3DXFX_NOT_CLONEABLE) return log_warning("the effect was made with D3DXFX_NOT_CLONEABLE"), E_FAIL;
    REQUIRE(device);
    TRY(create((Effect){.binary = from->binary,
                        .binary_size = from->binary_size,
                        .skipped = from->skipped,
                        .flags = from->flags,
                        .device = device,
                        .pool = from->pool},
               result));
    Effect *to = (Effect *)*result;
    HRESULT status = D3D_OK;
    for (size_t i = 0; SUCCEEDED(status) && i < to->roots.count; i++)
        status = copy_value(to, to->roots.items[i], from->roots.items[i], device == from->device);
    if (FAILED(status)) RELEASE(*result);
    return status;
}

static struct ID3DXEffectVtbl methods = {
    UNKNOWN_METHODS(effect),        .GetDevice = effect_get_device, .GetPool = get_pool,
    .SetStateManager = set_manager, .GetStateManager = get_manager, .CloneEffect = clone_effect,
};

static void add_methods(void) {
    effect_add_lookup_methods(&methods);
    effect_add_value_methods(&methods);
    effect_add_block_methods(&methods);
    effect_add_pass_methods(&methods);
}

/* A constant can be left to the program only if it has a register of its own, and nothing else reads it. */
static HRESULT check_skipped(Effect *effect) {
    for (uint32_t i = 0; effect->skipped && i < effect->parameters.count; i++) {
        const Named *parameter = named_at(effect->parameters, i);
        for (uint32_t k = 0; effect_skips(effect, parameter->name) && k < effect->techniques.count; k++)
            if (CALL(&effect->iface, IsParameterUsed, (D3DXHANDLE)parameter, named_at(effect->techniques, k)))
                return INVALID_CALL("the effect needs %s, so it cannot be skipped", parameter->name);
    }
    return D3D_OK;
}

static HRESULT create(Effect model, ID3DXEffect **result) {
    static Once once;
    thread_once(&once, add_methods);
    Effect *effect = memory_duplicate(&model, sizeof model);
    if (!effect) return E_OUTOFMEMORY;
    effect->iface.lpVtbl = &methods;
    effect->references = 1;
    RETAIN(effect->device);
    if (effect->pool) pool_add_ref(&effect->pool->iface);
    HRESULT status = effect_load(effect);
    if (SUCCEEDED(status)) status = check_skipped(effect);
    if (FAILED(status))
        destroy(effect);
    else
        *result = &effect->iface;
    return status;
}

HRESULT effect_compile(const HlslSource *source, DWORD flags, Text *binary, ID3DXBuffer **errors) {
    Text messages = {0};
    return d3dx_compile_report(hlsl_compile(source, NULL, "fx_2_0", d3dx_compile_flags(flags), binary, &messages),
                               &messages, errors, E_FAIL);
}

/* Any warnings come first, since they may say why. */
static HRESULT refuse_without_techniques(ID3DXBuffer **errors) {
    Text messages = {0};
    if (errors && *errors) {
        text_add(&messages, CALL(*errors, GetBufferPointer));
        RELEASE(*errors);
    }
    text_add(&messages, "error: the effect has no techniques\n");
    return d3dx_compile_report(STATUS_REFUSED, &messages, errors, E_FAIL);
}

#define OTHER_OPTIONS DWORD flags, ID3DXEffectPool *pool, ID3DXEffect **effect, ID3DXBuffer **errors

static HRESULT create_from(IDirect3DDevice9 *device, const Source *source, TEXT_OPTIONS, const char *skipped,
                           OTHER_OPTIONS) {
    if (errors) *errors = NULL;
    REQUIRE(device && source->bytes && (!pool || pool->lpVtbl == &pool_methods));
    if (!source->size) return log_warning("the effect is empty"), E_FAIL;
    if (!effect) return D3D_OK;
    *effect = NULL;
    Effect model = {.binary = source->bytes,
                    .binary_size = source->size,
                    .skipped = skipped,
                    .flags = flags,
                    .device = device,
                    .pool = (Pool *)pool};
    /* No text has these two bytes in its third and fourth place. */
    if (source->size >= 4 && !memcmp((const char *)source->bytes + 2, "\xff\xfe", 2)) return create(model, effect);
    Text binary = {0};
    HlslSource text = d3dx_compile_source(source, macros, include);
    HRESULT result = effect_compile(&text, flags, &binary, errors);
    model.binary = binary.characters, model.binary_size = binary.length;
    if (SUCCEEDED(result)) result = create(model, effect);
    text_free(&binary);
    if (FAILED(result) || ((Effect *)*effect)->techniques.count) return result;
    RELEASE(*effect);
    return refuse_without_techniques(errors);
}

HRESULT WINAPI D3DXCreateEffectEx(IDirect3DDevice9 *device, const void *data, UINT size, TEXT_OPTIONS,
                                  const char *skipped, OTHER_OPTIONS) {
    return create_from(device, IN_MEMORY(data, size), macros, include, skipped, flags, pool, effect, errors);
}

HRESULT WINAPI D3DXCreateEffect(IDirect3DDevice9 *device, const void *data, UINT size, TEXT_OPTIONS, OTHER_OPTIONS) {
    return D3DXCreateEffectEx(device, data, size, macros, include, NULL, flags, pool, effect, errors);
}

DEFINE_SOURCE_FORMS(D3DXCreateEffect, , (IDirect3DDevice9 * device, ), (TEXT_OPTIONS, OTHER_OPTIONS), include,
                    create_from(device, &source, macros, include, NULL, flags, pool, effect, errors))
DEFINE_SOURCE_FORMS(D3DXCreateEffect, Ex, (IDirect3DDevice9 * device, ),
                    (TEXT_OPTIONS, const char *skipped, OTHER_OPTIONS), include,
                    create_from(device, &source, macros, include, skipped, flags, pool, effect, errors))
