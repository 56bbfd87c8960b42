/* Reads expressions, and runs them once. Like Microsoft's D3DX, it computes in doubles. */
#include "bytecode/effect/expression.h"
#include <d3d9.h>
#include <math.h>

typedef struct {
    const uint32_t *at, *end;
} SectionCursor;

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

static SectionCursor find_section(const uint32_t *tokens, size_t count, uint32_t tag) {
    size_t size = 0;
    const uint32_t *words = fx_find_section(tokens, count, tag, &size);
    return (SectionCursor){words, words ? words + size / 4 : NULL};
}

/* Reads a section's next word. Past the end it returns a value that no field allows, so the caller's checks fail. */
static uint32_t next_word(SectionCursor *words) { return words->at != words->end ? *words->at++ : UINT32_MAX; }

/* Reads a bank and an offset, and raises the bank's size to cover them. */
static bool read_address(SectionCursor *words, FxExpression *expression, uint32_t *bank, uint32_t *offset,
                         uint32_t components) {
    *bank = next_word(words);
    *offset = next_word(words);
    if (*bank < FX_LITERALS || *bank >= FX_BANKS || *offset > FX_MAX_OFFSET) return false;
    if (*bank == FX_LITERALS) return *offset + components <= expression->sizes[FX_LITERALS];

    /* A b register has one component, but the encoding counts four to a register. */
    if (*bank == FX_BOOLS) *offset /= 4;
    uint32_t end = *offset + components;
    expression->sizes[*bank] = MAX(expression->sizes[*bank], *bank == FX_BOOLS ? end : ALIGN_UP(end, 4));
    return true;
}

static bool read_operand(SectionCursor *words, FxExpression *expression, FxOperand *operand, uint32_t components) {
    uint32_t indexed = next_word(words);
    if (indexed > 1 || (indexed && !read_address(words, expression, &operand->index_bank, &operand->index_offset, 1)))
        return false;
    return read_address(words, expression, &operand->bank, &operand->offset, components);
}

bool fx_has_source_count(uint32_t opcode, uint32_t sources) {
    if (opcode == FX_DOT_SCALARS) return sources == 6 || sources == 8;
    if (opcode == FX_DOT) return sources == 2;
    if (opcode == FX_NOISE_SCALARS) return sources >= 1 && sources <= 4;
    if (opcode == FX_NOISE) return sources == 1;

    bool known = (opcode >= FX_MOV && opcode <= FX_ATAN && opcode != FX_NEG + 1) ||
                 (opcode >= FX_MIN && opcode <= FX_ATAN2) || opcode == FX_DIV || opcode == FX_CMP || opcode == FX_MOVC;
    return known && sources == opcode >> 8;
}

