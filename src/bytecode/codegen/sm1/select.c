/* Instruction selection for shader models 1 to 3, except for control flow, which is in select_flow.c.
 *
 * These models have no booleans, so one is held as 1.0 or 0.0 in a register. A pixel shader chooses between values
 * with cmp, which tests a sign. A vertex shader has slt and sge, and chooses by multiplying with their results. */
#include "bytecode/codegen/sm1/target.h"

enum { PRODUCT = MIR_ARITHMETIC | MIR_COMMUTES, SCALAR = MIR_BROADCAST | MIR_SATURATES };

static Sm1Selection *selection_of(const Selector *selector) { return selector->context; }
static Sm1Target *target_of(const Selector *selector) { return selection_of(selector)->target; }
static bool is_pixel(const Selector *selector) { return target_of(selector)->profile.pixel; }
static uint32_t version_of(const Selector *selector) { return target_of(selector)->profile.version; }
static bool is_literal(const MirOperand *operand, float value) {
    return operand->file == FILE_LITERAL && float_of_bits(operand->lanes[0]) == value;
}

/* Returns the literal operand for an IR constant. The IR's `true` becomes 1.0. Bits that would be a denormal are an
 * integer index, and become that number. */
static MirOperand constant(uint32_t bits) {
    if (bits == UINT32_MAX) return operand_of_float(1);
    return bits < 1u << 23 ? operand_of_float((float)bits) : operand_of_bits(bits);
}

static MirOperand integer_argument(const Selector *selector, uint32_t index) {
    uint32_t bits;
    bool is_constant =
        ir_is_constant(selector->program, select_at(selector, selector->current)->arguments[index], &bits);
    return is_constant ? operand_of_float((float)(int32_t)bits) : select_argument(selector, index);
}

static MirOperand absolute(Selector *selector, MirOperand x) {
    if (version_of(selector) >= SM1_3_0 || x.file == FILE_LITERAL) return operand_absolute(x);
    if (version_of(selector) >= SM1_2_0) return SELECT(selector, D3DSIO_ABS, MIR_ARITHMETIC, x);
    return SELECT(selector, D3DSIO_MAX, PRODUCT, operand_negated(x), x);
}

static MirOperand difference(Selector *selector, MirOperand a, MirOperand b) {
    if (is_literal(&b, 0)) return a;
    if (is_literal(&a, 0)) return operand_negated(b);
    if (a.file == FILE_LITERAL) return SELECT(selector, D3DSIO_ADD, PRODUCT, operand_negated(b), a);
    return SELECT(selector, D3DSIO_ADD, PRODUCT, a, operand_negated(b));
}

static MirOperand choose_by_sign(Selector *selector, Sm1Condition condition, MirOperand a, MirOperand b) {
    return SELECT(selector, D3DSIO_CMP, MIR_ARITHMETIC, condition.test, condition.inverted ? b : a,
                  condition.inverted ? a : b);
}

static MirOperand boolean_of(Selector *selector, Sm1Condition condition) {
    selection_of(selector)->conditions[selector->current] = condition;
    return choose_by_sign(selector, condition, operand_of_float(1), operand_of_float(0));
}

/* Returns an operand with the sign of `value`, which is argument `index` of the current comparison. When VFACE is
 * compared with 0 that is the register itself, which saves turning it into 1 or -1. */
static MirOperand sign_of(Selector *selector, uint32_t index, MirOperand value, const MirOperand *other) {
    const Sm1Condition *known =
        &selection_of(selector)->conditions[select_at(selector, selector->current)->arguments[index]];
    bool is_face = select_at(selector, select_at(selector, selector->current)->arguments[index])->op == IR_INPUT &&
                   known->test.file;
    return is_face && is_literal(other, 0) ? known->test : value;
}

/* Whether the current comparison is of 0 with a value that is never negative. */
static bool is_zero_test_of_magnitude(const Selector *selector) {
    const IrInstruction *test = select_at(selector, selector->current), *tested = select_at(selector, ir_left(test));
    IrValue terms[4];
    return is_literal(&selector->values[ir_right(test)], 0) &&
           (tested->range & IR_NOT_NEGATIVE || tested->op == IR_ABS ||
            sm1_squared_terms(selector->program, ir_left(test), terms));
}

