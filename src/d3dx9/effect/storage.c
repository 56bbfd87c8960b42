/* Writes parameters' values, and counts the references to the objects in them. It also has parameter blocks, which
 * record such writes so that ApplyParameterBlock can make them later. */
#include "d3dx9/effect/effect.h"

/* Whether the parameter is a string, a texture or a shader. A sampler also has an `object`, but its size is 0. */
static bool holds_pointer(const EffectParameter *part) { return part->object && part->size; }

bool effect_value_retain(const EffectParameter *part, uint8_t *bytes, bool copy_strings) {
    bool has_memory = true;
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++) {
        const EffectParameter *child = named_at(part->named.children, i);
        has_memory &= effect_value_retain(child, bytes + child->offset - part->offset, copy_strings);
    }

    void *pointer = holds_pointer(part) ? read_pointer(bytes) : NULL;
    if (!pointer) return has_memory;
    if (part->type->type != D3DXPT_STRING) {
        com_retain(pointer);
    } else if (copy_strings) {
        pointer = memory_duplicate(pointer, strlen(pointer) + 1);
        memcpy(bytes, &pointer, sizeof pointer);
    }
    return pointer != NULL;
}

void effect_value_release(const EffectParameter *part, uint8_t *bytes) {
    for (uint32_t i = 0; !fx_is_number(part->type->type) && i < part->named.children.count; i++) {
        const EffectParameter *child = named_at(part->named.children, i);
        effect_value_release(child, bytes + child->offset - part->offset);
    }

    void *pointer = holds_pointer(part) ? read_pointer(bytes) : NULL;
    if (part->type->type == D3DXPT_STRING)
        memory_free(pointer);
    else
        com_release(pointer);
}

void *effect_begin_write(Effect *effect, EffectParameter *parameter, uint32_t size) {
    if (LIKELY(!effect->recording)) {
        parameter->storage->version++;
        return parameter_bytes(parameter);
    }

    /* The extra byte keeps a size of 0 from looking like lack of memory. */
    RecordedValue value = {parameter, size, memory_zeroed(1, size + 1)};
    if (!value.bytes) return NULL;
    if (ARRAY_PUSH(effect->recording->values, value)) return value.bytes;
    memory_free(value.bytes);
    return NULL;
}

HRESULT effect_assign(Effect *effect, EffectParameter *parameter, const void *bytes) {
    uint8_t on_stack[256];
    uint8_t *copy = parameter->size <= sizeof on_stack ? on_stack : memory_allocate(parameter->size);
    if (!copy) return E_OUTOFMEMORY;
    memcpy(copy, bytes, parameter->size);

    /* The new value is retained before the old one is released, since both may hold the same object. */
    uint8_t *destination = NULL;
    if (effect_value_retain(parameter, copy, true))
        destination = effect_begin_write(effect, parameter, parameter->size);
    if (destination) {
        effect_value_release(parameter, destination);
        memcpy(destination, copy, parameter->size);
    } else {
        effect_value_release(parameter, copy);
    }

    if (copy != on_stack) memory_free(copy);
    return destination ? D3D_OK : E_OUTOFMEMORY;
}

void effect_block_free(ParameterBlock *block) {
    for (size_t i = 0; i < block->values.count; i++) {
        RecordedValue value = block->values.items[i];
        effect_value_release(value.parameter, value.bytes);
        memory_free(value.bytes);
    }
    ARRAY_FREE(block->values);
    memory_free(block);
}

static HRESULT WINAPI begin_block(Effect *effect) {
    if (effect->recording) return INVALID_CALL("ID3DXEffect::BeginParameterBlock: a block is already being recorded");

    /* The block's slot is reserved now, so that EndParameterBlock cannot fail. */
    if (!ARRAY_RESERVE(effect->blocks, effect->blocks.count + 1)) return E_OUTOFMEMORY;
    effect->recording = memory_zeroed(1, sizeof(ParameterBlock));
    return effect->recording ? D3D_OK : E_OUTOFMEMORY;
}

static D3DXHANDLE WINAPI end_block(Effect *effect) {
    ParameterBlock *block = effect->recording;
    if (block) effect->blocks.items[effect->blocks.count++] = block;
    effect->recording = NULL;
    return (D3DXHANDLE)block;
}

/* Returns the slot in the effect's `blocks` that holds this parameter block, or null if none does. */
static ParameterBlock **find_block(const Effect *effect, D3DXHANDLE handle) {
    for (size_t i = effect->blocks.count; i--;)
        if ((D3DXHANDLE)effect->blocks.items[i] == handle) return &effect->blocks.items[i];
    return NULL;
}

static HRESULT apply_recorded_value(Effect *effect, RecordedValue value) {
    if (!fx_is_number(value.parameter->type->type)) return effect_assign(effect, value.parameter, value.bytes);

    void *destination = effect_begin_write(effect, value.parameter, value.size);
    if (!destination) return E_OUTOFMEMORY;
    memcpy(destination, value.bytes, value.size);
    return D3D_OK;
}

static HRESULT WINAPI apply_block(Effect *effect, D3DXHANDLE handle) {
    ParameterBlock **slot = find_block(effect, handle);
    if (!slot) return INVALID_CALL("ID3DXEffect::ApplyParameterBlock: the handle is not a block of this effect");

    /* An empty block is refused, as on Windows. That is logged only as information, since programs harmlessly record
     * one for each material that sets nothing. */
    const ParameterBlock *block = *slot;
    if (!block->values.count)
        return LOG_FAILURE(LOG_INFO, D3DERR_INVALIDCALL, "ID3DXEffect::ApplyParameterBlock: the block is empty");

    HRESULT result = D3D_OK;
    for (size_t i = 0; SUCCEEDED(result) && i < block->values.count; i++)
        result = apply_recorded_value(effect, block->values.items[i]);
    return result;
}

static HRESULT WINAPI delete_block(Effect *effect, D3DXHANDLE handle) {
    ParameterBlock **slot = find_block(effect, handle);
    if (!slot) return INVALID_CALL("ID3DXEffect::DeleteParameterBlock: the handle is not a block of this effect");

    effect_block_free(*slot);
    *slot = effect->blocks.items[--effect->blocks.count];
    return D3D_OK;
}

void effect_add_block_methods(struct ID3DXEffectVtbl *methods) {
    SET_METHOD(methods, BeginParameterBlock, begin_block);
    SET_METHOD(methods, EndParameterBlock, end_block);
    SET_METHOD(methods, ApplyParameterBlock, apply_block);
    SET_METHOD(methods, DeleteParameterBlock, delete_block);
}
