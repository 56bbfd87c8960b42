/* The query `history`: what each event of a frame did to one pixel of one surface.
 *
 * Few of a frame's draws come near any one pixel. So a first walk asks of them all at once which do, and only those are
 * probed, while the frame is drawn. */
#include "inspect/history.h"
#include "replay/query.h"

typedef struct {
    Replay *replay;
    PixelPlace place;
    uint32_t first;
    RenderQuery **reaches; /* By event, from `first`: whether that draw may reach the pixel. */
    History history;
    bool is_cut_short;
    bool has_failed;
} HistoryWalk;

static bool open_probe(const HistoryWalk *walk, const InspectedDraw *subject, PixelProbe *probe) {
    uint32_t attachment = replay_find_attachment(subject->state, walk->place.surface);
    return subject->call.count && probe_open_target(probe, subject, attachment, walk->place.x, walk->place.y);
}

static void ask_reach(void *context, uint32_t event, const InspectedDraw *subject) {
    HistoryWalk *walk = context;
    PixelProbe probe;
    if (!open_probe(walk, subject, &probe)) return;
    RenderQuery *query = walk->reaches[event - walk->first] = render_query_create(walk->replay->renderer);
    walk->has_failed |= !query || !probe_ask_reach(&probe, query);
}

static void read_texel(PixelPlace place, float value[4]) {
    RenderPixels pixels = render_image_map(place.surface, RENDER_MAP_READ);
    picture_read_texel(pixels, render_image_desc(place.surface.image)->format, (uint32_t)place.x, (uint32_t)place.y,
                       value);
    render_image_unmap(place.surface);
}

/* Adds an entry if the event changes the pixel, for an event whose reach nothing else tells. */
static void add_if_changed(HistoryWalk *walk, uint32_t event, const char *verdict) {
    uint32_t before[4], after[4];
    float value[4];
    replay_seek(walk->replay, event);
    read_texel(walk->place, value);
    memcpy(before, value, sizeof before);
    replay_seek(walk->replay, event + 1);
    read_texel(walk->place, value);
    memcpy(after, value, sizeof after);
    if (memcmp(before, after, sizeof before) != 0) history_add_write(&walk->history, verdict, walk->place, event);
}

/* Whether the draw can go to other layers than the pixel's, which a probe cannot tell apart. */
static bool is_layered(const RenderState *state, RenderSurface surface) {
    const RenderStages *stages = &state->stages;
    const RenderShader *last = stages->geometry ? stages->geometry
                               : stages->domain ? stages->domain
                                                : state->pipeline.shaders[IR_VERTEX];
    uint32_t first = inspect_target(&state->targets, replay_find_attachment(state, surface)).layer;
    return state->targets.layers > 1 && (surface.layer != first || render_shader_chooses_destination(last));
}

static void add_draw(HistoryWalk *walk, uint32_t event) {
    InspectedDraw subject = replay_open_draw(walk->replay, event);
    PixelProbe probe;
    if (is_layered(subject.state, walk->place.surface)) {
        add_if_changed(walk, event, "written by a draw to several layers");
    } else if (open_probe(walk, &subject, &probe)) {
        walk->is_cut_short |= !history_add_draw(&walk->history, &probe, event);
        probe_close(&probe);
    }
}

typedef struct {
    const RenderImage *image;
    uint32_t count;
} OutputCount;

static void count_output(void *context, const ResourceUse *use) {
    OutputCount *outputs = context;
    outputs->count += use->kind == USED_AS_OUTPUT && use->surface.image == outputs->image;
}

static bool is_target(const RenderState *state, const RenderImage *image) {
    bool is_found = false;
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++) is_found |= inspect_target(&state->targets, i).image == image;
    return is_found;
}

static void add_event(HistoryWalk *walk, uint32_t event) {
    Replay *replay = walk->replay;
    const RenderImage *image = walk->place.surface.image;
    RenderQuery *reach = walk->reaches[event - walk->first];
    if (reach) {
        if (render_query_result(reach)) add_draw(walk, event);
        return;
    }

    const Command *command = replay_load_event(replay, event);
    if (command->kind == COMMAND_WRITE && command->write.resource == replay_image_index(image))
        add_if_changed(walk, event, "written by the program");

    OutputCount outputs = {image, 0};
    command_visit_uses(command, &replay->state, count_output, &outputs);
    if (!outputs.count || (command->kind == COMMAND_DRAW && is_target(&replay->state, image))) return;
    if (command->kind <= COMMAND_DISPATCH) {
        add_if_changed(walk, event, "written through a UAV");
        return;
    }
    replay_seek(replay, event + 1);
    history_add_command(&walk->history, command, walk->place, event);
}

