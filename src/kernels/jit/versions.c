/* Gives a program a version of its own for each set of drawn images that it reads. One shader often serves several
 * passes, such as the two directions of a blur, whose lookups each need other code. A version shares all but its tier
 * with the program. */
#include "kernels/jit/jit.h"

enum { MOST_VERSIONS = 8 };

typedef struct ProgramVersion {
    struct ProgramVersion *next;
    uintptr_t sources;
    KernelProgram program;
    ProgramTier tier;
} ProgramVersion;

const KernelProgram *jit_version_for(const KernelProgram *program, uintptr_t sources) {
    ProgramTier *tier = program->tier;
    if (!tier->has_sources) tier->sources = sources;
    tier->has_sources = true;
    if (sources == tier->sources) return program;

    uint32_t count = 0;
    for (const ProgramVersion *version = tier->versions; version; version = version->next, count++)
        if (version->sources == sources) return &version->program;

    ProgramVersion *added = sources && count < MOST_VERSIONS ? memory_zeroed(1, sizeof *added) : NULL;
    if (!added) return program;
    added->next = tier->versions;
    added->sources = sources;
    added->program = *program;
    added->program.tier = &added->tier;
    tier->versions = added;
    return &added->program;
}

void jit_free(ProgramTier *tier) {
    for (ProgramVersion *version = tier->versions, *next; version; version = next) {
        next = version->next;
        jit_free_code(&version->tier);
        memory_free(version);
    }
    jit_free_code(tier);
}
