/* A shader as the renderer runs it. A program is a list of steps, and each step calls a
 * kernel: a precompiled function that does one operation for a whole batch of vertices, pixels or threads. Each of
 * those is a lane of the batch.
 *
 * There are two kinds of value. A register is an array in memory with a word for each lane. A uniform is one word
 * that all lanes share: a constant, a word of a constant buffer, or something computed from those. Most uniforms are
 * computed once for each draw. Batch uniforms, such as loop counters, change while the program runs.
 *
 * compiler/ makes programs from the IR, and simd/ holds the kernels. Once a program proves hot, jit/ replaces runs of
 * its steps with machine code. */
#pragma once
#include "ir/renderer_ops.h"
#include <stdatomic.h>

enum {
    BATCH = 128,    /* The lanes of a batch. */
    MAX_LANES = 16, /* The lanes of the widest vector in any instruction set. */
    /* The bytes from one register to the next. It is a cache line more than a register needs, because at a power of two
     * the processor would mistake loads for depending on unrelated stores. */
    REGISTER_STRIDE = 4 * BATCH + CACHE_LINE,
    MAX_REGISTERS = 1 << 16,
    MAX_CONSTANT_BUFFERS = 16,
    MAX_TEXTURE_UNITS = 256,
    STEP_OPERANDS = 8,
};

/* The calling convention of functions that run once a batch or more often. The default one makes them save ten vector
 * registers on 64-bit Windows, and passes arguments in memory on 32-bit x86. */
#if defined(_WIN64) && defined(__x86_64__)
#define KERNEL_ABI __attribute__((sysv_abi))
#elif defined(__i386__)
#define KERNEL_ABI __attribute__((regparm(3)))
#else
#define KERNEL_ABI
#endif

typedef struct KernelStep KernelStep;
typedef struct Executor Executor;
/* A kernel returns the step to run next, or null to end the batch. */
typedef KERNEL_ABI const KernelStep *Kernel(const KernelStep *step, Executor *executor);

/* A step has an operand for each argument of its IR instruction, in the same order. These constants name the arguments
 * that the IR describes as a, b and c, or as x, y, z and w. The others have names in the IR's headers. */
enum { OPERAND_A, OPERAND_B, OPERAND_C };
enum { OPERAND_X, OPERAND_Y, OPERAND_Z, OPERAND_W };

/* The registers of a step that has several results or a variable number of operands, as byte offsets. An absent operand
 * is 0, and register 0 holds zeros. A result that nothing uses is 0 too, and must not be written. */
typedef struct {
    uint32_t results[4], operands[IR_MAX_ARGUMENTS];
} WideOperands;

/* The constants of a step. Most steps keep their instruction's immediates, in `ir` or `renderer`. The other members are
 * for the steps whose immediates the compiler works out. */
typedef union {
    IrImmediates ir;
    IrRendererImmediates renderer;
    struct {
        uint32_t unit; /* An index into the program's texture units. */
        IrSampleMode mode;
        IrDimension dimension;
        /* If this is not 0, all of a batch's lookups that have the same number choose the same mip levels. */
        uint32_t lod_number;
    } sample;
    struct {
        uint32_t unit; /* A texture unit's index, or for IR_GROUP_SHARED that of a Scratch buffer. */
        IrSpace space;
        IrDimension dimension;
        union {
            IrAtomic atomic;
            int32_t increment;
        };
    } resource;
    struct {
        uint32_t first_offset; /* The register of element 0. The other elements' registers follow it. */
        uint32_t length;
    } array;
    /* For control flow and DISCARD. Distances are counted in steps. */
    struct {
        uint32_t depth;       /* The nesting depth of the IF or LOOP that the step acts on. */
        uint32_t skip;        /* How far to jump when no lane is left active: to the innermost IF's or LOOP's end. */
        uint32_t loop_length; /* For END_LOOP, the distance back to its LOOP. */
        uint32_t is_uniform;  /* The condition is a uniform, so no KERNEL_TEST has come before. */
    } control;
    /* Arithmetic steps that follow each other form a fused run, all of which the first one's kernel executes. Each
     * result is held in the processor's registers for the next step, and is stored only if the step has a `result`. */
    struct {
        uint32_t entry;       /* Twice the variant's `fused_kind`, plus 1 if the held operand must be loaded first. */
        uint32_t held_offset; /* The register from which to load the held operand. */
        uint32_t next_entry;  /* The next step's `entry`, or 0 at the end of the run. */
        uint32_t length;      /* In the run's first step, the number of steps. */
    } fused;
    uint32_t count; /* The registers that KERNEL_CLEAR clears, or the operations that KERNEL_BATCH_OPS runs. */
} StepImmediates;

