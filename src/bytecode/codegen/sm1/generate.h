/* The code generator for shader models 1 to 3. */
#pragma once
#include "bytecode/codegen/common/codegen.h"

CodegenTarget generate_sm1;
/* The same without the constant table, for the companion of a level_9 shader. */
CodegenTarget generate_bare_sm1;
