/* Turns each JitAction into x86 instructions. An argument that has no register is read from
 * memory where the instruction allows, and otherwise goes through one of the two scratch registers. */
#include "kernels/jit/x86/emitter.h"

enum { SCRATCH_A, SCRATCH_B };

/* The immediates of VCMPPS and VROUNDPS, and the shifts of VPSHIFTD. */
enum { IS_EQUAL = 0, IS_LESS = 1, IS_UNORDERED = 3, IS_NOT_EQUAL = 4, IS_AT_LEAST = 13 };
enum { TO_NEAREST = 8, DOWNWARDS = 9 };
enum { SHIFT_RIGHT = 2, SHIFT_RIGHT_SIGNED = 4, SHIFT_LEFT = 6 };

/* The instruction for each operation that takes just one. A shift's `byte` is its VPSHIFTD. */
static const struct {
    uint8_t op, byte, mask_op;
} selections[JIT_NOTHING] = {
    [JIT_ADD] = {.op = X86_VADDPS},
    [JIT_SUB] = {.op = X86_VSUBPS},
    [JIT_MUL] = {.op = X86_VMULPS},
    [JIT_DIV] = {.op = X86_VDIVPS},
    [JIT_MIN] = {.op = X86_VMINPS},
    [JIT_MAX] = {.op = X86_VMAXPS},
    [JIT_SQRT] = {.op = X86_VSQRTPS},
    [JIT_FLOOR] = {.op = X86_VROUNDPS, .byte = DOWNWARDS},
    [JIT_ROUND] = {.op = X86_VROUNDPS, .byte = TO_NEAREST},
    [JIT_TRUNCATE] = {.op = X86_VCVTTPS2DQ},
    [JIT_ROUND_TO_INT] = {.op = X86_VCVTPS2DQ},
    [JIT_SHORT_PRODUCT] = {.op = X86_VPMULLW},
    [JIT_SHORT_HIGH_PRODUCT] = {.op = X86_VPMULHUW},
    [JIT_TRIPLE_BYTE] = {.op = X86_VPMADDUBSW},
    [JIT_SHUFFLE] = {.op = X86_VSHUFPS},
    [JIT_SHUFFLE_BYTES] = {.op = X86_VPSHUFB},
    [JIT_FIRST_LANE] = {.op = X86_VBROADCASTSS},
    [JIT_TO_FLOAT] = {.op = X86_VCVTDQ2PS},
    [JIT_EQ] = {.op = X86_VCMPPS, .byte = IS_EQUAL},
    [JIT_NE] = {.op = X86_VCMPPS, .byte = IS_NOT_EQUAL},
    [JIT_LT] = {.op = X86_VCMPPS, .byte = IS_LESS},
    [JIT_GE] = {.op = X86_VCMPPS, .byte = IS_AT_LEAST},
    [JIT_IEQ] = {.op = X86_VPCMPEQD},
    [JIT_IGT] = {.op = X86_VPCMPGTD},
    [JIT_IADD] = {.op = X86_VPADDD},
    [JIT_ISUB] = {.op = X86_VPSUBD},
    [JIT_IMUL] = {.op = X86_VPMULLD},
    [JIT_IMIN] = {.op = X86_VPMINSD},
    [JIT_IMAX] = {.op = X86_VPMAXSD},
    [JIT_UMIN] = {.op = X86_VPMINUD},
    [JIT_UMAX] = {.op = X86_VPMAXUD},
    [JIT_NOT] = {.op = X86_VPXOR, .mask_op = X86_KNOTW},
    [JIT_AND] = {.op = X86_VPAND, .mask_op = X86_KANDW},
    [JIT_OR] = {.op = X86_VPOR, .mask_op = X86_KORW},
    [JIT_XOR] = {.op = X86_VPXOR, .mask_op = X86_KXORW},
    [JIT_UNLESS] = {.op = X86_VPANDN, .mask_op = X86_KANDNW},
    [JIT_SHL] = {.op = X86_VPSLLVD, .byte = SHIFT_LEFT},
    [JIT_ISHR] = {.op = X86_VPSRAVD, .byte = SHIFT_RIGHT_SIGNED},
    [JIT_USHR] = {.op = X86_VPSRLVD, .byte = SHIFT_RIGHT},
    [JIT_TO_MASK] = {.op = X86_VPMOVD2M},
    [JIT_TO_VECTOR] = {.op = X86_VPMOVM2D},
    [JIT_PERMUTE] = {.op = X86_VPERMPS},
};

