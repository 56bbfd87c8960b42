/* Traces, edits and states of Direct3D 11. The shaders are compiled while the capture is on, so they have lines. */
#include "bytecode/debug_info.h"
#include "bytecode/dxbc/code.h"
#include "d3d11/rig.h"
#include "replay/captured.h"
#include <d3dcompiler.h>
#include <math.h>
#include <stdio.h>

#define assert_edits(...) assert_string_equal(text_string(captured_edit(__VA_ARGS__)), "")
#define assert_lacks(text, words) assert_null(strstr(text_string(text), words))

/* Draws to floats, so that a pixel has the shader's own bits. */
static void begin(void) {
    ID3D11Resource *texture;
    ID3D11RenderTargetView *view;
    captured_begin();
    rig_set_up(NULL);
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R32G32B32A32_FLOAT, D3D11_BIND_RENDER_TARGET);
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(RenderTargetView, &view, texture, NULL);
    DO(OMSetRenderTargets, 1, &view, NULL);
}

static Replay *end(void) {
    assert_int_equal(rig_tear_down(NULL), 0);
    return captured_open();
}

static uint32_t draw_of(Replay *replay, uint32_t nth) { return captured_event(replay, COMMAND_DRAW, nth); }

static const Text *trace_text(Replay *replay, uint32_t nth, const char *arguments) {
    return captured_ask(replay, "trace", "event=%u text=1 %s", draw_of(replay, nth), arguments);
}

static const char *refusal_of(Replay *replay, const char *name, const char *arguments) {
    Answer answer;
    Status status = replay_ask(replay, name, arguments, NULL, &answer);
    text_free(&answer.json.text);
    assert_int_equal(status.code, STATUS_REFUSED);
    return status.message;
}

static void set_constants(UINT slot, const void *words, UINT size) {
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, words, size);
    DO(PSSetConstantBuffers, slot, 1, &buffer);
}

/* Binds a texture whose two levels are all `value` and all twice that. */
static void set_texture(UINT slot, float value) {
    float texels[2][SIDE * SIDE];
    for (size_t i = 0; i < SIDE * SIDE; i++) texels[1][i] = 2 * (texels[0][i] = value);
    ID3D11Resource *texture;
    ID3D11ShaderResourceView *view;
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R32_FLOAT, D3D11_BIND_SHADER_RESOURCE);
    desc.MipLevels = 2;
    MAKE(Texture2D, &texture, &desc, ((D3D11_SUBRESOURCE_DATA[]){{texels[0], 4 * SIDE, 0}, {texels[1], 4 * SIDE, 0}}));
    MAKE(ShaderResourceView, &view, texture, NULL);
    DO(PSSetShaderResources, slot, 1, &view);
}

static void draw_with(const char *pixel_shader) {
    DO(PSSetShader, rig_shader(pixel_shader, "ps_5_0"), NULL, 0);
    DO(Draw, 3, 0);
}

static void a_trace_follows_control_flow_and_derivatives(void **state) {
    (void)state;
    begin();
    set_texture(0, 3);
    draw_with("float4 main(float4 p : SV_Position) : SV_Target {\n"
              "    float sum = 0;\n"
              "    [loop] for (int i = 0; i < (int)p.x; i++) {\n"
              "        [branch] if (i & 1) sum += 100; else sum += p.y;\n"
              "    }\n"
              "    [forcecase] switch ((int)p.y) { case 1: sum *= 2; break; case 2: sum *= 3; break; default: sum = "
              "-1; break; }\n"
              "    if (p.x > 10) discard;\n"
              "    return sum;\n"
              "}");
    draw_with("Texture2D<float> t; SamplerState s;\n"
              "float4 main(float4 p : SV_Position) : SV_Target {\n"
              "    return float4(ddx_fine(p.x * p.x), ddy(p.y * 7), t.Sample(s, p.xy / 8), t.Sample(s, p.xy / 16));\n"
              "}");
    Replay *replay = end();

    assert_says(trace_text(replay, 0, "x=3 y=2"), "No value is NaN", "(3): [loop] for", "(4): [branch] if", "= 2.5\n",
                "= 102.5\n", "= 105\n", "endloop", "switch", "= 2\n", "= 315\n", "break", "discard", "= false", "ret",
                "SV_Target0 = (315, 315, 315, 315)");
    assert_lacks(trace_text(replay, 0, "x=3 y=2"), "= 210\n");
    assert_says(trace_text(replay, 0, "x=12 y=0"), "discard", "= true", "The pixel is discarded");
    assert_says(captured_ask(replay, "trace", "event=%u x=1 y=1", draw_of(replay, 0)),
                "\"files\":[{\"name\":\"memory\"", "\"instruction\":", "\"line\":3", "\"is_cut_short\":false");

    /* The pixel's neighbours are outside the trace's scissor, and must still give the derivatives and the LOD. */
    assert_says(trace_text(replay, 1, "x=5 y=6"), "SV_Target0 = (10, 7, 6, 3)");
    for (uint32_t i = 0; i < 4; i++)
        assert_trace_ends_in_pixel(replay, draw_of(replay, i / 2), 4 + i, i, i % 2 ? "primitive=0" : "");
    replay_close(replay);
}

