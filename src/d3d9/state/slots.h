/* A slot is one kind of state that a state block can hold, such as the render states or the textures. A table gives
 * each slot's position in D3d9State, so that setters, getters and state blocks can share their code. */
#pragma once
#include "d3d9/device.h"

typedef enum {
    SLOT_RENDER,
    SLOT_STAGE,   /* Indexed by stage * STATE_STAGE_STATES + state. */
    SLOT_SAMPLER, /* Indexed by sampler * STATE_SAMPLER_STATES + state. */
    SLOT_TEXTURE,
    SLOT_TRANSFORM,
    SLOT_VIEWPORT,
    SLOT_SCISSOR,
    SLOT_MATERIAL,
    SLOT_CLIP_PLANE,
    SLOT_PATCH_SEGMENTS,
    SLOT_PALETTE,
    SLOT_DIRECT3D8, /* Indexed by D3d8State. */
    SLOT_DECLARATION,
    SLOT_STREAM,
    SLOT_FREQUENCY,
    SLOT_INDICES,
    SLOT_VERTEX_SHADER,
    SLOT_PIXEL_SHADER,
    /* Each shader stage's constants must stay in this order: floats, integers, booleans. */
    SLOT_VERTEX_FLOAT,
    SLOT_VERTEX_INTEGER,
    SLOT_VERTEX_BOOLEAN,
    SLOT_PIXEL_FLOAT,
    SLOT_PIXEL_INTEGER,
    SLOT_PIXEL_BOOLEAN,
    /* These two must come last. Lights are a growing list, so they have no fixed offset in D3d9State. */
    SLOT_LIGHT,
    SLOT_LIGHT_ENABLED,
} D3d9Slot;

typedef struct {
    uint32_t size, offset;
    uint32_t dirty; /* The dirty bits that any change sets. */
    /* Whether a value starts with a pointer to an object, on which the state or the state block keeps an internal
     * reference. */
    bool has_object;
} SlotInfo;

#define SLOT_AT(Type, member, dirty, has_object) {sizeof(Type), offsetof(D3d9State, member), dirty, has_object}
static const SlotInfo slot_table[] = {
    [SLOT_RENDER] = SLOT_AT(DWORD, render, 0, false),
    [SLOT_STAGE] = SLOT_AT(DWORD, stages, 0, false),
    [SLOT_SAMPLER] = SLOT_AT(DWORD, samplers, DIRTY_SAMPLERS, false),
    [SLOT_TEXTURE] = SLOT_AT(D3d9Texture *, textures, DIRTY_TEXTURES, true),
    [SLOT_TRANSFORM] = SLOT_AT(D3DMATRIX, transforms, 0, false),
    [SLOT_VIEWPORT] = SLOT_AT(D3DVIEWPORT9, viewport, DIRTY_VIEWPORT, false),
    [SLOT_SCISSOR] = SLOT_AT(RECT, scissor, DIRTY_SCISSOR, false),
    [SLOT_MATERIAL] = SLOT_AT(D3DMATERIAL9, material, DIRTY_MATERIAL, false),
    [SLOT_CLIP_PLANE] = SLOT_AT(float[4], clip_planes, DIRTY_CLIP_PLANES, false),
    [SLOT_PATCH_SEGMENTS] = SLOT_AT(float, patch_segments, 0, false),
    [SLOT_PALETTE] = SLOT_AT(UINT, palette, 0, false),
    [SLOT_DIRECT3D8] = SLOT_AT(DWORD, direct3d8, 0, false),
    [SLOT_DECLARATION] = SLOT_AT(D3d9Declaration *, declaration, DIRTY_DECLARATION, true),
    [SLOT_STREAM] = SLOT_AT(D3d9Stream, streams, DIRTY_STREAMS, true),
    [SLOT_FREQUENCY] = SLOT_AT(UINT, frequencies, DIRTY_STREAMS, false),
    [SLOT_INDICES] = SLOT_AT(D3d9Buffer *, indices, 0, true),
    [SLOT_VERTEX_SHADER] = SLOT_AT(D3d9Shader *, vertex_shader, DIRTY_VERTEX_SHADER, true),
    [SLOT_PIXEL_SHADER] = SLOT_AT(D3d9Shader *, pixel_shader, DIRTY_PIXEL_SHADER, true),
    [SLOT_VERTEX_FLOAT] = SLOT_AT(float[4], vertex_floats, DIRTY_VERTEX_FLOATS, false),
    [SLOT_VERTEX_INTEGER] = SLOT_AT(int32_t[4], vertex_integers, DIRTY_VERTEX_INTEGERS, false),
    [SLOT_VERTEX_BOOLEAN] = SLOT_AT(BOOL, vertex_booleans, DIRTY_VERTEX_BOOLEANS, false),
    [SLOT_PIXEL_FLOAT] = SLOT_AT(float[4], pixel_floats, DIRTY_PIXEL_FLOATS, false),
    [SLOT_PIXEL_INTEGER] = SLOT_AT(int32_t[4], pixel_integers, DIRTY_PIXEL_INTEGERS, false),
    [SLOT_PIXEL_BOOLEAN] = SLOT_AT(BOOL, pixel_booleans, DIRTY_PIXEL_BOOLEANS, false),
    [SLOT_LIGHT] = {.size = sizeof(D3DLIGHT9)},
    [SLOT_LIGHT_ENABLED] = {.size = sizeof(BOOL)},
};

ALWAYS_INLINE void *slot_address(D3d9State *state, D3d9Slot slot, uint32_t index) {
    return (char *)state + slot_table[slot].offset + (size_t)index * slot_table[slot].size;
}

ALWAYS_INLINE void *slot_object(D3d9Slot slot, const void *value) {
    void *object = NULL;
    if (slot_table[slot].has_object) memcpy(&object, value, sizeof object);
    return object;
}

/* Returns how many constants of a kind, such as SLOT_VERTEX_FLOAT, a program may set on this device. */
ALWAYS_INLINE uint32_t slot_constant_count(const D3d9Device *device, D3d9Slot slot) {
    bool in_software = device_allows_software(device);
    switch (slot) {
    case SLOT_VERTEX_FLOAT: return in_software ? STATE_SOFTWARE_FLOATS : STATE_HARDWARE_FLOATS;
    case SLOT_VERTEX_INTEGER:
    case SLOT_VERTEX_BOOLEAN: return in_software ? STATE_SOFTWARE_INTEGERS : STATE_INTEGERS;
    case SLOT_PIXEL_FLOAT: return STATE_PIXEL_FLOATS;
    default: return STATE_INTEGERS;
    }
}

/* Adds values of one D3d9Slot to the state block that is being recorded. */
HRESULT state_block_record(D3d9StateBlock *block, D3d9Slot slot, uint32_t index, uint32_t count, const void *values);

/* Writes any slot of the device's state, lights included. Returns false when memory runs out, which only a new light
 * can cause. */
bool slot_write(D3d9Device *device, D3d9Slot slot, uint32_t index, uint32_t count, const void *values);
