/* Arithmetic on values. Below shader model 4 integers are held as floats. */
#include "hlsl/lower/lower.h"

void lower_count_steps(Lowering *l, uint32_t count) {
    Status status = l->builder.status;
    if (status.code == STATUS_OUT_OF_MEMORY) hlsl_out_of_memory(l->c);
    if (status_failed(status)) hlsl_error(l->c, l->unit->place, 3079, "%s", status.message);
    if ((l->unit->steps += count) > HLSL_MAX_STEPS)
        hlsl_error(l->c, l->unit->place, 3079,
                   "with calls inlined and loops unrolled, the shader takes more than %d steps", HLSL_MAX_STEPS);
}

void lower_enter(Lowering *l, Place place) {
    enum { DEEPEST = 3 * HLSL_MAX_NESTING };
    l->unit->place = l->builder.location = place;
    if (++l->depth > DEEPEST)
        hlsl_error(l->c, place, 3079, "with calls inlined, this is nested more than %d deep", DEEPEST);
    lower_count_steps(l, 1);
}

Value lower_new(Lowering *l, uint32_t count) {
    lower_count_steps(l, count);
    return (Value){arena_allocate_raw(&l->c->arena, count * sizeof(IrValue), sizeof(IrValue)), count};
}

Value lower_one(Lowering *l, IrValue value) {
    Value one = lower_new(l, 1);
    *one.at = value;
    return one;
}

Value lower_zeros(Lowering *l, uint32_t count) {
    IrValue zero = ir_bits(l->ir, 0);
    Value zeros = lower_new(l, count);
    for (uint32_t i = 0; i < count; i++) zeros.at[i] = zero;
    return zeros;
}

bool lower_is_constant(const Lowering *l, IrValue value, uint32_t *bits) {
    return ir_is_constant(&l->builder.program, value, bits);
}

bool lower_all_constant(const Lowering *l, Value value) {
    uint32_t bits;
    for (uint32_t i = 0; i < value.count; i++)
        if (!lower_is_constant(l, value.at[i], &bits)) return false;
    return true;
}

IrValue lower_select(Lowering *l, IrValue test, IrValue a, IrValue b) {
    if (!lower_is_joined(l, a) && !lower_is_joined(l, b)) return IR(l->ir, SELECT, test, a, b);
    IrDouble first = lower_split(l, a);
    return lower_join(l, ir_double_select(l->ir, test, first, lower_split(l, b)));
}

Value lower_each(Lowering *l, IrOp op, const Value *operands) {
    uint32_t arity = ir_ops[op].argument_count, count = operands[arity - 1].count;
    for (uint32_t i = 0; i < arity; i++) count = count ? MAX(count, operands[i].count) : 0;
    Value result = lower_new(l, count);
    for (uint32_t i = 0; i < count; i++) {
        IrValue arguments[3] = {0};
        for (uint32_t j = 0; j < arity; j++) arguments[j] = operands[j].at[operands[j].count == 1 ? 0 : i];
        result.at[i] = op == IR_SELECT ? lower_select(l, arguments[0], arguments[1], arguments[2])
                                       : ir_emit(l->ir, op, arguments, arity, NULL);
    }
    return result;
}

void lower_require_model(Lowering *l, unsigned model, const char *what) {
    if (l->profile && l->profile->major * 10u + MIN(l->profile->minor, 9) < model)
        hlsl_error(l->c, l->unit->place, 4532, "%s needs shader model %u.%u, and the target is %s", what, model / 10,
                   model % 10, l->profile->name);
}

IrValue lower_integer(Lowering *l, Base base, int32_t number) {
    if (!lower_is_float(l, base)) return ir_bits(l->ir, (uint32_t)number);
    return ir_float(l->ir, is_unsigned(base) ? (float)(uint32_t)number : (float)number);
}

