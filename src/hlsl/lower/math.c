/* Lowers the arithmetic intrinsics. Each is written in the form that the code generator turns into the fewest
 * instructions. */
#include "hlsl/lower/math.h"
#include <math.h>

#define PI 3.14159265f
#define LOG2_OF_E 1.44269504f
#define LOG_OF_2 0.693147181f

static BaseType base_of(const Expression *call) { return expression_first_operand(call)->type->base; }
static Rvalue bool_to_float(HlslLowering *l, Rvalue truth) { return EACH(SELECT, truth, REAL(1), REAL(0)); }

static Rvalue min_or_max(HlslLowering *l, BaseType base, IrOp float_op, IrOp signed_op, IrOp unsigned_op, Rvalue a,
                         Rvalue b) {
    if (lower_is_double(l, base))
        return lower_double_binary(l, float_op == IR_MIN ? IR_DOUBLE_MIN : IR_DOUBLE_MAX, a, b);
    return lower_each(l,
                      lower_is_float(l, base) ? float_op
                      : is_unsigned(base)     ? unsigned_op
                                              : signed_op,
                      (Rvalue[]){a, b});
}

INTRINSIC_LOWERING(math_min) {
    Rvalue x = args[0], y = args[1];
    return min_or_max(l, base_of(call), IR_MIN, IR_IMIN, IR_UMIN, x, y);
}

INTRINSIC_LOWERING(math_max) {
    Rvalue x = args[0], y = args[1];
    return min_or_max(l, base_of(call), IR_MAX, IR_IMAX, IR_UMAX, x, y);
}

static bool are_all_constant(const HlslLowering *l, const Rvalue args[3]) {
    return lower_all_constant(l, args[0]) && lower_all_constant(l, args[1]) && lower_all_constant(l, args[2]);
}

/* Lowers clamp. Where the bounds cross, the upper one wins, but fxc tests the lower one first if it folds constants. */
INTRINSIC_LOWERING(math_clamp) {
    Rvalue x = args[0], min = args[1], max = args[2];
    Rvalue clamped = math_min(l, call, (Rvalue[]){math_max(l, call, (Rvalue[]){x, min}), max});
    if (!are_all_constant(l, args) || lower_is_double(l, base_of(call))) return clamped;
    return EACH(SELECT, lower_operator(l, '<', base_of(call), x, min), min, clamped);
}

INTRINSIC_LOWERING(math_saturate) {
    Rvalue x = args[0];
    return lower_is_double(l, base_of(call)) ? lower_double_unary(l, ir_double_saturate, x) : EACH(SAT, x);
}

INTRINSIC_LOWERING(math_rcp) {
    Rvalue x = args[0];
    return lower_is_double(l, base_of(call)) ? lower_double_operator(l, '/', REAL(1), x) : EACH(RCP, x);
}

INTRINSIC_LOWERING(math_abs) {
    Rvalue x = args[0];
    if (lower_is_double(l, base_of(call))) return lower_double_unary(l, ir_double_abs, x);
    if (lower_is_float(l, base_of(call))) return EACH(ABS, x);
    return is_unsigned(base_of(call)) ? x : EACH(IMAX, x, EACH(INEG, x));
}

INTRINSIC_LOWERING(math_sign) {
    Rvalue x = args[0];
    Rvalue positive = lower_operator(l, '>', base_of(call), x, BITS(0));
    Rvalue negative = lower_operator(l, '<', base_of(call), x, BITS(0));
    /* True is all ones, which is -1 as an integer. */
    if (l->has_integers) return EACH(ISUB, negative, positive);
    return EACH(SUB, bool_to_float(l, positive), bool_to_float(l, negative));
}

INTRINSIC_LOWERING(math_mad) {
    Rvalue mvalue = args[0], avalue = args[1], bvalue = args[2];
    return lower_operator(l, '+', base_of(call), lower_operator(l, '*', base_of(call), mvalue, avalue), bvalue);
}

