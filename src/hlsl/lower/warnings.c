/* The warnings that depend on the values of operands, and not only on their types. Under /WX a warning that fxc would
 * not give breaks a build. So where fxc's analysis of ranges might prove a value safe, these stay silent. */
#include "hlsl/lower/lower.h"
#include <math.h>

/* Tells whether a value comes from outside the shader, so that nothing can be known of its sign. */
static bool is_from_outside(const HlslLowering *l, IrValue value) {
    IrOp op = ir_at(&l->builder.program, value)->op;
    return op == IR_INPUT || op == IR_UNIFORM || op == IR_UNIFORM_AT || op == IR_VERTEX_INPUT;
}

void lower_warn_of_division(HlslLowering *l, const Expression *division, Rvalue dividend, Rvalue divisor) {
    uint32_t bits;
    BaseType base = division->type->base;
    if (!l->profile || l->needs_retry) return;
    if (base == BASE_INT && l->has_integers && is_from_outside(l, *dividend.at) && is_from_outside(l, *divisor.at))
        hlsl_warning(l->c, division->location, 3556, "integer %s may be much slower, try using uints if possible",
                     division->op == '/' ? "divides" : "modulus");
    if (base == BASE_FLOAT && division->op == '/' && !l->breakable && !l->builder.depth &&
        lower_is_constant(l, *divisor.at, &bits) && !bits && is_from_outside(l, *dividend.at))
        hlsl_warning(l->c, division->location, 4008, "floating point division by zero");
}

void lower_warn_of_power(HlslLowering *l, Rvalue base, Rvalue exponent) {
    uint32_t bits;
    bool is_whole = lower_is_constant(l, *exponent.at, &bits) && float_of_bits(bits) == truncf(float_of_bits(bits));
    if (l->profile && !l->needs_retry && !is_whole && is_from_outside(l, *base.at))
        hlsl_warning(
            l->c, l->unit->location, 3571,
            "pow(f, e) will not work for negative f, use abs(f) or conditionally handle negative values if you "
            "expect them");
}
