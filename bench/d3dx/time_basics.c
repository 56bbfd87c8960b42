/* Times textures, .x files, array math and effects. */
#include "measure.h"
#include <stdio.h>

static Input input;
static UINT side, count;
static IDirect3DTexture9 *texture;
static ID3DXEffect *effect;
static D3DXHANDLE bones, world;
static D3DXVECTOR4 *points, *results;
static D3DXMATRIX matrices[64];

static void WINAPI paint(D3DXVECTOR4 *colour, const D3DXVECTOR2 *at, const D3DXVECTOR2 *texel, void *data) {
    (void)texel, (void)data;
    *colour = (D3DXVECTOR4){at->x + uniform(0, 0.03f), at->y, (float)((int)(at->x * 20) % 2), 1};
}

static void make_texture(D3DFORMAT format) {
    check(D3DXCreateTexture(device, side, side, 0, 0, format, D3DPOOL_MANAGED, &texture), "create");
    check(D3DXFillTexture(texture, paint, NULL), "fill");
}

static const struct {
    const char *name, *kind;
    D3DXIMAGE_FILEFORMAT file;
    D3DFORMAT saved, loaded;
} images[] = {
    {"load DDS", "argb.dds", D3DXIFF_DDS, D3DFMT_A8R8G8B8, D3DFMT_UNKNOWN},
    {"load DXT5", "dxt5.dds", D3DXIFF_DDS, D3DFMT_DXT5, D3DFMT_UNKNOWN},
    {"load DXT5 as ARGB", "dxt5.dds", D3DXIFF_DDS, D3DFMT_DXT5, D3DFMT_A8R8G8B8},
    {"load DDS as DXT1", "argb.dds", D3DXIFF_DDS, D3DFMT_A8R8G8B8, D3DFMT_DXT1},
    {"load PNG", "png", D3DXIFF_PNG, D3DFMT_A8R8G8B8, D3DFMT_UNKNOWN},
    {"load JPEG", "jpg", D3DXIFF_JPG, D3DFMT_X8R8G8B8, D3DFMT_UNKNOWN},
    {"load TGA", "tga", D3DXIFF_TGA, D3DFMT_X8R8G8B8, D3DFMT_UNKNOWN},
    {"load BMP", "bmp", D3DXIFF_BMP, D3DFMT_A8R8G8B8, D3DFMT_UNKNOWN},
};
static size_t image;

static void save_image(const char *path) {
    make_texture(images[image].saved);
    check(D3DXSaveTextureToFileA(path, images[image].file, (IDirect3DBaseTexture9 *)texture, NULL), path);
    RELEASE(texture);
}

static void load_image(void) {
    check(D3DXCreateTextureFromFileInMemoryEx(device, input.bytes, input.size, D3DX_DEFAULT, D3DX_DEFAULT, D3DX_DEFAULT,
                                              0, images[image].loaded, D3DPOOL_MANAGED, D3DX_DEFAULT, D3DX_DEFAULT, 0,
                                              NULL, NULL, &texture),
          images[image].name);
    RELEASE(texture);
}

static void make_levels(void) {
    check(D3DXFilterTexture((IDirect3DBaseTexture9 *)texture, NULL, 0, D3DX_DEFAULT), "filter");
}

static void time_textures(void) {
    for (image = 0; image < sizeof images / sizeof *images; image++) {
        read_input(&input, images[image].kind, side, save_image);
        measure(images[image].name, side, load_image);
    }
    for (int narrow = 0; narrow < 2; narrow++) {
        make_texture(narrow ? D3DFMT_R5G6B5 : D3DFMT_A8R8G8B8);
        measure(narrow ? "mip levels R5G6B5" : "mip levels ARGB", side, make_levels);
        RELEASE(texture);
    }
}

static void save_model(const char *path) {
    FILE *file = fopen(path, "w");
    fprintf(file, "xof 0303txt 0032\nMesh {\n%u;\n", count);
    for (UINT i = 0; i < count; i++)
        fprintf(file, "%f;%f;%f;%c\n", uniform(-9, 9), uniform(-9, 9), uniform(-9, 9), i + 1 < count ? ',' : ';');
    fprintf(file, "%u;\n", count - 2);
    for (UINT i = 2; i < count; i++) fprintf(file, "3;%u,%u,%u;%c\n", i - 2, i - 1, i, i + 1 < count ? ',' : ';');
    fprintf(file, "MeshTextureCoords {\n%u;\n", count);
    for (UINT i = 0; i < count; i++)
        fprintf(file, "%f;%f;%c\n", uniform(0, 1), uniform(0, 1), i + 1 < count ? ',' : ';');
    fprintf(file, "}\n}\n");
    fclose(file);
}

