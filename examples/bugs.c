/* A Direct3D 11 scene with three mistakes to find in `rhw view`: the cube is bent, the ball has a black patch, and the
 * pyramid lacks a face. It has what helps a debugger: markers, debug names, and shaders with debug information. */
#define COBJMACROS
#include "example.h"

#include <d3d11_1.h>
#include <d3dcompiler.h>
#include <d3dx11.h>
#include <math.h>

enum { WIDTH = 800, HEIGHT = 500, TILES_SIDE = 256, RINGS = 24, SECTORS = 2 * RINGS };

static const char source[] =
    "cbuffer Object { float4x4 world, viewProjection; float3 tint; float gloss; float3 eye; };\n"
    "Texture2D tiles;\n"
    "SamplerState smooth;\n"
    "RWTexture2D<float4> painted;\n"
    "static const float3 toLight = float3(-0.36, 0.8, -0.48);\n"
    "\n"
    "struct Pixel { float4 position : SV_Position; float3 place : PLACE, normal : NORMAL; };\n"
    "\n"
    "[numthreads(8, 8, 1)]\n"
    "void paint(uint2 id : SV_DispatchThreadID) {\n"
    "    uint2 tile = id / 32;\n"
    "    float shade = (tile.x + tile.y) % 2 ? 0.75 : 0.55;\n"
    "    painted[id] = float4(shade, shade, shade + 0.05, 1);\n"
    "}\n"
    "\n"
    "Pixel transform(float4 position : POSITION, float3 normal : NORMAL) {\n"
    "    float4 place = mul(position, world);\n"
    "    Pixel pixel = { mul(place, viewProjection), place.xyz, mul(normal, (float3x3)world) };\n"
    "    return pixel;\n"
    "}\n"
    "\n"
    "float4 tiled(Pixel pixel) : SV_Target {\n"
    "    return float4(tint * tiles.Sample(smooth, pixel.place.xz / 8).rgb, 1);\n"
    "}\n"
    "\n"
    "float4 lit(Pixel pixel) : SV_Target {\n"
    "    float3 normal = normalize(pixel.normal);\n"
    "    float3 color = tint * (0.35 + 0.65 * saturate(dot(normal, toLight)));\n"
    "    if (gloss > 0) {\n"
    "        float3 toEye = normalize(eye - pixel.place);\n"
    "        float facing = dot(reflect(-toLight, normal), toEye);\n"
    "        color += pow(facing, gloss);\n" /* A mistake: the power of a negative number is NaN. */
    "    }\n"
    "    return float4(color, 1);\n"
    "}\n";

typedef struct {
    D3DXVECTOR3 position, normal;
} Vertex;

typedef struct {
    D3DXMATRIX world, view_projection;
    D3DXVECTOR4 tint_and_gloss, eye;
} Constants;

typedef struct {
    UINT first, count;
} Shape;

/* This is IID_ID3DUserDefinedAnnotation, which mingw-w64's libraries lack. */
static const IID annotation_iid = {0xb2daad8b, 0x03d4, 0x4dbf, {0x95, 0xeb, 0x32, 0xab, 0x4b, 0x63, 0xd0, 0xab}};

static ID3D11Device *device;
static ID3D11DeviceContext *context;
static ID3DUserDefinedAnnotation *markers;
static ID3D11Resource *back_buffer;
static ID3D11RenderTargetView *target;
static ID3D11DepthStencilView *depth;
static ID3D11UnorderedAccessView *tiles_to_paint;
static ID3D11ShaderResourceView *tiles_to_sample;
static ID3D11Buffer *constants;
static ID3D11ComputeShader *paint;
static ID3D11PixelShader *tiled, *lit;

static Vertex vertices[6 * RINGS * SECTORS + 64];
static UINT vertex_count;
static Shape ground, cube, ball, pyramid;

static void *objects[32]; /* All that is released at the end. */
static UINT object_count;

static void keep(void *object, const char *debug_name) {
    objects[object_count++] = object;
    if (debug_name)
        ID3D11DeviceChild_SetPrivateData((ID3D11DeviceChild *)object, &WKPDID_D3DDebugObjectName,
                                         (UINT)strlen(debug_name), debug_name);
}

