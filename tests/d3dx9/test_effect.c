/* Effects, from source and from binaries. */
#include "common.h"
#include <stdio.h>
#include <stdlib.h>

static const char source[] =
    "shared float4 tint : COLOUR <string label = \"Tint\";> = {0, 1, 0, 1};\n"
    "struct Pair { float2 near; int count; } pairs[2];\n"
    "float4x3 shape; float range = 4; int choice; texture picture; float4 own : register(c9);\n"
    "sampler reader = sampler_state { Texture = <picture>; AddressU = Clamp; MaxMipLevel = (choice + 2); };\n"
    "float4 flat() : COLOR { return tint + own; }\n"
    "float4 textured(float2 at : TEXCOORD) : COLOR { return tex2D(reader, at); }\n"
    "PixelShader shaders[2] = { compile ps_2_0 flat(), compile ps_2_0 textured() };\n"
    "technique First { pass P { FogStart = (range * 2); TextureFactor = <tint>; ZEnable = false; Texture[3] = NULL;\n"
    "                           LightRange[1] = <range>; LightType[1] = Point; PixelShader = (shaders[choice]); } }\n"
    "technique Second { pass { CullMode = CW; } }";

static ID3DXEffect *create(ID3DXEffectPool *pool) {
    ID3DXEffect *effect;
    assert_ok(D3DXCreateEffect(device, source, sizeof source, NULL, NULL, 0, pool, &effect, NULL));
    return effect;
}

static DWORD render_state(D3DRENDERSTATETYPE state) {
    DWORD value;
    OK(device, GetRenderState, state, &value);
    return value;
}

static float float_of(ID3DXEffect *effect, const char *name) {
    float value;
    OK(effect, GetFloatArray, name, &value, 1);
    return value;
}

static D3DCOLOR drawn(void) {
    fixture_draw_quad(0, 0);
    return fixture_pixel(9, 9);
}

TEST(a_pass_sets_follows_and_restores_state) {
    ID3DXEffect *effect = create(NULL);
    IDirect3DTexture9 *texture = fixture_create_texture(1, 1, (D3DCOLOR[]){0xff123456});
    D3DLIGHT9 light;
    DWORD level;
    REFUSED(effect, BeginPass, 0);
    OK(effect, Begin, NULL, 0);
    OK(effect, BeginPass, 0);
    assert_int_equal(render_state(D3DRS_FOGSTART), bits_of_float(8));
    assert_int_equal(render_state(D3DRS_TEXTUREFACTOR), 0xff00ff00);
    OK(device, GetLight, 1, &light);
    assert_true(light.Range == 4);
    assert_color(drawn(), 0xff00ff00, 0);

    OK(device, SetRenderState, D3DRS_FOGSTART, 0);
    OK(effect, SetInt, "tint", 0xff0000ff);
    OK(effect, CommitChanges);
    assert_int_equal(render_state(D3DRS_FOGSTART), 0); /* Only what has changed is set again. */
    assert_color(drawn(), 0xff0000ff, 0);

    OK(effect, SetInt, "choice", 1);
    OK(effect, SetTexture, "picture", (IDirect3DBaseTexture9 *)texture);
    OK(effect, CommitChanges);
    assert_color(drawn(), 0xff123456, 0);
    OK(device, GetSamplerState, 0, D3DSAMP_MAXMIPLEVEL, &level);
    assert_int_equal(level, 3);
    OK(effect, EndPass);
    OK(effect, End);
    assert_int_equal(render_state(D3DRS_ZENABLE), TRUE);
    OK(device, GetSamplerState, 0, D3DSAMP_MAXMIPLEVEL, &level); /* Though the first shader does not sample. */
    assert_int_equal(level, 0);
    RELEASE(effect);
    assert_int_equal(RELEASE(texture), 0);
}

