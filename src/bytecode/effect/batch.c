/* Runs an expression on a batch of texels. Each operation is a plain loop over the lanes, which the C compiler turns
 * into vector code. It cannot do that with the C library's functions, so the usual ones are Taylor series here, good to
 * 13 digits or more. A row with a value outside a series' range, or with a rare operation, goes through fx_compute lane
 * by lane. */
#include "bytecode/effect/batch.h"
#include <float.h>
#include <math.h>

/* The rows of the scratch memory: a result that may overlap a source, the indexed sources, and a row of zeros. */
enum { RESULT_ROWS = 0, GATHERED_ROWS = 4, ZERO_ROW = GATHERED_ROWS + FX_MAX_SOURCES, SCRATCH_ROWS };

FxBatch fx_batch_create(const FxExpression *expression, const float *parameters, size_t count, Arena *arena) {
    FxBatch batch = {expression, .scratch = ARENA_NEW(arena, FxRow, SCRATCH_ROWS)};
    for (FxBank bank = FX_LITERALS; bank < FX_BANKS; bank++)
        batch.banks[bank] = ARENA_NEW(arena, FxRow, MAX(expression->sizes[bank], FX_INPUT_COMPONENTS));

    for (size_t i = 0; i < expression->sizes[FX_LITERALS]; i++)
        fx_row_fill(batch.banks[FX_LITERALS][i], expression->literals[i]);
    for (size_t i = 0; i < MIN(count, expression->sizes[FX_PARAMETERS]); i++)
        fx_row_fill(batch.banks[FX_PARAMETERS][i], parameters[i]);
    return batch;
}

static uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Adding ROUNDER to a number below 2⁵¹ leaves no bits for a fraction, so the sum's lowest bits hold the nearest
 * integer. */
#define ROUNDER 0x1.8p52

static double nearest(double value) { return (value + ROUNDER) - ROUNDER; }

/* Whether every lane's magnitude is in the range. A NaN's is not. */
static bool is_within(const double *row, double least, double most) {
    int64_t outside = 0;
    for (size_t lane = 0; lane < FX_LANES; lane++) outside |= !(fabs(row[lane]) >= least) | !(fabs(row[lane]) <= most);
    return !outside;
}

/* Evaluates a polynomial at x. `terms` are its coefficients, with the highest power first. */
ALWAYS_INLINE double polynomial(double x, const double *terms, size_t count) {
    double sum = terms[0];
#pragma GCC unroll 16
    for (size_t i = 1; i < count; i++) sum = sum * x + terms[i];
    return sum;
}

/* Computes sin(x + phase π) in each lane. Taking whole multiples of π off the angle changes only the sign. */
static void sine(double *restrict result, const double *x, double phase) {
    static const double taylor[] = {-1 / 121645100408832000.0,
                                    1 / 355687428096000.0,
                                    -1 / 1307674368000.0,
                                    1 / 6227020800.0,
                                    -1 / 39916800.0,
                                    1 / 362880.0,
                                    -1 / 5040.0,
                                    1 / 120.0,
                                    -1 / 6.0,
                                    1};

    /* π is split in two, so that whole multiples of the first part are exact. */
    const double pi_high = 0x1.921fb544p1, pi_low = 0x1.0b4611a626331p-33;
    for (size_t lane = 0; lane < FX_LANES; lane++) {
        double rounded = (x[lane] * (1 / (pi_high + pi_low)) + phase) + ROUNDER;
        double half_turns = rounded - ROUNDER - phase, angle = x[lane] - half_turns * pi_high - half_turns * pi_low;
        double value = angle * polynomial(angle * angle, taylor, COUNT_OF(taylor));
        result[lane] = double_of_bits(bits_of_double(value) ^ bits_of_double(rounded) << 63);
    }
}

#define LOG_OF_2 0.6931471805599453

/* Computes 2 to the power x in each lane. The whole number nearest to x goes straight into the exponent's bits. */
static void power_of_two(double *restrict result, const double *x) {
    static const double taylor[] = {
        1 / 479001600.0, 1 / 39916800.0, 1 / 3628800.0, 1 / 362880.0, 1 / 40320.0, 1 / 5040.0, 1 / 720.0,
        1 / 120.0,       1 / 24.0,       1 / 6.0,       1 / 2.0,      1,           1};
    for (size_t lane = 0; lane < FX_LANES; lane++) {
        double value = polynomial((x[lane] - nearest(x[lane])) * LOG_OF_2, taylor, COUNT_OF(taylor));
        result[lane] = double_of_bits(bits_of_double(value) + (bits_of_double(x[lane] + ROUNDER) << 52));
    }
}

