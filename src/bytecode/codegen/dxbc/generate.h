/* The code generator for shader models 4 and 5. */
#pragma once
#include "bytecode/codegen/common/codegen.h"

CodegenTarget generate_dxbc;
