/* Finds or makes the source that reads a vector: a literal, a register that holds it already, or a new temporary, with
 * whichever modifier saves an instruction. */
#include "bytecode/codegen/sm1/ps_1_x/generator.h"

static bool is_same_lane(PsLane a, PsLane b) {
    return a.value == b.value && a.scale == b.scale && a.bias == b.bias && !a.is_free && !b.is_free;
}

IrValue ps_only_value(const PsVector *vector) {
    IrValue only = 0;
    FOR_EACH_BIT (i, vector->mask) {
        IrValue value = vector->lanes[i].value;
        if (value && only && value != only) return 0;
        if (value) only = value;
    }
    return only;
}

static bool is_literal(const PsVector *vector) {
    FOR_EACH_BIT (i, vector->mask)
        if (vector->lanes[i].value) return false;
    return true;
}

/* Returns the swizzle that brings these components to the lanes in `used`, or -1 if the profile has none. `mask` is
 * that of the instruction, since only the alpha pipe can read blue alone. */
static int swizzle_for(const PsGenerator *generator, const uint8_t candidates[4], uint32_t used, uint32_t mask) {
    uint32_t in_place = used, common = generator->is_1_4 ? PS_RGBA : mask == PS_ALPHA ? PS_ALPHA | 4 : PS_ALPHA;
    FOR_EACH_BIT (i, used) {
        in_place &= candidates[i] | ~(1u << i);
        common &= candidates[i];
    }
    return in_place == used ? SM1_NO_SWIZZLE : common ? SM1_REPLICATE(31 - __builtin_clz(common)) : -1;
}

/* The swizzle that reads a vector from the input, uniform or texel that all its lanes belong to, or -1. */
static int leaf_swizzle(const PsGenerator *generator, const PsVector *vector, IrValue *leaf) {
    uint8_t candidates[4] = {0};
    uint32_t used = 0;
    *leaf = 0;
    FOR_EACH_BIT (i, vector->mask) {
        PsLane lane = vector->lanes[i];
        if (lane.is_free) continue;
        if (!ps_is_plain(lane) || !ps_origin(generator, lane.value) ||
            (*leaf && ps_origin(generator, *leaf) != ps_origin(generator, lane.value)))
            return -1;
        *leaf = lane.value;
        candidates[i] = 1u << ps_component(generator, lane.value);
        used |= 1u << i;
    }
    return swizzle_for(generator, candidates, used, vector->mask);
}

static bool find_computed(const PsGenerator *generator, const PsVector *vector, PsSource *source) {
    for (uint32_t reg = generator->attempt.register_count; reg--;) {
        const PsRegister *holder = &generator->attempt.registers[reg];
        if (holder->origin || !holder->contents.mask) continue;

        uint8_t candidates[4] = {0};
        uint32_t used = 0;
        FOR_EACH_BIT (i, vector->mask) {
            used |= (uint32_t)!vector->lanes[i].is_free << i;
            FOR_EACH_BIT (j, holder->contents.mask)
                candidates[i] |= is_same_lane(vector->lanes[i], holder->contents.lanes[j]) << j;
        }

        int swizzle = swizzle_for(generator, candidates, used, vector->mask);
        *source = (PsSource){(uint8_t)reg, (uint8_t)swizzle, SM1_PLAIN};
        if (swizzle >= 0 && (swizzle != SM1_NO_SWIZZLE || !(vector->mask & ~holder->contents.mask))) return true;
    }
    return false;
}

static uint8_t leaf_register(PsGenerator *generator, IrValue leaf, uint32_t component) {
    PsAttempt *attempt = &generator->attempt;
    uint32_t origin = ps_origin(generator, leaf);
    for (uint32_t tries = 0; tries < 2; tries++) {
        for (uint32_t reg = 0; reg < attempt->register_count; reg++)
            if (attempt->registers[reg].origin == origin && attempt->registers[reg].contents.mask >> component & 1)
                return (uint8_t)reg;
        if (!tries) ps_load(generator, leaf);
    }
    ps_give_up(generator, leaf, "only x, y and z of a texture coordinate can be read");
}

/* Puts literals in the first def that has room for them. */
static PsSource define(PsGenerator *generator, const PsVector *vector) {
    PsAttempt *attempt = &generator->attempt;
    for (uint32_t reg = 0;; reg++) {
        if (reg == attempt->register_count)
            ps_add_register(generator, (PsRegister){.type = D3DSPR_CONST, .index = -1, .is_literal = true});
        PsVector contents = attempt->registers[reg].contents;
        bool fits = attempt->registers[reg].is_literal;
        FOR_EACH_BIT (i, vector->mask) {
            if (vector->lanes[i].is_free) continue;
            fits &= !(contents.mask >> i & 1) || contents.lanes[i].bias == vector->lanes[i].bias;
            contents.lanes[i] = vector->lanes[i];
            contents.mask |= 1u << i;
        }

        if (!fits) continue;
        attempt->registers[reg].contents = contents;
        return (PsSource){(uint8_t)reg, SM1_NO_SWIZZLE, SM1_PLAIN};
    }
}

