/* Traces, edits and states of Direct3D 9: assembly, fixed function and effects. */
#include "replay/captured.h"
#include "replay/shader_code.h"
#include "replay/shaders.h"
#include "support/d3d9.h"
#include <d3dx9.h>
#include <stdio.h>

#define assert_edits(...) assert_string_equal(text_string(captured_edit(__VA_ARGS__)), "")
#define SET(state, value) OK(device, SetRenderState, D3DRS_##state, value)

/* Draws to floats, so that a pixel has the shader's own bits. Stage 0 has a texture of one colour. */
static void begin(void) {
    IDirect3DSurface9 *target;
    captured_begin();
    fixture_set_up(NULL);
    OK(device, CreateRenderTarget, FIXTURE_SIZE, FIXTURE_SIZE, D3DFMT_A32B32G32R32F, 0, 0, FALSE, &target, NULL);
    OK(device, SetRenderTarget, 0, target);
    RELEASE(target);
    IDirect3DTexture9 *texture = fixture_create_texture(1, 1, &(D3DCOLOR){0x33ff00ff});
    OK(device, SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
    RELEASE(texture);
}

static Replay *end(void) {
    fixture_tear_down(NULL);
    return captured_open();
}

static uint32_t draw_of(Replay *replay, uint32_t nth) { return captured_event(replay, COMMAND_DRAW, nth); }

static const Text *trace_text(Replay *replay, uint32_t nth, const char *arguments) {
    return captured_ask(replay, "trace", "event=%u text=1 %s", draw_of(replay, nth), arguments);
}

static void set_assembly(const char *source) {
    ID3DXBuffer *code, *errors;
    void *shader;
    if (FAILED(D3DXAssembleShader(source, (UINT)strlen(source), NULL, NULL, 0, &code, &errors)))
        fail_msg("%s", (char *)CALL(errors, GetBufferPointer));
    if (*source == 'p') {
        OK(device, CreatePixelShader, CALL(code, GetBufferPointer), (void *)&shader);
        OK(device, SetPixelShader, shader);
    } else {
        OK(device, CreateVertexShader, CALL(code, GetBufferPointer), (void *)&shader);
        OK(device, SetVertexShader, shader);
    }
    com_release(shader);
    com_release(code);
    com_release(errors);
}

static void assembly_is_traced_and_edited(void **state) {
    (void)state;
    begin();
    OK(device, SetPixelShaderConstantF, 0, ((float[]){0.5f, 0.25f, 1, 0.125f, 7, 7, 7, 7}), 2);
    set_assembly("ps_1_1\n tex t0\n texcoord t1\n mul r0.rgb, t0, c0\n + mov_x2 r0.a, c0\n");
    fixture_draw_quad(0xffffffff, 0.5f);
    SET(ALPHATESTENABLE, TRUE);
    SET(ALPHAFUNC, D3DCMP_LESS);
    SET(ALPHAREF, 200);
    fixture_draw_quad(0xffffffff, 0.5f);
    SET(ALPHATESTENABLE, FALSE);

    OK(device, SetVertexShaderConstantF, 0, ((float[]){1, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0, 8, 0, 0, 0}), 4);
    OK(device, SetVertexShaderConstantI, 1, ((int[]){3, 1, 1, 0}), 1);
    set_assembly(
        "vs_3_0\n def c2, 16, 0, 0, 0\n dcl_position v0\n dcl_texcoord v1\n dcl_position o0\n dcl_texcoord o1\n"
        "mov r0, v1\n loop aL, i1\n add r0.z, r0.z, c0[aL].x\n endloop\n mov o0, v0\n mov o1, r0\n");
    set_assembly(
        "ps_3_0\n def c2, 0.5, 1, 0, 0\n dcl_texcoord v0\n mov r0, v0\n setp_gt p0, v0, c2.x\n (p0) mov r0.xy, c1\n"
        "if_lt v0.y, c2.x\n call l0\n else\n add r1, -v0.x, c2.x\n texkill r1\n endif\n mov oC0, r0\n ret\n"
        "label l0\n dsx r0.w, v0.x\n ret\n");
    fixture_draw_quad(0, 0.5f);
    Replay *replay = end();

    assert_says(trace_text(replay, 0, "x=16 y=32"), "ps_1_1", "tex t0\n", "TEXCOORD0.xy = (0.25, 0.5)",
                "t0.xyzw = (1, 0, 1, 0.2)", "mul r0.xyz, t0, c0 + mov_x2 r0.w, c0", "r0.xyzw = (0.5, 0, 1, 0.25)",
                "COLOR0 = (0.5, 0, 1, 0.25)");
    assert_says(trace_text(replay, 2, "vertex=1"), "i1.xyz = (3, 1, 1)", "aL = 1, c0[aL].x = 2", "endloop",
                "aL = 2, c0[aL].x = 16", "aL = 3", "TEXCOORD0 = (1, 0, 26, 1)");
    assert_says(trace_text(replay, 2, "x=48 y=16"), "p0.xyzw = (true, false, true, true)", "-> r0.x = 7\n", "call l0",
                "r0.w = 0.015625", "ret", "COLOR0 = (7, 0.25, 26, 0.015625)");
    assert_says(trace_text(replay, 2, "x=48 y=48"), "texkill r1", "= (-0.25,", "The pixel is discarded");
    assert_trace_ends_in_pixel(replay, draw_of(replay, 2), 7, 9, "");
    assert_says(captured_ask(replay, "state", "event=%u", draw_of(replay, 2)),
                "\"c1\",\"type\":\"float4\",\"rows\":[[2,0,0,0]]", "\"i1\",\"type\":\"int3\",\"rows\":[[3,1,1]]",
                "\"TEXCOORD0\",\"format\":\"D3DDECLTYPE_FLOAT2\",\"offset\":16");

    /* The alpha test has made a second variant of the shader. */
    uint32_t first = captured_shader(replay, draw_of(replay, 0), IR_PIXEL);
    assert_int_not_equal(first, captured_shader(replay, draw_of(replay, 1), IR_PIXEL));
    assert_edits(replay, first, "mov_x2", "mov_x4");
    assert_says(trace_text(replay, 1, "x=1 y=1"), "Alpha test: D3DCMP_LESS", "alpha = 0.5",
                "COLOR0 = (0.5, 0, 1, 0.5)");
    assert_says(captured_edit(replay, first, "texcoord t1", "tex t1"), "lacks s1");
    assert_says(captured_edit(replay, first, NULL, "ps_2_0\n mov oC0, c0"), "shader model");
    assert_says(captured_edit(replay, first, "mul", "mull"), "edit(4): error");

    uint32_t vertex = captured_shader(replay, draw_of(replay, 2), IR_VERTEX);
    assert_edits(replay, vertex, "def c2, 16", "def c2, 32");
    assert_says(captured_pixel(replay, draw_of(replay, 2), 48, 16), "[7,0.25,42,");
    assert_says(captured_edit(replay, vertex, "aL, i1", "aL, i0"), "lacks i0");
    assert_says(captured_edit(replay, vertex, "dcl_texcoord v1", "dcl_color v1"), "lacks the input COLOR0");
    replay_close(replay);
}

static void fixed_function_is_traced_by_stage(void **state) {
    (void)state;
    const struct {
        float position[3], normal[3], u, v;
    } corners[] = {
        {{-1, 1, 0.25f}, {0, 0, -1}, 0, 0}, {{3, 1, 0.25f}, {0, 0, -1}, 1, 0}, {{-1, -3, 0.25f}, {0, 0, -1}, 0, 1}};
    D3DXMATRIX matrix;
    begin();
    OK(device, SetTransform, D3DTS_WORLD, D3DXMatrixTranslation(&matrix, 0, 0, 0.25f));
    OK(device, SetTransform, D3DTS_TEXTURE0, D3DXMatrixScaling(&matrix, 3, 1, 1));
    OK(device, SetTextureStageState, 0, D3DTSS_TEXTURETRANSFORMFLAGS, D3DTTFF_COUNT2);
    OK(device, SetTextureStageState, 1, D3DTSS_COLOROP, D3DTOP_ADD);
    OK(device, SetTextureStageState, 1, D3DTSS_COLORARG1, D3DTA_TFACTOR | D3DTA_COMPLEMENT);
    OK(device, SetMaterial, &(D3DMATERIAL9){.Diffuse = {1, 1, 0.5f, 1}});
    OK(device, SetLight, 5,
       &(D3DLIGHT9){D3DLIGHT_DIRECTIONAL, .Diffuse = {0.5f, 0.5f, 0.5f, 1}, .Direction = {0, 0, 2}});
    OK(device, LightEnable, 5, TRUE);
    SET(LIGHTING, TRUE);
    SET(TEXTUREFACTOR, 0xffff00ff);
    SET(FOGENABLE, TRUE);
    SET(FOGVERTEXMODE, D3DFOG_LINEAR);
    SET(FOGEND, bits_of_float(2));
    SET(ALPHATESTENABLE, TRUE);
    SET(ALPHAFUNC, D3DCMP_GREATER);
    OK(device, SetFVF, D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_TEX1);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, sizeof *corners);
    SET(ALPHAREF, 60);
    SET(ALPHABLENDENABLE, TRUE);
    SET(DESTBLEND, D3DBLEND_INVSRCALPHA);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, sizeof *corners);
    Replay *replay = end();

    assert_says(trace_text(replay, 0, "vertex=1"), "Transform", "clip position = (3, 1, 0.5, 1)", "Vertex fog",
                "distance = 0.5", "fog factor = 0.75", "Light 1 of 1 (directional)", "N dot L = 1", "Lighting",
                "-> diffuse = (0.5, 0.5, 0.25, 1)", "Texture coordinates of stage 0", "-> coordinates = (3, 0)");
    assert_says(trace_text(replay, 0, "x=8 y=8"), "Texture stage 0: colour D3DTOP_MODULATE", "texel = (1, 0, 1, 0.2)",
                "-> D3DTA_CURRENT = (0.5, 0, 0.25, 0.2)", "Texture stage 1: colour D3DTOP_ADD",
                "D3DTA_TFACTOR = (1, 0, 1, 1)", "-> D3DTA_CURRENT = (0.5, 1, 0.25, 0.2)", "Alpha test", "Fog",
                "COLOR0 = (0.375, 0.75, 0.1875, 0.2)");
    assert_trace_ends_in_pixel(replay, draw_of(replay, 0), 30, 11, "primitive=0");
    assert_says(trace_text(replay, 1, "x=8 y=8"), "Alpha test: D3DCMP_GREATER", "The pixel is discarded");

    assert_says(captured_ask(replay, "state", "event=%u", draw_of(replay, 1)), "D3DPT_TRIANGLELIST", "D3DCULL_NONE",
                "D3DRS_ZFUNC\",\"value\":\"D3DCMP_LESSEQUAL", "D3DRS_DESTBLEND\",\"value\":\"D3DBLEND_INVSRCALPHA",
                "D3DFMT_A32B32G32R32F", "D3DTS_WORLD, row 4\",\"value\":\"(0, 0, 0.25, 1)", "\"Light 5\"",
                "D3DLIGHT_DIRECTIONAL", "D3DTTFF_COUNT2", "D3DTS_TEXTURE0, row 1\",\"value\":\"(3, 0, 0, 0)",
                "D3DTA_TFACTOR | D3DTA_COMPLEMENT", "D3DRS_ALPHAREF\",\"value\":\"60", "D3DRS_FOGEND\",\"value\":\"2",
                "D3DSAMP_MINFILTER\",\"value\":\"D3DTEXF_POINT");
    assert_says(captured_edit(replay, 0, NULL, "x"), "fixed function has no source");
    replay_close(replay);
}

