/* Lowers the Process*TessFactors intrinsics. They clamp and round the edge tessellation factors as the hull shader's
 * partitioning requires, and derive the inside factors from them. */
#include "hlsl/lower/math.h"

static D3D_TESSELLATOR_PARTITIONING partitioning_of(HlslLowering *l) {
    if (!l->shader.layout.partitioning)
        hlsl_fatal(l->c, l->unit->location, 4532, "only a hull shader has tessellation factors to process");
    return l->shader.layout.partitioning;
}

static Rvalue clamp_factors(HlslLowering *l, Rvalue factors) {
    D3D_TESSELLATOR_PARTITIONING partitioning = partitioning_of(l);
    Rvalue least = EACH(MAX, factors, REAL(partitioning == D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_EVEN ? 2 : 1));
    return EACH(MIN, least, REAL(partitioning == D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_ODD ? 63 : 64));
}

static Rvalue round_factors(HlslLowering *l, Rvalue factors) {
    enum { FRACTION = 0x7fffff };
    switch (partitioning_of(l)) {
    case D3D_TESSELLATOR_PARTITIONING_INTEGER: return EACH(CEIL, factors);
    case D3D_TESSELLATOR_PARTITIONING_POW2:
        /* Rounds up to a power of two: any bit that is set in the mantissa carries into the exponent. */
        return EACH(AND, EACH(IADD, factors, BITS(FRACTION)), BITS(~(uint32_t)FRACTION));
    default: return factors;
    }
}

static void assign_factors(HlslLowering *l, const Expression *target, Rvalue value) {
    const HlslType *type = hlsl_vector_type(l->c, BASE_FLOAT, value.count);
    if (value.count > 1 && target->type->components > value.count)
        hlsl_fatal(l->c, target->location, 3013, "this takes %u factors", value.count);
    lower_assign(l, target, value, type);
}

INTRINSIC_LOWERING(math_line_factors) {
    Rvalue raw_detail = args[0], raw_density = args[1];
    const Expression *rounded_detail = call->operands[2], *rounded_density = call->operands[3];
    assign_factors(l, rounded_detail, round_factors(l, clamp_factors(l, raw_detail)));
    assign_factors(l, rounded_density, round_factors(l, clamp_factors(l, raw_density)));
    return lower_new_rvalue(l, 0);
}

/* Returns for each axis the minimum, the maximum or (with IR_ADD) the mean of its edge factors. With two axes, the
 * edges belong to them alternately. */
static Rvalue reduce_edges(HlslLowering *l, IrOp op, Rvalue edges, uint32_t axes) {
    Rvalue result = lower_slice(edges, 0, axes);
    for (uint32_t i = axes; i < edges.count; i += axes)
        result = lower_each(l, op, (Rvalue[]){result, lower_slice(edges, i, axes)});
    return op == IR_ADD ? EACH(MUL, result, REAL((float)axes / (float)edges.count)) : result;
}

INTRINSIC_LOWERING(math_patch_factors) {
    Rvalue raw_edges = args[0], inside_scale = args[1];
    const Expression *rounded_edges = call->operands[2], *rounded_inside = call->operands[3],
                     *unrounded_inside = call->operands[4];
    IrOp op = call->intrinsic->detail;
    uint32_t axes = inside_scale.count;
    Rvalue edges = clamp_factors(l, raw_edges),
           inside = clamp_factors(l, EACH(MUL, reduce_edges(l, op, edges, axes), EACH(SAT, inside_scale)));

    /* With odd partitioning and an inside factor below 3, a patch has no inner ring of vertices to absorb a change in
     * its edges. There the inside factor follows the edge factors, without the scale. */
    if (partitioning_of(l) == D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_ODD) {
        Rvalue ring = REAL(3), unscaled = reduce_edges(l, op == IR_MAX ? op : IR_ADD, edges, axes);
        inside = EACH(SELECT, EACH(LT, inside, ring), EACH(MIN, unscaled, ring), inside);
        inside = EACH(MAX, inside, EACH(MIN, reduce_edges(l, IR_MAX, inside, 1), ring));
    }

    assign_factors(l, rounded_edges, round_factors(l, edges));
    assign_factors(l, rounded_inside, round_factors(l, inside));
    assign_factors(l, unrounded_inside, inside);
    return lower_new_rvalue(l, 0);
}
