#include "scene.h"
#include <stdio.h>

enum { MOST_VERTICES = 16 };

float scene_pixels[SIDE][SIDE][8][4];
static ID3D11Resource *target, *vertex_buffer;
static ID3D11RenderTargetView *target_view;
static ID3D11DepthStencilView *depth_view;
static DXGI_SAMPLE_DESC sampling;

/* What scene_read needs for a multisampled target. Each is made at its first use. */
static void *reading_shader, *reading_buffer;
static ID3D11UnorderedAccessView *reading_view;
static ID3D11ShaderResourceView *samples_view;

void scene_target(UINT samples, UINT quality) {
    D3D11_TEXTURE2D_DESC desc =
        rig_texture_desc(DXGI_FORMAT_R32G32B32A32_FLOAT, D3D11_BIND_RENDER_TARGET | D3D11_BIND_SHADER_RESOURCE);
    desc.SampleDesc = sampling = (DXGI_SAMPLE_DESC){samples, quality};
    MAKE(Texture2D, &target, &desc, NULL);
    MAKE(RenderTargetView, &target_view, target, NULL);
    depth_view = NULL;
    samples_view = NULL;
    DO(OMSetRenderTargets, 1, &target_view, NULL);
}

ID3D11Resource *scene_depth(DXGI_FORMAT format, float depth, UINT8 stencil) {
    ID3D11Resource *buffer;
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(format, D3D11_BIND_DEPTH_STENCIL);
    desc.SampleDesc = sampling;
    MAKE(Texture2D, &buffer, &desc, NULL);
    MAKE(DepthStencilView, &depth_view, buffer, NULL);
    DO(ClearDepthStencilView, depth_view, D3D11_CLEAR_DEPTH | D3D11_CLEAR_STENCIL, depth, stencil);
    DO(OMSetRenderTargets, 1, &target_view, depth_view);
    return buffer;
}

void scene_clear(void) { DO(ClearRenderTargetView, target_view, (float[4]){0}); }

static void read_samples(void) {
    if (!reading_shader) {
        reading_shader = rig_shader("Texture2DMS<float4> t; RWStructuredBuffer<float4> to;"
                                    "[numthreads(8, 16, 1)] void main(uint3 i : SV_DispatchThreadID) {"
                                    "    to[(i.z * 16 + i.y) * 8 + i.x] = t.Load(i.yz, i.x); }",
                                    "cs_5_0");
        reading_buffer = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 16, NULL,
                                    sizeof scene_pixels);
        MAKE(UnorderedAccessView, &reading_view, reading_buffer, NULL);
    }
    if (!samples_view) MAKE(ShaderResourceView, &samples_view, target, NULL);

    DO(OMSetRenderTargets, 0, NULL, NULL);
    DO(CSSetShader, reading_shader, NULL, 0);
    DO(CSSetShaderResources, 0, 1, &samples_view);
    DO(CSSetUnorderedAccessViews, 0, 1, &reading_view, NULL);
    DO(Dispatch, 1, 1, SIDE);
    DO(OMSetRenderTargets, 1, &target_view, depth_view);
    rig_read(reading_buffer, 0, 0, scene_pixels, sizeof scene_pixels);
}

void scene_read(void) {
    if (sampling.Count > 1) {
        read_samples();
        return;
    }

    float colors[SIDE][SIDE][4];
    rig_read(target, 0, 0, colors, sizeof colors);
    for (int i = 0; i < SIDE * SIDE; i++) memcpy(scene_pixels[i / SIDE][i % SIDE], colors[i / SIDE][i % SIDE], 16);
}

float scene_sum(void) {
    scene_read();
    float sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        for (UINT sample = 0; sample < sampling.Count; sample++) sum += scene_pixels[i / SIDE][i % SIDE][sample][0];
    return sum;
}

void scene_vertex_shader(const char *outputs, const char *body) {
    char source[1024];
    snprintf(source, sizeof source,
             "float4 vertices[%d]; void main(uint id : SV_VertexID, out float4 at : SV_Position %s) {"
             "    float4 given = vertices[2 * id], value = vertices[2 * id + 1];"
             "    at = float4(given.x / 8 - 1, 1 - given.y / 8, given.z, 1) * (given.w != 0 ? given.w : 1); %s }",
             2 * MOST_VERTICES, outputs, body);
    DO(VSSetShader, rig_shader(source, "vs_5_0"), NULL, 0);
}

