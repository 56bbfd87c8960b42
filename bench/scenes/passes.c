/* Frames of several passes: shadows, multisampling, float targets and deferred lighting. */
#include "scene.h"

static IDirect3DBaseTexture9 *albedo;
static RenderTexture buffers[3];
static Shaders shaders[3];

static void prepare_lit_landscape(void) {
    prepare_landscape();
    set_light();
    albedo = make_texture(512, D3DFMT_DXT1);
    DEV(SetTexture, 0, albedo);
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_LINEAR);
}

/* Binds a render texture for reading, or nothing. */
static void set_input(int sampler, const RenderTexture *input, D3DTEXTUREFILTERTYPE filter) {
    DEV(SetTexture, sampler, input ? input->texture : NULL);
    set_filter(sampler, filter, D3DTEXF_NONE);
    set_address(sampler, D3DTADDRESS_CLAMP);
}

static Mesh shadow_caster;

static void prepare_stencil(void) {
    prepare_lit_landscape();
    shadow_caster = make_torus(32, 16);
    /* Vertices that face away from the sun are pushed along its rays, which makes a mesh its own shadow volume. */
    shaders[0] =
        make_shaders("vs_1_1\n def c8, 0.3, -0.8, 0.5, 0\n def c9, 6, 0.02, 0, 0\n dcl_position v0\n dcl_normal v1\n"
                     "m4x4 r0, v0, c0\n m3x3 r1.xyz, v1, c0\n dp3 r2.x, r1, c8\n sge r2.x, r2.x, c9.z\n"
                     "mad r2.x, r2.x, c9.x, c9.y\n mad r0, c8, r2.x, r0\n m4x4 oPos, r0, c4\n",
                     NULL);
    STATE(STENCILZFAIL, D3DSTENCILOP_DECR);
    STATE(CCW_STENCILZFAIL, D3DSTENCILOP_INCR);
    STATE(TEXTUREFACTOR, 0xff707070);
    STAGE(0, COLORARG1, D3DTA_TEXTURE);
}

static void set_volume_pass(BOOL on) {
    STATE(COLORWRITEENABLE, on ? 0 : 0xf);
    STATE(ZWRITEENABLE, !on);
    STATE(TWOSIDEDSTENCILMODE, on);
    STATE(CULLMODE, on ? D3DCULL_NONE : D3DCULL_CCW);
    STATE(STENCILFUNC, on ? D3DCMP_ALWAYS : D3DCMP_NOTEQUAL);
    set_shaders(on ? shaders[0] : (Shaders){0});
}

static void set_darkening_pass(BOOL on) {
    STATE(ZENABLE, !on);
    STAGE(0, COLOROP, on ? D3DTOP_SELECTARG2 : D3DTOP_MODULATE);
    STAGE(0, COLORARG2, on ? D3DTA_TFACTOR : D3DTA_CURRENT);
    set_blend(on ? D3DBLEND_DESTCOLOR : D3DBLEND_ONE, D3DBLEND_ZERO);
}

static void draw_stencil(float seconds) {
    draw_landscape(seconds);
    STATE(STENCILENABLE, TRUE);
    DEV(SetTexture, 0, NULL);
    set_volume_pass(TRUE);
    for (int i = 0; i < 64; i++) {
        D3DXMATRIX world = grid_cell(i, 8, 2.5f, seconds);
        set_transposed(0, &world);
        draw_mesh(&shadow_caster);
    }
    set_volume_pass(FALSE);
    set_darkening_pass(TRUE);
    draw_fullscreen();
    set_darkening_pass(FALSE);
    STATE(STENCILENABLE, FALSE);
    DEV(SetTexture, 0, albedo);
}

/* buffers[0] is the shadow map's colour and buffers[1] its depth. Either can be the one that is sampled. */
enum { SHADOW_SIZE = 1024 };
static const RenderTexture *shadow_map;

