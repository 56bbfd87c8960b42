#include "rig.h"
#include <d3dcompiler.h>
#include <stdio.h>

ID3D11Device1 *gpu;
ID3D11DeviceContext1 *context;
ID3D11Resource *canvas;
ID3D11RenderTargetView *canvas_view;

static void *kept[256], *covering_shader;
static size_t kept_count;
static char last_message[512];

static void listen(IGNORED void *unused, IGNORED LogLevel level, const char *message) {
    snprintf(last_message, sizeof last_message, "%s", message);
}

void assert_logged(const char *words) {
    if (!strstr(last_message, words)) fail_msg("the last message is \"%s\", without \"%s\"", last_message, words);
    last_message[0] = 0;
}

void rig_keep(void *object) {
    assert_true(kept_count < COUNT_OF(kept));
    kept[kept_count++] = object;
}

void *rig_query(void *object, REFIID iid) {
    void *result;
    assert_int_equal(com_query(object, iid, &result), S_OK);
    rig_keep(result);
    return result;
}

void rig_prepare(ID3D11DeviceContext1 *other) {
    CALL(other, OMSetRenderTargets, 1, &canvas_view, NULL);
    CALL(other, RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, SIDE, SIDE, 0, 1});
    CALL(other, IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    CALL(other, VSSetShader, covering_shader, NULL, 0);
}

int rig_set_up(void **state) {
    bool is_newest = state && *state;
    log_listen(listen, NULL);
    assert_int_equal(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, is_newest ? D3D11_CREATE_DEVICE_DEBUG : 0,
                                       &(D3D_FEATURE_LEVEL){D3D_FEATURE_LEVEL_11_1}, is_newest, D3D11_SDK_VERSION,
                                       (void *)&gpu, NULL, (void *)&context),
                     S_OK);
    D3D11_TEXTURE2D_DESC desc =
        rig_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_RENDER_TARGET | D3D11_BIND_SHADER_RESOURCE);
    MAKE(Texture2D, &canvas, &desc, NULL);
    MAKE(RenderTargetView, &canvas_view, canvas, NULL);
    covering_shader = rig_shader(
        "float4 main(uint i : SV_VertexID) : SV_Position { return float4(i / 2 * 4.0 - 1, i % 2 * 4.0 - 1, 0.5, 1); }",
        "vs_4_0");
    rig_prepare(context);
    return 0;
}

int rig_tear_down(IGNORED void **state) {
    while (kept_count) com_release(kept[--kept_count]);
    com_release(context);
    log_listen(NULL, NULL);
    return (int)CALL(gpu, Release);
}

ID3DBlob *rig_compile(const char *source, const char *profile) {
    ID3DBlob *code, *errors;
    if (FAILED(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code, &errors)))
        fail_msg("%s", (char *)CALL(errors, GetBufferPointer));
    com_release(errors);
    rig_keep(code);
    return code;
}

void *rig_shader(const char *source, const char *profile) {
    ID3DBlob *code = rig_compile(source, profile);
    const void *bytes = CALL(code, GetBufferPointer);
    size_t size = CALL(code, GetBufferSize);
    void *shader;
    switch (profile[0]) {
    case 'v': MAKE(VertexShader, &shader, bytes, size, NULL); break;
    case 'p': MAKE(PixelShader, &shader, bytes, size, NULL); break;
    case 'g': MAKE(GeometryShader, &shader, bytes, size, NULL); break;
    case 'h': MAKE(HullShader, &shader, bytes, size, NULL); break;
    case 'd': MAKE(DomainShader, &shader, bytes, size, NULL); break;
    default: MAKE(ComputeShader, &shader, bytes, size, NULL);
    }
    return shader;
}

ID3D11Buffer *rig_set_color(ID3D11DeviceContext1 *on, uint32_t color) {
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, (uint32_t[4]){color}, 16);
    CALL(on, PSSetConstantBuffers, 0, 1, &buffer);
    CALL(on, PSSetShader,
         rig_shader("uint c; float4 main() : SV_Target { return (c >> uint4(0, 8, 16, 24) & 255) / 255.0; }", "ps_4_0"),
         NULL, 0);
    return buffer;
}

void *rig_buffer(UINT bind, UINT misc, UINT stride, const void *data, UINT size) {
    D3D11_BUFFER_DESC desc = {size, D3D11_USAGE_DEFAULT, bind, 0, misc, stride};
    D3D11_SUBRESOURCE_DATA contents = {.pSysMem = data};
    void *buffer;
    MAKE(Buffer, &buffer, &desc, data ? &contents : NULL);
    return buffer;
}

D3D11_TEXTURE2D_DESC rig_texture_desc(DXGI_FORMAT format, UINT bind) {
    return (D3D11_TEXTURE2D_DESC){SIDE, SIDE, 1, 1, format, {1, 0}, D3D11_USAGE_DEFAULT, bind, 0, 0};
}

#define FOR_READING(desc) \
    ((desc).Usage = D3D11_USAGE_STAGING, (desc).BindFlags = (desc).MiscFlags = 0, \
     (desc).CPUAccessFlags = D3D11_CPU_ACCESS_READ, &(desc))

void rig_read(void *resource, UINT subresource, UINT row, void *bytes, size_t size) {
    D3D11_RESOURCE_DIMENSION dimension;
    D3D11_BUFFER_DESC buffer;
    D3D11_TEXTURE2D_DESC texture;
    ID3D11Resource *copy;
    CALL((ID3D11Resource *)resource, GetType, &dimension);
    if (dimension == D3D11_RESOURCE_DIMENSION_BUFFER) {
        CALL((ID3D11Buffer *)resource, GetDesc, &buffer);
        OK(gpu, CreateBuffer, FOR_READING(buffer), NULL, (void *)&copy);
    } else {
        CALL((ID3D11Texture2D *)resource, GetDesc, &texture);
        OK(gpu, CreateTexture2D, FOR_READING(texture), NULL, (void *)&copy);
    }
    D3D11_MAPPED_SUBRESOURCE mapped;
    DO(CopyResource, copy, resource);
    OK(context, Map, copy, subresource, D3D11_MAP_READ, 0, &mapped);
    memcpy(bytes, (char *)mapped.pData + (size_t)row * mapped.RowPitch, size);
    DO(Unmap, copy, subresource);
    com_release(copy);
}

uint32_t rig_pixel(void *texture, UINT x, UINT y) {
    uint32_t row[SIDE];
    rig_read(texture, 0, y, row, (x + 1) * sizeof *row);
    return row[x];
}