/* An opcode token, and the tokens of operands. */
#define OP(name, words) (DXBC_##name | (words) << 24)
#define IF_SET(name, words) (OP(name, words) | DXBC_IF_NOT_ZERO << 11)
#define LITERAL(bits) 0x00004001, (bits)
#define TO_X(number) 0x00100012, (number)
#define FROM_X(number) 0x0010000a, (number)
#define ADD_TO(number, amount) OP(IADD, 7), TO_X(number), FROM_X(number), LITERAL(amount)

static void a_trace_follows_the_jumps_that_only_other_compilers_write(void **state) {
    (void)state;
    /* clang-format off */
    uint32_t tokens[] = {0x00050050, 0, OP(DCL_TEMPS, 2), 2, OP(DCL_THREAD_GROUP, 4), 1, 1, 1,
        OP(LOOP, 1), ADD_TO(0, 1),
            OP(SWITCH, 3), FROM_X(0),
            OP(CASE, 3), LITERAL(1), OP(CONTINUE, 1),
            OP(CASE, 3), LITERAL(2), ADD_TO(1, 10), IF_SET(BREAKC, 3), LITERAL(0),
            OP(DEFAULT, 1), IF_SET(CALLC, 5), FROM_X(1), 0x0010a000, 0, OP(BREAK, 1),
            OP(CASE, 3), LITERAL(3), OP(RET, 1),
            OP(ENDSWITCH, 1),
        OP(ENDLOOP, 1), OP(RET, 1),
        OP(LABEL, 3), 0x0010a000, 0, ADD_TO(1, 5), IF_SET(RETC, 3), FROM_X(1), ADD_TO(1, 100), OP(RET, 1)};
    /* clang-format on */
    tokens[1] = COUNT_OF(tokens);
    Text code = {0}, steps = {0};
    ID3D11ComputeShader *shader;
    dxbc_write_container(&(DxbcContainer){{{DXBC_TAG('S', 'H', 'E', 'X'), sizeof tokens, (uint8_t *)tokens}}, 1},
                         &code);
    begin();
    MAKE(ComputeShader, &shader, code.characters, code.length, NULL);
    DO(CSSetShader, shader, NULL, 0);
    DO(Dispatch, 1, 1, 1);

    Replay *replay = end();
    const Text *trace = captured_ask(replay, "trace", "event=%u", captured_event(replay, COMMAND_DISPATCH, 0));
    for (const char *at = text_string(trace); (at = strstr(at, "{\"text\":\""));) {
        at += strlen("{\"text\":\"");
        text_print(&steps, "%.*s ", (int)strcspn(at, " \""), at);
    }
    assert_string_equal(text_string(&steps),
                        "loop iadd switch case continue "
                        "loop iadd switch case iadd breakc_nz default callc_nz iadd retc_nz break endswitch "
                        "loop iadd switch case ret End ");
    assert_says(trace, "retc_nz", "[15]", "switch", "[3]");
    text_free(&code);
    text_free(&steps);
    replay_close(replay);
}

