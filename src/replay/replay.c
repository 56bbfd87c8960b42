/* Opens a capture, and runs its events. */
#include "replay/replay.h"
#include "base/system/run_state.h"
#include "present/presenter.h"
#include "replay/shaders.h"

/* The replay stands in for the front end, and answers from what the capture has of the loaded event. */

static const ApiState *api_state_of(void *replay) {
    assert(((Replay *)replay)->described);
    return ((Replay *)replay)->described;
}

static uint32_t find_target_format(void *replay, uint32_t attachment) {
    return api_state_of(replay)->target_formats[attachment];
}
static uint32_t find_input_slot(void *replay, uint32_t stream) { return api_state_of(replay)->input_slots[stream]; }
static void describe_alpha_test(void *replay, Text *states) { text_add(states, api_state_of(replay)->alpha_test); }
static void describe_state(void *replay, Text *lines) { text_add(lines, api_state_of(replay)->lines); }

static Status open_parts(Replay *replay, const void *bytes, size_t size, uint64_t memory_limit) {
    Capture *capture = &replay->capture;
    replay->renderer = render_create();
    if (!replay->renderer) return status_out_of_memory();
    Status status = capture_read(capture, replay->renderer, bytes, size, replay_make_shader, memory_limit);
    if (status_failed(status)) return status;

    InspectFrontEnd front_end = {.api = capture->version <= 9 ? INSPECT_D3D9 : INSPECT_D3D11,
                                 .is_older_api = capture->version % 2 == 0,
                                 .is_replay = true,
                                 .device = replay,
                                 .find_target_format = find_target_format,
                                 .describe_alpha_test = describe_alpha_test,
                                 .describe_state = describe_state,
                                 .find_input_slot = find_input_slot};
    replay->inspector = inspect_create(replay->renderer, &front_end);
    replay->edits = (ShaderEdit **)memory_zeroed(capture->shaders.count + 1, sizeof(ShaderEdit *));
    return replay->inspector && replay->edits ? status_ok() : status_out_of_memory();
}

Status replay_open(const void *bytes, size_t size, uint64_t memory_limit, Replay **replay) {
    *replay = memory_zeroed(1, sizeof **replay);
    Status status = *replay ? open_parts(*replay, bytes, size, memory_limit) : status_out_of_memory();
    if (status_is_ok(status)) return status;
    replay_close(*replay);
    *replay = NULL;
    return status;
}

void replay_close(Replay *replay) {
    if (!replay) return;
    inspect_destroy(replay->inspector);
    for (size_t i = 0; replay->edits && i < replay->capture.shaders.count; i++) edit_free(replay->edits[i]);
    memory_free((void *)replay->edits);
    text_free(&replay->refusal);
    memory_free(replay->kept.pixels.bytes);
    capture_free(&replay->capture);
    if (replay->renderer) render_destroy(replay->renderer);
    memory_free(replay);
}

uint32_t replay_image_index(const RenderImage *image) { return render_image_notes(image)->number - 1; }
uint32_t replay_buffer_index(const RenderBuffer *buffer) { return render_buffer_notes(buffer)->number - 1; }
uint32_t replay_shader_index(const RenderShader *shader) { return render_shader_notes(shader)->number - 1; }

RenderState *replay_load_state(Replay *replay, uint32_t index) {
    const Event *event = &replay->capture.events.items[index];
    RenderState *state = &replay->state;
    capture_load_state(state, replay->loaded ? replay->loaded->state : NULL, event->state);
    replay->loaded = event;
    replay->described = event->api_state;

    for (IrStage stage = IR_VERTEX; stage <= IR_COMPUTE; stage++) {
        const RenderShader *shader = *command_shader_slot(state, stage);
        ShaderEdit *edit = shader ? replay->edits[replay_shader_index(shader)] : NULL;
        if (!edit) continue;
        edit_bind(edit, state, stage);
        replay->loaded = NULL;
    }
    return state;
}

const Command *replay_load_event(Replay *replay, uint32_t index) {
    const Event *event = &replay->capture.events.items[index];
    if (event->state) replay_load_state(replay, index);
    return &event->command;
}

static void apply_write(const Capture *capture, const Command *command) {
    capture_apply_patches(capture, &capture->resources.items[command->write.resource], command->write.first_patch,
                          command->write.patch_count);
}

static void run_event(Replay *replay, uint32_t index) {
    const Command *command = replay_load_event(replay, index);
    if (command->kind == COMMAND_WRITE) apply_write(&replay->capture, command);
    command_run(replay->renderer, &replay->state, command);
}

