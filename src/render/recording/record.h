/* The steps that turn a RenderState into what a draw carries. Those that give a pointer give null when memory runs out;
 * it points into the current pass's arena. */
#pragma once
#include "render/link/pipeline.h"

/* Once before any of the rest; more often does no harm. */
void record_start(void);

/* Whether it has anything to do is in `has_effect`. */
const DrawSetup *record_setup(Renderer *renderer, const RenderState *state, bool *has_effect);

/* Those of the pixel shader's textures whose every sample lies in [0, 1]. */
uint32_t record_find_unit_textures(const RenderState *state);
/* Brings the stand-ins of the program's textures up to date. That may end the pass. */
bool record_prepare_textures(Renderer *renderer, const RenderState *state, IrStage stage, const KernelProgram *program);
bool record_textures(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound);
bool record_constants(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound);
/* `most_vertices` becomes the length of the longest stream that moves with each vertex. */
const VertexStream *record_streams(Renderer *renderer, const RenderState *state, const Pipeline *pipeline,
                                   uint32_t first_instance, uint32_t *most_vertices);

/* These two do all of that for a program that runs on its own, and may end the pass. A hull shader fills two. */
const Pipeline *record_stage(Renderer *renderer, const RenderState *state, RenderShader *shader, BoundProgram *bound);
/* The vertex shader, for the listed outputs alone. */
const Pipeline *record_listing(Renderer *renderer, const RenderState *state, const uint32_t *semantics, uint32_t count,
                               uint32_t first_instance, RecordedDraw *draw);

/* The pixels that a viewport can reach. */
Rect record_viewport_area(const RenderViewport *viewport);

/* From the vertex shader straight to the rasterizer, in one of Direct3D 9's topologies. */
bool draw_directly(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin);
/* The same, as often as the pixel shader needs it. */
bool draw_with_pixel_stage(Renderer *renderer, RenderState *state, const RenderDraw *call, DrawOrigin origin);

static inline void record_use(const Renderer *renderer, ResourceStorage *storage) {
    storage->last_use = storage->last_draw = renderer->pass->number;
}

/* The most primitives in a piece whose vertices have this stride. */
static inline uint32_t record_piece_size(uint32_t stride) { return MIN(PIECE_PRIMITIVES, PIECE_BYTES / 3 / stride); }
