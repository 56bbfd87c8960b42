/* Translates the state that needs no shader code: rasterizer, depth and stencil, blending, interpolation, and vertex
 * elements. */
#include "d3d9/draw/internal.h"
#include <assert.h>

static bool is_multisampled(const D3d9State *state) { return state->colors[0] && state->colors[0]->multisample; }

bool draw_alpha_becomes_coverage(const D3d9State *state) {
    return state->render[D3DRS_ADAPTIVETESS_Y] == FOURCC_ATOC && state->render[D3DRS_ALPHATESTENABLE] &&
           is_multisampled(state);
}

/* Translates one face's stencil states. `states` points to four consecutive render states: the fail, depth-fail and
 * pass operations, and the comparison. */
static RenderStencilFace stencil_face(const DWORD *states) {
    return (RenderStencilFace){
        .fail = valid_or(states[0], RENDER_DECREMENT, RENDER_KEEP),
        .depth_fail = valid_or(states[1], RENDER_DECREMENT, RENDER_KEEP),
        .pass = valid_or(states[2], RENDER_DECREMENT, RENDER_KEEP),
        .compare = valid_or(states[3], RENDER_ALWAYS, RENDER_ALWAYS),
    };
}

static void set_depth_and_stencil(const D3d9State *state, RenderRasterState *raster) {
    const DWORD *render = state->render;
    if (state->depth && render[D3DRS_ZENABLE]) {
        raster->depth_compare = valid_or(render[D3DRS_ZFUNC], RENDER_ALWAYS, RENDER_ALWAYS);
        raster->writes_depth = render[D3DRS_ZWRITEENABLE];
    }

    raster->clips_depth = raster->depth_compare || !state->declaration->pretransformed;
    raster->depth_bias = render_state_float(state, D3DRS_DEPTHBIAS);
    raster->slope_bias = render_state_float(state, D3DRS_SLOPESCALEDEPTHBIAS);

    uint8_t max_stencil = state->depth ? state->depth->format->max_stencil : 0;
    if (!render[D3DRS_STENCILENABLE] || !max_stencil) return;
    raster->stencil[0] = stencil_face(&render[D3DRS_STENCILFAIL]);
    raster->stencil[1] =
        render[D3DRS_TWOSIDEDSTENCILMODE] ? stencil_face(&render[D3DRS_CCW_STENCILFAIL]) : raster->stencil[0];
    raster->stencil_reference = render[D3DRS_STENCILREF];
    raster->stencil_read_mask = render[D3DRS_STENCILMASK] & max_stencil;
    raster->stencil_write_mask = render[D3DRS_STENCILWRITEMASK] & max_stencil;
    raster->absent_stencil_bits = (uint8_t)~max_stencil;
}

/* Returns a point size render state, clamped to at most 256. A size of 0 becomes a tiny one, since Direct3D draws
 * nothing for 0, and the renderer would take it as 1. */
static float point_size(const D3d9State *state, D3DRENDERSTATETYPE which) {
    float size = render_state_float(state, which);
    return size > 0x1p-20f ? MIN(size, 256.0f) : 0x1p-20f;
}