static void prepare_shadows(const char *pixel_assembly) {
    prepare_lit_landscape();
    buffers[0] = make_render_texture(SHADOW_SIZE, SHADOW_SIZE, D3DFMT_R32F);
    buffers[1] = make_render_texture(SHADOW_SIZE, SHADOW_SIZE, D3DFMT_D24X8);
    shaders[0] = make_shaders("vs_2_0\n" LANDSCAPE_TRANSFORM("r2") "mov oPos, r2\n mov oT0, r2\n",
                              "ps_2_0\n dcl t0\n mov r0, t0.z\n mov oC0, r0\n");
    shaders[1] =
        make_shaders("vs_2_0\n def c12, 0.5, -0.5, 1, 0\n def c13, 0.5, 0.5, -0.002, 1\n def c14, -0.3, 0.8, -0.5, "
                     "0\n" LANDSCAPE_TRANSFORM("oPos") "m4x4 r2, r0, c8\n mul r2, r2, c12\n add oT1, r2, c13\n"
                                                       "mov oT0.xy, v2\n dp3 oD0, r1, c14\n",
                     pixel_assembly);
    for (int i = 0; i < 4; i++)
        set_pixel_constant(i, (i & 1 ? .5f : -.5f) / SHADOW_SIZE, (i & 2 ? .5f : -.5f) / SHADOW_SIZE, 0, 0);
}

#define SHADOW_HEAD "ps_2_0\n def c8, 0.25, 0.3, 1, 0\n dcl v0\n dcl t0.xy\n dcl t1\n dcl_2d s0\n dcl_2d s1\n"
#define SHADOW_TAP(offset, lane) "add r1, t1, " offset "\n texld r2, r1, s1\n mov r3." lane ", r2.x\n"
#define SHADOW_TAIL "texld r0, t0, s0\n mad r3, v0, r3.x, c8.y\n mul r0, r0, r3\n mov oC0, r0\n"

static void prepare_shadow_map(void) {
    shadow_map = &buffers[0];
    prepare_shadows(SHADOW_HEAD SHADOW_TAP("c0", "x") SHADOW_TAP("c1", "y") SHADOW_TAP("c2", "z") SHADOW_TAP(
        "c3", "w") "sub r3, r3, t1.z\n cmp r3, r3, c8.z, c8.w\n dp4 r3.x, r3, c8.x\n" SHADOW_TAIL);
}

static void prepare_depth_map(void) {
    shadow_map = &buffers[1];
    prepare_shadows(SHADOW_HEAD "texldp r3, t1, s1\n" SHADOW_TAIL);
}

static void draw_shadows(float seconds) {
    D3DXMATRIX view, projection, sun;
    BOOL uses_depth = shadow_map == &buffers[1];
    D3DXMatrixLookAtLH(&view, &(D3DXVECTOR3){-15, 40, -25}, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixMultiply(&sun, &view, D3DXMatrixOrthoLH(&projection, 32, 32, 1, 200));
    set_input(1, NULL, D3DTEXF_POINT);
    DEV(SetRenderTarget, 0, buffers[0].surface);
    DEV(SetDepthStencilSurface, buffers[1].surface);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0xffffffff, 1, 0);
    STATE(COLORWRITEENABLE, uses_depth ? 0 : 0xf);
    set_shaders(shaders[0]);
    set_transposed(4, &sun);
    draw_landscape_objects(seconds);

    DEV(SetRenderTarget, 0, target);
    DEV(SetDepthStencilSurface, depth);
    STATE(COLORWRITEENABLE, 0xf);
    set_input(1, shadow_map, uses_depth ? D3DTEXF_LINEAR : D3DTEXF_POINT);
    set_address(1, D3DTADDRESS_BORDER);
    SAMPLER(1, BORDERCOLOR, 0xffffffff);
    set_shaders(shaders[1]);
    set_transposed(8, &sun);
    draw_landscape(seconds);
}

static IDirect3DSurface9 *samples;

static void prepare_multisample(void) {
    IDirect3DSurface9 *sample_depth;
    prepare_lit_landscape();
    DEV(CreateRenderTarget, width, height, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_4_SAMPLES, 0, FALSE, &samples, NULL);
    DEV(CreateDepthStencilSurface, width, height, D3DFMT_D24S8, D3DMULTISAMPLE_4_SAMPLES, 0, FALSE, &sample_depth,
        NULL);
    DEV(SetRenderTarget, 0, samples);
    DEV(SetDepthStencilSurface, sample_depth);
}

