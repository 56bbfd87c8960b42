/* Finds the slots that a command uses. */
#include "capture/used_slots.h"
#include "render/probe.h"

static void set_bit(uint32_t *bits, uint32_t index) { bits[index / 32] |= 1u << index % 32; }

static void add_program(UsedSlots *slots, const IrProgram *program) {
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrImmediates *imm = &ir_at(program, value)->imm;
        switch (ir_at(program, value)->op) {
        case IR_UNIFORM:
        case IR_UNIFORM_AT:
            if (imm->uniform.buffer < RENDER_MAX_CONSTANT_BUFFERS - 1) set_bit(&slots->constants, imm->uniform.buffer);
            break;
        case IR_SAMPLE:
            set_bit(slots->textures, imm->sample.texture);
            set_bit(&slots->samplers, imm->sample.sampler);
            break;
        case IR_SIZE:
        case IR_SAMPLE_POSITION:
        case IR_READ:
        case IR_MEMORY_LOAD:
        case IR_MEMORY_STORE:
        case IR_ATOMIC:
        case IR_COUNTER:
            if (imm->resource.space == IR_SRV) set_bit(slots->textures, imm->resource.id);
            if (imm->resource.space == IR_UAV) set_bit(slots->uavs, imm->resource.id);
            break;
        default: break;
        }
    }
}

UsedSlots used_slots_of_shader(const RenderShader *shader) {
    UsedSlots slots = {0};
    add_program(&slots, render_shader_program(shader));
    add_program(&slots, render_shader_patch_program(shader));
    return slots;
}

static void copy_views(RenderView *copy, const RenderView *views, const uint32_t *bits, uint32_t count) {
    for (uint32_t first = 0; first < count; first += 32)
        FOR_EACH_BIT (bit, bits[first / 32]) copy[first + bit] = views[first + bit];
}

static void copy_bindings(RenderBindings *copy, const RenderBindings *bindings, const UsedSlots *slots) {
    FOR_EACH_BIT (slot, slots->constants) copy->constants[slot] = bindings->constants[slot];
    FOR_EACH_BIT (slot, slots->samplers) copy->samplers[slot] = bindings->samplers[slot];
    copy_views(copy->textures, bindings->textures, slots->textures, RENDER_MAX_TEXTURES);
    copy_views(copy->uavs, bindings->uavs, slots->uavs, RENDER_MAX_UAVS);
}

/* Copies a stream. One in the program's memory loses the bytes before its offset, which the draw doesn't read. */
static RenderStream copy_stream(RenderStream stream) {
    if (stream.buffer || !stream.memory)
        return (RenderStream){stream.buffer, NULL, 0, stream.offset, stream.stride, stream.instance_step};
    size_t skipped = MIN(stream.offset, stream.memory_size);
    return (RenderStream){NULL,
                          (const char *)stream.memory + skipped,
                          stream.memory_size - skipped,
                          0,
                          stream.stride,
                          stream.instance_step};
}

static void copy_fixed_stages(RenderState *copy, const RenderState *state) {
    copy->targets = state->targets;
    copy->pipeline = state->pipeline;
    copy->raster = state->raster;
    copy->stages = state->stages;
    copy->stages.compute = NULL;
    if (!state->stages.stream_output) memset(copy->stages.output_buffers, 0, sizeof copy->stages.output_buffers);

    for (uint32_t i = 0; i < state->pipeline.element_count; i++) {
        uint32_t stream = state->pipeline.elements[i].stream;
        copy->streams[stream] = copy_stream(state->streams[stream]);
    }
}

void used_slots_copy(RenderState *copy, const RenderState *state, const UsedSlots *const slots[RENDER_ALL_STAGES]) {
    memset(copy, 0, sizeof *copy);
    if (slots[IR_COMPUTE])
        copy->stages.compute = state->stages.compute;
    else
        copy_fixed_stages(copy, state);

    for (IrStage stage = IR_VERTEX; stage <= IR_COMPUTE; stage++)
        if (slots[stage]) copy_bindings(&copy->bindings[stage], &state->bindings[stage], slots[stage]);
}
