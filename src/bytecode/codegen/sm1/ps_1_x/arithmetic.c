/* Selects the arithmetic that writes a vector to a register. The lanes are split into groups that one instruction can
 * compute. That instruction takes in a saturation and a power of two, and asks ps_source for its operands. */
#include "bytecode/codegen/sm1/ps_1_x/generator.h"

/* An instruction whose destination is settled, and the vector that its opcode has still to compute. */
typedef struct {
    PsInstruction instruction;
    PsVector vector;
    IrValue leader; /* The lane's value that has the most operations behind it, or 0 if all lanes are literals. */
} PsGroup;

enum { LARGEST_SHIFT = 3 };

static const PsLane free_lane = {.is_free = true};
static PsLane literal(float value) { return (PsLane){.bias = value}; }
static float size_of(float value) { return value < 0 ? -value : value; }

static PsVector scaled(PsVector vector, float factor) {
    FOR_EACH_BIT (i, vector.mask) {
        vector.lanes[i].scale *= factor;
        vector.lanes[i].bias *= factor;
    }
    return vector;
}

static IrValue find_leader(const PsGenerator *generator, const PsVector *vector) {
    IrValue leader = 0;
    FOR_EACH_BIT (i, vector->mask) {
        IrValue value = vector->lanes[i].value;
        if (value && (!leader || generator->heights[value] > generator->heights[leader])) leader = value;
    }
    return leader;
}

/* Whether each lane that matters is `op`, times `scale`. */
static bool are_all(const PsGenerator *generator, const PsVector *vector, IrOp op, float scale) {
    FOR_EACH_BIT (i, vector->mask) {
        PsLane lane = vector->lanes[i];
        if (!lane.is_free &&
            (!lane.value || ps_at(generator, lane.value)->op != op || lane.scale != scale || lane.bias != 0))
            return false;
    }
    return true;
}

static PsVector argument(const PsGenerator *generator, PsVector vector, uint32_t index) {
    FOR_EACH_BIT (i, vector.mask)
        if (vector.lanes[i].value)
            vector.lanes[i] = generator->lanes[ps_at(generator, vector.lanes[i].value)->arguments[index]];
    return vector;
}

static void finish(PsGenerator *generator, PsGroup *group, uint16_t opcode, const PsVector *operands, uint32_t count) {
    PsInstruction *instruction = &group->instruction;
    instruction->opcode = opcode;
    instruction->source_count = (uint8_t)count;
    uint32_t constants = 0, heights[3];
    for (uint32_t i = 0; i < count; i++)
        heights[i] = 1 + generator->heights[find_leader(generator, &operands[i])] + ps_choose(generator, 4);

    /* The operand that takes the most work comes first, so that the others hold no register meanwhile. */
    for (uint32_t done = 0; done < count; done++) {
        uint32_t next = 0;
        for (uint32_t i = 1; i < count; i++)
            if (heights[i] > heights[next]) next = i;
        heights[next] = 0;

        unsigned modifiers = opcode != D3DSIO_MOV && ps_choose(generator, 2) && ps_choose(generator, 2)
                                 ? PS_NO_MODIFIER
                                 : PS_ANY_MODIFIER;
        if (opcode == D3DSIO_LRP && !next && !generator->is_1_4) modifiers &= PS_NO_MODIFIER | 1u << SM1_COMPLEMENT;
        PsSource *source = &instruction->sources[next];
        *source = ps_source(generator, operands[next], modifiers);
        constants += generator->attempt.registers[source->reg].type == D3DSPR_CONST;
        if (constants == 3) *source = ps_temporary_source(generator, operands[next]);
    }
    ps_add(generator, *instruction);
}
#define FINISH(generator, group, opcode, ...) \
    finish(generator, group, opcode, (const PsVector[]){__VA_ARGS__}, \
           sizeof((PsVector[]){__VA_ARGS__}) / sizeof(PsVector))

