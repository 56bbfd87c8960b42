/* Describes, for a capture, the states that a RenderState does not show: those that become a variant's key and
 * constants. Only the states that have an effect on the draw are listed. */
#include "d3d9/draw/internal.h"
#include "format/api_names.h"
#include <stdio.h>

typedef struct {
    const D3d9State *state;
    Text *text;
    char group[32];
} StateLines;

PRINTF_LIKE(2, 3) static void start_group(StateLines *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines->group, sizeof lines->group, format, arguments);
    va_end(arguments);
}

PRINTF_LIKE(3, 4) static void add_line(const StateLines *lines, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print(lines->text, "%s\t%s\t", lines->group, name);
    text_print_list(lines->text, format, arguments);
    text_add(lines->text, "\n");
    va_end(arguments);
}

static void add_floats(const StateLines *lines, const char *name, const void *floats, size_t count) {
    text_print(lines->text, "%s\t%s\t%s", lines->group, name, count > 1 ? "(" : "");
    for (size_t i = 0; i < count; i++) {
        char digits[32];
        float value;
        memcpy(&value, (const char *)floats + i * sizeof value, sizeof value);
        snprintf(digits, sizeof digits, "%g", (double)value);
        char *comma = strchr(digits, ','); /* The program's locale may write the decimal point as a comma. */
        if (comma) *comma = '.';
        text_print(lines->text, i ? ", %s" : "%s", digits);
    }
    text_add(lines->text, count > 1 ? ")\n" : "\n");
}

/* These take a render state's constant. */
#define ADD_FLAG(lines, name) add_line(lines, #name, "%s", (lines)->state->render[name] ? "TRUE" : "FALSE")
#define ADD_FLOAT(lines, name) add_floats(lines, #name, &(lines)->state->render[name], 1)
#define ADD_COLOR(lines, name) add_line(lines, #name, "0x%08x", (unsigned)(lines)->state->render[name])
#define ADD_ENUM(lines, name, names) add_enum(lines, #name, names, COUNT_OF(names), (lines)->state->render[name])
/* This takes a member of a light or a material. */
#define ADD_MEMBER(lines, owner, member) add_floats(lines, #member, &(owner)->member, sizeof((owner)->member) / 4)

static void add_enum(const StateLines *lines, const char *name, const char *const *names, size_t count, DWORD value) {
    if (value < count && names[value])
        add_line(lines, name, "%s", names[value]);
    else
        add_line(lines, name, "%u", (unsigned)value);
}

static void add_matrix(const StateLines *lines, const char *name, uint32_t transform) {
    for (uint32_t row = 0; row < 4; row++) {
        char row_name[64];
        snprintf(row_name, sizeof row_name, "%s, row %u", name, row + 1);
        add_floats(lines, row_name, lines->state->transforms[transform].m[row], 4);
    }
}

static void describe_transforms(StateLines *lines, const FixedVertexKey *key) {
    enum { MOST_INDEXED_MATRICES = 9 };
    static const char *const blends[] = {"D3DVBF_DISABLE",
                                         "D3DVBF_1WEIGHTS",
                                         "D3DVBF_2WEIGHTS",
                                         "D3DVBF_3WEIGHTS",
                                         [D3DVBF_TWEENING] = "D3DVBF_TWEENING",
                                         "D3DVBF_0WEIGHTS"};
    start_group(lines, "Transforms");
    for (uint32_t i = 0; i < (key->indexed ? MOST_INDEXED_MATRICES : MAX(key->blended_matrices, 1u)); i++) {
        char name[32];
        snprintf(name, sizeof name, i ? "D3DTS_WORLDMATRIX(%u)" : "D3DTS_WORLD", i);
        add_matrix(lines, name, D3DTS_WORLDMATRIX(i));
    }
    add_matrix(lines, "D3DTS_VIEW", D3DTS_VIEW);
    add_matrix(lines, "D3DTS_PROJECTION", D3DTS_PROJECTION);

    if (key->blended_matrices || key->tweens) ADD_ENUM(lines, D3DRS_VERTEXBLEND, blends);
    if (key->blended_matrices) ADD_FLAG(lines, D3DRS_INDEXEDVERTEXBLENDENABLE);
    if (key->tweens) ADD_FLOAT(lines, D3DRS_TWEENFACTOR);
    if (!key->scales_points) return;
    ADD_FLAG(lines, D3DRS_POINTSCALEENABLE);
    ADD_FLOAT(lines, D3DRS_POINTSCALE_A);
    ADD_FLOAT(lines, D3DRS_POINTSCALE_B);
    ADD_FLOAT(lines, D3DRS_POINTSCALE_C);
}

