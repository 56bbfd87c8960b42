/* Scheduling for the limit on dependent reads in ps_2_0 and ps_2_b.
 *
 * Their hardware runs a shader in four phases, each of which is some texture instructions and then arithmetic. A
 * texture instruction must wait for the phase after the last that has written its coordinates or its destination, so
 * merely reusing a register counts as a dependency. Code that stands in the order of its phases keeps the rule whatever
 * registers it gets. Of several ways to spread the texture instructions, the one that takes the fewest
 * registers wins. */
#include "bytecode/codegen/sm1/target.h"

enum { PHASES = 4 };

static bool is_texture(const MirOperation *operation) {
    return operation->opcode == D3DSIO_TEX || operation->opcode == D3DSIO_TEXKILL;
}

static uint32_t count_textures(const MirProgram *mir) {
    uint32_t count = 0;
    for (size_t i = 0; i < mir->operations.count; i++) count += is_texture(mir->operations.items[i]);
    return count;
}

static bool needs_phases(const Sm1Target *target) {
    return !sm1_has(target, PROFILE_ANY_SWIZZLE) && count_textures(&target->mir) >= PHASES;
}

/* Returns the first phase in which an operation can run, and notes it for its result. `phases` is by cell. */
static uint32_t place(const MirOperation *operation, uint32_t earliest, uint32_t *phases) {
    MirCell reads[MIR_MAX_READS];
    for (uint32_t i = mir_cells_read(operation, reads); i--;)
        earliest = MAX(earliest, phases[reads[i]] + is_texture(operation));
    for (uint32_t i = mir_write_count(operation); i--;) phases[operation->result.lanes[i]] = earliest;
    return earliest;
}

/* Returns, for each operation, how many texture instructions wait for it in turn. */
static uint32_t *count_followers(const MirProgram *mir) {
    uint32_t *by_cell = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count),
             *followers = CODEGEN_NEW(mir->codegen, uint32_t, mir->operations.count);
    for (size_t i = mir->operations.count; i--;) {
        const MirOperation *operation = mir->operations.items[i];
        MirCell reads[MIR_MAX_READS];
        for (uint32_t j = mir_write_count(operation); j--;)
            followers[i] = MAX(followers[i], by_cell[operation->result.lanes[j]]);
        for (uint32_t j = mir_cells_read(operation, reads); j--;)
            by_cell[reads[j]] = MAX(by_cell[reads[j]], followers[i] + is_texture(operation));
    }
    return followers;
}

void sm1_separate_phases(Sm1Target *target) {
    MirProgram *mir = &target->mir;
    if (!needs_phases(target)) return;

    uint32_t *phases = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count), *followers = count_followers(mir);
    for (size_t i = 0; i < mir->operations.count; i++) {
        MirOperation *operation = mir->operations.items[i];
        uint32_t phase = place(operation, 0, phases);
        if (phase >= PHASES)
            codegen_fail(mir->codegen, operation->location, ERROR_DEPENDENT_READS,
                         "%s allows only %d texture reads that depend on each other in turn",
                         mir->codegen->profile->name, PHASES);
        operation->imm[SM1_IMM_PHASE] = followers[i] ? 1 + phase : 0;
    }
}

/* Puts at most `share` texture instructions in each phase, apart from those that can wait no longer. If `keeps_order`,
 * one that can wait does not pass the one before it. Each other operation gets the first phase in which it can run. */
static void spread(const MirProgram *mir, const uint32_t *followers, uint32_t share, bool keeps_order,
                   uint32_t *phases) {
    uint32_t counts[PHASES] = {0}, *by_cell = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count), previous = 0;
    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        uint32_t phase = place(operation, 0, by_cell);
        while (is_texture(operation) && phase + followers[i] + 1 < PHASES &&
               (counts[phase] >= share || (keeps_order && phase < previous)))
            phase++;
        phases[i] = place(operation, phase, by_cell);
        if (!is_texture(operation) || phase >= PHASES) continue;
        counts[phase]++;
        previous = phase;
    }
}

/* Puts arithmetic off to the phase that it had reached in the program's own order, if nothing needs it sooner. */
static void delay_arithmetic(const MirProgram *mir, uint32_t *phases) {
    uint32_t *reached = CODEGEN_NEW(mir->codegen, uint32_t, mir->operations.count),
             *deadlines = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count);
    for (size_t i = 0; i < mir->operations.count; i++)
        reached[i + 1] = is_texture(mir->operations.items[i]) ? phases[i] : reached[i];
    for (size_t i = 0; i < mir->cells.count; i++) deadlines[i] = UINT32_MAX;

    for (size_t i = mir->operations.count; i--;) {
        const MirOperation *operation = mir->operations.items[i];
        uint32_t phase = reached[i];
        for (uint32_t j = mir_write_count(operation); j--;) phase = MIN(phase, deadlines[operation->result.lanes[j]]);
        if (!is_texture(operation)) phases[i] = MAX(phases[i], phase);

        MirCell reads[MIR_MAX_READS];
        for (uint32_t j = mir_cells_read(operation, reads); j--;)
            deadlines[reads[j]] = MIN(deadlines[reads[j]], phases[i] - is_texture(operation));
    }
}

/* texkill counts as writing its register, so it follows the loads of its phase, lest one of them take that register
 * over. */
static MirOperations sorted_by_phase(const MirProgram *mir, const uint32_t *phases) {
    enum { LOADS, KILLS, ARITHMETIC, PARTS };
    MirOperations sorted = {0};
    for (uint32_t part = 0; part < PHASES * PARTS; part++) {
        for (size_t i = 0; i < mir->operations.count; i++) {
            MirOperation *operation = mir->operations.items[i];
            uint32_t kind = operation->opcode == D3DSIO_TEX ? LOADS : is_texture(operation) ? KILLS : ARITHMETIC;
            if (MIN(phases[i], PHASES - 1u) * PARTS + kind == part) ARENA_PUSH(&mir->codegen->arena, sorted, operation);
        }
    }
    return sorted;
}

void sm1_schedule_phases(Sm1Target *target) {
    MirProgram *mir = &target->mir;
    /* A shader that is too long for the profile is about to be refused, so one try will do. */
    const Profile *profile = mir->codegen->profile;
    uint32_t tries =
        mir->operations.count > 2u * profile->slots ? 1 : 2 * MIN(count_textures(mir), profile->temporaries);
    if (!needs_phases(target)) return;

    uint32_t *followers = count_followers(mir), *phases = CODEGEN_NEW(mir->codegen, uint32_t, mir->operations.count),
             least = UINT32_MAX;
    MirProgram tried = *mir;
    MirOperations best = {0};
    for (uint32_t i = 0; i < tries; i++) {
        spread(mir, followers, 1 + i / 2, i % 2, phases);
        delay_arithmetic(mir, phases);
        tried.operations = sorted_by_phase(mir, phases);
        uint32_t pressure = sm1_peak_pressure(&tried);
        if (pressure < least) best = tried.operations;
        least = MIN(least, pressure);
    }

    /* What is merged after allocation must stay within its phase. */
    mir->operations = best;
    for (size_t i = 0; i < best.count; i++) {
        if (is_texture(best.items[i])) best.items[i]->traits |= MIR_FLOW;
        best.items[i]->imm[SM1_IMM_PHASE] = 0;
    }
}
