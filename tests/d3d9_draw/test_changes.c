/* The draw path redoes only what a change of state names. After any run of changes it must draw what it would if it
 * were told that everything had changed. */
#include "d3d9/device.h"
#include "scene.h"
#include <stdlib.h>

typedef struct {
    DWORD which, choices[3];
} Choice;

#define HALF 0x3f000000
#define ONE 0x3f800000
#define EIGHT 0x41000000

/* The first choice is the commonest, and keeps the picture visible. */
static const Choice render_states[] = {
    {D3DRS_LIGHTING, {1, 0, 1}},
    {D3DRS_SPECULARENABLE, {1, 0, 1}},
    {D3DRS_COLORVERTEX, {1, 0, 1}},
    {D3DRS_LOCALVIEWER, {1, 0, 0}},
    {D3DRS_NORMALIZENORMALS, {1, 0, 0}},
    {D3DRS_AMBIENT, {0x404040, 0x804020, 0}},
    {D3DRS_DIFFUSEMATERIALSOURCE, {0, 1, 2}},
    {D3DRS_SPECULARMATERIALSOURCE, {0, 1, 2}},
    {D3DRS_AMBIENTMATERIALSOURCE, {0, 1, 2}},
    {D3DRS_EMISSIVEMATERIALSOURCE, {0, 1, 2}},
    {D3DRS_FOGENABLE, {1, 0, 1}},
    {D3DRS_FOGVERTEXMODE, {3, 1, 2}},
    {D3DRS_FOGTABLEMODE, {0, 2, 3}},
    {D3DRS_RANGEFOGENABLE, {0, 1, 1}},
    {D3DRS_FOGCOLOR, {0xff, 0xff00, 0}},
    {D3DRS_FOGSTART, {0, HALF, 0}},
    {D3DRS_FOGEND, {EIGHT, ONE, ONE}},
    {D3DRS_FOGDENSITY, {HALF, ONE, 0}},
    {D3DRS_ALPHATESTENABLE, {1, 0, 0}},
    {D3DRS_ALPHAFUNC, {7, 5, 2}},
    {D3DRS_ALPHAREF, {0, 64, 128}},
    {D3DRS_TEXTUREFACTOR, {~0u, 0x80402010, 0}},
    {D3DRS_ALPHABLENDENABLE, {0, 1, 1}},
    {D3DRS_SRCBLEND, {2, 5, 14}},
    {D3DRS_DESTBLEND, {1, 2, 6}},
    {D3DRS_BLENDFACTOR, {~0u, 0x808080, 0xff}},
    {D3DRS_COLORWRITEENABLE, {15, 3, 14}},
    {D3DRS_SRGBWRITEENABLE, {0, 1, 0}},
    {D3DRS_SHADEMODE, {2, 1, 2}},
    {D3DRS_FILLMODE, {3, 1, 2}},
    {D3DRS_CULLMODE, {1, 2, 3}},
    {D3DRS_ZENABLE, {1, 0, 1}},
    {D3DRS_WRAP0, {0, 1, 3}},
    {D3DRS_CLIPPLANEENABLE, {0, 1, 1}},
    {D3DRS_CLIPPING, {1, 0, 1}},
    {D3DRS_POINTSIZE, {EIGHT, HALF, ONE}},
    {D3DRS_POINTSCALEENABLE, {0, 1, 1}},
    {D3DRS_POINTSCALE_B, {0, EIGHT, ONE}},
    {D3DRS_POINTSPRITEENABLE, {0, 1, 1}},
    {D3DRS_VERTEXBLEND, {0, 1, 1}},
    {D3DRS_SCISSORTESTENABLE, {0, 1, 0}},
};
static const Choice stage_states[] = {
    {D3DTSS_COLOROP, {D3DTOP_MODULATE, D3DTOP_ADD, D3DTOP_BUMPENVMAP}},
    {D3DTSS_ALPHAOP, {D3DTOP_MODULATE, D3DTOP_SELECTARG2, D3DTOP_DISABLE}},
    {D3DTSS_COLORARG1, {D3DTA_TEXTURE, D3DTA_CONSTANT, D3DTA_TFACTOR}},
    {D3DTSS_CONSTANT, {~0u, 0x804080, 0xff}},
    {D3DTSS_BUMPENVMAT00, {0, HALF, ONE}},
    {D3DTSS_TEXCOORDINDEX, {0, 1, D3DTSS_TCI_CAMERASPACENORMAL}},
    {D3DTSS_TEXTURETRANSFORMFLAGS, {0, 2, 3 | D3DTTFF_PROJECTED}},
};
static const Choice sampler_states[] = {{D3DSAMP_MAGFILTER, {1, 2, 2}},
                                        {D3DSAMP_ADDRESSU, {1, 3, 4}},
                                        {D3DSAMP_BORDERCOLOR, {0, ~0u, 0xff}},
                                        {D3DSAMP_SRGBTEXTURE, {0, 1, 0}}};

