/* The draw path, as the rest of the device sees it. */
#pragma once
#include "d3d9/device.h"

/* Null when memory runs out. */
Draw *draw_create(D3d9Device *device);
/* Runs after every shader is destroyed, and before the renderer is. */
void draw_destroy(Draw *draw);

/* Null unless a setting asks for the debugger. */
Inspector *draw_create_inspector(D3d9Device *device);

/* Adds CreateVertexShader, CreatePixelShader, the four Draw calls and ProcessVertices. */
void draw_add_methods(D3d9DeviceMethods *methods);

/* The bits that a change of each state adds to State's `dirty`. */
extern const uint64_t draw_render_state_dirty[STATE_RENDER_STATES];
extern const uint64_t draw_stage_state_dirty[STATE_STAGE_STATES];
