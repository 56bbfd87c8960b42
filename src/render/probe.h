/* What a debugger needs of the renderer beyond drawing. None of it is fast. */
#pragma once
#include "render/render.h"

/* The totals that the program's own queries read. Work done between these two calls does not count for them. */
typedef struct {
    uint64_t passed_samples, shaded_pixels;
    RenderStatistics statistics;
} RenderTotals;
RenderTotals render_save_totals(Renderer *renderer);
void render_restore_totals(Renderer *renderer, const RenderTotals *totals);

/* For a draw with only a vertex and a pixel shader, and no adjacency or cuts: its instances from `instance` on. */
bool render_draw_from_instance(Renderer *renderer, RenderState *state, const RenderDraw *draw, uint32_t instance);
/* As render_process_vertices, for vertices of one instance of a draw. They are numbered as its indices are. */
bool render_process_draw(Renderer *renderer, RenderState *state, const RenderDraw *draw, uint32_t instance,
                         uint32_t first, uint32_t count, const uint32_t *semantics, uint32_t semantic_count,
                         float (*outputs)[4]);

const IrProgram *render_shader_program(const RenderShader *shader);
/* The semantic of the output that is the position. */
uint32_t render_shader_position(const RenderShader *shader);
/* Whether nothing has drawn to it, cleared it or had it as a target. */
bool render_image_is_untouched(const RenderImage *image);
size_t render_buffer_size(const RenderBuffer *buffer);