static const char *const vertex_shaders[] = {
    "vs_2_0 dcl_position v0 dcl_color v1 dcl_texcoord v2 mov oPos, v0 mul oD0, v1, c0 mov oT0, v2 mov oFog, c0.x",
    "vs_2_0 def c3, 1, 0, 1, 1 dcl_position v0 mov oPos, v0 loop aL, i0 add r0, r0, c[aL] endloop if b0 mov oD0, r0 "
    "endif",
};
static const char *const pixel_shaders[] = {
    "ps_1_1 tex t0 mad r0, t0, v0, c0",
    "ps_3_0 dcl_normal v0 dcl_color v1 mov r0, v1 if b0 mad r0, v0, c0, r0 endif mov oC0, r0"};

static DWORD choose(const Choice *choice) { return choice->choices[random_below(2) * (1 + random_below(2))]; }
static float fraction(void) { return random_between(0, 1); }
static D3DCOLORVALUE color(void) {
    return random_below(4) ? (D3DCOLORVALUE){fraction(), fraction(), fraction(), 1} : (D3DCOLORVALUE){0};
}

static void change_values(void) {
    static const D3DTRANSFORMSTATETYPE transforms[] = {D3DTS_WORLD, D3DTS_WORLD1, D3DTS_VIEW, D3DTS_PROJECTION,
                                                       D3DTS_TEXTURE0};
    const float vector[] = {fraction(), fraction() - 0.5f, fraction(), fraction()};
    const int integers[] = {(int)random_below(2), (int)random_below(4), 1, 0};
    D3DMATRIX matrix = scaling_then_translation(random_between(0.8f, 1), fraction() / 8, 0, 0);
    matrix.m[2][3] = (float)random_below(2) / 4;
    switch (random_below(11)) {
    case 0: use_transform(transforms[random_below(COUNT_OF(transforms))], matrix); break;
    case 1: OK(device, SetMaterial, &(D3DMATERIAL9){color(), color(), color(), {0, 0, 0, 0}, 2}); break;
    case 2:
        OK(device, SetLight, random_below(2),
           &(D3DLIGHT9){
               1 + random_below(3), color(), color(), color(), {0, 0, -1}, {fraction(), 0, 1}, 9, 1, 1, 0, 0, 1, 2});
        break;
    case 3: OK(device, LightEnable, random_below(2), random_below(3)); break;
    case 4: OK(device, SetClipPlane, 0, vector); break;
    case 5: OK(device, SetVertexShaderConstantF, 0, vector, 1); break;
    case 6: OK(device, SetPixelShaderConstantF, 0, vector, 1); break;
    case 7: OK(device, SetVertexShaderConstantI, 0, integers, 1); break;
    case 8: OK(device, SetVertexShaderConstantB, 0, integers, 1); break;
    case 9: OK(device, SetPixelShaderConstantB, 0, integers, 1); break;
    default: OK(device, SetViewport, &(D3DVIEWPORT9){0, 0, FIXTURE_SIZE, FIXTURE_SIZE - random_below(9), 0, 1});
    }
}

