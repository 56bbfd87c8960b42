/* Runs a draw or a dispatch with the tracer's shader in place of the real one. */
#include "replay/trace/trace.h"

typedef struct {
    Asking *asking;
    Replay *replay;
    Tracer *tracer;
    uint32_t event;
    RenderShader *shader;
} TraceRun;

static void start_log(const TraceRun *run, uint32_t wanted_ticket) {
    uint32_t header[LOG_FIRST_RECORD] = {[LOG_WANTED_TICKET] = wanted_ticket};
    render_buffer_write(run->tracer->log, 0, header, sizeof header);
    render_finish(run->replay->renderer);
}

static uint32_t read_log(const TraceRun *run, uint32_t word) {
    render_finish(run->replay->renderer);
    uint32_t value = ((const uint32_t *)render_buffer_map(run->tracer->log, RENDER_MAP_READ))[word];
    render_buffer_unmap(run->tracer->log);
    return value;
}

/* Takes over the event's state, which must be loaded. The real UAVs stay bound, since the shader may read back what it
 * writes. Returns whether there are any. */
static bool take_state(const TraceRun *run) {
    RenderState *state = &run->replay->state;
    bool has_uavs = false;
    for (uint32_t stage = 0; stage < RENDER_ALL_STAGES; stage++)
        for (const RenderView *uav = state->bindings[stage].uavs; uav < state->bindings[stage].uavs + RENDER_MAX_UAVS;
             uav++)
            has_uavs |= uav->image || uav->buffer;
    if (has_uavs) replay_forget_position(run->replay);

    run->replay->loaded = NULL;
    state->dirty = RENDER_DIRTY_ALL;
    memset((void *)state->stages.output_buffers, 0, sizeof state->stages.output_buffers);
    return has_uavs;
}

static void bind_tracer(const TraceRun *run) {
    RenderState *state = &run->replay->state;
    IrStage stage = run->tracer->target.stage;
    *command_shader_slot(state, stage) = run->shader;
    state->bindings[stage].uavs[run->tracer->log_slot] =
        (RenderView){.buffer = run->tracer->log, .element_count = TRACE_LOG_WORDS};
    state->dirty = RENDER_DIRTY_ALL;
}

static void run_thread(const TraceRun *run) {
    Replay *replay = run->replay;
    replay_seek(replay, run->event);
    RenderState *state = replay_load_state(replay, run->event);
    take_state(run);
    bind_tracer(run);
    start_log(run, 0);

    const uint32_t *at = run->tracer->target.at;
    if (!command_run(replay->renderer, state, &replay->capture.events.items[run->event].command))
        asking_refuse(run->asking, "the dispatch cannot be run with a trace");
    if (!read_log(run, LOG_END)) asking_refuse(run->asking, "the dispatch has no thread %u,%u,%u", at[0], at[1], at[2]);
}

static void run_vertex(const TraceRun *run) {
    InspectedDraw draw = replay_open_draw(run->replay, run->event);
    const TraceTarget *target = &run->tracer->target;
    take_state(run);
    bind_tracer(run);
    start_log(run, 0);

    uint32_t semantic = render_shader_position(run->shader);
    float position[1][4];
    if (!render_process_draw(run->replay->renderer, &run->replay->state, &draw.call, target->instance, target->at[0], 1,
                             &semantic, 1, position))
        asking_refuse(run->asking, "the vertex cannot be shaded with a trace");
}

/* Opens the draw so that it writes no colour. It reaches only the traced pixel, unless the other pixels may matter to
 * that one through a UAV. */
static InspectedDraw open_pixel_draw(const TraceRun *run) {
    InspectedDraw draw = replay_open_draw(run->replay, run->event);
    RenderState *state = &run->replay->state;
    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++) state->pipeline.blend[i] = (RenderBlend){0};
    if (take_state(run)) return draw;

    int32_t x = (int32_t)run->tracer->target.at[0], y = (int32_t)run->tracer->target.at[1];
    Rect pixel = {x, y, x + 1, y + 1};
    bool keeps_scissor = state->raster.has_scissor && run->tracer->target.primitive == ANY_PRIMITIVE;
    state->raster.scissor = keeps_scissor ? rect_intersection(state->raster.scissor, pixel) : pixel;
    for (Rect *scissor = state->stages.scissors; scissor < state->stages.scissors + RENDER_MAX_VIEWPORTS; scissor++)
        *scissor = keeps_scissor ? rect_intersection(*scissor, pixel) : pixel;
    state->raster.has_scissor = true;
    return draw;
}

static void draw_whole(const TraceRun *run, const RenderDraw *call) {
    if (!render_draw(run->replay->renderer, &run->replay->state, call))
        asking_refuse(run->asking, "the draw cannot be run with a trace");
}

/* Traces one primitive, whatever test it fails. Clipping changes how values are rounded, so it is switched off only for
 * a primitive that would not reach the pixel otherwise. */
static void run_primitive(const TraceRun *run) {
    const TraceTarget *target = &run->tracer->target;
    for (uint32_t attempt = 0; attempt < 2 && status_is_ok(run->asking->status); attempt++) {
        RenderDraw call = open_pixel_draw(run).call;
        RenderState *state = &run->replay->state;
        state->raster.cull = attempt ? RENDER_CULL_NONE : state->raster.cull;
        state->raster.depth_compare = state->raster.stencil[0].compare = 0;
        state->raster.masked_samples = attempt ? 0 : state->raster.masked_samples;
        state->raster.clips_depth &= !attempt;
        state->pipeline.clip_distances = attempt ? 0 : state->pipeline.clip_distances;

        /* The earlier instances matter only for what they write to UAVs. */
        call.instances = target->instance;
        if (call.instances && run->replay->position == NO_EVENT) draw_whole(run, &call);

        call.instances = 1;
        bind_tracer(run);
        start_log(run, 0);
        if (!target->instance)
            draw_whole(run, &call);
        else if (!render_draw_from_instance(run->replay->renderer, state, &call, target->instance))
            asking_refuse(run->asking, "the draw cannot be run with a trace");
        if (read_log(run, LOG_END)) return;
    }
    asking_refuse(run->asking, "primitive %u does not cover the pixel %u,%u", target->primitive, target->at[0],
                  target->at[1]);
}

