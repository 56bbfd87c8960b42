/* The IR's own functions against libm in doubles, and at their special values. */
#include "base/system/cpu.h"
#include "ir/ir.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint32_t evaluate_bits(IrOp op, unsigned flags, float a, float b) {
    uint32_t mode = cpu_enter_float_mode();
    uint32_t result = ir_evaluate(op, flags, (uint32_t[]){bits_of_float(a), bits_of_float(b)});
    cpu_restore_float_mode(mode);
    return result;
}

static float evaluate(IrOp op, float a) { return float_of_bits(evaluate_bits(op, 0, a, 0)); }

static void functions_are_as_precise_as_direct3d_asks(void **state) {
    (void)state;
    for (int i = -20000; i <= 20000; i++) {
        float x = (float)i / 173, positive = evaluate(IR_EXP2, x);
        assert_true(fabs(positive / exp2((double)x) - 1) < 0x1p-21);
        assert_true(fabs(evaluate(IR_LOG2, positive) - log2((double)positive)) < 0x1p-21 * fmax(1, fabs((double)x)));
        assert_true(fabs(evaluate(IR_SIN, x) - sin((double)x)) < 1e-6);
        assert_true(fabs(evaluate(IR_COS, x) - cos((double)x)) < 1e-6);
    }
}

static void powers_of_two_are_exact(void **state) {
    (void)state;
    for (int i = -126; i <= 127; i++) {
        assert_true(evaluate(IR_EXP2, (float)i) == ldexpf(1, i));
        assert_true(evaluate(IR_LOG2, ldexpf(1, i)) == (float)i);
    }
}

static void special_values_follow_the_specification(void **state) {
    static const struct {
        IrOp op;
        float a, b, result;
    } cases[] = {
        {IR_EXP2, -INFINITY, 0, 0}, {IR_EXP2, 128, 0, INFINITY}, {IR_EXP2, NAN, 0, NAN},
        {IR_LOG2, 0, 0, -INFINITY}, {IR_LOG2, -1, 0, NAN},       {IR_LOG2, INFINITY, 0, INFINITY},
        {IR_RSQ, 0, 0, INFINITY},   {IR_SAT, NAN, 0, 0},         {IR_MIN, NAN, 3, 3},
        {IR_MIN, 3, NAN, 3},        {IR_MAX, 3, NAN, 3},         {IR_MUL, 0, INFINITY, NAN},
        {IR_SIN, INFINITY, 0, NAN}, {IR_COS, 0, 0, 1},           {IR_ROUND, 2.5f, 0, 2},
        {IR_ROUND, -3.5f, 0, -4},   {IR_FLOOR, -0.25f, 0, -1},   {IR_FRACT, -1e-9f, 0, 0x1.fffffep-1f},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        float result = float_of_bits(evaluate_bits(cases[i].op, 0, cases[i].a, cases[i].b));
        if (isnan(cases[i].result) ? !isnan(result) : result != cases[i].result)
            fail_msg("%s %g %g is %g", ir_ops[cases[i].op].name, cases[i].a, cases[i].b, result);
    }

    assert_int_equal(evaluate_bits(IR_MUL, IR_ZERO_WINS, 0, INFINITY), 0);
    assert_int_equal(evaluate_bits(IR_FTOI, 0, 3e9f, 0), INT32_MAX);
    assert_int_equal(evaluate_bits(IR_FTOI, 0, NAN, 0), 0);
    assert_int_equal(evaluate_bits(IR_FTOU, 0, 3e9f, 0), 3000000000u);
    assert_int_equal(evaluate_bits(IR_FTOU, 0, -2, 0), 0);
}

static void check_integers(uint32_t a, uint32_t b) {
    const uint32_t both[] = {a, b};
    uint32_t reversed = 0;
    for (uint32_t bit = 0; bit < 32; bit++) reversed |= (a >> bit & 1) << (31 - bit);
    assert_int_equal(ir_evaluate(IR_UDIV, 0, both), b ? a / b : UINT32_MAX);
    assert_int_equal(ir_evaluate(IR_UMOD, 0, both), b ? a % b : UINT32_MAX);
    assert_int_equal(ir_evaluate(IR_UMULHI, 0, both), (uint64_t)a * b >> 32);
    assert_int_equal(ir_evaluate(IR_IMULHI, 0, both), (uint64_t)((int64_t)(int32_t)a * (int32_t)b) >> 32);
    assert_int_equal(ir_evaluate(IR_COUNTBITS, 0, both), __builtin_popcount(a));
    assert_int_equal(ir_evaluate(IR_REVERSEBITS, 0, both), reversed);
    assert_int_equal(ir_evaluate(IR_LEADINGZEROS, 0, both), a ? (uint32_t)__builtin_clz(a) : UINT32_MAX);
    assert_int_equal(ir_evaluate(IR_TRAILINGZEROS, 0, both), a ? (uint32_t)__builtin_ctz(a) : UINT32_MAX);
}

/* These go through floats, so the numbers stand around powers of two and around whole quotients. */
static void integer_operations_are_exact(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 99; i++) {
        uint32_t a = (uint32_t)(1ull << i / 3) + i % 3 - 1;
        for (uint32_t j = 0; j < 99; j++) {
            uint32_t b = (uint32_t)(1ull << j / 3) + j % 3 - 1, odd = b * 2654435761u >> j / 3 % 32 | 1;
            check_integers(a, b);
            check_integers(a / odd * odd - j % 2, odd);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_operations_are_exact),
        cmocka_unit_test(functions_are_as_precise_as_direct3d_asks),
        cmocka_unit_test(powers_of_two_are_exact),
        cmocka_unit_test(special_values_follow_the_specification),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
