/* Shades the draws whose accesses to UAVs are ordered (see scheduling/strands.h). Tiles are rasterized side by side as
 * usual, but are shaded one after another, in reading order, each by all the workers together. */
#pragma once
#include "render/renderer.h"

/* Stands in for tile_draw in a pass that has such a draw. It takes the pass's next tile, whatever `item` is. */
void tile_draw_in_order(void *pass, uint32_t item, uint32_t worker);
/* Stands in for the kernels' shade_fragments. It first waits until all earlier tiles are done. */
void shade_fragments_in_order(Renderer *renderer, Worker *worker, uint32_t first, uint32_t end);
