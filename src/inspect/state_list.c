/* Lists a draw's state for the frame debugger. */
#include "inspect/state_list.h"
#include "inspect/state_writer.h"
#include <stdio.h>

/* A state that Direct3D 9 has, but not Direct3D 8. */
static const char *from_9(const StateWriter *writer, const char *name) { return writer->version == 8 ? NULL : name; }
static const char *from_11(const StateWriter *writer, const char *name) { return writer->version == 10 ? NULL : name; }

static void add_color(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, const float color[4]) {
    names_add_printed(writer, in_d3d9, in_d3d11, "(%g, %g, %g, %g)", color[0], color[1], color[2], color[3]);
}

static void list_topology(const StateWriter *writer, RenderTopology topology) {
    static const char *const names[] = {[RENDER_POINTS] = "POINTLIST",
                                        "LINELIST",
                                        "LINESTRIP",
                                        "TRIANGLELIST",
                                        "TRIANGLESTRIP",
                                        "TRIANGLEFAN",
                                        [RENDER_LINES_ADJACENT] = "LINELIST_ADJ",
                                        "LINESTRIP_ADJ",
                                        "TRIANGLELIST_ADJ",
                                        "TRIANGLESTRIP_ADJ"};
    const char *name = topology < COUNT_OF(names) && names[topology] ? names[topology] : "UNDEFINED";
    names_add_printed(writer, "PrimitiveType", NULL, "D3DPT_%s", name);
    if (topology > RENDER_PATCHES)
        names_add_printed(writer, NULL, "Topology", "D3D11_PRIMITIVE_TOPOLOGY_%u_CONTROL_POINT_PATCHLIST",
                          topology - RENDER_PATCHES);
    else
        names_add_printed(writer, NULL, "Topology", "D3D%u_PRIMITIVE_TOPOLOGY_%s", writer->version, name);
}

static void list_arguments(StateWriter writer, const Command *command) {
    const RenderDraw *draw = &command->draw;
    writer.group = "Draw";
    writer.prefix = "";
    list_topology(&writer, draw->topology);
    if (command->indirect.buffer) {
        names_add_printed(&writer, NULL, "AlignedByteOffsetForArgs", "%u", command->indirect.offset);
        return;
    }

    bool is_indexed = draw->index_size;
    if (draw->topology <= RENDER_TRIANGLE_FAN)
        names_add_printed(&writer, "PrimitiveCount", NULL, "%u", subject_count_primitives(draw));
    names_add_printed(&writer, NULL, is_indexed ? "IndexCount" : "VertexCount", "%u", draw->count);
    names_add_printed(&writer, is_indexed ? "StartIndex" : "StartVertex",
                      is_indexed ? "StartIndexLocation" : "StartVertexLocation", "%u", draw->first);
    if (is_indexed) names_add_printed(&writer, "BaseVertexIndex", "BaseVertexLocation", "%d", draw->base_vertex);
    if (draw->instances > 1) names_add_printed(&writer, "Instances", "InstanceCount", "%u", draw->instances);
    if (draw->first_instance) names_add_printed(&writer, NULL, "StartInstanceLocation", "%u", draw->first_instance);
}

static void list_viewport(StateWriter writer, uint32_t index, RenderViewport viewport, const Rect *scissor) {
    char group[32];
    snprintf(group, sizeof group, index ? "Viewport %u" : "Viewport", index);
    writer.group = group;
    writer.prefix = "";
    names_add_printed(&writer, "X", "TopLeftX", "%g", viewport.x);
    names_add_printed(&writer, "Y", "TopLeftY", "%g", viewport.y);
    names_add_printed(&writer, "Width", "Width", "%g", viewport.width);
    names_add_printed(&writer, "Height", "Height", "%g", viewport.height);
    names_add_printed(&writer, "MinZ", "MinDepth", "%g", viewport.min_depth);
    names_add_printed(&writer, "MaxZ", "MaxDepth", "%g", viewport.max_depth);
    if (scissor)
        names_add_printed(&writer, "ScissorRect", "ScissorRect", "left %d, top %d, right %d, bottom %d", scissor->left,
                          scissor->top, scissor->right, scissor->bottom);
}

