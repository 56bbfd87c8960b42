/* Everything that a draw depends on. The front end owns one RenderState, which starts as zeros. It changes the members
 * directly, and sets a bit in `dirty` for each part that it changed. Whatever the state points to has to be alive only
 * during a draw call. */
#pragma once
#include "ir/stage.h"
#include "render/resource.h"

typedef struct RenderShader RenderShader;

enum {
    RENDER_MAX_TARGETS = 8,
    RENDER_MAX_STREAMS = 32,
    RENDER_MAX_TEXTURES = 128,
    RENDER_MAX_SAMPLERS = 16,
    RENDER_MAX_UAVS = 64,
    RENDER_MAX_VIEWPORTS = 16,
    RENDER_MAX_OUTPUT_BUFFERS = 4,
    RENDER_MAX_CONSTANT_BUFFERS = 16, /* The renderer keeps the last slot for itself. */
    RENDER_STAGES = 2,                /* The stages that are linked together: IR_VERTEX and IR_PIXEL. */
    RENDER_ALL_STAGES = IR_COMPUTE + 1,
};

/* These enums have the same values as in both APIs, so front ends can pass them on unchanged. */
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
    RENDER_SECOND_COLOR, /* The last four are for dual-source blending. */
    RENDER_INVERSE_SECOND_COLOR,
    RENDER_SECOND_ALPHA,
    RENDER_INVERSE_SECOND_ALPHA,
} RenderBlendFactor;

typedef enum { RENDER_ADD = 1, RENDER_SUBTRACT, RENDER_REVERSE_SUBTRACT, RENDER_MIN, RENDER_MAX } RenderBlendOp;

/* Direct3D 11's logic operations, each plus one. In their formulas, s is the shader's colour and t the target's. */
typedef enum {
    RENDER_LOGIC_CLEAR = 1,
    RENDER_LOGIC_SET,
    RENDER_LOGIC_COPY,
    RENDER_LOGIC_COPY_INVERTED,
    RENDER_LOGIC_KEEP,
    RENDER_LOGIC_INVERT,
    RENDER_LOGIC_AND,
    RENDER_LOGIC_NAND,
    RENDER_LOGIC_OR,
    RENDER_LOGIC_NOR,
    RENDER_LOGIC_XOR,
    RENDER_LOGIC_EQUIVALENT,
    RENDER_LOGIC_AND_REVERSE,  /* s & ~t */
    RENDER_LOGIC_AND_INVERTED, /* ~s & t */
    RENDER_LOGIC_OR_REVERSE,   /* s | ~t */
    RENDER_LOGIC_OR_INVERTED,  /* ~s | t */
} RenderLogicOp;

typedef enum { RENDER_WRAP = 1, RENDER_MIRROR, RENDER_CLAMP, RENDER_BORDER, RENDER_MIRROR_ONCE } RenderAddress;
typedef enum { RENDER_FILL_POINTS = 1, RENDER_FILL_LINES, RENDER_FILL_SOLID } RenderFill;

typedef enum { RENDER_CULL_NONE, RENDER_CULL_FRONT, RENDER_CULL_BACK } RenderCull;

typedef Rect RenderRect;

/* The render targets and the depth buffer. If their sizes differ, draws reach only the area that all of them have. The
 * depth buffer limits that area only while a depth or stencil test is on. */
typedef struct {
    RenderSurface colors[RENDER_MAX_TARGETS], depth;
    /* The size to draw at if there is no render target. 0 takes the depth buffer's size. */
    uint32_t width, height;
    uint32_t layers; /* How many layers a geometry shader can reach, from each surface's own on. 0 means 1. */
    /* The Format of each render target's view, and then of the depth buffer's. 0 means the image's own format. */
    uint8_t formats[RENDER_MAX_TARGETS + 1];
    bool depth_is_fixed; /* Depth is read-only, so shaders can sample it without a copy. Stencil may still change. */
} RenderTargets;

/* A vertex element. */
typedef struct {
    uint32_t semantic;
    uint8_t format; /* Format */
    uint8_t stream;
    uint16_t offset;
} RenderElement;

/* A blend equation: two RenderBlendFactors and a RenderBlendOp. */
typedef struct {
    uint8_t source, target, op; /* If `op` is 0, blending is off. */
} RenderEquation;

typedef struct {
    RenderEquation color, alpha;
    uint8_t write_mask; /* Red is bit 0. */
    uint8_t logic_op;   /* A RenderLogicOp, or 0 for none. It applies only to UINT formats. */
    bool srgb;
} RenderBlend;