INTRINSIC_LOWERING(math_fmod) {
    Rvalue x = args[0], y = args[1];
    return lower_operator(l, '%', BASE_FLOAT, x, y);
}

INTRINSIC_LOWERING(math_step) {
    Rvalue y = args[0], x = args[1];
    return bool_to_float(l, EACH(GE, x, y));
}

INTRINSIC_LOWERING(math_degrees) {
    Rvalue x = args[0];
    return EACH(MUL, x, REAL(57.2957795f));
}

INTRINSIC_LOWERING(math_radians) {
    Rvalue x = args[0];
    return EACH(MUL, x, REAL(0.0174532925f));
}

INTRINSIC_LOWERING(math_exp) {
    Rvalue x = args[0];
    return EACH(EXP2, EACH(MUL, x, REAL(LOG2_OF_E)));
}

INTRINSIC_LOWERING(math_log) {
    Rvalue x = args[0];
    return EACH(MUL, EACH(LOG2, x), REAL(LOG_OF_2));
}

INTRINSIC_LOWERING(math_log10) {
    Rvalue x = args[0];
    return EACH(MUL, EACH(LOG2, x), REAL(0.301029996f));
}

INTRINSIC_LOWERING(math_ldexp) {
    Rvalue x = args[0], y = args[1];
    return EACH(MUL, x, EACH(EXP2, y));
}

INTRINSIC_LOWERING(math_tan) {
    Rvalue x = args[0];
    return EACH(DIV, EACH(SIN, x), EACH(COS, x));
}

/* Lowers round. Direct3D 9 rounds halves up, and so does fxc when it folds a constant. Later models round them to
 * even. */
INTRINSIC_LOWERING(math_round) {
    Rvalue x = args[0];
    Rvalue result = lower_new_rvalue(l, x.count);
    for (uint32_t i = 0, bits; i < x.count; i++)
        result.at[i] = lower_is_constant(l, x.at[i], &bits) ? ir_float(l->ir, (float)floor(float_of_bits(bits) + 0.5))
                       : l->has_integers                    ? IR(l->ir, ROUND, x.at[i])
                                         : IR(l->ir, FLOOR, IR(l->ir, ADD, x.at[i], ir_float(l->ir, 0.5f)));
    return result;
}

INTRINSIC_LOWERING(math_smoothstep) {
    Rvalue min = args[0], max = args[1], x = args[2];
    Rvalue t = EACH(SAT, EACH(MUL, EACH(SUB, x, min), EACH(RCP, EACH(SUB, max, min))));
    /* When fxc folds constants it compares x with the bounds first, which shows if they are in falling order. */
    if (are_all_constant(l, args))
        t = EACH(SELECT, EACH(LT, x, min), REAL(0), EACH(SELECT, EACH(GE, x, max), REAL(1), t));
    return EACH(MUL, EACH(MAD, t, REAL(-2), REAL(3)), EACH(MUL, t, t));
}

/* Tells whether all components are the same constant. */
static bool is_one_constant(const HlslLowering *l, Rvalue value, float *constant) {
    uint32_t bits = 0;
    bool is_same = lower_is_constant(l, value.at[0], &bits);
    for (uint32_t i = 1; i < value.count; i++) is_same &= value.at[i] == value.at[0];
    *constant = float_of_bits(bits);
    return is_same;
}

/* Tells whether fxc multiplies out a power of `count` components. It does if that takes no more instructions than a
 * logarithm and an exponential for each component and one product, and always in vs_1_1, where those are dear. */
static bool multiplies_out(const HlslLowering *l, float power, uint32_t count) {
    enum { LARGEST = 1 << 24 };
    if (!(fabsf(power) <= LARGEST) || power != (float)(int)power) return false;
    unsigned whole = (unsigned)fabsf(power);
    if (!whole || (l->profile && l->profile->major == 1)) return true;

    uint32_t products = (uint32_t)(31 - __builtin_clz(whole) + __builtin_popcount(whole) - 1);
    return products + (power < 0 ? count : 0) <= 2 * count + 1;
}

