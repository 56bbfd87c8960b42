/* A shader of Direct3D 11: its IR, and what it declares beside that. Zero means that a field does not apply.
 *
 * Register n is slot n. The inputs of the geometry, hull and domain stages are the earlier stage's outputs of the same
 * slot; those of the vertex and pixel stages are found by semantic. Before the pixel stage, an OUTPUT may stand
 * anywhere, and its meaning to the fixed stages is its role. */
#pragma once
#include "ir/ir.h"

enum {
    IR_MAX_STREAMS = 4,
    IR_MAX_PATCH_POINTS = 32,
    IR_MAX_EMITTED = 1024,
    IR_MAX_GROUP_THREADS = 1024,
    IR_MAX_SHARED_BYTES = 32768,
};

typedef enum {
    IR_NO_ROLE,
    IR_ROLE_POSITION, /* In all four components of a slot. */
    IR_ROLE_CLIP_DISTANCE,
    IR_ROLE_CULL_DISTANCE,
    IR_ROLE_LAYER,
    IR_ROLE_VIEWPORT,
    IR_ROLE_PRIMITIVE_ID, /* The pixel stage reads it, with or without a geometry stage, as a system value. */
    IR_ROLE_EDGE_FACTOR,  /* The first of four, in SV_TessFactor's order. For lines, the density and then the detail. */
    IR_ROLE_INSIDE_FACTOR = IR_ROLE_EDGE_FACTOR + 4, /* The first of two. */
    IR_ROLE_COUNT = IR_ROLE_INSIDE_FACTOR + 2,
} IrRole;

/* With the values that Direct3D gives them. */
typedef enum { IR_DOMAIN_LINES = 1, IR_DOMAIN_TRIANGLE, IR_DOMAIN_QUAD } IrDomain;
typedef enum { IR_SPLIT_INTEGER = 1, IR_SPLIT_POWER_OF_TWO, IR_SPLIT_ODD, IR_SPLIT_EVEN } IrPartitioning;
typedef enum { IR_GIVES_POINTS = 1, IR_GIVES_LINES, IR_GIVES_CLOCKWISE, IR_GIVES_COUNTERCLOCKWISE } IrOutputPrimitive;

typedef struct {
    /* IrRole, by stream, slot and component. For the hull stage, those of the patch program's outputs. */
    uint8_t roles[IR_MAX_STREAMS][IR_MAX_SLOTS][4];

    bool tests_early; /* Depth and stencil are tested and written before the pixel shader, whatever it does. */
    bool per_sample;  /* It has a per-sample input, or reads the sample's index. */
    uint32_t per_sample_inputs; /* By slot. */

    uint32_t input_points;    /* The vertices of a geometry, hull or domain shader's primitive. */
    uint32_t output_points;   /* The hull stage's control points, or the most that a geometry shader emits. */
    uint32_t instances;       /* Of the geometry stage. */
    uint8_t output_primitive; /* IrOutputPrimitive. The geometry stage gives strips, and triangles as clockwise. */
    uint8_t domain, partitioning;
    float max_factor;

    uint32_t threads[3];
    /* All shared variables lie in one IR_RAW_BUFFER: resource 0 of IR_GROUP_SHARED. See also `word_stride`
     * in IrImmediates. */
    uint32_t shared_bytes;
} IrLayout;

typedef struct {
    /* The hull stage's runs once for each output point, which is its IR_INVOCATION. With no code at all, the points
     * pass through. The domain stage's reads points by VERTEX_INPUT, and patch constants by INPUT. */
    IrProgram program;
    /* The hull stage's fork and join phases with all their instances, in a row. It runs once for each patch, and its
     * outputs are the patch constants. */
    IrProgram patch_program;
    IrLayout layout;
} IrShader;
