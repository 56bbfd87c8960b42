/* Encodes the x86 instructions that the JIT uses, for 32- and 64-bit code: AVX2 with VEX prefixes, and AVX-512 with
 * EVEX. Only the first eight general registers are used, so that both word sizes share everything else. */
#pragma once
#include "kernels/jit/code.h"

typedef enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI } X86Register;

/* The traits of a vector instruction. */
enum {
    X86_MASK_REGISTERS = 1 << 0, /* It works on AVX-512's mask registers, and has a VEX prefix all the same. */
    X86_SHORT = 1 << 1,          /* Its VEX prefix says 128 bits, whatever the vectors' length. */
    X86_READS_WORD = 1 << 2,     /* Its memory operand is one word, which matters to EVEX's displacement. */
    X86_HAS_BYTE = 1 << 3,       /* It ends in an immediate byte. */
    X86_COMMUTES = 1 << 4,
    X86_NO_BROADCAST = 1 << 5, /* Its memory operand cannot be one word for all lanes. */
    X86_READS_QUAD = 1 << 6,   /* Like X86_READS_WORD, for 16 bytes. */
    X86_READS_HALF = 1 << 7,   /* Likewise, for half a vector. */
};

/* X(mnemonic, mandatory prefix, opcode map, opcode, traits). The maps 1 to 3 are 0F, 0F38 and 0F3A. A mnemonic that
 * ends in _TO has its register or memory operand first. */
/* clang-format off */
#define X86_VECTOR_OPS(X) \
    X(VADDPS, 0, 1, 0x58, X86_COMMUTES) X(VSUBPS, 0, 1, 0x5c, 0) X(VMULPS, 0, 1, 0x59, X86_COMMUTES) \
    X(VDIVPS, 0, 1, 0x5e, 0) X(VMINPS, 0, 1, 0x5d, 0) X(VMAXPS, 0, 1, 0x5f, 0) X(VSQRTPS, 0, 1, 0x51, 0) \
    X(VROUNDPS, 0x66, 3, 0x08, X86_HAS_BYTE) X(VCVTTPS2DQ, 0xf3, 1, 0x5b, 0) X(VCVTDQ2PS, 0, 1, 0x5b, 0) \
    X(VCMPPS, 0, 1, 0xc2, X86_HAS_BYTE) X(VPCMPEQD, 0x66, 1, 0x76, X86_COMMUTES) X(VPCMPGTD, 0x66, 1, 0x66, 0) \
    X(VPADDD, 0x66, 1, 0xfe, X86_COMMUTES) X(VPSUBD, 0x66, 1, 0xfa, 0) X(VPMULLD, 0x66, 2, 0x40, X86_COMMUTES) \
    X(VPMINSD, 0x66, 2, 0x39, X86_COMMUTES) X(VPMAXSD, 0x66, 2, 0x3d, X86_COMMUTES) \
    X(VPMINUD, 0x66, 2, 0x3b, X86_COMMUTES) X(VPMAXUD, 0x66, 2, 0x3f, X86_COMMUTES) \
    X(VPAND, 0x66, 1, 0xdb, X86_COMMUTES) X(VPOR, 0x66, 1, 0xeb, X86_COMMUTES) X(VPXOR, 0x66, 1, 0xef, X86_COMMUTES) \
    X(VPANDN, 0x66, 1, 0xdf, 0) X(VPSLLVD, 0x66, 2, 0x47, 0) X(VPSRAVD, 0x66, 2, 0x46, 0) X(VPSRLVD, 0x66, 2, 0x45, 0) \
    X(VPSHIFTD, 0x66, 1, 0x72, X86_HAS_BYTE) /* `reg` says which shift, and `source` is the result. */ \
    X(VBLENDVPS, 0x66, 3, 0x4a, X86_HAS_BYTE) X(VBLENDMPS, 0x66, 2, 0x65, 0) X(VPERMPS, 0x66, 2, 0x16, 0) \
    X(VMOVUPS, 0, 1, 0x10, X86_NO_BROADCAST) X(VMOVUPS_TO, 0, 1, 0x11, X86_NO_BROADCAST) \
    X(VBROADCASTSS, 0x66, 2, 0x18, X86_READS_WORD | X86_NO_BROADCAST) X(VPBROADCASTB, 0x66, 2, 0x78, 0) \
    X(VMOVD, 0x66, 1, 0x6e, X86_SHORT | X86_READS_WORD) X(VMOVD_TO, 0x66, 1, 0x7e, X86_SHORT | X86_READS_WORD) \
    X(VPINSRD, 0x66, 3, 0x22, X86_SHORT | X86_READS_WORD | X86_HAS_BYTE) X(VINSERTF128, 0x66, 3, 0x18, X86_HAS_BYTE | X86_READS_QUAD) \
    X(VMOVDDUP, 0xf2, 1, 0x12, X86_SHORT) X(VMOVHPS, 0, 1, 0x16, X86_SHORT) /* These two are for AVX2 only. */ \
    X(VMOVUPS_QUAD, 0, 1, 0x10, X86_SHORT | X86_READS_QUAD) \
    X(VSHUFPS, 0, 1, 0xc6, X86_HAS_BYTE) X(VPSHUFB, 0x66, 2, 0x00, 0) X(VCVTPH2PS, 0x66, 2, 0x13, X86_READS_HALF) \
    X(VCVTPS2DQ, 0x66, 1, 0x5b, 0) X(VPMULLW, 0x66, 1, 0xd5, X86_COMMUTES) X(VPMULHUW, 0x66, 1, 0xe4, X86_COMMUTES) \
    X(VPMADDUBSW, 0x66, 2, 0x04, 0) \
    X(VMOVMSKPS, 0, 1, 0x50, 0) X(VTESTPS, 0x66, 2, 0x0e, 0) X(VPMOVM2D, 0xf3, 2, 0x38, 0) X(VPMOVD2M, 0xf3, 2, 0x39, 0) \
    X(KANDW, 0, 1, 0x41, X86_MASK_REGISTERS) X(KANDNW, 0, 1, 0x42, X86_MASK_REGISTERS) \
    X(KORW, 0, 1, 0x45, X86_MASK_REGISTERS) X(KXORW, 0, 1, 0x47, X86_MASK_REGISTERS) \
    X(KNOTW, 0, 1, 0x44, X86_MASK_REGISTERS | X86_SHORT) X(KORTESTW, 0, 1, 0x98, X86_MASK_REGISTERS | X86_SHORT) \
    X(KMOVW, 0, 1, 0x90, X86_MASK_REGISTERS | X86_SHORT) X(KMOVW_TO, 0, 1, 0x91, X86_MASK_REGISTERS | X86_SHORT)