/* Splits a sum or a product into its two sides. A lane that is not such an operation becomes one, with 0 or 1. */
static void split(const PsGenerator *generator, const PsVector *vector, PsVector sides[2]) {
    const IrInstruction *leader = ps_at(generator, find_leader(generator, vector));
    IrValue left = generator->lanes[ir_left(leader)].value, right = generator->lanes[ir_right(leader)].value;
    const uint32_t *shapes = generator->shapes;
    sides[0] = sides[1] = *vector;

    FOR_EACH_BIT (i, vector->mask) {
        if (vector->lanes[i].is_free) continue;
        const IrInstruction *own = ps_at(generator, vector->lanes[i].value);
        PsLane a = vector->lanes[i], b = literal(leader->op == IR_MUL);
        if (leader->op == IR_MUL ? own->op == IR_MUL : own->op == IR_ADD || own->op == IR_SUB) {
            a = generator->lanes[ir_left(own)];
            b = generator->lanes[ir_right(own)];
            if (own->op == IR_SUB) b = (PsLane){.value = b.value, .scale = -b.scale, .bias = -b.bias};
        }

        int straight = (shapes[a.value] == shapes[left]) + (shapes[b.value] == shapes[right]) + (a.value == left) +
                       (b.value == right);
        int crossed = (shapes[b.value] == shapes[left]) + (shapes[a.value] == shapes[right]) + (b.value == left) +
                      (a.value == right);
        sides[crossed > straight].lanes[i] = a;
        sides[crossed <= straight].lanes[i] = b;
    }
}

/* Splits lanes into their plain values, their scales and their biases. */
static void split_literals(const PsVector *vector, PsVector *values, PsVector *scales, PsVector *biases) {
    *values = *scales = *biases = *vector;
    FOR_EACH_BIT (i, vector->mask) {
        PsLane lane = vector->lanes[i];
        if (lane.is_free) continue;
        values->lanes[i] = lane.value ? ps_plain(lane.value) : free_lane;
        scales->lanes[i] = literal(lane.scale);
        biases->lanes[i] = literal(lane.bias);
    }
}

static bool is_everywhere(const PsVector *literals, float value) {
    FOR_EACH_BIT (i, literals->mask)
        if (!literals->lanes[i].is_free && literals->lanes[i].bias != value) return false;
    return true;
}

/* Finds the factors of a vector that is a product, and is not at hand. */
static bool find_factors(const PsGenerator *generator, const PsVector *vector, PsVector factors[2]) {
    PsVector biases;
    if (ps_is_at_hand(generator, vector) || !find_leader(generator, vector)) return false;
    split_literals(vector, &factors[0], &factors[1], &biases);
    if (!is_everywhere(&biases, 0)) return false;

    bool negates = is_everywhere(&factors[1], -1);
    if (!negates && !is_everywhere(&factors[1], 1)) return true;
    PsVector plain = factors[0];
    if (!are_all(generator, &plain, IR_MUL, 1)) return false;

    split(generator, &plain, factors);
    PsVector negated = scaled(factors[0], -1);
    uint32_t side =
        !ps_is_at_hand(generator, &negated) && ps_at(generator, find_leader(generator, &negated))->op == IR_UNIFORM;
    if (negates) factors[side] = scaled(factors[side], -1);
    return true;
}

static void add_sum(PsGenerator *generator, PsGroup *group, const PsVector terms[2]) {
    PsVector factors[2];
    for (uint32_t i = 0, first = ps_choose(generator, 2); i < 2; i++) {
        if (!find_factors(generator, &terms[i ^ first], factors) || ps_choose(generator, 2)) continue;
        FINISH(generator, group, D3DSIO_MAD, factors[0], factors[1], terms[!(i ^ first)]);
        return;
    }

    /* sub can negate what a modifier cannot: a constant, or in ps_1_1 a saturated value. */
    for (uint32_t i = 0; i < 2; i++) {
        if (ps_find_modifier(generator, &terms[i], 1u << SM1_NEGATE) < 0) continue;
        FINISH(generator, group, D3DSIO_SUB, terms[!i], scaled(terms[i], -1));
        return;
    }
    FINISH(generator, group, D3DSIO_ADD, terms[0], terms[1]);
}

/* Moves a power of two from the group's vector to its instruction's scale, as far as the profile allows. */
static void take_shift(const PsGenerator *generator, PsGroup *group, int shift) {
    int limit = generator->is_1_4 ? LARGEST_SHIFT : 2, old = (int)group->instruction.shift;
    group->instruction.shift = MIN(MAX(old + shift, generator->is_1_4 ? -LARGEST_SHIFT : -1), limit);
    group->vector = scaled(group->vector, float_of_bits((uint32_t)(127 + old - group->instruction.shift) << 23));
}

