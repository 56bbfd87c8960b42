/* Starts and ends a run of the code generator, reports its errors, and finds resources and free slots. */
#include "bytecode/codegen/common/codegen.h"
#include "base/system/cpu.h"
#include <d3dcompiler.h>
#include <stdio.h>

void codegen_fail(Codegen *codegen, uint32_t location, uint32_t code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(codegen->error->message, sizeof codegen->error->message, format, arguments);
    va_end(arguments);
    codegen->error->location = location;
    codegen->error->code = code;
    longjmp(codegen->escape, 1);
}

void codegen_require(Codegen *codegen, bool had_memory) {
    if (!had_memory) codegen_fail(codegen, 0, 0, "%s", status_out_of_memory().message);
}

uint32_t codegen_cheap_branch(const Codegen *codegen) {
    enum { USUAL = 16, ANY = IR_MAX_INSTRUCTIONS };
    uint32_t flags = codegen->shader->flags;
    if (flags & D3DCOMPILE_AVOID_FLOW_CONTROL) return ANY;
    return flags & D3DCOMPILE_PREFER_FLOW_CONTROL || !codegen->optimizes ? 0 : USUAL;
}

ShaderResource *codegen_resource(Codegen *codegen, uint32_t id) {
    const Shader *shader = codegen->shader;
    uint32_t start = codegen->last_found ? (uint32_t)(codegen->last_found - shader->resources) : 0;
    for (uint32_t i = 0; i < shader->resource_count; i++) {
        ShaderResource *resource = &shader->resources[(start + i) % shader->resource_count];
        if (id - resource->id >= resource->count) continue;
        codegen->last_found = resource;
        return resource;
    }
    codegen_fail(codegen, 0, ERROR_NOT_IN_PROFILE, "the program uses a resource that is not declared");
}

uint32_t codegen_take_slots(bool *taken, uint32_t limit, uint32_t count) {
    for (uint32_t slot = 0, run = 0; slot < limit; slot++) {
        run = taken[slot] ? 0 : run + 1;
        if (run < count) continue;
        memset(&taken[slot + 1 - count], true, count);
        return slot + 1 - count;
    }
    return limit;
}

void codegen_reserve_slots(Codegen *codegen, bool *taken, uint32_t limit, uint32_t first, uint32_t count, char letter,
                           const char *name) {
    if (first >= limit || count > limit - first)
        codegen_fail(codegen, 0, ERROR_TOO_MANY_RESOURCES, "'%s' cannot be bound to %c%u: %s has %u such registers",
                     name, letter, first, codegen->profile->name, limit);
    if (memchr(&taken[first], true, count))
        codegen_fail(codegen, 0, ERROR_REGISTER_TAKEN, "overlapping register semantics: '%s' is not alone in %c%u",
                     name, letter, first);
    memset(&taken[first], true, count);
}

void codegen_check_register_kind(Codegen *codegen, ShaderRegister annotation, char letter, const char *name) {
    if (annotation.is_missing)
        codegen_fail(codegen, 0, ERROR_REGISTER_KIND,
                     "invalid register semantic: '%s' is read from a %c register, so it must be bound to one too", name,
                     letter);
}

static bool run(Codegen *codegen, CodegenTarget *generate, Text *bytecode) {
    if (setjmp(codegen->escape)) return false;
    generate(codegen, bytecode);
    return !bytecode->failed;
}

bool codegen_run(Shader *shader, CodegenTarget *generate, Text *bytecode, ShaderError *error) {
    *error = (ShaderError){.message = "out of memory"};
    Codegen codegen = {.shader = shader,
                       .profile = shader->profile,
                       .optimizes = !(shader->flags & D3DCOMPILE_SKIP_OPTIMIZATION),
                       .error = error,
                       .arena.escape = &codegen.escape};
    uint32_t mode = cpu_enter_float_mode();
    bool succeeded = run(&codegen, generate, bytecode);
    cpu_restore_float_mode(mode);
    arena_free(&codegen.arena);
    return succeeded;
}
