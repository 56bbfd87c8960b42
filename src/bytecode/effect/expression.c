/* Reads and runs expressions. Like D3DX, it computes in doubles. */
#include "bytecode/effect/expression.h"
#include <d3d9.h>
#include <math.h>

typedef struct {
    const uint32_t *at, *end;
} Words;

const uint32_t *fx_find_section(const uint32_t *tokens, size_t count, uint32_t tag, size_t *size) {
    for (size_t at = 1; at < count && (tokens[at] & D3DSI_OPCODE_MASK) == D3DSIO_COMMENT;) {
        size_t length = (tokens[at++] & D3DSI_COMMENTSIZE_MASK) >> D3DSI_COMMENTSIZE_SHIFT;
        if (length > count - at) break;
        if (length && tokens[at] == tag) {
            *size = (length - 1) * 4;
            return tokens + at + 1;
        }
        at += length;
    }
    return NULL;
}

static Words find_section(const uint32_t *tokens, size_t count, uint32_t tag) {
    size_t size = 0;
    const uint32_t *words = fx_find_section(tokens, count, tag, &size);
    return (Words){words, words ? words + size / 4 : NULL};
}

/* Past the end it gives a value that no field allows. */
static uint32_t next(Words *words) { return words->at != words->end ? *words->at++ : UINT32_MAX; }

static bool read_place(Words *words, FxExpression *expression, uint32_t *bank, uint32_t *offset, uint32_t components) {
    *bank = next(words), *offset = next(words);
    if (*bank < FX_LITERALS || *bank >= FX_BANKS || *offset > FX_MAX_OFFSET) return false;
    if (*bank == FX_LITERALS) return *offset + components <= expression->sizes[FX_LITERALS];
    if (*bank == FX_BOOLS) *offset /= 4;
    uint32_t end = *offset + components;
    expression->sizes[*bank] = MAX(expression->sizes[*bank], *bank == FX_BOOLS ? end : ALIGN_UP(end, 4));
    return true;
}

static bool read_operand(Words *words, FxExpression *expression, FxOperand *operand, uint32_t components) {
    uint32_t indexed = next(words);
    if (indexed > 1 || (indexed && !read_place(words, expression, &operand->index_bank, &operand->index_offset, 1)))
        return false;
    return read_place(words, expression, &operand->bank, &operand->offset, components);
}

static bool takes(uint32_t opcode, uint32_t sources) {
    if (opcode == FX_DOT_SCALARS) return sources == 6 || sources == 8;
    if (opcode == FX_DOT) return sources == 2;
    if (opcode == FX_NOISE_SCALARS) return sources >= 1 && sources <= 4;
    if (opcode == FX_NOISE) return sources == 1;
    bool known = (opcode >= FX_MOV && opcode <= FX_ATAN && opcode != FX_NEG + 1) ||
                 (opcode >= FX_MIN && opcode <= FX_ATAN2) || opcode == FX_DIV || opcode == FX_CMP || opcode == FX_MOVC;
    return known && sources == opcode >> 8;
}

static const char *read_instruction(Words *words, Arena *arena, FxExpression *expression, FxInstruction *instruction) {
    uint32_t token = next(words), sources = next(words), components = token & 0xffff, opcode = token >> 20 & 0x7ff;
    if (!takes(opcode, sources) || components - 1 > 3) return "an expression has an unknown instruction";
    *instruction = (FxInstruction){opcode, components, sources, token & FX_SCALAR,
                                   .sources = ARENA_NEW(arena, FxOperand, sources)};
    bool valid = true;
    for (uint32_t i = 0; valid && i < sources; i++)
        valid = read_operand(words, expression, &instruction->sources[i], instruction->scalar && !i ? 1 : components);
    FxOperand *destination = &instruction->destination;
    valid = valid && read_operand(words, expression, destination, fx_result_components(instruction));
    return valid && !destination->index_bank && destination->bank >= FX_FLOATS ? NULL
                                                                               : "an expression has a bad operand";
}

const char *fx_expression_read(const uint32_t *tokens, size_t count, Arena *arena, FxExpression *expression) {
    *expression = (FxExpression){0};
    Words words = find_section(tokens, count, MAKEFOURCC('C', 'L', 'I', 'T'));
    uint32_t literals = words.at ? next(&words) : 0;
    if (literals && literals > (size_t)(words.end - words.at) / 2) return "an expression's literals are cut short";
    expression->literals = ARENA_NEW(arena, double, literals);
    if (literals) memcpy(expression->literals, words.at, literals * sizeof(double));
    expression->sizes[FX_LITERALS] = literals;

    words = find_section(tokens, count, MAKEFOURCC('F', 'X', 'L', 'C'));
    uint32_t instructions = next(&words);
    if (!words.at || instructions > (size_t)(words.end - words.at) / 8) return "an expression's code is cut short";
    expression->code = ARENA_NEW(arena, FxInstruction, instructions);
    for (; expression->count < instructions; expression->count++) {
        const char *problem = read_instruction(&words, arena, expression, &expression->code[expression->count]);
        if (problem) return problem;
    }
    return NULL;
}

