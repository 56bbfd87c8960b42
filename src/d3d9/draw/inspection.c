/* The callbacks through which the debugger (src/inspect) learns what only the Direct3D 9 front end knows. */
#include "d3d9/draw/internal.h"

static const D3d9State *state_of(void *device) { return &((D3d9Device *)device)->state; }

static bool is_fixed_function(void *device) {
    return !state_of(device)->vertex_shader || state_of(device)->declaration->pretransformed;
}

static void list_shader(void *device, IrStage stage, Text *listing) {
    const D3d9Shader *shader = stage == IR_PIXEL           ? state_of(device)->pixel_shader
                               : is_fixed_function(device) ? NULL
                                                           : state_of(device)->vertex_shader;
    if (shader) sm1_list(&shader->code, listing);
}

static void describe_alpha_test(void *device, Text *states) {
    static const char *const names[] = {"?",       "NEVER",    "LESS",         "EQUAL", "LESSEQUAL",
                                        "GREATER", "NOTEQUAL", "GREATEREQUAL", "ALWAYS"};
    const DWORD *render = state_of(device)->render;
    if (render[D3DRS_ALPHATESTENABLE])
        text_print(states, "D3DRS_ALPHAFUNC = D3DCMP_%s, D3DRS_ALPHAREF = %u",
                   names[valid_or(render[D3DRS_ALPHAFUNC], D3DCMP_ALWAYS, 0)], (uint8_t)render[D3DRS_ALPHAREF]);
}

static ApiName name_target_format(void *device, uint32_t attachment) {
    const D3d9State *state = state_of(device);
    const D3d9Surface *surface = attachment < STATE_TARGETS ? state->colors[attachment] : state->depth;
    return api_name_of_d3d9_format(surface ? surface->format->name : D3DFMT_UNKNOWN);
}

static ApiName name_texture_format(void *device, uint32_t sampler) {
    const D3d9Texture *texture = state_of(device)->textures[sampler];
    return api_name_of_d3d9_format(texture ? texture->format->name : D3DFMT_UNKNOWN);
}

Inspector *draw_create_inspector(D3d9Device *device) {
    InspectFrontEnd front_end = {.api = INSPECT_D3D9,
                                 .is_older_api = device->is_direct3d8,
                                 .device = device,
                                 .list_shader = list_shader,
                                 .name_target_format = name_target_format,
                                 .name_texture_format = name_texture_format,
                                 .describe_alpha_test = describe_alpha_test,
                                 .check = draw_check,
                                 .is_fixed_function = is_fixed_function};
    return inspect_create(device->renderer, &front_end);
}
