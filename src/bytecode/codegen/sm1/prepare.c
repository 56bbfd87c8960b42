/* Rewrites, in the IR, what shader models 1 to 3 have no instruction for: division, square roots, rounding, the full
 * range of sine and cosine, indexed arrays and `continue`. */
#include "bytecode/codegen/sm1/target.h"

#define PI 3.14159265f

typedef struct {
    Sm1Target *target;
    const IrProgram *source;
    IrBuilder builder;
    bool has_begun, adds_variables, continues;
    IrVariable *arrays; /* By array: the first of the variables that replace it. */
    /* The first of one variable for each depth of loop. It is true once the iteration has met a CONTINUE, after
     * which stores, breaks and discards must have no effect. */
    IrVariable skips;
    bool may_skip[IR_MAX_NESTING + 1];
    uint32_t depth;
} Preparer;

/* Whether an instruction's result is known to be a whole number. `values` says that of the earlier ones. */
static bool is_whole(Codegen *codegen, const IrInstruction *instruction, const bool *values,
                     const bool *is_fractional) {
    const IrValue *arguments = instruction->arguments;
    const ShaderVariable *variable;
    switch (instruction->op) {
    case IR_CONSTANT: return ir_evaluate(IR_FLOOR, 0, &instruction->imm.bits) == instruction->imm.bits;
    case IR_UNIFORM:
    case IR_UNIFORM_AT:
        variable = instruction->imm.uniform.buffer == SHADER_TABLE
                       ? NULL
                       : codegen_variable(codegen, instruction->imm.uniform.buffer, instruction->imm.uniform.word);
        return variable && (variable->type->base == D3D_SVT_INT || variable->type->base == D3D_SVT_UINT);

    case IR_LOAD: return !is_fractional[instruction->imm.variable];
    case IR_FLOOR:
    case IR_CEIL:
    case IR_TRUNC:
    case IR_ROUND: return true;
    case IR_NEG:
    case IR_ABS: return values[arguments[IR_OPERAND]];
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_MIN:
    case IR_MAX: return values[arguments[IR_LEFT]] && values[arguments[IR_RIGHT]];
    case IR_SELECT: return values[arguments[IR_SELECT_IF_TRUE]] && values[arguments[IR_SELECT_IF_FALSE]];
    default: return false;
    }
}

static bool is_rounding(IrOp op) { return op == IR_FLOOR || op == IR_CEIL || op == IR_TRUNC || op == IR_ROUND; }

/* Sets the `mark` of each rounding whose argument is a whole number already. Variables are taken to hold whole
 * numbers until a store shows otherwise. */
static void mark_needless_roundings(Codegen *codegen, IrProgram *program) {
    enum { MOST_ROUNDS = 4 };
    bool *values = CODEGEN_NEW(codegen, bool, program->code.count),
         *is_fractional = CODEGEN_NEW(codegen, bool, program->variable_count), changed = true;

    for (uint32_t round = 0; changed; round++) {
        changed = false;
        if (round == MOST_ROUNDS) memset(is_fractional, true, program->variable_count);

        for (IrValue value = 1; value < program->code.count; value++) {
            IrInstruction *instruction = ir_at(program, value);
            values[value] = is_whole(codegen, instruction, values, is_fractional);
            if (is_rounding(instruction->op)) instruction->imm.mark = values[ir_operand(instruction)];
            if (instruction->op != IR_STORE || values[ir_stored_value(instruction)] ||
                is_fractional[instruction->imm.variable])
                continue;
            is_fractional[instruction->imm.variable] = true;
            changed = true;
        }
    }
}

/* Turns TRUNC into the cheaper FLOOR where the result is only used as an index, which is never negative. */
static void floor_indices(Codegen *codegen, IrProgram *program) {
    bool *is_number = CODEGEN_NEW(codegen, bool, program->code.count);
    for (IrValue value = (IrValue)program->code.count; --value;) {
        IrInstruction *instruction = ir_at(program, value);
        if (instruction->op == IR_TRUNC && !is_number[value]) instruction->op = IR_FLOOR;
        for (uint32_t i = 0; i < instruction->argument_count && instruction->op != IR_FTOI; i++)
            is_number[instruction->arguments[i]] = true;
    }
}

