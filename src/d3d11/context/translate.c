/* Translates a context's bindings into the renderer's RenderState, redoing only the groups that have changed. Of a
 * stage's slots, only those that its shader declares are translated. */
#include "bytecode/dxbc/lower/lower.h"
#include "d3d11/context/context.h"

static const StateDesc *desc_of(const D3d11StateObject *object, StateKind kind) {
    return object ? &object->desc : &d3d11_default_states[kind];
}

static RenderView texture_of(const D3d11Device *device, D3d11View *view) {
    return d3d11_unless_foreign(device, view) ? d3d11_view_texture(view) : (RenderView){0};
}

static RenderBuffer *buffer_of(const D3d11Device *device, D3d11Resource *buffer) {
    return d3d11_unless_foreign(device, buffer) ? buffer->buffer : NULL;
}

static void translate_constants(D3d11Device *device, IrStage stage, const D3d11Shader *shader) {
    const StageBindings *state = &device->state->stages[stage];
    RenderConstants *constants = device->render.bindings[stage].constants;
    FOR_EACH_BIT (slot, shader->constant_slots) {
        D3d11Resource *buffer = d3d11_unless_foreign(device, state->constants.buffers[slot]);
        uint32_t total = buffer ? buffer->desc.width / CONSTANT_BYTES : 0, first = state->constants.first[slot];
        constants[slot] = (RenderConstants){0};
        if (first >= total) continue;

        constants[slot] = (RenderConstants){buffer->constants + first * CONSTANT_BYTES,
                                            4 * MIN(total - first, state->constants.count[slot])};
        buffer->constant_dirty |= RENDER_DIRTY_CONSTANTS << stage;
    }
    constants[DXBC_TABLE_BUFFER] = shader->table;
    device->render.dirty |= RENDER_DIRTY_CONSTANTS << stage;
}

static void translate_textures(D3d11Device *device, IrStage stage, const D3d11Shader *shader) {
    const StageBindings *state = &device->state->stages[stage];
    RenderBindings *bindings = &device->render.bindings[stage];
    FOR_EACH_BIT (slot, shader->sampler_slots) {
        const D3d11StateObject *object = state->samplers[slot];
        bindings->samplers[slot] =
            object ? object->sampler : d3d11_render_sampler(&d3d11_default_states[STATE_SAMPLER].sampler);
    }

    for (uint32_t first = 0; first < RENDER_MAX_TEXTURES; first += 32)
        FOR_EACH_BIT (bit, shader->resource_slots[first / 32])
            bindings->textures[first + bit] = texture_of(device, state->resources[first + bit]);
    device->render.dirty |= RENDER_DIRTY_TEXTURES << stage;
}

static bool has_uavs(const D3d11Shader *shader) { return shader->uav_slots[0] | shader->uav_slots[1]; }

/* All stages but the compute stage share the output merger's UAVs. */
static void translate_uavs(D3d11Device *device, IrStage stage, const D3d11Shader *shader) {
    D3d11View *const *views = stage == IR_COMPUTE ? device->state->compute_uavs : device->state->outputs.uavs;
    for (uint32_t first = 0; first < RENDER_MAX_UAVS; first += 32)
        FOR_EACH_BIT (bit, shader->uav_slots[first / 32])
            device->render.bindings[stage].uavs[first + bit] = texture_of(device, views[first + bit]);
    device->render.dirty |= RENDER_DIRTY_TEXTURES << stage;
}

static void translate_shader(D3d11Device *device, IrStage stage, const D3d11Shader *shader) {
    RenderState *render = &device->render;
    *command_shader_slot(render, stage) = shader ? shader->render : NULL;
    if (stage == IR_GEOMETRY)
        render->stages.stream_output = shader && shader->streams_out ? &shader->stream_output : NULL;
    render->dirty |= RENDER_DIRTY_PIPELINE;
}

