/* The output merger, as IR: the builder folds each blend equation down to the work that it really needs. */
#include "render/link/pipeline.h"

typedef struct {
    IrBuilder *builder;
    const RenderBlend *blend;
    const FormatInfo *format;
    bool is_unit, is_multisampled;
    IrValue source[4], second[4], constant[4], target[4];
} Blender;

static bool is_byte(FormatChannel channel) {
    return channel.type == CHANNEL_UNORM && channel.bits == 8 && channel.offset % 8 == 0;
}

IrValue link_unpack(IrBuilder *builder, IrValue word, FormatChannel channel) {
    if (channel.bits == 32) return word;
    IrValue value =
        is_byte(channel)
            ? ir_extract(builder, IR(builder, UNPACK_BYTES, word), channel.offset % 32 / 8)
            : ir_emit(builder, IR_UNPACK, &word, 1,
                      IR_RENDERER_IMM(.channel = {
                                          .type = channel.type, .shift = channel.offset % 32, .bits = channel.bits}));
    ir_assume(builder, value, channel.type == CHANNEL_UNORM ? IR_UNIT : channel.type < CHANNEL_UINT ? IR_FINITE : 0);
    return value;
}

static IrValue find_factor(const Blender *blender, RenderBlendFactor factor, uint32_t channel) {
    IrBuilder *builder = blender->builder;
    IrValue one = ir_float(builder, 1);
    switch (factor) {
    case RENDER_ZERO: return ir_float(builder, 0);
    case RENDER_SOURCE_COLOR: return blender->source[channel];
    case RENDER_SOURCE_ALPHA: return blender->source[3];
    case RENDER_TARGET_ALPHA: return blender->target[3];
    case RENDER_TARGET_COLOR: return blender->target[channel];
    case RENDER_BLEND_COLOR: return blender->constant[channel];
    case RENDER_SECOND_COLOR: return blender->second[channel];
    case RENDER_SECOND_ALPHA: return blender->second[3];
    case RENDER_SOURCE_ALPHA_SATURATE:
        return channel == 3 ? one : IR(builder, MIN, blender->source[3], IR(builder, SUB, one, blender->target[3]));
    case RENDER_INVERSE_SOURCE_COLOR:
    case RENDER_INVERSE_SOURCE_ALPHA:
    case RENDER_INVERSE_TARGET_ALPHA:
    case RENDER_INVERSE_TARGET_COLOR:
    case RENDER_INVERSE_BLEND_COLOR:
    case RENDER_INVERSE_SECOND_COLOR:
    case RENDER_INVERSE_SECOND_ALPHA: return IR(builder, SUB, one, find_factor(blender, factor - 1, channel));
    default: return one;
    }
}

static RenderEquation equation_of(const Blender *blender, uint32_t channel) {
    return channel < 3 ? blender->blend->color : blender->blend->alpha;
}

static IrValue blend_channel(const Blender *blender, uint32_t channel) {
    IrBuilder *builder = blender->builder;
    RenderEquation equation = equation_of(blender, channel);
    IrValue source = blender->source[channel], target = blender->target[channel];
    ChannelType type = blender->format->channels[0].type;
    if (!equation.op || type == CHANNEL_UINT || type == CHANNEL_SINT) return source;
    if (equation.op == RENDER_MIN) return IR(builder, MIN, source, target);
    if (equation.op == RENDER_MAX) return IR(builder, MAX, source, target);
    if (blender->is_unit && equation.op == RENDER_ADD && equation.source == RENDER_SOURCE_ALPHA &&
        equation.target == RENDER_INVERSE_SOURCE_ALPHA)
        return IR(builder, LERP, target, source, blender->source[3]);
    source = IR(builder, MUL, source, find_factor(blender, equation.source, channel));
    target = IR(builder, MUL, target, find_factor(blender, equation.target, channel));
    if (equation.op == RENDER_SUBTRACT) return IR(builder, SUB, source, target);
    return equation.op == RENDER_ADD ? IR(builder, ADD, source, target) : IR(builder, SUB, target, source);
}

static void read_target(Blender *blender, uint32_t first_plane) {
    IrBuilder *builder = blender->builder;
    IrValue words[4] = {0};
    for (uint32_t i = 0; i < 4; i++) {
        FormatChannel channel = blender->format->channels[i];
        IrValue *word = &words[channel.offset / 32], *value = &blender->target[i];
        if (!format_stores(&channel)) {
            *value = ir_float(builder, i == 3);
            continue;
        }
        if (!*word)
            *word = ir_emit(builder, IR_TARGET_LOAD, NULL, 0,
                            IR_RENDERER_IMM(.target = {.plane = first_plane + channel.offset / 32}));
        *value = link_unpack(builder, *word, channel);
        if (blender->blend->srgb && i < 3) *value = IR(builder, FROM_SRGB, *value);
    }
}

