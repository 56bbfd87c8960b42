/* Tests the preprocessor, and source files with the encodings and line endings that editors produce. */
#include "compile.h"

static const char *const files[][2] = {{"once.h", "#pragma once\nonce"},
                                       {"self.h", "#include \"self.h\""},
                                       {"where.h", "\n__FILE__ __LINE__"},
                                       {"open.h", "#if 1"}};
static int open_count;

static bool open_file(void *context, bool system, const char *name, const void *parent, const void **data,
                      size_t *size) {
    (void)context, (void)system, (void)parent;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(files[i][0], name) != 0) continue;
        *size = strlen(*data = files[i][1]);
        return ++open_count;
    }
    return false;
}

static void close_file(void *context, const void *data) {
    (void)context, (void)data;
    open_count--;
}

static StatusCode preprocess(const char *text) {
    static const HlslMacro macros[] = {{"GIVEN", "1 + 2"}, {"EMPTY", NULL}, {"TWICE(x)", "x x"}, {0}};
    text_free(&code);
    text_free(&messages);
    HlslSource source = {.text = text,
                         .size = strlen(text),
                         .name = "a.hlsl",
                         .macros = macros,
                         .includer = {open_file, close_file, NULL}};
    StatusCode status = hlsl_preprocess(&source, &code, &messages);
    assert_int_equal(open_count, 0);
    return status;
}

/* Checks the preprocessed text, leaving out #line directives and counting each run of white space as one space. */
static void must_expand_to(const char *text, const char *expected) {
    char found[256] = "";
    size_t length = 0;
    if (preprocess(text) != STATUS_OK) fail_msg("%s", text_string(&messages));

    for (const char *at = text_string(&code); *at && length + 1 < sizeof found; at++) {
        if (!strncmp(at, "#line", 5)) at += strcspn(at, "\n");
        if (*at > ' ' || (length && found[length - 1] != ' ')) found[length++] = (char)MAX(*at, ' ');
    }
    found[length - (length > 0)] = '\0';
    assert_string_equal(found, expected);
}

static void must_fail(const char *text, const char *message) {
    if (preprocess(text) != STATUS_REFUSED || !strstr(text_string(&messages), message))
        fail_msg("%.200s\nshould get \"%s\", and got: %s", text, message, text_string(&messages));
}

TEST(macros_expand_as_in_fxc) {
    must_expand_to("GIVEN EMPTY TWICE(a)", "1 + 2 a a");
    must_expand_to("#define f(x) x + f(x)\n#define g f\n#define k 3\ng(k) f", "g(3) f");
    must_expand_to("#define a b\na\n#define b a + 1\na\n#undef b\na", "b a b");
    must_expand_to("#define call(m) m(1)\n#define f(x) call(g)\n#define g(x) x\ncall(f)", "1");
    must_expand_to("#define o a ## b\n#define f(x, y) x y\no f(o, {1, 2})", "a ## b ab {1, 2}");
    must_expand_to("#define b 1\n#define n::c 2\nn::b n::c ::b b", "n::b 2 ::b 1");
    must_expand_to("DIRECT3D D3DX D3DX_VERSION HLSL_VERSION", "0xa2f 0x2");
    must_expand_to(
        "#define cat(a, b) a ## b\n#define x 1\n#define wrap(a) cat(a, 2)\ncat(x, 2) wrap(x) cat(, y) cat(+, =) "
        "cat(., z)",
        "12 12 y += .z");
    must_expand_to("#define s(x) #x\ns(a  \"b\\n\"\n c)", "\"a \\\"b\\\\n\\\" c\"");
    must_expand_to("#define v(a, ...) a(__VA_ARGS__)\nv(f, 1, (2, 3)) v(g)", "f(1, (2, 3)) g()");
    must_expand_to("#define m -\n#define n() 5\n-m n() n\n() \\\n x", "- - 5 n () x");
    must_expand_to("#define a 1\n#undef a\na /* # */ // b \\\nc", "a");
}

