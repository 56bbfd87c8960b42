/* Copies a program through the builder, which simplifies it again. Branches that are never taken stay behind. */
#include "ir/builder.h"

enum { MOST_UNROLLED_TURNS = 64, MOST_UNROLLED_INSTRUCTIONS = 2048 };

typedef struct {
    IrValue start;
    bool is_unrolled;
    uint32_t turns, builder_depth, depth;
    size_t size_before;
} OpenLoop;

typedef struct {
    IrBuilder *builder;
    const IrProgram *source;
    IrValue *copies;
    IrVariable first_variable;
    uint32_t first_array;
    bool is_dissolved[IR_MAX_NESTING + 1]; /* By open IF: its condition was constant, so it has no bracket. */
    uint32_t depth;
    bool *stays_loop; /* By value; or null, to unroll nothing. */
    OpenLoop loops[IR_MAX_NESTING + 1];
    uint32_t loop_count;
} Copier;

IrValue ir_bracket_end(const IrProgram *program, IrValue start) {
    for (uint32_t depth = 0; ++start < program->code.count;) {
        IrOp op = ir_at(program, start)->op;
        if (op == IR_IF || op == IR_LOOP)
            depth++;
        else if (op == IR_ELSE ? !depth : (op == IR_END_IF || op == IR_END_LOOP) && !depth--)
            break;
    }
    return start;
}

static void copy_loop(Copier *copier, IrValue start) {
    ARRAY_OF(IrVariable) stored = {0};
    for (IrValue value = start, end = ir_bracket_end(copier->source, start); value < end; value++) {
        const IrInstruction *instruction = ir_at(copier->source, value);
        if (instruction->op == IR_STORE && !ARRAY_PUSH(stored, copier->first_variable + instruction->imm.variable))
            ir_out_of_memory(copier->builder);
    }
    ir_loop_storing(copier->builder, stored.items, stored.count);
    ARRAY_FREE(stored);
}

/* Returns the next instruction to copy. */
static IrValue copy_branch(Copier *copier, IrValue at, const IrInstruction *instruction) {
    IrBuilder *builder = copier->builder;
    uint32_t bits = 0;
    if (instruction->op == IR_IF) {
        bool is_constant = ir_is_constant(&builder->program, ir_condition(instruction), &bits);
        copier->is_dissolved[copier->depth++] = is_constant;
        if (!is_constant) ir_if_with_hint(builder, ir_condition(instruction), instruction->imm.hint);
        if (!is_constant || bits) return at + 1;
        at = ir_bracket_end(copier->source, at);
        return at + (ir_at(copier->source, at)->op == IR_ELSE);
    }
    if (instruction->op == IR_ELSE) {
        if (copier->is_dissolved[copier->depth - 1]) return ir_bracket_end(copier->source, at);
        ir_else(builder);
    } else if (!copier->is_dissolved[--copier->depth]) {
        ir_end_if(builder);
    }
    return at + 1;
}

static IrValue copy_plain(Copier *copier, IrValue at, IrInstruction *instruction) {
    IrBuilder *builder = copier->builder;
    switch (instruction->op) {
    case IR_NOP: return 0;
    case IR_LOOP: copy_loop(copier, at); return 0;
    case IR_END_LOOP: ir_end_loop(builder); return 0;
    case IR_LOAD: return ir_load(builder, copier->first_variable + instruction->imm.variable);
    case IR_STORE:
        ir_store(builder, copier->first_variable + instruction->imm.variable, ir_stored_value(instruction));
        return 0;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE: instruction->imm.array.id += copier->first_array; break;
    default: break;
    }
    IrValue value =
        ir_emit(builder, instruction->op, instruction->arguments, instruction->argument_count, &instruction->imm);
    if (!ir_has_trait(instruction, IR_ARITHMETIC)) ir_assume(builder, value, instruction->range);
    return value;
}