static JitKind kind_of(const Emitter *emitter, JitValue value) { return jit_value(emitter->code, value)->kind; }

static X86Operand place_of(const Emitter *emitter, JitPlace place, uint32_t copy) {
    uint32_t size = emitter->vector_size;
    switch (place.space) {
    case JIT_IN_REGISTERS: return x86_memory(REGISTERS, place.offset + copy * size);
    case JIT_IN_CONSTANTS: return x86_memory(CONSTANTS, place.offset);
    case JIT_IN_LANE_SET: return x86_memory(LANE_SETS, place.offset + copy * emitter->code->target->lanes / 8);
    case JIT_IN_FRAME: return x86_memory(X86_SP, FRAME_SLOTS + (place.offset * emitter->code->copies + copy) * size);
    default:
        return (X86Operand){
            .reg = UNIFORMS, .is_memory = true, .is_broadcast = true, .displacement = (int32_t)place.offset};
    }
}

static X86Operand register_or_home(const Emitter *emitter, uint32_t reg, JitValue value, uint32_t copy) {
    return reg ? x86_register(reg) : place_of(emitter, jit_value(emitter->code, value)->home, copy);
}

/* Finds one of the action's arguments. */
static X86Operand locate(const Emitter *emitter, JitValue value, uint32_t copy) {
    uint32_t which = 0;
    while (which + 1 < JIT_ARGUMENTS && emitter->action->instruction->arguments[which] != value) which++;
    if (jit_value(emitter->code, value)->is_shared) copy = 0;
    return register_or_home(emitter, emitter->action->arguments[which][copy], value, copy);
}

static X86Operand locate_result(const Emitter *emitter) {
    const JitAction *action = emitter->action;
    return register_or_home(emitter, action->result, action->instruction->result, action->copy);
}

static void load(Emitter *emitter, JitKind kind, uint32_t reg, X86Operand from) {
    if (!from.is_memory && from.reg == reg) return;
    X86VectorOp op = kind == JIT_MASK ? X86_KMOVW : from.is_broadcast ? X86_VBROADCASTSS : X86_VMOVUPS;
    VECTOR_OP(emitter, op, .reg = reg, .operand = from);
}

static void move(Emitter *emitter, JitKind kind, X86Operand to, X86Operand from) {
    if (!to.is_memory) {
        load(emitter, kind, to.reg, from);
    } else if (!from.is_memory || from.reg != to.reg || from.displacement != to.displacement) {
        if (from.is_memory) load(emitter, kind, SCRATCH_A, from);
        VECTOR_OP(emitter, kind == JIT_MASK ? X86_KMOVW_TO : X86_VMOVUPS_TO,
                  .reg = from.is_memory ? SCRATCH_A : from.reg, .operand = to);
    }
}

/* Returns the register that holds a copy, after loading it to `scratch` if it has none. */
static uint32_t in_register(Emitter *emitter, JitValue value, uint32_t copy, uint32_t scratch) {
    X86Operand operand = locate(emitter, value, copy);
    if (!operand.is_memory) return operand.reg;
    load(emitter, kind_of(emitter, value), scratch, operand);
    return scratch;
}

/* Returns the memory at a pointer plus `displacement`. */
static X86Operand dereference(Emitter *emitter, JitValue pointer, uint32_t copy, uint32_t displacement) {
    if (!pointer) return x86_memory(EXECUTOR, displacement);
    if (emitter->pointer_in_dx != pointer) POINTER_OP(emitter, MOV, X86_DX, locate(emitter, pointer, copy));
    emitter->pointer_in_dx = jit_value(emitter->code, pointer)->is_shared ? pointer : 0;
    return x86_memory(X86_DX, displacement);
}

static void emit_select(Emitter *emitter, const JitValue *arguments, uint32_t copy, uint32_t result) {
    uint32_t mask = in_register(emitter, arguments[0], copy, SCRATCH_B);
    X86Operands operands = {.reg = result, .operand = locate(emitter, arguments[1], copy), .zeroes = !arguments[2]};
    if (arguments[2]) operands.source = in_register(emitter, arguments[2], copy, SCRATCH_A);
    if (emitter->encoder.is_avx512)
        operands.mask = mask;
    else
        operands.byte = mask << 4;

    bool is_move = operands.zeroes;
    X86VectorOp op = !is_move                        ? emitter->encoder.is_avx512 ? X86_VBLENDMPS : X86_VBLENDVPS
                     : operands.operand.is_broadcast ? X86_VBROADCASTSS
                                                     : X86_VMOVUPS;
    x86_vector(&emitter->encoder, op, operands);
}

