/* A Direct3D 11 shader as the renderer takes it: its IR, and the declarations that go with the code.
 *
 * Input or output register n is slot n. The geometry, hull and domain stages read the earlier stage's output of the
 * same slot, while the vertex and pixel stages find their inputs by semantic. In the stages before the pixel stage, an
 * OUTPUT may stand inside a bracket. */
#pragma once
#include "ir/ir.h"

enum {
    IR_MAX_STREAMS = 4,
    IR_MAX_PATCH_POINTS = 32,
    IR_MAX_EMITTED = 1024,
    IR_MAX_GROUP_THREADS = 1024,
    IR_MAX_SHARED_BYTES = 32768,
};

/* The semantic of the stencil reference value that a pixel shader writes, in one component. */
#define IR_STENCIL_REFERENCE IR_SEMANTIC(IR_DEPTH, 1)

/* What one component of an output means to the fixed stages: the system value that it is declared as. */
typedef enum {
    IR_NO_ROLE,
    IR_ROLE_POSITION, /* In all four components of a slot. */
    IR_ROLE_CLIP_DISTANCE,
    IR_ROLE_CULL_DISTANCE,
    IR_ROLE_LAYER,
    IR_ROLE_VIEWPORT,
    IR_ROLE_PRIMITIVE_ID, /* The pixel stage gets it as a system value, not as an input. */
    IR_ROLE_EDGE_FACTOR,  /* The first of four, in SV_TessFactor's order. For lines, the density and then the detail. */
    IR_ROLE_INSIDE_FACTOR = IR_ROLE_EDGE_FACTOR + 4, /* The first of two. */
    IR_ROLE_COUNT = IR_ROLE_INSIDE_FACTOR + 2,
} IrRole;

/* The tessellator's settings. The numbers are those of Direct3D's own enums. */
typedef enum { IR_DOMAIN_LINES = 1, IR_DOMAIN_TRIANGLE, IR_DOMAIN_QUAD } IrDomain;
typedef enum { IR_SPLIT_INTEGER = 1, IR_SPLIT_POWER_OF_TWO, IR_SPLIT_ODD, IR_SPLIT_EVEN } IrPartitioning;
typedef enum { IR_GIVES_POINTS = 1, IR_GIVES_LINES, IR_GIVES_CLOCKWISE, IR_GIVES_COUNTERCLOCKWISE } IrOutputPrimitive;

/* A stage's declarations. Fields that do not apply to the stage are 0. */
typedef struct {
    /* IrRole, by stream, slot and component. For the hull stage, those of the patch program's outputs. */
    uint8_t roles[IR_MAX_STREAMS][IR_MAX_SLOTS][4];

    bool tests_early; /* Depth and stencil are tested and written before the pixel shader, whatever it does. */
    /* The pixel shader runs for each sample, since it has a per-sample input or reads the sample's index. */
    bool per_sample;
    uint32_t per_sample_inputs; /* A bit for each slot. */

    uint32_t input_points;    /* The vertices of a geometry, hull or domain shader's primitive. */
    uint32_t output_points;   /* The hull stage's control points, or the most that a geometry shader emits. */
    uint32_t instances;       /* How often a geometry shader runs for each primitive. */
    uint8_t output_primitive; /* IrOutputPrimitive. The geometry stage gives strips, and triangles as clockwise. */
    uint8_t domain, partitioning;
    float max_factor;

    uint64_t coherent_uavs; /* A bit for each UAV that is globally coherent: loads see other groups' writes. */

    uint32_t threads[3];
    /* The size of group-shared memory. All groupshared variables lie in one IR_RAW_BUFFER, which is resource 0 of
     * IR_GROUP_SHARED. */
    uint32_t shared_bytes;
} IrLayout;

typedef struct {
    /* In the hull stage, this is the control point phase. It runs once for each output point, whose number is
     * IR_INVOCATION, and if it has no code the points pass through. In the domain stage, it reads control points with
     * VERTEX_INPUT and patch constants with INPUT. */
    IrProgram program;
    /* The hull stage's fork and join phases, with all their instances one after another. It runs once for each patch,
     * and its outputs are the patch constants. */
    IrProgram patch_program;
    IrLayout layout;
} IrShader;