static MirOperand compare(Selector *selector, IrOp op) {
    bool is_ordered = op == IR_LT || op == IR_GE || op == IR_ILT || op == IR_IGE,
         is_integer = op == IR_ILT || op == IR_IGE;
    bool inverted = op == IR_LT || op == IR_ILT || op == IR_NE || op == IR_INE || op == IR_XOR;
    MirOperand a = is_integer ? integer_argument(selector, IR_LEFT) : select_argument(selector, IR_LEFT);
    MirOperand b = is_integer ? integer_argument(selector, IR_RIGHT) : select_argument(selector, IR_RIGHT);
    if ((op == IR_EQ || op == IR_NE) && is_literal(&b, 0) &&
        sm1_is_bool_uniform(selector->mir->codegen,
                            select_at(selector, ir_left(select_at(selector, selector->current))))) {
        if (op == IR_NE) return a;
        if (is_pixel(selector)) return boolean_of(selector, (Sm1Condition){operand_negated(a), false});
        selection_of(selector)->opposites[selector->current] = a;
        return difference(selector, operand_of_float(1), a);
    }

    /* a == b is selected as -|a - b| >= |a - b|. */
    if (!is_ordered) {
        b = difference(selector, a, b);
        /* Where the absolute value would cost an instruction, a square serves instead, as with fxc. */
        bool squares = is_pixel(selector) && selector->mir->codegen->profile->major < 3;
        if (!is_zero_test_of_magnitude(selector))
            b = squares ? SELECT(selector, D3DSIO_MUL, PRODUCT, b, b) : absolute(selector, b);
        a = operand_negated(b);
    }

    if (!is_pixel(selector)) {
        selection_of(selector)->opposites[selector->current] =
            SELECT(selector, inverted ? D3DSIO_SGE : D3DSIO_SLT, MIR_ARITHMETIC, a, b);
        return SELECT(selector, inverted ? D3DSIO_SLT : D3DSIO_SGE, MIR_ARITHMETIC, a, b);
    }
    if (is_ordered) a = difference(selector, sign_of(selector, IR_LEFT, a, &b), sign_of(selector, IR_RIGHT, b, &a));
    return boolean_of(selector, (Sm1Condition){a, inverted});
}

static MirOperand opposite(Selector *selector, IrValue boolean) {
    MirOperand *known = &selection_of(selector)->opposites[boolean];
    uint32_t *block = &selection_of(selector)->opposite_blocks[boolean];
    if (known->file && (!*block || *block == selector->block + 1)) return *known;
    *block = selector->block + 1;
    return *known = difference(selector, operand_of_float(1), selector->values[boolean]);
}

/* If `sum` is `base` plus or minus something, and has no other use, returns what it adds. */
static MirOperand increment_of(const Selector *selector, IrValue sum, IrValue base) {
    const IrInstruction *adds = select_sole(selector, sum, IR_ADD), *subtracts = select_sole(selector, sum, IR_SUB);
    if (adds && (ir_left(adds) == base || ir_right(adds) == base))
        return selector->values[adds->arguments[ir_left(adds) == base]];
    return subtracts && ir_left(subtracts) == base ? operand_negated(selector->values[ir_right(subtracts)])
                                                   : (MirOperand){0};
}

/* Selects a vertex shader's `if (c) x += y` as x + c * y. Returns an operand of FILE_NONE for any other SELECT. */
static MirOperand conditional_sum(Selector *selector, const IrInstruction *choice) {
    for (uint32_t i = 0; i < 2 && !is_pixel(selector); i++) {
        IrValue condition = ir_condition(choice), base = choice->arguments[IR_SELECT_IF_FALSE - i];
        MirOperand added = increment_of(selector, choice->arguments[IR_SELECT_IF_TRUE + i], base);
        if (added.file)
            return SELECT(selector, D3DSIO_MAD, PRODUCT,
                          i ? opposite(selector, condition) : selector->values[condition], added,
                          selector->values[base]);
    }
    return (MirOperand){0};
}

