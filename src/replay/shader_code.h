/* A captured shader's code, decoded and checked, in the same form for all four APIs. */
#pragma once
#include "bytecode/dxbc/lower/lower.h"
#include "capture/capture.h"
#include "d3d9/draw/variants.h"

typedef union {
    VertexKey vertex;
    PixelKey pixel;
} VariantKey;

typedef struct {
    ShaderOrigin origin; /* Its bytecode is this struct's own copy, which is aligned. It has no variant. */
    bool is_dxbc;
    DxbcShader dxbc;
    DxbcBoundClass *classes;
    Sm1Shader sm1;
    VariantKey key;
} ShaderCode;

/* The caller frees the code even after a failure. */
Status shader_code_read(uint32_t version, const ShaderOrigin *origin, ShaderCode *code);
void shader_code_free(ShaderCode *code);
/* Makes the renderer's shader, from the same IR as a device. */
Status shader_code_compile(const ShaderCode *code, Renderer *renderer, RenderShader **shader);

static inline bool is_fixed_function(const ShaderCode *code) { return !code->origin.size; }

/* Whether the emitters of variants can take a key. */
bool variant_key_is_valid(const VariantKey *key, IrStage stage, bool has_shader);
