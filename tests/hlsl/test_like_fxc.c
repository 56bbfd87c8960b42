/* Tests what fxc decides in its own way: values at the edges, registers, reflection, and which sources are mistakes.
 * Each expectation is what Microsoft's d3dcompiler_47.dll gives. */
#include "compile.h"
#include <math.h>

#define MAIN(body) "float4 main(float4 t : TEXCOORD0) : SV_Target { " body " }"
#define ANY_MAIN MAIN("return 0;")

TEST(values_at_the_edges) {
    /* a is -0.5 and n is 2, but only at run time. */
    static const struct {
        const char *profile, *body;
        float expected;
    } cases[] = {
        {"ps_5_0", "return (1 << n) - 5;", -1},
        {"ps_5_0", "return -256 >> n;", -64},
        {"ps_5_0", "return -(int)n < 0x1;", 0},
        {"ps_5_0", "return -(int)n < 010 || -(int)n > 00;", 0},
        {"ps_3_0", "return (0.1 + 0.2 == 0.3) + 1e38 * 10 / -1e38;", -10},
        {"ps_3_0", "return tanh(-256) + normalize(float2(0, -0.0)).x;", -1},
        {"ps_5_0", "return float2(min((float1)n, a.xyz), 0).x;", -0.5f},
        {"ps_5_0", "return float2(max(float2(-1, 7), normalize(a.x)), 3).y;", 3},
        {"ps_5_0", "return max(float2(-1, 7), (int1)n + a.x).y;", 7},
        {"ps_5_0", "return clamp(1, 3, -4) + smoothstep(5, 3, 10);", 4},
        {"ps_3_0", "return D3DCOLORtoUBYTE4(a + 0.605).x / 3;", 8},
        {"ps_4_0_level_9_3", "return (z + 7) % 4;", 3},
        {"ps_3_0", "int i = 0; while (i++ < 200) a *= 1 + z; return i;", 201},
        {"ps_3_0", "int i = 0; while (i++ < 200) a += 1; return a;", 199.5f},
        {"ps_4_0", "for (;; a++) { switch (1) { case 0: continue; } return a; }", -0.5f},
        {"ps_5_0", "return ~(n > 1);", -2},
        {"ps_5_0", "return abs(n > 1) / 2;", 0.5f},
        {"ps_5_0", "return reversebits((int)n - 1) >> 31;", 1},
        {"ps_5_0", "return firstbithigh(-(int)n) + countbits(a + 4);", 2},
        {"ps_5_0", "return dst(n.xxxx, 3).y / 4;", 1},
        {"ps_5_0", "return round(2.5) + round(3 + a.x);", 5},
        {"ps_5_0", "float e; return frexp(a.x, e) + e;", 0.5f},
        {"ps_3_0", "float e; return frexp(a.x, e) + e;", -2},
        {"ps_5_0", "return pow(a, 10) * 1024 + pow(a.x, -3);", -7},
        {"ps_3_0", "return pow(a.xy, 7).x * 128 + pow(a.x, 7) * 256;", 1},
        {"ps_5_0", "return pow(0, a + 0.5);", 0},
        {"ps_3_0", "return lit(a.x + 0.5, 1, 2).z + normalize(a.x + 0.5);", 0},
        {"ps_5_0", "float s = 0; [unroll] for (int i = 0; i < min(n, 4); i++) s++; return s;", 2},
        {"ps_5_0", "float s = 0; [unroll] for (uint i = 0; i <= n % 3; i++) s++; return s;", 3},
        {"ps_2_b", "float s = 0; for (int i = 0; i < saturate(-a.x) * 5; i++) s++; return s;", 3},
        {"ps_2_b", "float s = 0; for (int i = n > 1 ? 2 : 3; i > 0; i--) s += i; return s;", 3},
        {"ps_2_b", "int k = 4, s = 0; if (a.x < 0) k = 2; for (int i = 0; i < k; i++) s++; return s;", 2},
        {"ps_2_b", "float v[3] = {1, 2, 4}, s = 0; for (int i = 0; i < n + t.x * t.x + 3; i++) s += v[i]; return s;",
         7},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text source = {0};
        text_print(&source, MAIN("int z = abs(t.x) / 4; float4 a = z - 0.5; uint n = z + 2; %s"), cases[i].body);
        must_compile(source.characters, cases[i].profile, 0);
        text_free(&source);

        RunResult result = run(1);
        float value = run_output(&result, "COLOR", 0, 0);
        if (!(fabsf(value - cases[i].expected) < 1e-3f)) fail_msg("%s gives %g", cases[i].body, value);
    }
}