IrValue lower_change_base(Lowering *l, IrValue value, Base from, Base to) {
    uint32_t bits;
    if (from == to || from == BASE_OBJECT || to == BASE_OBJECT) return value;
    if (lower_is_double(l, from)) return lower_from_double(l, value, to);
    if (lower_is_double(l, to)) return lower_to_double(l, value, from);
    if (to == BASE_BOOL)
        return ir_emit(l->ir, lower_is_float(l, from) ? IR_NE : IR_INE, (IrValue[]){value, ir_bits(l->ir, 0)}, 2, NULL);
    if (from == BASE_BOOL) return IR(l->ir, SELECT, value, lower_integer(l, to, 1), ir_bits(l->ir, 0));
    if (to == BASE_DOUBLE && l->has_integers && !lower_is_constant(l, value, &bits))
        lower_refuse_double(l, l->unit->place);
    if (is_real(from) == is_real(to)) return value;
    if (!l->has_integers) return is_real(from) ? IR(l->ir, TRUNC, value) : value;
    IrOp op = is_real(from) ? (is_unsigned(to) ? IR_FTOU : IR_FTOI) : (is_unsigned(from) ? IR_UTOF : IR_ITOF);
    return ir_emit(l->ir, op, &value, 1, NULL);
}

void lower_refuse_double(Lowering *l, Place place) {
    if (l->profile && !l->has_doubles && (l->has_integers || !(l->c->flags & HLSL_BACKWARDS_COMPATIBLE)))
        hlsl_error(l->c, place, 3649, "double precision needs shader model 5");
}

Value lower_convert(Lowering *l, Value value, const Type *from, const Type *to) {
    if (hlsl_same_type(from, to)) return value;
    const uint8_t *sources = hlsl_bases(l->c, from), *bases = hlsl_bases(l->c, to);
    Value result = lower_new(l, to->components);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t source = lower_source_of(from, to, i);
        bool repeats = i && value.count == 1 && bases[i] == bases[i - 1];
        result.at[i] = repeats ? result.at[i - 1] : lower_change_base(l, value.at[source], sources[source], bases[i]);
    }
    return result;
}

uint32_t lower_source_of(const Type *from, const Type *to, uint32_t component) {
    if (from->components == 1) return 0;
    if (from->kind != TYPE_MATRIX || to->kind != TYPE_MATRIX) return component;
    return component / to->columns * from->columns + component % to->columns;
}

IrValue lower_from_word(Lowering *l, IrValue word, Base base) {
    if (base == BASE_DOUBLE) lower_refuse_double(l, l->unit->place);
    return base == BASE_BOOL ? lower_change_base(l, word, BASE_UINT, base) : word;
}

IrValue lower_to_word(Lowering *l, IrValue value, Base base) {
    if (base == BASE_DOUBLE) lower_refuse_double(l, l->unit->place);
    /* As with fxc, true is stored as all ones where there are integers. */
    bool keeps_truth = l->has_integers && !(l->profile && l->profile->companion);
    return base == BASE_BOOL && !keeps_truth ? lower_change_base(l, value, base, BASE_UINT) : value;
}

Value lower_negate(Lowering *l, Base base, Value value) {
    if (lower_is_double(l, base)) return lower_double_unary(l, ir_double_negate, value);
    return lower_is_float(l, base) ? EACH(NEG, value) : EACH(INEG, value);
}

static bool is_power_of_two(const Lowering *l, Value value) {
    uint32_t bits;
    for (uint32_t i = 0; i < value.count; i++)
        if (!lower_is_constant(l, value.at[i], &bits) || __builtin_popcount(bits) != 1) return false;
    return true;
}

static Value divide_unsigned(Lowering *l, bool remainder, Value a, Value b) {
    if (!is_power_of_two(l, b)) return remainder ? EACH(UMOD, a, b) : EACH(UDIV, a, b);
    return remainder ? EACH(AND, a, EACH(ISUB, b, BITS(1))) : EACH(USHR, a, EACH(TRAILINGZEROS, b));
}

