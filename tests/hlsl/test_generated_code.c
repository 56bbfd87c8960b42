/* Checks the instructions that common HLSL constructs compile to, and how each profile's limits are met. */
#include "compile.h"
#include <stdio.h>
#include "bytecode/dxbc/container.h"
#include "bytecode/sm1/sm1.h"
#include <math.h>

#define PIXEL(body) "sampler s; float4 c, d; float4 main(float4 t : TEXCOORD0) : SV_Target {" body "}"
#define VERTEX(body) "float4 c, a[8]; int n; bool b; float4 main(float4 v : POSITION) : SV_Position {" body "}"

TEST(modifiers_and_products_are_fused) {
    must_list(PIXEL("return saturate(-abs(t) * t.wzyx + c);"), "ps_3_0", 0, "dcl_texcoord v0\n mad_sat oC0, ",
              "-v0_abs", "1 instruction slot", NULL);
    must_list(PIXEL("return lerp(t, c * t.w, d.x);"), "ps_4_0", 0, "Approximately 3 instruction", NULL);
    must_list(PIXEL("precise float4 r = t * c + d; return r;"), "ps_5_0", 0, "mul [precise]", "add [precise]", NULL);
}

TEST(a_vector_that_is_changed_in_part_stays_in_its_register) {
    must_list(PIXEL("float4 r = tex2D(s, t.xy); r.rgb *= c.x; return r;"), "ps_2_0", 0,
              "texld r0, t0, s0\n mul r0.xyz, ", "mov oC0, r0\n", "3 instruction slots", NULL);
}

TEST(the_wide_instructions_are_used) {
    must_list(PIXEL("return dot(normalize(t.xyz), c.xyz);"), "ps_2_0", 0, "nrm r0.xyz, t0\n", NULL);
    must_list(PIXEL("return tex2Dproj(s, t);"), "ps_2_0", 0, "texldp r0, t0, s0\n mov oC0, r0\n", NULL);
    must_list(PIXEL("return pow(t.x, t.y) + dot(t.xy, t.zw);"), "ps_3_0", 0, "pow r0.x, v0.x, v0.y\n dp2add oC0, ",
              NULL);
    must_compile(PIXEL("return tan(t);"), "ps_2_0", 0); /* It fits only with one sincos for each component. */
    must_list(PIXEL("clip(t); return t;"), "ps_3_0", 0, "mov r0, v0\n texkill r0\n", "3 instruction slots", NULL);
    must_list(VERTEX("return float4(v.xyz, 1);"), "vs_1_1", 0, "mad oPos, v0.xyz", "1 instruction slot", NULL);
}

TEST(static_flow_uses_its_own_registers) {
    must_list(VERTEX("for (int i = 0; i < n; i++) v = v * v + c; return v;"), "vs_2_0", 0, "// n i0 1\n",
              "rep i0\n mad r0, r0, r0, c0\n endrep", NULL);
    must_list(VERTEX("[branch] if (b) v *= c; return v;"), "vs_2_0", 0, "// b b0 1\n", "if b0\n", NULL);
    must_list(VERTEX("[loop] for (int i = 2; i < 200; i += 2) v = v * v + c; return v;"), "vs_2_0", 0,
              "defi i0, 99, 0, 0, 0", NULL);
}

TEST(indices_share_one_load_of_the_address_register) {
    must_list("float4 a[30]; float4 main(int4 i : BLENDINDICES) : POSITION { return a[i.x * 2] * a[i.y * 2 + 1] * "
              "a[i.z * 2]; }",
              "vs_2_0", 0, "mova a0.xyz, ", "c0[a0.y]", "c0[a0.z]", NULL);
}

TEST(a_choice_among_parts_of_one_uniform_is_an_address) {
    must_list("row_major float4x4 m; int i; float4 main() : POSITION { return m[i]; }", "vs_2_0", 0,
              "mov oPos, c0[a0.x]", NULL);
    must_list(VERTEX("float4 some[3] = {a[1], a[3], a[5]}; return some[n];"), "vs_2_0", 0, "mov oPos, c1[a0.x]", NULL);
}

