/* Draws a sprite's quads. As on Windows, blending, depth and rasterization stay as the program has set them. */
#include "d3dx10/sprite_pipeline.h"
#include <d3dcompiler.h>

static const char shaders[] =
    "struct Vertex { float4 position : SV_Position; float3 uv : TEXCOORD; float4 colour : COLOR; };\n"
    "Texture2D single : register(t0);\n"
    "Texture2DArray layers : register(t0);\n"
    "SamplerState filtered : register(s0);\n"
    "Vertex place(Vertex v) { return v; }\n"
    "float4 from_single(Vertex v) : SV_Target { return single.Sample(filtered, v.uv.xy) * v.colour; }\n"
    "float4 from_layers(Vertex v) : SV_Target { return layers.Sample(filtered, v.uv) * v.colour; }\n";

#define BYTES_AND_SIZE(blob) (blob)->lpVtbl->GetBufferPointer(blob), (blob)->lpVtbl->GetBufferSize(blob)

static HRESULT compile(const char *entry, const char *profile, ID3DBlob **code) {
    return D3DCompile(shaders, sizeof shaders - 1, "ID3DX10Sprite", NULL, NULL, entry, profile, 0, 0, code, NULL);
}

static HRESULT create_vertex_stage(SpritePipeline *pipeline) {
    static const D3D10_INPUT_ELEMENT_DESC elements[] = {
        {"SV_Position", 0, DXGI_FORMAT_R32G32B32A32_FLOAT, .AlignedByteOffset = offsetof(SpriteVertex, position)},
        {"TEXCOORD", 0, DXGI_FORMAT_R32G32B32_FLOAT, .AlignedByteOffset = offsetof(SpriteVertex, uv)},
        {"COLOR", 0, DXGI_FORMAT_R32G32B32A32_FLOAT, .AlignedByteOffset = offsetof(SpriteVertex, colour)},
    };
    ID3D10Device *device = pipeline->device;
    ID3DBlob *code = NULL;
    HRESULT result = compile("place", "vs_4_0", &code);
    if (SUCCEEDED(result)) result = CALL(device, CreateVertexShader, BYTES_AND_SIZE(code), &pipeline->vertex_shader);
    if (SUCCEEDED(result))
        result = CALL(device, CreateInputLayout, elements, COUNT_OF(elements), BYTES_AND_SIZE(code), &pipeline->layout);
    RELEASE(code);
    return result;
}

static HRESULT create_buffers(SpritePipeline *pipeline) {
    static const WORD two_triangles[] = {0, 2, 1, 1, 2, 3};
    size_t count = (size_t)pipeline->capacity * 6;
    WORD *indices = memory_allocate(count * sizeof *indices);
    if (!indices) return E_OUTOFMEMORY;
    for (size_t i = 0; i < count; i++) indices[i] = (WORD)(i / 6 * 4 + two_triangles[i % 6]);

    D3D10_BUFFER_DESC desc = {(UINT)(count * sizeof *indices), D3D10_USAGE_IMMUTABLE,
                              .BindFlags = D3D10_BIND_INDEX_BUFFER};
    HRESULT result =
        CALL(pipeline->device, CreateBuffer, &desc, &(D3D10_SUBRESOURCE_DATA){.pSysMem = indices}, &pipeline->indices);
    memory_free(indices);
    if (FAILED(result)) return result;

    desc = (D3D10_BUFFER_DESC){pipeline->capacity * sizeof(SpriteCorners), D3D10_USAGE_DYNAMIC,
                               D3D10_BIND_VERTEX_BUFFER, D3D10_CPU_ACCESS_WRITE, 0};
    return CALL(pipeline->device, CreateBuffer, &desc, NULL, &pipeline->vertices);
}

HRESULT sprite_pipeline_open(SpritePipeline *pipeline) {
    static const D3D10_SAMPLER_DESC sampler = {D3D10_FILTER_MIN_MAG_MIP_LINEAR,
                                               D3D10_TEXTURE_ADDRESS_CLAMP,
                                               D3D10_TEXTURE_ADDRESS_CLAMP,
                                               D3D10_TEXTURE_ADDRESS_CLAMP,
                                               .MaxAnisotropy = 1,
                                               .ComparisonFunc = D3D10_COMPARISON_NEVER,
                                               .MaxLOD = FLT_MAX};
    HRESULT result = create_vertex_stage(pipeline);
    if (SUCCEEDED(result)) result = create_buffers(pipeline);
    if (SUCCEEDED(result)) result = CALL(pipeline->device, CreateSamplerState, &sampler, &pipeline->sampler);
    return result;
}

