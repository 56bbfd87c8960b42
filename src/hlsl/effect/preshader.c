/* Turns an expression of an effect's parameters into a program for the CPU, one scalar instruction at a time. There a
 * truth is 1 or 0, and both arms of a branch run, with their stores made conditional. */
#include "hlsl/effect/effect.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/effect/expression.h"
#include <stdlib.h>

typedef struct {
    uint32_t bank, offset;
} Operand;

typedef struct {
    Compiler *c;
    Place place;
    const ShaderResource *globals;
    LIST_OF(uint32_t) code;
    uint32_t instruction_count, temporaries, registers;
    LIST_OF(double) literals;
    LIST_OF(Constant) constants;
    Operand *values, *variables;
    LIST_OF(Operand) conditions; /* Of the open branches, each joined with those outside it. */
} Writer;

static Operand literal(Writer *w, double value) {
    LIST_PUSH(w->c, w->literals, value);
    return (Operand){FX_LITERALS, w->literals.count - 1};
}

static void add_operand(Writer *w, Operand operand) {
    if (operand.offset >= FX_MAX_OFFSET) hlsl_error(w->c, w->place, 3079, "this state's expression is too long");
    LIST_PUSH(w->c, w->code, 0);
    LIST_PUSH(w->c, w->code, operand.bank);
    LIST_PUSH(w->c, w->code, operand.offset);
}

static Operand emit_to(Writer *w, Operand destination, FxOpcode opcode, const Operand *sources) {
    uint32_t count = opcode >> 8;
    LIST_PUSH(w->c, w->code, (uint32_t)opcode << 20 | 1);
    LIST_PUSH(w->c, w->code, count);
    for (uint32_t i = 0; i < count; i++) add_operand(w, sources[i]);
    add_operand(w, destination);
    w->instruction_count++;
    return destination;
}

static Operand emit(Writer *w, FxOpcode opcode, const Operand *sources) {
    return emit_to(w, (Operand){FX_TEMPORARIES, w->temporaries++}, opcode, sources);
}
#define FX(opcode, ...) emit(w, FX_##opcode, (const Operand[]){__VA_ARGS__})

/* Only the parameters that are read get registers. */
static Operand parameter(Writer *w, uint32_t word) {
    const ShaderVariable *variable = w->globals->variables;
    while (variable->offset + variable->size <= 4 * word) variable++;
    uint32_t i = 0, count = DIVIDE_UP(variable->size, 16);
    while (i < w->constants.count && w->constants.items[i].name != variable->name) i++;
    if (i == w->constants.count) {
        if (w->registers + count > UINT16_MAX)
            hlsl_error(w->c, w->place, 3079, "this state's expression reads too much");
        LIST_PUSH(w->c, w->constants,
                  (Constant){variable->name, CONSTANT_FLOATS, (uint16_t)w->registers, (uint16_t)count,
                             .type = variable->type});
        w->registers += count;
    }
    return (Operand){FX_PARAMETERS, 4 * w->constants.items[i].first + word - variable->offset / 4};
}

static Operand subtract(Writer *w, Operand a, Operand b) { return FX(ADD, a, FX(NEG, b)); }
static Operand floor_of(Writer *w, Operand a) { return subtract(w, a, FX(FRC, a)); }
static Operand ceiling_of(Writer *w, Operand a) { return FX(ADD, a, FX(FRC, FX(NEG, a))); }

static Operand compute(Writer *w, IrOp op, const Operand *x, uint32_t count) {
    static const uint16_t same[IR_OP_COUNT] = {
        [IR_NEG] = FX_NEG,  [IR_ADD] = FX_ADD, [IR_MUL] = FX_MUL, [IR_MIN] = FX_MIN,
        [IR_MAX] = FX_MAX,  [IR_RCP] = FX_RCP, [IR_RSQ] = FX_RSQ, [IR_EXP2] = FX_EXP,
        [IR_LOG2] = FX_LOG, [IR_SIN] = FX_SIN, [IR_COS] = FX_COS, [IR_FRACT] = FX_FRC,
        [IR_LT] = FX_LT,    [IR_GE] = FX_GE,   [IR_AND] = FX_MIN, [IR_OR] = FX_MAX};
    if (same[op]) return emit(w, same[op], x);
    switch (op) {
    case IR_ABS: return FX(MAX, x[0], FX(NEG, x[0]));
    case IR_SAT: return FX(MIN, FX(MAX, x[0], literal(w, 0)), literal(w, 1));
    case IR_SUB: return subtract(w, x[0], x[1]);
    case IR_DIV: return FX(MUL, x[0], FX(RCP, x[1]));
    case IR_MAD: return FX(ADD, FX(MUL, x[0], x[1]), x[2]);
    case IR_LERP: return FX(ADD, FX(MUL, subtract(w, x[1], x[0]), x[2]), x[0]);
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4: return FX(ADD, FX(MUL, x[0], x[1]), compute(w, count == 4 ? IR_MUL : op - 1, x + 2, count - 2));
    case IR_SQRT: return FX(RCP, FX(RSQ, x[0]));
    case IR_FLOOR: return floor_of(w, x[0]);
    case IR_CEIL: return ceiling_of(w, x[0]);
    case IR_TRUNC: return FX(CMP, x[0], floor_of(w, x[0]), ceiling_of(w, x[0]));
    case IR_EQ: return FX(MIN, FX(GE, x[0], x[1]), FX(GE, x[1], x[0]));
    case IR_NE: return FX(MAX, FX(LT, x[0], x[1]), FX(LT, x[1], x[0]));
    case IR_NOT: return subtract(w, literal(w, 1), x[0]);
    case IR_SELECT: return FX(CMP, FX(NEG, x[0]), x[2], x[1]);
    default: hlsl_error(w->c, w->place, 4532, "a state's expression cannot use '%s'", ir_ops[op].name);
    }
}

