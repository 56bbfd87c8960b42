/* The compiler from the IR to a KernelProgram. Its passes are declared below, in the order in which they run.
 *
 * A "bracket" is the code between an IF and its ELSE or END_IF, between an ELSE and its END_IF, or inside a LOOP. It is
 * named by the instruction that opens it. */
#pragma once
#include "kernels/program.h"
#include <assert.h>

/* Where one scalar is kept, and how long it lives. Each instruction has four cells, for the components of a tuple. */
typedef struct {
    IrValue last_use;      /* The instruction after which the scalar is dead, or 0 if nothing uses it. */
    uint32_t offset;       /* The byte offset of its register or its uniform. */
    uint32_t next_to_free; /* The next cell in the list of those with the same last use. */
} ValueCell;

typedef struct {
    KernelProgram *program;
    IrProgram *source;
    Arena scratch; /* A failed allocation from this arena or the program's longjmps out of the passes. */
    Status status;

    /* These arrays have an element for each instruction. */

    IrValue *brackets; /* The innermost bracket around the instruction, or 0. */
    /* For a LOOP, its END_LOOP, or 0 if the loop has a CONTINUE, since an inactive lane may then come back. */
    IrValue *plain_loop_ends;
    bool *is_uniform;       /* The value is the same in all lanes, so it has no register and no step. */
    bool *is_batch_uniform; /* A BatchUniformOp computes the value, or does the store. */
    /* For a LOAD or STORE of what may be a loop counter, the STORE that gives the counter its first value. That STORE's
     * own element is set to 0 if the counter turns out to differ between lanes: see compiler_accesses_counter. */
    IrValue *counters;
    /* If the instruction writes its result straight to a variable's register, the variable plus 1. Otherwise 0. */
    IrVariable *overwrites;
    IrValue *lod_numbers; /* For a SAMPLE, its step's `lod_number`. */

    ValueCell *cells;
    uint32_t batch_op_count, batch_word_count;
} KernelCompiler;

/* Returns the ValueCell of a scalar value. An EXTRACT has none of its own, and shares one of its tuple's. */
static inline ValueCell *compiler_cell(const KernelCompiler *compiler, IrValue value) {
    const IrInstruction *instruction = ir_at(compiler->source, value);
    if (instruction->op == IR_EXTRACT) return &compiler->cells[4 * ir_tuple(instruction) + instruction->imm.component];
    return &compiler->cells[4 * value];
}

/* Returns the index among the uniforms of a value that has been laid out there. An absent value gives 0. */
static inline uint32_t compiler_uniform_index(const KernelCompiler *compiler, IrValue value) {
    return value ? compiler_cell(compiler, value)->offset / (uint32_t)sizeof(uint32_t) : 0;
}

/* Whether an instruction is a LOAD or STORE of a loop counter that is the same in all lanes. */
static inline bool compiler_accesses_counter(const KernelCompiler *compiler, IrValue value) {
    IrValue first_store = compiler->counters[value];
    return compiler->counters[first_store];
}

/* Whether an instruction acts only in the lanes where its condition is true: IF, BREAK, CONTINUE and DISCARD. */
static inline bool compiler_is_conditional(const IrInstruction *instruction) {
    return instruction->op == IR_DISCARD || (ir_has_trait(instruction, IR_CONTROL) && instruction->argument_count);
}

/* Ends the compilation with a longjmp, so that program_compile returns the reason. */
_Noreturn void compiler_fail(KernelCompiler *compiler, const char *reason);
/* Whether an instruction can be computed once for a draw, given which of the earlier values can. */
bool compiler_can_hoist(const IrInstruction *instruction, const bool *is_uniform);

/* Rewrites a program so that it uses only operations that have kernels. */
Status compiler_split(IrProgram *result, const IrProgram *source);
/* Finds the brackets, and the values that are the same in all lanes throughout a draw. */
void compiler_find_uniforms(KernelCompiler *compiler);
/* Finds the values that are the same in all lanes but change while a batch runs. */
void compiler_find_batch_uniforms(KernelCompiler *compiler);
/* Reorders the arithmetic so that each result can stay in the processor's registers for the next step. This renumbers
 * the values. */
void compiler_fuse_arithmetic(KernelCompiler *compiler);
/* Removes the stores in loops that an instruction can do by writing straight to the variable. */
void compiler_merge_loop_stores(KernelCompiler *compiler);
/* Finds the lookups that can share the choice of mip levels. */
void compiler_number_lods(KernelCompiler *compiler);
/* Gives each uniform value its offset, and writes the program's per-draw work. */
void compiler_lay_out_uniforms(KernelCompiler *compiler);
/* Allocates the registers and writes the steps. */
void compiler_schedule(KernelCompiler *compiler, const KernelVariant *const *variant_lists);
