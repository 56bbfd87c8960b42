/* The output merger, written as IR at the end of the pixel program. Blending is emitted in its general form, and the
 * IR's builder folds each equation down to the work that it really needs. */
#include "render/link/linker.h"

/* The blending of one render target. */
typedef struct {
    IrBuilder *builder;
    const RenderBlend *blend;
    const FormatInfo *format;
    bool is_unorm, is_multisampled;
    /* The shader's colour, its second one for dual-source blending, the blend colour, and the target's old colour. */
    IrValue source[4], second[4], constant[4], target[4];
} Blender;

static IrValue blend_factor(const Blender *blender, RenderBlendFactor factor, uint32_t channel) {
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
    case RENDER_INVERSE_SECOND_ALPHA:
        /* Each inverse factor's value is one more than that of its plain factor. */
        return IR(builder, SUB, one, blend_factor(blender, factor - 1, channel));
    default: return one;
    }
}

static RenderEquation equation_of(const Blender *blender, uint32_t channel) {
    return channel < 3 ? blender->blend->color : blender->blend->alpha;
}

static IrValue apply_logic_op(IrBuilder *builder, RenderLogicOp op, IrValue source, IrValue target) {
    switch (op) {
    case RENDER_LOGIC_CLEAR: return ir_bits(builder, 0);
    case RENDER_LOGIC_COPY: return source;
    case RENDER_LOGIC_KEEP: return target;
    case RENDER_LOGIC_AND: return IR(builder, AND, source, target);
    case RENDER_LOGIC_OR: return IR(builder, OR, source, target);
    case RENDER_LOGIC_XOR: return IR(builder, XOR, source, target);
    case RENDER_LOGIC_AND_REVERSE: return IR(builder, AND, source, IR(builder, NOT, target));
    case RENDER_LOGIC_AND_INVERTED: return IR(builder, AND, IR(builder, NOT, source), target);
    case RENDER_LOGIC_OR_REVERSE: return IR(builder, OR, source, IR(builder, NOT, target));
    case RENDER_LOGIC_OR_INVERTED: return IR(builder, OR, IR(builder, NOT, source), target);
    default: /* Each of the others is the complement of the one before it. */
        return IR(builder, NOT, apply_logic_op(builder, op - 1, source, target));
    }
}

static IrValue blend_channel(const Blender *blender, uint32_t channel) {
    IrBuilder *builder = blender->builder;
    RenderEquation equation = equation_of(blender, channel);
    IrValue source = blender->source[channel], target = blender->target[channel];

    /* Integer targets are never blended. */
    ChannelType type = blender->format->channels[0].type;
    if (type == CHANNEL_UINT && blender->blend->logic_op)
        return IR(builder, AND, apply_logic_op(builder, blender->blend->logic_op, source, target),
                  ir_bits(builder, low_bits(blender->format->channels[channel].bits)));
    if (!equation.op || type == CHANNEL_UINT || type == CHANNEL_SINT) return source;
    if (equation.op == RENDER_MIN) return IR(builder, MIN, source, target);
    if (equation.op == RENDER_MAX) return IR(builder, MAX, source, target);

    /* Ordinary alpha blending needs only one multiplication. */
    if (blender->is_unorm && equation.op == RENDER_ADD && equation.source == RENDER_SOURCE_ALPHA &&
        equation.target == RENDER_INVERSE_SOURCE_ALPHA)
        return IR(builder, LERP, target, source, blender->source[3]);

    source = IR(builder, MUL, source, blend_factor(blender, equation.source, channel));
    target = IR(builder, MUL, target, blend_factor(blender, equation.target, channel));
    if (equation.op == RENDER_SUBTRACT) return IR(builder, SUB, source, target);
    return equation.op == RENDER_ADD ? IR(builder, ADD, source, target) : IR(builder, SUB, target, source);
}

/* Loads and decodes one sample of the target. Whatever blending does not use is removed later, as dead code. */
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

/* Returns one channel of the colour after blending and sRGB encoding. */
static IrValue value_to_pack(const Blender *blender, uint32_t index) {
    IrBuilder *builder = blender->builder;
    IrValue value = blend_channel(blender, index);

    /* Packing a UNORM clamps it, so a clamp just before is needless. */
    const IrInstruction *instruction = value ? ir_at(&builder->program, value) : NULL;
    if (instruction && instruction->op == IR_SAT && blender->format->channels[index].type == CHANNEL_UNORM)
        value = ir_operand(instruction);
    return blender->blend->srgb && index < 3 ? IR(builder, TO_SRGB, value) : value;
}

/* Whether the mask has several channels and all are UNORM bytes, so that packing them together pays. */
static bool are_bytes(const Blender *blender, uint32_t channels) {
    bool all_are = __builtin_popcount(channels) > 1;
    FOR_EACH_BIT (i, channels) all_are &= link_is_unorm_byte(blender->format->channels[i]);
    return all_are;
}

static uint32_t byte_of(const Blender *blender, uint32_t channel) {
    return blender->format->channels[channel].offset % 32 / 8;
}

