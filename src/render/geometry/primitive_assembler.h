/* Primitive assembly for every topology, on the recording thread. It turns a draw into a plain list of indices, some
 * primitives at a time. Only draws with adjacency, patches, primitive restart or the geometry pipeline need this. The
 * others are assembled on the workers, by kernels/simd/geometry/primitive_assembly.c. */
#pragma once
#include "render/render.h"

/* A position in a draw's indices. A copy can be read without moving the original. */
typedef struct {
    const uint8_t *indices;
    uint32_t index_size;     /* 0 if the draw has no indices. Its vertices are then numbered from 0. */
    uint32_t count, present; /* The indices from `present` on lie past their buffer's end, and read as 0. */
    RenderTopology topology;
    bool restarts;
    uint32_t corners;    /* How many indices the list has for each primitive. */
    uint32_t start, end; /* The positions of the current strip's indices. A list counts as a strip too. */
    uint32_t next;       /* The next primitive's number within that strip. */
} PrimitiveAssembler;

/* Returns an assembler at the draw's first primitive. Waits for any recorded work that writes the index buffer.
 * Adjacent vertices are kept only if the geometry shader takes that many, which is its `input_points`. */
PrimitiveAssembler assembler_open(const RenderDraw *call, uint32_t input_points);
/* Writes the indices of the next `most` primitives, or of fewer at the draw's end. Returns the number of primitives. */
uint32_t assembler_read(PrimitiveAssembler *assembler, uint32_t *indices, uint32_t most);
/* Whether a restart index ends the current strip. */
bool assembler_has_restart(const PrimitiveAssembler *assembler);
uint32_t assembler_count_primitives(PrimitiveAssembler assembler);
/* Counts the indices that are not restart indices. */
uint32_t assembler_count_vertices(PrimitiveAssembler assembler);

static inline bool topology_has_strips(RenderTopology topology) {
    return topology == RENDER_LINE_STRIP || topology == RENDER_TRIANGLE_STRIP || topology == RENDER_TRIANGLE_FAN ||
           topology == RENDER_LINE_STRIP_ADJACENT || topology == RENDER_TRIANGLE_STRIP_ADJACENT;
}

/* Returns the list topology whose primitives have one, two or three corners. */
static inline RenderTopology list_topology(uint32_t corners) {
    if (corners == 1) return RENDER_POINTS;
    return corners == 2 ? RENDER_LINES : RENDER_TRIANGLES;
}
