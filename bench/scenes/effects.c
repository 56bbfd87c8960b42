/* Single Direct3D 11 passes over the whole screen, where all the time goes to one shader. */
#include "kit11.h"
#include "scene.h"

#define INPUTS \
    "cbuffer Frame { float4 size; float4 numbers[64]; };\n" \
    "Texture2D colors : register(t0), radiance : register(t1);\n" \
    "Texture2D<float> depths : register(t2);\n" \
    "SamplerState bilinear : register(s0), nearest : register(s1);\n" \
    "SamplerComparisonState nearer : register(s2);\n"
#define SCREEN_PASS(functions, body) \
    INPUTS functions "void vs(uint i : SV_VertexID, out float4 at : SV_Position, out float2 uv : TEXCOORD) {\n" \
                     "    uv = float2(i == 2 ? 2 : 0, i == 1 ? -1 : 1);\n" \
                     "    at = float4(uv * float2(2, -2) + float2(-1, 1), 0, 1);\n" \
                     "}\n" \
                     "float4 ps(float4 at : SV_Position, float2 uv : TEXCOORD) : SV_Target {\n" body "}"

enum { NUMBERS = 64, GROUP_SIDE = 16 };

/* The same waves as 8-bit colours, as half floats and as depths. */
static void bind_inputs(void) {
    DWORD *texels = allocate(width * height, sizeof *texels);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) texels[y * width + x] = wave_texel((float)x / width, (float)y / height, 0);
    Image colors = make_image(width, height, DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_SHADER_RESOURCE, 1, NULL);
    Image radiance = make_image(width, height, DXGI_FORMAT_R16G16B16A16_FLOAT, READ_AND_DRAWN, 1, NULL);
    Image depths = make_image(width, height, DXGI_FORMAT_R32_TYPELESS,
                              D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_DEPTH_STENCIL, 1, NULL);
    DO(UpdateSubresource, colors.texture, 0, NULL, texels, width * sizeof *texels, 0);
    free(texels);
    Program copy = make_program(SCREEN_PASS("", "return colors[at.xy];"), NULL, 0);
    Program lift =
        make_program(INPUTS "float ps(float4 at : SV_Position) : SV_Depth { return colors[at.xy].r * 0.99; }", NULL, 0);
    DO(PSSetShaderResources, 0, 1, &colors.view);
    set_program(&copy);
    set_targets(1, &radiance, NULL);
    DO(Draw, 3, 0);
    DO(PSSetShader, lift.ps, NULL, 0);
    set_targets(0, NULL, &depths);
    DO(ClearDepthStencilView, depths.depth, D3D11_CLEAR_DEPTH, 1, 0);
    DO(Draw, 3, 0);
    set_targets(1, &screen, NULL);
    ID3D11ShaderResourceView *views[] = {colors.view, radiance.view, depths.view};
    DO(PSSetShaderResources, 0, ARRAYSIZE(views), views);
    DO(CSSetShaderResources, 0, ARRAYSIZE(views), views);
}

static void prepare_effect(const char *source) {
    float frame[1 + NUMBERS][4] = {{width, height, 1.f / width, 1.f / height}};
    seed_random(1);
    for (int i = 0; i < 4 * NUMBERS; i++) frame[1 + i / 4][i % 4] = uniform(0, 1);
    fill_buffer(make_constants(0, sizeof frame), frame, sizeof frame);
    bind_inputs();
    ID3D11SamplerState *samplers[] = {
        make_sampler(D3D11_FILTER_MIN_MAG_MIP_LINEAR, D3D11_TEXTURE_ADDRESS_CLAMP),
        make_sampler(D3D11_FILTER_MIN_MAG_MIP_POINT, D3D11_TEXTURE_ADDRESS_CLAMP),
        make_sampler(D3D11_FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, D3D11_TEXTURE_ADDRESS_CLAMP)};
    DO(PSSetSamplers, 0, ARRAYSIZE(samplers), samplers);
    Program program = make_program(source, NULL, 0);
    set_program(&program);
}

static void draw_effect(float seconds) {
    (void)seconds;
    DO(Draw, 3, 0);
}

static void prepare_bloom(void) {
    prepare_effect(SCREEN_PASS(
        "", "float4 sum = 0;\n"
            "for (int i = -3; i <= 3; i++) sum += radiance.Sample(bilinear, uv + float2(1.4 * i * size.z, 0));\n"
            "return pow(sum / (sum + 3), 1 / 2.2);\n"));
}

