/* Compiles effects of Direct3D 10 and 11, and reads their words back in the order of bytecode/effect4/format.h. */
#include "compile.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/effect4/format.h"
#include "bytecode/effect4/list/list.h"

#define SHADERS \
    "float4 vs(uniform float k) : SV_Position { return k; } float4 ps() : SV_Target { return 1; }" \
    "struct V { float4 at : SV_Position; };" \
    "[maxvertexcount(1)] void gs(point V v[1], inout PointStream<V> s) { s.Append(v[0]); }"
#define NONE FX4_NO_INDEX

static Fx4Header header;
static const uint32_t *data, *next;

static void read_effect(const char *source, const char *profile, uint32_t effect_flags) {
    code.length = messages.length = 0;
    HlslSource input = {.text = source, .size = strlen(source), .effect_flags = effect_flags};
    if (hlsl_compile(&input, NULL, profile, 0, &code, &messages)) fail_msg("%s", text_string(&messages));

    const char *bytes = code.characters;
    size_t header_size = sizeof header;
    if (strcmp(profile, "fx_5_0") != 0) {
        DxbcContainer container;
        assert_null(dxbc_read_container(bytes, code.length, &container));
        bytes = (const char *)dxbc_find_chunk(&container, DXBC_TAG('F', 'X', '1', '0'))->bytes;
        header_size = offsetof(Fx4Header, groups);
    }
    memcpy(&header, bytes, header_size);
    data = (const uint32_t *)(bytes + header_size);
    next = data + header.data_size / 4;
}

static const uint32_t *at(uint32_t offset) { return data + offset / 4; }
static const char *string_at(uint32_t offset) { return (const char *)at(offset); }

#define WORDS(...) ((const uint32_t[]){__VA_ARGS__})
#define ASSERT_WORDS(words, ...) assert_memory_equal(words, WORDS(__VA_ARGS__), sizeof WORDS(__VA_ARGS__))
#define EXPECT(...) (ASSERT_WORDS(next, __VA_ARGS__), next += COUNT_OF(WORDS(__VA_ARGS__)))
#define EXPECT_NAME(name) assert_string_equal(string_at(*next++), name)
/* Checks a variable's name, and its type from the class on. */
#define EXPECT_VARIABLE(name, ...) (EXPECT_NAME(name), ASSERT_WORDS(at(*next++) + 1, __VA_ARGS__))
#define EXPECT_END() assert_ptr_equal(next, code.characters + code.length)

/* Checks an assignment, and returns its value's words. */
static const uint32_t *expect_state(const char *name, uint32_t index, Fx4Source source) {
    assert_string_equal(fx4_states[*next++].name, name);
    EXPECT(index, source);
    return at(*next++);
}

static void assert_is_code(uint32_t offset) { assert_true(dxbc_is_container(at(offset) + 1, *at(offset))); }

TEST(variables_lie_where_the_shaders_have_them) {
    read_effect("float a; float2x3 m : WORLD < string label = \"turn\"; > = {1, 2, 3, 4, 5, 6}; static float hidden;"
                "tbuffer T : register(t5) { bool on[2] : packoffset(c1) = {7, 0}; } cbuffer Empty {}",
                "fx_4_0", 0);
    ASSERT_WORDS(&header, FX_4_0, 2, 3, 0, 0, 0, 0, 0);
    EXPECT_NAME("$Globals");
    EXPECT(64, 0, 2, NONE, 0);
    EXPECT_VARIABLE("a", FX4_NUMERIC, 0, 4, 16, 4, 0x909);
    EXPECT(0, 0, 0, 0, 0);

    EXPECT_VARIABLE("m", FX4_NUMERIC, 0, 40, 48, 24, 0x5a0b);
    EXPECT_NAME("WORLD");
    EXPECT(16);
    ASSERT_WORDS(at(*next++), bits_of_float(1), bits_of_float(2), bits_of_float(3));
    EXPECT(0, 1);
    EXPECT_VARIABLE("label", FX4_OBJECT, 0, 0, 0, 0, 1);
    EXPECT_NAME("turn");

    EXPECT_NAME("T");
    EXPECT(48, FX4_TEXTURE_BUFFER, 1, 5, 0);
    EXPECT_VARIABLE("on", FX4_NUMERIC, 2, 20, 16, 8, 0x921);
    EXPECT(0, 16);
    ASSERT_WORDS(at(*next++), 1, 0);
    EXPECT(FX4_EXPLICIT_OFFSET, 0);
    EXPECT_END();
}

