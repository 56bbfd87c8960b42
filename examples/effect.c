/* A textured model from a .x file and a teapot, both lit by an effect that is compiled as the program starts. */
#include "example.h"

static const char effect_source[] =
    "float4x4 world, view_projection;\n"
    "float3 eye, sun = {-0.5, 0.8, -0.4};\n"
    "float4 diffuse;\n"
    "texture surface;\n"
    "sampler reader = sampler_state { Texture = <surface>; MinFilter = Linear; MagFilter = Linear; MipFilter = Linear; "
    "};\n"
    "struct Point { float4 clip : POSITION; float2 uv : TEXCOORD0; float3 normal : TEXCOORD1; float3 view : TEXCOORD2; "
    "};\n"
    "Point place(float4 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD0) {\n"
    "    position = mul(position, world);\n"
    "    Point p = {mul(position, view_projection), uv, mul(normal, (float3x3)world), eye - position.xyz};\n"
    "    return p;\n"
    "}\n"
    "float4 shade(Point p, uniform bool textured) : COLOR {\n"
    "    float3 normal = normalize(p.normal), halfway = normalize(normalize(p.view) + sun);\n"
    "    float4 colour = textured ? diffuse * tex2D(reader, p.uv) : diffuse;\n"
    "    return colour * (0.25 + 0.8 * saturate(dot(normal, sun))) + 0.5 * pow(saturate(dot(normal, halfway)), 40);\n"
    "}\n"
    "technique Textured { pass { VertexShader = compile vs_2_0 place(); PixelShader = compile ps_2_0 shade(true); } }\n"
    "technique Plain { pass { VertexShader = compile vs_2_0 place(); PixelShader = compile ps_2_0 shade(false); } }\n";

static const char plinth_file[] =
    "xof 0303txt 0032\n"
    "Mesh { 12; -2;0;-2;, -2;0;2;, 2;0;2;, 2;0;-2;, -2;0;-2;, -2;0;2;, 2;0;2;, 2;0;-2;,\n"
    "           -2.6;-1;-2.6;, -2.6;-1;2.6;, 2.6;-1;2.6;, 2.6;-1;-2.6;;\n"
    "  5; 4;0,1,2,3;, 4;4,8,9,5;, 4;5,9,10,6;, 4;6,10,11,7;, 4;7,11,8,4;;\n"
    "  MeshNormals { 5; 0;1;0;, -0.86;0.51;0;, 0;0.51;0.86;, 0.86;0.51;0;, 0;0.51;-0.86;;\n"
    "    5; 4;0,0,0,0;, 4;1,1,1,1;, 4;2,2,2,2;, 4;3,3,3,3;, 4;4,4,4,4;; }\n"
    "  MeshTextureCoords { 12; 0;0;, 0;4;, 4;4;, 4;0;, 0;0;, 0;4;, 4;4;, 4;0;,\n"
    "    -0.6;-0.6;, -0.6;4.6;, 4.6;4.6;, 4.6;-0.6;; }\n"
    "  MeshMaterialList { 2; 5; 0, 1, 1, 1, 1;\n"
    "    Material { 1;0.9;0.7;1;; 0; 0;0;0;; 0;0;0;; } Material { 0.5;0.7;0.9;1;; 0; 0;0;0;; 0;0;0;; } } }\n";

static ID3DXEffect *effect;
static ID3DXMesh *plinth, *teapot;
static ID3DXBuffer *materials;
static DWORD material_count;

static void WINAPI paint_tile(D3DXVECTOR4 *colour, const D3DXVECTOR2 *at, const D3DXVECTOR2 *texel, void *data) {
    (void)texel, (void)data;
    float grey = at->x < 0.04f || at->y < 0.04f ? 0.25f : (at->x < 0.52f) == (at->y < 0.52f) ? 0.95f : 0.7f;
    *colour = (D3DXVECTOR4){grey, grey, grey, 1};
}

static void prepare(IDirect3DDevice9 *device) {
    IDirect3DTexture9 *tile;
    CHECK(D3DXCreateEffect(device, effect_source, sizeof effect_source, NULL, NULL, 0, NULL, &effect, NULL));
    CHECK(D3DXLoadMeshFromXInMemory(plinth_file, sizeof plinth_file, D3DXMESH_MANAGED, device, NULL, &materials, NULL,
                                    &material_count, &plinth));
    CHECK(D3DXCreateTeapot(device, &teapot, NULL));
    CHECK(D3DXCreateTexture(device, 128, 128, D3DX_DEFAULT, 0, D3DFMT_X8R8G8B8, D3DPOOL_MANAGED, &tile));
    CHECK(D3DXFillTexture(tile, paint_tile, NULL));
    CHECK(D3DXFilterTexture((IDirect3DBaseTexture9 *)tile, NULL, 0, D3DX_DEFAULT));
    CHECK(effect->lpVtbl->SetTexture(effect, "surface", (IDirect3DBaseTexture9 *)tile));
    IDirect3DTexture9_Release(tile);
}

static void draw_part(ID3DXMesh *mesh, DWORD part, const char *technique, const D3DXMATRIX *world,
                      D3DCOLORVALUE diffuse) {
    UINT passes;
    CHECK(effect->lpVtbl->SetTechnique(effect, technique));
    CHECK(effect->lpVtbl->SetMatrix(effect, "world", world));
    CHECK(effect->lpVtbl->SetValue(effect, "diffuse", &diffuse, sizeof diffuse));
    CHECK(effect->lpVtbl->Begin(effect, &passes, 0));
    for (UINT pass = 0; pass < passes; pass++) {
        CHECK(effect->lpVtbl->BeginPass(effect, pass));
        CHECK(mesh->lpVtbl->DrawSubset(mesh, part));
        CHECK(effect->lpVtbl->EndPass(effect));
    }
    CHECK(effect->lpVtbl->End(effect));
}

static void draw(IDirect3DDevice9 *device, float seconds) {
    D3DXVECTOR3 eye = {0, 3.5f, -7};
    D3DXMATRIX view, lens, world;
    D3DXMatrixLookAtLH(&view, &eye, &(D3DXVECTOR3){0, -0.5f, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixPerspectiveFovLH(&lens, 0.7f, (float)example.width / (float)example.height, 1, 20);
    CHECK(effect->lpVtbl->SetMatrix(effect, "view_projection", D3DXMatrixMultiply(&view, &view, &lens)));
    CHECK(effect->lpVtbl->SetValue(effect, "eye", &eye, sizeof eye));
    CHECK(IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0xff20242c, 1, 0));

    D3DXMatrixRotationY(&world, 0.5f + seconds / 2);
    const D3DXMATERIAL *list = ID3DXBuffer_GetBufferPointer(materials);
    for (DWORD i = 0; i < material_count; i++) draw_part(plinth, i, "Textured", &world, list[i].MatD3D.Diffuse);
    world._42 = 0.7875f;
    draw_part(teapot, 0, "Plain", &world, (D3DCOLORVALUE){0.8f, 0.25f, 0.2f, 1});
}

const Example example = {"A model and an effect", 960, 540, prepare, draw};
