/* Odd calls that games make and Windows puts up with, most of them against the documentation. */
#include "scene.h"
#include <math.h>

enum { RED = 0xffff0000, GREEN = 0xff00ff00, BLUE = 0xff0000ff, WHITE = 0xffffffff, GARBAGE = 0xfafbfcfd };
enum { ALL_PIXELS = FIXTURE_SIZE * FIXTURE_SIZE };
#define FOURCC(code) ((D3DFORMAT)MAKEFOURCC((code)[0], (code)[1], (code)[2], (code)[3]))

typedef struct {
    float x, y, z;
    D3DCOLOR color;
} Corner;
static const Corner triangle[] = {{-1, 1, 0, WHITE}, {4, 1, 0, WHITE}, {-1, -4, 0, WHITE}};
static const uint16_t order[] = {0, 1, 2};

static D3DCOLOR center(void) { return fixture_pixel(32, 32); }

static D3DCOLOR drawn(D3DCOLOR color) {
    clear();
    fixture_draw_quad(color, 0.5f);
    return center();
}

/* Binds the triangle's vertices and indices. The device keeps the buffer that this returns alive. */
static IDirect3DVertexBuffer9 *use_triangle(DWORD usage) {
    IDirect3DVertexBuffer9 *vertices;
    IDirect3DIndexBuffer9 *indices;
    void *bytes;
    OK(device, CreateVertexBuffer, sizeof triangle, usage, 0, D3DPOOL_DEFAULT, &vertices, NULL);
    OK(vertices, Lock, 0, 0, &bytes, 0);
    memcpy(bytes, triangle, sizeof triangle);
    OK(vertices, Unlock);
    OK(device, CreateIndexBuffer, sizeof order, 0, D3DFMT_INDEX16, D3DPOOL_DEFAULT, &indices, NULL);
    OK(indices, Lock, 0, 0, &bytes, 0);
    memcpy(bytes, order, sizeof order);
    OK(indices, Unlock);

    OK(device, SetStreamSource, 0, vertices, 0, sizeof *triangle);
    OK(device, SetIndices, indices);
    OK(device, SetFVF, D3DFVF_XYZ | D3DFVF_DIFFUSE);
    RELEASE(indices);
    RELEASE(vertices);
    return vertices;
}

static void use_target(DWORD index, UINT size, D3DFORMAT format, D3DMULTISAMPLE_TYPE samples) {
    IDirect3DSurface9 *target;
    OK(device, CreateRenderTarget, size, size, format, samples, 0, FALSE, &target, NULL);
    OK(device, SetRenderTarget, index, target);
    RELEASE(target);
}

static void use_back_buffer(void) {
    IDirect3DSurface9 *back;
    OK(device, GetBackBuffer, 0, 0, D3DBACKBUFFER_TYPE_MONO, &back);
    OK(device, SetRenderTarget, 0, back);
    RELEASE(back);
}

static void use_depth(UINT size, D3DFORMAT format) {
    IDirect3DSurface9 *depth;
    OK(device, CreateDepthStencilSurface, size, size, format, 0, 0, FALSE, &depth, NULL);
    OK(device, SetDepthStencilSurface, depth);
    RELEASE(depth);
}