static void load_model(void) {
    ID3DXMesh *mesh;
    check(D3DXLoadMeshFromXInMemory(input.bytes, input.size, D3DXMESH_MANAGED, device, NULL, NULL, NULL, NULL, &mesh),
          "model");
    RELEASE(mesh);
}

static void transform(void) { D3DXVec4TransformArray(results, 16, points, 16, matrices, count); }
static void transform_coordinates(void) {
    D3DXVec3TransformCoordArray((void *)results, 16, (void *)points, 16, matrices, count);
}
static void to_halves(void) { D3DXFloat32To16Array((void *)results, (void *)points, count); }

static void project(void) {
    D3DXVec3ProjectArray((void *)results, 16, (void *)points, 16, &(D3DVIEWPORT9){0, 0, 640, 480, 0, 1}, matrices,
                         matrices + 1, matrices + 2, count);
}

static void time_arrays(void) {
    read_input(&input, "x", count, save_model);
    measure("load .x, vertices", count, load_model);
    measure("Vec4TransformArray", count, transform);
    measure("Vec3TransformCoordArray", count, transform_coordinates);
    measure("Vec3ProjectArray", count, project);
    measure("Float32To16Array", count, to_halves);
}

static void save_effect(const char *path) {
    char source[1024];
    int length =
        snprintf(source, sizeof source,
                 "float4x4 world; float4x3 bones[%u]; float4 tint; float range; texture picture;\n"
                 "sampler reader = sampler_state { Texture = <picture>; MinFilter = Linear; MagFilter = Linear; };\n"
                 "float4 place(float4 v : POSITION, float i : BLENDINDICES) : POSITION { return mul(mul(v, "
                 "bones[i]).xyzz, world); }\n"
                 "float4 shade(float2 uv : TEXCOORD) : COLOR { return tint * tex2D(reader, uv); }\n"
                 "technique T { pass P { ZEnable = true; CullMode = CW; FogEnd = (range * 2);\n"
                 "    VertexShader = compile vs_2_0 place(); PixelShader = compile ps_2_0 shade(); } }",
                 count);
    ID3DXEffectCompiler *compiler;
    ID3DXBuffer *binary;
    check(D3DXCreateEffectCompiler(source, length, NULL, NULL, 0, &compiler, NULL), "compile");
    CALL(compiler, CompileEffect, 0, &binary, NULL);
    FILE *file = fopen(path, "wb");
    fwrite(ID3DXBuffer_GetBufferPointer(binary), ID3DXBuffer_GetBufferSize(binary), 1, file);
    fclose(file);
    RELEASE(binary), RELEASE(compiler);
}

static void create_effect(void) {
    check(D3DXCreateEffect(device, input.bytes, input.size, NULL, NULL, 0, NULL, &effect, NULL), "effect");
}
static void load_effect(void) { create_effect(), RELEASE(effect); }

static void run_pass(DWORD flags) {
    UINT passes;
    CALL(effect, SetMatrix, world, matrices);
    CALL(effect, SetMatrixArray, bones, matrices, count);
    CALL(effect, Begin, &passes, flags);
    CALL(effect, BeginPass, 0);
    CALL(effect, EndPass);
    CALL(effect, End);
}

static void run_saving(void) { run_pass(0); }
static void run_without_saving(void) { run_pass(D3DXFX_DONOTSAVESTATE); }

static void time_effects(void) {
    read_input(&input, "fxo", count, save_effect);
    measure("load effect, bones", count, load_effect);
    create_effect();
    world = effect->lpVtbl->GetParameterByName(effect, NULL, "world"),
    bones = effect->lpVtbl->GetParameterByName(effect, NULL, "bones");
    measure("set, Begin, BeginPass, bones", count, run_saving);
    measure("the same without saving, bones", count, run_without_saving);
    RELEASE(effect);
}

int main(void) {
    enum { MOST_POINTS = 50000 };
    open_device(64, 64);
    points = allocate(MOST_POINTS, sizeof *points), results = allocate(MOST_POINTS, sizeof *results);
    for (size_t i = 0; i < MOST_POINTS; i++)
        points[i] = (D3DXVECTOR4){uniform(-9, 9), uniform(-9, 9), uniform(-9, 9), 1};
    for (int i = 0; i < 64; i++) D3DXMatrixRotationYawPitchRoll(&matrices[i], uniform(0, 3), uniform(0, 3), 1);
    for (int large = 0; large < 2; large++) {
        side = large ? 1024 : 32, count = large ? MOST_POINTS : 16;
        time_textures();
        time_arrays();
        count = large ? 64 : 2;
        time_effects();
    }
    close_device();
    return 0;
}
