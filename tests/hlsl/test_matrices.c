/* Checks that a product with a matrix compiles to exactly four dp4, or to one mul and three mad, as its packing
 * requires. */
#include "compile.h"
#include <stdio.h>

static const char *const dots[] = {
    "dcl_position v0\n dp4 oPos.x, v0, c0\n dp4 oPos.y, v0, c1\n dp4 oPos.z, v0, c2\n dp4 oPos.w, v0, c3\n\n",
    "dcl_position o0\n dp4 o0.x, v0, c0\n dp4 o0.y, v0, c1\n dp4 o0.z, v0, c2\n dp4 o0.w, v0, c3\n\n",
    ("position\ndp4 o0.x, v0.xyzw, cb0[0].xyzw\ndp4 o0.y, v0.xyzw, cb0[1].xyzw\ndp4 o0.z, v0.xyzw, cb0[2].xyzw\n"
     "dp4 o0.w, v0.xyzw, cb0[3].xyzw\nret")};

static const char *const mads[] = {
    "dcl_position v0\n mul r0, v0.y, c1\n mad r0, c0, v0.x, r0\n mad r0, c2, v0.z, r0\n mad oPos, c3, v0.w, r0\n\n",
    "dcl_position o0\n mul r0, v0.y, c1\n mad r0, c0, v0.x, r0\n mad r0, c2, v0.z, r0\n mad o0, c3, v0.w, r0\n\n",
    ("dcl_temps 1\nmul r0.xyzw, v0.yyyy, cb0[1].xyzw\nmad r0.xyzw, cb0[0].xyzw, v0.xxxx, r0.xyzw\n"
     "mad r0.xyzw, cb0[2].xyzw, v0.zzzz, r0.xyzw\nmad o0.xyzw, cb0[3].xyzw, v0.wwww, r0.xyzw\nret")};

static void check(const char *packing, const char *product, const char *const *expected) {
    static const char *const profiles[] = {"vs_2_0", "vs_3_0", "vs_5_0"};
    char source[200];
    snprintf(source, sizeof source, "%s float4x4 M; float4 main(float4 v : POSITION) : SV_Position { return %s; }",
             packing, product);
    for (size_t i = 0; i < COUNT_OF(profiles); i++) must_list(source, profiles[i], 0, expected[i], NULL);
}

TEST(columns_on_the_right_take_dot_products) { check("column_major", "mul(v, M)", dots); }
TEST(columns_on_the_left_take_mads) { check("column_major", "mul(M, v)", mads); }
TEST(rows_on_the_right_take_mads) { check("row_major", "mul(v, M)", mads); }
TEST(rows_on_the_left_take_dot_products) { check("row_major", "mul(M, v)", dots); }

TEST(a_matrix_that_is_not_square_takes_the_registers_of_its_packing) {
    const char *source = "float4x3 M; float4 main(float4 v : POSITION) : POSITION { return mul(v, M).xyzz; }";
    must_list(source, "vs_2_0", 0, "// M c0 3\n", NULL);
    must_list(source, "vs_2_0", HLSL_ROW_MAJOR, "// M c0 4\n", NULL);
}

TEST(computed_rows_take_mads_too) {
    must_list("float3 main(float3 n : N, float3 t : T, float3 b : B, float3 v : V) : SV_Target {"
              " return mul(v, float3x3(t * t, b * b, n * n)); }",
              "ps_5_0", 0, "Approximately 7 instruction", NULL);
}

TEST(products_of_matrices_take_sixteen_instructions_each) {
    static const char *const sources[] = {
        "float4x4 W, V, P; float4 main(float4 v : V) : SV_Position { return mul(v, mul(mul(W, V), P)); }",
        "float4x4 W, V, P; float4 main(float4 v : V) : SV_Position { return mul(mul(P, mul(V, W)), v); }"};
    for (uint32_t i = 0; i < 2 * COUNT_OF(sources); i++)
        must_list(sources[i / 2], "vs_5_0", i % 2 ? HLSL_ROW_MAJOR : 0, "Approximately 37 instruction", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(columns_on_the_right_take_dot_products),
                                       cmocka_unit_test(columns_on_the_left_take_mads),
                                       cmocka_unit_test(rows_on_the_right_take_mads),
                                       cmocka_unit_test(rows_on_the_left_take_dot_products),
                                       cmocka_unit_test(a_matrix_that_is_not_square_takes_the_registers_of_its_packing),
                                       cmocka_unit_test(computed_rows_take_mads_too),
                                       cmocka_unit_test(products_of_matrices_take_sixteen_instructions_each)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
