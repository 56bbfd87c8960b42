/* See kit11.h. */
#include "kit11.h"

#include <stdio.h>

ID3D11Device *device11;
ID3D11DeviceContext *context;
Image screen, screen_depth;

static IUnknown *kept[256];
static size_t kept_count;

void keep(void *object) {
    check(kept_count < ARRAYSIZE(kept) ? S_OK : E_OUTOFMEMORY, "Keeping an object");
    kept[kept_count++] = object;
}

static void open_screen(int target_width, int target_height) {
    width = target_width;
    height = target_height;
    screen = make_image(width, height, DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_RENDER_TARGET, 1, NULL);
    screen_depth = make_image(width, height, DXGI_FORMAT_D24_UNORM_S8_UINT, D3D11_BIND_DEPTH_STENCIL, 1, NULL);
    set_targets(1, &screen, &screen_depth);
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
}

void open_device11(int target_width, int target_height) {
    check(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, &(D3D_FEATURE_LEVEL){D3D_FEATURE_LEVEL_11_0}, 1,
                            D3D11_SDK_VERSION, &device11, NULL, &context),
          "D3D11CreateDevice");
    open_screen(target_width, target_height);
}

void switch_to_device10(ID3D10Device *device10) {
    close_device11();
    keep(device10);
    CALL(device10, QueryInterface, &IID_ID3D11Device, (void **)&device11);
    device11->lpVtbl->GetImmediateContext(device11, &context);
    open_screen(width, height);
}

void close_device11(void) {
    for (; kept_count; kept_count--) RELEASE(kept[kept_count - 1]);
    RELEASE(context);
    check(RELEASE(device11) ? E_FAIL : S_OK, "The device's last Release");
}

Image make_image(UINT columns, UINT rows, DXGI_FORMAT format, UINT bind, UINT samples, const DWORD *pixels) {
    if (pixels) bind |= D3D11_BIND_RENDER_TARGET;
    D3D11_TEXTURE2D_DESC desc = {columns,
                                 rows,
                                 !pixels,
                                 1,
                                 format,
                                 {samples, 0},
                                 D3D11_USAGE_DEFAULT,
                                 bind,
                                 0,
                                 pixels ? D3D11_RESOURCE_MISC_GENERATE_MIPS : 0};
    D3D11_SHADER_RESOURCE_VIEW_DESC as_floats = {DXGI_FORMAT_R32_FLOAT, D3D11_SRV_DIMENSION_TEXTURE2D,
                                                 .Texture2D = {0, 1}};
    D3D11_DEPTH_STENCIL_VIEW_DESC as_depth = {.Format = DXGI_FORMAT_D32_FLOAT,
                                              .ViewDimension = D3D11_DSV_DIMENSION_TEXTURE2D};
    BOOL casts = format == DXGI_FORMAT_R32_TYPELESS;
    Image image = {.width = columns, .height = rows};
    MAKE(Texture2D, (ID3D11Texture2D **)&image.texture, &desc, NULL);
    if (bind & D3D11_BIND_SHADER_RESOURCE)
        MAKE(ShaderResourceView, &image.view, image.texture, casts ? &as_floats : NULL);
    if (bind & D3D11_BIND_RENDER_TARGET) MAKE(RenderTargetView, &image.target, image.texture, NULL);
    if (bind & D3D11_BIND_DEPTH_STENCIL) MAKE(DepthStencilView, &image.depth, image.texture, casts ? &as_depth : NULL);
    if (bind & D3D11_BIND_UNORDERED_ACCESS) MAKE(UnorderedAccessView, &image.unordered, image.texture, NULL);
    if (pixels) {
        DO(UpdateSubresource, image.texture, 0, NULL, pixels, columns * sizeof *pixels, 0);
        DO(GenerateMips, image.view);
    }
    return image;
}

void read_image(const Image *image, UINT pixel_size, void *pixels) {
    ID3D11Texture2D *texture = (ID3D11Texture2D *)image->texture;
    ID3D11Resource *copy;
    D3D11_TEXTURE2D_DESC desc;
    D3D11_MAPPED_SUBRESOURCE mapped;
    texture->lpVtbl->GetDesc(texture, &desc);
    desc = (D3D11_TEXTURE2D_DESC){
        image->width, image->height, 1, 1, desc.Format, {1, 0}, D3D11_USAGE_STAGING, 0, D3D11_CPU_ACCESS_READ, 0};
    CALL(device11, CreateTexture2D, &desc, NULL, (ID3D11Texture2D **)&copy);
    DO(CopySubresourceRegion, copy, 0, 0, 0, 0, image->texture, 0,
       &(D3D11_BOX){0, 0, 0, image->width, image->height, 1});
    CALL(context, Map, copy, 0, D3D11_MAP_READ, 0, &mapped);
    for (size_t y = 0, size = (size_t)pixel_size * image->width; y < image->height; y++)
        memcpy((char *)pixels + y * size, (char *)mapped.pData + y * mapped.RowPitch, size);
    DO(Unmap, copy, 0);
    RELEASE(copy);
}

void read_screen(DWORD *pixels) {
    read_image(&screen, sizeof *pixels, pixels);
    for (int i = 0; i < width * height; i++)
        pixels[i] = (pixels[i] & 0xff00ff00) | (pixels[i] >> 16 & 0xff) | (pixels[i] & 0xff) << 16;
}

