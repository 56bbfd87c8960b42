/* Arithmetic intrinsics, in the forms that the code generator turns into the fewest instructions. `x` holds the
 * arguments. */
#include "hlsl/lower/math.h"

#define PI 3.14159265f
#define LOG2_OF_E 1.44269504f
#define LOG_OF_2 0.693147181f

static Base base_of(const Expression *call) { return call->operands[0]->type->base; }
static Value as_number(Lowering *l, Value truth) { return EACH(SELECT, truth, REAL(1), REAL(0)); }

static Value choose(Lowering *l, Base base, IrOp real, IrOp integer, IrOp natural, Value a, Value b) {
    if (lower_is_double(l, base)) return lower_double_binary(l, real == IR_MIN ? IR_DOUBLE_MIN : IR_DOUBLE_MAX, a, b);
    return lower_each(l, lower_is_float(l, base) ? real : is_unsigned(base) ? natural : integer, (Value[]){a, b});
}

LOWERS(math_min) { return choose(l, base_of(call), IR_MIN, IR_IMIN, IR_UMIN, x[0], x[1]); }
LOWERS(math_max) { return choose(l, base_of(call), IR_MAX, IR_IMAX, IR_UMAX, x[0], x[1]); }
LOWERS(math_clamp) { return math_min(l, call, (Value[]){math_max(l, call, x), x[2]}); }

LOWERS(math_saturate) {
    return lower_is_double(l, base_of(call)) ? lower_double_unary(l, ir_double_saturate, x[0]) : EACH(SAT, x[0]);
}
LOWERS(math_rcp) {
    return lower_is_double(l, base_of(call)) ? lower_double_operator(l, '/', REAL(1), x[0]) : EACH(RCP, x[0]);
}

LOWERS(math_abs) {
    if (lower_is_double(l, base_of(call))) return lower_double_unary(l, ir_double_abs, x[0]);
    if (lower_is_float(l, base_of(call))) return EACH(ABS, x[0]);
    return is_unsigned(base_of(call)) ? x[0] : EACH(IMAX, x[0], EACH(INEG, x[0]));
}

LOWERS(math_sign) {
    Value positive = lower_operator(l, '>', base_of(call), x[0], BITS(0));
    Value negative = lower_operator(l, '<', base_of(call), x[0], BITS(0));
    if (l->has_integers) return EACH(ISUB, negative, positive);
    return EACH(SUB, as_number(l, positive), as_number(l, negative));
}

LOWERS(math_mad) {
    return lower_operator(l, '+', base_of(call), lower_operator(l, '*', base_of(call), x[0], x[1]), x[2]);
}
LOWERS(math_fmod) { return lower_operator(l, '%', BASE_FLOAT, x[0], x[1]); }
LOWERS(math_step) { return as_number(l, EACH(GE, x[1], x[0])); }
LOWERS(math_degrees) { return EACH(MUL, x[0], REAL(57.2957795f)); }
LOWERS(math_radians) { return EACH(MUL, x[0], REAL(0.0174532925f)); }
LOWERS(math_exp) { return EACH(EXP2, EACH(MUL, x[0], REAL(LOG2_OF_E))); }
LOWERS(math_log) { return EACH(MUL, EACH(LOG2, x[0]), REAL(LOG_OF_2)); }
LOWERS(math_log10) { return EACH(MUL, EACH(LOG2, x[0]), REAL(0.301029996f)); }
LOWERS(math_ldexp) { return EACH(MUL, x[0], EACH(EXP2, x[1])); }
LOWERS(math_tan) { return EACH(DIV, EACH(SIN, x[0]), EACH(COS, x[0])); }

/* Direct3D 9 rounds halves up. */
LOWERS(math_round) { return l->has_integers ? EACH(ROUND, x[0]) : EACH(FLOOR, EACH(ADD, x[0], REAL(0.5f))); }

LOWERS(math_smoothstep) {
    Value t = EACH(SAT, EACH(MUL, EACH(SUB, x[2], x[0]), EACH(RCP, EACH(SUB, x[1], x[0]))));
    return EACH(MUL, EACH(MAD, t, REAL(-2), REAL(3)), EACH(MUL, t, t));
}

/* As in fxc, a whole power that takes up to three products is made of them, and so holds for a negative base too. */
LOWERS(math_pow) {
    uint32_t bits = 0;
    bool is_same = lower_is_constant(l, x[1].at[0], &bits);
    for (uint32_t i = 1; i < x[1].count; i++) is_same &= x[1].at[i] == x[1].at[0];
    float power = float_of_bits(bits);
    if (!is_same || !(power >= 0 && power <= 8) || power == 7 || power != (float)(int)power)
        return EACH(EXP2, EACH(MUL, EACH(LOG2, x[0]), x[1]));
    Value result = EACH(ADD, lower_zeros(l, x[0].count), REAL(1)), square = x[0];
    for (unsigned rest = (unsigned)power; rest; rest /= 2) {
        if (rest & 1) result = EACH(MUL, result, square);
        if (rest > 1) square = EACH(MUL, square, square);
    }
    return result;
}

