/* Everything that a draw depends on. The front end owns one RenderState, starts it zeroed, changes it as it likes and
 * says in `dirty` what it changed. What the state points to need only be alive during a draw call. */
#pragma once
#include "base/rect.h"
#include "ir/stage.h"
#include "render/resource.h"

typedef struct RenderShader RenderShader;

enum {
    RENDER_MAX_TARGETS = 8,
    RENDER_MAX_STREAMS = 32,
    RENDER_MAX_TEXTURES = 128,
    RENDER_MAX_SAMPLERS = 16,
    RENDER_MAX_UAVS = 8,
    RENDER_MAX_VIEWPORTS = 16,
    RENDER_MAX_OUTPUT_BUFFERS = 4,
    RENDER_MAX_CONSTANT_BUFFERS = 16, /* The renderer keeps the last for itself. */
    RENDER_STAGES = 2,                /* Those that a pipeline joins: IR_VERTEX and IR_PIXEL. */
    RENDER_ALL_STAGES = IR_COMPUTE + 1,
};

/* The values of these enums are those of both APIs, so that front ends can pass them on. 0 is the default. */
typedef enum {
    RENDER_NEVER = 1,
    RENDER_LESS,
    RENDER_EQUAL,
    RENDER_LESS_EQUAL,
    RENDER_GREATER,
    RENDER_NOT_EQUAL,
    RENDER_GREATER_EQUAL,
    RENDER_ALWAYS,
} RenderCompare;

typedef enum {
    RENDER_KEEP = 1,
    RENDER_SET_ZERO,
    RENDER_REPLACE,
    RENDER_INCREMENT_SATURATE,
    RENDER_DECREMENT_SATURATE,
    RENDER_INVERT,
    RENDER_INCREMENT,
    RENDER_DECREMENT,
} RenderStencilOp;

typedef enum {
    RENDER_ZERO = 1,
    RENDER_ONE,
    RENDER_SOURCE_COLOR,
    RENDER_INVERSE_SOURCE_COLOR,
    RENDER_SOURCE_ALPHA,
    RENDER_INVERSE_SOURCE_ALPHA,
    RENDER_TARGET_ALPHA,
    RENDER_INVERSE_TARGET_ALPHA,
    RENDER_TARGET_COLOR,
    RENDER_INVERSE_TARGET_COLOR,
    RENDER_SOURCE_ALPHA_SATURATE,
    RENDER_BLEND_COLOR = 14,
    RENDER_INVERSE_BLEND_COLOR,
    RENDER_SECOND_COLOR,
    RENDER_INVERSE_SECOND_COLOR,
    RENDER_SECOND_ALPHA,
    RENDER_INVERSE_SECOND_ALPHA,
} RenderBlendFactor;

typedef enum { RENDER_ADD = 1, RENDER_SUBTRACT, RENDER_REVERSE_SUBTRACT, RENDER_MIN, RENDER_MAX } RenderBlendOp;
typedef enum { RENDER_WRAP = 1, RENDER_MIRROR, RENDER_CLAMP, RENDER_BORDER, RENDER_MIRROR_ONCE } RenderAddress;
typedef enum { RENDER_FILL_POINTS = 1, RENDER_FILL_LINES, RENDER_FILL_SOLID } RenderFill;

typedef enum { RENDER_CULL_NONE, RENDER_CULL_FRONT, RENDER_CULL_BACK } RenderCull;

typedef Rect RenderRect;

/* The drawn area is what all of them have in common, but a depth buffer counts only while it is tested. */
typedef struct {
    RenderSurface colors[RENDER_MAX_TARGETS], depth;
    /* With no colour image, the size to draw at; 0 takes the depth buffer's. */
    uint32_t width, height;
    uint32_t layers; /* How many a geometry shader can choose from, starting at each surface's own. 0 means 1. */
    /* What to take each colour image's texels for, and then the depth buffer's. None is the image's own format. */
    uint8_t formats[RENDER_MAX_TARGETS + 1];
    bool depth_is_fixed; /* Draws write no depth, so shaders can read it with no copy. Stencil may still change. */
} RenderTargets;