/* One scalar operation that computes a batch uniform. The operands and the result are indices into the uniforms. */
typedef struct {
    uint8_t op, flags;
    uint32_t result, operands[3];
    StepImmediates imm;
} BatchUniformOp;

struct KernelStep {
    Kernel *run;
    uint32_t result; /* The byte offset of a register. */
    /* These four repeat the step's KernelVariant, for the JIT. */
    uint8_t op, uniform_operands, held_operands;
    bool zero_wins;
    StepImmediates imm;
    union {
        uint32_t operands[STEP_OPERANDS]; /* Byte offsets of registers, or of uniforms where the variant says so. */
        const WideOperands *wide;         /* For a tuple or a variadic operation. */
        const BatchUniformOp *batch_ops;  /* For KERNEL_BATCH_OPS. */
        const uint32_t *constants;        /* For a step that runs machine code. */
    };
};

/* Operations that have kernels but are not in the IR. The compiler adds their steps. */
enum {
    KERNEL_SPLAT = IR_OP_COUNT, /* Copies a uniform to all lanes of a register. */
    KERNEL_TEST,          /* Turns a condition into the executor's `tested` bits, for the control step after it. */
    KERNEL_CLEAR,         /* Sets registers to 0. */
    KERNEL_COPY_UNIFORMS, /* Gives the worker a copy of the uniforms, in which batch uniforms can change. */
    KERNEL_BATCH_OPS,     /* Runs a list of BatchUniformOps. */
    KERNEL_END,
    KERNEL_OP_COUNT
};

/* One compiled variant of an operation. An operation's variants differ in where they take their operands from. */
typedef struct {
    uint8_t op;
    uint8_t uniform_operands; /* A bit for each operand that the kernel reads from the uniforms. */
    uint8_t held_operands;    /* A bit for each operand taken from the processor's registers; 0 if never fused. */
    bool zero_wins;           /* The variant follows IR_ZERO_WINS: 0 times anything is 0. */
    Kernel *run;
    uint8_t fused_kind; /* All fused variants share one kernel, and this tells it which to run. */
} KernelVariant;

/* One scalar operation that runs once for each draw. Its result is the next uniform. */
typedef struct {
    uint8_t op, flags;
    union {
        uint32_t operands[STEP_OPERANDS]; /* Indices into the uniforms. */
        struct {
            uint32_t index; /* The uniform that holds the index. */
            uint32_t buffer, word;
        } indexed; /* For UNIFORM_AT. */
    };
} DrawUniformOp;

/* A range of words to copy from a constant buffer to the next uniforms. */
typedef struct {
    uint32_t buffer, first_word, word_count;
} UniformCopy;

/* What the renderer must put in one of a program's texture units: the slots of a resource and of its sampler. */
typedef struct {
    uint8_t texture, sampler;
} UnitUse;

/* Values of UnitUse.sampler for an SRV that is read without a sampler, and for a UAV. */
enum { UNIT_UNSAMPLED = 254, UNIT_UAV };

/* A program's second tier. The workers change it while they run the program: see jit/jit.h. */
typedef struct {
    _Atomic(const KernelStep *) steps; /* The steps to run from now on, or null while the program is not hot. */
    atomic_uint heat;                  /* About how many steps have been run. */
    atomic_bool is_claimed;            /* Some worker is watching or compiling the program, or has compiled it. */
    _Atomic(struct Speculation *) speculation;
    struct MachineCode *code; /* The latest. It leads to all earlier code, which a batch may still be running. */

    /* These belong to the recording thread: see jit_version_for. */
    bool has_sources;
    uintptr_t sources;
    struct ProgramVersion *versions;
} ProgramTier;

typedef struct {
    const KernelStep *steps;
    uint32_t step_count, register_count;
    /* The registers below this byte offset hold variables and arrays. Each of the others holds one value at a time,
     * which no step outside the value's bracket reads. */
    uint32_t first_temporary;
    ProgramTier *tier;

    /* The uniforms are laid out in this order: `constants`, the words of `copies`, and the results of `draw_ops`. */
    const uint32_t *constants;
    const UniformCopy *copies;
    const DrawUniformOp *draw_ops;
    uint32_t constant_count, copy_count, draw_op_count, uniform_count;

    uint32_t indexed_buffers; /* A bit for each constant buffer that steps read by a computed index. */
    const UnitUse *units;
    uint32_t unit_count;
    bool shades_pixels;
    Arena arena; /* Holds all the arrays. */
} KernelProgram;

/* Compiles IR for the kernels in `variant_lists`. */
Status program_compile(KernelProgram *program, const IrProgram *source, const KernelVariant *const *variant_lists);
void program_free(KernelProgram *program);
/* Computes a draw's uniforms, the program's `uniform_count` words, from its constant buffers. */
void program_find_uniforms(const KernelProgram *program, const IrBuffer *buffers, uint32_t *uniforms);
