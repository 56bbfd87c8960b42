/* The state and the functions that the files of the lowering share. Each component of a writable register becomes an IR
 * variable. The builder forwards stores to loads, so few of those variables survive. */
#pragma once
#include "bytecode/sm1/lower.h"
#include "bytecode/sm1/tables.h"

enum { LOWERED_INPUTS = 16, LOWERED_OUTPUTS = 16, LOWERED_SAMPLERS = 16 };
#define NO_INSTRUCTION UINT32_MAX

typedef struct {
    IrValue value[4];
} Sm1Vector;

typedef struct {
    IrBuilder *builder;
    const Sm1Shader *shader;
    Sm1Profile profile;
    const Sm1Environment *environment;

    /* The first variable of the r, t, a0, p0 and output registers. Each register has four. */
    IrVariable temporaries, textures, address, predicate, outputs;
    IrValue loop_index; /* aL */
    /* The semantics of the inputs and outputs, or 0 where none is declared. They go by register and component, since
     * shader model 3 can pack several semantics into one register. */
    uint32_t input_semantics[LOWERED_INPUTS][4], output_semantics[LOWERED_OUTPUTS][4];
    uint8_t written[LOWERED_OUTPUTS];     /* By output register: the components that the shader writes. */
    uint16_t centroid_inputs;             /* A bit for each register. */
    uint8_t dimensions[LOWERED_SAMPLERS]; /* By sampler: its IrDimension. */
    IrValue depth;                        /* What texdepth or texm3x2depth has computed, in ps_1_x. */

    /* The entries of `closers` and `definitions` are positions of instructions, or NO_INSTRUCTION. */
    uint32_t *closers;     /* By the position of an if, else, rep or loop: the instruction that closes its body. */
    uint32_t *definitions; /* By sm1_definition_index: the def, defi, defb or label instruction. */

    /* The dot products of the last two texm3x2pad or texm3x3pad instructions, and the w of their coordinates, which is
     * the eye vector of texm3x3vspec. */
    IrValue matrix_products[2], matrix_eye[2];
} Sm1Lowering;

enum { SM1_DEFINITION_COUNT = 8192 + 3 * 2048 };
/* Gives each i, b, l and c register a number of its own, below SM1_DEFINITION_COUNT. */
uint32_t sm1_definition_index(Sm1Register reg);

/* Makes the registers' variables, and reads the shader's dcl instructions. */
void sm1_begin_registers(Sm1Lowering *lowering);
void sm1_collect_outputs(Sm1Lowering *lowering, Sm1Outputs *outputs);
/* Reads one component of a source, through its swizzle and its modifier. A b or p register gives a boolean, and an i
 * register an integer. */
IrValue sm1_read_source(Sm1Lowering *lowering, const Sm1Source *source, uint32_t component);
Sm1Vector sm1_read_vector(Sm1Lowering *lowering, const Sm1Source *source, uint32_t count);
/* A stage's interpolated texture coordinates. Before ps_1_4 its t register holds the stage's texel instead. */
Sm1Vector sm1_read_coordinates(Sm1Lowering *lowering, uint32_t stage);
/* Writes a result through the instruction's modifiers, mask and predicate. Components that have no value are left
 * alone. */
void sm1_write_result(Sm1Lowering *lowering, const Sm1Instruction *instruction, Sm1Vector result);

IrValue sm1_compare(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t component);
Sm1Vector sm1_lower_arithmetic(Sm1Lowering *lowering, const Sm1Instruction *instruction);
Sm1Vector sm1_lower_texture(Sm1Lowering *lowering, const Sm1Instruction *instruction);

static inline Sm1Vector sm1_replicate(IrValue value) { return (Sm1Vector){{value, value, value, value}}; }
