/* What the builder and the passes make of small programs, as text. */
#include "ir/builder.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static IrBuilder builder;

static int begin(void **state) {
    (void)state;
    ir_begin(&builder, IR_PIXEL);
    return 0;
}

/* Values' numbers are left out: they depend on how many constants came before. */
static void assert_becomes(const char *wanted) {
    IrProgram program;
    Text text = {0}, plain = {0};
    assert_null(ir_finish(&builder, &program).message);
    assert_true(ir_optimize(&program));
    assert_null(ir_validate(&program).message);
    ir_print(&program, &text);
    for (const char *next = text_string(&text); *next; next += *next == '%' ? 1 + strspn(next + 1, "0123456789") : 1)
        text_add_bytes(&plain, next, 1);

    assert_string_equal(text_string(&plain), wanted);
    text_free(&text);
    text_free(&plain);
    ir_free(&program);
}

static void repeated_work_is_shared_and_identities_go(void **state) {
    IrValue a = ir_input(&builder, 1, 0), b = ir_input(&builder, 2, 0), three = ir_float(&builder, 3);
    (void)state;
    assert_int_equal(IR(&builder, ADD, a, b), IR(&builder, ADD, b, a));
    IrValue one = IR(&builder, SUB, IR(&builder, ADD, three, ir_float(&builder, 1)), three);
    ir_output(&builder, 0, 0, IR(&builder, MAD, a, one, IR(&builder, NEG, b)));
    assert_becomes("% = INPUT[1]\n% = INPUT[2]\n% = SUB % %\nOUTPUT %\n");
}

static void known_ranges_drop_saturates_and_the_zero_rule(void **state) {
    IrValue any = ir_input(&builder, 1, 0), unit = IR(&builder, SAT, any);
    (void)state;
    builder.flags = IR_ZERO_WINS;
    ir_output(&builder, 0, 0,
              IR(&builder, MUL, IR(&builder, SAT, IR(&builder, MUL, unit, ir_float(&builder, 0.5f))), any));
    assert_becomes("% = INPUT[1]\n% = SAT %\n% = MUL % 0.5\n% = MUL.zero % %\nOUTPUT %\n");
}

static void a_loop_keeps_only_the_variables_that_matter(void **state) {
    IrVariable sum = ir_variables(&builder, 3), step = sum + 1, unused = sum + 2;
    (void)state;
    ir_store(&builder, step, ir_float(&builder, 2));
    ir_loop(&builder);
    ir_store(&builder, unused, IR(&builder, ADD, ir_load(&builder, unused), ir_float(&builder, 1)));
    ir_store(&builder, sum, IR(&builder, ADD, ir_load(&builder, sum), ir_load(&builder, step)));
    IR(&builder, BREAK, IR(&builder, GE, ir_load(&builder, sum), ir_float(&builder, 9)));
    ir_end_loop(&builder);
    ir_output(&builder, 0, 0, ir_load(&builder, sum));
    assert_becomes(
        "LOOP\n  % = LOAD\n  % = ADD % 2\n  STORE %\n  % = GE % 9\n  BREAK %\nEND_LOOP\n% = LOAD\nOUTPUT %\n");
}

static void a_branch_that_is_never_taken_leaves_its_inputs_behind(void **state) {
    (void)state;
    ir_if(&builder, ir_bits(&builder, 0));
    IrValue input = ir_input(&builder, 1, 0);
    IR(&builder, DISCARD, input);
    ir_end_if(&builder);
    ir_output(&builder, 0, 0, input);
    assert_becomes("% = INPUT[1]\nOUTPUT %\n");
}

static void a_value_may_not_leave_its_bracket(void **state) {
    IrProgram program;
    (void)state;
    ir_if(&builder, ir_input(&builder, 1, 0));
    IrValue inner = IR(&builder, RCP, ir_input(&builder, 2, 0));
    ir_end_if(&builder);
    ir_output(&builder, 0, 0, inner);
    assert_null(ir_finish(&builder, &program).message);
    assert_string_equal(ir_validate(&program).message, "a value is used after its bracket has closed");
    ir_free(&program);
}

