/* Implements --explain: describes every clear and primitive that touches one pixel in one frame. A draw's primitives
 * that cover the pixel are found by binary search, replaying half of them at a time. */
#include "inspect/replay.h"
#include <stdio.h>

enum { MOST_PRIMITIVES_IN_DRAW = 32 };

typedef struct {
    Replay replay;
    Inspector *inspector;
    Text *text;
    uint32_t told; /* How many of this draw's primitives have been described. */
} Story;

static void add_vector(Text *text, const float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) text_print(text, "%s%.6g", i ? ", " : " (", values[i]);
    text_add(text, ")");
}

/* Starts the text of one clear or draw, after a heading if it is the first. */
static void begin_event(Inspector *inspector) {
    const InspectSettings *wanted = &settings()->inspect;
    if (!inspector->explanation.length)
        text_print(&inspector->explanation, "rhw: pixel %u,%u in frame %u\n", wanted->x, wanted->y, inspector->frame);
    inspector->explained_events++;
}

/* Prints the newest text at once, in case the program never finishes the frame. */
static void print_since(const Inspector *inspector, size_t start) {
    fputs(text_string(&inspector->explanation) + start, stderr);
}

static void tell_vertex(const Story *story, uint32_t instance, uint32_t index, float position[4]) {
    const Subject *subject = story->replay.subject;
    const RenderPipelineState *pipeline = &subject->state->pipeline;
    float value[4];
    text_print(story->text, "      vertex %u:",
               index + (subject->indices ? (uint32_t)subject->call.base_vertex : subject->call.first));
    for (const RenderElement *element = pipeline->elements; element < pipeline->elements + pipeline->element_count;
         element++) {
        if (!replay_element(&story->replay, instance, index, element->semantic, value)) continue;
        uint32_t count = 4;
        while (count > 1 && !format_stores(&format_info(element->format)->channels[count - 1])) count--;
        text_add(story->text, " ");
        names_semantic(story->inspector, element->semantic, story->text);
        add_vector(story->text, value, count);
    }

    subject_copy_state(subject);
    subject_shade(subject, instance, index, render_shader_position(pipeline->shaders[IR_VERTEX]), position);
    subject_project(subject, position, value);

    text_add(story->text, "\n        ->");
    if (!pipeline->pretransformed) {
        text_add(story->text, " clip space");
        add_vector(story->text, position, 4);
    }
    text_print(story->text, " at %.6g,%.6g, z %.7g, rhw %.6g\n", value[0], value[1], value[2], value[3]);
}

static void tell_vertices(const Story *story, Part part) {
    const Subject *subject = story->replay.subject;
    uint32_t corners[3];
    float positions[3][4] = {0}, weights[4];
    subject_corners(subject, part.first, corners);
    for (uint32_t i = 0; i < subject->sides; i++) tell_vertex(story, part.instance, corners[i], positions[i]);

    if (subject->sides == 1 || !replay_weights(&story->replay, positions, weights)) return;
    text_add(story->text, "      weights, with rhw:");
    add_vector(story->text, weights, subject->sides);
    text_add(story->text, "\n");
}

static void tell_shader(const Story *story, Part part) {
    const RenderShader *shader = story->replay.subject->state->pipeline.shaders[IR_PIXEL];
    if (!shader) return;
    const IrProgram *program = render_shader_program(shader);
    uint8_t counts[IR_MAX_SLOTS] = {0};
    for (const IrInstruction *input = program->code.items; input < program->code.items + program->code.count; input++)
        if (input->op == IR_INPUT)
            counts[input->imm.io.slot] = (uint8_t)MAX(counts[input->imm.io.slot], input->imm.io.component + 1);

    float value[4];
    text_add(story->text, "      shading:");
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        if (!counts[slot] || !replay_input(&story->replay, part, slot, value)) continue;
        text_add(story->text, " ");
        names_semantic(story->inspector, program->inputs[slot].semantic, story->text);
        add_vector(story->text, value, counts[slot]);
    }

    if (replay_output(&story->replay, part, IR_TARGET, value)) {
        text_add(story->text, " -> colour");
        add_vector(story->text, value, 4);
    }
    text_add(story->text, "\n");
}

static void tell_verdict(const Story *story, Part part, Topic verdict) {
    static const char *const verdicts[] = {"clipped, as its z lies outside 0 to 1",
                                           "clipped by a plane",
                                           "culled",
                                           "failed the scissor test",
                                           "failed the alpha test",
                                           "failed the stencil test",
                                           "failed the depth test",
                                           "written"};

    const RenderState *state = story->replay.subject->state;
    const RenderBlend *blend = &state->pipeline.blend[0];
    PixelValues before = replay_read(&story->replay);
    Text causes = {0};
    float depth[4];
    names_describe(story->inspector, state, verdict, &causes);

    const char *words = verdicts[verdict];
    if (verdict == TOPIC_DISCARD && !causes.length) words = "discarded by the pixel shader";
    if (verdict == TOPIC_BLEND)
        words = !blend->write_mask ? "passed, but writes no colour" : blend->color.op ? "blended" : words;

    text_add(story->text, words);
    if (verdict == TOPIC_STENCIL) text_print(story->text, ", against %u in the buffer", before.stencil);
    if (verdict == TOPIC_DEPTH && replay_output(&story->replay, part, IR_DEPTH, depth))
        text_print(story->text, ", with %.7g against %.7g in the buffer", depth[0], before.depth);
    text_print(story->text, "%s%s\n", causes.length ? ": " : "", text_string(&causes));
    text_free(&causes);
}