/* X(name, opcode, extension, bytes of the immediate). The extension stands where a second register would, unless it is
 * -1. An opcode above 255 has two bytes. */
#define X86_SCALAR_OPS(X) \
    X(MOV, 0x8b, -1, 0) X(MOV_TO, 0x89, -1, 0) X(MOV_BYTE_TO, 0x88, -1, 0) X(LEA, 0x8d, -1, 0) X(ADD, 0x03, -1, 0) \
    X(OR, 0x0b, -1, 0) X(XOR, 0x33, -1, 0) X(CMP, 0x3b, -1, 0) X(TEST, 0x85, -1, 0) X(TEST_BYTE, 0x84, -1, 0) \
    X(IMUL_NUMBER, 0x69, 0, 4) X(PREFETCH, 0x0f18, 1, 0) X(CMOVE, 0x0f44, -1, 0) X(CALL, 0xff, 2, 0) X(PUSH, 0xff, 6, 0) X(POP, 0x8f, 0, 0) \
    X(MOV_NUMBER, 0xc7, 0, 4) X(ADD_NUMBER, 0x81, 0, 4) X(AND_NUMBER, 0x81, 4, 4) X(SUB_NUMBER, 0x81, 5, 4) X(TEST_NUMBER, 0xf7, 0, 4)
/* clang-format on */

typedef enum {
#define X(name, ...) X86_##name,
    X86_VECTOR_OPS(X)
} X86VectorOp;
typedef enum { X86_SCALAR_OPS(X) } X86ScalarOp;
#undef X

/* The opcodes of the jumps with a 32-bit distance. */
typedef enum {
    X86_JUMP = 0xe9,
    X86_CALL_NEAR = 0xe8,
    X86_JUMP_IF_ZERO = 0x0f84,
    X86_JUMP_IF_NOT_ZERO = 0x0f85,
    X86_JUMP_IF_GREATER = 0x0f8f,
} X86Jump;

/* A register, or the memory at a displacement from one. */
typedef struct {
    uint8_t reg;
    bool is_memory;
    bool adds_ax;      /* The address includes the first general register. */
    bool is_broadcast; /* The memory holds one word for all lanes. */
    int32_t displacement;
} X86Operand;

static inline X86Operand x86_register(uint32_t reg) { return (X86Operand){.reg = (uint8_t)reg}; }
static inline X86Operand x86_memory(X86Register base, size_t displacement) {
    return (X86Operand){.reg = base, .is_memory = true, .displacement = (int32_t)displacement};
}

/* The operands of a vector instruction, in Intel's order. One that it lacks is 0. */
typedef struct {
    uint32_t reg, source;
    X86Operand operand;
    uint32_t byte;
    uint32_t mask; /* AVX-512's mask register. */
    bool zeroes;   /* The lanes outside the mask become 0. */
} X86Operands;

typedef struct {
    Arena *arena;
    JitBytes *bytes;
    bool is_64_bit, is_avx512;
} X86Encoder;

uint32_t x86_traits(X86VectorOp op);
void x86_vector(const X86Encoder *encoder, X86VectorOp op, X86Operands operands);
/* `is_wide` makes the instruction work on pointers rather than on 32 bits. `number` is the second register, or the
 * immediate. */
void x86_scalar(const X86Encoder *encoder, X86ScalarOp op, bool is_wide, uint32_t number, X86Operand operand);
void x86_load_pointer(const X86Encoder *encoder, X86Register reg, uintptr_t pointer);
/* Adds a jump, and returns its end, with which x86_link gives it its target. */
size_t x86_jump(const X86Encoder *encoder, X86Jump jump);
void x86_link(const X86Encoder *encoder, size_t jump_end, size_t target);
void x86_return(const X86Encoder *encoder);
void x86_vzeroupper(const X86Encoder *encoder);