/* Sets the `mark` of the sines and cosines that are lanes of a vector. */
static void mark_vector_angles(IrProgram *program) {
    IrInstruction *previous = NULL;
    for (IrValue value = 1; value < program->code.count; value++) {
        IrInstruction *instruction = ir_at(program, value);
        if (instruction->op != IR_SIN && instruction->op != IR_COS) continue;
        if (previous && previous->location == instruction->location && ir_operand(previous) != ir_operand(instruction))
            previous->imm.mark = instruction->imm.mark = true;
        previous = instruction;
    }
}

static void add_instruction(Codegen *codegen, IrProgram *program, IrInstruction instruction, IrValue argument) {
    instruction.argument_count = argument != 0;
    instruction.arguments = arena_duplicate(&program->arena, &argument, sizeof argument);
    codegen_require(codegen, instruction.arguments);
    codegen_require(codegen, ARRAY_PUSH(program->code, instruction));
}

/* If any OUTPUT is inside an IF or a loop, makes all outputs go through variables and be written at the program's end.
 * A branch that holds an OUTPUT could not be flattened. */
static void move_outputs_to_end(Codegen *codegen, IrProgram *program) {
    uint32_t depth = 0, components = 4 * codegen->shader->outputs.count, end = (uint32_t)program->code.count;
    bool any = false, *is_written = CODEGEN_NEW(codegen, bool, components);
    for (IrValue value = 1; value < end; value++) {
        IrOp op = ir_at(program, value)->op;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        any |= depth && op == IR_OUTPUT;
    }

    for (IrValue value = 1; value < end && any; value++) {
        IrInstruction *output = ir_at(program, value);
        uint32_t component = 4 * output->imm.io.slot + output->imm.io.component;
        if (output->op != IR_OUTPUT || component >= components) continue;
        is_written[component] = true;
        output->op = IR_STORE;
        output->imm = (IrImmediates){.variable = program->variable_count + component};
    }

    for (uint32_t i = 0; i < components && any; i++) {
        if (!is_written[i]) continue;
        add_instruction(codegen, program,
                        (IrInstruction){.op = IR_LOAD, .imm = {.variable = program->variable_count + i}}, 0);
        add_instruction(codegen, program,
                        (IrInstruction){.op = IR_OUTPUT, .imm.io = {.slot = i / 4, .component = i % 4}},
                        (IrValue)program->code.count - 1);
    }
    if (any) program->variable_count += components;
}

static IrValue floored(IrBuilder *builder, IrValue x) { return IR(builder, SUB, x, IR(builder, FRACT, x)); }

static IrValue rounded(IrBuilder *builder, const IrInstruction *instruction) {
    IrValue x = ir_operand(instruction);
    IrOp op = instruction->op;

    if (instruction->imm.mark) return x;
    if (op == IR_CEIL) return IR(builder, ADD, x, IR(builder, FRACT, IR(builder, NEG, x)));
    if (op != IR_TRUNC) return floored(builder, op == IR_ROUND ? IR(builder, ADD, x, ir_float(builder, 0.5f)) : x);
    IrValue size = floored(builder, IR(builder, ABS, x));
    return IR(builder, SELECT, IR(builder, GE, x, ir_float(builder, 0)), size, IR(builder, NEG, size));
}

/* Returns 1 / x. A square root is RCP(RSQ(y)) by now, so its reciprocal is just that RSQ. */
static IrValue reciprocal(IrBuilder *builder, IrValue x) {
    const IrInstruction *producer = ir_at(&builder->program, x);
    return producer->op == IR_RCP && ir_at(&builder->program, ir_operand(producer))->op == IR_RSQ ? ir_operand(producer)
                                                                                                  : IR(builder, RCP, x);
}

static IrValue scaled(IrBuilder *builder, IrValue x, float scale, float bias) {
    return IR(builder, ADD, IR(builder, MUL, x, ir_float(builder, scale)), ir_float(builder, bias));
}

/* Emits a sine or a cosine. sincos takes only angles from -pi to pi, so the angle is wrapped first. Shader model 1 has
 * no sincos, and sums a polynomial that was fitted to the cosine. So does a vector, since sincos takes eight slots for
 * each angle. */
static IrValue sine_or_cosine(Preparer *preparer, const IrInstruction *instruction) {
    static const float series[] = {-2.19670447e-07f, 2.42014793e-05f, -0.00138586635f,
                                   0.0416597332f,    -0.499994158f,   0.9999992f};
    IrBuilder *builder = &preparer->builder;
    IrOp op = instruction->op;
    IrValue x = ir_operand(instruction);
    bool has_sincos = preparer->target->profile.version >= SM1_2_0 && !instruction->imm.mark;
    IrValue turns = IR(builder, FRACT, scaled(builder, x, 1 / (2 * PI), op == IR_SIN && !has_sincos ? 0.25f : 0.5f));
    IrValue angle = scaled(builder, turns, 2 * PI, -PI);
    if (has_sincos) return ir_emit(builder, op, &angle, 1, NULL);

    IrValue square = IR(builder, MUL, angle, angle), sum = ir_float(builder, series[0]);
    for (size_t i = 1; i < COUNT_OF(series); i++)
        sum = IR(builder, ADD, IR(builder, MUL, sum, square), ir_float(builder, series[i]));
    return sum;
}