static void prepare_soft_shadow(void) {
    prepare_effect(SCREEN_PASS(
        "",
        "float sum = 0;\n"
        "for (int i = 0; i < 9; i++) sum += depths.SampleCmpLevelZero(nearer, uv / 2, 0.5, int2(i % 3, i / 3) - 1);\n"
        "return sum / 9;\n"));
}

static void prepare_occlusion(void) {
    prepare_effect(SCREEN_PASS("",
                               "float2 turn = normalize(colors.Sample(nearest, frac(at.xy / 16) + 0.0001).xy - 0.5);\n"
                               "float own = depths.Sample(nearest, uv), hidden = 0;\n"
                               "for (int i = 0; i < 12; i++)\n"
                               "    hidden += saturate(20 * (own - depths.SampleLevel(nearest, uv + "
                               "reflect(numbers[i].xy - 0.5, turn) / 50, 0)));\n"
                               "return 1 - hidden / 12;\n"));
}

static void prepare_lamps(void) {
    prepare_effect(SCREEN_PASS("",
                               "float3 sum = 0;\n"
                               "for (int i = 0; i < size.x * size.z * 16 - 0.5; i++) {\n"
                               "    float3 to = numbers[i].xyz - float3(uv, 0);\n"
                               "    sum += numbers[i + 16].rgb * saturate(normalize(to).z) / (1 + 30 * dot(to, to));\n"
                               "}\n"
                               "return float4(sum / 3, 1);\n"));
}

static void prepare_noise(void) {
    prepare_effect(SCREEN_PASS("float hash(float2 p) { return frac(4.3 * sin(dot(p, float2(1.29, 7.8)))); }\n"
                               "float noise_at(float2 p) {\n"
                               "    float2 i = floor(p), f = smoothstep(0, 1, frac(p));\n"
                               "    return lerp(lerp(hash(i), hash(i + float2(1, 0)), f.x), lerp(hash(i + float2(0, "
                               "1)), hash(i + 1), f.x), f.y);\n"
                               "}\n",
                               "float sum = 0;\n"
                               "for (int i = 0; i < 5; i++) sum += noise_at(uv * (8 << i)) / (2 << i);\n"
                               "return sum;\n"));
}

static void prepare_histogram(void) {
    ID3D11Buffer *counts;
    ID3D11UnorderedAccessView *views[2];
    prepare_effect(INPUTS "RWTexture2D<unorm float4> picture : register(u0);\n"
                          "RWStructuredBuffer<uint> counts : register(u1);\n"
                          "groupshared uint own[256];\n"
                          "[numthreads(16, 16, 1)] void cs(uint2 at : SV_DispatchThreadID, uint i : SV_GroupIndex) {\n"
                          "    uint level = dot(colors[at].rgb, 85);\n"
                          "    own[i] = 0;\n"
                          "    GroupMemoryBarrierWithGroupSync();\n"
                          "    InterlockedAdd(own[level], 1);\n"
                          "    GroupMemoryBarrierWithGroupSync();\n"
                          "    InterlockedAdd(counts[i], own[i]);\n"
                          "    picture[at] = own[level] / 256.0;\n"
                          "}");
    screen = make_image(width, height, DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_UNORDERED_ACCESS, 1, NULL);
    MAKE(Buffer, &counts,
         &(D3D11_BUFFER_DESC){256 * 4, D3D11_USAGE_DEFAULT, D3D11_BIND_UNORDERED_ACCESS, 0,
                              D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4},
         NULL);
    views[0] = screen.unordered;
    MAKE(UnorderedAccessView, &views[1], (ID3D11Resource *)counts, NULL);
    DO(CSSetUnorderedAccessViews, 0, ARRAYSIZE(views), views, NULL);
}

static void draw_histogram(float seconds) {
    (void)seconds;
    DO(Dispatch, (width + GROUP_SIDE - 1) / GROUP_SIDE, (height + GROUP_SIDE - 1) / GROUP_SIDE, 1);
}

const Scene effect_scenes[] = {
    {"bloom", "Seven taps of half floats, and a tone curve", prepare_bloom, draw_effect},
    {"softshadow", "Nine filtered comparisons with offsets", prepare_soft_shadow, draw_effect},
    {"occlusion", "Twelve scattered taps of depth", prepare_occlusion, draw_effect},
    {"lamps", "A loop over 16 lights, whose count is a uniform", prepare_lamps, draw_effect},
    {"noise", "Five octaves of noise from sines, and no texture", prepare_noise, draw_effect},
    {"histogram", "A compute shader with shared and global atomics", prepare_histogram, draw_histogram},
    {0},
};