TEST(render_states_take_any_value) {
    static const struct {
        DWORD states[3][2];
        D3DCOLOR expected;
    } cases[] = {
        {{{D3DRS_FILLMODE, GARBAGE}}, 0x80ff0000},
        {{{D3DRS_CULLMODE, 0}}, 0x80ff0000},
        {{{D3DRS_CULLMODE, 0x100 + D3DCULL_CW}}, 0x80ff0000},
        {{{D3DRS_SHADEMODE, D3DSHADE_PHONG}}, 0x80ff0000},
        {{{D3DRS_ZENABLE, D3DZB_USEW}, {D3DRS_ZFUNC, D3DCMP_GREATER}}, 0},
        {{{D3DRS_COLORWRITEENABLE, 0xfffffff4}}, 0},
        {{{D3DRS_ALPHATESTENABLE, 0x100}, {D3DRS_ALPHAFUNC, D3DCMP_NEVER}}, 0},
        {{{D3DRS_ALPHATESTENABLE, TRUE}, {D3DRS_ALPHAFUNC, D3DCMP_GREATER}, {D3DRS_ALPHAREF, 0xff10}}, 0x80ff0000},
        {{{D3DRS_STENCILENABLE, 0xff}, {D3DRS_STENCILFUNC, D3DCMP_EQUAL}, {D3DRS_STENCILREF, 0x100}}, 0x80ff0000},
        {{{D3DRS_ALPHABLENDENABLE, 0x100}, {D3DRS_SRCBLEND, D3DBLEND_BOTHSRCALPHA}}, 0x40800000},
        {{{D3DRS_ALPHABLENDENABLE, TRUE}, {D3DRS_SRCBLEND, 0}, {D3DRS_BLENDOP, GARBAGE}}, 0x80ff0000},
        {{{D3DRS_FOGENABLE, 0xff}, {D3DRS_FOGVERTEXMODE, D3DFOG_LINEAR}, {D3DRS_FOGTABLEMODE, GARBAGE}}, 0x80800000},
        {{{D3DRS_VERTEXBLEND, D3DVBF_3WEIGHTS}}, 0x80ff0000},
        {{{D3DRS_ADAPTIVETESS_Y, MAKEFOURCC('C', 'O', 'P', 'M')}}, 0x80ff0000},
        {{{D3DRS_ADAPTIVETESS_Y, MAKEFOURCC('A', 'T', 'O', 'C')},
          {D3DRS_ALPHATESTENABLE, TRUE},
          {D3DRS_ALPHAFUNC, D3DCMP_NEVER}},
         0},
        {{{2, GARBAGE}, {47, 16}, {100000, GARBAGE}}, 0x80ff0000},
    };
    IDirect3DStateBlock9 *defaults;
    OK(device, CreateStateBlock, D3DSBT_ALL, &defaults);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OK(defaults, Apply);
        for (int s = 0; s < 3; s++) OK(device, SetRenderState, cases[i].states[s][0], cases[i].states[s][1]);
        D3DCOLOR found = drawn(0x80ff0000);
        if (!fixture_colors_match(found, cases[i].expected, 1)) fail_msg("case %zu gives %08x", i, found);
    }
    RELEASE(defaults);
}

TEST(sampler_states_take_any_value) {
    static const DWORD cases[][2] = {
        {D3DSAMP_ADDRESSU, 0},
        {D3DSAMP_ADDRESSV, GARBAGE},
        {D3DSAMP_MINFILTER, D3DTEXF_NONE},
        {D3DSAMP_MAGFILTER, GARBAGE},
        {D3DSAMP_MIPFILTER, D3DTEXF_ANISOTROPIC},
        {D3DSAMP_MIPMAPLODBIAS, UINT32_MAX},
        {D3DSAMP_MAXANISOTROPY, 0},
        {D3DSAMP_MINFILTER, D3DTEXF_ANISOTROPIC},
        {D3DSAMP_SRGBTEXTURE, 2},
        {GARBAGE, GARBAGE},
    };
    IDirect3DTexture9 *texture;
    OK(device, CreateTexture, 4, 4, 2, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    fixture_fill_level(texture, 0, NULL, 0, 0xff808080);
    fixture_fill_level(texture, 1, NULL, 0, RED);
    use_texture(0, texture);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OK(device, SetSamplerState, 0, cases[i][0], cases[i][1]);
        if (drawn(WHITE) != 0xff808080) fail_msg("case %zu", i);
    }

    SAMPLER(0, MAXMIPLEVEL, GARBAGE);
    assert_color(drawn(WHITE), RED, 0);
}