void scene_pixel_shader(const char *inputs, const char *body) {
    char source[1024];
    snprintf(source, sizeof source, "float4 main(float4 at : SV_Position %s) : SV_Target { %s }", inputs, body);
    DO(PSSetShader, rig_shader(source, "ps_5_0"), NULL, 0);
}

void scene_rasterizer(D3D11_RASTERIZER_DESC1 desc) {
    if (!desc.FillMode) desc.FillMode = D3D11_FILL_SOLID;
    if (!desc.CullMode) desc.CullMode = D3D11_CULL_NONE;
    void *object;
    OK(gpu, CreateRasterizerState1, &desc, (void *)&object);
    DO(RSSetState, object);
    com_release(object);
}

void scene_blend(D3D11_RENDER_TARGET_BLEND_DESC1 desc, const float *factor) {
    if (!desc.RenderTargetWriteMask) desc.RenderTargetWriteMask = D3D11_COLOR_WRITE_ENABLE_ALL;
    void *object;
    OK(gpu, CreateBlendState1, &(D3D11_BLEND_DESC1){.RenderTarget = {desc}}, (void *)&object);
    DO(OMSetBlendState, object, factor, UINT32_MAX);
    com_release(object);
}

void scene_blend_by_adding(void) {
    scene_blend((D3D11_RENDER_TARGET_BLEND_DESC1){TRUE, FALSE, D3D11_BLEND_ONE, D3D11_BLEND_ONE, D3D11_BLEND_OP_ADD,
                                                  D3D11_BLEND_ONE, D3D11_BLEND_ONE, .BlendOpAlpha = D3D11_BLEND_OP_ADD},
                NULL);
}

void scene_depth_state(D3D11_DEPTH_STENCIL_DESC desc, UINT reference) {
    ID3D11DepthStencilState *object;
    OK(gpu, CreateDepthStencilState, &desc, &object);
    DO(OMSetDepthStencilState, object, reference);
    com_release(object);
}

void scene_draw(D3D11_PRIMITIVE_TOPOLOGY topology, const SceneVertex *vertices, UINT count) {
    SceneVertex all[MOST_VERTICES] = {0};
    assert_true(count <= MOST_VERTICES);
    memcpy(all, vertices, count * sizeof *vertices);
    DO(UpdateSubresource, vertex_buffer, 0, NULL, all, 0, 0);
    DO(IASetPrimitiveTopology, topology);
    DO(Draw, count, 0);
}

void scene_cover(float depth) { DRAW(TRIANGLELIST, {.z = depth}, {.x = 40, .z = depth}, {.y = 40, .z = depth}); }

ID3D11Asynchronous *scene_begin_query(D3D11_QUERY type) {
    ID3D11Asynchronous *query;
    MAKE(Query, &query, &(D3D11_QUERY_DESC){type, 0});
    DO(Begin, query);
    return query;
}

void scene_end_query(ID3D11Asynchronous *query, void *result) {
    DO(End, query);
    HRESULT status;
    do status = DO(GetData, query, result, CALL(query, GetDataSize), 0);
    while (status == S_FALSE);
    assert_int_equal(status, S_OK);
}

UINT64 scene_end_occlusion(ID3D11Asynchronous *query) {
    UINT64 samples;
    scene_end_query(query, &samples);
    return samples;
}

bool scene_is_near(float value, float expected, float tolerance) {
    if (fabsf(value - expected) <= tolerance) return true;
    print_error("%.8g is not %.8g\n", value, expected);
    return false;
}

int scene_set_up(void **state) {
    rig_set_up(state);
    reading_shader = NULL;
    vertex_buffer = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, NULL, MOST_VERTICES * sizeof(SceneVertex));
    DO(VSSetConstantBuffers, 0, 1, (ID3D11Buffer **)&vertex_buffer);
    scene_target(1, 0);
    scene_rasterizer((D3D11_RASTERIZER_DESC1){.DepthClipEnable = TRUE});
    scene_vertex_shader("", "");
    scene_pixel_shader("", "return 1;");
    return 0;
}