static void the_first_special_value_is_named_with_its_origin(void **state) {
    (void)state;
    static const struct {
        const char *body, *words[4];
    } cases[] = {
        {"return sqrt(1 - p.x);",
         {"first NaN", "memory(3)", "`sqrt o0.xyzw, r0.xxxx` makes o0.x (SV_Target0) = NaN from r0.x = -1.5"}},
        {"return normalize(p.xyz - p.xyz * one).xyzz;", {"first infinity", "`rsq", "first NaN", "`mul"}},
        {"return p * bad;", {"first NaN", "cb0[0].y (bad) = NaN comes in through a constant"}},
        {"return bad;", {"first NaN", "(bad) = NaN comes in through a constant, and is read by `mov"}},
        {"return t[p.xy] + 1;", {"first infinity", "`ld", "= Infinity from the texture or buffer, at"}},
        {"return saturate(1 / (p.x - 2.5));", {"first infinity", "The outputs are finite"}},
        {"return asfloat(mask >> (uint)one) * p.x;", {"first NaN", "has its bits from `ushr", "is read by `mul"}},
        {"uint m = mask; [branch] if (p.x > 1) m = p.y > 0 ? ~0u : m; return m == ~0u;", {"No value is NaN"}},
        {"bool b = false; [loop] for (int i = 0; i < p.x; i++) b = p.y > i; return b ? 1 : one;", {"No value is NaN"}},
        {"return (float)((double)p.x / (double)(one - 1));", {"first infinity", "`ddiv", "= 2.5"}},
    };
    begin();
    set_constants(0, (uint32_t[4]){bits_of_float(1), bits_of_float(NAN), UINT32_MAX}, 16);
    set_texture(0, INFINITY);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[512];
        snprintf(
            source, sizeof source,
            "float one, bad; uint mask; Texture2D<float> t;\nfloat4 main(float4 p : SV_Position) : SV_Target {\n%s }",
            cases[i].body);
        draw_with(source);
    }

    Replay *replay = end();
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *words = cases[i].words;
        assert_says(trace_text(replay, i, "x=2 y=1"), words[0], words[1], words[2], words[3]);
    }
    assert_says(trace_text(replay, 0, "x=2 y=1"), "sqrt o0.xyzw, r0.xxxx    <== the first NaN");
    assert_says(captured_ask(replay, "trace", "event=%u x=2", draw_of(replay, 0)), "[\"NaN\",",
                "\"first_special\":{\"step\":1,");
    replay_close(replay);
}

static void use_depth_buffer(void) {
    ID3D11Resource *texture;
    ID3D11RenderTargetView *target;
    ID3D11DepthStencilView *view;
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_D32_FLOAT, D3D11_BIND_DEPTH_STENCIL);
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(DepthStencilView, &view, texture, NULL);
    DO(OMGetRenderTargets, 1, &target, NULL);
    DO(OMSetRenderTargets, 1, &target, view);
    DO(ClearDepthStencilView, view, D3D11_CLEAR_DEPTH, 1, 0);
    com_release(target);
}

