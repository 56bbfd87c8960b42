/* Reads and runs the expressions of Direct3D 10's effects. Operations on floats are those of Direct3D 9's, but each
 * result is rounded to a float. */
#include "bytecode/effect4/expression.h"
#include <math.h>

static uint32_t truth(bool value) { return value ? UINT32_MAX : 0; }

/* Computes an operation that fx_2_0 lacks or defines otherwise. Returns false for any other opcode. */
static bool compute_own(uint32_t opcode, const uint32_t *values, uint32_t *result) {
    uint32_t a = values[0], b = values[1];
    int32_t i = (int32_t)a, j = (int32_t)b;
    float x = float_of_bits(a), y = float_of_bits(b);
    switch (opcode) {
    case FX_MOV: *result = a; break;
    case FX_MOVC: *result = a ? b : values[2]; break;
    case FX_DIV: *result = bits_of_float(x / y); break;
    case FX_SQRT: *result = bits_of_float(sqrtf(x)); break;
    case FX_ROUND: *result = bits_of_float(rintf(x)); break;
    case FX_FLOOR: *result = bits_of_float(floorf(x)); break;
    case FX_CEIL: *result = bits_of_float(ceilf(x)); break;

    case FX_ITOF: *result = bits_of_float((float)i); break;
    case FX_UTOF: *result = bits_of_float((float)a); break;
    case FX_FTOU: *result = fx4_integer_of_float(x); break;
    case FX_FTOB: *result = truth(x != 0); break;

    case FX_ILT: *result = truth(i < j); break;
    case FX_IGE: *result = truth(i >= j); break;
    case FX_IEQ: *result = truth(a == b); break;
    case FX_INE: *result = truth(a != b); break;
    case FX_ULT: *result = truth(a < b); break;
    case FX_UGE: *result = truth(a >= b); break;

    case FX_INEG: *result = 0 - a; break;
    case FX_IADD: *result = a + b; break;
    case FX_IMUL: *result = a * b; break;
    case FX_UDIV: *result = b ? a / b : UINT32_MAX; break;
    case FX_UMOD: *result = b ? a % b : UINT32_MAX; break;
    case FX_IMIN: *result = (uint32_t)MIN(i, j); break;
    case FX_IMAX: *result = (uint32_t)MAX(i, j); break;
    case FX_UMIN: *result = MIN(a, b); break;
    case FX_UMAX: *result = MAX(a, b); break;

    case FX_NOT: *result = ~a; break;
    case FX_AND: *result = a & b; break;
    case FX_OR: *result = a | b; break;
    case FX_XOR: *result = a ^ b; break;
    case FX_SHL: *result = a << b % 32; break;
    case FX_ISHR: *result = (uint32_t)(i >> b % 32); break;
    case FX_USHR: *result = a >> b % 32; break;
    default: return false;
    }
    return true;
}

static uint32_t compute(uint32_t opcode, const uint32_t *values, uint32_t count) {
    uint32_t result;
    if (compute_own(opcode, values, &result)) return result;

    double numbers[FX_MAX_SOURCES] = {0};
    for (uint32_t i = 0; i < count; i++) numbers[i] = float_of_bits(values[i]);
    return bits_of_float((float)fx_compute(opcode, numbers, count));
}

static bool has_source_count(uint32_t opcode, uint32_t sources) {
    uint32_t values[FX_MAX_SOURCES] = {0}, result;
    return compute_own(opcode, values, &result) ? sources == opcode >> 8 : fx_has_source_count(opcode, sources);
}

