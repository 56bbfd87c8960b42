/* Random scenes in Direct3D 11, through all six stages. */
#include "kit11.h"
#include "random.h"

#include <stdio.h>

enum { TEXTURE_SIDE = 32, MOST_VERTICES = 1800 };

#define COMMON \
    "cbuffer Numbers : register(b0) { float4 k[8]; };\n" \
    "Texture2D image : register(t0);\n" \
    "SamplerState filter : register(s0);\n" \
    "struct V { float4 p : SV_Position; float4 c : COLOR; };\n" \
    "V vs(float4 p : POSITION, float4 c : COLOR, uint i : SV_InstanceID) {\n" \
    "    V v = { float4(p.xy + i * k[0].xy / 4, p.z / 2 + 0.5, 1 + p.w / 4), c * k[1] + k[2] };\n" \
    "    return v;\n" \
    "}\n"

static const char *const pixel_shaders[] = {
    "float4 ps(V v) : SV_Target { return v.c * image.Sample(filter, v.c.xy * 3); }",
    "float4 ps(V v) : SV_Target { return image.GatherGreen(filter, v.c.zw) + ddx(v.c) + sin(v.c * 5) * k[3]; }",
    "float4 ps(V v, bool front : SV_IsFrontFace) : SV_Target {\n"
    "    uint h = (uint)v.p.x * 2654435761u ^ (uint)v.p.y;\n"
    "    float4 sum = image.Load(int3(h % 37, h >> 27, 0));\n"
    "    [loop] for (uint i = 0; i < (h >> 8) % 5; i++) sum += exp2(-abs(v.c)) * k[i] / 4;\n"
    "    if (sum.x < -0.25) discard;\n"
    "    return front ? sum : 1 - sum;\n"
    "}",
};

static const char geometry_shader[] =
    "[maxvertexcount(6)] void gs(triangle V v[3], uint id : SV_PrimitiveID, inout TriangleStream<V> s) {\n"
    "    for (uint copy = 0; copy <= id % 2; copy++) {\n"
    "        for (int i = 0; i < 3; i++) { V o = v[i]; o.p.xy += copy * k[4].xy / 2; s.Append(o); }\n"
    "        s.RestartStrip();\n"
    "    }\n"
    "}\n";

#define TESSELLATION(partitioning) \
    "struct F { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };\n" \
    "F factors() { F f = { 4 + 3 * k[5] }; return f; }\n" \
    "[domain(\"tri\")] [partitioning(\"" partitioning "\")] [outputtopology(\"triangle_cw\")]\n" \
    "[outputcontrolpoints(3)] [patchconstantfunc(\"factors\")]\n" \
    "V hs(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }\n" \
    "[domain(\"tri\")] V ds(F f, float3 w : SV_DomainLocation, const OutputPatch<V, 3> v) {\n" \
    "    V o = { w.x * v[0].p + w.y * v[1].p + w.z * v[2].p, w.x * v[0].c + w.y * v[1].c + w.z * v[2].c };\n" \
    "    o.p.xy += w.x * w.y * k[6].xy;\n" \
    "    return o;\n" \
    "}\n"

static const char compute_shader[] =
    "cbuffer Numbers : register(b0) { float4 k[8]; };\n"
    "RWTexture2D<unorm float4> result : register(u0);\n"
    "RWTexture2D<uint> tickets : register(u1);\n"
    "groupshared float4 cells[64];\n"
    "groupshared uint total;\n"
    "[numthreads(8, 8, 1)] void cs(uint3 id : SV_DispatchThreadID, uint i : SV_GroupIndex) {\n"
    "    if (i == 0) total = 0;\n"
    "    cells[i] = cos(id.x * k[7] + id.y * k[i % 8]);\n"
    "    GroupMemoryBarrierWithGroupSync();\n"
    "    InterlockedAdd(total, (uint)(abs(cells[i].x) * 100));\n"
    "    GroupMemoryBarrierWithGroupSync();\n"
    "    uint ticket = 0;\n"
    "    [loop] for (uint n = total % 3; n; n--) InterlockedAdd(tickets[uint2(i % 2, 0)], 1, ticket);\n"
    "    result[id.xy] = frac(cells[63 - i] + cells[i ^ 9] + (total + ticket) / 4096.0);\n"
    "}";

static void set_random_numbers(void) {
    float numbers[8][4];
    random_floats(numbers, sizeof numbers, -1, 1);
    fill_buffer(make_constants(0, sizeof numbers), numbers, sizeof numbers);
}

static Image random_image(void) {
    if (one_in(3)) {
        Image image = make_image(TEXTURE_SIDE, TEXTURE_SIDE, DXGI_FORMAT_R8G8B8A8_UNORM,
                                 D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_UNORDERED_ACCESS, 1, NULL);
        Program program = make_program(compute_shader, NULL, 0);
        set_program(&program);
        DO(CSSetUnorderedAccessViews, 0, 1, &image.unordered, NULL);
        Image tickets = make_image(2, 1, DXGI_FORMAT_R32_UINT, D3D11_BIND_UNORDERED_ACCESS, 1, NULL);
        DO(ClearUnorderedAccessViewUint, tickets.unordered, (const UINT[4]){0});
        DO(CSSetUnorderedAccessViews, 1, 1, &tickets.unordered, NULL);
        DO(Dispatch, TEXTURE_SIDE / 8, TEXTURE_SIDE / 8, 1);
        DO(CSSetUnorderedAccessViews, 0, 1, (ID3D11UnorderedAccessView *[1]){0}, NULL);
        return image;
    }
    static const DXGI_FORMAT formats[] = {DXGI_FORMAT_R8G8B8A8_UNORM, DXGI_FORMAT_B8G8R8A8_UNORM_SRGB,
                                          DXGI_FORMAT_R10G10B10A2_UNORM, DXGI_FORMAT_R16G16_SNORM};
    DWORD texels[TEXTURE_SIDE * TEXTURE_SIDE];
    for (size_t i = 0; i < ARRAYSIZE(texels); i++) texels[i] = random_bits();
    return make_image(TEXTURE_SIDE, TEXTURE_SIDE, PICK(formats), D3D11_BIND_SHADER_RESOURCE, 1, texels);
}

