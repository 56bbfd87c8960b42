/* Hands each command and frame to the parts of the debugger that the settings ask for. */
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include "inspect/inspector.h"
#include "window/frames.h"

/* The costly checks run in the first few frames, and then at intervals: most mistakes show from the start or
 * persist. */
enum { FIRST_CHECKED_FRAMES = 4, CHECK_INTERVAL = 30 };

/* The debugger that last saw a command. If the program exits without releasing its device, this one still prints its
 * explanation and saves its capture. */
static Inspector *_Atomic latest;

Inspector *inspect_create(Renderer *renderer, const InspectFrontEnd *front_end) {
    const InspectSettings *wanted = &settings()->inspect;
    if (!settings_ask_to_inspect() && !front_end->is_replay) return NULL;

    Inspector *inspector = memory_zeroed(1, sizeof *inspector);
    if (!inspector || !(inspector->query = render_query_create(renderer))) {
        log_error("there is no memory for the debugger");
        memory_free(inspector);
        return NULL;
    }

    inspector->renderer = renderer;
    inspector->front_end = *front_end;
    inspector->frame = frames_presented();
    inspector->chosen_frame = wanted->frame;
    inspector->checks = (wanted->prints_findings || wanted->capture) && !front_end->is_replay;
    if (inspector->checks && wanted->prints_findings) findings_listen();
    return inspector;
}

void inspect_use_older_api(Inspector *inspector) {
    if (inspector) inspector->front_end.is_older_api = true;
}

void inspect_keep_origin(const Inspector *inspector, const RenderShader *shader, const ShaderOrigin *origin) {
    size_t size = ALIGN_UP((size_t)origin->size, 4);
    ShaderOrigin *copy = inspector ? memory_allocate(sizeof *copy + size + origin->variant_size) : NULL;
    if (!copy) return;

    uint8_t *bytes = (uint8_t *)(copy + 1);
    *copy = *origin;
    if (origin->size) copy->bytecode = memcpy(bytes, origin->bytecode, origin->size);
    if (origin->variant_size) copy->variant = memcpy(bytes + size, origin->variant, origin->variant_size);
    render_shader_notes(shader)->origin = copy;
}

void inspect_keep_name(const Inspector *inspector, RenderNotes *notes, const void *name, size_t size) {
    if (!inspector) return;
    Text copy = {0};
    if (name) text_add_bytes(&copy, name, MIN(size, LONGEST_LABEL));
    memory_free(notes->name);
    notes->name = copy.characters;
}

static void begin_work(Inspector *inspector) {
    if (inspector->has_work) return;
    inspector->frame = frames_presented();
    inspector->frame_start = clock_nanoseconds();
    inspector->has_work = true;
    run_state()->has_inspected = true;
}

static bool is_checked_frame(const Inspector *inspector) {
    return inspector->checks && (inspector->frame < FIRST_CHECKED_FRAMES || inspector->frame % CHECK_INTERVAL == 0 ||
                                 inspect_is_chosen_frame(inspector) || inspector->capture);
}

static bool is_explained(const Inspector *inspector) {
    return settings()->inspect.explains && inspect_is_chosen_frame(inspector);
}

static void examine_draw(Inspector *inspector, const RenderState *state, const RenderDraw *draw) {
    uint32_t mode = cpu_enter_float_mode();
    InspectedDraw subject = subject_open(inspector, state, draw);
    if (inspector->checks) check_state(&subject);
    if (inspector->checks && subject.is_plain) check_counts(&subject);
    if (is_checked_frame(inspector)) check_geometry(&subject);
    if (is_explained(inspector)) explain_draw(&subject);
    cpu_restore_float_mode(mode);
}

static void examine(Inspector *inspector, const RenderState *state, const Command *command) {
    if (command->kind == COMMAND_DRAW && (inspector->checks || is_explained(inspector))) {
        RenderDraw draw = command_read_draw(command);
        if (draw.count) examine_draw(inspector, state, &draw);
    }
    if (inspector->checks) check_command(inspector, command);
}