/* Packs the channels in the mask into one word, in which the bits of `set_bits` are 1. It emits both ways of packing,
 * and the one that it does not return is dead code. */
static IrValue pack(const Blender *blender, uint32_t channels, uint32_t set_bits) {
    IrBuilder *builder = blender->builder;
    IrValue packed = ir_bits(builder, set_bits), bytes[4];
    for (uint32_t i = 0; i < 4; i++) bytes[i] = ir_float(builder, (float)(set_bits >> 8 * i & 1));

    FOR_EACH_BIT (i, channels) {
        FormatChannel channel = blender->format->channels[i];
        IrValue value = value_to_pack(blender, i);
        bytes[byte_of(blender, i)] = value;
        packed = ir_emit(
            builder, IR_PACK, (const IrValue[]){value, packed}, 2,
            IR_RENDERER_IMM(.channel = {.type = channel.type, .shift = channel.offset % 32, .bits = channel.bits}));
    }
    return are_bytes(blender, channels) ? ir_emit(builder, IR_PACK_BYTES, bytes, 4, NULL) : packed;
}

/* If TARGET_STORE_BYTES can do the blend itself, fills in that instruction's arguments and returns true. It can do the
 * usual blends, which add the target to the source with one target factor for all channels. */
static bool match_simple_blend(const Blender *blender, uint32_t channels, IrValue arguments[IR_BYTES_ARGUMENTS]) {
    IrBuilder *builder = blender->builder;
    IrValue source_factors[4] = {0}, target_factor = 0;
    uint32_t first = (uint32_t)__builtin_ctz(channels);
    bool have_one_factor = true;
    FOR_EACH_BIT (i, channels) {
        RenderEquation equation = equation_of(blender, i);
        if (equation.op != RENDER_ADD || equation.target == RENDER_ZERO || blender->blend->srgb) return false;
        if (i == first) target_factor = blend_factor(blender, equation.target, i);
        if (target_factor != blend_factor(blender, equation.target, i)) return false;
        source_factors[i] = blend_factor(blender, equation.source, i);
        have_one_factor &= source_factors[i] == source_factors[first];
    }

    /* The instruction takes only one source factor, so factors that differ are multiplied in beforehand. */
    FOR_EACH_BIT (i, channels)
        arguments[IR_BYTES_VALUE + byte_of(blender, i)] =
            have_one_factor ? blender->source[i] : IR(builder, MUL, blender->source[i], source_factors[i]);
    arguments[IR_BYTES_SOURCE_FACTOR] =
        have_one_factor && source_factors[first] != ir_float(builder, 1) ? source_factors[first] : 0;
    arguments[IR_BYTES_TARGET_FACTOR] = target_factor;
    return true;
}

