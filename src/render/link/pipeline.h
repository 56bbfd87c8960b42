/* A pipeline is a pair of shaders, joined to each other and to the state that is compiled in: the vertex format before
 * them and the blending after. Compiling one takes tens of microseconds, so it is done when a draw first needs it. */
#pragma once
#include "ir/builder.h"
#include "render/renderer.h"

enum { RENDERER_CONSTANTS = RENDER_MAX_CONSTANT_BUFFERS - 1 /* Holds the blend colour. */ };

/* The standard patterns, by their count, in sixteenths of a pixel from the centre. */
extern const int8_t sample_patterns[RENDER_MAX_SAMPLES + 1][RENDER_MAX_SAMPLES][2];

struct RenderShader {
    Renderer *renderer;
    IrProgram program, patch_program;
    IrLayout layout;
    uint32_t references; /* The front end's, and one for each pipeline. */
    bool is_released;
    bool has_side_effects, reads_primitive_id;
    uint32_t textures;                     /* Those of the first 32 that it samples. */
    uint32_t slot_count, patch_slot_count; /* Up to the last that each program writes. */
    RenderShader *relays[IR_MAX_STREAMS];  /* See relay.c. */
    uint8_t written_components[IR_MAX_SLOTS];
    IrValue outputs[IR_MAX_SLOTS][4]; /* What each is, if it is written outside all brackets. */
};

void shader_drop_reference(RenderShader *shader);
/* The slot that has the semantic and that the shader writes, or -1. */
int shader_find_output(const RenderShader *shader, uint32_t semantic);
/* Four times the slot plus the component of the first output with the role, or -1. */
int shader_find_role(const RenderShader *shader, uint32_t stream, IrRole role);

static inline uint32_t layout_threads(const IrLayout *layout) {
    return layout->threads[0] * layout->threads[1] * layout->threads[2];
}

/* How many compute groups run side by side. */
static inline uint32_t layout_groups_in_batch(const IrLayout *layout) {
    return CLAMP(BATCH / layout_threads(layout), 1, WORKER_SHARED_BYTES / MAX(ALIGN_UP(layout->shared_bytes, 4), 1));
}

typedef struct {
    RenderPipelineState state;
    struct {
        uint8_t format, first_plane;
    } targets[MAX_TARGETS];
    uint8_t samples, kind;
    uint8_t pixel_samples;  /* Of both halves, if there are two. */
    uint32_t unit_textures; /* The pixel shader's textures whose every sample lies in [0, 1]. */
    /* If there are any, the vertex shader only writes these outputs, one after another. */
    uint32_t listed_count, listed[IR_MAX_SLOTS];
} PipelineKey;

struct Pipeline {
    Epilogue release;
    /* A shader of any other stage stands alone, in the vertex shader's place. The second program is its patches'. */
    RenderShader *shaders[RENDER_STAGES];
    KernelProgram programs[RENDER_STAGES];
    ShadedVertexLayout layout;
    bool is_wrapped[4 * (IR_MAX_SLOTS + 4)];
    uint32_t streams;                            /* A bit for each that it reads. */
    uint32_t stream_extents[RENDER_MAX_STREAMS]; /* How many bytes of an element. */
    bool reads_vertex_id, has_position;
    uint8_t written_targets;
    bool replaces_color; /* All of every target, whatever was there. */
    bool may_discard, gives_depth, reads_blend_color, reads_coverage;
    bool has_side_effects, tests_early, has_barriers;
};

/* Null, with a logged reason, if it cannot be compiled. */
const Pipeline *pipeline_find(Renderer *renderer, const PipelineKey *key);
void pipeline_note_released_shader(Renderer *renderer);
void pipeline_drop_all(Renderer *renderer);

/* One word of a shaded vertex: a component of one of the vertex shader's outputs. */
typedef struct {
    bool is_used;
    uint8_t slot, component;
} Varying;

typedef struct {
    const PipelineKey *key;
    Pipeline *pipeline;
    Varying words[COUNT_OF(((Pipeline *)0)->is_wrapped)];
} PipelineLinker;

/* Each returns null, or the reason why it failed. The pixel side comes first: it decides which varyings there are. */
Status link_pixel_program(PipelineLinker *linker, IrProgram *program);
Status link_vertex_program(PipelineLinker *linker, IrProgram *program);
Status link_stage_program(PipelineLinker *linker, bool is_patch_program, IrProgram *program);

/* While a shader is appended, its outputs go to variables, four for each slot. */
typedef struct {
    IrBuilder *builder;
    IrVariable outputs;
    uint32_t samples; /* Of the target. */
} Inliner;

Inliner link_begin_inlining(IrBuilder *builder, uint32_t samples);
/* Replaces the instructions that all stages treat alike. */
bool link_replace(const Inliner *inliner, const IrInstruction *instruction, IrValue *value);

static inline IrValue link_output(const Inliner *inliner, int slot, uint32_t component) {
    return ir_load(inliner->builder, inliner->outputs + 4 * (uint32_t)slot + component);
}

/* The low four bits, as a signed number of sixteenths. */
IrValue link_sixteenths(IrBuilder *builder, IrValue bits);
/* From the pixel's centre, along one axis. It is 0 for a sample that does not exist. */
IrValue link_sample_position(IrBuilder *builder, IrValue samples, IrValue index, uint32_t axis);
/* The channel, from the word that holds it. */
IrValue link_unpack(IrBuilder *builder, IrValue word, FormatChannel channel);
/* Adds all that follows the pixel shader: coverage, the late test, blending and the stores. */
void link_output_merger(PipelineLinker *linker, const Inliner *inliner);
