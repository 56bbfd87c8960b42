/* Shader models 1 to 3 between text, instructions and tokens, and what each step refuses. */
#include "bytecode/sm1/sm1.h"
#include <setjmp.h>
#include <cmocka.h>

static Text tokens_of(const char *source) {
    Sm1Shader shader;
    Text error = {0}, bytes = {0};
    if (status_failed(sm1_assemble(source, strlen(source), "test", &shader, &error)))
        fail_msg("%s", text_string(&error));
    sm1_write(&shader, NULL, 0, &bytes);
    sm1_free(&shader);
    return bytes;
}

static void assert_tokens(const char *source, const uint32_t *expected, size_t size) {
    Text bytes = tokens_of(source);
    assert_int_equal(bytes.length, size);
    assert_memory_equal(bytes.characters, expected, size);
    text_free(&bytes);
}
#define ASSERT_TOKENS(source, ...) \
    assert_tokens(source, (uint32_t[]){__VA_ARGS__, 0xffff}, sizeof((uint32_t[]){__VA_ARGS__, 0}))

static void assert_reason(bool succeeded, Text *error, const char *reason) {
    if (succeeded || !strstr(text_string(error), reason))
        fail_msg("expected '%s', got '%s'", reason, text_string(error));
    text_free(error);
}

static void tokens_follow_the_documented_layout(void **state) {
    (void)state;
    ASSERT_TOKENS("vs_1_1 mul oD1.xz, -v3.wzy, c[a0.x + 7]", 0xfffe0101, 5, 0xd0050001, 0x915b0003, 0xa0e42007);
    ASSERT_TOKENS("vs_2_0 mov r1, c4[a0.z]", 0xfffe0200, 0x03000001, 0x800f0001, 0xa0e42004, 0xb0aa0000);
    ASSERT_TOKENS("vs_2_sw mov r0, c4100", 0xfffe02ff, 0x02000001, 0x800f0000, 0xc0e40804);
    ASSERT_TOKENS("vs_3_0 dcl_tangent3 o5.xy", 0xfffe0300, 0x0200001f, 0x80030006, 0xe0030005);
    ASSERT_TOKENS("ps_1_2 +sub_d2_sat r1.a, 1-t2, v1_bx2", 0xffff0102, 0x40000003, 0x8f180001, 0xb6e40002, 0x94e40001);
    ASSERT_TOKENS("ps_3_0 (!p0.y) texldb_pp r2, v1, s9", 0xffff0300, 0x14020042, 0x802f0002, 0xbd551000, 0x90e40001,
                  0xa0e40809);
    ASSERT_TOKENS("ps_2_x def c1, 1e2, -.5f, 3., -1.#INF", 0xffff0201, 0x05000051, 0xa00f0001, 0x42c80000, 0xbf000000,
                  0x40400000, 0xff800000);
}

