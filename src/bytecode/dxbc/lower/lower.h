/* Lowers a shader of model 4 or 5 to the IR, for the renderer.
 *
 * The slot of an input or output is its register's number, and constant buffers, SRVs, samplers and UAVs keep their
 * numbers too. The pixel stage's depth and coverage outputs take the two slots after its eight targets. */
#pragma once
#include "bytecode/dxbc/dxbc.h"
#include "ir/builder.h"
#include "ir/stage.h"

/* The constant buffer slot at which the program expects the immediate constant buffer, DxbcShader's `table`. */
enum { DXBC_TABLE_BUFFER = DXBC_MAX_BUFFERS };
enum { DXBC_DEPTH_SLOT = DXBC_MAX_TARGETS, DXBC_COVERAGE_SLOT, DXBC_STENCIL_SLOT };

/* The semantic of every slot but the pixel stage's outputs. */
#define DXBC_SEMANTIC(register_index) IR_SEMANTIC(IR_FIRST_USAGE, register_index)

/* The class instance that is bound to an interface slot. */
typedef struct {
    uint32_t table;      /* The number of the function table that its class has for this slot. */
    uint32_t members[4]; /* The value of the `this` register, by DXBC_THIS_*. */
} DxbcBoundClass;

/* Lowers a shader that dxbc_validate accepts, and that has no interfaces and is not of model 5.1. The programs are not
 * optimised yet. After a failure there are no programs to free. */
Status dxbc_lower(const DxbcShader *shader, IrShader *lowered);
/* The same for a shader that has interfaces, with an entry of `classes` for each slot. Every call through an interface
 * is inlined, so the result holds only for these classes. */
Status dxbc_lower_linked(const DxbcShader *shader, const DxbcBoundClass *classes, IrShader *lowered);
/* The same, with an observer of the main program. */
Status dxbc_lower_observed(const DxbcShader *shader, const DxbcBoundClass *classes, IrObserver *observer,
                           IrShader *lowered);
