/* Tests interfaces without class linkage, switch, printf, shader model 5.1, and the debug information of /Zi. */
#include "compile.h"
#include "bytecode/debug_info.h"
#include "bytecode/dxbc/dxbc.h"

#define MAIN(body) "float4 main(float4 v : V, nointerpolation int j : J) : SV_Target { " body " }"
#define CLASSES \
    "interface I { float f(float x); void set(float x); };" \
    "class A : I { float k; float f(float x) { return x * k; } void set(float x) { k += x; } };" \
    "class B : A { float f(float x) { x += 1; return x + k; } };"

TEST(an_interface_refers_to_a_known_object_in_any_model) {
    static const char source[] =
        CLASSES "float twice(I i, float x) { return i.f(i.f(x)); }"
                "float4 main(float x : TEXCOORD0) : COLOR { A a; B b; a.k = 3; b.k = 0; I i = b, both[2] = {a, b};"
                "  [loop] for (int n = 0; n < 4; n++) i.set(2);"
                "  return float4(twice(a, x), twice(b, x), both[1].f(x), b.k); }";
    static const char *const profiles[] = {"ps_2_0", "ps_3_0", "ps_4_0"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        must_compile(source, profiles[i], HLSL_BACKWARDS_COMPATIBLE);
        RunResult result = run(1);
        float x = run_input(1, "TEXCOORD", 0, 0), expected[] = {9 * x, x + 18, x + 9, 8};
        for (uint32_t j = 0; j < 4; j++)
            assert_true(run_output(&result, i < 2 ? "COLOR" : "SV_Target", 0, j) == expected[j]);
    }
}

TEST(misused_interfaces_are_refused) {
    must_refuse(CLASSES "I g;" MAIN("return g.f(1);"), "ps_4_0", "X3544");
    must_refuse("interface I { float f(); }; I g;" MAIN("return g.f();"), "ps_5_0", "X3545");
    must_refuse(CLASSES "class C : I { float f(float x) { return x; } };", "ps_5_0",
                "does not implement method I::set");
    must_refuse(CLASSES "struct S { I member; };", "ps_5_0", "X3110");
    must_refuse(CLASSES "cbuffer c { I g; }", "ps_5_0", "cannot be declared in buffers");
    must_refuse(CLASSES "A a; B b;" MAIN("I i = a; if (j) i = b; return i.f(1);"), "ps_5_0", "X3512");
    must_refuse(CLASSES "I g;" MAIN("return ((A)g).k;"), "ps_5_0", "X3017");
}

TEST(many_call_sites_take_the_long_form_of_a_table) {
    must_list(repeated(CLASSES "I g; float4 main(float x : X) : SV_Target { ", "x = g.f(x);", 130, "return x; }"),
              "ps_5_0", 0, "fb257, fb259}", "dcl_interface fp0[1][130] = {ft0, ft1}", "fcall fp0[0][129]", NULL);
}

TEST(interface_slots_follow_their_first_use) {
    must_list(CLASSES "I first[2], second;" MAIN("return first[1].f(second.f(v.x));"), "ps_5_0", 0,
              "dcl_interface fp0[1][1]", "dcl_interface fp1[2][1]", NULL);
}

TEST(level_9_keeps_loops_in_model_4_and_compares) {
    must_list("Texture2D t; SamplerComparisonState s; float4 k[12];"
              "float4 main(float2 uv : TEXCOORD) : SV_Target { float4 sum = 0;"
              "  for (int i = 0; i < 12; i++) sum += k[i] * t.SampleCmpLevelZero(s, uv + k[i].xy, 0.5);"
              "  return sum; }",
              "ps_4_0_level_9_3", 0, "endloop", "sample_c_lz", NULL);
}

TEST(a_hull_shader_limits_its_factors_and_passes_points_through) {
    must_list(
        "struct P { float3 p : PLACE; }; float k; void factors(out float f[2] : SV_TessFactor) { f[0] = f[1] = k; }"
        "[domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")] [outputcontrolpoints(2)]"
        "[patchconstantfunc(\"factors\")] [maxtessfactor(9)] void main(InputPatch<P, 2> points) {}",
        "hs_5_0", 0, "PLACE 0 xyz 0 NONE float xyz \n//\nhs_5_0", "l(9.000000)", NULL);
}

TEST(a_switch_stays_a_switch) {
    static const char source[] =
        "float4 main(float x : X) : SV_Target { float r = x;"
        "  [loop] for (int i = 0; i < 7; i++) { switch (i) { case 0: case 5: r += 1; break; case 1: break;"
        "    default: r *= 2; break; case 3: r -= 4; break; } r += 4; }"
        "  [loop] for (int n = 0; n < 7; n++) { switch (n) { case 1: r++; break; case 2: return r; } }"
        "  return 0; }";
    must_list(source, "ps_4_0", 0, "switch r", "case l(0)\n case l(5)", "case l(1)\n break", "default", NULL);
    RunResult result = run(2);
    float x = run_input(2, "X", 0, 0);
    assert_true(run_output(&result, "SV_Target", 0, 0) == (((x + 9) * 2 + 4) * 2 + 9) * 2 + 5);
    must_list(MAIN("[flatten] switch (j) { case 0: v++; break; case 1: v--; break; } return v;"), "ps_4_0", 0, "movc",
              NULL);
}

