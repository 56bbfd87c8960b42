/* Shader models 1 to 3 between text, instructions and tokens, and what each step refuses. */
#include "bytecode/sm1/sm1.h"
#include "base/system/file.h"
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

/* An empty `reason` means that the shader must be valid. */
static void assert_verdict(const char *source, Sm1Rules rules, const char *reason) {
    Sm1Shader shader;
    Text error = {0};
    if (status_failed(sm1_assemble(source, strlen(source), "test", &shader, &error)))
        fail_msg("%s", text_string(&error));
    Sm1Fault fault = sm1_find_fault(&shader, rules);
    if (fault.reason) sm1_describe_fault(&shader, fault, &error);
    if (!*reason != !fault.reason || !strstr(text_string(&error), reason))
        fail_msg("%.200s: expected '%s', got '%s'", source, reason, text_string(&error));
    text_free(&error);
    sm1_free(&shader);
}

static void validation_follows_direct3d_9(void **state) {
    (void)state;
    Text file = {0};
    assert_true(file_read(RHW_SOURCE_DIR "/tests/bytecode/validation.txt", 1 << 20, &file));
    uint32_t count = 0;
    for (char *line = strtok(file.characters, "\r\n"); line; line = strtok(NULL, "\r\n")) {
        char *bar = strchr(line, '|');
        if (*line == '#') continue;
        if (bar) *bar = '\0';
        assert_verdict(line, SM1_STANDARD_RULES, bar ? bar + 2 : "");
        count++;
    }
    assert_true(count > 100);
    text_free(&file);
}

static void length_and_nesting_are_limited(void **state) {
    (void)state;
    static const struct {
        const char *head, *opening, *closing;
        int most;
        const char *reason;
    } cases[] = {
        {"ps_1_1 ", "mov r0, c0 ", "", 8, "eight arithmetic"},
        {"ps_2_0 mov oC0, c0 mov r1, c0 ", "lrp r0, r1, r1, r1 ", "", 31, "too few instruction slots"},
        {"vs_1_1 mov oPos, c0 ", "exp r0, c0.x ", "", 12, "too few instruction slots"},
        {"ps_2_0 dcl t0 dcl_2d s0 mov oC0, c0 ", "texld r0, t0, s0 ", "", 4, "depend on each other"},
        {"vs_2_0 ", "if b0 else endif ", "", 8, "static flow control"},
        {"vs_2_0 ", "rep i0 ", "endrep ", 1, "nested too deeply"},
        {"ps_3_0 ", "rep i0 ", "endrep ", 4, "nested too deeply"},
        {"vs_3_0 ", "if b0 ", "endif ", 24, "nested too deeply"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        Text source = {0};
        int count = cases[i / 2].most + (int)i % 2;
        text_add(&source, cases[i / 2].head);
        for (int j = 0; j < 2 * count; j++) text_add(&source, j < count ? cases[i / 2].opening : cases[i / 2].closing);
        assert_verdict(text_string(&source), SM1_STANDARD_RULES, i % 2 ? cases[i / 2].reason : "");
        text_free(&source);
    }

    Text calls = {0};
    text_add(&calls, "vs_3_0 ");
    for (int label = 0; label < 4; label++) {
        for (int i = 0; i < 20; i++) text_print(&calls, "call l%d ", label);
        text_print(&calls, "ret label l%d ", label);
    }
    text_add(&calls, "ret");
    assert_verdict(text_string(&calls), SM1_STANDARD_RULES, "too long");
    text_free(&calls);
}

static void each_set_of_rules_has_its_own_limits(void **state) {
    (void)state;
    assert_verdict("ps_2_x mov r0, c0.yxzw", SM1_PS_2_B_RULES, "no such swizzle");
    assert_verdict("ps_2_0 mov r0, c0 texkill r0 texkill r0 texkill r0 texkill r0 mov oC0, r0", SM1_DEVICE_RULES, "");
    assert_verdict("ps_1_1 add r0, r1, 1-c0", SM1_DIRECT3D_8_RULES, "");
    assert_verdict("vs_1_1 m4x4 r0, r0, c0 add oPos.xy, c0, c1", SM1_DIRECT3D_8_RULES, "");
    assert_verdict("vs_1_1 mov c0, r0", SM1_DIRECT3D_8_RULES, "cannot be written");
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
        cmocka_unit_test(validation_follows_direct3d_9),
        cmocka_unit_test(length_and_nesting_are_limited),
        cmocka_unit_test(each_set_of_rules_has_its_own_limits),
        cmocka_unit_test(the_reader_refuses_broken_tokens),
        cmocka_unit_test(comments_are_found_by_their_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
