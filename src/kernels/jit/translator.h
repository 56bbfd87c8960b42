/* Turns a program's steps into JitCode, region by region. */
#pragma once
#include "kernels/jit/trace.h"

typedef struct {
    uint32_t first, end;
    bool is_in_bracket; /* An IF or LOOP around it is left to the kernels, so some lanes may be inactive. */
} Region;

/* What one of the program's registers or batch uniforms holds, in the region that `region_end` names. */
typedef struct {
    Word word;
    uint32_t region_end;
    bool is_written; /* It is a variable whose register is out of date. */
} Binding;

/* An IF or LOOP that is being translated. */
typedef struct {
    Word active; /* The execution mask. A bracket whose lanes never part shares it with the one around it. */
    Word other;  /* In an IF, the lanes for the ELSE. In a LOOP, all that are still in it, even after a CONTINUE. */
    uint32_t start_label, end_label;
    bool is_loop, is_uniform;
    bool may_empty; /* A LOOP's last lane may leave where the code does not test for that. */
} TranslatedBracket;

/* Where a batch uniform is read from: a constant buffer, a shader resource or the group-shared memory. */
typedef struct {
    JitValue bytes;
    Word count, stride;
} MemorySource;

/* Lanes mostly read group-shared memory within one vector's length of each other. A window is such a stretch, for the
 * steps before `end` that take their index from one register. */
typedef struct {
    uint32_t index_register, end;
    MemorySource memory;
    JitValue address, lanes; /* Where the window starts, and each lane's word in it. */
    Word misses;             /* A shared mask, which is set if some lane lies outside. */
} SharedWindow;

typedef struct {
    const KernelProgram *program;
    uint32_t *last_readers; /* For each step's four results, the last step that reads it. */
    Binding *registers, *batch_words;
    MemorySource *sources; /* For each BatchUniformOp. */
    const BatchUniformOp *batch_ops;

    JitCode *code;
    Region region;
    Word held, tested; /* As in the kernels: the last fused step's result, and the last KERNEL_TEST's. */
    TranslatedBracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
    SharedWindow windows[4];
} Translator;

static inline bool step_opens_bracket(const KernelStep *step) { return step->op == IR_IF || step->op == IR_LOOP; }
static inline bool step_closes_bracket(const KernelStep *step) {
    return step->op == IR_END_IF || step->op == IR_END_LOOP;
}

/* regions.c */

/* Lists the byte offsets of the registers that a step reads or writes. Returns their number. A result is listed at the
 * index of its component, and unused ones are 0. */
uint32_t jit_step_inputs(const KernelStep *step, uint32_t offsets[IR_MAX_ARGUMENTS]);
uint32_t jit_step_results(const KernelStep *step, uint32_t offsets[4]);
/* Whether an operand is the previous step's result, which was never stored. */
bool jit_operand_is_held(const KernelStep *step, uint32_t operand);
/* Returns the step after the item that begins at `first`, or `first` if that cannot be compiled. An item is what a
 * region cannot be cut inside: a step, steps that pass on a held value, or a whole bracket with its test. */
uint32_t jit_item_end(const KernelProgram *program, uint32_t first);
/* Moves `region` on to the next one, and returns false at the program's end. Start with a zeroed one, and a `depth` of
 * 0, in which the function counts brackets. */
bool jit_next_region(const KernelProgram *program, Region *region, uint32_t *depth);

/* translate.c */

void jit_start_translator(Translator *translator, const KernelProgram *program, Arena *arena);
void jit_translate(Translator *translator, Region region, JitCode *code);
Word jit_read_register(Translator *translator, uint32_t offset);
Word jit_read_uniform(Translator *translator, uint32_t index);
Word jit_read_operand(Translator *translator, const KernelStep *step, uint32_t operand);
/* Gives one of a step's results its value. */
void jit_write_result(Translator *translator, const KernelStep *step, uint32_t component, Word word);

/* translate_flow.c */

void jit_translate_flow(Translator *translator, const KernelStep *step);

/* translate_memory.c */

/* Adds the code that finds the memory that a BatchUniformOp reads, if it reads any. */
MemorySource jit_find_source(JitCode *code, const BatchUniformOp *operation);
void jit_read_source(JitCode *code, const BatchUniformOp *operation, MemorySource source, const Word *operands,
                     Word results[4]);
void jit_translate_shared_load(Translator *translator, const KernelStep *step);
void jit_translate_array_access(Translator *translator, const KernelStep *step);