void sprite_pipeline_close(SpritePipeline *pipeline) {
    RELEASE(pipeline->vertices);
    RELEASE(pipeline->indices);
    RELEASE(pipeline->layout);
    RELEASE(pipeline->vertex_shader);
    RELEASE(pipeline->pixel_shaders[0]);
    RELEASE(pipeline->pixel_shaders[1]);
    RELEASE(pipeline->sampler);
}

HRESULT sprite_pipeline_create_block(const SpritePipeline *pipeline, ID3D10StateBlock **block) {
    D3D10_STATE_BLOCK_MASK mask = {.VS = 1,
                                   .GS = 1,
                                   .PS = 1,
                                   .PSSamplers = {1},
                                   .PSShaderResources = {1},
                                   .IAVertexBuffers = {1},
                                   .IAInputLayout = 1,
                                   .IAPrimitiveTopology = 1};
    return D3D10CreateStateBlock(pipeline->device, &mask, block);
}

void sprite_pipeline_bind(SpritePipeline *pipeline) {
    ID3D10Device *device = pipeline->device;
    CALL(device, IAGetIndexBuffer, &pipeline->displaced.buffer, &pipeline->displaced.format,
         &pipeline->displaced.offset);
    CALL(device, IASetInputLayout, pipeline->layout);
    CALL(device, IASetPrimitiveTopology, D3D10_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    CALL(device, IASetVertexBuffers, 0, 1, &pipeline->vertices, &(UINT){sizeof(SpriteVertex)}, &(UINT){0});
    CALL(device, IASetIndexBuffer, pipeline->indices, DXGI_FORMAT_R16_UINT, 0);
    CALL(device, VSSetShader, pipeline->vertex_shader);
    CALL(device, GSSetShader, NULL);
    CALL(device, PSSetSamplers, 0, 1, &pipeline->sampler);
}

void sprite_pipeline_unbind(SpritePipeline *pipeline) {
    CALL(pipeline->device, IASetIndexBuffer, pipeline->displaced.buffer, pipeline->displaced.format,
         pipeline->displaced.offset);
    RELEASE(pipeline->displaced.buffer);
}

/* Binds the texture with the pixel shader for its kind, which is created when it is first needed. */
static HRESULT bind_texture(SpritePipeline *pipeline, ID3D10ShaderResourceView *texture) {
    D3D10_SHADER_RESOURCE_VIEW_DESC desc = {0};
    if (texture) CALL(texture, GetDesc, &desc);
    bool is_array = desc.ViewDimension == D3D10_SRV_DIMENSION_TEXTURE2DARRAY;

    ID3D10PixelShader **shader = &pipeline->pixel_shaders[is_array];
    if (!*shader) {
        ID3DBlob *code = NULL;
        HRESULT result = compile(is_array ? "from_layers" : "from_single", "ps_4_0", &code);
        if (SUCCEEDED(result)) result = CALL(pipeline->device, CreatePixelShader, BYTES_AND_SIZE(code), shader);
        RELEASE(code);
        if (FAILED(result)) return result;
    }
    CALL(pipeline->device, PSSetShader, *shader);
    CALL(pipeline->device, PSSetShaderResources, 0, 1, &texture);
    return S_OK;
}

HRESULT sprite_pipeline_draw(SpritePipeline *pipeline, ID3D10ShaderResourceView *texture, const SpriteCorners *quads,
                             size_t count) {
    HRESULT result = bind_texture(pipeline, texture);
    while (SUCCEEDED(result) && count) {
        UINT batch = (UINT)MIN(count, pipeline->capacity);
        if (pipeline->used + batch > pipeline->capacity) pipeline->used = 0;

        SpriteCorners *mapped;
        result = CALL(pipeline->vertices, Map, pipeline->used ? D3D10_MAP_WRITE_NO_OVERWRITE : D3D10_MAP_WRITE_DISCARD,
                      0, (void **)&mapped);
        if (FAILED(result)) break;
        memcpy(mapped + pipeline->used, quads, batch * sizeof *quads);
        CALL(pipeline->vertices, Unmap);

        CALL(pipeline->device, DrawIndexed, batch * 6, 0, (INT)pipeline->used * 4);
        pipeline->used += batch;
        quads += batch;
        count -= batch;
    }
    return result;
}
