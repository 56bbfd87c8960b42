/* The callbacks through which the debugger (src/inspect) learns what only the Direct3D 9 front end knows. */
#include "d3d9/draw/internal.h"

static const D3d9State *state_of(void *device) { return &((D3d9Device *)device)->state; }

static void describe_alpha_test(void *device, Text *states) {
    const DWORD *render = state_of(device)->render;
    if (render[D3DRS_ALPHATESTENABLE])
        text_print(states, "D3DRS_ALPHAFUNC = %s, D3DRS_ALPHAREF = %u",
                   api_name_of_d3d9_comparison(render[D3DRS_ALPHAFUNC]).text, (uint8_t)render[D3DRS_ALPHAREF]);
}

static uint32_t find_target_format(void *device, uint32_t attachment) {
    const D3d9State *state = state_of(device);
    const D3d9Surface *surface = attachment < STATE_TARGETS ? state->colors[attachment] : state->depth;
    return surface ? surface->format->name : D3DFMT_UNKNOWN;
}

Inspector *draw_create_inspector(D3d9Device *device) {
    InspectFrontEnd front_end = {.api = INSPECT_D3D9,
                                 .is_older_api = device->is_direct3d8,
                                 .device = device,
                                 .find_target_format = find_target_format,
                                 .describe_alpha_test = describe_alpha_test,
                                 .describe_state = draw_describe_state,
                                 .check = draw_check};
    return inspect_create(device->renderer, &front_end);
}
