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
    /* For an edit of a DXBC shader, by input slot: 0, or the semantic that the original has for that input. */
    uint32_t linked_inputs[IR_MAX_SLOTS];
    Sm1Shader sm1;
    D3d9ShaderUse use;
    VariantKey key;
} ShaderCode;

/* The caller frees the code even after a failure. */
Status shader_code_read(uint32_t version, const ShaderOrigin *origin, ShaderCode *code);
void shader_code_free(ShaderCode *code);
/* Makes the renderer's shader, from the same IR as a device. The observer may be null. */
Status shader_code_compile(const ShaderCode *code, IrObserver *observer, Renderer *renderer, RenderShader **shader);

static inline bool is_fixed_function(const ShaderCode *code) { return !code->origin.size; }

/* These two return the parts of the key of a shader of model 1 to 3. For any other, the FlowKey is null. */
static inline const FlowKey *shader_code_flow(const ShaderCode *code) {
    if (code->is_dxbc || is_fixed_function(code)) return NULL;
    return code->origin.stage == IR_PIXEL ? &code->key.pixel.flow : &code->key.vertex.flow;
}
static inline const uint8_t *shader_code_samplers(const ShaderCode *code) {
    return code->origin.stage == IR_PIXEL ? code->key.pixel.samplers : code->key.vertex.samplers;
}

/* Whether the emitters of variants can take a key. */
bool variant_key_is_valid(const VariantKey *key, IrStage stage, bool has_shader);
