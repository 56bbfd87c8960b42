/* ID3D10Effect and ID3D10EffectPool, which are two interfaces of one object. */
#include "d3d10/effect/effect.h"
#include "d3dcompiler/d3dcompiler.h"

static void release_device_objects(Effect *self) {
    for (size_t i = 0; i < self->buffers.count; i++) {
        com_release(self->buffers.items[i]->bound);
        com_release(self->buffers.items[i]->own);
    }
    for (size_t i = 0; i < self->variables.count; i++) {
        const EffectVariable *variable = self->variables.items[i];
        for (uint32_t j = 0; effect_has_views(variable->type) && j < variable->room; j++)
            com_release(variable->views[j]);
    }
    for (size_t i = 0; i < self->shaders.count; i++) {
        com_release(self->shaders.items[i].object);
        com_release(self->shaders.items[i].input_signature);
    }
    for (size_t kind = 0; kind < COUNT_OF(self->states); kind++)
        for (size_t i = 0; i < self->states[kind].count; i++) com_release(self->states[kind].items[i].object);
}

/* Drops the names and the shaders' bytecode. Whatever the program has looked up before keeps working. */
static HRESULT WINAPI optimize(Effect *self) {
    table_free(&self->names, NULL);
    memory_free(self->file);
    self->file = NULL;
    return S_OK;
}

static ULONG WINAPI add_ref(Effect *self) { return ++self->references; }

static ULONG WINAPI release(Effect *self) {
    ULONG left = --self->references;
    if (left) return left;

    release_device_objects(self);
    optimize(self);
    for (EffectParts *parts = self->parts, *next; parts; parts = next) {
        next = parts->next;
        memory_free(parts);
    }
    arena_free(&self->arena);
    com_release(self->pool);
    com_release(self->device);
    memory_free(self);
    return 0;
}

static HRESULT copy_binary(const Effect *self, ID3DBlob **blob) {
    if (effect_is_optimized(self))
        return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "Optimize has dropped the effect's names and bytecode");
    Text binary = {0};
    text_add_bytes(&binary, self->file, self->file_size);
    return blob_from_text(&binary, false, blob);
}

/* As on Windows, any effect answers to the pool's IID with the interface that it was created with, and to no other
 * public one. */
static HRESULT WINAPI query(Effect *self, REFIID iid, void **result) {
    if (!result) return E_INVALIDARG;
    *result = NULL;
    if (iid && IsEqualGUID(iid, &IID_RHW_EFFECT_BINARY)) return copy_binary(self, (ID3DBlob **)result);
    if (!iid || !IsEqualGUID(iid, &IID_ID3D10EffectPool)) return E_NOINTERFACE;
    *result = com_retain(self->is_pool ? (void *)&self->pool_iface : self);
    return S_OK;
}

static BOOL WINAPI is_valid(IGNORED Effect *self) { return TRUE; }
static BOOL WINAPI is_pool(Effect *self) { return self->is_pool; }
static BOOL WINAPI is_optimized(Effect *self) { return effect_is_optimized(self); }

static HRESULT WINAPI get_device(Effect *self, ID3D10Device **device) {
    RETURN_IF_INVALID(self, device);
    *device = com_retain(self->device);
    return S_OK;
}

static HRESULT WINAPI get_desc(Effect *self, D3D10_EFFECT_DESC *desc) {
    RETURN_IF_INVALID(self, desc);
    const Effect *pool = self->pool;
    *desc = (D3D10_EFFECT_DESC){.IsChildEffect = pool != NULL,
                                .ConstantBuffers = (UINT)self->buffers.count,
                                .SharedConstantBuffers = pool ? (UINT)pool->buffers.count : 0,
                                .GlobalVariables = (UINT)self->variables.count,
                                .SharedGlobalVariables = pool ? (UINT)pool->variables.count : 0,
                                .Techniques = (UINT)self->techniques.count};
    return S_OK;
}

