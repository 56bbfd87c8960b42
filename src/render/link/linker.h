/* Linking builds each of a pipeline's programs as new IR. It emits the fixed-function work that comes before the
 * shader, inlines the shader with ir_append, and emits the work that comes after. While the shader is inlined, a
 * callback replaces its inputs, outputs and system values. The IR's builder simplifies the whole as it goes. */
#pragma once
#include "ir/builder.h"
#include "render/link/pipeline.h"

enum { FIRST_VARYING_WORD = sizeof(ScreenPosition) / 4 };

/* What one word of a shaded vertex holds: a component of one of the vertex shader's outputs. */
typedef struct {
    bool is_used;
    uint8_t slot, component;
} Varying;

typedef struct {
    const PipelineKey *key;
    Pipeline *pipeline;
    Varying words[MOST_VERTEX_WORDS]; /* Linking the pixel program fills this in, for the vertex program. */
} PipelineLinker;

/* Each of these three builds one program of the linker's pipeline as IR, and notes its properties in the Pipeline. */
Status link_pixel_program(PipelineLinker *linker, IrProgram *program);
Status link_vertex_program(PipelineLinker *linker, IrProgram *program);
Status link_standalone_program(PipelineLinker *linker, bool is_patch_program, IrProgram *program);

/* The state of inlining one shader. Its outputs go to variables, where the code after it can read them. */
typedef struct {
    IrBuilder *builder;
    IrVariable outputs; /* The variable for the first output. Each slot has four in a row. */
    uint32_t samples;   /* The rasterizer's sample count. */
    bool centers_samples;
    const AccessOrder *order; /* Null in the stages whose accesses are never ordered. */
} Inliner;

Inliner link_begin_inlining(IrBuilder *builder, uint32_t samples);
/* Does the part of an ir_append callback that all stages share, such as storing outputs in variables. Returns true if
 * it has replaced the instruction. */
bool link_replace(const Inliner *inliner, const IrInstruction *instruction, IrValue *value);

/* Returns what the inlined shader has written to one component of an output. */
static inline IrValue link_output(const Inliner *inliner, int slot, uint32_t component) {
    assert(slot >= 0 && slot < IR_MAX_SLOTS && component < 4);
    return ir_load(inliner->builder, inliner->outputs + 4 * (uint32_t)slot + component);
}

/* Converts the low four bits of `bits`, a signed number of sixteenths, to a float. */
IrValue link_sixteenths(IrBuilder *builder, IrValue bits);
/* Emits a sample's distance from the pixel's centre along one axis, or 0 if the sample does not exist. */
IrValue link_sample_position(IrBuilder *builder, IrValue samples, IrValue index, uint32_t axis);
/* Reads one word of the shaded vertex at one of the primitive's corners. */
IrValue link_corner_word(IrBuilder *builder, uint32_t corner, uint32_t word);
/* Decodes one channel of a vertex element or a render target from the word that holds it. */
IrValue link_unpack(IrBuilder *builder, IrValue word, FormatChannel channel);

static inline bool link_is_unorm_byte(FormatChannel channel) {
    return channel.type == CHANNEL_UNORM && channel.bits == 8 && channel.offset % 8 == 0;
}

/* Multiplies the alpha of the pixel shader's first colour by how much of the pixel an antialiased line covers. */
void link_line_coverage(const PipelineKey *key, const Inliner *inliner);
/* Emits all that follows the pixel shader: its coverage mask, the late depth and stencil tests, and blending. */
void link_output_merger(PipelineLinker *linker, const Inliner *inliner);
