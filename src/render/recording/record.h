/* Recording turns a RenderState into the structs that the kernels read (see kernels/draw.h). They are allocated from
 * the current pass's arena, so the front end may change its state as soon as the call returns.
 *
 * The functions that start with record_ return false or null when memory runs out. */
#pragma once
#include "render/link/pipeline.h"

/* draw_paths.c and draw.c */

/* Draws with only a vertex and a pixel shader, in one of Direct3D 9's topologies. */
bool draw_primitives(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin);
/* Records a draw with one run of the pixel shader for each pixel. Every draw that is
 * rasterized ends up here. */
bool draw_once(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin);

/* Returns what to add to each index of a draw, or to each vertex's number if it has no indices. */
static inline uint32_t draw_base_vertex(const RenderDraw *call) {
    return call->index_size ? (uint32_t)call->base_vertex : call->first;
}

static inline bool rasterizer_is_off(const RenderState *state) {
    return state->raster.needs_pixel_shader && !state->pipeline.shaders[IR_PIXEL];
}

/* draw_setup.c */

/* Translates the raster state into a DrawSetup. The RecordingCache must already hold the draw's framebuffer and
 * pipeline. Sets `has_effect` to false if the draw can be left out. */
const DrawSetup *record_setup(Renderer *renderer, const RenderState *state, bool *has_effect);
/* Returns the pixels that a viewport can reach. */
Rect viewport_pixels(const RenderViewport *viewport);

/* texture_units.c */

/* Builds the table of format traits that the three functions below need. Calls after the first do nothing. */
void record_classify_formats(void);
/* Returns a bit for each texture slot of the pixel shader that can only give values in [0, 1]. */
uint32_t record_find_unorm_textures(const RenderState *state);
/* Refreshes the shadow copies that the program will read. This may end the current pass, so it must come before
 * anything is allocated for the draw. */
bool record_prepare_textures(const RenderState *state, IrStage stage, const KernelProgram *program);
/* Fills in the texture units of `bound`, whose program must be set. That may be replaced with another version. */
bool record_textures(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound);

/* inputs.c */

/* Fills in the uniforms and the constant buffers of `bound`, whose program must be set. */
bool record_constants(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound);
/* Returns the vertex streams that the pipeline reads. Sets `most_vertices` to the number of elements in the longest
 * per-vertex stream. */
const VertexStream *record_streams(Renderer *renderer, const RenderState *state, const Pipeline *pipeline,
                                   uint32_t first_instance, uint32_t *most_vertices);

/* Notes which bytes a draw reads of those buffers that keep track (see scheduling/range_uses.h). The draw's pieces must
 * have been added. */
void record_ranges(Renderer *renderer, const RenderState *state, const RenderDraw *call, const RecordedDraw *draw);

/* standalone.c */

/* Compiles a compute, hull, domain or geometry shader if need be, and binds it in `bound`. A hull shader fills two
 * elements there, one for each of its programs. This may end the current pass. */
const Pipeline *record_standalone_shader(Renderer *renderer, const RenderState *state, RenderShader *shader,
                                         BoundProgram *bound);
/* Compiles the vertex shader, if need be, to store just the outputs with the given semantics. Fills in the vertex
 * program and the streams of `draw`. This may end the current pass. */
const Pipeline *record_vertex_capture(Renderer *renderer, const RenderState *state, const uint32_t *semantics,
                                      uint32_t count, uint32_t first_instance, RecordedDraw *draw);

/* query.c */

/* Returns the counters that the next draw must add to, while a query is open. */
DrawCounters *record_counters(Renderer *renderer);
