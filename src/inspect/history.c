/* Works out a pixel's history. A draw's primitives that cover the pixel are found by binary search, by probing half of
 * them at a time. */
#include "inspect/history.h"

typedef struct {
    History *history;
    PixelProbe *probe;
    uint32_t number, count;
    bool is_cut_short;
} Search;

static const char *name_verdict(const PixelProbe *probe, StateTopic verdict, bool has_causes) {
    static const char *const verdicts[] = {"clipped, as its z lies outside 0 to 1",
                                           "clipped by a plane",
                                           "culled",
                                           "failed the scissor test",
                                           "failed the alpha test",
                                           "failed the stencil test",
                                           "failed the depth test",
                                           "written"};
    const RenderBlend *blend = &probe->subject->state->pipeline.blend[probe->color_index];
    if (verdict == TOPIC_DISCARD && !has_causes) return "discarded by the pixel shader";
    if (verdict != TOPIC_BLEND) return verdicts[verdict];
    return !blend->write_mask || !probe->color ? "passed, but writes no colour"
           : blend->color.op                   ? "blended"
                                               : verdicts[verdict];
}

static void judge(const PixelProbe *probe, HistoryEntry *entry) {
    const RenderState *state = probe->subject->state;
    StateTopic verdict = probe_find_verdict(probe, entry->range);
    PixelValues before = probe_read(probe);
    Text causes = {0};
    float depth[4];
    names_describe(probe->subject->inspector, state, verdict, &causes);

    entry->verdict = name_verdict(probe, verdict, causes.length);
    if (verdict == TOPIC_STENCIL) text_print(&entry->reason, ", against %u in the buffer", before.stencil);
    if (verdict == TOPIC_DEPTH && probe_output(probe, entry->range, IR_DEPTH, depth))
        text_print(&entry->reason, ", with %.7g against %.7g in the buffer", depth[0], before.depth);
    if (causes.length) text_print(&entry->reason, ": %s", causes.characters);
    text_free(&causes);

    const RenderBlend *blend = &state->pipeline.blend[probe->color_index];
    bool is_depth = entry->place.surface.image == state->targets.depth.image;
    entry->passed = verdict == TOPIC_BLEND;
    entry->changes = entry->passed && (is_depth ? state->raster.depth_compare && state->raster.writes_depth
                                                : blend->write_mask && state->pipeline.shaders[IR_PIXEL]);
    entry->replaces =
        entry->changes && (is_depth || (!blend->color.op && !blend->logic_op && (blend->write_mask & 7) == 7));
    entry->has_output = verdict != TOPIC_SCISSOR && probe_output(probe, entry->range, IR_TARGET, entry->output);

    /* Failing the stencil or the depth test can change the stencil. */
    if (verdict >= TOPIC_STENCIL) probe_apply(probe, entry->range);
    entry->after = verdict >= TOPIC_STENCIL ? probe_read(probe) : before;
}

static void add_primitive(Search *search, PrimitiveRange range) {
    PixelProbe *probe = search->probe;
    search->is_cut_short = search->count == MOST_PRIMITIVES_IN_HISTORY ||
                           (!search->count && !probe_copy_targets(probe)) ||
                           !ARRAY_RESERVE(*search->history, search->history->count + 1);
    if (search->is_cut_short) return;

    HistoryEntry *entry = &search->history->items[search->history->count++];
    *entry = (HistoryEntry){{probe->surface, probe->x, probe->y},
                            .number = search->number,
                            .is_primitive = probe->subject->is_plain,
                            .range = range};
    search->count++;
    judge(probe, entry);
}

static void search_range(Search *search, PrimitiveRange range) {
    if (search->is_cut_short || !probe_reaches(search->probe, range)) return;
    if (range.instances <= 1 && range.count <= 1) {
        add_primitive(search, range);
        return;
    }

    PrimitiveRange low = range, high = range;
    if (range.instances > 1) {
        low.instances /= 2;
        high.instances -= low.instances;
        high.instance += low.instances;
    } else {
        low.count /= 2;
        high.count -= low.count;
        high.first += low.count;
    }
    search_range(search, low);
    search_range(search, high);
}

bool history_add_draw(History *history, PixelProbe *probe, uint32_t number) {
    Search search = {history, probe, number, .count = 0};
    if (!probe->subject->is_plain || probe->subject->primitive_count)
        search_range(&search, probe_whole_draw(probe->subject));
    return !search.is_cut_short;
}

static bool is_same_surface(RenderSurface a, RenderSurface b) {
    return a.image == b.image && a.level == b.level && a.layer == b.layer;
}

static bool contains(Rect rect, PixelPlace place) {
    return place.x >= rect.left && place.x < rect.right && place.y >= rect.top && place.y < rect.bottom;
}

