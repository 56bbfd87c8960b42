/* Mistakes that show in where a draw's vertices land. A large draw is judged by primitives spread evenly over it. */
#include "inspect/inspector.h"
#include "ir/builder.h"
#include <math.h>

enum { MOST_SAMPLED = 48, MATRIX_WORDS = 16, MOST_MATRICES = 8, MOST_ROWS = 4096 };

typedef struct {
    uint32_t vertices, inside;            /* Of the view. */
    uint32_t clockwise, counterclockwise; /* Triangles that have a corner inside, and an area. */
    uint32_t zero_rhw;
    float stray_z;           /* Of a vertex whose z is out of range, or 0. */
    double z, w, zz, zw, ww; /* Sums, in clip space. */
} Survey;

static bool is_in_view(const Subject *subject, const float position[4], const float screen[4]) {
    const RenderViewport *viewport = &subject->state->raster.viewport;
    bool is_in_depth =
        subject->state->pipeline.pretransformed || (position[3] > 0 && position[2] >= 0 && position[2] <= position[3]);
    return is_in_depth && screen[0] >= viewport->x - 1 && screen[0] <= viewport->x + viewport->width + 1 &&
           screen[1] >= viewport->y - 1 && screen[1] <= viewport->y + viewport->height + 1;
}

static void survey_primitive(Survey *survey, const Subject *subject, uint32_t primitive) {
    uint32_t corners[3], semantic = render_shader_position(subject->state->pipeline.shaders[IR_VERTEX]), inside = 0,
                         behind = 0;
    float position[4], screen[3][4] = {0};
    subject_corners(subject, primitive, corners);
    for (uint32_t i = 0; i < subject->sides; i++) {
        subject_shade(subject, 0, corners[i], semantic, position);
        subject_project(subject, position, screen[i]);
        inside += is_in_view(subject, position, screen[i]);
        behind += position[3] < 0;
        survey->zero_rhw += position[3] == 0;
        double z = position[2], w = position[3];
        survey->z += z, survey->w += w, survey->zz += z * z, survey->zw += z * w, survey->ww += w * w;
        if (position[2] < 0 || position[2] > 1) survey->stray_z = position[2];
    }
    survey->vertices += subject->sides;
    survey->inside += inside;
    if (subject->sides < 3 || !inside || behind) return;
    float area = (screen[1][0] - screen[0][0]) * (screen[2][1] - screen[0][1]) -
                 (screen[2][0] - screen[0][0]) * (screen[1][1] - screen[0][1]);
    survey->clockwise += area > 0x1p-8f;
    survey->counterclockwise += area < -0x1p-8f;
}

static Survey take_survey(const Subject *subject) {
    Survey survey = {0};
    uint32_t count = MIN(subject->primitive_count, MOST_SAMPLED);
    for (uint32_t i = 0; i < count; i++)
        survey_primitive(&survey, subject, (uint32_t)((uint64_t)i * subject->primitive_count / count));
    return survey;
}

static bool is_degenerate(const Subject *subject, Survey survey) {
    return subject->sides == 3 && !survey.clockwise && !survey.counterclockwise;
}

/* The usual projections put every vertex's z and w on one line. Their transposes don't, even where they stay in view.
 */
static bool is_warped(Survey survey) {
    double count = survey.vertices, z_spread = survey.zz - survey.z * survey.z / count,
           w_spread = survey.ww - survey.w * survey.w / count;
    double together = survey.zw - survey.z * survey.w / count;
    return z_spread > 1e-8 * survey.zz && w_spread > 1e-8 * survey.ww &&
           together * together < 0.999 * z_spread * w_spread;
}

typedef struct {
    IrBuilder builder;
    const IrProgram *real;
    uint32_t position;
} Slicer;

static bool drop_other_outputs(void *context, const IrInstruction *instruction, IrValue *value) {
    const Slicer *slicer = context;
    *value = 0;
    return instruction->op == IR_OUTPUT && slicer->real->outputs[instruction->imm[0]].semantic != slicer->position;
}

typedef struct {
    uint32_t buffer, row;
} Matrix;

