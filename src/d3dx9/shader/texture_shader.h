/* A texture shader: a function from a texel's position to its colour, which runs on the CPU. */
#pragma once
#include "d3dx9/d3dx.h"
#include "bytecode/effect/expression.h"

typedef struct {
    ID3DXTextureShader iface;
    atomic_uint references;
    ID3DXBuffer *function; /* A copy of the shader's tokens, for GetFunction. */
    ID3DXConstantTable *table;
    ID3DXBuffer *registers; /* The constants' values. The table owns this buffer. */
    FxExpression expression;
    Arena arena;
} TextureShader;