static void describe_light(StateLines *lines, const D3DLIGHT9 *light, DWORD index) {
    static const char *const types[] = {NULL, "D3DLIGHT_POINT", "D3DLIGHT_SPOT", "D3DLIGHT_DIRECTIONAL"};
    start_group(lines, "Light %u", (unsigned)index);
    add_enum(lines, "Type", types, COUNT_OF(types), light->Type);
    ADD_MEMBER(lines, light, Diffuse);
    ADD_MEMBER(lines, light, Specular);
    ADD_MEMBER(lines, light, Ambient);
    if (light->Type != D3DLIGHT_POINT) ADD_MEMBER(lines, light, Direction);
    if (light->Type == D3DLIGHT_DIRECTIONAL) return;

    ADD_MEMBER(lines, light, Position);
    ADD_MEMBER(lines, light, Range);
    ADD_MEMBER(lines, light, Attenuation0);
    ADD_MEMBER(lines, light, Attenuation1);
    ADD_MEMBER(lines, light, Attenuation2);
    if (light->Type != D3DLIGHT_SPOT) return;
    ADD_MEMBER(lines, light, Falloff);
    ADD_MEMBER(lines, light, Theta);
    ADD_MEMBER(lines, light, Phi);
}

static void describe_lighting(StateLines *lines, const FixedVertexKey *key) {
    static const char *const sources[] = {"D3DMCS_MATERIAL", "D3DMCS_COLOR1", "D3DMCS_COLOR2"};
    const D3d9State *state = lines->state;
    start_group(lines, "Lighting");
    ADD_FLAG(lines, D3DRS_LIGHTING);
    if (!key->lighting.enabled) return;

    ADD_COLOR(lines, D3DRS_AMBIENT);
    ADD_FLAG(lines, D3DRS_NORMALIZENORMALS);
    ADD_FLAG(lines, D3DRS_SPECULARENABLE);
    ADD_FLAG(lines, D3DRS_LOCALVIEWER);
    ADD_FLAG(lines, D3DRS_COLORVERTEX);
    if (state->render[D3DRS_COLORVERTEX] && (key->has_diffuse || key->has_specular)) {
        ADD_ENUM(lines, D3DRS_DIFFUSEMATERIALSOURCE, sources);
        ADD_ENUM(lines, D3DRS_AMBIENTMATERIALSOURCE, sources);
        ADD_ENUM(lines, D3DRS_SPECULARMATERIALSOURCE, sources);
        ADD_ENUM(lines, D3DRS_EMISSIVEMATERIALSOURCE, sources);
    }

    start_group(lines, "Material");
    ADD_MEMBER(lines, &state->material, Diffuse);
    ADD_MEMBER(lines, &state->material, Ambient);
    ADD_MEMBER(lines, &state->material, Specular);
    ADD_MEMBER(lines, &state->material, Emissive);
    ADD_MEMBER(lines, &state->material, Power);
    for (uint32_t i = 0; i < state->active_light_count; i++)
        describe_light(lines, &state->active_lights[i], state->active_light_indices[i]);
}

static void describe_clip_planes(StateLines *lines, uint32_t planes) {
    start_group(lines, "Clip planes");
    FOR_EACH_BIT (index, planes) {
        char name[16];
        snprintf(name, sizeof name, "Plane %u", index);
        add_floats(lines, name, lines->state->clip_planes[index], 4);
    }
}

/* Lists the states that differ from their defaults. An edited pixel shader relies on that: see replay/edit/link.c. */
static void describe_interpolation(StateLines *lines) {
    const DWORD *render = lines->state->render;
    start_group(lines, STATE_INTERPOLATION_GROUP);
    if (render[D3DRS_SHADEMODE] == D3DSHADE_FLAT) add_line(lines, "D3DRS_SHADEMODE", "D3DSHADE_FLAT");
    if (render[D3DRS_POINTSPRITEENABLE]) ADD_FLAG(lines, D3DRS_POINTSPRITEENABLE);
    for (uint32_t i = 0; i < 16; i++) {
        DWORD wrap = render[i < 8 ? D3DRS_WRAP0 + i : D3DRS_WRAP8 + i - 8];
        if (wrap) text_print(lines->text, "%s\tD3DRS_WRAP%u\t0x%x\n", lines->group, i, (unsigned)wrap);
    }
}