void set_targets(UINT count, const Image *colors, const Image *depth_buffer) {
    ID3D11RenderTargetView *views[D3D11_SIMULTANEOUS_RENDER_TARGET_COUNT] = {0};
    for (UINT i = 0; i < count; i++) views[i] = colors[i].target;
    DO(OMSetRenderTargets, count, views, depth_buffer ? depth_buffer->depth : NULL);
    const Image *any = count ? colors : depth_buffer;
    if (any) DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, any->width, any->height, 0, 1});
}

ID3D11Buffer *make_buffer(UINT bind, const void *data, UINT size) {
    D3D11_BUFFER_DESC desc = {
        size, data ? D3D11_USAGE_DEFAULT : D3D11_USAGE_DYNAMIC, bind, data ? 0 : D3D11_CPU_ACCESS_WRITE, 0, 0};
    D3D11_SUBRESOURCE_DATA contents = {.pSysMem = data};
    ID3D11Buffer *buffer;
    MAKE(Buffer, &buffer, &desc, data ? &contents : NULL);
    return buffer;
}

void fill_buffer(ID3D11Buffer *buffer, const void *data, UINT size) {
    D3D11_MAPPED_SUBRESOURCE mapped;
    CALL(context, Map, (ID3D11Resource *)buffer, 0, D3D11_MAP_WRITE_DISCARD, 0, &mapped);
    memcpy(mapped.pData, data, size);
    DO(Unmap, (ID3D11Resource *)buffer, 0);
}

ID3D11Buffer *make_constants(UINT slot, UINT size) {
    ID3D11Buffer *buffer = make_buffer(D3D11_BIND_CONSTANT_BUFFER, NULL, size);
    DO(VSSetConstantBuffers, slot, 1, &buffer);
    DO(HSSetConstantBuffers, slot, 1, &buffer);
    DO(DSSetConstantBuffers, slot, 1, &buffer);
    DO(GSSetConstantBuffers, slot, 1, &buffer);
    DO(PSSetConstantBuffers, slot, 1, &buffer);
    DO(CSSetConstantBuffers, slot, 1, &buffer);
    return buffer;
}

ID3DBlob *compile_hlsl(const char *source, const char *function, const char *profile) {
    ID3DBlob *code, *errors = NULL;
    HRESULT result = D3DCompile(source, strlen(source), function, NULL, NULL, function, profile, 0, 0, &code, &errors);
    if (FAILED(result) && errors) fprintf(stderr, "%s\n%s", source, (char *)errors->lpVtbl->GetBufferPointer(errors));
    if (errors) RELEASE(errors);
    check(result, "D3DCompile");
    return code;
}

#define BYTES(blob) (blob)->lpVtbl->GetBufferPointer(blob), (blob)->lpVtbl->GetBufferSize(blob)
#define ADD_STAGE(name, Kind) \
    if (strstr(source, " " #name "(")) { \
        ID3DBlob *code = compile_hlsl(source, #name, has_model_5 ? #name "_5_0" : #name "_4_0"); \
        MAKE(Kind##Shader, &program.name, BYTES(code), NULL); \
        if (element_count && !program.layout) \
            MAKE(InputLayout, &program.layout, elements, element_count, BYTES(code)); \
        RELEASE(code); \
    }

Program make_program(const char *source, const D3D11_INPUT_ELEMENT_DESC *elements, UINT element_count) {
    BOOL has_model_5 = device11->lpVtbl->GetFeatureLevel(device11) >= D3D_FEATURE_LEVEL_11_0;
    Program program = {0};
    ADD_STAGE(vs, Vertex)
    ADD_STAGE(hs, Hull)
    ADD_STAGE(ds, Domain)
    ADD_STAGE(gs, Geometry)
    ADD_STAGE(ps, Pixel)
    ADD_STAGE(cs, Compute)
    return program;
}

void set_program(const Program *program) {
    DO(IASetInputLayout, program->layout);
    DO(VSSetShader, program->vs, NULL, 0);
    DO(HSSetShader, program->hs, NULL, 0);
    DO(DSSetShader, program->ds, NULL, 0);
    DO(GSSetShader, program->gs, NULL, 0);
    DO(PSSetShader, program->ps, NULL, 0);
    DO(CSSetShader, program->cs, NULL, 0);
}

ID3D11SamplerState *make_sampler(D3D11_FILTER filter, D3D11_TEXTURE_ADDRESS_MODE address) {
    D3D11_SAMPLER_DESC desc = {filter,       address, address,          address, 0, 4, D3D11_COMPARISON_LESS_EQUAL,
                               {1, 1, 1, 1}, 0,       D3D11_FLOAT32_MAX};
    ID3D11SamplerState *sampler;
    MAKE(SamplerState, &sampler, &desc);
    return sampler;
}

ID3D11BlendState *make_blend(D3D11_BLEND source, D3D11_BLEND destination) {
    D3D11_BLEND_DESC desc = {.RenderTarget[0] = {TRUE, source, destination, D3D11_BLEND_OP_ADD, source, destination,
                                                 D3D11_BLEND_OP_ADD, D3D11_COLOR_WRITE_ENABLE_ALL}};
    ID3D11BlendState *blend;
    MAKE(BlendState, &blend, &desc);
    return blend;
}
