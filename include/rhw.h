/* What Direct3D has no call for. librhw.so and d3d9.dll export it. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct RhwInfo {
    const char *version;         // Such as "0.1.0".
    const char *instruction_set; // "sse2", "avx2", "avx512" or "neon", after RHW_ISA.
    unsigned threads;            /* How many draw, after RHW_THREADS. */
} RhwInfo;

/* The result lasts as long as the library does. Later versions may add fields at its end. */
#ifndef _WIN32
__attribute__((visibility("default")))
#endif
const RhwInfo *
rhw_get_info(void);

#ifdef __cplusplus
}
#endif
