/* Emits the IR of a pixel variant: the pixel shader or the fixed-function texture stages, followed by the alpha test
 * and fog. */
#include "d3d9/draw/variants.h"
#include "format/api_names.h"

#define PIXEL_WORD(member) WORD_OF(PixelConstants, member)
enum { ALPHA = 3 };

/* The colours that a texture stage's arguments can select, indexed by D3DTA_ value. */
typedef IrValue StageSources[D3DTA_SELECTMASK + 1][4];

/* Tells the IR that the value lies between 0 and 1, so that later saturations can be dropped. */
static IrValue as_unit(IrBuilder *builder, IrValue value) {
    ir_assume(builder, value, IR_UNIT);
    return value;
}

static void read_constant_color(IrBuilder *builder, uint32_t word, IrValue color[4]) {
    for (uint32_t i = 0; i < 4; i++) color[i] = as_unit(builder, own_constant(builder, word + i));
}

static void read_vertex_color(IrBuilder *builder, uint32_t index, IrValue color[4]) {
    for (uint32_t i = 0; i < 4; i++)
        color[i] = as_unit(builder, sm1_input(builder, SM1_SEMANTIC(D3DDECLUSAGE_COLOR, index), i));
}

static IrValue complement(IrBuilder *builder, IrValue value) { return IR(builder, SUB, ir_float(builder, 1), value); }
static IrValue times(IrBuilder *builder, IrValue value, float factor) {
    return IR(builder, MUL, value, ir_float(builder, factor));
}

static IrValue read_argument(IrBuilder *builder, StageSources sources, uint32_t argument, uint32_t component) {
    IrValue value = sources[argument & D3DTA_SELECTMASK][argument & D3DTA_ALPHAREPLICATE ? ALPHA : component];
    if (!value) value = ir_float(builder, 0);
    return argument & D3DTA_COMPLEMENT ? complement(builder, value) : value;
}

static IrValue signed_dot(IrBuilder *builder, CombinerKey key, StageSources sources) {
    IrValue vectors[2][3];
    for (uint32_t operand = 0; operand < 2; operand++) {
        for (uint32_t i = 0; i < 3; i++) {
            IrValue value = read_argument(builder, sources, key.arguments[STAGE_ARG1 + operand], i);
            vectors[operand][i] = IR(builder, SUB, value, ir_float(builder, 0.5f));
        }
    }
    return times(builder, ir_dot(builder, vectors[0], vectors[1], 3), 4);
}

