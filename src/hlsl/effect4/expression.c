/* Generates the expressions by which the runtime computes a state or an index from an effect's variables. Their format
 * is in bytecode/effect4/expression.h. Each IR instruction becomes one or a few scalar instructions. */
#include "hlsl/effect4/effect4.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/effect4/expression.h"

#define EXPRESSION_VERSION 0x46580400u

/* clang-format off */
#define SAME(op) [IR_##op] = FX_##op
static const uint16_t opcodes[IR_SHADER_OP_COUNT] = {
    SAME(NEG), SAME(ADD), SAME(MUL), SAME(DIV), SAME(MIN), SAME(MAX), SAME(RCP), SAME(RSQ), SAME(SQRT), SAME(SIN),
    SAME(COS), SAME(FLOOR), SAME(CEIL), SAME(ROUND), SAME(INEG), SAME(NOT), SAME(ITOF), SAME(UTOF), SAME(FTOU), SAME(ILT),
    SAME(IGE), SAME(IEQ), SAME(INE), SAME(ULT), SAME(UGE), SAME(IADD), SAME(IMUL), SAME(UDIV), SAME(UMOD), SAME(IMIN),
    SAME(IMAX), SAME(UMIN), SAME(UMAX), SAME(AND), SAME(OR), SAME(XOR), SAME(SHL), SAME(ISHR), SAME(USHR),
    [IR_EXP2] = FX_EXP, [IR_LOG2] = FX_LOG, [IR_FRACT] = FX_FRC, [IR_SELECT] = FX_MOVC,
};
/* clang-format on */

typedef struct {
    HlslLowering *l;
    SourceLocation location;
    HlslWords code, literals; /* Each starts with its count. */
    ARRAY_OF(Constant) constants;
    uint32_t temporaries, registers;
} ExpressionWriter;

static FxOperand literal(ExpressionWriter *w, uint32_t bits) {
    ARENA_PUSH(&w->l->c->arena, w->literals, bits);
    return (FxOperand){.bank = FX_LITERALS, .offset = w->literals.items[0]++};
}

static FxOperand emit_to(ExpressionWriter *w, FxOperand destination, uint32_t opcode, const FxOperand *sources) {
    Arena *arena = &w->l->c->arena;
    uint32_t count = opcode >> 8;
    ARENA_PUSH(arena, w->code, opcode << 20 | 1);
    ARENA_PUSH(arena, w->code, count);
    for (uint32_t i = 0; i <= count; i++) effect_add_operand(arena, &w->code, i < count ? sources[i] : destination);
    w->code.items[0]++;
    return destination;
}

static FxOperand emit(ExpressionWriter *w, uint32_t opcode, const FxOperand *sources) {
    return emit_to(w, (FxOperand){.bank = FX_TEMPORARIES, .offset = w->temporaries++}, opcode, sources);
}
#define FX(opcode, ...) emit(w, FX_##opcode, (const FxOperand[]){__VA_ARGS__})

/* A variable gets its registers when it is first read. */
static FxOperand read_uniform(ExpressionWriter *w, const IrImmediates *imm) {
    HlslCompiler *c = w->l->c;
    if (imm->uniform.buffer == SHADER_TABLE)
        hlsl_fatal(c, w->location, 4532, "a state's expression cannot index a literal array");
    const ShaderVariable *variable =
        shader_variable_at(&lower_resource(w->l, imm->uniform.buffer)->shader, imm->uniform.word);
    uint32_t i = 0, count = DIVIDE_UP(variable->size, 16);
    while (i < w->constants.count && w->constants.items[i].name != variable->name) i++;

    if (i == w->constants.count) {
        if (w->registers + count > UINT16_MAX) hlsl_fatal(c, w->location, 3079, "a state's expression reads too much");
        ARENA_PUSH(&c->arena, w->constants,
                   (Constant){variable->name, CONSTANT_FLOATS, (uint16_t)w->registers, (uint16_t)count,
                              .type = variable->type});
        w->registers += count;
    }
    return (FxOperand){.bank = FX_PARAMETERS,
                       .offset = 4 * w->constants.items[i].first + imm->uniform.word - variable->offset / 4};
}

