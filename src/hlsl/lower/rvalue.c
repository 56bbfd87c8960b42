/* Rvalues, conversions between base types, and the binary operators. Shader models 1 to 3 have no integers, so there
 * integers are held as floats with whole values. */
#include "hlsl/lower/lower.h"

void lower_count_steps(HlslLowering *l, uint32_t count) {
    Status status = l->builder.status;
    if (status.code == STATUS_OUT_OF_MEMORY) hlsl_fatal_out_of_memory(l->c);
    if (status_failed(status)) hlsl_fatal(l->c, l->unit->location, 3079, "%s", status.message);

    if ((l->unit->steps += count) > HLSL_MAX_STEPS)
        hlsl_fatal(l->c, l->unit->location, 3079,
                   "with calls inlined and loops unrolled, the shader takes more than %d steps", HLSL_MAX_STEPS);
}

void lower_enter(HlslLowering *l, SourceLocation location) {
    enum { MAX_DEPTH = 3 * HLSL_MAX_NESTING };
    l->unit->location = l->builder.location = location;
    if (++l->depth > MAX_DEPTH)
        hlsl_fatal(l->c, location, 3079, "with calls inlined, this is nested more than %d deep", MAX_DEPTH);
    lower_count_steps(l, 1);
}

Rvalue lower_new_rvalue(HlslLowering *l, uint32_t count) {
    lower_count_steps(l, count);
    return (Rvalue){arena_allocate_raw(&l->c->arena, count * sizeof(IrValue), sizeof(IrValue)), count};
}

Rvalue lower_scalar(HlslLowering *l, IrValue value) {
    Rvalue one = lower_new_rvalue(l, 1);
    *one.at = value;
    return one;
}

Rvalue lower_zeros(HlslLowering *l, uint32_t count) {
    IrValue zero = ir_bits(l->ir, 0);
    Rvalue zeros = lower_new_rvalue(l, count);
    for (uint32_t i = 0; i < count; i++) zeros.at[i] = zero;
    return zeros;
}

bool lower_is_constant(const HlslLowering *l, IrValue value, uint32_t *bits) {
    return ir_is_constant(&l->builder.program, value, bits);
}

bool lower_all_constant(const HlslLowering *l, Rvalue value) {
    uint32_t bits;
    for (uint32_t i = 0; i < value.count; i++)
        if (!lower_is_constant(l, value.at[i], &bits)) return false;
    return true;
}

IrValue lower_select(HlslLowering *l, IrValue test, IrValue a, IrValue b) {
    if (!lower_is_joined_double(l, a) && !lower_is_joined_double(l, b)) return IR(l->ir, SELECT, test, a, b);
    IrDouble first = lower_split_double(l, a);
    return lower_join_double(l, ir_double_select(l->ir, test, first, lower_split_double(l, b)));
}

Rvalue lower_each(HlslLowering *l, IrOp op, const Rvalue *operands) {
    uint32_t arity = ir_ops[op].argument_count, count = operands[arity - 1].count;
    for (uint32_t i = 0; i < arity; i++) count = count ? MAX(count, operands[i].count) : 0;

    Rvalue result = lower_new_rvalue(l, count);
    assert(arity <= 3);
    for (uint32_t i = 0; i < count; i++) {
        IrValue arguments[3] = {0};
        for (uint32_t j = 0; j < arity; j++) arguments[j] = operands[j].at[operands[j].count == 1 ? 0 : i];
        result.at[i] = op == IR_SELECT ? lower_select(l, arguments[IR_SELECT_CONDITION], arguments[IR_SELECT_IF_TRUE],
                                                      arguments[IR_SELECT_IF_FALSE])
                                       : ir_emit(l->ir, op, arguments, arity, NULL);
    }
    return result;
}

void lower_require_model(HlslLowering *l, unsigned model, const char *what) {
    if (l->profile && l->profile->major * 10u + MIN(l->profile->minor, 9) < model)
        hlsl_fatal(l->c, l->unit->location, 4532, "%s needs shader model %u.%u, and the target is %s", what, model / 10,
                   model % 10, l->profile->name);
}

