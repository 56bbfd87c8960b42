/* Picks the table of kernels for the instruction set in use. */
#include "base/settings.h"
#include "kernels/executor.h"

#ifdef __aarch64__
extern const KernelTable kernels_neon;

const KernelTable *kernels_choose(void) { return &kernels_neon; }
#elif defined(RHW_ONLY_KERNELS)
extern const KernelTable RHW_ONLY_KERNELS;

const KernelTable *kernels_choose(void) { return &RHW_ONLY_KERNELS; }
#else
extern const KernelTable kernels_sse2, kernels_avx2, kernels_avx512;

const KernelTable *kernels_choose(void) {
    static const KernelTable *const by_isa[] = {
        [ISA_SSE2] = &kernels_sse2, [ISA_AVX2] = &kernels_avx2, [ISA_AVX512] = &kernels_avx512};
    return by_isa[settings()->isa];
}
#endif
