/* Writes the function for a region: a Kernel that runs the region's code for each group of vectors that has an active
 * lane, and the subroutines that the code calls. */
#include "base/settings.h"
#include "kernels/jit/speculation.h"
#include "kernels/jit/x86/emitter.h"

enum { IS_64_BIT = sizeof(void *) == 8, PAGE_SIZE_AT_LEAST = 4096 };

/* Where KERNEL_ABI has a function's first two arguments. */
#define FIRST_ARGUMENT (IS_64_BIT ? X86_DI : X86_AX)
#define SECOND_ARGUMENT (IS_64_BIT ? X86_SI : X86_DX)

static const X86Register saved_registers[] = {X86_BX, X86_BP, X86_SI, X86_DI};

static void enter(Emitter *emitter) {
    for (size_t i = 0; i < COUNT_OF(saved_registers); i++) WORD_OP(emitter, PUSH, 0, x86_register(saved_registers[i]));
    POINTER_OP(emitter, MOV, EXECUTOR, x86_register(SECOND_ARGUMENT));
    POINTER_OP(emitter, MOV, X86_DX, x86_register(X86_SP));

    /* Windows grows a stack only if its pages are touched in order. */
    uint32_t size = FRAME_SLOTS + emitter->code->slot_count * emitter->code->copies * emitter->vector_size;
    for (uint32_t part; size; size -= part) {
        part = MIN(size, PAGE_SIZE_AT_LEAST - CACHE_LINE);
        POINTER_OP(emitter, SUB_NUMBER, part, x86_register(X86_SP));
        if (part < size) WORD_OP(emitter, TEST, X86_AX, x86_memory(X86_SP, 0));
    }
    POINTER_OP(emitter, AND_NUMBER, (uint32_t)-CACHE_LINE, x86_register(X86_SP));
    POINTER_OP(emitter, MOV_TO, X86_DX, x86_memory(X86_SP, FRAME_OLD_STACK));
    POINTER_OP(emitter, MOV_TO, FIRST_ARGUMENT, x86_memory(X86_SP, FRAME_STEP));

    POINTER_OP(emitter, MOV, CONSTANTS, x86_memory(FIRST_ARGUMENT, offsetof(KernelStep, constants)));
    POINTER_OP(emitter, MOV, REGISTERS, x86_memory(EXECUTOR, offsetof(Executor, registers)));
    POINTER_OP(emitter, MOV, UNIFORMS, x86_memory(EXECUTOR, offsetof(Executor, uniforms)));
    POINTER_OP(emitter, MOV, LANE_SETS, x86_register(EXECUTOR));
}

static uint32_t group_lanes(const Emitter *emitter) { return emitter->code->copies * emitter->code->target->lanes; }

void x86_begin_group(Emitter *emitter) {
    emit_label(emitter, own_label(emitter, LABEL_GROUP));
    X86Operand active = x86_memory(LANE_SETS, offsetof(Executor, active));
    if (group_lanes(emitter) <= 32) {
        WORD_OP(emitter, TEST_NUMBER, low_bits(group_lanes(emitter)), active);
    } else {
        WORD_OP(emitter, MOV, X86_AX, active);
        WORD_OP(emitter, OR, X86_AX, x86_memory(LANE_SETS, offsetof(Executor, active) + 4));
    }
    emit_jump(emitter, X86_JUMP_IF_ZERO, own_label(emitter, LABEL_NEXT_GROUP));
}

void x86_end_group(Emitter *emitter) {
    emit_label(emitter, own_label(emitter, LABEL_NEXT_GROUP));
    POINTER_OP(emitter, ADD_NUMBER, group_lanes(emitter) * (uint32_t)sizeof(uint32_t), x86_register(REGISTERS));
    POINTER_OP(emitter, ADD_NUMBER, group_lanes(emitter) / 8, x86_register(LANE_SETS));
    POINTER_OP(emitter, LEA, X86_AX, x86_memory(EXECUTOR, sizeof(LaneSet)));
    POINTER_OP(emitter, CMP, X86_AX, x86_register(LANE_SETS));
    emit_jump(emitter, X86_JUMP_IF_NOT_ZERO, own_label(emitter, LABEL_GROUP));
}

static void leave(Emitter *emitter) {
    POINTER_OP(emitter, MOV, X86_AX, x86_memory(X86_SP, FRAME_STEP));
    POINTER_OP(emitter, ADD_NUMBER, emitter->code->step_count * (uint32_t)sizeof(KernelStep), x86_register(X86_AX));
    emit_label(emitter, own_label(emitter, LABEL_LEAVE));
    POINTER_OP(emitter, MOV, X86_SP, x86_memory(X86_SP, FRAME_OLD_STACK));
    for (size_t i = COUNT_OF(saved_registers); i--;) WORD_OP(emitter, POP, 0, x86_register(saved_registers[i]));
    x86_vzeroupper(&emitter->encoder);
    x86_return(&emitter->encoder);
}