TEST(a_later_assignment_wins_and_a_blend_equation_sets_all_targets) {
    static const char source[] = "BlendState b { BlendEnable[2] = 0; SrcBlend = src_alpha; BlendEnable[2] = TRUE; };";
    for (uint32_t targets = 1; targets <= 8; targets += 7) {
        read_effect(source, targets == 1 ? "fx_4_0" : "fx_4_1", 0);
        assert_int_equal(header.blend_states, 1);
        EXPECT_VARIABLE("b", FX4_OBJECT, 0, 0, 0, 0, 2);
        EXPECT(0, NONE, targets + 1);
        for (uint32_t i = 0; i < targets; i++) ASSERT_WORDS(expect_state("SrcBlend", i, FX4_CONSTANT), 1, FX4_INT, 5);
        ASSERT_WORDS(expect_state("BlendEnable", 2, FX4_CONSTANT), 1, FX4_INT, 1);
    }
}

TEST(a_pass_takes_constants_variables_elements_expressions_and_shaders) {
    read_effect(SHADERS "shared cbuffer C { uint n; float4 tint; } shared VertexShader list[3]; shared BlendState b;"
                        "technique Old { pass {} } technique11 New { pass {} } technique10 T { pass P {"
                        "  SetVertexShader(list[n]); SetPixelShader(NULL); SetBlendState(b, tint, n + 1);"
                        "  SetGeometryShader(ConstructGSWithSO(CompileShader(vs_4_0, vs(2)), \"SV_Position.xy\")); }"
                        "  pass { VertexShader = list[2]; } }",
                "fx_4_0", HLSL_EFFECT_CHILD);
    ASSERT_WORDS(&header, FX_4_0, 0, 0, 0, 1, 2, 2, 1);
    ASSERT_WORDS(&header.shaders, 1, 1);
    next += 5 + 2 * 6 + 2 * 4; /* What lies in the pool has no values or annotations here. */

    EXPECT_NAME("T");
    EXPECT(2, 0);
    EXPECT_NAME("P");
    EXPECT(6, 0);
    assert_string_equal(string_at(expect_state("VertexShader", 0, FX4_VARIABLE_INDEX)[1]), "n");
    ASSERT_WORDS(expect_state("PixelShader", 0, FX4_CONSTANT), 1, FX4_INT, 0);
    assert_string_equal((const char *)expect_state("AB_BlendFactor", 0, FX4_VARIABLE), "tint");

    /* The expression adds literal 0 to variable 0, and moves the sum to result 0. */
    const uint32_t *expression = expect_state("AB_SampleMask", 0, FX4_EXPRESSION);
    DxbcContainer parts;
    assert_null(dxbc_read_container(expression + 1, *expression, &parts));
    ASSERT_WORDS(parts.chunks[1].bytes, 4, 1);
    ASSERT_WORDS(parts.chunks[2].bytes, 2, 0x21600001, 2, 0, 2, 0, 0, 1, 0, 0, 7, 0, 0x10000001, 1, 0, 7, 0, 0, 4, 0);

    assert_string_equal((const char *)expect_state("BlendState", 0, FX4_VARIABLE), "b");
    const uint32_t *shader = expect_state("GeometryShader", 0, FX4_INLINE_SHADER);
    assert_is_code(shader[0]);
    assert_string_equal(string_at(shader[1]), "SV_Position.xy");
    EXPECT(0, 1, 0);
    assert_int_equal(expect_state("VertexShader", 0, FX4_CONSTANT_INDEX)[1], 2);
    EXPECT_END();
}

TEST(fx_5_0_has_groups_and_binds_interfaces) {
    read_effect("interface I { float f(); }; class A : I { float x; float f() { return x; } }; A a[2];"
                "float4 ps(I light) : SV_Target { return light.f(); }"
                "technique10 Loose {} fxgroup G { technique11 T { pass {"
                "  SetPixelShader(BindInterfaces(CompileShader(ps_5_0, ps()), a[1])); } } }",
                "fx_5_0", 0);
    ASSERT_WORDS(&header.groups, 2, 0, 0, 0, 2);
    next += 6 + 7; /* $Globals and its variable. */
    EXPECT_NAME("G");
    EXPECT(1, 0);
    EXPECT_NAME("T");
    EXPECT(1, 0, 0, 1, 0);
    const uint32_t *shader = expect_state("PixelShader", 0, FX4_INLINE_SHADER_5);
    assert_is_code(shader[0]);
    assert_int_equal(shader[7], 1);
    assert_string_equal(string_at(at(shader[8])[0]), "a");
    assert_int_equal(at(shader[8])[1], 1);
    EXPECT(0, 1, 0);
    EXPECT_NAME("Loose");
    EXPECT(0, 0);
    EXPECT_END();
}

static const char listed[] = SHADERS
    "interface I { float f(); }; class K : I { float k; float f() { return k; } }; K ks[2]; I any = ks[1];"
    "tbuffer T : register(t2) < int2 v = {1, -2}; > { float2 a : A < string s = \"x\"; > = {0.5, 2}; uint n; }"
    "SamplerState s < bool b = true; > { AddressU = Clamp; BorderColor = float4(1, 2, 3, 4); }; BlendState b[2];"
    "GeometryShader g[2] = {NULL, ConstructGSWithSO(CompileShader(gs_4_0, gs()), \"SV_Position.x\")};"
    "float4 bound(I i) : SV_Target { return i.f(); }"
    "fxgroup G { technique11 U { pass { SetBlendState(b[n], a.y * 2, 0xffffffff);"
    "                                   SetPixelShader(BindInterfaces(CompileShader(ps_5_0, bound()), ks[1])); } } }";

