/* Double precision, which few shaders use, a lane at a time. */
#include "ir/doubles.h"
#include "base/cpu.h"
#include "kernels/simd/kernel.h"

STAGE(double_operation) {
    Results results = results_of(stage, machine);
    uint32_t mode = cpu_enter_double_mode();
    FOR_EACH_BIT (vector, machine->vectors) {
        VUint halves[4] = {0};
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t words[IR_DOUBLE_ARGUMENTS];
            for (uint32_t i = 0; i < IR_DOUBLE_ARGUMENTS; i++)
                words[i] = words_at(machine, stage->wide->operands[i])[vector][lane];
            uint64_t bits = ir_evaluate_double(stage->imm[0], words);
            halves[0][lane] = (uint32_t)bits;
            halves[1][lane] = (uint32_t)(bits >> 32);
        }
        SET_RESULTS(results, vector, half, halves[half]);
    }
    cpu_restore_float_mode(mode);
    return stage + 1;
}

const StageForm PER_ISA(double_forms)[] = {FORM(IR_DOUBLE, double_operation), {0}};