static void a_trace_picks_its_fragment_vertex_or_thread(void **state) {
    (void)state;
    begin();
    use_depth_buffer();

    /* Four triangles cover the target: at the depths 0.5, 0.25 and 0.75, and one that is culled. */
    DO(VSSetShader,
       rig_shader(
           "static const float depths[] = {0.5, 0.25, 0.75, 0.1};\n"
           "void main(uint v : SV_VertexID, uint n : SV_InstanceID, out float4 p : SV_Position, out float id : ID) {\n"
           "    uint i = v < 9 ? v % 3 : 2 - v % 3;\n"
           "    p = float4(i / 2 * 4.0 - 1, i % 2 * 4.0 - 1, depths[v / 3] + n / 8.0, 1); id = n;\n"
           "}",
           "vs_4_0"),
       NULL, 0);
    DO(PSSetShader,
       rig_shader("float4 main(float4 p : SV_Position, float n : ID, uint i : SV_PrimitiveID) : SV_Target {\n"
                  "    return float4(i, n, p.z, 1); }",
                  "ps_4_0"),
       NULL, 0);
    DO(DrawInstanced, 12, 2, 0, 0);
    use_depth_buffer();
    DO(GSSetShader,
       rig_shader(
           "struct V { float4 p : SV_Position; float n : ID; }; struct G { V v; uint i : SV_PrimitiveID; };\n"
           "[maxvertexcount(3)] void main(triangle V v[3], uint i : SV_PrimitiveID, inout TriangleStream<G> s) {\n"
           "    for (int k = 0; k < 3; k++) { G g = {v[k], 10 + i}; s.Append(g); } }",
           "gs_4_0"),
       NULL, 0);
    DO(DrawInstanced, 12, 2, 0, 0);

    /* This triangle crosses the near plane, and clipping changes how its values are rounded. */
    DO(GSSetShader, NULL, NULL, 0);
    use_depth_buffer();
    DO(VSSetShader,
       rig_shader("void main(uint i : SV_VertexID, out float4 p : SV_Position, out float4 c : C) {\n"
                  "    p = float4(i / 2 * 9.1 - 1.3, i % 2 * 7.7 - 1.3, i ? 0.9 : -0.1, 1 + i / 3.0); c = p / 7; }",
                  "vs_4_0"),
       NULL, 0);
    draw_with("float4 main(float4 p : SV_Position, float4 c : C) : SV_Target { return c; }");

    ID3D11UnorderedAccessView *uav;
    void *sums = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, NULL, 4096);
    MAKE(UnorderedAccessView, &uav, sums, NULL);
    DO(CSSetUnorderedAccessViews, 0, 1, &uav, NULL);
    DO(CSSetShader,
       rig_shader("RWStructuredBuffer<uint> sums; groupshared uint shared_ids[256];\n"
                  "[numthreads(128, 2, 1)] void main(uint3 t : SV_DispatchThreadID, uint i : SV_GroupIndex) {\n"
                  "    shared_ids[i] = t.x + 1000 * t.y; GroupMemoryBarrierWithGroupSync();\n"
                  "    sums[t.x + 256 * t.y] += shared_ids[255 - i]; }",
                  "cs_5_0"),
       NULL, 0);
    DO(Dispatch, 2, 2, 1);
    Replay *replay = end();

    assert_says(trace_text(replay, 0, "x=3 y=3"), "SV_Target0 = (1, 0, 0.25, 1)");
    assert_says(trace_text(replay, 0, "x=3 y=3 primitive=2 instance=1"), "SV_Target0 = (2, 1, 0.875, 1)");
    assert_says(trace_text(replay, 0, "x=3 y=3 primitive=3"), "SV_Target0 = (3, 0, 0.1, 1)");
    assert_says(trace_text(replay, 1, "x=3 y=3"), "SV_Target0 = (11, 0, 0.25, 1)");
    assert_says(trace_text(replay, 1, "vertex=4 instance=1"), "(SV_VertexID0) = 4", "SV_Position0 = (-1, 3, 0.375, 1)",
                "ID0 = 1\n");
    for (uint32_t i = 0; i < 8; i++)
        assert_trace_ends_in_pixel(replay, draw_of(replay, 2), 7 + i, 9 - i, i % 2 ? "primitive=0" : "");

    /* Thread 130,3 has the index 130 in its group, whose thread 125 is 253,2. A trace must not add to the sums twice.
     */
    uint32_t dispatch = captured_event(replay, COMMAND_DISPATCH, 0);
    for (int i = 0; i < 2; i++)
        assert_says(captured_ask(replay, "trace", "event=%u thread=130,3 text=1", dispatch), "= 3130", "sync",
                    "ld_structured", "= 2253\n", "u0", "= 0\n", "End");

    char arguments[64];
    snprintf(arguments, sizeof arguments, "event=%u thread=256,0,0", dispatch);
    assert_string_equal(refusal_of(replay, "trace", arguments), "the dispatch has no thread 256,0,0");
    snprintf(arguments, sizeof arguments, "event=%u x=99", draw_of(replay, 0));
    assert_string_equal(refusal_of(replay, "trace", arguments), "the draw does not shade the pixel 99,0");
    replay_close(replay);
}

static void a_long_trace_keeps_its_start_its_nan_and_its_end(void **state) {
    (void)state;
    begin();
    draw_with("float4 main(float4 p : SV_Position) : SV_Target {\n"
              "    float x = 0; [loop] for (float i = 2000; i > -1000 * p.x; i--) x += sqrt(i);\n    return x; }");
    Replay *replay = end();
    assert_says(trace_text(replay, 0, "x=0 y=0"), "= -1.", "steps are left out", "<== the first NaN",
                "steps are left out", "Outputs");
    assert_says(captured_ask(replay, "trace", "event=%u", draw_of(replay, 0)), "\"step\":5500,",
                "\"is_cut_short\":true");
    replay_close(replay);
}

