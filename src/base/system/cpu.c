/* Asks the system for its cores and the processor for its instruction sets, and sets the floating-point mode. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: the C library's name for what declares sched_getaffinity. */
#endif
#include "base/system/cpu.h"

const char *cpu_isa_name(Isa isa) {
    static const char *const names[ISA_COUNT] = {"sse2", "avx2", "avx512", "neon"};
    return names[isa];
}

#ifdef _WIN32
#include <windows.h>

uint32_t cpu_core_count(void) {
    DWORD_PTR process, system;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &process, &system) || !process) return 1;
    return (uint32_t)__builtin_popcountll(process);
}
#else
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns how many cores' worth of time the cgroup allows, or UINT32_MAX for no limit. A container may see every core
 * of its host and be given the time of only a few. */
static uint32_t cores_in_quota(void) {
    char line[64] = "", *rest;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return UINT32_MAX;
    bool has_line = fgets(line, sizeof line, file);
    fclose(file);
    unsigned long quota = strtoul(line, &rest, 10), period = strtoul(rest, NULL, 10);
    return has_line && quota && period ? (uint32_t)DIVIDE_UP(quota, period) : UINT32_MAX;
}

uint32_t cpu_core_count(void) {
    cpu_set_t set;
    uint32_t visible = sched_getaffinity(0, sizeof set, &set) ? 1 : (uint32_t)CPU_COUNT(&set), quota = cores_in_quota();
    return MIN(visible, quota);
}
#endif

#ifdef __aarch64__
bool cpu_supports(Isa isa) { return isa == ISA_NEON; }

void cpu_restore_float_mode(uint32_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory"); }

uint32_t cpu_enter_float_mode(void) {
    enum { FLUSH_TO_ZERO = 1 << 24 };
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    if (mode != FLUSH_TO_ZERO) cpu_restore_float_mode(FLUSH_TO_ZERO);
    return (uint32_t)mode;
}

uint32_t cpu_enter_double_mode(void) {
    uint32_t mode = cpu_enter_float_mode();
    cpu_restore_float_mode(0);
    return mode;
}

void cpu_relax(void) { __asm__ volatile("yield"); }
#else
#include <xmmintrin.h>

bool cpu_supports(Isa isa) {
#ifdef RHW_ONLY_ISA
    if (strcmp(cpu_isa_name(isa), RHW_ONLY_ISA) != 0) return false;
#endif
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return isa == ISA_SSE2 || (isa == ISA_AVX2 && avx2) || (isa == ISA_AVX512 && avx512);
}

uint32_t cpu_enter_float_mode(void) {
    enum { DENORMALS_ARE_ZERO = 0x40 };
    uint32_t mode = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO);
    return mode;
}

uint32_t cpu_enter_double_mode(void) {
    uint32_t mode = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return mode;
}

void cpu_restore_float_mode(uint32_t mode) { _mm_setcsr(mode); }
void cpu_relax(void) { _mm_pause(); }
#endif
