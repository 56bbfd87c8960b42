/* The code generator's two targets. Each is in the folder of its name, and both use the passes in common/. */
#pragma once
#include "bytecode/codegen/common/codegen.h"

CodegenTarget generate_dxbc;
CodegenTarget generate_sm1;
/* The same without the constant table, for the companion of a level_9 shader. */
CodegenTarget generate_bare_sm1;
