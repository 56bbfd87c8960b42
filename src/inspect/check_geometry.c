/* Finds mistakes that show in where a draw's vertices land on the screen. */
#include "inspect/pixel_probe.h"
#include <math.h>

/* Reports draws that are culled entirely. In 3D that is normal for a single draw, so it counts only if no draw shows a
 * front face. Flat pre-transformed geometry is reported at once, since nothing in 2D is meant to face away. */
static void check_culling(const InspectedDraw *subject, const DrawSurvey *survey) {
    Inspector *inspector = subject->inspector;
    const RenderRasterState *raster = &subject->state->raster;
    bool culls_clockwise = (raster->cull == RENDER_CULL_BACK) == raster->front_is_counterclockwise;
    bool keeps_clockwise = raster->cull == RENDER_CULL_NONE || !culls_clockwise;
    bool keeps_counterclockwise = raster->cull == RENDER_CULL_NONE || culls_clockwise;
    if ((keeps_clockwise && survey->has_clockwise) || (keeps_counterclockwise && survey->has_counterclockwise)) {
        inspect_excuse(inspector, MISTAKE_ALL_CULLED, NULL);
        return;
    }
    if (!survey->is_visible) return;

    Text seen = {0};
    text_print(&seen, "its triangles are all %s on the screen, and are culled: ",
               culls_clockwise ? "clockwise" : "counterclockwise");
    names_describe(inspector, subject->state, TOPIC_CULL, &seen);

    /* A draw with a stencil test is never reported at once, since a shadow volume is drawn once for each side. */
    if (subject->state->pipeline.pretransformed && !survey->has_perspective && !raster->stencil[0].compare)
        inspect_found(inspector, MISTAKE_ALL_CULLED, "%s", text_string(&seen));
    else
        inspect_suspect(inspector, MISTAKE_ALL_CULLED, NULL, "%s", text_string(&seen));
    text_free(&seen);
}

/* Reports pre-transformed vertices with an rhw of 0, or a z outside 0 to 1. If the program does its own perspective,
 * such a z is ordinary near or far clipping, and is allowed. */
static void check_pretransformed(const InspectedDraw *subject, const DrawSurvey *survey) {
    if (survey->stray_depth != 0 && subject->state->raster.clips_depth && !survey->has_perspective)
        inspect_found(subject->inspector, MISTAKE_Z_OUT_OF_RANGE,
                      "a pre-transformed vertex has z = %g, and with D3DRS_ZENABLE on, that is clipped",
                      survey->stray_depth);
    if (survey->has_zero_rhw)
        inspect_found(subject->inspector, MISTAKE_ZERO_RHW,
                      "a pre-transformed vertex has rhw = 0, which gives its colour and coordinates no weight");
}

/* Returns the pixel shader's first sample instruction, if its coordinates come straight from the vertices, and else
 * null. A shader that samples the same texture again also gives null: it is a filter, and may mean to sample between
 * texels. */
static const IrInstruction *find_plain_sample(const IrProgram *program) {
    const IrInstruction *first = NULL;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *sample = ir_at(program, value);
        if (sample->op != IR_SAMPLE) continue;
        if (first && sample->imm.sample.texture == first->imm.sample.texture) return NULL;
        if (!first) first = sample;
    }

    const IrInstruction *u = first ? ir_at(program, first->arguments[IR_SAMPLE_COORDINATE]) : NULL;
    return u && u->op == IR_INPUT && u->imm.io.component == 0 ? first : NULL;
}

/* Finds the screen position of the texture's top left corner, in pixels. Returns false unless one texel maps to one
 * pixel. */