static const void *compile(const char *function, const char *profile, SIZE_T *size) {
    ID3DBlob *code;
    CHECK(D3DCompile(source, sizeof source - 1, "bugs.hlsl", NULL, NULL, function, profile,
                     D3DCOMPILE_DEBUG | D3DCOMPILE_SKIP_OPTIMIZATION, 0, &code, NULL));
    keep(code, NULL);
    *size = ID3D10Blob_GetBufferSize(code);
    return ID3D10Blob_GetBufferPointer(code);
}

static void make_shaders(void) {
    static const D3D11_INPUT_ELEMENT_DESC elements[] = {
        {.SemanticName = "POSITION", .Format = DXGI_FORMAT_R32G32B32_FLOAT},
        {.SemanticName = "NORMAL", .Format = DXGI_FORMAT_R32G32B32_FLOAT, .AlignedByteOffset = sizeof(D3DXVECTOR3)}};
    ID3D11VertexShader *transform;
    ID3D11InputLayout *layout;
    SIZE_T size;
    const void *code = compile("transform", "vs_5_0", &size);
    CHECK(ID3D11Device_CreateVertexShader(device, code, size, NULL, &transform));
    CHECK(ID3D11Device_CreateInputLayout(device, elements, ARRAYSIZE(elements), code, size, &layout));
    code = compile("paint", "cs_5_0", &size);
    CHECK(ID3D11Device_CreateComputeShader(device, code, size, NULL, &paint));
    code = compile("tiled", "ps_5_0", &size);
    CHECK(ID3D11Device_CreatePixelShader(device, code, size, NULL, &tiled));
    code = compile("lit", "ps_5_0", &size);
    CHECK(ID3D11Device_CreatePixelShader(device, code, size, NULL, &lit));

    keep(transform, "Transform");
    keep(layout, NULL);
    keep(paint, "Paint tiles");
    keep(tiled, "Tiled");
    keep(lit, "Lit");
    ID3D11DeviceContext_VSSetShader(context, transform, NULL, 0);
    ID3D11DeviceContext_IASetInputLayout(context, layout);
}

static ID3D11Resource *make_texture(const char *name, UINT width, UINT height, DXGI_FORMAT format, UINT bind) {
    D3D11_TEXTURE2D_DESC desc = {width, height, 1, 1, format, {1, 0}, .BindFlags = bind};
    ID3D11Texture2D *texture;
    CHECK(ID3D11Device_CreateTexture2D(device, &desc, NULL, &texture));
    keep(texture, name);
    return (ID3D11Resource *)texture;
}

static void make_views(void) {
    ID3D11Resource *depths = make_texture("Depth", WIDTH, HEIGHT, DXGI_FORMAT_D32_FLOAT, D3D11_BIND_DEPTH_STENCIL);
    ID3D11Resource *tiles = make_texture("Tiles", TILES_SIDE, TILES_SIDE, DXGI_FORMAT_R8G8B8A8_UNORM,
                                         D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_UNORDERED_ACCESS);
    D3D11_SAMPLER_DESC wrapping = {D3D11_FILTER_MIN_MAG_MIP_LINEAR, D3D11_TEXTURE_ADDRESS_WRAP,
                                   D3D11_TEXTURE_ADDRESS_WRAP, .AddressW = D3D11_TEXTURE_ADDRESS_WRAP};
    ID3D11SamplerState *sampler;
    CHECK(ID3D11Device_CreateRenderTargetView(device, back_buffer, NULL, &target));
    CHECK(ID3D11Device_CreateDepthStencilView(device, depths, NULL, &depth));
    CHECK(ID3D11Device_CreateUnorderedAccessView(device, tiles, NULL, &tiles_to_paint));
    CHECK(ID3D11Device_CreateShaderResourceView(device, tiles, NULL, &tiles_to_sample));
    CHECK(ID3D11Device_CreateSamplerState(device, &wrapping, &sampler));

    void *made[] = {target, depth, tiles_to_paint, tiles_to_sample, sampler};
    for (size_t i = 0; i < ARRAYSIZE(made); i++) keep(made[i], NULL);
    ID3D11DeviceContext_PSSetSamplers(context, 0, 1, &sampler);
}