static Value divide_whole_floats(Lowering *l, bool remainder, Base base, Value a, Value b) {
    Value sizes[] = {is_unsigned(base) ? a : EACH(ABS, a), is_unsigned(base) ? b : EACH(ABS, b)};
    /* The half keeps a whole quotient from being rounded to just below itself. */
    bool exact = lower_all_constant(l, a) && lower_all_constant(l, b);
    Value size = EACH(FLOOR, exact ? EACH(DIV, sizes[0], sizes[1])
                                   : EACH(MUL, EACH(ADD, sizes[0], REAL(0.5f)), EACH(RCP, sizes[1])));
    if (remainder) size = EACH(SUB, sizes[0], EACH(MUL, sizes[1], size));
    if (is_unsigned(base)) return size;
    return EACH(SELECT, EACH(GE, remainder ? a : EACH(MUL, a, b), REAL(0)), size, EACH(NEG, size));
}

static Value divide_integers(Lowering *l, bool remainder, Base base, Value a, Value b) {
    uint32_t bits;
    for (uint32_t i = 0; i < b.count; i++)
        if (lower_is_constant(l, b.at[i], &bits) && !bits && !l->region && !l->builder.depth)
            hlsl_error(l->c, l->unit->place, 4010, "integer divide by zero");
    if (!l->has_integers) return divide_whole_floats(l, remainder, base, a, b);
    if (is_unsigned(base)) return divide_unsigned(l, remainder, a, b);
    Value negative = EACH(ILT, remainder || is_power_of_two(l, b) ? a : EACH(XOR, a, b), BITS(0));
    Value sizes[] = {EACH(IMAX, a, EACH(INEG, a)), EACH(IMAX, b, EACH(INEG, b))};
    Value size = divide_unsigned(l, remainder, sizes[0], sizes[1]);
    return EACH(SELECT, negative, EACH(INEG, size), size);
}

static Value float_remainder(Lowering *l, Value a, Value b) {
    Value quotient = EACH(DIV, a, b);
    if (l->has_integers || lower_all_constant(l, quotient)) return EACH(SUB, a, EACH(MUL, b, EACH(TRUNC, quotient)));
    Value fraction = EACH(FRACT, EACH(ABS, quotient));
    return EACH(MUL, EACH(SELECT, EACH(GE, quotient, REAL(0)), fraction, EACH(NEG, fraction)), b);
}

static Value bitwise(Lowering *l, IrOp op, Base base, Value a, Value b) {
    if (!lower_is_float(l, base)) return lower_each(l, op, (Value[]){a, b});
    Value operands[] = {EACH(FTOI, a), EACH(FTOI, b)};
    if (!lower_all_constant(l, a) || !lower_all_constant(l, b))
        lower_need_constant(l, "below shader model 4, the operands of a bitwise operation");
    return EACH(ITOF, lower_each(l, op, operands));
}

Value lower_operator(Lowering *l, unsigned op, Base base, Value a, Value b) {
    static const struct {
        uint16_t op;
        uint8_t real, integer, natural; /* IrOp */
        bool swapped, is_bitwise;
    } rows[] = {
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
    if ((op == '/' || op == '%') && !is_real(base)) return divide_integers(l, op == '%', base, a, b);
    if (op == '/' || op == '%') return op == '/' ? EACH(DIV, a, b) : float_remainder(l, a, b);
    if (base == BASE_BOOL && (op == T_EQ || op == T_NE) && !l->has_integers)
        return op == T_EQ ? EACH(SELECT, a, b, EACH(NOT, b)) : EACH(SELECT, a, EACH(NOT, b), b);
    size_t i = 0;
    while (rows[i].op != op) i++;
    IrOp integer = is_unsigned(base) ? rows[i].natural : rows[i].integer;
    if (rows[i].is_bitwise) return bitwise(l, integer, base, a, b);
    return lower_each(l, lower_is_float(l, base) ? rows[i].real : integer,
                      rows[i].swapped ? (Value[]){b, a} : (Value[]){a, b});
}