IrValue lower_integer(HlslLowering *l, BaseType base, int32_t number) {
    if (!lower_is_float(l, base)) return ir_bits(l->ir, (uint32_t)number);
    return ir_float(l->ir, is_unsigned(base) ? (float)(uint32_t)number : (float)number);
}

IrValue lower_change_base(HlslLowering *l, IrValue value, BaseType from, BaseType to) {
    uint32_t bits;
    if (from == to || from == BASE_OBJECT || to == BASE_OBJECT) return value;
    if (lower_is_double(l, from)) return lower_from_double(l, value, to);
    if (lower_is_double(l, to)) return lower_to_double(l, value, from);

    if (to == BASE_BOOL)
        return ir_emit(l->ir, lower_is_float(l, from) ? IR_NE : IR_INE, (IrValue[]){value, ir_bits(l->ir, 0)}, 2, NULL);
    if (from == BASE_BOOL) return IR(l->ir, SELECT, value, lower_integer(l, to, 1), ir_bits(l->ir, 0));
    if (to == BASE_DOUBLE && l->has_integers && !lower_is_constant(l, value, &bits))
        lower_check_double_support(l, l->unit->location);

    if (is_floating(from) == is_floating(to)) return value;
    if (!l->has_integers) return is_floating(from) ? IR(l->ir, TRUNC, value) : value;
    IrOp op = is_floating(from) ? (is_unsigned(to) ? IR_FTOU : IR_FTOI) : (is_unsigned(from) ? IR_UTOF : IR_ITOF);
    return ir_emit(l->ir, op, &value, 1, NULL);
}

void lower_check_double_support(HlslLowering *l, SourceLocation location) {
    if (l->profile && !l->has_doubles && (l->has_integers || !(l->c->flags & HLSL_BACKWARDS_COMPATIBLE)))
        hlsl_fatal(l->c, location, 3649, "double precision needs shader model 5");
}

Rvalue lower_convert(HlslLowering *l, Rvalue value, const HlslType *from, const HlslType *to) {
    if (hlsl_same_type(from, to)) return value;
    const uint8_t *sources = hlsl_base_types(l->c, from), *bases = hlsl_base_types(l->c, to);
    Rvalue result = lower_new_rvalue(l, to->components);
    for (uint32_t i = 0; i < result.count; i++) {

        uint32_t source = lower_source_component(from, to, i);
        bool repeats = i && value.count == 1 && bases[i] == bases[i - 1];
        result.at[i] = repeats ? result.at[i - 1] : lower_change_base(l, value.at[source], sources[source], bases[i]);
    }
    return result;
}

uint32_t lower_source_component(const HlslType *from, const HlslType *to, uint32_t component) {
    if (from->components == 1) return 0;
    if (from->kind != TYPE_MATRIX || to->kind != TYPE_MATRIX) return component;
    return component / to->columns * from->columns + component % to->columns;
}

IrValue lower_from_word(HlslLowering *l, IrValue word, BaseType base) {
    if (base == BASE_DOUBLE) lower_check_double_support(l, l->unit->location);
    return base == BASE_BOOL ? lower_change_base(l, word, BASE_UINT, base) : word;
}

IrValue lower_to_word(HlslLowering *l, IrValue value, BaseType base) {
    if (base == BASE_DOUBLE) lower_check_double_support(l, l->unit->location);
    /* As in fxc's code, true is stored as all ones where the hardware has integers, and as 1.0 elsewhere. */
    return base == BASE_BOOL && !lower_has_bitwise_operations(l) ? lower_change_base(l, value, base, BASE_UINT) : value;
}

Rvalue lower_negate(HlslLowering *l, BaseType base, Rvalue value) {
    if (lower_is_double(l, base)) return lower_double_unary(l, ir_double_negate, value);
    return lower_is_float(l, base) ? EACH(NEG, value) : EACH(INEG, value);
}

static bool is_power_of_two(const HlslLowering *l, Rvalue value) {
    uint32_t bits;
    for (uint32_t i = 0; i < value.count; i++)
        if (!lower_is_constant(l, value.at[i], &bits) || __builtin_popcount(bits) != 1) return false;
    return true;
}