LOWERS(math_sincos) {
    Value sine = EACH(SIN, x[0]), cosine = EACH(COS, x[0]);
    lower_assign(l, call->operands[1], sine, call->operands[0]->type);
    lower_assign(l, call->operands[2], cosine, call->operands[0]->type);
    return lower_new(l, 0);
}

LOWERS(math_modf) {
    Value whole = EACH(TRUNC, x[0]);
    lower_assign(l, call->operands[1], whole, call->type);
    return EACH(SUB, x[0], whole);
}

LOWERS(math_frexp) {
    Value is_zero = EACH(EQ, x[0], REAL(0));
    Value exponent = EACH(SELECT, is_zero, REAL(0), EACH(ADD, EACH(FLOOR, EACH(LOG2, EACH(ABS, x[0]))), REAL(1)));
    lower_assign(l, call->operands[1], exponent, call->type);
    return EACH(MUL, x[0], EACH(EXP2, EACH(NEG, exponent)));
}

/* e^x + sign * e^-x */
static Value exponentials(Lowering *l, Value x, IrOp sign) {
    Value power = EACH(MUL, x, REAL(LOG2_OF_E));
    return lower_each(l, sign, (Value[]){EACH(EXP2, power), EACH(EXP2, EACH(NEG, power))});
}

LOWERS(math_sinh) { return EACH(MUL, exponentials(l, x[0], IR_SUB), REAL(0.5f)); }
LOWERS(math_cosh) { return EACH(MUL, exponentials(l, x[0], IR_ADD), REAL(0.5f)); }
LOWERS(math_tanh) { return EACH(DIV, exponentials(l, x[0], IR_SUB), exponentials(l, x[0], IR_ADD)); }

static Value polynomial(Lowering *l, Value x, const float *coefficients, size_t count) {
    Value sum = REAL(coefficients[0]);
    for (size_t i = 1; i < count; i++) sum = EACH(MAD, sum, x, REAL(coefficients[i]));
    return sum;
}

/* The two polynomials are Abramowitz and Stegun's 4.4.45 and 4.4.47, which fxc also uses. */
LOWERS(math_acos) {
    static const float terms[] = {-0.0187293f, 0.0742610f, -0.2121144f, 1.5707288f};
    Value size = EACH(ABS, x[0]);
    Value angle = EACH(MUL, polynomial(l, size, terms, COUNT_OF(terms)), EACH(SQRT, EACH(SUB, REAL(1), size)));
    return EACH(SELECT, EACH(LT, x[0], REAL(0)), EACH(SUB, REAL(PI), angle), angle);
}

LOWERS(math_asin) { return EACH(SUB, REAL(PI / 2), math_acos(l, call, x)); }

LOWERS(math_atan2) {
    static const float terms[] = {0.0208351f, -0.0851330f, 0.1801410f, -0.3302995f, 0.9998660f};
    Value rise = EACH(ABS, x[0]), run = EACH(ABS, x[1]), ratio = EACH(DIV, EACH(MIN, rise, run), EACH(MAX, rise, run));
    Value angle = EACH(MUL, polynomial(l, EACH(MUL, ratio, ratio), terms, COUNT_OF(terms)), ratio);
    angle = EACH(SELECT, EACH(LT, run, rise), EACH(SUB, REAL(PI / 2), angle), angle);
    angle = EACH(SELECT, EACH(LT, x[1], REAL(0)), EACH(SUB, REAL(PI), angle), angle);
    return EACH(SELECT, EACH(LT, x[0], REAL(0)), EACH(NEG, angle), angle);
}

LOWERS(math_atan) { return math_atan2(l, call, (Value[]){x[0], REAL(1)}); }

LOWERS(math_is_nan) { return EACH(NE, x[0], x[0]); }

LOWERS(math_is_infinite) {
    if (l->has_integers) return EACH(IEQ, math_magnitude_bits(l, x[0]), BITS(INFINITY_BITS));
    return EACH(LT, BITS(INFINITY_BITS - 1), EACH(ABS, x[0]));
}

LOWERS(math_is_finite) {
    if (l->has_integers) return EACH(ULT, math_magnitude_bits(l, x[0]), BITS(INFINITY_BITS));
    return EACH(GE, BITS(INFINITY_BITS - 1), EACH(ABS, x[0]));
}

static Value dot(Lowering *l, Base base, Value a, Value b) {
    if (lower_is_float(l, base) && !lower_is_double(l, base)) return lower_one(l, ir_dot(l->ir, a.at, b.at, a.count));
    Value products = lower_operator(l, '*', base, a, b), sum = lower_part(products, 0, 1);
    for (uint32_t i = 1; i < products.count; i++) sum = lower_operator(l, '+', base, sum, lower_part(products, i, 1));
    return sum;
}

static Value float_dot(Lowering *l, Value a, Value b) { return dot(l, BASE_FLOAT, a, b); }

LOWERS(math_dot) { return dot(l, base_of(call), x[0], x[1]); }
LOWERS(math_length) { return x[0].count == 1 ? EACH(ABS, x[0]) : EACH(SQRT, float_dot(l, x[0], x[0])); }
LOWERS(math_distance) { return math_length(l, call, (Value[]){EACH(SUB, x[0], x[1])}); }
LOWERS(math_normalize) { return EACH(MUL, x[0], EACH(RSQ, float_dot(l, x[0], x[0]))); }

