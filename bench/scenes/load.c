/* Frames with thousands of shaders, and with a large buffer that changes between draws. Each comes in two sizes, so
 * that a cliff shows as a ratio of more than ten. The counts are those for 1920 by 1080, and follow the picture's area.
 */
#include "kit11.h"
#include "scene.h"

#include <stddef.h>
#include <stdio.h>

enum { BUFFER_BYTES = 16 << 20, CHUNK_QUADS = 64 };

static int count;

static void set_count(int at_full_size) { count = 1 + (int)((at_full_size - 1.0) * width * height / (1920 * 1080)); }

static Shaders *materials;

static void prepare_some_materials(int at_full_size) {
    set_count(at_full_size);
    materials = allocate(count, sizeof *materials);
    for (int i = 0; i < count; i++) {
        char text[400];
        snprintf(text, sizeof text,
                 "ps_2_0\n def c0, %f, %f, %f, 1\n dcl t0\n dcl v0\n dcl_2d s0\n texld r0, t0, s0\n"
                 "mul r1, r0, v0\n dp3 r2, r0, c0\n mad r0, r2, c0, r1\n mov oC0, r0\n",
                 i % 32 / 64.0, i / 32 % 32 / 64.0, (i >> 10) / 64.0);
        materials[i] = make_shaders(NULL, text);
    }
    DEV(SetTexture, 0, make_texture(64, D3DFMT_A8R8G8B8));
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_NONE);
    DEV(SetFVF, SCREEN_FVF);
    STATE(ZENABLE, FALSE);
}

static void prepare_materials(void) { prepare_some_materials(2000); }
static void prepare_materials10(void) { prepare_some_materials(20000); }

static void draw_materials(float seconds) {
    clear();
    seed_random(1);
    for (int i = 0; i < count; i++) {
        ScreenVertex quad[6];
        float x = uniform(-40, width), y = uniform(-40, height);
        make_quad(quad, x + 50 * seconds, y, 40, 40, random_color());
        set_shaders(materials[i]);
        DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2, quad, sizeof *quad);
    }
}

/* A patch of small quads, as a game builds for a changed part of its world. */
typedef ScreenVertex Chunk[CHUNK_QUADS][6];

/* Builds the next chunk, and returns its index in the buffer. */
static UINT make_chunk(Chunk chunk, float seconds) {
    float x = uniform(-64, width) + 50 * seconds, y = uniform(-64, height);
    DWORD color = random_color();
    for (int i = 0; i < CHUNK_QUADS; i++) make_quad(chunk[i], x + (i & 7) * 8, y + (i >> 3) * 8, 7, 7, color);
    return random_bits() % (BUFFER_BYTES / sizeof(Chunk));
}

static IDirect3DVertexBuffer9 *world9;

static void prepare_some_locks(int at_full_size) {
    set_count(at_full_size);
    DEV(CreateVertexBuffer, BUFFER_BYTES, D3DUSAGE_WRITEONLY, 0, D3DPOOL_DEFAULT, &world9, NULL);
    DEV(SetStreamSource, 0, world9, 0, sizeof(ScreenVertex));
    DEV(SetFVF, SCREEN_FVF);
    STATE(ZENABLE, FALSE);
}

static void prepare_locks(void) { prepare_some_locks(300); }
static void prepare_locks10(void) { prepare_some_locks(3000); }

static void draw_locks(float seconds) {
    clear();
    seed_random(1);
    for (int i = 0; i < count; i++) {
        Chunk chunk;
        void *mapped;
        UINT index = make_chunk(chunk, seconds);
        CALL(world9, Lock, index * sizeof chunk, sizeof chunk, &mapped, 0);
        memcpy(mapped, chunk, sizeof chunk);
        CALL(world9, Unlock);
        DEV(DrawPrimitive, D3DPT_TRIANGLELIST, index * 6 * CHUNK_QUADS, 2 * CHUNK_QUADS);
    }
}

static ID3D11Buffer *world11;

static void prepare_some_updates(int at_full_size) {
    static const D3D11_INPUT_ELEMENT_DESC elements[] = {
        {"POSITION", 0, DXGI_FORMAT_R32G32_FLOAT, 0, 0, D3D11_INPUT_PER_VERTEX_DATA, 0},
        {"COLOR", 0, DXGI_FORMAT_R8G8B8A8_UNORM, 0, offsetof(ScreenVertex, color), D3D11_INPUT_PER_VERTEX_DATA, 0}};
    char source[400];
    snprintf(source, sizeof source,
             "float4 vs(float2 at : POSITION, inout float4 color : COLOR) : SV_Position {\n"
             "    return float4(at * float2(2.0 / %d, -2.0 / %d) + float2(-1, 1), 0.5, 1);\n"
             "}\n"
             "float4 ps(float4 color : COLOR) : SV_Target { return color; }\n",
             width, height);
    Program program = make_program(source, elements, ARRAYSIZE(elements));
    set_program(&program);
    set_targets(1, &screen, NULL);

    set_count(at_full_size);
    MAKE(Buffer, &world11, &(D3D11_BUFFER_DESC){.ByteWidth = BUFFER_BYTES, .BindFlags = D3D11_BIND_VERTEX_BUFFER},
         NULL);
    DO(IASetVertexBuffers, 0, 1, &world11, &(UINT){sizeof(ScreenVertex)}, &(UINT){0});
}

static void prepare_updates(void) { prepare_some_updates(300); }
static void prepare_updates10(void) { prepare_some_updates(3000); }

static void draw_updates(float seconds) {
    DO(ClearRenderTargetView, screen.target, (const float[]){0.1f, 0.2f, 0.3f, 1});
    seed_random(1);
    for (int i = 0; i < count; i++) {
        Chunk chunk;
        UINT index = make_chunk(chunk, seconds);
        D3D11_BOX box = {index * sizeof chunk, 0, 0, (index + 1) * sizeof chunk, 1, 1};
        DO(UpdateSubresource, (ID3D11Resource *)world11, 0, &box, chunk, 0, 0);
        DO(Draw, 6 * CHUNK_QUADS, index * 6 * CHUNK_QUADS);
    }
}

const Scene load_scenes[] = {
    {"materials", "2,000 small quads, each with a pixel shader of its own", prepare_materials, draw_materials},
    {"materials10", "The same with 20,000", prepare_materials10, draw_materials},
    {"locks", "300 draws, each after locking part of a 16 MiB buffer", prepare_locks, draw_locks},
    {"locks10", "The same with 3,000", prepare_locks10, draw_locks},
    {0},
};

const Scene load11_scenes[] = {
    {"updates", "300 draws, each after UpdateSubresource on part of a 16 MiB buffer", prepare_updates, draw_updates},
    {"updates10", "The same with 3,000", prepare_updates10, draw_updates},
    {0},
};
