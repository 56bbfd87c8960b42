/* The code generator for ps_1_1 to ps_1_4. Each shader is also compiled as ps_2_0, with the clamps of the older
 * profiles spelled out, and the two must give the same colours. */
#include "compile.h"
#include "bytecode/sm1/sm1.h"
#include <stdio.h>
#include <stdlib.h>

static const char *source_for(const char *body, const char *profile, bool is_reference) {
    static char source[4096];
    snprintf(source, sizeof source,
             "sampler2D s, s2, s3; samplerCUBE cube; float4 c_, d_; float k_; bool flag;\n"
             "#define CONSTANT(x) %s\n#define COLOUR(x) %s\n#define c CONSTANT(c_)\n#define d CONSTANT(d_)\n"
             "#define k CONSTANT(k_)\n#define a tex2D(s, t0)\n#define b tex2D(s2, t1)\n"
             "float4 shade(float4 v, float4 w, float4 t0, float4 t1, float4 t2, float4 t3) { %s }\n"
             "float4 main(float4 v : COLOR0, float4 w : COLOR1, float4 t[4] : TEXCOORD0) : COLOR {\n"
             "    return %s(shade(v, w, t[0], t[1], t[2], t[3])); }",
             is_reference ? "clamp(x, -1, 1)" : "x", is_reference && profile[5] < '4' ? "saturate(x)" : "x", body,
             is_reference ? "saturate" : "");
    return source;
}

/* Returns the arithmetic slots that the shader takes, or 0 if it does not fit. */
static uint32_t check(const char *body, const char *profile) {
    enum { WORLDS = 6 };
    static RunResult actual[WORLDS];
    if (compile(source_for(body, profile, false), profile, 0) != STATUS_OK) return 0;

    Sm1Shader shader;
    Text listing = {0};
    uint32_t slots = 0;
    assert_true(status_is_ok(sm1_read((const uint32_t *)code.characters, code.length / 4, &shader, &listing)));
    assert_int_equal(shader.profile.version, SM1_1_0 + profile[5] - '0');
    for (const Sm1Instruction *at = shader.code.items; at < shader.code.items + shader.code.count; at++)
        slots += sm1_op(shader.profile, at->opcode)->traits & SM1_TEXTURE_OP ? 0 : sm1_slots(shader.profile, at);
    sm1_list(&shader, &listing);
    sm1_free(&shader);

    for (uint32_t seed = 0; seed < WORLDS; seed++) actual[seed] = run(seed);
    must_compile(source_for(body, profile, true), "ps_2_a", 0);
    for (uint32_t seed = 0; seed < WORLDS; seed++) {
        RunResult expected = run(seed);
        if (!run_results_match(&expected, &actual[seed], 1e-4f))
            fail_msg("%s\ndiffers:\n%s", body, text_string(&listing));
    }
    text_free(&listing);
    return slots;
}

