/* The debugger's way into the renderer's totals, shaders and resources. */
#include "render/probe.h"
#include "render/recording/record.h"

RenderTotals render_save_totals(Renderer *renderer) {
    render_finish(renderer);
    return (RenderTotals){renderer->passed_samples, renderer->pixel_invocations, renderer->clipper_surplus,
                          renderer->statistics};
}

void render_restore_totals(Renderer *renderer, const RenderTotals *totals) {
    render_finish(renderer);
    renderer->passed_samples = totals->passed_samples;
    renderer->pixel_invocations = totals->pixel_invocations;
    renderer->clipper_surplus = totals->clipper_surplus;
    renderer->statistics = totals->statistics;
}

bool render_draw_from_instance(Renderer *renderer, RenderState *state, const RenderDraw *draw, uint32_t instance) {
    return draw_primitives(renderer, state, draw, (DrawOrigin){.instance = instance});
}

RenderNotes *render_buffer_notes(const RenderBuffer *buffer) { return (RenderNotes *)&buffer->notes; }
RenderNotes *render_image_notes(const RenderImage *image) { return (RenderNotes *)&image->notes; }
RenderNotes *render_shader_notes(const RenderShader *shader) { return (RenderNotes *)&shader->notes; }

bool render_buffer_is_exposed(const RenderBuffer *buffer) { return buffer->maps || buffer->storage->is_shared; }

bool render_image_is_exposed(const RenderImage *image) {
    return image->maps || image->storage->is_borrowed || image->storage->is_shared;
}

const IrProgram *render_shader_program(const RenderShader *shader) { return &shader->program; }
const IrProgram *render_shader_patch_program(const RenderShader *shader) { return &shader->patch_program; }

bool render_shader_chooses_destination(const RenderShader *shader) { return shader->chooses_destination; }

uint32_t render_shader_position(const RenderShader *shader) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        if (shader->layout.roles[0][slot][0] == IR_ROLE_POSITION) return shader->program.outputs[slot].semantic;
    return IR_SEMANTIC(IR_POSITION, 0);
}

bool render_image_is_untouched(const RenderImage *image) { return !image->storage->was_written; }
size_t render_buffer_size(const RenderBuffer *buffer) { return buffer->storage->size; }