static void update_raster(const D3d9State *state, RenderRasterState *raster) {
    const DWORD *render = state->render;
    D3DVIEWPORT9 view = state->viewport;
    RECT scissor = state->scissor;

    /* Skies are drawn with a depth range from 1 to 1. SetViewport has widened that, but it must not pass the far plane.
     */
    if (view.MaxZ == view.MinZ + LEAST_DEPTH_RANGE) view.MaxZ = MIN(view.MaxZ, MAX(view.MinZ, 1));
    *raster = (RenderRasterState){
        .viewport = {(float)view.X, (float)view.Y, (float)view.Width, (float)view.Height, view.MinZ, view.MaxZ},
        .scissor = {scissor.left, scissor.top, scissor.right, scissor.bottom},
        .has_scissor = render[D3DRS_SCISSORTESTENABLE],
        .cull = render[D3DRS_CULLMODE] == D3DCULL_CW    ? RENDER_CULL_FRONT
                : render[D3DRS_CULLMODE] == D3DCULL_CCW ? RENDER_CULL_BACK
                                                        : RENDER_CULL_NONE,
        .fill = valid_or(render[D3DRS_FILLMODE], RENDER_FILL_SOLID, RENDER_FILL_SOLID),
        .last_pixel = render[D3DRS_LASTPIXEL],
        .multisample = render[D3DRS_MULTISAMPLEANTIALIAS],
        .point_size = point_size(state, D3DRS_POINTSIZE),
        .min_point_size = point_size(state, D3DRS_POINTSIZE_MIN),
        .max_point_size = point_size(state, D3DRS_POINTSIZE_MAX),
    };

    if (state->colors[0] && state->colors[0]->multisample > D3DMULTISAMPLE_NONMASKABLE)
        raster->masked_samples = (uint8_t)~render[D3DRS_MULTISAMPLEMASK];
    set_depth_and_stencil(state, raster);
    unpack_color(render[D3DRS_BLENDFACTOR], raster->blend_color);
}

static uint8_t blend_factor(DWORD value, uint8_t otherwise) {
    if (value == D3DBLEND_BOTHSRCALPHA) return RENDER_SOURCE_ALPHA;
    if (value == D3DBLEND_BOTHINVSRCALPHA) return RENDER_INVERSE_SOURCE_ALPHA;
    return valid_or(value, RENDER_INVERSE_SECOND_COLOR, otherwise);
}

static RenderEquation blend_equation(DWORD source, DWORD target, DWORD op) {
    if (source == D3DBLEND_BOTHSRCALPHA) target = D3DBLEND_INVSRCALPHA;
    if (source == D3DBLEND_BOTHINVSRCALPHA) target = D3DBLEND_SRCALPHA;
    RenderEquation equation = {blend_factor(source, RENDER_ONE), blend_factor(target, RENDER_ZERO),
                               valid_or(op, RENDER_MAX, RENDER_ADD)};

    if (equation.op >= RENDER_MIN) equation.source = equation.target = RENDER_ONE;
    bool replaces = equation.source == RENDER_ONE && equation.target == RENDER_ZERO && equation.op == RENDER_ADD;
    return replaces ? (RenderEquation){0} : equation;
}

static void update_blend(const D3d9State *state, const D3d9Variant *variant, RenderPipelineState *pipeline) {
    const DWORD *render = state->render;
    RenderBlend common = {0};
    if (render[D3DRS_ALPHABLENDENABLE]) {
        common.color = common.alpha =
            blend_equation(render[D3DRS_SRCBLEND], render[D3DRS_DESTBLEND], render[D3DRS_BLENDOP]);
        if (render[D3DRS_SEPARATEALPHABLENDENABLE])
            common.alpha =
                blend_equation(render[D3DRS_SRCBLENDALPHA], render[D3DRS_DESTBLENDALPHA], render[D3DRS_BLENDOPALPHA]);
    }

    for (uint32_t target = 0; target < STATE_TARGETS; target++) {
        const D3d9Surface *surface = state->colors[target];
        uint32_t mask = render[target ? D3DRS_COLORWRITEENABLE1 + target - 1 : D3DRS_COLORWRITEENABLE] & 0xf;
        RenderBlend *blend = &pipeline->blend[target];
        *blend = (RenderBlend){0};
        if (!surface || !mask || !(variant->targets >> target & 1)) continue;
        *blend = common;
        blend->write_mask = mask;
        blend->srgb = render[D3DRS_SRGBWRITEENABLE] && surface->format->traits & TRAIT_SRGB;
    }

    pipeline->alpha_to_coverage =
        draw_alpha_becomes_coverage(state) || (state->alpha_to_coverage && is_multisampled(state));
}