static MirOperand choose(Selector *selector, IrValue condition, MirOperand a, MirOperand b) {
    MirOperand boolean = selector->values[condition];
    if (is_literal(&a, 1) && is_literal(&b, 0)) return boolean;
    if (is_pixel(selector)) return choose_by_sign(selector, sm1_condition(selector, condition), a, b);
    if (is_literal(&b, 0)) return SELECT(selector, D3DSIO_MUL, PRODUCT, boolean, a);
    if (a.file == FILE_LITERAL && b.file == FILE_LITERAL) {
        float span = float_of_bits(a.lanes[0]) - float_of_bits(b.lanes[0]);
        if (span + float_of_bits(b.lanes[0]) == float_of_bits(a.lanes[0]))
            return SELECT(selector, D3DSIO_MAD, PRODUCT, boolean, operand_of_float(span), b);
    }

    /* Unlike b + boolean * (a - b), the form boolean * a + !boolean * b is exact. If b may be taken as finite, its
     * second term can be had without the negation. */
    bool is_finite =
        select_at(selector, selector->current)->flags & IR_ASSUME_FINITE && !is_literal(&a, 0) && b.file == FILE_CELLS;
    MirOperand rest = is_finite ? SELECT(selector, D3DSIO_MAD, PRODUCT, operand_negated(boolean), b, b)
                                : SELECT(selector, D3DSIO_MUL, PRODUCT, opposite(selector, condition), b);
    return is_literal(&a, 0) ? rest : SELECT(selector, D3DSIO_MAD, PRODUCT, boolean, a, rest);
}

static MirOperand logic(Selector *selector, const IrInstruction *instruction) {
    IrValue first = instruction->arguments[IR_LEFT];
    if (instruction->op == IR_AND)
        return choose(selector, first, select_argument(selector, IR_RIGHT), operand_of_float(0));
    if (instruction->op == IR_OR && is_pixel(selector))
        return choose(selector, first, operand_of_float(1), select_argument(selector, IR_RIGHT));
    if (instruction->op == IR_OR)
        return SELECT(selector, D3DSIO_MAX, PRODUCT, select_argument(selector, IR_LEFT),
                      select_argument(selector, IR_RIGHT));

    if (!is_pixel(selector)) {
        selection_of(selector)->opposites[selector->current] = select_argument(selector, IR_OPERAND);
        return opposite(selector, first);
    }

    Sm1Condition condition = sm1_condition(selector, first);
    return boolean_of(selector, (Sm1Condition){condition.test, !condition.inverted});
}

/* A value without its ABS, for rsq, log and pow, which take the absolute value themselves. */
static MirOperand magnitude(const Selector *selector, IrValue value) {
    const IrInstruction *producer = select_at(selector, value);
    return selector->values[producer->op == IR_ABS ? ir_operand(producer) : value];
}

/* Whether an instruction of the same kind and source location stands near this one, as the lanes of a vector would. */
static bool has_neighbour_alike(const Selector *selector) {
    enum { REACH = 4 };
    const IrInstruction *instruction = select_at(selector, selector->current);
    for (IrValue value = selector->current - MIN(selector->current, REACH);
         value <= selector->current + REACH && value < selector->program->code.count; value++)
        if (value != selector->current && select_at(selector, value)->op == instruction->op &&
            select_at(selector, value)->location == instruction->location)
            return true;
    return false;
}

/* Selects an EXP2. exp2(log2(x) * y) becomes pow for a scalar. For a vector it stays as it is, since its logs, one mul
 * and its exps take fewer slots than its pows. */
static MirOperand power_of_two(Selector *selector, const IrInstruction *instruction) {
    const IrInstruction *product = select_sole(selector, ir_operand(instruction), IR_MUL);
    for (uint32_t i = 0; i < 2 && product && version_of(selector) >= SM1_2_0; i++) {
        const IrInstruction *logarithm = select_sole(selector, product->arguments[i], IR_LOG2);
        if (logarithm && !has_neighbour_alike(selector))
            return SELECT(selector, D3DSIO_POW, SCALAR | MIR_TEMPORARY | MIR_APART,
                          magnitude(selector, ir_operand(logarithm)), selector->values[product->arguments[1 - i]]);
    }
    return SELECT(selector, D3DSIO_EXP, SCALAR, select_argument(selector, IR_OPERAND));
}

/* Selects the specular term of HLSL's lit, which is l > 0 && h > 0 ? pow(h, m) : 0 at one place in the source. Returns
 * an operand of FILE_NONE for any other SELECT. */
