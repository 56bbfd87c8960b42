/* Generates preshaders: the small programs that D3DX runs on the CPU to compute a state or a shader's constants
 * from an effect's parameters, or to fill a texture. The source is lowered to IR as usual, and each IR instruction
 * becomes one or a few scalar preshader instructions.
 *
 * A preshader has only floats, so true is 1 and false is 0. It has no branches either: both arms of an IF are computed,
 * and their stores become selections. */
#include "hlsl/effect/effect.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/effect/expression.h"
#include <float.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_REGISTERS = 8192 };

typedef struct {
    HlslCompiler *c;
    SourceLocation location;
    const ShaderResource *globals;
    const Shader *texture_shader;  /* Null unless the program is one. */
    const ShaderVariable *results; /* Null unless the program computes a shader's constants. */
    uint32_t *uses;                /* By IR value. */
    HlslWords code;
    uint32_t instruction_count, temporaries, registers;
    ARRAY_OF(double) literals;
    ARRAY_OF(Constant) constants;
    FxOperand *values, *variables;  /* The operand that holds each IR value, and each IR variable's current value. */
    ARRAY_OF(FxOperand) conditions; /* For each open IF, its condition combined with those of the IFs around it. */
} PreshaderWriter;

static FxOperand operand_at(FxBank bank, uint32_t offset) { return (FxOperand){.bank = bank, .offset = offset}; }

static const char *program_kind(const PreshaderWriter *w) {
    return w->texture_shader ? "a texture shader" : w->results ? "a preshader" : "a state's expression";
}

static _Noreturn void fatal_too_long(PreshaderWriter *w) {
    hlsl_fatal(w->c, w->location, 3079, "this is too long for %s", program_kind(w));
}

static FxOperand literal(PreshaderWriter *w, double value) {
    ARENA_PUSH(&w->c->arena, w->literals, value);
    return operand_at(FX_LITERALS, w->literals.count - 1);
}

void effect_add_operand(Arena *arena, HlslWords *code, FxOperand operand) {
    ARENA_PUSH(arena, *code, operand.index_bank != 0);
    if (operand.index_bank) {
        ARENA_PUSH(arena, *code, operand.index_bank);
        ARENA_PUSH(arena, *code, operand.index_offset);
    }
    ARENA_PUSH(arena, *code, operand.bank);
    ARENA_PUSH(arena, *code, operand.offset);
}

static void add_operand(PreshaderWriter *w, FxOperand operand) {
    if (operand.offset >= FX_MAX_OFFSET) fatal_too_long(w);
    effect_add_operand(&w->c->arena, &w->code, operand);
}

static FxOperand emit_to(PreshaderWriter *w, FxOperand destination, FxOpcode opcode, const FxOperand *sources,
                         uint32_t count) {
    uint32_t components = opcode == FX_NOISE ? 3 : 1;
    ARENA_PUSH(&w->c->arena, w->code, (uint32_t)opcode << 20 | components);
    ARENA_PUSH(&w->c->arena, w->code, count);
    for (uint32_t i = 0; i < count; i++) add_operand(w, sources[i]);
    add_operand(w, destination);
    w->instruction_count++;
    return destination;
}

static FxOperand emit(PreshaderWriter *w, FxOpcode opcode, const FxOperand *sources) {
    /* The high bits of an opcode are its number of sources. Noise has one source of three components. */
    return emit_to(w, operand_at(FX_TEMPORARIES, w->temporaries++), opcode, sources,
                   opcode == FX_NOISE ? 1 : opcode >> 8);
}
#define FX(opcode, ...) emit(w, FX_##opcode, (const FxOperand[]){__VA_ARGS__})

/* Pads a parameter's initial value to whole registers, as a constant table stores it. */
static const void *initial_value(PreshaderWriter *w, const ShaderVariable *variable) {
    if (!variable->initial) return NULL;
    return memcpy(NEW(w->c, char, ALIGN_UP(variable->size, 16)), variable->initial, variable->size);
}

/* Returns the operand for one word of the uniforms. A parameter gets its registers when it is first read, so unused
 * parameters take none. */
