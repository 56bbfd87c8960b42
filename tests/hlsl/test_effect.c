/* Compiles fx_2_0 effects, and checks them by reading them back with bytecode/effect. */
#include "compile.h"
#include "bytecode/constant_table.h"
#include "bytecode/effect/expression.h"
#include "bytecode/effect/operations.h"

static jmp_buf escape;
static Arena arena = {.escape = &escape};

static FxEffect read_effect(const char *source) {
    FxEffect effect;
    must_compile(repeated(source, "technique {}", !strstr(source, "technique"), ""), "fx_2_0", 0);
    arena_reset(&arena);
    if (setjmp(escape)) fail();
    assert_null(fx_read(code.characters, code.length, &arena, &effect));
    return effect;
}

/* Runs a state's preshader. `parameters` holds its registers, which the parameters get in the order of their first
 * use. */
static float compute(const FxState *state, const float *parameters) {
    FxExpression expression;
    assert_null(fx_expression_read(state->code, state->code_size / 4, &arena, &expression));
    float result[4] = {0}, *temporaries = ARENA_NEW(&arena, float, expression.sizes[FX_TEMPORARIES] + 4);
    fx_expression_run(
        &expression,
        (void *[FX_BANKS]){[FX_PARAMETERS] = (void *)parameters, [FX_FLOATS] = result, [FX_TEMPORARIES] = temporaries});
    return *result;
}

TEST(parameters_keep_their_values_and_annotations) {
    FxEffect effect =
        read_effect("shared float2x2 m : WORLD < string label = \"a\" \"b\"; bool on = 5; > = {1, 2, 3, 4};"
                    "static float hidden; struct { int n; float2 v; } s[2] = {1, 2, 3, 4, 5, 6}; texture Texture;"
                    "sampler2D image = sampler_state { Texture = <Texture>; MinFilter = linear; AddressU = CLAMP; };");
    assert_int_equal(effect.parameter_count, 4);

    const FxParameter *m = &effect.parameters[0];
    assert_string_equal(m->value.type.semantic, "WORLD");
    assert_int_equal(m->flags, D3DX_PARAMETER_SHARED);
    assert_memory_equal(m->value.words, ((float[]){1, 2, 3, 4}), 16);
    assert_string_equal(m->annotations.items[0].objects->data, "ab");
    assert_int_equal(*m->annotations.items[1].words, 1);
    assert_int_equal(effect.parameters[1].value.words[3], 4);

    const FxState *states = effect.parameters[3].value.objects->states;
    assert_string_equal(states[0].name, "Texture");
    assert_int_equal(fx_operations[states[1].operation].target, D3DSAMP_MINFILTER);
    assert_int_equal(*states[1].value.words, D3DTEXF_LINEAR);
}

TEST(a_double_parameter_is_a_float) {
    FxEffect effect =
        read_effect("double2 d < double weight = 0.5; > = {1.5, 2}; struct { double a; int n; } s = {3, 4};");
    assert_int_equal(effect.parameters[0].value.type.type, D3DXPT_FLOAT);
    assert_memory_equal(effect.parameters[0].value.words, ((float[]){1.5f, 2}), 8);
    assert_int_equal(*effect.parameters[0].annotations.items[0].words, bits_of_float(0.5f));
    assert_memory_equal(effect.parameters[1].value.words, ((uint32_t[]){bits_of_float(3), 4}), 8);
}