/* Adds a flat shape, whose triangles are given by three digits each. Clockwise triangles face outwards. */
static Shape add_faces(const D3DXVECTOR3 *corners, const char *digits) {
    Shape shape = {vertex_count, (UINT)strlen(digits)};
    for (; *digits; digits += 3) {
        D3DXVECTOR3 a = corners[digits[0] - '0'], b, c, normal;
        D3DXVec3Subtract(&b, &corners[digits[1] - '0'], &a);
        D3DXVec3Subtract(&c, &corners[digits[2] - '0'], &a);
        D3DXVec3Normalize(&normal, D3DXVec3Cross(&normal, &b, &c));
        for (int i = 0; i < 3; i++) vertices[vertex_count++] = (Vertex){corners[digits[i] - '0'], normal};
    }
    return shape;
}

static Shape add_ball(void) {
    static const int steps[6][2] = {{0, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 1}, {1, 0}};
    Shape shape = {vertex_count, 6 * RINGS * SECTORS};
    for (int i = 0; i < (int)shape.count; i++) {
        int ring = i / 6 / SECTORS + steps[i % 6][0], sector = i / 6 % SECTORS + steps[i % 6][1];
        float down = D3DX_PI * (float)ring / RINGS, around = D3DX_PI * (float)sector / RINGS;
        D3DXVECTOR3 point = {sinf(down) * cosf(around), cosf(down), sinf(down) * sinf(around)};
        vertices[vertex_count++] = (Vertex){point, point};
    }
    return shape;
}

static ID3D11Buffer *make_buffer(const char *name, UINT bind, const void *data, UINT size) {
    D3D11_BUFFER_DESC desc = {.ByteWidth = size, .BindFlags = bind};
    D3D11_SUBRESOURCE_DATA contents = {.pSysMem = data};
    ID3D11Buffer *buffer;
    CHECK(ID3D11Device_CreateBuffer(device, &desc, data ? &contents : NULL, &buffer));
    keep(buffer, name);
    return buffer;
}

static void make_shapes(void) {
    static const D3DXVECTOR3 corners[] = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1}, {-1, -1, 1},
                                          {1, -1, 1},   {-1, 1, 1},  {1, 1, 1},   {0, 1, 0}};
    ground = add_faces(corners, "267273");
    cube = add_faces(corners, "023031576564462420137175267273401415");
    pyramid = add_faces(corners, "018185584480"); /* A mistake: the first face should be 081. */
    ball = add_ball();

    UINT stride = sizeof(Vertex), offset = 0;
    ID3D11Buffer *shapes = make_buffer("Shapes", D3D11_BIND_VERTEX_BUFFER, vertices, vertex_count * stride);
    constants = make_buffer("Object", D3D11_BIND_CONSTANT_BUFFER, NULL, sizeof(Constants));
    ID3D11DeviceContext_IASetVertexBuffers(context, 0, 1, &shapes, &stride, &offset);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    ID3D11DeviceContext_VSSetConstantBuffers(context, 0, 1, &constants);
    ID3D11DeviceContext_PSSetConstantBuffers(context, 0, 1, &constants);
}

