/* Sampling, loads and the conversions of formats, by the sections of the Direct3D 11.3 functional specification. */
#include "../d3d11/rig.h"
#include <float.h>
#include <math.h>
#include <stdio.h>

#define FORMAT(name) DXGI_FORMAT_##name
#define FILTER(name) D3D11_FILTER_##name
#define ADDRESS(name) .AddressU = D3D11_TEXTURE_ADDRESS_##name

/* A texture for one rule. Without `texels`, its format is R32_FLOAT, and a texel holds
 * 1000 * level + 100 * layer or slice + 10 * y + x, or with `holds_levels` just the level. */
typedef struct {
    UINT width, height, levels, layers, depth;
    DXGI_FORMAT format;
    const void *texels;
    UINT pitch;
    bool holds_levels, is_cube;
    UINT first_level, level_count; /* Of the view. */
    float min_lod;
} Texture;

typedef struct {
    const char *section;
    Texture texture;
    D3D11_SAMPLER_DESC sampler; /* Zeros stand for clamping, and for no MaxLOD. */
    const char *expression;
    float expected[4], tolerance;
} Rule;

static ID3D11Resource *target;

static void use_target(DXGI_FORMAT format, UINT width, UINT height) {
    D3D11_TEXTURE2D_DESC desc = {width, height, 1, 1, format, {1, 0}, .BindFlags = D3D11_BIND_RENDER_TARGET};
    ID3D11RenderTargetView *view;
    MAKE(Texture2D, &target, &desc, NULL);
    MAKE(RenderTargetView, &view, target, NULL);
    DO(OMSetRenderTargets, 1, &view, NULL);
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, (float)width, (float)height, 0, 1});
}

static void number_texels(ID3D11Resource *resource, const Texture *texture) {
    static float numbers[64 * 64];
    for (UINT i = 0; i < texture->levels * texture->layers; i++) {
        UINT level = i % texture->levels, width = MAX(texture->width >> level, 1),
             height = MAX(texture->height >> level, 1);
        for (UINT k = 0; k < width * height * MAX(texture->depth, 1); k++) {
            UINT number =
                1000 * level + 100 * (i / texture->levels + k / width / height) + 10 * (k / width % height) + k % width;
            numbers[k] = (float)(texture->holds_levels ? level : number);
        }
        DO(UpdateSubresource, resource, i, NULL, numbers, 4 * width, 4 * width * height);
    }
}

static void bind_texture(Texture texture) {
    ID3D11Resource *resource;
    ID3D11ShaderResourceView *view = NULL;
    if (texture.width) {
        texture.levels = MAX(texture.levels, 1);
        texture.layers = texture.is_cube ? 6 : MAX(texture.layers, 1);
        DXGI_FORMAT format = texture.format ? texture.format : FORMAT(R32_FLOAT);
        UINT misc = D3D11_RESOURCE_MISC_RESOURCE_CLAMP | (texture.is_cube ? D3D11_RESOURCE_MISC_TEXTURECUBE : 0);
        if (texture.depth)
            OK(gpu, CreateTexture3D,
               &(D3D11_TEXTURE3D_DESC){texture.width, texture.height, texture.depth, 1, format, 0,
                                       D3D11_BIND_SHADER_RESOURCE, 0, misc},
               NULL, (void *)&resource);
        else
            OK(gpu, CreateTexture2D,
               &(D3D11_TEXTURE2D_DESC){texture.width,
                                       texture.height,
                                       texture.levels,
                                       texture.layers,
                                       format,
                                       {1, 0},
                                       0,
                                       D3D11_BIND_SHADER_RESOURCE,
                                       0,
                                       misc},
               NULL, (void *)&resource);
        if (texture.texels)
            DO(UpdateSubresource, resource, 0, NULL, texture.texels, texture.pitch, 0);
        else
            number_texels(resource, &texture);
        DO(SetResourceMinLOD, resource, texture.min_lod);

        D3D11_SHADER_RESOURCE_VIEW_DESC desc = {
            format, D3D11_SRV_DIMENSION_TEXTURE2D,
            .Texture2DArray = {texture.first_level, texture.level_count ? texture.level_count : UINT32_MAX, 0,
                               texture.layers}};
        if (texture.layers > 1)
            desc.ViewDimension = texture.is_cube ? D3D11_SRV_DIMENSION_TEXTURECUBE : D3D11_SRV_DIMENSION_TEXTURE2DARRAY;
        if (texture.depth) desc.ViewDimension = D3D11_SRV_DIMENSION_TEXTURE3D;
        OK(gpu, CreateShaderResourceView, resource, &desc, &view);
        com_release(resource);
    }
    DO(PSSetShaderResources, 0, 1, &view);
    com_release(view);
}