/* Components by their digits: "120" is .yzx. */
static Value pick(Lowering *l, Value value, const char *digits) {
    Value result = lower_new(l, (uint32_t)strlen(digits));
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = value.at[digits[i] - '0'];
    return result;
}

LOWERS(math_cross) {
    Value second = EACH(MUL, pick(l, x[0], "201"), pick(l, x[1], "120"));
    return EACH(SUB, EACH(MUL, pick(l, x[0], "120"), pick(l, x[1], "201")), second);
}

LOWERS(math_reflect) {
    Value along = float_dot(l, x[0], x[1]);
    return EACH(SUB, x[0], EACH(MUL, x[1], EACH(ADD, along, along)));
}

LOWERS(math_refract) {
    Value along = float_dot(l, x[0], x[1]);
    Value square = EACH(SUB, REAL(1), EACH(MUL, EACH(MUL, x[2], x[2]), EACH(SUB, REAL(1), EACH(MUL, along, along))));
    Value bent = EACH(SUB, EACH(MUL, x[0], x[2]), EACH(MUL, x[1], EACH(MAD, x[2], along, EACH(SQRT, square))));
    return EACH(SELECT, EACH(GE, square, REAL(0)), bent, REAL(0));
}

LOWERS(math_faceforward) { return EACH(SELECT, EACH(LT, float_dot(l, x[1], x[2]), REAL(0)), x[0], EACH(NEG, x[0])); }

static Value four(Lowering *l, const Value parts[4]) {
    Value result = lower_new(l, 4);
    for (uint32_t i = 0; i < 4; i++) result.at[i] = *parts[i].at;
    return result;
}

LOWERS(math_lit) {
    Value is_lit = EACH(AND, EACH(GE, x[0], REAL(0)), EACH(GE, x[1], REAL(0)));
    Value specular = EACH(SELECT, is_lit, math_pow(l, call, x + 1), REAL(0));
    return four(l, (Value[]){REAL(1), EACH(MAX, x[0], REAL(0)), specular, REAL(1)});
}

LOWERS(math_dst) {
    return four(l, (Value[]){REAL(1), EACH(MUL, pick(l, x[0], "1"), pick(l, x[1], "1")), pick(l, x[0], "2"),
                             pick(l, x[1], "3")});
}

LOWERS(math_color_to_bytes) {
    Value scaled = EACH(MUL, pick(l, x[0], "2103"), REAL(255.001953f));
    /* Direct3D 9's code leaves the fraction for the address register to round. */
    return l->has_integers ? EACH(FTOI, scaled) : scaled;
}

static Value column(Lowering *l, Value matrix, uint32_t columns, uint32_t index) {
    Value result = lower_new(l, matrix.count / columns);
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = matrix.at[i * columns + index];
    return result;
}

LOWERS(math_mul) {
    const Type *a = call->operands[0]->type, *b = call->operands[1]->type;
    if (call->is_scaling) return lower_operator(l, '*', a->base, x[0], x[1]);
    uint32_t columns = b->kind == TYPE_MATRIX ? b->columns : 1;
    Value result = lower_new(l, a->rows * columns);
    for (uint32_t i = 0; i < result.count; i++)
        result.at[i] = *dot(l, a->base, lower_part(x[0], i / columns * a->columns, a->columns),
                            column(l, x[1], columns, i % columns))
                            .at;
    return result;
}

LOWERS(math_transpose) {
    uint32_t rows = call->type->rows, columns = call->type->columns;
    Value result = lower_new(l, x[0].count);
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = x[0].at[i % columns * rows + i / columns];
    return result;
}

/* Of the square that starts at `first` and has the columns of a mask, by cofactors along its top row. */
static Value determinant(Lowering *l, const IrValue *first, uint32_t stride, uint32_t columns) {
    if (!columns) return REAL(1);
    IrValue entries[4], cofactors[4];
    uint32_t count = 0;
    FOR_EACH_BIT (index, columns) {
        Value minor = determinant(l, first + stride, stride, columns & ~(1u << index));
        cofactors[count] = count % 2 ? *EACH(NEG, minor).at : *minor.at;
        entries[count++] = first[index];
    }
    if (count == 2)
        return lower_one(l, IR(l->ir, MAD, entries[0], cofactors[0], IR(l->ir, MUL, entries[1], cofactors[1])));
    return lower_one(l, ir_dot(l->ir, entries, cofactors, count));
}

LOWERS(math_determinant) {
    const Type *type = call->operands[0]->type;
    uint32_t size = MIN(type->rows, type->columns);
    Value matrix = lower_convert(l, x[0], type, hlsl_with_base(l->c, type, BASE_FLOAT));
    if (size != 3) return determinant(l, matrix.at, type->columns, low_bits(size));
    Value rows[] = {lower_part(matrix, type->columns, 3), lower_part(matrix, 2 * type->columns, 3)};
    return float_dot(l, lower_part(matrix, 0, 3), math_cross(l, call, rows));
}