/* Emits an operation that is in `selections`. */
static void emit_selected(Emitter *emitter, const JitInstruction *instruction, uint32_t copy, uint32_t result) {
    JitOp op = instruction->op;
    JitValue x = instruction->arguments[0], y = instruction->arguments[1];
    bool on_masks = selections[op].mask_op && kind_of(emitter, x) == JIT_MASK;
    X86VectorOp selected = on_masks ? selections[op].mask_op : selections[op].op;
    bool needs_register = on_masks || op == JIT_TO_MASK || op == JIT_TO_VECTOR;
    if (y && x86_traits(selected) & X86_COMMUTES && locate(emitter, x, copy).is_memory) {
        x = y;
        y = instruction->arguments[0];
    }

    X86Operands operands = {.reg = result, .byte = op == JIT_SHUFFLE ? instruction->number : selections[op].byte};
    if (!y && (op == JIT_SHL || op == JIT_ISHR || op == JIT_USHR)) {
        selected = X86_VPSHIFTD;
        operands = (X86Operands){.reg = selections[op].byte, .source = result, .byte = instruction->number};
        needs_register = !emitter->encoder.is_avx512;
    }
    if (y || (op == JIT_NOT && !on_masks)) operands.source = in_register(emitter, x, copy, SCRATCH_A);

    JitValue last = y ? y : x;
    if (op == JIT_NOT && !on_masks)
        operands.operand = x86_memory(CONSTANTS, JIT_ALL_ONES * emitter->vector_size);
    else
        operands.operand =
            needs_register ? x86_register(in_register(emitter, last, copy, SCRATCH_B)) : locate(emitter, last, copy);
    x86_vector(&emitter->encoder, selected, operands);
}

static void emit_or(Emitter *emitter, JitKind kind, uint32_t result, uint32_t first, uint32_t second) {
    VECTOR_OP(emitter, kind == JIT_MASK ? X86_KORW : X86_VPOR, .reg = result, .source = first,
              .operand = x86_register(second));
}

/* JIT_ANY and JIT_ANY_NAN. Only the last instruction may write the result, whose register an argument may have had. */
static void emit_any(Emitter *emitter, const JitInstruction *instruction, uint32_t result) {
    JitValue x = instruction->arguments[0];
    uint32_t count = jit_copies_of(emitter->code, x), stride = instruction->op == JIT_ANY_NAN ? 2 : 1, sum = 0;
    for (uint32_t copy = 0; copy < count; copy += stride) {
        uint32_t scratch = copy ? SCRATCH_B : SCRATCH_A, part = in_register(emitter, x, copy, scratch);
        if (instruction->op == JIT_ANY_NAN) {
            VECTOR_OP(emitter, X86_VCMPPS, .reg = scratch, .source = part,
                      .operand = locate(emitter, x, MIN(copy + 1, count - 1)), .byte = IS_UNORDERED);
            part = scratch;
        }
        uint32_t next = !copy ? part : copy + stride < count ? SCRATCH_A : result;
        if (copy) emit_or(emitter, kind_of(emitter, instruction->result), next, sum, part);
        sum = next;
    }
    load(emitter, kind_of(emitter, instruction->result), result, x86_register(sum));
}

static void emit_pointer(Emitter *emitter, const JitInstruction *instruction, uint32_t copy) {
    JitValue x = instruction->arguments[0];
    if (instruction->op == JIT_POINTER_AT) {
        POINTER_OP(emitter, MOV, X86_DX, dereference(emitter, x, copy, instruction->number));
        POINTER_OP(emitter, TEST, X86_DX, x86_register(X86_DX));
        POINTER_OP(emitter, CMOVE, X86_DX, x86_register(CONSTANTS));
    } else {
        X86Operand offset = locate(emitter, instruction->arguments[1], copy);
        if (offset.is_memory)
            WORD_OP(emitter, MOV, X86_DX, offset);
        else
            VECTOR_OP(emitter, X86_VMOVD_TO, .reg = offset.reg, .operand = x86_register(X86_DX));
        POINTER_OP(emitter, ADD, X86_DX, x ? locate(emitter, x, copy) : x86_register(REGISTERS));
    }
    POINTER_OP(emitter, MOV_TO, X86_DX, locate_result(emitter));
    emitter->pointer_in_dx = jit_value(emitter->code, instruction->result)->is_shared ? instruction->result : 0;
}

