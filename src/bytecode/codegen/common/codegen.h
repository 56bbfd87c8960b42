/* One run of the code generator, and the services that both of its targets use.
 *
 * All of a run's memory comes from one arena. An error, or lack of memory, jumps with longjmp straight back to
 * codegen_run, so the passes have no error paths. They must therefore hold no other memory across a call that can
 * fail. docs/internals/code-generator.md describes the passes. */
#pragma once
#include "bytecode/shader.h"

#define CODEGEN_CREATOR "rhw HLSL Shader Compiler " RHW_VERSION

typedef struct {
    Shader *shader;
    const Profile *profile;
    bool optimizes; /* False under /Od. */
    ShaderError *error;
    Arena arena;
    jmp_buf escape;
    const ShaderResource *last_found; /* Where codegen_resource starts its next search. */
} Codegen;

/* Allocates a zeroed array with one spare element, so that a list can end in zeros. A count of 0 gives a single
 * object. */
#define CODEGEN_NEW(codegen, Type, count) ARENA_NEW(&(codegen)->arena, Type, (count) + 1)

_Noreturn void codegen_fail(Codegen *codegen, uint32_t location, uint32_t code, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Fails with "out of memory" unless `had_memory`, which is the result of a function that allocates outside the arena.
 */
void codegen_require(Codegen *codegen, bool had_memory);

/* The most scalar operations that a branch may hold and still be flattened for speed, by the compiler's flags. */
uint32_t codegen_cheap_branch(const Codegen *codegen);

/* Returns the resource that owns an id, and fails if there is none. */
ShaderResource *codegen_resource(Codegen *codegen, uint32_t id);
/* The variable that holds a word of a constant buffer, or null if the word is padding. */
static inline ShaderVariable *codegen_variable(Codegen *codegen, uint32_t id, uint32_t word) {
    return shader_variable_at(codegen_resource(codegen, id), word);
}
/* Takes the lowest run of `count` free slots, and gives the first, or `limit` if there is none. */
uint32_t codegen_take_slots(bool *taken, uint32_t limit, uint32_t count);
/* Takes the slots that a `register` annotation names, or fails if they are out of range or taken. `letter` and
 * `name` are for the message. */
void codegen_reserve_slots(Codegen *codegen, bool *taken, uint32_t limit, uint32_t first, uint32_t count, char letter,
                           const char *name);
/* Fails if a variable that needs a register of this kind has annotations for other kinds only. */
void codegen_check_register_kind(Codegen *codegen, ShaderRegister annotation, char letter, const char *name);

/* A generator appends a shader's bytecode to `bytecode`. */
typedef void CodegenTarget(Codegen *codegen, Text *bytecode);
/* Runs a generator. If that fails, this gives false and `error` says why. */
bool codegen_run(Shader *shader, CodegenTarget *generate, Text *bytecode, ShaderError *error);
