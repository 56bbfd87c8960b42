/* Writes IR. As it goes it folds constants, drops identities, shares repeated work and answers loads with the value
 * last stored, so front ends can be plain. After a failure every call still returns safely, and ir_finish says so. */
#pragma once
#include "ir/ir.h"

typedef struct {
    IrVariable variable;
    IrValue value;
} IrKnownValue;

typedef struct {
    IrValue start;  /* The IF, ELSE or LOOP. */
    size_t changes; /* How many there were when it opened. */
} IrScope;

typedef struct {
    IrProgram program; /* The front end fills in the slots. */
    uint8_t flags;     /* IrFlag: given to each instruction from now on. */
    uint32_t location; /* Likewise. */
    Status status;     /* The first failure. */

    /* The builder's own. */
    IrScope scopes[IR_MAX_NESTING];
    uint32_t depth;
    IrValue *shared; /* A hash table of the repeatable instructions. */
    size_t shared_count, shared_capacity;
    ARRAY_OF(bool) hidden;          /* By value: its bracket has closed. */
    ARRAY_OF(IrValue) scoped;       /* The values made in open brackets. */
    ARRAY_OF(IrValue) known;        /* By variable: its value here, or 0. */
    ARRAY_OF(IrKnownValue) changes; /* What `known` held before each change in an open bracket. */
} IrBuilder;

void ir_begin(IrBuilder *builder, IrStage stage);
/* Ends the builder and moves its program out. After a failure there is no program. */
Status ir_finish(IrBuilder *builder, IrProgram *program);
/* Ends the builder and drops its program. */
void ir_abandon(IrBuilder *builder);

/* These record a failure, if it is the first, and return 0. */
IrValue ir_fail(IrBuilder *builder, const char *reason);
IrValue ir_out_of_memory(IrBuilder *builder);
static inline bool ir_failed(const IrBuilder *builder) { return status_failed(builder->status); }

/* Any instruction but a bracket, a LOAD or a STORE. `imm` is null if the operation has no immediates. */
IrValue ir_emit(IrBuilder *builder, IrOp op, const IrValue *arguments, uint32_t count, const IrImmediates *imm);
/* An instruction without immediates: IR(builder, MAD, a, b, c). */
#define IR(builder, op, ...) \
    ir_emit(builder, IR_##op, (const IrValue[]){__VA_ARGS__}, sizeof((IrValue[]){__VA_ARGS__}) / sizeof(IrValue), NULL)
/* The immediates for ir_emit, by name: IR_IMM(.io = {.slot = 2, .component = 1}). */
#define IR_IMM(...) (&(const IrImmediates){__VA_ARGS__})

IrValue ir_bits(IrBuilder *builder, uint32_t bits);
IrValue ir_float(IrBuilder *builder, float value);
bool ir_is_constant(const IrProgram *program, IrValue value, uint32_t *bits);
/* Tells the builder what it cannot know, such as that a texel is IR_UNIT. */
void ir_assume(IrBuilder *builder, IrValue value, IrRange range);

IrValue ir_uniform(IrBuilder *builder, uint32_t buffer, uint32_t word);
IrValue ir_uniform_at(IrBuilder *builder, uint32_t buffer, uint32_t word, IrValue index);
IrValue ir_input(IrBuilder *builder, uint32_t slot, uint32_t component);
IrValue ir_system(IrBuilder *builder, IrSystemValue which, uint32_t component);
/* For the renderer, an output is written outside all brackets. The last write counts. */
void ir_output(IrBuilder *builder, uint32_t slot, uint32_t component, IrValue value);
IrValue ir_extract(IrBuilder *builder, IrValue tuple, uint32_t component);
/* Of one to four components. */
IrValue ir_dot(IrBuilder *builder, const IrValue *a, const IrValue *b, uint32_t count);

typedef struct {
    uint32_t texture, sampler;
    IrSampleMode mode;
    IrDimension dimension;
    IrValue coordinate[4], lod, reference, ddx[3], ddy[3], offset[3];
} IrSample;
void ir_sample(IrBuilder *builder, const IrSample *sample, IrValue result[4]);

/* `count` new variables in a row; returns the first. */
IrVariable ir_variables(IrBuilder *builder, uint32_t count);
IrValue ir_load(IrBuilder *builder, IrVariable variable);
void ir_store(IrBuilder *builder, IrVariable variable, IrValue value);
uint32_t ir_array(IrBuilder *builder, uint32_t length);
IrValue ir_array_load(IrBuilder *builder, uint32_t array, IrValue element, uint32_t component);
void ir_array_store(IrBuilder *builder, uint32_t array, IrValue element, uint32_t component, IrValue value);

void ir_if(IrBuilder *builder, IrValue condition);
void ir_if_with_hint(IrBuilder *builder, IrValue condition, IrBranchHint hint);
void ir_else(IrBuilder *builder);
void ir_end_if(IrBuilder *builder);
/* Forgets every variable's value, since any may change in the loop. ir_optimize finds those that don't. */
void ir_loop(IrBuilder *builder);
/* For a loop that stores to no other variables than these. */
void ir_loop_storing(IrBuilder *builder, const IrVariable *variables, size_t count);
void ir_end_loop(IrBuilder *builder);

/* Copies a program to the end of the one being built. `replace`, if given, sees each instruction first, with its
 * arguments already translated, and returns true after setting the value that stands for it. Slots are not copied. */
typedef bool IrReplace(void *context, const IrInstruction *instruction, IrValue *value);
void ir_append(IrBuilder *builder, const IrProgram *source, IrReplace *replace, void *context);
/* The same, with each loop unrolled unless `stays_loop`, by value, says otherwise. At a loop that is too long or whose
 * count is not constant, it sets that and fails with IR_LOOP_STAYS. */
#define IR_LOOP_STAYS "a loop cannot be unrolled"
void ir_append_unrolled(IrBuilder *builder, const IrProgram *source, bool *stays_loop);
/* Replaces a program's code with ir_append's copy, made in `builder`, which this begins and ends. If it gives false,
 * the builder's status says why. */
bool ir_rebuild(IrProgram *program, IrBuilder *builder, IrReplace *replace, void *context);