static void an_effects_shader_is_edited_with_its_arguments_and_preshader(void **state) {
    (void)state;
    static const char source[] =
        "float a = 2, b = 3, c = 5, hidden = 9; float4 d = {1, 2, 3, 4}; bool on = true, off = false;\n"
        "sampler unused, s : register(s0);\n"
        "float4 shade(float2 t : TEXCOORD0, uniform float k) : COLOR {\n"
        "    float4 result = float4(t.x * (a * b), t.y * c, t.x * d.z, k);\n"
        "    [branch] if (on) result.x += tex2Dlod(s, t.xyxy).r;\n"
        "    return result;\n"
        "}\n"
        "float4 old(float2 t : TEXCOORD0, float3 u : TEXCOORD1) : COLOR { return float4(tex2D(s, t).rgb * 0.5 + u, 1); "
        "}\n"
        "void place(inout float4 p : POSITION, inout float2 t : TEXCOORD0) {}\n"
        "technique { pass { VertexShader = compile vs_3_0 place(); PixelShader = compile ps_3_0 shade(40 + 2); }\n"
        "            pass { VertexShader = null; PixelShader = compile ps_1_1 old(); } }";
    static const struct {
        const char *old, *replacement, *result;
    } edits[] = {
        {"", "", "[4,1.25,1.5,42]"},
        {"shade ( 40", "shade ( 50", "[4,1.25,1.5,52]"},
        {"t.y * c, t.x * d.z", "t.y * d.y, t.x * (b * a * c)", "[4,0.5,15,42]"},
        {"c = 5,", "c : register(c9),", "[4,1.25,1.5,42]"},
        {"on = true", "on : register(b3)", "[4,1.25,1.5,42]"},
        {"[branch] if", "[flatten] if", "[4,1.25,1.5,42]"},
        {"register(s0)", "register(s5)", "[4,1.25,1.5,42]"},
        {"(a * b)", "(a + b)", "only in its preshader"},
        {"t.y * c", "t.y * hidden", "lacks a value for 'hidden'"},
        {"tex2Dlod(s", "tex2Dlod(unused", "lacks 'unused'"},
        {"rhw_debugged = compile ps_3_0 shade ( 40 + 2 )", "rhw_debugged",
         "the last global variable must be the shader"},
    };
    ID3DXEffect *effect;
    UINT passes;
    begin();
    assert_int_equal(D3DXCreateEffect(device, source, sizeof source, NULL, NULL, 0, NULL, &effect, NULL), D3D_OK);
    OK(effect, Begin, &passes, 0);
    for (UINT pass = 0; pass < passes; pass++) {
        OK(effect, BeginPass, pass);
        fixture_draw_quad(0, 0.5f);
        OK(effect, EndPass);
    }
    OK(effect, End);
    RELEASE(effect);

    Replay *replay = end();
    uint32_t event = draw_of(replay, 0), shader = captured_shader(replay, event, IR_PIXEL);
    assert_says(trace_text(replay, 0, "x=32 y=16"), "(4): float4 result", "(c) = 5", "(5): [branch] if", "(on) = true");
    assert_says(captured_ask(replay, "state", "event=%u", event),
                "\"on\",\"place\":\"b0\",\"type\":\"bool\",\"rows\":[[true]]", "\"name\":\"c2\"", "6]]");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const Text *refusal = captured_edit(replay, shader, edits[i].old, edits[i].replacement);
        assert_says(refusal->length ? refusal : captured_pixel(replay, event, 32, 16), edits[i].result);
        assert_trace_ends_in_pixel(replay, event, 32, 16, "");
        captured_ask(replay, "revert", "shader=%u", shader);
    }

    /* A source may be much longer than any name, and ps_1_1 names stages that have no sampler. */
    char long_edit[8192];
    snprintf(long_edit, sizeof long_edit, "* 0.25%*s", 8000, "");
    assert_edits(replay, captured_shader(replay, draw_of(replay, 1), IR_PIXEL), "* 0.5", long_edit);
    assert_says(trace_text(replay, 1, "x=1 y=1"), "(pixel, ps_1_1, old)", "COLOR0 = (0.25, 0, 0.25, 1)");
    replay_close(replay);
}