static void add_values(Text *text, PixelValues values, bool has_color, Format depth) {
    if (has_color) {
        text_add(text, " colour");
        add_vector(text, values.color, 4);
    }
    if (depth) text_print(text, " depth %.7g", values.depth);
    if (format_stores(&format_info(depth)->channels[FORMAT_STENCIL_CHANNEL]))
        text_print(text, " stencil %u", values.stencil);
    text_add(text, "\n");
}

static bool begin_draw(Story *story) {
    const Subject *subject = story->replay.subject;
    begin_event(story->inspector);
    text_print(story->text, "  draw %u: ", story->inspector->draw);
    subject_summarize(story->inspector, subject->state, &subject->call, story->text);
    text_add(story->text, "\n");
    return replay_copy_targets(&story->replay);
}

static void tell_primitive(Story *story, Part part) {
    static const char *const kinds[] = {"", "point", "line", "triangle"};
    const Subject *subject = story->replay.subject;
    if (!story->told++ && !begin_draw(story)) story->told = MOST_PRIMITIVES_IN_DRAW + 1;
    if (story->told > MOST_PRIMITIVES_IN_DRAW) {
        text_add(story->text, "    The rest of this draw is left out.\n");
        return;
    }

    if (subject->is_plain)
        text_print(story->text, "    %s %u", kinds[subject->sides], part.first);
    else
        text_add(story->text, "    as a whole");
    if (subject->is_plain && subject->call.instances > 1) text_print(story->text, " of instance %u", part.instance);
    text_add(story->text, ": ");

    tell_verdict(story, part, replay_find_verdict(&story->replay, part));
    if (subject->is_plain) tell_vertices(story, part);
    tell_shader(story, part);

    replay_apply(&story->replay, part);
    text_add(story->text, "      leaves");
    add_values(story->text, replay_read(&story->replay), story->replay.color,
               inspect_target_format(&subject->state->targets, RENDER_MAX_TARGETS));
}

static void search(Story *story, Part part) {
    if (story->told > MOST_PRIMITIVES_IN_DRAW || !replay_reaches(&story->replay, part)) return;
    if (part.count <= 1) {
        tell_primitive(story, part);
        return;
    }
    search(story, (Part){part.instance, part.first, part.count / 2});
    search(story, (Part){part.instance, part.first + part.count / 2, part.count - part.count / 2});
}

void explain_draw(const Subject *subject) {
    Inspector *inspector = subject->inspector;
    Story story = {.inspector = inspector, .text = &inspector->explanation};
    if ((subject->is_plain && !subject->primitive_count) ||
        !replay_open(&story.replay, subject, (int32_t)settings()->inspect.x, (int32_t)settings()->inspect.y))
        return;

    size_t start = story.text->length;
    RenderTotals totals = render_save_totals(inspector->renderer);
    for (uint32_t instance = 0; instance < (subject->is_plain ? MAX(subject->call.instances, 1) : 1); instance++)
        search(&story, (Part){instance, 0, subject->primitive_count});
    replay_close(&story.replay);

    render_restore_totals(inspector->renderer, &totals);
    print_since(inspector, start);
}

void explain_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear) {
    int32_t x = (int32_t)settings()->inspect.x, y = (int32_t)settings()->inspect.y;
    RenderSurface surface =
        clear->color_mask ? targets->colors[__builtin_ctz(clear->color_mask) % RENDER_MAX_TARGETS] : targets->depth;
    if (!surface.image) return;

    const RenderImageDesc *desc = render_image_desc(surface.image);
    Rect whole = {0, 0, (int32_t)MAX(desc->width >> surface.level, 1), (int32_t)MAX(desc->height >> surface.level, 1)};
    if (rect_is_empty(rect_intersection(rect_intersection(clear->rect, whole), (Rect){x, y, x + 1, y + 1}))) return;

    size_t start = inspector->explanation.length;
    begin_event(inspector);
    text_print(&inspector->explanation, "  clear of %dx%d:", whole.right, whole.bottom);
    inspect_summarize_clear(clear, &inspector->explanation);
    text_add(&inspector->explanation, "\n");
    print_since(inspector, start);
}

void explain_end_frame(Inspector *inspector) {
    size_t start = inspector->explanation.length;
    bool is_empty = !inspector->explained_events;

    begin_event(inspector);
    text_print(&inspector->explanation,
               is_empty ? "  No clear, and none of the frame's %u draws, reaches it.\n"
                        : "  The frame ends, after %u draws.\n",
               inspector->draw);
    print_since(inspector, start);
}
