/* Reads and writes the device's state by D3d9Slot, a kind of state such as the render states. Everything is inline, so
 * that each setter compiles to only the code that its slot needs. */
#pragma once
#include "d3d9/draw/draw.h"
#include "d3d9/state/slots.h"
#include <assert.h>

ALWAYS_INLINE uint32_t transform_dirty(uint32_t index) {
    if (index >= D3DTS_WORLDMATRIX(0)) return DIRTY_WORLD;
    return index == D3DTS_VIEW ? DIRTY_VIEW : index == D3DTS_PROJECTION ? DIRTY_PROJECTION : DIRTY_TEXTURE_MATRICES;
}

ALWAYS_INLINE void mark_texture_dirty(D3d9State *state, uint32_t index, const D3d9Texture *before,
                                      const D3d9Texture *after) {
    state->dirty_textures |= 1u << index;
    if (!before || !after || before->format != after->format || before->resource.type != after->resource.type ||
        !before->image != !after->image)
        state->dirty |= DIRTY_TEXTURE_KINDS;
    if (after && UNLIKELY(after->is_stale)) after->resource.object.device->has_stale_textures = true;
}

/* AMD's drivers treat these values of D3DRS_POINTSIZE as commands: RESZ, and alpha to coverage on and off. */
#define POINT_SIZE_RESOLVE_DEPTH 0x7fa05000
#define POINT_SIZE_COVERAGE_ON MAKEFOURCC('A', '2', 'M', '1')
#define POINT_SIZE_COVERAGE_OFF MAKEFOURCC('A', '2', 'M', '0')

ALWAYS_INLINE void mark_render_state_dirty(D3d9State *state, uint32_t index) {
    DWORD value = state->render[index];
    state->dirty |= draw_render_state_dirty[index];
    if (UNLIKELY(index == D3DRS_POINTSIZE) && (value == POINT_SIZE_COVERAGE_ON || value == POINT_SIZE_COVERAGE_OFF)) {
        state->alpha_to_coverage = value == POINT_SIZE_COVERAGE_ON;
        state->dirty |= draw_render_state_dirty[D3DRS_ADAPTIVETESS_Y];
    }
}

/* Copies 16-byte rows, and returns one more than the index of the last row that changed, or 0 if none did. For the few
 * rows of a usual call, this is several times as fast as memcmp and memcpy. */
ALWAYS_INLINE uint32_t copy_rows(void *to, const void *from, size_t size) {
    uint32_t changed = 0;
    for (size_t at = 0; at < size; at += 16) {
        uint64_t before[2], after[2];
        memcpy(before, (char *)to + at, 16);
        memcpy(after, (const char *)from + at, 16);
        memcpy((char *)to + at, (const char *)from + at, 16);
        changed = (before[0] ^ after[0]) | (before[1] ^ after[1]) ? (uint32_t)(at / 16 + 1) : changed;
    }
    return changed;
}

/* Stores `count` values of one D3d9Slot from `index` on, and sets dirty bits if they changed. The caller has checked
 * the range. Lights must go through slot_write instead. */
ALWAYS_INLINE void slot_store(D3d9State *state, D3d9Slot slot, uint32_t index, uint32_t count, const void *values) {
    assert(slot < SLOT_LIGHT);
    void *address = slot_address(state, slot, index);
    size_t size = (size_t)count * slot_table[slot].size;
    bool is_in_rows = slot_table[slot].size % 16 == 0 && !slot_table[slot].has_object;
    uint32_t changed = is_in_rows ? copy_rows(address, values, size) : memcmp(address, values, size) != 0;
    if (!changed) return;

    void *before = slot_object(slot, address), *after = slot_object(slot, values);
    if (!is_in_rows) memcpy(address, values, size);
    state->dirty |= slot_table[slot].dirty;

    switch (slot) {
    case SLOT_RENDER: mark_render_state_dirty(state, index); break;
    case SLOT_STAGE: state->dirty |= draw_stage_state_dirty[index % STATE_STAGE_STATES]; break;
    case SLOT_SAMPLER: state->dirty_samplers |= 1u << index / STATE_SAMPLER_STATES; break;
    case SLOT_TEXTURE: mark_texture_dirty(state, index, before, after); break;
    case SLOT_TRANSFORM: state->dirty |= transform_dirty(index); break;
    case SLOT_VERTEX_FLOAT: state->vertex_float_count = MAX(state->vertex_float_count, index + changed); break;
    default: break;
    }

    object_hold(after);
    object_drop(before);
}

/* Does a Set method's work, once its arguments are checked: adds the values to the state block being recorded, if any,
 * or else stores them in the device's state. */
ALWAYS_INLINE HRESULT slot_set(D3d9Device *device, D3d9Slot slot, uint32_t index, uint32_t count, const void *values) {
    LOCK_DEVICE(device);
    if (UNLIKELY(device->recording)) return state_block_record(device->recording, slot, index, count, values);
    slot_store(&device->state, slot, index, count, values);
    return D3D_OK;
}

/* Does a Get method's work: copies values out of the device's state. If the value is an object, the program gets a new
 * reference to it. */
static inline HRESULT slot_get(const char *method, D3d9Device *device, D3d9Slot slot, uint32_t index, uint32_t count,
                               void *values) {
    LOCK_DEVICE(device);
    if (UNLIKELY(!values)) return REFUSE("%s: the pointer for the result is null", method);
    memcpy(values, slot_address(&device->state, slot, index), (size_t)count * slot_table[slot].size);
    object_share(slot_object(slot, values));
    return D3D_OK;
}

/* Converts a program's sampler number, such as D3DVERTEXTEXTURESAMPLER0, to an index in D3d9State. An invalid number
 * gives STATE_SAMPLERS or more. */
ALWAYS_INLINE uint32_t sampler_number(DWORD sampler) {
    if (LIKELY(sampler < STATE_PIXEL_SAMPLERS)) return sampler;
    return sampler >= D3DDMAPSAMPLER ? sampler - D3DDMAPSAMPLER + STATE_PIXEL_SAMPLERS : STATE_SAMPLERS;
}