/* Creates an image of the targets' shape. Only the traced pixel of it is ever touched. */
static RenderImage *create_like(Renderer *renderer, const RenderTargets *targets, RenderSurface surface,
                                Format format) {
    RenderImageDesc desc = {format, targets->width, targets->height, .layers = targets->layers};
    if (surface.image) {
        const RenderImageDesc *real = render_image_desc(surface.image);
        desc.width = MAX(real->width >> surface.level, 1);
        desc.height = MAX(real->height >> surface.level, 1);
        desc.samples = real->samples;
    }
    return desc.width && desc.height ? render_image_create(renderer, &desc) : NULL;
}

/* Returns the greatest number that a sample of the pixel has. */
static uint32_t read_tickets(RenderImage *tickets, const uint32_t at[3]) {
    RenderSurface surface = {tickets, 0, MIN(at[2], render_image_desc(tickets)->layers - 1)};
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_READ);
    float greatest = 0;
    for (size_t i = 0; i < render_image_desc(tickets)->samples && at[0] < pixels.width && at[1] < pixels.height; i++) {
        float ticket;
        memcpy(&ticket, pixels.bytes + i * pixels.slice_pitch + (size_t)at[1] * pixels.row_pitch + 4 * (size_t)at[0],
               4);
        greatest = MAX(greatest, ticket);
    }
    render_image_unmap(surface);
    return (uint32_t)greatest;
}

/* Draws with the real tests, on a copy of the pixel's depth. Each fragment that passes writes its ticket. Returns one
 * more than the ticket of the last to pass, or 0 if none does. */
static uint32_t draw_tickets(const TraceRun *run, uint32_t wanted_ticket) {
    RenderDraw call = open_pixel_draw(run).call;
    Renderer *renderer = run->replay->renderer;
    RenderState *state = &run->replay->state;
    RenderTargets *targets = &state->targets;
    const uint32_t *at = run->tracer->target.at;

    RenderSurface shape = targets->depth, depth = targets->depth;
    for (uint32_t i = RENDER_MAX_TARGETS; i--;) shape = targets->colors[i].image ? targets->colors[i] : shape;
    RenderImage *tickets = create_like(renderer, targets, shape, FORMAT_R32_FLOAT);
    RenderImage *copy =
        depth.image ? create_like(renderer, targets, depth, render_image_desc(depth.image)->format) : NULL;
    for (uint32_t layer = 0; copy && layer < MAX(targets->layers, 1); layer++, depth.layer++)
        render_copy(renderer, (RenderSurface){copy, 0, layer}, at[0], at[1], 0, depth,
                    (RenderBox){at[0], at[1], 0, 1, 1, 1});

    uint32_t winner = 0;
    if (tickets && (copy || !depth.image)) {
        memset(targets->colors, 0, sizeof targets->colors);
        memset(targets->formats, 0, RENDER_MAX_TARGETS);
        targets->colors[0].image = tickets;
        targets->depth = (RenderSurface){.image = copy};
        state->pipeline.blend[0].write_mask = 1;
        bind_tracer(run);
        start_log(run, wanted_ticket);
        draw_whole(run, &call);
        winner = read_tickets(tickets, at);
    } else {
        asking_refuse(run->asking, "the draw has no area, or there is not enough memory to trace it");
    }
    render_image_release(tickets);
    render_image_release(copy);
    return winner;
}

/* Traces the last fragment that passes all tests at the pixel, or else the last that is shaded there. */
static void run_deciding_fragment(const TraceRun *run) {
    uint32_t winner = draw_tickets(run, 0);
    if (!winner) winner = read_log(run, LOG_NEXT_TICKET);
    if (winner > 1) draw_tickets(run, winner - 1);

    const uint32_t *at = run->tracer->target.at;
    if (!read_log(run, LOG_END)) asking_refuse(run->asking, "the draw does not shade the pixel %u,%u", at[0], at[1]);
}

void tracer_run(Asking *asking, uint32_t event, Tracer *tracer) {
    Replay *replay = asking->replay;
    TraceRun run = {asking, replay, tracer, event, NULL};
    Status status = shader_code_compile(&tracer->shader->code, &tracer->observer, replay->renderer, &run.shader);
    if (status_is_ok(status)) tracer->log = render_buffer_create(replay->renderer, 4 * (size_t)TRACE_LOG_WORDS);

    if (status.code == STATUS_REFUSED)
        asking_refuse(asking, "the shader cannot be traced: %s", status.message);
    else if (!tracer->log || tracer->lacks_memory)
        asking->status = status_out_of_memory();
    else if (tracer->target.stage == IR_COMPUTE)
        run_thread(&run);
    else if (tracer->target.stage == IR_VERTEX)
        run_vertex(&run);
    else if (tracer->target.primitive == ANY_PRIMITIVE)
        run_deciding_fragment(&run);
    else
        run_primitive(&run);

    /* A shader that never ends loses the renderer. Its log still shows how it began. */
    render_finish(replay->renderer);
    if (render_is_lost(replay->renderer)) {
        render_recover(replay->renderer);
        replay_forget_position(replay);
        tracer->was_stopped = true;
    }
    render_shader_release(run.shader);
}
