/* Turns an expression of an effect's parameters, or a texture shader, into a program for the CPU, one scalar
 * instruction at a time. There a truth is 1 or 0, and both arms of a branch run, with their stores made conditional. */
#include "hlsl/effect/effect.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/effect/expression.h"
#include <stdlib.h>
#include <strings.h>

enum { MOST_REGISTERS = 8192 };

typedef FxOperand Operand;

typedef struct {
    Compiler *c;
    Place place;
    const ShaderResource *globals;
    const Shader *texture_shader; /* Null for a state's expression. */
    ARRAY_OF(uint32_t) code;
    uint32_t instruction_count, temporaries, registers;
    ARRAY_OF(double) literals;
    ARRAY_OF(Constant) constants;
    Operand *values, *variables;
    ARRAY_OF(Operand) conditions; /* Of the open branches, each joined with those outside it. */
} Writer;

static Operand place(FxBank bank, uint32_t offset) { return (Operand){.bank = bank, .offset = offset}; }

static const char *subject(const Writer *w) { return w->texture_shader ? "a texture shader" : "a state's expression"; }

static _Noreturn void refuse_length(Writer *w) {
    hlsl_error(w->c, w->place, 3079, "this is too long for %s", subject(w));
}

static Operand literal(Writer *w, double value) {
    ARENA_PUSH(&w->c->arena, w->literals, value);
    return place(FX_LITERALS, w->literals.count - 1);
}

static void add_operand(Writer *w, Operand operand) {
    if (operand.offset >= FX_MAX_OFFSET) refuse_length(w);
    ARENA_PUSH(&w->c->arena, w->code, operand.index_bank != 0);
    if (operand.index_bank) {
        ARENA_PUSH(&w->c->arena, w->code, operand.index_bank);
        ARENA_PUSH(&w->c->arena, w->code, operand.index_offset);
    }
    ARENA_PUSH(&w->c->arena, w->code, operand.bank);
    ARENA_PUSH(&w->c->arena, w->code, operand.offset);
}

static Operand emit_to(Writer *w, Operand destination, FxOpcode opcode, const Operand *sources) {
    uint32_t count = opcode == FX_NOISE ? 1 : opcode >> 8, components = opcode == FX_NOISE ? 3 : 1;
    ARENA_PUSH(&w->c->arena, w->code, (uint32_t)opcode << 20 | components);
    ARENA_PUSH(&w->c->arena, w->code, count);
    for (uint32_t i = 0; i < count; i++) add_operand(w, sources[i]);
    add_operand(w, destination);
    w->instruction_count++;
    return destination;
}

static Operand emit(Writer *w, FxOpcode opcode, const Operand *sources) {
    return emit_to(w, place(FX_TEMPORARIES, w->temporaries++), opcode, sources);
}
#define FX(opcode, ...) emit(w, FX_##opcode, (const Operand[]){__VA_ARGS__})

/* Direct3D 9 keeps a value in whole registers. */
static const void *initial_value(Writer *w, const ShaderVariable *variable) {
    if (!variable->initial) return NULL;
    return memcpy(NEW(w->c, char, ALIGN_UP(variable->size, 16)), variable->initial, variable->size);
}

/* Only the parameters that are read get registers. */
static Operand parameter(Writer *w, uint32_t word) {
    const ShaderVariable *variable = w->globals->variables;
    while (variable->offset + variable->size <= 4 * word) variable++;
    uint32_t i = 0, count = DIVIDE_UP(variable->size, 16);
    while (i < w->constants.count && w->constants.items[i].name != variable->name) i++;
    if (i == w->constants.count) {
        if (w->registers + count > MOST_REGISTERS)
            hlsl_error(w->c, w->place, 3079, "%s can read only %d registers", subject(w), MOST_REGISTERS);
        ARENA_PUSH(&w->c->arena, w->constants,
                   (Constant){variable->name, CONSTANT_FLOATS, (uint16_t)w->registers, (uint16_t)count,
                              .type = variable->type, .initial = initial_value(w, variable),
                              .initial_size = 16 * count});
        w->registers += count;
    }
    return place(FX_PARAMETERS, 4 * w->constants.items[i].first + word - variable->offset / 4);
}

static Operand subtract(Writer *w, Operand a, Operand b) { return FX(ADD, a, FX(NEG, b)); }
static Operand floor_of(Writer *w, Operand a) { return subtract(w, a, FX(FRC, a)); }
static Operand ceiling_of(Writer *w, Operand a) { return FX(ADD, a, FX(FRC, FX(NEG, a))); }

