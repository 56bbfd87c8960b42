/* The kernel of all double-precision operations. Few shaders use them, so it works on one lane at a time. */
#include "ir/doubles.h"
#include "base/system/cpu.h"
#include "kernels/simd/kernel.h"

KERNEL(double_operation) {
    TupleResults results = results_of(step, executor);
    uint32_t mode = cpu_enter_double_mode();
    FOR_EACH_BIT (vector, executor->vectors) {
        VUint halves[4] = {0};
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t words[IR_DOUBLE_ARGUMENTS];
            for (uint32_t i = 0; i < IR_DOUBLE_ARGUMENTS; i++)
                words[i] = words_at(executor, step->wide->operands[i])[vector][lane];
            uint64_t bits = ir_evaluate_double(step->imm.ir.double_op, words);
            halves[0][lane] = (uint32_t)bits;
            halves[1][lane] = (uint32_t)(bits >> 32);
        }
        SET_RESULTS(results, vector, half, halves[half]);
    }

    cpu_restore_float_mode(mode);
    return step + 1;
}

const KernelVariant PER_ISA(double_variants)[] = {VARIANT(IR_DOUBLE, double_operation), {0}};