static void bind_sampler(D3D11_SAMPLER_DESC desc) {
    ID3D11SamplerState *sampler;
    desc.AddressU = desc.AddressV = desc.AddressW = desc.AddressU ? desc.AddressU : D3D11_TEXTURE_ADDRESS_CLAMP;
    if (desc.MaxLOD == 0) desc.MaxLOD = FLT_MAX;
    OK(gpu, CreateSamplerState, &desc, &sampler);
    DO(PSSetSamplers, 0, 1, &sampler);
    com_release(sampler);
}

static void draw_expression(const char *expression) {
    char source[1024];
    snprintf(
        source, sizeof source,
        "Texture2D t : register(t0); Texture2DArray array : register(t0); Texture3D volume : register(t0);"
        "TextureCube cube : register(t0); SamplerState s : register(s0); SamplerComparisonState c : register(s0);\n"
        "#define AT(u, v, lod) t.SampleLevel(s, float2(u, v), lod).x\n"
        "#define GRAD(a, b, c, d) t.SampleGrad(s, 0.5, float2(a, b) / 64, float2(c, d) / 64).x\n"
        "#define CMP(u, reference) t.SampleCmpLevelZero(c, float2(u, 0.5), reference)\n"
        "#define LODS(uv) t.CalculateLevelOfDetail(s, uv), t.CalculateLevelOfDetailUnclamped(s, uv)\n"
        "float4 size(uint level) { float4 r = 0; t.GetDimensions(level, r.x, r.y, r.w); return r; }"
        "float4 main(float4 p : SV_Position) : SV_Target { return float4(%s); }",
        expression);
    ID3DBlob *code = rig_compile(source, "ps_5_0");
    ID3D11PixelShader *shader;
    OK(gpu, CreatePixelShader, CALL(code, GetBufferPointer), CALL(code, GetBufferSize), NULL, &shader);
    DO(PSSetShader, shader, NULL, 0);
    DO(Draw, 3, 0);
    com_release(shader);
}

#define TEXELS(name, type, count, ...) \
    {count, 1, .format = FORMAT(name), .texels = (const type[]){__VA_ARGS__}, .pitch = 64}
