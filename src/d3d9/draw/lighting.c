/* Fixed-function lighting: the part of the variant key that describes it, the lights' constants, and the IR that
 * applies them. */
#include "d3d9/draw/internal.h"
#include <assert.h>

#define LIGHTING_WORD(member) WORD_OF(VertexConstants, lighting.member)
#define LIGHT_WORD(member) WORD_OF(LightConstants, member)

static const D3DLIGHTTYPE light_order[] = {D3DLIGHT_DIRECTIONAL, D3DLIGHT_POINT, D3DLIGHT_SPOT};

static bool is_black(D3DCOLORVALUE color) { return color.r == 0 && color.g == 0 && color.b == 0; }

/* Returns where a material colour comes from, as a D3DMCS_ value. The result is D3DMCS_MATERIAL if the vertices lack
 * the colour that the render state asks for. */
static uint8_t color_source(const D3d9State *state, D3DRENDERSTATETYPE which) {
    uint8_t source = state->render[D3DRS_COLORVERTEX] ? valid_or(state->render[which], D3DMCS_COLOR2, 0) : 0;
    return source && state->declaration->usages[D3DDECLUSAGE_COLOR] >> (source - D3DMCS_COLOR1) & 1 ? source
                                                                                                    : D3DMCS_MATERIAL;
}

void draw_make_lighting_key(const D3d9State *state, LightingKey *key) {
    key->enabled = true;
    key->diffuse_source = color_source(state, D3DRS_DIFFUSEMATERIALSOURCE);
    key->ambient_source = color_source(state, D3DRS_AMBIENTMATERIALSOURCE);
    key->emissive_source = color_source(state, D3DRS_EMISSIVEMATERIALSOURCE);
    key->lights_specular = state->render[D3DRS_SPECULARENABLE];

    uint8_t specular_source = color_source(state, D3DRS_SPECULARMATERIALSOURCE);
    bool may_have_specular = key->lights_specular && (specular_source || !is_black(state->material.Specular));

    for (const D3DLIGHT9 *light = state->active_lights; light < state->active_lights + state->active_light_count;
         light++) {
        key->directional_count += light->Type == D3DLIGHT_DIRECTIONAL;
        key->point_count += light->Type == D3DLIGHT_POINT;
        key->spot_count += light->Type == D3DLIGHT_SPOT;
        key->has_specular |= may_have_specular && !is_black(light->Specular);
        key->has_local_ambient |= light->Type != D3DLIGHT_DIRECTIONAL && !is_black(light->Ambient);
        key->has_falloff |= light->Type == D3DLIGHT_SPOT && light->Falloff != 1;
    }
    if (key->has_specular) key->specular_source = specular_source;
}

/* Computes a one-argument IR operation exactly as a shader would. libm's results differ between systems. */
static float evaluate(IrOp op, float argument) {
    return float_of_bits(ir_evaluate(op, 0, (const uint32_t[3]){bits_of_float(argument)}));
}

static Float4 color_vector(D3DCOLORVALUE color) { return (Float4){color.r, color.g, color.b, color.a}; }

static void transform_light(const D3DLIGHT9 *light, const Float4 view[4], LightConstants *constants) {
    D3DVECTOR at = light->Position, along = light->Direction;
    Float4 toward = row_times((Float4){-along.x, -along.y, -along.z, 0}, view), squares = toward * toward;
    float square = squares[0] + squares[1] + squares[2];
    *constants = (LightConstants){
        .position = row_times((Float4){at.x, at.y, at.z, 1}, view),
        .toward = square > 0 ? toward * evaluate(IR_RSQ, square) : toward,
        .diffuse = light->Diffuse,
        .specular = light->Specular,
        .ambient = light->Ambient,
        .range = light->Range,
        /* The tiny addition keeps the result finite when all three attenuation factors are 0. */
        .attenuation = {light->Attenuation0 + 0x1p-60f, light->Attenuation1, light->Attenuation2},
        .falloff = light->Falloff,
    };

    if (light->Type != D3DLIGHT_SPOT) return;
    constants->outer_cosine = evaluate(IR_COS, light->Phi / 2);
    float width = evaluate(IR_COS, light->Theta / 2) - constants->outer_cosine;
    constants->cone_scale = 1 / MAX(width, 0x1p-60f);
}

