/* What the files that lower DXBC share. */
#pragma once
#include "bytecode/dxbc/lower.h"
#include "ir/builder.h"

typedef struct {
    IrBuilder *builder;
    const DxbcShader *shader;
    IrLayout *layout;
    IrVariable temps, outputs;                   /* Four for each register. */
    uint32_t *arrays;                            /* The IR's for each x#. */
    uint32_t instance;                           /* Of a fork or join phase. */
    uint8_t input_names[DXBC_MAX_REGISTERS][4];  /* D3D_NAME */
    uint8_t output_masks[4][DXBC_MAX_REGISTERS]; /* By stream. */
    uint32_t inputs, patch_constants, written;   /* Masks of the registers that are declared. */

} DxbcLowering;

typedef struct {
    IrValue lanes[4];
} DxbcVector;

void dxbc_declare_input(DxbcLowering *lowering, const DxbcInstruction *instruction);
void dxbc_declare_output(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t stream);
/* An OUTPUT for each component that a stream declares. */
void dxbc_send_outputs(DxbcLowering *lowering, uint32_t stream);
void dxbc_lower_layout(const DxbcShader *shader, IrLayout *layout);

/* One lane of a source, with its modifiers as the opcode's letter for it means them. Half a double has none. */
IrValue dxbc_read_lane(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t operand, uint32_t lane);
/* Writes the first `count` operands, having worked out all their indices first. */
void dxbc_write_results(DxbcLowering *lowering, const DxbcInstruction *instruction, const DxbcVector *results,
                        uint32_t count);
/* An input at another spot in the pixel. */
IrValue dxbc_interpolate(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t lane);

void dxbc_lower_arithmetic(DxbcLowering *lowering, const DxbcInstruction *instruction);
void dxbc_lower_doubles(DxbcLowering *lowering, const DxbcInstruction *instruction);
/* Any instruction that has a resource among its operands. */
void dxbc_lower_access(DxbcLowering *lowering, const DxbcInstruction *instruction);