static Rvalue divide_unsigned(HlslLowering *l, bool remainder, Rvalue a, Rvalue b) {
    if (!is_power_of_two(l, b) || (remainder && !lower_has_bitwise_operations(l)))
        return remainder ? EACH(UMOD, a, b) : EACH(UDIV, a, b);
    return remainder ? EACH(AND, a, EACH(ISUB, b, BITS(1))) : EACH(USHR, a, EACH(TRAILINGZEROS, b));
}

/* Integer division for profiles without integers. It divides the magnitudes, and then restores the sign. */
static Rvalue divide_whole_floats(HlslLowering *l, bool remainder, BaseType base, Rvalue a, Rvalue b) {
    Rvalue magnitudes[] = {is_unsigned(base) ? a : EACH(ABS, a), is_unsigned(base) ? b : EACH(ABS, b)};
    for (size_t i = 0; i < COUNT_OF(magnitudes) && l->has_fractional_integers; i++)
        magnitudes[i] = EACH(FLOOR, magnitudes[i]);
    /* The reciprocal is inexact, so 0.5 is added to keep a whole quotient from coming out just below its true value. */
    bool exact = lower_all_constant(l, a) && lower_all_constant(l, b);
    Rvalue magnitude = EACH(FLOOR, exact ? EACH(DIV, magnitudes[0], magnitudes[1])
                                         : EACH(MUL, EACH(ADD, magnitudes[0], REAL(0.5f)), EACH(RCP, magnitudes[1])));
    if (remainder) magnitude = EACH(SUB, magnitudes[0], EACH(MUL, magnitudes[1], magnitude));
    Rvalue result = is_unsigned(base) ? magnitude
                                      : EACH(SELECT, EACH(GE, remainder ? a : EACH(MUL, a, b), REAL(0)), magnitude,
                                             EACH(NEG, magnitude));

    /* fxc takes the remainder of a number that may be negative to reach the divisor, and gives an array that it indexes
     * one register more. */
    if (remainder && result.count == 1 && !exact)
        lower_note_ceiling(
            l, (KnownCeiling){*result.at, *magnitudes[1].at, is_unsigned(base) || !lower_may_be_negative(l, *a.at)});
    return result;
}

static Rvalue divide_integers(HlslLowering *l, bool remainder, BaseType base, Rvalue a, Rvalue b) {
    /* Inside a branch or a loop, a division by zero may never be executed, so there it is no error. */
    uint32_t bits;
    for (uint32_t i = 0; i < b.count; i++)
        if (lower_is_constant(l, b.at[i], &bits) && !bits && !l->breakable && !l->builder.depth &&
            !lower_has_given_up(l))
            hlsl_fatal(l->c, l->unit->location, 4010, "integer divide by zero");

    if (!l->has_integers) return divide_whole_floats(l, remainder, base, a, b);
    if (is_unsigned(base)) return divide_unsigned(l, remainder, a, b);

    /* The IR has only unsigned division, so the magnitudes are divided and the sign is restored. */
    Rvalue negative = EACH(ILT, remainder || is_power_of_two(l, b) ? a : EACH(XOR, a, b), BITS(0));
    Rvalue magnitudes[] = {EACH(IMAX, a, EACH(INEG, a)), EACH(IMAX, b, EACH(INEG, b))};
    Rvalue magnitude = divide_unsigned(l, remainder, magnitudes[0], magnitudes[1]);
    return EACH(SELECT, negative, EACH(INEG, magnitude), magnitude);
}

static Rvalue float_remainder(HlslLowering *l, Rvalue a, Rvalue b) {
    Rvalue quotient = EACH(DIV, a, b);
    if (l->has_integers || lower_all_constant(l, quotient)) return EACH(SUB, a, EACH(MUL, b, EACH(TRUNC, quotient)));
    Rvalue fraction = EACH(FRACT, EACH(ABS, quotient));
    return EACH(MUL, EACH(SELECT, EACH(GE, quotient, REAL(0)), fraction, EACH(NEG, fraction)), b);
}

