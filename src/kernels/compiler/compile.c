/* Runs the passes that turn the IR into a KernelProgram. */
#include "kernels/compiler/compiler.h"
#include "kernels/jit/jit.h"

void compiler_fail(KernelCompiler *compiler, const char *reason) {
    compiler->status = status_refused(reason);
    longjmp(*compiler->scratch.escape, 1);
}

/* Runs the compiler's passes. Returns false if one calls compiler_fail or runs out of memory, which both longjmp here.
 */
static bool compile(KernelCompiler *compiler, const KernelVariant *const *variant_lists) {
    jmp_buf escape;
    compiler->scratch.escape = compiler->program->arena.escape = &escape;
    if (setjmp(escape)) return false;

    compiler_find_uniforms(compiler);
    compiler_find_batch_uniforms(compiler);
    compiler_fuse_arithmetic(compiler);
    compiler_merge_loop_stores(compiler);
    compiler_number_lods(compiler);

    compiler->cells = ARENA_NEW(&compiler->scratch, ValueCell, 4 * compiler->source->code.count);
    compiler_lay_out_uniforms(compiler);
    compiler_schedule(compiler, variant_lists);
    compiler->program->tier = ARENA_NEW(&compiler->program->arena, ProgramTier, 1);
    return true;
}

Status program_compile(KernelProgram *program, const IrProgram *source, const KernelVariant *const *variant_lists) {
    IrProgram split;
    KernelCompiler compiler = {.program = program, .source = &split, .status = status_out_of_memory()};
    *program = (KernelProgram){0};

    Status status = compiler_split(&split, source);
    if (status_failed(status)) return status;

    bool compiled = compile(&compiler, variant_lists);
    program->arena.escape = NULL;
    arena_free(&compiler.scratch);
    ir_free(&split);
    if (!compiled) program_free(program);
    return compiled ? status_ok() : compiler.status;
}

void program_free(KernelProgram *program) {
    if (program->tier) jit_free(program->tier);
    arena_free(&program->arena);
    *program = (KernelProgram){0};
}