static void deep_nesting_is_refused(void **state) {
    IrProgram program;
    (void)state;
    for (int i = 0; i <= IR_MAX_NESTING; i++) ir_loop(&builder);
    assert_string_equal(ir_finish(&builder, &program).message, "ifs and loops are nested too deeply");
}

/* Adds a loop that counts from 0 to `limit`. From its third iteration on, it keeps the greatest of the uniforms that
 * the counter indexes in `sum`. */
static void scan_rows(IrVariable sum, IrValue limit) {
    IrVariable counter = ir_variables(&builder, 1);
    ir_loop(&builder);

    IrValue iteration = ir_load(&builder, counter);
    ir_if(&builder, IR(&builder, IGE, iteration, limit));
    IR(&builder, BREAK, ir_bits(&builder, UINT32_MAX));
    ir_end_if(&builder);
    ir_store(&builder, counter, IR(&builder, IADD, iteration, ir_bits(&builder, 1)));
    IR(&builder, CONTINUE, IR(&builder, ILT, iteration, ir_bits(&builder, 2)));
    ir_store(&builder, sum, IR(&builder, MAX, ir_load(&builder, sum), ir_uniform_at(&builder, 0, 0, iteration)));
    ir_end_loop(&builder);
}

static void only_short_loops_of_constant_count_unroll(void **state) {
    (void)state;
    for (uint32_t round = 0; round < 3; round++) {
        IrProgram program;
        IrVariable sum = ir_variables(&builder, 1);
        scan_rows(sum, round == 2 ? ir_input(&builder, 0, 0) : ir_bits(&builder, round ? 1000 : 3));
        scan_rows(sum, ir_bits(&builder, 5));
        ir_output(&builder, 0, 0, ir_load(&builder, sum));
        assert_null(ir_finish(&builder, &program).message);
        assert_true(ir_unroll_loops(&program));
        assert_null(ir_validate(&program).message);
        uint32_t loops = 0, rows = 0;
        for (const IrInstruction *next = program.code.items; next < program.code.items + program.code.count; next++) {
            loops += next->op == IR_LOOP;
            if (next->op == IR_UNIFORM) rows |= 1u << next->imm.uniform.word / 4;
        }

        assert_int_equal(loops, round > 0);
        assert_int_equal(rows, 1 << 2 | 1 << 3 | 1 << 4);
        ir_free(&program);
        ir_begin(&builder, IR_PIXEL);
    }
    ir_abandon(&builder);
}

static uint32_t count_loops_left_by_unrolling(void) {
    IrProgram program;
    assert_null(ir_finish(&builder, &program).message);
    assert_true(ir_unroll_loops(&program));
    assert_null(ir_validate(&program).message);

    uint32_t loops = 0;
    for (IrValue value = 1; value < program.code.count; value++) loops += ir_at(&program, value)->op == IR_LOOP;
    ir_free(&program);
    return loops;
}

/* Direct3D 9 shaders rely on this pass alone, and may have many loops of up to 255 iterations. */
static void many_loops_unroll_until_the_program_is_long(void **state) {
    static const struct {
        uint32_t loops, iterations, left;
    } cases[] = {{20, 4, 0}, {1, 255, 0}, {1, 256, 1}, {200, 255, 200}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ir_begin(&builder, IR_PIXEL);
        IrVariable sum = ir_variables(&builder, 1);
        for (uint32_t loop = 0; loop < cases[i].loops; loop++) scan_rows(sum, ir_bits(&builder, cases[i].iterations));
        ir_output(&builder, 0, 0, ir_load(&builder, sum));
        assert_int_equal(count_loops_left_by_unrolling(), cases[i].left);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_loops_unroll_until_the_program_is_long),
        cmocka_unit_test_setup(only_short_loops_of_constant_count_unroll, begin),
        cmocka_unit_test_setup(repeated_work_is_shared_and_identities_go, begin),
        cmocka_unit_test_setup(known_ranges_drop_saturates_and_the_zero_rule, begin),
        cmocka_unit_test_setup(a_loop_keeps_only_the_variables_that_matter, begin),
        cmocka_unit_test_setup(a_branch_that_is_never_taken_leaves_its_inputs_behind, begin),
        cmocka_unit_test_setup(a_value_may_not_leave_its_bracket, begin),
        cmocka_unit_test_setup(deep_nesting_is_refused, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
