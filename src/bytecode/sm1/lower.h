/* Lowers a shader of model 1 to 3 to the IR. Direct3D 9's fixed-function pipeline is built from the same helpers for
 * inputs, outputs and bump mapping. */
#pragma once
#include "bytecode/sm1/sm1.h"
#include "ir/observer.h"

/* The constant buffers that the IR reads. An i register is four words. A b register is one word, which is true unless
 * it is 0. */
enum { SM1_FLOAT_BUFFER, SM1_INTEGER_BUFFER, SM1_BOOLEAN_BUFFER, SM1_BUMP_BUFFER, SM1_FIRST_FREE_BUFFER };

/* A texture stage's bump-mapping state. SM1_BUMP_BUFFER has one for each stage. */
typedef struct {
    float matrix[2][2], luminance_scale, luminance_offset;
} Sm1Bump;

#define SM1_SEMANTIC(usage, index) IR_SEMANTIC(IR_FIRST_USAGE + (usage), index)

/* The values of one output, which the caller may work on further, as for fog. A component that the shader never writes
 * has no value, and is 0 here. */
typedef struct {
    uint32_t semantic; /* An SM1_SEMANTIC from a vertex shader; IR_TARGET or IR_DEPTH from a pixel shader. */
    IrValue value[4];
} Sm1Output;

typedef struct {
    Sm1Output items[IR_MAX_SLOTS + 1]; /* The last entry is a dummy, which absorbs the outputs that do not fit. */
    uint32_t count;
} Sm1Outputs;

enum { SM1_FIXED_REGISTERS = 16, SM1_STAGES = 8 };

/* The device state that a shader's meaning depends on. All zeros is the default state. */
typedef struct {
    /* If `integers` and `booleans` are not null, they hold the first SM1_FIXED_REGISTERS i and b registers. Their
     * values are then compiled into the program, so that branches fold and loops unroll. */
    const int32_t (*integers)[4];
    const uint16_t *booleans;        /* A bit for each. */
    uint8_t projections[SM1_STAGES]; /* Up to ps_1_3: the component that divides a stage's coordinates, or 0. */
    /* If `sample` is not null, it is called instead of ir_sample. The sample has three coordinates, whatever its
     * dimension. */
    void (*sample)(const void *context, IrBuilder *builder, const IrSample *sample, IrValue result[4]);
    const void *context;
} Sm1Environment;

/* The type of register as which an observer sees a stage's texture coordinates before ps_1_4. No pixel shader has
 * registers of this type. */
enum { SM1_STAGE_COORDINATES = D3DSPR_TEXCRDOUT };

/* Reads a component of the input that has this semantic. The input gets a slot at its first use. */
IrValue sm1_input(IrBuilder *builder, uint32_t semantic, uint32_t component);
/* The four values of the output that has this semantic. It is added at its first use, with no values. */
IrValue *sm1_output(Sm1Outputs *outputs, uint32_t semantic);
/* Gives each output a slot, and emits the OUTPUT instructions. */
void sm1_emit_outputs(IrBuilder *builder, const Sm1Outputs *outputs);

/* Environment bump mapping, with a stage's Sm1Bump. sm1_bump offsets two coordinates by a bump map's texel, and
 * sm1_bump_luminance scales a colour by the texel's luminance. */
void sm1_bump(IrBuilder *builder, uint32_t stage, const IrValue texel[2], IrValue coordinate[2]);
void sm1_bump_luminance(IrBuilder *builder, uint32_t stage, IrValue luminance, IrValue color[4]);
/* Divides texture coordinates by `divisor`, for projective texturing. */
void sm1_project(IrBuilder *builder, IrValue coordinate[3], IrValue divisor);

/* Writes a shader's `def` values over an array of float constants. A relatively addressed constant is always read from
 * the buffer, so a shader that has such reads needs this before each draw. */
void sm1_apply_definitions(const Sm1Shader *shader, float (*floats)[4], uint32_t count);

/* Adds a shader that sm1_validate accepts to the builder's program. */
void sm1_lower(IrBuilder *builder, const Sm1Shader *shader, const Sm1Environment *environment, Sm1Outputs *outputs);