static void add_after(Json *json, const HistoryEntry *entry) {
    json_open(json, "after", '{');
    if (entry->after.has_color) json_floats(json, "color", entry->after.color, 4);
    if (entry->after.has_depth) json_float(json, "depth", entry->after.depth);
    if (entry->after.has_stencil) json_integer(json, "stencil", entry->after.stencil);
    json_close(json, '}');
}

static void add_entry(Json *json, const HistoryEntry *entry) {
    Text text = {0};
    text_print(&text, "%s%s", entry->verdict, text_string(&entry->reason));

    json_open(json, NULL, '{');
    json_integer(json, "event", entry->number);
    json_string(json, "verdict", entry->verdict);
    json_take_text(json, "text", &text);
    json_boolean(json, "passed", entry->passed);
    json_boolean(json, "decides", entry->decides);
    add_after(json, entry);
    if (entry->is_primitive) json_integer(json, "primitive", entry->range.first);
    if (entry->is_primitive) json_integer(json, "instance", entry->range.instance);
    if (entry->has_output) json_floats(json, "output", entry->output, 4);
    if (entry->source.surface.image) {
        json_open(json, "source", '{');
        json_surface(json, entry->source.surface);
        json_integer(json, "x", entry->source.x);
        json_integer(json, "y", entry->source.y);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static Status find_history(Replay *replay, uint32_t first, uint32_t end, PixelPlace place, History *history,
                           bool *is_cut_short) {
    HistoryWalk walk = {replay, place, first, (RenderQuery **)memory_zeroed(end - first + 1, sizeof(RenderQuery *)),
                        .history = {0}};
    if (!walk.reaches) return status_out_of_memory();

    replay_walk_geometry(replay, first, end, place.surface, ask_reach, &walk);
    for (uint32_t event = first; event < end && !walk.has_failed; event++) add_event(&walk, event);
    for (uint32_t i = 0; i < end - first; i++)
        if (walk.reaches[i]) render_query_release(walk.reaches[i]);
    memory_free((void *)walk.reaches);

    history_find_deciders(&walk.history, place);
    *history = walk.history;
    *is_cut_short = walk.is_cut_short;
    return walk.has_failed ? status_out_of_memory() : status_ok();
}

RenderSurface replay_final_surface(Replay *replay, uint32_t first, uint32_t end) {
    while (end-- > first) {
        const Command *command = replay_load_event(replay, end);
        if (command->kind == COMMAND_PRESENT) return (RenderSurface){.image = command->present.image};
        if (command->kind == COMMAND_DRAW && replay->state.targets.colors[0].image)
            return replay->state.targets.colors[0];
    }
    return (RenderSurface){0};
}

uint32_t replay_find_last_draw(Replay *replay, uint32_t first, uint32_t end, PixelPlace *place) {
    for (;;) {
        History history = {0};
        HistoryEntry last = {0};
        bool is_cut_short;
        find_history(replay, first, end, *place, &history, &is_cut_short);
        for (size_t i = 0; i < history.count; i++)
            if (history.items[i].decides) last = history.items[i];
        history_free(&history);

        if (last.decides && replay->capture.events.items[last.number].command.kind == COMMAND_DRAW) return last.number;
        Rect whole = last.source.surface.image ? inspect_surface_rect(last.source.surface) : (Rect){0};
        if ((uint32_t)last.source.x >= (uint32_t)whole.right || (uint32_t)last.source.y >= (uint32_t)whole.bottom)
            return NO_EVENT;
        *place = last.source;
        end = last.number;
    }
}

void answer_history(Asking *asking) {
    Replay *replay = asking->replay;
    uint32_t event = asking_event(asking, UINT32_MAX);
    PixelPlace place = {.surface = asking_surface(asking)};
    Rect whole = place.surface.image ? inspect_surface_rect(place.surface) : (Rect){0};
    place.x = (int32_t)asking_number(asking, "x", (uint64_t)whole.right);
    place.y = (int32_t)asking_number(asking, "y", (uint64_t)whole.bottom);
    if (status_failed(asking->status)) return;

    History history = {0};
    bool is_cut_short = false;
    asking->status = find_history(replay, replay_frame_start(replay, event), replay_frame_end(replay, event), place,
                                  &history, &is_cut_short);
    json_open(asking->json, NULL, '{');
    json_open(asking->json, "entries", '[');
    for (size_t i = 0; i < history.count; i++) add_entry(asking->json, &history.items[i]);
    json_close(asking->json, ']');
    json_boolean(asking->json, "is_cut_short", is_cut_short);
    json_close(asking->json, '}');
    history_free(&history);
}