void draw_update_lighting(const D3d9State *state, LightingConstants *constants) {
    Float4 view[4];
    float ambient[4];
    memcpy(view, &state->transforms[D3DTS_VIEW], sizeof view);
    unpack_color(state->render[D3DRS_AMBIENT], ambient);
    memcpy(&constants->ambient, ambient, sizeof ambient);
    assert(state->active_light_count <= COUNT_OF(constants->lights));
    LightConstants *next = constants->lights;
    for (size_t type = 0; type < COUNT_OF(light_order); type++) {
        for (const D3DLIGHT9 *light = state->active_lights; light < state->active_lights + state->active_light_count;
             light++) {
            if (light->Type != light_order[type]) continue;
            transform_light(light, view, next++);
            if (light->Type == D3DLIGHT_DIRECTIONAL) constants->ambient += color_vector(light->Ambient);
        }
    }

    constants->material = state->material;
    constants->unlit =
        constants->ambient * color_vector(state->material.Ambient) + color_vector(state->material.Emissive);
}

/* The sums over all lights, before they are multiplied by the material's colours. */
typedef struct {
    IrValue diffuse[3], specular[3], ambient[3];
} LightSums;

static void read_vector(IrBuilder *builder, uint32_t word, IrValue vector[3]) {
    for (uint32_t i = 0; i < 3; i++) vector[i] = own_constant(builder, word + i);
}

static void add_light(IrBuilder *builder, IrValue sums[3], uint32_t color_word, IrValue strength) {
    for (uint32_t i = 0; i < 3; i++)
        sums[i] = IR(builder, MAD, own_constant(builder, color_word + i), strength, sums[i]);
}

/* Emits pow(base, exponent), or 0 where `gate` is not positive. */
static IrValue power(IrBuilder *builder, IrValue base, IrValue exponent, IrValue gate) {
    IrValue zero = ir_float(builder, 0),
            raised = IR(builder, EXP2, IR(builder, MUL, IR(builder, LOG2, base), exponent));
    return IR(builder, SELECT, IR(builder, LT, zero, gate), raised, zero);
}

/* Emits and returns a point or spot light's attenuation. `toward` receives the unit vector from the vertex to the
 * light. */
static IrValue emit_attenuation(IrBuilder *builder, uint32_t word, const ViewVertex *vertex, IrValue toward[3]) {
    IrValue terms[3];
    read_vector(builder, word + LIGHT_WORD(position), toward);
    read_vector(builder, word + LIGHT_WORD(attenuation), terms);
    for (uint32_t i = 0; i < 3; i++) toward[i] = IR(builder, SUB, toward[i], vertex->position[i]);

    IrValue square = IR(builder, MAX, ir_dot(builder, toward, toward, 3), ir_float(builder, 0x1p-126f));
    IrValue inverse = IR(builder, RSQ, square), distance = IR(builder, MUL, square, inverse);
    for (uint32_t i = 0; i < 3; i++) toward[i] = IR(builder, MUL, toward[i], inverse);

    IrValue strength =
        IR(builder, RCP, IR(builder, MAD, IR(builder, MAD, terms[2], distance, terms[1]), distance, terms[0]));
    IrValue reaches = IR(builder, GE, own_constant(builder, word + LIGHT_WORD(range)), distance);
    return IR(builder, SELECT, reaches, strength, ir_float(builder, 0));
}

static IrValue emit_spot_cone(IrBuilder *builder, const LightingKey *key, uint32_t word, const IrValue toward[3]) {
    IrValue axis[3];
    read_vector(builder, word + LIGHT_WORD(toward), axis);
    IrValue cosine = ir_dot(builder, toward, axis, 3),
            inside = IR(builder, SUB, cosine, own_constant(builder, word + LIGHT_WORD(outer_cosine)));
    IrValue share = IR(builder, SAT, IR(builder, MUL, inside, own_constant(builder, word + LIGHT_WORD(cone_scale))));
    return key->has_falloff ? power(builder, share, own_constant(builder, word + LIGHT_WORD(falloff)), share) : share;
}

/* Starts a light's step. The lights are sorted by type, so the program's own index for one is not known. */
static void observe_light(IrBuilder *builder, const LightingKey *key, uint32_t index, uint32_t word,
                          const ViewVertex *vertex) {
    if (LIKELY(!builder->observer)) return;
    uint32_t first_spot = key->directional_count + key->point_count;
    IrValue color[3];
    read_vector(builder, word + LIGHT_WORD(diffuse), color);
    IR_OBSERVE(builder, stage, "Light %u of %u (%s)", index + 1, first_spot + key->spot_count,
               index < key->directional_count ? "directional"
               : index < first_spot           ? "point"
                                              : "spot");
    IR_OBSERVE(builder, reads, "view normal", vertex->normal, 3);
    IR_OBSERVE(builder, reads, "light's diffuse", color, 3);
}