static MirOperand specular(Selector *selector, const IrInstruction *choice) {
    const IrInstruction *both = select_at(selector, ir_condition(choice)),
                        *power = select_sole(selector, choice->arguments[IR_SELECT_IF_TRUE], IR_EXP2);
    const IrInstruction *product = power ? select_sole(selector, ir_operand(power), IR_MUL) : NULL;
    if (is_pixel(selector) || both->op != IR_AND || !product || power->location != choice->location ||
        !is_literal(&selector->values[choice->arguments[IR_SELECT_IF_FALSE]], 0))
        return (MirOperand){0};

    for (uint32_t i = 0; i < 4; i++) {
        const IrInstruction *light = select_at(selector, both->arguments[i % 2]),
                            *half = select_at(selector, both->arguments[!(i % 2)]),
                            *logarithm = select_at(selector, product->arguments[i / 2]);
        if (light->op != IR_LT || half->op != IR_LT || logarithm->op != IR_LOG2 ||
            ir_operand(logarithm) != ir_right(half) || ir_left(light) != ir_left(half) ||
            !is_literal(&selector->values[ir_left(half)], 0))
            continue;

        const IrValue terms[] = {ir_right(light), ir_right(half), ir_right(half), product->arguments[!(i / 2)]};
        MirOperation operation = {.opcode = D3DSIO_LIT,
                                  .traits = MIR_TUPLE | MIR_UNSWIZZLED,
                                  .source_count = 1,
                                  .sources = {select_gather_values(selector, terms, 4, GATHER_FLOATS)}};
        MirOperand results = select_operation(selector, &operation, 4);
        return operand_lane(&results, 2);
    }
    return (MirOperand){0};
}

static MirOperand sine_or_cosine(Selector *selector, const IrInstruction *instruction) {
    Sm1Selection *selection = selection_of(selector);
    IrValue angle = ir_operand(instruction);
    bool is_sine = instruction->op == IR_SIN;
    for (const Sm1Sincos *known = selection->sincoses; known < selection->sincoses + COUNT_OF(selection->sincoses);
         known++)
        if (known->angle == angle && known->block == selector->block)
            return operand_lane(&known->cosine_and_sine, is_sine);

    MirOperation operation = {.opcode = D3DSIO_SINCOS,
                              .traits = MIR_TUPLE | MIR_UNSWIZZLED | MIR_TEMPORARY | MIR_APART,
                              .source_count = 1,
                              .sources = {select_argument(selector, IR_OPERAND)}};

    /* In shader model 2, sincos leaves z undefined, so nothing else may live there. */
    uint32_t wanted = selector->uses[angle] > 1 ? 3 : 1u << is_sine;
    MirOperand both = select_operation(selector, &operation, version_of(selector) < SM1_3_0 ? 7 : wanted);
    selection->sincoses[selection->sincos_count++ % COUNT_OF(selection->sincoses)] =
        (Sm1Sincos){angle, selector->block, both};
    return operand_lane(&both, is_sine);
}

/* Selects a FRACT. vs_1_1 gets the fraction from the y of expp, since its frc is a macro of three slots. */
static MirOperand fraction(Selector *selector) {
    if (version_of(selector) >= SM1_2_0)
        return SELECT(selector, D3DSIO_FRC, MIR_LANEWISE, select_argument(selector, IR_OPERAND));

    MirOperation operation = {.opcode = D3DSIO_EXPP,
                              .traits = MIR_TUPLE | MIR_UNSWIZZLED,
                              .source_count = 1,
                              .sources = {select_argument(selector, IR_OPERAND)}};
    MirOperand parts = select_operation(selector, &operation, 2);
    return operand_lane(&parts, 1);
}

/* Whether a dot product of two terms should be a dp2add. dp2add may need a literal 0, which cannot be read in the same
 * instruction as a uniform. */
static bool suits_dp2add(const Selector *selector, IrValue value) {
    const IrInstruction *dot = select_at(selector, value);
    for (uint32_t i = 0; i < dot->argument_count; i++)
        if (sm1_is_file(&selector->values[dot->arguments[i]], D3DSPR_CONST)) return false;
    return is_pixel(selector) && !select_prefers_mads(selector, value);
}