static void give_up_unrolling(Copier *copier, const OpenLoop *loop) {
    copier->stays_loop[loop->start] = true;
    ir_fail(copier->builder, IR_LOOP_STAYS);
}

/* Returns the next instruction to copy, or 0 if this one is no part of a loop that is being unrolled. */
static IrValue unroll(Copier *copier, IrValue at, const IrInstruction *instruction) {
    const IrBuilder *builder = copier->builder;
    IrOp op = instruction->op;
    if (op == IR_LOOP)
        copier->loops[copier->loop_count++] =
            (OpenLoop){at, !copier->stays_loop[at], 0, builder->depth, copier->depth, builder->program.code.count};
    else if (op != IR_END_LOOP && op != IR_BREAK && op != IR_CONTINUE)
        return 0;
    OpenLoop *loop = &copier->loops[copier->loop_count - 1];
    if (!loop->is_unrolled) {
        copier->loop_count -= op == IR_END_LOOP;
        return 0;
    }
    if (op == IR_END_LOOP && (++loop->turns > MOST_UNROLLED_TURNS ||
                              builder->program.code.count - loop->size_before > MOST_UNROLLED_INSTRUCTIONS))
        give_up_unrolling(copier, loop);
    if (op == IR_LOOP || op == IR_END_LOOP) return loop->start + 1;
    uint32_t is_taken = 0;
    if (!ir_is_constant(&builder->program, ir_condition(instruction), &is_taken) ||
        (is_taken && builder->depth != loop->builder_depth))
        give_up_unrolling(copier, loop);
    if (!is_taken) return at + 1;
    copier->depth = loop->depth;
    copier->loop_count -= op == IR_BREAK;
    return ir_bracket_end(copier->source, loop->start) + (op == IR_BREAK);
}

static void copy(IrBuilder *builder, const IrProgram *source, IrReplace *replace, void *context, bool *stays_loop) {
    Copier copier = {.builder = builder,
                     .stays_loop = stays_loop,
                     .source = source,
                     .copies = memory_zeroed(source->code.count, sizeof(IrValue)),
                     .first_variable = source->variable_count ? ir_variables(builder, source->variable_count) : 0,
                     .first_array = (uint32_t)builder->program.array_lengths.count};
    if (!copier.copies) ir_out_of_memory(builder);
    for (size_t i = 0; i < source->array_lengths.count; i++) ir_array(builder, source->array_lengths.items[i]);
    uint8_t flags = builder->flags;
    for (IrValue at = 1, resume = 0; at < source->code.count && !ir_failed(builder); at++) {
        IrInstruction instruction = *ir_at(source, at);
        /* A leaf may be used after the branch that it stands in. */
        if (at < resume && !ir_is_leaf(&instruction)) continue;
        IrValue arguments[IR_MAX_ARGUMENTS];
        for (uint32_t i = 0; i < instruction.argument_count; i++)
            arguments[i] = copier.copies[instruction.arguments[i]];
        instruction.arguments = arguments;
        builder->flags = instruction.flags;
        builder->location = instruction.location;
        IrValue next = stays_loop ? unroll(&copier, at, &instruction) : 0;
        if (next) {
            resume = next;
            at = MIN(at, next - 1);
        } else if (instruction.op == IR_IF || instruction.op == IR_ELSE || instruction.op == IR_END_IF)
            resume = copy_branch(&copier, at, &instruction);
        else if (!replace || !replace(context, &instruction, &copier.copies[at]))
            copier.copies[at] = copy_plain(&copier, at, &instruction);
    }
    builder->flags = flags;
    memory_free(copier.copies);
}

void ir_append(IrBuilder *builder, const IrProgram *source, IrReplace *replace, void *context) {
    copy(builder, source, replace, context, NULL);
}

void ir_append_unrolled(IrBuilder *builder, const IrProgram *source, bool *stays_loop) {
    copy(builder, source, NULL, NULL, stays_loop);
}
