/* A recorded draw, in the form that the kernels read. The renderer translates the API's state into these structs once,
 * when it records the draw, and the workers only read them. */
#pragma once
#include "base/rect.h"
#include "kernels/program.h"
#include "kernels/texture.h"
#include <stdatomic.h>

enum { MAX_STREAMS = 32, MAX_SAMPLES = 8, MAX_TARGETS = 8, MAX_CLIP_DISTANCES = 8, SUBPIXEL_BITS = 8 };
/* A forced sample count may have more samples than any target. */
enum { MAX_PATTERN_SAMPLES = 16 };

/* A program with the constants and resources that one draw gives it. */
typedef struct {
    const KernelProgram *program;
    const uint32_t *uniforms;
    const IrBuffer *buffers; /* Copies of the constant buffers that lanes index, in whole registers. */
    const TextureUnit *units;
} BoundProgram;

/* A depth or stencil comparison. A value `a` passes against `b` if a - b - low, as an unsigned number, is at most
 * `span`. That one test can express all eight of Direct3D's functions without a branch. */
typedef struct {
    uint32_t low, span;
} RangeComparison;

/* A stencil operation. The new value is ((old & keep) ^ flip) + step, clamped between `low` and `high` and then cut to
 * 8 bits. That one formula can express all of Direct3D's operations. */
typedef struct {
    int32_t keep, flip, step, low, high;
    bool changes;  /* False if the old value is kept. */
    bool replaces; /* `flip` is the reference value, which a pixel shader may override. */
} StencilOp;

enum { STENCIL_FAIL, STENCIL_DEPTH_FAIL, STENCIL_PASS, STENCIL_OUTCOMES };

typedef struct {
    RangeComparison comparison;
    StencilOp ops[STENCIL_OUTCOMES];
} StencilFace;

typedef struct {
    bool tests_depth, tests_stencil;
    RangeComparison comparison;
    uint32_t depth_bits, written_depth_bits; /* The bits of a sample's first word that are tested and written. */
    uint32_t stencil_word, stencil_shift;    /* Which word of a sample holds stencil, and at which bit. */
    uint32_t reference, read_mask, write_mask;
    const StencilFace *faces; /* Two: for front faces, then for back faces. */
} DepthStencil;

/* Each kind's value is its number of vertices. */
typedef enum { PRIMITIVE_POINT = 1, PRIMITIVE_LINE, PRIMITIVE_TRIANGLE } PrimitiveKind;

/* A shaded vertex is a ScreenPosition and then varyings: perspective, screen-linear and flat ones, in that order. */
typedef struct {
    int32_t x, y; /* In subpixels, with pixel centres at whole numbers. */
    float z, inverse_w;
} ScreenPosition;

/* What a pixel needs to work out how much of it an antialiased line covers. In pixels, as in a ScreenPosition. */
typedef struct {
    float x, y, to_end_x, to_end_y;
} LineSegment;

/* The layout of a shaded vertex. All offsets are in bytes. */
typedef struct {
    uint32_t stride, linear_offset, flat_offset;
    uint32_t point_size_offset; /* 0 if the shader writes no point size. */
    bool has_line_segment;      /* A LineSegment lies between the position and the varyings. */
    const bool *is_wrapped;     /* For each word, whether D3DRS_WRAP applies to it. Null if it applies to none. */
} ShadedVertexLayout;

/* Clip codes: a bit for each plane that a vertex lies outside. The names with FIRST are bit numbers, not masks. */
enum {
    CLIP_NEAR = 1 << 0,
    CLIP_FAR = 1 << 1,
    CLIP_GUARD_BAND = 15 << 2, /* A bit each for the left, right, top and bottom side. */
    CLIP_FIRST_DISTANCE = 6,
    CLIP_PLANE_COUNT = CLIP_FIRST_DISTANCE + MAX_CLIP_DISTANCES,
    CLIP_FIRST_SIDE = CLIP_PLANE_COUNT, /* The drawn area's sides, which cull but never clip. */
    CLIP_NOT_FINITE = 1 << (CLIP_FIRST_SIDE + 4),
    CLIP_FIRST_CULL_DISTANCE = CLIP_FIRST_SIDE + 5, /* SV_CullDistance culls but never clips. */
};

/* The guard band, in pixels. Its sides are less than 2^15 pixels apart, which keeps an edge function within 32 bits
 * over a tile. */
#define GUARD_BAND_LOW (-8000.0f)
#define GUARD_BAND_HIGH 24500.0f
#define MAX_POINT_SIZE 8192.0f

typedef struct {
    float constant, slope, clamp;
    float relative; /* For a float depth buffer: a bias in units of the greatest depth's power of two. */
} DepthBias;

/* The fixed-function state that turns shaded vertices into fragments: viewport, clipping, culling, rasterization, and
 * the depth and stencil tests. */
