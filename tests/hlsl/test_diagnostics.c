/* Tests which errors and warnings a source gets, and on which lines. */
#include "compile.h"
#include <stdlib.h>

#define MAIN(body) "float4 main(float4 v : V, nointerpolation int j : J) : SV_Target { " body " }"

/* Compiles the source, and compares its messages with `expected`, which has "LINE:NUMBER " for each. */
static void must_report(const char *source, const char *expected) {
    Text found = {0};
    compile(source, "ps_5_0", 0);
    for (const char *at = text_string(&messages); (at = strstr(at, "test.hlsl(")); at++)
        text_print(&found, "%ld:%ld ", strtol(strchr(at, '(') + 1, NULL, 10), strtol(strstr(at, " X") + 2, NULL, 10));
    if (strcmp(text_string(&found), expected) != 0)
        fail_msg("%s\nshould get %s, and got: %s", source, expected, text_string(&messages));
    text_free(&found);
}

TEST(one_run_reports_several_errors) {
    static const char *const cases[][2] = {
        {"float f() { return y; }\n" MAIN("float3 b = float2(1, 2);\n v = v.q;\n return zip(3);"),
         "1:3004 2:3017 3:3018 4:3004 "},
        /* What follows from an error is no error of its own. */
        {"flaot a;\n struct S { vec2 x; };\n" MAIN("S s; float k = none;\n v += k + a + s.x + none;\n return v.xy;"),
         "1:3000 2:3000 3:3004 5:3017 "},
        {"cbuffer c { flaot a;\n float b[0]; }\n" MAIN(
             "if (v) { v = 1; } else v = 2;\n switch (j) { case 0: return u; }"),
         "1:3000 2:3059 3:3019 4:3004 "},
        /* A syntax error is the last. */
        {MAIN("v = a;\n v = (;\n return b;"), "1:3004 2:3000 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) must_report(cases[i][0], cases[i][1]);
}

TEST(doubtful_code_gets_warnings) {
    static const char *const cases[][2] = {
        {MAIN("[unroll] if (j) v++;\n [branch] while (v.x < 2) v++;\n [branch] if (j) v++; return v;"),
         "1:3554 2:3554 "},
        {"#pragma mystery\n float4 g; int n; uint u; double d;" MAIN(
             "\n v = pow(v, g) + pow(abs(v), g) + pow(g, 3);\n v += j / n + u / 3;\n v += (n < u) + (u < 3);\n"
             "v += (1, g.x);\n float f = d;\n return v + f + g / 0;"),
         "1:3568 5:3203 6:3081 7:3205 3:3571 4:3556 8:4008 "},
        {MAIN("for (int i = 0; i < 2; i++) v++;\n for (int i = 0; i < 2; i++) v++; return v;"), "2:3078 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) must_report(cases[i][0], cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_run_reports_several_errors),
                                       cmocka_unit_test(doubtful_code_gets_warnings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