static Operand compute(Writer *w, IrOp op, const Operand *x, uint32_t count) {
    static const uint16_t same[IR_SHADER_OP_COUNT] = {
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
    default: hlsl_error(w->c, w->place, 4532, "%s cannot use '%s'", subject(w), ir_ops[op].name);
    }
}

static Operand variable_of(Writer *w, IrVariable variable) {
    return w->variables[variable].bank ? w->variables[variable] : literal(w, 0);
}

/* An index is whole already. It is multiplied and added to as an integer, whose constants are not floats. */
static Operand index_arithmetic(Writer *w, const IrProgram *program, const IrInstruction *instruction, Operand *x) {
    for (uint32_t i = 0, bits; i < 2; i++)
        if (ir_is_constant(program, instruction->arguments[i], &bits)) x[i] = literal(w, (int32_t)bits);
    return emit(w, instruction->op == IR_IADD ? FX_ADD : FX_MUL, x);
}

/* The shader's table of constant arrays comes first among the literals. */
static Operand element(Writer *w, uint32_t buffer, uint32_t word, Operand index) {
    Operand source = buffer == SHADER_TABLE ? place(FX_LITERALS, word) : parameter(w, word);
    if (!index.bank) return source;
    source.index_bank = index.bank;
    source.index_offset = index.offset;
    return FX(MOV, source);
}

/* See LOWER_FUNCTION_TEXTURE. Noise takes its coordinates from one register. */
static Operand call_function(Writer *w, const IrInstruction *sample, const Operand *x) {
    if (sample->imm.sample.texture != LOWER_FUNCTION_TEXTURE)
        hlsl_error(w->c, w->place, 4532, "%s cannot read a texture", subject(w));
    if (sample->imm.sample.sampler != FX_NOISE) return emit(w, sample->imm.sample.sampler, x);
    w->temporaries = ALIGN_UP(w->temporaries, 4);
    Operand coordinates = place(FX_TEMPORARIES, w->temporaries);
    for (uint32_t i = 0; i < 3; i++) FX(MOV, x[i]);
    return FX(NOISE, coordinates);
}

static bool has_semantic(const ShaderElement *element, const char *semantic) {
    return !element->semantic_index && !strcasecmp(element->semantic, semantic);
}

static Operand input(Writer *w, const ShaderElement *element, uint32_t component) {
    if (has_semantic(element, "POSITION")) return place(FX_INPUTS, FX_INPUT_POSITION + component);
    if (has_semantic(element, "PSIZE")) return place(FX_INPUTS, FX_INPUT_SIZE + component);
    hlsl_error(w->c, element->location, 4502, "invalid input semantic '%s%u': a texture shader has POSITION and PSIZE",
               element->semantic, element->semantic_index);
}

static Operand output(Writer *w, uint32_t slot, uint32_t component) {
    if (!w->texture_shader) return place(FX_FLOATS, slot);
    const ShaderElement *element = &w->texture_shader->outputs.items[slot];
    if (has_semantic(element, "COLOR")) return place(FX_FLOATS, component);
    hlsl_error(w->c, element->location, 4502, "invalid output semantic '%s%u': a texture shader has only COLOR",
               element->semantic, element->semantic_index);
}

static Operand translate(Writer *w, const IrProgram *program, const IrInstruction *instruction) {
    Operand x[IR_MAX_ARGUMENTS] = {0}, active = ARRAY_LAST(w->conditions);
    const IrImmediates *imm = &instruction->imm;
    for (uint32_t i = 0; i < instruction->argument_count; i++) x[i] = w->values[instruction->arguments[i]];
    switch (instruction->op) {
    case IR_NOP: break;
    case IR_CONSTANT: return literal(w, imm->bits == UINT32_MAX ? 1 : float_of_bits(imm->bits));
    case IR_UNIFORM:
    case IR_UNIFORM_AT: return element(w, imm->uniform.buffer, imm->uniform.word, x[0]);
    case IR_INPUT: return input(w, &w->texture_shader->inputs.items[imm->io.slot], imm->io.component);
    case IR_OUTPUT: return emit_to(w, output(w, imm->io.slot, imm->io.component), FX_MOV, x);
    case IR_SAMPLE: return call_function(w, instruction, x);
    case IR_EXTRACT:
    case IR_FTOI: return x[0];
    case IR_IADD:
    case IR_IMUL: return index_arithmetic(w, program, instruction, x);
    case IR_LOAD: return variable_of(w, imm->variable);
    case IR_STORE:
        return w->variables[imm->variable] =
                   compute(w, IR_SELECT, (Operand[]){active, x[0], variable_of(w, imm->variable)}, 3);
    case IR_IF:
        active = FX(MIN, active, x[0]);
        ARENA_PUSH(&w->c->arena, w->conditions, active);
        break;
    case IR_ELSE: ARRAY_LAST(w->conditions) = subtract(w, w->conditions.items[w->conditions.count - 2], active); break;
    case IR_END_IF: w->conditions.count--; break;
    default: return compute(w, instruction->op, x, instruction->argument_count);
    }
    return active;
}

