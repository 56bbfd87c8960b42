/* The stages at the start of a pixel program. Varyings are mixed straight from the three shaded vertices, four at a
 * time, so a primitive needs no set-up for them and each quad of a batch can belong to another. */
#include "kernels/simd/pixel.h"

ALWAYS_INLINE void weigh(const Machine *machine, Results results, bool is_whole, bool divides) {
    const Setup *setup = machine->draw->setup;
    FOR_EACH_BIT (vector, machine->vectors) {
        VFloat x, y;
        find_pixels(machine, vector, is_whole, &x, &y);
        QuadEquations equations = find_equations(machine, vector, is_whole);
        if (divides)
            set_weights(&results, setup, vector, equations, x, y);
        else
            SET_RESULTS(results, vector, i,
                        i ? EVALUATE_EQUATION(equations, 1, x, y) : EVALUATE_EQUATION(equations, 0, x, y));
    }
}

ALWAYS_INLINE void weights_of(const Stage *stage, const Machine *machine, bool is_whole) {
    const uint32_t *wanted = stage->wide->results;
    Results both = {{floats_at(machine, wanted[0]), floats_at(machine, wanted[1])}};
    if (!wanted[0] || !wanted[1] || wanted[2] || wanted[3])
        weigh(machine, results_of(stage, machine), is_whole, true);
    else if (machine->pixels.has_perspective)
        weigh(machine, both, is_whole, true);
    else
        weigh(machine, both, is_whole, false);
}
BATCH_STAGE(weights)

ALWAYS_INLINE VFloat load_corner(const Machine *machine, uint32_t vector, bool is_whole, uint32_t corner,
                                 uint32_t offset) {
    VUint words;
    EACH_QUAD_IS(words, is_whole, quad,
                 quad_load(bin_corner(&quad_primitive(machine, vector, quad)->entry, corner) + offset));
    return (VFloat)words;
}

ALWAYS_INLINE VFloat saturate_if(bool wanted, VFloat value) { return wanted ? v_clamp(value, 0, 1) : value; }

/* For an index that is constant only once its loop is unrolled. */
#define SPREAD_ANY(v, i) \
    ((i) == 0 ? V_SPREAD(v, 0) : (i) == 1 ? V_SPREAD(v, 1) : (i) == 2 ? V_SPREAD(v, 2) : V_SPREAD(v, 3))

/* With a count of 0, which components are wanted is found as it runs. */
ALWAYS_INLINE void mix(const Stage *stage, const Machine *machine, bool is_whole, uint32_t count, uint32_t saturated) {
    const VFloat *seconds = floats_at(machine, stage->wide->operands[0]);
    const VFloat *thirds = floats_at(machine, stage->wide->operands[1]);
    Results results = results_of(stage, machine);
    uint32_t offset = stage->imm[0];
    FOR_EACH_BIT (vector, machine->vectors) {
        VFloat first = load_corner(machine, vector, is_whole, 0, offset);
        VFloat to_second = load_corner(machine, vector, is_whole, 1, offset) - first;
        VFloat to_third = load_corner(machine, vector, is_whole, 2, offset) - first;
        VFloat second = seconds[vector], third = thirds[vector];
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            if (count ? i < count : results.components[i] != NULL)
                results.components[i][vector] =
                    saturate_if(saturated >> i & 1, SPREAD_ANY(to_second, i) * second +
                                                        (SPREAD_ANY(to_third, i) * third + SPREAD_ANY(first, i)));
        }
    }
}

/* Sprites, text and particles mostly have one colour each. Returns false, with the results spoilt, if these don't. */
ALWAYS_INLINE bool copy_plain_colors(const Stage *stage, const Machine *machine, bool is_whole) {
    uint32_t offset = stage->imm[0];
    const BinEntry *entry = &quad_primitive(machine, 0, 0)->entry;
    if (word_load(entry->first + offset) != word_load(bin_corner(entry, 1) + offset)) return false;
    Results results = results_of(stage, machine);
    VUint differences = v_uint(0);
    FOR_EACH_BIT (vector, machine->vectors) {
        VUint first = (VUint)load_corner(machine, vector, is_whole, 0, offset);
        UNROLL for (uint32_t corner = 1; corner < 3; corner++) differences |=
            first ^ (VUint)load_corner(machine, vector, is_whole, corner, offset);
        VFloat color = v_clamp((VFloat)first, 0, 1);
        UNROLL for (uint32_t i = 0; i < 4; i++) results.components[i][vector] = SPREAD_ANY(color, i);
    }
    return !v_any(differences != 0);
}

ALWAYS_INLINE void varyings_of(const Stage *stage, const Machine *machine, bool is_whole) {
    const uint32_t *wanted = stage->wide->results;
    uint32_t saturated = stage->imm[1];
    bool has_two = wanted[0] && wanted[1] && !(wanted[2] | wanted[3]),
         has_four = wanted[0] && wanted[1] && wanted[2] && wanted[3];
    if (has_four && saturated == 15 && copy_plain_colors(stage, machine, is_whole)) return;
    if (has_two && !saturated)
        mix(stage, machine, is_whole, 2, 0);
    else if (has_four && !saturated)
        mix(stage, machine, is_whole, 4, 0);
    else if (has_four && saturated == 15)
        mix(stage, machine, is_whole, 4, 15);
    else
        mix(stage, machine, is_whole, 0, saturated);
}
BATCH_STAGE(varyings)

ALWAYS_INLINE void corner_of(const Stage *stage, const Machine *machine, bool is_whole) {
    Results results = results_of(stage, machine);
    uint32_t offset = stage->imm[0], corner = stage->imm[1];
    FOR_EACH_BIT (vector, machine->vectors) {
        VFloat words = load_corner(machine, vector, is_whole, corner, offset);
        SET_RESULTS(results, vector, i, SPREAD_ANY(words, i));
    }
}
BATCH_STAGE(corner)

/* The position is the pixel's own whole x or y. */
ALWAYS_INLINE VUint find_system_value(const Machine *machine, IrSystemValue which, uint32_t component,
                                      uint32_t vector) {
    if (which == IR_FRONT_FACING) return (VUint)~find_back_faces(machine, vector);
    if (which == IR_INPUT_COVERAGE) {
        VUint mask = v_uint(0);
        for (uint32_t sample = 0; sample < machine->draw->setup->samples; sample++)
            mask |= (VUint)v_mask(lanes_get(&machine->pixels.coverage[sample], vector)) & 1u << sample;
        return mask;
    }
    VFloat x, y;
    find_pixels(machine, vector, false, &x, &y);
    return (VUint)(component ? y + (float)machine->tile->y : x + (float)machine->tile->x);
}

STAGE(system_value) {
    IrSystemValue which = stage->imm[0];
    if (which == IR_VERTEX_ID || which == IR_INSTANCE_ID) return PER_ISA(vertex_system_value)(stage, machine);
    FOR_EACH_BIT (vector, machine->vectors)
        words_at(machine, stage->result)[vector] = find_system_value(machine, which, stage->imm[1], vector);
    return stage + 1;
}

const StageForm PER_ISA(interpolation_forms)[] = {
    FORM(IR_WEIGHTS, weights), FORM(IR_VARYINGS, varyings), FORM(IR_CORNER, corner), FORM(IR_SYSTEM, system_value), {0},
};