/* Takes the power of two that all values are scaled by, or else one that brings the literals within a constant's range.
 */
static void choose_shift(PsGenerator *generator, PsGroup *group) {
    float common = 0, largest = 0;
    FOR_EACH_BIT (i, group->vector.mask) {
        PsLane lane = group->vector.lanes[i];
        if (lane.value) common = common == 0 || common == size_of(lane.scale) ? size_of(lane.scale) : 3;
        largest = MAX(largest, MAX(size_of(lane.scale), size_of(lane.bias)));
    }

    uint32_t bits = bits_of_float(common);
    int shift = (int)(bits >> 23) - 127;
    if (common == 0 || bits & 0x7fffff || largest > MAX(common, 1) || (shift < 0 && largest > common))
        for (shift = 0; shift < LARGEST_SHIFT && largest > (float)(1 << shift);) shift++;
    take_shift(generator, group, shift);
}

/* Computes lanes that have scales or biases. */
static void add_affine(PsGenerator *generator, PsGroup *group) {
    PsVector values, scales, terms[2];
    split_literals(&group->vector, &values, &scales, &terms[1]);
    terms[0] = group->vector;
    FOR_EACH_BIT (i, terms[0].mask) terms[0].lanes[i].bias = 0;

    /* In a + b - 0.5, the bias can be a modifier of one term. */
    PsVector factors[2];
    if (is_everywhere(&terms[1], -0.5f) && are_all(generator, &terms[0], IR_ADD, 1) && !ps_choose(generator, 2)) {
        split(generator, &values, terms);
        PsVector *biased = &terms[ps_choose(generator, 2)];
        FOR_EACH_BIT (i, biased->mask) biased->lanes[i].bias -= biased->lanes[i].is_free ? 0 : 0.5f;
        add_sum(generator, group, terms);
        return;
    }

    if (!is_everywhere(&terms[1], 0) && (is_everywhere(&scales, 1) || is_everywhere(&scales, -1)))
        add_sum(generator, group, terms);
    else if (!is_everywhere(&terms[1], 0))
        FINISH(generator, group, D3DSIO_MAD, values, scales, terms[1]);
    else if (find_factors(generator, &group->vector, factors))
        FINISH(generator, group, D3DSIO_MUL, factors[0], factors[1]);
    else
        FINISH(generator, group, D3DSIO_MUL, values, scales);
}

/* Computes lanes that have nothing in common, as the leader times a mask of its lanes, plus the rest. */
static void add_by_masks(PsGenerator *generator, PsGroup *group) {
    PsVector chosen = group->vector, mask = chosen, rest = chosen;
    bool takes_alike = !ps_choose(generator, 2), has_rest = false;
    FOR_EACH_BIT (i, chosen.mask)
        has_rest |=
            chosen.lanes[i].value && generator->shapes[chosen.lanes[i].value] != generator->shapes[group->leader];

    FOR_EACH_BIT (i, chosen.mask) {
        IrValue value = chosen.lanes[i].value;
        if (chosen.lanes[i].is_free) continue;
        bool is_chosen = takes_alike && has_rest ? generator->shapes[value] == generator->shapes[group->leader]
                                                 : value == group->leader;
        mask.lanes[i] = literal(is_chosen);
        if (is_chosen) rest.lanes[i] = literal(0);
        if (!is_chosen) chosen.lanes[i] = free_lane;
    }
    FINISH(generator, group, D3DSIO_MAD, chosen, mask, rest);
}

/* The component in which a value is likely to be found, or 4 if that is not known. */
static uint32_t home_of(const PsGenerator *generator, IrValue value) {
    while (value && !ps_origin(generator, value) && ps_at(generator, value)->argument_count)
        value = generator->lanes[ps_at(generator, value)->arguments[IR_OPERAND]].value;
    return value && ps_origin(generator, value) ? ps_component(generator, value) : 4;
}

