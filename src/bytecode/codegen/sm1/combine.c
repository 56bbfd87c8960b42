/* Rewrites expressions to forms that take fewer instructions in shader models 1 to 3. Unlike the IR's own simplifier,
 * it may change how a result is rounded, where fxc does so too. It leaves precise code alone. */
#include "bytecode/codegen/sm1/target.h"

static bool is_bits(const IrProgram *program, IrValue value, uint32_t wanted) {
    uint32_t bits;
    return ir_is_constant(program, value, &bits) && bits == wanted;
}

uint32_t sm1_squared_terms(const IrProgram *program, IrValue value, IrValue terms[4]) {
    const IrInstruction *sum = ir_at(program, value);
    if (sum->op != IR_MUL && (sum->op < IR_DOT2 || sum->op > IR_DOT4)) return 0;
    for (uint32_t i = 0; i < sum->argument_count; i += 2) {
        if (sum->arguments[i] != sum->arguments[i + 1]) return 0;
        terms[i / 2] = sum->arguments[i];
    }
    return sum->argument_count / 2;
}

/* any(v) is dot(v, v) != 0. `test` is NE for an OR, and EQ for an AND. */
static IrValue join_zero_tests(IrBuilder *builder, const IrInstruction *both, IrOp test) {
    const IrProgram *program = &builder->program;
    IrValue terms[8];
    uint32_t count = 0;
    for (uint32_t i = 0; i < 2; i++) {
        const IrInstruction *side = ir_at(program, both->arguments[i]);
        if (side->op != test || !is_bits(program, ir_right(side), 0)) return 0;
        uint32_t found = sm1_squared_terms(program, ir_left(side), terms + count);
        if (!found) terms[count] = ir_left(side);
        count += MAX(found, 1u);
    }
    /* The components of a vector were made in order, and in that order they need no swizzle. */
    for (uint32_t i = 1; i < count; i++) {
        for (uint32_t j = i; j && terms[j] < terms[j - 1]; j--) {
            IrValue later = terms[j - 1];
            terms[j - 1] = terms[j];
            terms[j] = later;
        }
    }
    return count > 4 ? 0
                     : ir_emit(builder, test,
                               (const IrValue[]){ir_dot(builder, terms, terms, count), ir_bits(builder, 0)}, 2, NULL);
}

static IrValue join_factors(IrBuilder *builder, const IrInstruction *product) {
    IrInstruction inner = *ir_at(&builder->program, ir_left(product));
    uint32_t factors[2];
    if (inner.op != IR_MUL || !ir_is_constant(&builder->program, ir_right(&inner), &factors[0]) ||
        !ir_is_constant(&builder->program, ir_right(product), &factors[1]))
        return 0;

    uint32_t joined = ir_evaluate(IR_MUL, 0, factors), exponent = joined >> 23 & 0xff;
    return exponent && exponent != 0xff ? IR(builder, MUL, ir_left(&inner), ir_bits(builder, joined)) : 0;
}

/* Splits a value into what it is a multiple of, and the factor. */
static IrValue split_multiple(const IrProgram *program, IrValue value, float *factor) {
    const IrInstruction *instruction = ir_at(program, value);
    uint32_t bits = bits_of_float(2);
    bool is_multiple = instruction->op == IR_MUL
                           ? ir_is_constant(program, ir_right(instruction), &bits)
                           : instruction->op == IR_ADD && ir_left(instruction) == ir_right(instruction);
    *factor = is_multiple ? float_of_bits(bits) : 1;
    return is_multiple ? ir_left(instruction) : value;
}

/* Joins (x + 1) + 2, and x * 3 + x, which unrolled loops leave. */
static IrValue join_terms(IrBuilder *builder, const IrInstruction *sum) {
    const IrProgram *program = &builder->program;
    IrInstruction inner = *ir_at(program, ir_left(sum));
    uint32_t terms[2];
    if (inner.op == IR_ADD && ir_is_constant(program, ir_right(&inner), &terms[0]) &&
        ir_is_constant(program, ir_right(sum), &terms[1]))
        return IR(builder, ADD, ir_left(&inner), ir_bits(builder, ir_evaluate(IR_ADD, 0, terms)));

    float factors[2];
    IrValue base = split_multiple(program, ir_left(sum), &factors[0]);
    if (ir_left(sum) == ir_right(sum) || base != split_multiple(program, ir_right(sum), &factors[1])) return 0;
    return IR(builder, MUL, base, ir_float(builder, factors[0] + factors[1]));
}

