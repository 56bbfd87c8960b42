/* Compiles and caches shader variants, and has the helpers that vertex and pixel variants share. */
#include "d3d9/draw/internal.h"

/* The most variants that one cache keeps. A cache that is full is emptied. */
enum { FIXED_PROGRAMS_KEPT = 2048, PROGRAMS_KEPT_OF_A_SHADER = 256 };

static void release(void *program) {
    render_shader_release(((D3d9Program *)program)->shader);
    memory_free(program);
}

void draw_free_programs(Table *cache) { table_free(cache, release); }

static void describe(const IrProgram *code, D3d9Program *program) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        uint32_t input = code->inputs[slot].semantic, output = code->outputs[slot].semantic;
        if (output >> 8 == IR_TARGET) program->targets |= 1u << (output & 0xff);
        if (!input) continue;
        uint32_t usage = (input >> 8) - IR_FIRST_USAGE, index = input & 0xff;
        program->usages[usage] |= 1u << index;
        if (usage == D3DDECLUSAGE_COLOR) program->color_inputs |= 1u << slot;
        if (usage == D3DDECLUSAGE_TEXCOORD) program->coordinate_inputs |= 1u << slot;
        program->coordinate_indices[slot] = index;
    }
}

static D3d9Program *make(Renderer *renderer, IrStage stage, const D3d9Shader *shader, const void *key) {
    IrBuilder builder;
    IrProgram code;
    Sm1Outputs outputs = {0};
    ir_begin(&builder, stage);

    /* Fixed function need not propagate infinities and NaNs, so the builder may fold multiplications by 0. */
    if (!shader) builder.flags = IR_ASSUME_FINITE;

    (stage == IR_VERTEX ? draw_write_vertex_program : draw_write_pixel_program)(&builder, shader, key, &outputs);
    sm1_emit_outputs(&builder, &outputs);

    Status status = ir_finish(&builder, &code);
    if (status_failed(status)) {
        log_error("a %s program could not be made: %s", stage == IR_VERTEX ? "vertex" : "pixel", status.message);
        return NULL;
    }

    D3d9Program program = {0};
    describe(&code, &program);
    program.shader = render_shader_create(renderer, &code);
    D3d9Program *made = program.shader ? memory_duplicate(&program, sizeof program) : NULL;
    if (!made && program.shader) render_shader_release(program.shader);
    return made;
}

const D3d9Program *draw_find_program(Renderer *renderer, Table *cache, IrStage stage, const D3d9Shader *shader,
                                     const void *key, size_t key_size) {
    D3d9Program *program = table_find(cache, key, key_size);
    if (LIKELY(program)) return program;

    if (cache->count >= (shader ? PROGRAMS_KEPT_OF_A_SHADER : FIXED_PROGRAMS_KEPT)) draw_free_programs(cache);
    program = make(renderer, stage, shader, key);
    if (!program || table_set(cache, key, key_size, program)) return program;
    release(program);
    return NULL;
}

/* Like hardware, this keeps a loop's count and start in an unsigned byte each, and its step in a signed byte. The key
 * stores the step with a bias of 128. */
void draw_make_flow_key(const D3d9Shader *shader, const int32_t (*integers)[4], const BOOL *booleans, FlowKey *key) {
    FOR_EACH_BIT (index, shader->booleans) key->booleans |= (booleans[index] != 0) << index;
    FOR_EACH_BIT (index, shader->integers) {
        key->integers[index][0] = CLAMP(integers[index][0], 0, UINT8_MAX);
        key->integers[index][1] = CLAMP(integers[index][1], 0, UINT8_MAX);
        key->integers[index][2] = CLAMP(integers[index][2], INT8_MIN, INT8_MAX) - INT8_MIN;
    }
}

void draw_write_shader(IrBuilder *builder, const D3d9Shader *shader, const FlowKey *flow, const Samplers *samplers,
                       const uint8_t *projections, Sm1Outputs *outputs) {
    int32_t integers[SM1_FIXED_REGISTERS][4] = {0};
    for (uint32_t index = 0; index < SM1_FIXED_REGISTERS; index++)
        for (uint32_t i = 0; i < 3; i++) integers[index][i] = flow->integers[index][i] + (i == 2 ? INT8_MIN : 0);

    Sm1Environment environment = {.integers = (const int32_t(*)[4])integers,
                                  .booleans = &flow->booleans,
                                  .sample = draw_write_sample,
                                  .context = samplers};
    if (projections) memcpy(environment.projections, projections, sizeof environment.projections);
    sm1_lower(builder, &shader->code, &environment, outputs);
}

void draw_update_fog(const D3d9State *state, D3DFOGMODE mode, FogConstants *constants) {
    const float log2_of_e = 1.44269504f, its_root = 1.20112241f;
    constants->end = render_state_float(state, D3DRS_FOGEND);
    constants->scale = 1 / (constants->end - render_state_float(state, D3DRS_FOGSTART));
    constants->density = render_state_float(state, D3DRS_FOGDENSITY) * (mode == D3DFOG_EXP ? -log2_of_e : its_root);
}

IrValue draw_write_fog_factor(IrBuilder *builder, D3DFOGMODE mode, uint32_t word, IrValue distance) {
    if (mode == D3DFOG_LINEAR) {
        IrValue left = IR(builder, SUB, own_constant(builder, word + WORD_OF(FogConstants, end)), distance);
        return IR(builder, SAT, IR(builder, MUL, left, own_constant(builder, word + WORD_OF(FogConstants, scale))));
    }
    IrValue exponent = IR(builder, MUL, distance, own_constant(builder, word + WORD_OF(FogConstants, density)));
    if (mode == D3DFOG_EXP2) exponent = IR(builder, NEG, IR(builder, MUL, exponent, exponent));
    return IR(builder, SAT, IR(builder, EXP2, exponent));
}
