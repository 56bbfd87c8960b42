/* A shader that steps through a texture, as parallax mapping does, gives all its lookups the same gradients. This pass
 * lets them share the work of choosing mip levels. */
#include "kernels/compiler/compiler.h"

static IrValue argument_of(const IrInstruction *instruction, uint32_t which) {
    return which < instruction->argument_count ? instruction->arguments[which] : 0;
}

static bool decides_lod(uint32_t which) {
    return which == IR_SAMPLE_LOD || (which >= IR_SAMPLE_DDX && which < IR_SAMPLE_OFFSET);
}

void compiler_number_lods(KernelCompiler *compiler) {
    const IrProgram *source = compiler->source;
    compiler->lod_numbers = ARENA_NEW(&compiler->scratch, IrValue, source->code.count);
    bool *is_in_loop = ARENA_NEW(&compiler->scratch, bool, source->code.count);
    for (IrValue value = 1, loops = 0, latest = 0; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value), *earlier = ir_at(source, latest);
        loops += (IrValue)((instruction->op == IR_LOOP) - (instruction->op == IR_END_LOOP));
        is_in_loop[value] = loops && instruction->op != IR_CONSTANT;
        if (instruction->op != IR_SAMPLE || instruction->imm.sample.mode != IR_SAMPLE_GRADIENT ||
            instruction->imm.sample.dimension != IR_TEXTURE_2D)
            continue;

        /* What is computed outside all loops has one value throughout a batch. */
        bool is_fixed = true, is_same = latest && !memcmp(&instruction->imm, &earlier->imm, sizeof earlier->imm);
        for (uint32_t i = 0; i < IR_SAMPLE_ARGUMENTS; i++) {
            is_fixed &= !decides_lod(i) || !is_in_loop[argument_of(instruction, i)];
            is_same &= !decides_lod(i) || argument_of(instruction, i) == argument_of(earlier, i);
        }
        if (!is_fixed) continue;
        if (!is_same) latest = value;
        compiler->lod_numbers[value] = latest;
    }
}
