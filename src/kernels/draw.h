/* A recorded draw, in the form that the kernels read. */
#pragma once
#include "base/rect.h"
#include "kernels/program.h"
#include "kernels/texture.h"
#include <stdatomic.h>

enum { MAX_STREAMS = 32, MAX_SAMPLES = 4, MAX_TARGETS = 8, MAX_CLIP_DISTANCES = 8, SUBPIXEL_BITS = 8 };

typedef struct {
    const KernelProgram *program;
    const uint32_t *uniforms;
    const IrBuffer *buffers; /* Whole rows, and only those that the program indexes. */
    const TextureUnit *units;
} BoundProgram;

/* a passes against b if a - b - low, unsigned, is at most span. That covers all eight functions without a branch. */
typedef struct {
    uint32_t low, span;
} RangeComparison;

/* The new stencil is ((old & keep) ^ flip) + step, held between low and high, and then cut to 8 bits. */
typedef struct {
    int32_t keep, flip, step, low, high;
    bool changes;
} StencilOp;

enum { STENCIL_FAIL, STENCIL_DEPTH_FAIL, STENCIL_PASS, STENCIL_OUTCOMES };

typedef struct {
    RangeComparison comparison;
    StencilOp ops[STENCIL_OUTCOMES];
} StencilFace;

typedef struct {
    bool tests_depth, tests_stencil;
    RangeComparison comparison;
    uint32_t depth_bits, written_depth_bits;
    uint32_t stencil_word, stencil_shift; /* Where stencil lies in a sample. */
    uint32_t reference, read_mask, write_mask;
    const StencilFace *faces; /* Front, then back. */
} DepthStencil;

typedef enum { PRIMITIVE_POINT = 1, PRIMITIVE_LINE, PRIMITIVE_TRIANGLE } PrimitiveKind;

/* A shaded vertex is a ScreenPosition and then varyings: perspective, screen-linear and flat ones, in that order. */
typedef struct {
    int32_t x, y; /* In subpixels, with pixel centres at whole numbers. */
    float z, inverse_w;
} ScreenPosition;

typedef struct {
    uint32_t stride, linear_offset, flat_offset;
    uint32_t point_size_offset; /* 0 if the shader gives none. */
    const bool *is_wrapped;     /* By word of the vertex; null if none is. */
} VertexLayout;

/* A bit for each plane that a vertex lies outside. */
enum {
    CLIP_NEAR = 1 << 0,
    CLIP_FAR = 1 << 1,
    CLIP_GUARD_BAND = 15 << 2, /* Left, right, top, bottom. */
    CLIP_FIRST_DISTANCE = 6,
    CLIP_PLANE_COUNT = CLIP_FIRST_DISTANCE + MAX_CLIP_DISTANCES,
    CLIP_FIRST_SIDE = CLIP_PLANE_COUNT, /* The drawn area's four sides, which reject but never cut. */
    CLIP_NOT_FINITE = 1 << (CLIP_FIRST_SIDE + 4),
    CLIP_FIRST_CULL_DISTANCE = CLIP_FIRST_SIDE + 5, /* These too only reject. */
};

/* Less than 2^15 pixels apart, which keeps edge functions within a tile in 32 bits. */
#define GUARD_BAND_LOW (-8000.0f)
#define GUARD_BAND_HIGH 24500.0f
#define MAX_POINT_SIZE 8192.0f

/* All that turns shaded vertices into fragments. */
typedef struct DrawSetup {
    float scale[3], offset[3]; /* From the projected position to pixels and depth. */
    bool pretransformed;
    uint32_t depth_planes; /* Which of CLIP_NEAR and CLIP_FAR apply. */
    VertexLayout layout;

    PrimitiveKind kind; /* What is rasterized: a triangle's fill mode may make it lines or points. */
    bool culls_clockwise, culls_counterclockwise, front_is_counterclockwise;
    bool last_pixel;
    /* Points or lines that become triangles are binned by a set-up of their own. Each of the two names the other. */
    const struct DrawSetup *thin, *wide;
    Rect bounds;
    float point_size, min_point_size, max_point_size;

    uint32_t samples;
    int8_t sample_positions[MAX_SAMPLES][2]; /* In sixteenths of a pixel from the centre. */
    bool covers_by_sample;
    uint32_t sample_mask;
    float depth_bias, slope_bias, min_depth, max_depth;
    float relative_bias; /* Times the power of two of the primitive's greatest depth. */
    float bias_clamp;
    float depth_scale; /* From depth to its stored integer; 0 if it is stored as a float. */
    uint32_t depth_plane, depth_words;
    DepthStencil early, late; /* Before and after the pixel shader. */

    uint8_t written_targets;
    bool uses_depth_buffer, writes_depth_buffer;
    bool needs_shading;
    bool tests_late;
    bool occludes;       /* Each fragment that passes the early test replaces all the colour under it. */
    bool reads_coverage; /* So a fragment that is partly hidden must stay whole. */
} DrawSetup;

typedef struct {
    const uint8_t *bytes; /* At least 16 bytes can be read past any element. */
    uint32_t count, stride;
    uint32_t instance_step; /* 0 for a stream that moves with each vertex. */
} VertexStream;

typedef enum {
    TOPOLOGY_POINTS = 1,
    TOPOLOGY_LINES,
    TOPOLOGY_LINE_STRIP,
    TOPOLOGY_TRIANGLES,
    TOPOLOGY_TRIANGLE_STRIP,
    TOPOLOGY_TRIANGLE_FAN,
} Topology;

/* For a draw that passes on part of what earlier stages made. */
typedef struct {
    uint32_t layer;               /* Where it draws. */
    uint32_t primitive, instance; /* The numbers of its first. */
} DrawOrigin;

typedef struct {
    BoundProgram vertex, pixel;
    const DrawSetup *setup;
    const VertexStream *streams;
    const void *indices; /* The draw's first, or null. */
    uint32_t index_size;
    uint32_t base_vertex; /* Added to each index, or to each vertex's number in the draw. */
    Topology topology;
    DrawOrigin origin;
    atomic_uint_least64_t *passed_samples; /* Null unless a query counts. */
} RecordedDraw;

static inline PrimitiveKind topology_kind(Topology topology) {
    return topology == TOPOLOGY_POINTS       ? PRIMITIVE_POINT
           : topology <= TOPOLOGY_LINE_STRIP ? PRIMITIVE_LINE
                                             : PRIMITIVE_TRIANGLE;
}

static inline bool topology_is_list(Topology topology) {
    return topology == TOPOLOGY_POINTS || topology == TOPOLOGY_LINES || topology == TOPOLOGY_TRIANGLES;
}
