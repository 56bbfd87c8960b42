/* The callbacks through which the debugger (src/inspect) learns what only the Direct3D 11 front end knows. */
#include "d3d11/context/context.h"

static const D3d11State *state_of(void *device) { return ((const D3d11Device *)device)->state; }

static void list_shader(void *device, IrStage stage, Text *listing) {
    const D3d11Shader *shader = state_of(device)->stages[stage].shader;
    if (shader) text_add(listing, text_string(&shader->listing));
}

/* The description of every kind of view has the DXGI_FORMAT as its first word. */
static ApiName name_view_format(const D3d11View *view) {
    return api_name_of_dxgi_format(view ? view->desc[0] : DXGI_FORMAT_UNKNOWN);
}

static ApiName name_target_format(void *device, uint32_t attachment) {
    return name_view_format(state_of(device)->outputs.all[attachment]);
}

static ApiName name_texture_format(void *device, uint32_t slot) {
    return name_view_format(state_of(device)->stages[IR_PIXEL].resources[slot]);
}

static uint32_t find_input_slot(void *device, uint32_t stream) {
    return state_of(device)->layout->streams[stream].slot;
}

Inspector *d3d11_create_inspector(D3d11Device *device) {
    InspectFrontEnd front_end = {.api = INSPECT_D3D11,
                                 .device = device,
                                 .list_shader = list_shader,
                                 .name_target_format = name_target_format,
                                 .name_texture_format = name_texture_format,
                                 .find_input_slot = find_input_slot};
    return inspect_create(device->renderer, &front_end);
}