static void draw_multisample(float seconds) {
    draw_landscape(seconds);
    DEV(StretchRect, samples, NULL, target, NULL, D3DTEXF_NONE);
}

#define BLOOM_TAP(offset) "add r1.xy, t0, " offset "\n texld r2, r1, s1\n mad r0, r2, c8.x, r0\n"

static void prepare_hdr(void) {
    prepare_lit_landscape();
    for (int i = 0; i < 3; i++)
        buffers[i] = make_render_texture(i ? width / 4 : width, i ? height / 4 : height, D3DFMT_A16B16G16R16F);
    shaders[0] =
        make_shaders(NULL, "ps_2_0\n def c8, 4, 0, 0, 0\n dcl v0\n dcl t0.xy\n dcl_2d s0\n"
                           "texld r0, t0, s0\n mul r0, r0, v0\n mul r0, r0, r0\n mul r0, r0, c8.x\n mov oC0, r0\n");
    shaders[1] = make_shaders(NULL, "ps_2_0\n def c8, 0.25, 0, 0, 0\n dcl t0.xy\n dcl_2d s1\n mov r0, c8.y\n" BLOOM_TAP(
                                        "c0") BLOOM_TAP("-c0") BLOOM_TAP("c1") BLOOM_TAP("-c1") "mov oC0, r0\n");
    shaders[2] = make_shaders(
        NULL, "ps_2_0\n def c8, 0.3, 0.59, 0.11, 1\n def c9, 0.4, 0.4545, 0, 0\n dcl t0.xy\n dcl_2d s1\n dcl_2d s2\n"
              "texld r0, t0, s1\n texld r1, t0, s2\n mad r0, r1, c9.x, r0\n dp3 r1.x, r0, c8\n"
              "add r1.x, r1.x, c8.w\n rcp r1.x, r1.x\n mul r0, r0, r1.x\n pow r1.x, r0.x, c9.y\n"
              "pow r1.y, r0.y, c9.y\n pow r1.z, r0.z, c9.y\n mov r1.w, c8.w\n mov oC0, r1\n");
}

static void draw_bloom_pass(const RenderTexture *from, const RenderTexture *to, float radius) {
    DEV(SetRenderTarget, 0, to->surface);
    set_input(1, from, D3DTEXF_LINEAR);
    set_pixel_constant(0, radius / width, radius / height, 0, 0);
    set_pixel_constant(1, radius / width, -radius / height, 0, 0);
    draw_fullscreen();
}

static void draw_hdr(float seconds) {
    for (int sampler = 1; sampler <= 2; sampler++) set_input(sampler, NULL, D3DTEXF_POINT);
    DEV(SetRenderTarget, 0, buffers[0].surface);
    STATE(ZENABLE, TRUE);
    set_shaders(shaders[0]);
    draw_landscape(seconds);

    STATE(ZENABLE, FALSE);
    set_shaders(shaders[1]);
    draw_bloom_pass(&buffers[0], &buffers[1], 1);
    draw_bloom_pass(&buffers[1], &buffers[2], 6);
    draw_bloom_pass(&buffers[2], &buffers[1], 10);

    DEV(SetRenderTarget, 0, target);
    set_input(1, &buffers[0], D3DTEXF_POINT);
    set_input(2, &buffers[1], D3DTEXF_LINEAR);
    set_shaders(shaders[2]);
    draw_fullscreen();
}