TEST(states_that_do_not_exist_can_be_read) {
    DWORD value = 1;
    OK(device, SetRenderState, 230, 5);
    OK(device, GetRenderState, 230, &value);
    assert_int_equal(value, 0);
    REFUSED(device, GetRenderState, 3, &value);

    value = 1;
    OK(device, GetSamplerState, 100, D3DSAMP_ADDRESSU, &value);
    assert_int_equal(value, 0);
    OK(device, SetTexture, 100, NULL);

    STAGE(12, COLOROP, D3DTOP_ADD);
    OK(device, GetTextureStageState, 9, D3DTSS_COLOROP, &value);
    assert_int_equal(value, D3DTOP_ADD);
    OK(device, SetTextureStageState, 0, 99, 7);
    OK(device, GetTextureStageState, 0, D3DTSS_CONSTANT, &value);
    assert_int_equal(value, 7);

    OK(device, SetVertexShaderConstantF, 0, NULL, 0);
    OK(device, SetPixelShaderConstantB, 16, NULL, 0);
}

TEST(any_light_can_be_set) {
    STATE(LIGHTING, TRUE);
    for (DWORD type = 0; type < 8; type += 4) {
        D3DLIGHT9 light = {type, .Ambient = {1, 1, 1, 1}, .Range = 9, .Attenuation0 = 1}, found;
        OK(device, SetLight, UINT32_MAX - type, &light);
        OK(device, LightEnable, UINT32_MAX - type, TRUE);
        OK(device, GetLight, UINT32_MAX - type, &found);
        assert_int_equal(found.Type, type);
    }
    OK(device, SetMaterial, &(D3DMATERIAL9){.Ambient = {1, 1, 1, 1}});
    assert_color(drawn(WHITE), 0xff000000, 0);

    OK(device, SetLight, 0,
       &(D3DLIGHT9){D3DLIGHT_POINT, .Ambient = {.r = 1}, .Range = 9, .Attenuation0 = 1, .Attenuation2 = -1e-6f});
    OK(device, LightEnable, 0, TRUE);
    assert_color(drawn(WHITE), RED, 0);

    /* The inner cone is wider than the outer one. */
    OK(device, SetLight, 0,
       &(D3DLIGHT9){D3DLIGHT_SPOT, .Ambient = {.g = 1}, .Position = {0, 0, -5}, .Direction = {0, 0, 1}, .Range = 9,
                    .Attenuation0 = 1, .Theta = 3, .Phi = 2});
    assert_color(drawn(WHITE), GREEN, 0);
}

TEST(draws_of_no_vertices_are_skipped) {
    use_triangle(0);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, 0, 0, 1);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, 0, 0, (UINT)-4);
    OK(device, DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, 0, (UINT)-4, order, D3DFMT_INDEX16, triangle,
       sizeof *triangle);
    OK(device, DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, 3, 0, NULL, D3DFMT_INDEX16, NULL, sizeof *triangle);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 0, NULL, sizeof *triangle);
    assert_int_equal(count_lit(), 0);
}

TEST(the_range_of_an_indexed_draw_is_only_a_hint) {
    use_triangle(0);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 500, 1, 0, 1);
    assert_int_equal(count_lit(), ALL_PIXELS);

    /* An instance count has no effect unless some stream has data for instances. */
    clear();
    STATE(ALPHABLENDENABLE, TRUE);
    STATE(DESTBLEND, D3DBLEND_ONE);
    STATE(TEXTUREFACTOR, 0x10101010);
    STAGE(0, COLORARG1, D3DTA_TFACTOR);
    OK(device, SetStreamSourceFreq, 0, D3DSTREAMSOURCE_INDEXEDDATA | 5);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, UINT32_MAX, 0, 1);
    assert_color(center(), 0xff101010, 0);
}

