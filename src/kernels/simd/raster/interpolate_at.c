/* The kernels that only Direct3D 11's pixel programs need: barycentrics away from the pixel's centre, for centroid and
 * sample interpolation and EvaluateAttribute, and SV_PrimitiveID. */
#include "kernels/simd/raster/pixel.h"

KERNEL(barycentrics_at) {
    const VFloat *across = floats_at(executor, step->wide->operands[OPERAND_A]);
    const VFloat *down = floats_at(executor, step->wide->operands[OPERAND_B]);
    TupleResults results = results_of(step, executor);
    FOR_EACH_BIT (vector, executor->vectors) {
        VFloat x, y;
        find_pixels(executor, vector, false, &x, &y);
        x += across[vector];
        y += down[vector];
        set_barycentrics(&results, executor->draw->setup, vector,
                         find_equations(executor, executor->tile->primitives, vector, false), x, y);
    }
    return step + 1;
}

/* Computes SV_PrimitiveID from a primitive's tag, which holds its piece and its index there. A triangle in wireframe or
 * point fill mode takes three tags, and a piece of several instances repeats its primitives. */
KERNEL(primitive_number) {
    const RecordedDraw *draw = executor->draw;
    uint32_t tags_each =
        (draw->setup->thin ? draw->setup->thin : draw->setup)->kind == topology_kind(draw->topology) ? 1 : 3;
    Quad *results = (Quad *)words_at(executor, step->result);
    FOR_EACH_BIT (vector, executor->vectors) {
        for (uint32_t quad = 0; quad < QUADS; quad++) {
            uint32_t tag = quad_primitive(executor, executor->tile->primitives, vector, quad)->tag;
            const Piece *piece = &executor->pieces[tag >> TAG_PIECE_SHIFT];
            uint32_t in_piece = ((tag & low_bits(TAG_PIECE_SHIFT)) >> TAG_PRIMITIVE_SHIFT) / tags_each;
            results[vector * QUADS + quad] =
                quad_of(draw->origin.primitive + piece->first_primitive + in_piece % piece->primitive_count);
        }
    }
    return step + 1;
}

const KernelVariant PER_ISA(interpolate_at_variants)[] = {
    VARIANT(IR_WEIGHTS_AT, barycentrics_at), VARIANT(IR_PRIMITIVE_NUMBER, primitive_number), {0}};