/* Takes each four rows in a row that the position depends on for a matrix. */
static uint32_t find_matrices(const RenderState *state, Matrix matrices[MOST_MATRICES]) {
    const RenderShader *shader = state->pipeline.shaders[IR_VERTEX];
    Slicer slicer = {.real = render_shader_program(shader), .position = render_shader_position(shader)};
    IrProgram slice;
    uint16_t read_by[MOST_ROWS] = {0}; /* A bit for each buffer. */
    ir_begin(&slicer.builder, IR_VERTEX);
    ir_append(&slicer.builder, slicer.real, drop_other_outputs, &slicer);
    bool is_sliced = !ir_finish(&slicer.builder, &slice) && ir_remove_dead_code(&slice);
    for (IrValue value = 1; is_sliced && value < slice.code.count; value++) {
        const uint32_t *imm = ir_at(&slice, value)->imm;
        if (ir_at(&slice, value)->op == IR_UNIFORM && imm[0] < RENDER_MAX_CONSTANT_BUFFERS && imm[1] / 4 < MOST_ROWS)
            read_by[imm[1] / 4] |= (uint16_t)(1 << imm[0]);
    }
    ir_free(&slice);
    uint32_t count = 0;
    for (uint32_t buffer = 0; buffer < RENDER_MAX_CONSTANT_BUFFERS; buffer++) {
        uint32_t rows = MIN(state->bindings[IR_VERTEX].constants[buffer].word_count / 4, MOST_ROWS);
        for (uint32_t row = 0, run = 0; row < rows && count < MOST_MATRICES; row++) {
            run = read_by[row] >> buffer & 1 ? run + 1 : 0;
            if (run && run % 4 == 0) matrices[count++] = (Matrix){buffer, row - 3};
        }
    }
    return count;
}

/* Whether the draw would look right with the chosen matrices transposed. Part of it may be out of view if it was
 * warped. */
static bool is_cured(const Subject *subject, const Matrix *matrices, uint32_t chosen, bool was_warped) {
    RenderConstants *buffers = subject_copy_state(subject)->bindings[IR_VERTEX].constants;
    float *copies[RENDER_MAX_CONSTANT_BUFFERS] = {0};
    bool has_copies = true;
    FOR_EACH_BIT (i, chosen) {
        RenderConstants *buffer = &buffers[matrices[i].buffer];
        float **copy = &copies[matrices[i].buffer];
        if (!*copy) *copy = memory_duplicate(buffer->words, buffer->word_count * sizeof(float));
        if (!(has_copies = *copy)) break;
        float *matrix = *copy + 4 * matrices[i].row, original[MATRIX_WORDS];
        memcpy(original, matrix, sizeof original);
        for (uint32_t word = 0; word < MATRIX_WORDS; word++) matrix[word] = original[word % 4 * 4 + word / 4];
        buffer->words = *copy;
    }
    Survey survey = has_copies ? take_survey(subject) : (Survey){0};
    for (size_t i = 0; i < COUNT_OF(copies); i++) memory_free(copies[i]);
    bool is_shown = was_warped ? survey.inside : 10 * survey.inside >= 9 * survey.vertices;
    return has_copies && is_shown && !is_degenerate(subject, survey) && !is_warped(survey);
}

/* All the matrices are tried together, and then each alone. */
static void check_matrices(const Subject *subject, Survey survey) {
    Inspector *inspector = subject->inspector;
    const InspectFrontEnd *front_end = &inspector->front_end;
    if (findings_have(MISTAKE_TRANSPOSED_MATRIX) ||
        (front_end->is_fixed_function && front_end->is_fixed_function(front_end->device)))
        return;
    Matrix matrices[MOST_MATRICES];
    uint32_t count = find_matrices(subject->state, matrices);
    for (uint32_t attempt = 0; count && attempt <= (count > 1 ? count : 0); attempt++) {
        uint32_t chosen = attempt ? 1u << (attempt - 1) : low_bits(count);
        if (!is_cured(subject, matrices, chosen, is_warped(survey))) continue;
        Text places = {0};
        FOR_EACH_BIT (i, chosen) {
            text_add(&places, places.length ? ", " : "");
            if (front_end->api == INSPECT_D3D9)
                text_print(&places, "c%u-c%u", matrices[i].row, matrices[i].row + 3);
            else
                text_print(&places, "b%u at byte %u", matrices[i].buffer, 16 * matrices[i].row);
        }
        inspect_found(inspector, MISTAKE_TRANSPOSED_MATRIX,
                      "it is off screen, warped or degenerate, and would not be with the %s in %s transposed",
                      chosen & (chosen - 1) ? "matrices" : "matrix", text_string(&places));
        text_free(&places);
        return;
    }
}

