/* Copies a program through the builder, which simplifies every instruction again. Where an IF's condition has become
 * constant, only the side that runs is copied. */
#include "ir/copy.h"

/* Opens a loop, and tells the builder which variables the loop stores to, so that the others stay known. */
static void open_loop(IrCopy *copy, IrValue start) {
    ARRAY_OF(IrVariable) stored = {0};
    for (IrValue value = start, end = ir_bracket_end(copy->source, start); value < end; value++) {
        const IrInstruction *instruction = ir_at(copy->source, value);
        if (instruction->op == IR_STORE && !ARRAY_PUSH(stored, copy->first_variable + instruction->imm.variable))
            ir_out_of_memory(copy->builder);
    }

    ir_loop_storing(copy->builder, stored.items, stored.count);
    ARRAY_FREE(stored);
}

/* Copies an IF, or leaves it out if its condition is constant. Returns the instruction at which the copy goes on. */
static IrValue copy_if(IrCopy *copy, IrValue at, const IrInstruction *instruction) {
    uint32_t is_true = 0;
    bool is_constant = ir_is_constant(&copy->builder->program, ir_condition(instruction), &is_true);
    copy->is_folded[copy->if_depth++] = is_constant;
    if (!is_constant) ir_if_with_hint(copy->builder, ir_condition(instruction), instruction->imm.hint);
    if (!is_constant || is_true) return at + 1;

    /* The condition is always false, so the copy skips the IF's first side. */
    IrValue end = ir_bracket_end(copy->source, at);
    return ir_at(copy->source, end)->op == IR_ELSE ? end + 1 : end;
}

static IrValue copy_else_or_end(IrCopy *copy, IrValue at, IrOp op) {
    assert(copy->if_depth);
    bool is_folded = copy->is_folded[copy->if_depth - 1];

    if (op == IR_END_IF) {
        copy->if_depth--;
        if (!is_folded) ir_end_if(copy->builder);
        return at + 1;
    }

    /* An IF with a constant condition reaches its ELSE only if the condition is true, so the second side never runs. */
    if (is_folded) return ir_bracket_end(copy->source, at);
    ir_else(copy->builder);
    return at + 1;
}

/* Copies any instruction but IF, ELSE and END_IF, and returns its value in the builder. */
static IrValue copy_instruction(IrCopy *copy, IrValue at, IrInstruction *instruction) {
    IrBuilder *builder = copy->builder;
    switch (instruction->op) {
    case IR_NOP: return 0;
    case IR_LOOP: open_loop(copy, at); return 0;
    case IR_END_LOOP: ir_end_loop(builder); return 0;
    case IR_LOAD: return ir_load(builder, copy->first_variable + instruction->imm.variable);
    case IR_STORE:
        ir_store(builder, copy->first_variable + instruction->imm.variable, ir_stored_value(instruction));
        return 0;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE: instruction->imm.array.id += copy->first_array; break;
    default: break;
    }

    IrValue value =
        ir_emit(builder, instruction->op, instruction->arguments, instruction->argument_count, &instruction->imm);
    /* The builder works out the range of arithmetic again, but not what a front end has told it with ir_assume. */
    if (!ir_has_trait(instruction, IR_ARITHMETIC)) ir_assume(builder, value, instruction->range);
    return value;
}

void ir_copy(IrBuilder *builder, const IrProgram *source, IrReplace *replace, IrSteer *steer, void *context) {
    IrCopy copy = {.builder = builder,
                   .source = source,
                   .copies = memory_zeroed(source->code.count, sizeof(IrValue)),
                   .first_variable = source->variable_count ? ir_variables(builder, source->variable_count) : 0,
                   .first_array = (uint32_t)builder->program.array_lengths.count};
    if (!copy.copies || !ARRAY_RESERVE(builder->program.code, builder->program.code.count + source->code.count))
        ir_out_of_memory(builder);
    for (size_t i = 0; i < source->array_lengths.count; i++) ir_array(builder, source->array_lengths.items[i]);

    uint8_t flags = builder->flags;
    for (IrValue at = 1, resume = 0; at < source->code.count && !ir_failed(builder); at++) {
        /* The code before `resume` is skipped, except for its leaves, which later code may use. */
        IrInstruction instruction = *ir_at(source, at);
        if (at < resume && !ir_is_leaf(&instruction)) continue;

        IrValue arguments[IR_MAX_ARGUMENTS];
        for (uint32_t i = 0; i < instruction.argument_count; i++) arguments[i] = copy.copies[instruction.arguments[i]];
        instruction.arguments = arguments;
        builder->flags = instruction.flags;
        builder->location = instruction.location;

        IrValue next = steer && ir_has_trait(&instruction, IR_CONTROL) ? steer(context, &copy, at, &instruction) : 0;
        if (next) {
            resume = next;
            if (next <= at) at = next - 1;
        } else if (instruction.op == IR_IF) {
            resume = copy_if(&copy, at, &instruction);
        } else if (instruction.op == IR_ELSE || instruction.op == IR_END_IF) {
            resume = copy_else_or_end(&copy, at, instruction.op);
        } else if (!replace || !replace(context, &instruction, &copy.copies[at])) {
            copy.copies[at] = copy_instruction(&copy, at, &instruction);
        }
    }

    builder->flags = flags;
    memory_free(copy.copies);
}

void ir_append(IrBuilder *builder, const IrProgram *source, IrReplace *replace, void *context) {
    ir_copy(builder, source, replace, NULL, context);
}

bool ir_take_code(IrProgram *program, IrBuilder *builder) {
    IrProgram rebuilt;
    if (status_failed(ir_finish(builder, &rebuilt))) return false;

    ir_free(program);
    program->code = rebuilt.code;
    program->variable_count = rebuilt.variable_count;
    program->array_lengths = rebuilt.array_lengths;
    program->arena = rebuilt.arena;
    return true;
}

bool ir_rebuild(IrProgram *program, IrBuilder *builder, IrReplace *replace, void *context) {
    ir_begin(builder, program->stage);
    ir_append(builder, program, replace, context);
    return ir_take_code(program, builder);
}