static void spelling_does_not_matter(void **state) {
    (void)state;
    static const char *const spellings[] = {
        "\xef\xbb\xbfVS.2.0\r\n\r\nMOV R0.RG, C3.GR\r\n",
        "// \x93\xfa\x96\x7b\rvs_2_0 ; ' \"\r/* a\n b */ mov r0.xy, c[1 + 2].yxxx",
        "#line 7 \"a.vsh\"\nvs . 2 . 0\n#pragma once\nmov r0 . xy , c1 [ 2 ] . yx",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        ASSERT_TOKENS(spellings[i], 0xfffe0200, 0x02000001, 0x80030000, 0xa0010003);
}

static void listings_survive_the_round_trip(void **state) {
    (void)state;
    static const char *const listings[] = {
        "    vs_3_0\n    def c9, 0.100000001, -2, 1.#QNAN, 1e+010\n    defi i1, 4, -3, 1, 0\n    defb b2, true\n"
        "    dcl_position v0\n    dcl_texcoord2 o1.xy\n    dcl_cube s1\n    loop aL, i1\n      if_ge r0.x, "
        "-c0_abs[aL].y\n"
        "        breakp !p0.z\n      else\n        (p0) mov_sat o1[aL].y, v0.xyxy\n      endif\n    endloop\n"
        "    callnz l4, !b2\n    ret\n    label l4\n    ret\n\n// approximately 19 instruction slots used\n",
        "    ps_1_4\n    texld r0, t1_dw.xyww\n    phase\n    mad_x4_sat r0.xyz, 1-r0, -v0_bias, c1_x2\n  + mov r0.w, "
        "r0.z\n"
        "\n// approximately 2 instruction slots used (1 texture, 1 arithmetic)\n",
        ("    ps_3_0\n    dcl vPos.xy\n    dcl vFace\n    dcl_color1_pp_centroid v0\n    texkill v0\n"
         "\n// approximately 1 instruction slot used\n"),
    };

    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        Text bytes = tokens_of(listings[i]), text = {0};
        Sm1Shader shader;
        assert_true(status_is_ok(sm1_read((const uint32_t *)bytes.characters, bytes.length / 4, &shader, &text)));
        assert_int_equal(shader.token_count, bytes.length / 4);
        assert_true(sm1_validate(&shader, &text));
        sm1_list(&shader, &text);
        assert_string_equal(text_string(&text), listings[i]);
        sm1_free(&shader);
        text_free(&bytes);
        text_free(&text);
    }
}

static void the_assembler_names_the_place_and_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "test(1): error X2000: expected a shader version"},
        {"vs_4_0", "expected a shader version"},
        {"ps_2_0\n\nlit r0, r1", "test(3): error X2000: ps_2_0 has no instruction 'lit'"},
        {"ps_2_0\n#line 40 \"b.psh\"\nnop\nmov r0, c32\nnop",
         "b.psh(41): error X2000: the profile has no such register"},
        {"ps_2_0\n#define A", "test(2): error X2000: the text has not been preprocessed"},
        {"vs_2_0 mov r0, t0", "vs_2_0 has no register 't'"},
        {"vs_2_0 mov r0.yx, c0", "in order"},
        {"vs_2_0 mov r0, c0.xq", "invalid components 'xq'"},
        {"vs_2_0 mov r0, c0, c1", "too many operands"},
        {"vs_2_0 add r0, c0", "expected ','"},
        {"vs_2_0 mov r0, c0_bx2", "no such source modifier"},
        {"vs_2_0 mov_x2 r0, c0", "scale is not allowed"},
        {"vs_2_0 mov r0, c[4294967297]", "no such register"},
        {"vs_2_0 mov r0, c[a0.x + aL]", "cannot be an address"},
        {"vs_2_0 defi i0, 1.5, 0, 0, 0", "whole number"},
        {"vs_1_1 mov r0, c[a0.y]", "only a0.x"},
        {"vs_1_1 dcl_color16 v0", "invalid instruction modifier '_color16'"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sm1Shader shader;
        Text error = {0};
        assert_reason(status_is_ok(sm1_assemble(cases[i][0], strlen(cases[i][0]), "test", &shader, &error)), &error,
                      cases[i][1]);
        sm1_free(&shader);
    }
}

static void assert_invalid(const char *source, const char *reason) {
    Sm1Shader shader;
    Text error = {0};
    assert_true(status_is_ok(sm1_assemble(source, strlen(source), "test", &shader, &error)));
    assert_reason(sm1_validate(&shader, &error), &error, reason);
    sm1_free(&shader);
}