static MirOperand dot_of_two(Selector *selector, IrValue dot, MirOperand addend) {
    MirOperand sources[3] = {[MIR_ADDEND] = addend};
    select_dot_sides(selector, select_at(selector, dot), sources);
    return select_scalar(selector, D3DSIO_DP2ADD, SCALAR, sources, 3);
}

/* lrp takes two slots, like the add and the mad that it stands for. Those two are better where the add absorbs a
 * product, where lrp would need a source moved, and where the result may go straight to an output. */
static bool suits_lrp(const Selector *selector, const IrInstruction *lerp) {
    uint32_t constants = 0, inputs = 0;
    for (uint32_t i = 0; i < lerp->argument_count; i++) {
        const MirOperand *source = &selector->values[lerp->arguments[i]];
        bool is_constant = source->file == FILE_LITERAL || sm1_is_file(source, D3DSPR_CONST);
        constants += is_constant;
        inputs += !is_constant && source->file != FILE_CELLS;
    }
    return is_pixel(selector) && constants < 2 && inputs < 2 &&
           !select_sole(selector, lerp->arguments[IR_LERP_TO], IR_MUL) &&
           !selection_of(selector)->is_output[selector->current];
}

static bool select_arithmetic(Selector *selector, const IrInstruction *instruction, MirOperand *result) {
    const IrValue *arguments = instruction->arguments;
    MirOperand a = select_argument(selector, IR_LEFT),
               b = instruction->argument_count > 1 ? select_argument(selector, IR_RIGHT) : a;

    switch (instruction->op) {
    case IR_ABS: *result = absolute(selector, a); break;
    case IR_SAT:
        if (is_pixel(selector) || version_of(selector) >= SM1_3_0) return false;
        *result = SELECT(selector, D3DSIO_MIN, PRODUCT, SELECT(selector, D3DSIO_MAX, PRODUCT, a, operand_of_float(0)),
                         operand_of_float(1));
        break;
    case IR_ADD:
        for (uint32_t i = 0; i < 2; i++) {
            if (!select_sole(selector, arguments[i], IR_DOT2) || !suits_dp2add(selector, arguments[i])) continue;
            *result = dot_of_two(selector, arguments[i], i ? a : b);
            return true;
        }
        return false;
    case IR_DOT2:
        *result = suits_dp2add(selector, selector->current)
                      ? dot_of_two(selector, selector->current, operand_of_float(0))
                      : select_dot_by_mads(selector, instruction);
        break;
    case IR_LERP:
        if (!suits_lrp(selector, instruction)) return false;
        *result = SELECT(selector, D3DSIO_LRP, MIR_ARITHMETIC | MIR_TEMPORARY | MIR_APART,
                         select_argument(selector, IR_LERP_FACTOR), b, a);
        break;
    case IR_MIN: *result = SELECT(selector, D3DSIO_MIN, PRODUCT, a, b); break;
    case IR_MAX: *result = SELECT(selector, D3DSIO_MAX, PRODUCT, a, b); break;
    case IR_RCP: *result = SELECT(selector, D3DSIO_RCP, SCALAR, a); break;
    case IR_RSQ: *result = SELECT(selector, D3DSIO_RSQ, SCALAR, magnitude(selector, arguments[IR_OPERAND])); break;
    case IR_LOG2: *result = SELECT(selector, D3DSIO_LOG, SCALAR, magnitude(selector, arguments[IR_OPERAND])); break;
    case IR_EXP2: *result = power_of_two(selector, instruction); break;
    case IR_SIN:
    case IR_COS: *result = sine_or_cosine(selector, instruction); break;
    case IR_FRACT: *result = fraction(selector); break;
    case IR_EQ:
    case IR_NE:
    case IR_LT:
    case IR_GE:
    case IR_IEQ:
    case IR_INE:
    case IR_ILT:
    case IR_IGE:
    case IR_XOR: *result = compare(selector, instruction->op); break;
    case IR_SELECT:
        *result = specular(selector, instruction);
        if (!result->file) *result = conditional_sum(selector, instruction);
        if (!result->file)
            *result =
                choose(selector, arguments[IR_SELECT_CONDITION], b, select_argument(selector, IR_SELECT_IF_FALSE));
        break;
    case IR_AND:
    case IR_OR:
    case IR_NOT: *result = logic(selector, instruction); break;
    case IR_FTOI:
    case IR_ITOF:
    case IR_UTOF: *result = a; break;
    case IR_IADD: *result = SELECT(selector, D3DSIO_ADD, PRODUCT, a, integer_argument(selector, IR_RIGHT)); break;
    case IR_IMUL: *result = SELECT(selector, D3DSIO_MUL, PRODUCT, a, integer_argument(selector, IR_RIGHT)); break;
    case IR_ISUB:
        *result = difference(selector, integer_argument(selector, IR_LEFT), integer_argument(selector, IR_RIGHT));
        break;
    default: return false;
    }
    return true;
}

