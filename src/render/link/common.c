/* The parts of linking that all stages share: redirecting a shader's outputs, decoding channels, and answering
 * questions about sample positions. */
#include "render/link/linker.h"

const SamplePattern *sample_pattern(uint32_t samples) {
    /* clang-format off */
    static const SamplePattern patterns[] = {
        {{0, 0}},
        {{4, 4}, {-4, -4}},
        {{-2, -6}, {6, -2}, {-6, 2}, {2, 6}},
        {{1, -3}, {-1, 3}, {5, 1}, {-3, -5}, {-5, 5}, {-7, -1}, {3, 7}, {7, -7}},
        {{1, 1}, {-1, -3}, {-3, 2}, {4, -1}, {-5, -2}, {2, 5}, {5, 3}, {3, -5},
         {-2, 6}, {0, -7}, {-4, -6}, {-6, 4}, {-8, 0}, {7, -4}, {6, 7}, {-7, -8}}};
    /* clang-format on */
    assert(samples && samples <= MAX_PATTERN_SAMPLES);
    return &patterns[__builtin_ctz(samples)];
}

/* The component of SIZE's result that has a multisampled resource's sample count. */
enum { SIZE_SAMPLE_COUNT = 3 };

Inliner link_begin_inlining(IrBuilder *builder, uint32_t samples) {
    return (Inliner){builder, ir_variables(builder, 4 * IR_MAX_SLOTS), .samples = samples};
}

IrValue link_unpack(IrBuilder *builder, IrValue word, FormatChannel channel) {
    if (channel.bits == 32) return word;

    /* The byte channels of one word share one instruction. */
    IrValue value;
    uint32_t shift = channel.offset % 32;
    if (link_is_unorm_byte(channel))
        value = ir_extract(builder, IR(builder, UNPACK_BYTES, word), shift / 8);
    else
        value = ir_emit(builder, IR_UNPACK, &word, 1,
                        IR_RENDERER_IMM(.channel = {.type = channel.type, .shift = shift, .bits = channel.bits}));

    if (channel.type < CHANNEL_UINT) ir_assume(builder, value, channel.type == CHANNEL_UNORM ? IR_UNIT : IR_FINITE);
    return value;
}

IrValue link_corner_word(IrBuilder *builder, uint32_t corner, uint32_t word) {
    return ir_extract(builder,
                      ir_emit(builder, IR_CORNER, NULL, 0,
                              IR_RENDERER_IMM(.varyings = {.offset = word / 4 * VERTEX_STEP, .corner = corner})),
                      word % 4);
}

/* Packs one axis of eight samples of a pattern into a word, with four bits for each sample. */
static uint32_t pack_positions(uint32_t samples, uint32_t first, uint32_t axis) {
    uint32_t packed = 0;
    for (uint32_t i = 0; i < 8; i++) packed |= ((uint32_t)(*sample_pattern(samples))[first + i][axis] & 15) << 4 * i;
    return packed;
}

IrValue link_sixteenths(IrBuilder *builder, IrValue bits) {
    IrValue shift = ir_bits(builder, 28), extended = IR(builder, ISHR, IR(builder, SHL, bits, shift), shift);
    return IR(builder, MUL, IR(builder, ITOF, extended), ir_float(builder, 1.0f / 16));
}

IrValue link_sample_position(IrBuilder *builder, IrValue samples, IrValue index, uint32_t axis) {
    IrValue packed = ir_bits(builder, 0);
    for (uint32_t count = 2; count <= RENDER_MAX_SAMPLES; count *= 2)
        packed = IR(builder, SELECT, IR(builder, IEQ, samples, ir_bits(builder, count)),
                    ir_bits(builder, pack_positions(count, 0, axis)), packed);

    /* Only a forced sample count, which is a constant, can be larger. */
    if (samples == ir_bits(builder, MAX_PATTERN_SAMPLES))
        packed = IR(builder, SELECT, IR(builder, ULT, index, ir_bits(builder, 8)),
                    ir_bits(builder, pack_positions(MAX_PATTERN_SAMPLES, 0, axis)),
                    ir_bits(builder, pack_positions(MAX_PATTERN_SAMPLES, 8, axis)));

    IrValue bits = IR(builder, USHR, packed, IR(builder, SHL, index, ir_bits(builder, 2)));
    return link_sixteenths(builder, IR(builder, AND, bits, IR(builder, ULT, index, samples)));
}

/* Replaces one component of GetSamplePosition, or of the render targets' sample count, with plain arithmetic. There is
 * no kernel for either. Returns false if `tuple` is any other instruction. */
static bool replace_sample_query(const Inliner *inliner, IrInstruction tuple, uint32_t component, IrValue *value) {
    IrBuilder *builder = inliner->builder;
    bool is_target = tuple.imm.resource.space == IR_RASTERIZER;
    if (tuple.op != IR_SAMPLE_POSITION && !(tuple.op == IR_SIZE && is_target)) return false;

    IrValue samples = is_target
                          ? ir_bits(builder, inliner->samples)
                          : ir_extract(builder, ir_emit(builder, IR_SIZE, NULL, 0, &tuple.imm), SIZE_SAMPLE_COUNT);
    if (tuple.op == IR_SIZE && component == SIZE_SAMPLE_COUNT)
        *value = samples;
    else if (tuple.op == IR_SAMPLE_POSITION && component < 2 && !(is_target && inliner->centers_samples))
        *value = link_sample_position(builder, samples, ir_index(&tuple), component);
    else
        *value = ir_bits(builder, 0);
    return true;
}

/* Removes the parts of an address that are the constant 0. An absent part reads as 0 too, and lets the kernel take a
 * shorter way. */
static void drop_zero_address_parts(const IrProgram *program, const IrInstruction *instruction) {
    for (uint32_t i = 0, bits; i < MIN(instruction->argument_count, IR_MEMORY_VALUE); i++)
        if (ir_is_constant(program, instruction->arguments[i], &bits) && !bits) instruction->arguments[i] = 0;
}

/* If an access is ordered, emits it between the barriers that give it a turn, and returns true. */
static bool take_turn(const Inliner *inliner, const IrInstruction *access, IrValue *value) {
    if (!inliner->order || !access_is_ordered(inliner->order, access)) return false;
    ir_emit(inliner->builder, IR_BARRIER, NULL, 0, IR_IMM(.barrier = BARRIER_AWAIT_TURN));
    *value = ir_emit(inliner->builder, access->op, access->arguments, access->argument_count, &access->imm);
    ir_emit(inliner->builder, IR_BARRIER, NULL, 0, IR_IMM(.barrier = BARRIER_END_TURN));
    return true;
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
    case IR_ATOMIC:
    case IR_COUNTER:
        drop_zero_address_parts(&builder->program, instruction);
        return take_turn(inliner, instruction, value);
    case IR_EXTRACT:
        return ir_tuple(instruction) &&
               replace_sample_query(inliner, *ir_at(&builder->program, ir_tuple(instruction)), imm->component, value);
    case IR_BARRIER: return true; /* The lanes of a batch run in step, so among them a barrier has nothing to do. */
    default: return false;
    }
}