typedef struct DrawSetup {
    float scale[3], offset[3]; /* The viewport transform, to pixels and depth. */
    bool pretransformed;       /* Positions are already in pixels, as with D3DFVF_XYZRHW. */
    uint32_t depth_planes;     /* Which of CLIP_NEAR, CLIP_FAR and CLIP_NOT_FINITE a depth can cause. */
    ShadedVertexLayout layout;

    PrimitiveKind kind; /* What is rasterized: a triangle's fill mode may make it lines or points. */
    bool culls_clockwise, culls_counterclockwise, front_is_counterclockwise;
    bool last_pixel; /* A line includes its last pixel. */
    /* A draw whose points or lines are widened into triangles has two DrawSetups. The main one describes the triangles,
     * and its `thin` points to the one that clips the points or lines. That one's `wide` points back. In other draws,
     * both are null. */
    const struct DrawSetup *thin, *wide;
    Rect bounds; /* The drawn area: the viewport, cut to the target and the scissor. */
    float point_size, min_point_size, max_point_size;

    /* A tile stores `samples` for each pixel. The rasterizer's pattern has as many, unless its count is forced. */
    uint32_t samples, pattern_samples;
    int8_t sample_positions[MAX_PATTERN_SAMPLES][2]; /* In sixteenths of a pixel from the centre. */
    bool covers_by_sample; /* Coverage is tested at each of the pattern's samples, not once at the pixel's centre. */
    bool merges_samples;   /* A pixel's one stored sample is covered if any sample of the pattern is. */
    uint32_t sample_mask;  /* The stored samples that the draw may write. */
    uint32_t pattern_mask; /* The pattern's samples that SV_Coverage may show. */

    /* Triangle setup adds `bias`. In a wireframe, binning adds the triangle's `outline_bias` to its lines instead. */
    DepthBias bias, outline_bias;
    bool biases_outlines;
    float min_depth, max_depth;
    float min_input_depth, max_input_depth; /* The range of the depth that a pixel shader reads. */
    float depth_scale;                      /* From depth to its stored integer; 0 if it is stored as a float. */
    uint32_t depth_plane, depth_words;      /* The tile's first plane of depth, and the planes for each sample. */
    DepthStencil early, late;               /* The tests before and after the pixel shader. */

    uint8_t written_targets; /* A bit for each render target. */
    bool uses_depth_buffer, writes_depth_buffer;
    bool needs_shading; /* False if the early tests are all that the draw does. */
    bool tests_late;
    bool occludes;         /* The draw is opaque: what passes the early tests hides all that is under it. */
    bool has_side_effects; /* The shader writes to UAVs. */
    uint8_t strands;       /* If it has ordered accesses, the most strands that may run it, and otherwise 0. */
    bool counts_samples, counts_pixels, counts_clipping; /* Which of a draw's DrawCounters some open query needs. */
} DrawSetup;

typedef struct {
    const uint8_t *bytes; /* At least 16 bytes can be read past any element. */
    uint32_t size, stride;
    uint32_t count;         /* How many vertices have all that the shader reads within `size` bytes. */
    uint32_t instance_step; /* The instances that share an element, or 0 for per-vertex data. */
} VertexStream;

typedef enum {
    TOPOLOGY_POINTS = 1,
    TOPOLOGY_LINES,
    TOPOLOGY_LINE_STRIP,
    TOPOLOGY_TRIANGLES,
    TOPOLOGY_TRIANGLE_STRIP,
    TOPOLOGY_TRIANGLE_FAN,
} Topology;

/* Where a draw's primitives come from, when it is one of several that carry out a larger draw, such as those that
 * rasterize a geometry shader's output. */
typedef struct {
    uint32_t layer;               /* The layer of the render targets to draw to. */
    uint32_t primitive, instance; /* The IDs of the draw's first primitive and instance. */
} DrawOrigin;

/* What the workers count for queries. */
typedef struct {
    _Alignas(8) atomic_uint_least64_t passed_samples;
    atomic_uint_least64_t pixel_invocations;
    atomic_uint_least64_t clipper_surplus; /* Primitives out of the clipper, less those into it, modulo 2^64. */
} DrawCounters;

typedef struct {
    BoundProgram vertex, pixel;
    const DrawSetup *setup;
    const VertexStream *streams;
    const void *indices; /* The draw's first index, or null if it has none. */
    uint32_t index_size, index_count;
    uint32_t base_vertex; /* Added to each index, or to each vertex's number in the draw. */
    Topology topology;
    DrawOrigin origin;
    DrawCounters *counters; /* Null unless a query is open. */
    /* Null unless an index of all ones restarts a list. The workers note here a run of indices that has no such index
     * and that follows one or starts the draw: its start in the low half, and its end in the high half. */
    atomic_uint_least64_t *unbroken_run;
} RecordedDraw;

static inline PrimitiveKind topology_kind(Topology topology) {
    if (topology == TOPOLOGY_POINTS) return PRIMITIVE_POINT;
    return topology <= TOPOLOGY_LINE_STRIP ? PRIMITIVE_LINE : PRIMITIVE_TRIANGLE;
}

static inline bool topology_is_list(Topology topology) {
    return topology == TOPOLOGY_POINTS || topology == TOPOLOGY_LINES || topology == TOPOLOGY_TRIANGLES;
}
