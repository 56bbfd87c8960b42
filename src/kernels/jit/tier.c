/* Decides when a program is compiled, and owns its machine code. The worker that finds a program hot compiles it, while
 * the others go on with the kernels. */
#include "base/log.h"
#include "base/settings.h"
#include "base/system/executable.h"
#include "kernels/jit/jit.h"
#include "kernels/jit/translator.h"

enum {
    /* A program is hot once it has run this many steps for each that it has, and FIXED_HEAT more. Compiling it then
     * takes less time than it has already used. */
    HEAT_PER_STEP = 1000,
    FIXED_HEAT = 20000,
    MOST_STEPS = 1 << 14, /* Longer code would not fit the processor's caches. */
    /* The address space for all machine code. A program that finds none left tries again when it is hot once more. */
    CODE_BUDGET = (sizeof(void *) == 8 ? 256 : 64) << 20,
};

typedef struct MachineCode {
    void *bytes;
    size_t size;
    KernelStep *steps; /* The constants follow them, in the same block. */
} MachineCode;

static atomic_size_t bytes_in_use;
static atomic_bool is_refused; /* The system allows no executable memory. */

typedef struct {
    Arena arena, region_arena;
    JitBytes bytes;
    JitWords constants;
    size_t *entries; /* For each step that begins a region, where its code starts, plus 1. */
} Compilation;

/* Returns false if memory runs out, or a region is too much for the JIT. A region cannot be left to the kernels,
 * because it may begin or end in the middle of a fused run. */
static bool compile_regions(Compilation *compilation, const KernelProgram *program, const JitTarget *target) {
    jmp_buf escape;
    compilation->arena.escape = compilation->region_arena.escape = &escape;
    if (setjmp(escape)) return false;

    Translator *translator = ARENA_NEW(&compilation->arena, Translator, 1);
    jit_start_translator(translator, program, &compilation->arena);
    compilation->entries = ARENA_NEW(&compilation->arena, size_t, program->step_count);
    uint32_t depth = 0;
    for (Region region = {0}; jit_next_region(program, &region, &depth);) {
        JitCode code;
        arena_reset(&compilation->region_arena);
        jit_begin(&code, target, &compilation->region_arena, &compilation->arena, &compilation->constants);
        jit_translate(translator, region, &code);
        if (!jit_allocate(&code)) return false;

        while (compilation->bytes.count % CACHE_LINE) ARENA_PUSH(&compilation->arena, compilation->bytes, 0);
        compilation->entries[region.first] = compilation->bytes.count + 1;
        target->emit(&code, &compilation->arena, &compilation->bytes);
    }
    return compilation->bytes.count;
}

static void free_code(MachineCode *code) {
    if (code->bytes) executable_free(code->bytes, code->size);
    atomic_fetch_sub(&bytes_in_use, executable_footprint(code->size));
    memory_free_aligned(code->steps);
    memory_free(code);
}

/* Makes the code executable, and the steps that call it. Returns null if there is no room. */
static MachineCode *install(const Compilation *compilation, const KernelProgram *program) {
    MachineCode *code = memory_zeroed(1, sizeof *code);
    if (!code) return NULL;
    size_t steps_size = program->step_count * sizeof(KernelStep), constants_at = ALIGN_UP(steps_size, CACHE_LINE);
    size_t constants_size = compilation->constants.count * sizeof(uint32_t);
    code->size = compilation->bytes.count;
    code->steps = memory_allocate_aligned(constants_at + constants_size);

    size_t footprint = executable_footprint(code->size), others = atomic_fetch_add(&bytes_in_use, footprint);
    if (code->steps && others + footprint <= CODE_BUDGET) {
        code->bytes = executable_copy(compilation->bytes.items, code->size);
        if (!code->bytes && !others && !atomic_exchange(&is_refused, true))
            log_info("the system gives no executable memory, so shaders run without machine code");
    }
    if (!code->bytes) {
        free_code(code);
        return NULL;
    }

    memcpy(code->steps, program->steps, steps_size);
    const uint32_t *constants =
        memcpy((uint8_t *)code->steps + constants_at, compilation->constants.items, constants_size);
    for (uint32_t i = 0; i < program->step_count; i++) {
        if (!compilation->entries[i]) continue;
        code->steps[i].run = (Kernel *)((uint8_t *)code->bytes + compilation->entries[i] - 1);
        code->steps[i].constants = constants;
    }
    return code;
}

static void compile(const KernelProgram *program, const JitTarget *target) {
    ProgramTier *tier = program->tier;
    Compilation compilation = {0};
    bool has_code = compile_regions(&compilation, program, target);
    tier->code = has_code ? install(&compilation, program) : NULL;
    arena_free(&compilation.arena);
    arena_free(&compilation.region_arena);

    if (tier->code || !has_code) {
        atomic_store_explicit(&tier->steps, tier->code ? tier->code->steps : program->steps, memory_order_release);
    } else {
        atomic_store(&tier->heat, 0);
        atomic_store(&tier->is_claimed, false);
    }
}

KERNEL_ABI void jit_note_work(const KernelProgram *program, uint32_t steps) {
    ProgramTier *tier = program->tier;
    JitSetting setting = settings()->jit;
    const JitTarget *target = jit_x86_target();
    if (setting == JIT_NEVER || !target || program->step_count > MOST_STEPS || atomic_load(&is_refused)) {
        if (!atomic_exchange(&tier->is_claimed, true)) atomic_store(&tier->steps, program->steps);
        return;
    }

    /* Workers may lose each other's counts, which costs less than a locked addition would. */
    uint32_t heat = atomic_load_explicit(&tier->heat, memory_order_relaxed) + steps;
    atomic_store_explicit(&tier->heat, heat, memory_order_relaxed);
    bool is_hot = setting == JIT_AT_FIRST_USE || heat >= FIXED_HEAT + HEAT_PER_STEP * program->step_count;
    if (is_hot && !atomic_exchange(&tier->is_claimed, true)) compile(program, target);
}

void jit_free(ProgramTier *tier) {
    if (tier->code) free_code(tier->code);
}

size_t jit_bytes_in_use(void) { return atomic_load(&bytes_in_use); }
