/* Translates the steps of simd/shader/data.c that decode channels, convert sRGB or take derivatives. */
#include "kernels/jit/translator.h"
#include "kernels/texel_formulas.h"

/* Subtracts one lane of each quad from another. `from` and `to` have two bits for each lane, which name those two. */
static Word difference(JitCode *code, Word word, uint32_t from, uint32_t to) {
    const JitValue quads = jit_vector(code, word);
    Word first = JIT_MAKE(code, JIT_VECTOR, SHUFFLE, .arguments = {quads, quads}, .number = from);
    return w_sub(JIT_MAKE(code, JIT_VECTOR, SHUFFLE, .arguments = {quads, quads}, .number = to), first);
}

static Word convert(JitCode *code, const KernelStep *step, Word word) {
    const IrRendererImmediates *imm = &step->imm.renderer;
    switch (step->op) {
    case IR_DDX: return step->imm.ir.is_fine ? difference(code, word, 0xa0, 0xf5) : difference(code, word, 0, 0x55);
    case IR_DDY: return step->imm.ir.is_fine ? difference(code, word, 0x44, 0xee) : difference(code, word, 0, 0xaa);
    case IR_FROM_SRGB: return texel_from_srgb(word);
    case IR_TO_SRGB: return texel_to_srgb(word);
    default: return texel_unpack(word, imm->channel.type, imm->channel.shift, imm->channel.bits);
    }
}

void jit_translate_data(Translator *translator, const KernelStep *step) {
    const uint32_t offset = (step->op == IR_UNPACK_BYTES ? step->wide->operands : step->operands)[OPERAND_A];
    const Word word = jit_read_register(translator, offset);
    if (step->op != IR_UNPACK_BYTES) {
        jit_write_result(translator, step, 0, jit_snapshot(convert(translator->code, step, word)));
        return;
    }
    for (uint32_t i = 0; i < 4; i++)
        if (step->wide->results[i]) jit_write_result(translator, step, i, texel_unpack(word, CHANNEL_UNORM, 8 * i, 8));
}