static FxOperand parameter_operand(PreshaderWriter *w, uint32_t word) {
    const ShaderVariable *variable = w->globals->variables;
    while (variable->offset + variable->size <= 4 * word) variable++;
    uint32_t i = 0, count = DIVIDE_UP(variable->size, 16);
    while (i < w->constants.count && w->constants.items[i].name != variable->name) i++;

    if (i == w->constants.count) {
        if (w->registers + count > MAX_REGISTERS)
            hlsl_fatal(w->c, w->location, 3079, "%s can read only %d registers", program_kind(w), MAX_REGISTERS);
        ARENA_PUSH(&w->c->arena, w->constants,
                   (Constant){variable->name, CONSTANT_FLOATS, (uint16_t)w->registers, (uint16_t)count,
                              .type = variable->type, .initial = initial_value(w, variable),
                              .initial_size = 16 * count});
        w->registers += count;
    }

    return operand_at(FX_PARAMETERS, 4 * w->constants.items[i].first + word - variable->offset / 4);
}

static FxOperand subtract(PreshaderWriter *w, FxOperand a, FxOperand b) { return FX(ADD, a, FX(NEG, b)); }
static FxOperand floor_of(PreshaderWriter *w, FxOperand a) { return subtract(w, a, FX(FRC, a)); }
static FxOperand ceiling_of(PreshaderWriter *w, FxOperand a) { return FX(ADD, a, FX(FRC, FX(NEG, a))); }

static FxOperand emit_arithmetic(PreshaderWriter *w, IrOp op, const FxOperand *args, uint32_t count) {
    /* The operations that are one preshader instruction. With true as 1, AND is the minimum and OR the maximum. */
    static const uint16_t same[IR_SHADER_OP_COUNT] = {
        [IR_NEG] = FX_NEG,  [IR_ADD] = FX_ADD, [IR_MUL] = FX_MUL, [IR_MIN] = FX_MIN,
        [IR_MAX] = FX_MAX,  [IR_RCP] = FX_RCP, [IR_RSQ] = FX_RSQ, [IR_EXP2] = FX_EXP,
        [IR_LOG2] = FX_LOG, [IR_SIN] = FX_SIN, [IR_COS] = FX_COS, [IR_FRACT] = FX_FRC,
        [IR_LT] = FX_LT,    [IR_GE] = FX_GE,   [IR_AND] = FX_MIN, [IR_OR] = FX_MAX};
    if (same[op]) return emit(w, same[op], args);

    FxOperand x = args[IR_LEFT], y = args[IR_RIGHT]; /* An operation with one argument uses only x. */
    switch (op) {
    case IR_ABS: return FX(MAX, x, FX(NEG, x));
    case IR_SAT: return FX(MIN, FX(MAX, x, literal(w, 0)), literal(w, 1));
    case IR_SUB: return subtract(w, x, y);
    case IR_DIV: return FX(MUL, x, FX(RCP, y));
    case IR_MAD: {
        FxOperand addend = args[2];
        return FX(ADD, FX(MUL, x, y), addend);
    }
    case IR_LERP: {
        FxOperand weight = args[2];
        return FX(ADD, FX(MUL, subtract(w, y, x), weight), x);
    }
    case IR_DOT2: {
        FxOperand first = FX(MUL, x, y);
        return FX(ADD, first, emit(w, FX_MUL, args + 2));
    }
    case IR_DOT3:
    case IR_DOT4: {
        /* The IR has the terms in pairs, and a preshader has one vector after the other. */
        FxOperand terms[FX_MAX_SOURCES];
        for (uint32_t i = 0; i < count; i++) terms[i % 2 * count / 2 + i / 2] = args[i];
        return emit_to(w, operand_at(FX_TEMPORARIES, w->temporaries++), FX_DOT_SCALARS, terms, count);
    }
    case IR_SQRT: return FX(RCP, FX(RSQ, x));
    case IR_FLOOR: return floor_of(w, x);
    case IR_CEIL: return ceiling_of(w, x);
    case IR_TRUNC: return FX(CMP, x, floor_of(w, x), ceiling_of(w, x));
    case IR_EQ: return FX(MIN, FX(GE, x, y), FX(GE, y, x));
    case IR_NE: return FX(MAX, FX(LT, x, y), FX(LT, y, x));
    case IR_NOT: return subtract(w, literal(w, 1), x);
    case IR_SELECT:
        return FX(CMP, FX(NEG, args[IR_SELECT_CONDITION]), args[IR_SELECT_IF_FALSE], args[IR_SELECT_IF_TRUE]);
    default: hlsl_fatal(w->c, w->location, 4532, "%s cannot use '%s'", program_kind(w), ir_ops[op].name);
    }
}

/* A shader takes 0 times infinity as 0, and a preshader does not. It also takes the logarithm of 0 as 0. So what has
 * been moved out of a shader gives the largest float instead of an infinity. */
