/* Checks the values that HLSL's operators, statements and intrinsics compute. Each case adds a variable z, which is 0,
 * to its operands, and is compiled twice: with z constant to test constant folding, and with z computed from an input
 * to test the generated code. */
#include "compile.h"
#include <math.h>

typedef struct {
    const char *globals, *body;
    float expected[4];
} Case;

static void check_case(const Case *test, const char *profile, const char *zero) {
    static Text source;
    text_free(&source);
    text_print(&source, "static int z;\n%s\nfloat4 main(float t : TEXCOORD0) : SV_Target { z = %s; %s }", test->globals,
               zero, test->body);
    must_compile(source.characters, profile, 0);
    RunResult result = run(1);
    for (uint32_t i = 0; i < 4; i++) {
        float value = run_output(&result, "COLOR", 0, i), expected = test->expected[i];
        if (!(fabsf(value - expected) <= 2e-4f * MAX(1, fabsf(expected))))
            fail_msg("%s\nin %s gives %g, not %g, in component %u", source.characters, profile, value, expected, i);
    }
}

static void check(const Case *cases, size_t count, bool needs_integers) {
    for (size_t i = 0; i < 2 * count; i++) {
        const char *zero = i % 2 ? "abs(t) / 4" : "0";
        check_case(&cases[i / 2], "ps_5_0", zero);
        if (!needs_integers) check_case(&cases[i / 2], "ps_3_0", zero);
    }
}
#define CHECK(needs_integers, ...) \
    static const Case cases[] = {__VA_ARGS__}; \
    check(cases, COUNT_OF(cases), needs_integers)

TEST(operators) {
    CHECK(false, {"", "return float4(1 + 2 * 3 + z, (7 + z) / 2, (-7 + z) / 2, (-7 + z) % 4);", {7, 3, -3, -3}},
          {"",
           "return float4((49 + z) / (49 + z), (7.5 + z) % 2, (-7.5 + z) % 2, 7.0 / (2 + z));",
           {1, 1.5f, -1.5f, 3.5f}},
          {"", "int i = z; int a = i++, b = ++i; i *= 2.5; return float4(a, b, i, i--);", {0, 2, 5, 5}},
          {"", "return (float4(1, 2, 3, 4) + z > 2) ? 10 : float4(1, 2, 3, 4);", {1, 2, 10, 10}},
          {"", "int n = z; bool b = false && n++ > 0; return float4(n, b, !n, true + true);", {1, 0, 0, 2}},
          {"", "bool a = z, b = z + 5; return float4(a == b, a != b, a || b, (int)-2.7 + z);", {0, 1, 1, -2}},
          {"", "return float4(0x10, 010, 1e-1, .5f) + 1.xxxx + (1 << 2 | 1) + z;", {22, 14, 6.1f, 6.5f}});
}

TEST(integers) {
    CHECK(true,
          {"",
           "uint u = 0xffffffff + z; int i = -8 + z; return float4(u >> 28, i >> 1, ~i, u / 0x20000000u);",
           {15, -4, 7, 7}},
          {"",
           "int i = 0x7fffffff + z; return float4(i + 1 < 0, (uint)-1 > (uint)i, (z - 9) / 4, (z + 9) / -4);",
           {1, 1, -2, -2}},
          {"",
           "uint u = 40 + z; return float4(countbits(u), firstbithigh(u), firstbitlow(u), reversebits(u) >> 26);",
           {2, 5, 3, 5}},
          {"",
           "return float4(asfloat(0x40000000 + z), asuint(1.0 + z) >> 23, f16tof32(f32tof16(1.5 + z)), "
           "(int)firstbithigh(z "
           "- 1));",
           {2, 127, 1.5f, -1}});
}

