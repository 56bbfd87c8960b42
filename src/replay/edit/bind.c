/* Puts an edited shader in a draw's state, with the capture's values in the places where the edit has them. */
#include "replay/edit/edit.h"

static void move_constants(ShaderEdit *edit, RenderBindings *bindings) {
    for (size_t i = 0; i < edit->moves.count; i++) {
        const ConstantMove *move = &edit->moves.items[i];
        for (uint32_t word = 0; word < move->count; word++) {
            uint32_t bits = reflection_read_word(&edit->original, bindings, move->from_buffer, move->from_word + word);
            edit->buffers[move->to_buffer].items[move->to_word + word] =
                move->makes_floats ? bits_of_float((float)(int32_t)bits) : bits;
        }
    }
    preshader_run(edit, bindings);

    for (uint32_t slot = 0; slot < (edit->reflected.code.is_dxbc ? DXBC_MAX_BUFFERS : SM1_BUMP_BUFFER); slot++)
        bindings->constants[slot] = (RenderConstants){edit->buffers[slot].items, (uint32_t)edit->buffers[slot].count};
}

/* An indexed read of a c register may land on one that the shader sets with `def`. */
static void apply_definitions(ShaderEdit *edit, RenderConstants *floats) {
    uint32_t *words = edit->buffers[SM1_FLOAT_BUFFER].items, room = (uint32_t)edit->buffers[SM1_FLOAT_BUFFER].count;
    uint32_t count = MIN(floats->word_count, room), end = MAX(count, 4 * edit->reflected.code.use.defined_float_end);
    if (floats->words != words && count) memcpy(words, floats->words, count * sizeof *words);
    memset(words + count, 0, (end - count) * sizeof *words);
    sm1_apply_definitions(&edit->reflected.code.sm1, (float(*)[4])words, end / 4);
    *floats = (RenderConstants){words, end};
}

static void move_slots(const uint8_t *sources, void *slots, size_t count, size_t size) {
    uint8_t originals[RENDER_MAX_TEXTURES * MAX(sizeof(RenderView), sizeof(RenderSampler))];
    memcpy(originals, slots, count * size);
    memset(slots, 0, count * size);
    for (size_t i = 0; i < count; i++)
        if (sources[i] < count) memcpy((uint8_t *)slots + i * size, originals + sources[i] * size, size);
}

/* Direct3D 9's states of interpolation go by the pixel shader's input slots, which are in the order of their use. */
static void move_inputs(const ShaderEdit *edit, RenderPipelineState *pipeline) {
    uint32_t flat = 0, sprite = 0;
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        if (edit->input_sources[slot] == NO_SOURCE) continue;
        flat |= (pipeline->flat_inputs >> edit->input_sources[slot] & 1) << slot;
        sprite |= (pipeline->sprite_inputs >> edit->input_sources[slot] & 1) << slot;
    }
    pipeline->flat_inputs = flat;
    pipeline->sprite_inputs = sprite;
    move_slots(edit->input_sources, pipeline->wrapped_components, IR_MAX_SLOTS, 1);
}

void edit_bind(ShaderEdit *edit, RenderState *state, IrStage stage) {
    const ShaderCode *code = &edit->reflected.code;
    RenderBindings *bindings = &state->bindings[stage];
    if (edit->is_by_name) {
        move_constants(edit, bindings);
        move_slots(edit->slot_sources[SLOT_TEXTURE], bindings->textures, RENDER_MAX_TEXTURES, sizeof(RenderView));
        move_slots(edit->slot_sources[SLOT_SAMPLER], bindings->samplers, RENDER_MAX_SAMPLERS, sizeof(RenderSampler));
        move_slots(edit->slot_sources[SLOT_UAV], bindings->uavs, RENDER_MAX_UAVS, sizeof(RenderView));
    }

    if (code->is_dxbc)
        bindings->constants[DXBC_TABLE_BUFFER] = (RenderConstants){code->dxbc.table, code->dxbc.table_words};
    if (code->use.defined_float_end) apply_definitions(edit, &bindings->constants[SM1_FLOAT_BUFFER]);
    if (!code->is_dxbc && stage == IR_PIXEL) move_inputs(edit, &state->pipeline);
    *command_shader_slot(state, stage) = edit->shader;
    state->dirty = RENDER_DIRTY_ALL;
}

void edit_free(ShaderEdit *edit) {
    if (!edit) return;
    render_shader_release(edit->shader);
    reflection_free(&edit->reflected);
    reflection_free(&edit->original);
    text_free(&edit->source);
    ARRAY_FREE(edit->moves);
    preshader_free(&edit->preshader);
    for (uint32_t slot = 0; slot < RENDER_MAX_CONSTANT_BUFFERS; slot++) ARRAY_FREE(edit->buffers[slot]);
    memory_free(edit);
}
