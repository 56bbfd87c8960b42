/* Turns any topology into a plain list of indices, a part at a time, on the recording thread. */
#pragma once
#include "render/render.h"

typedef struct {
    const uint8_t *indices; /* Null if the vertices are numbered from 0. */
    uint32_t index_size, count;
    RenderTopology topology;
    bool restarts;
    uint32_t corners;    /* How many indices it gives for each primitive. */
    uint32_t start, end; /* Of the strip that it is in. */
    uint32_t next;       /* The primitive in that strip. */
} PrimitiveAssembler;

/* Waits for what writes the indices. */
PrimitiveAssembler unfolder_open(const RenderDraw *call, bool keeps_adjacency);
/* Returns the number of primitives, which is less than `most` only at the end. */
uint32_t unfold(PrimitiveAssembler *unfolder, uint32_t *indices, uint32_t most);
/* Whether an index ends a strip early. */
bool unfolder_is_cut(const PrimitiveAssembler *unfolder);
uint32_t unfolder_count_primitives(PrimitiveAssembler unfolder);

static inline bool unfolder_has_strips(RenderTopology topology) {
    return topology == RENDER_LINE_STRIP || topology == RENDER_TRIANGLE_STRIP || topology == RENDER_TRIANGLE_FAN ||
           topology == RENDER_LINE_STRIP_ADJACENT || topology == RENDER_TRIANGLE_STRIP_ADJACENT;
}

/* The list whose primitives have one, two or three corners. */
static inline RenderTopology topology_of_corners(uint32_t corners) {
    return corners == 1 ? RENDER_POINTS : corners == 2 ? RENDER_LINES : RENDER_TRIANGLES;
}
