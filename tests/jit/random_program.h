/* Seeded random compute programs in the renderer's IR, with every operation that the JIT compiles and some that it
 * leaves to the kernels. */
#pragma once
#include "ir/builder.h"
#include "kernels/scratch.h"

enum {
    PROGRAM_LANES = 200, /* One full batch and a ragged one. */
    PROGRAM_VARIABLES = 8,
    /* The group-shared memory starts with words that programs read. Then each variable has a word for each lane, where
     * its last value is stored. */
    PROGRAM_INPUT_WORDS = 256,
    PROGRAM_SHARED_WORDS = PROGRAM_INPUT_WORDS + PROGRAM_VARIABLES * PROGRAM_LANES,
    PROGRAM_CONSTANT_WORDS = 32,
};

/* Odd variables hold floats, and even ones integers. A float's bits never reach an integer, because processors may
 * choose which of two NaNs to pass on. */
static inline bool program_holds_float(uint32_t variable) { return variable % 2; }

void program_seed(uint32_t seed);
/* Returns a word that is interesting both as a float and as an integer. It is never a NaN. */
uint32_t program_random_word(void);
/* Programs read the row ROW_THREAD, constant buffer 0, and SRV 0 as a raw or a structured buffer. */
void program_build(IrProgram *program);