TEST(matrices_reach_their_registers_by_columns) {
    static const char text[] = "float4x3 bones[2] : register(c0); float4x4 lens : register(c6);"
                               "float4 f(float4 v : POSITION) : POSITION { return mul(mul(v, bones[v.x]).xyzx, lens); }"
                               "technique { pass { VertexShader = compile vs_2_0 f(); } }";
    ID3DXEffect *effect;
    D3DXMATRIX given[2];
    float registers[10][4];
    for (int i = 0; i < 32; i++) given[i / 16].m[i / 4 % 4][i % 4] = (float)i;
    assert_ok(D3DXCreateEffect(device, text, sizeof text, NULL, NULL, 0, NULL, &effect, NULL));
    assert_ok(CALL(effect, SetMatrixArray, "bones", given, 2) | CALL(effect, SetMatrix, "lens", given));
    OK(effect, Begin, NULL, D3DXFX_DONOTSAVESTATE);
    OK(effect, BeginPass, 0);
    OK(device, GetVertexShaderConstantF, 0, *registers, 10);
    assert_near(registers[5], (float[]){18, 22, 26, 30});
    assert_near(registers[9], (float[]){3, 7, 11, 15});
    RELEASE(effect);
}

TEST(an_index_out_of_range_fails_once) {
    ID3DXEffect *effect = create(NULL);
    D3DXHANDLE next;
    OK(effect, Begin, NULL, D3DXFX_DONOTSAVESTATE);
    OK(effect, SetInt, "choice", 2);
    GIVES(E_FAIL, effect, BeginPass, 0);
    OK(effect, FindNextValidTechnique, NULL, &next);
    assert_ptr_equal(next, CALL(effect, GetTechniqueByName, "Second"));
    OK(effect, BeginPass, 0);
    RELEASE(effect);
}

TEST(parameters_are_found_and_converted) {
    ID3DXEffect *effect = create(NULL);
    const char *label;
    D3DXMATRIX matrix;
    OK(effect, GetString, "tint@label", &label);
    assert_string_equal(label, "Tint");
    assert_ptr_equal(CALL(effect, GetParameterBySemantic, NULL, "colour"), CALL(effect, GetParameter, NULL, 0));
    OK(effect, SetFloat, "pairs[1].count", 2.9f);
    assert_true(float_of(effect, "pairs[1].count") == 2);
    OK(effect, SetMatrixTranspose, "shape", D3DXMatrixTranslation(&matrix, 5, 6, 7));
    OK(effect, GetMatrix, "shape", &matrix);
    assert_true(matrix._41 == 0 && matrix._14 == 0 && matrix._33 == 1);
    OK(effect, SetRawValue, "shape", (float[]){1, 2, 3, 4, 0, 0, 0, 0, 5}, 32,
       36); /* Its last column, and on into `range`. */
    OK(effect, GetMatrix, "shape", &matrix);
    assert_true(matrix._23 == 2 && float_of(effect, "range") == 5);
    REFUSED(effect, SetMatrix, "range", &matrix);
    REFUSED(effect, SetFloat, "nothing", 1);
    assert_logged("nothing");
    assert_true(CALL(effect, IsParameterUsed, "picture", "First") &&
                !CALL(effect, IsParameterUsed, "picture", "Second"));
    RELEASE(effect);
}

static void keep_level(void *last_level, LogLevel level, IGNORED const char *message) {
    *(LogLevel *)last_level = level;
}

TEST(a_refusal_names_its_method_and_a_probe_is_only_information) {
    ID3DXEffect *effect = create(NULL);
    REFUSED(effect, SetTexture, "range", NULL);
    assert_logged("ID3DXEffect::SetTexture: the parameter range is not a texture");
    REFUSED(effect, CloneEffect, NULL, &(ID3DXEffect *){NULL});
    assert_logged("ID3DXEffect::CloneEffect: the device is null");

    static LogLevel level;
    log_listen(keep_level, &level);
    REFUSED(effect, SetFloat, "absent", 1);
    assert_int_equal(level, LOG_INFO);
    REFUSED(effect, SetFloat, "shape", 1);
    assert_int_equal(level, LOG_WARNING);
    REFUSED(effect, SetFloat, CALL(effect, GetParameterByName, NULL, "absent"), 1);
    assert_int_equal(level, LOG_INFO);
    RELEASE(effect);
}