static void add_dot(PsGenerator *generator, PsGroup *group) {
    const IrInstruction *dot = ps_at(generator, group->leader);
    uint32_t count = dot->argument_count / 2, homes[4], taken = 0;
    for (uint32_t i = 0; i < count; i++) {
        homes[i] = home_of(generator, generator->lanes[dot->arguments[2 * i]].value);
        if (homes[i] == 4) homes[i] = home_of(generator, generator->lanes[dot->arguments[2 * i + 1]].value);
        taken |= 1u << homes[i];
    }

    bool has_dp4 = generator->target->profile.version >= SM1_1_2;
    bool keeps_homes = (uint32_t)__builtin_popcount(taken & (has_dp4 ? PS_RGBA : PS_RGB)) == count;
    uint8_t mask = count == 4 || (keeps_homes && taken & PS_ALPHA) ? PS_RGBA : PS_RGB;
    uint32_t zeros = !generator->lanes[dot->arguments[IR_LEFT]].value ? 0 : 1;
    PsVector sides[2];
    for (uint32_t side = 0; side < 2; side++) {
        PsLane unused = side == zeros ? literal(0) : free_lane;
        sides[side] = (PsVector){{unused, unused, unused, unused}, mask};
        for (uint32_t i = 0; i < count; i++)
            sides[side].lanes[keeps_homes ? homes[i] : i] = generator->lanes[dot->arguments[2 * i + side]];
    }
    FINISH(generator, group, mask == PS_RGB ? D3DSIO_DP3 : D3DSIO_DP4, sides[0], sides[1]);
}

/* cmp tests whether a value is at least 0, and cnd whether one is over 0.5. Before ps_1_4, cnd can only test r0.a. */
static void add_choice(PsGenerator *generator, PsGroup *group) {
    PsVector conditions = argument(generator, group->vector, IR_SELECT_CONDITION);
    if (!are_all(generator, &conditions, IR_GE, 1))
        ps_give_up(generator, group->leader, "the condition is too complex");
    PsVector sign = argument(generator, conditions, IR_LEFT), level = scaled(sign, -1);
    PsVector if_true = argument(generator, group->vector, IR_SELECT_IF_TRUE),
             if_false = argument(generator, group->vector, IR_SELECT_IF_FALSE);
    FOR_EACH_BIT (i, level.mask) level.lanes[i].bias += level.lanes[i].is_free ? 0 : 0.5f;

    bool is_scalar = ps_only_value(&conditions), suits_cnd = ps_find_modifier(generator, &level, PS_NO_MODIFIER) >= 0;
    if (generator->is_1_4 && suits_cnd) {
        FINISH(generator, group, D3DSIO_CND, level, if_false, if_true);
    } else if (generator->is_1_4 ||
               (generator->target->profile.version >= SM1_1_2 && !(is_scalar && ps_choose(generator, 2)))) {
        FINISH(generator, group, D3DSIO_CMP, sign, if_true, if_false);
    } else if (!is_scalar) {
        add_by_masks(generator, group);
    } else {
        PsInstruction *instruction = &group->instruction;
        instruction->opcode = D3DSIO_CND;
        instruction->source_count = 3;
        instruction->sources[1] = ps_source(generator, if_false, PS_ANY_MODIFIER);
        instruction->sources[2] = ps_source(generator, if_true, PS_ANY_MODIFIER);

        PsLane tested = free_lane;
        FOR_EACH_BIT (i, level.mask)
            if (tested.is_free) tested = level.lanes[i];
        instruction->sources[0] = (PsSource){ps_add_temporary(generator, 0), SM1_REPLICATE(PS_W), SM1_PLAIN};
        ps_compute(generator, instruction->sources[0].reg,
                   (PsVector){{tested, tested, tested, tested}, ps_choose(generator, 2) ? PS_RGBA : PS_ALPHA});
        ps_add(generator, *instruction);
    }
}

/* Copies one component of an input, a uniform or a texel, for which there is no swizzle, by a dot product. */
static void add_component(PsGenerator *generator, PsGroup *group) {
    PsVector whole = {{free_lane, free_lane, free_lane}, PS_RGB}, unit = {.mask = PS_RGB};
    uint32_t component = ps_component(generator, group->leader);
    whole.lanes[component] = ps_plain(group->leader);
    unit.lanes[component] = literal(1);
    FINISH(generator, group, D3DSIO_DP3, whole, unit);
}

