/* Compiles and caches shader variants, and has the helpers that vertex and pixel variants share. */
#include "d3d9/draw/internal.h"

/* How many bytes of variants a cache keeps: that of a fixed-function stage, and that of one shader. */
enum {
    FIXED_VARIANT_BUDGET = (sizeof(void *) == 4 ? 32 : 128) << 20,
    SHADER_VARIANT_BUDGET = FIXED_VARIANT_BUDGET / 8
};

static void free_variant(void *variant) {
    render_shader_release(((D3d9Variant *)variant)->shader);
    memory_free(variant);
}

void draw_free_variants(Cache *cache) { cache_free(cache, free_variant); }

static void find_inputs_and_outputs(const IrProgram *code, D3d9Variant *variant) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        uint32_t input = code->inputs[slot].semantic, output = code->outputs[slot].semantic;
        if (output >> 8 == IR_TARGET) variant->targets |= 1u << (output & 0xff);
        if (!input) continue;
        uint32_t usage = (input >> 8) - IR_FIRST_USAGE, index = input & 0xff;
        variant->usages[usage] |= 1u << index;
        if (usage == D3DDECLUSAGE_COLOR) variant->color_inputs |= 1u << slot;
        if (usage == D3DDECLUSAGE_TEXCOORD) variant->coordinate_inputs |= 1u << slot;
        variant->coordinate_indices[slot] = index;
    }
}

void draw_emit_variant(IrBuilder *builder, const Sm1Shader *shader, const void *key) {
    Sm1Outputs outputs = {0};

    /* Fixed function need not propagate infinities and NaNs, so the builder may fold multiplications by 0. */
    if (!shader) builder->flags = IR_ASSUME_FINITE;

    IR_OBSERVE(builder, begin);
    if (builder->program.stage == IR_VERTEX)
        draw_emit_vertex_variant(builder, shader, key, &outputs);
    else
        draw_emit_pixel_variant(builder, shader, key, &outputs);
    sm1_emit_outputs(builder, &outputs);
    IR_OBSERVE(builder, end);
}

static D3d9Variant *compile_variant(Renderer *renderer, IrStage stage, const D3d9Shader *shader, const void *key) {
    IrBuilder builder;
    IrProgram code;
    ir_begin(&builder, stage);
    draw_emit_variant(&builder, shader ? &shader->code : NULL, key);

    Status status = ir_finish(&builder, &code);
    if (status_failed(status)) {
        log_error("a %s program could not be made: %s", stage == IR_VERTEX ? "vertex" : "pixel", status.message);
        return NULL;
    }

    D3d9Variant variant = {0};
    find_inputs_and_outputs(&code, &variant);
    variant.shader = render_shader_create(renderer, &code);
    D3d9Variant *made = variant.shader ? memory_duplicate(&variant, sizeof variant) : NULL;
    if (!made && variant.shader) render_shader_release(variant.shader);
    return made;
}

const D3d9Variant *draw_find_variant(D3d9Device *device, Cache *cache, IrStage stage, const D3d9Shader *shader,
                                     const void *key, size_t key_size) {
    D3d9Variant *variant = cache_find(cache, key, key_size);
    if (LIKELY(variant)) return variant;

    variant = compile_variant(device->renderer, stage, shader, key);
    if (!variant) return NULL;
    uint32_t size = shader ? (uint32_t)(shader->code.token_count * sizeof *shader->tokens) : 0;
    inspect_keep_origin(device->inspector, variant->shader,
                        &(ShaderOrigin){stage, shader ? shader->tokens : NULL, size, key, (uint32_t)key_size});

    size_t budget = shader ? SHADER_VARIANT_BUDGET : FIXED_VARIANT_BUDGET;
    if (cache_add(cache, key, key_size, variant, render_shader_bytes(variant->shader), budget, free_variant))
        return variant;
    free_variant(variant);
    return NULL;
}

/* Fills in a FlowKey from the i# and b# registers that the shader reads. As in hardware, a loop's count and start are
 * clamped to unsigned bytes, and its step to a signed byte. */
void draw_make_flow_key(const D3d9ShaderUse *use, const int32_t (*integers)[4], const BOOL *booleans, FlowKey *key) {
    FOR_EACH_BIT (index, use->booleans) key->booleans |= (booleans[index] != 0) << index;
    FOR_EACH_BIT (index, use->integers) {
        key->integers[index][0] = CLAMP(integers[index][0], 0, UINT8_MAX);
        key->integers[index][1] = CLAMP(integers[index][1], 0, UINT8_MAX);
        key->integers[index][2] = CLAMP(integers[index][2], INT8_MIN, INT8_MAX) - INT8_MIN;
    }
}

void draw_emit_shader(IrBuilder *builder, const Sm1Shader *shader, const FlowKey *flow, const SamplerKinds *samplers,
                      const uint8_t *projections, Sm1Outputs *outputs) {
    int32_t integers[SM1_FIXED_REGISTERS][4] = {0};
    for (uint32_t index = 0; index < SM1_FIXED_REGISTERS; index++)
        for (uint32_t i = 0; i < 3; i++) integers[index][i] = draw_flow_integer(flow, index, i);

    Sm1Environment environment = {.integers = (const int32_t(*)[4])integers,
                                  .booleans = &flow->booleans,
                                  .sample = draw_emit_sample,
                                  .context = samplers};
    if (projections) memcpy(environment.projections, projections, sizeof environment.projections);
    sm1_lower(builder, shader, &environment, outputs);
}

void draw_update_fog(const D3d9State *state, D3DFOGMODE mode, FogConstants *constants) {
    const float log2_of_e = 1.44269504f, root_of_log2_of_e = 1.20112241f;
    constants->end = render_state_float(state, D3DRS_FOGEND);
    constants->scale = 1 / (constants->end - render_state_float(state, D3DRS_FOGSTART));
    constants->density =
        render_state_float(state, D3DRS_FOGDENSITY) * (mode == D3DFOG_EXP ? -log2_of_e : root_of_log2_of_e);
}

IrValue draw_emit_fog_factor(IrBuilder *builder, D3DFOGMODE mode, uint32_t word, IrValue distance) {
    IR_OBSERVE(builder, reads, "distance", &distance, 1);
    if (mode == D3DFOG_LINEAR) {
        IrValue left = IR(builder, SUB, own_constant(builder, word + WORD_OF(FogConstants, end)), distance);
        return IR(builder, SAT, IR(builder, MUL, left, own_constant(builder, word + WORD_OF(FogConstants, scale))));
    }
    IrValue exponent = IR(builder, MUL, distance, own_constant(builder, word + WORD_OF(FogConstants, density)));
    if (mode == D3DFOG_EXP2) exponent = IR(builder, NEG, IR(builder, MUL, exponent, exponent));
    return IR(builder, SAT, IR(builder, EXP2, exponent));
}
