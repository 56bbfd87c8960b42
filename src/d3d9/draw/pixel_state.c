/* Builds the pixel stage's variant key and constants from the device's state. */
#include "d3d9/draw/internal.h"

uint32_t draw_arguments_of(uint32_t op) {
    switch (op) {
    case D3DTOP_SELECTARG1:
    case D3DTOP_PREMODULATE: return 1 << STAGE_ARG1;
    case D3DTOP_SELECTARG2: return 1 << STAGE_ARG2;
    case D3DTOP_BUMPENVMAP:
    case D3DTOP_BUMPENVMAPLUMINANCE: return 0;
    case D3DTOP_MULTIPLYADD:
    case D3DTOP_LERP: return 1 << STAGE_ARG0 | 1 << STAGE_ARG1 | 1 << STAGE_ARG2;
    default: return 1 << STAGE_ARG1 | 1 << STAGE_ARG2;
    }
}

/* Builds the key for a colour or alpha operation, and sets `*samples` if it needs the texture. An operation that reads
 * D3DTA_TEXTURE with no texture bound becomes `untextured`. */
static CombinerKey make_combiner(DWORD op, const DWORD arguments[STAGE_ARG_COUNT], bool has_texture,
                                 CombinerKey untextured, bool *samples) {
    CombinerKey key = {.op = valid_or(op, D3DTOP_LERP, D3DTOP_DISABLE)};
    if (key.op == D3DTOP_DISABLE) return (CombinerKey){0};

    bool names_texture = false;
    FOR_EACH_BIT (i, draw_arguments_of(key.op)) {
        key.arguments[i] = arguments[i] & (D3DTA_SELECTMASK | D3DTA_COMPLEMENT | D3DTA_ALPHAREPLICATE);
        names_texture |= (arguments[i] & D3DTA_SELECTMASK) == D3DTA_TEXTURE;
    }

    if (names_texture && !has_texture) return untextured;
    *samples |= names_texture || key.op == D3DTOP_BLENDTEXTUREALPHA || key.op == D3DTOP_BLENDTEXTUREALPHAPM ||
                !draw_arguments_of(key.op);
    return key;
}

/* Fills in the keys of the enabled texture stages. Returns a bit for each stage whose texture is sampled. A stage whose
 * colour needs a texture and has none is disabled, and so are those after it. */
static uint32_t make_stage_keys(const D3d9DrawPath *draw, PixelKey *key) {
    const CombinerKey disabled = {0}, passes_current = {D3DTOP_SELECTARG1, {[STAGE_ARG1] = D3DTA_CURRENT}};
    uint32_t sampled = 0;
    bool premodulated = false;
    for (uint32_t index = 0; index < STATE_STAGES; index++, key->stage_count++) {
        const DWORD *states = draw->device->state.stages[index];
        const DWORD colors[] = {states[D3DTSS_COLORARG0], states[D3DTSS_COLORARG1], states[D3DTSS_COLORARG2]};
        const DWORD alphas[] = {states[D3DTSS_ALPHAARG0], states[D3DTSS_ALPHAARG1], states[D3DTSS_ALPHAARG2]};
        StageKey *stage = &key->stages[index];
        bool has_texture = draw->sampler_kinds[index], samples = premodulated;

        stage->color = make_combiner(states[D3DTSS_COLOROP], colors, has_texture, disabled, &samples);
        if (!stage->color.op) break;
        if (stage->color.op != D3DTOP_DOTPRODUCT3)
            stage->alpha = make_combiner(states[D3DTSS_ALPHAOP], alphas, has_texture, passes_current, &samples);

        stage->writes_temporary = states[D3DTSS_RESULTARG] == D3DTA_TEMP;
        if (!index && stage->writes_temporary && !stage->alpha.op) stage->alpha = passes_current;
        premodulated = stage->color.op == D3DTOP_PREMODULATE || stage->alpha.op == D3DTOP_PREMODULATE;
        sampled |= (uint32_t)samples << index;
    }

    /* The last stage's result is the pixel's colour, whatever its D3DTSS_RESULTARG says. */
    if (key->stage_count) key->stages[key->stage_count - 1].writes_temporary = false;
    return sampled;
}

/* Returns the index of the component that a stage's texture coordinates are divided by, or 0 for no projection. That is
 * w, where fixed function moves the divisor and a vertex shader must put it. Pre-transformed vertices use the last
 * component that D3DTTFF_COUNTn names. */
static uint8_t projection_of(const D3d9State *state, uint32_t stage) {
    DWORD flags = state->stages[stage][D3DTSS_TEXTURETRANSFORMFLAGS], count = flags & ~D3DTTFF_PROJECTED;
    if (!(flags & D3DTTFF_PROJECTED)) return 0;
    return state->declaration->pretransformed && (count == D3DTTFF_COUNT2 || count == D3DTTFF_COUNT3) ? count - 1 : 3;
}

static uint8_t alpha_test_of(const D3d9State *state, bool is_float) {
    if (!state->render[D3DRS_ALPHATESTENABLE] || draw_alpha_becomes_coverage(state)) return 0;
    uint8_t test = valid_or(state->render[D3DRS_ALPHAFUNC], D3DCMP_GREATEREQUAL, 0),
            reference = state->render[D3DRS_ALPHAREF];
    bool always_passes =
        (test == D3DCMP_GREATEREQUAL && reference == 0) || (test == D3DCMP_LESSEQUAL && reference == UINT8_MAX);
    return always_passes && !is_float ? 0 : test;
}