TEST(passes_hold_shaders_and_states) {
    FxEffect effect = read_effect(
        "float4 shade(uniform float k) : COLOR { return k; } int choice; float range;"
        "PixelShader shaders[2] = {compile ps_1_1 shade(1), compile ps_3_0 shade(range)};"
        "static const int order[] = {1, 0, 1}; float f(float x) { if (x > 2) return x * x; return -x; }"
        "technique T { pass P { PixelShader = (shaders[order[choice]]); FogEnd = (f(range) + 1); FogStart = <range>;"
        "ColorWriteEnable = RED | Blue; TextureFactor = float4(1, 0, 0, 1); ColorOp[2] = Add;"
        "VertexShader = asm { vs_1_1 // it's short\n mov oPos, c0 }; Texture[1] = NULL; } }");

    const FxObject *shaders = effect.parameters[2].value.objects;
    assert_int_equal(*(const uint32_t *)shaders[0].data, D3DPS_VERSION(1, 1));
    assert_int_equal(*(const uint32_t *)shaders[1].data, D3DPS_VERSION(3, 0));

    const FxState *states = effect.techniques->passes->states;
    assert_int_equal(states[0].source, FX_ELEMENT);
    for (int i = 0; i < 3; i++) assert_true(compute(&states[0], (float[4]){(float)i}) == (float)(i != 1));
    assert_true(compute(&states[1], (float[4]){3}) == 10 && compute(&states[1], (float[4]){2}) == -1);
    assert_true(states[2].source == FX_EXPRESSION && compute(&states[2], (float[4]){7}) == 7);
    assert_int_equal(*states[3].value.words, D3DCOLORWRITEENABLE_RED | D3DCOLORWRITEENABLE_BLUE);
    assert_int_equal(*states[4].value.words, 0xffff0000);
    assert_int_equal(states[5].index, 2);
    assert_int_equal(*(const uint32_t *)states[6].value.objects->data, D3DVS_VERSION(1, 1));
}

/* Microsoft's D3DX writes past its own memory if the count of objects is too low, and refuses an effect whose arrays
 * have no initial values. */
TEST(an_effect_suits_microsofts_loader) {
    FxEffect effect = read_effect("float4 taps[16]; sampler a, b; float4 f() : COLOR { return taps[15]; }"
                                  "technique { pass { PixelShader = compile ps_2_0 f(); } }");
    const uint32_t *words = (const uint32_t *)code.characters, *counts = words + 2 + words[1] / 4;
    assert_int_equal(counts[2], 4); /* Two samplers, a pass and a shader. */

    const FxObject *shader = effect.techniques->passes->states->value.objects;
    size_t size;
    const void *section = fx_find_section(shader->data, shader->size / 4, CONSTANT_TABLE_TAG, &size);
    ConstantTable table;
    assert_int_equal(constant_table_read(section, size, &arena, &table).code, STATUS_OK);
    assert_non_null(table.constants->initial);
}

TEST(the_language_is_that_of_d3dx) {
    FxEffect effect =
        read_effect(repeated("shared float4 f(float4 t : TEXCOORD0_centroid) : COLOR { float2 a, b; float4(a, b) = t;",
                             "a = a * b.yx + #;", 80, "return a.xyxy; } PixelShader long_one = compile ps_2_0 f();"));
    assert_int_equal(*(const uint32_t *)effect.parameters->value.objects->data, D3DPS_VERSION(2, 1));
    assert_non_null(strstr(text_string(&messages), "it is compiled as ps_2_b"));
}

TEST(an_effect_has_a_listing) {
    must_list("float3x2 m : M; texture t; sampler s { Texture = (t); MipFilter = Point; }; float4 f() : COLOR { return "
              "tex2D(s, m[0]); }"
              "technique T { pass P { PixelShader = compile ps_2_0 f(); MaterialPower = 1.5; ColorOp[1] = Add; FogEnd "
              "= (m._11 + 1); } }",
              "fx_2_0", 0, "float3x2 m : M;", "Texture = <t>;", "MIPFILTER = POINT;", "pass P {", "texld",
              "MaterialPower = 1.5;", "COLOROP[1] = ADD;", "(preshader)", NULL);
}

TEST(wrong_states_are_refused) {
    must_refuse("technique { pass { Colour = 1; } }", "fx_2_0", "'Colour' is not a state of a pass");
    must_refuse("technique { pass { CullMode = SIDEWAYS; } }", "fx_2_0", "undeclared identifier 'SIDEWAYS'");
    must_refuse("float4 f() : COLOR { return 0; } technique { pass { VertexShader = compile ps_2_0 f(); } }", "fx_2_0",
                "a vertex shader is needed");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(parameters_keep_their_values_and_annotations),
                                       cmocka_unit_test(a_double_parameter_is_a_float),
                                       cmocka_unit_test(passes_hold_shaders_and_states),
                                       cmocka_unit_test(an_effect_suits_microsofts_loader),
                                       cmocka_unit_test(the_language_is_that_of_d3dx),
                                       cmocka_unit_test(an_effect_has_a_listing),
                                       cmocka_unit_test(wrong_states_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
