/* Eight workloads, each leaning on a different part of the pipeline. */
#include "scene.h"

static Mesh mesh, ground;
static IDirect3DBaseTexture9 *textures[8];

static void bind_screen_vertices(const ScreenVertex *vertices, UINT count) {
    DEV(SetFVF, SCREEN_FVF);
    DEV(SetStreamSource, 0, make_vertices(vertices, count * sizeof *vertices), 0, sizeof *vertices);
}

enum { STARS = 500000 };
static void prepare_stars(void) {
    static ScreenVertex stars[STARS];
    for (int i = 0; i < STARS; i++) {
        float x = floorf(uniform(0, width)), y = floorf(uniform(0, height)), z = uniform(0, 1);
        stars[i] = (ScreenVertex){x, y, z, 1, random_color(), 0, 0};
    }
    bind_screen_vertices(stars, STARS);
}

static void draw_stars(float seconds) {
    (void)seconds;
    clear();
    DEV(DrawPrimitive, D3DPT_POINTLIST, 0, STARS);
}

enum { DROPS = 100000 };
static void prepare_rain(void) {
    static ScreenVertex ends[2 * DROPS];
    for (int i = 0; i < DROPS; i++) {
        float x = floorf(uniform(8, width - 8)), y = floorf(uniform(0, height - 32)), z = uniform(0, 1);
        ends[2 * i] = (ScreenVertex){x, y, z, uniform(.25f, 2), random_color(), 0, 0};
        ends[2 * i + 1] = (ScreenVertex){x + floorf(uniform(-7, 8)), y + 31, z, uniform(.25f, 2), random_color(), 0, 0};
    }
    bind_screen_vertices(ends, 2 * DROPS);
}

static void draw_rain(float seconds) {
    (void)seconds;
    clear();
    DEV(DrawPrimitive, D3DPT_LINELIST, 0, DROPS);
}

enum { SPRITES = 8000 };
static void prepare_sprites(void) {
    static ScreenVertex quads[6 * SPRITES];
    for (int i = 0; i < SPRITES; i++) {
        float size = uniform(12, 60), x = uniform(-20, width), y = uniform(-20, height);
        make_quad(&quads[6 * i], x, y, size, size, random_color());
    }
    bind_screen_vertices(quads, 6 * SPRITES);
    DEV(SetTexture, 0, make_texture(64, D3DFMT_A8R8G8B8));
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_NONE);
    STAGE(0, ALPHAOP, D3DTOP_MODULATE);
    STATE(ZENABLE, FALSE);
    set_blend(D3DBLEND_SRCALPHA, D3DBLEND_INVSRCALPHA);
}

static void draw_sprites(float seconds) {
    (void)seconds;
    clear();
    DEV(DrawPrimitive, D3DPT_TRIANGLELIST, 0, 2 * SPRITES);
}

static void prepare_mesh(void) {
    mesh = make_torus(250, 125);
    set_light();
    STATE(SPECULARENABLE, TRUE);
}

static void draw_dense_mesh(float seconds) {
    clear();
    set_camera(0, 8, -7);
    for (int i = 0; i < 16; i++) {
        D3DXMATRIX world = grid_cell(i, 4, 3, seconds);
        DEV(SetTransform, D3DTS_WORLD, &world);
        draw_mesh(&mesh);
    }
}

static void prepare_world(void) {
    prepare_landscape();
    for (int stage = 0; stage < 2; stage++) {
        DEV(SetTexture, stage, make_texture(stage ? 128 : 512, D3DFMT_A8R8G8B8));
        set_filter(stage, D3DTEXF_LINEAR, D3DTEXF_LINEAR);
    }
    STAGE(1, COLOROP, D3DTOP_MODULATE2X);
    STAGE(1, TEXCOORDINDEX, 0);
    set_light();
    STATE(FOGENABLE, TRUE);
    STATE(FOGCOLOR, 0x203040);
    STATE(FOGVERTEXMODE, D3DFOG_LINEAR);
    STATE(FOGSTART, float_bits(5));
    STATE(FOGEND, float_bits(60));
}

#define POINT_LIGHT(position, color) \
    "sub r3.xyz, " position ", v0\n dp3 r3.w, r3, r3\n rsq r4.w, r3.w\n mul r3.xyz, r3, r4.w\n" \
    "mad r3.w, r3.w, c20.z, c20.w\n rcp r3.w, r3.w\n dp3_sat r4.x, r1, r3\n add r3.xyz, r3, r2\n nrm r5.xyz, r3\n" \
    "dp3_sat r4.y, r1, r5\n pow r5.w, r4.y, c21.x\n mad r3.xyz, r0, r4.x, r5.w\n mul r3.xyz, r3, r3.w\n" \
    "mad r6.xyz, r3, " color ", r6\n"