static bool lies_in_order(const MirOperand *scalars, uint32_t count, uint32_t type) {
    for (uint32_t i = 0; i < count; i++)
        if (!operands_agree(&scalars[i], &scalars[0]) || scalars[i].lanes[0] != i) return false;
    return sm1_is_file(scalars, type) && !scalars[0].modifiers;
}

/* If all the coordinates are divided by one value, as for texldp, this gives that value and puts the dividends in
 * `scalars`. Otherwise it gives 0. */
static IrValue find_projection(const Selector *selector, const IrValue *coordinates, uint32_t count,
                               MirOperand *scalars) {
    for (uint32_t side = 0; side < 2 && select_at(selector, coordinates[0])->op == IR_MUL; side++) {
        IrValue reciprocal = select_at(selector, coordinates[0])->arguments[side];
        MirOperand dividends[3];
        uint32_t found = 0;

        for (; found < count && select_at(selector, reciprocal)->op == IR_RCP; found++) {
            const IrInstruction *product = select_at(selector, coordinates[found]);
            if (product->op != IR_MUL || (ir_left(product) != reciprocal && ir_right(product) != reciprocal)) break;
            dividends[found] = selector->values[product->arguments[ir_left(product) == reciprocal]];
        }

        if (found < count) continue;
        memcpy(scalars, dividends, count * sizeof *scalars);
        return ir_operand(select_at(selector, reciprocal));
    }
    return 0;
}

/* Gathers a texture instruction's coordinates, with `fourth`, if given, in w. Below shader model 3 they cannot be
 * swizzled. */
static MirOperand texture_vector(Selector *selector, MirOperand *scalars, uint32_t count, IrValue fourth) {
    if (count == 1) scalars[count++] = scalars[0];
    if (fourth) {
        scalars[3] = selector->values[fourth];
        if (count == 2) scalars[2] = scalars[3];
        if (count == 2 && sm1_is_file(&scalars[3], D3DSPR_TEXTURE) && operands_agree(&scalars[0], &scalars[3]))
            scalars[2].lanes[0] = 2;
        count = 4;
    }

    bool is_free = version_of(selector) >= SM1_3_0 || lies_in_order(scalars, count, D3DSPR_TEXTURE);
    return select_gather(selector, scalars, count, is_free ? 0 : GATHER_IN_ORDER);
}

