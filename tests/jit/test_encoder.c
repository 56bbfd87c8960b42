/* The x86 encoder against objdump: each instruction, with low and high registers and each kind of address. */
#include "base/system/cpu.h"
#include "base/text.h"
#include "kernels/jit/x86/encode.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* How objdump spells an instruction in AVX2 and in AVX-512, or null where the JIT does not use it. R, S and O stand for
 * the vector registers `reg`, `source` and `operand`, and r, s and o for their numbers. X is `operand` as a register or
 * memory, and M as memory only. The immediate is always 0x20. */
typedef struct {
    X86VectorOp op;
    const char *avx2, *avx512;
} Spelling;

/* clang-format off */
#define BOTH(op, text) {X86_##op, text, text}
#define PLAIN(op, name) BOTH(op, name " R,S,X")
#define LOGIC(op, name) {X86_##op, name " R,S,X", name "d R,S,X"}
static const Spelling spellings[] = {
    PLAIN(VADDPS, "vaddps"), PLAIN(VSUBPS, "vsubps"), PLAIN(VMULPS, "vmulps"), PLAIN(VDIVPS, "vdivps"),
    PLAIN(VMINPS, "vminps"), PLAIN(VMAXPS, "vmaxps"), PLAIN(VPADDD, "vpaddd"), PLAIN(VPSUBD, "vpsubd"),
    PLAIN(VPMULLD, "vpmulld"), PLAIN(VPMINSD, "vpminsd"), PLAIN(VPMAXSD, "vpmaxsd"), PLAIN(VPMINUD, "vpminud"),
    PLAIN(VPMAXUD, "vpmaxud"), PLAIN(VPSLLVD, "vpsllvd"), PLAIN(VPSRAVD, "vpsravd"), PLAIN(VPSRLVD, "vpsrlvd"),
    PLAIN(VPERMPS, "vpermps"), LOGIC(VPAND, "vpand"), LOGIC(VPOR, "vpor"), LOGIC(VPXOR, "vpxor"), LOGIC(VPANDN, "vpandn"),
    BOTH(VSQRTPS, "vsqrtps R,X"), BOTH(VCVTTPS2DQ, "vcvttps2dq R,X"), BOTH(VCVTDQ2PS, "vcvtdq2ps R,X"),
    BOTH(VMOVUPS, "vmovups R,X"), BOTH(VMOVUPS_TO, "vmovups M,R"), BOTH(VBROADCASTSS, "vbroadcastss R,M"),
    BOTH(VMOVD, "vmovd xmmr,M"), BOTH(VMOVD_TO, "vmovd M,xmmr"), BOTH(VPINSRD, "vpinsrd xmmr,xmms,M,0x20"),
    BOTH(VPSHIFTD, "vpslld S,O,0x20"),
    {X86_VROUNDPS, "vroundps R,X,0x20", "vrndscaleps R,X,0x20"},
    {X86_VCMPPS, "vcmpps R,S,X,0x20", "vcmpps kr,S,X,0x20"},
    {X86_VPCMPEQD, "vpcmpeqd R,S,X", "vpcmpeqd kr,S,X"}, {X86_VPCMPGTD, "vpcmpgtd R,S,X", "vpcmpgtd kr,S,X"},
    {X86_VINSERTF128, "vinsertf128 R,S,xmmo,0x20", "vinsertf32x4 R,S,xmmo,0x20"},
    {X86_VINSERTF128, "vinsertf128 R,S,M,0x20", "vinsertf32x4 R,S,M,0x20"}, BOTH(VBROADCASTSS, "vbroadcastss R,xmmo"),
    BOTH(VMOVUPS_QUAD, "vmovups xmmr,M"),
    BOTH(VSHUFPS, "vshufps R,S,X,0x20"), BOTH(VPSHUFB, "vpshufb R,S,M"), BOTH(VCVTPH2PS, "vcvtph2ps R,M"),
    BOTH(VCVTPS2DQ, "vcvtps2dq R,X"), BOTH(VPMULLW, "vpmullw R,S,O"), BOTH(VPMULHUW, "vpmulhuw R,S,O"),
    BOTH(VPMADDUBSW, "vpmaddubsw R,S,O"),
    {X86_VBLENDVPS, "vblendvps R,S,X,ymm2", NULL}, {X86_VPBROADCASTB, "vpbroadcastb R,M", NULL},
    {X86_VMOVDDUP, "vmovddup xmmr,M", NULL}, {X86_VMOVHPS, "vmovhps xmmr,xmms,M", NULL},
    {X86_VMOVMSKPS, "vmovmskps eax,O", NULL}, {X86_VTESTPS, "vtestps R,X", NULL},
    {X86_VBLENDMPS, NULL, "vblendmps R{k3}{z},S,X"}, {X86_VPMOVM2D, NULL, "vpmovm2d R,ko"},
    {X86_VPMOVD2M, NULL, "vpmovd2m kr,O"}, {X86_KANDW, NULL, "kandw kr,ks,ko"}, {X86_KANDNW, NULL, "kandnw kr,ks,ko"},
    {X86_KORW, NULL, "korw kr,ks,ko"}, {X86_KXORW, NULL, "kxorw kr,ks,ko"}, {X86_KNOTW, NULL, "knotw kr,ko"},
    {X86_KORTESTW, NULL, "kortestw kr,ko"}, {X86_KMOVW, NULL, "kmovw kr,M"}, {X86_KMOVW_TO, NULL, "kmovw M,kr"},
};
/* clang-format on */
_Static_assert(COUNT_OF(spellings) == X86_KMOVW_TO + 3, "each instruction needs a spelling, and two have a second");