TEST(bit_operations_of_shader_model_4) {
    static const Case cases[] = {
        {"",
         "return float4(countbits(0xf0000f01 + z), f16tof32(0xc100 + z), f16tof32(3 + z) * 16777216, "
         "isinf(f16tof32(0x7c00 + z)));",
         {9, -2.5f, 3, 1}},
        {"", "return f32tof16(float4(-2.5, 3.0 / 16777216, 1e9, 0) + z) % 1024;", {256, 3, 1023, 0}},
        {"",
         "uint u = 0x1ffffff8 + z; return float4(firstbithigh(u), firstbitlow(u), (int)firstbitlow(z), reversebits(u + "
         "1) "
         ">> 24);",
         {28, 3, -1, 159}},
        {"", "return msad4(0x0a00ff01 + z, uint2(0x04030201, 0x08070605), uint4(0, 1, 2, 3));", {259, 259, 259, 259}},
        {"", "return msad4(0x00000500 + z, uint2(0x04030201, 0x08070605), 10);", {13, 12, 11, 10}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) check_case(&cases[i], "ps_4_0", "abs(t) / 4");
}

TEST(doubles) {
    CHECK(true,
          {"",
           "double big = 1e10 + (double)z, sum = big + 0.1; return float4(sum - big, sum > big, (int)(sum / 1e9), -sum "
           "== -big);",
           {0.1f, 1, 10, 0}},
          {"double f(double x, int n) { for (int i = 0; i < n; i++) { x = x * 2 + 1e-12; if (x > 100) return -x; } "
           "return x; }",
           "return float4((f(1, z + 3) - 8) * 1e12, f(1, z + 50), abs(f(1, z + 50)), saturate(f(0.1, z + 1)));",
           {7, -128, 128, 0.2f}},
          {"struct S { float a; double2 b; };",
           "S s[3] = {1, 2, 3, 4, 5, 6, 7, 8, 9}; s[z + 1].b.y += 1e-9; double2 d = z ? s[0].b : s[z + 1].b; return "
           "float4((d.y - 6) * 1e9, dot(d, 1.0L), max(d.x, 5.5), min(d.x, 5.5));",
           {1, 11, 5.5f, 5}},
          {"",
           "uint low, high; asuint(1.5L + z, low, high); return float4(low, high >> 19, asdouble(1u + z, 0u) * 1e300 * "
           "1e24, rcp(z + 4.0L));",
           {0, 2047, 4.94066f, 0.25f}},
          {"",
           "double x = 1 + (double)z + 1 / 1073741824.0; return float4(fma(x, x, -(x * x)) * 1152921504606846976.0, "
           "(uint)(x * 3e9) % 8, (bool)x, sqrt(4 * x));",
           {1, 2, 1, 2}});
}

TEST(targets_and_order) {
    CHECK(false,
          {"void f(out float4 x) { x = float4(1.5, -2.5, 3.5, 4.5) + z; }",
           "float4 v; f((int4)v); return v;",
           {1, -2, 3, 4}},
          {"float4 next() { static int n; return ++n * 10 + float4(0, 1, 2, 3); }",
           "return next()[next().x - 9 + z];",
           {21, 21, 21, 21}},
          {"",
           "int i = 3000000000; return float4(i, -1u, 4000000000u + 294967300u, 3000000000) + z;",
           {-1294967296.0f, 4294967296.0f, 4, -1294967296.0f}},
          {"",
           "int n = 10 + z; return float4(16777216 % n, -16777216 % n, 999990 / n - 99990, -29 / -n);",
           {6, -6, 9, 2}},
          {"", "switch (z) { case 0: if (true) break; z = 5; case 1: z = 7; break; } return z;", {0, 0, 0, 0}},
          {"struct S { static const int n = 3; static float k; float a[n]; float f() { return a[n - 1] * k; } }; float "
           "S::k = 2;",
           "S s = {1, 2, 3 + z}; S::k += 1; return float4(s.f(), S::n, s.k, 0);",
           {9, 3, 3, 0}});
    check_case(
        &(Case){"",
                "float2 v = t + 5; float a[2] = {t + 5, 7}; return float4(v[z + 2], v[z - 1], a[z + 2], a[z + 1]);",
                {0, 0, 0, 7}},
        "ps_3_0", "abs(t) / 4");
    check_case(&(Case){"",
                       "float4 v = 9; ((int4)v).yz = float2(1.5, z - 2.5); (float)(int4)v = 0.5; return v;",
                       {0.5f, 1, -2, 9}},
               "ps_3_0", "abs(t) / 4");
}

TEST(tessellation_factors) {
    static const struct {
        const char *partitioning, *call, *factors;
    } cases[] = {{"integer", "ProcessTriTessFactorsAvg(float3(0, 2.5, 99), 0.5, e.xyz, i.x, u.x)",
                  "l(1.000000,3.000000,64.000000,12.000000)"},
                 {"pow2", "ProcessQuadTessFactorsMax(float4(3, 4, 4.5, 20), 0.5, e, i, u)",
                  "l(4.000000,4.000000,8.000000,16.000000)"},
                 {"fractional_even", "Process2DQuadTessFactorsMin(float4(1, 9, 7.5, 8), float2(1, 2), e, i, u)",
                  "l(2.000000,9.000000,7.500000,8.000000)"},
                 {"fractional_odd", "ProcessQuadTessFactorsMin(float4(1, 2, 3, 4), 1, e, i, u)",
                  "l(1.000000,2.000000,3.000000,2.500000)"},
                 {"integer", "ProcessIsolineTessFactors(2.5, 0, e.x, e.y)", "l(3.000000,1.000000,0,0)"}};
    static Text source;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_free(&source);
        text_print(&source,
                   "void patch(out float f[2] : SV_TessFactor, out float4 r : R) { float4 e = 0; float2 i = 0, u; %s; "
                   "f[0] = f[1] = 1; r = float4(e.xyz, max(i.x, i.y)); }"
                   "[domain(\"isoline\")] [partitioning(\"%s\")] [outputtopology(\"line\")] [outputcontrolpoints(0)] "
                   "[patchconstantfunc(\"patch\")] void main() {}",
                   cases[i].call, cases[i].partitioning);
        must_list(source.characters, "hs_5_0", 0, cases[i].factors, NULL);
    }
}

