/* The core of the builder: it adds instructions, and eliminates common subexpressions with a hash table. Control flow
 * and variables are in builder_flow.c, and the algebra is in simplify.c. */
#include "ir/builder.h"
#include "ir/simplify.h"

IrValue ir_fail(IrBuilder *builder, const char *reason) {
    if (!ir_failed(builder)) builder->status = status_refused(reason);
    return 0;
}

IrValue ir_out_of_memory(IrBuilder *builder) {
    if (!ir_failed(builder)) builder->status = status_out_of_memory();
    return 0;
}

static IrValue add_instruction(IrBuilder *builder, IrInstruction instruction) {
    IrProgram *program = &builder->program;
    IrValue value = (IrValue)program->code.count;
    if (value >= IR_MAX_INSTRUCTIONS) return ir_fail(builder, "the program has too many instructions");
    instruction.range = ir_find_range(program, &instruction);

    size_t size = instruction.argument_count * sizeof(IrValue);
    IrValue *arguments = size ? arena_allocate_raw(&program->arena, size, sizeof(IrValue)) : NULL;
    if (size && !arguments) return ir_out_of_memory(builder);
    instruction.arguments = size ? memcpy(arguments, instruction.arguments, size) : NULL;

    bool is_scoped = builder->depth && !ir_is_leaf(&instruction);
    if (!ARRAY_PUSH(builder->hidden, false) || (is_scoped && !ARRAY_PUSH(builder->scoped, value)) ||
        !ARRAY_PUSH(program->code, instruction))
        return ir_out_of_memory(builder);
    return value;
}

void ir_begin(IrBuilder *builder, IrStage stage) {
    *builder = (IrBuilder){.program.stage = stage};
    add_instruction(builder, (IrInstruction){.op = IR_NOP});
}

static void free_working_memory(IrBuilder *builder) {
    memory_free(builder->expressions);
    builder->expressions = NULL;
    ARRAY_FREE(builder->hidden);
    ARRAY_FREE(builder->scoped);
    ARRAY_FREE(builder->known);
    ARRAY_FREE(builder->changes);
}

void ir_abandon(IrBuilder *builder) {
    free_working_memory(builder);
    ir_free(&builder->program);
}

Status ir_finish(IrBuilder *builder, IrProgram *program) {
    if (builder->depth) ir_fail(builder, "an if or a loop is never closed");
    if (ir_failed(builder)) ir_free(&builder->program);
    free_working_memory(builder);
    *program = builder->program;
    builder->program = (IrProgram){0};
    return builder->status;
}

static uint32_t hash_of(const IrInstruction *instruction) {
    uint32_t hash = instruction->op;
    for (uint32_t i = 0; i < IR_IMMEDIATES; i++) hash = (hash ^ hash >> 15) * 0x9e3779b1u + instruction->imm.words[i];
    for (uint32_t i = 0; i < instruction->argument_count; i++) hash = hash * 0x85ebca6bu + instruction->arguments[i];
    hash *= 0x9e3779b1u;
    return hash ^ hash >> 15;
}

static bool is_same(const IrInstruction *a, const IrInstruction *b) {
    return a->op == b->op && a->flags == b->flags && a->argument_count == b->argument_count &&
           !memcmp(&a->imm, &b->imm, sizeof a->imm) &&
           (!a->argument_count || !memcmp(a->arguments, b->arguments, a->argument_count * sizeof(IrValue)));
}

/* Returns the entry of the hash table `expressions` that holds an equal instruction, or else the empty entry where this
 * instruction belongs. */
static IrExpression *find_expression(const IrBuilder *builder, const IrInstruction *instruction, uint32_t hash) {
    for (size_t i = hash;; i++) {
        IrExpression *entry = &builder->expressions[i & (builder->expression_capacity - 1)];
        if (!entry->value || (entry->hash == hash && is_same(ir_at(&builder->program, entry->value), instruction)))
            return entry;
    }
}

static bool grow_expressions(IrBuilder *builder) {
    IrExpression *old = builder->expressions;
    size_t old_capacity = builder->expression_capacity, capacity = MAX(old_capacity * 4, 512);
    IrExpression *grown = memory_zeroed(capacity, sizeof *grown);
    if (!grown) return false;

    builder->expressions = grown;
    builder->expression_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].value) *find_expression(builder, ir_at(&builder->program, old[i].value), old[i].hash) = old[i];
    memory_free(old);
    return true;
}

/* Returns an equal earlier instruction, or else adds this one. An instruction whose bracket has closed cannot be
 * reused, and the new instruction replaces it in the hash table. */
static IrValue reuse_or_add(IrBuilder *builder, const IrInstruction *instruction) {
    if (builder->expression_count * 2 >= builder->expression_capacity && !grow_expressions(builder))
        return ir_out_of_memory(builder);
    uint32_t hash = hash_of(instruction);
    IrExpression *entry = find_expression(builder, instruction, hash);
    if (entry->value && !builder->hidden.items[entry->value]) return entry->value;
    builder->expression_count += !entry->value;
    *entry = (IrExpression){hash, add_instruction(builder, *instruction)};
    return entry->value;
}

/* Folds the operations, other than arithmetic, that a constant first argument decides. If it returns true, `value` is
 * the result, or 0 for an instruction that is dropped. */