static void use_layout(uint32_t which) {
    use_declaration((D3DVERTEXELEMENT9[]){
        {0, which ? 0 : 16, D3DDECLTYPE_FLOAT4, 0, which ? D3DDECLUSAGE_POSITION : D3DDECLUSAGE_POSITIONT, 0},
        {0, 32, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_NORMAL, which == 1},
        {0, 44, D3DDECLTYPE_FLOAT1, 0, D3DDECLUSAGE_BLENDWEIGHT, 0},
        {0, 48, which == 2 ? D3DDECLTYPE_FLOAT3 : D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TEXCOORD, 0},
        {0, 64, D3DDECLTYPE_FLOAT4, 0, D3DDECLUSAGE_COLOR, which == 3},
        D3DDECL_END()});
}

static void change_bindings(void) {
    D3DCOLOR texels[4];
    for (int i = 0; i < 4; i++) texels[i] = random_below(UINT32_MAX);
    switch (random_below(10)) {
    case 0: use_shader(vertex_shaders[random_below(2)]); break;
    case 1: use_shader(pixel_shaders[random_below(2)]); break;
    case 2:
    case 3: OK(device, SetVertexShader, NULL); break;
    case 4:
    case 5: OK(device, SetPixelShader, NULL); break;
    case 6: OK(device, SetTexture, random_below(2), NULL); break;
    case 7: use_texture(random_below(2), fixture_create_texture(2, 2, texels)); break;
    default: use_layout(random_below(5));
    }
}

static void change_something(void) {
    const Choice *render = &render_states[random_below(COUNT_OF(render_states))],
                 *stage = &stage_states[random_below(COUNT_OF(stage_states))];
    const Choice *sampler = &sampler_states[random_below(COUNT_OF(sampler_states))];
    switch (random_below(12)) {
    case 0:
    case 1: change_bindings(); break;
    case 2:
    case 3:
    case 4: change_values(); break;
    case 5: OK(device, SetTextureStageState, random_below(2), stage->which, choose(stage)); break;
    case 6: OK(device, SetSamplerState, 0, sampler->which, choose(sampler)); break;
    default: OK(device, SetRenderState, render->which, choose(render));
    }
}

static D3DCOLOR *draw(IDirect3DSurface9 *target) {
    static const float vertices[3][20] = {
        {-0.8f, -0.7f, 0.2f, 1, 2, 3, -0.2f, 1, 0.1f, 0.2f, -0.9f, 0.2f, 0.1f, 0.1f, 0.6f, 0, 1, 0.2f, 0.3f, 0.1f},
        {0, 0.9f, 0.5f, 1, 60, 9, 0.5f, 2, 0.5f, 0.1f, -0.7f, 0.9f, 1.7f, 0.2f, 0.9f, 0, 0.1f, 0.9f, 0.3f, 0.9f},
        {0.8f, -0.6f, 0.7f, 1, 30, 55, 0.9f, 3, -0.4f, 0.3f, -0.8f, 0.5f, 0.4f, 0.9f, 0.7f, 0, 0.2f, 0.3f, 0.9f, 0.6f}};
    clear();
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, vertices, sizeof *vertices);
    return fixture_read_surface(target);
}

TEST(no_change_is_missed) {
    enum { ROUNDS = 2500, SIZE = FIXTURE_SIZE * FIXTURE_SIZE * sizeof(D3DCOLOR) };
    D3d9State *changed = &((D3d9Device *)device)->state;
    IDirect3DSurface9 *target;
    OK(device, GetRenderTarget, 0, &target);
    OK(device, SetScissorRect, &(RECT){8, 8, 50, 50});
    use_layout(2);
    D3DCOLOR *before = draw(target);
    uint32_t visible_changes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        change_something();
        D3DCOLOR *stepwise = draw(target);
        changed->dirty = UINT64_MAX;
        changed->dirty_textures = changed->dirty_samplers = UINT32_MAX;
        D3DCOLOR *afresh = draw(target);
        if (memcmp(stepwise, afresh, SIZE) != 0) fail_msg("the change of round %d was missed", round);
        visible_changes += memcmp(before, afresh, SIZE) != 0;
        free(stepwise);
        free(before);
        before = afresh;
    }
    assert_true(visible_changes > ROUNDS / 10);
    free(before);
    RELEASE(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(no_change_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
