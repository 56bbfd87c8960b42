/* Seamless filtering of cube maps. A texel of a bilinear footprint that lies just beyond an edge of its face is taken
 * from the neighbouring face. Only three texels meet at a corner of the cube, so there the filter makes up the
 * fourth from the others. */
#include "kernels/simd/sampling/sample.h"

/* The tables below describe a neighbouring face in bits: its number, which of its own edges is the shared one, and
 * whether that edge runs in the opposite direction. */
enum { FACE = 7, LEFT = 0, RIGHT = 8, TOP = 16, BOTTOM = TOP | RIGHT, REVERSED = 32, FACES = 6 };

/* Both tables have two entries for each face: the neighbours to its left and right, or those above and below it. */
static const int32_t beside[16] = {
    4 | RIGHT,  5 | LEFT,  5 | RIGHT, 4 | LEFT,  1 | TOP, 0 | TOP | REVERSED, 1 | BOTTOM | REVERSED,
    0 | BOTTOM, 1 | RIGHT, 0 | LEFT,  0 | RIGHT, 1 | LEFT};
static const int32_t above_or_below[16] = {2 | RIGHT | REVERSED, 3 | RIGHT, 2 | LEFT,           3 | LEFT | REVERSED,
                                           5 | TOP | REVERSED,   4 | TOP,   4 | BOTTOM,         5 | BOTTOM | REVERSED,
                                           2 | BOTTOM,           3 | TOP,   2 | TOP | REVERSED, 3 | BOTTOM | REVERSED};

typedef struct {
    VInt face, x, y;
} CubeTexel;

/* Moves a texel that lies outside its face to the neighbouring face. `last` is the greatest x or y of a face. */
ALWAYS_INLINE CubeTexel fold_over_edge(CubeTexel texel, VInt last) {
    VInt x = v_iclamp(texel.x, v_int(0), last), y = v_iclamp(texel.y, v_int(0), last);
    VInt is_beside = x != texel.x, is_outside = is_beside | (y != texel.y);
    VInt edge = 2 * texel.face - v_choose(is_beside, texel.x > last, texel.y > last);
    VInt neighbor = v_choose(is_beside, v_lookup(beside, edge), v_lookup(above_or_below, edge));

    /* The texel lands on the neighbour's shared edge, as far along it as it was on its own. */
    VInt along = v_choose(is_beside, y, x), across = last & ((neighbor & RIGHT) != 0),
         is_horizontal = (neighbor & TOP) != 0;
    along = v_choose((neighbor & REVERSED) != 0, last - along, along);
    return (CubeTexel){v_choose(is_outside, neighbor & FACE, texel.face),
                       v_choose(is_outside, v_choose(is_horizontal, along, across), x),
                       v_choose(is_outside, v_choose(is_horizontal, across, along), y)};
}

void PER_ISA(cross_cube_edges)(BilinearFootprint *footprint, const Lookup *lookup, uint32_t vectors,
                               bool is_second_level) {
    const TextureLayout *layout = lookup->unit->layout;
    FOR_EACH_BIT (vector, vectors) {
        VInt level = level_of(lookup, vector, is_second_level, lookup->has_one_level);
        VInt size = v_lookup(layout->size[0], level), first[2], outside[2][2];
        UNROLL for (uint32_t axis = 0; axis < 2; axis++) {
            VInt fixed =
                v_round_to_int(v_clamp(lookup->coordinates[axis][vector], 0, 1) * v_to_float(size << FRACTION_BITS));
            first[axis] = (fixed - FRACTION_ONE / 2) >> FRACTION_BITS;
            if (lookup->has_point)
                first[axis] =
                    v_choose(lookup->is_linear[vector], first[axis], v_imin(fixed >> FRACTION_BITS, size - 1));
            outside[axis][0] = first[axis] < 0;
            outside[axis][1] = first[axis] >= size - 1;
        }
        VInt crosses = outside[0][0] | outside[0][1] | outside[1][0] | outside[1][1];
        if (!v_any(crosses)) continue;

        /* Recover the face, and the start of its cube, from the layer's offset. */
        VFloat layer = v_round(v_to_float(lookup->layer_offsets[vector]) / (float)layout->layer_pitch);
        VInt face = v_round_to_int(layer - FACES * v_floor(layer / FACES)), pitch = v_lookup(layout->row_pitch, level);
        VInt cube = v_lookup(layout->offset, level) + lookup->layer_offsets[vector] - face * layout->layer_pitch;
        VInt at_corner = v_int(0);
        UNROLL for (int32_t i = 0; i < 4; i++) {
            CubeTexel texel = fold_over_edge((CubeTexel){face, first[0] + i % 2, first[1] + i / 2}, size - 1);
            place_texel(footprint, lookup, (uint32_t)i, vector, cube + texel.face * layout->layer_pitch, texel.x,
                        texel.y, pitch);
            at_corner |= outside[0][i % 2] & outside[1][i / 2] & 1 << i;
        }
        footprint->at_corner[vector] = at_corner;
        footprint->corner_vectors |= (uint32_t)v_any(at_corner != 0) << vector;
        footprint->paired_vectors &= ~(1u << vector);
        footprint->row_vectors &= ~(1u << vector);
    }
}