static HRESULT WINAPI open_include(ID3DInclude *self, D3D_INCLUDE_TYPE type, const char *name, const void *parent,
                                   const void **data, UINT *size) {
    (void)self, (void)type, (void)parent;
    *data = !strcmp(name, "inner.h")
                ? "\xef\xbb\xbf#pragma once\r\nfloat twice(float x) { return 2 * x; }"
                : "#include \"inner.h\"\n  #  include <inner.h> // Again.\nstruct Light { float3 to; float power; };";
    *size = (UINT)strlen(*data);
    return S_OK;
}

static HRESULT WINAPI close_include(ID3DInclude *self, const void *data) {
    (void)self, (void)data;
    return S_OK;
}

static ID3DBlob *compile_lit(void) {
    static const char source[] =
        "#include \"outer.h\"\n"
        "cbuffer A { float unused; float2x2 turn; Light lights[2]; int3 steps; }\n"
        "cbuffer B { float gain; }\n"
        "Texture2D<float> first, second;\n"
        "static const float table[] = {1, 2, 3};\n"
        "float4 main(float4 p : SV_Position) : SV_Target {\n"
        "    float2 v = mul(float2(1, 0), turn);\n"
        "    return float4(v.y, twice(lights[1].power) * gain, first[p.xy] - second[p.xy], table[steps.y] + EXTRA);\n"
        "}";
    ID3DBlob *code;
    ID3DInclude include = {&(ID3DIncludeVtbl){open_include, close_include}};
    assert_int_equal(D3DCompile(source, strlen(source), "lit.hlsl", (D3D_SHADER_MACRO[]){{"EXTRA", "40"}, {0}},
                                &include, "main", "ps_4_0", 0, 0, &code, NULL),
                     S_OK);
    return code;
}

static void draw_stripped(ID3DBlob *code, UINT flags) {
    ID3DBlob *stripped;
    ID3D11PixelShader *shader;
    assert_int_equal(D3DStripShader(CALL(code, GetBufferPointer), CALL(code, GetBufferSize), flags, &stripped), S_OK);
    MAKE(PixelShader, &shader, CALL(stripped, GetBufferPointer), CALL(stripped, GetBufferSize), NULL);
    com_release(stripped);
    DO(PSSetShader, shader, NULL, 0);
    DO(Draw, 3, 0);
}

/* Draws the shader with its source, with only its reflection, and with neither. */
static Replay *capture_lit(void) {
    static const UINT strips[] = {0, D3DCOMPILER_STRIP_DEBUG_INFO,
                                  D3DCOMPILER_STRIP_DEBUG_INFO | D3DCOMPILER_STRIP_REFLECTION_DATA};
    float words[24];
    for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = (float)i;
    memcpy(&words[20], (int32_t[]){-7, 2, 9}, 12);
    begin();
    set_constants(0, words, sizeof words);
    set_constants(1, (float[4]){0.5f}, 16);
    set_texture(0, 30);
    set_texture(1, 4);

    ID3DBlob *code = compile_lit();
    for (size_t i = 0; i < COUNT_OF(strips); i++) draw_stripped(code, strips[i]);
    com_release(code);

    /* The texture and the sampler of a sampler2D have one name. */
    static const char old[] = "sampler2D old; float4 main() : COLOR { return tex2D(old, 0); }";
    D3DCompile(old, sizeof old, NULL, NULL, NULL, "main", "ps_4_0", D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY, 0, &code,
               NULL);
    draw_stripped(code, D3DCOMPILER_STRIP_DEBUG_INFO);
    com_release(code);
    return end();
}