TEST(static_variables) {
    CHECK(false,
          {"float f(float x) { static float first = x; static const float twice = 2 * x; return first++ + twice; }",
           "float a = f(z + 1); return float4(a, f(1), 0, 0);",
           {3, 4, 0, 0}},
          {"static float n = 1; static const float early = n; float u; static const float late = u * 0.5 - u / 2 + 2; "
           "static const int unused = (int)u << 1;",
           "n = 5; float a = 0; if (z == 0) a = late; return float4(early, a, late, n);",
           {1, 2, 2, 5}});
}

TEST(vectors_and_matrices) {
    CHECK(false, {"", "float4 v = z; v.wyz.yx = float2(5, 6); v.x = v.ww.y + 1; return v;", {7, 5, 0, 6}},
          {"", "float2x3 m = float2x3(1, 2, 3, 4, 5, 6) + z; return float4(m._m12, m._21, m[0].yz);", {6, 4, 2, 3}},
          {"",
           "float2x3 m = {1, 2, 3, 4, 5, 6 + z}; return float4(mul(m, float3(1, 0, 1)), mul(float2(1, 1), m).xz);",
           {4, 10, 5, 9}},
          {"", "float2x2 m = {1, 2, 3, 4 + z}; return mul(m, transpose(m));", {5, 11, 11, 25}},
          {"",
           "float3x3 m = {2, 0, 1, 1, 3, 2, 1, 1, 2 + z}; return float4(determinant(m), determinant((float2x2)m), "
           "((float2x2)m)[1]);",
           {6, 6, 1, 3}},
          {"",
           "float4x4 m = {1, 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, z}; return determinant(m);",
           {30, 30, 30, 30}},
          {"",
           "float4 v = {1, 2, 3, 4}; v.y = v.wzyx[z]; float2x2 m = v; return float4(m[z + 1], m[z][z + 1], v[z]);",
           {3, 4, 4, 1}});
}

TEST(arrays_and_structs) {
    CHECK(false,
          {"struct S { float2 a; int b[2]; };",
           "S s = {1.5, 2, 3.5, 4 + z}, u = (S)0; u.b = s.b; return float4(s.a, u.b);",
           {1.5f, 2, 3, 4}},
          {"static const float2 table[] = {1, 2, 3, 4, 5, 6, 7, 8};",
           "return float4(table[z + 2], table[3 - z].yx);",
           {5, 6, 8, 7}},
          {"",
           "float a[2][3] = {1, 2, 3, 4, 5, 6}; a[z + 1][z] += 10; return float4(a[1][0], a[z][z + 2], a[1][z + 1], "
           "a.Length);",
           {14, 3, 5, 2}},
          {"struct A { float a; float twice() { return 2 * get(); } float get() { return a; } void set(float v) { a = "
           "v; } };"
           "struct B : A { float b; };",
           "B b = {1, 2}; b.set(3 + z); A a = b; return float4(a.a, b.twice(), b.b, 0);",
           {3, 6, 2, 0}},
          {"namespace N { static const int k = 2; namespace M { float f() { return k; } } } static const int k = 5;",
           "return float4(N::M::f(), N::k, k, z);",
           {2, 2, 5, 0}});
}

TEST(functions) {
    CHECK(false,
          {"float f(int x) { return 1; } float f(float x) { return 2; } float f(float2 x, float y = 3) { return y; }",
           "return float4(f(z), f(1.0h), f(float2(z, z)), f(z, 4));",
           {1, 2, 3, 4}},
          {"void swap(inout float a, inout int b, out float c) { c = a; a = b; b = c; }",
           "float a = 1.5, c; float b = 2.5 + z; swap(a, b, c); return float4(a, b, c, 0);",
           {2, 1, 1.5f, 0}},
          {"float Matrix(float sample) { return 2 * sample; }",
           "float point = z + 1, Texture = Matrix(point); return (Matrix(Texture));",
           {4, 4, 4, 4}},
          {"int next() { static int n = 10; return n++; }",
           "int a = next(); for (int i = 0; i < z + 3; i++) next(); return float4(a, next(), 0, 0);",
           {10, 14, 0, 0}},
          {"float later(float x); float f(float x) { x += 1; return later(x); } float later(float x) { return x * 2; }",
           "float x = z; float length = length(float2(3, 4)); return float4(f(f(x)), x, length, 0);",
           {6, 0, 5, 0}});
}