TEST(the_listing_has_the_form_of_the_source) {
    must_list(listed, "fx_5_0", 0, "// FX Version: fx_5_0\n",
              "tbuffer T : register(t2)\n<\n int2 v = { 1, -2 };\n>\n{\n",
              " float2 a : A\n <\n String s = \"x\";\n > = { 0.5, 2 }; // Offset: 0, size: 8\n",
              "SamplerState s\n<\n bool b = true;\n>\n{\n AddressU = uint(CLAMP /* 3 */);\n",
              " BorderColor = float4(1, 2, 3, 4);\n};\n", "g[2] = \n{\n NULL,\n asm {\n", " gs_4_0\n",
              "/* Stream out decl: \"SV_Position.x\" */\n};\n", "I any = ks[1];\n", "fxgroup G\n{\n",
              " technique11 U\n", " AB_SampleMask = uint(0xffffffff);\n BlendState = b[n];\n",
              " AB_BlendFactor = eval(", "/* Interface parameter 0 bound to: ks[1] */;\n", NULL);
    must_list(SHADERS "technique10 T { pass P { SetVertexShader(CompileShader(vs_4_0, vs(2))); } }", "fx_4_1", 0,
              "// FX Version: fx_4_1\n", "technique10 T\n{\n pass P\n {\n VertexShader = asm {\n", NULL);
}

TEST(a_damaged_effect_is_listed_or_refused) {
    must_compile(listed, "fx_5_0", 0);
    uint32_t *words = (uint32_t *)code.characters, refusals = 0;
    Text listing = {0};
    for (size_t i = 1; i < code.length / 4; i++) {
        listing.length = 0;
        assert_non_null(fx4_list(words, 4 * i, 0, &listing));
        words[i] = ~words[i];
        refusals += fx4_list(words, code.length, 0, &listing) != NULL;
        words[i] = ~words[i];
    }
    assert_in_range(refusals, 100, code.length / 4);
    text_free(&listing);
}

TEST(what_fxc_refuses_is_refused) {
#define PASS(states) SHADERS "float x; RasterizerState r; PixelShader list[2]; technique10 T { pass { " states " } }"
    static const char *const cases[][2] = {
        {PASS("CullMode = NONE;"), "belongs in another kind of block"},
        {PASS("ZEnable = true;"), "use /Gec"},
        {PASS("Nonsense = 1;"), "unrecognized state"},
        {PASS("SetHullShader(NULL);"), "needs fx_5_0"},
        {PASS("SetPixelShader(CompileShader(ps_4_1, ps()));"), "cannot hold a ps_4_1"},
        {PASS("SetPixelShader(CompileShader(vs_4_0, vs(1)));"), "cannot be used here"},
        {PASS("SetPixelShader(list[2]);"), "out of bounds"},
        {PASS("SetPixelShader(list);"), "of its own type"},
        {PASS("SetDepthStencilState(r, 0);"), "of its own type"},
        {PASS("SetBlendState(NULL, 0, 0);"), "four numbers"},
        {PASS("SetBlendState(NULL);"), "parameter count mismatch"},
        {"BlendState b { BlendEnable = true; };", "takes an index below 8"},
        {"BlendState b { SrcBlend[0] = ONE; };", "is not indexed"},
        {"RasterizerState r { CullMode[0] = NONE; };", "is not indexed"},
        {"float x; SamplerState s { MaxLOD = x; };", "/Gdp"},
        {"shared float x;", "share the buffer"},
        {"cbuffer C { Texture2D t; }", "hold only numbers"},
        {"RWBuffer<float> b;", "cannot hold the type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) must_refuse(cases[i][0], "fx_4_0", cases[i][1]);
    must_compile(PASS("ZEnable = true;"), "fx_4_0", HLSL_BACKWARDS_COMPATIBLE);
    read_effect("float x; SamplerState s { MaxLOD = x; };", "fx_4_0", HLSL_EFFECT_SLOW_OPERATIONS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_lie_where_the_shaders_have_them),
        cmocka_unit_test(a_later_assignment_wins_and_a_blend_equation_sets_all_targets),
        cmocka_unit_test(a_pass_takes_constants_variables_elements_expressions_and_shaders),
        cmocka_unit_test(fx_5_0_has_groups_and_binds_interfaces),
        cmocka_unit_test(the_listing_has_the_form_of_the_source),
        cmocka_unit_test(a_damaged_effect_is_listed_or_refused),
        cmocka_unit_test(what_fxc_refuses_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