/* Emits one component of a D3DTOP_ operation, without the saturation that follows it. */
static IrValue combine(IrBuilder *builder, CombinerKey key, StageSources sources, uint32_t component) {
    IrValue a = read_argument(builder, sources, key.arguments[STAGE_ARG1], component),
            b = read_argument(builder, sources, key.arguments[STAGE_ARG2], component);
    IrValue third = read_argument(builder, sources, key.arguments[STAGE_ARG0], component),
            alpha = read_argument(builder, sources, key.arguments[STAGE_ARG1], ALPHA);
    IrValue half = ir_float(builder, 0.5f);

    switch (key.op) {
    case D3DTOP_SELECTARG1:
    case D3DTOP_PREMODULATE: return a;
    case D3DTOP_SELECTARG2: return b;
    case D3DTOP_MODULATE: return IR(builder, MUL, a, b);
    case D3DTOP_MODULATE2X: return times(builder, IR(builder, MUL, a, b), 2);
    case D3DTOP_MODULATE4X: return times(builder, IR(builder, MUL, a, b), 4);
    case D3DTOP_ADD: return IR(builder, ADD, a, b);
    case D3DTOP_ADDSIGNED: return IR(builder, SUB, IR(builder, ADD, a, b), half);
    case D3DTOP_ADDSIGNED2X: return times(builder, IR(builder, SUB, IR(builder, ADD, a, b), half), 2);
    case D3DTOP_SUBTRACT: return IR(builder, SUB, a, b);
    case D3DTOP_ADDSMOOTH: return IR(builder, MAD, complement(builder, a), b, a);
    case D3DTOP_BLENDDIFFUSEALPHA: return IR(builder, LERP, b, a, sources[D3DTA_DIFFUSE][ALPHA]);
    case D3DTOP_BLENDTEXTUREALPHA: return IR(builder, LERP, b, a, sources[D3DTA_TEXTURE][ALPHA]);
    case D3DTOP_BLENDFACTORALPHA: return IR(builder, LERP, b, a, sources[D3DTA_TFACTOR][ALPHA]);
    case D3DTOP_BLENDCURRENTALPHA: return IR(builder, LERP, b, a, sources[D3DTA_CURRENT][ALPHA]);
    case D3DTOP_BLENDTEXTUREALPHAPM: return IR(builder, MAD, complement(builder, sources[D3DTA_TEXTURE][ALPHA]), b, a);
    case D3DTOP_MODULATEALPHA_ADDCOLOR: return IR(builder, MAD, alpha, b, a);
    case D3DTOP_MODULATECOLOR_ADDALPHA: return IR(builder, MAD, a, b, alpha);
    case D3DTOP_MODULATEINVALPHA_ADDCOLOR: return IR(builder, MAD, complement(builder, alpha), b, a);
    case D3DTOP_MODULATEINVCOLOR_ADDALPHA: return IR(builder, MAD, complement(builder, a), b, alpha);
    case D3DTOP_DOTPRODUCT3: return signed_dot(builder, key, sources);
    case D3DTOP_MULTIPLYADD: return IR(builder, MAD, a, b, third);
    case D3DTOP_LERP: return IR(builder, LERP, b, a, third);
    default: return sources[D3DTA_CURRENT][component];
    }
}

static bool is_bump(uint32_t op) { return op == D3DTOP_BUMPENVMAP || op == D3DTOP_BUMPENVMAPLUMINANCE; }

/* Samples a stage's texture into `texel`. On entry `texel` is the previous stage's, which may be a bump map for this
 * stage. */
static void sample_stage(IrBuilder *builder, const PixelKey *key, const SamplerKinds *samplers, uint32_t stage,
                         IrValue texel[4]) {
    uint32_t earlier_op = stage ? key->stages[stage - 1].color.op : 0,
             semantic = SM1_SEMANTIC(D3DDECLUSAGE_TEXCOORD, stage);
    IrSample sample = {.texture = stage, .sampler = stage};
    IrValue luminance = texel[2];

    if (key->samplers[stage]) {
        for (uint32_t i = 0; i < 3; i++) sample.coordinate[i] = sm1_input(builder, semantic, i);
        if (key->projections[stage])
            sm1_project(builder, sample.coordinate, sm1_input(builder, semantic, key->projections[stage]));
        if (is_bump(earlier_op)) sm1_bump(builder, stage - 1, texel, sample.coordinate);
        bool is_flat = (key->samplers[stage] & (SAMPLER_SHAPE | SAMPLER_SHADOW)) == SAMPLER_2D;
        IR_OBSERVE(builder, reads, "coordinates", sample.coordinate, is_flat ? 2 : 3);
    }

    draw_emit_sample(samplers, builder, &sample, texel);
    if (earlier_op == D3DTOP_BUMPENVMAPLUMINANCE) sm1_bump_luminance(builder, stage - 1, luminance, texel);
    IR_OBSERVE(builder, reads, "texel", texel, key->samplers[stage] ? 4 : 0);
}

/* Shows an observer the arguments of an operation, apart from the texel, which it has seen. */
static void observe_arguments(IrBuilder *builder, CombinerKey key, StageSources sources) {
    FOR_EACH_BIT (i, UNLIKELY(builder->observer) && key.op ? draw_arguments_of(key.op) : 0) {
        uint32_t source = key.arguments[i] & D3DTA_SELECTMASK;
        if (source != D3DTA_TEXTURE)
            IR_OBSERVE(builder, reads, api_name_of_d3d9_texture_argument(source).text, sources[source], 4);
    }
}