static void describe_operation(const StateLines *lines, const DWORD *states, bool is_alpha) {
    static const D3DTEXTURESTAGESTATETYPE arguments[2][STAGE_ARG_COUNT] = {
        {D3DTSS_COLORARG0, D3DTSS_COLORARG1, D3DTSS_COLORARG2}, {D3DTSS_ALPHAARG0, D3DTSS_ALPHAARG1, D3DTSS_ALPHAARG2}};
    DWORD op = states[is_alpha ? D3DTSS_ALPHAOP : D3DTSS_COLOROP];
    add_line(lines, is_alpha ? "D3DTSS_ALPHAOP" : "D3DTSS_COLOROP", "%s", api_name_of_d3d9_texture_op(op).text);
    FOR_EACH_BIT (i, op == D3DTOP_DISABLE ? 0 : draw_arguments_of(op)) {
        DWORD argument = states[arguments[is_alpha][i]];
        text_print(lines->text, "%s\tD3DTSS_%sARG%u\t%s\n", lines->group, is_alpha ? "ALPHA" : "COLOR", i,
                   api_name_of_d3d9_texture_argument(argument).text);
        if ((argument & D3DTA_SELECTMASK) == D3DTA_CONSTANT)
            add_line(lines, "D3DTSS_CONSTANT", "0x%08x", (unsigned)states[D3DTSS_CONSTANT]);
        if ((argument & D3DTA_SELECTMASK) == D3DTA_TFACTOR) ADD_COLOR(lines, D3DRS_TEXTUREFACTOR);
    }
    if (op == D3DTOP_BLENDFACTORALPHA) ADD_COLOR(lines, D3DRS_TEXTUREFACTOR);
}

static void describe_coordinates(const StateLines *lines, const D3d9DrawPath *draw, uint32_t stage) {
    static const char *const generations[] = {"", "D3DTSS_TCI_CAMERASPACENORMAL | ",
                                              "D3DTSS_TCI_CAMERASPACEPOSITION | ",
                                              "D3DTSS_TCI_CAMERASPACEREFLECTIONVECTOR | ", "D3DTSS_TCI_SPHEREMAP | "};
    const DWORD *states = lines->state->stages[stage];
    DWORD flags = states[D3DTSS_TEXTURETRANSFORMFLAGS], count = flags & ~D3DTTFF_PROJECTED;
    if (flags)
        add_line(lines, "D3DTSS_TEXTURETRANSFORMFLAGS", count ? "%sD3DTTFF_COUNT%u" : "%sD3DTTFF_DISABLE",
                 flags & D3DTTFF_PROJECTED ? "D3DTTFF_PROJECTED | " : "", (unsigned)count);
    if (draw->vertex_shader) return;

    const CoordinateKey *key = &draw->vertex_key.fixed.coordinates[stage];
    add_line(lines, "D3DTSS_TEXCOORDINDEX", "%s%u", generations[key->generation],
             (unsigned)states[D3DTSS_TEXCOORDINDEX] & 0xffff);
    char name[32];
    snprintf(name, sizeof name, "D3DTS_TEXTURE%u", stage);
    if (key->transformed) add_matrix(lines, name, D3DTS_TEXTURE0 + stage);
}

static bool has_bump_mapping(const D3d9Shader *shader, const DWORD *states, uint32_t stage) {
    if (!shader)
        return states[D3DTSS_COLOROP] == D3DTOP_BUMPENVMAP || states[D3DTSS_COLOROP] == D3DTOP_BUMPENVMAPLUMINANCE;
    for (size_t i = 0; shader->code.profile.version < SM1_2_0 && i < shader->code.code.count; i++) {
        const Sm1Instruction *at = &shader->code.code.items[i];
        bool is_bump = at->opcode == D3DSIO_TEXBEM || at->opcode == D3DSIO_TEXBEML || at->opcode == D3DSIO_BEM;
        if (is_bump && at->destination.reg.index == stage) return true;
    }
    return false;
}

/* Describes the stages that run. The first that does not is listed too, since its operation or its lack of a texture
 * is the reason. */
