/* The helpers that compile.h declares. */
#include "compile.h"
#include "d3dcompiler/d3dcompiler.h"
#include <stdio.h>

Text code, messages;

StatusCode compile(const char *source, const char *profile, uint32_t flags) {
    text_free(&code);
    text_free(&messages);
    HlslSource whole = {.text = source, .size = strlen(source), .name = "test.hlsl"};
    return hlsl_compile(&whole, "main", profile, flags, &code, &messages);
}

void must_compile(const char *source, const char *profile, uint32_t flags) {
    if (compile(source, profile, flags) == STATUS_OK) return;
    fprintf(stderr, "%.8000s\n", source);
    fail_msg("%s refused it: %s", profile, text_string(&messages));
}

void must_refuse(const char *source, const char *profile, const char *message) {
    if (compile(source, profile, 0) != STATUS_REFUSED || code.length || !strstr(text_string(&messages), message))
        fail_msg("%.300s\nshould get \"%s\", and got: %s", source, message, text_string(&messages));
}

void must_list(const char *source, const char *profile, uint32_t flags, ...) {
    static Text listing;
    must_compile(source, profile, flags);

    text_free(&listing);
    assert_null(bytecode_list(code.characters, code.length, 0, &listing));
    /* Each run of spaces is cut to one, so that the tests do not depend on the listing's columns. */
    char *end = listing.characters;
    for (const char *at = listing.characters; *at; at++)
        if (*at != ' ' || at[1] != ' ') *end++ = *at;
    *end = '\0';

    va_list parts;
    va_start(parts, flags);
    for (const char *part; (part = va_arg(parts, const char *));) {
        if (strstr(listing.characters, part)) continue;
        fputs(listing.characters, stderr);
        fail_msg("the listing lacks \"%s\"", part);
    }
    va_end(parts);
}

RunResult run(uint32_t seed) {
    RunResult result;
    const char *problem = run_bytecode(code.characters, code.length, seed, &result);
    if (problem) fail_msg("the bytecode is not valid: %s", problem);
    return result;
}

const char *repeated(const char *before, const char *middle, uint32_t count, const char *after) {
    static Text text;
    Text next = {0};
    text_add(&next, before);

    for (uint32_t i = 0; i < count; i++) {
        for (const char *at = middle; *at; at++) {
            if (*at == '@' || (*at == '#' && at[1] != 'd'))
                text_print(&next, "%u", i + (*at == '@'));
            else
                text_add_bytes(&next, at, 1);
        }
    }

    text_add(&next, after);
    text_free(&text);
    text = next;
    return text.characters;
}
