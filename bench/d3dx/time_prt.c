/* Times PRT compression, gutter helpers and texture shaders. */
#include "measure.h"
#include <string.h>

enum { ORDER = 6, COEFFICIENTS = ORDER * ORDER, CHANNELS = 3 };

static UINT samples, side;
static ID3DXPRTBuffer *transfer;
static ID3DXMesh *mesh;
static ID3DXTextureShader *shader;
static IDirect3DTexture9 *texture;

static D3DXVECTOR3 random_direction(void) {
    D3DXVECTOR3 direction = {uniform(-1, 1), uniform(-1, 1), uniform(-1, 1)};
    return *D3DXVec3Normalize(&direction, &direction);
}

/* Each sample sees a cone of sky, and light of another colour that comes from a second direction. */
static void make_transfer(void) {
    check(D3DXCreatePRTBuffer(samples, COEFFICIENTS, CHANNELS, &transfer), "PRT buffer");
    float *values;
    CALL(transfer, LockBuffer, 0, samples, &values);
    for (UINT i = 0; i < samples; i++) {
        D3DXVECTOR3 normal = random_direction(), bounce = random_direction();
        float sky[COEFFICIENTS], bounced[COEFFICIENTS], openness = uniform(0.3f, 1);
        D3DXSHEvalDirection(sky, ORDER, &normal);
        D3DXSHEvalDirection(bounced, ORDER, &bounce);
        for (int channel = 1; channel <= CHANNELS; channel++)
            for (int k = 0; k < COEFFICIENTS; k++)
                *values++ = (sky[k] * openness + bounced[k] * 0.1f * (float)channel) / (1 + (float)k / 2);
    }
    CALL(transfer, UnlockBuffer);
}

static void compress(D3DXSHCOMPRESSQUALITYTYPE quality, UINT clusters, UINT components) {
    ID3DXPRTCompBuffer *compressed;
    check(D3DXCreatePRTCompBuffer(quality, clusters, components, NULL, NULL, transfer, &compressed), "compress");
    RELEASE(compressed);
}

static void compress_as_one(void) { compress(D3DXSHCQUAL_FASTLOWQUALITY, 1, 24); }
static void compress_quickly(void) { compress(D3DXSHCQUAL_FASTLOWQUALITY, 8, 12); }
static void compress_well(void) { compress(D3DXSHCQUAL_SLOWHIGHQUALITY, 4, 12); }

static void time_compression(void) {
    make_transfer();
    measure("compress PRT, 1 cluster, samples", samples, compress_as_one);
    measure("compress PRT, 8 clusters, samples", samples, compress_quickly);
    measure("compress PRT well, 4 clusters, samples", samples, compress_well);
    RELEASE(transfer);
}

/* A grid of faces that do not touch, each 16 texels wide. */
static void make_mesh(void) {
    UINT across = side / 16, faces = across * across;
    check(D3DXCreateMeshFVF(faces, faces * 3, D3DXMESH_SYSTEMMEM, D3DFVF_XYZ | D3DFVF_TEX1, device, &mesh), "mesh");
    float(*vertices)[5];
    WORD *indices;
    CALL(mesh, LockVertexBuffer, 0, (void **)&vertices);
    CALL(mesh, LockIndexBuffer, 0, (void **)&indices);
    for (UINT i = 0; i < faces * 3; i++) {
        UINT column = i / 3 % across, row = i / 3 / across;
        float u = ((float)column + (i % 3 == 1 ? 0.9f : 0.1f)) / (float)across;
        float v = ((float)row + (i % 3 == 2 ? 0.9f : 0.1f)) / (float)across;
        memcpy(vertices[i], (float[]){u, v, 0, u, v}, sizeof *vertices);
        indices[i] = (WORD)i;
    }
    CALL(mesh, UnlockVertexBuffer);
    CALL(mesh, UnlockIndexBuffer);
}

static void fill_gutters(void) {
    ID3DXTextureGutterHelper *helper;
    check(D3DXCreateTextureGutterHelper(side, side, mesh, 2, &helper), "gutter helper");
    CALL(helper, ApplyGuttersTex, texture);
    RELEASE(helper);
}

static void fill_texture(void) { check(D3DXFillTextureTX(texture, shader), "fill"); }

static void time_texture_shader(const char *name, const char *source) {
    ID3DXBuffer *code;
    check(D3DXCompileShader(source, strlen(source), NULL, NULL, "main", "tx_1_0", 0, &code, NULL, NULL), name);
    check(D3DXCreateTextureShader(code->lpVtbl->GetBufferPointer(code), &shader), name);
    measure(name, side, fill_texture);
    RELEASE(shader);
    RELEASE(code);
}

static void time_textures(void) {
    check(D3DXCreateTexture(device, side, side, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture), "texture");
    time_texture_shader("texture shader, turbulence",
                        "float4 main(float2 p : POSITION) : COLOR {"
                        "    float sum = 0;"
                        "    for (int k = 4; k <= 32; k *= 2) sum += abs(noise(p * k)) * 4 / k;"
                        "    return lerp(float4(0.4, 0.2, 0, 1), 1, sum); }");
    time_texture_shader("texture shader, highlight",
                        "float4 main(float2 p : POSITION) : COLOR {"
                        "    float3 normal = normalize(float3(p - 0.5, 0.3));"
                        "    return float4(normal * 0.5 + 0.5, pow(normal.z, 1 + p.y * 60)); }");
    make_mesh();
    measure("gutter helper and its use", side, fill_gutters);
    RELEASE(mesh);
    RELEASE(texture);
}

int main(void) {
    open_device(64, 64);
    for (int large = 0; large < 2; large++) {
        samples = large ? 10000 : 1000;
        side = large ? 800 : 256;
        time_compression();
        time_textures();
    }
    close_device();
    return 0;
}