#define BLOCK(name, ...) {4, 4, .format = FORMAT(name), .texels = (const uint8_t[16]){__VA_ARGS__}, .pitch = 16}
#define LEVELS(...) {64, 64, 7, .holds_levels = true, __VA_ARGS__}
#define POINT(...) {.Filter = FILTER(MIN_MAG_MIP_POINT), __VA_ARGS__}
#define LINEAR(...) {.Filter = FILTER(MIN_MAG_MIP_LINEAR), __VA_ARGS__}
#define ANISOTROPIC(most) {.Filter = FILTER(ANISOTROPIC), .MaxAnisotropy = most}
#define COMPARING(function, ...) \
    {.Filter = FILTER(COMPARISON_MIN_MAG_MIP_LINEAR), .ComparisonFunc = D3D11_COMPARISON_##function, __VA_ARGS__}
#define FIRST_ROW "t[uint2(0, 0)].x, t[uint2(1, 0)].x, t[uint2(2, 0)].x, t[uint2(3, 0)].x"

/* clang-format off */
static const Rule rules[] = {
    {"3.2.3.3 both least SNORMs", TEXELS(R8_SNORM, int8_t, 4, -128, -127, 0, 127), POINT(), FIRST_ROW, {-1, -1, 0, 1}, 0},
    {"3.2.3.5 narrow channels", TEXELS(B5G6R5_UNORM, uint16_t, 1, 3 << 11 | 11 << 5 | 7), LINEAR(),
     "t.Sample(s, 0.5)", {3 / 31.f, 11 / 63.f, 7 / 31.f, 1}, 0},
    {"3.2.3.7 alpha is not sRGB", TEXELS(R8G8B8A8_UNORM_SRGB, uint8_t, 1, 0, 255, 0, 77), LINEAR(),
     "t.Sample(s, 0.5)", {0, 1, 0, 77 / 255.f}, 0},

    {"5.8.3 the clamp counts from the resource", LEVELS(.first_level = 1, .min_lod = 2.5f), LINEAR(),
     "AT(0, 0, 0), AT(0, 0, 2), LODS(p.xy / 128)", {2.5f, 3, 1.5f, -2}, 0},
    {"5.8.4 a fraction leaves its level", {4, 4, 3, .min_lod = 0.5f}, POINT(), "t.Gather(s, 0.5)", {21, 22, 12, 11}, 0},
    {"5.8.5 loads", LEVELS(.min_lod = 2.2f), POINT(), "t.mips[1][uint2(0, 0)].xw, t.mips[2][uint2(0, 0)].xw", {0, 1, 2, 1}, 0},
    {"5.8.5 loads of level 0", {4, 4, 3, .min_lod = 1}, POINT(), "t[uint2(1, 1)]", {0, 0, 0, 1}, 0},
    {"5.8.5 gathers", {4, 4, 3, .min_lod = 1}, POINT(), "t.Gather(s, 0.5).xy, t.GatherAlpha(s, 0.5).xy", {0, 0, 1, 1}, 0},
    {"5.8.5 no border when empty", LEVELS(.level_count = 4, .min_lod = 3.1f), LINEAR(ADDRESS(BORDER), .BorderColor = {5}),
     "t.SampleLevel(s, 7, 0).xw, LODS(p.xy / 16)", {0, 1, 0, 2}, 0},
    {"5.8.6.2 it beats MaxLOD", LEVELS(.min_lod = 4.5f), LINEAR(.MaxLOD = 2), "AT(0, 0, 0), AT(0, 0, 6), 0, 0", {4.5f, 4.5f}, 0},
    {"5.8.6.3 comparing nothing", {4, 4, 3, .min_lod = 5}, COMPARING(LESS),
     "t.GatherCmp(c, 0.5, -1).xy, t.GatherCmp(c, 0.5, 1).xy", {1, 1, 0, 0}, 0},
    {"22.4.14 sizes ignore the clamp", LEVELS(.first_level = 1, .min_lod = 9), POINT(), "size(1)", {16, 16, 0, 6}, 0},

    {"7.18.6 huge coordinates", {4, 1, .levels = 1}, POINT(), "AT(1e30, 0, 0), AT(-1e30, 0, 0), AT(1 / (p.x - 0.5), 0, 0), 0", {3, 0, 3}, 0},
    {"7.18.7 points take the floor", {4, 1, .levels = 1}, POINT(ADDRESS(WRAP)),
     "AT(0.25, 0, 0), AT(0.24, 0, 0), AT(1, 0, 0), AT(-0.25, 0, 0)", {1, 0, 0, 3}, 0},
    {"7.18.7 ties between faces", {1, 1, .is_cube = true}, POINT(), "cube.Sample(s, float3(1, 1, 1)).x,"
     "cube.Sample(s, float3(1, -1, 0)).x, cube.Sample(s, float3(-1, 0, -1)).x, cube.Sample(s, float3(-1, 0, 0)).x", {400, 300, 500, 100}, 0},
    {"7.18.8 weights of 8 bits", {2, 2, .levels = 1}, LINEAR(), "AT(0.25 + 1. / 512, 0, 0), AT(0.5, 0.625, 0), 0, 0", {1 / 256.f, 8}, 0},
    {"7.18.8 volumes", {2, 2, .depth = 2}, LINEAR(), "volume.Sample(s, float3(0.5, 0.75, 0.375)).x, 0, 0, 0", {35.5f}, 0},
    {"7.18.9 wrapping", {4, 1, .levels = 1}, LINEAR(ADDRESS(WRAP)), "AT(0, 0, 0), AT(-1.125, 0, 0), AT(5.5, 0, 0), 0", {1.5f, 3, 1.5f}, 0},
    {"7.18.9 mirrored points", {4, 1, .levels = 1}, POINT(ADDRESS(MIRROR)),
     "AT(-0.25, 0, 0), AT(1.25, 0, 0), AT(1, 0, 0), AT(2.25, 0, 0)", {0, 2, 3, 1}, 0},
    {"7.18.9 mirroring once", {4, 1, .levels = 1}, POINT(ADDRESS(MIRROR_ONCE)), "AT(-0.5, 0, 0), AT(-7, 0, 0), AT(1.6, 0, 0), 0", {1, 3, 3}, 0},
    {"7.18.9 mirrored gathers", {4, 4, .levels = 1}, POINT(ADDRESS(MIRROR)), "t.Gather(s, float2(-0.5, 0.5))", {22, 21, 11, 12}, 0},
    {"7.18.9 any axis takes the border", {2, 2, .depth = 2}, LINEAR(ADDRESS(BORDER), .BorderColor = {1000}),
     "volume.Sample(s, float3(0.25, 0.25, 0)).x, volume.Sample(s, float3(0.5, 2, 0.5)).x, 0, 0", {500, 1000}, 0},
    {"7.18.9.1 SNORM borders", TEXELS(R8_SNORM, int8_t, 1, 0), LINEAR(ADDRESS(BORDER), .BorderColor = {-3, 0.5f, 0.5f, 0.5f}),
     "t.Sample(s, 3)", {-1, 0, 0, 1}, 0},
    {"7.18.9.1 unsigned borders", TEXELS(R11G11B10_FLOAT, uint32_t, 1, 0), POINT(ADDRESS(BORDER), .BorderColor = {-3, 4, 0, 0}),
     "t.Sample(s, 3)", {0, 4, 0, 1}, 0},
    {"7.18.10 the nearest level", LEVELS(), POINT(), "AT(0, 0, 0.49), AT(0, 0, 0.5), AT(0, 0, 2.5), AT(0, 0, 99)", {0, 1, 3, 6}, 0},
    {"7.18.10 two levels", LEVELS(), LINEAR(), "AT(0, 0, 1. / 256), AT(0, 0, 3.75), AT(0, 0, -1), 0", {1 / 256.f, 3.75f}, 0},
    {"7.18.11 the longer gradient", LEVELS(), LINEAR(),
     "GRAD(8, 0, 0, 2), GRAD(0, 1, 3, 4), GRAD(0, 0, 0, 0), t.Sample(s, p.xy / 16).x", {3, 2.322f, 0, 2}, 0.01f},
    {"7.18.11 anisotropy at any angle", LEVELS(), ANISOTROPIC(16), "GRAD(32, 0, 0, 2), GRAD(22.627, -1.414, 22.627, 1.414),"
     "GRAD(22.627, 22.627, -1.414, 1.414), GRAD(17, 15, 15, 17)", {1, 1, 1, 1}, 0.01f},
    {"7.18.11 the ratio is clamped", LEVELS(), ANISOTROPIC(4), "GRAD(32, 0, 0, 1), GRAD(16, 0, 0, 0), AT(0, 0, 2), 0", {3, 2, 2}, 0.01f},
    {"7.18.11 a bias lifts a negative LOD", LEVELS(), {.Filter = FILTER(ANISOTROPIC), .MaxAnisotropy = 16, .MipLODBias = 2},
     "GRAD(4, 0, 0, 0.5), 0, 0, 0", {1}, 0.01f},
    {"7.18.11 biases add up", LEVELS(), LINEAR(.MipLODBias = 1), "t.SampleBias(s, p.xy / 32, 1.5).x, AT(0, 0, 1), 0, 0", {3.5f, 2}, 0},
    {"7.18.11 MinLOD beats MaxLOD", LEVELS(), LINEAR(.MinLOD = 3, .MaxLOD = 1), "AT(0, 0, 0), AT(0, 0, 5), 0, 0", {3, 3}, 0},
    {"7.18.11 a clamped LOD picks the filter", {2, 1, .levels = 1}, {.Filter = FILTER(MIN_LINEAR_MAG_MIP_POINT), .MinLOD = 0.25f},
     "AT(0.5, 0, -1), 0, 0, 0", {0.5f}, 0},
    {"7.18.11 gradients on a cube", LEVELS(.is_cube = true), LINEAR(), "cube.SampleGrad(s, float3(2, 0, 0), float3(0, 0.5, 0), 0).x,"
     "cube.SampleGrad(s, float3(2, 1, 0), float3(1, 0.5, 0), 0).x, cube.SampleGrad(s, float3(0, 1, -2), 0, float3(0, 0, 1)).x, 0", {3, 0, 3}, 0.01f},
    {"7.18.12 edges and corners", {1, 1, .is_cube = true}, LINEAR(),
     "cube.Sample(s, float3(1, 0, 1)).x, cube.Sample(s, float3(1, 1, 1)).x, cube.Sample(s, -1).x, 0", {200, 200, 300}, 0.001f},
    {"7.18.16.2 infinities", TEXELS(R16_FLOAT, uint16_t, 4, 0x7c00, 0x7c00, 0x3c00, 0xfc00), LINEAR(),
     "AT(0.25, 0, 0), AT(0.5, 0, 0), AT(0.625, 0, 0), AT(0.75, 0, 0)", {INFINITY, INFINITY, 1, -INFINITY}, 0},
    {"7.18.16.2 infinities in colours", TEXELS(R16G16B16A16_FLOAT, uint16_t, 2, 0x7c00, 0x7c00, 0x7e00, 0, 0x3c00, 0xfc00, 0, 0x4000),
     LINEAR(), "t.Sample(s, 0.5)", {INFINITY, NAN, NAN, 1}, 0},
    {"7.18.16.3 no overflow", TEXELS(R32_FLOAT, float, 2, -FLT_MAX, FLT_MAX), LINEAR(), "AT(0.5, 0, 0), 0, 0, 0", {0}, 0},
    {"7.18.16.3 a constant stays", TEXELS(R32_FLOAT, float, 4, 0.7f, 0.7f, 0.7f, 0.7f), ANISOTROPIC(16),
     "AT(0.3, 0, 0), GRAD(48, 0, 0, 0), GRAD(112, 0, 0, 0), GRAD(176, 0, 0, 0)", {0.7f, 0.7f, 0.7f, 0.7f}, 0},
    {"7.18.17 nothing bound", {0}, LINEAR(), "t.Sample(s, 0).w, t[uint2(0, 0)].w, t.GatherAlpha(s, 0).x, size(0).w", {0}, 0},

    {"19.1.3.3 missing channels", TEXELS(A8_UNORM, uint8_t, 1, 51), LINEAR(), "t.Sample(s, 0)", {0, 0, 0, 0.2f}, 0},
    {"19.3.2.1 shared exponents", TEXELS(R9G9B9E5_SHAREDEXP, uint32_t, 1, 31u << 27 | 511 << 18 | 1), LINEAR(),
     "t.Sample(s, 0.5)", {128, 0, 65408, 1}, 0},
    {"19.3.3 small floats", TEXELS(R11G11B10_FLOAT, uint32_t, 1, 1 | 0x7c0 << 11 | 0x3dfu << 22), POINT(),
     "t[uint2(0, 0)]", {0x1p-20f, INFINITY, 64512, 1}, 0},
    {"19.4 subsampled pixels", TEXELS(R8G8_B8G8_UNORM, uint8_t, 2, 51, 0, 255, 102), POINT(),
     "t[uint2(1, 0)].rgb, t[uint2(0, 0)].g", {0.2f, 0.4f, 1, 0}, 0},
    {"19.5.6 transparent black", BLOCK(BC1_UNORM, 0, 0, 255, 255, 0xe4), POINT(), "t[uint2(2, 0)].ra, t[uint2(3, 0)].ra", {0.5f, 1, 0, 0}, 0.004f},
    {"19.5.7 always four colours", BLOCK(BC2_UNORM, 0, 0x30, [10] = 255, 255, 0xe4), POINT(), "t[uint2(3, 0)]",
     {2 / 3.f, 2 / 3.f, 2 / 3.f, 0.2f}, 0},
    {"19.5.8 the ends of six alphas", BLOCK(BC3_UNORM, 10, 20, 0xbe), POINT(),
     "t[uint2(0, 0)].a, t[uint2(1, 0)].a, t[uint2(2, 0)].a, t[uint2(3, 0)].a", {0, 1, 12 / 255.f, 10 / 255.f}, 0},
    {"19.5.9 finer than bytes", BLOCK(BC4_UNORM, 129, 128, 0x88, 0x0e), POINT(), FIRST_ROW,
     {129 / 255.f, 128 / 255.f, 902 / 1785.f, 897 / 1785.f}, 0},
    {"19.5.10 signed ends", BLOCK(BC4_SNORM, 128, 3, 0x88, 0x0f), POINT(), FIRST_ROW, {-1, 3 / 127.f, -1, 1}, 0},
    {"19.5.11 two channels", BLOCK(BC5_UNORM, 1, 0, 2, [8] = 0, 1, 2), LINEAR(), "t.Sample(s, 0)", {6 / 1785.f, 1 / 1275.f, 0, 1}, 1 / 65535.f},

    {"22.4.2 gathers on a centre", {4, 4, .levels = 3}, LINEAR(.MinLOD = 1), "t.Gather(s, 0.375)", {21, 22, 12, 11}, 0},
    {"22.4.2 a gather's corner", {1, 1, .is_cube = true}, POINT(), "cube.Gather(s, float3(0.9, 0.9, 1))", {400, 0, 200, 200}, 0.001f},
    {"22.4.4 offsets of six bits", {4, 4, .levels = 1}, POINT(ADDRESS(WRAP)), "t.Gather(s, 0.5, int2(p.x + 65, p.y - 31.5))", {32, 33, 23, 22}, 0},
    {"22.4.6 outside", {2, 2, .levels = 2}, POINT(), "t[uint2(2, 1)].xw, t.mips[2][uint2(0, 0)].xw", {0, 1, 0, 1}, 0},
    {"22.4.6 outside, with alpha", BLOCK(BC1_UNORM, 255, 255), POINT(), "t[uint2(3, 3)].xw, t[uint2(4, 3)].xw", {1, 1, 0, 0}, 0},
    {"22.4.6 offsets and layers", {2, 2, .layers = 2}, POINT(), "array.Load(int4(0, 0, 1, 0), int2(1, 1)).x,"
     "array.Load(int4(0, 1, 1, 0), int2(-1, 0)).x, array.Load(int4(1, 1, 2, 0)).x, 0", {111}, 0},
    {"22.4.6 denormals stay", TEXELS(R32_FLOAT, float, 1, 0x1p-140f), POINT(), "asuint(t[uint2(0, 0)].x), 0, 0, 0", {512}, 0},
    {"22.4.14 a missing level", {4, 2, .levels = 3}, POINT(), "size(3)", {0, 0, 0, 3}, 0},
    {"22.4.15 layers round to even", {1, 1, .layers = 4}, LINEAR(), "array.Sample(s, float3(0, 0, 0.5)).x,"
     "array.Sample(s, float3(0, 0, 1.5)).x, array.Sample(s, float3(0, 0, 9)).x, array.Sample(s, -9).x", {0, 200, 300, 0}, 0},
    {"22.4.15 offsets in each level", {8, 1, .levels = 2}, LINEAR(ADDRESS(WRAP)),
     "t.SampleLevel(s, 0.25, 0.5, int2(1, 0)).x, t.SampleLevel(s, 0.0625, 0, int2(-8, 7)).x, 0, 0", {502}, 0},
    {"22.4.19 a reference is rounded", TEXELS(R16_UNORM, uint16_t, 2, 30000, 65535), COMPARING(LESS_EQUAL),
     "CMP(0, 30000.4 / 65535), CMP(0, 30000.6 / 65535), CMP(1, 2), CMP(0.5, 0.9)", {1, 0, 1, 0.5f}, 0},
    {"22.4.19 for any function", TEXELS(R16_UNORM, uint16_t, 1, 30000), COMPARING(EQUAL), "CMP(0, 30000.4 / 65535), 0, 0, 0", {1}, 0},
    {"22.4.19 NaN is not equal", TEXELS(R32_FLOAT, float, 2, NAN, 2), COMPARING(NOT_EQUAL), "CMP(0, 2), CMP(1, 2), 0, 0", {1}, 0},
    {"22.4.19 borders are compared", {1, 1, .levels = 1}, COMPARING(LESS, ADDRESS(BORDER), .BorderColor = {3}), "CMP(0, 2), CMP(2, 2), CMP(2, 4), 0", {0.5f, 1}, 0},
};
/* clang-format on */

static void every_rule_holds(IGNORED void **state) {
    use_target(FORMAT(R32G32B32A32_FLOAT), 2, 2);
    int failures = 0;
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        float found[4];
        bind_texture(rule->texture);
        bind_sampler(rule->sampler);
        draw_expression(rule->expression);
        rig_read(target, 0, 0, found, sizeof found);
        for (int i = 0; i < 4; i++) {
            float wanted = rule->expected[i];
            if (isnan(wanted) ? isnan(found[i]) : found[i] == wanted || fabsf(found[i] - wanted) <= rule->tolerance)
                continue;
            print_error("%s: value %d is %.9g, not %.9g\n", rule->section, i, found[i], wanted);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

/* 3.2.3.3 and 3.2.3.5 ask for a true division, whichever way a texel is read. */
static void normalized_values_are_exact(IGNORED void **state) {
    enum { COUNT = 1024 };
    static const struct {
        DXGI_FORMAT format;
        uint32_t bits, bytes;
        bool is_signed;
    } formats[] = {{FORMAT(R8G8B8A8_UNORM), 8, 4, false},
                   {FORMAT(R8_UNORM), 8, 1, false},
                   {FORMAT(R10G10B10A2_UNORM), 10, 4, false},
                   {FORMAT(R16_UNORM), 16, 2, false},
                   {FORMAT(R8G8_SNORM), 8, 2, true},
                   {FORMAT(R16G16_SNORM), 16, 4, true},
                   {FORMAT(R24_UNORM_X8_TYPELESS), 24, 4, false}};
    static uint8_t texels[4 * COUNT];
    static float found[COUNT][4];
    use_target(FORMAT(R32G32B32A32_FLOAT), COUNT, 1);
    bind_sampler((D3D11_SAMPLER_DESC)LINEAR());
    for (size_t k = 0; k < COUNT_OF(formats); k++) {
        uint32_t largest = low_bits(formats[k].bits - formats[k].is_signed);
        for (uint32_t i = 0; i < COUNT; i++)
            memcpy(texels + i * formats[k].bytes, &(uint32_t){i * 16411 & largest}, formats[k].bytes);
        bind_texture((Texture){COUNT, 1, .format = formats[k].format, .texels = texels, .pitch = sizeof texels});
        draw_expression("t[p.xy].x, t.Sample(s, p.xy / 1024).x, t.Gather(s, p.xy / 1024).w, 0");
        rig_read(target, 0, 0, found, sizeof found);
        for (uint32_t i = 0; i < 3 * COUNT; i++)
            assert_true(found[i / 3][i % 3] == (float)(i / 3 * 16411 & largest) / (float)largest);
    }
}

/* 3.2.2, 3.2.3.4, 3.2.3.6 and 3.2.3.8. */
static void targets_round_and_clamp(IGNORED void **state) {
    static const struct {
        DXGI_FORMAT format;
        const char *values;
        uint64_t stored;
    } cases[] = {
        {FORMAT(R8G8B8A8_UNORM), "asfloat(0x7fc00000), 2, -1, 0.501", 0x8000ff00},
        {FORMAT(R8G8B8A8_SNORM), "asfloat(0x7fc00000), -2, asfloat(0x7f800000), -0.25", 0xe07f8100},
        {FORMAT(R8G8B8A8_UNORM_SRGB), "asfloat(0x7fc00000), 1, 0.5, 0.2", 0x33bcff00},
        {FORMAT(R11G11B10_FLOAT), "-1, 1e9, 1.03, 0", 0x7bf << 11 | 0x1e0 << 22},
        {FORMAT(R16G16B16A16_FLOAT), "1.0009, -1e9, asfloat(0x7f800000), 1.1e-7", 0x00017c00fbff3c00},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t stored = 0;
        use_target(cases[i].format, 1, 1);
        draw_expression(cases[i].values);
        rig_read(target, 0, 0, &stored, cases[i].stored >> 32 ? 8 : 4);
        assert_int_equal(stored, cases[i].stored);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(every_rule_holds), RIG_TEST(normalized_values_are_exact),
                                       RIG_TEST(targets_round_and_clamp)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
