#include "base/settings.h"
#include "kernels/machine.h"

#ifdef __aarch64__
extern const Kernels kernels_neon;

const Kernels *kernels_choose(void) { return &kernels_neon; }
#else
extern const Kernels kernels_sse2, kernels_avx2, kernels_avx512;

const Kernels *kernels_choose(void) {
    static const Kernels *const by_isa[] = {
        [ISA_SSE2] = &kernels_sse2, [ISA_AVX2] = &kernels_avx2, [ISA_AVX512] = &kernels_avx512};
    return by_isa[settings()->isa];
}
#endif
