/* The Process*TessFactors intrinsics, which round factors as the shader's partitioning asks, and derive the inner ones.
 */
#include "hlsl/lower/math.h"

static D3D_TESSELLATOR_PARTITIONING partitioning_of(Lowering *l) {
    if (!l->shader.layout.partitioning)
        hlsl_error(l->c, l->unit->place, 4532, "only a hull shader has tessellation factors to process");
    return l->shader.layout.partitioning;
}

static Value clamped(Lowering *l, Value factors) {
    D3D_TESSELLATOR_PARTITIONING partitioning = partitioning_of(l);
    Value least = EACH(MAX, factors, REAL(partitioning == D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_EVEN ? 2 : 1));
    return EACH(MIN, least, REAL(partitioning == D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_ODD ? 63 : 64));
}

static Value rounded(Lowering *l, Value factors) {
    enum { FRACTION = 0x7fffff };
    switch (partitioning_of(l)) {
    case D3D_TESSELLATOR_PARTITIONING_INTEGER: return EACH(CEIL, factors);
    case D3D_TESSELLATOR_PARTITIONING_POW2:
        return EACH(AND, EACH(IADD, factors, BITS(FRACTION)), BITS(~(uint32_t)FRACTION));
    default: return factors;
    }
}

static void hand_back(Lowering *l, const Expression *target, Value value) {
    const Type *type = hlsl_vector(l->c, BASE_FLOAT, value.count);
    if (value.count > 1 && target->type->components > value.count)
        hlsl_error(l->c, target->place, 3013, "this takes %u factors", value.count);
    lower_assign(l, target, value, type);
}

LOWERS(math_line_factors) {
    for (uint32_t i = 0; i < 2; i++) hand_back(l, call->operands[2 + i], rounded(l, clamped(l, x[i])));
    return lower_new(l, 0);
}

/* For each axis, the least, the greatest or (with ADD) the mean of its edges. With two axes, the edges alternate. */
static Value reduced(Lowering *l, IrOp op, Value edges, uint32_t axes) {
    Value result = lower_part(edges, 0, axes);
    for (uint32_t i = axes; i < edges.count; i += axes)
        result = lower_each(l, op, (Value[]){result, lower_part(edges, i, axes)});
    return op == IR_ADD ? EACH(MUL, result, REAL((float)axes / (float)edges.count)) : result;
}

LOWERS(math_patch_factors) {
    IrOp op = call->intrinsic->detail;
    uint32_t axes = x[1].count;
    Value edges = clamped(l, x[0]), inside = clamped(l, EACH(MUL, reduced(l, op, edges, axes), EACH(SAT, x[1])));
    /* Below 3, an odd patch has no inner ring to hide a change of its edges, so there the inside follows them. */
    if (partitioning_of(l) == D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_ODD) {
        Value ring = REAL(3), unscaled = reduced(l, op == IR_MAX ? op : IR_ADD, edges, axes);
        inside = EACH(SELECT, EACH(LT, inside, ring), EACH(MIN, unscaled, ring), inside);
        inside = EACH(MAX, inside, EACH(MIN, reduced(l, IR_MAX, inside, 1), ring));
    }
    hand_back(l, call->operands[2], rounded(l, edges));
    hand_back(l, call->operands[3], rounded(l, inside));
    hand_back(l, call->operands[4], inside);
    return lower_new(l, 0);
}