typedef struct {
    uint32_t semantic;
    uint8_t format; /* Format */
    uint8_t stream;
    uint16_t offset;
} RenderElement;

typedef struct {
    uint8_t source, target, op; /* With no op, the source replaces the target. */
} RenderEquation;

typedef struct {
    RenderEquation color, alpha;
    uint8_t write_mask; /* Red is bit 0. */
    bool srgb;
} RenderBlend;

/* The state that is compiled into programs. Keep its padding zero: it is compared as bytes. */
typedef struct {
    RenderShader *shaders[RENDER_STAGES]; /* The pixel shader may be null. */
    RenderElement elements[IR_MAX_SLOTS];
    uint32_t element_count;
    RenderBlend blend[RENDER_MAX_TARGETS];
    /* By the pixel shader's input slot: those taken from the first vertex, and those that points replace with their
     * own (u, v, 0, 1). */
    uint32_t flat_inputs, sprite_inputs;
    /* By the same slots: the components that interpolate the short way round a circle of length 1. */
    uint8_t wrapped_components[IR_MAX_SLOTS];
    uint8_t clip_distances; /* Which of the eight apply. Those that are roles always do. */
    bool pretransformed;    /* The position is x and y in pixels, depth, and 1/w. */
    bool whole_centers;     /* Pixel centres are at whole numbers, not halves. */
    bool alpha_to_coverage;
    uint8_t shaded_sample, first_sample; /* The renderer's own. */
} RenderPipelineState;

typedef struct {
    uint8_t compare, fail, depth_fail, pass;
} RenderStencilFace;

typedef struct {
    float x, y, width, height, min_depth, max_depth;
} RenderViewport;

typedef struct {
    RenderViewport viewport;
    RenderRect scissor;
    bool has_scissor;
    uint8_t cull, fill;
    bool front_is_counterclockwise;
    bool clips_depth; /* Otherwise depth is clamped to the viewport's range. */
    bool last_pixel;
    bool multisample;       /* Otherwise all of a pixel's samples are covered as its centre is. */
    uint8_t masked_samples; /* These are left alone. */
    float point_size, min_point_size, max_point_size; /* The size applies if the shader gives none. 0 means 1. */
    float depth_bias, slope_bias;                     /* The first is in depth's own units, from 0 to 1. */
    int32_t depth_bias_steps;   /* More bias, in the least steps that the depth buffer resolves. */
    float depth_bias_clamp;     /* If not 0, the bias goes no further than this. */
    bool biases_only_triangles; /* However they are filled. */
    bool masks_single_sample;   /* masked_samples applies even if a pixel has only one. */
    bool wide_lines;            /* With several samples, lines are rectangles that are 1.4 pixels wide. */
    bool points_by_sample;      /* With several samples, a point is a square of one pixel. */

    uint8_t depth_compare; /* With none, depth is neither tested nor written. */
    bool writes_depth;
    RenderStencilFace stencil[2]; /* Front, then back. With no front comparison, stencil is off. */
    uint8_t stencil_reference, stencil_read_mask, stencil_write_mask;
    float blend_color[4];
} RenderRasterState;

/* A view of an image or of a buffer, for a shader to read or to write. */
typedef struct {
    RenderImage *image;                /* With none, samples are (0, 0, 0, 1) if absent_is_one, and otherwise all 0. */
    uint32_t first_level, first_layer; /* Those that count as 0. */
    bool srgb;
    bool absent_is_one; /* See CHANNEL_ABSENT. */
    /* One whose blocks are as large as the image's, or none for its own. A raw or structured buffer has none. */
    uint8_t format;
    /* 0 means all that follow. In a volume that is written, layers are slices. A cube has six layers. */
    uint32_t level_count, layer_count;
    float min_lod; /* Counted from the image's own first level. */

    RenderBuffer *buffer; /* Instead of an image. */
    uint32_t first_element, element_count;
    uint32_t stride;       /* Of a structured buffer. A raw buffer's elements are four bytes. */
    RenderBuffer *counter; /* Null, or four bytes that hold the view's counter. */
} RenderView;

