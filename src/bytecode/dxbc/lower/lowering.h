/* The state and the functions that the files of the DXBC lowering share. Each component of a temporary or an output
 * register becomes an IR variable, and each indexable temporary becomes an IR array. */
#pragma once
#include "bytecode/dxbc/lower/lower.h"
#include "ir/observer.h"

typedef struct {
    IrBuilder *builder;
    const DxbcShader *shader;
    const DxbcBoundClass *classes; /* By interface slot. */
    IrLayout *layout;
    IrVariable temps, outputs;                   /* The first of their variables, of which each register has four. */
    uint32_t *arrays;                            /* By the number of an x register: its IR array. */
    uint32_t instance;                           /* The instance of a fork or join phase that is being lowered. */
    uint8_t input_names[DXBC_MAX_REGISTERS][4];  /* By register and component: the system value's D3D_NAME, or 0. */
    uint8_t output_masks[4][DXBC_MAX_REGISTERS]; /* By stream and register: the components that are declared. */
    uint32_t inputs, patch_constants, declared_outputs; /* A bit for each register that is declared. */
    bool may_refactor; /* The shader allows changes to its arithmetic that keep its symbolic meaning. */
} DxbcLowering;

typedef struct {
    IrValue lanes[4];
} DxbcVector;

void dxbc_declare_input(DxbcLowering *lowering, const DxbcInstruction *instruction);
void dxbc_declare_output(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t stream);
/* Copies each output that a stream declares from its variable to an OUTPUT. */
void dxbc_send_outputs(DxbcLowering *lowering, uint32_t stream);
void dxbc_lower_layout(const DxbcShader *shader, IrLayout *layout);

/* The value of one of an operand's indices, with any relative part added. */
IrValue dxbc_index(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t which);
/* Reads one lane of a source, through its swizzle and its modifiers. The modifiers of a double are left to the caller,
 * since they apply to a pair of lanes. */
IrValue dxbc_read_lane(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t operand, uint32_t lane);
/* Writes the instruction's `count` results. All their indices are computed first, since one result may overwrite a
 * register that indexes the other. */
void dxbc_write_results(DxbcLowering *lowering, const DxbcInstruction *instruction, const DxbcVector *results,
                        uint32_t count);
/* One lane of an eval instruction, which interpolates an input at another position in the pixel. */
IrValue dxbc_interpolate(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t lane);

void dxbc_lower_arithmetic(DxbcLowering *lowering, const DxbcInstruction *instruction);
void dxbc_lower_doubles(DxbcLowering *lowering, const DxbcInstruction *instruction);
/* Lowers any instruction that has a resource among its operands. */
void dxbc_lower_access(DxbcLowering *lowering, const DxbcInstruction *instruction);
/* The same, for a resource that has this dimension whatever its slot's declaration says. */
void dxbc_lower_access_as(DxbcLowering *lowering, const DxbcInstruction *instruction, IrDimension dimension);

/* classes.c: what a class's methods reach through `this`. */
IrValue dxbc_read_this(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component);
/* Reads a constant whose buffer has a relative index. */
IrValue dxbc_read_member(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component);
/* Lowers an access whose texture or sampler has a relative index. Returns false if neither has. */
bool dxbc_lower_member_access(DxbcLowering *lowering, const DxbcInstruction *instruction);
