/* What the processor offers, and its floating-point mode. */
#pragma once
#include "base/macros.h"

/* Instruction sets. Of those that a processor supports, the last in this list is the fastest. */
typedef enum { ISA_SSE2, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } Isa;

const char *cpu_isa_name(Isa isa);
bool cpu_supports(Isa isa);
/* Returns the number of cores that this process may use. */
uint32_t cpu_core_count(void);
/* Moves the calling thread to another of Windows' processor groups, if the `index` threads before it fill its own.
 * Before Windows 11, a process's threads all stay in one group unless they ask. */
void cpu_place_thread(uint32_t index);

/* Sets this thread to round to nearest, flush denormals to zero and mask floating-point exceptions. Returns the
 * previous mode, for cpu_restore_float_mode. */
uint32_t cpu_enter_float_mode(void);
/* As cpu_enter_float_mode, but keeps denormals, which Direct3D requires for doubles. */
uint32_t cpu_enter_double_mode(void);
void cpu_restore_float_mode(uint32_t mode);

/* Call this in each turn of a spin-wait. It lets the core's other hardware thread run. */
void cpu_relax(void);
