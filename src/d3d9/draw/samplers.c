/* Translates textures and sampler states for the renderer, and emits the IR that samples each kind of texture. */
#include "d3d9/draw/internal.h"
#include "format/d3d9.h"

/* Setting D3DSAMP_MIPMAPLODBIAS to these values turns AMD's Fetch4 extension on and off. */
#define GATHER_ON MAKEFOURCC('G', 'E', 'T', '4')
#define GATHER_OFF MAKEFOURCC('G', 'E', 'T', '1')
enum { MAX_ANISOTROPY = 16, MAX_LOD_BIAS = 16, DISPLACEMENT_SAMPLER = STATE_PIXEL_SAMPLERS };

static bool can_gather(const D3d9FormatTraits *format) {
    if (format->traits & TRAIT_PALETTIZED) return false;
    switch (format->format) {
    case FORMAT_L8_UNORM:
    case FORMAT_L16_UNORM:
    case FORMAT_R16_FLOAT:
    case FORMAT_R32_FLOAT:
    case FORMAT_A8_UNORM: return true;
    default: return (format->traits & (TRAIT_DEPTH | TRAIT_SHADOW)) == TRAIT_DEPTH;
    }
}

static uint8_t kind_of(const D3d9Texture *texture, const DWORD *states) {
    if (!texture || !texture->image) return 0;
    D3DRESOURCETYPE type = texture->resource.type;
    const D3d9FormatTraits *format = texture->format;
    uint8_t kind = type == D3DRTYPE_CUBETEXTURE     ? SAMPLER_CUBE
                   : type == D3DRTYPE_VOLUMETEXTURE ? SAMPLER_VOLUME
                                                    : SAMPLER_2D;

    bool is_2d = kind == SAMPLER_2D;
    if (is_2d && states[D3DSAMP_MIPMAPLODBIAS] == GATHER_ON && can_gather(format))
        return kind | (format->format == FORMAT_A8_UNORM ? SAMPLER_GATHERS_ALPHA : SAMPLER_GATHERS_RED);
    if (is_2d && format->traits & TRAIT_SHADOW) return kind | SAMPLER_SHADOW;
    if (format->name == D3DFMT_CxV8U8) return kind | SAMPLER_DERIVES_BLUE;
    if (format->traits & TRAIT_DEPTH) kind |= format->name == D3DFMT_INTZ ? SAMPLER_DEPTH_IN_ALL : SAMPLER_DEPTH_IN_RED;
    return kind;
}

/* Games set the bias to integers, to NaN and to Fetch4's commands. */
static float lod_bias_of(DWORD bits) {
    float bias = float_of_bits(bits);
    return bits == GATHER_ON || bits == GATHER_OFF || __builtin_isnan(bias) ? 0
                                                                            : CLAMP(bias, -MAX_LOD_BIAS, MAX_LOD_BIAS);
}

static RenderSampler translate_sampler(const DWORD *states, uint32_t first_level) {
    DWORD finest = states[D3DSAMP_MAXMIPLEVEL];
    RenderSampler sampler = {
        .linear_minify = states[D3DSAMP_MINFILTER] >= D3DTEXF_LINEAR,
        .linear_magnify = states[D3DSAMP_MAGFILTER] >= D3DTEXF_LINEAR,
        .mip_filter = MIN(states[D3DSAMP_MIPFILTER], (DWORD)RENDER_MIP_LINEAR),
        .compare = RENDER_LESS_EQUAL,
        .lod_bias = lod_bias_of(states[D3DSAMP_MIPMAPLODBIAS]),
    };

    if (states[D3DSAMP_MINFILTER] == D3DTEXF_ANISOTROPIC)
        sampler.anisotropy = MIN(states[D3DSAMP_MAXANISOTROPY], (DWORD)MAX_ANISOTROPY);
    if (sampler.mip_filter && finest > first_level)
        sampler.min_lod = (float)MIN(finest - first_level, (DWORD)RENDER_MAX_LEVELS);

    bool has_border = false;
    for (uint32_t axis = 0; axis < 3; axis++) {
        sampler.address[axis] = valid_or(states[D3DSAMP_ADDRESSU + axis], RENDER_MIRROR_ONCE, RENDER_WRAP);
        has_border |= sampler.address[axis] == RENDER_BORDER;
    }
    if (has_border) unpack_color(states[D3DSAMP_BORDERCOLOR], sampler.border);
    return sampler;
}

static void update_half_texel(D3d9DrawPath *draw, IrStage stage, uint32_t slot, const D3d9Texture *texture) {
    float *half =
        stage == IR_PIXEL ? draw->pixel_constants.half_texels[slot] : draw->vertex_constants.half_texels[slot];
    const D3d9Surface *level = &texture->surfaces[texture->lod];
    half[0] = 0.5f / (float)level->width;
    half[1] = 0.5f / (float)level->height;
    draw->render.dirty |= RENDER_DIRTY_CONSTANTS << stage;
}