/* Splits an index into a value, times a stride, plus a constant. */
static IrValue split_index(const IrProgram *program, IrValue index, uint32_t *stride, uint32_t *start) {
    const IrInstruction *producer = ir_at(program, index);
    uint32_t bits;
    *stride = 1;
    *start = 0;

    if (producer->op == IR_IADD && ir_is_constant(program, ir_right(producer), &bits) && bits <= INT16_MAX) {
        *start = bits;
        index = ir_left(producer);
        producer = ir_at(program, index);
    }

    if (producer->op != IR_IMUL || !ir_is_constant(program, ir_right(producer), &bits) || bits - 1 > INT16_MAX)
        return index;
    *stride = bits;
    return ir_left(producer);
}

/* Reads an element by a series of selects, for the arrays and constants that cannot be addressed relatively. */
static IrValue pick(Preparer *preparer, const IrInstruction *load, uint32_t length) {
    IrBuilder *builder = &preparer->builder;
    uint32_t stride, element;
    IrValue index = split_index(&builder->program, ir_index(load), &stride, &element), picked = ir_bits(builder, 0);

    for (uint32_t i = 0; element < length && !ir_failed(builder); i++, element += stride) {
        IrValue value =
            load->op == IR_ARRAY_LOAD
                ? ir_load(builder, preparer->arrays[load->imm.array.id] + 4 * element + load->imm.array.component)
                : ir_uniform(builder, load->imm.uniform.buffer, load->imm.uniform.word + 4 * element);
        picked = i ? IR(builder, SELECT, IR(builder, IGE, index, ir_bits(builder, i)), value, picked) : value;
    }
    return picked;
}

static uint32_t count_reachable_registers(Codegen *codegen, const IrInstruction *load) {
    uint32_t first = load->imm.uniform.word / 4, end = codegen->shader->table_words / 4;
    if (load->imm.uniform.buffer == SHADER_TABLE)
        return MIN(load->imm.uniform.span ? load->imm.uniform.span : end, end - MIN(first, end));
    const ShaderVariable *variable = codegen_variable(codegen, load->imm.uniform.buffer, load->imm.uniform.word);
    return variable ? DIVIDE_UP(variable->offset + variable->size, 16) - first : 0;
}

static IrValue unless_skipped(Preparer *preparer, IrValue condition) {
    IrBuilder *builder = &preparer->builder;
    if (!preparer->may_skip[preparer->depth]) return condition;
    return IR(builder, AND, IR(builder, NOT, ir_load(builder, preparer->skips + preparer->depth)), condition);
}

static void store_if(Preparer *preparer, IrVariable variable, IrValue condition, IrValue value) {
    IrBuilder *builder = &preparer->builder;
    ir_store(builder, variable,
             IR(builder, SELECT, unless_skipped(preparer, condition), value, ir_load(builder, variable)));
}

static void store_element(Preparer *preparer, const IrInstruction *store) {
    IrBuilder *builder = &preparer->builder;
    uint32_t stride, element, length = preparer->source->array_lengths.items[store->imm.array.id];
    IrValue index = split_index(&builder->program, ir_index(store), &stride, &element);

    for (uint32_t i = 0; element < length && !ir_failed(builder); i++, element += stride) {
        IrValue matches = IR(builder, IEQ, index, ir_bits(builder, i));
        uint32_t bits;
        if (!ir_is_constant(&builder->program, matches, &bits) || bits)
            store_if(preparer, preparer->arrays[store->imm.array.id] + 4 * element + store->imm.array.component,
                     matches, ir_stored_value(store));
    }
}

static void begin_loop(Preparer *preparer) {
    IrBuilder *builder = &preparer->builder;
    ir_loop(builder);
    if (preparer->may_skip[preparer->depth]) IR(builder, BREAK, ir_load(builder, preparer->skips + preparer->depth));
    preparer->may_skip[++preparer->depth] = false;
    if (preparer->continues) ir_store(builder, preparer->skips + preparer->depth, ir_bits(builder, 0));
}

