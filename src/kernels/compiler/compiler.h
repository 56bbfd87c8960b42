/* What the steps of program_compile share. */
#pragma once
#include "kernels/program.h"

/* One scalar of the program. Each instruction has four, for the components of a tuple. */
typedef struct {
    IrValue last_use;      /* 0 if there is none. */
    uint32_t offset;       /* Of its register or its uniform, in bytes. */
    uint32_t next_to_free; /* The next cell with the same last use. */
} ValueCell;

typedef struct {
    KernelProgram *program;
    IrProgram *source;
    Arena scratch; /* Allocations from this and from the program's arena jump out when they fail. */
    Status status;
    IrValue *brackets;        /* By value: the innermost that it stands in, or 0. */
    IrValue *plain_loop_ends; /* By LOOP; 0 if it has a CONTINUE, after which lanes that will be back are not active. */
    bool *is_uniform;         /* By value: it has no register, and needs no stage of its own. */
    bool *is_by_batch;        /* By value: it is a BatchUniformOp, or a part of one. */
    IrValue *counters; /* By LOAD and STORE: the STORE that starts the counter. Its own entry is 0 if that is none after
                          all. */
    IrVariable *overwrites; /* By value: one more than the variable whose register it is written to, or 0. */
    ValueCell *cells;
    uint32_t batch_op_count, batch_word_count;
} KernelCompiler;

static inline ValueCell *compiler_cell(const KernelCompiler *compiler, IrValue value) {
    const IrInstruction *instruction = ir_at(compiler->source, value);
    return &compiler->cells[instruction->op == IR_EXTRACT ? 4 * ir_tuple(instruction) + instruction->imm.component
                                                          : 4 * value];
}

static inline bool compiler_is_conditional(const IrInstruction *instruction) {
    return instruction->op == IR_DISCARD || (ir_has_trait(instruction, IR_CONTROL) && instruction->argument_count);
}

_Noreturn void compiler_fail(KernelCompiler *compiler, const char *reason);

/* Rewrites a program in the operations that there are stages for. Returns null, or the reason why it could not. */
Status compiler_split(IrProgram *result, const IrProgram *source);
/* Whether an instruction gives the same for all lanes, given the same of the values before it. */
bool compiler_can_hoist(const IrInstruction *instruction, const bool *is_uniform);
/* Finds the values that are the same for all lanes. */
void compiler_find_uniforms(KernelCompiler *compiler);
/* The part of that which finds those that change while a batch runs. */
void compiler_find_batch_uniforms(KernelCompiler *compiler);
/* Puts arithmetic in the order that makes long chains. It renumbers the values. */
void compiler_fuse_arithmetic(KernelCompiler *compiler);
/* Drops the stores that need not heed the active lanes. */
void compiler_merge_loop_stores(KernelCompiler *compiler);
/* Gives each uniform value its place, and writes the program's per-draw work. */
void compiler_lay_out_uniforms(KernelCompiler *compiler);
/* Writes the stages. */
void compiler_schedule(KernelCompiler *compiler, const KernelVariant *const *variant_lists);