static FxOperand emit_without_infinity(PreshaderWriter *w, IrOp op, FxOperand x) {
    FxOperand result = emit_arithmetic(w, op, (FxOperand[2]){x}, 1);
    if (op == IR_LOG2) {
        FxOperand sign = FX(NEG, FX(MUL, x, x));
        return FX(CMP, sign, literal(w, -FLT_MAX), result);
    }
    result = FX(MIN, result, literal(w, FLT_MAX));
    return op == IR_RCP ? FX(MAX, result, literal(w, -FLT_MAX)) : result;
}

static FxOperand variable_of(PreshaderWriter *w, IrVariable variable) {
    return w->variables[variable].bank ? w->variables[variable] : literal(w, 0);
}

/* Emits the IADD or IMUL of an array index. Its constants are integers in the IR, and must become floats here. */
static FxOperand index_arithmetic(PreshaderWriter *w, const IrProgram *program, const IrInstruction *instruction,
                                  FxOperand *args) {
    for (uint32_t i = 0, bits; i < 2; i++)
        if (ir_is_constant(program, instruction->arguments[i], &bits)) args[i] = literal(w, (int32_t)bits);
    return emit(w, instruction->op == IR_IADD ? FX_ADD : FX_MUL, args);
}

/* Reads a uniform or a constant array, at an index if one is given. The table of constant arrays lies at the start of
 * the literals. */
static FxOperand read_uniform(PreshaderWriter *w, uint32_t buffer, uint32_t word, FxOperand index) {
    FxOperand source = buffer == SHADER_TABLE ? operand_at(FX_LITERALS, word) : parameter_operand(w, word);
    if (!index.bank) return source;
    source.index_bank = index.bank;
    source.index_offset = index.offset;
    return FX(MOV, source);
}

/* Emits a function that the IR carries as a SAMPLE: see LOWER_FUNCTION_TEXTURE. Noise needs its three coordinates in
 * one register. */
static FxOperand call_function(PreshaderWriter *w, const IrInstruction *sample, const FxOperand *args) {
    if (sample->imm.sample.texture != LOWER_FUNCTION_TEXTURE)
        hlsl_fatal(w->c, w->location, 4532, "%s cannot read a texture", program_kind(w));
    if (sample->imm.sample.sampler != FX_NOISE) return emit(w, sample->imm.sample.sampler, args);

    w->temporaries = ALIGN_UP(w->temporaries, 4);
    FxOperand coordinates = operand_at(FX_TEMPORARIES, w->temporaries);
    for (uint32_t i = 0; i < 3; i++) FX(MOV, args[i]);
    return FX(NOISE, coordinates);
}

static bool has_semantic(const ShaderElement *element, const char *semantic) {
    return !element->semantic_index && !strcasecmp(element->semantic, semantic);
}

static FxOperand input_operand(PreshaderWriter *w, const ShaderElement *element, uint32_t component) {
    if (has_semantic(element, "POSITION")) return operand_at(FX_INPUTS, FX_INPUT_POSITION + component);
    if (has_semantic(element, "PSIZE")) return operand_at(FX_INPUTS, FX_INPUT_SIZE + component);
    hlsl_fatal(w->c, element->location, 4502, "invalid input semantic '%s%u': a texture shader has POSITION and PSIZE",
               element->semantic, element->semantic_index);
}

static FxOperand output_operand(PreshaderWriter *w, uint32_t slot, uint32_t component) {
    if (!w->texture_shader) return operand_at(FX_FLOATS, slot + (w->results ? 4 * w->results->first_register : 0));
    const ShaderElement *element = &w->texture_shader->outputs.items[slot];
    if (has_semantic(element, "COLOR")) return operand_at(FX_FLOATS, component);
    hlsl_fatal(w->c, element->location, 4502, "invalid output semantic '%s%u': a texture shader has only COLOR",
               element->semantic, element->semantic_index);
}

/* Writes a result. If the last instruction has computed it for this alone, that instruction writes it instead. */
static FxOperand emit_output(PreshaderWriter *w, const IrProgram *program, const IrInstruction *output) {
    IrValue value = ir_stored_value(output);
    FxOperand from = w->values[value], to = output_operand(w, output->imm.io.slot, output->imm.io.component);
    uint32_t *last = w->instruction_count ? &w->code.items[w->code.count - 2] : NULL;
    IrOp op = ir_at(program, value)->op;
    if (w->uses[value] > 1 || op < IR_NEG || op > IR_SELECT || !last || last[0] != from.bank || last[1] != from.offset)
        return emit_to(w, to, FX_MOV, &from, 1);

    w->code.count -= 3;
    add_operand(w, to);
    return to;
}

