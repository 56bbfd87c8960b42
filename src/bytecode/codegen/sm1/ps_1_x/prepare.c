/* Rewrites the IR in what ps_1_x has: sums, products, LERP, SAT, dot products, and SELECT on whether a value is at
 * least 0. It then works out what selection needs to know of each value. */
#include "bytecode/codegen/sm1/ps_1_x/generator.h"

typedef struct {
    IrBuilder builder;
    Codegen *codegen;
    uint32_t version;
} PsRewriter;

static bool is_bits(const IrBuilder *builder, IrValue value, uint32_t wanted) {
    uint32_t bits;
    return ir_is_constant(&builder->program, value, &bits) && bits == wanted;
}

static IrValue by_sign(IrBuilder *builder, IrValue sign, IrValue a, IrValue b) {
    return IR(builder, SELECT, IR(builder, GE, sign, ir_bits(builder, 0)), a, b);
}

/* Takes a condition apart. One that is too deep for any of these profiles is left as it is. */
static IrValue choose(PsRewriter *rewriter, IrValue condition, IrValue a, IrValue b, uint32_t depth) {
    enum { DEEPEST = 5 };
    IrBuilder *builder = &rewriter->builder;
    if (ir_failed(builder)) return 0;
    IrInstruction test = *ir_at(&builder->program, condition);
    const IrValue *sides = test.arguments;

    switch (depth++ < DEEPEST ? test.op : IR_NOP) {
    case IR_NOT: return choose(rewriter, sides[IR_OPERAND], b, a, depth);
    case IR_AND: return choose(rewriter, sides[IR_LEFT], choose(rewriter, sides[IR_RIGHT], a, b, depth), b, depth);
    case IR_OR: return choose(rewriter, sides[IR_LEFT], a, choose(rewriter, sides[IR_RIGHT], a, b, depth), depth);
    case IR_GE: return by_sign(builder, IR(builder, SUB, sides[IR_LEFT], sides[IR_RIGHT]), a, b);
    case IR_LT: return by_sign(builder, IR(builder, SUB, sides[IR_LEFT], sides[IR_RIGHT]), b, a);
    case IR_EQ:
    case IR_NE: {
        bool is_bool = is_bits(builder, sides[IR_RIGHT], 0) &&
                       sm1_is_bool_uniform(rewriter->codegen, ir_at(&builder->program, sides[IR_LEFT]));
        IrValue gap = IR(builder, SUB, sides[IR_LEFT], sides[IR_RIGHT]);
        IrValue sign =
            is_bool ? IR(builder, SUB, ir_float(builder, 0.5f), gap) : IR(builder, NEG, IR(builder, MUL, gap, gap));
        return test.op == IR_EQ ? by_sign(builder, sign, a, b) : by_sign(builder, sign, b, a);
    }
    default: return IR(builder, SELECT, condition, a, b);
    }
}

static IrValue min_or_max(PsRewriter *rewriter, IrOp op, IrValue a, IrValue b) {
    IrBuilder *builder = &rewriter->builder;
    /* Before ps_1_4 a register need hold no more than 1, and ps_1_1 can test only alpha. */
    if (op == IR_MAX && is_bits(builder, b, 0) && rewriter->version < SM1_1_4) return IR(builder, SAT, a);
    if (rewriter->version == SM1_1_1) {
        IrValue half = IR(builder, SAT, IR(builder, MUL, IR(builder, SUB, a, b), ir_float(builder, 0.5f)));
        return op == IR_MAX ? IR(builder, ADD, IR(builder, ADD, b, half), half)
                            : IR(builder, SUB, IR(builder, SUB, a, half), half);
    }
    return op == IR_MAX ? by_sign(builder, IR(builder, SUB, a, b), a, b)
                        : by_sign(builder, IR(builder, SUB, a, b), b, a);
}

static IrValue absolute(PsRewriter *rewriter, IrValue x) {
    IrBuilder *builder = &rewriter->builder;
    IrValue negated = IR(builder, NEG, x);
    if (rewriter->version > SM1_1_1) return by_sign(builder, x, x, negated);
    IrValue positive = IR(builder, SAT, x);
    return IR(builder, ADD, positive, IR(builder, SAT, negated));
}

/* Leaves each DISCARD in the form x < 0. */
static void discard(PsRewriter *rewriter, IrValue condition, uint32_t depth) {
    IrBuilder *builder = &rewriter->builder;
    IrInstruction test = *ir_at(&builder->program, condition);
    if (test.op == IR_OR && depth) {
        for (uint32_t i = 0; i < 2; i++) discard(rewriter, test.arguments[i], depth - 1);
        return;
    }

    IrValue sign = test.op == IR_LT ? IR(builder, SUB, ir_left(&test), ir_right(&test))
                                    : choose(rewriter, condition, ir_float(builder, -1), ir_bits(builder, 0), 0);
    IR(builder, DISCARD, IR(builder, LT, sign, ir_bits(builder, 0)));
}

