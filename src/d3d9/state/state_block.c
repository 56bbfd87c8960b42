/* IDirect3DStateBlock9. A block is a list of states, each named by a D3d9Slot and an index, with their values. So
 * Capture and Apply take time in proportion to what the block holds. */
#include "d3d9/state/defaults.h"
#include "d3d9/methods.h"
#include "d3d9/state/slots.h"

typedef struct {
    uint32_t slot, index, count;
    uint32_t offset; /* Where the entry's values start in the block's `values`. */
} StateBlockEntry;

struct D3d9StateBlock {
    D3d9Object object;
    ARRAY_OF(StateBlockEntry) entries;
    ARRAY_OF(uint64_t) values;
    Table recorded; /* While recording: maps a slot and an index to the position of their entry, plus 1. */
    bool is_recorded, failed;
};

static void *values_of(const D3d9StateBlock *block, const StateBlockEntry *entry) {
    return &block->values.items[entry->offset];
}

static size_t size_of(const StateBlockEntry *entry) { return (size_t)entry->count * slot_table[entry->slot].size; }

/* Appends an entry whose values are all zero. If memory runs out, it marks the block as failed and returns false. */
static bool add_entry(D3d9StateBlock *block, D3d9Slot slot, uint32_t index, uint32_t count) {
    StateBlockEntry entry = {slot, index, count, (uint32_t)block->values.count};
    size_t words = DIVIDE_UP(size_of(&entry), sizeof(uint64_t));
    block->failed |= !ARRAY_RESERVE(block->values, block->values.count + words) ||
                     !ARRAY_RESERVE(block->entries, block->entries.count + 1);
    if (block->failed) return false;

    block->entries.items[block->entries.count++] = entry;
    memset(values_of(block, &entry), 0, words * sizeof(uint64_t));
    block->values.count += words;
    return true;
}

static void store_values(D3d9StateBlock *block, const StateBlockEntry *entry, const void *values) {
    void *before = slot_object(entry->slot, values_of(block, entry));
    object_hold(slot_object(entry->slot, values));
    memcpy(values_of(block, entry), values, size_of(entry));
    object_drop(before);
}

HRESULT state_block_record(D3d9StateBlock *block, D3d9Slot slot, uint32_t index, uint32_t count, const void *values) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t key[] = {slot, index + i};
        uintptr_t number = (uintptr_t)table_find(&block->recorded, key, sizeof key);
        if (!number) {
            number = block->entries.count + 1;
            if (!add_entry(block, slot, index + i, 1) ||
                !table_set(&block->recorded, key, sizeof key, (void *)number)) {
                block->failed = true;
                return out_of_memory("a state block");
            }
        }
        store_values(block, &block->entries.items[number - 1],
                     (const char *)values + (size_t)i * slot_table[slot].size);
    }
    return D3D_OK;
}

static void capture_light(D3d9StateBlock *block, const StateBlockEntry *entry) {
    const D3d9Light *light = state_find_light(&block->object.device->state, entry->index);
    if (light)
        store_values(block, entry, entry->slot == SLOT_LIGHT ? (const void *)&light->light : &(BOOL){light->enabled});
}

static void capture_all(D3d9StateBlock *block, bool takes_offsets) {
    D3d9State *state = &block->object.device->state;
    for (size_t i = 0; i < block->entries.count; i++) {
        const StateBlockEntry *entry = &block->entries.items[i];
        if (entry->slot >= SLOT_LIGHT) {
            capture_light(block, entry);
        } else if (entry->slot == SLOT_STREAM && !takes_offsets) {
            D3d9Stream stream = state->streams[entry->index];
            memcpy(&stream.offset, (char *)values_of(block, entry) + offsetof(D3d9Stream, offset),
                   sizeof stream.offset);
            store_values(block, entry, &stream);
        } else {
            store_values(block, entry, slot_address(state, entry->slot, entry->index));
        }
    }
}

