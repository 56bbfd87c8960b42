/* A shader as the renderer runs it: a list of precompiled stages, each of which works through a whole batch of
 * vertices or pixels. A value is a register, which has one word for each lane of the batch. */
#pragma once
#include "ir/renderer_ops.h"

enum {
    BATCH = 128,
    /* One cache line more than a register needs: at a power of two, loads would wait on unrelated stores. */
    REGISTER_STRIDE = 4 * BATCH + CACHE_LINE,
    MAX_REGISTERS = 1 << 16,
    MAX_CONSTANT_BUFFERS = 16,
    MAX_TEXTURE_UNITS = 256,
    STEP_OPERANDS = 8,
};

/* For what runs once a batch or more. The usual conventions save ten vector registers, or pass arguments in memory. */
#if defined(_WIN64) && defined(__x86_64__)
#define KERNEL_ABI __attribute__((sysv_abi))
#elif defined(__i386__)
#define KERNEL_ABI __attribute__((regparm(3)))
#else
#define KERNEL_ABI
#endif

typedef struct KernelStep KernelStep;
typedef struct Executor Executor;
/* Returns the stage to run next, or null to end the batch. */
typedef KERNEL_ABI const KernelStep *Kernel(const KernelStep *step, Executor *executor);

/* Byte offsets of registers. Register 0 holds zeros, so an absent operand reads as that; an unused result is 0 too. */
typedef struct {
    uint32_t results[4], operands[IR_MAX_ARGUMENTS];
} WideOperands;

/* Work that is the same for all lanes of a batch, but changes as it runs. Operands and results index the uniforms. */
typedef struct {
    uint8_t op, flags;
    uint32_t result, operands[3], imm[3];
} BatchUniformOp;

struct KernelStep {
    Kernel *run;
    uint32_t result;
    uint32_t imm[IR_IMMEDIATES];
    union {
        uint32_t operands[STEP_OPERANDS]; /* Byte offsets of registers, or of uniforms as the form says. */
        const WideOperands *wide;         /* For a tuple or a variadic operation. */
        const BatchUniformOp *batch_ops;  /* As many as the first immediate says. */
    };
};

/* Where a control stage's immediates stand. A jump is counted in stages from the one that makes it. */
enum {
    CONTROL_DEPTH,      /* Of the bracket that it acts on. */
    CONTROL_SKIP,       /* Where to go when no lane is left to run: the end of the innermost open bracket. */
    CONTROL_BACK,       /* For END_LOOP, the loop's length. */
    CONTROL_IS_UNIFORM, /* Of its condition. DISCARD has this too. */
};

/* Arithmetic stages that follow each other are links of one chain, which the first of them runs. A link's result stays
 * in the processor's registers for the next, and is stored only if it has a `result`. These are its immediates. */
enum {
    FUSED_ENTRY, /* Twice its kind, and one more if it must load its held operand. */
    FUSED_HELD,  /* Where that is. */
    FUSED_NEXT,  /* The next link's entry, or 0. */
    FUSED_COUNT, /* In the first: the chain's length. */
};

/* Stages that are no operation of the IR. A test turns a value into the bits that a control stage then acts on. */
enum {
    KERNEL_SPLAT = IR_OP_COUNT,
    KERNEL_TEST,
    KERNEL_CLEAR,
    KERNEL_COPY_UNIFORMS,
    KERNEL_BATCH_OPS,
    KERNEL_END,
    KERNEL_OP_COUNT
};

/* One compiled variant of an operation. */
typedef struct {
    uint8_t op;
    uint8_t uniform_operands; /* A bit for each operand that it reads as one word for all lanes. */
    uint8_t held_operands; /* Not 0 for a link of a chain: the operands that it takes from the processor's registers. */
    bool zero_wins;
    Kernel *run;
    uint8_t link; /* Which link it is. */
} KernelVariant;

/* Work that is the same for a whole draw. Operands index the uniforms; the result is the next uniform. */
typedef struct {
    uint8_t op, flags;
    uint32_t operands[STEP_OPERANDS];
} DrawUniformOp;

/* Words to copy from a constant buffer to the next uniforms. */
typedef struct {
    uint32_t buffer, first_word, word_count;
} UniformCopy;

/* A texture and a sampler that some SAMPLE uses together. */
typedef struct {
    uint8_t texture, sampler;
} UnitUse;

/* In a sampler's place: the texture is read without one, or it is one of the views that may be written. */
enum { UNIT_UNSAMPLED = 254, UNIT_UAV };

typedef struct {
    const KernelStep *steps;
    uint32_t step_count, register_count;
    /* The uniforms are the constants, then the copies, then the results of the steps. */
    const uint32_t *constants;
    const UniformCopy *copies;
    const DrawUniformOp *draw_ops;
    uint32_t constant_count, copy_count, draw_op_count, uniform_count;
    uint32_t indexed_buffers; /* A bit for each constant buffer that lanes index. */
    const UnitUse *units;
    uint32_t unit_count;
    bool shades_pixels;
    Arena arena;
} KernelProgram;

/* Returns null, or the reason why there is no program. */
Status program_compile(KernelProgram *program, const IrProgram *source, const KernelVariant *const *variant_lists);
void program_free(KernelProgram *program);
/* Fills in the program's uniform_count words. */
void program_find_uniforms(const KernelProgram *program, const IrBuffer *buffers, uint32_t *uniforms);