/* Lowers pow. Whether a whole exponent is multiplied out shows, since exp2(log2(x) * y) fails for a negative base. */
INTRINSIC_LOWERING(math_pow) {
    Rvalue x = args[0], y = args[1];
    float base, power;
    if (!is_one_constant(l, y, &power))
        return is_one_constant(l, x, &base) && base == 0 ? x : EACH(EXP2, EACH(MUL, EACH(LOG2, x), y));
    if (fabsf(power) == 0.5f) return power < 0 ? EACH(RSQ, x) : EACH(SQRT, x);
    if (!multiplies_out(l, power, x.count)) return EACH(EXP2, EACH(MUL, EACH(LOG2, x), y));

    Rvalue result = EACH(ADD, lower_zeros(l, x.count), REAL(1)), square = x;
    for (unsigned rest = (unsigned)fabsf(power); rest; rest /= 2) {
        if (rest & 1) result = EACH(MUL, result, square);
        if (rest > 1) square = EACH(MUL, square, square);
    }
    return power < 0 ? EACH(RCP, result) : result;
}

INTRINSIC_LOWERING(math_sincos) {
    Rvalue x = args[0];
    const Expression *sine_out = call->operands[1], *cosine_out = call->operands[2];
    Rvalue sine = EACH(SIN, x), cosine = EACH(COS, x);
    const HlslType *type = expression_first_operand(call)->type;
    lower_assign(l, sine_out, sine, type);
    lower_assign(l, cosine_out, cosine, type);
    return lower_new_rvalue(l, 0);
}

INTRINSIC_LOWERING(math_modf) {
    Rvalue x = args[0];
    const Expression *integer_out = call->operands[1];
    Rvalue whole = EACH(TRUNC, x);
    lower_assign(l, integer_out, whole, call->type);
    return EACH(SUB, x, whole);
}

/* Lowers frexp as fxc does. From shader model 4 on, the mantissa has no sign. Before, that of a power of two is 1 and
 * not 0.5. */
INTRINSIC_LOWERING(math_frexp) {
    enum { MANTISSA_BITS = 23, EXPONENT_OF_HALF = 126 };
    Rvalue x = args[0], is_zero = EACH(EQ, x, REAL(0)), exponent, mantissa;
    if (lower_has_bitwise_operations(l)) {
        Rvalue biased = EACH(USHR, math_magnitude_bits(l, x), BITS(MANTISSA_BITS));
        exponent = EACH(SELECT, is_zero, REAL(0), EACH(ITOF, EACH(ISUB, biased, BITS(EXPONENT_OF_HALF))));
        mantissa = EACH(SELECT, is_zero, REAL(0), EACH(OR, EACH(AND, x, BITS(low_bits(MANTISSA_BITS))), REAL(0.5f)));
    } else {
        exponent = EACH(CEIL, EACH(LOG2, EACH(SELECT, is_zero, REAL(1), EACH(ABS, x))));
        mantissa = EACH(MUL, x, EACH(EXP2, EACH(NEG, exponent)));
    }
    lower_assign(l, call->operands[1], exponent, call->type);
    return mantissa;
}

/* Returns e^x + e^-x if `sign` is IR_ADD, and e^x - e^-x if it is IR_SUB. */
static Rvalue exponentials(HlslLowering *l, Rvalue x, IrOp sign) {
    Rvalue power = EACH(MUL, x, REAL(LOG2_OF_E));
    return lower_each(l, sign, (Rvalue[]){EACH(EXP2, power), EACH(EXP2, EACH(NEG, power))});
}

INTRINSIC_LOWERING(math_sinh) {
    Rvalue x = args[0];
    return EACH(MUL, exponentials(l, x, IR_SUB), REAL(0.5f));
}