TEST(a_pool_shares_and_a_clone_copies) {
    ID3DXEffectPool *pool;
    assert_ok(D3DXCreateEffectPool(&pool));
    ID3DXEffect *first = create(pool), *second = create(pool), *clone;
    OK(first, SetVector, "tint", &(D3DXVECTOR4){3, 0, 0, 0});
    OK(first, SetFloat, "range", 7);
    OK(first, CloneEffect, device, &clone);
    RELEASE(first);
    assert_true(float_of(second, "tint") == 3 && float_of(second, "range") == 4 && float_of(clone, "range") == 7);
    RELEASE(second), RELEASE(clone);
    first = create(pool);
    assert_true(float_of(first, "tint") == 0);
    RELEASE(first);
    assert_int_equal(RELEASE(pool), 0);
}

TEST(a_block_puts_changes_off) {
    ID3DXEffect *effect = create(NULL);
    IDirect3DTexture9 *texture = fixture_create_texture(1, 1, (D3DCOLOR[]){0});
    OK(effect, BeginParameterBlock);
    OK(effect, SetFloat, "range", 1);
    OK(effect, SetTexture, "picture", (IDirect3DBaseTexture9 *)texture);
    D3DXHANDLE block = CALL(effect, EndParameterBlock);
    assert_true(float_of(effect, "range") == 4);
    OK(effect, ApplyParameterBlock, block);
    assert_true(float_of(effect, "range") == 1);
    OK(effect, DeleteParameterBlock, block);
    REFUSED(effect, ApplyParameterBlock, block);
    assert_int_equal(RELEASE(texture), 1);
    RELEASE(effect);
}

TEST(only_a_constant_with_its_own_register_can_be_skipped) {
    ID3DXEffect *effect;
    assert_fails(D3DXCreateEffectEx(device, source, sizeof source, NULL, NULL, "tint", 0, NULL, &effect, NULL),
                 D3DERR_INVALIDCALL);
    assert_ok(D3DXCreateEffectEx(device, source, sizeof source, NULL, NULL, "owner;own", 0, NULL, &effect, NULL));
    OK(device, SetPixelShaderConstantF, 9, (float[]){1, 0, 0, 0}, 1);
    OK(effect, Begin, NULL, 0);
    OK(effect, BeginPass, 0);
    assert_color(drawn(), 0xffffff00, 0);
    OK(effect, End);
    RELEASE(effect);
}

static ID3DXBuffer *binary;

static void compile_binary(void) {
    ID3DXEffectCompiler *compiler;
    ID3DXBuffer *shader;
    assert_ok(D3DXCreateEffectCompiler(source, sizeof source, NULL, NULL, 0, &compiler, NULL));
    ID3DXEffect *base = (ID3DXEffect *)compiler; /* The two interfaces start alike. */
    OK(base, SetFloat, "range", 11);
    D3DXHANDLE function = CALL(base, GetFunction, 1);
    OK(compiler, CompileShader, function, "ps_3_0", 0, &shader, NULL, NULL);
    OK(compiler, CompileEffect, 0, &binary, NULL);
    RELEASE(shader), RELEASE(compiler);
}

TEST(a_binary_keeps_the_compilers_values_and_is_refused_when_cut) {
    ID3DXEffect *effect;
    compile_binary();
    assert_ok(D3DXCreateEffect(device, BYTES_OF(binary), SIZE_OF(binary), NULL, NULL, 0, NULL, &effect, NULL));
    assert_true(float_of(effect, "range") == 11);
    RELEASE(effect);
    for (UINT size = 4; size < SIZE_OF(binary); size += 7)
        assert_fails(D3DXCreateEffect(device, BYTES_OF(binary), size, NULL, NULL, 0, NULL, &effect, NULL),
                     D3DXERR_INVALIDDATA);
    RELEASE(binary);
}

static HRESULT load_and_clone(void) {
    ID3DXEffectPool *pool;
    ID3DXEffect *effect = NULL, *clone;
    HRESULT result = D3DXCreateEffectPool(&pool);
    if (FAILED(result)) return result;
    result = D3DXCreateEffect(device, BYTES_OF(binary), SIZE_OF(binary), NULL, NULL, 0, pool, &effect, NULL);
    if (SUCCEEDED(result)) result = CALL(effect, CloneEffect, device, &clone);
    if (SUCCEEDED(result)) RELEASE(clone);
    if (effect) RELEASE(effect);
    assert_int_equal(RELEASE(pool), 0);
    return result;
}

