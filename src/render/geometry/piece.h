/* The first of a render pass's two kinds of job: taking each piece of a draw from its indices to the bins. */
#pragma once
#include "render/scheduling/pass.h"
#include "render/scheduling/worker.h"

/* Runs primitive assembly and the vertex shader, which leaves the piece in the worker's geometry. The shaded vertices
 * are allocated from `arena`. Returns false when memory runs out. */
bool piece_shade(Renderer *renderer, Worker *worker, const Piece *piece, Arena *arena);

/* Shades one piece and bins its primitives. This is a JobFunction whose context is the RenderPass. */
void piece_shade_and_bin(void *context, uint32_t index, uint32_t worker_index);
/* Does the same into the given bins. Returns false when memory runs out, and the bins may then hold part of the piece.
 */
bool piece_bin(const RenderPass *pass, uint32_t index, Worker *worker, WorkerBins *bins);