/* Changes random bytes of a key, and keeps each change that the check allows, so that keys grow complex. */
static void every_key_that_passes_the_check_makes_a_shader(void **state) {
    (void)state;
    Renderer *renderer = render_create();
    uint32_t seed = 1, refusals = 0;
    for (uint32_t round = 0; round < 200; round++) {
        ShaderOrigin origin = {.stage = round % 2 ? IR_PIXEL : IR_VERTEX};
        VariantKey key;
        memset(&key, 0, sizeof key);
        size_t size = round % 2 ? sizeof key.pixel : offsetof(VertexKey, fixed.passed);
        for (uint32_t i = 0; i < 8 * round; i++) {
            seed = seed * 1664525 + 1013904223;
            uint8_t *byte = (uint8_t *)&key + (seed >> 20) % size, old = *byte;
            *byte = (uint8_t)(seed >> 8) >> (seed >> 16) % 8;
            if (variant_key_is_valid(&key, origin.stage, false)) continue;
            *byte = old;
            refusals++;
        }

        RenderShader *shader;
        origin.variant = &key;
        origin.variant_size = (uint32_t)size;
        Status status = replay_make_shader(renderer, 9, &origin, &shader);
        if (status_failed(status)) fail_msg("round %u: %s", round, status.message);
        render_shader_release(shader);
    }
    assert_true(refusals > 1000);
    render_destroy(renderer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assembly_is_traced_and_edited),
        cmocka_unit_test(fixed_function_is_traced_by_stage),
        cmocka_unit_test(an_effects_shader_is_edited_with_its_arguments_and_preshader),
        cmocka_unit_test(every_key_that_passes_the_check_makes_a_shader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
