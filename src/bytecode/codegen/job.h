/* One run of the code generator. Its memory is an arena, and any failure jumps straight back to shader_generate. */
#pragma once
#include "bytecode/shader.h"

#define JOB_CREATOR "rhw HLSL Shader Compiler " RHW_VERSION

/* fxc's numbers for the errors. */
enum {
    ERROR_LOOP = 3511,
    ERROR_REGISTER_TAKEN = 4500,
    ERROR_SEMANTIC = 4502,
    ERROR_TOO_MANY_TEMPORARIES = 4505,
    ERROR_TOO_MANY_INPUTS = 4506,
    ERROR_TOO_MANY_CONSTANTS = 4507,
    ERROR_TOO_MANY_RESOURCES = 4510,
    ERROR_NOT_IN_PROFILE = 4532,
    ERROR_DEPENDENT_READS = 5426,
    ERROR_TOO_MANY_INSTRUCTIONS = 5608,
};

typedef struct {
    Shader *shader;
    const Profile *profile;
    bool optimizes;
    ShaderError *error;
    Arena arena;
    jmp_buf escape;
    const ShaderResource *last_found;
} Job;

#define JOB_NEW(job, Type, count) ARENA_NEW(&(job)->arena, Type, (count) + 1)
/* Adds to an ARRAY_OF that lives in the arena. */
#define JOB_PUSH(job, array, ...) \
    (job_make_room(job, (void *)&(array).items, (array).count, &(array).capacity, sizeof *(array).items), \
     (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)
void job_grow(Job *job, void *items_address, size_t *capacity, size_t item_size);
static inline void job_make_room(Job *job, void *items_address, size_t count, size_t *capacity, size_t item_size) {
    if (UNLIKELY(count == *capacity)) job_grow(job, items_address, capacity, item_size);
}

_Noreturn void job_fail(Job *job, uint32_t location, uint32_t code, const char *format, ...) PRINTF_LIKE(4, 5);
/* For what gives false when memory runs out. */
void job_require(Job *job, bool had_memory);

/* The most scalar operations in a branch that is flattened for speed, as the flags would have it. */
uint32_t job_cheap_branch(const Job *job);

ShaderResource *job_resource(Job *job, uint32_t id);
static inline ShaderVariable *job_variable(Job *job, uint32_t id, uint32_t word) {
    return shader_variable_at(job_resource(job, id), word);
}
/* Takes the lowest run of `count` free slots, and gives the first, or `limit` if there is none. */
uint32_t job_take_slots(bool *taken, uint32_t limit, uint32_t count);
/* Takes the slots that `register` names. */
void job_reserve_slots(Job *job, bool *taken, uint32_t limit, uint32_t first, uint32_t count, char letter,
                       const char *name);

/* The last leaves out the constant table. */
typedef void Generator(Job *job, Text *bytecode);
Generator generate_dxbc, generate_sm1, generate_bare_sm1;
bool job_run(Shader *shader, Generator *generate, Text *bytecode, ShaderError *error);
