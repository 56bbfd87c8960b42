/* The second of a render pass's two kinds of job: drawing its tiles, once all its geometry is binned. */
#pragma once
#include "render/scheduling/pass.h"
#include "render/scheduling/worker.h"

/* A clear as a tile reads it. Its bin entries point here instead of at a shaded vertex. */
typedef struct {
    _Alignas(VERTEX_STEP) Rect rect;
    uint32_t attachments; /* A bit for each attachment to clear. */
    /* For each word of each attachment's pixel: the packed value, and a mask of the bits to write. */
    uint32_t values[ATTACHMENTS][4], bits[ATTACHMENTS][4];
} RecordedClear;

/* Draws one tile. This is a JobFunction whose context is the RenderPass. The tiles are numbered row by row, and then
 * layer by layer. */
void tile_draw(void *context, uint32_t index, uint32_t worker);
/* Draws just the pieces from `first` up to `end`, whose geometry is all in `bins`. */
void tile_draw_part(const RenderPass *pass, uint32_t index, Worker *worker, const WorkerBins *bins, uint32_t first,
                    uint32_t end);
