/* Writes a region's x86 code. kernel.c writes the function around it, and instructions.c each instruction. */
#pragma once
#include "kernels/jit/x86/encode.h"

/* What the general registers hold. AX and DX are scratch. */
#define EXECUTOR X86_BX
#define REGISTERS X86_SI /* The program's register 0, at the group's first vector. */
#define LANE_SETS X86_CX /* The executor, plus the byte at which a LaneSet has the group's first lane. */
#define UNIFORMS X86_DI
#define CONSTANTS X86_BP

/* The frame, from the stack pointer up. */
enum { FRAME_GATHERED = 0, FRAME_OLD_STACK = 64, FRAME_STEP = 72, FRAME_SLOTS = 128 };

/* The emitter's own labels, which follow those of the code. */
enum { LABEL_GROUP, LABEL_NEXT_GROUP, LABEL_LEAVE, LABEL_STOP, LABEL_WATCHDOG, LABEL_MISS, LABEL_GATHER, OWN_LABELS };

typedef struct {
    size_t jump_end;
    uint32_t label;
} PendingJump;

typedef struct {
    X86Encoder encoder;
    const JitCode *code;
    const JitAction *action; /* The one that is being emitted. */
    uint32_t vector_size;    /* In bytes. */
    size_t *labels;
    ARRAY_OF(PendingJump) jumps;
    JitValue pointer_in_dx; /* The shared pointer that DX is known to hold, or 0. */
    bool calls_watchdog, calls_miss, calls_gather;
} Emitter;

#define VECTOR_OP(emitter, op, ...) x86_vector(&(emitter)->encoder, op, (X86Operands){__VA_ARGS__})
#define WORD_OP(emitter, op, number, operand) x86_scalar(&(emitter)->encoder, X86_##op, false, number, operand)
#define POINTER_OP(emitter, op, number, operand) x86_scalar(&(emitter)->encoder, X86_##op, true, number, operand)

static inline uint32_t own_label(const Emitter *emitter, uint32_t label) { return emitter->code->label_count + label; }

static inline void emit_label(Emitter *emitter, uint32_t label) {
    emitter->labels[label] = emitter->encoder.bytes->count;
    emitter->pointer_in_dx = 0;
}

static inline void emit_jump(Emitter *emitter, X86Jump jump, uint32_t label) {
    size_t jump_end = x86_jump(&emitter->encoder, jump);
    ARENA_PUSH(emitter->code->arena, emitter->jumps, (PendingJump){jump_end, label});
}

/* The two ends of the loop over the groups. */
void x86_begin_group(Emitter *emitter);
void x86_end_group(Emitter *emitter);
void x86_emit_action(Emitter *emitter, const JitAction *action);
/* Loads a vector register from byte offsets that lie in memory and count from `skipped` bytes past DX. It may change
 * register 1. */
void x86_emit_gather(Emitter *emitter, uint32_t result, X86Operand offsets, uint32_t skipped);