const char *fx4_expression_read(const void *bytes, size_t size, Arena *arena, Fx4Expression *expression) {
    *expression = (Fx4Expression){0};
    DxbcContainer container;
    const char *problem = dxbc_read_container(bytes, size, &container);
    if (problem) return problem;

    const DxbcChunk *table = dxbc_find_chunk(&container, CONSTANT_TABLE_TAG);
    const DxbcChunk *code = dxbc_find_chunk(&container, FX4_CODE_TAG);
    ChunkReader literals = dxbc_chunk_reader(dxbc_find_chunk(&container, FX4_LITERALS_TAG));
    uint32_t *sizes = expression->code.sizes;
    sizes[FX_LITERALS] = chunk_word(&literals, 0);
    if (!table || !code || !chunk_holds(&literals, 4, sizes[FX_LITERALS], 4)) return "an expression lacks a part";

    problem = constant_table_read(table->bytes, table->size, arena, &expression->variables).message;
    if (!problem)
        problem = fx_read_code(arena_duplicate(arena, code->bytes, code->size), code->size / 4, has_source_count, arena,
                               &expression->code);
    if (problem) return problem;

    const Constant *variables = expression->variables.constants;
    for (uint32_t i = 0; i < expression->variables.count; i++)
        sizes[FX_PARAMETERS] = MAX(sizes[FX_PARAMETERS], 4u * (variables[i].first + variables[i].count));
    for (uint32_t bank = FX_LITERALS; bank < FX_BANKS; bank++)
        expression->banks[bank] = ARENA_NEW(arena, uint32_t, MAX(sizes[bank], 4));
    memcpy(expression->banks[FX_LITERALS], literals.bytes + 4, sizes[FX_LITERALS] * sizeof(uint32_t));
    return NULL;
}

const char *fx4_opcode_name(uint32_t opcode) {
    static const struct {
        uint16_t opcode;
        char name[6];
    } names[] = {{FX_SQRT, "sqrt"}, {FX_INEG, "ineg"}, {FX_NOT, "not"},     {FX_ITOF, "itof"},   {FX_UTOF, "utof"},
                 {FX_FTOU, "ftou"}, {FX_FTOB, "ftob"}, {FX_ROUND, "round"}, {FX_FLOOR, "floor"}, {FX_CEIL, "ceil"},
                 {FX_ILT, "ilt"},   {FX_IGE, "ige"},   {FX_IEQ, "ieq"},     {FX_INE, "ine"},     {FX_UGE, "uge"},
                 {FX_ULT, "ult"},   {FX_IADD, "iadd"}, {FX_IMUL, "imul"},   {FX_UDIV, "udiv"},   {FX_UMOD, "umod"},
                 {FX_IMIN, "imin"}, {FX_IMAX, "imax"}, {FX_UMIN, "umin"},   {FX_UMAX, "umax"},   {FX_AND, "and"},
                 {FX_OR, "or"},     {FX_XOR, "xor"},   {FX_SHL, "shl"},     {FX_ISHR, "ishr"},   {FX_USHR, "ushr"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].opcode == opcode) return names[i].name;
    return fx_opcode_name(opcode);
}

static uint32_t read_value(const Fx4Expression *expression, FxOperand operand) {
    uint32_t offset = operand.offset;
    if (operand.index_bank) offset += 4 * expression->banks[operand.index_bank][operand.index_offset];
    return offset < expression->code.sizes[operand.bank] ? expression->banks[operand.bank][offset] : 0;
}

/* On Windows these operations give the first component's result in every component. */
static bool repeats_first_component(uint32_t opcode) {
    return opcode == FX_FLOOR || opcode == FX_CEIL || opcode == FX_NOT || opcode == FX_OR;
}

void fx4_expression_run(const Fx4Expression *expression) {
    for (uint32_t at = 0; at < expression->code.count; at++) {
        const FxInstruction *instruction = &expression->code.code[at];
        uint32_t results[4], components = fx_result_components(instruction), count = fx_value_count(instruction);
        for (uint32_t c = 0; c < components; c++) {
            uint32_t values[FX_MAX_SOURCES] = {0}, component = repeats_first_component(instruction->opcode) ? 0 : c;
            for (uint32_t i = 0; i < count; i++)
                values[i] = read_value(expression, fx_value_operand(instruction, component, i));
            results[c] = compute(instruction->opcode, values, count);
        }
        memcpy(expression->banks[instruction->destination.bank] + instruction->destination.offset, results,
               components * sizeof *results);
    }
}