/* As on Windows, Capture does not update the stream offsets of a block that came from CreateStateBlock. */
static HRESULT WINAPI capture(void *self) {
    D3d9StateBlock *block = self;
    ENTER_DEVICE(block->object.device);
    if (device->recording) return REFUSE("Capture: a state block is being recorded");
    capture_all(block, block->is_recorded);
    return D3D_OK;
}

static HRESULT WINAPI apply(void *self) {
    const D3d9StateBlock *block = self;
    ENTER_DEVICE(block->object.device);
    if (device->recording) return REFUSE("Apply: a state block is being recorded");

    for (size_t i = 0; i < block->entries.count; i++) {
        const StateBlockEntry *entry = &block->entries.items[i];
        const void *values = values_of(block, entry);

        /* Windows does not apply a null vertex declaration from a block. */
        if (entry->slot == SLOT_DECLARATION && !slot_object(SLOT_DECLARATION, values)) continue;
        if (!slot_write(device, entry->slot, entry->index, entry->count, values)) return out_of_memory("a light");
    }
    return D3D_OK;
}

static void destroy(D3d9Object *object) {
    D3d9StateBlock *block = (D3d9StateBlock *)object;
    for (size_t i = 0; i < block->entries.count; i++)
        object_drop(slot_object(block->entries.items[i].slot, values_of(block, &block->entries.items[i])));
    table_free(&block->recorded, NULL);
    ARRAY_FREE(block->entries);
    ARRAY_FREE(block->values);
    memory_free(block);
}

static IDirect3DStateBlock9Vtbl block_methods = {OBJECT_METHODS(IDirect3DStateBlock9),
                                                 METHOD(IDirect3DStateBlock9, Capture, capture),
                                                 METHOD(IDirect3DStateBlock9, Apply, apply)};
static const D3d9ObjectClass block_class = {&block_methods, {&IID_IDirect3DStateBlock9}, destroy};

static void add_each(D3d9StateBlock *block, D3d9Slot slot, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) add_entry(block, slot, first + i, 1);
}

static void add_states(D3d9StateBlock *block, StateBlockTypes group, D3d9Slot slot, uint32_t units,
                       const StateDefault *defaults, uint32_t count) {
    for (uint32_t unit = 0; unit < units; unit++)
        for (uint32_t i = 0; i < count; i++)
            if (defaults[i].groups & group) add_entry(block, slot, unit * count + i, 1);
}

static void add_shader(D3d9StateBlock *block, D3d9Slot shader, D3d9Slot floats) {
    add_entry(block, shader, 0, 1);
    for (D3d9Slot slot = floats; slot < floats + 3; slot++)
        add_entry(block, slot, 0, slot_constant_count(block->object.device, slot));
}

static void add_vertex_state(D3d9StateBlock *block) {
    const D3d9State *state = &block->object.device->state;
    add_shader(block, SLOT_VERTEX_SHADER, SLOT_VERTEX_FLOAT);
    add_entry(block, SLOT_DECLARATION, 0, 1);
    add_entry(block, SLOT_PATCH_SEGMENTS, 0, 1);
    add_each(block, SLOT_FREQUENCY, 0, STATE_STREAMS);
    for (size_t i = 0; i < state->lights.count; i++) {
        add_entry(block, SLOT_LIGHT, state->lights.items[i].index, 1);
        add_entry(block, SLOT_LIGHT_ENABLED, state->lights.items[i].index, 1);
    }
}

static void add_other_state(D3d9StateBlock *block) {
    add_each(block, SLOT_TEXTURE, 0, STATE_SAMPLERS);
    add_each(block, SLOT_TRANSFORM, D3DTS_VIEW, 2);
    add_each(block, SLOT_TRANSFORM, D3DTS_TEXTURE0, STATE_STAGES);

    /* The world matrices share one dirty bit, so they can be one entry. */
    add_entry(block, SLOT_TRANSFORM, D3DTS_WORLDMATRIX(0), STATE_TRANSFORMS - D3DTS_WORLDMATRIX(0));
    add_entry(block, SLOT_CLIP_PLANE, 0, STATE_CLIP_PLANES);
    add_each(block, SLOT_STREAM, 0, STATE_STREAMS);
    add_entry(block, SLOT_INDICES, 0, 1);
    add_entry(block, SLOT_VIEWPORT, 0, 1);
    add_entry(block, SLOT_SCISSOR, 0, 1);
    add_entry(block, SLOT_MATERIAL, 0, 1);
    add_entry(block, SLOT_PALETTE, 0, 1);
}

