/* The shaders, buffers and states with which an ID3DX10Sprite draws. */
#pragma once
#include "d3dx10/internal.h"

typedef struct {
    float position[4]; /* In clip space. */
    float uv[3];       /* The third is the index into an array of textures. */
    D3DXCOLOR colour;
} SpriteVertex;

/* A quad's top left, bottom left, top right and bottom right corners. */
typedef struct {
    SpriteVertex at[4];
} SpriteCorners;

typedef struct {
    ID3D10Device *device;
    UINT capacity, used; /* The quads that `vertices` holds, and those that draws have taken since it was discarded. */
    ID3D10Buffer *vertices, *indices;
    ID3D10InputLayout *layout;
    ID3D10VertexShader *vertex_shader;
    ID3D10PixelShader *pixel_shaders[2]; /* For a single texture, and for an array. */
    ID3D10SamplerState *sampler;

    struct {
        ID3D10Buffer *buffer;
        DXGI_FORMAT format;
        UINT offset;
    } displaced; /* The program's index buffer, while the pipeline is bound. */
} SpritePipeline;

/* Creates the pipeline's objects, given its device and capacity. Call sprite_pipeline_close even if this fails. */
HRESULT sprite_pipeline_open(SpritePipeline *pipeline);
void sprite_pipeline_close(SpritePipeline *pipeline);

/* Creates a state block of all that drawing changes. */
HRESULT sprite_pipeline_create_block(const SpritePipeline *pipeline, ID3D10StateBlock **block);
void sprite_pipeline_bind(SpritePipeline *pipeline);
/* Binds the program's index buffer again, which sprites don't disturb on Windows. */
void sprite_pipeline_unbind(SpritePipeline *pipeline);
HRESULT sprite_pipeline_draw(SpritePipeline *pipeline, ID3D10ShaderResourceView *texture, const SpriteCorners *quads,
                             size_t count);