static void add_entry(History *history, const char *verdict, PixelPlace place, PixelPlace source, uint32_t number) {
    bool is_depth = format_info(render_image_desc(place.surface.image)->format)->is_depth;
    RenderTargets targets = {0};
    *(is_depth ? &targets.depth : targets.colors) = place.surface;
    (void)ARRAY_PUSH(*history,
                     (HistoryEntry){place, source, number, .verdict = verdict, .passed = true, .changes = true,
                                    .replaces = true, .after = probe_read_targets(&targets, 0, place.x, place.y)});
}

void history_add_write(History *history, const char *verdict, PixelPlace place, uint32_t number) {
    add_entry(history, verdict, place, (PixelPlace){0}, number);
}

static bool clear_reaches(const RenderTargets *targets, const RenderClear *clear, PixelPlace place) {
    uint32_t cleared = clear->color_mask | (uint32_t)(clear->clears_depth || clear->clears_stencil)
                                               << RENDER_MAX_TARGETS;
    FOR_EACH_BIT (i, contains(clear->rect, place) ? cleared : 0) {
        RenderSurface target = inspect_target(targets, i);
        if (target.image == place.surface.image && target.level == place.surface.level &&
            place.surface.layer - target.layer < MAX(targets->layers, 1))
            return true;
    }
    return false;
}

/* `skipped` is how many of the view's first levels are not written. */
static bool view_reaches(const RenderView *view, uint32_t skipped, uint32_t levels, RenderSurface surface) {
    return view->image == surface.image && surface.level >= view->first_level + skipped &&
           (!levels || surface.level < view->first_level + levels) && surface.layer >= view->first_layer &&
           (!view->layer_count || surface.layer - view->first_layer < view->layer_count);
}

static int32_t scale_into(int32_t at, int32_t start, int32_t end, int32_t other_start, int32_t other_end) {
    return (int32_t)(other_start + (2 * ((int64_t)at - start) + 1) * ((int64_t)other_end - other_start) /
                                       (2 * ((int64_t)end - start)));
}

/* Describes a command that copies a rectangle as a blit. Its images are null for any other command. */
static RenderBlit as_blit(const Command *command) {
    if (command->kind == COMMAND_BLIT) return command->blit;
    if (command->kind == COMMAND_RESOLVE) {
        Rect whole = inspect_surface_rect(command->resolve.to);
        return (RenderBlit){command->resolve.to, command->resolve.from, whole, whole, .linear = false};
    }
    if (command->kind != COMMAND_COPY) return (RenderBlit){0};

    const RenderBox *box = &command->copy.box;
    int32_t x = (int32_t)MIN(command->copy.x, RENDER_MAX_SIZE), y = (int32_t)MIN(command->copy.y, RENDER_MAX_SIZE);
    int32_t from_x = (int32_t)MIN(box->x, RENDER_MAX_SIZE), from_y = (int32_t)MIN(box->y, RENDER_MAX_SIZE);
    int32_t width = (int32_t)MIN(box->width, RENDER_MAX_SIZE), height = (int32_t)MIN(box->height, RENDER_MAX_SIZE);
    return (RenderBlit){command->copy.to,
                        command->copy.from,
                        {x, y, x + width, y + height},
                        {from_x, from_y, from_x + width, from_y + height},
                        .linear = false};
}

void history_add_command(History *history, const Command *command, PixelPlace place, uint32_t number) {
    if (!contains(inspect_surface_rect(place.surface), place)) return;
    if ((command->kind == COMMAND_CLEAR && clear_reaches(command->clear.targets, &command->clear.values, place)) ||
        (command->kind == COMMAND_CLEAR_UAV && view_reaches(&command->clear_uav.view, 0, 1, place.surface)))
        history_add_write(history, "cleared", place, number);

    const RenderView *mips = &command->mips.view;
    if (command->kind == COMMAND_GENERATE_MIPS && view_reaches(mips, 1, mips->level_count, place.surface))
        history_add_write(history, "generated from the level before", place, number);

    RenderBlit blit = as_blit(command);
    if (!is_same_surface(blit.to, place.surface) || !contains(blit.to_rect, place)) return;
    Rect to = blit.to_rect, from = blit.from_rect;
    PixelPlace source = {blit.from, scale_into(place.x, to.left, to.right, from.left, from.right),
                         scale_into(place.y, to.top, to.bottom, from.top, from.bottom)};
    add_entry(history, command->kind == COMMAND_RESOLVE ? "resolved" : "copied", place, source, number);
}

void history_find_deciders(History *history, PixelPlace place) {
    for (size_t i = history->count; i-- && place.surface.image;) {
        HistoryEntry *entry = &history->items[i];
        entry->decides = entry->changes && is_same_surface(entry->place.surface, place.surface) &&
                         entry->place.x == place.x && entry->place.y == place.y;
        if (entry->decides && entry->replaces) place = entry->source;
    }
}

void history_free(History *history) {
    for (size_t i = 0; i < history->count; i++) text_free(&history->items[i].reason);
    ARRAY_FREE(*history);
}