static void emit_pieces(Emitter *emitter, const JitInstruction *instruction, uint32_t copy, uint32_t result) {
    const JitPiece *pieces = instruction->pieces;
    const uint32_t quads = emitter->code->target->lanes / 4;
    bool are_side_by_side = true;
    for (uint32_t quad = 1; quad < quads; quad++)
        are_side_by_side &= pieces[quad].row == pieces[0].row && pieces[quad].byte == pieces[0].byte + 16 * quad;

    X86Operand texels = dereference(emitter, instruction->arguments[0], copy, 0);
    texels.adds_ax = true;
    WORD_OP(emitter, MOV, X86_AX, locate(emitter, instruction->arguments[1], copy));
    for (uint32_t quad = 0, row = 0; quad < (are_side_by_side ? 1 : quads); quad++) {
        for (; row < pieces[quad].row; row++)
            WORD_OP(emitter, ADD, X86_AX, locate(emitter, instruction->arguments[2], copy));
        texels.displacement = pieces[quad].byte;
        if (quad)
            VECTOR_OP(emitter, X86_VINSERTF128, .reg = result, .source = result, .operand = texels, .byte = quad);
        else
            VECTOR_OP(emitter, are_side_by_side ? X86_VMOVUPS : X86_VMOVUPS_QUAD, .reg = result, .operand = texels);
    }
}

/* It goes lane by lane, since on many processors the gather instruction is slower. */
void x86_emit_gather(Emitter *emitter, uint32_t result, X86Operand offsets, uint32_t skipped) {
    const X86Operand word = {.reg = X86_DX, .is_memory = true, .adds_ax = true, .displacement = (int32_t)skipped};
    for (uint32_t lane = 0; lane < emitter->code->target->lanes; lane++, offsets.displacement += sizeof(uint32_t)) {
        uint32_t quad = lane / 4, reg = quad ? SCRATCH_B : result;
        WORD_OP(emitter, MOV, X86_AX, offsets);
        if (lane % 4 == 0) VECTOR_OP(emitter, X86_VMOVD, .reg = reg, .operand = word);
        if (lane % 4 != 0)
            VECTOR_OP(emitter, X86_VPINSRD, .reg = reg, .source = reg, .operand = word, .byte = lane % 4);
        if (lane % 4 == 3 && quad)
            VECTOR_OP(emitter, X86_VINSERTF128, .reg = result, .source = result, .operand = x86_register(reg),
                      .byte = quad);
    }
}

static void emit_gather_pairs(Emitter *emitter, const JitInstruction *instruction, uint32_t copy, uint32_t result) {
    X86Operand pair = dereference(emitter, instruction->arguments[0], copy, instruction->pieces[0].byte);
    pair.adds_ax = true;
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t quad = i / 2, reg = quad ? SCRATCH_B : result;
        X86Operand offset = locate(emitter, instruction->arguments[1], copy);
        offset.displacement += (int32_t)((4 * quad + instruction->number + i % 2) * sizeof(uint32_t));
        WORD_OP(emitter, MOV, X86_AX, offset);
        VECTOR_OP(emitter, i % 2 ? X86_VMOVHPS : X86_VMOVDDUP, .reg = reg, .source = i % 2 ? reg : 0, .operand = pair);
    }
    VECTOR_OP(emitter, X86_VINSERTF128, .reg = result, .source = result, .operand = x86_register(SCRATCH_B), .byte = 1);
}

static void emit_gather_quads(Emitter *emitter, const JitInstruction *instruction, uint32_t copy, uint32_t result) {
    X86Operand words = dereference(emitter, instruction->arguments[0], copy, instruction->pieces[0].byte);
    words.adds_ax = true;
    for (uint32_t quad = 0; quad < emitter->code->target->lanes / 4; quad++) {
        X86Operand offset = locate(emitter, instruction->arguments[1], copy);
        offset.displacement += (int32_t)((4 * quad + instruction->number) * sizeof(uint32_t));
        WORD_OP(emitter, MOV, X86_AX, offset);
        VECTOR_OP(emitter, quad ? X86_VINSERTF128 : X86_VMOVUPS_QUAD, .reg = result, .source = quad ? result : 0,
                  .operand = words, .byte = quad);
    }
}

