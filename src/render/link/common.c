/* What every stage's shader has replaced while it is appended. */
#include "render/link/pipeline.h"

Inliner link_begin_inlining(IrBuilder *builder, uint32_t samples) {
    return (Inliner){builder, ir_variables(builder, 4 * IR_MAX_SLOTS), samples};
}

/* A pattern's positions along one axis, four bits each. */
static uint32_t pack_positions(uint32_t samples, uint32_t axis) {
    uint32_t packed = 0;
    for (uint32_t i = 0; i < samples; i++) packed |= ((uint32_t)sample_patterns[samples][i][axis] & 15) << 4 * i;
    return packed;
}

IrValue link_sixteenths(IrBuilder *builder, IrValue bits) {
    IrValue top = ir_bits(builder, 28), whole = IR(builder, ISHR, IR(builder, SHL, bits, top), top);
    return IR(builder, MUL, IR(builder, ITOF, whole), ir_float(builder, 1.0f / 16));
}

IrValue link_sample_position(IrBuilder *builder, IrValue samples, IrValue index, uint32_t axis) {
    IrValue packed = ir_bits(builder, 0);
    for (uint32_t count = 2; count <= RENDER_MAX_SAMPLES; count *= 2)
        packed = IR(builder, SELECT, IR(builder, IEQ, samples, ir_bits(builder, count)),
                    ir_bits(builder, pack_positions(count, axis)), packed);
    IrValue bits = IR(builder, USHR, packed, IR(builder, SHL, index, ir_bits(builder, 2)));
    return link_sixteenths(builder, IR(builder, AND, bits, IR(builder, ULT, index, samples)));
}

/* What is asked about samples needs no stage of its own. */
static bool answer_about_samples(const Inliner *inliner, IrInstruction tuple, uint32_t component, IrValue *value) {
    IrBuilder *builder = inliner->builder;
    bool is_target = tuple.imm.resource.space == IR_RASTERIZER;
    if (tuple.op != IR_SAMPLE_POSITION && !(tuple.op == IR_SIZE && is_target)) return false;
    IrValue samples = is_target ? ir_bits(builder, inliner->samples)
                                : ir_extract(builder, ir_emit(builder, IR_SIZE, NULL, 0, &tuple.imm), 3);
    if (tuple.op == IR_SIZE)
        *value = component == 3 ? samples : ir_bits(builder, 0);
    else
        *value =
            component < 2 ? link_sample_position(builder, samples, ir_index(&tuple), component) : ir_bits(builder, 0);
    return true;
}

/* An absent part of an address reads as 0 too, and lets the stage leave out work. */
static void drop_zeros(const IrProgram *program, const IrInstruction *instruction) {
    for (uint32_t i = 0, bits; i < MIN(instruction->argument_count, IR_MEMORY_VALUE); i++)
        if (ir_is_constant(program, instruction->arguments[i], &bits) && !bits) instruction->arguments[i] = 0;
}

bool link_replace(const Inliner *inliner, const IrInstruction *instruction, IrValue *value) {
    IrBuilder *builder = inliner->builder;
    const IrImmediates *imm = &instruction->imm;
    *value = 0;
    switch (instruction->op) {
    case IR_OUTPUT:
        ir_store(builder, inliner->outputs + 4 * imm->io.slot + imm->io.component, ir_stored_value(instruction));
        return true;
    case IR_READ:
    case IR_MEMORY_LOAD:
    case IR_MEMORY_STORE:
    case IR_ATOMIC: drop_zeros(&builder->program, instruction); return false;
    case IR_EXTRACT:
        return ir_tuple(instruction) &&
               answer_about_samples(inliner, *ir_at(&builder->program, ir_tuple(instruction)), imm->component, value);
    default: return instruction->op == IR_BARRIER; /* A batch's accesses are in order anyway. */
    }
}
