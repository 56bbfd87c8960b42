/* The landscape that Direct3D 11's scenes draw, and the HLSL that they share. */
#pragma once

#include "kit11.h"
#include "scene.h"

#define COMMON \
    "cbuffer Frame : register(b0) { float4x4 camera, sun_camera; float4 eye; };\n" \
    "cbuffer Object : register(b1) { float4x4 world; };\n" \
    "Texture2D albedo : register(t0);\n" \
    "SamplerState trilinear : register(s0);\n" \
    "static const float3 sun = float3(-0.3, 0.8, -0.5);\n" \
    "struct Vertex { float4 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD; };\n" \
    "struct Pixel { float4 position : SV_Position; float3 world_at : AT, normal : NORMAL; float2 uv : TEXCOORD; };\n" \
    "Pixel transform(Vertex v, float4x4 m) {\n" \
    "    float4 p = mul(v.position, m);\n" \
    "    Pixel o = { mul(p, camera), p.xyz, mul(v.normal, (float3x3)m), v.uv };\n" \
    "    return o;\n" \
    "}\n" \
    "float3 shade(float3 color, float3 at, float3 n, float3 l) {\n" \
    "    float3 h = normalize(l + normalize(eye.xyz - at));\n" \
    "    return color * saturate(dot(n, l)) + 0.4 * pow(saturate(dot(n, h)), 24);\n" \
    "}\n"
#define OBJECT_VS "Pixel vs(Vertex v) { return transform(v, world); }\n"
#define SUNLIT_PS \
    "float4 ps(Pixel p) : SV_Target {\n" \
    "    float3 color = albedo.Sample(trilinear, p.uv).rgb;\n" \
    "    return float4(0.2 * color + shade(color, p.world_at, normalize(p.normal), sun), 1);\n" \
    "}\n"
#define SCREEN_VS \
    "float4 vs(uint i : SV_VertexID) : SV_Position { return float4(i == 2 ? 3 : -1, i == 1 ? 3 : -1, 0, 1); }\n"

/* A MeshVertex in slot 0, and then a matrix for each instance in slot 1. */
enum { MESH_ELEMENTS = 3 };
extern const D3D11_INPUT_ELEMENT_DESC elements[MESH_ELEMENTS + 4];

typedef struct {
    ID3D11Buffer *vertices, *indices;
    UINT index_count;
} Model;

extern Model torus, hills;
extern ID3D11Buffer *object_constants;

Model make_model(int rows, int columns, MeshVertex (*surface)(float u, float v));
void bind_model(const Model *model);
void draw_model(const Model *model, D3DXMATRIX world);
/* Sets a sampler of the pixel stage. */
void set_sampler(UINT slot, D3D11_FILTER filter, D3D11_TEXTURE_ADDRESS_MODE address);

/* Makes the models, and binds the constant buffers, the texture and the sampler that COMMON declares. */
void prepare_world(void);
/* Sets the cameras of a frame, with the eye at the given point. */
void set_frame(float x, float y, float z);
/* Sets the shaders and the targets, and clears those. */
void begin_pass(const Program *program, UINT count, const Image *colors, const Image *depth_buffer);
void draw_world(float seconds);
