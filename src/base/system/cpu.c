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

/* Returns how many cores' worth of time the process's job object allows, which is how containers limit it. */
static uint32_t job_core_limit(uint32_t machine_cores) {
    enum { CPU_RATE_CONTROL = 15, IS_ENABLED = 1, IS_HARD_CAP = 4, WHOLE_MACHINE = 10000 };
    struct {
        DWORD flags, rate;
    } control;
    bool is_capped =
        QueryInformationJobObject(NULL, (JOBOBJECTINFOCLASS)CPU_RATE_CONTROL, &control, sizeof control, NULL) &&
        control.flags & IS_ENABLED && control.flags & IS_HARD_CAP;
    return is_capped ? DIVIDE_UP(control.rate * machine_cores, WHOLE_MACHINE) : machine_cores;
}

/* Returns the cores to which the process has been confined, or 0 if it may use all processor groups. Windows' masks
 * cover only one group, and are 0 if the process has threads in several. */
static DWORD_PTR confining_mask(void) {
    DWORD_PTR process, system;
    return GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process != system ? process : 0;
}

uint32_t cpu_core_count(void) {
    uint32_t all = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), limit = job_core_limit(all);
    uint32_t confined = (uint32_t)__builtin_popcountll(confining_mask());
    return MAX(MIN(confined ? confined : all, limit), 1);
}

void cpu_place_thread(uint32_t index) {
    WORD groups = GetActiveProcessorGroupCount();
    GROUP_AFFINITY own;
    if (groups < 2 || confining_mask() || !GetThreadGroupAffinity(GetCurrentThread(), &own)) return;

    for (WORD i = 0; i < groups; i++) {
        WORD group = (WORD)((own.Group + i) % groups);
        uint32_t cores = MIN(GetActiveProcessorCount(group), 8 * sizeof(KAFFINITY));
        if (index < cores) {
            GROUP_AFFINITY other = {.Mask = ~(KAFFINITY)0 >> (8 * sizeof(KAFFINITY) - cores), .Group = group};
            if (i) SetThreadGroupAffinity(GetCurrentThread(), &other, NULL);
            return;
        }
        index -= cores;
    }
}
#else
#include "base/system/cgroup.h"
#include <sched.h>

uint32_t cpu_core_count(void) {
    /* The kernel refuses a set with fewer bits than it has cores, and one cpu_set_t has 1,024. */
    cpu_set_t sets[8];
    uint32_t visible = sched_getaffinity(0, sizeof sets, sets) ? 1 : (uint32_t)CPU_COUNT_S(sizeof sets, sets);
    uint32_t limit = cgroup_core_limit("");
    return MIN(visible, limit);
}

void cpu_place_thread(uint32_t index) { (void)index; }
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
#include <cpuid.h>
#include <xmmintrin.h>

/* Virtual machines can hide any one feature, and not every compiler's __builtin_cpu_supports knows this one. */
static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
}

bool cpu_supports(Isa isa) {
#ifdef RHW_ONLY_ISA
    if (strcmp(cpu_isa_name(isa), RHW_ONLY_ISA) != 0) return false;
#endif
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                __builtin_cpu_supports("popcnt") && has_f16c();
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
