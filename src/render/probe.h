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

/* What the debugger keeps with a buffer, an image or a shader. It starts as zeros. Releasing the object frees `name`
 * and `origin`, so they must come from memory_allocate. */
typedef struct {
    uint32_t number;     /* Its number in the capture that is being written or replayed, from 1. */
    uint32_t api_format; /* An image's D3DFORMAT or DXGI_FORMAT. */
    bool was_changed;    /* The renderer sets this whenever the program may have written to the resource itself. */
    char *name;
    void *origin; /* A shader's ShaderOrigin. */
} RenderNotes;

RenderNotes *render_buffer_notes(const RenderBuffer *buffer);
RenderNotes *render_image_notes(const RenderImage *image);
RenderNotes *render_shader_notes(const RenderShader *shader);
/* Whether the program, or another renderer, can write to the resource at any time, without a call that says so. */
bool render_buffer_is_exposed(const RenderBuffer *buffer);
bool render_image_is_exposed(const RenderImage *image);

/* Fills in an indirect draw's counts from its buffer. Returns false if it draws nothing. */
bool render_read_indirect(RenderDraw *draw, RenderBuffer *arguments, uint32_t offset);

const IrProgram *render_shader_program(const RenderShader *shader);
/* Returns a hull shader's patch program. Any other shader's has no code. */
const IrProgram *render_shader_patch_program(const RenderShader *shader);
/* Whether the shader writes SV_RenderTargetArrayIndex or SV_ViewportArrayIndex. */
bool render_shader_chooses_destination(const RenderShader *shader);
/* Returns the semantic of the output that holds the position. */
uint32_t render_shader_position(const RenderShader *shader);
/* Whether no recorded work has ever written the image or had it as a target. */
bool render_image_is_untouched(const RenderImage *image);
size_t render_buffer_size(const RenderBuffer *buffer);
