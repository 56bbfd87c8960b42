/* The builder, through which all IR is written.
 *
 * It optimizes each instruction as it is added: it folds constants, applies algebraic identities, reuses an equal
 * earlier instruction (common subexpression elimination) and answers a load with the value last stored. Front ends can
 * therefore emit naive code, and must use the value that a call returns, which need not be a new instruction.
 *
 * Errors are sticky. After a failure every call does nothing and returns 0, and ir_finish reports the first failure. */
#pragma once
#include "ir/ir.h"

/* An entry of the undo log: the value that a variable was known to hold before a change. */
typedef struct {
    IrVariable variable;
    IrValue value;
} IrKnownValue;

/* An entry of the hash table of expressions. With the hash at hand, a search need not fetch the instructions that it
 * passes, which in a long program are not in the processor's cache. */
typedef struct {
    uint32_t hash;
    IrValue value;
} IrExpression;

typedef struct IrObserver IrObserver;

/* A bracket that is still open. */
typedef struct {
    IrValue start;  /* The IF, ELSE or LOOP. */
    size_t changes; /* The length of the undo log when the bracket opened. */
} IrScope;

typedef struct {
    IrProgram program;    /* The front end fills in the slots. */
    uint8_t flags;        /* IrFlag: given to each instruction from now on. */
    uint32_t location;    /* The source location that is given to each instruction from now on. */
    Status status;        /* The first failure. */
    IrObserver *observer; /* Null, unless a debugger watches: see observer.h. */

    /* The rest is the builder's working state. */
    IrScope scopes[IR_MAX_NESTING];
    uint32_t depth;
    IrExpression *expressions; /* A hash table of the IR_REPEATABLE instructions, for finding common subexpressions. */
    size_t expression_count, expression_capacity;
    ARRAY_OF(bool) hidden;          /* By value: true once its bracket has closed, so it cannot be reused. */
    ARRAY_OF(IrValue) scoped;       /* The values that are defined inside the open brackets. */
    ARRAY_OF(IrValue) known;        /* By variable: the value that it holds now, or 0 if that is unknown. */
    ARRAY_OF(IrKnownValue) changes; /* The undo log of `known`, kept while any bracket is open. */
} IrBuilder;

void ir_begin(IrBuilder *builder, IrStage stage);
/* Ends the builder and moves its program out. After a failure there is no program. */
Status ir_finish(IrBuilder *builder, IrProgram *program);
/* Ends the builder and drops its program. */
void ir_abandon(IrBuilder *builder);

/* ir_fail and ir_out_of_memory record a failure, if it is the first, and return 0. */
IrValue ir_fail(IrBuilder *builder, const char *reason);
IrValue ir_out_of_memory(IrBuilder *builder);
static inline bool ir_failed(const IrBuilder *builder) { return status_failed(builder->status); }

/* Adds an instruction, and returns its value. `imm` is null if the operation has no immediates. IF, LOOP and their
 * ends, LOAD and STORE must go through their own functions below. */
IrValue ir_emit(IrBuilder *builder, IrOp op, const IrValue *arguments, uint32_t count, const IrImmediates *imm);
/* Shorthand for an instruction without immediates: IR(builder, MAD, a, b, c). */
#define IR(builder, op, ...) \
    ir_emit(builder, IR_##op, (const IrValue[]){__VA_ARGS__}, sizeof((IrValue[]){__VA_ARGS__}) / sizeof(IrValue), NULL)
/* The immediates for ir_emit, by name: IR_IMM(.io = {.slot = 2, .component = 1}). */
#define IR_IMM(...) (&(const IrImmediates){__VA_ARGS__})

IrValue ir_bits(IrBuilder *builder, uint32_t bits);
IrValue ir_float(IrBuilder *builder, float value);
bool ir_is_constant(const IrProgram *program, IrValue value, uint32_t *bits);
/* Tells the builder a range that it cannot work out itself, such as that a UNORM texel is IR_UNIT. */
void ir_assume(IrBuilder *builder, IrValue value, IrRange range);

IrValue ir_uniform(IrBuilder *builder, uint32_t buffer, uint32_t word);
IrValue ir_uniform_at(IrBuilder *builder, uint32_t buffer, uint32_t word, IrValue index);
IrValue ir_input(IrBuilder *builder, uint32_t slot, uint32_t component);
IrValue ir_system(IrBuilder *builder, IrSystemValue which, uint32_t component);
/* Writes a value to one component of an output. If an output is written more than once, the last write counts. The
 * renderer needs a pixel shader's outputs to be written outside all brackets. */
void ir_output(IrBuilder *builder, uint32_t slot, uint32_t component, IrValue value);
IrValue ir_extract(IrBuilder *builder, IrValue tuple, uint32_t component);
/* The dot product of two vectors of one to four components. */
IrValue ir_dot(IrBuilder *builder, const IrValue *a, const IrValue *b, uint32_t count);

/* The operands of a SAMPLE. Values that do not apply are 0. */
typedef struct {
    uint32_t texture, sampler;
    IrSampleMode mode;
    IrDimension dimension;
    IrValue coordinate[4], lod, reference, ddx[3], ddy[3], offset[3];
} IrSample;
void ir_sample(IrBuilder *builder, const IrSample *sample, IrValue result[4]);

/* Adds `count` variables with consecutive numbers, and returns the first. */
IrVariable ir_variables(IrBuilder *builder, uint32_t count);
IrValue ir_load(IrBuilder *builder, IrVariable variable);
void ir_store(IrBuilder *builder, IrVariable variable, IrValue value);
/* Adds an array of `length` elements, each of four components, and returns its id. */
uint32_t ir_array(IrBuilder *builder, uint32_t length);
IrValue ir_array_load(IrBuilder *builder, uint32_t array, IrValue element, uint32_t component);
void ir_array_store(IrBuilder *builder, uint32_t array, IrValue element, uint32_t component, IrValue value);

void ir_if(IrBuilder *builder, IrValue condition);
void ir_if_with_hint(IrBuilder *builder, IrValue condition, IrBranchHint hint);
void ir_else(IrBuilder *builder);
void ir_end_if(IrBuilder *builder);
/* Opens a loop. The builder forgets what every variable holds, since the loop may change any. ir_optimize later
 * recovers the values of those that it does not change. */
void ir_loop(IrBuilder *builder);
/* Opens a loop that stores only to the listed variables, so that the others' values stay known. */
void ir_loop_storing(IrBuilder *builder, const IrVariable *variables, size_t count);
void ir_end_loop(IrBuilder *builder);

/* A pass's hook into a copy. It sees each instruction first, with arguments that already name values of the new
 * program. To replace the instruction, it emits what it wants, sets `value` and returns true. It does not see IF, ELSE
 * and END_IF. */
typedef bool IrReplace(void *context, const IrInstruction *instruction, IrValue *value);
/* Copies a program's code, but not its slots, to the end of the program being built. `replace` may be null. */
void ir_append(IrBuilder *builder, const IrProgram *source, IrReplace *replace, void *context);
/* Replaces a program's code with ir_append's copy of it. The copy is made in `builder`, which this function begins and
 * ends, so that `replace` can emit there. If it returns false, the builder's status says why. */
bool ir_rebuild(IrProgram *program, IrBuilder *builder, IrReplace *replace, void *context);