static void translate_stages(D3d11Device *device, uint64_t changed) {
    /* These masks have a bit for each stage. A new shader may read other slots, so its stage's constants and views
     * are translated again too. */
    uint32_t shaders = changed >> GROUP_SHADER, constants = shaders | changed >> GROUP_CONSTANTS;
    uint32_t textures = shaders | changed >> GROUP_SAMPLERS | changed >> GROUP_RESOURCES;
    uint32_t uavs = shaders | (changed & GROUP_BIT(GROUP_OUTPUTS) ? low_bits(IR_COMPUTE) : 0) |
                    (changed & GROUP_BIT(GROUP_COMPUTE_UAVS) ? 1 << IR_COMPUTE : 0);
    FOR_EACH_BIT (stage, (constants | textures | uavs) & low_bits(RENDER_ALL_STAGES)) {
        const D3d11Shader *shader = d3d11_unless_foreign(device, device->state->stages[stage].shader);
        if (shaders >> stage & 1) translate_shader(device, stage, shader);
        if (shader && constants >> stage & 1) translate_constants(device, stage, shader);
        if (shader && textures >> stage & 1) translate_textures(device, stage, shader);
        if (shader && uavs >> stage & 1 && has_uavs(shader)) translate_uavs(device, stage, shader);
    }
}

static void translate_layout(D3d11Device *device) {
    static const D3d11InputLayout empty;
    const D3d11InputLayout *layout = device->state->layout ? device->state->layout : &empty;
    memcpy(device->render.pipeline.elements, layout->elements, sizeof layout->elements);
    device->render.pipeline.element_count = layout->element_count;
    device->render.dirty |= RENDER_DIRTY_PIPELINE;
}

static void translate_streams(D3d11Device *device) {
    const D3d11State *state = device->state;
    uint32_t unbound = 0;
    for (uint32_t i = 0; state->layout && i < state->layout->stream_count; i++) {
        uint32_t slot = state->layout->streams[i].slot;
        device->render.streams[i] = (RenderStream){.buffer = buffer_of(device, state->vertices.buffers[slot]),
                                                   .offset = state->vertices.offsets[slot],
                                                   .stride = state->vertices.strides[slot],
                                                   .instance_step = state->layout->streams[i].instance_step};
        unbound |= (uint32_t)!device->render.streams[i].buffer << i;
    }

    if (unbound != device->render.pipeline.unbound_streams) device->render.dirty |= RENDER_DIRTY_PIPELINE;
    device->render.pipeline.unbound_streams = unbound;
}

static void translate_rasterizer(D3d11Device *device) {
    const D3D11_RASTERIZER_DESC2 *desc = &desc_of(device->state->rasterizer, STATE_RASTERIZER)->rasterizer;
    RenderRasterState *raster = &device->render.raster;
    raster->points_by_sample = raster->multisample = raster->biases_only_triangles = raster->masks_single_sample = true;
    raster->fill = desc->FillMode;
    raster->cull = desc->CullMode - D3D11_CULL_NONE;
    raster->front_is_counterclockwise = desc->FrontCounterClockwise;
    raster->depth_bias_steps = desc->DepthBias;
    raster->depth_bias_clamp = desc->DepthBiasClamp;
    raster->slope_bias = desc->SlopeScaledDepthBias;
    raster->clips_depth = desc->DepthClipEnable;
    raster->has_scissor = desc->ScissorEnable;
    raster->wide_lines = desc->MultisampleEnable;
    raster->unclamped_input_depth = true;
    device->render.dirty |= RENDER_DIRTY_RASTER;

    RenderPipelineState *pipeline = &device->render.pipeline;
    bool antialiases_lines = desc->AntialiasedLineEnable && !desc->MultisampleEnable;
    if (pipeline->antialiases_lines != antialiases_lines || pipeline->forced_samples != desc->ForcedSampleCount)
        device->render.dirty |= RENDER_DIRTY_PIPELINE;
    pipeline->antialiases_lines = antialiases_lines;
    pipeline->forced_samples = (uint8_t)desc->ForcedSampleCount;
}