/* Lowers a bitwise operation. Below shader model 4 that is possible only if it folds to a constant. */
static Rvalue bitwise(HlslLowering *l, IrOp op, BaseType base, Rvalue a, Rvalue b) {
    if (!lower_is_float(l, base)) return lower_each(l, op, (Rvalue[]){a, b});
    Rvalue operands[] = {EACH(FTOI, a), EACH(FTOI, b)};
    if (!lower_all_constant(l, a) || !lower_all_constant(l, b))
        lower_require_constant(l, "below shader model 4, the operands of a bitwise operation");
    return EACH(ITOF, lower_each(l, op, operands));
}

/* Compares bools below shader model 4. For `if (uniform == true)` fxc reads a c register, and not a b register. So the
 * read of the uniform gets a form that the code generator does not take for a static condition. */
static Rvalue compare_truths(HlslLowering *l, bool equal, Rvalue a, Rvalue b) {
    if (lower_all_constant(l, a) && !lower_all_constant(l, b)) return compare_truths(l, equal, b, a);
    const IrInstruction *test = ir_at(&l->builder.program, *a.at);
    if (a.count == 1 && test->op == IR_NE && ir_at(&l->builder.program, ir_left(test))->op == IR_UNIFORM) {
        Rvalue uniform = lower_scalar(l, ir_left(test)), other = lower_scalar(l, ir_right(test));
        a = EACH(LT, REAL(0), EACH(ABS, EACH(SUB, uniform, other)));
    }
    return equal ? EACH(SELECT, a, b, EACH(NOT, b)) : EACH(SELECT, a, EACH(NOT, b), b);
}

Rvalue lower_operator(HlslLowering *l, unsigned op, BaseType base, Rvalue a, Rvalue b) {
    static const struct {
        uint16_t op;
        uint8_t float_op, signed_op, unsigned_op; /* The IrOp for each kind of operand. */
        bool swapped, is_bitwise;
    } operators[] = {
        {'*', IR_MUL, IR_IMUL, IR_IMUL, false, false}, {'+', IR_ADD, IR_IADD, IR_IADD, false, false},
        {'-', IR_SUB, IR_ISUB, IR_ISUB, false, false}, {'<', IR_LT, IR_ILT, IR_ULT, false, false},
        {'>', IR_LT, IR_ILT, IR_ULT, true, false},     {T_GE, IR_GE, IR_IGE, IR_UGE, false, false},
        {T_LE, IR_GE, IR_IGE, IR_UGE, true, false},    {T_EQ, IR_EQ, IR_IEQ, IR_IEQ, false, false},
        {T_NE, IR_NE, IR_INE, IR_INE, false, false},   {T_AND, 0, IR_AND, IR_AND, false, true},
        {T_OR, 0, IR_OR, IR_OR, false, true},          {'&', 0, IR_AND, IR_AND, false, true},
        {'|', 0, IR_OR, IR_OR, false, true},           {'^', 0, IR_XOR, IR_XOR, false, true},
        {T_SHL, 0, IR_SHL, IR_SHL, false, true},       {T_SHR, 0, IR_ISHR, IR_USHR, false, true},
    };

    if (lower_is_double(l, base)) return lower_double_operator(l, op, a, b);
    if ((op == '/' || op == '%') && !is_floating(base)) return divide_integers(l, op == '%', base, a, b);
    if (op == '/' || op == '%') return op == '/' ? EACH(DIV, a, b) : float_remainder(l, a, b);
    if (base == BASE_BOOL && (op == T_EQ || op == T_NE) && !l->has_integers) return compare_truths(l, op == T_EQ, a, b);

    size_t i = 0;
    while (operators[i].op != op) i++;
    IrOp signed_op = is_unsigned(base) ? operators[i].unsigned_op : operators[i].signed_op;
    if (operators[i].is_bitwise) return bitwise(l, signed_op, base, a, b);
    return lower_each(l, lower_is_float(l, base) ? operators[i].float_op : signed_op,
                      operators[i].swapped ? (Rvalue[]){b, a} : (Rvalue[]){a, b});
}
