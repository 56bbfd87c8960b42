/* What the debugger needs from the renderer besides drawing. None of it has to be fast. */
#pragma once
#include "render/render.h"

/* The running totals that queries read. The debugger saves them before its own draws and restores them afterwards, so
 * that the application's queries don't count those draws. */
typedef struct {
    uint64_t passed_samples, pixel_invocations, clipper_surplus;
    RenderStatistics statistics;
} RenderTotals;

RenderTotals render_save_totals(Renderer *renderer);
void render_restore_totals(Renderer *renderer, const RenderTotals *totals);

/* Draws with the instances numbered from `instance` instead of 0. The draw may have only a vertex and a pixel shader,
 * and neither adjacency nor primitive restart. */
bool render_draw_from_instance(Renderer *renderer, RenderState *state, const RenderDraw *draw, uint32_t instance);
/* Runs only the vertex shader, as render_process_vertices does, for one instance of a draw. For an indexed draw,
 * `first` is the value of an index, before the base vertex is added. */
bool render_process_draw(Renderer *renderer, RenderState *state, const RenderDraw *draw, uint32_t instance,
                         uint32_t first, uint32_t count, const uint32_t *semantics, uint32_t semantic_count,
                         float (*outputs)[4]);

const IrProgram *render_shader_program(const RenderShader *shader);
/* Returns the semantic of the output that holds the position. */
uint32_t render_shader_position(const RenderShader *shader);
/* Whether no recorded work has ever written the image or had it as a target. */
bool render_image_is_untouched(const RenderImage *image);
size_t render_buffer_size(const RenderBuffer *buffer);
