/* Shader models 4 and 5 to the IR.
 *
 * The slot of an input or output is its register, and buffers, textures, samplers and views keep their numbers. The
 * pixel stage's depth and coverage take the slots after its eight targets. */
#pragma once
#include "bytecode/dxbc/dxbc.h"
#include "ir/stage.h"

/* The buffer in which the program expects the shader's `table`. */
enum { DXBC_TABLE_BUFFER = DXBC_MAX_BUFFERS };
enum { DXBC_DEPTH_SLOT = DXBC_MAX_TARGETS, DXBC_COVERAGE_SLOT };

/* The semantic of every slot but the pixel stage's outputs. */
#define DXBC_SEMANTIC(register_index) IR_SEMANTIC(IR_FIRST_USAGE, register_index)

/* Of a shader that dxbc_validate accepts. After a failure there are no programs to free. They are not
 * optimised. */
Status dxbc_lower(const DxbcShader *shader, IrShader *lowered);