static FxOperand emit_arithmetic(ExpressionWriter *w, IrOp op, const FxOperand *arguments, uint32_t count) {
    if (opcodes[op]) return emit(w, opcodes[op], arguments);
    FxOperand a = arguments[0], b = arguments[1], c = arguments[2], first;
    switch (op) {
    case IR_ABS: return FX(MAX, a, FX(NEG, a));
    case IR_SAT: first = FX(MAX, a, literal(w, 0)); return FX(MIN, first, literal(w, bits_of_float(1)));
    case IR_SUB: return FX(ADD, a, FX(NEG, b));
    case IR_ISUB: return FX(IADD, a, FX(INEG, b));
    case IR_MAD: return FX(ADD, FX(MUL, a, b), c);
    case IR_LERP: return FX(ADD, FX(MUL, FX(ADD, b, FX(NEG, a)), c), a);
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4:
        first = FX(MUL, a, b);
        for (uint32_t i = 2; i < count; i += 2) first = FX(ADD, first, FX(MUL, arguments[i], arguments[i + 1]));
        return first;
    case IR_LT: return FX(FTOB, FX(LT, a, b));
    case IR_GE: return FX(FTOB, FX(GE, a, b));
    case IR_EQ: first = FX(GE, a, b); return FX(FTOB, FX(MUL, first, FX(GE, b, a)));
    case IR_NE: return FX(NOT, emit_arithmetic(w, IR_EQ, arguments, count));
    case IR_TRUNC:
    case IR_FTOI: {
        FxOperand is_negative = FX(FTOB, FX(LT, a, literal(w, 0)));
        first = op == IR_TRUNC ? FX(CEIL, a) : FX(INEG, FX(FTOU, FX(NEG, a)));
        return FX(MOVC, is_negative, first, op == IR_TRUNC ? FX(FLOOR, a) : FX(FTOU, a));
    }
    default: hlsl_fatal(w->l->c, w->location, 4532, "a state's expression cannot use '%s'", ir_ops[op].name);
    }
}

static FxOperand translate(ExpressionWriter *w, const IrInstruction *instruction, const FxOperand *values) {
    FxOperand arguments[IR_MAX_ARGUMENTS] = {0}, element;
    for (uint32_t i = 0; i < instruction->argument_count; i++) arguments[i] = values[instruction->arguments[i]];

    switch (instruction->op) {
    case IR_NOP: return arguments[0];
    case IR_CONSTANT: return literal(w, instruction->imm.bits);
    case IR_UNIFORM: return read_uniform(w, &instruction->imm);
    case IR_UNIFORM_AT:
        element = read_uniform(w, &instruction->imm);
        element.index_bank = arguments[0].bank;
        element.index_offset = arguments[0].offset;
        return FX(MOV, element);
    case IR_OUTPUT:
        return emit_to(w, (FxOperand){.bank = FX_FLOATS, .offset = instruction->imm.io.slot}, FX_MOV, arguments);
    default: return emit_arithmetic(w, instruction->op, arguments, instruction->argument_count);
    }
}

static DxbcChunk chunk_of(uint32_t tag, const HlslWords *words) {
    return (DxbcChunk){tag, (uint32_t)(words->count * sizeof *words->items), (const uint8_t *)words->items};
}

static void write_container(ExpressionWriter *w) {
    static const uint32_t ending[] = {0xf0f0f0f0, 0x0f0f0f0f, 0xffff};
    HlslCompiler *c = w->l->c;
    for (size_t i = 0; i < COUNT_OF(ending); i++) ARENA_PUSH(&c->arena, w->code, ending[i]);
    while (w->literals.items[0] % 4) literal(w, 0);

    constant_table_write(
        &(ConstantTable){"rhw", "", EXPRESSION_VERSION, 0, w->constants.items, (uint32_t)w->constants.count},
        &c->scratch);
    text_add_bytes(&c->scratch, "\0\0\0", -c->scratch.length % 4);
    uint32_t size = (uint32_t)(c->scratch.length - sizeof(uint32_t));
    const uint8_t *table = (const uint8_t *)hlsl_take_scratch(c) + sizeof(uint32_t); /* It is written with its tag. */
    dxbc_write_container(&(DxbcContainer){{{CONSTANT_TABLE_TAG, size, table},
                                           chunk_of(FX4_LITERALS_TAG, &w->literals),
                                           chunk_of(FX4_CODE_TAG, &w->code)},
                                          3},
                         &c->object_code);
}

HlslLowering *effect4_begin_lowering(Effect4 *effect) {
    effect->p->unit->steps = 0;
    HlslLowering *l = lower_begin(effect->p->unit, profile_find("vs_5_0"));
    lower_declare_resources(l, &(Variables){0});
    return l;
}

uint32_t effect4_store_expression(Effect4 *effect, const Expression *value) {
    HlslLowering *l = effect4_begin_lowering(effect);
    lower_statics(l);
    Rvalue result = lower_expression(l, value);
    for (uint32_t i = 0; i < result.count; i++) ir_output(l->ir, i, 0, result.at[i]);
    IrProgram *program = &l->shader.program;
    lower_finish(l, program);
    if (!ir_optimize(program)) hlsl_fatal_out_of_memory(l->c);

    ExpressionWriter writer = {.l = l, .location = value->location};
    ARENA_PUSH(&l->c->arena, writer.code, 0);
    ARENA_PUSH(&l->c->arena, writer.literals, 0);
    FxOperand *values = NEW(l->c, FxOperand, program->code.count);
    for (IrValue i = 1; i < program->code.count; i++) values[i] = translate(&writer, ir_at(program, i), values);
    write_container(&writer);
    return effect4_store_code(effect);
}
