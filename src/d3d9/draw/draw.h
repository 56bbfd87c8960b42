/* The draw path's interface to the rest of the device. The draw path turns the device's state into the renderer's. */
#pragma once
#include "d3d9/device.h"

/* Creates a device's D3d9DrawPath, which translates its state for the renderer. Returns null when memory runs out. */
D3d9DrawPath *draw_create(D3d9Device *device);

/* Frees a D3d9DrawPath. Call this after every shader has been destroyed, and before the renderer is. */
void draw_destroy(D3d9DrawPath *draw);

/* Creates the debugger for this device. Returns null unless a setting asks for it. */
Inspector *draw_create_inspector(D3d9Device *device);

/* Adds CreateVertexShader, CreatePixelShader, the four Draw calls and ProcessVertices. */
void draw_add_methods(D3d9DeviceMethods *methods);

/* For each render state and texture stage state, the bits that changing it sets in D3d9State's `dirty`. */
extern const uint64_t draw_render_state_dirty[STATE_RENDER_STATES];
extern const uint64_t draw_stage_state_dirty[STATE_STAGE_STATES];
