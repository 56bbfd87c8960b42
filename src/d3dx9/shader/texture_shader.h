/* A texture shader: a function from a texel's position to its colour, which runs on the CPU. */
#pragma once
#include "d3dx9/d3dx.h"
#include "bytecode/effect/expression.h"

typedef struct {
    ID3DXTextureShader iface;
    atomic_uint references;
    ID3DXBuffer *function; /* The tokens. */
    ID3DXConstantTable *table;
    ID3DXBuffer *registers; /* The table's. */
    FxExpression expression;
    Arena arena;
} TextureShader;