static void validation_names_the_instruction_and_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"vs_2_0 mov r0, v1", "mov r0, v1: a register is used but not declared"},
        {"ps_2_0 texld r0, r0, s0", "not declared"},
        {"ps_2_0 texld r0, r0, r1", "wrong type of register"},
        {"ps_3_0 dcl_position v0", "is in vPos"},
        {"vs_2_0 mov c0, r0", "cannot be written"},
        {"vs_2_0 mov r0, oPos", "cannot be read"},
        {"vs_2_0 add a0.x, r0, r0", "a0 is written by mova"},
        {"ps_2_0 m4x4 r0, r1, c29", "reaches past"},
        {"ps_1_1 tex r0", "must be a t register"},
        {"vs_2_0 if b0", "not properly nested"},
        {"vs_2_0 endif", "not properly nested"},
        {"vs_2_0 if b0 else else endif", "not properly nested"},
        {"vs_2_0 rep i0 endloop", "not properly nested"},
        {"vs_3_0 if b0 break endif", "outside any loop"},
        {"vs_2_0 if b0 ret endif", "ret must end a function"},
        {"vs_2_0 call l0 ret label l0 call l0 ret", "a label that comes after it"},
        {"vs_2_0 ret label l0 nop", "must end with ret"},
        {"vs_2_0 ret label l0 ret label l0 ret", "defined twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) assert_invalid(cases[i][0], cases[i][1]);
}

static void growth_through_calls_and_nesting_is_limited(void **state) {
    (void)state;
    Text doubling = {0}, deep = {0};
    text_add(&doubling, "vs_3_0 ");
    for (int label = 0; label < 40; label++)
        text_print(&doubling, "call l%d call l%d ret label l%d ", label, label, label);

    text_add(&doubling, "ret");
    assert_invalid(text_string(&doubling), "too long");
    text_add(&deep, "vs_3_0 ");
    for (int i = 0; i < 2 * (SM1_MAX_NESTING + 1); i++) text_add(&deep, i <= SM1_MAX_NESTING ? "if b0 " : "endif ");
    assert_invalid(text_string(&deep), "nested too deeply");
    text_free(&doubling);
    text_free(&deep);
}

static void the_reader_refuses_broken_tokens(void **state) {
    (void)state;
    static const struct {
        uint32_t tokens[5], count;
        const char *reason;
    } cases[] = {
        {{0x43425844}, 1, "not a shader"},
        {{0xfffe0400, 0xffff}, 2, "not a shader"},
        {{0xfffe0200}, 1, "token 1: the end token is missing"},
        {{0xfffe0200, 0x7ffffffe, 0xffff}, 3, "the end token is missing"},
        {{0xfffe0200, 0x70, 0xffff}, 3, "no such instruction"},
        {{0xfffe0101, 1, 0x800f0000, 0xffff}, 4, "an operand is missing"},
        {{0xfffe0200, 0x03000001, 0x800f0000, 0xa0e40000, 0xffff}, 5, "length does not match"},
        {{0xfffe0200, 0x02000001, 0x80000000, 0xa0e40000, 0xffff}, 5, "mask is empty"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sm1Shader shader;
        Text error = {0};
        assert_reason(status_is_ok(sm1_read(cases[i].tokens, cases[i].count, &shader, &error)), &error,
                      cases[i].reason);
        sm1_free(&shader);
    }
}

static void comments_are_found_by_their_tag(void **state) {
    (void)state;
    /* The def holds what looks like a comment. */
    static const uint32_t tokens[] = {0xffff0101, 0x0001fffe, 7,          0x51, 0xa00f0000, 0x0002fffe, 9,
                                      1,          0,          0x0003fffe, 9,    5,          6,          0xffff};
    size_t size = 0;

    assert_ptr_equal(sm1_find_comment(tokens, COUNT_OF(tokens), 9, &size), &tokens[11]);
    assert_int_equal(size, 8);
    assert_null(sm1_find_comment(tokens, COUNT_OF(tokens), 8, &size));
    assert_null(sm1_find_comment(tokens, 12, 9, &size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_follow_the_documented_layout),
        cmocka_unit_test(spelling_does_not_matter),
        cmocka_unit_test(listings_survive_the_round_trip),
        cmocka_unit_test(the_assembler_names_the_place_and_the_cause),
        cmocka_unit_test(validation_names_the_instruction_and_the_cause),
        cmocka_unit_test(growth_through_calls_and_nesting_is_limited),
        cmocka_unit_test(the_reader_refuses_broken_tokens),
        cmocka_unit_test(comments_are_found_by_their_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
