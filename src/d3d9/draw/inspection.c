/* What the debugger asks of Direct3D 9, and the mistakes that only Direct3D 9 allows. */
#include "d3d9/draw/internal.h"

static const State *state_of(void *device) { return &((Device *)device)->state; }

static bool is_fixed_function(void *device) {
    return !state_of(device)->vertex_shader || state_of(device)->declaration->pretransformed;
}

static void list_shader(void *device, IrStage stage, Text *listing) {
    const Shader *shader = stage == IR_PIXEL           ? state_of(device)->pixel_shader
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

static bool is_black(D3DCOLORVALUE color) { return color.r <= 0 && color.g <= 0 && color.b <= 0; }

/* Ambient light or emission alone is a way to colour things, so it is a mistake only where the result is black. */
static void check_lighting(const State *state, Inspector *inspector) {
    const DWORD *render = state->render;
    bool has_glow = (render[D3DRS_AMBIENT] & 0xffffff) || !is_black(state->material.Emissive) ||
                    render[D3DRS_EMISSIVEMATERIALSOURCE] != D3DMCS_MATERIAL;
    if (!render[D3DRS_LIGHTING] || !render[D3DRS_COLORWRITEENABLE]) return;
    if (!state->active_light_count && !has_glow)
        inspect_found(inspector, MISTAKE_NO_LIGHTS,
                      "D3DRS_LIGHTING = TRUE, but no light is enabled and there is no ambient light, so all is black");
    else if (state->active_light_count && !state->declaration->usages[D3DDECLUSAGE_NORMAL])
        inspect_found(inspector, MISTAKE_NO_NORMALS,
                      "D3DRS_LIGHTING = TRUE, but the vertices have no normals, so the lights don't reach them");
}

static void check(void *device, Inspector *inspector) {
    const State *state = state_of(device);
    const Declaration *declaration = state->declaration;
    if (declaration->pretransformed && declaration->usages[D3DDECLUSAGE_NORMAL])
        inspect_found(inspector, MISTAKE_RHW_WITH_NORMAL,
                      "the vertices are pre-transformed and have normals, but are never lit");
    if (declaration->pretransformed && state->vertex_shader)
        inspect_found(inspector, MISTAKE_RHW_WITH_SHADER,
                      "the vertices are pre-transformed, so the vertex shader does not run");
    if ((declaration->fvf & D3DFVF_POSITION_MASK) == D3DFVF_XYZB1 && !state->vertex_shader &&
        state->render[D3DRS_VERTEXBLEND] == D3DVBF_DISABLE)
        inspect_found(inspector, MISTAKE_RHW_WITH_XYZ,
                      "D3DFVF_XYZRHW | D3DFVF_XYZ has the bits of D3DFVF_XYZB1, so the vertices are transformed");
    if (state->render[D3DRS_ZENABLE] && !state->depth)
        inspect_found(inspector, MISTAKE_NO_DEPTH_BUFFER,
                      "D3DRS_ZENABLE is on with no depth buffer, so z has no effect and what is drawn later wins");
    if (!declaration->pretransformed && !state->vertex_shader) check_lighting(state, inspector);
}

Inspector *draw_create_inspector(Device *device) {
    return inspect_create(device->renderer, &(InspectFrontEnd){INSPECT_D3D9, device, list_shader, describe_alpha_test,
                                                               check, is_fixed_function});
}