TEST(conditions_choose_groups) {
    must_expand_to("#if GIVEN * 2 == 5 && !defined(NO) && defined EMPTY\na\n#else\nb\n#endif", "a");
    must_expand_to(
        "#if 0\n#if ' (\n#bad\n#endif\n#elif -1 < 0 || -1 != 0xffffffff\nb\n#elif 1 || 1 / 0\nc\n#elif 1 / 0\n#endif",
        "c");
    must_expand_to("#ifndef GIVEN\na\n#elif (1 ? 0x10 : 0) >> 4 == 'b' - 'a'\nb\n#endif", "b");
    must_fail("#if 1 / 0\n#endif", "division by zero");
    must_fail("#if 1\n#else\n#else\n#endif", "a.hlsl(3,2): error X1513");
    must_fail("#include \"open.h\"\n#endif", "open.h(1,2): error X1502");
    must_fail("#error stop  here", "#error: stop here");
}

TEST(a_preprocess_call_outlives_errors) {
    static const char text[] = "#define f(a) a\n#endif\nf(1, 2)\n#if 0\nx\n#else\ny\n#else\nz /*";
    HlslSource source = {.text = text, .size = strlen(text), .name = "a", .outlives_errors = true};
    text_free(&code);
    text_free(&messages);
    assert_int_equal(hlsl_preprocess(&source, &code, &messages), STATUS_OK);
    assert_string_equal(code.characters, "#line 3 \"a\"\nf\n\n\n\ny\n\nz\n");
    assert_non_null(strstr(messages.characters, "error X1516"));
}

TEST(includes_keep_their_locations) {
    must_expand_to("#define H <once.h>\n#include H\n#include \"once.h\"\n#include \"where.h\"", "once \"where.h\" 2");
    must_expand_to("#line 50 \"b\\\\c\"\n\n__LINE__ __FILE__\n#pragma  pack_matrix(row_major)",
                   "51 \"b\\\\c\" #pragma pack_matrix(row_major)");
    assert_int_equal(preprocess("a\n#include \"where.h\"\n  b"), STATUS_OK);
    assert_string_equal(code.characters,
                        "#line 1 \"a.hlsl\"\na\n#line 2 \"where.h\"\n\"where.h\" 2\n#line 3 \"a.hlsl\"\n  b\n");
    must_fail("#include \"none.h\"", "failed to open source file: 'none.h'");
}

TEST(runaways_meet_limits) {
    must_fail("#include \"self.h\"", "does 'self.h' include itself?");
    must_fail(repeated("", "#define m@ m# m#\n", 40, "m40"), "tokens");
    must_fail(repeated("#define f(x) x\n", "f(", 1000, "1"), "end of file in macro");
    must_fail("#define f(x) x##a\n#define ba f(b)\nf(b)", "tokens");
    must_fail(repeated("#if ", "(", 1000, "1"), "nested more than");
}

TEST(saved_forms_compile_alike) {
    static const char *const forms[] = {
        "\xef\xbb\xbf#define K \\\r\n 2\r\nfloat4 main(float4 t : TEXCOORD0) : COLOR {\r\n return t * K; // "
        "x\r\n}\r\n\x1a",
        "#define K \\\r 2\rfloat4 main(float4 t : TEXCOORD0) : COLOR { // old Mac\r return t * K; }",
        "#define K 2 // Shift-JIS \x95\x5c\nfloat4 main(float4 t : TEXCOORD0) : COLOR { /* GBK \xd6\xd0 */ "
        "return\xc2\xa0t * K; }"};
    must_compile("#define K 2\nfloat4 main(float4 t : TEXCOORD0) : COLOR { return t * K; }", "ps_2_0", 0);
    Text clean = code;
    code = (Text){0};

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        must_compile(forms[i], "ps_2_0", 0);
        assert_int_equal(code.length, clean.length);
        assert_memory_equal(code.characters, clean.characters, clean.length);
    }
    text_free(&clean);

    must_refuse("\xff\xfe"
                "f",
                "ps_2_0", "UTF-16");
    must_refuse("float x \xef\xbc\x9b", "ps_2_0", "test.hlsl(1,9): error X3000: illegal character");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(macros_expand_as_in_fxc),           cmocka_unit_test(conditions_choose_groups),
        cmocka_unit_test(includes_keep_their_locations),     cmocka_unit_test(runaways_meet_limits),
        cmocka_unit_test(a_preprocess_call_outlives_errors), cmocka_unit_test(saved_forms_compile_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