TEST(registers_and_reflection) {
    static const struct {
        const char *profile, *source, *first, *second;
    } cases[] = {
        {"ps_3_0", "bool k : register(b2);" MAIN("if (k) t *= t; return t;"), "k b2 1", "if b2"},
        {"ps_3_0", "bool2 k : register(b2);" MAIN("if (k.y) t *= t; return t;"), "k b2 2", "if b3"},
        {"ps_3_0", "bool k : register(c3); sampler s;" MAIN("if (k) t = tex2Dlod(s, t); return t;"), "k c3 1", "if_ne"},
        {"ps_3_0", "bool k; sampler s;" MAIN("if (k) t = tex2Dlod(s, t); return t;"), "k b0 1", "if b0"},
        {"ps_3_0", "bool k; sampler s;" MAIN("if (k == true) t = tex2Dlod(s, t); return t;"), "k c0 1", "c0"},
        {"ps_3_0", "bool k;" MAIN("if (k) for (int i = 0; i < 24; i++) t = t * t + 0.1; return t;"), "k c0 1", "cmp"},
        {"ps_3_0", "bool k;" MAIN("if (k) for (int i = 0; i < 25; i++) t = t * t + 0.1; return t;"), "k b0 1", "if b0"},
        {"ps_3_0", "int n; float4 v[4];" MAIN("for (int i = 0; i < n; i++) t *= v[i]; return t;"), "n c4 1", "v c0 4"},
        {"ps_3_0", "int2 n;" MAIN("for (int i = 0; i < n.x; i++) t *= t; return t;"), "n i0 1", "rep i0"},
        {"ps_3_0", "Texture2D a, b; sampler s;" MAIN("return b.Sample(s, t.xy) * a.Sample(s, t.zw);"), "s+a s0 1",
         "s+b s1 1"},
        {"ps_4_0", "Buffer a; tbuffer T { float4 y; }" MAIN("return y + a[0];"), "NA NA t0 1", "float4 buf t1 1"},
        {"ps_4_0", "sampler a, b[3]; Texture2D p;" MAIN("return p.Sample(a, 0) + p.Sample(b[1], 0);"),
         "b sampler NA NA s0 2", "a sampler NA NA s2 1"},
        {"ps_4_0", "sampler s : register(s1) : register(t5);" MAIN("return tex2D(s, 0);"), "t5.xyzw, s1", "t5"},
        {"ps_5_0", "Buffer a[2][2], z;" MAIN("return a[1][0][0] + z[0];"), "a[1][0] texture float4 buf t2 1", "t4"},
        {"ps_4_0", "float a; Buffer gap[2]; float b;" MAIN("return b;"), "b; // Offset: 16", "cb0[1].x"},
        {"ps_4_0", "float a; min16float b; float c;" MAIN("return c;"), "b; // Offset: 16", "c; // Offset: 32"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        must_list(cases[i].source, cases[i].profile, 0, cases[i].first, cases[i].second, NULL);
}

#define LOOP(head, body) "for (int i = " head "; i++) { " body " }"
#define SQUARE "t = t * t + 0.1;"
#define LIGHT "struct { int count; float4 colour; bool is_on; } s;"

TEST(bools_and_ints_get_their_kind_of_register) {
    static const struct {
        const char *profile;
        uint32_t flags;
        const char *globals, *body, *registers; /* The rows of the listing's table, from first to last. */
    } cases[] = {
        {"ps_3_0", 0, "int n;", "int i = 0; while (i++ < n) " SQUARE, "n i0 1"},
        {"ps_3_0", 0, "int n;", LOOP("1; i <= n", SQUARE), "n c0 1"},
        {"ps_3_0", HLSL_SKIP_OPTIMIZATION, "int n;", LOOP("0; i < n", SQUARE), "n c0 1"},
        {"vs_2_0", 0, "int n; float z;", LOOP("0; i < n", "if (t.x > z) break;" SQUARE),
         "n i0 1\n// n c0 1\n// z c1 1"},
        {"ps_3_0", 0, "int n;", LOOP("0; i < n", "if (t.x) { if (t.y) continue; t++; }" SQUARE), "n i0 1\n// n c0 1"},
        {"ps_3_0", 0, "int2 n : register(i2);", LOOP("0; i < n.y", SQUARE), "n i2 2"},
        {"ps_3_0", 0, LIGHT, LOOP("0; i < s.count", SQUARE), "s i0 1"},
        {"ps_3_0", 0, LIGHT, "[branch] if (s.is_on) t += s.colour.y;", "s b0 6\n// s c0 2"},
        {"ps_3_0", 0, "bool k; int n;", LOOP("0; i < n", SQUARE "if (k) break;"), "k b0 1\n// n i0 1"},
        {"ps_3_0", 0, "bool k; int n;", LOOP("0; i < n", "if (k) return 1;" SQUARE), "k b0 1\n// n i0 1\n// k c0 1"},
        {"ps_3_0", 0, "bool k; int n;", LOOP("0; i < min(n, 3)", "if (k) return 1;" SQUARE), "k c0 1\n// n c1 1"},
        {"ps_3_0", 0, "bool k; int n;", "[flatten] if (k) " LOOP("0; i < n", SQUARE), "n i0 1\n// k c0 1"},
        {"ps_3_0", 0, "bool k;", "if (k > 0.5) " LOOP("0; i < 30", SQUARE), "k c0 1"},
        {"ps_3_0", 0, "bool k;", "[branch] if (k) discard;", "k b0 1"},
        {"vs_3_0", 0, "bool k;", "float4 a = t; if (k) { a *= a; t += a; } t *= a;", "k c0 1"},
        {"vs_3_0", 0, "bool k;", "float4 a = t; float b = 1; if (k) { a *= a; t += a; b = a.x; } t *= a * b;",
         "k b0 1"},
        {"ps_3_0", 0, "bool k;", "if (k) t = pow(pow(pow(t, t.x), t.y), t.z);", "k b0 1"},
        {"vs_3_0", 0, "float4 v[9]; float z;", "t = v[saturate(t.x) * 3] + z;", "v c0 4\n// z c4 1"},
        {"vs_3_0", 0, "float4 v[9];", "[loop] " LOOP("0; i < 3", "t *= v[2 * i];"), "v c0 5"},
        {"vs_3_0", 0, "row_major float4x4 m;", "t.xyz = ((float3x3)m)[abs(t.x) / 2];", "m c0 4"},
        {"ps_3_0", 0, "float4 v[9]; int z;", "t = v[abs(z) % 3];", "v c0 3\n// z c3 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text source = {0}, table = {0};
        text_print(&source, "%s float4 main(float4 t : TEXCOORD0) : %s { %s return t; }", cases[i].globals,
                   *cases[i].profile == 'p' ? "COLOR" : "POSITION", cases[i].body);
        text_print(&table, "----\n// %s\n//\n", cases[i].registers);
        must_list(source.characters, cases[i].profile, cases[i].flags, table.characters, NULL);

        /* Shader model 4 has one kind of register, and so shows what the values must be. */
        RunResult results[] = {run(0), run(1), run(2), run(3)};
        must_compile(source.characters, *cases[i].profile == 'p' ? "ps_4_0" : "vs_4_0", HLSL_BACKWARDS_COMPATIBLE);
        for (uint32_t seed = 0; seed < COUNT_OF(results); seed++) {
            RunResult expected = run(seed);
            if (!expected.is_wild && !run_results_match(&expected, &results[seed], 1e-3f))
                fail_msg("%s gives other values with the seed %u", cases[i].body, seed);
        }
        text_free(&source);
        text_free(&table);
    }
}

TEST(oddities_are_accepted) {
    must_list("float2 p = {5, \"six\"}; PixelShader q = {42};" MAIN("return p.x;"), "ps_4_0", 0, "Size: 8\n//\n", NULL);
    must_compile("static Texture2D p; sampler s;" MAIN("float4 unused = p.Sample(s, t.xy); return t;"), "ps_4_0", 0);
    must_compile("Texture2DArray p; technique {}", "fx_2_0", 0);
    must_list("struct V { float4 p : P; }; [maxvertexcount(1)]"
              "void main(point V v[1], inout PointStream<V> a, inout TriangleStream<V> b) { b.Append(v[0]); }",
              "gs_5_0", 0, "dcl_stream m1\ndcl_outputtopology trianglestrip", NULL);
}

TEST(mistakes_are_refused) {
    static const char *const cases[][3] = {
        {"ps_4_0", "Buffer a : register(x1);" ANY_MAIN, "invalid register 'x1'"},
        {"ps_4_0", "cbuffer A : register(bSLOT) { float a; }" ANY_MAIN, "invalid register 'bSLOT'"},
        {"ps_4_0", "cbuffer A : register(t1) { float a; }" ANY_MAIN, "expected 'b' binding"},
        {"ps_4_0", "cbuffer A { float a : packoffset(c1x); }" ANY_MAIN, "X3530"},
        {"ps_4_0", "Buffer a : register(t1) : register(ps_4_0, t2);" MAIN("return a[0];"), "X4017"},
        {"ps_2_0", "float a : register(big);" ANY_MAIN, "invalid register 'big'"},
        {"ps_2_0", "sampler s : register(t1);" MAIN("return tex2D(s, t);"), "X4509"},
        {"ps_3_0", "bool k : register(b1);" MAIN("return k * t;"), "X4509"},
        {"ps_2_0", MAIN("float zero = 0; return 1 / zero;"), "X4579"},
        {"ps_4_0", "int n;" MAIN("[unroll] for (int i = 0; i < max(n, 4); i++) t *= t; return t;"), "X3511"},
        {"ps_4_0", MAIN("for (;;) switch (t.x) { case 0: continue; default: return 1; }"), "X3708"},
        {"ps_4_0", MAIN("t[t.y] = 1; return t;"), "X3500"},
        {"ps_4_0", MAIN("return t.x[0];"), "X3121"},
        {"ps_4_0", "Texture2D p;" MAIN("return p[t.xyz];"), "X3120"},
        {"ps_4_0", MAIN("min16int a = t.x; return a / 2;"), "X3706"},
        {"ps_4_0", "float f(int a) { return 1; } float f(uint a) { return 2; }" MAIN("return f(3);"), "X3067"},
        {"ps_4_0", "void f() {} void g() { return f(); }" ANY_MAIN, "cannot return a value"},
        {"ps_4_0", "void f(out const float a) {}" ANY_MAIN, "'const'"},
        {"ps_4_0", "half h;" ANY_MAIN, "X3650"},
        {"ps_4_0", "float a = NULL;" ANY_MAIN, "X3017"},
        {"ps_4_0", "typedef float2 dword;" ANY_MAIN, "redefinition"},
        {"ps_4_0", "float TECHNIQUE;" ANY_MAIN, "reserved"},
        {"ps_4_0", "float4 main(float2 a : A, float3 b : A) : SV_Target { return 0; }", "X3536"},
        {"ps_4_0", "sampler s { Filter = pick(); };" ANY_MAIN, "undeclared identifier 'pick'"},
        {"ps_4_0", "technique10 { pass { SetBlendState(a); } }" ANY_MAIN, "count mismatch"},
        {"ps_4_0", ANY_MAIN "PixelShader p = CompileShader(ps_4_0, main(1));", "X3013"},
        {"ps_4_0", ANY_MAIN "PixelShader p = compile ps_7_0 main();", "X3041"},
        {"ps_3_0", "float k;" MAIN("uint x = k; return x;"), "X3548"},
        {"ps_3_0", MAIN("uint x = -1; return x;"), "X3548"},
        {"ps_4_0", "static Texture2D p; sampler s;" MAIN("return p.Sample(s, t.xy);"), "X4000"},
        {"cs_5_0", "[NumThreads(1, 1, 1)] void main() {}", "X3084"},
        {"cs_4_0", "groupshared uint m[2]; [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { m[i] = 1; }",
         "X4588"},
        {"cs_4_0", "groupshared uint m[4]; [numthreads(4, 1, 1)] void main() { m[0] = 1; }", "X3668"},
        {"ps_3_0", "float4 main(float4 at : VPOS) : COLOR { return at; }", "z or w"},
        {"fx_2_0", "float a;", "no technique"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) must_refuse(cases[i][1], cases[i][0], cases[i][2]);

    must_compile("texture p; sampler s = sampler_state { Texture = <p>; MipFilter = linear; };" ANY_MAIN
                 "technique { pass { ColorArg1[0] = Texture | COMPLEMENT; Ambient = {1, 1, 1, 1};"
                 "AlphaArg1[0] = (TEXTURE); PixelShader = compile ps_2_0 main(); } }",
                 "ps_2_0", 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_at_the_edges),
                                       cmocka_unit_test(registers_and_reflection),
                                       cmocka_unit_test(bools_and_ints_get_their_kind_of_register),
                                       cmocka_unit_test(oddities_are_accepted), cmocka_unit_test(mistakes_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
