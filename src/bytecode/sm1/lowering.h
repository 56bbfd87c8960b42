/* What the parts of the lowering share. Registers become variables, which the builder mostly sees through. */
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

    IrVariable temporaries, textures, address, predicate, outputs;
    IrValue loop_index;
    /* By register and component, since shader model 3 can pack several into one register. 0 is undeclared. */
    uint32_t input_semantics[LOWERED_INPUTS][4], output_semantics[LOWERED_OUTPUTS][4];
    uint8_t written[LOWERED_OUTPUTS];
    uint16_t centroid_inputs;
    uint8_t dimensions[LOWERED_SAMPLERS];
    IrValue depth; /* From the texture instructions of ps_1_x. */

    /* Each holds an instruction's position, or NO_INSTRUCTION. */
    uint32_t *partners;    /* By position: what closes the bracket that opens there. */
    uint32_t *definitions; /* By sm1_definition_place. */

    /* The products of the texm3x* instructions before this one, and the w of their coordinates. */
    IrValue matrix_products[2], matrix_eye[2];
} Lowering;

enum { SM1_DEFINITION_PLACES = 8192 + 3 * 2048 };
/* Constants and labels, numbered in one row. */
uint32_t sm1_definition_place(Sm1Register reg);

/* Variables and declarations. */
void sm1_begin_registers(Lowering *lowering);
void sm1_collect_outputs(Lowering *lowering, Sm1Outputs *outputs);
/* After the swizzle and the modifier. A b or p register gives a truth, and an i register an integer. */
IrValue sm1_read_source(Lowering *lowering, const Sm1Source *source, uint32_t component);
Sm1Vector sm1_read_vector(Lowering *lowering, const Sm1Source *source, uint32_t count);
/* What is interpolated for a stage, whatever its t register holds. */
Sm1Vector sm1_read_coordinates(Lowering *lowering, uint32_t stage);
/* With the instruction's modifiers, mask and predicate. Components with no value are left alone. */
void sm1_write_result(Lowering *lowering, const Sm1Instruction *instruction, Sm1Vector result);

IrValue sm1_compare(Lowering *lowering, const Sm1Instruction *instruction, uint32_t component);
Sm1Vector sm1_lower_arithmetic(Lowering *lowering, const Sm1Instruction *instruction);
Sm1Vector sm1_lower_texture(Lowering *lowering, const Sm1Instruction *instruction);

static inline Sm1Vector sm1_replicate(IrValue value) { return (Sm1Vector){{value, value, value, value}}; }
