/* SetLight and LightEnable. A program may set any number of lights, at any indices. Only the first eight that it
 * enables take effect. */
#include "d3d9/methods.h"
#include "d3d9/state/slots.h"

/* A binary search: returns the light's position in the sorted list, or the position at which to insert it. */
static size_t position_of(const D3d9State *state, DWORD index) {
    size_t low = 0, high = state->lights.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (state->lights.items[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

D3d9Light *state_find_light(D3d9State *state, DWORD index) {
    size_t position = position_of(state, index);
    bool found = position < state->lights.count && state->lights.items[position].index == index;
    return found ? &state->lights.items[position] : NULL;
}

D3d9Light *state_make_light(D3d9State *state, DWORD index) {
    D3d9Light *light = state_find_light(state, index);
    if (light || !ARRAY_RESERVE(state->lights, state->lights.count + 1)) return light;

    size_t position = position_of(state, index);
    light = &state->lights.items[position];
    memmove(light + 1, light, (state->lights.count++ - position) * sizeof *light);
    *light = (D3d9Light){index, false, {.Type = D3DLIGHT_DIRECTIONAL, .Diffuse = {1, 1, 1, 0}, .Direction = {0, 0, 1}}};
    return light;
}

/* Returns the light's position among the active lights, or their count if it is not active. */
static uint32_t active_position(const D3d9State *state, DWORD index) {
    uint32_t position = 0;
    while (position < state->active_light_count && state->active_light_indices[position] != index) position++;
    return position;
}

bool state_set_light(D3d9State *state, DWORD index, const D3DLIGHT9 *value) {
    D3d9Light *light = state_make_light(state, index);
    if (!light || !memcmp(&light->light, value, sizeof *value)) return light;

    uint32_t position = active_position(state, index);
    if (position < state->active_light_count) {
        state->dirty |= DIRTY_LIGHTS;
        state->active_lights[position] = *value;
    }
    light->light = *value;
    return true;
}

bool state_enable_light(D3d9State *state, DWORD index, bool enabled) {
    D3d9Light *light = state_make_light(state, index);
    if (!light) return false;
    light->enabled = enabled;

    uint32_t position = active_position(state, index);
    bool is_active = position < state->active_light_count;
    if (enabled == is_active || position == STATE_ACTIVE_LIGHTS) return true;

    if (enabled) {
        state->active_lights[position] = light->light;
        state->active_light_indices[position] = index;
        state->active_light_count++;
    } else {
        for (state->active_light_count--; position < state->active_light_count; position++) {
            state->active_lights[position] = state->active_lights[position + 1];
            state->active_light_indices[position] = state->active_light_indices[position + 1];
        }
    }
    state->dirty |= DIRTY_LIGHTS;
    return true;
}

static HRESULT change(IDirect3DDevice9Ex *self, D3d9Slot slot, DWORD index, const void *value) {
    ENTER_DEVICE(self);
    if (!device->recording) return slot_write(device, slot, index, 1, value) ? D3D_OK : out_of_memory("a light");
    if (!state_make_light(&device->state, index)) return out_of_memory("a light");
    return state_block_record(device->recording, slot, index, 1, value);
}

/* As on Windows, nothing in the light is checked. A light of an unknown type gives no light. */
static HRESULT WINAPI set_light(IDirect3DDevice9Ex *self, DWORD index, const D3DLIGHT9 *light) {
    if (!light) return REFUSE("SetLight: pLight is null");
    return change(self, SLOT_LIGHT, index, light);
}

static HRESULT WINAPI light_enable(IDirect3DDevice9Ex *self, DWORD index, BOOL enabled) {
    return change(self, SLOT_LIGHT_ENABLED, index, &enabled);
}

static HRESULT WINAPI get_light(IDirect3DDevice9Ex *self, DWORD index, D3DLIGHT9 *result) {
    ENTER_DEVICE(self);
    if (!result) return REFUSE("GetLight: pLight is null");
    const D3d9Light *light = state_find_light(&device->state, index);
    if (light) *result = light->light;
    return light ? D3D_OK : D3DERR_INVALIDCALL;
}

static HRESULT WINAPI get_light_enable(IDirect3DDevice9Ex *self, DWORD index, BOOL *result) {
    enum { WINDOWS_TRUE = 128 };
    ENTER_DEVICE(self);
    if (!result) return REFUSE("GetLightEnable: pEnable is null");
    const D3d9Light *light = state_find_light(&device->state, index);
    if (light) *result = light->enabled ? WINDOWS_TRUE : FALSE;
    return light ? D3D_OK : D3DERR_INVALIDCALL;
}

void light_add_methods(D3d9DeviceMethods *methods) {
    methods->SetLight = set_light;
    methods->GetLight = get_light;
    methods->LightEnable = light_enable;
    methods->GetLightEnable = get_light_enable;
}
