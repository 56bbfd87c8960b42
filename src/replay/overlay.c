/* Draws overlays with the renderer. A draw is repeated with a pixel shader that counts its fragments. */
#include "replay/overlay.h"
#include "ir/builder.h"
#include <math.h>

/* The channels of an overlay's image. */
enum { MARK_COVERED, MARK_PASSED };

typedef struct {
    Replay *replay;
    RenderImage *marks;
    RenderShader *counter; /* It counts every fragment. */
    RenderFill fill;
    bool culls;
} OverlayPainter;

static bool drop_colors(void *real, const IrInstruction *instruction, IrValue *value) {
    *value = 0;
    return instruction->op == IR_OUTPUT &&
           ((const IrProgram *)real)->outputs[instruction->imm.io.slot].semantic >> 8 == IR_TARGET;
}

/* Makes a pixel shader that adds one step to a byte. If `real` is not null, it also discards and writes depth as that
 * shader does. */
static RenderShader *make_counter(Renderer *renderer, const RenderShader *real) {
    enum { SLOT = IR_MAX_SLOTS - 1 };
    IrBuilder builder;
    ir_begin(&builder, IR_PIXEL);
    if (real) {
        const IrProgram *program = render_shader_program(real);
        memcpy(builder.program.inputs, program->inputs, sizeof program->inputs);
        for (uint32_t slot = 0; slot < SLOT; slot++)
            if (program->outputs[slot].semantic >> 8 != IR_TARGET)
                builder.program.outputs[slot] = program->outputs[slot];
        ir_append(&builder, program, drop_colors, (void *)program);
    }

    builder.program.outputs[SLOT].semantic = IR_SEMANTIC(IR_TARGET, 0);
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, SLOT, i, ir_float(&builder, 1.0f / UINT8_MAX));
    IrProgram program;
    return status_failed(ir_finish(&builder, &program)) ? NULL : render_shader_create(renderer, &program);
}

static RenderState *counting_state(const OverlayPainter *painter, const InspectedDraw *subject, RenderShader *shader,
                                   uint32_t mark) {
    RenderState *state = subject_copy_state(subject);
    const RenderEquation adds = {RENDER_ONE, RENDER_ONE, RENDER_ADD};
    state->targets = (RenderTargets){.colors = {{.image = painter->marks}}};
    state->pipeline.shaders[IR_PIXEL] = shader;
    state->pipeline.blend[0] = (RenderBlend){adds, adds, .write_mask = (uint8_t)(1 << mark)};
    state->pipeline.alpha_to_coverage = false;
    state->pipeline.forced_samples = 0;
    state->raster.writes_depth = false;
    state->raster.stencil_write_mask = 0;
    return state;
}

static void count_covered(void *context, uint32_t event, const InspectedDraw *subject) {
    (void)event;
    const OverlayPainter *painter = context;
    RenderState *state = counting_state(painter, subject, painter->counter, MARK_COVERED);
    if (painter->fill) state->raster.fill = (uint8_t)painter->fill;
    if (!painter->culls) state->raster.cull = RENDER_CULL_NONE;
    state->raster.has_scissor &= painter->culls;
    render_draw(painter->replay->renderer, state, &subject->call);
}

static void count_passed(const OverlayPainter *painter, const InspectedDraw *subject) {
    RenderShader *shader = make_counter(painter->replay->renderer, subject->state->pipeline.shaders[IR_PIXEL]);
    if (!shader) return;

    /* Nothing is written to the depth buffer, so the real one can serve. */
    RenderState *state = counting_state(painter, subject, shader, MARK_PASSED);
    state->targets.depth = subject->state->targets.depth;
    state->targets.formats[RENDER_MAX_TARGETS] = subject->state->targets.formats[RENDER_MAX_TARGETS];
    render_draw(painter->replay->renderer, state, &subject->call);
    render_shader_release(shader);
}

static void paint(OverlayPainter *painter, Overlay overlay, uint32_t event, RenderSurface surface) {
    Replay *replay = painter->replay;
    if (overlay == OVERLAY_OVERDRAW) {
        painter->culls = true;
        replay_walk_geometry(replay, replay_frame_start(replay, event), event + 1, surface, count_covered, painter);
        return;
    }
    if (replay->capture.events.items[event].command.kind != COMMAND_DRAW) return;

    InspectedDraw subject = replay_open_draw(replay, event);
    if (replay_find_attachment(subject.state, surface) == NO_ATTACHMENT) return;
    painter->fill = overlay == OVERLAY_WIREFRAME ? RENDER_FILL_LINES : 0;
    count_covered(painter, event, &subject);
    if (overlay == OVERLAY_DRAW) count_passed(painter, &subject);
}

RenderImage *overlay_draw(Replay *replay, Overlay overlay, uint32_t event, RenderSurface surface) {
    if (overlay == OVERLAY_NONE || overlay == OVERLAY_SPECIAL) return NULL;
    Rect whole = inspect_surface_rect(surface);
    RenderImageDesc desc = {FORMAT_R8G8B8A8_UNORM, (uint32_t)whole.right, (uint32_t)whole.bottom,
                            .samples = overlay == OVERLAY_DRAW ? render_image_desc(surface.image)->samples : 1};

    OverlayPainter painter = {replay, .counter = make_counter(replay->renderer, NULL)};
    painter.marks = painter.counter ? render_image_create(replay->renderer, &desc) : NULL;
    if (painter.marks) paint(&painter, overlay, event, surface);
    render_shader_release(painter.counter);
    return painter.marks;
}

static const uint8_t *special_color(const float texel[4]) {
    static const uint8_t red[] = {255, 0, 0}, green[] = {0, 255, 0}, blue[] = {0, 0, 255};
    const uint8_t *color = NULL;
    for (uint32_t i = 0; i < 4; i++) {
        if (isnan(texel[i])) return red;
        if (isinf(texel[i])) color = green;
        if (texel[i] < 0 && !color) color = blue;
    }
    return color;
}

void overlay_tint(Overlay overlay, uint8_t pixel[4], const float texel[4], const uint8_t marks[4]) {
    static const uint8_t failed[] = {255, 40, 40}, passed[] = {40, 255, 80}, edge[] = {255, 230, 0};
    static const uint8_t heat[][3] = {{0, 0, 0},     {30, 60, 200}, {0, 150, 220}, {0, 190, 130}, {110, 210, 40},
                                      {230, 220, 0}, {255, 160, 0}, {255, 100, 0}, {230, 0, 0}};
    const uint8_t *color = NULL;
    uint32_t count = marks[MARK_COVERED], grey = (pixel[0] + pixel[1] + pixel[2]) / 3u;
    if (overlay == OVERLAY_SPECIAL) color = special_color(texel);
    if (overlay == OVERLAY_OVERDRAW) color = heat[MIN(count, COUNT_OF(heat) - 1)];
    if (overlay == OVERLAY_WIREFRAME && count) color = edge;
    if (overlay == OVERLAY_DRAW && count) color = marks[MARK_PASSED] ? passed : failed;

    for (uint32_t i = 0; i < 3; i++) {
        if (overlay == OVERLAY_DRAW)
            pixel[i] = (uint8_t)(color ? (pixel[i] + 2 * color[i]) / 3 : pixel[i] / 2);
        else if (color || overlay == OVERLAY_SPECIAL)
            pixel[i] = color ? color[i] : (uint8_t)grey;
    }
}