/* The three buffers hold colour, normal and depth. */
static void prepare_deferred(void) {
    prepare_lit_landscape();
    for (int i = 0; i < 3; i++) buffers[i] = make_render_texture(width, height, i < 2 ? D3DFMT_A8R8G8B8 : D3DFMT_R32F);
    shaders[0] = make_shaders(
        "vs_2_0\n" LANDSCAPE_TRANSFORM("r2") "mov oPos, r2\n mov oT0.xy, v2\n mov oT1.xyz, r1\n mov oT1.w, r2.w\n",
        "ps_2_0\n def c8, 0.5, 0, 0, 0\n dcl t0.xy\n dcl t1\n dcl_2d s0\n texld r0, t0, s0\n mov oC0, r0\n"
        "nrm r1, t1\n mad r1, r1, c8.x, c8.x\n mov oC1, r1\n mov r2, t1.w\n mov oC2, r2\n");
    shaders[1] = make_shaders(
        NULL, "ps_2_0\n def c8, 2, -1, 1, -0.02\n def c9, 1.9, -1.1, -0.95, 0.55\n dcl t0.xy\n dcl_2d s1\n dcl_2d s2\n "
              "dcl_2d s3\n"
              "texld r0, t0, s1\n texld r1, t0, s2\n texld r2, t0, s3\n mad r1, r1, c8.x, c8.y\n"
              "mad r3.x, t0.x, c9.x, c9.z\n mad r3.y, t0.y, c9.y, c9.w\n mov r3.z, c8.z\n mad r3.xyz, -r3, r2.x, c0\n"
              "dp3 r3.w, r3, r3\n mad_sat r3.w, r3.w, c8.w, c8.z\n nrm r4.xyz, r3\n dp3_sat r4.w, r4, r1\n"
              "mul r4.w, r4.w, r3.w\n mul r0, r0, r4.w\n mul r0, r0, c1\n mov oC0, r0\n");
}

static void set_lighting_pass(BOOL on) {
    for (int i = 0; i < 3; i++) {
        DEV(SetRenderTarget, i, !on ? buffers[i].surface : i ? NULL : target);
        set_input(1 + i, on ? &buffers[i] : NULL, D3DTEXF_POINT);
    }
    STATE(ZENABLE, !on);
    STATE(SCISSORTESTENABLE, on);
    set_blend(D3DBLEND_ONE, on ? D3DBLEND_ONE : D3DBLEND_ZERO);
    set_shaders(shaders[on]);
}

static void draw_deferred(float seconds) {
    DEV(SetRenderTarget, 0, target);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET, 0xff101820, 1, 0);
    set_lighting_pass(FALSE);
    draw_landscape(seconds);
    set_lighting_pass(TRUE);
    for (int light = 0; light < 12; light++) {
        int column = light % 4, row = light / 4;
        RECT reach = {column * width / 5, row * height / 4, (column + 2) * width / 5, (row + 2) * height / 4};
        DEV(SetScissorRect, &reach);
        set_pixel_constant(0, 3 * column - 4.5f, 4 - 2 * row, 12 - 4 * row, 0);
        set_pixel_constant(1, .3f + .1f * column, .5f, .3f + .15f * row, 1);
        draw_fullscreen();
    }
}

static void prepare_wireframe(void) {
    prepare_landscape();
    set_light();
    STATE(ZFUNC, D3DCMP_LESSEQUAL);
}

static void draw_wireframe(float seconds) {
    STATE(FILLMODE, D3DFILL_SOLID);
    STATE(LIGHTING, TRUE);
    STATE(SLOPESCALEDEPTHBIAS, float_bits(2));
    draw_landscape(seconds);
    STATE(FILLMODE, D3DFILL_WIREFRAME);
    STATE(LIGHTING, FALSE);
    STATE(SLOPESCALEDEPTHBIAS, 0);
    draw_landscape_objects(seconds);
}

const Scene pass_scenes[] = {
    {"stencil", "Two-sided stencil shadow volumes", prepare_stencil, draw_stencil},
    {"shadowmap", "An R32F shadow map with four taps", prepare_shadow_map, draw_shadows},
    {"depthmap", "A depth texture as a filtered shadow map", prepare_depth_map, draw_shadows},
    {"msaa", "Fourfold multisampling and its resolve", prepare_multisample, draw_multisample},
    {"hdr", "A half-float target, bloom and tone mapping", prepare_hdr, draw_hdr},
    {"deferred", "Three targets at once, then 12 scissored, added lights", prepare_deferred, draw_deferred},
    {"wireframe", "An editor's view: wireframe over biased solid", prepare_wireframe, draw_wireframe},
    {0},
};