/* a * (1 - t) + b * t is a LERP. */
static IrValue find_lerp(IrBuilder *builder, const IrInstruction *sum) {
    const IrProgram *program = &builder->program;
    for (uint32_t i = 0; i < 8; i++) {
        const IrInstruction *from = ir_at(program, sum->arguments[i & 1]),
                            *to = ir_at(program, sum->arguments[!(i & 1)]);
        if (from->op != IR_MUL || to->op != IR_MUL) return 0;
        const IrInstruction *rest = ir_at(program, from->arguments[i >> 1 & 1]);
        IrValue factor = to->arguments[i >> 2];
        if (rest->op == IR_SUB && is_bits(program, ir_left(rest), bits_of_float(1)) && ir_right(rest) == factor)
            return IR(builder, LERP, from->arguments[!(i >> 1 & 1)], to->arguments[!(i >> 2)], factor);
    }
    return 0;
}

/* An operation on a choice between constants, and perhaps on another constant, is a choice between its results. That
 * undoes the conversion of a bool to a number and back. */
static IrValue fold_into_choice(IrBuilder *builder, const IrInstruction *instruction) {
    const IrProgram *program = &builder->program;
    uint32_t count = instruction->argument_count, bits[2][8], side = 0;
    if (count > 2) return 0;
    if (count == 2 && ir_at(program, ir_left(instruction))->op != IR_SELECT) side = 1;

    const IrInstruction *choice = ir_at(program, instruction->arguments[side]);
    for (uint32_t i = 0; i < 2; i++)
        if (choice->op != IR_SELECT ||
            !ir_is_constant(program, choice->arguments[IR_SELECT_IF_TRUE + i], &bits[i][side]) ||
            (count == 2 && !ir_is_constant(program, instruction->arguments[!side], &bits[i][!side])))
            return 0;

    IrValue condition = ir_condition(choice);
    uint32_t if_true = ir_evaluate(instruction->op, instruction->flags, bits[0]),
             if_false = ir_evaluate(instruction->op, instruction->flags, bits[1]);
    if (!if_true && if_false == UINT32_MAX) return IR(builder, NOT, condition);
    return IR(builder, SELECT, condition, ir_bits(builder, if_true), ir_bits(builder, if_false));
}

static IrValue simplify_choice(IrBuilder *builder, const IrInstruction *choice) {
    IrValue condition = ir_condition(choice), a = choice->arguments[IR_SELECT_IF_TRUE],
            b = choice->arguments[IR_SELECT_IF_FALSE];
    if (is_bits(&builder->program, a, UINT32_MAX)) return IR(builder, OR, condition, b);
    return is_bits(&builder->program, b, UINT32_MAX) ? IR(builder, OR, IR(builder, NOT, condition), a) : 0;
}

static bool combine(void *context, const IrInstruction *instruction, IrValue *value) {
    IrBuilder *builder = context;
    IrOp op = instruction->op;
    if (ir_failed(builder) || instruction->flags & IR_PRECISE || op < IR_NEG) return false;

    IrValue combined = op <= IR_GE ? fold_into_choice(builder, instruction) : 0;
    if (op == IR_OR || op == IR_AND) combined = join_zero_tests(builder, instruction, op == IR_OR ? IR_NE : IR_EQ);
    if (op == IR_SELECT) combined = simplify_choice(builder, instruction);
    if (!combined && op == IR_MUL) combined = join_factors(builder, instruction);
    if (!combined && op == IR_ADD) combined = join_terms(builder, instruction);
    if (!combined && op == IR_ADD) combined = find_lerp(builder, instruction);
    if (combined) *value = combined;
    return combined;
}

void sm1_combine(Sm1Target *target) {
    Codegen *codegen = target->codegen;
    IrProgram *program = &codegen->shader->program;
    IrBuilder builder;
    if (codegen->optimizes)
        codegen_require(codegen, ir_rebuild(program, &builder, combine, &builder) && ir_remove_dead_code(program));
}
