/* Creates, clones and destroys effects and their pools. */
#include "base/system/thread.h"
#include "d3dx9/effect/effect.h"
#include <assert.h>

static void destroy_pool(EffectPool *pool) {
    table_free(&pool->shared_values, NULL);
    memory_free(pool);
}

DEFINE_UNKNOWN(pool, ID3DXEffectPool, EffectPool, destroy_pool, &IID_ID3DXEffectPool)
static const ID3DXEffectPoolVtbl pool_methods = {UNKNOWN_METHODS(pool)};

HRESULT WINAPI D3DXCreateEffectPool(ID3DXEffectPool **pool) {
    if (!pool) return INVALID_CALL("D3DXCreateEffectPool: the pointer for the pool is null");
    *pool = memory_duplicate(&(EffectPool){.iface = {&pool_methods}, .references = 1}, sizeof(EffectPool));
    return *pool ? D3D_OK : E_OUTOFMEMORY;
}

void effect_close(Effect *effect) {
    if (effect->recording) effect_block_free(effect->recording);
    for (size_t i = 0; i < effect->blocks.count; i++) effect_block_free(effect->blocks.items[i]);
    ARRAY_FREE(effect->blocks);

    for (uint32_t i = 0; i < effect->techniques.count; i++)
        RELEASE(((EffectTechnique *)named_at(effect->techniques, i))->saved);
    effect_unload(effect);

    RELEASE(effect->pool);
    RELEASE(effect->manager);
    RELEASE(effect->device);
}

static void destroy(Effect *effect) {
    effect_close(effect);
    memory_free(effect);
}

DEFINE_UNKNOWN(effect, ID3DXEffect, Effect, destroy, &IID_ID3DXEffect)
DEFINE_GET_DEVICE(effect, ID3DXEffect, Effect)

static HRESULT WINAPI get_pool(Effect *effect, ID3DXEffectPool **pool) {
    if (!pool) return INVALID_CALL("ID3DXEffect::GetPool: the pointer for the pool is null");
    *pool = (ID3DXEffectPool *)effect->pool;
    RETAIN(*pool);
    return D3D_OK;
}

static HRESULT WINAPI set_manager(Effect *effect, ID3DXEffectStateManager *manager) {
    RETAIN(manager);
    RELEASE(effect->manager);
    effect->manager = manager;
    return D3D_OK;
}

static HRESULT WINAPI get_manager(Effect *effect, ID3DXEffectStateManager **manager) {
    if (!manager) return INVALID_CALL("ID3DXEffect::GetStateManager: the pointer for the manager is null");
    *manager = effect->manager;
    RETAIN(*manager);
    return D3D_OK;
}

static HRESULT create(Effect blank, ID3DXEffect **result);

/* Copies a parameter's value to a clone. Shaders and textures are copied only if the clone is on the same device. */
static HRESULT copy_value(Effect *clone, EffectParameter *to, const EffectParameter *from, bool same_device) {
    D3DXPARAMETER_TYPE type = to->type->type;
    bool is_struct = type == D3DXPT_VOID;
    if (to->storage == from->storage) return D3D_OK;
    if (fx_is_number(type) || type == D3DXPT_STRING || (!is_struct && same_device))
        return effect_assign(clone, to, parameter_bytes(from));

    HRESULT result = D3D_OK;
    for (uint32_t i = 0; is_struct && SUCCEEDED(result) && i < to->named.children.count; i++)
        result = copy_value(clone, named_at(to->named.children, i), named_at(from->named.children, i), same_device);
    return result;
}

static HRESULT WINAPI clone_effect(Effect *original, IDirect3DDevice9 *device, ID3DXEffect **cloned) {
    NAME_CALL("ID3DXEffect::CloneEffect");
    if (!cloned) return INVALID_CALL("the pointer for the clone is null");
    if (original->flags & D3DXFX_NOT_CLONEABLE)
        return LOG_FAILURE(LOG_WARNING, E_FAIL, "the effect was made with D3DXFX_NOT_CLONEABLE");
    if (!device) return INVALID_CALL("the device is null");

    Effect blank = {.binary = original->binary,
                    .binary_size = original->binary_size,
                    .skipped = original->skipped,
                    .flags = original->flags,
                    .device = device,
                    .pool = original->pool};
    HRESULT result = create(blank, cloned);
    if (FAILED(result)) return result;

    Effect *clone = (Effect *)*cloned;
    assert(clone->roots.count == original->roots.count);
    for (size_t i = 0; SUCCEEDED(result) && i < clone->roots.count; i++)
        result = copy_value(clone, clone->roots.items[i], original->roots.items[i], device == original->device);
    if (FAILED(result)) RELEASE(*cloned);
    return result;
}

static struct ID3DXEffectVtbl methods = {
    UNKNOWN_METHODS(effect),
    .GetDevice = effect_get_device,
    METHOD(ID3DXEffect, GetPool, get_pool),
    METHOD(ID3DXEffect, SetStateManager, set_manager),
    METHOD(ID3DXEffect, GetStateManager, get_manager),
    METHOD(ID3DXEffect, CloneEffect, clone_effect),
};

static void add_methods(void) {
    effect_add_lookup_methods(&methods);
    effect_add_value_methods(&methods);
    effect_add_block_methods(&methods);
    effect_add_pass_methods(&methods);
}

/* Fails if a technique still uses a constant that D3DXCreateEffectEx was told to skip. A constant can be skipped only
 * if the source gives it a fixed register, and no state or preshader reads it. */
