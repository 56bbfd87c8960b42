/* What the compute, geometry, hull and domain programs see of their worker. Their inputs, outputs and shared variables
 * all lie in buffers, which the ordinary memory stages read and write. */
#pragma once
#include "kernels/texture.h"

/* The resources of IR_GROUP_SHARED. A shader's own code names only the first. */
enum {
    SCRATCH_SHARED,
    SCRATCH_INPUTS,    /* The earlier stage's vertices. */
    SCRATCH_CORNERS,   /* Which of them each primitive has. */
    SCRATCH_OUTPUTS,   /* This stage's vertices. */
    SCRATCH_CONSTANTS, /* Of each patch. */
    SCRATCH_MARKS,     /* For each vertex that a geometry shader may emit. */
    SCRATCH_BUFFERS,
};

/* What IR_ROW gives: a word for each lane. The lane's own number needs no row. */
enum {
    ROW_LANE,
    ROW_PRIMITIVE,
    ROW_PRIMITIVE_ID,
    ROW_INVOCATION,
    ROW_DOMAIN_POINT,                   /* Two. */
    ROW_GROUP = ROW_DOMAIN_POINT + 2,   /* Three. */
    ROW_THREAD = ROW_GROUP + 3,         /* Three. */
    ROW_SHARED_OFFSET = ROW_THREAD + 3, /* In words. */
    SCRATCH_ROWS,
};

/* A mark is 0 until its vertex is emitted. */
enum { MARK_STREAM = 3, MARK_CONTINUES = 4, MARK_EMITTED = 8 };

typedef struct {
    TextureUnit buffers[SCRATCH_BUFFERS];
    const uint32_t *rows[SCRATCH_ROWS]; /* Each can be read as far as a multiple of 16 lanes. */
} Scratch;

/* At least 16 bytes can be read past the last element. */
static inline void scratch_set_buffer(Scratch *scratch, uint32_t which, const void *bytes, uint32_t count,
                                      uint32_t stride) {
    scratch->buffers[which] = (TextureUnit){.texels = bytes, .element_count = count, .stride = stride};
}