static bool replace_effect(Preparer *preparer, const IrInstruction *instruction) {
    IrBuilder *builder = &preparer->builder;
    IrVariable skip = preparer->skips + preparer->depth;
    switch (instruction->op) {
    case IR_LOOP: begin_loop(preparer); return true;
    case IR_END_LOOP: preparer->depth--; return false;
    case IR_ARRAY_STORE: store_element(preparer, instruction); return true;
    case IR_STORE:
        store_if(preparer, instruction->imm.variable, ir_bits(builder, UINT32_MAX), ir_stored_value(instruction));
        return true;
    case IR_CONTINUE:
        ir_store(builder, skip, IR(builder, OR, ir_load(builder, skip), ir_condition(instruction)));
        preparer->may_skip[preparer->depth] = true;
        return true;
    case IR_BREAK:
    case IR_DISCARD:
        ir_emit(builder, instruction->op, (const IrValue[]){unless_skipped(preparer, ir_condition(instruction))}, 1,
                NULL);
        return true;
    default: return false;
    }
}

static void add_variables(Preparer *preparer) {
    enum { LONGEST_ARRAY = 4096 };
    const IrLengths *lengths = &preparer->source->array_lengths;
    preparer->has_begun = true;
    if (preparer->continues) preparer->skips = ir_variables(&preparer->builder, IR_MAX_NESTING + 1);

    for (size_t i = 0; i < lengths->count && preparer->adds_variables; i++) {
        if (lengths->items[i] > LONGEST_ARRAY)
            ir_fail(&preparer->builder, "an array that is indexed at run time is too long");
        preparer->arrays[i] = ir_variables(&preparer->builder, 4 * lengths->items[i]);
    }
}

static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    Preparer *preparer = context;
    IrBuilder *builder = &preparer->builder;
    const IrValue *arguments = instruction->arguments;
    if (!preparer->has_begun) add_variables(preparer);
    if (ir_failed(builder)) return true;

    switch (instruction->op) {
    case IR_DIV: *value = IR(builder, MUL, arguments[IR_LEFT], reciprocal(builder, arguments[IR_RIGHT])); return true;
    case IR_RCP: *value = reciprocal(builder, arguments[IR_OPERAND]); return true;
    case IR_SQRT: *value = IR(builder, RCP, IR(builder, RSQ, arguments[IR_OPERAND])); return true;
    case IR_SIN:
    case IR_COS: *value = sine_or_cosine(preparer, instruction); return true;
    case IR_ARRAY_LOAD:
        *value = pick(preparer, instruction, preparer->source->array_lengths.items[instruction->imm.array.id]);
        return true;
    case IR_UNIFORM_AT:
        if (!preparer->target->profile.pixel) return false;
        *value = pick(preparer, instruction, count_reachable_registers(preparer->target->codegen, instruction));
        return true;
    default:
        if (!is_rounding(instruction->op)) return preparer->adds_variables && replace_effect(preparer, instruction);
        *value = rounded(builder, instruction);
        return true;
    }
}

void sm1_prepare(Sm1Target *target) {
    Codegen *codegen = target->codegen;
    IrProgram *program = &codegen->shader->program;
    sm1_keep_wide_branches(codegen, program);
    codegen_require(codegen, ir_optimize(program));
    move_outputs_to_end(codegen, program);
    floor_indices(codegen, program);
    mark_vector_angles(program);

    /* This pass looks up every constant buffer, so an undeclared one fails here, before a builder holds memory that
     * a jump would leak. */
    mark_needless_roundings(codegen, program);
    sm1_choose_static_branches(codegen, program);
    Preparer preparer = {
        .target = target, .source = program, .arrays = CODEGEN_NEW(codegen, IrVariable, program->array_lengths.count)};

    for (IrValue value = 1; value < program->code.count; value++) {
        IrOp op = ir_at(program, value)->op;
        preparer.continues |= op == IR_CONTINUE;
        preparer.adds_variables |= op == IR_CONTINUE || op == IR_ARRAY_LOAD;
    }

    if (!ir_rebuild(program, &preparer.builder, replace, &preparer))
        codegen_fail(codegen, preparer.builder.location,
                     preparer.builder.status.code == STATUS_REFUSED ? ERROR_TOO_MANY_INSTRUCTIONS : 0, "%s",
                     preparer.builder.status.message);

    codegen_require(codegen, preparer.adds_variables ? ir_optimize(program) : ir_remove_dead_code(program));
}