static IrValue value_to_pack(const Blender *blender, uint32_t index) {
    IrBuilder *builder = blender->builder;
    IrValue value = blend_channel(blender, index);
    /* Packing saturates anyway. */
    const IrInstruction *instruction = value ? ir_at(&builder->program, value) : NULL;
    if (instruction && instruction->op == IR_SAT && blender->format->channels[index].type == CHANNEL_UNORM)
        value = ir_operand(instruction);
    return blender->blend->srgb && index < 3 ? IR(builder, TO_SRGB, value) : value;
}

static bool are_bytes(const Blender *blender, uint32_t channels) {
    bool all_are = channels & (channels - 1);
    FOR_EACH_BIT (i, channels) all_are &= is_byte(blender->format->channels[i]);
    return all_are;
}

static uint32_t byte_of(const Blender *blender, uint32_t channel) {
    return blender->format->channels[channel].offset % 32 / 8;
}

/* Gives a word with these channels, and with the other bits that are given set. */
static IrValue pack(const Blender *blender, uint32_t channels, uint32_t set_bits) {
    IrBuilder *builder = blender->builder;
    IrValue packed = ir_bits(builder, set_bits), bytes[4];
    for (uint32_t i = 0; i < 4; i++) bytes[i] = ir_float(builder, (float)(set_bits >> 8 * i & 1));
    FOR_EACH_BIT (i, channels) {
        FormatChannel channel = blender->format->channels[i];
        IrValue value = bytes[byte_of(blender, i)] = value_to_pack(blender, i);
        packed = ir_emit(
            builder, IR_PACK, (const IrValue[]){value, packed}, 2,
            IR_RENDERER_IMM(.channel = {.type = channel.type, .shift = channel.offset % 32, .bits = channel.bits}));
    }
    return are_bytes(blender, channels) ? ir_emit(builder, IR_PACK_BYTES, bytes, 4, NULL) : packed;
}

/* The usual blends add one share of the target to every channel, which the stage that stores bytes can do itself. */
static bool find_shares(const Blender *blender, uint32_t channels, IrValue arguments[IR_BYTES_ARGUMENTS]) {
    IrBuilder *builder = blender->builder;
    IrValue factors[4] = {0}, share = 0;
    uint32_t first = (uint32_t)__builtin_ctz(channels);
    bool have_one_factor = true;
    FOR_EACH_BIT (i, channels) {
        RenderEquation equation = equation_of(blender, i);
        if (equation.op != RENDER_ADD || equation.target == RENDER_ZERO || blender->blend->srgb) return false;
        if (i == first) share = find_factor(blender, equation.target, i);
        if (share != find_factor(blender, equation.target, i)) return false;
        factors[i] = find_factor(blender, equation.source, i);
        have_one_factor &= factors[i] == factors[first];
    }
    FOR_EACH_BIT (i, channels)
        arguments[IR_BYTES_VALUE + byte_of(blender, i)] =
            have_one_factor ? blender->source[i] : IR(builder, MUL, blender->source[i], factors[i]);
    arguments[IR_BYTES_SOURCE_FACTOR] = have_one_factor && factors[first] != ir_float(builder, 1) ? factors[first] : 0;
    arguments[IR_BYTES_TARGET_FACTOR] = share;
    return true;
}

/* Leaves it to the caller where several samples can share one packed word. `imm` is that of the store. */
static bool store_bytes(const Blender *blender, uint32_t channels, IrRendererImmediates imm) {
    IrValue arguments[IR_BYTES_ARGUMENTS] = {0};
    if (!are_bytes(blender, channels)) return false;
    if (!find_shares(blender, channels, arguments)) {
        if (blender->is_multisampled) return false;
        FOR_EACH_BIT (i, channels) {
            IrValue value = value_to_pack(blender, i);
            if (value == ir_float(blender->builder, 1))
                imm.target.set_bits |= 0xffu << 8 * byte_of(blender, i);
            else
                arguments[IR_BYTES_VALUE + byte_of(blender, i)] = value;
        }
    }
    ir_emit(blender->builder, IR_TARGET_STORE_BYTES, arguments, IR_BYTES_ARGUMENTS, &imm.common);
    return true;
}

/* Returns whether it writes every bit. Those of no channel are set, as an absent alpha reads. */
static bool write_target(const Blender *blender, uint32_t first_plane, uint32_t sample) {
    IrBuilder *builder = blender->builder;
    bool writes_all = true;
    for (uint32_t word = 0; 4 * word < blender->format->bytes; word++) {
        uint32_t stored = 0, written = 0, channels = 0;
        for (uint32_t i = 0; i < 4; i++) {
            FormatChannel channel = blender->format->channels[i];
            uint32_t bits = low_bits(channel.bits) << channel.offset % 32;
            if (!format_stores(&channel) || channel.offset / 32 != word || (stored & bits)) continue;
            stored |= bits;
            if (blender->blend->write_mask >> i & 1) written |= bits, channels |= 1u << i;
        }
        writes_all &= written == stored;
        IrRendererImmediates imm = {
            .target = {
                .plane = first_plane + word, .sample = sample, .write_mask = written | ~stored, .set_bits = ~stored}};
        if (!written || store_bytes(blender, channels, imm)) continue;
        IrValue packed = pack(blender, channels, ~stored);
        ir_emit(builder, IR_TARGET_STORE, &packed, 1, &imm.common);
    }
    return writes_all;
}

