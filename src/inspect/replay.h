/* Draws parts of a draw again, through the real pipeline but on one pixel of targets of its own. */
#pragma once
#include "inspect/inspector.h"

typedef struct {
    float color[4], depth;
    uint32_t stencil;
} PixelValues;

typedef struct {
    const Subject *subject;
    int32_t x, y;
    uint32_t width, height;
    RenderImage *color, *depth; /* Stand-ins for the first target and the depth buffer. They start with their pixel. */
    RenderImage *floats;
} Replay;

/* A row of primitives in one instance. A draw that is not plain can only be taken whole. */
typedef struct {
    uint32_t instance, first, count;
} Part;

/* False if the pixel lies outside the targets. */
bool replay_open(Replay *replay, const Subject *subject, int32_t x, int32_t y);
/* Needed before the rest, apart from replay_reaches. */
bool replay_copy_targets(Replay *replay);
void replay_close(Replay *replay);

/* Whether the part would cover the pixel if nothing clipped, culled or tested it. */
bool replay_reaches(const Replay *replay, Part part);
/* The first test that it fails, or TOPIC_BLEND if there is none. */
Topic replay_find_verdict(const Replay *replay, Part part);
/* Draws it on the stand-ins, with everything on. */
void replay_apply(const Replay *replay, Part part);
PixelValues replay_read(const Replay *replay);
PixelValues replay_read_targets(const RenderTargets *targets, uint32_t color, int32_t x, int32_t y);

/* These give false if there is no such value. */
bool replay_input(const Replay *replay, Part part, uint32_t slot, float value[4]);
/* An output of the pixel shader, as if it never discarded. For IR_DEPTH without one, the primitive's own depth. */
bool replay_output(const Replay *replay, Part part, IrUsage usage, float value[4]);
bool replay_weights(const Replay *replay, const float positions[3][4], float weights[4]);
/* A vertex element, as the vertex shader gets it. */
bool replay_element(const Replay *replay, uint32_t instance, uint32_t index, uint32_t semantic, float value[4]);