void replay_seek(Replay *replay, uint32_t event) {
    const Capture *capture = &replay->capture;
    if (render_is_lost(replay->renderer)) {
        render_recover(replay->renderer);
        replay_forget_position(replay);
    }

    if (replay->position > event) {
        for (size_t i = 0; i < capture->resources.count; i++)
            if (capture->resources.items[i].is_changed) capture_reset_resource(capture, &capture->resources.items[i]);
        replay->state.dirty = RENDER_DIRTY_ALL;
        replay->position = 0;
    }
    for (; replay->position < event; replay->position++) run_event(replay, replay->position);
}

InspectedDraw replay_open_draw(Replay *replay, uint32_t event) {
    replay_seek(replay, event);
    RenderDraw draw = command_read_draw(replay_load_event(replay, event));
    return subject_open(replay->inspector, &replay->state, &draw);
}

uint32_t replay_frame_start(const Replay *replay, uint32_t event) {
    const Event *events = replay->capture.events.items;
    while (event && events[event - 1].frame == events[event].frame) event--;
    return event;
}

uint32_t replay_frame_end(const Replay *replay, uint32_t event) {
    const Event *events = replay->capture.events.items;
    while (++event < replay->capture.events.count && events[event - 1].frame == events[event].frame) continue;
    return event;
}

uint32_t replay_find_attachment(const RenderState *state, RenderSurface surface) {
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++) {
        RenderSurface target = inspect_target(&state->targets, i);
        if (target.image == surface.image && target.level == surface.level &&
            surface.layer - target.layer < MAX(state->targets.layers, 1))
            return i;
    }
    return NO_ATTACHMENT;
}

typedef struct {
    const Capture *capture;
    bool has_drawn_geometry;
} GeometryCheck;

static void check_geometry_input(void *context, const ResourceUse *use) {
    GeometryCheck *check = context;
    uint32_t index = use->buffer ? replay_buffer_index(use->buffer) : replay_image_index(use->surface.image);
    check->has_drawn_geometry |= use->kind == USED_FOR_GEOMETRY && check->capture->resources.items[index].is_drawn;
}

static bool draws_to(Replay *replay, uint32_t event, RenderSurface surface) {
    return replay->capture.events.items[event].command.kind == COMMAND_DRAW &&
           replay_find_attachment(replay_load_state(replay, event), surface) != NO_ATTACHMENT;
}

void replay_walk_geometry(Replay *replay, uint32_t first, uint32_t end, RenderSurface surface, DrawVisitor *visit,
                          void *context) {
    const Event *events = replay->capture.events.items;
    GeometryCheck check = {&replay->capture, false};
    for (uint32_t i = first; i < end && !check.has_drawn_geometry; i++)
        if (draws_to(replay, i, surface))
            command_visit_uses(&events[i].command, &replay->state, check_geometry_input, &check);

    /* Usually the geometry comes from the program alone, and then nothing needs to be drawn. */
    replay_seek(replay, first);
    for (uint32_t i = first; i < end; i++) {
        if (!check.has_drawn_geometry) replay->position = i;
        if (!check.has_drawn_geometry && events[i].command.kind == COMMAND_WRITE) run_event(replay, i);
        if (!draws_to(replay, i, surface)) continue;
        InspectedDraw subject = replay_open_draw(replay, i);
        visit(context, i, &subject);
    }
    if (!check.has_drawn_geometry) replay_forget_position(replay);
}

static bool present(Replay *replay, Presenter *presenter, const Command *command) {
    Rect rect = command->present.source;
    WindowRect source = {rect.left, rect.top, rect.right, rect.bottom};
    PresentRequest request = {{command->present.image, command->present.encoding, command->present.resolves_first},
                              .source = command->present.has_source ? &source : NULL,
                              .gamma = (const WindowGamma *)command->present.gamma,
                              .may_wait = true};

    /* Each frame may come from another swap chain, with another size. */
    run_state()->frames = command->present.number;
    bool is_presented = presenter_present(presenter, replay->renderer, replay->inspector, &request) == PRESENT_DONE;
    presenter_forget_buffers(presenter);
    return is_presented;
}

bool replay_play(Replay *replay) {
    const Capture *capture = &replay->capture;
    Presenter presenter = {0};
    bool succeeded = true;
    replay_seek(replay, 0);

    for (uint32_t i = 0; i < capture->events.count; i++) {
        const Command *command = replay_load_event(replay, i);
        run_state()->frames = capture->events.items[i].frame;
        if (command->kind < COMMAND_WRITE) succeeded &= inspect_watch(replay->inspector, &replay->state, command);
        if (command->kind == COMMAND_WRITE) apply_write(capture, command);
        if (command->kind == COMMAND_PRESENT) succeeded &= present(replay, &presenter, command);
    }

    presenter_release(&presenter);
    render_finish(replay->renderer);
    replay->position = (uint32_t)capture->events.count;
    return succeeded && !render_is_lost(replay->renderer);
}