static MirOperand sample(Selector *selector, const IrInstruction *instruction) {
    const IrValue *arguments = instruction->arguments;
    IrSampleMode mode = instruction->imm.sample.mode;
    IrDimension dimension = instruction->imm.sample.dimension;
    uint32_t opcode = D3DSIO_TEX;

    if (mode == IR_SAMPLE_LEVEL) opcode = D3DSIO_TEXLDL;
    if (mode == IR_SAMPLE_GRADIENT) opcode = D3DSIO_TEXLDD;

    /* Only a level_9 shader's companion may compare, and it gives the reference value as the third coordinate. */
    IrValue reference = arguments[IR_SAMPLE_REFERENCE];
    if (mode > IR_SAMPLE_GRADIENT || dimension > IR_TEXTURE_1D ||
        (reference && (dimension != IR_TEXTURE_2D || reference != arguments[IR_SAMPLE_COORDINATE + 2])) ||
        arguments[IR_SAMPLE_OFFSET] || !sm1_op(target_of(selector)->profile, opcode) ||
        (opcode == D3DSIO_TEXLDD && !sm1_has(target_of(selector), PROFILE_GRADIENTS)))
        select_refuse(selector, "such way of sampling");

    static const struct {
        uint8_t coordinates, texture_type;
    } kinds[] = {[IR_TEXTURE_1D] = {1, SM1_TEXTURE_2D},
                 [IR_TEXTURE_2D] = {2, SM1_TEXTURE_2D},
                 [IR_TEXTURE_3D] = {3, SM1_TEXTURE_VOLUME},
                 [IR_TEXTURE_CUBE] = {3, SM1_TEXTURE_CUBE}};
    static const uint8_t first_arguments[] = {IR_SAMPLE_COORDINATE, IR_SAMPLE_DDX, IR_SAMPLE_DDY};
    uint32_t count = kinds[dimension].coordinates + (reference != 0);
    MirOperation operation = {.opcode = (uint16_t)opcode,
                              .source_count = mode == IR_SAMPLE_GRADIENT ? 3 : 1,
                              .traits =
                                  MIR_TUPLE | MIR_UNSWIZZLED | MIR_UNMASKED | (is_pixel(selector) ? 0 : MIR_TEMPORARY),
                              .imm = {[SM1_IMM_CONTROL] = mode == IR_SAMPLE_BIAS ? SM1_LOD_BIAS : 0,
                                      [SM1_IMM_SAMPLER] = instruction->imm.sample.sampler,
                                      [SM1_IMM_TEXTURE_TYPE] = kinds[dimension].texture_type}};

    for (uint32_t i = 0; i < operation.source_count; i++) {
        const IrValue *values = &arguments[first_arguments[i]];
        MirOperand scalars[4];
        for (uint32_t j = 0; j < count; j++) scalars[j] = values[j] ? selector->values[values[j]] : operand_of_float(0);
        IrValue divisor = mode == IR_SAMPLE_AUTO ? find_projection(selector, values, count, scalars) : 0;
        if (divisor) operation.imm[SM1_IMM_CONTROL] = SM1_PROJECT;
        operation.sources[i] =
            texture_vector(selector, scalars, count,
                           mode == IR_SAMPLE_BIAS || mode == IR_SAMPLE_LEVEL ? arguments[IR_SAMPLE_LOD] : divisor);
    }
    return select_operation(selector, &operation, 0xf);
}

static MirOperand uniform(Selector *selector, const IrInstruction *instruction) {
    const Shader *shader = selector->mir->codegen->shader;
    uint32_t word = instruction->imm.uniform.word;
    if (instruction->imm.uniform.buffer == SHADER_TABLE && instruction->op == IR_UNIFORM)
        return constant(word < shader->table_words ? shader->table[word] : 0);

    MirOperand operand =
        sm1_uniform_operand(target_of(selector), instruction->imm.uniform.buffer, word, CONSTANT_FLOATS);
    if (instruction->op != IR_UNIFORM_AT || operand.file == FILE_LITERAL) return operand;
    sm1_note_reach(target_of(selector), &operand, instruction->imm.uniform.span);
    select_index(selector, &operand, ir_index(instruction));
    return operand;
}

static MirOperand input(Selector *selector, const IrInstruction *instruction) {
    const Sm1IoRegister *io = sm1_input_register(target_of(selector), instruction);
    MirOperand operand = operand_of_register(io->type, io->index, 0, instruction->imm.io.component);
    if (io->type != D3DSPR_MISCTYPE) return operand;
    if (io->index == D3DSMO_POSITION && instruction->imm.io.component >= 2)
        select_refuse(selector, "z or w in the pixel's position");
    if (io->index == D3DSMO_POSITION) return operand;

    /* Only the sign of the face is defined. */
    Sm1Condition is_front = {operand_of_register(io->type, io->index, 0, 0), false};

    selection_of(selector)->conditions[selector->current] = is_front;
    return choose_by_sign(selector, is_front, operand_of_float(1), operand_of_float(-1));
}