static double value_at(const FxExpression *expression, void *const *banks, uint32_t bank, uint32_t offset) {
    if (bank == FX_LITERALS) return expression->literals[offset];
    if (bank == FX_INTS || bank == FX_BOOLS) return ((int32_t *)banks[bank])[offset];
    return bank == FX_TEMPORARIES ? ((double *)banks[bank])[offset] : ((float *)banks[bank])[offset];
}

static int32_t nearest_integer(double value) { return fabs(value) < INT32_MAX ? (int32_t)lrint(value) : INT32_MIN; }

/* An index wraps: at the next power of two for parameters, with zeros in the gap, and else at the bank's size. */
uint32_t fx_indexed_offset(const FxExpression *expression, FxOperand operand, double index) {
    uint32_t offset = operand.offset + 4 * (uint32_t)nearest_integer(index);
    uint32_t size = expression->sizes[operand.bank], wrap = 4;
    if (offset < size) return offset;
    while (wrap < size) wrap *= 2;
    return offset % (operand.bank == FX_PARAMETERS ? wrap : size);
}

static double read_value(const FxExpression *expression, void *const *banks, FxOperand operand) {
    uint32_t offset = operand.offset;
    if (operand.index_bank)
        offset = fx_indexed_offset(expression, operand,
                                   value_at(expression, banks, operand.index_bank, operand.index_offset));
    return offset < expression->sizes[operand.bank] ? value_at(expression, banks, operand.bank, offset) : 0;
}

/* Windows gives a NaN with the sign set. */
static double with_negative_nan(double value) { return isnan(value) ? copysign(value, -1) : value; }

/* Takes whole turns off a large angle, which not every C library does accurately. Each product is exact for a float. */
static double reduced(double angle) {
    static const double turns_per_radian[] = {0x28be60p-24,  0xdb9391p-48,  0x054a7fp-72,  0x09d5f4p-96,
                                              0x7d4d37p-120, 0x7036d8p-144, 0xa5664fp-168, 0x10e410p-192};
    if (fabs(angle) < 1e6) return angle;
    double turns = 0;
    for (size_t i = 0; i < COUNT_OF(turns_per_radian); i++) turns += fmod(angle * turns_per_radian[i], 1);
    return turns * 6.283185307179586;
}

/* As on Windows, a fourth coordinate has no effect. */
static double noise_at(const double *coordinates, uint32_t count) {
    double result, zero = 0;
    fx_noise(&result, coordinates, count > 1 ? coordinates + 1 : &zero, count > 2 ? coordinates + 2 : &zero, 1);
    return result;
}

double fx_compute(FxOpcode opcode, const double *v, uint32_t count) {
    switch (opcode) {
    case FX_MOV: return v[0];
    case FX_NEG: return -v[0];
    case FX_RCP: return 1 / v[0];
    case FX_FRC: return v[0] - floor(v[0]);
    case FX_EXP: return exp2(v[0]);
    case FX_LOG: return v[0] == 0 ? 0 : log2(fabs(v[0]));
    case FX_RSQ: return 1 / sqrt(fabs(v[0]));
    case FX_SIN: return sin(reduced(v[0]));
    case FX_COS: return cos(reduced(v[0]));
    case FX_ASIN: return with_negative_nan(asin(v[0]));
    case FX_ACOS: return with_negative_nan(acos(v[0]));
    case FX_ATAN: return atan(v[0]);
    case FX_MIN: return fmin(v[0], v[1]);
    case FX_MAX: return fmax(v[0], v[1]);
    case FX_LT: return v[0] < v[1];
    case FX_GE: return v[0] >= v[1];
    case FX_ADD: return v[0] + v[1];
    case FX_MUL: return v[0] * v[1];
    case FX_ATAN2: return atan2(v[0], v[1]);
    case FX_DIV: return 0; /* As on Windows. fxc divides with FX_RCP and FX_MUL. */
    case FX_CMP: return v[0] >= 0 ? v[1] : v[2];
    case FX_MOVC: return v[0] != 0 ? v[1] : v[2];
    case FX_NOISE:
    case FX_NOISE_SCALARS: return noise_at(v, count);
    default: {
        double sum = 0;
        for (uint32_t i = 0; i < count / 2; i++) sum += v[i] * v[count / 2 + i];
        return sum;
    }
    }
}

void fx_expression_run(const FxExpression *expression, void *const banks[FX_BANKS]) {
    for (const FxInstruction *step = expression->code; step < expression->code + expression->count; step++) {
        double results[4];
        for (uint32_t c = 0, count = fx_value_count(step); c < fx_result_components(step); c++) {
            double values[FX_MAX_SOURCES];
            for (uint32_t i = 0; i < count; i++)
                values[i] = read_value(expression, banks, fx_value_operand(step, c, i));
            results[c] = fx_compute(step->opcode, values, count);
        }

        uint32_t bank = step->destination.bank, offset = step->destination.offset;
        for (uint32_t c = 0; c < fx_result_components(step); c++) {
            if (bank == FX_INTS || bank == FX_BOOLS)
                ((int32_t *)banks[bank])[offset + c] = bank == FX_INTS ? nearest_integer(results[c]) : results[c] != 0;
            else if (bank == FX_TEMPORARIES)
                ((double *)banks[bank])[offset + c] = results[c];
            else
                ((float *)banks[bank])[offset + c] = (float)results[c];
        }
    }
}