static bool find_texture_shift(const InspectedDraw *subject, uint32_t semantic, const RenderImageDesc *texture,
                               float shift[2]) {
    const float size[2] = {(float)texture->width, (float)texture->height};
    float screen[3][4];
    uint32_t indices[3];
    subject_primitive_indices(subject, 0, indices);

    for (uint32_t i = 0; i < 3; i++) {
        float position[4], uv[4];
        subject_shade_position(subject, 0, indices[i], position);
        subject_shade(subject, 0, indices[i], semantic, uv);
        subject_project(subject, position, screen[i]);
        for (uint32_t axis = 0; axis < 2; axis++) {
            float corner_shift = screen[i][axis] - uv[axis] * size[axis];
            if (i == 0) shift[axis] = corner_shift;
            if (!(fabsf(corner_shift - shift[axis]) < 0.01f)) return false;
        }
    }

    /* A triangle with no width or no height would fit any scale, so it proves nothing. */
    bool has_width = screen[1][0] != screen[0][0] || screen[2][0] != screen[0][0];
    bool has_height = screen[1][1] != screen[0][1] || screen[2][1] != screen[0][1];
    return has_width && has_height;
}

static bool is_whole(float value) {
    return fabsf(value - (float)(int32_t)(CLAMP(value, -1e6f, 1e6f) + (value < 0 ? -0.5f : 0.5f))) < 0.01f;
}

/* Checks for a texture that is drawn at its own size without Direct3D 9's half-pixel shift, which blurs it. A texture
 * that is also drawn at a fractional position is just moving, and is not reported. */
static void check_half_pixel(const InspectedDraw *subject) {
    const RenderBindings *bindings = &subject->state->bindings[IR_PIXEL];
    const IrProgram *program = render_shader_program(subject->state->pipeline.shaders[IR_PIXEL]);
    const IrInstruction *sample = find_plain_sample(program);
    const RenderImage *image = sample ? bindings->textures[sample->imm.sample.texture].image : NULL;
    if (!image || !bindings->samplers[sample->imm.sample.sampler].linear_magnify) return;

    const RenderImageDesc *texture = render_image_desc(image);
    uint32_t semantic = program->inputs[ir_at(program, sample->arguments[IR_SAMPLE_COORDINATE])->imm.io.slot].semantic;
    float shift[2];
    if (texture->width * texture->height == 1 || !find_texture_shift(subject, semantic, texture, shift)) return;

    if (is_whole(shift[0]) && is_whole(shift[1]))
        inspect_suspect(subject->inspector, MISTAKE_HALF_PIXEL, image,
                        "a texture is drawn at its own size, with every pixel's centre on a corner between texels");
    else
        inspect_excuse(subject->inspector, MISTAKE_HALF_PIXEL, image);
}

void check_geometry(const InspectedDraw *subject) {
    const RenderPipelineState *pipeline = &subject->state->pipeline;

    /* The debugger cannot see what a geometry shader or tessellation produces, so assume that the draw shows front
     * faces. */
    if (!subject->is_plain) inspect_excuse(subject->inspector, MISTAKE_ALL_CULLED, NULL);
    if (!subject->primitive_count) return;

    subject_copy_state(subject);
    if (!pipeline->pretransformed) check_matrices(subject);
    if (subject->vertices_per_primitive == 3 && pipeline->whole_centers && pipeline->shaders[IR_PIXEL])
        check_half_pixel(subject);
    if (!pipeline->pretransformed && inspect_is_excused(subject->inspector, MISTAKE_ALL_CULLED, NULL)) return;

    DrawSurvey survey = survey_take(subject);
    if (subject->vertices_per_primitive == 3) check_culling(subject, &survey);
    if (pipeline->pretransformed) check_pretransformed(subject, &survey);
}

bool inspect_has_pixel_positions(const InspectedDraw *subject, uint32_t semantic) {
    if (!subject->primitive_count) return false;
    uint32_t indices[3];
    subject_primitive_indices(subject, 0, indices);

    /* A model that fits in two units has the same range as the screen's very corner. */
    bool leaves_corner = false;
    for (uint32_t i = 0; i < subject->vertices_per_primitive; i++) {
        float position[4];
        if (!probe_element(&(PixelProbe){.subject = subject}, 0, indices[i], semantic, position)) return false;
        if (position[0] < -1 || position[1] < -1 || position[2] < 0 || position[2] > 1) return false;
        leaves_corner |= position[0] > 2 || position[1] > 2;
    }
    return leaves_corner;
}