static void list_rasterizer(StateWriter writer, const RenderState *state, RenderTopology topology) {
    const RenderRasterState *raster = &state->raster;
    writer.group = "Rasterizer";
    names_add_enum(&writer, "FILLMODE", "FillMode", NAMES_OF_FILLS, raster->fill);
    names_add_cull(&writer, raster);
    names_add_printed(&writer, from_9(&writer, "DEPTHBIAS"), NULL, "%g", raster->depth_bias);
    names_add_printed(&writer, NULL, "DepthBias", "%d", raster->depth_bias_steps);
    names_add_printed(&writer, NULL, "DepthBiasClamp", "%g", raster->depth_bias_clamp);
    names_add_printed(&writer, from_9(&writer, "SLOPESCALEDEPTHBIAS"), "SlopeScaledDepthBias", "%g",
                      raster->slope_bias);
    names_add_flag(&writer, NULL, "DepthClipEnable", raster->clips_depth);
    names_add_flag(&writer, from_9(&writer, "SCISSORTESTENABLE"), "ScissorEnable", raster->has_scissor);
    names_add_flag(&writer, "MULTISAMPLEANTIALIAS", NULL, raster->multisample);
    names_add_flag(&writer, NULL, "MultisampleEnable", raster->wide_lines);
    names_add_flag(&writer, NULL, "AntialiasedLineEnable", state->pipeline.antialiases_lines);
    names_add_printed(&writer, NULL, from_11(&writer, "ForcedSampleCount"), "%u", state->pipeline.forced_samples);
    names_add_printed(&writer, "CLIPPLANEENABLE", NULL, "0x%x", state->pipeline.clip_distances);
    names_add_flag(&writer, "LASTPIXEL", NULL, raster->last_pixel);
    if (topology != RENDER_POINTS && raster->fill != RENDER_FILL_POINTS) return;

    names_add_printed(&writer, "POINTSIZE", NULL, "%g", raster->point_size);
    names_add_printed(&writer, "POINTSIZE_MIN", NULL, "%g", raster->min_point_size);
    names_add_printed(&writer, "POINTSIZE_MAX", NULL, "%g", raster->max_point_size);
}

static void list_face(StateWriter writer, const RenderStencilFace *face, bool is_back) {
    writer.prefix = writes_d3d9(&writer) ? is_back ? "D3DRS_CCW_" : "D3DRS_" : is_back ? "BackFace." : "FrontFace.";
    names_add_enum(&writer, "STENCILFUNC", "StencilFunc", NAMES_OF_COMPARISONS, face->compare);
    names_add_enum(&writer, "STENCILFAIL", "StencilFailOp", NAMES_OF_STENCIL_OPS, face->fail);
    names_add_enum(&writer, "STENCILZFAIL", "StencilDepthFailOp", NAMES_OF_STENCIL_OPS, face->depth_fail);
    names_add_enum(&writer, "STENCILPASS", "StencilPassOp", NAMES_OF_STENCIL_OPS, face->pass);
}

static void list_depth_and_stencil(StateWriter writer, const RenderRasterState *raster) {
    writer.group = "Depth and stencil";
    names_add_flag(&writer, "ZENABLE", "DepthEnable", raster->depth_compare);
    if (raster->depth_compare) {
        names_add_depth_writes(&writer, raster);
        names_add_enum(&writer, "ZFUNC", "DepthFunc", NAMES_OF_COMPARISONS, raster->depth_compare);
    }

    names_add_flag(&writer, "STENCILENABLE", "StencilEnable", raster->stencil[0].compare);
    if (!raster->stencil[0].compare) return;
    names_add_printed(&writer, "STENCILREF", "StencilRef", "%u", raster->stencil_reference);
    names_add_printed(&writer, "STENCILMASK", "StencilReadMask", "0x%x", raster->stencil_read_mask);
    names_add_printed(&writer, "STENCILWRITEMASK", "StencilWriteMask", "0x%x", raster->stencil_write_mask);
    list_face(writer, &raster->stencil[0], false);

    bool is_two_sided = memcmp(&raster->stencil[0], &raster->stencil[1], sizeof *raster->stencil) != 0;
    names_add_flag(&writer, from_9(&writer, "TWOSIDEDSTENCILMODE"), NULL, is_two_sided);
    if (is_two_sided || !writes_d3d9(&writer)) list_face(writer, &raster->stencil[1], true);
}