TEST(memory_may_run_out_anywhere) {
    compile_binary();
    survive_failed_allocations(load_and_clone);
    RELEASE(binary);
}

TEST(an_effect_is_listed_as_text_or_html) {
    ID3DXEffect *effect = create(NULL);
    ID3DXBuffer *listing;
    OK(effect, SetInt, "choice", 1);
    assert_ok(D3DXDisassembleEffect(effect, FALSE, &listing));
    assert_non_null(strstr(BYTES_OF(listing), "pixelshader shaders[2] = \n{\n//listing for: shaders[0]\nasm {\n"));
    const char *first =
        strstr(BYTES_OF(listing), "technique First\n{\n    pass P\n    {\n        //No embedded vertex");
    assert_true(first && strstr(first, "                texld r0, t0, s0\n") && strstr(first, "technique Second"));
    RELEASE(listing);

    assert_ok(D3DXDisassembleEffect(effect, TRUE, &listing));
    assert_non_null(strstr(BYTES_OF(listing), "<font color = \"#ffff40\">texld</font>"));
    RELEASE(listing);
    RELEASE(effect);
}

TEST(a_technique_is_needed_but_no_names) {
    static const char unnamed[] = "technique { pass {} }", empty[] = "float lonely;";
    ID3DXEffect *effect;
    ID3DXBuffer *errors;
    assert_fails(D3DXCreateEffect(device, empty, sizeof empty, NULL, NULL, 0, NULL, &effect, &errors), E_FAIL);
    assert_true(!effect && strstr(BYTES_OF(errors), "no techniques"));
    RELEASE(errors);

    D3DXTECHNIQUE_DESC technique;
    D3DXPASS_DESC pass;
    assert_ok(D3DXCreateEffect(device, unnamed, sizeof unnamed, NULL, NULL, 0, NULL, &effect, NULL));
    D3DXHANDLE handle = CALL(effect, GetTechnique, 0);
    OK(effect, GetTechniqueDesc, handle, &technique);
    OK(effect, GetPassDesc, CALL(effect, GetPass, handle, 0), &pass);
    assert_string_equal(technique.Name, "");
    assert_string_equal(pass.Name, "");
    RELEASE(effect);
}

/* The expected values are those that Microsoft's D3DX gives. */
TEST(states_take_matrices_and_colours) {
    static const char text[] =
        "float4x4 m = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};"
        "float4 tint = {0.1, 0.2, 0.3, 0.4}; int bits = 0x12345678;"
        "technique { pass { ViewTransform = <m>; ProjectionTransform = {1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, "
        "0};"
        "    VertexShaderConstant[0] = <m>; VertexShaderConstant[4] = ((float2x4)m);"
        "    TextureFactor = <tint>; FogColor = (tint * 2); StencilMask = <bits>; MaterialDiffuse = <bits>; } }";
    ID3DXEffect *effect;
    assert_ok(D3DXCreateEffect(device, text, sizeof text, NULL, NULL, 0, NULL, &effect, NULL));
    OK(effect, Begin, NULL, 0);
    OK(effect, BeginPass, 0);

    D3DMATRIX view, projection;
    OK(device, GetTransform, D3DTS_VIEW, &view);
    OK(device, GetTransform, D3DTS_PROJECTION, &projection);
    assert_true(view.m[0][1] == 2 && projection.m[0][1] == 5);

    D3DXVECTOR4 registers[8];
    OK(device, GetVertexShaderConstantF, 0, (float *)registers, 8);
    assert_near(registers[1], (D3DXVECTOR4){2, 6, 10, 14});
    assert_near(registers[7], (D3DXVECTOR4){4, 8, 0, 0});

    D3DMATERIAL9 material;
    OK(device, GetMaterial, &material);
    assert_near(material.Diffuse, (D3DCOLORVALUE){0x34 / 255.f, 0x56 / 255.f, 0x78 / 255.f, 0x12 / 255.f});
    assert_int_equal(render_state(D3DRS_TEXTUREFACTOR), 0x661a334d);
    assert_int_equal(render_state(D3DRS_FOGCOLOR), 0xcc336699);
    assert_int_equal(render_state(D3DRS_STENCILMASK), 0x12345678);
    OK(effect, End);
    RELEASE(effect);
}

