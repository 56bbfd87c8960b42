/* One cube in Direct3D 11, four times over: with its matrices transposed before upload, not transposed, declared
 * row_major, and with mul's operands swapped. The second is the mistake. It prints each vertex shader's listing. */
#define COBJMACROS
#include "example.h"

#include <d3d11.h>
#include <d3dcompiler.h>
#include <stdio.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

enum { PANELS = 4, SIDE = 220, WIDTH = PANELS * SIDE };

static const char source[] =
    "cbuffer Matrices { PACKING float4x4 world, view, projection; };\n"
    "struct Pixel { float4 position : SV_Position; float3 corner : CORNER; };\n"
    "Pixel vs(float4 position : POSITION) {\n"
    "    Pixel pixel = { APPLY(APPLY(APPLY(position, world), view), projection), position.xyz };\n"
    "    return pixel;\n"
    "}\n"
    "float4 ps(Pixel pixel) : SV_Target { return float4(pixel.corner / 2 + 0.5, 1); }\n";

static const struct {
    const char *name, *packing, *apply;
    BOOL transposes;
} panels[PANELS] = {{"Transposed before upload", "", "mul(v, m)", TRUE},
                    {"Not transposed", "", "mul(v, m)", FALSE},
                    {"Declared row_major", "row_major", "mul(v, m)", FALSE},
                    {"Operands swapped", "", "mul(m, v)", FALSE}};

static ID3D11Device *device;
static ID3D11DeviceContext *context;
static IDXGISwapChain *chain;
static ID3D11Texture2D *back_buffer;
static ID3D11RenderTargetView *target;
static ID3D11Buffer *matrices;
static ID3D11VertexShader *shaders[PANELS];

static ID3DBlob *compile(int panel, const char *function, const char *profile) {
    char text[1024];
    ID3DBlob *code;
    snprintf(text, sizeof text, "#define PACKING %s\n#define APPLY(v, m) %s\n%s", panels[panel].packing,
             panels[panel].apply, source);
    CHECK(D3DCompile(text, strlen(text), "cube.hlsl", NULL, NULL, function, profile, 0, 0, &code, NULL));
    return code;
}

static void print_listing(const char *name, ID3DBlob *code) {
    ID3DBlob *listing;
    CHECK(D3DDisassemble(ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code), 0, NULL, &listing));
    printf("// %s\n%s\n", name, strstr(ID3D10Blob_GetBufferPointer(listing), "\nvs_4_0") + 1);
    ID3D10Blob_Release(listing);
}

static void make_shaders(void) {
    static const D3D11_INPUT_ELEMENT_DESC position = {.SemanticName = "POSITION",
                                                      .Format = DXGI_FORMAT_R32G32B32_FLOAT};
    for (int panel = 0; panel < PANELS; panel++) {
        ID3DBlob *code = compile(panel, "vs", "vs_4_0");
        ID3D11InputLayout *layout;
        CHECK(ID3D11Device_CreateVertexShader(device, ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code),
                                              NULL, &shaders[panel]));
        CHECK(ID3D11Device_CreateInputLayout(device, &position, 1, ID3D10Blob_GetBufferPointer(code),
                                             ID3D10Blob_GetBufferSize(code), &layout));
        ID3D11DeviceContext_IASetInputLayout(context, layout);
        ID3D11InputLayout_Release(layout);
        print_listing(panels[panel].name, code);
        ID3D10Blob_Release(code);
    }
    ID3DBlob *code = compile(0, "ps", "ps_4_0");
    ID3D11PixelShader *shader;
    CHECK(ID3D11Device_CreatePixelShader(device, ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code),
                                         NULL, &shader));
    ID3D11DeviceContext_PSSetShader(context, shader, NULL, 0);
    ID3D11PixelShader_Release(shader);
    ID3D10Blob_Release(code);
}

static ID3D11Buffer *make_buffer(UINT bind, const void *data, UINT size) {
    D3D11_BUFFER_DESC desc = {.ByteWidth = size, .BindFlags = bind};
    D3D11_SUBRESOURCE_DATA contents = {.pSysMem = data};
    ID3D11Buffer *buffer;
    CHECK(ID3D11Device_CreateBuffer(device, &desc, data ? &contents : NULL, &buffer));
    return buffer;
}