static bool fold_by_first_argument(IrBuilder *builder, const IrInstruction *instruction, IrValue *value) {
    uint32_t bits;
    *value = 0;
    if (!instruction->argument_count || !ir_is_constant(&builder->program, instruction->arguments[IR_OPERAND], &bits))
        return false;

    switch (instruction->op) {
    case IR_DISCARD:
    case IR_BREAK:
    case IR_CONTINUE: return !bits;
    case IR_DDX:
    case IR_DDY: *value = ir_bits(builder, 0); return true;
    case IR_UNIFORM_AT: {
        int64_t word = instruction->imm.uniform.word + 4 * (int64_t)(int32_t)bits;
        *value = word < 0 || word > INT32_MAX ? ir_bits(builder, 0)
                                              : ir_uniform(builder, instruction->imm.uniform.buffer, (uint32_t)word);
        return true;
    }
    default: return false;
    }
}

IrValue ir_emit(IrBuilder *builder, IrOp op, const IrValue *arguments, uint32_t count, const IrImmediates *imm) {
    if (ir_failed(builder)) return 0;
    bool is_variadic = ir_ops[op].argument_count == IR_VARIADIC;
    if (is_variadic ? count > IR_MAX_ARGUMENTS : count != ir_ops[op].argument_count)
        return ir_fail(builder, "an instruction has the wrong number of arguments");

    IrValue copies[IR_MAX_ARGUMENTS], value;
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = arguments[i];
        if (copies[i] >= builder->program.code.count || (!copies[i] && !is_variadic))
            return ir_fail(builder, "an instruction lacks an argument");
    }

    IrInstruction instruction = {
        .op = (uint8_t)op, .argument_count = (uint8_t)count, .location = builder->location, .arguments = copies};
    if (imm) instruction.imm = *imm;
    if (ir_has_trait(&instruction, IR_ARITHMETIC)) {
        instruction.flags = builder->flags;
        value = ir_simplify(builder, &instruction);
        if (value || ir_failed(builder)) return value;
    } else if (fold_by_first_argument(builder, &instruction, &value)) {
        return value;
    }

    return ir_has_trait(&instruction, IR_REPEATABLE) ? reuse_or_add(builder, &instruction)
                                                     : add_instruction(builder, instruction);
}

IrValue ir_bits(IrBuilder *builder, uint32_t bits) {
    return ir_emit(builder, IR_CONSTANT, NULL, 0, IR_IMM(.bits = bits));
}
IrValue ir_float(IrBuilder *builder, float value) { return ir_bits(builder, bits_of_float(value)); }

bool ir_is_constant(const IrProgram *program, IrValue value, uint32_t *bits) {
    if (!value || ir_at(program, value)->op != IR_CONSTANT) return false;
    *bits = ir_at(program, value)->imm.bits;
    return true;
}

void ir_assume(IrBuilder *builder, IrValue value, IrRange range) {
    if (value) ir_at(&builder->program, value)->range |= range;
}

IrValue ir_uniform(IrBuilder *builder, uint32_t buffer, uint32_t word) {
    return ir_emit(builder, IR_UNIFORM, NULL, 0, IR_IMM(.uniform = {.buffer = buffer, .word = word}));
}

IrValue ir_uniform_at(IrBuilder *builder, uint32_t buffer, uint32_t word, IrValue index) {
    return ir_emit(builder, IR_UNIFORM_AT, &index, 1, IR_IMM(.uniform = {.buffer = buffer, .word = word}));
}

IrValue ir_input(IrBuilder *builder, uint32_t slot, uint32_t component) {
    return ir_emit(builder, IR_INPUT, NULL, 0, IR_IMM(.io = {.slot = slot, .component = component}));
}

IrValue ir_system(IrBuilder *builder, IrSystemValue which, uint32_t component) {
    return ir_emit(builder, IR_SYSTEM, NULL, 0, IR_IMM(.system = {.value = which, .component = component}));
}

void ir_output(IrBuilder *builder, uint32_t slot, uint32_t component, IrValue value) {
    ir_emit(builder, IR_OUTPUT, &value, 1, IR_IMM(.io = {.slot = slot, .component = component}));
}

IrValue ir_extract(IrBuilder *builder, IrValue tuple, uint32_t component) {
    return ir_emit(builder, IR_EXTRACT, &tuple, 1, IR_IMM(.component = component));
}

IrValue ir_dot(IrBuilder *builder, const IrValue *a, const IrValue *b, uint32_t count) {
    assert(count >= 1 && count <= 4);

    IrValue factors[8];
    for (uint32_t i = 0; i < count; i++) {
        factors[2 * i] = a[i];
        factors[2 * i + 1] = b[i];
    }
    return ir_emit(builder, count == 1 ? IR_MUL : IR_DOT2 + count - 2, factors, 2 * count, NULL);
}

void ir_sample(IrBuilder *builder, const IrSample *sample, IrValue result[4]) {
    IrValue arguments[IR_SAMPLE_ARGUMENTS] = {[IR_SAMPLE_LOD] = sample->lod, [IR_SAMPLE_REFERENCE] = sample->reference};
    memcpy(&arguments[IR_SAMPLE_COORDINATE], sample->coordinate, sizeof sample->coordinate);
    memcpy(&arguments[IR_SAMPLE_DDX], sample->ddx, sizeof sample->ddx);
    memcpy(&arguments[IR_SAMPLE_DDY], sample->ddy, sizeof sample->ddy);
    memcpy(&arguments[IR_SAMPLE_OFFSET], sample->offset, sizeof sample->offset);

    IrValue tuple = ir_emit(builder, IR_SAMPLE, arguments, IR_SAMPLE_ARGUMENTS,
                            IR_IMM(.sample = {.texture = sample->texture,
                                              .sampler = sample->sampler,
                                              .mode = sample->mode,
                                              .dimension = sample->dimension}));
    for (uint32_t i = 0; i < 4; i++) result[i] = ir_extract(builder, tuple, i);
}
