/* Implements --explain: tells one pixel's history in one frame. It leads with what decided the pixel. A real frame has
 * thousands of other fragments there, so only the last few with each verdict are told in full, and the rest are
 * counted. */
#include "inspect/explain.h"
#include "capture/used_slots.h"
#include <stdio.h>

enum { MOST_TOLD_DECIDERS = 8, MOST_TOLD_OF_VERDICT = 2, MOST_NAMED_DRAWS = 6 };

/* The words for a HistoryEntry. They are made at once, since its resources may be gone by the end of the frame. */
typedef struct {
    Text heading; /* Its command, which a draw's entries repeat. */
    Text label;   /* Which primitive it is. Only a draw's entry has this. */
    Text details, values;
    bool is_told, is_last_of_cut_draw;
} Wording;

struct Explanation {
    History history;
    ARRAY_OF(Wording) wordings; /* By entry. */
    Text text;                  /* The finished explanation. */
};

static Explanation *explanation_of(Inspector *inspector) {
    if (!inspector->explanation) inspector->explanation = memory_zeroed(1, sizeof(Explanation));
    return inspector->explanation;
}

static PixelPlace place_in(RenderSurface surface) {
    return (PixelPlace){surface, (int32_t)settings()->inspect.x, (int32_t)settings()->inspect.y};
}

/* Returns the empty wording of the next entry that has none, or null if there is no such entry. */
static Wording *next_wording(Explanation *explanation) {
    bool is_added =
        explanation->wordings.count < explanation->history.count && ARRAY_PUSH(explanation->wordings, (Wording){0});
    return is_added ? &ARRAY_LAST(explanation->wordings) : NULL;
}

static void add_values(Text *text, PixelValues values) {
    if (values.has_color) {
        text_add(text, " colour");
        explain_add_vector(text, values.color, 4);
    }
    if (values.has_depth) text_print(text, " depth %.7g", values.depth);
    if (values.has_stencil) text_print(text, " stencil %u", values.stencil);
}

static void word_fragment(Wording *wording, const PixelProbe *probe, const HistoryEntry *entry) {
    const InspectedDraw *subject = probe->subject;
    text_print(&wording->heading, "draw %u: ", entry->number);
    summary_add_draw(subject->inspector, subject->state, &subject->call, &wording->heading);

    if (entry->is_primitive)
        text_print(&wording->label, "%s %u", subject_name_primitive(subject->call.topology), entry->range.first);
    else
        text_add(&wording->label, "as a whole");
    if (entry->is_primitive && subject->call.instances > 1)
        text_print(&wording->label, " of instance %u", entry->range.instance);

    explain_primitive(probe, entry, &wording->details);
    add_values(&wording->values, entry->after);
}

void explain_draw(const InspectedDraw *subject) {
    Inspector *inspector = subject->inspector;
    Explanation *explanation = explanation_of(inspector);
    PixelPlace place = place_in((RenderSurface){0});
    PixelProbe probe;
    if (!explanation || !probe_open(&probe, subject, place.x, place.y)) return;

    RenderTotals totals = render_save_totals(inspector->renderer);
    bool is_whole = history_add_draw(&explanation->history, &probe, inspector->draw);
    for (Wording *wording; (wording = next_wording(explanation));) {
        word_fragment(wording, &probe, &explanation->history.items[explanation->wordings.count - 1]);
        wording->is_last_of_cut_draw = !is_whole && explanation->wordings.count == explanation->history.count;
    }
    probe_close(&probe);
    render_restore_totals(inspector->renderer, &totals);
}

typedef struct {
    History *history;
    const Command *command;
    uint32_t draw;
} CommandWalk;

static void add_output(void *context, const ResourceUse *use) {
    const CommandWalk *walk = context;
    if (use->kind != USED_AS_OUTPUT || use->buffer) return;

    PixelPlace place = place_in(use->surface);
    Rect whole = inspect_surface_rect(use->surface);
    if (walk->command->kind != COMMAND_DISPATCH)
        history_add_command(walk->history, walk->command, place, walk->draw);
    else if (place.x < whole.right && place.y < whole.bottom)
        history_add_write(walk->history, "bound as a UAV", place, walk->draw);
}

void explain_command(Inspector *inspector, const RenderState *state, const Command *command) {
    Explanation *explanation = explanation_of(inspector);
    if (!explanation) return;

    if (command->kind == COMMAND_DISPATCH) {
        UsedSlots slots = used_slots_of_shader(state->stages.compute);
        used_slots_copy(&inspector->state, state, (const UsedSlots *[RENDER_ALL_STAGES]){[IR_COMPUTE] = &slots});
    }
    command_visit_uses(command, &inspector->state, add_output,
                       &(CommandWalk){&explanation->history, command, inspector->draw});

    for (Wording *wording; (wording = next_wording(explanation));) {
        const HistoryEntry *entry = &explanation->history.items[explanation->wordings.count - 1];
        summary_add_command(inspector, state, command, inspector->draw, &wording->heading);
        add_values(&wording->values, entry->after);
    }
}

