/* The details that --explain gives of one primitive: its vertices, and how the pixel is shaded. */
#include "inspect/explain.h"

void explain_add_vector(Text *text, const float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) text_print(text, "%s%.6g", i ? ", " : " (", values[i]);
    text_add(text, ")");
}

static void describe_vertex(const PixelProbe *probe, Text *text, uint32_t instance, uint32_t index, float position[4]) {
    const InspectedDraw *subject = probe->subject;
    const RenderPipelineState *pipeline = &subject->state->pipeline;
    float value[4];
    text_print(text, "      vertex %u:",
               index + (subject->indices ? (uint32_t)subject->call.base_vertex : subject->call.first));
    for (const RenderElement *element = pipeline->elements; element < pipeline->elements + pipeline->element_count;
         element++) {
        if (!probe_element(probe, instance, index, element->semantic, value)) continue;
        uint32_t count = 4;
        while (count > 1 && !format_stores(&format_info(element->format)->channels[count - 1])) count--;
        text_add(text, " ");
        names_semantic(probe->subject->inspector, element->semantic, text);
        explain_add_vector(text, value, count);
    }

    subject_copy_state(subject);
    subject_shade(subject, instance, index, render_shader_position(pipeline->shaders[IR_VERTEX]), position);
    subject_project(subject, position, value);

    text_add(text, "\n        ->");
    if (!pipeline->pretransformed) {
        text_add(text, " clip space");
        explain_add_vector(text, position, 4);
    }
    text_print(text, " at %.6g,%.6g, z %.7g, rhw %.6g\n", value[0], value[1], value[2], value[3]);
}

static void describe_vertices(const PixelProbe *probe, Text *text, PrimitiveRange range) {
    const InspectedDraw *subject = probe->subject;
    uint32_t indices[3];
    float positions[3][4] = {0}, weights[4];
    subject_primitive_indices(subject, range.first, indices);
    for (uint32_t i = 0; i < subject->vertices_per_primitive; i++)
        describe_vertex(probe, text, range.instance, indices[i], positions[i]);

    if (subject->vertices_per_primitive == 1 || !probe_barycentrics(probe, positions, weights)) return;
    text_add(text, "      weights, with rhw:");
    explain_add_vector(text, weights, subject->vertices_per_primitive);
    text_add(text, "\n");
}

static void describe_shading(const PixelProbe *probe, Text *text, const HistoryEntry *entry) {
    PrimitiveRange range = entry->range;
    const RenderShader *shader = probe->subject->state->pipeline.shaders[IR_PIXEL];
    if (!shader) return;
    const IrProgram *program = render_shader_program(shader);
    uint8_t counts[IR_MAX_SLOTS] = {0};
    for (const IrInstruction *input = program->code.items; input < program->code.items + program->code.count; input++)
        if (input->op == IR_INPUT)
            counts[input->imm.io.slot] = (uint8_t)MAX(counts[input->imm.io.slot], input->imm.io.component + 1);

    float value[4];
    text_add(text, "      shading:");
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        if (!counts[slot] || !probe_input(probe, range, slot, value)) continue;
        text_add(text, " ");
        names_semantic(probe->subject->inspector, program->inputs[slot].semantic, text);
        explain_add_vector(text, value, counts[slot]);
    }

    if (entry->has_output) {
        text_add(text, " -> colour");
        explain_add_vector(text, entry->output, 4);
    }
    text_add(text, "\n");
}

void explain_primitive(const PixelProbe *probe, const HistoryEntry *entry, Text *text) {
    if (entry->is_primitive) describe_vertices(probe, text, entry->range);
    describe_shading(probe, text, entry);
}