static void list_equations(const StateWriter *writer, const RenderBlend *blend) {
    bool blends = blend->color.op || blend->alpha.op;
    bool is_separate = memcmp(&blend->color, &blend->alpha, sizeof blend->color) != 0;
    names_add_flag(writer, "ALPHABLENDENABLE", "BlendEnable", blends);
    if (blends) names_add_equation(writer, blend->color, false);
    if (blends) names_add_flag(writer, from_9(writer, "SEPARATEALPHABLENDENABLE"), NULL, is_separate);
    if (blends && (is_separate || !writes_d3d9(writer))) names_add_equation(writer, blend->alpha, true);
    if (blend->logic_op) names_add_enum(writer, NULL, "LogicOp", NAMES_OF_LOGIC_OPS, blend->logic_op);
    names_add_flag(writer, from_9(writer, "SRGBWRITEENABLE"), NULL, blend->srgb);
}

static void list_blending(StateWriter writer, const RenderState *state) {
    writer.group = "Blending";
    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++) {
        if (!state->targets.colors[i].image) continue;
        char prefix[32], mask[32];
        snprintf(prefix, sizeof prefix, "RenderTarget[%u].", i);
        snprintf(mask, sizeof mask, i ? "COLORWRITEENABLE%u" : "COLORWRITEENABLE", i);
        StateWriter of_target = writer;
        if (!writes_d3d9(&writer)) of_target.prefix = prefix;

        /* In Direct3D 9, all targets blend alike. */
        if (!i || !writes_d3d9(&writer)) list_equations(&of_target, &state->pipeline.blend[i]);
        names_add_printed(&of_target, mask, "RenderTargetWriteMask", "0x%x", state->pipeline.blend[i].write_mask);
    }

    add_color(&writer, from_9(&writer, "BLENDFACTOR"), "BlendFactor", state->raster.blend_color);
    names_add_printed(&writer, "MULTISAMPLEMASK", "SampleMask", "0x%x", (uint8_t)~state->raster.masked_samples);
    names_add_flag(&writer, NULL, "AlphaToCoverageEnable", state->pipeline.alpha_to_coverage);
    writer.prefix = "";
    if (state->pipeline.alpha_to_coverage) names_add_flag(&writer, "Alpha to coverage", NULL, true);
}

static void list_targets(StateWriter writer, const RenderState *state, const ApiState *api_state) {
    const RenderTargets *targets = &state->targets;
    writer.group = "Targets";
    writer.prefix = "";
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++) {
        RenderSurface surface = inspect_target(targets, i);
        if (!surface.image) continue;
        char name[32];
        snprintf(name, sizeof name, i < RENDER_MAX_TARGETS ? "Render target %u" : "Depth buffer", i);
        Rect area = inspect_surface_rect(surface);
        ApiName format =
            (writes_d3d9(&writer) ? api_name_of_d3d9_format : api_name_of_dxgi_format)(api_state->target_formats[i]);
        names_add_printed(&writer, name, name, "%dx%d %s", area.right, area.bottom, format.text);

        uint32_t samples = render_image_desc(surface.image)->samples;
        if (samples > 1) text_print(writer.text, ", %u samples", samples);
        if (surface.level) text_print(writer.text, ", level %u", surface.level);
        if (surface.layer) text_print(writer.text, ", layer %u", surface.layer);
        if (targets->layers > 1) text_print(writer.text, ", %u layers", targets->layers);
        if (i == RENDER_MAX_TARGETS && targets->depth_is_fixed) text_add(writer.text, ", read-only");
    }

    const RenderStreamOutput *output = state->stages.stream_output;
    for (uint32_t i = 0; output && i < RENDER_MAX_OUTPUT_BUFFERS; i++) {
        char name[32];
        snprintf(name, sizeof name, "Stream output buffer %u", i);
        if (state->stages.output_buffers[i])
            names_add_printed(&writer, NULL, name, "stream %u, stride %u", output->buffer_streams[i],
                              output->strides[i]);
    }
}