/* Hands the new block to the program, or releases it if memory ran out while it was being filled. */
static HRESULT finish(D3d9StateBlock *block, IDirect3DStateBlock9 **result) {
    *result = block->failed ? NULL : (IDirect3DStateBlock9 *)block;
    if (*result) return D3D_OK;
    object_release(block);
    return out_of_memory("a state block");
}

static HRESULT WINAPI create_state_block(IDirect3DDevice9Ex *self, D3DSTATEBLOCKTYPE type,
                                         IDirect3DStateBlock9 **result) {
    ENTER_DEVICE(self);
    if (!result) return REFUSE("CreateStateBlock: ppSB is null");
    if (device->recording) return REFUSE("CreateStateBlock: a state block is being recorded");
    if (type < D3DSBT_ALL || type > D3DSBT_VERTEXSTATE)
        return REFUSE("CreateStateBlock: %u is no D3DSTATEBLOCKTYPE", type);
    *result = NULL;

    D3d9StateBlock *block = object_create(device, &block_class, sizeof *block);
    if (!block) return out_of_memory("a state block");

    StateBlockTypes group = type == D3DSBT_ALL          ? IN_ALL_BLOCK
                            : type == D3DSBT_PIXELSTATE ? IN_PIXEL_BLOCK
                                                        : IN_VERTEX_BLOCK;
    add_states(block, group, SLOT_RENDER, 1, render_state_defaults, STATE_RENDER_STATES);
    add_states(block, group, SLOT_STAGE, STATE_STAGES, stage_state_defaults, STATE_STAGE_STATES);
    add_states(block, group, SLOT_SAMPLER, STATE_SAMPLERS, sampler_state_defaults, STATE_SAMPLER_STATES);
    if (device->is_direct3d8) add_states(block, group, SLOT_DIRECT3D8, 1, direct3d8_state_defaults, STATE8_COUNT);
    if (group != IN_VERTEX_BLOCK) add_shader(block, SLOT_PIXEL_SHADER, SLOT_PIXEL_FLOAT);
    if (group != IN_PIXEL_BLOCK) add_vertex_state(block);
    if (group == IN_ALL_BLOCK) add_other_state(block);

    capture_all(block, true);
    return finish(block, result);
}

static HRESULT WINAPI begin_state_block(IDirect3DDevice9Ex *self) {
    NAME_TRIED_CALL("BeginStateBlock");
    ENTER_DEVICE(self);
    if (device->recording) return REFUSE("a state block is being recorded");

    D3d9StateBlock *block = object_create(device, &block_class, sizeof *block);
    if (!block) return out_of_memory("a state block");
    object_adopt(&block->object);
    block->is_recorded = true;
    device->recording = block;
    return D3D_OK;
}

static HRESULT WINAPI end_state_block(IDirect3DDevice9Ex *self, IDirect3DStateBlock9 **result) {
    ENTER_DEVICE(self);
    if (!result) return REFUSE("EndStateBlock: ppSB is null");
    if (!device->recording) return REFUSE("EndStateBlock: no state block is being recorded");

    D3d9StateBlock *block = object_share(device->recording);
    device->recording = NULL;
    object_drop(block);
    table_free(&block->recorded, NULL);
    return finish(block, result);
}

void state_block_add_methods(D3d9DeviceMethods *methods) {
    methods->CreateStateBlock = create_state_block;
    methods->BeginStateBlock = begin_state_block;
    methods->EndStateBlock = end_state_block;
}