INTRINSIC_LOWERING(math_cosh) {
    Rvalue x = args[0];
    return EACH(MUL, exponentials(l, x, IR_ADD), REAL(0.5f));
}

INTRINSIC_LOWERING(math_tanh) {
    Rvalue x = args[0];
    return EACH(DIV, exponentials(l, x, IR_SUB), exponentials(l, x, IR_ADD));
}

static Rvalue polynomial(HlslLowering *l, Rvalue x, const float *coefficients, size_t count) {
    Rvalue sum = REAL(coefficients[0]);
    for (size_t i = 1; i < count; i++) sum = EACH(MAD, sum, x, REAL(coefficients[i]));
    return sum;
}

/* The polynomials of acos and atan2 are Abramowitz and Stegun's 4.4.45 and 4.4.47, which fxc also uses. */
INTRINSIC_LOWERING(math_acos) {
    static const float terms[] = {-0.0187293f, 0.0742610f, -0.2121144f, 1.5707288f};
    Rvalue x = args[0];
    Rvalue size = EACH(ABS, x);
    Rvalue angle = EACH(MUL, polynomial(l, size, terms, COUNT_OF(terms)), EACH(SQRT, EACH(SUB, REAL(1), size)));
    return EACH(SELECT, EACH(LT, x, REAL(0)), EACH(SUB, REAL(PI), angle), angle);
}

INTRINSIC_LOWERING(math_asin) { return EACH(SUB, REAL(PI / 2), math_acos(l, call, args)); }

INTRINSIC_LOWERING(math_atan2) {
    static const float terms[] = {0.0208351f, -0.0851330f, 0.1801410f, -0.3302995f, 0.9998660f};
    Rvalue y = args[0], x = args[1];
    Rvalue rise = EACH(ABS, y), run = EACH(ABS, x), ratio = EACH(DIV, EACH(MIN, rise, run), EACH(MAX, rise, run));
    Rvalue angle = EACH(MUL, polynomial(l, EACH(MUL, ratio, ratio), terms, COUNT_OF(terms)), ratio);
    angle = EACH(SELECT, EACH(LT, run, rise), EACH(SUB, REAL(PI / 2), angle), angle);
    angle = EACH(SELECT, EACH(LT, x, REAL(0)), EACH(SUB, REAL(PI), angle), angle);
    return EACH(SELECT, EACH(LT, y, REAL(0)), EACH(NEG, angle), angle);
}

INTRINSIC_LOWERING(math_atan) {
    Rvalue x = args[0];
    return math_atan2(l, call, (Rvalue[]){x, REAL(1)});
}

INTRINSIC_LOWERING(math_is_nan) {
    Rvalue x = args[0];
    return EACH(NE, x, x);
}

INTRINSIC_LOWERING(math_is_infinite) {
    Rvalue x = args[0];
    if (lower_has_bitwise_operations(l)) return EACH(IEQ, math_magnitude_bits(l, x), BITS(INFINITY_BITS));
    return EACH(LT, BITS(INFINITY_BITS - 1), EACH(ABS, x));
}

INTRINSIC_LOWERING(math_is_finite) {
    Rvalue x = args[0];
    if (lower_has_bitwise_operations(l)) return EACH(ULT, math_magnitude_bits(l, x), BITS(INFINITY_BITS));
    return EACH(GE, BITS(INFINITY_BITS - 1), EACH(ABS, x));
}

static Rvalue dot(HlslLowering *l, BaseType base, Rvalue a, Rvalue b) {
    if (lower_is_float(l, base) && !lower_is_double(l, base))
        return lower_scalar(l, ir_dot(l->ir, a.at, b.at, a.count));
    Rvalue products = lower_operator(l, '*', base, a, b), sum = lower_slice(products, 0, 1);
    for (uint32_t i = 1; i < products.count; i++) sum = lower_operator(l, '+', base, sum, lower_slice(products, i, 1));
    return sum;
}

