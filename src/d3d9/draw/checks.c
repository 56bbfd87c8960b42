/* The debugger's checks for the mistakes that only Direct3D 9 allows. */
#include "d3d9/draw/internal.h"
#include "inspect/matrix_shape.h"

enum { RED_GREEN_BLUE = 7 };

static bool is_black(D3DCOLORVALUE color) { return color.r <= 0 && color.g <= 0 && color.b <= 0; }

/* Whether the lit colour can reach the target. Programs often leave lighting on where its result is unused: under a
 * texture that replaces it, or in a stencil pass. */
static bool shows_lit_color(const D3d9State *state, const InspectedDraw *subject) {
    const DWORD *render = state->render;
    bool keeps_target = render[D3DRS_ALPHABLENDENABLE] && render[D3DRS_SRCBLEND] == D3DBLEND_ZERO &&
                        render[D3DRS_DESTBLEND] == D3DBLEND_ONE;
    return render[D3DRS_COLORWRITEENABLE] & RED_GREEN_BLUE && !keeps_target &&
           inspect_read_components(subject, IR_PIXEL, USAGE_SEMANTIC(D3DDECLUSAGE_COLOR, 0)) & RED_GREEN_BLUE;
}

/* Whether the material shows that the program wants no light. An emissive material colours things without lights or
 * normals, and a black one draws shadows. The default material is black too, but is told apart by its alpha of 0. */
static bool needs_no_light(const D3d9State *state) {
    bool emits = !is_black(state->material.Emissive) || state->render[D3DRS_EMISSIVEMATERIALSOURCE] != D3DMCS_MATERIAL;
    return emits || (is_black(state->material.Diffuse) && state->material.Diffuse.a > 0);
}

static void check_lighting(const D3d9State *state, Inspector *inspector, const InspectedDraw *subject) {
    /* A program that adds its lights in later passes starts with an unlit pass, so one draw with a light rules out
     * MISTAKE_NO_LIGHTS. */
    if (state->active_light_count) inspect_excuse(inspector, MISTAKE_NO_LIGHTS, NULL);

    bool lacks_light = !state->active_light_count && !(state->render[D3DRS_AMBIENT] & 0xffffff);
    bool lacks_normals = state->active_light_count && !state->declaration->usages[D3DDECLUSAGE_NORMAL];
    if ((!lacks_light && !lacks_normals) || needs_no_light(state) || !shows_lit_color(state, subject)) return;

    if (lacks_light)
        inspect_suspect(inspector, MISTAKE_NO_LIGHTS, NULL,
                        "D3DRS_LIGHTING = TRUE, but no light is enabled and D3DRS_AMBIENT is 0, so all is black");
    else
        inspect_found(inspector, MISTAKE_NO_NORMALS,
                      "D3DRS_LIGHTING = TRUE, but the vertices have no normals, so the lights don't reach them");
}

static void check_transform(const D3d9State *state, Inspector *inspector, D3DTRANSFORMSTATETYPE type,
                            const char *name) {
    InspectMatrix matrix;
    memcpy(&matrix, &state->transforms[type], sizeof matrix);
    MatrixShape shape = matrix_shape(&matrix);

    /* In the world or view matrix, what looks like a transposed projection may be an inverse projection, used on
     * purpose. */
    if (shape == MATRIX_TRANSPOSED_AFFINE || (shape == MATRIX_TRANSPOSED_PERSPECTIVE && type == D3DTS_PROJECTION))
        inspect_found(inspector, MISTAKE_TRANSPOSED_TRANSFORM, "the %s matrix is transposed: %s", name,
                      matrix_describe_shape(shape));
}

static void check_fixed_function(const D3d9State *state, Inspector *inspector, const InspectedDraw *subject) {
    /* Look for D3DFVF_XYZRHW | D3DFVF_XYZ, which equals D3DFVF_XYZB1. That code alone is no evidence: skinned meshes
     * have it, and turn blending off for parts that follow one bone. */
    const D3d9Declaration *declaration = state->declaration;
    if ((declaration->fvf & D3DFVF_POSITION_MASK) == D3DFVF_XYZB1 && !declaration->usages[D3DDECLUSAGE_NORMAL] &&
        state->render[D3DRS_VERTEXBLEND] == D3DVBF_DISABLE &&
        inspect_has_pixel_positions(subject, USAGE_SEMANTIC(D3DDECLUSAGE_POSITION, 0)))
        inspect_found(inspector, MISTAKE_RHW_WITH_XYZ,
                      "D3DFVF_XYZRHW | D3DFVF_XYZ has the bits of D3DFVF_XYZB1, so the vertices are transformed");

    check_transform(state, inspector, D3DTS_WORLD, "D3DTS_WORLD");
    check_transform(state, inspector, D3DTS_VIEW, "D3DTS_VIEW");
    check_transform(state, inspector, D3DTS_PROJECTION, "D3DTS_PROJECTION");
    if (state->render[D3DRS_LIGHTING]) check_lighting(state, inspector, subject);
}

static void check_pretransformed(const D3d9State *state, Inspector *inspector) {
    /* Normals on pre-transformed vertices are fine if there is a pixel shader, which can do the lighting itself. */
    if (state->declaration->usages[D3DDECLUSAGE_NORMAL] && !state->pixel_shader)
        inspect_found(inspector, MISTAKE_RHW_WITH_NORMAL,
                      "the vertices are pre-transformed and have normals, but are never lit");

    /* A bound vertex shader is only a suspected mistake: if the shader runs for other draws, the program has merely
     * left it bound. */
    if (state->vertex_shader)
        inspect_suspect(inspector, MISTAKE_RHW_WITH_SHADER, state->vertex_shader,
                        "the vertices are pre-transformed, so the vertex shader does not run");
}

/* Checks for a depth test without a depth buffer. Full-screen passes often unbind the buffer and leave the test on, so
 * only a program that never draws with one is reported. */
static void check_depth_buffer(const D3d9State *state, Inspector *inspector) {
    if (state->depth)
        inspect_excuse(inspector, MISTAKE_NO_DEPTH_BUFFER, NULL);
    else if (state->render[D3DRS_ZENABLE] && state->render[D3DRS_ZFUNC] != D3DCMP_ALWAYS)
        inspect_suspect(inspector, MISTAKE_NO_DEPTH_BUFFER, NULL,
                        "D3DRS_ZENABLE is on with no depth buffer, so z has no effect and what is drawn later wins");
}

void draw_check(void *device, Inspector *inspector, const InspectedDraw *subject) {
    const D3d9State *state = &((const D3d9Device *)device)->state;
    check_depth_buffer(state, inspector);
    if (state->declaration->pretransformed)
        check_pretransformed(state, inspector);
    else if (state->vertex_shader)
        inspect_excuse(inspector, MISTAKE_RHW_WITH_SHADER, state->vertex_shader);
    else
        check_fixed_function(state, inspector, subject);
}
