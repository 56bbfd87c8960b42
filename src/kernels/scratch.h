/* How compute, geometry, hull and domain programs get at their data. Their inputs, outputs and group-shared variables
 * all lie in buffers of the worker's, which they read and write with the same kernels as any other buffer. Their system
 * values come in rows, which are arrays with a word for each lane. */
#pragma once
#include "kernels/texture.h"

/* A Scratch's buffers, which the IR names as resources in the space IR_GROUP_SHARED. A shader's own code uses only
 * SCRATCH_SHARED. */
enum {
    SCRATCH_SHARED,    /* The group-shared variables. */
    SCRATCH_INPUTS,    /* The earlier stage's vertices. */
    SCRATCH_CORNERS,   /* For each primitive or patch, the indices of its vertices in SCRATCH_INPUTS. */
    SCRATCH_OUTPUTS,   /* The vertices that this stage makes. */
    SCRATCH_CONSTANTS, /* The patch constants. */
    SCRATCH_MARKS,     /* A word of MARK_ bits for each vertex that a geometry shader may emit. */
    SCRATCH_BUFFERS,
};

/* A Scratch's rows: arrays with a word for each lane, which IR_ROW reads. ROW_LANE is the lane's own number, which is
 * computed rather than stored. */
enum {
    ROW_LANE,
    ROW_PRIMITIVE,
    ROW_PRIMITIVE_ID,
    ROW_INVOCATION,
    ROW_DOMAIN_POINT,                   /* u and v. */
    ROW_GROUP = ROW_DOMAIN_POINT + 2,   /* x, y and z of SV_GroupID. */
    ROW_THREAD = ROW_GROUP + 3,         /* x, y and z of SV_GroupThreadID. */
    ROW_SHARED_OFFSET = ROW_THREAD + 3, /* In words, where the lane's group has its shared variables. */
    SCRATCH_ROWS,
};

/* The bits of a vertex's word in SCRATCH_MARKS, which is 0 until the vertex is emitted. They give its stream, and
 * whether it continues a strip. */
enum { MARK_STREAM = 3, MARK_CONTINUES = 4, MARK_EMITTED = 8 };

typedef struct {
    TextureUnit buffers[SCRATCH_BUFFERS];
    const uint32_t *rows[SCRATCH_ROWS]; /* Each row must be readable up to a multiple of MAX_LANES. */
} Scratch;

/* Points one of the scratch's buffers at `count` elements. At least 16 readable bytes must follow the last. */
static inline void scratch_set_buffer(Scratch *scratch, uint32_t which, const void *bytes, uint32_t count,
                                      uint32_t stride) {
    scratch->buffers[which] = (TextureUnit){.texels = bytes, .element_count = count, .stride = stride};
}