/* Emits one texture stage. SELECTARG and MODULATE don't saturate, so float and signed textures keep their range. */
static void emit_stage(IrBuilder *builder, const StageKey *stage, StageSources sources) {
    IrValue result[4], *destination = sources[stage->writes_temporary ? D3DTA_TEMP : D3DTA_CURRENT];
    for (uint32_t i = 0; i < 4; i++) {
        CombinerKey combiner = i == ALPHA && stage->color.op != D3DTOP_DOTPRODUCT3 ? stage->alpha : stage->color;
        result[i] = combiner.op ? combine(builder, combiner, sources, i) : destination[i];
        if (combiner.op > D3DTOP_MODULATE) result[i] = IR(builder, SAT, result[i]);
    }
    observe_arguments(builder, stage->color, sources);
    observe_arguments(builder, stage->alpha, sources);
    IR_OBSERVE(builder, writes, stage->writes_temporary ? "D3DTA_TEMP" : "D3DTA_CURRENT", result, 4);
    memcpy(destination, result, sizeof result);
}

static void emit_stages(IrBuilder *builder, const PixelKey *key, const SamplerKinds *samplers, IrValue color[4]) {
    StageSources sources = {0};
    IrValue *current = sources[D3DTA_CURRENT], *texel = sources[D3DTA_TEXTURE];

    read_vertex_color(builder, 0, sources[D3DTA_DIFFUSE]);
    read_vertex_color(builder, 0, current);
    read_vertex_color(builder, 1, sources[D3DTA_SPECULAR]);
    read_constant_color(builder, PIXEL_WORD(texture_factor), sources[D3DTA_TFACTOR]);
    for (uint32_t i = 0; i < 4; i++) sources[D3DTA_TEMP][i] = ir_float(builder, 0);

    for (uint32_t stage = 0; stage < key->stage_count; stage++) {
        read_constant_color(builder, PIXEL_WORD(stage_colors) + 4 * stage, sources[D3DTA_CONSTANT]);
        IR_OBSERVE(builder, stage, "Texture stage %u: colour %s, alpha %s", stage,
                   api_name_of_d3d9_texture_op(key->stages[stage].color.op).text,
                   api_name_of_d3d9_texture_op(MAX(key->stages[stage].alpha.op, D3DTOP_DISABLE)).text);
        sample_stage(builder, key, samplers, stage, texel);

        /* D3DTOP_PREMODULATE in the previous stage multiplies the current colour by this stage's texel. */
        for (uint32_t i = 0; stage && key->samplers[stage] && i < 4; i++) {
            const StageKey *earlier = &key->stages[stage - 1];
            if ((i == ALPHA ? earlier->alpha : earlier->color).op == D3DTOP_PREMODULATE)
                current[i] = IR(builder, MUL, current[i], texel[i]);
        }
        if (!is_bump(key->stages[stage].color.op)) emit_stage(builder, &key->stages[stage], sources);
    }

    for (uint32_t i = 0; i < 4; i++) {
        bool adds = key->adds_specular && i != ALPHA;
        color[i] = adds ? IR(builder, SAT, IR(builder, ADD, current[i], sources[D3DTA_SPECULAR][i])) : current[i];
    }
    if (!key->adds_specular) return;
    IR_OBSERVE(builder, stage, "Specular");
    IR_OBSERVE(builder, reads, "D3DTA_CURRENT", current, 3);
    IR_OBSERVE(builder, reads, "D3DTA_SPECULAR", sources[D3DTA_SPECULAR], 3);
    IR_OBSERVE(builder, writes, "colour", color, 3);
}

