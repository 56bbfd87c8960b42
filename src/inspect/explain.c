/* Implements --explain: describes every clear and primitive that touches one pixel in one frame. A draw's primitives
 * that cover the pixel are found by binary search, probing half of them at a time. */
#include "inspect/pixel_probe.h"
#include <stdio.h>

enum { MOST_PRIMITIVES_IN_DRAW = 32 };

typedef struct {
    PixelProbe probe;
    Inspector *inspector;
    Text *text;
    uint32_t described; /* How many of this draw's primitives have been described. */
} Explainer;

static void add_vector(Text *text, const float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) text_print(text, "%s%.6g", i ? ", " : " (", values[i]);
    text_add(text, ")");
}

/* Counts one more clear or draw in the explanation, and writes the explanation's heading before the first. */
static void begin_event(Inspector *inspector) {
    const InspectSettings *wanted = &settings()->inspect;
    if (!inspector->explanation.length)
        text_print(&inspector->explanation, "rhw: pixel %u,%u in frame %u\n", wanted->x, wanted->y, inspector->frame);
    inspector->explained_events++;
}

/* Prints the explanation from offset `start` on. This is done at once, in case the program never finishes the frame. */
static void print_since(const Inspector *inspector, size_t start) {
    fputs(text_string(&inspector->explanation) + start, stderr);
}

static void describe_vertex(const Explainer *explainer, uint32_t instance, uint32_t index, float position[4]) {
    const InspectedDraw *subject = explainer->probe.subject;
    const RenderPipelineState *pipeline = &subject->state->pipeline;
    float value[4];
    text_print(explainer->text, "      vertex %u:",
               index + (subject->indices ? (uint32_t)subject->call.base_vertex : subject->call.first));
    for (const RenderElement *element = pipeline->elements; element < pipeline->elements + pipeline->element_count;
         element++) {
        if (!probe_element(&explainer->probe, instance, index, element->semantic, value)) continue;
        uint32_t count = 4;
        while (count > 1 && !format_stores(&format_info(element->format)->channels[count - 1])) count--;
        text_add(explainer->text, " ");
        names_semantic(explainer->inspector, element->semantic, explainer->text);
        add_vector(explainer->text, value, count);
    }

    subject_copy_state(subject);
    subject_shade(subject, instance, index, render_shader_position(pipeline->shaders[IR_VERTEX]), position);
    subject_project(subject, position, value);

    text_add(explainer->text, "\n        ->");
    if (!pipeline->pretransformed) {
        text_add(explainer->text, " clip space");
        add_vector(explainer->text, position, 4);
    }
    text_print(explainer->text, " at %.6g,%.6g, z %.7g, rhw %.6g\n", value[0], value[1], value[2], value[3]);
}

static void describe_vertices(const Explainer *explainer, PrimitiveRange range) {
    const InspectedDraw *subject = explainer->probe.subject;
    uint32_t indices[3];
    float positions[3][4] = {0}, weights[4];
    subject_primitive_indices(subject, range.first, indices);
    for (uint32_t i = 0; i < subject->vertices_per_primitive; i++)
        describe_vertex(explainer, range.instance, indices[i], positions[i]);

    if (subject->vertices_per_primitive == 1 || !probe_barycentrics(&explainer->probe, positions, weights)) return;
    text_add(explainer->text, "      weights, with rhw:");
    add_vector(explainer->text, weights, subject->vertices_per_primitive);
    text_add(explainer->text, "\n");
}

static void describe_shading(const Explainer *explainer, PrimitiveRange range) {
    const RenderShader *shader = explainer->probe.subject->state->pipeline.shaders[IR_PIXEL];
    if (!shader) return;
    const IrProgram *program = render_shader_program(shader);
    uint8_t counts[IR_MAX_SLOTS] = {0};
    for (const IrInstruction *input = program->code.items; input < program->code.items + program->code.count; input++)
        if (input->op == IR_INPUT)
            counts[input->imm.io.slot] = (uint8_t)MAX(counts[input->imm.io.slot], input->imm.io.component + 1);

    float value[4];
    text_add(explainer->text, "      shading:");
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        if (!counts[slot] || !probe_input(&explainer->probe, range, slot, value)) continue;
        text_add(explainer->text, " ");
        names_semantic(explainer->inspector, program->inputs[slot].semantic, explainer->text);
        add_vector(explainer->text, value, counts[slot]);
    }

    if (probe_output(&explainer->probe, range, IR_TARGET, value)) {
        text_add(explainer->text, " -> colour");
        add_vector(explainer->text, value, 4);
    }
    text_add(explainer->text, "\n");
}