static Rvalue float_dot(HlslLowering *l, Rvalue a, Rvalue b) { return dot(l, BASE_FLOAT, a, b); }

INTRINSIC_LOWERING(math_dot) {
    Rvalue x = args[0], y = args[1];
    return dot(l, base_of(call), x, y);
}

INTRINSIC_LOWERING(math_length) {
    Rvalue x = args[0];
    return x.count == 1 ? EACH(ABS, x) : EACH(SQRT, float_dot(l, x, x));
}

INTRINSIC_LOWERING(math_distance) {
    Rvalue x = args[0], y = args[1];
    return math_length(l, call, (Rvalue[]){EACH(SUB, x, y)});
}

INTRINSIC_LOWERING(math_normalize) {
    Rvalue x = args[0];
    float square;
    if (lower_all_constant(l, x) && is_one_constant(l, float_dot(l, x, x), &square) && square == 0) return x;
    if (x.count == 1 && !l->has_integers) return math_sign(l, call, args);
    return EACH(MUL, x, EACH(RSQ, float_dot(l, x, x)));
}

/* Selects components by their indices: "120" is .yzx. */
static Rvalue swizzle(HlslLowering *l, Rvalue value, const char *digits) {
    Rvalue result = lower_new_rvalue(l, (uint32_t)strlen(digits));
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = value.at[digits[i] - '0'];
    return result;
}

INTRINSIC_LOWERING(math_cross) {
    Rvalue x = args[0], y = args[1];
    Rvalue second = EACH(MUL, swizzle(l, x, "201"), swizzle(l, y, "120"));
    return EACH(SUB, EACH(MUL, swizzle(l, x, "120"), swizzle(l, y, "201")), second);
}

INTRINSIC_LOWERING(math_reflect) {
    Rvalue incident = args[0], normal = args[1];
    Rvalue along = float_dot(l, incident, normal);
    return EACH(SUB, incident, EACH(MUL, normal, EACH(ADD, along, along)));
}

INTRINSIC_LOWERING(math_refract) {
    Rvalue incident = args[0], normal = args[1], eta = args[2];
    Rvalue along = float_dot(l, incident, normal);
    Rvalue square = EACH(SUB, REAL(1), EACH(MUL, EACH(MUL, eta, eta), EACH(SUB, REAL(1), EACH(MUL, along, along))));
    Rvalue bent = EACH(SUB, EACH(MUL, incident, eta), EACH(MUL, normal, EACH(MAD, eta, along, EACH(SQRT, square))));
    return EACH(SELECT, EACH(GE, square, REAL(0)), bent, REAL(0));
}

INTRINSIC_LOWERING(math_faceforward) {
    Rvalue normal = args[0], incident = args[1], geometric_normal = args[2];
    return EACH(SELECT, EACH(LT, float_dot(l, incident, geometric_normal), REAL(0)), normal, EACH(NEG, normal));
}

static Rvalue make_vector4(HlslLowering *l, const Rvalue parts[4]) {
    Rvalue result = lower_new_rvalue(l, 4);
    for (uint32_t i = 0; i < 4; i++) result.at[i] = *parts[i].at;
    return result;
}

INTRINSIC_LOWERING(math_lit) {
    Rvalue n_dot_l = args[0], n_dot_h = args[1], m = args[2];
    Rvalue is_lit = EACH(AND, EACH(GE, n_dot_l, REAL(0)), EACH(GE, n_dot_h, REAL(0)));
    if (!l->has_integers) is_lit = EACH(AND, EACH(LT, REAL(0), n_dot_l), EACH(LT, REAL(0), n_dot_h));
    Rvalue specular = EACH(SELECT, is_lit, math_pow(l, call, (Rvalue[]){n_dot_h, m}), REAL(0));
    return make_vector4(l, (Rvalue[]){REAL(1), EACH(MAX, n_dot_l, REAL(0)), specular, REAL(1)});
}

