/* Who owns the objects in a value, how values are changed, and parameter blocks, which put changes off. */
#include "d3dx9/effect/effect.h"

static bool holds_pointer(const Parameter *part) { return part->object && part->size; }

bool effect_value_retain(const Parameter *part, uint8_t *bytes, bool strings) {
    bool complete = true;
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++) {
        const Parameter *child = named_at(part->named.children, i);
        complete &= effect_value_retain(child, bytes + child->offset - part->offset, strings);
    }
    void *pointer = holds_pointer(part) ? pointer_in(bytes) : NULL;
    if (!pointer) return complete;
    if (part->type->type != D3DXPT_STRING) {
        CALL((IUnknown *)pointer, AddRef);
    } else if (strings) {
        pointer = memory_duplicate(pointer, strlen(pointer) + 1);
        memcpy(bytes, &pointer, sizeof pointer);
    }
    return pointer;
}

void effect_value_release(const Parameter *part, uint8_t *bytes) {
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++) {
        const Parameter *child = named_at(part->named.children, i);
        effect_value_release(child, bytes + child->offset - part->offset);
    }
    IUnknown *pointer = holds_pointer(part) ? pointer_in(bytes) : NULL;
    if (part->type->type == D3DXPT_STRING)
        memory_free(pointer);
    else
        RELEASE(pointer);
}

void *effect_change(Effect *effect, Parameter *parameter, uint32_t size) {
    if (LIKELY(!effect->recording)) {
        parameter->store->version++;
        return parameter_bytes(parameter);
    }
    Change change = {parameter, size, memory_zeroed(1, size + 1)};
    if (!change.bytes) return NULL;
    if (ARRAY_PUSH(effect->recording->changes, change)) return change.bytes;
    memory_free(change.bytes);
    return NULL;
}

HRESULT effect_assign(Effect *effect, Parameter *parameter, const void *bytes) {
    uint8_t few[256], *copy = parameter->size <= sizeof few ? few : memory_allocate(parameter->size);
    if (!copy) return E_OUTOFMEMORY;
    memcpy(copy, bytes, parameter->size);
    uint8_t *place =
        effect_value_retain(parameter, copy, true) ? effect_change(effect, parameter, parameter->size) : NULL;
    effect_value_release(parameter, place ? place : copy);
    if (place) memcpy(place, copy, parameter->size);
    if (copy != few) memory_free(copy);
    return place ? D3D_OK : E_OUTOFMEMORY;
}

void effect_block_free(Block *block) {
    for (size_t i = 0; i < block->changes.count; i++) {
        Change change = block->changes.items[i];
        effect_value_release(change.parameter, change.bytes);
        memory_free(change.bytes);
    }
    ARRAY_FREE(block->changes);
    memory_free(block);
}

static HRESULT WINAPI begin_block(ID3DXEffect *self) {
    Effect *effect = (Effect *)self;
    REQUIRE(!effect->recording);
    if (ARRAY_RESERVE(effect->blocks, effect->blocks.count + 1)) effect->recording = memory_zeroed(1, sizeof(Block));
    return effect->recording ? D3D_OK : E_OUTOFMEMORY;
}

static D3DXHANDLE WINAPI end_block(ID3DXEffect *self) {
    Effect *effect = (Effect *)self;
    Block *block = effect->recording;
    if (block) effect->blocks.items[effect->blocks.count++] = block;
    effect->recording = NULL;
    return (D3DXHANDLE)block;
}

static Block **find_block(const Effect *effect, D3DXHANDLE handle) {
    for (size_t i = effect->blocks.count; i--;)
        if ((D3DXHANDLE)effect->blocks.items[i] == handle) return &effect->blocks.items[i];
    return NULL;
}

static HRESULT WINAPI apply_block(ID3DXEffect *self, D3DXHANDLE handle) {
    Effect *effect = (Effect *)self;
    Block **block = find_block(effect, handle);
    REQUIRE(block && (*block)->changes.count);
    for (size_t i = 0; i < (*block)->changes.count; i++) {
        Change change = (*block)->changes.items[i];
        if (!fx_is_number(change.parameter->type->type)) {
            TRY(effect_assign(effect, change.parameter, change.bytes));
            continue;
        }
        void *place = effect_change(effect, change.parameter, change.size);
        if (!place) return E_OUTOFMEMORY;
        memcpy(place, change.bytes, change.size);
    }
    return D3D_OK;
}

static HRESULT WINAPI delete_block(ID3DXEffect *self, D3DXHANDLE handle) {
    Effect *effect = (Effect *)self;
    Block **block = find_block(effect, handle);
    REQUIRE(block);
    effect_block_free(*block);
    *block = effect->blocks.items[--effect->blocks.count];
    return D3D_OK;
}

void effect_add_block_methods(struct ID3DXEffectVtbl *methods) {
    methods->BeginParameterBlock = begin_block;
    methods->EndParameterBlock = end_block;
    methods->ApplyParameterBlock = apply_block;
    methods->DeleteParameterBlock = delete_block;
}
