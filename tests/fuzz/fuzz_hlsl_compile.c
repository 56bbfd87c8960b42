/* The whole compiler. The last byte picks the profile and the flags. What it accepts must be valid bytecode. */
#include "d3d10/effect/effect.h"
#include "bytecode/dxbc/dxbc.h"
#include "bytecode/effect/effect.h"
#include "bytecode/sm1/sm1.h"
#include "hlsl/hlsl.h"
#include <stdio.h>
#include <stdlib.h>

static void require(const char *problem) {
    if (!problem) return;
    fprintf(stderr, "the output is not valid: %s\n", problem);
    abort();
}

static void check_effect(const Text *code) {
    static jmp_buf escape;
    static Arena arena = {.escape = &escape};
    FxEffect effect;
    const char *problem = setjmp(escape) ? NULL : fx_read(code->characters, code->length, &arena, &effect);
    /* The reader has limits of its own. */
    if (problem && !strstr(problem, "too ")) require(problem);
    arena_free(&arena);
}

static void refuse_warning(IGNORED void *context, LogLevel level, const char *message) {
    if (level == LOG_WARNING && !strstr(message, "too ")) require(message);
}

static void check_effect4(const Text *code) {
    Effect *effect = memory_duplicate(&(Effect){.iface = {&effect_methods}, .references = 1}, sizeof *effect);
    log_listen(refuse_warning, NULL);
    effect_read(effect, code->characters, code->length);
    com_release(effect);
}

static void check_shader(const Text *code) {
    if (dxbc_is_container(code->characters, code->length)) {
        DxbcShader shader;
        require(dxbc_read(code->characters, code->length, &shader).message);
        require(dxbc_validate(&shader));
        dxbc_free(&shader);
        return;
    }
    Sm1Shader shader;
    Text error = {0};
    if (status_failed(sm1_read((const uint32_t *)code->characters, code->length / 4, &shader, &error)) ||
        !sm1_validate(&shader, &error))
        require(text_string(&error));
    sm1_free(&shader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const profiles[] = {"ps_2_0", "ps_3_0", "ps_4_0", "ps_5_0",           "vs_1_1", "vs_2_0",
                                           "vs_3_0", "vs_5_0", "gs_5_0", "hs_5_0",           "ds_5_0", "cs_5_0",
                                           "fx_2_0", "ps_5_1", "ps_2_a", "ps_4_0_level_9_1", "ps_1_1", "ps_1_4"};
    if (!size) return 0;
    uint8_t choice = data[size - 1];
    const char *profile = profiles[choice % COUNT_OF(profiles)];
    bool is_effect4 = *profile == 'f' && choice & 128;
    if (is_effect4) profile = choice & 32 ? "fx_5_0" : "fx_4_0";
    uint32_t flags = (choice & 16 ? HLSL_BACKWARDS_COMPATIBLE : 0) | (choice & 32 ? HLSL_SKIP_OPTIMIZATION : 0) |
                     (choice & 64 ? HLSL_ROW_MAJOR : 0) | (choice & 128 ? HLSL_DEBUG : 0);
    Text code = {0}, messages = {0};
    HlslSource source = {.text = data, .size = size - 1, .effect_flags = HLSL_EFFECT_SLOW_OPERATIONS};
    bool is_accepted = hlsl_compile(&source, "main", profile, flags, &code, &messages) == STATUS_OK;
    if (is_accepted && !is_effect4) (*profile == 'f' ? check_effect : check_shader)(&code);
    if (is_accepted && !strcmp(profile, "fx_4_0")) check_effect4(&code);
    if (!is_accepted && !strstr(text_string(&messages), "error X")) abort();
    text_free(&code);
    text_free(&messages);
    return 0;
}
