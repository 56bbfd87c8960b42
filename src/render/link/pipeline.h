/* A pipeline is a vertex shader and a pixel shader, linked to each other and to fixed-function state, and compiled for
 * the kernels. Vertex fetch becomes the start of the vertex program, and blending the end of the pixel program.
 * Compiling one takes tens of microseconds, so it is done when a draw first needs it.
 *
 * A compute, hull, domain or geometry shader is "standalone": it has a pipeline to itself, without any state. */
#pragma once
#include "render/link/shader.h"

/* The constant buffer slot in which the renderer gives pixel programs the blend colour. */
enum { BLEND_COLOR_BUFFER = RENDER_MAX_CONSTANT_BUFFERS - 1 };

/* Indices into a Pipeline's programs. A compute, hull, domain or geometry shader takes the vertex program's place, and
 * a hull shader's patch constant phase takes the pixel program's. */
enum { MAIN_PROGRAM = IR_VERTEX, PATCH_PROGRAM = IR_PIXEL };

/* The most words in a shaded vertex: a ScreenPosition, every input slot, and room for the point size or a
 * LineSegment, and for padding each group of varyings. */
enum { MOST_VERTEX_WORDS = 4 * (IR_MAX_SLOTS + 4) };

/* Direct3D's standard positions of MAX_PATTERN_SAMPLES samples or fewer, in sixteenths of a pixel from the centre. */
typedef int8_t SamplePattern[MAX_PATTERN_SAMPLES][2];
const SamplePattern *sample_pattern(uint32_t samples);

/* Returns how many samples the rasterizer has, with targets that have `samples`. */
static inline uint32_t pipeline_pattern_samples(const RenderPipelineState *state, uint32_t samples) {
    return state->forced_samples == 1 || (state->forced_samples && samples == 1) ? state->forced_samples : samples;
}

/* Everything that a pipeline's programs depend on. It is compared as bytes, up to the last captured output. */
typedef struct {
    RenderPipelineState state;
    struct {
        uint8_t format, first_plane;
    } targets[MAX_TARGETS];
    uint8_t samples; /* The targets' sample count. */
    uint8_t kind;    /* PrimitiveKind */
    /* A bit for each of the pixel shader's textures that only gives values in [0, 1], which saves clamping them. */
    uint32_t unorm_textures;
    /* If captured_count is not 0, there is no pixel program. The vertex program stores just the outputs with these
     * semantics, in this order. */
    uint32_t captured_count, captured[IR_MAX_SLOTS];
} PipelineKey;

struct Pipeline {
    CacheEntry cached;
    Epilogue release;
    RenderShader *shaders[RENDER_STAGES];
    KernelProgram programs[RENDER_STAGES];

    /* What linking found out about the vertex program. */
    ShadedVertexLayout layout;
    bool is_wrapped[MOST_VERTEX_WORDS];          /* Which words wrap cylindrically. `layout` may point here. */
    uint32_t streams;                            /* A bit for each vertex stream that the vertex program reads. */
    uint32_t stream_extents[RENDER_MAX_STREAMS]; /* How many leading bytes of a vertex are read, by stream. */
    bool reads_vertex_id, has_position;

    /* What linking found out about the pixel program. */
    uint8_t written_targets;
    bool replaces_color; /* The program writes every channel of every render target, without blending. */
    bool may_discard, writes_depth, writes_stencil, reads_blend_color;
    bool has_side_effects, tests_early;

    bool has_barriers; /* A compute shader's batches must wait for each other. */
};

/* Finds or compiles a pipeline. Other pipelines may be evicted, and those last until the current pass is retired. A
 * failure is logged and returns null. */
const Pipeline *pipeline_find(Renderer *renderer, const PipelineKey *key);
/* Notes that a shader with pipelines has been released, so that those pipelines are dropped sooner or later. */
void pipeline_note_released_shader(Renderer *renderer);
void pipeline_drop_all(Renderer *renderer);
