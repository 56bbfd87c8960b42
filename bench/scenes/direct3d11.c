/* The landscape in Direct3D 11, with shaders in HLSL. */
#include "world11.h"

static Program programs[3];
static Image images[4];

static void unbind_inputs(void) { DO(PSSetShaderResources, 1, 3, (ID3D11ShaderResourceView *[3]){0}); }

static void prepare_forward(void) {
    prepare_world();
    images[0] = make_image(1024, 1024, DXGI_FORMAT_R32_TYPELESS, D3D11_BIND_DEPTH_STENCIL | D3D11_BIND_SHADER_RESOURCE,
                           1, NULL);
    set_sampler(1, D3D11_FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, D3D11_TEXTURE_ADDRESS_CLAMP);
    programs[0] =
        make_program(COMMON "float4 vs(Vertex v) : SV_Position { return mul(mul(v.position, world), sun_camera); }",
                     elements, MESH_ELEMENTS);
    programs[1] = make_program(
        COMMON OBJECT_VS
        "Texture2D<float> shadows : register(t1);\n"
        "SamplerComparisonState nearer : register(s1);\n"
        "float4 ps(Pixel p) : SV_Target {\n"
        "    float3 s = mul(float4(p.world_at, 1), sun_camera).xyz, n = normalize(p.normal);\n"
        "    float lit = shadows.SampleCmpLevelZero(nearer, s.xy * float2(0.5, -0.5) + 0.5, s.z - 0.003);\n"
        "    float3 color = albedo.Sample(trilinear, p.uv).rgb, to_lamp = float3(2, 3, -4) - p.world_at;\n"
        "    float3 lamp = shade(color, p.world_at, n, normalize(to_lamp)) * 6 / (1 + dot(to_lamp, to_lamp));\n"
        "    return float4(0.15 * color + lit * shade(color, p.world_at, n, sun) + lamp, 1);\n"
        "}",
        elements, MESH_ELEMENTS);
}

static void draw_forward(float seconds) {
    set_frame(LANDSCAPE_EYE);
    unbind_inputs();
    begin_pass(&programs[0], 0, NULL, &images[0]);
    draw_world(seconds);
    begin_pass(&programs[1], 1, &screen, &screen_depth);
    DO(PSSetShaderResources, 1, 1, &images[0].view);
    draw_world(seconds);
}

static void prepare_deferred(void) {
    static const DXGI_FORMAT formats[] = {DXGI_FORMAT_R8G8B8A8_UNORM, DXGI_FORMAT_R16G16B16A16_FLOAT,
                                          DXGI_FORMAT_R32G32B32A32_FLOAT, DXGI_FORMAT_R16G16B16A16_FLOAT};
    prepare_world();
    for (int i = 0; i < 4; i++) images[i] = make_image(width, height, formats[i], READ_AND_DRAWN, 1, NULL);
    programs[0] = make_program(COMMON OBJECT_VS "void ps(Pixel p, out float4 color : SV_Target0, out float4 normal : "
                                                "SV_Target1, out float4 at : SV_Target2) {\n"
                                                "    color = albedo.Sample(trilinear, p.uv), normal = "
                                                "float4(normalize(p.normal), 0), at = float4(p.world_at, 1);\n"
                                                "}",
                               elements, MESH_ELEMENTS);
    programs[1] = make_program(
        COMMON SCREEN_VS
        "Texture2D colors : register(t1), normals : register(t2), positions : register(t3);\n"
        "cbuffer Lamps : register(b2) { float4 lamps[8]; };\n"
        "float4 ps(float4 p : SV_Position) : SV_Target {\n"
        "    int3 texel = int3(p.xy, 0);\n"
        "    float3 color = colors.Load(texel).rgb, n = normals.Load(texel).xyz, at = positions.Load(texel).xyz;\n"
        "    float3 sum = 0.1 * color;\n"
        "    for (int i = 0; i < 8; i++) {\n"
        "        float3 l = lamps[i].xyz - at;\n"
        "        sum += shade(color, at, n, normalize(l)) * lamps[i].w / (1 + dot(l, l));\n"
        "    }\n"
        "    return float4(sum, 1);\n"
        "}",
        NULL, 0);
    programs[2] = make_program(SCREEN_VS "Texture2D light : register(t1);\n"
                                         "float4 ps(float4 p : SV_Position) : SV_Target { float4 c = "
                                         "light.Load(int3(p.xy, 0)); return sqrt(c / (1 + c)); }",
                               NULL, 0);
    D3DXVECTOR4 lamps[8];
    for (int i = 0; i < 8; i++) lamps[i] = (D3DXVECTOR4){7 * cosf(.8f * i), 2.5f, 7 * sinf(.8f * i), 6 + i};
    fill_buffer(make_constants(2, sizeof lamps), lamps, sizeof lamps);
}