static void draw_shape(const WCHAR *name, const Shape *shape, float scale, float turn, D3DXVECTOR3 place,
                       D3DXVECTOR4 tint_and_gloss) {
    D3DXVECTOR3 eye = {0, 3, -7};
    Constants values = {.tint_and_gloss = tint_and_gloss, .eye = {eye.x, eye.y, eye.z, 1}};
    D3DXMATRIX view, projection;
    D3DXQUATERNION rotation;
    D3DXQuaternionRotationYawPitchRoll(&rotation, turn, 0, 0);
    D3DXMatrixAffineTransformation(&values.world, scale, NULL, &rotation, &place);
    D3DXMatrixLookAtLH(&view, &eye, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixPerspectiveFovLH(&projection, .7f, (float)WIDTH / HEIGHT, 1, 30);
    D3DXMatrixMultiplyTranspose(&values.view_projection, &view, &projection);
    if (shape != &cube) D3DXMatrixTranspose(&values.world, &values.world); /* A mistake: the cube needs this too. */

    ID3DUserDefinedAnnotation_BeginEvent(markers, name);
    ID3D11DeviceContext_UpdateSubresource(context, (ID3D11Resource *)constants, 0, NULL, &values, 0, 0);
    ID3D11DeviceContext_Draw(context, shape->count, shape->first);
    ID3DUserDefinedAnnotation_EndEvent(markers);
}

static void draw(float seconds) {
    ID3DUserDefinedAnnotation_BeginEvent(markers, L"Paint the tiles");
    ID3D11DeviceContext_PSSetShaderResources(context, 0, 1, &(ID3D11ShaderResourceView *){NULL});
    ID3D11DeviceContext_CSSetShader(context, paint, NULL, 0);
    ID3D11DeviceContext_CSSetUnorderedAccessViews(context, 0, 1, &tiles_to_paint, NULL);
    ID3D11DeviceContext_Dispatch(context, TILES_SIDE / 8, TILES_SIDE / 8, 1);
    ID3D11DeviceContext_CSSetUnorderedAccessViews(context, 0, 1, &(ID3D11UnorderedAccessView *){NULL}, NULL);
    ID3DUserDefinedAnnotation_EndEvent(markers);

    static const float sky[4] = {.13f, .17f, .25f, 1};
    D3D11_VIEWPORT viewport = {0, 0, WIDTH, HEIGHT, 0, 1};
    ID3DUserDefinedAnnotation_BeginEvent(markers, L"Scene");
    ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target, depth);
    ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
    ID3D11DeviceContext_ClearRenderTargetView(context, target, sky);
    ID3D11DeviceContext_ClearDepthStencilView(context, depth, D3D11_CLEAR_DEPTH, 1, 0);
    ID3D11DeviceContext_PSSetShaderResources(context, 0, 1, &tiles_to_sample);
    ID3D11DeviceContext_PSSetShader(context, tiled, NULL, 0);
    draw_shape(L"Ground", &ground, 5, 0, (D3DXVECTOR3){0, -6, 1}, (D3DXVECTOR4){.9f, .95f, 1, 0});
    ID3D11DeviceContext_PSSetShader(context, lit, NULL, 0);
    draw_shape(L"Ball", &ball, 1, 0, (D3DXVECTOR3){-2.6f, 0, 0}, (D3DXVECTOR4){.9f, .25f, .2f, 20});
    draw_shape(L"Cube", &cube, .6f, .6f + seconds, (D3DXVECTOR3){0, -.4f, 0}, (D3DXVECTOR4){.25f, .55f, 1, 0});
    draw_shape(L"Pyramid", &pyramid, .9f, 1.05f, (D3DXVECTOR3){2.6f, -.1f, 0}, (D3DXVECTOR4){1, .8f, .25f, 0});
    ID3DUserDefinedAnnotation_EndEvent(markers);
}

int main(int argc, char **argv) {
    DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {WIDTH, HEIGHT, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 .SampleDesc.Count = 1,
                                 .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                 .BufferCount = 1,
                                 .OutputWindow = open_window("Three bugs", WIDTH, HEIGHT, wants_window(argc, argv)),
                                 .Windowed = TRUE};
    IDXGISwapChain *chain;
    CHECK(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &desc,
                                        &chain, &device, NULL, &context));
    CHECK(IDXGISwapChain_GetBuffer(chain, 0, &IID_ID3D11Texture2D, (void **)&back_buffer));
    CHECK(ID3D11DeviceContext_QueryInterface(context, &annotation_iid, (void **)&markers));
    keep(device, NULL);
    keep(context, NULL);
    keep(chain, NULL);
    keep(markers, NULL);
    keep(back_buffer, "Back buffer");
    make_shaders();
    make_views();
    make_shapes();

    if (argc == 2) {
        draw(0);
        CHECK(D3DX11SaveTextureToFileA(context, back_buffer, D3DX11_IFF_PNG, argv[1]));
        CHECK(IDXGISwapChain_Present(chain, 0, 0)); /* This ends the frame, for `rhw run --capture`. */
    }
    for (DWORD start = milliseconds(); argc == 1 && stays_open();) {
        draw((milliseconds() - start) / 1000.f);
        CHECK(IDXGISwapChain_Present(chain, 1, 0));
    }
    while (object_count--) IUnknown_Release((IUnknown *)objects[object_count]);
    return 0;
}