static void describe_verdict(const Explainer *explainer, PrimitiveRange range, StateTopic verdict) {
    static const char *const verdicts[] = {"clipped, as its z lies outside 0 to 1",
                                           "clipped by a plane",
                                           "culled",
                                           "failed the scissor test",
                                           "failed the alpha test",
                                           "failed the stencil test",
                                           "failed the depth test",
                                           "written"};

    const RenderState *state = explainer->probe.subject->state;
    const RenderBlend *blend = &state->pipeline.blend[0];
    PixelValues before = probe_read(&explainer->probe);
    Text causes = {0};
    float depth[4];
    names_describe(explainer->inspector, state, verdict, &causes);

    const char *words = verdicts[verdict];
    if (verdict == TOPIC_DISCARD && !causes.length) words = "discarded by the pixel shader";
    if (verdict == TOPIC_BLEND)
        words = !blend->write_mask ? "passed, but writes no colour" : blend->color.op ? "blended" : words;

    text_add(explainer->text, words);
    if (verdict == TOPIC_STENCIL) text_print(explainer->text, ", against %u in the buffer", before.stencil);
    if (verdict == TOPIC_DEPTH && probe_output(&explainer->probe, range, IR_DEPTH, depth))
        text_print(explainer->text, ", with %.7g against %.7g in the buffer", depth[0], before.depth);
    text_print(explainer->text, "%s%s\n", causes.length ? ": " : "", text_string(&causes));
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

static bool begin_draw(Explainer *explainer) {
    const InspectedDraw *subject = explainer->probe.subject;
    begin_event(explainer->inspector);
    text_print(explainer->text, "  draw %u: ", explainer->inspector->draw);
    subject_summarize(explainer->inspector, subject->state, &subject->call, explainer->text);
    text_add(explainer->text, "\n");
    return probe_copy_targets(&explainer->probe);
}

static void describe_primitive(Explainer *explainer, PrimitiveRange range) {
    static const char *const kinds[] = {"", "point", "line", "triangle"};
    const InspectedDraw *subject = explainer->probe.subject;
    if (!explainer->described++ && !begin_draw(explainer)) explainer->described = MOST_PRIMITIVES_IN_DRAW + 1;
    if (explainer->described > MOST_PRIMITIVES_IN_DRAW) {
        text_add(explainer->text, "    The rest of this draw is left out.\n");
        return;
    }

    if (subject->is_plain)
        text_print(explainer->text, "    %s %u", kinds[subject->vertices_per_primitive], range.first);
    else
        text_add(explainer->text, "    as a whole");
    if (subject->is_plain && subject->call.instances > 1)
        text_print(explainer->text, " of instance %u", range.instance);
    text_add(explainer->text, ": ");

    describe_verdict(explainer, range, probe_find_verdict(&explainer->probe, range));
    if (subject->is_plain) describe_vertices(explainer, range);
    describe_shading(explainer, range);

    probe_apply(&explainer->probe, range);
    text_add(explainer->text, "      leaves");
    add_values(explainer->text, probe_read(&explainer->probe), explainer->probe.color,
               inspect_target_format(&subject->state->targets, RENDER_MAX_TARGETS));
}

static void search(Explainer *explainer, PrimitiveRange range) {
    if (explainer->described > MOST_PRIMITIVES_IN_DRAW || !probe_reaches(&explainer->probe, range)) return;
    if (range.count <= 1) {
        describe_primitive(explainer, range);
        return;
    }
    search(explainer, (PrimitiveRange){range.instance, range.first, range.count / 2});
    search(explainer, (PrimitiveRange){range.instance, range.first + range.count / 2, range.count - range.count / 2});
}

void explain_draw(const InspectedDraw *subject) {
    Inspector *inspector = subject->inspector;
    Explainer explainer = {.inspector = inspector, .text = &inspector->explanation};
    if ((subject->is_plain && !subject->primitive_count) ||
        !probe_open(&explainer.probe, subject, (int32_t)settings()->inspect.x, (int32_t)settings()->inspect.y))
        return;

    size_t start = explainer.text->length;
    RenderTotals totals = render_save_totals(inspector->renderer);
    for (uint32_t instance = 0; instance < (subject->is_plain ? MAX(subject->call.instances, 1) : 1); instance++)
        search(&explainer, (PrimitiveRange){instance, 0, subject->primitive_count});
    probe_close(&explainer.probe);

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