/* Emits one IR instruction, and returns the operand that holds its result. */
static FxOperand translate(PreshaderWriter *w, const IrProgram *program, const IrInstruction *instruction) {
    FxOperand args[IR_MAX_ARGUMENTS] = {0}, active = ARRAY_LAST(w->conditions);
    const IrImmediates *imm = &instruction->imm;
    for (uint32_t i = 0; i < instruction->argument_count; i++) args[i] = w->values[instruction->arguments[i]];

    switch (instruction->op) {
    case IR_NOP: break;
    case IR_CONSTANT: return literal(w, imm->bits == UINT32_MAX ? 1 : float_of_bits(imm->bits));
    case IR_UNIFORM: return read_uniform(w, imm->uniform.buffer, imm->uniform.word, (FxOperand){0});
    case IR_UNIFORM_AT:
        return read_uniform(w, imm->uniform.buffer, imm->uniform.word, w->values[ir_index(instruction)]);
    case IR_INPUT: return input_operand(w, &w->texture_shader->inputs.items[imm->io.slot], imm->io.component);
    case IR_OUTPUT: return emit_output(w, program, instruction);
    case IR_SAMPLE: return call_function(w, instruction, args);
    case IR_EXTRACT: return w->values[ir_tuple(instruction)];
    case IR_FTOI: return w->values[ir_operand(instruction)];
    case IR_IADD:
    case IR_IMUL: return index_arithmetic(w, program, instruction, args);
    case IR_RCP:
    case IR_RSQ:
    case IR_LOG2:
        return w->results ? emit_without_infinity(w, instruction->op, args[IR_OPERAND])
                          : emit_arithmetic(w, instruction->op, args, 1);
    case IR_LOAD: return variable_of(w, imm->variable);
    case IR_STORE:
        return w->variables[imm->variable] = emit_arithmetic(
                   w, IR_SELECT,
                   (FxOperand[]){active, w->values[ir_stored_value(instruction)], variable_of(w, imm->variable)}, 3);
    case IR_IF:
        active = FX(MIN, active, w->values[ir_condition(instruction)]);
        ARENA_PUSH(&w->c->arena, w->conditions, active);
        break;
    case IR_ELSE: ARRAY_LAST(w->conditions) = subtract(w, w->conditions.items[w->conditions.count - 2], active); break;
    case IR_END_IF: w->conditions.count--; break;
    default: return emit_arithmetic(w, instruction->op, args, instruction->argument_count);
    }
    return active;
}

static void add_word(Text *text, uint32_t word) { text_add_bytes(text, &word, sizeof word); }

/* Appends one section of a preshader to the compiler's `object_code`, as a comment token of shader bytecode. */
static void add_section(PreshaderWriter *w, uint32_t tag, uint32_t count, const void *bytes, size_t size) {
    enum { COMMENT = 0xfffe, MAX_WORDS = 0x7fff };
    if (size / 4 + 2 > MAX_WORDS) fatal_too_long(w);
    add_word(&w->c->object_code, (uint32_t)(size / 4 + 2) << 16 | COMMENT);
    add_word(&w->c->object_code, tag);
    add_word(&w->c->object_code, count);
    text_add_bytes(&w->c->object_code, bytes, size);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Constant *)a)->name, ((const Constant *)b)->name);
}

/* PRSI tells Microsoft's D3DX which registers the preshader writes. For each of the three register sets it has the
 * first, then for each the count, and then for each a counted list of ranges. */
static void add_result_ranges(PreshaderWriter *w) {
    uint32_t first = w->results->first_register, count = w->results->size / 16;
    const uint32_t rest[] = {0, 0, count, 0, 0, 1, first, count, 0, 0};
    add_section(w, DXBC_TAG('P', 'R', 'S', 'I'), first, rest, sizeof rest);
}

