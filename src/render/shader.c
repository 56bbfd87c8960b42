#include "render/pipeline.h"

static const char *survey(RenderShader *shader) {
    const IrProgram *program = &shader->program;
    for (IrValue value = 1, depth = 0; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        const uint32_t *imm = instruction->imm;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        if ((op == IR_INPUT || op == IR_OUTPUT) && imm[0] >= IR_MAX_SLOTS)
            return "it has more than 32 inputs or outputs";
        if (op == IR_SAMPLE && MAX(imm[0], imm[1]) >= RENDER_MAX_SAMPLERS) return "a texture or sampler does not exist";
        if (op == IR_SAMPLE) shader->textures |= 1u << imm[0];
        if (op != IR_OUTPUT) continue;
        shader->written_components[imm[0]] |= (uint8_t)(1 << imm[1]);
        shader->outputs[imm[0]][imm[1]] = depth ? 0 : instruction->arguments[0];
    }
    return NULL;
}

RenderShader *render_shader_create(Renderer *renderer, IrProgram *program) {
    RenderShader *shader = memory_zeroed(1, sizeof *shader);
    const char *fault = shader ? ir_validate(program) : IR_OUT_OF_MEMORY;
    if (!fault && !ir_optimize(program)) fault = IR_OUT_OF_MEMORY;
    if (!fault) {
        shader->renderer = renderer;
        shader->program = *program;
        shader->references = 1;
        fault = survey(shader);
    }
    if (fault) {
        log_error("a shader cannot be used: %s", fault);
        ir_free(program);
        memory_free(shader);
    }
    *program = (IrProgram){0};
    return fault ? NULL : shader;
}

void shader_drop_reference(RenderShader *shader) {
    if (shader && !--shader->references) memory_free(shader);
}

/* The empty shell stays while pipelines name it, so that no new shader gets its address. */
void render_shader_release(RenderShader *shader) {
    if (!shader) return;
    Renderer *renderer = shader->renderer;
    bool has_pipelines = shader->references > 1;
    ir_free(&shader->program);
    shader->is_released = true;
    shader_drop_reference(shader);
    if (has_pipelines) pipeline_note_released_shader(renderer);
}

int shader_find_output(const RenderShader *shader, uint32_t semantic) {
    for (int slot = 0; shader && slot < IR_MAX_SLOTS; slot++)
        if (shader->program.outputs[slot].semantic == semantic && shader->written_components[slot]) return slot;
    return -1;
}