static void emit_copy(Emitter *emitter, const JitInstruction *instruction, uint32_t copy) {
    const JitValue *arguments = instruction->arguments;
    JitKind kind = kind_of(emitter, instruction->result);
    X86Operand to = locate_result(emitter);
    uint32_t result = to.is_memory ? SCRATCH_A : to.reg;

    switch (instruction->op) {
    case JIT_POINTER_AT:
    case JIT_ADDRESS: emit_pointer(emitter, instruction, copy); return;
    case JIT_MOVE: move(emitter, kind, to, locate(emitter, arguments[0], copy)); return;
    case JIT_LOAD:
        if (instruction->place.space != JIT_IN_LANE_SET || kind == JIT_MASK) {
            move(emitter, kind, to, place_of(emitter, instruction->place, copy));
            return;
        }
        VECTOR_OP(emitter, X86_VPBROADCASTB, .reg = result, .operand = place_of(emitter, instruction->place, copy));
        break;
    case JIT_SELECT: emit_select(emitter, arguments, copy, result); break;
    case JIT_ANY:
    case JIT_ANY_NAN: emit_any(emitter, instruction, result); break;
    case JIT_WORD_AT:
        VECTOR_OP(emitter, X86_VBROADCASTSS, .reg = result,
                  .operand = dereference(emitter, arguments[0], copy, instruction->number));
        break;
    case JIT_VECTOR_AT:
        load(emitter, kind, result, dereference(emitter, arguments[0], copy, instruction->number));
        break;
    case JIT_REGISTER_AT:
        load(emitter, kind, result, dereference(emitter, arguments[0], copy, copy * emitter->vector_size));
        break;
    case JIT_PERMUTE_AT: {
        uint32_t lanes = in_register(emitter, arguments[1], copy, SCRATCH_B);
        VECTOR_OP(emitter, X86_VPERMPS, .reg = result, .source = lanes,
                  .operand = dereference(emitter, arguments[0], copy, instruction->number));
        break;
    }
    case JIT_WIDEN_HALF: {
        X86Operand halves = locate(emitter, arguments[0], copy);
        halves.displacement += (int32_t)(instruction->number * emitter->vector_size / 2);
        VECTOR_OP(emitter, X86_VCVTPH2PS, .reg = result, .operand = halves);
        break;
    }
    case JIT_PIECES_AT: emit_pieces(emitter, instruction, copy, result); break;
    case JIT_GATHER_PAIRS: emit_gather_pairs(emitter, instruction, copy, result); break;
    case JIT_GATHER_QUADS: emit_gather_quads(emitter, instruction, copy, result); break;
    case JIT_GATHER:
        /* The gathers of jit_gather_words are written out. The others are rare, and share a subroutine. */
        if (jit_value(emitter->code, arguments[1])->stays_in_memory) {
            dereference(emitter, arguments[0], copy, 0);
            x86_emit_gather(emitter, result, locate(emitter, arguments[1], copy), instruction->pieces[0].byte);
            break;
        }
        move(emitter, JIT_VECTOR, x86_memory(X86_SP, FRAME_GATHERED), locate(emitter, arguments[1], copy));
        dereference(emitter, arguments[0], copy, 0);
        emit_jump(emitter, X86_CALL_NEAR, own_label(emitter, LABEL_GATHER));
        emitter->calls_gather = true;
        result = SCRATCH_A;
        break;
    default: emit_selected(emitter, instruction, copy, result);
    }
    move(emitter, kind, to, x86_register(result));
}

static void emit_store(Emitter *emitter, const JitInstruction *instruction, uint32_t copy) {
    const JitValue *arguments = instruction->arguments;
    if (instruction->op == JIT_STORE_REGISTER_AT) {
        move(emitter, JIT_VECTOR, dereference(emitter, arguments[0], copy, copy * emitter->vector_size),
             locate(emitter, arguments[1], copy));
        return;
    }

    X86Operand to = place_of(emitter, instruction->place, copy);
    if (instruction->place.space != JIT_IN_LANE_SET || emitter->encoder.is_avx512) {
        move(emitter, kind_of(emitter, arguments[0]), to, locate(emitter, arguments[0], copy));
        return;
    }
    uint32_t mask = in_register(emitter, arguments[0], copy, SCRATCH_A);
    VECTOR_OP(emitter, X86_VMOVMSKPS, .reg = X86_AX, .operand = x86_register(mask));
    WORD_OP(emitter, MOV_BYTE_TO, X86_AX, to);
}