static void make_cube(void) {
    static const float corners[8][3] = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1},
                                        {-1, -1, 1},  {1, -1, 1},  {-1, 1, 1},  {1, 1, 1}};
    static const WORD faces[6][6] = {{0, 2, 3, 0, 3, 1}, {5, 7, 6, 5, 6, 4}, {4, 6, 2, 4, 2, 0},
                                     {1, 3, 7, 1, 7, 5}, {2, 6, 7, 2, 7, 3}, {4, 0, 1, 4, 1, 5}};
    ID3D11Buffer *vertices = make_buffer(D3D11_BIND_VERTEX_BUFFER, corners, sizeof corners);
    ID3D11Buffer *indices = make_buffer(D3D11_BIND_INDEX_BUFFER, faces, sizeof faces);
    UINT stride = sizeof *corners, offset = 0;
    matrices = make_buffer(D3D11_BIND_CONSTANT_BUFFER, NULL, 3 * sizeof(D3DXMATRIX));
    ID3D11DeviceContext_IASetVertexBuffers(context, 0, 1, &vertices, &stride, &offset);
    ID3D11DeviceContext_IASetIndexBuffer(context, indices, DXGI_FORMAT_R16_UINT, 0);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    ID3D11DeviceContext_VSSetConstantBuffers(context, 0, 1, &matrices);
    ID3D11Buffer_Release(vertices);
    ID3D11Buffer_Release(indices);
}

static void draw(float seconds) {
    static const float background[4] = {.1f, .12f, .16f, 1};
    ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target, NULL);
    ID3D11DeviceContext_ClearRenderTargetView(context, target, background);
    for (int panel = 0; panel < PANELS; panel++) {
        D3DXMATRIX m[3];
        D3DXMatrixRotationY(&m[0], .6f + seconds);
        D3DXMatrixLookAtLH(&m[1], &(D3DXVECTOR3){0, 2.5f, -4.5f}, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
        D3DXMatrixPerspectiveFovLH(&m[2], .8f, 1, 1, 20);
        for (int i = 0; i < 3 && panels[panel].transposes; i++) D3DXMatrixTranspose(&m[i], &m[i]);
        D3D11_VIEWPORT viewport = {panel * SIDE, 0, SIDE, SIDE, 0, 1};
        ID3D11DeviceContext_UpdateSubresource(context, (ID3D11Resource *)matrices, 0, NULL, m, 0, 0);
        ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
        ID3D11DeviceContext_VSSetShader(context, shaders[panel], NULL, 0);
        ID3D11DeviceContext_DrawIndexed(context, 36, 0, 0);
    }
}

static void save_picture(const char *path) {
    D3D11_TEXTURE2D_DESC desc = {
        WIDTH, SIDE, 1, 1, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, D3D11_USAGE_STAGING, 0, D3D11_CPU_ACCESS_READ, 0};
    ID3D11Resource *copy;
    D3D11_MAPPED_SUBRESOURCE mapped;
    draw(0);
    CHECK(ID3D11Device_CreateTexture2D(device, &desc, NULL, (ID3D11Texture2D **)&copy));
    ID3D11DeviceContext_CopyResource(context, copy, (ID3D11Resource *)back_buffer);
    CHECK(ID3D11DeviceContext_Map(context, copy, 0, D3D11_MAP_READ, 0, &mapped));
    check(stbi_write_png(path, WIDTH, SIDE, 4, mapped.pData, (int)mapped.RowPitch) ? S_OK : E_FAIL,
          "Saving the picture");
    ID3D11DeviceContext_Unmap(context, copy, 0);
    ID3D11Resource_Release(copy);
}

int main(int argc, char **argv) {
    DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {WIDTH, SIDE, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 .SampleDesc.Count = 1,
                                 .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                 .BufferCount = 1,
                                 .OutputWindow = open_window("Four cubes", WIDTH, SIDE, wants_window(argc, argv)),
                                 .Windowed = TRUE};
    CHECK(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &desc,
                                        &chain, &device, NULL, &context));
    CHECK(IDXGISwapChain_GetBuffer(chain, 0, &IID_ID3D11Texture2D, (void **)&back_buffer));
    CHECK(ID3D11Device_CreateRenderTargetView(device, (ID3D11Resource *)back_buffer, NULL, &target));
    make_shaders();
    make_cube();

    if (argc == 2) save_picture(argv[1]);
    for (DWORD start = milliseconds(); argc == 1 && stays_open();) {
        draw((milliseconds() - start) / 1000.f);
        CHECK(IDXGISwapChain_Present(chain, 1, 0));
    }
    for (int panel = 0; panel < PANELS; panel++) ID3D11VertexShader_Release(shaders[panel]);
    ID3D11Buffer_Release(matrices);
    ID3D11RenderTargetView_Release(target);
    ID3D11Texture2D_Release(back_buffer);
    IDXGISwapChain_Release(chain);
    ID3D11DeviceContext_Release(context);
    ID3D11Device_Release(device);
    return 0;
}
