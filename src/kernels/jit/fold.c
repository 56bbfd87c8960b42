/* Folds the primitives whose arguments are all constants, which formulas leave when an operand is a constant. */
#include "ir/arithmetic.h"
#include "kernels/jit/code.h"

#define UNARY(name, function, meaning) \
    case JIT_##name: return function(v_uint(x))[0];
#define BINARY(name, function, meaning) \
    case JIT_##name: return function(v_uint(x), v_uint(y))[0];
#define TERNARY(name, function, meaning) \
    case JIT_##name: return function(v_uint(x), v_uint(y), v_uint(z))[0];

uint32_t jit_fold(JitOp op, uint32_t x, uint32_t y, uint32_t z) {
    switch (op) {
        PRIMITIVES(UNARY, BINARY, TERNARY)
    default: return x;
    }
}