/* Fills in the key's fog mode and distance. Table fog is based on w, or on z if the projection matrix leaves w at 1. As
 * on NVIDIA's drivers, z is taken before the perspective divide, so that fog works for programs that project in a
 * shader and never set the matrix. */
static void make_fog_key(const D3d9State *state, PixelKey *key) {
    const D3DMATRIX *projection = &state->transforms[D3DTS_PROJECTION];
    key->fog_mode = valid_or(state->render[D3DRS_FOGTABLEMODE], D3DFOG_LINEAR, FOG_FROM_VERTEX);
    if (key->fog_mode == FOG_FROM_VERTEX) return;
    bool changes_w =
        projection->m[0][3] != 0 || projection->m[1][3] != 0 || projection->m[2][3] != 0 || projection->m[3][3] != 1;
    key->fog_distance = changes_w ? FOG_BY_W : state->declaration->pretransformed ? FOG_BY_DEPTH : FOG_BY_Z;
}

static HRESULT update_variant(D3d9DrawPath *draw, uint64_t *dirty) {
    const D3d9State *state = &draw->device->state;
    D3d9Shader *shader = state->pixel_shader;
    uint32_t version = shader ? shader->code.profile.version : 0;

    PixelKey key;
    memset(&key, 0, sizeof key);
    if (shader) draw_make_flow_key(&shader->use, state->pixel_integers, state->pixel_booleans, &key.flow);
    FOR_EACH_BIT (sampler, shader ? shader->use.samplers : make_stage_keys(draw, &key)) {
        key.samplers[sampler] = draw->sampler_kinds[sampler];
        if (version < SM1_1_4) key.projections[sampler] = projection_of(state, sampler);
    }

    if (state->render[D3DRS_FOGENABLE] && version < SM1_3_0) make_fog_key(state, &key);
    key.adds_specular = !shader && state->render[D3DRS_SPECULARENABLE];
    bool is_float = format_info(state->colors[0]->format->format)->channels[0].type == CHANNEL_FLOAT;
    key.alpha_test = alpha_test_of(state, is_float);
    key.tests_float_alpha = key.alpha_test && is_float;

    if (!(*dirty & DIRTY_PIXEL_SHADER) && draw->variants[IR_PIXEL] && !memcmp(&key, &draw->pixel_key, sizeof key))
        return D3D_OK;

    memcpy(&draw->pixel_key, &key, sizeof key);
    Cache *cache = shader ? &shader->variants : &draw->fixed_variants[IR_PIXEL];
    draw->variants[IR_PIXEL] = draw_find_variant(draw->device, cache, IR_PIXEL, shader, &key, sizeof key);
    *dirty |= DIRTY_PIXEL_VARIANT;
    return draw->variants[IR_PIXEL] ? D3D_OK : E_OUTOFMEMORY;
}

static void update_values(const D3d9State *state, PixelConstants *constants) {
    unpack_color(state->render[D3DRS_TEXTUREFACTOR], constants->texture_factor);
    unpack_color(state->render[D3DRS_FOGCOLOR], constants->fog_color);
    draw_update_fog(state, state->render[D3DRS_FOGTABLEMODE], &constants->fog);
    float reference = (float)(state->render[D3DRS_ALPHAREF] & 0xff);
    constants->alpha_low = (reference - 0.5f) / 255;
    constants->alpha_high = (reference + 0.5f) / 255;
}

static void update_stage_values(D3d9DrawPath *draw) {
    for (uint32_t stage = 0; stage < STATE_STAGES; stage++) {
        const DWORD *states = draw->device->state.stages[stage];
        Sm1Bump *bump = &draw->bumps[stage];
        unpack_color(states[D3DTSS_CONSTANT], draw->pixel_constants.stage_colors[stage]);
        memcpy(bump->matrix, &states[D3DTSS_BUMPENVMAT00], sizeof bump->matrix);
        bump->luminance_scale = float_of_bits(states[D3DTSS_BUMPENVLSCALE]);
        bump->luminance_offset = float_of_bits(states[D3DTSS_BUMPENVLOFFSET]);
    }
}

HRESULT draw_update_pixel_stage(D3d9DrawPath *draw, uint64_t *dirty) {
    const uint64_t keyed = DIRTY_PIXEL_KEY | DIRTY_PIXEL_SHADER | DIRTY_PIXEL_INTEGERS | DIRTY_PIXEL_BOOLEANS |
                           DIRTY_DECLARATION | DIRTY_PROJECTION | DIRTY_TARGETS;
    if (*dirty & DIRTY_PIXEL_VALUES) update_values(&draw->device->state, &draw->pixel_constants);
    if (*dirty & DIRTY_STAGE_VALUES) update_stage_values(draw);
    if (*dirty & (DIRTY_PIXEL_VALUES | DIRTY_STAGE_VALUES | DIRTY_PIXEL_FLOATS))
        draw->render.dirty |= RENDER_DIRTY_CONSTANTS << IR_PIXEL;
    return *dirty & keyed ? update_variant(draw, dirty) : D3D_OK;
}