void state_list_draw(uint32_t version, const RenderState *state, const Command *draw, const ApiState *api_state,
                     Text *lines) {
    StateWriter writer = {version, lines, .start = lines->length};
    bool has_scissor = state->raster.has_scissor;
    list_arguments(writer, draw);
    list_viewport(writer, 0, state->raster.viewport, has_scissor ? &state->raster.scissor : NULL);
    for (uint32_t i = 1; i < RENDER_MAX_VIEWPORTS; i++)
        if (state->stages.viewports[i].width > 0)
            list_viewport(writer, i, state->stages.viewports[i], has_scissor ? &state->stages.scissors[i] : NULL);
    list_rasterizer(writer, state, draw->draw.topology);
    list_depth_and_stencil(writer, &state->raster);
    list_blending(writer, state);
    list_targets(writer, state, api_state);
    text_add(lines, "\n");
}

/* Direct3D 10 and 11 name the three filters together, and join the neighbours that are alike. */
static void list_joint_filter(const StateWriter *writer, const RenderSampler *sampler, bool compares) {
    static const char *const reductions[] = {"", "MINIMUM_", "MAXIMUM_"}, *const parts[] = {"MIN", "MAG", "MIP"};
    const bool are_linear[] = {sampler->linear_minify, sampler->linear_magnify,
                               sampler->mip_filter == RENDER_MIP_LINEAR};
    names_add_printed(writer, NULL, "Filter", "D3D%u_FILTER_%s", writer->version,
                      compares ? "COMPARISON_" : reductions[sampler->reduction % COUNT_OF(reductions)]);
    if (sampler->anisotropy) text_add(writer->text, "ANISOTROPIC");
    for (uint32_t i = 0; i < COUNT_OF(parts) && !sampler->anisotropy; i++) {
        text_print(writer->text, "%s%s", i ? "_" : "", parts[i]);
        if (i + 1 == COUNT_OF(parts) || are_linear[i] != are_linear[i + 1])
            text_add(writer->text, are_linear[i] ? "_LINEAR" : "_POINT");
    }
}

void state_list_sampler(uint32_t version, const RenderSampler *sampler, const RenderView *texture, bool compares,
                        Text *lines) {
    static const char *const filters[] = {"NONE", "POINT", "LINEAR", "ANISOTROPIC"};
    static const char *const addresses[][2] = {
        {"ADDRESSU", "AddressU"}, {"ADDRESSV", "AddressV"}, {"ADDRESSW", "AddressW"}};
    StateWriter writer = {version, lines, lines->length, "Sampler",
                          version == 8   ? "D3DTSS_"
                          : version == 9 ? "D3DSAMP_"
                                         : ""};
    if (!writes_d3d9(&writer)) list_joint_filter(&writer, sampler, compares);
    names_add_printed(&writer, "MINFILTER", NULL, "D3DTEXF_%s",
                      filters[sampler->anisotropy ? 3 : 1 + sampler->linear_minify]);
    names_add_printed(&writer, "MAGFILTER", NULL, "D3DTEXF_%s", filters[1 + sampler->linear_magnify]);
    names_add_printed(&writer, "MIPFILTER", NULL, "D3DTEXF_%s", filters[sampler->mip_filter % COUNT_OF(filters)]);
    if (sampler->anisotropy) names_add_printed(&writer, "MAXANISOTROPY", "MaxAnisotropy", "%u", sampler->anisotropy);

    for (uint32_t axis = 0; axis < 3; axis++)
        names_add_enum(&writer, addresses[axis][0], addresses[axis][1], NAMES_OF_ADDRESSES, sampler->address[axis]);
    if (memchr(sampler->address, RENDER_BORDER, sizeof sampler->address))
        add_color(&writer, "BORDERCOLOR", "BorderColor", sampler->border);
    if (compares) names_add_enum(&writer, NULL, "ComparisonFunc", NAMES_OF_COMPARISONS, sampler->compare);

    names_add_printed(&writer, "MIPMAPLODBIAS", "MipLODBias", "%g", sampler->lod_bias);
    float skipped = writes_d3d9(&writer) && sampler->min_lod > 0 ? (float)texture->first_level : 0;
    names_add_printed(&writer, "MAXMIPLEVEL", "MinLOD", "%g", sampler->min_lod + skipped);
    if (sampler->has_max_lod) names_add_printed(&writer, NULL, "MaxLOD", "%g", sampler->max_lod);
    names_add_flag(&writer, from_9(&writer, "SRGBTEXTURE"), NULL, texture->srgb);
    text_add(lines, "\n");
}