TEST(buffer_locks_are_not_checked) {
    IDirect3DVertexBuffer9 *buffer = use_triangle(D3DUSAGE_DYNAMIC | D3DUSAGE_WRITEONLY);
    Corner *corners;
    OK(buffer, Lock, 4096, 4096, (void **)&corners, 0);
    OK(buffer, Unlock);
    OK(buffer, Unlock);

    /* With either of these flags, D3DLOCK_DISCARD is ignored. Each lock is also too small for what it is used for. */
    static const DWORD flags[] = {D3DLOCK_NOOVERWRITE, D3DLOCK_READONLY};
    for (int i = 0; i < 2; i++) {
        OK(device, DrawPrimitive, D3DPT_TRIANGLELIST, 0, 1);
        OK(buffer, Lock, 0, 1, (void **)&corners, D3DLOCK_DISCARD | flags[i]);
        assert_memory_equal(corners, triangle, sizeof triangle);
        OK(buffer, Unlock);
    }

    /* A write under D3DLOCK_READONLY reaches later draws, even with the buffer still locked, and not earlier ones. */
    OK(device, DrawPrimitive, D3DPT_TRIANGLELIST, 0, 1);
    OK(buffer, Lock, 0, 0, (void **)&corners, D3DLOCK_READONLY);
    for (int i = 0; i < 3; i++) corners[i].color = RED;
    assert_color(center(), WHITE, 0);
    OK(device, DrawPrimitive, D3DPT_TRIANGLELIST, 0, 1);
    assert_color(center(), RED, 0);
    OK(buffer, Unlock);
}

TEST(texture_locks_may_contradict_themselves) {
    IDirect3DTexture9 *managed = fixture_create_texture(1, 1, &(D3DCOLOR){RED}), *dynamic;
    D3DLOCKED_RECT locked;
    OK(managed, LockRect, 0, &locked, NULL, D3DLOCK_DISCARD | D3DLOCK_READONLY | D3DLOCK_DONOTWAIT);
    assert_int_equal(*(D3DCOLOR *)locked.pBits, RED);
    OK(managed, UnlockRect, 0);
    OK(managed, UnlockRect, 0);
    RELEASE(managed);

    OK(device, CreateTexture, 4, 4, 99, D3DUSAGE_DYNAMIC, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, &dynamic, NULL);
    assert_int_equal(CALL(dynamic, GetLevelCount), 3);
    REFUSED(dynamic, LockRect, 0, &locked, NULL, D3DLOCK_DISCARD | D3DLOCK_READONLY);
    RELEASE(dynamic);
}

TEST(copies_need_not_fit) {
    IDirect3DTexture9 *large, *small;
    OK(device, CreateTexture, 8, 8, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &large, NULL);
    OK(device, CreateTexture, 4, 6, 1, 0, D3DFMT_X8R8G8B8, D3DPOOL_DEFAULT, &small, NULL);
    fixture_fill_level(large, 0, NULL, 0, GREEN);
    OK(device, UpdateTexture, (IDirect3DBaseTexture9 *)large, (IDirect3DBaseTexture9 *)small);
    RELEASE(large);
    use_texture(0, small);
    assert_color(drawn(WHITE), GREEN, 0);

    IDirect3DSurface9 *back, *plain;
    OK(device, GetRenderTarget, 0, &back);
    OK(device, CreateOffscreenPlainSurface, 8, 8, D3DFMT_A8R8G8B8, D3DPOOL_DEFAULT, &plain, NULL);
    REFUSED(device, StretchRect, back, NULL, plain, NULL, D3DTEXF_LINEAR);

    clear();
    OK(device, StretchRect, plain, &(RECT){3, 3, 3, 8}, back, NULL, D3DTEXF_NONE);
    OK(device, Clear, 0, &(D3DRECT){0, 0, 64, 64}, D3DCLEAR_TARGET, RED, 0, 0);
    assert_int_equal(count_lit(), 0);
    RELEASE(plain);
    RELEASE(back);
}

TEST(a_target_that_is_not_written_does_not_limit_the_draw) {
    static const struct {
        UINT size;
        char format[5];
        D3DMULTISAMPLE_TYPE samples;
    } dummies[] = {{1, {D3DFMT_A8R8G8B8}, 0}, {1, "NULL", 0}, {16, {D3DFMT_R5G6B5}, 0}, {64, {D3DFMT_A8R8G8B8}, 4}};
    for (size_t i = 0; i < COUNT_OF(dummies); i++) {
        clear();
        use_target(0, dummies[i].size, FOURCC(dummies[i].format), dummies[i].samples);
        OK(device, SetViewport, &(D3DVIEWPORT9){0, 0, FIXTURE_SIZE, FIXTURE_SIZE, 0, 1});
        fixture_draw_quad(WHITE, 0.75f);
        STATE(COLORWRITEENABLE, 0);
        fixture_draw_quad(WHITE, 0.25f);

        use_back_buffer();
        STATE(COLORWRITEENABLE, 15);
        fixture_draw_quad(WHITE, 0.5f);
        assert_int_equal(count_lit(), 0);
    }

    /* Nor does a small second target that is still bound, or a small depth buffer that is not tested. */
    use_target(1, 2, D3DFMT_A8R8G8B8, 0);
    use_depth(8, D3DFMT_D24S8);
    STATE(ZENABLE, FALSE);
    fixture_draw_quad(WHITE, 0);
    assert_int_equal(count_lit(), ALL_PIXELS);
}

