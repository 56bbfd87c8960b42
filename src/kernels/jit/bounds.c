/* Finds a bound for each value, with which formulas leave out cases that cannot occur.
 *
 * A bound is the largest that a value's bits can be, as an unsigned integer. Floats that are not negative have the
 * order of their bits, so it serves for those too. A vector without an active lane may hold anything, so no test that
 * guards memory may rest on a bound. */
#include "ir/stage.h"
#include "kernels/jit/trace.h"
#include "kernels/scratch.h"

uint32_t jit_bound_of(Word word) {
    if (!word.code) return word.value;
    const JitValueInfo *info = jit_value(word.code, word.value);
    return info->is_variable && !info->keeps_bound ? UINT32_MAX : ~info->headroom;
}

void jit_set_bound(Word word, uint32_t bound) {
    if (word.code) jit_value(word.code, word.value)->headroom = ~MIN(bound, jit_bound_of(word));
}

static uint32_t if_it_fits(uint64_t bound) { return (uint32_t)MIN(bound, UINT32_MAX); }

uint32_t jit_bound_of_primitive(JitOp op, Word x, Word y, Word z) {
    const uint32_t a = jit_bound_of(x), b = jit_bound_of(y), larger = MAX(a, b);
    switch (op) {
    case JIT_AND:
    case JIT_UMIN: return MIN(a, b);
    case JIT_UMAX: return larger;
    case JIT_OR:
    case JIT_XOR: return UINT32_MAX >> __builtin_clz(larger | 1);
    case JIT_USHR: return y.code ? a : a >> b;
    case JIT_SHL: return b < 32 ? if_it_fits((uint64_t)a << b) : UINT32_MAX;
    case JIT_IADD: return if_it_fits((uint64_t)a + b);
    case JIT_IMUL: return if_it_fits((uint64_t)a * b);
    case JIT_TRIPLE_BYTE: return 3u * UINT8_MAX << y.value / 2 * 16;
    case JIT_SELECT: return MAX(b, jit_bound_of(z));
    case JIT_TO_FLOAT: return a <= INT32_MAX ? jit_fold(op, a, 0, 0) : UINT32_MAX;
    case JIT_TRUNCATE: return a < bits_of_float(0x1p31f) ? jit_fold(op, a, 0, 0) : UINT32_MAX;
    case JIT_FLOOR:
    case JIT_SQRT: return a <= INFINITY_BITS ? jit_fold(op, a, 0, 0) : UINT32_MAX;
    case JIT_ADD:
    case JIT_MUL: return larger < INFINITY_BITS ? jit_fold(op, a, b, 0) : UINT32_MAX;
    case JIT_MIN: return larger <= INFINITY_BITS ? MIN(a, b) : UINT32_MAX;
    /* A NaN, a negative number or -0 in x gives y. */
    case JIT_MAX: return b <= INFINITY_BITS ? MIN(larger, INFINITY_BITS) : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

uint32_t jit_bound_of_kernel(const KernelStep *step) {
    if (step->op == IR_SYSTEM && step->imm.ir.system.value == IR_PIXEL_POSITION) return bits_of_float(1 << 16);
    if (step->op != IR_ROW) return UINT32_MAX;
    const uint32_t row = step->imm.renderer.row;
    if (row >= ROW_THREAD && row < ROW_THREAD + 3) return IR_MAX_GROUP_THREADS - 1;
    return row >= ROW_GROUP && row < ROW_GROUP + 3 ? UINT16_MAX : UINT32_MAX;
}
