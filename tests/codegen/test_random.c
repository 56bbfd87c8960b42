/* Random programs give the same values as they were written, once optimised, and after a round trip through the
 * bytecode of each profile, optimised or not. RANDOM_PROGRAMS sets how many are tried for each. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include "bytecode/shader.h"
#include "bytecode/dxbc/list/list.h"
#include "bytecode/sm1/sm1.h"
#include "random_program.h"

#include "support/shader_run.h"
#include <d3dcompiler.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORLDS = 4 };

static void report(const Shader *shader, const Text *bytecode, uint32_t seed, const char *fault) {
    Text text = {0};
    Sm1Shader tokens = {0};
    ir_print(&shader->program, &text);
    if (shader->profile->major >= 4)
        dxbc_list(bytecode->characters, bytecode->length, D3D_DISASM_INSTRUCTION_ONLY, &text);
    else if (status_is_ok(sm1_read((const void *)bytecode->characters, bytecode->length / 4, &tokens, &text)))
        sm1_list(&tokens, &text);
    fputs(text_string(&text), stderr);
    fail_msg("%s, seed %u: %s", shader->profile->name, seed, fault);
}

static bool is_a_limit(const ShaderError *error) {
    return error->code == ERROR_TOO_MANY_INSTRUCTIONS || error->code == ERROR_TOO_MANY_TEMPORARIES ||
           error->code == ERROR_TOO_MANY_CONSTANTS || error->code == ERROR_DEPENDENT_READS || error->code == ERROR_LOOP;
}

/* Gives the number of comparisons that it could make. */
static uint32_t check_program(const Profile *profile, uint32_t seed) {
    Shader shader;
    ShaderError error;
    Text bytecode = {0};
    RunResult expected[WORLDS], actual;

    random_shader(profile, seed, 1 + seed % (profile->major < 3 || profile->companion ? 6 : 16), &shader);
    assert_null(ir_validate(&shader.program).message);
    for (uint32_t i = 0; i < WORLDS; i++) run_shader(&shader, seed + i, &expected[i]);
    shader.flags = seed % 5 ? 0 : D3DCOMPILE_SKIP_OPTIMIZATION;

    bool compiled = shader_generate(&shader, &bytecode, &error);
    if (!compiled && !((profile->major < 4 || profile->companion) && is_a_limit(&error)))
        report(&shader, &bytecode, seed, error.message);
    const char *fault = NULL;
    uint32_t compared = 0;

    for (uint32_t i = 0; i < WORLDS && compiled && !fault; i++) {
        if (expected[i].is_wild) continue;

        /* Generating the companion rewrites the IR program, so the companion is run instead of the IR. */
        if (profile->companion)
            fault = run_companion(bytecode.characters, bytecode.length, seed + i, &actual);
        else
            run_shader(&shader, seed + i, &actual);

        if (!fault)
            fault = run_results_match(&expected[i], &actual, 0)
                        ? run_bytecode(bytecode.characters, bytecode.length, seed + i, &actual)
                        : "the optimised IR or the companion differs";
        if (!fault && !run_results_match(&expected[i], &actual, 0)) fault = "the bytecode differs";

        for (uint32_t j = 0; j < expected[i].output_count && fault; j++)
            print_message("%u: expected %g, got %g\n", j, (double)float_of_bits(expected[i].outputs[j].bits),
                          (double)float_of_bits(actual.outputs[j].bits));
        compared++;
    }

    if (fault) report(&shader, &bytecode, seed, fault);
    text_free(&bytecode);
    ir_free(&shader.program);
    return compared;
}

static void test_profile(void **state) {
    const char *wanted = getenv("RANDOM_PROGRAMS");
    uint32_t programs = wanted ? (uint32_t)strtoul(wanted, NULL, 10) : 60, compared = 0;
    for (uint32_t seed = 1; seed <= programs; seed++) compared += check_program(profile_find(*state), seed);
    assert_true(compared > programs * WORLDS / 2);
}

int main(void) {
#define PROFILE(name) {#name, test_profile, NULL, NULL, #name}
    const struct CMUnitTest tests[] = {
        PROFILE(vs_1_1),           PROFILE(vs_2_0),           PROFILE(vs_2_a),           PROFILE(vs_3_0),
        PROFILE(ps_2_0),           PROFILE(ps_2_a),           PROFILE(ps_2_b),           PROFILE(ps_3_0),
        PROFILE(vs_4_0),           PROFILE(ps_4_1),           PROFILE(vs_5_0),           PROFILE(ps_5_0),
        PROFILE(vs_4_0_level_9_1), PROFILE(vs_4_0_level_9_3), PROFILE(ps_4_0_level_9_1), PROFILE(ps_4_0_level_9_3)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