/* Emits the alpha test, at D3DRS_ALPHAREF's precision of 8 bits: the constants alpha_low and alpha_high bound the
 * values that round to the reference. */
static void emit_alpha_test(IrBuilder *builder, D3DCMPFUNC test, IrValue alpha) {
    IrValue low = own_constant(builder, PIXEL_WORD(alpha_low)), high = own_constant(builder, PIXEL_WORD(alpha_high));

    IrValue less = IR(builder, LT, alpha, low), greater = IR(builder, GE, alpha, high), fails;
    switch (test) {
    case D3DCMP_LESS: fails = IR(builder, GE, alpha, low); break;
    case D3DCMP_LESSEQUAL: fails = greater; break;
    case D3DCMP_GREATER: fails = IR(builder, LT, alpha, high); break;
    case D3DCMP_GREATEREQUAL: fails = less; break;
    case D3DCMP_EQUAL: fails = IR(builder, OR, less, greater); break;
    case D3DCMP_NOTEQUAL: fails = IR(builder, NOT, IR(builder, OR, less, greater)); break;
    default: fails = ir_bits(builder, UINT32_MAX);
    }

    IR_OBSERVE(builder, stage, "Alpha test: %s", api_name_of_d3d9_comparison(test).text);
    IR_OBSERVE(builder, reads, "alpha", &alpha, 1);
    IR_OBSERVE(builder, reads, "alphas that equal D3DRS_ALPHAREF", (const IrValue[]){low, high}, 2);
    IR_OBSERVE(builder, flush);
    IR(builder, DISCARD, fails);
}

static IrValue read_fog_distance(IrBuilder *builder, FogDistance distance) {
    if (distance == FOG_BY_Z) return sm1_input(builder, FOG_SEMANTIC, 1);
    if (distance == FOG_BY_DEPTH) return ir_system(builder, IR_PIXEL_POSITION, 2);
    return IR(builder, RCP, ir_system(builder, IR_PIXEL_POSITION, 3));
}

static void emit_fog(IrBuilder *builder, const PixelKey *key, IrValue color[4]) {
    IrValue fog[4], factor;
    IR_OBSERVE(builder, stage, "Fog");
    if (key->fog_mode == FOG_FROM_VERTEX) {
        factor = as_unit(builder, sm1_input(builder, FOG_SEMANTIC, 0));
    } else {
        factor = draw_emit_fog_factor(builder, key->fog_mode, PIXEL_WORD(fog),
                                      read_fog_distance(builder, key->fog_distance));
    }
    read_constant_color(builder, PIXEL_WORD(fog_color), fog);
    IR_OBSERVE(builder, reads, "fog factor", &factor, 1);
    IR_OBSERVE(builder, reads, "D3DRS_FOGCOLOR", fog, 3);
    IR_OBSERVE(builder, reads, "colour", color, 3);
    for (uint32_t i = 0; i < 3; i++)
        if (color[i]) color[i] = IR(builder, LERP, fog[i], IR(builder, SAT, color[i]), factor);
    IR_OBSERVE(builder, writes, "colour", color, 3);
}

void draw_emit_pixel_variant(IrBuilder *builder, const Sm1Shader *shader, const void *pixel_key, Sm1Outputs *outputs) {
    const PixelKey *key = pixel_key;
    SamplerKinds samplers = {key->samplers, PIXEL_WORD(half_texels)};
    if (shader) draw_emit_shader(builder, shader, &key->flow, &samplers, key->projections, outputs);
    IrValue *color = sm1_output(outputs, IR_SEMANTIC(IR_TARGET, 0));
    if (!shader) emit_stages(builder, key, &samplers, color);

    if (key->alpha_test && color[ALPHA])
        emit_alpha_test(builder, key->alpha_test,
                        key->tests_float_alpha ? color[ALPHA] : IR(builder, SAT, color[ALPHA]));
    if (key->fog_mode) emit_fog(builder, key, color);
}