/* The state that is compiled into the shaders. It is compared as bytes, so its padding must stay zero. */
typedef struct {
    RenderShader *shaders[RENDER_STAGES]; /* The pixel shader may be null. */
    RenderElement elements[IR_MAX_SLOTS];
    uint32_t element_count;
    uint32_t unbound_streams; /* A bit for each stream whose elements are (0, 0, 0, 0), whatever their formats. */
    RenderBlend blend[RENDER_MAX_TARGETS];
    /* Both masks have a bit for each of the pixel shader's input slots. Flat inputs come from the provoking vertex. For
     * points, sprite inputs are replaced with the point sprite's coordinates (u, v, 0, 1). */
    uint32_t flat_inputs, sprite_inputs;
    /* By input slot, a bit for each component that is interpolated with cylindrical wrapping (D3DRS_WRAP0). */
    uint8_t wrapped_components[IR_MAX_SLOTS];
    uint8_t clip_distances; /* A bit for each enabled user clip plane. SV_ClipDistance needs none. */
    bool pretransformed;    /* The position is x and y in pixels, depth, and 1/w. */
    bool whole_centers;     /* Pixel centres are at whole numbers, not halves. */
    bool alpha_to_coverage;
    bool antialiases_lines; /* Lines multiply the first colour's alpha by how much of the pixel they cover. */
    bool centers_samples;   /* All of a pixel's samples lie at its centre. */
    /* If not 0, the rasterizer has this many samples. Above 1, that needs targets with one sample, or none. */
    uint8_t forced_samples;
    bool extrapolates;     /* Outside its primitive, a varying may leave the range that all its vertices lie in. */
    bool blends_specials;  /* In a float target, a blend factor of 0 times infinity or NaN gives NaN. */
    uint8_t shaded_sample; /* Front ends leave this 0. For a per-sample shader it is 1 more than the sample's index. */
} RenderPipelineState;

typedef struct {
    uint8_t compare, fail, depth_fail, pass; /* A RenderCompare, and three RenderStencilOps. */
} RenderStencilFace;

typedef struct {
    float x, y, width, height, min_depth, max_depth;
} RenderViewport;

/* The state that can change without compiling anything: rasterization, depth, stencil and the blend colour. */
typedef struct {
    RenderViewport viewport;
    RenderRect scissor;
    bool has_scissor;
    uint8_t cull, fill; /* A RenderCull and a RenderFill. */
    bool front_is_counterclockwise;
    bool clips_depth;       /* Otherwise depth is clamped to the viewport's range. */
    bool last_pixel;        /* A line includes its last pixel. */
    bool multisample;       /* If false, all of a pixel's samples take the coverage of its centre. */
    uint8_t masked_samples; /* The inverse of the sample mask: a bit for each sample that draws leave alone. */
    /* point_size applies if the vertex shader writes no size, and 0 there means 1. A limit of 0 means none. */
    float point_size, min_point_size, max_point_size;
    float depth_bias, slope_bias; /* depth_bias is added to the depth as it is, as in Direct3D 9. */
    int32_t depth_bias_steps;     /* Direct3D 11's bias, in the smallest steps that the depth buffer resolves. */
    float depth_bias_clamp;       /* If not 0, the bias goes no further than this. */
    bool biases_only_triangles;   /* Triangles in wireframe or point fill mode count as triangles. */
    bool masks_single_sample;     /* masked_samples applies even if a pixel has only one sample. */
    bool wide_lines;              /* Lines are rectangles that are 1.4 pixels wide. */
    bool points_by_sample;        /* With several samples, a point is a square of one pixel. */
    bool unclamped_input_depth;   /* A pixel shader reads its depth before the clamp to the viewport's range. */
    bool needs_pixel_shader;      /* Without a pixel shader, the rasterizer is off, and queries count nothing in it. */

    uint8_t depth_compare; /* A RenderCompare. If it is 0, depth is neither tested nor written. */
    bool writes_depth;
    RenderStencilFace stencil[2]; /* Front, then back. If the front's `compare` is 0, stencil is off. */
    uint8_t stencil_reference, stencil_read_mask, stencil_write_mask;
    uint8_t
        absent_stencil_bits; /* The high bits that a stencil of under 8 bits lacks. Increments saturate below them. */
    float blend_color[4];
} RenderRasterState;