static Operand variable_of(Writer *w, IrVariable variable) {
    return w->variables[variable].bank ? w->variables[variable] : literal(w, 0);
}

static Operand translate(Writer *w, const IrInstruction *instruction) {
    Operand x[IR_MAX_ARGUMENTS] = {0}, active = LIST_LAST(w->conditions);
    const uint32_t *imm = instruction->imm;
    for (uint32_t i = 0; i < instruction->argument_count; i++) x[i] = w->values[instruction->arguments[i]];
    switch (instruction->op) {
    case IR_NOP: break;
    case IR_CONSTANT: return literal(w, imm[0] == UINT32_MAX ? 1 : float_of_bits(imm[0]));
    case IR_UNIFORM: return parameter(w, imm[1]);
    case IR_OUTPUT: return emit_to(w, (Operand){FX_FLOATS, imm[0]}, FX_MOV, x);
    case IR_LOAD: return variable_of(w, imm[0]);
    case IR_STORE:
        return w->variables[imm[0]] = compute(w, IR_SELECT, (Operand[]){active, x[0], variable_of(w, imm[0])}, 3);
    case IR_IF:
        active = FX(MIN, active, x[0]);
        LIST_PUSH(w->c, w->conditions, active);
        break;
    case IR_ELSE: LIST_LAST(w->conditions) = subtract(w, w->conditions.items[w->conditions.count - 2], active); break;
    case IR_END_IF: w->conditions.count--; break;
    default: return compute(w, instruction->op, x, instruction->argument_count);
    }
    return active;
}

static void add_word(Text *text, uint32_t word) { text_add_bytes(text, &word, sizeof word); }

static void add_section(Writer *w, uint32_t tag, uint32_t count, const void *bytes, size_t size) {
    enum { COMMENT = 0xfffe, MOST_WORDS = 0x7fff };
    if (size / 4 + 2 > MOST_WORDS) hlsl_error(w->c, w->place, 3079, "this state's expression is too long");
    add_word(&w->c->piece, (uint32_t)(size / 4 + 2) << 16 | COMMENT);
    add_word(&w->c->piece, tag);
    add_word(&w->c->piece, count);
    text_add_bytes(&w->c->piece, bytes, size);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Constant *)a)->name, ((const Constant *)b)->name);
}

static void write_sections(Writer *w) {
    Compiler *c = w->c;
    if (w->constants.count) qsort(w->constants.items, w->constants.count, sizeof(Constant), by_name);
    constant_table_write(&(ConstantTable){"rhw", "", FX_EXPRESSION_TOKEN, 0, w->constants.items, w->constants.count},
                         &c->scratch);
    text_add_bytes(&c->scratch, "\0\0\0", -c->scratch.length % 4);
    size_t size = c->scratch.length;
    const char *table = hlsl_take_scratch(c);
    uint32_t head[2];
    memcpy(head, table, sizeof head);
    add_word(&c->piece, FX_EXPRESSION_TOKEN);
    add_section(w, head[0], head[1], table + sizeof head, size - sizeof head);
    while (w->literals.count % 4) literal(w, 0);
    add_section(w, DXBC_TAG('C', 'L', 'I', 'T'), w->literals.count, w->literals.items,
                w->literals.count * sizeof(double));
    LIST_PUSH(c, w->code, 0xf0f0f0f0);
    LIST_PUSH(c, w->code, 0x0f0f0f0f);
    add_section(w, DXBC_TAG('F', 'X', 'L', 'C'), w->instruction_count, w->code.items, w->code.count * sizeof(uint32_t));
    add_word(&c->piece, D3DSIO_END);
    if (c->piece.failed) hlsl_out_of_memory(c);
}

FxObject effect_preshader(Unit *unit, const Expression *value) {
    Lowering *l = lower_begin(unit, NULL);
    lower_declare_resources(l, &(Variables){0});
    lower_statics(l);
    Value result = lower_expression(l, value);
    const uint8_t *bases = hlsl_bases(l->c, value->type);
    for (uint32_t i = 0; i < result.count; i++) ir_output(l->ir, i, 0, lower_to_word(l, result.at[i], bases[i]));
    IrProgram *program = &l->shader.program;
    lower_finish(l, program);
    if (!ir_optimize(program)) hlsl_out_of_memory(l->c);
    Writer writer = {.c = l->c,
                     .place = value->place,
                     .values = NEW(l->c, Operand, program->code.count),
                     .variables = NEW(l->c, Operand, program->variable_count)};
    for (uint32_t i = 0; i < l->resources.count; i++)
        if (l->resources.items[i].shader.variables) writer.globals = &l->resources.items[i].shader;
    Operand always = literal(&writer, 1);
    LIST_PUSH(l->c, writer.conditions, always);
    for (IrValue i = 0; i < program->code.count; i++) writer.values[i] = translate(&writer, ir_at(program, i));
    write_sections(&writer);
    return effect_take_piece(l->c);
}