static void translate_viewports(D3d11Device *device) {
    RenderState *render = &device->render;
    _Static_assert(sizeof(RenderViewport) == sizeof(D3D11_VIEWPORT) && sizeof(RenderRect) == sizeof(D3D11_RECT), "");
    memcpy(render->stages.viewports, device->state->area.viewports, sizeof render->stages.viewports);
    memcpy(render->stages.scissors, device->state->area.scissors, sizeof render->stages.scissors);

    /* Below feature level 11_0, viewports are truncated to whole pixels. */
    for (UINT i = 0; device->level < D3D_FEATURE_LEVEL_11_0 && i < device->state->area.viewport_count; i++) {
        RenderViewport *viewport = &render->stages.viewports[i];
        viewport->x = (float)(int)viewport->x;
        viewport->y = (float)(int)viewport->y;
        viewport->width = (float)(int)viewport->width;
        viewport->height = (float)(int)viewport->height;
    }

    render->raster.viewport = render->stages.viewports[0];
    render->raster.scissor = render->stages.scissors[0];
    render->dirty |= RENDER_DIRTY_RASTER;
}

static RenderBlend blend_for(const D3d11View *target, const D3D11_RENDER_TARGET_BLEND_DESC1 *desc) {
    RenderBlend blend = {.write_mask = desc->RenderTargetWriteMask, .srgb = target->texture.srgb};
    if (desc->LogicOpEnable) blend.logic_op = (uint8_t)(RENDER_LOGIC_CLEAR + desc->LogicOp);
    if (!desc->BlendEnable || format_is_integer(target->texture.format)) return blend;
    blend.color = (RenderEquation){desc->SrcBlend, desc->DestBlend, desc->BlendOp};
    blend.alpha = (RenderEquation){desc->SrcBlendAlpha, desc->DestBlendAlpha, desc->BlendOpAlpha};
    return blend;
}

static void translate_blend(D3d11Device *device) {
    const D3d11State *state = device->state;
    const D3D11_BLEND_DESC1 *desc = &desc_of(state->blend.object, STATE_BLEND)->blend;
    RenderState *render = &device->render;

    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++) {
        const D3d11View *target = state->outputs.colors[i];
        render->pipeline.blend[i] = target ? blend_for(target, &desc->RenderTarget[i]) : (RenderBlend){0};
    }

    render->pipeline.alpha_to_coverage = desc->AlphaToCoverageEnable;
    render->pipeline.extrapolates = render->pipeline.blends_specials = true;

    /* The sample mask does not apply when only UAVs are drawn to. */
    bool has_uav = false;
    const D3d11View *attachment = NULL;
    for (uint32_t i = 0; i < OUTPUT_SLOTS && !attachment && !has_uav; i++) {
        if (i <= DEPTH_SLOT)
            attachment = state->outputs.all[i];
        else
            has_uav = state->outputs.all[i];
    }
    render->raster.masked_samples = has_uav ? 0 : ~state->blend.sample_mask & low_bits(RENDER_MAX_SAMPLES);
    render->pipeline.centers_samples =
        attachment && attachment->resource->desc.samples.Quality == (UINT)D3D11_CENTER_MULTISAMPLE_PATTERN;
    memcpy(render->raster.blend_color, state->blend.factor, sizeof state->blend.factor);
    render->dirty |= RENDER_DIRTY_PIPELINE | RENDER_DIRTY_RASTER;
}

static RenderStencilFace stencil_face(const D3D11_DEPTH_STENCILOP_DESC *face, bool is_on) {
    return is_on ? (RenderStencilFace){face->StencilFunc, face->StencilFailOp, face->StencilDepthFailOp,
                                       face->StencilPassOp}
                 : (RenderStencilFace){0};
}