typedef enum { RENDER_MIP_NONE, RENDER_MIP_POINT, RENDER_MIP_LINEAR } RenderMipFilter;

typedef struct {
    bool linear_minify, linear_magnify;
    uint8_t mip_filter;
    uint8_t anisotropy; /* The most samples along the longer axis. */
    uint8_t address[3];
    uint8_t compare;         /* For samples with a reference, which stands on the left. */
    float lod_bias, min_lod; /* Without a mip filter, min_lod picks the level. */
    float border[4];
    bool has_max_lod;
    bool seamless; /* A cube's filter reaches over the edges of its faces. */
    float max_lod;
} RenderSampler;

typedef IrBuffer RenderConstants;

typedef struct {
    RenderConstants constants[RENDER_MAX_CONSTANT_BUFFERS]; /* A draw copies what it needs. */
    RenderView textures[RENDER_MAX_TEXTURES];
    RenderSampler samplers[RENDER_MAX_SAMPLERS];
    RenderView uavs[RENDER_MAX_UAVS]; /* What a pixel or compute shader may write. */
} RenderBindings;

/* Vertices past the end read as zeros. */
typedef struct {
    RenderBuffer *buffer;
    const void *memory; /* Instead of a buffer: `memory_size` bytes that the draw copies. */
    size_t memory_size;
    uint32_t offset, stride;
    uint32_t instance_step; /* If not 0, the stream moves on once in so many instances, and not with each vertex. */
} RenderStream;

/* Components of one output register, which go to the same place in each vertex of an output buffer. */
typedef struct {
    uint8_t stream, slot, first_component, component_count;
    uint8_t buffer;
    uint16_t offset; /* In bytes. */
} RenderOutputEntry;

/* Stream output takes the primitives of the last stage before the rasterizer. */
typedef struct {
    const RenderOutputEntry *entries;
    uint32_t entry_count;
    uint32_t strides[RENDER_MAX_OUTPUT_BUFFERS];
    uint8_t buffer_streams[RENDER_MAX_OUTPUT_BUFFERS]; /* Which stream feeds each buffer whose stride is not 0. */
    uint32_t rasterized_stream;                        /* None, if it is IR_MAX_STREAMS or more. */
} RenderStreamOutput;

/* The stages that only Direct3D 11 has. Every draw or dispatch reads this afresh, and their bindings too. */
typedef struct {
    RenderShader *hull, *domain, *geometry, *compute;
    const RenderStreamOutput *stream_output;
    RenderBuffer *output_buffers[RENDER_MAX_OUTPUT_BUFFERS];
    /* For a geometry shader that chooses among them. All other draws take the raster state's. */
    RenderViewport viewports[RENDER_MAX_VIEWPORTS];
    RenderRect scissors[RENDER_MAX_VIEWPORTS];
} RenderStages;

typedef enum {
    RENDER_DIRTY_TARGETS = 1 << 0,
    RENDER_DIRTY_PIPELINE = 1 << 1,
    RENDER_DIRTY_RASTER = 1 << 2,
    RENDER_DIRTY_CONSTANTS = 1 << 3, /* Shifted left by the stage. Also when only the words changed. */
    RENDER_DIRTY_TEXTURES = 1 << 9,  /* Shifted likewise. Covers samplers and views; their contents need no bit. */
    RENDER_DIRTY_ALL = (1 << 15) - 1,
} RenderDirty;

typedef struct {
    uint32_t dirty; /* RenderDirty. A draw clears it. */
    RenderTargets targets;
    RenderPipelineState pipeline;
    RenderRasterState raster;
    RenderBindings bindings[RENDER_ALL_STAGES];
    RenderStream streams[RENDER_MAX_STREAMS]; /* Read afresh by every draw. */
    RenderStages stages;
} RenderState;