/* Writes the constant table (CTAB), the literals (CLIT) and the instructions (FXLC). */
static void write_sections(PreshaderWriter *w) {
    HlslCompiler *c = w->c;
    if (w->constants.count) qsort(w->constants.items, w->constants.count, sizeof(Constant), by_name);
    uint32_t version = w->texture_shader ? FX_TEXTURE_SHADER_TOKEN
                       : w->results      ? FX_PRESHADER_TOKEN
                                         : FX_EXPRESSION_TOKEN;
    constant_table_write(&(ConstantTable){"rhw", w->texture_shader || w->results ? "tx" : "", version, 0,
                                          w->constants.items, w->constants.count},
                         &c->scratch);
    text_add_bytes(&c->scratch, "\0\0\0", -c->scratch.length % 4);
    size_t size = c->scratch.length;
    const char *table = hlsl_take_scratch(c);

    /* The table that was just written starts with its tag and one more word, which add_section takes separately. */
    uint32_t head[2];
    memcpy(head, table, sizeof head);
    add_word(&c->object_code, version);
    add_section(w, head[0], head[1], table + sizeof head, size - sizeof head);

    if (w->results) add_result_ranges(w);

    while (w->literals.count % 4) literal(w, 0);
    add_section(w, DXBC_TAG('C', 'L', 'I', 'T'), w->literals.count, w->literals.items,
                w->literals.count * sizeof(double));

    /* These two words end the instructions. */
    ARENA_PUSH(&c->arena, w->code, 0xf0f0f0f0);
    ARENA_PUSH(&c->arena, w->code, 0x0f0f0f0f);
    add_section(w, DXBC_TAG('F', 'X', 'L', 'C'), w->instruction_count, w->code.items, w->code.count * sizeof(uint32_t));
    add_word(&c->object_code, D3DSIO_END);
    if (c->object_code.failed) hlsl_fatal_out_of_memory(c);
}

/* Translates the lowered IR, and writes the preshader to the compiler's `object_code`. */
static void write_program(HlslLowering *l, const ShaderVariable *results, SourceLocation origin) {
    IrProgram *program = results ? &l->preshader : &l->shader.program;
    if (!ir_optimize(program)) hlsl_fatal_out_of_memory(l->c);

    PreshaderWriter writer = {.c = l->c,
                              .location = origin,
                              .texture_shader = l->profile && !results ? &l->shader : NULL,
                              .results = results,
                              .uses = NEW(l->c, uint32_t, program->code.count),
                              .values = NEW(l->c, FxOperand, program->code.count),
                              .variables = NEW(l->c, FxOperand, program->variable_count)};
    for (uint32_t i = 0; i < l->resources.count; i++)
        if (l->resources.items[i].shader.variables) writer.globals = &l->resources.items[i].shader;
    for (uint32_t i = 0; i < l->table.count; i++) literal(&writer, float_of_bits(l->table.items[i]));

    for (IrValue i = 1; i < program->code.count; i++)
        for (uint32_t j = 0; j < ir_at(program, i)->argument_count; j++) writer.uses[ir_at(program, i)->arguments[j]]++;

    FxOperand always = literal(&writer, 1);
    ARENA_PUSH(&l->c->arena, writer.conditions, always);
    for (IrValue i = 1; i < program->code.count; i++) writer.values[i] = translate(&writer, program, ir_at(program, i));
    write_sections(&writer);
}

FxObject effect_preshader(TranslationUnit *unit, const Expression *value, const uint32_t *offsets) {
    HlslLowering *l = lower_begin(unit, NULL);
    lower_declare_resources(l, &(Variables){0});
    lower_statics(l);
    Rvalue result = lower_expression(l, value);

    const uint8_t *bases = hlsl_base_types(l->c, value->type);
    for (uint32_t i = 0; i < result.count; i++)
        ir_output(l->ir, offsets ? offsets[i] : i, 0, lower_to_word(l, result.at[i], bases[i]));
    lower_finish(l, &l->shader.program);

    write_program(l, NULL, value->location);
    return effect_take_object_code(l->c);
}

void effect_attach_preshader(HlslLowering *l, const ShaderVariable *results, SourceLocation location) {
    HlslCompiler *c = l->c;
    FxObject shader = effect_take_object_code(c);
    write_program(l, results, location);
    FxObject preshader = effect_take_object_code(c);

    /* The preshader's comment follows the version token and the comments that are there already. */
    const uint32_t *tokens = shader.data, *words = preshader.data;
    size_t head = 1;
    while ((tokens[head] & D3DSI_OPCODE_MASK) == D3DSIO_COMMENT) head += 1 + (tokens[head] >> D3DSI_COMMENTSIZE_SHIFT);
    text_add_bytes(&c->object_code, tokens, 4 * head);
    add_section(&(PreshaderWriter){c, location, .results = results}, FX_PRESHADER_TAG, words[0], words + 1,
                preshader.size - 4);
    text_add_bytes(&c->object_code, tokens + head, shader.size - 4 * head);
}

void hlsl_compile_texture_shader(TranslationUnit *unit, Function *entry, const Profile *profile, Text *output) {
    lower_shader(unit, entry, profile, NULL);
    write_program(unit->lowering, NULL, entry->location);
    FxObject code = effect_take_object_code(unit->c);
    text_add_bytes(output, code.data, code.size);
}