/* Computes log2|x| in each lane. A number is m × 2ⁿ, with m between √½ and √2, and ln(m) is 2 artanh((m - 1) / (m +
 * 1)). */
static void logarithm(double *restrict result, const double *x) {
    static const double taylor[] = {1 / 17.0, 1 / 15.0, 1 / 13.0, 1 / 11.0, 1 / 9.0, 1 / 7.0, 1 / 5.0, 1 / 3.0, 1};
    const uint64_t bias = 1023;
    for (size_t lane = 0; lane < FX_LANES; lane++) {
        double size = fabs(x[lane]);
        uint64_t exponent = bits_of_double(size * 1.4142135623730951) >> 52;
        double mantissa = double_of_bits(bits_of_double(size) - ((exponent - bias) << 52));
        double ratio = (mantissa - 1) / (mantissa + 1);
        double power = double_of_bits(bits_of_double(ROUNDER) + exponent - bias) - ROUNDER;
        result[lane] = power + 2 / LOG_OF_2 * ratio * polynomial(ratio * ratio, taylor, COUNT_OF(taylor));
    }
}

/* Computes atan2(rise, run) in each lane. The smaller magnitude over the larger is a tangent from 0 to 1. Where that is
 * large, π/4 is taken off the angle, which leaves a tangent below 0.42, for which the series converges quickly. */
static void arctangent(double *restrict result, const double *rises, const double *runs) {
    static const double taylor[] = {1 / 29.0, -1 / 27.0, 1 / 25.0, -1 / 23.0, 1 / 21.0, -1 / 19.0, 1 / 17.0, -1 / 15.0,
                                    1 / 13.0, -1 / 11.0, 1 / 9.0,  -1 / 7.0,  1 / 5.0,  -1 / 3.0,  1};
    const double quarter_pi = 0.7853981633974483;

    for (size_t lane = 0; lane < FX_LANES; lane++) {
        double rise = fabs(rises[lane]), run = fabs(runs[lane]), lesser = MIN(rise, run), greater = MAX(rise, run);
        double turned = lesser > 0.41421356 * greater ? 1.0 : 0.0;
        double tangent = (lesser - turned * greater) / (greater + turned * lesser + DBL_MIN);
        double angle = turned * quarter_pi + tangent * polynomial(tangent * tangent, taylor, COUNT_OF(taylor));

        /* These two steps mirror the angle into its octant: about π/4 if the rise is the larger, and about π/2 if the
         * run is negative. */
        angle = quarter_pi - copysign(quarter_pi - angle, run - rise);
        angle = 2 * quarter_pi - copysign(2 * quarter_pi - angle, runs[lane]);
        result[lane] = copysign(angle, rises[lane]);
    }
}

static void inverse_trigonometry(double *restrict result, FxOpcode opcode, const double *x) {
    FxRow other_side;
    for (size_t lane = 0; lane < FX_LANES; lane++)
        other_side[lane] = opcode == FX_ATAN ? 1 : sqrt((1 - x[lane]) * (1 + x[lane]));
    arctangent(result, opcode == FX_ACOS ? other_side : x, opcode == FX_ACOS ? x : other_side);
}

static void fraction(double *restrict result, const double *x) {
    for (size_t lane = 0; lane < FX_LANES; lane++) {
        double rest = x[lane] - nearest(x[lane]);
        result[lane] = rest + (rest < 0 ? 1 : 0);
    }
}

static void dot_product(double *restrict result, const double *const *values, uint32_t length) {
    fx_row_fill(result, 0);
    for (uint32_t i = 0; i < length; i++) {
        const double *a = values[i], *b = values[length + i];
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] += a[lane] * b[lane];
    }
}

/* Computes an operation on whole rows without the C library. Returns false if the operation has no series here, or if a
 * lane is outside the series' range. */
static bool compute_by_series(double *restrict result, FxOpcode opcode, const double *x, const double *y) {
    if (opcode == FX_FRC && is_within(x, 0, 0x1p50))
        fraction(result, x);
    else if ((opcode == FX_SIN || opcode == FX_COS) && is_within(x, 0, 1e6))
        sine(result, x, opcode == FX_COS ? 0.5 : 0);
    else if (opcode == FX_EXP && is_within(x, 0, 1000))
        power_of_two(result, x);
    else if (opcode == FX_LOG && is_within(x, 1e-300, 1e300))
        logarithm(result, x);
    else if ((opcode == FX_ASIN || opcode == FX_ACOS || opcode == FX_ATAN) &&
             is_within(x, 0, opcode == FX_ATAN ? 1e300 : 1))
        inverse_trigonometry(result, opcode, x);
    else if (opcode == FX_ATAN2 && is_within(x, 0, 1e300) && is_within(y, 0, 1e300))
        arctangent(result, x, y);
    else
        return false;
    return true;
}