/* One face that looks away is no mistake, so a transformed draw is named only if the whole frame shows no face. */
static void check_culling(const Subject *subject, Survey survey) {
    Inspector *inspector = subject->inspector;
    const RenderRasterState *raster = &subject->state->raster;
    bool culls_clockwise = (raster->cull == RENDER_CULL_BACK) == raster->front_is_counterclockwise;
    uint32_t faces = survey.clockwise + survey.counterclockwise;
    uint32_t culled = raster->cull == RENDER_CULL_NONE ? 0
                      : culls_clockwise                ? survey.clockwise
                                                       : survey.counterclockwise;
    inspector->saw_front_faces |= culled < faces;
    if (!faces || culled < faces || inspector->all_culled.seen.length) return;
    inspector->all_culled.draw = inspector->draw;
    text_print(&inspector->all_culled.seen, "its triangles are all %s on the screen, and are culled: ",
               culls_clockwise ? "clockwise" : "counterclockwise");
    names_describe(inspector, subject->state, TOPIC_CULL, &inspector->all_culled.seen);
    if (subject->state->pipeline.pretransformed)
        inspect_found(inspector, MISTAKE_ALL_CULLED, "%s", text_string(&inspector->all_culled.seen));
}

void check_end_frame(Inspector *inspector) {
    uint32_t draws = inspector->draw;
    inspector->draw = inspector->all_culled.draw;
    if (inspector->all_culled.seen.length && !inspector->saw_front_faces)
        inspect_found(inspector, MISTAKE_ALL_CULLED, "%s", text_string(&inspector->all_culled.seen));
    inspector->draw = draws;
    inspector->saw_front_faces = false;
    text_free(&inspector->all_culled.seen);
}

static bool is_whole(float value) {
    return fabsf(value - (float)(int32_t)(CLAMP(value, -1e6f, 1e6f) + (value < 0 ? -0.5f : 0.5f))) < 0.01f;
}

/* A picture that is drawn texel for pixel, with its corners on pixel centres, is blurred over two. */
static void check_half_pixel(const Subject *subject) {
    const RenderState *state = subject->state;
    const IrProgram *program = render_shader_program(state->pipeline.shaders[IR_PIXEL]);
    const IrInstruction *sample = program->code.items, *end = sample + program->code.count;
    while (sample < end && sample->op != IR_SAMPLE) sample++;
    const IrInstruction *input = sample < end ? ir_at(program, sample->arguments[IR_SAMPLE_COORDINATE]) : NULL;
    if (!input || input->op != IR_INPUT || input->imm[1]) return;
    const RenderImage *image = state->bindings[IR_PIXEL].textures[sample->imm[0]].image;
    if (!image || !state->bindings[IR_PIXEL].samplers[sample->imm[1]].linear_magnify) return;
    float size[2] = {(float)render_image_desc(image)->width, (float)render_image_desc(image)->height}, shifts[3][2],
          position[4], screen[4], uv[4];
    uint32_t corners[3];
    bool is_aligned = true;
    subject_corners(subject, 0, corners);
    for (uint32_t i = 0; i < 3; i++) {
        subject_shade(subject, 0, corners[i], render_shader_position(state->pipeline.shaders[IR_VERTEX]), position);
        subject_shade(subject, 0, corners[i], program->inputs[input->imm[0]].semantic, uv);
        subject_project(subject, position, screen);
        for (uint32_t axis = 0; axis < 2; axis++) {
            shifts[i][axis] = screen[axis] - uv[axis] * size[axis];
            is_aligned &= is_whole(shifts[i][axis]) && fabsf(shifts[i][axis] - shifts[0][axis]) < 0.01f;
        }
    }
    if (is_aligned)
        inspect_found(subject->inspector, MISTAKE_HALF_PIXEL,
                      "a texture is drawn at its own size, with every pixel's centre on a corner between texels");
}

void check_geometry(const Subject *subject) {
    Inspector *inspector = subject->inspector;
    const RenderPipelineState *pipeline = &subject->state->pipeline;
    inspector->saw_front_faces |= !subject->is_plain;
    if (!subject->primitive_count) return;
    subject_copy_state(subject);
    Survey survey = take_survey(subject);
    check_culling(subject, survey);
    if (pipeline->whole_centers && pipeline->shaders[IR_PIXEL] && !is_degenerate(subject, survey) &&
        subject->sides == 3)
        check_half_pixel(subject);
    if (!pipeline->pretransformed) {
        if (2 * survey.inside < survey.vertices || is_degenerate(subject, survey) || is_warped(survey))
            check_matrices(subject, survey);
        return;
    }
    if (survey.stray_z != 0 && subject->state->raster.clips_depth)
        inspect_found(inspector, MISTAKE_Z_OUT_OF_RANGE,
                      "a pre-transformed vertex has z = %g, and with the depth test on, that is clipped",
                      survey.stray_z);
    if (survey.zero_rhw)
        inspect_found(inspector, MISTAKE_ZERO_RHW,
                      "a pre-transformed vertex has rhw = 0, which gives its colour and coordinates no weight");
}
