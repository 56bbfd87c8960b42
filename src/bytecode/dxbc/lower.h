/* Shader models 4 and 5 to the IR.
 *
 * The slot of an input or output is its register, and buffers, textures, samplers, views and shared variables keep
 * their numbers. Inputs that the shader declares as system values become SYSTEM. The domain stage reads its patch
 * constants as INPUT, and it and the hull and geometry stages read their vertices as VERTEX_INPUT. */
#pragma once
#include "bytecode/dxbc/dxbc.h"
#include "ir/builder.h"

/* The buffer in which the program expects the shader's `table`. */
enum { DXBC_TABLE_BUFFER = DXBC_MAX_BUFFERS + 1 };

/* The semantic of the slots that lowering fills in. */
#define DXBC_SEMANTIC(register_index) IR_SEMANTIC(IR_FIRST_USAGE, register_index)

/* A hull shader is two programs: one for each output point, and one for the patch, which is all its other phases. */
typedef enum { DXBC_MAIN_PROGRAM, DXBC_PATCH_PROGRAM } DxbcProgram;

/* What a program leaves for the steps after it, with 0 for what it does not declare. The geometry stage leaves
 * nothing: it has an OUTPUT for each component of the stream before each EMIT. */
typedef struct {
    IrValue registers[DXBC_MAX_REGISTERS][4];
    IrValue depth, coverage;
} DxbcOutputs;

/* Adds a shader that dxbc_validate accepts to the builder's program. */
void dxbc_lower(IrBuilder *builder, const DxbcShader *shader, DxbcProgram program, DxbcOutputs *outputs);
