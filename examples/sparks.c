/* A spiral of sparks in Direct3D 10. Each is one point, which a geometry shader turns into a glowing square. */
#define COBJMACROS
#include "example.h"

#include <d3d10.h>
#include <string.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

enum { SIDE = 400, SPARKS = 900 };

static const char source[] =
    "float seconds;\n"
    "struct Corner { float4 position : SV_Position; float3 color : COLOR; float2 offset : OFFSET; };\n"
    "float3 vs(uint i : SV_VertexID) : SPARK {\n"
    "    float radius = sqrt(i / 1000.0), angle = i * 2.39996 + seconds * (1 - radius);\n"
    "    return float3(radius * float2(cos(angle), sin(angle)), radius);\n"
    "}\n"
    "[maxvertexcount(4)] void gs(point float3 spark[1] : SPARK, inout TriangleStream<Corner> strip) {\n"
    "    for (int i = 0; i < 4; i++) {\n"
    "        float2 offset = float2(i / 2, i % 2) * 2 - 1;\n"
    "        Corner corner = { spark[0].xy + 0.05 * offset, 0, 1, 1 - spark[0].z, 0.4, spark[0].z, offset };\n"
    "        strip.Append(corner);\n"
    "    }\n"
    "}\n"
    "float4 ps(Corner c) : SV_Target { return float4(2 * c.color * pow(saturate(1 - length(c.offset)), 2), 1); }\n";

static ID3D10Device *device;
static ID3D10Texture2D *back_buffer;
static ID3D10RenderTargetView *target;
static ID3D10Buffer *constants;
static ID3D10VertexShader *vs;
static ID3D10GeometryShader *gs;
static ID3D10PixelShader *ps;
static ID3D10BlendState *adding;

static void prepare(void) {
    static const char *const functions[] = {"vs", "gs", "ps"}, *const profiles[] = {"vs_4_0", "gs_4_0", "ps_4_0"};
    ID3D10Blob *code[3];
    const void *bytes[3];
    SIZE_T sizes[3];
    for (int i = 0; i < 3; i++) {
        CHECK(D3D10CompileShader(source, strlen(source), "sparks.hlsl", NULL, NULL, functions[i], profiles[i], 0,
                                 &code[i], NULL));
        bytes[i] = ID3D10Blob_GetBufferPointer(code[i]);
        sizes[i] = ID3D10Blob_GetBufferSize(code[i]);
    }
    CHECK(ID3D10Device_CreateVertexShader(device, bytes[0], sizes[0], &vs));
    CHECK(ID3D10Device_CreateGeometryShader(device, bytes[1], sizes[1], &gs));
    CHECK(ID3D10Device_CreatePixelShader(device, bytes[2], sizes[2], &ps));
    for (int i = 0; i < 3; i++) ID3D10Blob_Release(code[i]);

    D3D10_BLEND_DESC blend = {FALSE,
                              {TRUE},
                              D3D10_BLEND_ONE,
                              D3D10_BLEND_ONE,
                              D3D10_BLEND_OP_ADD,
                              D3D10_BLEND_ONE,
                              D3D10_BLEND_ZERO,
                              D3D10_BLEND_OP_ADD,
                              {D3D10_COLOR_WRITE_ENABLE_ALL}};
    D3D10_BUFFER_DESC buffer = {.ByteWidth = 16, .BindFlags = D3D10_BIND_CONSTANT_BUFFER};
    CHECK(ID3D10Device_CreateBlendState(device, &blend, &adding));
    CHECK(ID3D10Device_CreateBuffer(device, &buffer, NULL, &constants));
    CHECK(ID3D10Device_CreateRenderTargetView(device, (ID3D10Resource *)back_buffer, NULL, &target));

    ID3D10Device_IASetPrimitiveTopology(device, D3D10_PRIMITIVE_TOPOLOGY_POINTLIST);
    ID3D10Device_VSSetConstantBuffers(device, 0, 1, &constants);
    ID3D10Device_VSSetShader(device, vs);
    ID3D10Device_GSSetShader(device, gs);
    ID3D10Device_PSSetShader(device, ps);
    ID3D10Device_RSSetViewports(device, 1, (&(D3D10_VIEWPORT){0, 0, SIDE, SIDE, 0, 1}));
    ID3D10Device_OMSetBlendState(device, adding, NULL, D3D10_DEFAULT_SAMPLE_MASK);
    ID3D10Device_OMSetRenderTargets(device, 1, &target, NULL);
}

static void draw(float seconds) {
    const float background[4] = {.02f, .02f, .05f, 1}, values[4] = {seconds};
    ID3D10Device_ClearRenderTargetView(device, target, background);
    ID3D10Device_UpdateSubresource(device, (ID3D10Resource *)constants, 0, NULL, values, 0, 0);
    ID3D10Device_Draw(device, SPARKS, 0);
}

static void save_picture(const char *path) {
    D3D10_TEXTURE2D_DESC desc = {
        SIDE, SIDE, 1, 1, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, D3D10_USAGE_STAGING, 0, D3D10_CPU_ACCESS_READ, 0};
    ID3D10Texture2D *copy;
    D3D10_MAPPED_TEXTURE2D mapped;
    draw(0);
    CHECK(ID3D10Device_CreateTexture2D(device, &desc, NULL, &copy));
    ID3D10Device_CopyResource(device, (ID3D10Resource *)copy, (ID3D10Resource *)back_buffer);
    CHECK(ID3D10Texture2D_Map(copy, 0, D3D10_MAP_READ, 0, &mapped));
    check(stbi_write_png(path, SIDE, SIDE, 4, mapped.pData, (int)mapped.RowPitch) ? S_OK : E_FAIL,
          "Saving the picture");
    ID3D10Texture2D_Unmap(copy, 0);
    ID3D10Texture2D_Release(copy);
}

int main(int argc, char **argv) {
    DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {SIDE, SIDE, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 .SampleDesc.Count = 1,
                                 .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                 .BufferCount = 1,
                                 .OutputWindow = open_window("Sparks", SIDE, SIDE, wants_window(argc, argv)),
                                 .Windowed = TRUE};
    IDXGISwapChain *chain;
    CHECK(D3D10CreateDeviceAndSwapChain(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, D3D10_SDK_VERSION, &desc, &chain,
                                        &device));
    CHECK(IDXGISwapChain_GetBuffer(chain, 0, &IID_ID3D10Texture2D, (void **)&back_buffer));
    prepare();

    if (argc == 2) save_picture(argv[1]);
    for (DWORD start = milliseconds(); argc == 1 && stays_open();) {
        draw((milliseconds() - start) / 1000.f);
        CHECK(IDXGISwapChain_Present(chain, 1, 0));
    }
    void *objects[] = {adding, ps, gs, vs, constants, target, back_buffer, chain, device};
    for (size_t i = 0; i < ARRAYSIZE(objects); i++) IUnknown_Release((IUnknown *)objects[i]);
    return 0;
}