static void emit_light(IrBuilder *builder, const LightingKey *key, uint32_t index, const ViewVertex *vertex,
                       LightSums *received) {
    uint32_t word = LIGHTING_WORD(lights) + index * (uint32_t)sizeof(LightConstants) / 4;
    IrValue toward[3], strength = ir_float(builder, 1);
    observe_light(builder, key, index, word, vertex);
    if (index < key->directional_count) {
        read_vector(builder, word + LIGHT_WORD(toward), toward);
    } else {
        strength = emit_attenuation(builder, word, vertex, toward);
        if (index >= key->directional_count + key->point_count)
            strength = IR(builder, MUL, strength, emit_spot_cone(builder, key, word, toward));
        if (key->has_local_ambient) add_light(builder, received->ambient, word + LIGHT_WORD(ambient), strength);
    }

    IrValue facing = IR(builder, SAT, ir_dot(builder, vertex->normal, toward, 3)), halfway[3];
    add_light(builder, received->diffuse, word + LIGHT_WORD(diffuse), IR(builder, MUL, facing, strength));
    IR_OBSERVE(builder, writes, "direction to the light", toward, 3);
    IR_OBSERVE(builder, writes, "attenuation", &strength, 1);
    IR_OBSERVE(builder, writes, "N dot L", &facing, 1);
    IR_OBSERVE(builder, writes, "diffuse light so far", received->diffuse, 3);

    if (!key->has_specular) return;
    for (uint32_t i = 0; i < 3; i++) halfway[i] = IR(builder, SUB, toward[i], vertex->from_viewer[i]);
    IrValue along = ir_dot(builder, vertex->normal, halfway, 3);
    IrValue cosine = IR(builder, MUL, along, IR(builder, RSQ, ir_dot(builder, halfway, halfway, 3)));
    IrValue shine =
        power(builder, cosine, own_constant(builder, LIGHTING_WORD(material.Power)), IR(builder, MIN, along, facing));
    add_light(builder, received->specular, word + LIGHT_WORD(specular), IR(builder, MUL, shine, strength));
    IR_OBSERVE(builder, writes, "specular light so far", received->specular, 3);
}

static IrValue material_color(IrBuilder *builder, const ViewVertex *vertex, uint32_t source, uint32_t word,
                              uint32_t component) {
    return source ? vertex->colors[source - D3DMCS_COLOR1][component] : own_constant(builder, word + component);
}

static IrValue emit_ambient_and_emissive(IrBuilder *builder, const LightingKey *key, const ViewVertex *vertex,
                                         IrValue local_ambient, uint32_t i) {
    IrValue ambient = material_color(builder, vertex, key->ambient_source, LIGHTING_WORD(material.Ambient), i);
    if (!key->ambient_source && !key->emissive_source)
        return IR(builder, MAD, local_ambient, ambient, own_constant(builder, LIGHTING_WORD(unlit) + i));
    IrValue all_ambient = IR(builder, ADD, local_ambient, own_constant(builder, LIGHTING_WORD(ambient) + i));
    return IR(builder, MAD, all_ambient, ambient,
              material_color(builder, vertex, key->emissive_source, LIGHTING_WORD(material.Emissive), i));
}

void draw_emit_lighting(IrBuilder *builder, const LightingKey *key, ViewVertex *vertex) {
    IrValue zero = ir_float(builder, 0);
    LightSums received = {{zero, zero, zero}, {zero, zero, zero}, {zero, zero, zero}};
    for (uint32_t index = 0; index < (uint32_t)key->directional_count + key->point_count + key->spot_count; index++)
        emit_light(builder, key, index, vertex, &received);

    IrValue unlit[3], diffuse[3], specular[3];
    for (uint32_t i = 0; i < 3; i++) {
        unlit[i] = emit_ambient_and_emissive(builder, key, vertex, received.ambient[i], i);
        diffuse[i] = material_color(builder, vertex, key->diffuse_source, LIGHTING_WORD(material.Diffuse), i);
        specular[i] = material_color(builder, vertex, key->specular_source, LIGHTING_WORD(material.Specular), i);
        vertex->colors[0][i] = IR(builder, MAD, received.diffuse[i], diffuse[i], unlit[i]);
        if (key->lights_specular) vertex->colors[1][i] = IR(builder, MUL, received.specular[i], specular[i]);
    }
    vertex->colors[0][3] = material_color(builder, vertex, key->diffuse_source, LIGHTING_WORD(material.Diffuse), 3);

    IR_OBSERVE(builder, stage, "Lighting");
    IR_OBSERVE(builder, reads, "ambient and emissive", unlit, 3);
    IR_OBSERVE(builder, reads, "material's diffuse", diffuse, 3);
    IR_OBSERVE(builder, reads, "material's specular", specular, key->lights_specular ? 3 : 0);
    IR_OBSERVE(builder, writes, "diffuse", vertex->colors[0], 4);
    IR_OBSERVE(builder, writes, "specular", vertex->colors[1], key->lights_specular ? 3 : 0);
}