/* Programs often ask for what only some of their effects have, so a miss is no warning. */
static void *found_or_null_object(void *found, void *null_object, const char *what, const char *name) {
    if (!found) log_info("an effect has no %s '%.200s'", what, name ? name : "");
    return found ? found : null_object;
}

/* The pool's buffers and variables are numbered after the effect's own. */
static void *WINAPI buffer_at(Effect *self, UINT index) {
    if (index < self->buffers.count) return self->buffers.items[index];
    return self->pool ? buffer_at(self->pool, index - (UINT)self->buffers.count) : &effect_null_variables[KIND_BUFFER];
}

static void *WINAPI variable_at(Effect *self, UINT index) {
    if (index < self->variables.count) return self->variables.items[index];
    return self->pool ? variable_at(self->pool, index - (UINT)self->variables.count) : effect_null_variables;
}

static void *WINAPI technique_at(Effect *self, UINT index) {
    return index < self->techniques.count ? self->techniques.items[index] : &effect_null_technique;
}

static void *WINAPI buffer_named(Effect *self, const char *name) {
    return found_or_null_object(effect_find_buffer(self, name), &effect_null_variables[KIND_BUFFER], "buffer", name);
}

static void *WINAPI variable_named(Effect *self, const char *name) {
    return found_or_null_object(effect_find_variable(self, BY_NAME, name), effect_null_variables, "variable", name);
}

static void *WINAPI variable_with_semantic(Effect *self, const char *semantic) {
    return found_or_null_object(effect_find_variable(self, BY_SEMANTIC, semantic), effect_null_variables,
                                "variable with the semantic", semantic);
}

static void *WINAPI technique_named(Effect *self, const char *name) {
    return found_or_null_object(effect_find(self, &self->techniques, BY_NAME, name), &effect_null_technique,
                                "technique", name);
}

const ID3D10EffectVtbl effect_methods = {
    METHOD(ID3D10Effect, QueryInterface, query),
    METHOD(ID3D10Effect, AddRef, add_ref),
    METHOD(ID3D10Effect, Release, release),
    METHOD(ID3D10Effect, IsValid, is_valid),
    METHOD(ID3D10Effect, IsPool, is_pool),
    METHOD(ID3D10Effect, GetDevice, get_device),
    METHOD(ID3D10Effect, GetDesc, get_desc),
    METHOD(ID3D10Effect, GetConstantBufferByIndex, buffer_at),
    METHOD(ID3D10Effect, GetConstantBufferByName, buffer_named),
    METHOD(ID3D10Effect, GetVariableByIndex, variable_at),
    METHOD(ID3D10Effect, GetVariableByName, variable_named),
    METHOD(ID3D10Effect, GetVariableBySemantic, variable_with_semantic),
    METHOD(ID3D10Effect, GetTechniqueByIndex, technique_at),
    METHOD(ID3D10Effect, GetTechniqueByName, technique_named),
    METHOD(ID3D10Effect, Optimize, optimize),
    METHOD(ID3D10Effect, IsOptimized, is_optimized),
};

static Effect *WINAPI pool_as_effect(ID3D10EffectPool *pool) { return CONTAINER_OF(pool, Effect, pool_iface); }
static ULONG WINAPI pool_add_ref(ID3D10EffectPool *pool) { return add_ref(pool_as_effect(pool)); }
static ULONG WINAPI pool_release(ID3D10EffectPool *pool) { return release(pool_as_effect(pool)); }
static HRESULT WINAPI pool_query(ID3D10EffectPool *pool, REFIID iid, void **result) {
    return query(pool_as_effect(pool), iid, result);
}

const ID3D10EffectPoolVtbl effect_pool_methods = {UNKNOWN_METHODS(pool),
                                                  METHOD(ID3D10EffectPool, AsEffect, pool_as_effect)};

HRESULT WINAPI D3D10DisassembleEffect(ID3D10Effect *effect, BOOL has_colors, ID3D10Blob **listing) {
    NAME_CALL(__func__);
    return D3DDisassemble10Effect(effect, has_colors ? D3D_DISASM_ENABLE_COLOR_CODE : 0, listing);
}