/* Computes one component of an operation for every lane. `values` has at least three rows of operands, and those past
 * `count` are zeros. */
static void compute_row(double *restrict result, FxOpcode opcode, const double *const *values, uint32_t count) {
    const double *a = values[0], *b = values[1], *c = values[2];
    switch (opcode) {
    case FX_MOV: memcpy(result, a, sizeof(FxRow)); return;
    case FX_NEG:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = -a[lane];
        return;
    case FX_RCP:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = 1 / a[lane];
        return;
    case FX_RSQ:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = 1 / sqrt(fabs(a[lane]));
        return;
    case FX_MIN:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = isnan(b[lane]) ? a[lane] : MIN(a[lane], b[lane]);
        return;
    case FX_MAX:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = isnan(b[lane]) ? a[lane] : MAX(a[lane], b[lane]);
        return;
    case FX_LT:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = a[lane] < b[lane] ? 1.0 : 0.0;
        return;
    case FX_GE:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = a[lane] >= b[lane] ? 1.0 : 0.0;
        return;
    case FX_ADD:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = a[lane] + b[lane];
        return;
    case FX_MUL:
        for (size_t lane = 0; lane < FX_LANES; lane++) result[lane] = a[lane] * b[lane];
        return;
    case FX_CMP:
        for (size_t lane = 0; lane < FX_LANES; lane++) {
            double if_positive = b[lane], if_negative = c[lane];
            result[lane] = a[lane] >= 0 ? if_positive : if_negative;
        }
        return;
    case FX_DOT:
    case FX_DOT_SCALARS: dot_product(result, values, count / 2); return;
    case FX_NOISE:
    case FX_NOISE_SCALARS: fx_noise(result, a, b, c, FX_LANES); return;
    default:
        if (compute_by_series(result, opcode, a, b)) return;
    }

    for (size_t lane = 0; lane < FX_LANES; lane++)
        result[lane] = fx_compute(opcode, (const double[]){a[lane], b[lane], c[lane]}, count);
}

/* The row that an operand reads. An index may differ from lane to lane, so an indexed operand is collected in
 * `gathered`. */
static const double *row_of(const FxBatch *batch, FxOperand operand, double *gathered) {
    FxRow *bank = batch->banks[operand.bank];
    if (!operand.index_bank) return bank[operand.offset];

    const double *indices = batch->banks[operand.index_bank][operand.index_offset];
    for (size_t lane = 0; lane < FX_LANES; lane++) {
        uint32_t offset = fx_indexed_offset(batch->expression, operand, indices[lane]);
        gathered[lane] = offset < batch->expression->sizes[operand.bank] ? bank[offset][lane] : 0;
    }
    return gathered;
}

static bool may_read_destination(const FxInstruction *instruction) {
    uint32_t first = instruction->destination.offset;
    for (const FxOperand *source = instruction->sources; source < instruction->sources + instruction->source_count;
         source++) {
        bool is_near =
            source->offset + instruction->components > first && source->offset < first + instruction->components;
        if (source->index_bank || (source->bank == instruction->destination.bank && is_near)) return true;
    }
    return false;
}

void fx_batch_run(const FxBatch *batch) {
    const FxExpression *expression = batch->expression;
    const double *zeros = batch->scratch[ZERO_ROW];
    for (const FxInstruction *instruction = expression->code; instruction < expression->code + expression->count;
         instruction++) {
        FxRow *destination = batch->banks[instruction->destination.bank] + instruction->destination.offset;
        FxRow *results = may_read_destination(instruction) ? batch->scratch + RESULT_ROWS : destination;
        uint32_t components = fx_result_components(instruction), count = fx_value_count(instruction);

        for (uint32_t c = 0; c < components; c++) {
            const double *values[FX_MAX_SOURCES] = {zeros, zeros, zeros};
            for (uint32_t i = 0; i < count; i++)
                values[i] = row_of(batch, fx_value_operand(instruction, c, i), batch->scratch[GATHERED_ROWS + i]);
            compute_row(results[c], instruction->opcode, values, count);
        }
        if (results != destination) memcpy(destination, results, components * sizeof(FxRow));
    }
}