/* An SRV or a UAV, of an image or of a buffer. A Direct3D 9 texture is bound as an SRV. */
typedef struct {
    RenderImage *image;                /* With nothing bound, shaders read zeros, or (0, 0, 0, 1) if absent_is_one. */
    uint32_t first_level, first_layer; /* The mip level and the layer that the shader calls 0. */
    bool srgb;
    bool absent_is_one; /* Colour channels that the format lacks read as 1, as in Direct3D 9. */
    /* A Format with the same block size as the image's, or 0 for the image's own. A raw or structured buffer has 0. */
    uint8_t format;
    /* A count of 0 means all that remain. In a UAV of a volume, the layers are its slices. A cube has six layers. */
    uint32_t level_count, layer_count;
    float min_lod; /* Counted from the image's first mip level, not from the view's. */

    RenderBuffer *buffer; /* Set instead of `image` in a view of a buffer. */
    uint32_t first_element, element_count;
    uint32_t stride;       /* A structured buffer's bytes per element. A raw buffer's elements are four bytes. */
    RenderBuffer *counter; /* Null, or four bytes that hold a UAV's hidden counter. */
} RenderView;

typedef enum { RENDER_MIP_NONE, RENDER_MIP_POINT, RENDER_MIP_LINEAR } RenderMipFilter;
/* What a filter makes of the texels whose weights are not 0. */
typedef enum { RENDER_AVERAGE, RENDER_MINIMUM, RENDER_MAXIMUM } RenderReduction;

typedef struct {
    bool linear_minify, linear_magnify;
    uint8_t mip_filter;      /* RenderMipFilter */
    uint8_t anisotropy;      /* The most taps that the anisotropic filter takes. */
    uint8_t address[3];      /* A RenderAddress for each axis. */
    uint8_t compare;         /* A RenderCompare, of the shader's reference value against the texel. */
    float lod_bias, min_lod; /* Without a mip filter, min_lod picks the level. */
    float border[4];
    bool has_max_lod;
    bool seamless; /* A cube is filtered across the edges of its faces. */
    float max_lod;
    uint8_t reduction; /* RenderReduction */
    bool is_exact;     /* Channels of 5 or 6 bits keep their exact values, and are not first rounded to bytes. */
} RenderSampler;

typedef IrBuffer RenderConstants;

/* What is bound to one shader stage. */
typedef struct {
    RenderConstants constants[RENDER_MAX_CONSTANT_BUFFERS]; /* A draw copies what it needs. */
    RenderView textures[RENDER_MAX_TEXTURES];               /* The SRVs, including those of buffers. */
    RenderSampler samplers[RENDER_MAX_SAMPLERS];
    RenderView uavs[RENDER_MAX_UAVS];
} RenderBindings;

/* A vertex stream. Vertices past its end read as zeros. */
typedef struct {
    RenderBuffer *buffer;
    const void *memory; /* Instead of a buffer: `memory_size` bytes that the draw copies. */
    size_t memory_size;
    uint32_t offset, stride;
    uint32_t instance_step; /* How many instances share an element, or 0 for per-vertex data. */
} RenderStream;

/* One entry of a stream output declaration: some components of an output register, and where they go in each vertex of
 * an output buffer. */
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
    uint32_t rasterized_stream;                        /* With IR_MAX_STREAMS or more, nothing is rasterized. */
} RenderStreamOutput;

/* The stages that only Direct3D 11 has. Every draw or dispatch reads this struct and these stages' bindings afresh, so
 * they need no dirty bit. */
typedef struct {
    RenderShader *hull, *domain, *geometry, *compute;
    const RenderStreamOutput *stream_output;
    RenderBuffer *output_buffers[RENDER_MAX_OUTPUT_BUFFERS];
    /* For shaders that write SV_ViewportArrayIndex. All other draws use the raster state's viewport and scissor. */
    RenderViewport viewports[RENDER_MAX_VIEWPORTS];
    RenderRect scissors[RENDER_MAX_VIEWPORTS];
} RenderStages;

typedef enum {
    RENDER_DIRTY_TARGETS = 1 << 0,
    RENDER_DIRTY_PIPELINE = 1 << 1,
    RENDER_DIRTY_RASTER = 1 << 2,
    RENDER_DIRTY_CONSTANTS = 1 << 3, /* Shift left by the IrStage. Covers new values and new bindings. */
    RENDER_DIRTY_TEXTURES = 1 << 9,  /* Shift left by the IrStage. Covers SRV, sampler and UAV bindings. */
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
