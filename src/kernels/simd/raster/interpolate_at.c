/* What pixel programs need only in Direct3D 11: inputs away from the pixel's centre, and the primitive's number. */
#include "kernels/simd/raster/pixel.h"

STAGE(weights_at) {
    const VFloat *across = floats_at(machine, stage->wide->operands[0]);
    const VFloat *down = floats_at(machine, stage->wide->operands[1]);
    Results results = results_of(stage, machine);
    FOR_EACH_BIT (vector, machine->vectors) {
        VFloat x, y;
        find_pixels(machine, vector, false, &x, &y);
        x += across[vector];
        y += down[vector];
        set_weights(&results, machine->draw->setup, vector,
                    find_equations(machine, machine->tile->primitives, vector, false), x, y);
    }
    return stage + 1;
}

/* The tag tells the piece and the place in it. An outline has three tags for each triangle. */
STAGE(primitive_number) {
    const Draw *draw = machine->draw;
    uint32_t tags_each =
        (draw->setup->thin ? draw->setup->thin : draw->setup)->kind == topology_kind(draw->topology) ? 1 : 3;
    Quad *results = (Quad *)words_at(machine, stage->result);
    FOR_EACH_BIT (vector, machine->vectors) {
        for (uint32_t quad = 0; quad < QUADS; quad++) {
            uint32_t tag = quad_primitive(machine, machine->tile->primitives, vector, quad)->tag;
            const Piece *piece = &machine->pieces[tag >> TAG_PIECE_SHIFT];
            uint32_t place = ((tag & low_bits(TAG_PIECE_SHIFT)) >> TAG_PRIMITIVE_SHIFT) / tags_each;
            results[vector * QUADS + quad] =
                quad_of(draw->origin.primitive + piece->first_primitive + place % piece->primitive_count);
        }
    }
    return stage + 1;
}

const StageForm PER_ISA(spot_forms)[] = {
    FORM(IR_WEIGHTS_AT, weights_at), FORM(IR_PRIMITIVE_NUMBER, primitive_number), {0}};