static void describe_stages(StateLines *lines, const D3d9DrawPath *draw) {
    const D3d9Shader *shader = lines->state->pixel_shader;
    const PixelKey *key = &draw->pixel_key;
    for (uint32_t stage = 0; stage < STATE_STAGES && (shader || stage <= key->stage_count); stage++) {
        const DWORD *states = lines->state->stages[stage];
        start_group(lines, "Texture stage %u", stage);
        if (!shader) describe_operation(lines, states, false);
        if (!shader && stage == key->stage_count) {
            if (states[D3DTSS_COLOROP] != D3DTOP_DISABLE) add_line(lines, "Texture", "None, which disables the stage");
            break;
        }

        if (!shader) describe_operation(lines, states, true);
        if (!shader && key->stages[stage].writes_temporary) add_line(lines, "D3DTSS_RESULTARG", "D3DTA_TEMP");
        if (key->samplers[stage] && (!draw->vertex_shader || key->projections[stage]))
            describe_coordinates(lines, draw, stage);
        if (!has_bump_mapping(shader, states, stage)) continue;
        add_floats(lines, "D3DTSS_BUMPENVMAT00 to 11", &states[D3DTSS_BUMPENVMAT00], 4);
        add_floats(lines, "D3DTSS_BUMPENVLSCALE", &states[D3DTSS_BUMPENVLSCALE], 1);
        add_floats(lines, "D3DTSS_BUMPENVLOFFSET", &states[D3DTSS_BUMPENVLOFFSET], 1);
    }

    start_group(lines, "Specular");
    if (key->adds_specular) ADD_FLAG(lines, D3DRS_SPECULARENABLE);
}

static void describe_fog(StateLines *lines, const D3d9DrawPath *draw) {
    static const char *const modes[] = {"D3DFOG_NONE", "D3DFOG_EXP", "D3DFOG_EXP2", "D3DFOG_LINEAR"};
    uint32_t mode = draw->pixel_key.fog_mode;
    start_group(lines, "Fog");
    ADD_FLAG(lines, D3DRS_FOGENABLE);
    if (!mode) return;

    ADD_COLOR(lines, D3DRS_FOGCOLOR);
    ADD_ENUM(lines, D3DRS_FOGTABLEMODE, modes);
    if (mode == FOG_FROM_VERTEX && !draw->vertex_shader) {
        mode = draw->vertex_key.fixed.fog_mode;
        ADD_ENUM(lines, D3DRS_FOGVERTEXMODE, modes);
        ADD_FLAG(lines, D3DRS_RANGEFOGENABLE);
    }
    if (mode == D3DFOG_EXP || mode == D3DFOG_EXP2) ADD_FLOAT(lines, D3DRS_FOGDENSITY);
    if (mode != D3DFOG_LINEAR) return;
    ADD_FLOAT(lines, D3DRS_FOGSTART);
    ADD_FLOAT(lines, D3DRS_FOGEND);
}

static void describe_alpha_test(StateLines *lines) {
    const DWORD *render = lines->state->render;
    start_group(lines, "Alpha test");
    ADD_FLAG(lines, D3DRS_ALPHATESTENABLE);
    if (!render[D3DRS_ALPHATESTENABLE]) return;
    add_line(lines, "D3DRS_ALPHAFUNC", "%s", api_name_of_d3d9_comparison(render[D3DRS_ALPHAFUNC]).text);
    add_line(lines, "D3DRS_ALPHAREF", "%u", (uint8_t)render[D3DRS_ALPHAREF]);
}

void draw_describe_state(void *device, Text *text) {
    const D3d9Device *owner = device;
    const D3d9DrawPath *draw = owner->draw;
    StateLines lines = {.state = &owner->state, .text = text};
    if (!draw->vertex_shader && !draw->vertex_key.fixed.pretransformed) {
        describe_transforms(&lines, &draw->vertex_key.fixed);
        describe_lighting(&lines, &draw->vertex_key.fixed);
    }
    describe_clip_planes(&lines, draw->vertex_key.clip_planes);
    describe_interpolation(&lines);
    describe_stages(&lines, draw);
    describe_alpha_test(&lines);
    describe_fog(&lines, draw);

    start_group(&lines, "Depth bias");
    if (owner->is_direct3d8 && owner->state.direct3d8[STATE8_Z_BIAS])
        add_line(&lines, "D3DRS_ZBIAS", "%u", (unsigned)owner->state.direct3d8[STATE8_Z_BIAS]);
}