static void add_operation(PsGenerator *generator, PsGroup *group) {
    PsVector vector = group->vector, sides[2];
    IrOp op = ps_at(generator, group->leader)->op;
    bool is_dot = op >= IR_DOT2 && op <= IR_DOT4, is_leaf = ps_origin(generator, group->leader);
    if (op == IR_ADD || op == IR_SUB || op == IR_MUL) {
        split(generator, &vector, sides);
        if (op == IR_MUL)
            FINISH(generator, group, D3DSIO_MUL, sides[0], sides[1]);
        else
            add_sum(generator, group, sides);
    } else if (!is_dot && !is_leaf && op != IR_LERP && op != IR_SELECT && op != IR_SAT) {
        ps_give_up(generator, group->leader, "it has no instruction for this operation");
    } else if (is_dot || is_leaf ? !ps_only_value(&vector) : !are_all(generator, &vector, op, 1)) {
        add_by_masks(generator, group);
    } else if (op == IR_SAT || ((is_dot || is_leaf) && vector.mask == PS_ALPHA && !generator->is_1_4)) {
        FINISH(generator, group, D3DSIO_MOV, vector);
    } else if (op == IR_LERP) {
        FINISH(generator, group, D3DSIO_LRP, argument(generator, vector, IR_LERP_FACTOR),
               argument(generator, vector, IR_LERP_TO), argument(generator, vector, IR_LERP_FROM));
    } else {
        (op == IR_SELECT ? add_choice : is_dot ? add_dot : add_component)(generator, group);
    }
}

/* Whether the lanes are saturated values, or others that saturating does not change. */
static bool take_saturation(const PsGenerator *generator, PsGroup *group) {
    PsVector inner = group->vector;
    bool any = false;
    FOR_EACH_BIT (i, inner.mask) {
        PsLane *lane = &inner.lanes[i];
        if (lane->value ? !ps_is_plain(*lane) || ps_at(generator, lane->value)->op != IR_SAT
                        : lane->bias < 0 || lane->bias > 1)
            return false;
        any |= lane->value != 0;
    }
    if (any) group->vector = argument(generator, inner, IR_OPERAND);
    return any;
}

static void compute_group(PsGenerator *generator, uint8_t reg, PsVector vector) {
    PsGroup group = {.instruction = {.reg = reg, .mask = vector.mask}, .vector = vector};
    if (!ps_is_at_hand(generator, &group.vector)) group.instruction.saturate = take_saturation(generator, &group);
    if (!ps_is_at_hand(generator, &group.vector)) choose_shift(generator, &group);
    group.leader = find_leader(generator, &group.vector);

    if (!group.leader || ps_is_at_hand(generator, &group.vector))
        FINISH(generator, &group, D3DSIO_MOV, group.vector);
    else if (ps_find_modifier(generator, &group.vector, PS_NO_MODIFIER) < 0)
        add_affine(generator, &group);
    else
        add_operation(generator, &group);

    PsVector *contents = &generator->attempt.registers[reg].contents;
    FOR_EACH_BIT (i, vector.mask) contents->lanes[i] = vector.lanes[i];
    contents->mask |= vector.mask;
}

/* Whether one instruction should compute two lanes. A literal that stands beside a value costs nothing only if the
 * value is multiplied or added to a literal anyway. */
static bool belong_together(const PsGenerator *generator, PsLane a, PsLane b) {
    if (a.is_free || b.is_free) return true;
    if (!a.value != !b.value)
        return !ps_is_plain(a) && !ps_is_plain(b) && a.scale + b.scale < 1 && a.scale + b.scale > -1;
    return generator->shapes[a.value] == generator->shapes[b.value] && ps_is_plain(a) == ps_is_plain(b);
}

void ps_compute(PsGenerator *generator, uint8_t reg, PsVector vector) {
    enum { MOST_STEPS = 200 };
    if (++generator->attempt.steps > MOST_STEPS) ps_give_up(generator, 0, NULL);

    uint32_t groups[4], count = 0;
    for (uint32_t left = vector.mask; left; left &= ~groups[count++]) {
        uint32_t *group = &groups[count];
        *group = generator->is_1_4 || !(left & PS_RGB) ? left & -left : PS_RGB;
        PsLane first = free_lane;
        FOR_EACH_BIT (i, left) {
            if (!(*group >> i & 1) && belong_together(generator, first, vector.lanes[i]) == ps_choose(generator, 2))
                continue;
            *group |= 1u << i;
            if (first.is_free || (!first.value && !vector.lanes[i].is_free)) first = vector.lanes[i];
        }
    }

    for (uint32_t i = 0, backwards = count > 1 && ps_choose(generator, 2); i < count; i++) {
        vector.mask = (uint8_t)groups[backwards ? count - 1 - i : i];
        compute_group(generator, reg, vector);
    }
}