static void emit_prefetch(Emitter *emitter, const JitInstruction *instruction) {
    const JitValue *arguments = instruction->arguments;
    X86Operand line = dereference(emitter, arguments[0], 0, instruction->number ? 0 : 2 * CACHE_LINE);
    line.adds_ax = true;
    for (uint32_t copy = 0; copy < emitter->code->copies; copy++) {
        WORD_OP(emitter, IMUL_NUMBER, instruction->number, locate(emitter, arguments[2], 0));
        WORD_OP(emitter, ADD, X86_AX, locate(emitter, arguments[1], copy));
        for (uint32_t row = 0; row < emitter->code->target->lanes / (instruction->number ? 4 : 8); row++) {
            if (row) WORD_OP(emitter, ADD, X86_AX, locate(emitter, arguments[2], 0));
            WORD_OP(emitter, PREFETCH, 0, line);
        }
    }
}

static void emit_end_of_loop(Emitter *emitter, const JitInstruction *instruction) {
    WORD_OP(emitter, SUB_NUMBER, instruction->number, x86_memory(EXECUTOR, offsetof(Executor, steps_left)));
    emit_jump(emitter, X86_JUMP_IF_GREATER, instruction->label);
    emit_jump(emitter, X86_CALL_NEAR, own_label(emitter, LABEL_WATCHDOG));
    emit_jump(emitter, X86_JUMP_IF_NOT_ZERO, instruction->label);
    emit_jump(emitter, X86_JUMP, own_label(emitter, LABEL_STOP));
    emitter->calls_watchdog = true;
}

void x86_emit_action(Emitter *emitter, const JitAction *action) {
    const JitInstruction *instruction = action->instruction;
    emitter->action = action;
    if (!instruction) {
        X86Operand reg = x86_register(action->result), home = register_or_home(emitter, 0, action->moved, action->copy);
        move(emitter, kind_of(emitter, action->moved), action->is_store ? home : reg, action->is_store ? reg : home);
        return;
    }

    if (jit_has_label(instruction) && !instruction->label) {
        (instruction->op == JIT_LOOP ? x86_begin_group : x86_end_group)(emitter);
        return;
    }

    switch (instruction->op) {
    case JIT_LABEL:
    case JIT_LOOP: emit_label(emitter, instruction->label); break;
    case JIT_END_LOOP: emit_end_of_loop(emitter, instruction); break;
    case JIT_PREFETCH: emit_prefetch(emitter, instruction); break;
    case JIT_COUNT_TRY:
        POINTER_OP(emitter, MOV, X86_AX, x86_memory(EXECUTOR, offsetof(Executor, lookup_tallies)));
        WORD_OP(emitter, ADD_NUMBER, 1, x86_memory(X86_AX, instruction->number));
        break;
    case JIT_CALL_MISS:
        WORD_OP(emitter, MOV_NUMBER, instruction->number | emitter->code->copies * emitter->code->target->lanes,
                x86_memory(EXECUTOR, offsetof(Executor, missed_lookup)));
        POINTER_OP(emitter, MOV_TO, LANE_SETS, x86_memory(EXECUTOR, offsetof(Executor, missed_group)));
        emit_jump(emitter, X86_CALL_NEAR, own_label(emitter, LABEL_MISS));
        emitter->calls_miss = true;
        emitter->pointer_in_dx = 0;
        break;
    case JIT_JUMP: emit_jump(emitter, X86_JUMP, instruction->label); break;
    case JIT_JUMP_IF_ANY:
    case JIT_JUMP_IF_NONE: {
        uint32_t mask = in_register(emitter, instruction->arguments[0], 0, SCRATCH_A);
        VECTOR_OP(emitter, emitter->encoder.is_avx512 ? X86_KORTESTW : X86_VTESTPS, .reg = mask,
                  .operand = x86_register(mask));
        emit_jump(emitter, instruction->op == JIT_JUMP_IF_ANY ? X86_JUMP_IF_NOT_ZERO : X86_JUMP_IF_ZERO,
                  instruction->label);
        break;
    }
    case JIT_STORE:
    case JIT_STORE_REGISTER_AT: emit_store(emitter, instruction, action->copy); break;
    default: emit_copy(emitter, instruction, action->copy);
    }
}