static const char *read_instruction(SectionCursor *words, FxOpcodeCheck *is_known, Arena *arena,
                                    FxExpression *expression, FxInstruction *instruction) {
    uint32_t token = next_word(words), sources = next_word(words), components = token & 0xffff,
             opcode = token >> 20 & 0x7ff;
    if (!is_known(opcode, sources) || components - 1 > 3) return "an expression has an unknown instruction";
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

static const char *read_code(SectionCursor words, FxOpcodeCheck *is_known, Arena *arena, FxExpression *expression) {
    uint32_t instructions = next_word(&words);
    if (!words.at || instructions > (size_t)(words.end - words.at) / 8) return "an expression's code is cut short";
    expression->code = ARENA_NEW(arena, FxInstruction, instructions);

    for (; expression->count < instructions; expression->count++) {
        const char *problem =
            read_instruction(&words, is_known, arena, expression, &expression->code[expression->count]);
        if (problem) return problem;
    }
    return NULL;
}

const char *fx_read_code(const uint32_t *words, size_t count, FxOpcodeCheck *is_known, Arena *arena,
                         FxExpression *expression) {
    return read_code((SectionCursor){words, words + count}, is_known, arena, expression);
}

const char *fx_expression_read(const uint32_t *tokens, size_t count, Arena *arena, FxExpression *expression) {
    *expression = (FxExpression){0};
    SectionCursor words = find_section(tokens, count, MAKEFOURCC('C', 'L', 'I', 'T'));
    uint32_t literals = words.at ? next_word(&words) : 0;
    if (literals && literals > (size_t)(words.end - words.at) / 2) return "an expression's literals are cut short";
    expression->literals = ARENA_NEW(arena, double, literals);
    if (literals) memcpy(expression->literals, words.at, literals * sizeof(double));
    expression->sizes[FX_LITERALS] = literals;

    words = find_section(tokens, count, MAKEFOURCC('F', 'X', 'L', 'C'));
    return read_code(words, fx_has_source_count, arena, expression);
}

static double value_at(const FxExpression *expression, void *const *banks, uint32_t bank, uint32_t offset) {
    if (bank == FX_LITERALS) return expression->literals[offset];
    if (bank == FX_INTS || bank == FX_BOOLS) return ((int32_t *)banks[bank])[offset];
    return bank == FX_TEMPORARIES ? ((double *)banks[bank])[offset] : ((float *)banks[bank])[offset];
}

static int32_t nearest_integer(double value) { return fabs(value) < INT32_MAX ? (int32_t)lrint(value) : INT32_MIN; }

/* Returns the offset that an indexed operand reads. An offset past the bank's end wraps around. In the parameters it
 * wraps at the next power of two, with zeros in the gap, and in other banks it wraps at their size. */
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

/* Sets the sign bit of a NaN, as Microsoft's D3DX does, and leaves other values alone. */
static double with_negative_nan(double value) { return isnan(value) ? copysign(value, -1) : value; }

/* Takes whole turns off a large angle, which not every C library does accurately. 1/2π is split into pieces of 24 bits,
 * so that each product with a float is exact. */
static double reduce_angle(double angle) {
    static const double turns_per_radian[] = {0x28be60p-24,  0xdb9391p-48,  0x054a7fp-72,  0x09d5f4p-96,
                                              0x7d4d37p-120, 0x7036d8p-144, 0xa5664fp-168, 0x10e410p-192};
    if (fabs(angle) < 1e6) return angle;
    double turns = 0;
    for (size_t i = 0; i < COUNT_OF(turns_per_radian); i++) turns += fmod(angle * turns_per_radian[i], 1);
    return turns * 6.283185307179586;
}

/* Returns noise() at a point of `count` coordinates. As on Windows, a fourth coordinate has no effect. */
static double noise_at(const double *coordinates, uint32_t count) {
    double result, zero = 0;
    fx_noise(&result, coordinates, count > 1 ? coordinates + 1 : &zero, count > 2 ? coordinates + 2 : &zero, 1);
    return result;
}

double fx_compute(FxOpcode opcode, const double *values, uint32_t count) {
    double a = values[0], b = count > 1 ? values[1] : 0, c = count > 2 ? values[2] : 0;
    switch (opcode) {
    case FX_MOV: return a;
    case FX_NEG: return -a;
    case FX_RCP: return 1 / a;
    case FX_FRC: return a - floor(a);
    case FX_EXP: return exp2(a);
    case FX_LOG: return a == 0 ? 0 : log2(fabs(a));
    case FX_RSQ: return 1 / sqrt(fabs(a));
    case FX_SIN: return sin(reduce_angle(a));
    case FX_COS: return cos(reduce_angle(a));
    case FX_ASIN: return with_negative_nan(asin(a));
    case FX_ACOS: return with_negative_nan(acos(a));
    case FX_ATAN: return atan(a);
    case FX_MIN: return fmin(a, b);
    case FX_MAX: return fmax(a, b);
    case FX_LT: return a < b;
    case FX_GE: return a >= b;
    case FX_ADD: return a + b;
    case FX_MUL: return a * b;
    case FX_ATAN2: return atan2(a, b);
    case FX_DIV: return 0; /* As on Windows. fxc divides with FX_RCP and FX_MUL. */
    case FX_CMP: return a >= 0 ? b : c;
    case FX_MOVC: return a != 0 ? b : c;
    case FX_NOISE:
    case FX_NOISE_SCALARS: return noise_at(values, count);
    default: {
        double sum = 0;
        for (uint32_t i = 0; i < count / 2; i++) sum += values[i] * values[count / 2 + i];
        return sum;
    }
    }
}

void fx_expression_run(const FxExpression *expression, void *const banks[FX_BANKS]) {
    for (const FxInstruction *instruction = expression->code; instruction < expression->code + expression->count;
         instruction++) {
        double results[4];
        for (uint32_t c = 0, count = fx_value_count(instruction); c < fx_result_components(instruction); c++) {
            double values[FX_MAX_SOURCES];
            for (uint32_t i = 0; i < count; i++)
                values[i] = read_value(expression, banks, fx_value_operand(instruction, c, i));
            results[c] = fx_compute(instruction->opcode, values, count);
        }

        uint32_t bank = instruction->destination.bank, offset = instruction->destination.offset;
        for (uint32_t c = 0; c < fx_result_components(instruction); c++) {
            if (bank == FX_INTS || bank == FX_BOOLS)
                ((int32_t *)banks[bank])[offset + c] = bank == FX_INTS ? nearest_integer(results[c]) : results[c] != 0;
            else if (bank == FX_TEMPORARIES)
                ((double *)banks[bank])[offset + c] = results[c];
            else
                ((float *)banks[bank])[offset + c] = (float)results[c];
        }
    }
}