TEST(control_flow) {
    CHECK(false,
          {"float f(int n) { for (int i = 0; i < 4; i++) { for (int j = 0; j < n; j++) if (i * j == 6) return i * 10 + "
           "j; } return -1; }",
           "return float4(f(z + 4), f(z + 3), f(z + 2), f(z));",
           {23, 32, -1, -1}},
          {"",
           "int s = 0; [unroll] for (int i = 0; i < 8; i++) { if (i == z + 1) continue; if (i > z + 4) break; s += i; "
           "} return float4(s, i, 0, 0);",
           {9, 5, 0, 0}},
          {"",
           "int n = z, m = 0; do n++; while (n < 3); while (m++ < z + 2) n *= 2; [unroll(2)] while (n > z) n -= 5; "
           "return float4(n, m, 0, 0);",
           {2, 3, 0, 0}},
          {"int f(int x) { switch (x) { case 1: case 2: return 10; default: x = 5; break; case 3: if (z == 0) break; "
           "return 0; } return x; }",
           "return float4(f(z + 1), f(z + 2), f(z + 3), f(z + 9));",
           {10, 10, 3, 5}},
          {"", "float s = z; for (int i = 0; i < 300; i++) s += i; return s;", {44850, 44850, 44850, 44850}});
}

TEST(intrinsics) {
    CHECK(
        false,
        {"", "float x = z - 1.5; return float4(floor(x), ceil(x), trunc(x), frac(x - 0.25));", {-2, -1, -1, 0.25f}},
        {"",
         "float x = z + 0.5; return float4(asin(x), acos(-x), atan(4 * x), atan2(-x, -x));",
         {0.5236f, 2.0944f, 1.10715f, -2.3562f}},
        {"",
         "float x = z + 1, s, c; sincos(x, s, c); return float4(s, c, tan(x), tanh(x));",
         {0.84147f, 0.5403f, 1.55741f, 0.76159f}},
        {"",
         "float x = z + 2; return float4(exp(x), log(x), log10(50 * x), pow(x, 2.5));",
         {7.38906f, 0.69315f, 2, 5.65685f}},
        {"", "float x = z - 2; return float4(pow(x, 3), sign(x), sinh(x), ldexp(x, 3));", {-8, -1, -3.62686f, -16}},
        {"",
         "float e, w; float m = frexp(z + 12.0, e), f = modf(z - 2.25, w); return float4(m, e, f, w);",
         {0.75f, 4, -0.25f, -2}},
        {"",
         "float x = z + 3; return float4(smoothstep(2, 6, x), step(x, 3), lerp(1, x, 0.5), clamp(x, 0, 2));",
         {0.15625f, 1, 2, 2}},
        {"",
         "float3 a = float3(1, 2, 2 + z); return float4(cross(a, float3(0, 1, 0)), distance(a, 2 * a));",
         {-2, 0, 1, 3}},
        {"",
         "float2 i = normalize(float2(3, z - 4)), n = float2(0, 1); return float4(reflect(i, n), refract(i, n, 0.5));",
         {0.6f, 0.8f, 0.3f, -0.95394f}},
        {"", "return lit(z + 0.5, 0.5, 3) + dst(float4(0, 2, 3, 0), float4(0, 4, 0, z + 5));", {2, 8.5f, 3.125f, 6}},
        {"",
         "float2 v = float2(z, 1); return float4(any(v), all(v), isnan(v.x), faceforward(v, v, v).y);",
         {1, 0, 0, -1}});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(operators),
                                       cmocka_unit_test(integers),
                                       cmocka_unit_test(bit_operations_of_shader_model_4),
                                       cmocka_unit_test(doubles),
                                       cmocka_unit_test(targets_and_order),
                                       cmocka_unit_test(tessellation_factors),
                                       cmocka_unit_test(static_variables),
                                       cmocka_unit_test(vectors_and_matrices),
                                       cmocka_unit_test(arrays_and_structs),
                                       cmocka_unit_test(functions),
                                       cmocka_unit_test(control_flow),
                                       cmocka_unit_test(intrinsics)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
