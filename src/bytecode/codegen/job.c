/* The way into the code generator, and what both of its targets ask of a shader. */
#include "bytecode/codegen/job.h"
#include "base/cpu.h"
#include <d3dcompiler.h>
#include <stdio.h>

void job_grow(Job *job, void *items_address, size_t *capacity, size_t item_size) {
    size_t grown = MAX(*capacity * 2, 32);
    void *old, *items = arena_allocate_raw(&job->arena, grown * item_size, sizeof(void *));
    memcpy((void *)&old, items_address, sizeof old);
    if (old) memcpy(items, old, *capacity * item_size);
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = grown;
}

void job_fail(Job *job, uint32_t location, uint32_t code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->error->message, sizeof job->error->message, format, arguments);
    va_end(arguments);
    job->error->location = location;
    job->error->code = code;
    longjmp(job->escape, 1);
}

void job_require(Job *job, bool had_memory) {
    if (!had_memory) job_fail(job, 0, 0, "%s", status_out_of_memory().message);
}

uint32_t job_cheap_branch(const Job *job) {
    enum { USUAL = 16, ANY = IR_MAX_INSTRUCTIONS };
    uint32_t flags = job->shader->flags;
    return flags & D3DCOMPILE_AVOID_FLOW_CONTROL                       ? ANY
           : flags & D3DCOMPILE_PREFER_FLOW_CONTROL || !job->optimizes ? 0
                                                                       : USUAL;
}

ShaderResource *job_resource(Job *job, uint32_t id) {
    const Shader *shader = job->shader;
    uint32_t start = job->last_found ? (uint32_t)(job->last_found - shader->resources) : 0;
    for (uint32_t i = 0; i < shader->resource_count; i++) {
        ShaderResource *resource = &shader->resources[(start + i) % shader->resource_count];
        if (id - resource->id >= resource->count) continue;
        job->last_found = resource;
        return resource;
    }
    job_fail(job, 0, ERROR_NOT_IN_PROFILE, "the program uses a resource that is not declared");
}

ShaderVariable *shader_variable_at(const ShaderResource *buffer, uint32_t word) {
    for (uint32_t low = 0, high = buffer->variable_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        ShaderVariable *variable = &buffer->variables[middle];
        if (word < variable->offset / 4)
            high = middle;
        else if (word >= (variable->offset + variable->size) / 4)
            low = middle + 1;
        else
            return variable;
    }
    return NULL;
}

uint32_t job_take_slots(bool *taken, uint32_t limit, uint32_t count) {
    for (uint32_t slot = 0, run = 0; slot < limit; slot++) {
        run = taken[slot] ? 0 : run + 1;
        if (run < count) continue;
        memset(&taken[slot + 1 - count], true, count);
        return slot + 1 - count;
    }
    return limit;
}

void job_reserve_slots(Job *job, bool *taken, uint32_t limit, uint32_t first, uint32_t count, char letter,
                       const char *name) {
    if (first >= limit || count > limit - first)
        job_fail(job, 0, ERROR_TOO_MANY_RESOURCES, "'%s' cannot be bound to %c%u: %s has %u such registers", name,
                 letter, first, job->profile->name, limit);
    if (memchr(&taken[first], true, count))
        job_fail(job, 0, ERROR_REGISTER_TAKEN, "overlapping register semantics: '%s' is not alone in %c%u", name,
                 letter, first);
    memset(&taken[first], true, count);
}

static bool run(Job *job, Generator *generate, Text *bytecode) {
    if (setjmp(job->escape)) return false;
    generate(job, bytecode);
    return !bytecode->failed;
}

bool job_run(Shader *shader, Generator *generate, Text *bytecode, ShaderError *error) {
    *error = (ShaderError){.message = "out of memory"};
    Job job = {.shader = shader,
               .profile = shader->profile,
               .optimizes = !(shader->flags & D3DCOMPILE_SKIP_OPTIMIZATION),
               .error = error,
               .arena.escape = &job.escape};
    uint32_t mode = cpu_enter_float_mode();
    bool succeeded = run(&job, generate, bytecode);
    cpu_restore_float_mode(mode);
    arena_free(&job.arena);
    return succeeded;
}

bool shader_generate(Shader *shader, Text *bytecode, ShaderError *error) {
    return job_run(shader, shader->profile->major >= 4 ? generate_dxbc : generate_sm1, bytecode, error);
}