static void draw_screen(const Program *program, const Image *to, const Image *inputs, UINT count) {
    unbind_inputs();
    set_targets(1, to, NULL);
    set_program(program);
    for (UINT i = 0; i < count; i++) DO(PSSetShaderResources, 1 + i, 1, &inputs[i].view);
    DO(Draw, 3, 0);
    unbind_inputs();
}

static void draw_deferred(float seconds) {
    set_frame(LANDSCAPE_EYE);
    begin_pass(&programs[0], 3, images, &screen_depth);
    draw_world(seconds);
    draw_screen(&programs[1], &images[3], images, 3);
    draw_screen(&programs[2], &screen, &images[3], 1);
}

enum { CROWD_SIDE = 48, CROWD = CROWD_SIDE * CROWD_SIDE };
static ID3D11Buffer *instances;

static void prepare_crowd(int rings, int sides, const char *source) {
    prepare_world();
    torus = make_model(rings, sides, torus_point);
    instances = make_buffer(D3D11_BIND_VERTEX_BUFFER, NULL, CROWD * sizeof(D3DXMATRIX));
    DO(IASetVertexBuffers, 1, 1, &instances, &(UINT){sizeof(D3DXMATRIX)}, &(UINT){0});
    programs[0] = make_program(source, elements, ARRAYSIZE(elements));
}

static void prepare_instances(void) {
    prepare_crowd(12, 6,
                  COMMON SUNLIT_PS
                  "Pixel vs(Vertex v, float4 r[4] : WORLD) { return transform(v, float4x4(r[0], r[1], r[2], r[3])); }");
}

static void draw_instances(float seconds) {
    static D3DXMATRIX worlds[CROWD];
    for (int i = 0; i < CROWD; i++) worlds[i] = grid_cell(i, CROWD_SIDE, 2.5f, seconds);
    fill_buffer(instances, worlds, sizeof worlds);
    set_frame(4, 28, -62);
    begin_pass(&programs[0], 1, &screen, &screen_depth);
    bind_model(&torus);
    DO(DrawIndexedInstanced, torus.index_count, CROWD, 0, 0, 0);
}

static void prepare_draws11(void) {
    prepare_world();
    torus = make_model(12, 6, torus_point);
    programs[0] = make_program(COMMON OBJECT_VS SUNLIT_PS, elements, MESH_ELEMENTS);
}

static void draw_draws11(float seconds) {
    set_frame(4, 28, -62);
    begin_pass(&programs[0], 1, &screen, &screen_depth);
    for (int i = 0; i < CROWD; i++) draw_model(&torus, grid_cell(i, CROWD_SIDE, 2.5f, seconds));
}

static ID3D10Device *device10;
static ID3D10Buffer *vertices10, *indices10, *constants10;

static ID3D10Buffer *buffer10_of(ID3D11Buffer *buffer) {
    void *older;
    CALL(buffer, QueryInterface, &IID_ID3D10Buffer, &older);
    keep(older);
    return older;
}

static void prepare_draws10(void) {
    check(D3D10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, D3D10_SDK_VERSION, &device10),
          "D3D10CreateDevice");
    switch_to_device10(device10);
    prepare_draws11();
    vertices10 = buffer10_of(torus.vertices);
    indices10 = buffer10_of(torus.indices);
    constants10 = buffer10_of(object_constants);
}

/* Makes draw_model's calls through Direct3D 10. */
static void draw_draws10(float seconds) {
    set_frame(4, 28, -62);
    begin_pass(&programs[0], 1, &screen, &screen_depth);
    for (int i = 0; i < CROWD; i++) {
        D3DXMATRIX world = grid_cell(i, CROWD_SIDE, 2.5f, seconds);
        void *mapped;
        CALL(constants10, Map, D3D10_MAP_WRITE_DISCARD, 0, &mapped);
        memcpy(mapped, D3DXMatrixTranspose(&world, &world), sizeof world);
        constants10->lpVtbl->Unmap(constants10);
        device10->lpVtbl->IASetVertexBuffers(device10, 0, 1, &vertices10, &(UINT){sizeof(MeshVertex)}, &(UINT){0});
        device10->lpVtbl->IASetIndexBuffer(device10, indices10, DXGI_FORMAT_R16_UINT, 0);
        device10->lpVtbl->DrawIndexed(device10, torus.index_count, 0, 0);
    }
}