TEST(an_empty_depth_range_is_widened) {
    D3DVIEWPORT9 viewport = {0, 0, 1000, 1000, 1, 1};
    OK(device, SetViewport, &viewport);
    assert_color(drawn(RED), RED, 0);

    viewport.MinZ = 0.5f;
    viewport.MaxZ = 0.25f;
    OK(device, SetViewport, &viewport);
    OK(device, GetViewport, &viewport);
    assert_true(fabsf(viewport.MaxZ - 0.501f) < 1e-6f);
}

TEST(texture_stages_end_where_a_texture_is_missing) {
    STATE(TEXTUREFACTOR, BLUE);
    STAGE(1, COLOROP, D3DTOP_ADD);
    STAGE(1, COLORARG1, D3DTA_TFACTOR);
    assert_color(drawn(RED), RED, 0);

    /* Alpha alone may name the missing texture. */
    STAGE(0, COLOROP, D3DTOP_SELECTARG2);
    assert_color(drawn(0x80ff0000), 0x80ff00ff, 0);

    /* The last stage writes the pixel, even if it names the temporary register. */
    STAGE(1, RESULTARG, D3DTA_TEMP);
    assert_color(drawn(RED), 0xffff00ff, 0);
}

TEST(a_gamma_ramp_that_was_never_filled_in_is_ignored) {
    D3DGAMMARAMP ramp = {0};
    CALL(device, SetGammaRamp, 0, 0, &ramp);
    CALL(device, GetGammaRamp, 0, &ramp);
    assert_int_equal(ramp.red[255], 0xffff);
}

TEST(format_queries_answer_as_drivers_do) {
    const D3DFORMAT screen = D3DFMT_X8R8G8B8;
    IDirect3D9 *direct3d;
    OK(device, GetDirect3D, &direct3d);
    GIVES(D3DERR_NOTAVAILABLE, direct3d, CheckDeviceMultiSampleType, 0, D3DDEVTYPE_HAL, FOURCC("INTZ"), TRUE, 4, NULL);
    OK(direct3d, CheckDeviceMultiSampleType, 0, D3DDEVTYPE_HAL, FOURCC("NULL"), TRUE, 4, NULL);
    GIVES(D3DERR_NOTAVAILABLE, direct3d, CheckDepthStencilMatch, 0, D3DDEVTYPE_HAL, screen, screen, D3DFMT_D32);
    OK(direct3d, CheckDepthStencilMatch, 0, D3DDEVTYPE_HAL, screen, FOURCC("NULL"), D3DFMT_D24S8);
    OK(direct3d, CheckDeviceFormat, 0, D3DDEVTYPE_HAL, screen, D3DUSAGE_DEPTHSTENCIL, D3DRTYPE_CUBETEXTURE,
       D3DFMT_D24S8);
    OK(direct3d, CheckDeviceType, 0, D3DDEVTYPE_HAL, screen, D3DFMT_A1R5G5B5, TRUE);

    IDirect3DDevice9 *other;
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    REFUSED(direct3d, CreateDevice, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_PUREDEVICE | D3DCREATE_MIXED_VERTEXPROCESSING,
            &parameters, &other);
    parameters.AutoDepthStencilFormat = D3DFMT_L8;
    GIVES(D3DERR_NOTAVAILABLE, direct3d, CreateDevice, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_MIXED_VERTEXPROCESSING,
          &parameters, &other);
    RELEASE(direct3d);
}