int ps_find_modifier(const PsGenerator *generator, const PsVector *vector, unsigned modifiers) {
    static const float forms[][2] = {
        [SM1_PLAIN] = {1, 0},           [SM1_NEGATE] = {-1, 0}, [SM1_BIAS] = {1, -0.5f},
        [SM1_NEGATE_BIAS] = {-1, 0.5f}, [SM1_SIGN] = {2, -1},   [SM1_NEGATE_SIGN] = {-2, 1},
        [SM1_COMPLEMENT] = {-1, 1},     [SM1_TWICE] = {2, 0},   [SM1_NEGATE_TWICE] = {-2, 0}};
    if (!generator->is_1_4) modifiers &= low_bits(SM1_TWICE);
    FOR_EACH_BIT (i, vector->mask) {
        PsLane lane = vector->lanes[i];
        FOR_EACH_BIT (modifier, lane.is_free ? 0 : modifiers)
            if (!lane.value || lane.scale != forms[modifier][0] || lane.bias != forms[modifier][1])
                modifiers &= ~(1u << modifier);
    }
    return modifiers ? __builtin_ctz(modifiers) : -1;
}

static PsVector plain_values(PsVector vector) {
    FOR_EACH_BIT (i, vector.mask)
        if (vector.lanes[i].value) vector.lanes[i] = ps_plain(vector.lanes[i].value);
    return vector;
}

static bool fits_a_constant(const PsVector *vector) {
    FOR_EACH_BIT (i, vector->mask)
        if (!(vector->lanes[i].bias >= -1 && vector->lanes[i].bias <= 1)) return false;
    return is_literal(vector);
}

bool ps_is_at_hand(const PsGenerator *generator, const PsVector *vector) {
    PsSource source;
    IrValue leaf;
    if (fits_a_constant(vector) || find_computed(generator, vector, &source)) return true;

    int modifier = ps_find_modifier(generator, vector, PS_ANY_MODIFIER);
    PsVector plain = plain_values(*vector);
    if (modifier < 0) return false;
    return find_computed(generator, &plain, &source) ||
           (leaf_swizzle(generator, &plain, &leaf) >= 0 && (!modifier || ps_at(generator, leaf)->op != IR_UNIFORM));
}

static PsSource computed_source(PsGenerator *generator, PsVector vector) {
    uint8_t reg = ps_add_temporary(generator, -1);
    ps_compute(generator, reg, vector);
    return (PsSource){reg, SM1_NO_SWIZZLE, SM1_PLAIN};
}

/* Whether a value comes from dp3, which cannot write alpha alone. A lone colour component is picked out by one. */
static bool needs_colour_pipe(const PsGenerator *generator, IrValue value) {
    while (ps_at(generator, value)->op == IR_SAT) value = generator->lanes[ir_operand(ps_at(generator, value))].value;
    IrOp op = ps_at(generator, value)->op;
    return !generator->is_1_4 &&
           (op == IR_DOT3 || op == IR_DOT2 || (ps_origin(generator, value) && ps_component(generator, value) < 2));
}

/* Computes a scalar once for all its lanes, if the vector is one. Alpha suits it best, since every instruction can read
 * that, and the alpha pipe is often idle. */
static bool compute_scalar(PsGenerator *generator, const PsVector *vector, PsSource *source) {
    PsLane scalar = {.is_free = true};
    FOR_EACH_BIT (i, vector->mask) {
        if (scalar.is_free) scalar = vector->lanes[i];
        if (!vector->lanes[i].is_free && !is_same_lane(scalar, vector->lanes[i])) return false;
    }

    uint32_t mask = PS_ALPHA;
    if (needs_colour_pipe(generator, scalar.value))
        mask = vector->mask == PS_RGBA || ps_choose(generator, 2) ? PS_RGBA : PS_RGB;
    else if (ps_choose(generator, 2))
        return false;
    computed_source(generator, (PsVector){{scalar, scalar, scalar, scalar}, (uint8_t)mask});
    return find_computed(generator, vector, source);
}

PsSource ps_source(PsGenerator *generator, PsVector vector, unsigned modifiers) {
    PsSource source;
    IrValue leaf;
    if (fits_a_constant(&vector))
        return find_computed(generator, &vector, &source) ? source : define(generator, &vector);

    int swizzle = leaf_swizzle(generator, &vector, &leaf);
    if (swizzle >= 0)
        return (PsSource){leaf_register(generator, leaf, ps_component(generator, leaf)), (uint8_t)swizzle, SM1_PLAIN};
    if (find_computed(generator, &vector, &source)) return source;

    int modifier = ps_find_modifier(generator, &vector, modifiers);
    if (modifier <= 0) return compute_scalar(generator, &vector, &source) ? source : computed_source(generator, vector);

    source = ps_source(generator, plain_values(vector), PS_NO_MODIFIER);
    if (generator->attempt.registers[source.reg].type == D3DSPR_CONST)
        source = computed_source(generator, plain_values(vector));
    source.modifier = (uint8_t)modifier;
    return source;
}

PsSource ps_temporary_source(PsGenerator *generator, PsVector vector) {
    if (!ps_is_at_hand(generator, &vector) || ps_find_modifier(generator, &vector, PS_NO_MODIFIER) < 0)
        return computed_source(generator, vector);
    PsSource source = ps_source(generator, vector, PS_NO_MODIFIER);
    return generator->attempt.registers[source.reg].type == D3DSPR_TEMP && source.swizzle == SM1_NO_SWIZZLE
               ? source
               : computed_source(generator, vector);
}
