/* Tests the compiler's errors, warnings and limits, and its handling of failed allocations. */
#include "compile.h"
#include "base/memory.h"

#define MAIN(body) "float4 main(float4 t : TEXCOORD0) : SV_Target { " body " }"
#define OPEN_MAIN "float4 main(float4 t : TEXCOORD0) : SV_Target { "

TEST(a_message_shows_its_location) {
    compile("float4 main() : COLOR {\n\treturn 1 + missing;\n}", "ps_2_0", 0);
    assert_string_equal(messages.characters, "test.hlsl(2,13): error X3004: undeclared identifier 'missing'\n"
                                             "\treturn 1 + missing;\n\t           ^\n");
}

TEST(mistakes_are_named) {
    static const char *const cases[][2] = {
        {MAIN("return t.xy;"), "X3017: cannot implicitly convert from 'float2' to 'float4'"},
        {MAIN("return float4(t.xy, 1);"), "X3014"},
        {MAIN("t.xx = 1; return t;"), "X3025"},
        {"float4 u;" MAIN("return u = t;"), "compatibility mode"},
        {MAIN("return t.xq;"), "X3018: invalid subscript 'xq'"},
        {MAIN("if (t) return 1; return 0;"), "X3019"},
        {MAIN("return t << 1;"), "X3082"},
        {MAIN("float a[2] = {1, 2}; return a[2];"), "X3504"},
        {"Texture2D m; " MAIN("float a[2] = {1, 2}; float4 c = m.Load(0); return c * a[2];"), "X3504"},
        {"Texture2D<int> m; " MAIN("return m.Load(0) / 0;"), "X4010"},
        {MAIN("if (t.x) return 1;"), "X3507"},
        {MAIN("switch (t.x) { case 0: t = 1; case 1: break; } return t;"), "X3533"},
        {MAIN("return dot(t);"), "'dot': no matching 1 parameter"},
        {MAIN("flaot x; return 0;"), "unrecognized identifier 'flaot'"},
        {"float f(float x) { return f(x); }" MAIN("return f(1);"), "X3500"},
        {"void f(float2 x) {} void f(float3 x) {}" MAIN("f(t); return t;"), "X3067"},
        {"float a; int a;", "X3003: redefinition of 'a'"},
        {"float4 main(float4 t) : SV_Target { return t; }", "X3502: 't': input missing semantics"},
        {"Texture2D x[2];" MAIN("return x[t.x].Load(0);"), "X3512"},
        {"cbuffer c { float4 a : packoffset(c0.y); }" MAIN("return a;"), "not aligned"},
        {"float4 main(double d : D) : SV_Target { return d; }", "a double cannot be an input"},
        {MAIN("(int4)t = 1; return t;"), "no l-value"},
        {"cbuffer c { float4 a; Texture2D x : register(t1); }" MAIN("return a;"), "cannot mix packoffset"},
        {"float4 a : register(c0) : register(c1);", "conflicting register"},
        {"float4 a : register(qs, c0);", "invalid shader target 'qs'"},
        {"float a < int n = 1; int n = 2; >;", "annotation 'n' is given twice"},
        {MAIN("return noise(t);"), "only for texture shaders"},
        {"float other() { return 1; }", "'main': entrypoint not found"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) must_refuse(cases[i][0], "ps_5_0", cases[i][1]);

    must_refuse(MAIN("return t;"), "ps_9_9", "unrecognized compiler target 'ps_9_9'");
    must_refuse(MAIN("return (int)t.x & 1;"), "ps_3_0", "bitwise");
    must_refuse(MAIN("return ddx_fine(t);"), "ps_4_0", "needs shader model 5.0");
    must_refuse("[maxvertexcount(1)] void main(point float4 p[1] : P, uint i : I) {}", "gs_4_0",
                "'I' must be a part of the input primitive");
    must_refuse("double d;" MAIN("return d;"), "ps_4_0", "double precision needs shader model 5");
    must_refuse("struct V { float4 p : P; }; [maxvertexcount(257)] void main(point V v[1], inout PointStream<V> s) {}",
                "gs_4_0", "1024 at most");
    must_refuse("void main() {}", "cs_5_0", "[numthreads]");
}

TEST(warnings_can_be_silenced_or_fatal) {
    const char *source = "float4x4 m;" MAIN("return mul(t.xyz, m);");
    must_compile(source, "ps_3_0", 0);
    assert_non_null(strstr(text_string(&messages), "warning X3206: implicit truncation"));
    assert_int_equal(compile(source, "ps_3_0", HLSL_WARNINGS_ARE_ERRORS), STATUS_REFUSED);
    must_compile(repeated("#pragma warning(disable : 3205 3206)\n", "", 0, source), "ps_3_0", HLSL_WARNINGS_ARE_ERRORS);
}

TEST(runaways_meet_limits) {
    must_refuse(repeated(OPEN_MAIN "return ", "(", 10000, ""), "ps_5_0", "nested more than");
    must_refuse(repeated(OPEN_MAIN, "{", 10000, ""), "ps_5_0", "nested more than");
    must_refuse(repeated(OPEN_MAIN "return t", ".xyzw", 10000, "; }"), "ps_5_0", "nested more than");
    must_refuse(repeated("struct s0 { float a; };", "struct s@ { s# a, b; };", 40, ""), "ps_5_0", "components");
    must_refuse(repeated("void f0() {}", "void f@() { f#(); f#(); }", 40, MAIN("f40(); return t;")), "ps_5_0", "steps");
    must_refuse(MAIN("[unroll] for (int i = 0; i < 100000; i++) t += i; return t;"), "ps_5_0", "X3511");
}

TEST(long_shaders_are_within_the_limits) {
    must_compile(repeated(OPEN_MAIN "return t", " + sin(t.x * #)", 2000, "; }"), "ps_5_0", 0);
    must_compile(repeated(OPEN_MAIN, "if (t.x == #) return t * #;", 300, "return t; }"), "ps_5_0", 0);
    must_compile(repeated(OPEN_MAIN, "if (t.x == #) t *= #; else ", 300, "t = 0; return t; }"), "ps_5_0", 0);
    must_compile(repeated(OPEN_MAIN, "if (t.x * 64 + 128 == #) return #; else ", 300, "return -1; }"), "ps_3_0", 0);

    for (uint32_t seed = 0; seed < 8; seed++) {
        RunResult result = run(seed);
        assert_true(run_output(&result, "COLOR", 0, 0) == run_input(seed, "TEXCOORD", 0, 0) * 64 + 128);
    }
}

TEST(any_allocation_may_fail) {
    const char *source = "static const int n = 1 + 2; float4 u[n]; sampler s; float k;" MAIN(
        "for (int i = 0; i < t.x; i++) t += u[i]; return tex2D(s, t.xy);") "technique { pass { PixelShader = compile "
                                                                           "ps_3_0 main(); FogStart = (k * 2); "
                                                                           "VertexShader = asm { vs_1_1\n mov oPos, c0 "
                                                                           "}; } }";
    static const char *const profiles[] = {"ps_5_0", "fx_2_0"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        for (size_t nth = 1;; nth++) {
            memory_fail_nth(nth);
            StatusCode status = compile(source, profiles[i], 0);
            if (memory_fail_nth(0)) {
                assert_int_equal(status, STATUS_OK);
                break;
            }
            if (status == STATUS_REFUSED) fail_msg("allocation %zu: %s", nth, text_string(&messages));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_shows_its_location),       cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(warnings_can_be_silenced_or_fatal),  cmocka_unit_test(runaways_meet_limits),
        cmocka_unit_test(long_shaders_are_within_the_limits), cmocka_unit_test(any_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