static void set_random_state(void) {
    static const D3D11_FILTER filters[] = {D3D11_FILTER_MIN_MAG_MIP_POINT, D3D11_FILTER_MIN_MAG_MIP_LINEAR,
                                           D3D11_FILTER_ANISOTROPIC};
    Image image = random_image();
    D3D11_FILTER filter = PICK(filters);
    ID3D11SamplerState *sampler = make_sampler(filter, random_int(1, 5));
    DO(PSSetShaderResources, 0, 1, &image.view);
    DO(PSSetSamplers, 0, 1, &sampler);
    DO(OMSetBlendState, one_in(2) ? make_blend(D3D11_BLEND_SRC_ALPHA, D3D11_BLEND_INV_SRC_ALPHA) : NULL, NULL, ~0u);
    D3D11_RASTERIZER_DESC desc = {.FillMode = one_in(6) ? D3D11_FILL_WIREFRAME : D3D11_FILL_SOLID};
    desc.CullMode = random_int(1, 3);
    desc.DepthBias = random_int(-100, 100);
    desc.DepthClipEnable = one_in(2);
    ID3D11RasterizerState *rasterizer;
    MAKE(RasterizerState, &rasterizer, &desc);
    DO(RSSetState, rasterizer);
}

static void draw_layer(void) {
    static const D3D11_INPUT_ELEMENT_DESC elements[] = {
        {.SemanticName = "POSITION", .Format = DXGI_FORMAT_R32G32B32A32_FLOAT},
        {.SemanticName = "COLOR", .Format = DXGI_FORMAT_R32G32B32A32_FLOAT, .AlignedByteOffset = 16}};
    static const char *const tessellations[] = {"", "", "", TESSELLATION("integer"), TESSELLATION("fractional_odd")};
    static float vertices[MOST_VERTICES][8];
    static char source[4096];
    set_random_numbers();
    set_random_state();
    const char *tessellation = PICK(tessellations), *geometry = one_in(3) ? geometry_shader : "";
    snprintf(source, sizeof source, COMMON "%s%s%s", tessellation, geometry, PICK(pixel_shaders));
    Program program = make_program(source, elements, ARRAYSIZE(elements));
    set_program(&program);

    UINT count = one_in(2) || *tessellation ? 30 : MOST_VERTICES;
    random_floats(vertices, count * sizeof *vertices, -1, 1);
    for (UINT i = 0; count == MOST_VERTICES && i < count; i++)
        for (int axis = 0; i % 3 && axis < 2; axis++)
            vertices[i][axis] = vertices[i - i % 3][axis] + vertices[i][axis] / 8;
    ID3D11Buffer *buffer = make_buffer(D3D11_BIND_VERTEX_BUFFER, vertices, count * sizeof *vertices);
    DO(IASetVertexBuffers, 0, 1, &buffer, &(UINT){sizeof *vertices}, &(UINT){0});
    D3D11_PRIMITIVE_TOPOLOGY topology =
        *geometry || one_in(2) ? D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST : random_int(1, 4);
    DO(IASetPrimitiveTopology, *tessellation ? D3D11_PRIMITIVE_TOPOLOGY_3_CONTROL_POINT_PATCHLIST : topology);
    DO(DrawInstanced, count, random_int(1, 3), 0, 0);
}

size_t draw_random_d3d11(int columns, int rows, void *pixels) {
    static const struct {
        DXGI_FORMAT format;
        UINT bytes;
    } kinds[] = {{DXGI_FORMAT_R8G8B8A8_UNORM, 4},
                 {DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, 4},
                 {DXGI_FORMAT_R11G11B10_FLOAT, 4},
                 {DXGI_FORMAT_R16G16B16A16_FLOAT, 8},
                 {DXGI_FORMAT_R32G32B32A32_FLOAT, 16}};
    open_device11(columns, rows);
    int kind = random_int(0, ARRAYSIZE(kinds) - 1);
    UINT samples = one_in(4) ? 4 : 1;
    Image drawn = make_image(columns, rows, kinds[kind].format, D3D11_BIND_RENDER_TARGET, samples, NULL),
          result = drawn;
    Image drawn_depth =
        make_image(columns, rows, one_in(2) ? DXGI_FORMAT_D32_FLOAT_S8X24_UINT : DXGI_FORMAT_D24_UNORM_S8_UINT,
                   D3D11_BIND_DEPTH_STENCIL, samples, NULL);
    set_targets(1, &drawn, &drawn_depth);
    DO(ClearRenderTargetView, drawn.target, (float[]){.125f, .25f, .375f, .5f});
    DO(ClearDepthStencilView, drawn_depth.depth, D3D11_CLEAR_DEPTH, .75f, 0);
    for (int layers = random_int(1, 2); layers--;) draw_layer();
    if (samples > 1) {
        result = make_image(columns, rows, kinds[kind].format, 0, 1, NULL);
        DO(ResolveSubresource, result.texture, 0, drawn.texture, 0, kinds[kind].format);
    }
    read_image(&result, kinds[kind].bytes, pixels);
    close_device11();
    return (size_t)columns * rows * kinds[kind].bytes;
}