static void output(Selector *selector, const IrInstruction *instruction) {
    MirProgram *mir = selector->mir;
    const Sm1IoRegister *io = &target_of(selector)->outputs[instruction->imm.io.slot];
    uint8_t file = FILE_OF_TARGET + io->type;
    if (!mir->target.moves_to_outputs || io->type != D3DSPR_COLOROUT) {
        select_output(selector, mir_output(mir, file, io->index, instruction->imm.io.component),
                      selector->values[ir_stored_value(instruction)]);
        return;
    }

    /* Below shader model 3 a colour is written once and whole, by a move without a swizzle. */
    MirOperand *color = selection_of(selector)->colors[io->index];
    color[instruction->imm.io.component] = selector->values[ir_stored_value(instruction)];
    if (selection_of(selector)->last_outputs[io->index] != selector->current) return;

    MirOperation operation = {
        .opcode = D3DSIO_MOV, .traits = MIR_LANEWISE, .source_count = 1, .result = {.file = FILE_CELLS, .count = 4}};
    for (uint32_t i = 0; i < 4; i++) {
        operation.result.lanes[i] = mir_output(mir, file, io->index, i);
        if (!color[i].file) color[i] = operand_of_float(0);
    }

    bool is_ready = true;
    for (uint32_t i = 0; i < 4; i++) is_ready &= color[i].file == FILE_LITERAL;
    is_ready |= color[0].file >= FILE_OF_TARGET && lies_in_order(color, 4, color[0].file - FILE_OF_TARGET);
    operation.sources[MIR_OPERAND] = select_gather(selector, color, 4, is_ready ? 0 : GATHER_IN_ORDER);
    select_operation(selector, &operation, 0);
}

static bool select_instruction(Selector *selector, IrValue value, const IrInstruction *instruction) {
    MirOperand *result = &selector->values[value];
    if (sm1_is_computed_gradient(target_of(selector), selector->program, instruction)) sm1_note_gradient(selector);

    switch (instruction->op) {
    case IR_CONSTANT: *result = constant(instruction->imm.bits); break;
    case IR_UNIFORM:
    case IR_UNIFORM_AT: *result = uniform(selector, instruction); break;
    case IR_INPUT: *result = input(selector, instruction); break;
    case IR_OUTPUT: output(selector, instruction); break;
    case IR_SAMPLE: *result = sample(selector, instruction); break;
    case IR_DDX:
    case IR_DDY:
        if (!sm1_has(target_of(selector), PROFILE_GRADIENTS)) select_refuse(selector, "derivatives");
        *result = SELECT(selector, instruction->op == IR_DDX ? D3DSIO_DSX : D3DSIO_DSY, MIR_ARITHMETIC,
                         select_argument(selector, IR_OPERAND));
        break;
    default:
        return ir_has_trait(instruction, IR_ARITHMETIC) ? select_arithmetic(selector, instruction, result)
                                                        : sm1_select_flow(selector, instruction);
    }
    return true;
}

void sm1_select(Sm1Target *target) {
    Codegen *codegen = target->codegen;
    const IrProgram *program = &codegen->shader->program;
    MirTarget description = {D3DSIO_MOV,
                             D3DSIO_ADD,
                             D3DSIO_MUL,
                             D3DSIO_MAD,
                             {D3DSIO_DP2ADD, D3DSIO_DP3, D3DSIO_DP4},
                             .zero_wins = true,
                             .has_few_swizzles = !sm1_has(target, PROFILE_ANY_SWIZZLE),
                             .moves_to_outputs = target->profile.pixel && target->profile.version < SM1_3_0,
                             .literal_file = FILE_OF_TARGET + D3DSPR_CONST,
                             .allows = sm1_allows_swizzles,
                             .context = target};
    Sm1Selection selection = {
        .target = target,
        .is_output = CODEGEN_NEW(codegen, bool, program->code.count),
        .loads = CODEGEN_NEW(codegen, uint32_t, program->variable_count),
        .conditions = CODEGEN_NEW(codegen, Sm1Condition, target->profile.pixel ? program->code.count : 0),
        .opposites = CODEGEN_NEW(codegen, MirOperand, target->profile.pixel ? 0 : program->code.count),
        .opposite_blocks = CODEGEN_NEW(codegen, uint32_t, program->code.count)};

    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        if (instruction->op == IR_LOAD) selection.loads[instruction->imm.variable]++;
        if (instruction->op != IR_OUTPUT) continue;
        if (instruction->imm.io.slot >= codegen->shader->outputs.count)
            codegen_fail(codegen, instruction->location, ERROR_SEMANTIC, "an output is not declared");
        const Sm1IoRegister *io = &target->outputs[instruction->imm.io.slot];
        selection.is_output[ir_stored_value(instruction)] = true;
        if (io->type == D3DSPR_COLOROUT) selection.last_outputs[io->index] = value;
    }

    mir_begin(&target->mir, codegen, &description);
    select_program(&target->mir, program, select_instruction, &selection);
}