/* Emits a TARGET_STORE_BYTES with the immediates `imm`, or returns false if a separate PACK and store is better. */
static bool try_store_bytes(const Blender *blender, uint32_t channels, IrRendererImmediates imm) {
    IrValue arguments[IR_BYTES_ARGUMENTS] = {0};
    if (!are_bytes(blender, channels)) return false;

    if (!match_simple_blend(blender, channels, arguments)) {
        /* Without blending, a pixel's samples can all share one packed word. */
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

/* Stores one sample of the target, word by word. Returns whether it writes every channel. Bits that belong to no
 * channel are set to 1, so that the unused alpha of a format like X8R8G8B8 looks opaque. */
static bool write_target(const Blender *blender, uint32_t first_plane, uint32_t sample) {
    IrBuilder *builder = blender->builder;
    bool writes_all = true;
    for (uint32_t word = 0; 4 * word < blender->format->bytes; word++) {
        /* Luminance has the same bits for red, green and blue. Only red counts. */
        uint32_t stored = 0, written = 0, channels = 0;
        for (uint32_t i = 0; i < 4; i++) {
            FormatChannel channel = blender->format->channels[i];
            uint32_t bits = low_bits(channel.bits) << channel.offset % 32;
            if (!format_stores(&channel) || channel.offset / 32 != word || (stored & bits)) continue;
            stored |= bits;
            if (!(blender->blend->write_mask >> i & 1)) continue;
            written |= bits;
            channels |= 1u << i;
        }
        writes_all &= written == stored;

        IrRendererImmediates imm = {
            .target = {
                .plane = first_plane + word, .sample = sample, .write_mask = written | ~stored, .set_bits = ~stored}};
        if (!written || try_store_bytes(blender, channels, imm)) continue;
        IrValue packed = pack(blender, channels, ~stored);
        ir_emit(builder, IR_TARGET_STORE, &packed, 1, &imm.common);
    }
    return writes_all;
}

/* Clamps an input of blending to the target format's range, if that format is UNORM or SNORM. */
static IrValue clamp_to_format(const Blender *blender, IrValue value) {
    IrBuilder *builder = blender->builder;
    if (blender->is_unorm) return IR(builder, SAT, value);
    if (blender->format->channels[0].type != CHANNEL_SNORM) return value;

    /* Unlike a minimum and a maximum, this turns NaN into 0. */
    return IR(builder, SUB, IR(builder, SAT, value), IR(builder, SAT, IR(builder, NEG, value)));
}

/* Blends the output in `slot` into render target `index`. Returns whether that replaces all that the target held. */
static bool blend_into_target(const PipelineLinker *linker, const Inliner *inliner, uint32_t index, int slot) {
    const PipelineKey *key = linker->key;
    const FormatInfo *format = format_info(key->targets[index].format);
    Blender blender = {.builder = inliner->builder,
                       .blend = &key->state.blend[index],
                       .format = format,
                       .is_unorm =
                           format->channels[0].type == CHANNEL_UNORM || format->channels[3].type == CHANNEL_UNORM,
                       .is_multisampled = key->samples > 1};

    /* Assuming finite values lets a blend factor of 0 remove its colour, even if that might be infinite. */
    bool is_clamped = blender.is_unorm || format->channels[0].type == CHANNEL_SNORM;
    inliner->builder->flags = key->state.blends_specials && !is_clamped ? IR_PRECISE : IR_ASSUME_FINITE;

    int second = shader_find_output(key->state.shaders[IR_PIXEL], IR_SEMANTIC(IR_TARGET, 1));
    for (uint32_t i = 0; i < 4; i++) {
        blender.source[i] = clamp_to_format(&blender, link_output(inliner, slot, i));
        blender.second[i] = clamp_to_format(&blender, link_output(inliner, second < 0 ? slot : second, i));
        blender.constant[i] = clamp_to_format(&blender, ir_uniform(inliner->builder, BLEND_COLOR_BUFFER, i));
    }

    /* A shader that runs per sample writes only the sample that it runs for. */
    uint32_t samples = key->state.shaded_sample ? 1u << (key->state.shaded_sample - 1) : low_bits(key->samples);
    bool replaces = true;
    FOR_EACH_BIT (sample, samples) {
        uint32_t first_plane = key->targets[index].first_plane + sample * DIVIDE_UP(format->bytes, 4u);
        read_target(&blender, first_plane);
        replaces &= write_target(&blender, first_plane, sample);
        for (uint32_t i = 0; i < 4; i++) replaces &= blend_channel(&blender, i) == blender.source[i];
    }
    return replaces;
}

/* Emits a coverage mask whose lowest `alpha` * `samples` bits are set, with that count rounded to the nearest. */
static IrValue alpha_to_coverage(IrBuilder *builder, IrValue alpha, uint32_t samples) {
    IrValue scaled = IR(builder, MUL, IR(builder, SAT, alpha), ir_float(builder, (float)samples));
    IrValue count = IR(builder, FTOI, IR(builder, ADD, scaled, ir_float(builder, 0.5f)));
    return IR(builder, NOT, IR(builder, SHL, ir_bits(builder, UINT32_MAX), count));
}

/* Applies SV_Coverage, or else alpha-to-coverage. Returns whether there is either. */
static bool apply_coverage_mask(const PipelineKey *key, const Inliner *inliner) {
    IrBuilder *builder = inliner->builder;
    int color = shader_find_output(key->state.shaders[IR_PIXEL], IR_SEMANTIC(IR_TARGET, 0));
    int coverage = shader_find_output(key->state.shaders[IR_PIXEL], IR_SEMANTIC(IR_COVERAGE, 0));
    if (coverage < 0 && !(key->state.alpha_to_coverage && color >= 0)) return false;

    IrValue mask = coverage >= 0 ? link_output(inliner, coverage, 0)
                                 : alpha_to_coverage(builder, link_output(inliner, color, 3), key->samples);
    IR(builder, COVER, mask);
    return true;
}

void link_output_merger(PipelineLinker *linker, const Inliner *inliner) {
    IrBuilder *builder = inliner->builder;
    const PipelineKey *key = linker->key;
    const RenderShader *shader = key->state.shaders[IR_PIXEL];
    Pipeline *pipeline = linker->pipeline;

    builder->flags = 0;
    pipeline->may_discard = apply_coverage_mask(key, inliner);

    int depth = shader_find_output(shader, IR_SEMANTIC(IR_DEPTH, 0));
    int stencil = shader_find_output(shader, IR_STENCIL_REFERENCE);
    pipeline->writes_depth = depth >= 0;
    pipeline->writes_stencil = stencil >= 0;
    pipeline->has_side_effects = shader && shader->has_side_effects;
    pipeline->tests_early = shader && shader->layout.tests_early;
    IR(builder, LATE_TEST, depth >= 0 ? link_output(inliner, depth, 0) : 0,
       stencil >= 0 ? link_output(inliner, stencil, 0) : 0);

    pipeline->replaces_color = true;
    for (uint32_t index = 0; index < MAX_TARGETS; index++) {
        if (!key->targets[index].format) continue;
        int slot = shader_find_output(shader, IR_SEMANTIC(IR_TARGET, index));
        bool is_written = slot >= 0 && (key->state.blend[index].write_mask & 15);
        pipeline->written_targets |= (uint8_t)(is_written << index);
        pipeline->replaces_color &= is_written && blend_into_target(linker, inliner, index, slot);
    }
}