static void print_address(Text *text, X86Operand operand, bool is_64_bit) {
    static const char *const names[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    char size = is_64_bit ? 'r' : 'e';
    text_print(text, "%s[%c%s", operand.is_broadcast ? "BCST" : "", size, names[operand.reg]);
    if (operand.adds_ax) text_print(text, "+%cax*1", size);
    text_print(text, "+0x%x]", operand.displacement);
}

/* Encodes one form of an instruction, and adds the line that objdump should give for it. */
static void add_instruction(const X86Encoder *encoder, X86VectorOp op, const char *pattern, uint32_t form,
                            Text *expected) {
    static const int32_t displacements[] = {0, 4, 64, 508, 8128, 8192, 100000};
    const char *list = strchr(pattern, ' ');
    uint32_t count = !encoder->is_64_bit ? 8 : encoder->is_avx512 ? 32 : 16;
    X86Operands operands = {.operand = x86_register(form * 11 % (strstr(list, "ko") ? 8 : count)), .byte = 0x20};
    if (strpbrk(list, "Rr")) operands.reg = form * 5 % (strstr(list, "kr") ? 8 : count);
    if (strpbrk(list, "Ss")) operands.source = (form * 7 + 3) % (strstr(list, "ks") ? 8 : count);
    if (op == X86_VPSHIFTD) operands.reg = 6;
    if (op == X86_VBLENDMPS) operands.mask = 3;
    operands.zeroes = operands.mask;
    if (strchr(list, 'M') || (strchr(list, 'X') && form % 2)) {
        operands.operand = x86_memory(form / 2 % 8, (size_t)displacements[form % COUNT_OF(displacements)]);
        operands.operand.adds_ax = form % 5 == 0;
        operands.operand.is_broadcast = encoder->is_avx512 && form % 3 == 0 && strchr(list, 'X') && op != X86_VMOVUPS;
    }
    x86_vector(encoder, op, operands);

    text_add_bytes(expected, pattern, (size_t)(list - pattern));
    for (const char *at = list + 1; *at; at++) {
        int letter = tolower(*at);
        if (!strchr("RSOXMrso", *at))
            text_add_bytes(expected, at, 1);
        else if (operands.operand.is_memory && (letter == 'x' || letter == 'm'))
            print_address(expected, operands.operand, encoder->is_64_bit);
        else
            text_print(expected, "%s%u",
                       islower(*at)         ? ""
                       : encoder->is_avx512 ? "zmm"
                                            : "ymm",
                       letter == 'r'   ? operands.reg
                       : letter == 's' ? operands.source
                                       : operands.operand.reg);
    }
    text_add(expected, "\n");
}

static void add_scalar_instructions(const X86Encoder *encoder, Text *expected) {
    static const char *const lines[] = {
        "movRsi,[Rbx+0x8]",      "mov[Rbx+0x8],Rsi",    "mov[Rbx+0x8],dh",    "leaRsi,[Rbx+0x8]",  "addRsi,[Rbx+0x8]",
        "orRsi,[Rbx+0x8]",       "xorRsi,[Rbx+0x8]",    "cmpRsi,[Rbx+0x8]",   "test[Rbx+0x8],Rsi", "test[Rbx+0x8],dh",
        "imuleax,[Rbx+0x8],0x6", "prefetcht0[Rbx+0x8]", "cmoveRsi,[Rbx+0x8]", "call[Rbx+0x8]",     "push[Rbx+0x8]",
        "pop[Rbx+0x8]",          "mov[Rbx+0x8],0x6",    "add[Rbx+0x8],0x6",   "and[Rbx+0x8],0x6",  "sub[Rbx+0x8],0x6",
        "test[Rbx+0x8],0x6"};
    _Static_assert(COUNT_OF(lines) == X86_TEST_NUMBER + 1, "each instruction needs a line");
    for (X86ScalarOp op = 0; op < COUNT_OF(lines); op++) {
        x86_scalar(encoder, op, strstr(lines[op], "Rsi"), X86_SI, x86_memory(X86_BX, 8));
        for (const char *at = lines[op]; *at; at++)
            text_print(expected, "%c", *at != 'R' ? *at : encoder->is_64_bit ? 'r' : 'e');
        text_add(expected, "\n");
    }
}

static void check_with_objdump(bool is_64_bit, bool is_avx512) {
    jmp_buf escape;
    Arena arena = {.escape = &escape};
    if (setjmp(escape)) fail();
    JitBytes bytes = {0};
    X86Encoder encoder = {&arena, &bytes, is_64_bit, is_avx512};
    Text expected = {0}, command = {0};
    add_scalar_instructions(&encoder, &expected);
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *pattern = is_avx512 ? spellings[i].avx512 : spellings[i].avx2;
        for (uint32_t form = 0; pattern && form < 64; form++)
            add_instruction(&encoder, spellings[i].op, pattern, form, &expected);
    }

    char path[] = "/tmp/rhw-encoder-XXXXXX", line[200];
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes.items, bytes.count), bytes.count);
    close(file);
    text_print(&command,
               "objdump -D -b binary -m %s -M intel --no-show-raw-insn %s | "
               "sed -En '/:\t/{s/.*:\t//; s/[A-Z]*WORD|BYTE|PTR|\\{evex\\}| //g; p}'",
               is_64_bit ? "i386:x86-64" : "i386", path);
    FILE *listing = popen(text_string(&command), "r");
    const char *next = text_string(&expected);
    for (; fgets(line, sizeof line, listing); next += strlen(line))
        if (strncmp(line, next, strlen(line)) != 0) fail_msg("objdump gives %sfor %.60s", line, next);
    assert_int_equal(pclose(listing), 0);
    assert_string_equal(next, "");

    unlink(path);
    text_free(&expected);
    text_free(&command);
    arena_free(&arena);
}

static void objdump_reads_what_was_meant(void **state) {
    (void)state;
    if (!cpu_supports(ISA_SSE2) && !cpu_supports(ISA_AVX2) && !cpu_supports(ISA_AVX512))
        skip(); /* It knows no x86 then. */
    for (uint32_t mode = 0; mode < 4; mode++) check_with_objdump(mode & 1, mode & 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(objdump_reads_what_was_meant)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
