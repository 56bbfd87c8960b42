#include "kernels/jit/x86/encode.h"

static const struct {
    uint8_t prefix, map, opcode, traits;
} vector_ops[] = {
#define X(name, prefix, map, opcode, traits) {prefix, map, opcode, traits},
    X86_VECTOR_OPS(X)
#undef X
};

static const struct {
    uint16_t opcode;
    int16_t extension;
    uint8_t immediate_size;
} scalar_ops[] = {
#define X(name, opcode, extension, immediate_size) {opcode, extension, immediate_size},
    X86_SCALAR_OPS(X)
#undef X
};

enum { REX_WIDE = 0x48 };

/* Appends a number's low bytes, the lowest first. */
static void put(const X86Encoder *encoder, uint64_t number, uint32_t size) {
    for (uint32_t i = 0; i < size; i++) ARENA_PUSH(encoder->arena, *encoder->bytes, (uint8_t)(number >> 8 * i));
}

static void put_opcode(const X86Encoder *encoder, uint32_t opcode) {
    if (opcode > UINT8_MAX) put(encoder, opcode >> 8, 1);
    put(encoder, opcode, 1);
}

/* Appends the ModRM byte and what belongs to it. A one-byte displacement counts in units of `scale`. */
static void put_operand(const X86Encoder *encoder, uint32_t reg, X86Operand operand, int32_t scale) {
    enum { SHORT_DISPLACEMENT = 0x40, LONG_DISPLACEMENT = 0x80, REGISTER = 0xc0, HAS_SIB = 4, NO_INDEX = 4 };
    if (!operand.is_memory) {
        put(encoder, REGISTER | reg % 8 << 3 | operand.reg % 8, 1);
        return;
    }

    int32_t scaled = operand.displacement / scale;
    bool is_short = operand.displacement % scale == 0 && scaled == (int8_t)scaled;
    bool has_sib = operand.adds_ax || operand.reg == X86_SP;
    put(encoder, (is_short ? SHORT_DISPLACEMENT : LONG_DISPLACEMENT) | reg % 8 << 3 | (has_sib ? HAS_SIB : operand.reg),
        1);
    if (has_sib) put(encoder, (operand.adds_ax ? X86_AX : NO_INDEX) << 3 | operand.reg, 1);
    put(encoder, (uint32_t)(is_short ? scaled : operand.displacement), is_short ? 1 : 4);
}

uint32_t x86_traits(X86VectorOp op) { return vector_ops[op].traits; }

void x86_vector(const X86Encoder *encoder, X86VectorOp op, X86Operands operands) {
    uint32_t traits = vector_ops[op].traits, map = vector_ops[op].map, prefix = vector_ops[op].prefix;
    X86Operand operand = operands.operand;
    /* Both prefixes hold the registers' high bits inverted. */
    uint32_t not_reg = ~operands.reg, not_source = ~operands.source, not_operand = ~(uint32_t)operand.reg;
    uint32_t source_and_prefix = (not_source & 15) << 3 | (prefix == 0x66   ? 1
                                                           : prefix == 0xf3 ? 2
                                                           : prefix == 0xf2 ? 3
                                                                            : 0);
    uint32_t high_bits = (not_reg & 8) << 4 | (not_operand & 16) << 2 | (not_operand & 8) << 2;

    int32_t scale = 1;
    if (encoder->is_avx512 && !(traits & X86_MASK_REGISTERS)) {
        bool is_broadcast = operand.is_broadcast && !(traits & (X86_NO_BROADCAST | X86_READS_WORD));
        put(encoder, 0x62, 1);
        put(encoder, high_bits | (not_reg & 16) | map, 1);
        put(encoder, source_and_prefix | 4, 1);
        put(encoder,
            (uint32_t)operands.zeroes << 7 | (traits & X86_SHORT ? 0 : 0x40) | (uint32_t)is_broadcast << 4 |
                (not_source & 16) >> 1 | operands.mask,
            1);
        scale = is_broadcast || traits & X86_READS_WORD ? 4
                : traits & X86_READS_QUAD               ? 16
                : traits & X86_READS_HALF               ? 32
                                                        : 64;
    } else if (map == 1 && operand.reg < 8) {
        put(encoder, 0xc5, 1);
        put(encoder, (not_reg & 8) << 4 | source_and_prefix | (traits & X86_SHORT ? 0 : 4), 1);
    } else {
        put(encoder, 0xc4, 1);
        put(encoder, high_bits | map, 1);
        put(encoder, source_and_prefix | (traits & X86_SHORT ? 0 : 4), 1);
    }

    put(encoder, vector_ops[op].opcode, 1);
    put_operand(encoder, operands.reg, operand, scale);
    if (traits & X86_HAS_BYTE) put(encoder, operands.byte, 1);
}

void x86_scalar(const X86Encoder *encoder, X86ScalarOp op, bool is_wide, uint32_t number, X86Operand operand) {
    if (is_wide && encoder->is_64_bit) put(encoder, REX_WIDE, 1);
    put_opcode(encoder, scalar_ops[op].opcode);
    put_operand(encoder, scalar_ops[op].extension < 0 ? number : (uint32_t)scalar_ops[op].extension, operand, 1);
    put(encoder, number, scalar_ops[op].immediate_size);
}

void x86_load_pointer(const X86Encoder *encoder, X86Register reg, uintptr_t pointer) {
    if (encoder->is_64_bit) put(encoder, REX_WIDE, 1);
    put(encoder, 0xb8 + reg, 1);
    put(encoder, pointer, encoder->is_64_bit ? 8 : 4);
}

size_t x86_jump(const X86Encoder *encoder, X86Jump jump) {
    put_opcode(encoder, jump);
    put(encoder, 0, 4);
    return encoder->bytes->count;
}

void x86_link(const X86Encoder *encoder, size_t jump_end, size_t target) {
    uint32_t distance = (uint32_t)(target - jump_end);
    memcpy(encoder->bytes->items + jump_end - sizeof distance, &distance, sizeof distance);
}

void x86_return(const X86Encoder *encoder) { put(encoder, 0xc3, 1); }

void x86_vzeroupper(const X86Encoder *encoder) { put(encoder, 0x77f8c5, 3); }