static void an_edit_gets_its_values_by_name(void **state) {
    (void)state;
    static const struct {
        const char *old, *replacement, *result;
    } edits[] = {
        {"", "", "[8,19,26,43]"},
        {"EXTRA 40", "EXTRA 50", "[8,19,26,53]"},
        {"2 * x", "4 * x", "[8,38,26,43]"},
        {"{1, 2, 3}", "{5, 6, 7, 8}", "[8,19,26,47]"},
        {"float2x2", "row_major float2x2", "[5,19,26,43]"},
        {"float unused;", "", "[8,19,26,43]"},
        {"cbuffer A {", "cbuffer A : register(b7) { float4 padding[3];", "[8,19,26,43]"},
        {"float3 to; float power;", "float power; float3 to;", "[8,19,26,43]"},
        {"first, second", "second, first", "[8,19,26,43]"},
        {"* gain", "* unused", "[8,0,26,43]"},
        {"float gain;", "float gain2; static float gain = gain2;", "lacks a value for 'gain2'"},
        {"int3 steps", "int4 steps", "lacks a part of 'steps'"},
        {"first, second;", "first, third;\n#define second third", "lacks 'third'"},
        {"SV_Position) : SV_Target {", "SV_Position, float t : T) : SV_Target { p += t;",
         "reads T0, which is not among"},
        {"return float4", "return floot4", "edit(18,"},
        {"static const", "#include \"/etc/passwd\"\n", "no include handler"},
    };
    Replay *replay = capture_lit();
    uint32_t event = draw_of(replay, 0), shader = captured_shader(replay, event, IR_PIXEL);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const Text *refusal = captured_edit(replay, shader, edits[i].old, edits[i].replacement);
        assert_says(refusal->length ? refusal : captured_pixel(replay, event, 1, 1), edits[i].result);
        assert_trace_ends_in_pixel(replay, event, 1, 1, "");
        captured_ask(replay, "revert", "shader=%u", shader);
        assert_says(captured_pixel(replay, event, 1, 1), edits[0].result);
    }

    assert_edits(replay, shader, "", "");
    assert_says(trace_text(replay, 0, ""), "edit(17): float2 v", "so v.y = 8");
    assert_says(captured_ask(replay, "shader", "shader=%u", shader), "\"ps_4_0\"", "\"hlsl\"", "\"is_edited\":true");

    /* Without the source, an edit starts from the declarations. */
    const char *body = "// Write the shader here.";
    assert_edits(replay, shader + 1, body,
                 "output.sv_target0 = float4(lights[1].to.z, gain, second[uint2(0, 0)], turn._21);");
    assert_says(captured_pixel(replay, draw_of(replay, 1), 1, 1), "[18,0.5,4,5]");
    assert_edits(replay, shader + 2, body, "output.sv_target0 = cb0[2] + cb1[0].x + t0[uint2(0, 0)].x;");
    assert_says(captured_pixel(replay, draw_of(replay, 2), 1, 1), "[38.5,39.5,40.5,41.5]");
    assert_edits(replay, shader + 3, body, "output.sv_target0 = old.SampleLevel(old_sampler, 0, 1).x;");
    assert_says(captured_pixel(replay, draw_of(replay, 3), 1, 1), "[60,60,60,60]");
    replay_close(replay);
}

static void an_edit_must_still_link(void **state) {
    (void)state;
    ID3D11InputLayout *layout;
    static const char vertex[] = "void main(uint i : SV_VertexID, float a : A, float b : B, out float4 p : "
                                 "SV_Position, out float4 u : U, out float4 v : V) {\n"
                                 "    p = float4(i / 2 * 4.0 - 1, i % 2 * 4.0 - 1, 0.5, 1); u = a; v = b; }";
    begin();
    ID3DBlob *code = rig_compile(vertex, "vs_4_0");
    MAKE(InputLayout, &layout,
         ((D3D11_INPUT_ELEMENT_DESC[]){{.SemanticName = "A", .Format = DXGI_FORMAT_R32_FLOAT, .InputSlot = 3},
                                       {"B", .Format = DXGI_FORMAT_R32_FLOAT, .InputSlot = 3, .AlignedByteOffset = 4}}),
         2, CALL(code, GetBufferPointer), CALL(code, GetBufferSize));
    ID3D11Buffer *vertices = rig_buffer(D3D11_BIND_VERTEX_BUFFER, 0, 0, (float[]){1, 2}, 8);
    DO(IASetInputLayout, layout);
    DO(IASetVertexBuffers, 3, 1, &vertices, &(UINT){0}, &(UINT){0});
    DO(VSSetShader, rig_shader(vertex, "vs_4_0"), NULL, 0);
    draw_with("float4 main(float4 p : SV_Position, float4 u : U, float4 v : V) : SV_Target { return 10 * u + v; }");

    Replay *replay = end();
    uint32_t event = draw_of(replay, 0), vs = captured_shader(replay, event, IR_VERTEX),
             ps = captured_shader(replay, event, IR_PIXEL);
    assert_edits(replay, vs, "float a : A, float b : B", "float b : B, float a : A");
    assert_edits(replay, ps, "float4 p : SV_Position, float4 u : U, float4 v : V", "float4 v : V, float4 u : U");
    assert_says(captured_pixel(replay, event, 1, 1), "[12,12,12,12]");
    assert_says(captured_edit(replay, vs, "out float4 u : U, out float4 v : V", "out float4 v : V, out float4 u : U"),
                "the output U0 no longer links");
    assert_says(captured_ask(replay, "state", "event=%u", event), "\"streams\":[{\"slot\":3,",
                "{\"name\":\"B0\",\"format\":\"DXGI_FORMAT_R32_FLOAT\",\"offset\":4}");
    replay_close(replay);
}