TEST(every_depth_format_tests_depth_and_has_its_own_stencil_bits) {
    static const struct {
        D3DFORMAT format;
        DWORD max_stencil;
    } cases[] = {{D3DFMT_D15S1, 1}, {D3DFMT_D24X4S4, 15}, {D3DFMT_D24FS8, 255}, {D3DFMT_D32, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_depth(FIXTURE_SIZE, cases[i].format);
        STATE(STENCILENABLE, TRUE);
        STATE(STENCILFUNC, D3DCMP_EQUAL);
        STATE(STENCILREF, 255);
        STATE(STENCILPASS, D3DSTENCILOP_INCRSAT);
        OK(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL, 0, 1, cases[i].max_stencil);
        fixture_draw_quad(RED, 0.5f);

        STATE(STENCILPASS, D3DSTENCILOP_INCR);
        fixture_draw_quad(GREEN, 0.25f);
        STATE(STENCILREF, 0);
        STATE(STENCILPASS, D3DSTENCILOP_KEEP);
        fixture_draw_quad(WHITE, 0.375f);
        assert_color(center(), GREEN, 0);
        fixture_draw_quad(BLUE, 0.125f);
        assert_color(center(), BLUE, 0);
    }
}

TEST(every_depth_format_is_a_shadow_map_and_a_cube) {
    static const D3DFORMAT formats[] = {D3DFMT_D15S1, D3DFMT_D24X4S4, D3DFMT_D24FS8, D3DFMT_D32};
    for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
        IDirect3DTexture9 *flat = NULL;
        IDirect3DCubeTexture9 *cube = NULL;
        IDirect3DSurface9 *surface;
        if (i % 2) {
            OK(device, CreateCubeTexture, FIXTURE_SIZE, 1, D3DUSAGE_DEPTHSTENCIL, formats[i / 2], D3DPOOL_DEFAULT,
               &cube, NULL);
            OK(cube, GetCubeMapSurface, D3DCUBEMAP_FACE_POSITIVE_Z, 0, &surface);
        } else {
            OK(device, CreateTexture, FIXTURE_SIZE, FIXTURE_SIZE, 1, D3DUSAGE_DEPTHSTENCIL, formats[i / 2],
               D3DPOOL_DEFAULT, &flat, NULL);
            OK(flat, GetSurfaceLevel, 0, &surface);
        }
        OK(device, SetDepthStencilSurface, surface);
        RELEASE(surface);
        OK(device, Clear, 0, NULL, D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL, 0, 0.4f, 1);
        OK(device, SetDepthStencilSurface, NULL);

        use_texture(0, cube ? (void *)cube : flat);
        use_shader("ps_2_0\n dcl_2d s0\n mov r0, c0\n texld r0, r0, s0\n mov oC0, r0");
        for (int is_behind = 0; is_behind < 2; is_behind++) {
            OK(device, SetPixelShaderConstantF, 0, (float[]){0.1f, 0.1f, is_behind ? 0.5f : 0.3f, 1}, 1);
            fixture_draw_quad(WHITE, 0);
            assert_color(center(), cube ? 0xff660000 : is_behind ? 0 : WHITE, 0);
        }
    }
}

static IDirect3DTexture9 *create_filled(D3DFORMAT format, D3DPOOL pool, const void *texels, size_t size) {
    IDirect3DTexture9 *texture;
    D3DLOCKED_RECT locked;
    OK(device, CreateTexture, 2, 1, 1, 0, format, pool, &texture, NULL);
    OK(texture, LockRect, 0, &locked, NULL, 0);
    memcpy(locked.pBits, texels, size);
    OK(texture, UnlockRect, 0);
    return texture;
}