static HRESULT check_skipped(Effect *effect) {
    for (uint32_t i = 0; effect->skipped && i < effect->parameters.count; i++) {
        const NamedItem *parameter = named_at(effect->parameters, i);
        for (uint32_t k = 0; effect_skips_constant(effect, parameter->name) && k < effect->techniques.count; k++)
            if (CALL(&effect->iface, IsParameterUsed, (D3DXHANDLE)parameter, named_at(effect->techniques, k)))
                return INVALID_CALL("the effect needs %s, so it cannot be skipped", parameter->name);
    }
    return D3D_OK;
}

/* Creates and loads an effect from `blank`, in which only the members that effect_load needs are set. */
static HRESULT create(Effect blank, ID3DXEffect **result) {
    static Once once;
    thread_once(&once, add_methods);

    Effect *effect = memory_duplicate(&blank, sizeof blank);
    if (!effect) return E_OUTOFMEMORY;
    effect->iface.lpVtbl = &methods;
    effect->references = 1;
    RETAIN(effect->device);
    RETAIN(effect->pool);

    HRESULT loaded = effect_load(effect);
    if (SUCCEEDED(loaded)) loaded = check_skipped(effect);
    if (FAILED(loaded))
        destroy(effect);
    else
        *result = &effect->iface;
    return loaded;
}

HRESULT effect_compile(const HlslSource *source, DWORD flags, Text *binary, ID3DXBuffer **errors) {
    Text messages = {0};
    StatusCode status = hlsl_compile(source, NULL, "fx_2_0", d3dx_compile_flags(flags), binary, &messages);
    return d3dx_compile_report(status, &messages, errors, E_FAIL);
}

/* Appends an error that the effect has no techniques to `errors`, and returns E_FAIL. The compiler's warnings are kept,
 * since they may say why. */
static HRESULT refuse_without_techniques(ID3DXBuffer **errors) {
    Text messages = {0};
    if (errors && *errors) {
        text_add(&messages, CALL(*errors, GetBufferPointer));
        RELEASE(*errors);
    }
    text_add(&messages, "error: the effect has no techniques\n");
    return d3dx_compile_report(STATUS_REFUSED, &messages, errors, E_FAIL);
}

static HRESULT compile_and_create(Effect blank, HlslSource source, ID3DXEffect **effect, ID3DXBuffer **errors) {
    Text binary = {0};
    HRESULT result = effect_compile(&source, blank.flags, &binary, errors);
    blank.binary = binary.characters;
    blank.binary_size = binary.length;
    if (SUCCEEDED(result)) result = create(blank, effect);
    text_free(&binary);
    if (FAILED(result) || ((Effect *)*effect)->techniques.count) return result;

    RELEASE(*effect);
    return refuse_without_techniques(errors);
}

/* Whether the source is a compiled effect rather than text. A compiled effect's first token has 0xfeff in its upper
 * half. */
static bool is_compiled(const Source *source) {
    return source->size >= 4 && !memcmp((const char *)source->bytes + 2, "\xff\xfe", 2);
}

/* The last parameters of every form of D3DXCreateEffect. */
#define OTHER_OPTIONS DWORD flags, ID3DXEffectPool *pool, ID3DXEffect **effect, ID3DXBuffer **errors

static HRESULT create_from(IDirect3DDevice9 *device, const Source *source, TEXT_OPTIONS, const char *skipped,
                           OTHER_OPTIONS) {
    if (errors) *errors = NULL;
    if (!device || !source->bytes) return INVALID_CALL("the device or the effect's data is null");
    if (pool && pool->lpVtbl != &pool_methods) return INVALID_CALL("the pool is not from D3DXCreateEffectPool");
    if (!source->size) return LOG_FAILURE(LOG_WARNING, E_FAIL, "the effect is empty");
    if (!effect) return D3D_OK;
    *effect = NULL;

    Effect blank = {.binary = source->bytes,
                    .binary_size = source->size,
                    .skipped = skipped,
                    .flags = flags,
                    .device = device,
                    .pool = (EffectPool *)pool};
    if (is_compiled(source)) return create(blank, effect);
    return compile_and_create(blank, d3dx_compile_source(source, macros, include), effect, errors);
}

HRESULT WINAPI D3DXCreateEffectEx(IDirect3DDevice9 *device, const void *data, UINT size, TEXT_OPTIONS,
                                  const char *skipped, OTHER_OPTIONS) {
    NAME_CALL("D3DXCreateEffectEx");
    return create_from(device, IN_MEMORY(data, size), macros, include, skipped, flags, pool, effect, errors);
}

HRESULT WINAPI D3DXCreateEffect(IDirect3DDevice9 *device, const void *data, UINT size, TEXT_OPTIONS, OTHER_OPTIONS) {
    NAME_CALL("D3DXCreateEffect");
    return D3DXCreateEffectEx(device, data, size, macros, include, NULL, flags, pool, effect, errors);
}

DEFINE_SOURCE_FORMS(D3DXCreateEffect, , (IDirect3DDevice9 * device, ), (TEXT_OPTIONS, OTHER_OPTIONS), include,
                    create_from(device, &source, macros, include, NULL, flags, pool, effect, errors))
DEFINE_SOURCE_FORMS(D3DXCreateEffect, Ex, (IDirect3DDevice9 * device, ),
                    (TEXT_OPTIONS, const char *skipped, OTHER_OPTIONS), include,
                    create_from(device, &source, macros, include, skipped, flags, pool, effect, errors))
