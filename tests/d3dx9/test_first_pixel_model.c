/* HLSL for ps_1_1 to ps_1_4. The expected stages are those that Microsoft's d3dx9_31.dll gives. */
#include "common.h"
#include <stdio.h>

static ID3DXConstantTable *compile(const char *source, const char *profile, DWORD flags) {
    ID3DXBuffer *code;
    ID3DXConstantTable *table;
    IDirect3DPixelShader9 *shader;
    assert_ok(D3DXCompileShader(source, strlen(source), NULL, NULL, "main", profile, flags, &code, NULL, &table));
    OK(device, CreatePixelShader, BYTES_OF(code), &shader);
    OK(device, SetPixelShader, shader);
    OK(table, SetDefaults, device);
    RELEASE(shader);
    RELEASE(code);
    return table;
}

static void expect_stages(const char *body, const char *profile, DWORD flags, UINT first, UINT second) {
    char source[512];
    snprintf(source, sizeof source,
             "sampler first, second;"
             "float4 main(float2 t0 : TEXCOORD0, float3 t1 : TEXCOORD1, float3 t2 : TEXCOORD2) : COLOR { %s }",
             body);
    ID3DXConstantTable *table = compile(source, profile, flags);
    assert_int_equal(CALL(table, GetSamplerIndex, "first"), first);
    assert_int_equal(CALL(table, GetSamplerIndex, "second"), second);
    RELEASE(table);
}

TEST(samplers_take_the_stages_of_their_coordinates) {
    const char *crossed = "return tex2D(first, t2) * tex2D(second, t0);";
    expect_stages(crossed, "ps_1_1", 0, 2, 0);
    expect_stages(crossed, "ps_1_3", D3DXSHADER_USE_LEGACY_D3DX9_31_DLL, 2, 0);
    expect_stages(crossed, "ps_1_1", D3DXSHADER_ENABLE_BACKWARDS_COMPATIBILITY, 0, 1);
    expect_stages(crossed, "ps_1_4", 0, 0, 1);
    expect_stages("return tex2D(first, tex2D(second, t1).ar);", "ps_1_1", 0, 2, 1);
    expect_stages("float3 n = tex2D(second, t0) * 2 - 1; return tex2D(first, float2(dot(t1, n), dot(t2, n)));",
                  "ps_1_1", 0, 2, 0);
}

/* Red shows a constant of 4, and green a texture coordinate of 2. */
static D3DCOLOR draw_with(const char *profile, DWORD flags) {
    static const float corners[3][6] = {{-1, -1, 0, 1, 2, 0}, {99, -1, 0, 1, 2, 0}, {-1, 99, 0, 1, 2, 0}};
    ID3DXConstantTable *table = compile("float gain = 4; float4 main(float2 t : TEXCOORD) : COLOR {"
                                        "    return float4(gain, t.x, 0, 0) * 0.2; }",
                                        profile, flags);
    RELEASE(table);
    OK(device, SetFVF, D3DFVF_XYZRHW | D3DFVF_TEX1);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, sizeof *corners);
    return fixture_pixel(9, 9);
}

TEST(constants_and_coordinates_are_clamped) {
    assert_color(draw_with("ps_1_1", 0), 0x333300, 1);
    assert_color(draw_with("ps_1_4", 0), 0x336600, 1);
    assert_color(draw_with("ps_1_1", D3DXSHADER_ENABLE_BACKWARDS_COMPATIBILITY), 0xcc6600, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(samplers_take_the_stages_of_their_coordinates),
        DEVICE_TEST(constants_and_coordinates_are_clamped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