TEST(messages_are_kept_with_their_values) {
    static const char source[] =
        MAIN("printf(\"%f\\n%d %f\", v.x, j, 2.0); if (j) { errorf(\"bad\"); abort(); } return v;");
    must_list(source, "ps_4_0", 0, "printf \"%f\\n%d %f\", v0.x, v1.x, l(2.000000)", "errorf \"bad\"\n abort", NULL);
    must_refuse(source, "ps_3_0", "printf");
    must_refuse(MAIN("printf(\"%f\", v); return v;"), "ps_5_0", "X3013");
}

TEST(model_5_1_has_spaces_and_indexes_resources) {
    static const char source[] =
        "Texture2D a[4] : register(t3, space2), all[] : register(t0, space5), plain; SamplerState s[2];"
        "struct S { float4 v; float w[2]; }; ConstantBuffer<S> many[3][2] : register(b2, space1); uint i;"
        "RWStructuredBuffer<S> u[2];" MAIN(
            "u[i].IncrementCounter(); return a[i].Sample(s[i], v.xy) + a[2].Load(1) + plain.Load(0) + many[1][1].w[j] +"
            "many[i][1].v + all[NonUniformResourceIndex(j)].Load(0);");
    must_list(source, "ps_5_1", HLSL_UNBOUNDED_ARRAYS, "CB1[2:7][3], dynamicIndexed, space=1",
              "S0[0:1], mode_default, space=0", "T0[0:0], space=0", "T1[3:6], space=2", "T2[0:*], space=5",
              "U0[1:2], 24, space=0", "T1[5].", "T1[r", "S0[r", "U0[r", "CB1[5][r", " + 3][0]", "{nonuniform}",
              "t3,space2 4", "unbounded", NULL);
    must_refuse(source, "ps_5_1", "X3596");
    must_refuse(
        "Texture2D a[4] : register(t0, space1), b : register(t3, space1);" MAIN("return a[j].Load(0) + b.Load(0);"),
        "ps_5_1", "overlapping");
    must_refuse("Texture2D a : register(t0, space1);" MAIN("return v;"), "ps_5_0", "need shader model 5.1");
    must_list("struct S { float4 v; }; ConstantBuffer<S> c : register(b3);" MAIN("return c.v;"), "ps_5_0", 0, "cb3[0]",
              NULL);
}

static const char lines[] = "float4 unused, tint;\r\n"
                            "float4 main(float4 t : TEXCOORD0) : SV_Target {\r\n"
                            "    float2 root = sqrt(t.xy), dead = unused.xy * t.x;\r\n"
                            "    int k = 7;\r\n"
                            "    return frac(root.xyxy) * k + tint; }";

TEST(each_instruction_has_its_line_and_the_code_is_the_same) {
    static const char *const profiles[] = {"ps_2_0", "ps_4_0"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        Arena arena = {0};
        DebugInfo info;
        size_t length;
        must_compile(lines, profiles[i], 0);
        RunResult plain = run(0);
        must_compile(lines, profiles[i], HLSL_DEBUG);
        RunResult debugged = run(0);
        assert_memory_equal(plain.outputs, debugged.outputs, 4 * sizeof *plain.outputs);
        assert_null(debug_info_read(code.characters, code.length, &arena, &info).message);

        size_t first = 0;
        while (first < info.instruction_count && !debug_info_position(&info, first)) first++;
        assert_int_equal(debug_info_position(&info, first)->line, 3);
        assert_int_equal(debug_info_position(&info, info.instruction_count - 2)->line, 5);
        assert_memory_equal(debug_info_line(&info, debug_info_position(&info, first), &length), "    float2 root", 15);
        assert_int_equal(length, 53);
        arena_free(&arena);
    }
    must_list(lines, "ps_4_0", HLSL_DEBUG, "#line 3 \"test.hlsl\"\nsqrt", "#line 5\nfrc", NULL);
}

TEST(without_optimisation_variables_have_their_registers) {
    DebugInfo info;
    DxbcShader shader;
    must_list(lines, "ps_4_0", HLSL_DEBUG | HLSL_SKIP_OPTIMIZATION, "[unused]", NULL);
    assert_null(dxbc_read(code.characters, code.length, &shader).message);
    assert_null(debug_info_read(code.characters, code.length, &shader.code.arena, &info).message);
    assert_int_equal(info.instruction_count, shader.code.instructions.count);

    uint32_t found = 0;
    for (const DebugValue *value = info.values; value < info.values + info.value_count; value++) {
        const DxbcInstruction *before = &shader.code.instructions.items[value->instruction - 1];
        assert_string_not_equal(value->name, "dead.x");
        found += !strcmp(value->name, "k") && value->register_type == DEBUG_CONSTANT && value->index == 7;
        found += !strcmp(value->name, "root.y") && before->opcode == DXBC_SQRT &&
                 *before->operands->index == value->index &&
                 dxbc_component(&before->operands[1], value->component) == 1;
    }
    assert_int_equal(found, 2);
    dxbc_free(&shader);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_interface_refers_to_a_known_object_in_any_model),
                                       cmocka_unit_test(misused_interfaces_are_refused),
                                       cmocka_unit_test(many_call_sites_take_the_long_form_of_a_table),
                                       cmocka_unit_test(interface_slots_follow_their_first_use),
                                       cmocka_unit_test(level_9_keeps_loops_in_model_4_and_compares),
                                       cmocka_unit_test(a_hull_shader_limits_its_factors_and_passes_points_through),
                                       cmocka_unit_test(a_switch_stays_a_switch),
                                       cmocka_unit_test(messages_are_kept_with_their_values),
                                       cmocka_unit_test(model_5_1_has_spaces_and_indexes_resources),
                                       cmocka_unit_test(each_instruction_has_its_line_and_the_code_is_the_same),
                                       cmocka_unit_test(without_optimisation_variables_have_their_registers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
