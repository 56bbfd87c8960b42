/* The warnings, and one error, that depend on the values of operands and not only on their types. Under /WX a warning
 * that fxc would not give breaks a build. So where fxc's analysis of ranges might prove a value safe, these stay
 * silent. */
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

static bool is_part_of_uniform(const Expression *part) {
    while (part->kind == EXPRESSION_SWIZZLE || part->kind == EXPRESSION_MEMBER || part->kind == EXPRESSION_INDEX)
        part = expression_whole(part);
    return part->kind == EXPRESSION_VARIABLE && part->variable->storage_class == STORAGE_UNIFORM &&
           !part->variable->is_assigned;
}

void lower_check_unsigned(HlslLowering *l, const Expression *expression, Rvalue value) {
    BaseType base = expression->type->base;
    if (!l->profile || l->has_integers || l->needs_retry || l->c->source->is_for_d3dx ||
        (base != BASE_INT && !is_floating(base)))
        return;

    /* Inside a branch or a loop, a negative constant may stand in code that never runs. */
    uint32_t bits;
    bool is_negative =
        !l->breakable && !l->builder.depth && lower_is_constant(l, *value.at, &bits) && float_of_bits(bits) <= -1;
    if (is_negative || is_part_of_uniform(expression))
        hlsl_fatal(l->c, expression->location, 3548,
                   "in %s uints can only be used with known-positive values, use int if possible", l->profile->name);
}