static bool rewrite(void *context, const IrInstruction *instruction, IrValue *value) {
    PsRewriter *rewriter = context;
    IrBuilder *builder = &rewriter->builder;
    const IrValue *arguments = instruction->arguments;
    const Shader *shader = rewriter->codegen->shader;
    if (ir_failed(builder)) return true;

    switch (instruction->op) {
    case IR_MAD:
        *value = IR(builder, ADD, IR(builder, MUL, arguments[IR_LEFT], arguments[IR_RIGHT]), arguments[IR_ADDEND]);
        break;
    case IR_ABS: *value = absolute(rewriter, arguments[IR_OPERAND]); break;
    case IR_DOT4:
        if (rewriter->version > SM1_1_1) return false;
        *value = ir_emit(builder, IR_DOT3, arguments, 6, NULL);
        *value = IR(builder, ADD, *value, IR(builder, MUL, arguments[6], arguments[7]));
        break;
    case IR_MIN:
    case IR_MAX: *value = min_or_max(rewriter, instruction->op, arguments[IR_LEFT], arguments[IR_RIGHT]); break;
    case IR_SELECT:
        *value = choose(rewriter, arguments[IR_SELECT_CONDITION], arguments[IR_SELECT_IF_TRUE],
                        arguments[IR_SELECT_IF_FALSE], 0);
        break;
    case IR_DISCARD: discard(rewriter, ir_condition(instruction), 4); break;
    case IR_UNIFORM:
        if (instruction->imm.uniform.buffer != SHADER_TABLE) return false;
        *value = ir_bits(builder, instruction->imm.uniform.word < shader->table_words
                                      ? shader->table[instruction->imm.uniform.word]
                                      : 0);
        break;
    default: return false;
    }
    return true;
}

uint32_t ps_origin(const PsGenerator *generator, IrValue value) {
    const IrInstruction *instruction = ps_at(generator, value);
    if (instruction->op == IR_EXTRACT) return ir_tuple(instruction) << 2 | 1;
    if (instruction->op == IR_UNIFORM) return (instruction->imm.uniform.word & ~3u) | 2;
    if (instruction->op != IR_INPUT) return 0;

    const Sm1IoRegister *io = &generator->target->inputs[instruction->imm.io.slot];
    return (io->index << 8 | io->type) << 2 | 3;
}

uint32_t ps_component(const PsGenerator *generator, IrValue value) {
    const IrInstruction *instruction = ps_at(generator, value);
    if (instruction->op == IR_UNIFORM) return instruction->imm.uniform.word % 4;
    return instruction->op == IR_INPUT ? instruction->imm.io.component : instruction->imm.component;
}

/* Folds any run of negations, and of sums and products with literals, into a lane's scale and bias. */
static PsLane find_lane(const PsGenerator *generator, IrValue value) {
    const IrInstruction *instruction = ps_at(generator, value);
    IrOp op = instruction->op;
    if (op == IR_CONSTANT) return (PsLane){.bias = float_of_bits(instruction->imm.bits)};
    if (op != IR_NEG && op != IR_ADD && op != IR_SUB && op != IR_MUL) return ps_plain(value);

    PsLane a = generator->lanes[instruction->arguments[IR_LEFT]],
           b = op == IR_NEG ? (PsLane){.bias = -1} : generator->lanes[ir_right(instruction)];
    if (a.value && b.value) return ps_plain(value);
    if (op == IR_SUB) b = (PsLane){.value = b.value, .scale = -b.scale, .bias = -b.bias};
    bool adds = op == IR_ADD || op == IR_SUB;
    return (PsLane){.value = a.value | b.value,
                    .scale = adds ? a.scale + b.scale : a.scale * b.bias + b.scale * a.bias,
                    .bias = adds ? a.bias + b.bias : a.bias * b.bias};
}

static void describe_value(PsGenerator *generator, IrValue value) {
    const IrInstruction *instruction = ps_at(generator, value);
    generator->lanes[value] = find_lane(generator, value);
    uint32_t origin = ps_origin(generator, value), shapes = 0;
    for (uint32_t i = 0; i < instruction->argument_count && !origin; i++) {
        IrValue argument = generator->lanes[instruction->arguments[i]].value;
        shapes += select_hash(generator->shapes[argument], 1);
        generator->heights[value] = MAX(generator->heights[value], generator->heights[argument] + 1);
    }

    bool is_dot = instruction->op >= IR_DOT2 && instruction->op <= IR_DOT4;
    generator->shapes[value] = select_hash(select_hash(instruction->op, is_dot ? value : origin), shapes);
    if (instruction->op != IR_INPUT) return;

    const Sm1IoRegister *io = sm1_input_register(generator->target, instruction);
    if (io->type == D3DSPR_TEXTURE) generator->coordinate_stages |= 1u << io->index;
}

void ps_prepare(PsGenerator *generator) {
    Codegen *codegen = generator->target->codegen;
    IrProgram *program = &codegen->shader->program;
    PsRewriter rewriter = {.codegen = codegen, .version = generator->target->profile.version};
    codegen_require(codegen, ir_rebuild(program, &rewriter.builder, rewrite, &rewriter) && ir_optimize(program));

    generator->program = program;
    generator->lanes = CODEGEN_NEW(codegen, PsLane, program->code.count);
    generator->heights = CODEGEN_NEW(codegen, uint32_t, program->code.count);
    generator->shapes = CODEGEN_NEW(codegen, uint32_t, program->code.count);
    for (IrValue value = 1; value < program->code.count; value++)
        if (ir_at(program, value)->op != IR_NOP) describe_value(generator, value);
}