static IrValue limit(const Blender *blender, IrValue value) {
    IrBuilder *builder = blender->builder;
    if (blender->is_unit) return IR(builder, SAT, value);
    if (blender->format->channels[0].type != CHANNEL_SNORM) return value;
    return IR(builder, MIN, IR(builder, MAX, value, ir_float(builder, -1)), ir_float(builder, 1));
}

/* Returns whether the result is the same whatever the target held. */
static bool merge_target(const PipelineLinker *linker, const Inliner *inliner, uint32_t index, int slot) {
    const PipelineKey *key = linker->key;
    const FormatInfo *format = format_info(key->targets[index].format);
    Blender blender = {inliner->builder, &key->state.blend[index], format,
                       .is_unit =
                           format->channels[0].type == CHANNEL_UNORM || format->channels[3].type == CHANNEL_UNORM,
                       .is_multisampled = key->samples > 1};
    int second = shader_find_output(key->state.shaders[IR_PIXEL], IR_SEMANTIC(IR_TARGET, 1));
    for (uint32_t i = 0; i < 4; i++) {
        blender.source[i] = limit(&blender, link_output(inliner, slot, i));
        blender.second[i] = limit(&blender, link_output(inliner, second < 0 ? slot : second, i));
        blender.constant[i] = limit(&blender, ir_uniform(inliner->builder, RENDERER_CONSTANTS, i));
    }
    bool replaces = true;
    FOR_EACH_BIT (sample, key->state.shaded_sample ? 1u << (key->state.shaded_sample - 1) : low_bits(key->samples)) {
        uint32_t first_plane = key->targets[index].first_plane + sample * DIVIDE_UP(format->bytes, 4u);
        read_target(&blender, first_plane);
        replaces &= write_target(&blender, first_plane, sample);
        for (uint32_t i = 0; i < 4; i++) replaces &= blend_channel(&blender, i) == blender.source[i];
    }
    return replaces;
}

/* Alpha covers its share of the samples, to the nearest. */
static IrValue cover_by_alpha(IrBuilder *builder, IrValue alpha, uint32_t samples) {
    IrValue scaled = IR(builder, MUL, IR(builder, SAT, alpha), ir_float(builder, (float)samples));
    IrValue count = IR(builder, FTOI, IR(builder, ADD, scaled, ir_float(builder, 0.5f)));
    return IR(builder, NOT, IR(builder, SHL, ir_bits(builder, UINT32_MAX), count));
}

void link_output_merger(PipelineLinker *linker, const Inliner *inliner) {
    IrBuilder *builder = inliner->builder;
    const PipelineKey *key = linker->key;
    const RenderShader *shader = key->state.shaders[IR_PIXEL];
    Pipeline *pipeline = linker->pipeline;
    builder->flags = IR_ASSUME_FINITE; /* A factor of zero leaves out even an infinite colour. */

    int first = shader_find_output(shader, IR_SEMANTIC(IR_TARGET, 0)),
        depth = shader_find_output(shader, IR_SEMANTIC(IR_DEPTH, 0));
    int coverage = shader_find_output(shader, IR_SEMANTIC(IR_COVERAGE, 0));
    bool covers_by_alpha = key->state.alpha_to_coverage && first >= 0 && coverage < 0;
    pipeline->may_discard = covers_by_alpha || coverage >= 0;
    if (pipeline->may_discard) {
        IrValue mask = covers_by_alpha ? cover_by_alpha(builder, link_output(inliner, first, 3), key->pixel_samples)
                                       : link_output(inliner, coverage, 0);
        IR(builder, COVER, IR(builder, USHR, mask, ir_bits(builder, key->state.first_sample)));
    }
    pipeline->gives_depth = depth >= 0;
    pipeline->has_side_effects = shader && shader->has_side_effects;
    pipeline->tests_early = shader && shader->layout.tests_early;
    IR(builder, LATE_TEST, depth >= 0 ? link_output(inliner, depth, 0) : 0);

    pipeline->replaces_color = true;
    for (uint32_t index = 0; index < MAX_TARGETS; index++) {
        if (!key->targets[index].format) continue;
        int slot = shader_find_output(shader, IR_SEMANTIC(IR_TARGET, index));
        bool is_written = slot >= 0 && (key->state.blend[index].write_mask & 15);
        pipeline->written_targets |= (uint8_t)(is_written << index);
        pipeline->replaces_color &= is_written && merge_target(linker, inliner, index, slot);
    }
}
