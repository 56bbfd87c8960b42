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
    OBSERVED_BATCHES = 32, /* How many batches of a hot program are watched before its lookups are planned. */
    MOST_STEPS = 1 << 14,  /* Longer code would not fit the processor's caches. */
    /* The address space for all machine code. A program that finds none left tries again when it is hot once more. */
    CODE_BUDGET = (sizeof(void *) == 8 ? 256 : 64) << 20,
};

typedef struct MachineCode {
    struct MachineCode *earlier;
    void *bytes;
    size_t size;
    KernelStep *steps; /* The check of the units, and then the program's. The constants follow in the same block. */
} MachineCode;

static atomic_size_t bytes_in_use;
static atomic_bool is_refused; /* The system allows no executable memory. */

typedef struct {
    Arena arena, region_arena;
    JitBytes bytes;
    JitWords constants;
    size_t first_key;               /* The constants end with the words for speculation_check_units. */
    const LookupPlan *const *plans; /* For each step, or null. */
    size_t *entries;                /* For each step that begins a region, where its code starts, plus 1. */
} Compilation;

/* Returns false if memory runs out, or a region is too much for the JIT. A region cannot be left to the kernels,
 * because it may begin or end in the middle of a fused run. */
static bool compile_regions(Compilation *compilation, const KernelProgram *program, const JitTarget *target) {
    jmp_buf escape;
    compilation->arena.escape = compilation->region_arena.escape = &escape;
    if (setjmp(escape)) return false;

    Translator *translator = ARENA_NEW(&compilation->arena, Translator, 1);
    jit_start_translator(translator, program, compilation->plans, target, &compilation->arena);
    compilation->entries = ARENA_NEW(&compilation->arena, size_t, program->step_count);
    uint32_t depth = 0;
    for (Region region = {0}; jit_next_region(translator, &region, &depth);) {
        JitCode code;
        arena_reset(&compilation->region_arena);
        jit_begin(&code, target, &compilation->region_arena, &compilation->arena, &compilation->constants);
        jit_translate(translator, region, &code);
        jit_simplify(&code);
        if (!jit_allocate(&code)) return false;

        while (compilation->bytes.count % CACHE_LINE) ARENA_PUSH(&compilation->arena, compilation->bytes, 0);
        compilation->entries[region.first] = compilation->bytes.count + 1;
        target->emit(&code, &compilation->arena, &compilation->bytes);
    }
    compilation->first_key = compilation->constants.count;
    if (compilation->plans)
        speculation_list_keys(translator->speculation, &compilation->arena, &compilation->constants);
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
    size_t steps_size = program->step_count * sizeof(KernelStep),
           constants_at = ALIGN_UP(sizeof(KernelStep) + steps_size, CACHE_LINE);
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

    KernelStep *steps = memcpy(code->steps + 1, program->steps, steps_size);
    if (compilation->plans) speculation_mark_unwatched(atomic_load(&program->tier->speculation), steps);
    const uint32_t *constants =
        memcpy((uint8_t *)code->steps + constants_at, compilation->constants.items, constants_size);
    code->steps[0] = (KernelStep){speculation_check_units,
                                  .imm.count = (uint32_t)(compilation->constants.count - compilation->first_key),
                                  .constants = constants + compilation->first_key};
    for (uint32_t i = 0; i < program->step_count; i++) {
        if (!compilation->entries[i]) continue;
        steps[i].run = (Kernel *)((uint8_t *)code->bytes + compilation->entries[i] - 1);
        steps[i].constants = constants;
    }
    return code;
}

/* Returns whether the program has any regions. Sets `code` if there was room for them too. */
static bool make_code(const KernelProgram *program, const JitTarget *target, const LookupPlan *const *plans,
                      MachineCode **code) {
    Compilation compilation = {.plans = plans};
    bool has_regions = compile_regions(&compilation, program, target);
    *code = has_regions ? install(&compilation, program) : NULL;
    arena_free(&compilation.arena);
    arena_free(&compilation.region_arena);
    return has_regions;
}

static void compile(const KernelProgram *program, const JitTarget *target) {
    ProgramTier *tier = program->tier;
    Speculation *speculation = atomic_load(&tier->speculation);
    MachineCode *code;
    bool has_regions = make_code(program, target, speculation ? speculation_plan(speculation, false) : NULL, &code);
    if (!has_regions && speculation)
        has_regions = make_code(program, target, speculation_plan(speculation, true), &code);

    if (has_regions && !code) {
        atomic_store(&tier->heat, 0);
        atomic_store(&tier->is_claimed, false);
        return;
    }
    if (code) {
        code->earlier = tier->code;
        tier->code = code;
    }
    if (speculation) speculation_begin_round(speculation);
    atomic_store_explicit(&tier->steps, code ? code->steps + !code->steps->imm.count : program->steps,
                          memory_order_release);
}

KERNEL_ABI void jit_note_work(const KernelProgram *program, uint32_t steps) {
    if (atomic_load_explicit(&program->tier->steps, memory_order_relaxed)) return;

    /* Workers may lose each other's counts, which costs less than a locked addition would. */
    uint32_t heat = atomic_load_explicit(&program->tier->heat, memory_order_relaxed);
    atomic_store_explicit(&program->tier->heat, MIN(heat, INT32_MAX) + steps, memory_order_relaxed);
}

KERNEL_ABI const KernelStep *jit_start_batch(const KernelProgram *program) {
    ProgramTier *tier = program->tier;
    JitSetting setting = settings()->jit;
    const JitTarget *target = jit_x86_target();
    if (setting == JIT_NEVER || !target || program->step_count > MOST_STEPS || atomic_load(&is_refused)) {
        if (!atomic_exchange(&tier->is_claimed, true)) atomic_store(&tier->steps, program->steps);
        return program->steps;
    }

    jit_note_work(program, program->step_count);
    uint32_t heat = atomic_load_explicit(&tier->heat, memory_order_relaxed);
    if (setting != JIT_AT_FIRST_USE && heat < FIXED_HEAT + HEAT_PER_STEP * program->step_count) return program->steps;

    Speculation *speculation = atomic_load(&tier->speculation);
    const KernelStep *steps =
        speculation ? speculation_observe(speculation, setting == JIT_AT_FIRST_USE ? 1 : OBSERVED_BATCHES) : NULL;
    if (steps) return steps;
    if (atomic_exchange(&tier->is_claimed, true)) return program->steps;

    /* A program with lookups is watched first. */
    if (!speculation && !atomic_load(&tier->speculation))
        atomic_store(&tier->speculation, speculation_create(program, target));
    if (!speculation && atomic_load(&tier->speculation)) {
        atomic_store(&tier->is_claimed, false);
        return jit_start_batch(program);
    }
    compile(program, target);
    steps = atomic_load_explicit(&tier->steps, memory_order_acquire);
    return steps ? steps : program->steps;
}

void jit_free_code(ProgramTier *tier) {
    for (MachineCode *code = tier->code, *earlier; code; code = earlier) {
        earlier = code->earlier;
        free_code(code);
    }
    speculation_free(atomic_load(&tier->speculation));
}

size_t jit_bytes_in_use(void) { return atomic_load(&bytes_in_use); }