static void translate_depth(D3d11Device *device) {
    const D3d11State *state = device->state;
    const D3D11_DEPTH_STENCIL_DESC *desc = &desc_of(state->depth.object, STATE_DEPTH)->depth;
    uint32_t writable = state->outputs.depth ? state->outputs.depth->aspects : 0;
    RenderRasterState *raster = &device->render.raster;
    raster->depth_compare = desc->DepthEnable ? desc->DepthFunc : 0;
    raster->writes_depth = desc->DepthWriteMask && writable & ASPECT_MAIN;
    raster->stencil[0] = stencil_face(&desc->FrontFace, desc->StencilEnable);
    raster->stencil[1] = stencil_face(&desc->BackFace, desc->StencilEnable);
    raster->needs_pixel_shader = !desc->DepthEnable && !desc->StencilEnable;
    raster->stencil_reference = (uint8_t)state->depth.reference;
    raster->stencil_read_mask = desc->StencilReadMask;
    raster->stencil_write_mask = writable & ASPECT_STENCIL ? desc->StencilWriteMask : 0;
    device->render.dirty |= RENDER_DIRTY_RASTER;
}

void d3d11_describe_targets(const D3d11Device *device, const OutputMergerBindings *outputs, RenderTargets *targets) {
    memset(targets, 0, sizeof *targets);
    for (uint32_t i = 0; i <= DEPTH_SLOT; i++) {
        const D3d11View *view = d3d11_unless_foreign(device, outputs->all[i]);
        if (!view) continue;

        if (i == DEPTH_SLOT)
            targets->depth = d3d11_view_surface(view);
        else
            targets->colors[i] = d3d11_view_surface(view);
        targets->formats[i] = view->texture.format;
        targets->depth_is_fixed = i == DEPTH_SLOT && !(view->aspects & ASPECT_MAIN);
        targets->layers = targets->layers ? MIN(targets->layers, view->texture.layer_count) : view->texture.layer_count;
    }
}

/* Returns how far a viewport reaches along one axis, in pixels. With no render target or depth buffer bound, that is
 * the size of the area drawn to. */
static uint32_t viewport_extent(float start, float size) {
    return (uint32_t)CLAMP(start + size + 1, 1, RENDER_MAX_SIZE);
}

static void translate_targets(D3d11Device *device) {
    const D3d11State *state = device->state;
    RenderTargets targets;
    d3d11_describe_targets(device, &state->outputs, &targets);
    for (UINT i = 0; !targets.layers && i < state->area.viewport_count; i++) {
        const D3D11_VIEWPORT *viewport = &state->area.viewports[i];
        targets.width = MAX(targets.width, viewport_extent(viewport->TopLeftX, viewport->Width));
        targets.height = MAX(targets.height, viewport_extent(viewport->TopLeftY, viewport->Height));
    }

    if (memcmp(&targets, &device->render.targets, sizeof targets) != 0) device->render.dirty |= RENDER_DIRTY_TARGETS;
    memcpy(&device->render.targets, &targets, sizeof targets);
}

void d3d11_translate_state(D3d11Device *device) {
    uint64_t changed = device->changed;
    device->changed = 0;
    translate_stages(device, changed);
    if (changed & GROUP_BIT(GROUP_LAYOUT)) translate_layout(device);
    if (changed & (GROUP_BIT(GROUP_LAYOUT) | GROUP_BIT(GROUP_VERTICES))) translate_streams(device);

    /* Most draws change only shaders, their resources and vertex data, whose groups precede GROUP_STREAM_OUTPUTS. */
    if (changed < GROUP_BIT(GROUP_STREAM_OUTPUTS)) return;
    for (uint32_t i = 0; changed & GROUP_BIT(GROUP_STREAM_OUTPUTS) && i < RENDER_MAX_OUTPUT_BUFFERS; i++)
        device->render.stages.output_buffers[i] = buffer_of(device, device->state->stream_outputs[i]);
    if (changed & GROUP_BIT(GROUP_RASTERIZER)) translate_rasterizer(device);
    if (changed & GROUP_BIT(GROUP_VIEWPORTS)) translate_viewports(device);
    if (changed & (GROUP_BIT(GROUP_OUTPUTS) | GROUP_BIT(GROUP_VIEWPORTS))) translate_targets(device);
    if (changed & (GROUP_BIT(GROUP_OUTPUTS) | GROUP_BIT(GROUP_BLEND))) translate_blend(device);
    if (changed & (GROUP_BIT(GROUP_OUTPUTS) | GROUP_BIT(GROUP_DEPTH))) translate_depth(device);
}