void draw_update_samplers(D3d9DrawPath *draw, uint64_t *dirty) {
    D3d9State *state = &draw->device->state;
    uint32_t changed =
        (state->dirty_textures | state->dirty_samplers) & low_bits(STATE_SAMPLERS) & ~(1u << DISPLACEMENT_SAMPLER);
    FOR_EACH_BIT (index, changed) {
        IrStage stage = index < STATE_PIXEL_SAMPLERS ? IR_PIXEL : IR_VERTEX;
        uint32_t slot = stage == IR_PIXEL ? index : index - STATE_FIRST_VERTEX_SAMPLER;
        const D3d9Texture *texture = state->textures[index];
        const DWORD *states = state->samplers[index];
        RenderBindings *bindings = &draw->render.bindings[stage];

        RenderView bound = {.absent_is_one = true};
        if (texture) {
            bound.image = texture->image;
            bound.first_level = texture->lod;
            bound.srgb = states[D3DSAMP_SRGBTEXTURE] & 1 && texture->format->traits & TRAIT_SRGB;
        }

        bool sampler_changed = state->dirty_samplers >> index & 1;
        if (sampler_changed || bound.first_level != bindings->textures[slot].first_level)
            bindings->samplers[slot] = translate_sampler(states, bound.first_level);
        bindings->textures[slot] = bound;
        draw->render.dirty |= RENDER_DIRTY_TEXTURES << stage;

        uint8_t kind =
            sampler_changed || *dirty & DIRTY_TEXTURE_KINDS ? kind_of(texture, states) : draw->sampler_kinds[index];
        if (kind != draw->sampler_kinds[index]) *dirty |= stage == IR_PIXEL ? DIRTY_PIXEL_KEY : DIRTY_VERTEX_KEY;
        draw->sampler_kinds[index] = kind;
        if (kind & SAMPLER_GATHERS) update_half_texel(draw, stage, slot, texture);
    }
    state->dirty_textures = state->dirty_samplers = 0;
}

/* Emits a texture sample. If a shader declares one type of sampler and a texture of another type is bound, the
 * texture's type applies, as on most drivers. */
void draw_emit_sample(const void *samplers, IrBuilder *builder, const IrSample *sample, IrValue result[4]) {
    static const IrDimension dimensions[] = {
        [SAMPLER_2D] = IR_TEXTURE_2D, [SAMPLER_VOLUME] = IR_TEXTURE_3D, [SAMPLER_CUBE] = IR_TEXTURE_CUBE};

    /* Swizzles of the sampled texel: as it is, depth in all components, and a gather in Fetch4's order. */
    static const uint8_t orders[3][4] = {{0, 1, 2, 3}, {0, 0, 0, 0}, {2, 0, 1, 3}};
    const SamplerKinds *known = samplers;
    uint32_t kind = known->kinds[sample->sampler];
    for (uint32_t i = 0; i < 4; i++) result[i] = ir_float(builder, i == 3 ? 1 : 0);
    if (!kind) return;

    IrSample actual = *sample;
    actual.dimension = dimensions[kind & SAMPLER_SHAPE];
    if (kind & SAMPLER_SHADOW) actual.reference = IR(builder, SAT, actual.coordinate[2]);
    if (actual.dimension == IR_TEXTURE_2D) actual.coordinate[2] = actual.ddx[2] = actual.ddy[2] = 0;
    if (kind & SAMPLER_GATHERS) {
        /* In Fetch4, the texel that contains the coordinates is the upper left of the four. So shift by half a
         * texel. */
        actual = (IrSample){.texture = sample->texture,
                            .sampler = sample->sampler,
                            .mode = kind & SAMPLER_GATHERS_RED ? IR_SAMPLE_GATHER : IR_SAMPLE_GATHER_ALPHA,
                            .dimension = IR_TEXTURE_2D};
        for (uint32_t i = 0; i < 2; i++)
            actual.coordinate[i] = IR(builder, ADD, sample->coordinate[i],
                                      own_constant(builder, known->half_texel_word + 2 * sample->sampler + i));
    }

    IrValue texel[4];
    ir_sample(builder, &actual, texel);
    const uint8_t *order = orders[kind & SAMPLER_GATHERS ? 2 : kind & SAMPLER_DEPTH_IN_ALL ? 1 : 0];
    for (uint32_t i = 0; i < (kind & SAMPLER_DEPTH_IN_RED ? 1 : 4); i++) result[i] = texel[order[i]];
    if (kind & SAMPLER_DERIVES_BLUE)
        result[2] = IR(builder, SQRT,
                       IR(builder, SAT, IR(builder, SUB, ir_float(builder, 1), ir_dot(builder, texel, texel, 2))));
}