/* Each group keeps a run of 128 pixels and its margins in shared memory. */
#define BLUR(axis) \
    "Texture2D source : register(t0);\n" \
    "RWTexture2D<unorm float4> result : register(u0);\n" \
    "static const float weights[5] = { 0.227, 0.195, 0.122, 0.054, 0.016 };\n" \
    "groupshared float4 run[136];\n" \
    "[numthreads(128, 1, 1)] void cs(int3 id : SV_DispatchThreadID, int i : SV_GroupIndex) {\n" \
    "    run[i] = source.Load(int3((id.xy - int2(4, 0))." axis ", 0));\n" \
    "    if (i < 8) run[i + 128] = source.Load(int3((id.xy + int2(124, 0))." axis ", 0));\n" \
    "    GroupMemoryBarrierWithGroupSync();\n" \
    "    float4 sum = weights[0] * run[i + 4];\n" \
    "    [unroll] for (int k = 1; k < 5; k++) sum += weights[k] * (run[i + 4 - k] + run[i + 4 + k]);\n" \
    "    result[id." axis "] = sum;\n" \
    "}"

static void prepare_blur(void) {
    prepare_world();
    for (int i = 0; i < 3; i++)
        images[i] = make_image(width, height, DXGI_FORMAT_R8G8B8A8_UNORM, READ_AND_DRAWN | D3D11_BIND_UNORDERED_ACCESS,
                               1, NULL);
    programs[0] = make_program(COMMON OBJECT_VS SUNLIT_PS, elements, MESH_ELEMENTS);
    programs[1] = make_program(BLUR("xy"), NULL, 0);
    programs[2] = make_program(BLUR("yx"), NULL, 0);
    set_frame(LANDSCAPE_EYE);
    begin_pass(&programs[0], 1, images, &screen_depth);
    draw_world(0);
    set_targets(0, NULL, NULL);
    screen = images[2];
}

static void draw_blur(float seconds) {
    (void)seconds;
    for (int pass = 0; pass < 2; pass++) {
        set_program(&programs[1 + pass]);
        DO(CSSetUnorderedAccessViews, 0, 1, &images[pass + 1].unordered, NULL);
        DO(CSSetShaderResources, 0, 1, &images[pass].view);
        DO(Dispatch, ((pass ? height : width) + 127) / 128, pass ? width : height, 1);
    }
}

/* Nearly all the vertices fall beside the screen, so that little else takes time. */
#define PRODUCTS(packing, color) \
    "cbuffer Frame : register(b0) { float4x4 camera; };\n" \
    "cbuffer Matrices : register(b2) { " packing " float4x4 matrices[16]; };\n" \
    "float4 vs(float4 p : POSITION, float4 r[4] : WORLD) : SV_Position {\n" \
    "    [unroll] for (int i = 0; i < 16; i++) p = mul(p, matrices[i]);\n" \
    "    return mul(p + float4(20 * r[3].xyz - float3(25, 0, 25), 0), camera);\n" \
    "}\n" \
    "float4 ps() : SV_Target { return float4(" color ", 1); }"

static void prepare_products(const char *source) {
    D3DXMATRIX matrices[16];
    for (int i = 0; i < 16; i++) D3DXMatrixRotationY(&matrices[i], .1f * i);
    prepare_crowd(32, 16, source);
    fill_buffer(make_constants(2, sizeof matrices), matrices, sizeof matrices);
}

static void prepare_dp4(void) { prepare_products(PRODUCTS("column_major", "1, 0.5, 0")); }
static void prepare_mad(void) { prepare_products(PRODUCTS("row_major", "0, 0.5, 1")); }

const Scene direct3d11_scenes[] = {
    {"forward11", "Two lights, and a filtered shadow map", prepare_forward, draw_forward},
    {"deferred11", "Three targets, eight lights into a float target, and tone mapping", prepare_deferred,
     draw_deferred},
    {"crowd11", "2,304 instances in one draw", prepare_instances, draw_instances},
    {"draws11", "The same crowd in 2,304 draws", prepare_draws11, draw_draws11},
    {"draws10", "The same draws through Direct3D 10", prepare_draws10, draw_draws10},
    {"blur11", "A blur in two compute passes, through shared memory", prepare_blur, draw_blur},
    {"dp4", "16 column-major matrix products for each of 1.3 million vertices", prepare_dp4, draw_instances},
    {"mad", "The same, row-major", prepare_mad, draw_instances},
    {0},
};
