/* What the processor offers, and its floating-point mode. */
#pragma once
#include "base/macros.h"

/* Of those that one processor supports, the last is the fastest. */
typedef enum { ISA_SSE2, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } Isa;

const char *cpu_isa_name(Isa isa);
bool cpu_supports(Isa isa);
/* The cores that this process may use. */
uint32_t cpu_core_count(void);

/* Rounds to nearest, flushes denormals and masks exceptions. Returns the caller's mode, to be restored. */
uint32_t cpu_enter_float_mode(void);
/* The same, but denormals are kept. */
uint32_t cpu_enter_double_mode(void);
void cpu_restore_float_mode(uint32_t mode);

/* For the body of a short wait. */
void cpu_relax(void);