static void update_interpolation(const D3d9State *state, const D3d9Variant *variant, RenderPipelineState *pipeline) {
    const DWORD *render = state->render;
    pipeline->flat_inputs = render[D3DRS_SHADEMODE] == D3DSHADE_FLAT ? variant->color_inputs : 0;
    pipeline->sprite_inputs = render[D3DRS_POINTSPRITEENABLE] ? variant->coordinate_inputs : 0;
    memset(pipeline->wrapped_components, 0, sizeof pipeline->wrapped_components);
    FOR_EACH_BIT (slot, variant->coordinate_inputs) {
        uint32_t index = variant->coordinate_indices[slot];
        pipeline->wrapped_components[slot] = render[index < 8 ? D3DRS_WRAP0 + index : D3DRS_WRAP8 + index - 8] & 0xf;
    }
}

/* Copies into the pipeline state only the vertex elements that the variant reads, so that declarations that differ in
 * other elements share a pipeline. */
static void update_elements(const D3d9Declaration *declaration, const D3d9Variant *variant,
                            RenderPipelineState *pipeline) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < declaration->count && count < IR_MAX_SLOTS; i++) {
        RenderElement element = declaration->render_elements[i];
        uint32_t usage = (element.semantic >> 8) - IR_FIRST_USAGE, index = element.semantic & 0xff;
        if (usage < USAGE_COUNT && index < 16 && variant->usages[usage] >> index & 1)
            pipeline->elements[count++] = element;
    }

    for (uint32_t i = count; i < pipeline->element_count; i++) pipeline->elements[i] = (RenderElement){0};
    pipeline->element_count = count;
    pipeline->pretransformed = declaration->pretransformed;
}

/* Gives the renderer the targets, less the odd ones that draws do not write to. Games draw shadow maps with a masked
 * target of one pixel, and leave small targets bound from earlier passes. Neither may limit the area drawn. */
static void update_targets(const D3d9State *state, RenderState *render) {
    RenderTargets targets = state->targets;
    FOR_EACH_BIT (i, state->odd_targets)
        if (!render->pipeline.blend[i].write_mask) targets.colors[i] = (RenderSurface){0};
    render->targets = targets;
    render->dirty |= RENDER_DIRTY_TARGETS;
}

void draw_update_output(D3d9DrawPath *draw, uint64_t dirty) {
    const D3d9State *state = &draw->device->state;
    RenderState *render = &draw->render;
    assert(draw->variants[IR_VERTEX] && draw->variants[IR_PIXEL]);

    bool changes_space =
        dirty & DIRTY_DECLARATION && render->pipeline.pretransformed != state->declaration->pretransformed;
    if (changes_space || dirty & (DIRTY_RASTER | DIRTY_VIEWPORT | DIRTY_SCISSOR | DIRTY_TARGETS)) {
        update_raster(state, &render->raster);
        render->dirty |= RENDER_DIRTY_RASTER;
    }

    const uint64_t blend = DIRTY_BLEND | DIRTY_TARGETS | DIRTY_PIXEL_VARIANT,
                   interpolation = DIRTY_INTERPOLATION | DIRTY_PIXEL_VARIANT;
    const uint64_t elements = DIRTY_DECLARATION | DIRTY_VERTEX_VARIANT;
    if (!(dirty & (blend | interpolation | elements))) return;

    if (dirty & blend) update_blend(state, draw->variants[IR_PIXEL], &render->pipeline);
    if (dirty & (state->odd_targets ? blend : DIRTY_TARGETS)) update_targets(state, render);
    if (dirty & interpolation) update_interpolation(state, draw->variants[IR_PIXEL], &render->pipeline);
    if (dirty & elements) update_elements(state->declaration, draw->variants[IR_VERTEX], &render->pipeline);

    for (uint32_t stage = 0; stage < RENDER_STAGES; stage++)
        render->pipeline.shaders[stage] = draw->variants[stage]->shader;
    render->pipeline.clip_distances = draw->vertex_key.clip_planes;
    render->dirty |= RENDER_DIRTY_PIPELINE;
}
