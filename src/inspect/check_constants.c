/* Finds Direct3D 11 shaders that read past the end of a constant buffer, and so get zeros. */
#include "inspect/inspector.h"

static bool reads_past_buffer(const IrInstruction *instruction, const RenderConstants *buffers) {
    uint32_t slot = instruction->imm.uniform.buffer, word = instruction->imm.uniform.word;
    return instruction->op == IR_UNIFORM && slot < RENDER_MAX_CONSTANT_BUFFERS && word >= buffers[slot].word_count;
}

/* Whether the instruction writes a vertex output that nothing reads. That is common, since one vertex shader often
 * serves several pixel shaders. */
static bool is_unread_output(const InspectedDraw *subject, const IrProgram *program, const IrInstruction *instruction) {
    const RenderStages *stages = &subject->state->stages;
    bool feeds_pixel_shader =
        program->stage == IR_VERTEX && !stages->hull && !stages->geometry && !stages->stream_output;
    if (instruction->op != IR_OUTPUT || !feeds_pixel_shader) return false;

    uint32_t semantic = program->outputs[instruction->imm.io.slot].semantic;
    bool is_position = semantic == render_shader_position(subject->state->pipeline.shaders[IR_VERTEX]);
    return !is_position && !(inspect_read_components(subject, IR_PIXEL, semantic) >> instruction->imm.io.component & 1);
}

/* For each buffer that is too small, finds how many words the shader needs. It walks backwards from the shader's
 * results, marking the values that they depend on. An unbound slot is allowed if it is read only inside a branch or a
 * loop. */
static void find_needed_words(const InspectedDraw *subject, const IrProgram *program, uint32_t *needed) {
    const RenderConstants *buffers = subject->state->bindings[program->stage].constants;
    bool *matters = memory_zeroed(program->code.count, sizeof *matters);
    uint32_t nesting = 0;

    for (IrValue value = (IrValue)program->code.count - 1; matters && value > 0; value--) {
        const IrInstruction *user = ir_at(program, value);
        if (user->op == IR_END_IF || user->op == IR_END_LOOP) nesting++;
        if (user->op == IR_IF || user->op == IR_LOOP) nesting--;
        if (ir_has_trait(user, IR_REPEATABLE) ? !matters[value] : is_unread_output(subject, program, user)) continue;

        for (uint32_t i = 0; i < user->argument_count; i++) {
            const IrInstruction *read = ir_at(program, user->arguments[i]);
            uint32_t slot = read->imm.uniform.buffer, word = read->imm.uniform.word;
            matters[user->arguments[i]] = true;
            if (reads_past_buffer(read, buffers) && (!nesting || buffers[slot].word_count))
                needed[slot] = MAX(needed[slot], word + 1);
        }
    }
    memory_free(matters);
}

static void check_stage(const InspectedDraw *subject, IrStage stage) {
    const RenderShader *shader = subject->state->pipeline.shaders[stage];
    if (!shader) return;

    /* Most shaders read nothing past a buffer's end, and a quick scan shows that. */
    const IrProgram *program = render_shader_program(shader);
    const RenderConstants *buffers = subject->state->bindings[stage].constants;
    IrValue value = 1;
    while (value < program->code.count && !reads_past_buffer(ir_at(program, value), buffers)) value++;
    if (value >= program->code.count) return;

    uint32_t needed[RENDER_MAX_CONSTANT_BUFFERS] = {0};
    find_needed_words(subject, program, needed);
    for (uint32_t slot = 0; slot < COUNT_OF(needed); slot++)
        if (needed[slot])
            inspect_found(subject->inspector, MISTAKE_SMALL_CONSTANT_BUFFER,
                          "the %s shader reads %u bytes of b%u, which has %u", stage == IR_VERTEX ? "vertex" : "pixel",
                          4 * needed[slot], slot, 4 * buffers[slot].word_count);
}

void check_constants(const InspectedDraw *subject) {
    check_stage(subject, IR_VERTEX);
    check_stage(subject, IR_PIXEL);
}
