/* The code generator for shader models 1 to 3. */
#pragma once
#include "bytecode/codegen/common/codegen.h"

CodegenTarget generate_sm1;
/* Generates a shader of model 1 to 3 without a constant table, for the shader model 2 code inside a level_9 shader. */
CodegenTarget generate_bare_sm1;
