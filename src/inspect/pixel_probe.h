/* Probes primitives of a draw through the real renderer, scissored to one pixel of scratch targets. By switching tests
 * off or swapping shaders, it finds out what happened to that pixel. */
#pragma once
#include "inspect/inspector.h"

typedef struct {
    float color[4], depth;
    uint32_t stencil;
    bool has_color, has_depth, has_stencil;
} PixelValues;

typedef struct {
    const InspectedDraw *subject;
    int32_t x, y;
    RenderSurface surface; /* The target whose pixel it is. */
    uint32_t color_index;  /* Which render target is watched. */
    uint32_t width, height;
    /* Scratch copies of that render target and the depth buffer. Only the probed pixel is copied in. */
    RenderImage *color, *depth;
    RenderImage *floats; /* A float target, for reading a shader's inputs and outputs. */
} PixelProbe;

/* A range of consecutive primitives, in `instances` instances, where 0 means 1. If the InspectedDraw's is_plain is
 * false, any range means the whole draw. */
typedef struct {
    uint32_t instance, first, count, instances;
} PrimitiveRange;

PrimitiveRange probe_whole_draw(const InspectedDraw *subject);

/* Starts a probe at a pixel of render target 0, or else of the depth buffer. Returns false if the pixel lies outside
 * the targets. */
bool probe_open(PixelProbe *probe, const InspectedDraw *subject, int32_t x, int32_t y);
/* The same for any attachment. */
bool probe_open_target(PixelProbe *probe, const InspectedDraw *subject, uint32_t attachment, int32_t x, int32_t y);

/* Creates the probe's scratch images, and copies the pixel into them. Call it before any function that draws or reads
 * them; probe_reaches needs none. */
bool probe_copy_targets(PixelProbe *probe);
void probe_close(PixelProbe *probe);

/* Whether the primitives would cover the pixel if nothing clipped, culled or tested them. */
bool probe_reaches(const PixelProbe *probe, PrimitiveRange range);
/* Asks the same of the whole draw, without waiting. The result of `query` is not 0 if it would. */
bool probe_ask_reach(const PixelProbe *probe, RenderQuery *query);

/* Returns the first test that rejects the primitives at the pixel, or TOPIC_BLEND if they pass all tests. They must
 * reach the pixel. */
StateTopic probe_find_verdict(const PixelProbe *probe, PrimitiveRange range);

/* Draws the primitives on the scratch targets with the draw's real state, so that later primitives see their effect. */
void probe_apply(const PixelProbe *probe, PrimitiveRange range);
PixelValues probe_read(const PixelProbe *probe);
PixelValues probe_read_targets(const RenderTargets *targets, uint32_t color, int32_t x, int32_t y);

/* Finds an input of the pixel shader at the pixel. This and the following functions return false if there is no
 * such value. */
bool probe_input(const PixelProbe *probe, PrimitiveRange range, uint32_t slot, float value[4]);

/* Finds an output of the pixel shader, as if it never discarded. If the shader writes no depth, IR_DEPTH gives the
 * primitive's own depth. */
bool probe_output(const PixelProbe *probe, PrimitiveRange range, IrUsage usage, float value[4]);

/* Finds the pixel's perspective-correct barycentric weights in a primitive with these positions. */
bool probe_barycentrics(const PixelProbe *probe, const float positions[3][4], float weights[4]);

/* Fetches one vertex element, as the vertex shader receives it. */
bool probe_element(const PixelProbe *probe, uint32_t instance, uint32_t index, uint32_t semantic, float value[4]);