TEST(palettized_textures_follow_the_current_palette) {
    enum { PALETTES = 12 }; /* That is more than a texture keeps expansions for. */
    for (UINT i = 0; i < PALETTES; i++)
        OK(device, SetPaletteEntries, i, (PALETTEENTRY[256]){[1] = {(BYTE)i, 0, 0, 0x80}, [200] = {0, 0, 0xfe, 0xfe}});
    IDirect3DTexture9 *texture = create_filled(D3DFMT_P8, D3DPOOL_MANAGED, (uint8_t[]){1, 200}, 2);
    use_texture(0, texture);

    /* Each draw keeps its own colours, though all are recorded before any is carried out. */
    for (UINT row = 0; row < 2 * PALETTES; row++) {
        OK(device, SetViewport, &(D3DVIEWPORT9){0, row, FIXTURE_SIZE, 1, 0, 1});
        OK(device, SetCurrentTexturePalette, row % PALETTES);
        fixture_draw_quad(WHITE, 0);
    }
    for (UINT row = 0; row < 2 * PALETTES; row++)
        assert_color(fixture_pixel(8, row), 0x80000000 | row % PALETTES << 16, 0);

    /* The filter blends colours, not indices. */
    use_back_buffer();
    OK(device, SetCurrentTexturePalette, 0);
    SAMPLER(0, MAGFILTER, D3DTEXF_LINEAR);
    assert_color(drawn(WHITE), 0xbf00007f, 1);

    IDirect3DStateBlock9 *block;
    OK(device, CreateStateBlock, D3DSBT_ALL, &block);
    OK(device, SetPaletteEntries, 0, (PALETTEENTRY[256]){[1] = {0, 0xff, 0, 0xff}});
    fixture_fill_level(texture, 0, &(RECT){0, 0, 1, 1}, 0, 0x01010101);
    assert_color(drawn(WHITE), GREEN, 0);
    OK(device, SetCurrentTexturePalette, 5);
    assert_color(drawn(WHITE), 0x80050000, 0);
    OK(block, Apply);
    assert_color(drawn(WHITE), GREEN, 0);
    RELEASE(block);

    IDirect3DTexture9 *source = create_filled(D3DFMT_A8P8, D3DPOOL_SYSTEMMEM, (uint8_t[]){1, 0x40, 1, 0x40}, 4);
    OK(device, CreateTexture, 2, 1, 1, 0, D3DFMT_A8P8, D3DPOOL_DEFAULT, &texture, NULL);
    use_texture(0, texture);
    assert_color(drawn(WHITE), 0, 0);
    OK(device, UpdateTexture, (IDirect3DBaseTexture9 *)source, (IDirect3DBaseTexture9 *)texture);
    assert_color(drawn(WHITE), 0x4000ff00, 0);
    RELEASE(source);
}

TEST(rare_formats_are_sampled) {
    use_texture(0, create_filled(D3DFMT_CxV8U8, D3DPOOL_MANAGED, (int8_t[]){76, 0, 76, 0}, 4));
    assert_color(drawn(WHITE), 0xff9900cc, 1);
    use_texture(0, create_filled(D3DFMT_R8G8_B8G8, D3DPOOL_MANAGED, (uint8_t[]){2, 1, 2, 3}, 4));
    assert_color(drawn(WHITE), 0xff010203, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(render_states_take_any_value),
        DEVICE_TEST(sampler_states_take_any_value),
        DEVICE_TEST(states_that_do_not_exist_can_be_read),
        DEVICE_TEST(any_light_can_be_set),
        DEVICE_TEST(draws_of_no_vertices_are_skipped),
        DEVICE_TEST(the_range_of_an_indexed_draw_is_only_a_hint),
        DEVICE_TEST(buffer_locks_are_not_checked),
        DEVICE_TEST(texture_locks_may_contradict_themselves),
        DEVICE_TEST(copies_need_not_fit),
        DEVICE_TEST(a_target_that_is_not_written_does_not_limit_the_draw),
        DEVICE_TEST(an_empty_depth_range_is_widened),
        DEVICE_TEST(texture_stages_end_where_a_texture_is_missing),
        DEVICE_TEST(a_gamma_ramp_that_was_never_filled_in_is_ignored),
        DEVICE_TEST(format_queries_answer_as_drivers_do),
        DEVICE_TEST(every_depth_format_tests_depth_and_has_its_own_stencil_bits),
        DEVICE_TEST(every_depth_format_is_a_shadow_map_and_a_cube),
        DEVICE_TEST(palettized_textures_follow_the_current_palette),
        DEVICE_TEST(rare_formats_are_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