TEST(an_index_is_moved_to_a_temporary_once) {
    must_list(VERTEX("return a[n] * a[n + 1];"), "vs_4_0", 0, "mul o0.xyzw, cb0[r0.x + 1].xyzw, cb0[r0.x + 2].xyzw",
              "Approximately 3 ", NULL);
    must_list("struct V { uint4 x : X; }; [maxvertexcount(1)] void main(point V v[1], uint id : SV_PrimitiveID, inout "
              "PointStream<V> s) { s.Append((V)id); }",
              "gs_4_0", 0, "mov r0.x, vPrim\nmov o0.xyzw, r0.xxxx\n", NULL);
}

TEST(branches_stay_or_go) {
    must_list(PIXEL("if (t.x > 0) t = c; return t;"), "ps_5_0", 0, "movc o0.xyzw", NULL);
    must_list(PIXEL("[branch] if (t.x > 0) t = c; return t;"), "ps_5_0", 0, "if_nz", NULL);
    must_list(PIXEL("if (t.x > 0) t = c; return t;"), "ps_5_0", HLSL_PREFER_FLOW_CONTROL, "if_nz", NULL);
    /* Sampling needs derivatives, so a branch around it stays only if its condition is uniform and, in
     * Direct3D 9, its coordinates are an input. */
    must_list(PIXEL("if (t.x > 0) t = tex2D(s, t.zw * 2); return t;"), "ps_3_0", 0, "cmp oC0", NULL);
    must_list(PIXEL("if (c.x > 0) t = tex2D(s, t.zw * 2); return t;"), "ps_3_0", 0, "cmp oC0", NULL);
    must_list(PIXEL("if (c.x > 0) t = tex2D(s, t.zw); return t;"), "ps_3_0", 0, "if_lt", NULL);
}

/* The generator validates its own code, so it is enough that these compile, and give the values of unoptimised model 3.
 */
