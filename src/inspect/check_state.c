/* Mistakes that show in a draw's state and counts. */
#include "inspect/inspector.h"

/* Values of the table of depth buffers. */
static char cleared, uncleared;

static void note_depth_buffer(Inspector *inspector, RenderImage *image, bool is_cleared) {
    /* What was copied to, or drawn to unseen, gets the benefit of the doubt. */
    bool is_new = render_image_is_untouched(image);
    if (is_new || is_cleared)
        table_set(&inspector->depth_buffers, &image, sizeof image, is_cleared ? &cleared : &uncleared);
}

void check_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear) {
    if (targets->depth.image) note_depth_buffer(inspector, targets->depth.image, clear->clears_depth);
}

static void check_depth(Inspector *inspector, const RenderState *state) {
    const RenderRasterState *raster = &state->raster;
    RenderImage *image = state->targets.depth.image;
    if (!image) return;
    note_depth_buffer(inspector, image, raster->depth_compare == RENDER_ALWAYS && raster->writes_depth);
    if (!raster->depth_compare || raster->depth_compare == RENDER_ALWAYS) return;
    if (table_find(&inspector->depth_buffers, &image, sizeof image) == &uncleared)
        inspect_found(inspector, MISTAKE_DEPTH_NOT_CLEARED,
                      "depth is tested against a buffer that has never been cleared");
    /* Direct3D 9 widens an empty range to this. */
    if (raster->viewport.max_depth <= 0.001f && raster->writes_depth && !state->pipeline.pretransformed)
        inspect_found(inspector, MISTAKE_EMPTY_DEPTH_RANGE,
                      "the viewport's greatest depth is 0, so everything is equally near");
}

/* One more than the greatest vertex that the draw reads. */
static uint64_t count_read_vertices(const Subject *subject) {
    if (!subject->indices) return (uint64_t)subject->call.first + subject->call.count;
    uint32_t greatest = 0, corners[3];
    for (uint32_t primitive = 0; primitive < subject->primitive_count; primitive++) {
        subject_corners(subject, primitive, corners);
        for (uint32_t i = 0; i < subject->sides; i++)
            greatest = MAX(greatest, corners[i] + (uint32_t)subject->call.base_vertex);
    }
    return (uint64_t)greatest + 1;
}

static void check_stream(const Subject *subject, uint32_t index, uint32_t extent) {
    Inspector *inspector = subject->inspector;
    const RenderStream *stream = &subject->state->streams[index];
    if (stream->stride && stream->stride < extent) {
        inspect_found(inspector, MISTAKE_SHORT_STRIDE, "stream %u has a stride of %u bytes, but its vertices take %u",
                      index, stream->stride, extent);
        return;
    }
    if (!stream->buffer || !stream->stride || stream->instance_step || findings_have(MISTAKE_PAST_THE_BUFFER)) return;
    size_t size = render_buffer_size(stream->buffer), rest = size - MIN(size, stream->offset);
    uint64_t held = rest < extent ? 0 : (rest - extent) / stream->stride + 1, read = count_read_vertices(subject);
    if (read > held)
        inspect_found(inspector, MISTAKE_PAST_THE_BUFFER, "it reads %.0f vertices of stream %u, which holds %.0f",
                      (double)read, index, (double)held);
    bool is_whole_list =
        !subject->indices && !subject->call.first && subject->call.count == subject->primitive_count * subject->sides;
    if (inspector->front_end.api == INSPECT_D3D9 && is_whole_list && subject->call.topology == RENDER_LINES &&
        held == read + 1)
        inspect_found(inspector, MISTAKE_VERTEX_LEFT_OVER,
                      "a line list takes vertices in pairs, so the last of the buffer's %.0f is not drawn",
                      (double)held);
}

static void check_counts(const Subject *subject) {
    uint32_t asked = subject->asked_count;
    const RenderPipelineState *pipeline = &subject->state->pipeline;
    const RenderDraw *call = &subject->call;
    if (call->count < asked)
        inspect_found(subject->inspector, MISTAKE_PAST_THE_BUFFER,
                      "it reads %u indices, but the buffer has only %u from there", asked, call->count);
    else if ((call->topology == RENDER_LINES || call->topology == RENDER_TRIANGLES) && call->count % subject->sides)
        inspect_found(subject->inspector, MISTAKE_VERTEX_LEFT_OVER, "%u vertices in a list of %s leave %u over",
                      call->count, subject->sides == 2 ? "lines" : "triangles", call->count % subject->sides);
    uint32_t extents[RENDER_MAX_STREAMS] = {0};
    for (const RenderElement *element = pipeline->elements; element < pipeline->elements + pipeline->element_count;
         element++)
        extents[element->stream] =
            MAX(extents[element->stream], (uint32_t)element->offset + format_info(element->format)->bytes);
    for (uint32_t i = 0; i < RENDER_MAX_STREAMS; i++)
        if (extents[i]) check_stream(subject, i, extents[i]);
}

static void check_constants(Inspector *inspector, const RenderState *state, IrStage stage) {
    if (!state->pipeline.shaders[stage]) return;
    const IrProgram *program = render_shader_program(state->pipeline.shaders[stage]);
    uint32_t needed[RENDER_MAX_CONSTANT_BUFFERS] = {0};
    for (const IrInstruction *read = program->code.items; read < program->code.items + program->code.count; read++)
        if (read->op == IR_UNIFORM && read->imm[0] < COUNT_OF(needed))
            needed[read->imm[0]] = MAX(needed[read->imm[0]], read->imm[1] + 1);
    for (uint32_t i = 0; i < COUNT_OF(needed); i++) {
        uint32_t held = state->bindings[stage].constants[i].word_count;
        if (needed[i] > held)
            inspect_found(inspector, MISTAKE_SMALL_CONSTANT_BUFFER, "the %s shader reads %u bytes of b%u, which has %u",
                          stage == IR_VERTEX ? "vertex" : "pixel", 4 * needed[i], i, 4 * held);
    }
}

void check_state(const Subject *subject) {
    Inspector *inspector = subject->inspector;
    const RenderState *state = subject->state;
    const RenderViewport *viewport = &state->raster.viewport;
    if (inspector->front_end.check) inspector->front_end.check(inspector->front_end.device, inspector);
    if (!(viewport->width > 0 && viewport->height > 0) && !state->stages.stream_output)
        inspect_found(inspector, MISTAKE_EMPTY_VIEWPORT, "the viewport is %g by %g", viewport->width, viewport->height);
    check_depth(inspector, state);
    if (subject->is_plain) check_counts(subject);
    for (IrStage stage = IR_VERTEX; inspector->front_end.api == INSPECT_D3D11 && stage <= IR_PIXEL; stage++)
        check_constants(inspector, state, stage);
}
