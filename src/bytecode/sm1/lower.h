/* Shader models 1 to 3 to the IR. */
#pragma once
#include "bytecode/sm1/sm1.h"
#include "ir/builder.h"

/* The constant buffers. Each integer register is four words, and each boolean one word, true if not 0. */
enum { SM1_FLOAT_BUFFER, SM1_INTEGER_BUFFER, SM1_BOOLEAN_BUFFER, SM1_BUMP_BUFFER, SM1_FIRST_FREE_BUFFER };

/* SM1_BUMP_BUFFER has one of these for each stage. */
typedef struct {
    float matrix[2][2], luminance_scale, luminance_offset;
} Sm1Bump;

#define SM1_SEMANTIC(usage, index) IR_SEMANTIC(IR_FIRST_USAGE + (usage), index)

/* What a shader leaves for the steps after it. A component that it never writes is 0. */
typedef struct {
    uint32_t semantic; /* An SM1_SEMANTIC from a vertex shader; IR_TARGET or IR_DEPTH from a pixel shader. */
    IrValue value[4];
} Sm1Output;

typedef struct {
    Sm1Output items[IR_MAX_SLOTS + 1]; /* The last takes whatever does not fit. */
    uint32_t count;
} Sm1Outputs;

enum { SM1_FIXED_REGISTERS = 16, SM1_STAGES = 8 };

/* The device state that a shader's meaning depends on. All zeros is the default state. */
typedef struct {
    /* If set, the first SM1_FIXED_REGISTERS of each kind, whose values then become part of the program. */
    const int32_t (*integers)[4];
    const uint16_t *booleans;        /* A bit for each. */
    uint8_t projections[SM1_STAGES]; /* Up to ps_1_3: the component that divides a stage's coordinates, or 0. */
    /* If set, called in place of ir_sample. The sample has three coordinates, whatever its dimension. */
    void (*sample)(const void *context, IrBuilder *builder, const IrSample *sample, IrValue result[4]);
    const void *context;
} Sm1Environment;

/* The input with this semantic, which is given a slot at its first use. */
IrValue sm1_input(IrBuilder *builder, uint32_t semantic, uint32_t component);
/* The output with this semantic, which is added, with nothing written, at its first use. */
IrValue *sm1_output(Sm1Outputs *outputs, uint32_t semantic);
/* Writes the outputs to slots of their own. */
void sm1_emit_outputs(IrBuilder *builder, const Sm1Outputs *outputs);

/* Moves two coordinates by a bump map's texel, and dims a colour by its luminance, with a stage's Sm1Bump. */
void sm1_bump(IrBuilder *builder, uint32_t stage, const IrValue texel[2], IrValue coordinate[2]);
void sm1_bump_luminance(IrBuilder *builder, uint32_t stage, IrValue luminance, IrValue color[4]);
/* Divides three coordinates. */
void sm1_project(IrBuilder *builder, IrValue coordinate[3], IrValue divisor);

/* Relative addressing reads only the float buffer, so a shader that has it needs its own def values laid over that. */
void sm1_apply_definitions(const Sm1Shader *shader, float (*floats)[4], uint32_t count);

/* Adds a shader that sm1_validate accepts to the builder's program. */
void sm1_lower(IrBuilder *builder, const Sm1Shader *shader, const Sm1Environment *environment, Sm1Outputs *outputs);