static void add_word(Text *text, uint32_t word) { text_add_bytes(text, &word, sizeof word); }

static void add_section(Writer *w, uint32_t tag, uint32_t count, const void *bytes, size_t size) {
    enum { COMMENT = 0xfffe, MOST_WORDS = 0x7fff };
    if (size / 4 + 2 > MOST_WORDS) refuse_length(w);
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
    uint32_t version = w->texture_shader ? FX_TEXTURE_SHADER_TOKEN : FX_EXPRESSION_TOKEN;
    constant_table_write(
        &(ConstantTable){"rhw", w->texture_shader ? "tx" : "", version, 0, w->constants.items, w->constants.count},
        &c->scratch);
    text_add_bytes(&c->scratch, "\0\0\0", -c->scratch.length % 4);
    size_t size = c->scratch.length;
    const char *table = hlsl_take_scratch(c);
    uint32_t head[2];
    memcpy(head, table, sizeof head);
    add_word(&c->piece, version);
    add_section(w, head[0], head[1], table + sizeof head, size - sizeof head);
    while (w->literals.count % 4) literal(w, 0);
    add_section(w, DXBC_TAG('C', 'L', 'I', 'T'), w->literals.count, w->literals.items,
                w->literals.count * sizeof(double));
    ARENA_PUSH(&c->arena, w->code, 0xf0f0f0f0);
    ARENA_PUSH(&c->arena, w->code, 0x0f0f0f0f);
    add_section(w, DXBC_TAG('F', 'X', 'L', 'C'), w->instruction_count, w->code.items, w->code.count * sizeof(uint32_t));
    add_word(&c->piece, D3DSIO_END);
    if (c->piece.failed) hlsl_out_of_memory(c);
}

/* Writes the lowered program to the compiler's `piece`. */
static void write_program(Lowering *l, Place origin) {
    IrProgram *program = &l->shader.program;
    if (!ir_optimize(program)) hlsl_out_of_memory(l->c);
    Writer writer = {.c = l->c,
                     .place = origin,
                     .texture_shader = l->profile ? &l->shader : NULL,
                     .values = NEW(l->c, Operand, program->code.count),
                     .variables = NEW(l->c, Operand, program->variable_count)};
    for (uint32_t i = 0; i < l->resources.count; i++)
        if (l->resources.items[i].shader.variables) writer.globals = &l->resources.items[i].shader;
    for (uint32_t i = 0; i < l->table.count; i++) literal(&writer, float_of_bits(l->table.items[i]));

    Operand always = literal(&writer, 1);
    ARENA_PUSH(&l->c->arena, writer.conditions, always);
    for (IrValue i = 1; i < program->code.count; i++) writer.values[i] = translate(&writer, program, ir_at(program, i));
    write_sections(&writer);
}

FxObject effect_preshader(Unit *unit, const Expression *value, const uint32_t *places) {
    Lowering *l = lower_begin(unit, NULL);
    lower_declare_resources(l, &(Variables){0});
    lower_statics(l);
    Value result = lower_expression(l, value);
    const uint8_t *bases = hlsl_bases(l->c, value->type);
    for (uint32_t i = 0; i < result.count; i++)
        ir_output(l->ir, places ? places[i] : i, 0, lower_to_word(l, result.at[i], bases[i]));
    lower_finish(l, &l->shader.program);
    write_program(l, value->place);
    return effect_take_piece(l->c);
}

void hlsl_compile_texture_shader(Unit *unit, Function *entry, const Profile *profile, Text *output) {
    lower_shader(unit, entry, profile, NULL);
    write_program(unit->lowering, entry->place);
    FxObject code = effect_take_piece(unit->c);
    text_add_bytes(output, code.data, code.size);
}
