/* Shader models 1 to 3 to the IR. */
#pragma once
#include "bytecode/sm1/sm1.h"
#include "ir/builder.h"

/* The constant buffers. Each integer register is four words, and each boolean one word, true if not 0. */
enum { SM1_FLOAT_BUFFER, SM1_INTEGER_BUFFER, SM1_BOOLEAN_BUFFER, SM1_FIRST_FREE_BUFFER };

#define SM1_SEMANTIC(usage, index) IR_SEMANTIC(IR_FIRST_USAGE + (usage), index)

/* What a shader leaves for the steps after it. A component that it never writes is 0. */
typedef struct {
    uint32_t semantic; /* An SM1_SEMANTIC from a vertex shader; IR_TARGET or IR_DEPTH from a pixel shader. */
    IrValue value[4];
} Sm1Output;

typedef struct {
    Sm1Output items[IR_MAX_SLOTS];
    uint32_t count;
} Sm1Outputs;

/* The device state that a shader's meaning depends on. All zeros is the default state. */
typedef struct {
    uint8_t dimensions[16]; /* IrDimension, for samplers that the shader does not declare. */
    uint8_t projections[8]; /* Up to ps_1_3: the component that divides a stage's coordinates, or 0. */
    uint32_t bump_buffer;   /* Holds for each stage the matrix 00, 01, 10, 11, the luminance scale and offset. */
    /* If set, called in place of ir_sample. */
    void (*sample)(void *context, IrBuilder *builder, const IrSample *sample, IrValue result[4]);
    void *context;
} Sm1Environment;
enum { SM1_BUMP_WORDS = 6 };

/* The input with this semantic, which is given a slot at its first use. */
IrValue sm1_input(IrBuilder *builder, uint32_t semantic, uint32_t component);
/* Writes the outputs to slots of their own. */
void sm1_emit_outputs(IrBuilder *builder, const Sm1Outputs *outputs);

/* Adds a shader that sm1_validate accepts to the builder's program. */
void sm1_lower(IrBuilder *builder, const Sm1Shader *shader, const Sm1Environment *environment, Sm1Outputs *outputs);