/* Saves or restores all that a call may change. The registers lie in the cache lines from the stack pointer up. */
static void move_all_registers(Emitter *emitter, bool saves) {
    static const X86Register general[] = {LANE_SETS, REGISTERS, UNIFORMS};
    const uint32_t *counts = emitter->code->target->register_counts;
    for (uint32_t i = 0; i < COUNT_OF(general); i++)
        x86_scalar(&emitter->encoder, saves ? X86_MOV_TO : X86_MOV, true, general[i], x86_memory(X86_SP, 8 * i));
    for (uint32_t i = 0; i < counts[JIT_MASK]; i++)
        VECTOR_OP(emitter, saves ? X86_KMOVW_TO : X86_KMOVW, .reg = i, .operand = x86_memory(X86_SP, 32 + 2 * i));
    for (uint32_t i = 0; i < counts[JIT_VECTOR]; i++)
        VECTOR_OP(emitter, saves ? X86_VMOVUPS_TO : X86_VMOVUPS, .reg = i,
                  .operand = x86_memory(X86_SP, CACHE_LINE * (i + 1)));
}

/* Begins a subroutine that passes the executor to a function, and keeps all registers but AX and DX. */
static void emit_call(Emitter *emitter, uint32_t label, uintptr_t function) {
    uint32_t size = CACHE_LINE * (emitter->code->target->register_counts[JIT_VECTOR] + 2) - (uint32_t)sizeof(void *);
    emit_label(emitter, own_label(emitter, label));
    POINTER_OP(emitter, SUB_NUMBER, size, x86_register(X86_SP));
    move_all_registers(emitter, true);
    x86_vzeroupper(&emitter->encoder);
    POINTER_OP(emitter, MOV, FIRST_ARGUMENT, x86_register(EXECUTOR));
    x86_load_pointer(&emitter->encoder, X86_DX, function);
    WORD_OP(emitter, CALL, 0, x86_register(X86_DX));
    move_all_registers(emitter, false);
    POINTER_OP(emitter, ADD_NUMBER, size, x86_register(X86_SP));
}

/* A subroutine that calls watchdog_allows_more, and returns its answer in the zero flag. If the answer is no, its
 * caller goes to LABEL_STOP, which ends the batch. */
static void emit_watchdog(Emitter *emitter) {
    emit_call(emitter, LABEL_WATCHDOG, (uintptr_t)watchdog_allows_more);
    WORD_OP(emitter, TEST_BYTE, X86_AX, x86_register(X86_AX));
    x86_return(&emitter->encoder);

    emit_label(emitter, own_label(emitter, LABEL_STOP));
    WORD_OP(emitter, XOR, X86_AX, x86_register(X86_AX));
    emit_jump(emitter, X86_JUMP, own_label(emitter, LABEL_LEAVE));
}

/* A subroutine that loads vector register 0 from the byte offsets in FRAME_GATHERED. */
static void emit_gather(Emitter *emitter) {
    emit_label(emitter, own_label(emitter, LABEL_GATHER));
    x86_emit_gather(emitter, 0, x86_memory(X86_SP, sizeof(void *) + FRAME_GATHERED), 0);
    x86_return(&emitter->encoder);
}

static void emit_actions(Emitter *emitter, const JitActions *actions) {
    for (size_t i = 0; i < actions->count; i++) x86_emit_action(emitter, &actions->items[i]);
}

static void emit(const JitCode *code, Arena *arena, JitBytes *bytes) {
    Emitter emitter = {.encoder = {arena, bytes, IS_64_BIT, .is_avx512 = code->target->register_counts[JIT_MASK]},
                       .code = code,
                       .vector_size = code->target->lanes * (uint32_t)sizeof(uint32_t),
                       .labels = ARENA_NEW(code->arena, size_t, code->label_count + OWN_LABELS)};
    enter(&emitter);
    emit_actions(&emitter, &code->hot);
    leave(&emitter);

    emit_actions(&emitter, &code->cold);
    if (emitter.calls_watchdog) emit_watchdog(&emitter);
    if (emitter.calls_miss) {
        emit_call(&emitter, LABEL_MISS, (uintptr_t)speculation_handle_miss);
        x86_return(&emitter.encoder);
    }
    if (emitter.calls_gather) emit_gather(&emitter);
    for (size_t i = 0; i < emitter.jumps.count; i++)
        x86_link(&emitter.encoder, emitter.jumps.items[i].jump_end, emitter.labels[emitter.jumps.items[i].label]);
}

const JitTarget *jit_x86_target(void) {
    static const JitTarget avx2 = {8, {[JIT_VECTOR] = IS_64_BIT ? 16 : 8}, .gathers = true, .emit = emit};
    static const JitTarget avx512 = {
        16, {[JIT_VECTOR] = IS_64_BIT ? 32 : 8, [JIT_MASK] = 8}, .reads_uniforms = true, .emit = emit};
    Isa isa = settings()->isa;
    return isa == ISA_AVX512 ? &avx512 : isa == ISA_AVX2 ? &avx2 : NULL;
}