INTRINSIC_LOWERING(math_dst) {
    Rvalue src0 = args[0], src1 = args[1];
    Rvalue one = lower_scalar(l, lower_change_base(l, ir_float(l->ir, 1), BASE_FLOAT, base_of(call)));
    return make_vector4(
        l, (Rvalue[]){one, lower_operator(l, '*', base_of(call), swizzle(l, src0, "1"), swizzle(l, src1, "1")),
                      swizzle(l, src0, "2"), swizzle(l, src1, "3")});
}

INTRINSIC_LOWERING(math_color_to_bytes) {
    Rvalue x = args[0];
    Rvalue scaled = EACH(MUL, swizzle(l, x, "2103"), REAL(255.001953f));
    /* As in fxc's code for Direct3D 9, the result keeps its fraction, which is rounded off when it is moved to the
     * address register. */
    l->has_fractional_integers = !l->has_integers;
    return l->has_integers ? EACH(FTOI, scaled) : lower_all_constant(l, x) ? EACH(TRUNC, scaled) : scaled;
}

static Rvalue matrix_column(HlslLowering *l, Rvalue matrix, uint32_t columns, uint32_t index) {
    Rvalue result = lower_new_rvalue(l, matrix.count / columns);
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = matrix.at[i * columns + index];
    return result;
}

/* Lowers mul. Matrix values are listed row by row whatever their packing, so packing plays no part here. */
INTRINSIC_LOWERING(math_mul) {
    Rvalue x = args[0], y = args[1];
    const HlslType *x_type = call->operands[0]->type, *y_type = call->operands[1]->type;
    if (call->is_scaling) return lower_operator(l, '*', x_type->base, x, y);

    uint32_t columns = y_type->kind == TYPE_MATRIX ? y_type->columns : 1;
    Rvalue result = lower_new_rvalue(l, x_type->rows * columns);
    for (uint32_t i = 0; i < result.count; i++)
        result.at[i] = *dot(l, x_type->base, lower_slice(x, i / columns * x_type->columns, x_type->columns),
                            matrix_column(l, y, columns, i % columns))
                            .at;
    return result;
}

INTRINSIC_LOWERING(math_transpose) {
    Rvalue x = args[0];
    uint32_t rows = call->type->rows, columns = call->type->columns;
    Rvalue result = lower_new_rvalue(l, x.count);
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = x.at[i % columns * rows + i / columns];
    return result;
}

/* Returns the determinant of a minor, by cofactor expansion along its top row. That row starts at `first`, and
 * `columns` is the mask of the minor's columns. */
static Rvalue determinant(HlslLowering *l, const IrValue *first, uint32_t stride, uint32_t columns) {
    if (!columns) return REAL(1);
    IrValue entries[4], cofactors[4];
    uint32_t count = 0;
    FOR_EACH_BIT (index, columns) {
        Rvalue minor = determinant(l, first + stride, stride, columns & ~(1u << index));
        cofactors[count] = count % 2 ? *EACH(NEG, minor).at : *minor.at;
        entries[count++] = first[index];
    }

    if (count == 2)
        return lower_scalar(l, IR(l->ir, MAD, entries[0], cofactors[0], IR(l->ir, MUL, entries[1], cofactors[1])));
    return lower_scalar(l, ir_dot(l->ir, entries, cofactors, count));
}

INTRINSIC_LOWERING(math_determinant) {
    Rvalue m = args[0];
    const HlslType *type = expression_first_operand(call)->type;
    uint32_t size = MIN(type->rows, type->columns);
    Rvalue matrix = lower_convert(l, m, type, hlsl_with_base(l->c, type, BASE_FLOAT));
    if (size != 3) return determinant(l, matrix.at, type->columns, low_bits(size));

    Rvalue rows[] = {lower_slice(matrix, type->columns, 3), lower_slice(matrix, 2 * type->columns, 3)};
    return float_dot(l, lower_slice(matrix, 0, 3), math_cross(l, call, rows));
}