static void the_state_has_the_names_of_the_api_and_the_shader(void **state) {
    (void)state;
    Replay *replay = capture_lit();
    assert_says(captured_ask(replay, "state", "event=%u", draw_of(replay, 0)), "D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST",
                "{\"name\":\"CullMode\",\"value\":\"D3D11_CULL_BACK\"}", "D3D11_COMPARISON_LESS",
                "RenderTarget[0].BlendEnable\",\"value\":\"FALSE", "16x16 DXGI_FORMAT_R32G32B32A32_FLOAT",
                "{\"name\":\"turn\",\"place\":\"b0+16\",\"type\":\"float2x2\",\"rows\":[[4,8],[5,9]]}",
                "{\"name\":\"lights[1].to\",\"place\":\"b0+64\",\"type\":\"float3\",\"rows\":[[16,17,18]]}",
                "\"int3\",\"rows\":[[-7,2,9]]", "\"gain\",\"place\":\"b1+0\"",
                "{\"slot\":1,\"name\":\"second\",\"image\":");
    assert_says(captured_ask(replay, "state", "event=%u", draw_of(replay, 2)), "\"cb0[1]\",\"place\":\"b0+16\"",
                "[[4,5,6,7]]", "[[-7,2,9,23]]");
    replay_close(replay);
}

static void a_capture_adds_lines_and_changes_no_code(void **state) {
    (void)state;
    ID3DBlob *plain = compile_lit(), *stripped;
    begin();
    ID3DBlob *lined = compile_lit();
    draw_with("float4 main() : SV_Target { return 1; }");
    replay_close(end());

    assert_true(CALL(lined, GetBufferSize) > CALL(plain, GetBufferSize));
    D3DStripShader(CALL(lined, GetBufferPointer), CALL(lined, GetBufferSize), D3DCOMPILER_STRIP_DEBUG_INFO, &stripped);
    assert_int_equal(CALL(stripped, GetBufferSize), CALL(plain, GetBufferSize));
    assert_memory_equal(CALL(stripped, GetBufferPointer), CALL(plain, GetBufferPointer), CALL(plain, GetBufferSize));
    com_release(plain);
    com_release(lined);
    com_release(stripped);

    /* This is a ps_2_0 with debug information of version 1: one file, and one instruction in its line 7. */
    const uint32_t old[] = {0xffff0200, 0x000efffe, 0x47424452,     1,     44, 1, 1, 0, 44, 48, 2, 0, 7,
                            1,          'f',        'x' | ';' << 8, 0xffff};
    Arena arena = {0};
    DebugInfo info;
    assert_true(status_is_ok(debug_info_read(old, sizeof old, &arena, &info)));
    assert_int_equal(debug_info_position(&info, 0)->line, 7);
    assert_memory_equal(info.files->text, "x;", 2);
    assert_null(info.source);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_follows_control_flow_and_derivatives),
        cmocka_unit_test(a_trace_follows_the_jumps_that_only_other_compilers_write),
        cmocka_unit_test(the_first_special_value_is_named_with_its_origin),
        cmocka_unit_test(a_trace_picks_its_fragment_vertex_or_thread),
        cmocka_unit_test(a_long_trace_keeps_its_start_its_nan_and_its_end),
        cmocka_unit_test(an_edit_gets_its_values_by_name),
        cmocka_unit_test(an_edit_must_still_link),
        cmocka_unit_test(the_state_has_the_names_of_the_api_and_the_shader),
        cmocka_unit_test(a_capture_adds_lines_and_changes_no_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