/* Chooses the entries to tell in full. */
static void choose_entries(Explanation *explanation) {
    Table told = {0}; /* From a verdict to how many entries with it are told. */
    size_t deciders = 0;
    for (size_t i = explanation->wordings.count; i--;) {
        const HistoryEntry *entry = &explanation->history.items[i];
        Wording *wording = &explanation->wordings.items[i];
        uintptr_t count = (uintptr_t)table_find(&told, entry->verdict, strlen(entry->verdict));
        wording->is_told =
            entry->decides ? deciders++ < MOST_TOLD_DECIDERS || entry->replaces : count < MOST_TOLD_OF_VERDICT;
        if (!entry->decides)
            table_set(&told, entry->verdict, strlen(entry->verdict),
                      (void *)(count + 1)); /* NOLINT: a number, as a table's value. */
    }
    table_free(&told, NULL);
}

static void add_lead(Explanation *explanation) {
    Text *text = &explanation->text;
    size_t count = 0, last = 0;
    for (size_t i = 0; i < explanation->wordings.count; i++) {
        if (!explanation->history.items[i].decides) continue;
        const Wording *wording = &explanation->wordings.items[i];
        last = i;
        if (count++) continue;

        text_add(text, "  It was decided by ");
        if (explanation->history.items[i].is_primitive) text_print(text, "%s of ", text_string(&wording->label));
        text_print(text, "%s%s", wording->label.length ? "" : "the ", text_string(&wording->heading));
    }

    if (count > 1) text_print(text, ", and by %lu more after it", (unsigned long)count - 1);
    if (count)
        text_print(text, ".\n  It ends as%s.\n", text_string(&explanation->wordings.items[last].values));
    else if (explanation->wordings.count)
        text_add(text, "  Nothing in this frame wrote to it.\n");
}

static void add_told(Explanation *explanation) {
    Text *text = &explanation->text;
    const char *heading = "";
    for (size_t i = 0; i < explanation->wordings.count; i++) {
        const HistoryEntry *entry = &explanation->history.items[i];
        const Wording *wording = &explanation->wordings.items[i];
        if (wording->is_told && strcmp(heading, text_string(&wording->heading)) != 0) {
            heading = text_string(&wording->heading);
            text_print(text, "  %s\n", heading);
        }
        if (wording->is_told && wording->label.length)
            text_print(text, "    %s: %s%s\n%s      leaves%s\n", wording->label.characters, entry->verdict,
                       text_string(&entry->reason), text_string(&wording->details), text_string(&wording->values));
        if (wording->is_last_of_cut_draw) text_print(text, "  The rest of draw %u is left out.\n", entry->number);
    }
}

/* Adds a line that counts the untold entries with the same verdict as entry `first`, and marks them as told. */
static void add_folded(Explanation *explanation, size_t first) {
    const char *verdict = explanation->history.items[first].verdict;
    Text draws = {0};
    uint32_t count = 0, draw_count = 0, last_draw = UINT32_MAX;
    for (size_t i = first; i < explanation->wordings.count; i++) {
        const HistoryEntry *entry = &explanation->history.items[i];
        Wording *wording = &explanation->wordings.items[i];
        if (wording->is_told || strcmp(entry->verdict, verdict) != 0) continue;
        wording->is_told = true;
        count++;
        if (!wording->label.length || entry->number == last_draw) continue;
        last_draw = entry->number;
        if (draw_count++ < MOST_NAMED_DRAWS) text_print(&draws, "%s%u", draws.length ? ", " : "", last_draw);
    }

    text_print(&explanation->text, "  %u more: %s", count, verdict);
    if (draw_count) text_print(&explanation->text, ", in draw%s %s", draw_count > 1 ? "s" : "", text_string(&draws));
    if (draw_count > MOST_NAMED_DRAWS) text_print(&explanation->text, " and %u others", draw_count - MOST_NAMED_DRAWS);
    text_add(&explanation->text, "\n");
    text_free(&draws);
}

/* Returns the surface that the frame's last write to the pixel went to. */
static RenderSurface last_written(const History *history) {
    for (size_t i = history->count; i--;)
        if (history->items[i].changes) return history->items[i].place.surface;
    return (RenderSurface){0};
}

void explain_end_frame(Inspector *inspector, RenderImage *presented) {
    Explanation *explanation = explanation_of(inspector);
    if (!explanation || explanation->text.length) return;

    PixelPlace place = place_in(presented ? (RenderSurface){.image = presented} : last_written(&explanation->history));
    history_find_deciders(&explanation->history, place);
    choose_entries(explanation);

    Text *text = &explanation->text;
    text_print(text, "rhw: pixel %d,%d in frame %u\n", place.x, place.y, inspector->frame);
    add_lead(explanation);
    add_told(explanation);
    for (size_t i = 0; i < explanation->wordings.count; i++)
        if (!explanation->wordings.items[i].is_told) add_folded(explanation, i);
    text_print(text,
               explanation->wordings.count ? "  The frame ends, after %u draws.\n"
                                           : "  No clear, and none of the frame's %u draws, reaches it.\n",
               inspector->draw);
    fputs(text_string(text), stderr);
}

const char *explain_text(const Inspector *inspector) {
    return inspector->explanation ? text_string(&inspector->explanation->text) : "";
}

void explain_free(Inspector *inspector) {
    Explanation *explanation = inspector->explanation;
    if (!explanation) return;
    for (size_t i = 0; i < explanation->wordings.count; i++) {
        Wording *wording = &explanation->wordings.items[i];
        Text *texts[] = {&wording->heading, &wording->label, &wording->details, &wording->values};
        for (size_t j = 0; j < COUNT_OF(texts); j++) text_free(texts[j]);
    }
    ARRAY_FREE(explanation->wordings);
    history_free(&explanation->history);
    text_free(&explanation->text);
    memory_free(explanation);
}
