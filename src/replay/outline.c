/* The queries `capture` and `times`: what a capture holds, and how long each of its events takes. */
#include "base/system/thread.h"
#include "replay/query.h"

static void add_output(void *json, const ResourceUse *use) {
    if (use->kind != USED_AS_OUTPUT) return;
    json_open(json, NULL, '{');
    if (use->buffer)
        json_integer(json, "buffer", replay_buffer_index(use->buffer));
    else
        json_surface(json, use->surface);
    json_close(json, '}');
}

/* Returns what a COMMAND_WRITE changes first. */
static ResourceUse written_by(const Capture *capture, const Command *command) {
    const CapturedResource *resource = &capture->resources.items[command->write.resource];
    Patch patch = command->write.patch_count ? capture->patches.items[command->write.first_patch] : (Patch){0};
    return (ResourceUse){{resource->image, patch.level, patch.layer}, resource->buffer, USED_AS_OUTPUT};
}

static void summarize_write(const Replay *replay, const Command *command, Text *text) {
    ResourceUse use = written_by(&replay->capture, command);
    text_add(text, "write to ");
    if (use.buffer)
        summary_add_buffer(use.buffer, text);
    else
        summary_add_surface(replay->inspector, use.surface, text);
}

static void add_event(Replay *replay, uint32_t index, Json *json) {
    static const char *const kinds[COMMAND_KINDS] = {
        [COMMAND_DRAW] = "draw",       [COMMAND_DISPATCH] = "dispatch", [COMMAND_CLEAR] = "clear",
        [COMMAND_CLEAR_UAV] = "clear", [COMMAND_WRITE] = "write",       [COMMAND_BEGIN_EVENT] = "begin",
        [COMMAND_END_EVENT] = "end",   [COMMAND_MARKER] = "marker",     [COMMAND_PRESENT] = "present"};
    const Event *event = &replay->capture.events.items[index];
    if (event->command.kind == COMMAND_DRAW && event->command.indirect.buffer) replay_seek(replay, index);
    const Command *command = replay_load_event(replay, index);

    Text text = {0};
    summary_add_command(replay->inspector, &replay->state, command, event->draw, &text);
    if (command->kind == COMMAND_WRITE) summarize_write(replay, command, &text);

    json_open(json, NULL, '{');
    json_string(json, "kind", kinds[command->kind] ? kinds[command->kind] : "copy");
    json_take_text(json, "text", &text);
    json_integer(json, "frame", event->frame);
    if (event->parent != NO_EVENT) json_integer(json, "parent", event->parent);
    if (command->kind == COMMAND_DRAW) json_integer(json, "draw", event->draw);

    json_open(json, "outputs", '[');
    command_visit_uses(command, &replay->state, add_output, json);
    if (command->kind == COMMAND_PRESENT)
        add_output(json, &(ResourceUse){{.image = command->present.image}, .kind = USED_AS_OUTPUT});
    if (command->kind == COMMAND_WRITE) {
        ResourceUse written = written_by(&replay->capture, command);
        add_output(json, &written);
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void add_resource(const Replay *replay, const CapturedResource *resource, Json *json) {
    json_open(json, NULL, '{');
    json_string(json, "name", resource->name);
    if (resource->buffer) {
        json_integer(json, "size", (int64_t)render_buffer_size(resource->buffer));
    } else {
        const RenderImageDesc *desc = render_image_desc(resource->image);
        Text format = {0};
        summary_add_format(replay->inspector, resource->image, &format);
        json_take_text(json, "format", &format);
        json_integer(json, "width", desc->width);
        json_integer(json, "height", desc->height);
        json_integer(json, "depth", desc->depth);
        json_integer(json, "layers", desc->layers);
        json_integer(json, "levels", desc->levels);
        json_integer(json, "samples", desc->samples);
        json_boolean(json, "is_depth", format_info(desc->format)->is_depth);
    }
    json_close(json, '}');
}

static void add_shader(const CapturedShader *shader, bool is_edited, Json *json) {
    json_open(json, NULL, '{');
    json_string(json, "name", shader->name);
    json_string(json, "stage", replay_stage_names[shader->origin.stage]);
    json_boolean(json, "is_fixed_function", !shader->origin.size);
    json_boolean(json, "is_edited", is_edited);
    json_close(json, '}');
}

const char *const replay_stage_names[RENDER_ALL_STAGES] = {"vertex", "pixel", "geometry", "hull", "domain", "compute"};

/* Returns the draw that a finding is about. The events are in the order of their frames and draws. */
static uint32_t find_event(const Capture *capture, const CapturedFinding *finding) {
    size_t low = 0, high = capture->events.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        const Event *event = &capture->events.items[middle];
        bool is_later =
            event->frame > finding->frame || (event->frame == finding->frame && event->draw > finding->draw);
        *(is_later ? &high : &low) = middle;
    }
    return (uint32_t)low;
}

static void add_finding(const Capture *capture, const CapturedFinding *finding, Json *json) {
    json_open(json, NULL, '{');
    json_string(json, "id", finding->id);
    json_string(json, "seen", finding->seen);
    json_string(json, "fix", finding->fix);
    json_integer(json, "event", find_event(capture, finding));
    json_close(json, '}');
}

void answer_capture(Asking *asking) {
    static const char *const apis[] = {"Direct3D 8", "Direct3D 9", "Direct3D 10", "Direct3D 11"};
    Replay *replay = asking->replay;
    const Capture *capture = &replay->capture;
    Json *json = asking->json;
    json_open(json, NULL, '{');
    json_string(json, "api", apis[capture->version - 8]);
    json_integer(json, "word_size", capture->word_size);

    json_open(json, "events", '[');
    for (uint32_t i = 0; i < capture->events.count; i++) add_event(replay, i, json);
    json_close(json, ']');

    json_open(json, "resources", '[');
    for (size_t i = 0; i < capture->resources.count; i++) add_resource(replay, &capture->resources.items[i], json);
    json_close(json, ']');

    json_open(json, "shaders", '[');
    for (size_t i = 0; i < capture->shaders.count; i++) add_shader(&capture->shaders.items[i], replay->edits[i], json);
    json_close(json, ']');

    json_open(json, "findings", '[');
    for (size_t i = 0; i < capture->findings.count; i++) add_finding(capture, &capture->findings.items[i], json);
    json_close(json, ']');
    json_close(json, '}');
}

void answer_times(Asking *asking) {
    Replay *replay = asking->replay;
    size_t total = replay->capture.events.count;
    uint32_t first = asking_number(asking, "first", total);
    uint64_t count = asking_has(asking, "count") ? asking_number(asking, "count", UINT32_MAX) : total;
    if (status_failed(asking->status)) return;

    replay_seek(replay, first);
    render_finish(replay->renderer);
    json_open(asking->json, NULL, '{');
    json_open(asking->json, "milliseconds", '[');
    for (uint32_t event = first; event < MIN(first + count, total) && !render_is_lost(replay->renderer); event++) {
        uint64_t start = clock_nanoseconds();
        replay_seek(replay, event + 1);
        render_finish(replay->renderer);
        uint64_t microseconds = (clock_nanoseconds() - start) / 1000;
        json_float(asking->json, NULL, (float)microseconds / 1000);
    }
    json_close(asking->json, ']');
    json_close(asking->json, '}');
}
