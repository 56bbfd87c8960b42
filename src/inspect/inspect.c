/* Hands each draw, clear and frame to the parts of the debugger that the settings ask for. */
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include "inspect/inspector.h"
#include "window/frames.h"

/* The costly checks run in the first few frames, and then at intervals: most mistakes show from the start or
 * persist. */
enum { FIRST_CHECKED_FRAMES = 4, CHECK_INTERVAL = 30 };

Inspector *inspect_create(Renderer *renderer, const InspectFrontEnd *front_end) {
    const InspectSettings *wanted = &settings()->inspect;
    if (!settings_ask_to_inspect()) return NULL;

    Inspector *inspector = memory_zeroed(1, sizeof *inspector);
    if (!inspector || !(inspector->query = render_query_create(renderer))) {
        log_error("there is no memory for the debugger");
        memory_free(inspector);
        return NULL;
    }

    inspector->renderer = renderer;
    inspector->front_end = *front_end;
    inspector->frame = frames_presented();
    if (wanted->checks) findings_listen();
    return inspector;
}

Format inspect_target_format(const RenderTargets *targets, uint32_t attachment) {
    const RenderImage *image = (attachment == RENDER_MAX_TARGETS ? targets->depth : targets->colors[attachment]).image;
    return !image                         ? FORMAT_NONE
           : targets->formats[attachment] ? targets->formats[attachment]
                                          : render_image_desc(image)->format;
}

void inspect_summarize_clear(const RenderClear *clear, Text *text) {
    const float *color = clear->color;
    if (clear->color_mask) text_print(text, " colour (%.4g, %.4g, %.4g, %.4g)", color[0], color[1], color[2], color[3]);
    if (clear->clears_depth) text_print(text, " depth %.7g", clear->depth);
    if (clear->clears_stencil) text_print(text, " stencil %u", clear->stencil);
}

static void begin_work(Inspector *inspector) {
    if (inspector->has_work) return;
    inspector->frame = frames_presented();
    inspector->frame_start = clock_nanoseconds();
    inspector->has_work = true;
    run_state()->has_inspected = true;
}

static bool is_checked_frame(const Inspector *inspector) {
    return settings()->inspect.checks && (inspector->frame < FIRST_CHECKED_FRAMES ||
                                          inspector->frame % CHECK_INTERVAL == 0 || inspect_is_chosen_frame(inspector));
}

static void examine(Inspector *inspector, const RenderState *state, const RenderDraw *draw) {
    const InspectSettings *wanted = &settings()->inspect;
    uint32_t mode = cpu_enter_float_mode();
    InspectedDraw subject = subject_open(inspector, state, draw);
    if (wanted->checks) check_state(&subject);
    if (wanted->checks && subject.is_plain) check_counts(&subject);
    if (is_checked_frame(inspector)) check_geometry(&subject);
    if (wanted->explains && inspect_is_chosen_frame(inspector)) explain_draw(&subject);
    cpu_restore_float_mode(mode);
}

bool inspect_watch_draw(Inspector *inspector, RenderState *state, const RenderDraw *draw) {
    const InspectSettings *wanted = &settings()->inspect;
    if (wanted->skips_drawing || !state->pipeline.shaders[IR_VERTEX]) return true;

    begin_work(inspector);
    if (wanted->checks || wanted->explains) examine(inspector, state, draw);

    bool is_timed = wanted->has_stats && inspect_is_chosen_frame(inspector);
    if (is_timed) render_finish(inspector->renderer);
    uint64_t start = is_timed ? clock_nanoseconds() : 0;
    bool is_recorded = render_draw(inspector->renderer, state, draw);
    if (is_timed) {
        render_finish(inspector->renderer);
        stats_add_draw(inspector, state, draw, clock_nanoseconds() - start);
    }

    if (wanted->report && inspect_is_chosen_frame(inspector)) report_draw(inspector, state, draw);
    inspector->draw++;
    return is_recorded;
}

bool inspect_watch_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear) {
    const InspectSettings *wanted = &settings()->inspect;
    if (wanted->skips_drawing) return true;

    begin_work(inspector);
    if (wanted->checks) check_clear(inspector, targets, clear);
    bool is_recorded = render_clear(inspector->renderer, targets, clear);
    if (wanted->explains && inspect_is_chosen_frame(inspector)) explain_clear(inspector, targets, clear);
    if (wanted->report && inspect_is_chosen_frame(inspector)) report_clear(inspector, targets, clear);
    return is_recorded;
}

static void finish_frame(Inspector *inspector) {
    const InspectSettings *wanted = &settings()->inspect;
    if (wanted->checks) suspicions_end_frame(inspector);
    if (wanted->explains && inspect_is_chosen_frame(inspector)) explain_end_frame(inspector);
    if (wanted->report && inspect_is_chosen_frame(inspector)) report_write(inspector);
    if (inspect_is_chosen_frame(inspector)) run_state()->has_chosen_frame = true;
    inspector->has_work = false;
    inspector->draw = 0;
}

void inspect_end_frame(Inspector *inspector) {
    if (!inspector) return;
    begin_work(inspector);
    if (settings()->inspect.has_stats) stats_end_frame(inspector, frames_is_last(inspector->frame));
    finish_frame(inspector);
}

void inspect_destroy(Inspector *inspector) {
    if (!inspector) return;
    if (settings()->inspect.has_stats) stats_end_frame(inspector, true);
    if (inspector->has_work) finish_frame(inspector);

    render_query_release(inspector->query);
    table_free(&inspector->depth_buffers, NULL);
    table_free(&inspector->excused_objects, NULL);
    table_free(&inspector->listing_numbers, NULL);

    Text *texts[] = {&inspector->explanation, &inspector->report_steps, &inspector->report_listings};
    for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
    memory_free(inspector);
}