static void prepare_shaded(void) {
    static const float constants[7][4] = {{LANDSCAPE_EYE}, {-6, 4, -4}, {1, .6f, .4f}, {6, 3, -6},
                                          {.4f, .6f, 1},   {0, 5, 5},   {1, 1, 1}};
    mesh = make_torus(32, 16);
    ground = make_hills(64);
    for (int sampler = 0; sampler < 2; sampler++) {
        DEV(SetTexture, sampler, make_texture(512, D3DFMT_A8R8G8B8));
        set_filter(sampler, D3DTEXF_LINEAR, D3DTEXF_LINEAR);
    }
    set_shaders(make_shaders(
        "vs_3_0\n dcl_position v0\n dcl_normal v1\n dcl_texcoord v2\n"
        "dcl_position o0\n dcl_texcoord0 o1.xyz\n dcl_texcoord1 o2.xyz\n dcl_texcoord2 o3.xy\n"
        "dp4 r0.x, v0, c0\n dp4 r0.y, v0, c1\n dp4 r0.z, v0, c2\n dp4 r0.w, v0, c3\n"
        "dp4 o0.x, r0, c4\n dp4 o0.y, r0, c5\n dp4 o0.z, r0, c6\n dp4 o0.w, r0, c7\n"
        "dp3 o2.x, v1, c0\n dp3 o2.y, v1, c1\n dp3 o2.z, v1, c2\n mov o1.xyz, r0\n mov o3.xy, v2\n",
        "ps_3_0\n def c20, 0.6, -0.3, 0.01, 1\n def c21, 24, 0.15, 0, 0\n"
        "dcl_texcoord0 v0.xyz\n dcl_texcoord1 v1.xyz\n dcl_texcoord2 v2.xy\n dcl_2d s0\n dcl_2d s1\n"
        "texld r0, v2, s0\n texld r3, v2, s1\n mad r3.xyz, r3, c20.x, c20.y\n add r3.xyz, r3, v1\n nrm r1.xyz, r3\n"
        "sub r3.xyz, c0, v0\n nrm r2.xyz, r3\n mul r6.xyz, r0, c21.y\n" POINT_LIGHT("c1", "c2") POINT_LIGHT("c3", "c4")
            POINT_LIGHT("c5", "c6") "mov r6.w, c20.w\n mov oC0, r6\n"));
    DEV(SetPixelShaderConstantF, 0, constants[0], 7);
}

static void draw_shaded(float seconds) {
    D3DXMATRIX world;
    clear();
    set_camera(LANDSCAPE_EYE);
    for (int i = 0; i < 64; i++) {
        world = grid_cell(i, 8, 2.5f, seconds);
        set_transposed(0, &world);
        draw_mesh(&mesh);
    }
    set_transposed(0, D3DXMatrixIdentity(&world));
    draw_mesh(&ground);
}

static RenderTexture buffers[2];
#define TAP(offset, weight) "mad r1.xy, c0, " offset ", t0\n texld r2, r1, s0\n mad r0, r2, " weight ", r0\n"
static void prepare_blur(void) {
    for (int i = 0; i < 2; i++) buffers[i] = make_render_texture(width, height, D3DFMT_A8R8G8B8);
    textures[0] = make_texture(256, D3DFMT_A8R8G8B8);
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_NONE);
    set_address(0, D3DTADDRESS_CLAMP);
    STATE(ZENABLE, FALSE);
    set_shaders(make_shaders(
        NULL, "ps_2_0\n def c1, -3.23, -1.38, 1.38, 3.23\n def c2, 0.07, 0.316, 0.228, 0\n dcl t0.xy\n dcl_2d s0\n"
              "texld r0, t0, s0\n mul r0, r0, c2.z\n mov r3, c1\n" TAP("r3.x", "c2.x") TAP("r3.y", "c2.y")
                  TAP("r3.z", "c2.y") TAP("r3.w", "c2.x") "mov oC0, r0\n"));
}

static void draw_blur(float seconds) {
    (void)seconds;
    IDirect3DBaseTexture9 *sources[] = {textures[0], buffers[0].texture, buffers[1].texture};
    IDirect3DSurface9 *destinations[] = {buffers[0].surface, buffers[1].surface, target};
    const float steps[3][4] = {{.002f, .002f}, {1.f / width, 0}, {0, 1.f / height}};
    for (int pass = 0; pass < 3; pass++) {
        DEV(SetTexture, 0, sources[pass]);
        DEV(SetRenderTarget, 0, destinations[pass]);
        DEV(SetPixelShaderConstantF, 0, steps[pass], 1);
        draw_fullscreen();
    }
}

static void prepare_calls(void) {
    mesh = make_torus(6, 4);
    for (int i = 0; i < 8; i++) textures[i] = make_texture(32, D3DFMT_A8R8G8B8);
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_POINT);
    set_light();
}

static void draw_calls(float seconds) {
    clear();
    set_camera(0, 110, -70);
    for (int i = 0; i < 70 * 70; i++) {
        D3DXMATRIX world = grid_cell(i, 70, 2.2f, seconds);
        DEV(SetTransform, D3DTS_WORLD, &world);
        DEV(SetTexture, 0, textures[i % 8]);
        draw_mesh(&mesh);
    }
}

const Scene basic_scenes[] = {
    {"stars", "500,000 pre-transformed points", prepare_stars, draw_stars},
    {"rain", "100,000 lines whose colours are weighted by rhw", prepare_rain, draw_rain},
    {"sprites", "8,000 scaled, tinted, alpha-blended quads", prepare_sprites, draw_sprites},
    {"mesh", "A million small triangles under fixed-function lighting", prepare_mesh, draw_dense_mesh},
    {"world", "Two trilinear textures, fog, near-plane clipping and overdraw", prepare_world, draw_landscape},
    {"shaded", "A bump map and three point lights per pixel, ps_3_0", prepare_shaded, draw_shaded},
    {"blur", "Three five-tap passes over the whole screen, ps_2_0", prepare_blur, draw_blur},
    {"calls", "4,900 small draws, with a new matrix and texture for each", prepare_calls, draw_calls},
    {0},
};