/* Draws twice, with two values of `k`, and returns the size of the shader's arithmetic in slots. */
static int draw_with_flags(const char *profile, const char *body, DWORD flags, D3DCOLOR colours[2]) {
    char text[1024];
    snprintf(text, sizeof text,
             "float4 a = {0.1, 0.2, 0.3, 0.4}, b = {0.5, 0.25, 0, 0.125}; float k; int n = 1; bool on = true;"
             "float3x3 m = {0, 0.5, 0, 0.25, 0, 0.5, 1, 0, 0}; float4 list[2] = {0, 0, 0, 0, 0.5, 0.6, 0.7, 0.8};"
             "float4 shade(float4 v : COLOR) : COLOR { %s } technique T { pass { PixelShader = compile %s shade(); } }",
             body, profile);
    ID3DXEffect *effect;
    ID3DXBuffer *listing;
    D3DXPASS_DESC pass;
    assert_ok(D3DXCreateEffect(device, text, strlen(text), NULL, NULL, flags, NULL, &effect, NULL));
    OK(effect, Begin, NULL, 0);
    OK(effect, BeginPass, 0);
    for (int i = 0; i < 2; i++) {
        OK(effect, SetFloat, "k", i ? 0.75f : 0.25f);
        OK(effect, CommitChanges);
        fixture_draw_quad(0xff80c0ff, 0);
        colours[i] = fixture_pixel(9, 9);
    }
    OK(effect, EndPass);
    OK(effect, End);

    D3DXHANDLE first = CALL(effect, GetPass, "T", 0);
    OK(effect, GetPassDesc, first, &pass);
    assert_ok(D3DXDisassembleShader(pass.pPixelShaderFunction, FALSE, NULL, &listing));
    const char *count = strstr(strstr(BYTES_OF(listing), profile), "approximately ");
    long slots = strtol(count + strlen("approximately "), NULL, 10);
    RELEASE(listing);
    RELEASE(effect);
    return (int)slots;
}

TEST(a_preshader_takes_over_the_arithmetic_on_parameters) {
    static const struct {
        const char *profile, *body;
        int slots;
    } cases[] = {
        {"ps_2_0", "return v * (a + b * k) / (k + 1);", 3},
        {"ps_2_0", "return float4(mul(v.rgb, mul(m, m * k)), 1);", 5},
        {"ps_2_0", "return float4(v.rgb * normalize(a.rgb + k), 1) + b;", 4},
        {"ps_3_0", "return k > 0.5 && on ? v * list[n] : v * sin(k);", 3},
        {"ps_1_1", "return v * (1 - k * k) * (a + b);", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        D3DCOLOR expected[2], actual[2];
        int without = draw_with_flags(cases[i].profile, cases[i].body, D3DXSHADER_NO_PRESHADER, expected);
        assert_in_range(draw_with_flags(cases[i].profile, cases[i].body, 0, actual), 1,
                        MIN(cases[i].slots, without - 1));
        assert_int_not_equal(expected[0], expected[1]);
        for (int j = 0; j < 2; j++) assert_color(actual[j], expected[j], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_preshader_takes_over_the_arithmetic_on_parameters),
        DEVICE_TEST(states_take_matrices_and_colours),
        DEVICE_TEST(a_technique_is_needed_but_no_names),
        DEVICE_TEST(an_effect_is_listed_as_text_or_html),
        DEVICE_TEST(a_pass_sets_follows_and_restores_state),
        DEVICE_TEST(matrices_reach_their_registers_by_columns),
        DEVICE_TEST(an_index_out_of_range_fails_once),
        DEVICE_TEST(parameters_are_found_and_converted),
        DEVICE_TEST(a_refusal_names_its_method_and_a_probe_is_only_information),
        DEVICE_TEST(a_pool_shares_and_a_clone_copies),
        DEVICE_TEST(a_block_puts_changes_off),
        DEVICE_TEST(only_a_constant_with_its_own_register_can_be_skipped),
        DEVICE_TEST(a_binary_keeps_the_compilers_values_and_is_refused_when_cut),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
