/* Machine code gives the kernels' bits, comes only for hot programs, and is given back. JIT_PROGRAMS in the environment
 * sets how many random programs are tried. */
#include "base/settings.h"
#include "kernels/executor.h"
#include "kernels/jit/jit.h"
#include "random_program.h"
#include <stdio.h>
#include <stdlib.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ELEMENT_WORDS = 6, ELEMENTS = 5, SPARE_WORDS = 4 };

typedef struct {
    uint32_t shared[PROGRAM_SHARED_WORDS + SPARE_WORDS], row[PROGRAM_LANES + MAX_LANES];
    uint32_t constants[PROGRAM_CONSTANT_WORDS + SPARE_WORDS], buffer[ELEMENTS * ELEMENT_WORDS + SPARE_WORDS];
    bool is_buffer_bound;
} Memory;

static void use_setting(const char *value) {
    if (value) setenv("RHW_JIT", value, 1);
    if (!value) unsetenv("RHW_JIT");
    settings_reload();
}

static void make_program(uint32_t seed, KernelProgram *program, Memory *memory) {
    program_seed(seed);
    *memory = (Memory){.is_buffer_bound = seed % 8};
    for (uint32_t i = 0; i < PROGRAM_SHARED_WORDS; i++) memory->shared[i] = program_random_word();
    for (uint32_t i = 0; i < PROGRAM_LANES; i++) memory->row[i] = program_random_word();
    for (uint32_t i = 0; i < PROGRAM_CONSTANT_WORDS; i++) memory->constants[i] = program_random_word();
    for (uint32_t i = 0; i < COUNT_OF(memory->buffer); i++) memory->buffer[i] = program_random_word();

    IrProgram source;
    program_build(&source);
    assert_null(program_compile(program, &source, kernels_choose()->variant_lists).message);
    ir_free(&source);
}

static void run(const KernelProgram *program, Memory *memory) {
    static Executor executor;
    const IrBuffer buffers[MAX_CONSTANT_BUFFERS] = {{memory->constants, PROGRAM_CONSTANT_WORDS}};
    TextureUnit unit = {0};
    if (memory->is_buffer_bound)
        unit = (TextureUnit){
            .texels = (const uint8_t *)memory->buffer, .element_count = ELEMENTS, .stride = 4 * ELEMENT_WORDS};
    Scratch scratch = {.rows[ROW_PRIMITIVE_ID] = memory->row};
    scratch_set_buffer(&scratch, SCRATCH_SHARED, memory->shared, PROGRAM_SHARED_WORDS, 4);
    uint32_t *uniforms = memory_zeroed(program->uniform_count, sizeof *uniforms);
    program_find_uniforms(program, buffers, uniforms);

    executor.registers = memory_zeroed_aligned((size_t)program->register_count * REGISTER_STRIDE);
    static LookupTally tallies[LOOKUP_TALLIES];
    executor.lookup_tallies = tallies;
    executor.scratch = &scratch;
    uint32_t mode = cpu_enter_float_mode();
    kernels_choose()->run_lanes(&executor, &(BoundProgram){program, uniforms, buffers, &unit}, PROGRAM_LANES);
    cpu_restore_float_mode(mode);
    memory_free_aligned(executor.registers);
    memory_free(uniforms);
}

static void random_programs_give_the_same_bits_in_both_tiers(void **state) {
    (void)state;
    const char *wanted = getenv("JIT_PROGRAMS");
    for (uint32_t seed = 0; seed < (wanted ? strtoul(wanted, NULL, 10) : 1000); seed++) {
        KernelProgram program;
        Memory by_kernels, by_code;
        make_program(seed, &program, &by_kernels);
        by_code = by_kernels;
        use_setting("0");
        run(&program, &by_kernels);
        assert_int_equal(jit_bytes_in_use(), 0);

        *program.tier = (ProgramTier){0};
        use_setting("1");
        Memory watched = by_code;
        run(&program, &watched);
        assert_true(jit_bytes_in_use() > 0);
        run(&program, &by_code);
        for (uint32_t i = 0; i < PROGRAM_SHARED_WORDS; i++)
            if (by_code.shared[i] != by_kernels.shared[i])
                fail_msg("program %u, word %u: %08x, not %08x", seed, i, by_code.shared[i], by_kernels.shared[i]);
        program_free(&program);
    }
    assert_int_equal(jit_bytes_in_use(), 0);
}

static void only_a_hot_program_gets_code_which_is_never_writable(void **state) {
    (void)state;
    KernelProgram program;
    Memory memory;
    use_setting(NULL);
    make_program(1, &program, &memory);
    uint32_t runs = 0;
    for (; !jit_bytes_in_use() && runs < 5000; runs++) run(&program, &memory);
    assert_in_range(runs, 50, 4999);

    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    for (char line[1024]; fgets(line, sizeof line, maps);) assert_null(strstr(line, " rwx"));
    fclose(maps);
    program_free(&program);
}

static void the_kernels_go_on_when_memory_runs_out(void **state) {
    (void)state;
    KernelProgram program;
    Memory first, expected;
    make_program(2, &program, &first);
    use_setting("0");
    expected = first;
    run(&program, &expected);

    use_setting("1");
    for (size_t nth = 1; !jit_bytes_in_use(); nth++) {
        jit_free(program.tier);
        *program.tier = (ProgramTier){0};
        memory_fail_nth(nth);
        uint32_t mode = cpu_enter_float_mode();
        jit_start_batch(&program);
        cpu_restore_float_mode(mode);
        memory_fail_nth(0);

        Memory memory = first;
        run(&program, &memory);
        assert_memory_equal(memory.shared, expected.shared, sizeof memory.shared);
    }
    program_free(&program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_give_the_same_bits_in_both_tiers),
        cmocka_unit_test(only_a_hot_program_gets_code_which_is_never_writable),
        cmocka_unit_test(the_kernels_go_on_when_memory_runs_out),
    };
    int failures = 0;
    for (Isa isa = ISA_AVX2; isa <= ISA_AVX512; isa++) {
        if (!cpu_supports(isa)) continue;
        setenv("RHW_ISA", cpu_isa_name(isa), 1);
        settings_reload();
        failures += _cmocka_run_group_tests(cpu_isa_name(isa), tests, COUNT_OF(tests), NULL, NULL);
    }
    return failures;
}