TEST(direct3d_9_rules_are_kept) {
    static const char *const cases[][2] = {
        {"ps_2_0", "return v * t;"},
        {"ps_3_0", "return c.x == 0 ? t : c.x;"},
        {"ps_2_0", "float4 sum = 0; for (int i = 0; i < 16; i++) sum += tex2D(s, t.xy + list[i]); return sum;"},
        {"ps_2_0", "float sum = 0; for (int i = 0; i < 12; i++) sum += tex2D(s, t.xy + list[i]).x > t.z; return sum;"},
        {"ps_2_b", "for (int i = 0; i < 2; i++) { t = tex2D(s, t.xy) + tex2D(s, t.wz); clip(t.x + 2); } return t;"},
        {"ps_3_0", "if (c.x > 0) return 0; return tex2D(s, t.xy * 2);"},
        {"ps_3_0", "if (v.x > 0) { for (int i = 0; i < n; i++) t += tex2D(s, t.xy); } else t *= 2; return t;"},
        {"ps_3_0", "for (int i = 0; i < 4; i++) { t += tex2D(s, t.xy); if (t.x > 1) break; } return t;"},
        {"ps_3_0", "return saturate(frac(t)) + ddx(-t) + tex2D(s, -abs(t.xy));"},
        {"vs_2_0", "if (v.x > 0) for (int i = 0; i < n; i++) t += list[i].xyxy; return t;"},
        {"vs_2_0",
         "int i; for (i = 0; i < n; i++) { t *= 2; if (t.x > 1) break; t += 1; if (t.y < 0) return c; } return t + i;"},
        {"vs_1_1", "for (int i = 0; i < 8; i++) t.x += lit(v.x + 0.01, saturate(t.x) + 0.01, c.x).z; return t;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[512];
        snprintf(source, sizeof source,
                 "sampler2D s; float4 c; float2 list[16]; int n; float4 main(float4 v : COLOR, float4 t : TEXCOORD) : "
                 "%s { %s }",
                 *cases[i][0] == 'p' ? "COLOR" : "POSITION", cases[i][1]);
        for (uint32_t seed = 0; seed < 4; seed++) {
            must_compile(source, *cases[i][0] == 'p' ? "ps_3_0" : "vs_3_0", HLSL_SKIP_OPTIMIZATION);
            RunResult expected = run(seed);
            must_compile(source, cases[i][0], 0);
            RunResult actual = run(seed);
            if (!run_results_match(&expected, &actual, 1e-4f)) fail_msg("%s differs", cases[i][1]);
        }
    }
}

static void assert_near(const char *source, const char *profile, float (*expected)(float), float tolerance) {
    must_compile(source, profile, 0);
    for (uint32_t seed = 0; seed < 32; seed++) {
        RunResult result = run(seed);
        assert_true(fabsf(run_output(&result, "POSITION", 0, 0) - expected(5 * run_input(seed, "POSITION", 0, 0))) <=
                    tolerance);
    }
}

TEST(missing_functions_are_built_from_others) {
    static const char *const profiles[] = {"vs_1_1", "vs_2_0", "vs_3_0"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        assert_near(VERTEX("return sin(5 * v.x);"), profiles[i], sinf, 1e-5f);
        assert_near(VERTEX("return cos(5 * v.x);"), profiles[i], cosf, 1e-5f);
        assert_near(VERTEX("return trunc(5 * v.x);"), profiles[i], truncf, 0);
        assert_near(VERTEX("float x = 5 * v.x; return x == 1000 ? 1 / (x - x * 1.0f) : ceil(x);"), profiles[i], ceilf,
                    0);
    }
}

TEST(shader_model_4_converts_halves_as_5_does) {
    static const char *const sources[] = {VERTEX("return f32tof16(v * float4(1, 1e-5, 1e3, 7e-8));"),
                                          VERTEX("return f16tof32(asuint(v * 1.37) >> uint4(0, 7, 16, 22) & 0xfbff);")};
    for (uint32_t i = 0; i < 16 * COUNT_OF(sources); i++) {
        must_compile(sources[i / 16], "vs_5_0", 0);
        RunResult expected = run(i);
        must_compile(sources[i / 16], "vs_4_0", 0);
        RunResult actual = run(i);
        assert_true(run_results_match(&expected, &actual, 0));
    }
}

TEST(elements_are_packed_as_other_compilers_pack_them) {
    must_list("struct V { float4 p : SV_Position; float2 a : A; int i : I; float3 b : B; float c : C; float d : "
              "SV_ClipDistance; };"
              "V main() { return (V)0; }",
              "vs_4_0", 0,
              "// SV_Position 0 xyzw 0 POS float xyzw\n// A 0 xy 1 NONE float xy \n// C 0 z 1 NONE float z \n// I 0 x "
              "2 NONE int x \n"
              "// B 0 xyz 3 NONE float xyz \n// SV_ClipDistance 0 x 4 CLIPDST float x \n",
              NULL);
}

TEST(only_what_is_used_gets_a_register) {
    must_list("float4 x : register(c1), unused, y[9]; float z; float4 main() : COLOR { return y[2] * z + x; }",
              "ps_2_0", 0, "// z c0 1\n// x c1 1\n// y c2 3\n", NULL);
    must_list("Texture2D a, b : register(t0), c; float4 main() : SV_Target { return c.Load(0); }", "ps_4_0", 0,
              "// c texture float4 2d t1 1", NULL);
    must_list("Texture2D a[4], b; float4 main() : SV_Target { return a[1].Load(0) + b.Load(0); }", "ps_4_0", 0,
              "2d t0 2 ", "2d t4 1 ", NULL);
    must_list("float4 unused[31] : register(c1), x; float4 main() : COLOR { return x + 3; }", "ps_2_0", 0, "def c1, 3",
              NULL);
    must_list("Texture2D t; sampler a[2], b[2]; float4 main() : SV_Target { return t.Load(0) + tex2D(a[0], 0) + "
              "tex2D(b[1], 0); }",
              "ps_4_0", HLSL_BACKWARDS_COMPATIBLE, "b texture float4 2d t0 2", "a texture float4 2d t2 1",
              "t texture float4 2d t3 1", NULL);
    must_list("RWBuffer<float> u; float4 main() : SV_Target1 { u[0] = 1; return 0; }", "ps_5_0", 0,
              "(float,float,float,float) u2", NULL);
}

TEST(objects_and_doubles_take_their_places) {
    must_list("Texture2D a, b[2]; sampler s; float4 main() : COLOR { return a.Sample(s, 0) + b[1].Sample(s, 0); }",
              "ps_2_0", 0, "// s+b s0 2\n// s+a s2 1\n", NULL);
    must_list("sampler s[2]; float4 main() : COLOR { return tex2D(s[0], 0) + tex3D(s[1], 0); }", "ps_2_0", 0,
              "dcl_2d s0", "dcl_volume s1", NULL);
    must_list("struct S { float a; Texture2D t[2]; float b; }; S s; float4 main() : SV_Target { return s.b; }",
              "ps_5_0", 0, "cb0[1].xxxx", NULL);
    must_list("struct S { Texture2D t; float2 x : X; }; float4 main(S s) : SV_Target { return s.t[s.x]; }", "ps_5_0", 0,
              "s.t texture float4 2d t0", "linear v0.xy", NULL);
    must_list("float a : register(c3[-1]); float4 main() : COLOR { return a; }", "ps_2_0", 0, "// a c2 1", NULL);
    must_list("RasterizerOrderedBuffer<uint> u; void main() { u[0]++; }", "ps_5_0", 0, "dcl_uav_typed_buffer_rov",
              NULL);
    must_list("float f; double d; double3 v; float4 main() : SV_Target { return d * 0.5 + v.z; }", "ps_5_0", 0,
              "double d; // Offset: 8 Size: 8", "double3 v; // Offset: 16 Size: 24", "enableDoublePrecisionFloatOps\n",
              "cb0[0].zwzw, d(0.500000l, 0.500000l)", "cb0[2].xyxy", NULL);
}

TEST(true_is_written_as_all_ones) {
    must_list("bool main(float x : X) : SV_Target { return x > 1; }", "ps_4_0", 0, "lt o0.x, l(1.000000), v0.x\nret",
              NULL);
}

TEST(interpolation_modes_add_up) {
    must_list("struct S { nointerpolation float4 a : A; noperspective float4 b : B; }; float4 main(centroid S s) : "
              "SV_Target { return s.a + s.b; }",
              "ps_4_0", 0, "constant v0", "linear noperspective centroid v1", NULL);
}

TEST(limits_are_named) {
    must_refuse(repeated("float4 main(float4 t : TEXCOORD) : COLOR {", "t = t * t.yzxw + t.wzyx;", 70, "return t; }"),
                "ps_2_0", "X5608");
    must_refuse(PIXEL("for (int i = 0; i < 5; i++) t = tex2D(s, t.xy); return t;"), "ps_2_0", "X5426");
    must_refuse("float4 a[40]; float4 main() : COLOR { return a[39]; }", "ps_2_0", "X4507");
    must_refuse(VERTEX("float4 r[14], s = 1; for (int i = 0; i < 14; i++) r[i] = v = v * v + c; for (i = 13; i >= 0; "
                       "i--) s = s * r[i] + r[i]; return s;"),
                "vs_1_1", "X4505");
    must_refuse("float4 a : register(c0), b : register(c0); float4 main() : COLOR { return a + b; }", "ps_3_0",
                "X4500");
    must_refuse("float4 main() : NORMAL { return 0; }", "ps_3_0", "X4502");
    must_refuse("float4 main() : COLOR { return 0; }", "ps_4_0", "X4502");
    must_refuse(VERTEX("return ddx(v);"), "vs_5_0", "X4532");
    must_refuse(PIXEL("GroupMemoryBarrier(); return t;"), "ps_5_0", "no thread groups");
    must_refuse(PIXEL("return ddx(t);"), "ps_2_0", "X4532");
    must_refuse(PIXEL("return asint(t) & 5;"), "ps_4_0_level_9_1", "no bitwise operations");
}

static void list_companion(Text *listing, uint32_t header[9]) {
    DxbcContainer container;
    Sm1Shader shader;
    assert_null(dxbc_read_container(code.characters, code.length, &container));
    const DxbcChunk *chunk = dxbc_find_chunk(&container, DXBC_COMPANION_TAG);
    assert_non_null(chunk);
    memcpy(header, chunk->bytes, 9 * sizeof *header);
    assert_int_equal(header[2] + header[3], chunk->size);
    assert_true(status_is_ok(sm1_read((const void *)(chunk->bytes + header[3]), header[2] / 4, &shader, listing)) &&
                sm1_validate(&shader, listing));
    sm1_list(&shader, listing);
    ChunkReader reader = dxbc_chunk_reader(chunk);
    for (uint32_t at = 9 * sizeof *header; at < header[3]; at += 4)
        text_print(listing, "%08x ", chunk_word(&reader, at));
    sm1_free(&shader);
}

static void assert_companion(const char *source, const char *profile, const char *const *parts) {
    Text listing = {0};
    uint32_t header[9];
    must_compile(source, profile, 0);
    list_companion(&listing, header);
    for (; *parts; parts++)
        if (!strstr(listing.characters, *parts)) fail_msg("no \"%s\" in %s", *parts, listing.characters);
    text_free(&listing);
}

TEST(level_9_shaders_hold_shader_model_2_code) {
    assert_companion("cbuffer B : register(b3) { float4 unused; float f; int i; bool b; };"
                     "void main(float4 v : V, out float4 p : SV_Position, out float2 x : X, out float y : Y) { p = v; "
                     "x = f; y = b ? i - 3 : i / 2; }",
                     "vs_4_0_level_9_1",
                     (const char *const[]){"dcl_texcoord v0", "mad oPos.xy, v0.w, c1, v0", "oT0.xy, c0.x", "oT0.z, ",
                                           "00010003 00000001 00010200 00010000", NULL});
    assert_companion("Texture2D t : register(t5); SamplerState s : register(s2);"
                     "float4 main(float4 p : SV_Position, float2 x : X) : SV_Target { float4 r = 0; for (int i = 0; i "
                     "< 2; i++) r += t.Sample(s, x + i); return r; }",
                     "ps_4_0_level_9_1", (const char *const[]){"dcl t0.xy", "t0, s0", "00000205", NULL});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(modifiers_and_products_are_fused),
                                       cmocka_unit_test(a_vector_that_is_changed_in_part_stays_in_its_register),
                                       cmocka_unit_test(the_wide_instructions_are_used),
                                       cmocka_unit_test(static_flow_uses_its_own_registers),
                                       cmocka_unit_test(indices_share_one_load_of_the_address_register),
                                       cmocka_unit_test(an_index_is_moved_to_a_temporary_once),
                                       cmocka_unit_test(a_choice_among_parts_of_one_uniform_is_an_address),
                                       cmocka_unit_test(branches_stay_or_go),
                                       cmocka_unit_test(direct3d_9_rules_are_kept),
                                       cmocka_unit_test(missing_functions_are_built_from_others),
                                       cmocka_unit_test(shader_model_4_converts_halves_as_5_does),
                                       cmocka_unit_test(elements_are_packed_as_other_compilers_pack_them),
                                       cmocka_unit_test(only_what_is_used_gets_a_register),
                                       cmocka_unit_test(objects_and_doubles_take_their_places),
                                       cmocka_unit_test(true_is_written_as_all_ones),
                                       cmocka_unit_test(interpolation_modes_add_up),
                                       cmocka_unit_test(limits_are_named),
                                       cmocka_unit_test(level_9_shaders_hold_shader_model_2_code)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