TEST(usual_shaders_are_short) {
    static const struct {
        const char *profile;
        uint32_t slots;
        const char *body;
    } cases[] = {
        {"ps_1_1", 1, "return a * v * 2;"},
        {"ps_1_1", 1, "return lerp(a, b, v.w);"},
        {"ps_1_1", 1, "return float4(a.rgb * v.rgb + w.rgb, a.w * c.w);"},
        {"ps_1_1", 1, "return float4(1, 0.5, 0, 1);"},
        {"ps_1_1", 1, "return a * float4(1, 0, 0.5, 1);"},
        {"ps_1_1", 1, "return a + b - 0.5;"},
        {"ps_1_1", 1, "return dot(a.rgb, float3(0.3, 0.59, 0.11));"},
        {"ps_1_1", 1, "return 1 - a;"},
        {"ps_1_1", 2, "return 3 * a * v;"},
        {"ps_1_1", 2, "return a * k;"},
        {"ps_1_1", 2, "return a.w > 0.5 ? v : b;"},
        {"ps_1_1", 2, "return b * saturate(dot(a.rgb * 2 - 1, 2 * (v.rgb - 0.5))) + c;"},
        {"ps_1_1", 2, "return float4(COLOUR(t2.xyz), 1) * a;"},
        {"ps_1_1", 5,
         "float x = saturate(dot(a.rgb * 2 - 1, COLOUR(t2.xyz) * 2 - 1)); x *= x; x *= x; return b * v + x * c;"},
        {"ps_1_1", 3, "return flag ? a * v : v;"},
        {"ps_1_1", 5, "return a.bgra;"},
        {"ps_1_1", 1, "clip(t1.xyz); return a;"},
        {"ps_1_1", 1, "return tex2D(s2, a.wx) * v;"},
        {"ps_1_1", 1, "float3 n = a * 2 - 1; return tex2D(s2, float2(dot(t1.xyz, n), dot(t2.xyz, n)));"},

        {"ps_1_2", 2, "return v >= 0 ? a : b;"},
        {"ps_1_3", 2, "return dot(a, c);"},
        {"ps_1_4", 4, "return a.bgra;"},
        {"ps_1_4", 1, "return a * k;"},
        {"ps_1_4", 1, "return tex2Dproj(s, t2) * v / 8;"},
        {"ps_1_4", 2, "return max(a, b);"},
        {"ps_1_4", 3, "return tex2D(s2, t1.xy + (a.xy - 0.5) * k) * a;"},
        {"ps_1_4", 3, "clip(a.w - 0.5); return b * v;"},
        {"ps_1_4", 10,
         "float4 x = float4(a.rgb, 1); for (int i = 0; i < 9; i++) x.rgb = x.rgb * x.rgb - b.rgb; return x * v;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t slots = check(cases[i].body, cases[i].profile);
        if (!slots || slots > cases[i].slots)
            fail_msg("%s takes %u slots. %s", cases[i].body, slots, text_string(&messages));
    }

    must_list(source_for("return texCUBE(cube, mul(float3x3(t1.xyz, t2.xyz, t3.xyz), a.rgb));", "ps_1_1", false),
              "ps_1_1", 0, "texm3x3pad t2, t0\n texm3x3tex t3, t0", "cube s3", NULL);
}

TEST(what_does_not_fit_is_refused_with_the_reason) {
    static const char *const cases[][3] = {
        {"ps_1_1", "return sqrt(a);", "no instruction for this operation"},
        {"ps_1_1", "return tex2D(s, t0 * 2);", "cannot compute these texture coordinates"},
        {"ps_1_1", "return a + tex2D(s, t1);", "a sampler can be read only once"},
        {"ps_1_1", "return a + tex2D(s2, t0);", "in only one way"},
        {"ps_1_3", "for (int i = 0; i < 9; i++) v = v * v + w; return v;", "eight arithmetic instruction slots"},
        {"ps_1_4", "return tex2D(s3, tex2D(s2, a));", "cannot be an address in turn"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        must_refuse(source_for(cases[i][1], cases[i][0], false), cases[i][0], cases[i][2]);
}

/* Adds a random float4. In a form, each @ stands for another. */
static void add_expression(Text *text, uint32_t *seed, uint32_t depth) {
    static const char *const leaves[] = {"a",
                                         "a",
                                         "b",
                                         "v",
                                         "w",
                                         "c",
                                         "d",
                                         "k.xxxx",
                                         "a.wwww",
                                         "v.zzzz",
                                         "(0.5).xxxx",
                                         "(3.0).xxxx",
                                         "float4(1, 0, 0.25, -1)",
                                         "float4(COLOUR(t2.xyz), 1)"};
    static const char *const forms[] = {"(@ + @)",
                                        "(@ - @)",
                                        "(@ * @)",
                                        "(@ * @)",
                                        "(1 - @)",
                                        "(@ * 2 - 1)",
                                        "(-@)",
                                        "(@ * 4)",
                                        "(@ / 2)",
                                        "saturate(@)",
                                        "lerp(@, @, @)",
                                        "dot(@.xyz, @.xyz).xxxx",
                                        "dot(@.xz, @.xz).xxxx",
                                        "dot(@, @).xxxx",
                                        "float4(@.xyz, @.w)",
                                        "float4(@.xy, @.zw)",
                                        "@.wwww",
                                        "@.yxzw",
                                        "(@.w > 0.501 ? @ : @)",
                                        "(@ < 0.101 ? @ : @)",
                                        "abs(saturate(@) - 0.5)",
                                        "min(saturate(@), saturate(@) * 2 - 1)"};
    *seed = *seed * 1664525 + 1013904223;
    if (!depth || *seed >> 30 == 0) {
        text_add(text, leaves[(*seed >> 8) % COUNT_OF(leaves)]);
        return;
    }

    for (const char *at = forms[(*seed >> 8) % COUNT_OF(forms)]; *at; at++) {
        if (*at == '@')
            add_expression(text, seed, depth - 1);
        else
            text_add_bytes(text, at, 1);
    }
}

TEST(random_shaders_keep_their_values) {
    static const char *const profiles[] = {"ps_1_1", "ps_1_3", "ps_1_4"};
    const char *wanted = getenv("RANDOM_PROGRAMS");
    uint32_t count = wanted ? (uint32_t)strtoul(wanted, NULL, 10) : 60, fitted = 0;
    for (uint32_t i = 0, seed = 1; i < count; i++) {
        Text body = {0};
        text_add(&body, "return 0.5 + ");
        add_expression(&body, &seed, 2 + i % 2);
        text_add(&body, " / 4;");
        uint32_t slots = check(text_string(&body), profiles[i % 3]);
        fitted += slots != 0;
        text_free(&body);
    }
    assert_true(fitted > count / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_shaders_are_short),
        cmocka_unit_test(what_does_not_fit_is_refused_with_the_reason),
        cmocka_unit_test(random_shaders_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