static bool run_timed(Inspector *inspector, RenderState *state, const Command *command) {
    render_finish(inspector->renderer);
    uint64_t start = clock_nanoseconds();
    bool is_recorded = command_run(inspector->renderer, state, command);
    render_finish(inspector->renderer);
    stats_add(inspector, state, command, clock_nanoseconds() - start);
    return is_recorded;
}

static bool watch(Inspector *inspector, RenderState *state, const Command *command) {
    const InspectSettings *wanted = &settings()->inspect;

    /* Copies alone don't start a frame, since Present itself ends with some. */
    if (command->kind <= COMMAND_CLEAR) begin_work(inspector);
    if (!inspector->has_work) inspector->frame = frames_presented();
    capturing_open(inspector);
    examine(inspector, state, command);

    bool is_chosen = inspect_is_chosen_frame(inspector);
    if (inspector->capture) capturing_add(inspector, state, command);
    bool is_recorded = wanted->has_stats && is_chosen ? run_timed(inspector, state, command)
                                                      : command_run(inspector->renderer, state, command);
    if (inspector->capture) capture_after_command(inspector->capture, command);

    if (command->kind != COMMAND_DRAW && is_explained(inspector)) explain_command(inspector, state, command);
    if (wanted->report && is_chosen) report_add(inspector, state, command);
    inspector->draw += command->kind == COMMAND_DRAW;
    return is_recorded;
}

bool inspect_watch(Inspector *inspector, RenderState *state, const Command *command) {
    bool is_draw = command->kind == COMMAND_DRAW;
    if (settings()->inspect.skips_drawing && (is_draw || command->kind == COMMAND_CLEAR)) return true;
    if (is_draw && !state->pipeline.shaders[IR_VERTEX]) return true;
    if (atomic_exchange(&inspector->is_in_use, true)) return command_run(inspector->renderer, state, command);

    latest = inspector;
    bool is_recorded = watch(inspector, state, command);
    inspector->is_in_use = false;
    return is_recorded;
}

/* `present` is null if the device is being released. */
static void finish_frame(Inspector *inspector, const Command *present) {
    const InspectSettings *wanted = &settings()->inspect;
    if (inspector->checks) suspicions_end_frame(inspector);
    if (is_explained(inspector)) explain_end_frame(inspector, present ? present->present.image : NULL);
    if (wanted->report && inspect_is_chosen_frame(inspector)) report_write(inspector, present);
    if (inspect_is_chosen_frame(inspector)) run_state()->has_chosen_frame = true;
    if (inspector->capture && present) capturing_present(inspector, present);
    inspector->has_work = false;
    inspector->draw = 0;
}

void inspect_end_frame(Inspector *inspector, const Command *present) {
    if (!inspector || atomic_exchange(&inspector->is_in_use, true)) return;
    begin_work(inspector);
    capturing_open(inspector);
    if (settings()->inspect.has_stats) stats_end_frame(inspector, frames_is_last(inspector->frame));
    finish_frame(inspector, present);
    inspector->is_in_use = false;
}

/* The renderer's threads may be gone by now, so this does only what needs no drawing. */
__attribute__((destructor)) static void finish_at_exit(void) {
    Inspector *inspector = atomic_exchange(&latest, NULL);
    if (!inspector || atomic_exchange(&inspector->is_in_use, true)) return;
    if (inspector->has_work && is_explained(inspector)) explain_end_frame(inspector, NULL);
    capturing_close(inspector);
}

void inspect_destroy(Inspector *inspector) {
    if (!inspector) return;
    atomic_compare_exchange_strong(&latest, &(Inspector *){inspector}, NULL);
    if (!inspector->is_in_use && settings()->inspect.has_stats) stats_end_frame(inspector, true);
    if (!inspector->is_in_use && inspector->has_work) finish_frame(inspector, NULL);
    capturing_close(inspector);

    render_query_release(inspector->query);
    table_free(&inspector->depth_buffers, NULL);
    table_free(&inspector->excused_objects, NULL);
    explain_free(inspector);
    report_free(inspector);
    memory_free(inspector);
}
