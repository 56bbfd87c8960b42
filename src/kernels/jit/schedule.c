/* Reorders the instructions between two joins or branches, so that the processor always has some that are ready.
 *
 * A processor looks for ready work among only about 64 waiting instructions, so a long chain, such as a sine, leaves
 * most of its units idle. Interleaving chains finely would need more registers than there are. So the code keeps its
 * order for as long as the processor can see past the chain, and only then turns to other work for a while.
 *
 * The unit that is moved is an instruction, or all from a jump to cold code to where that returns. */
#include "kernels/jit/code.h"

enum {
    /* In ticks: what an instruction takes, how long the next in order may wait, and how long another may. The gap
     * between the last two keeps the code from turning to other work after every instruction. */
    PACE = 3,
    LONGEST_WAIT = 28 * JIT_TICKS,
    SHORT_WAIT = 4 * JIT_TICKS,
    SEARCHED_UNITS = 96, /* From the oldest that has no place yet. */
};

typedef struct Successor {
    struct Successor *next;
    uint32_t unit;
} Successor;

typedef struct {
    uint32_t first, end; /* Instructions. */
    uint32_t blockers;   /* How many units must yet come before it. */
    Successor *successors;
    bool is_placed;
} Unit;

/* A value, one of the program's registers, or all its arrays. Units are numbered from 1 here. */
typedef struct {
    uint32_t writer;
    Successor *readers; /* Since the writer. */
} Resource;

typedef struct {
    JitCode *code;
    const JitInstruction *old;
    uint32_t placed; /* How many instructions have their new position. */
    Unit *units;
    uint32_t first_unit, unit_count; /* Those of the current stretch start at the first. */
    Resource *values, *registers, arrays;
    uint32_t *ready_times; /* For each value. */
    uint32_t clock, divider_free;
} Scheduler;

static void add_to(const Scheduler *scheduler, Successor **list, uint32_t unit) {
    Successor *added = ARENA_NEW(scheduler->code->arena, Successor, 1);
    *added = (Successor){*list, unit};
    *list = added;
}

static void follow(Scheduler *scheduler, uint32_t earlier) {
    if (earlier < scheduler->first_unit || earlier == scheduler->unit_count) return;
    add_to(scheduler, &scheduler->units[earlier].successors, scheduler->unit_count);
    scheduler->units[scheduler->unit_count].blockers++;
}

static void use(Scheduler *scheduler, Resource *resource, bool writes, bool may_change) {
    follow(scheduler, resource->writer);
    if (!writes && may_change) add_to(scheduler, &resource->readers, scheduler->unit_count);
    if (!writes) return;
    for (const Successor *reader = resource->readers; reader; reader = reader->next) follow(scheduler, reader->unit);
    *resource = (Resource){.writer = scheduler->unit_count};
}

static void use_place(Scheduler *scheduler, JitPlace place, bool writes) {
    if (place.space == JIT_IN_REGISTERS)
        use(scheduler, &scheduler->registers[place.offset / REGISTER_STRIDE], writes, true);
}

static void find_dependencies(Scheduler *scheduler, const JitInstruction *instruction) {
    for (uint32_t i = 0; i < JIT_MENTIONS; i++) {
        JitValue value = jit_mention(instruction, i);
        if (!value) continue;
        const JitValueInfo *info = jit_value(scheduler->code, value);
        use(scheduler, &scheduler->values[value], i == JIT_ARGUMENTS, info->is_variable);
        use_place(scheduler, info->home, i == JIT_ARGUMENTS && instruction->op != JIT_LOAD);
    }

    /* What cold code loads, a kernel has just written. */
    use_place(scheduler, instruction->place, instruction->op == JIT_STORE || instruction->is_cold);
    if (instruction->op == JIT_REGISTER_AT || instruction->op == JIT_STORE_REGISTER_AT)
        use(scheduler, &scheduler->arrays, !instruction->result, true);
}

static uint32_t start_time(const Scheduler *scheduler, const JitInstruction *instruction) {
    uint32_t time = MAX(scheduler->clock, jit_uses_divider(instruction) ? scheduler->divider_free : 0);
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) time = MAX(time, scheduler->ready_times[instruction->arguments[i]]);
    return time;
}

/* Returns how long a unit would wait if it came next, or UINT32_MAX if it cannot. */
static uint32_t wait_of(const Scheduler *scheduler, uint32_t index) {
    const Unit *unit = &scheduler->units[index];
    if (index > scheduler->unit_count || unit->is_placed || unit->blockers) return UINT32_MAX;
    return start_time(scheduler, &scheduler->old[unit->first]) - scheduler->clock;
}

static void place_instruction(Scheduler *scheduler, const JitInstruction *instruction) {
    JitCode *code = scheduler->code;
    code->instructions.items[scheduler->placed++] = *instruction;
    if (instruction->is_cold || instruction->op == JIT_LOAD) return;

    const uint32_t runs = jit_runs_of(code, instruction), start = start_time(scheduler, instruction);
    uint32_t ready = start + jit_latency(code, instruction) * JIT_TICKS;
    if (jit_uses_divider(instruction)) {
        scheduler->divider_free = start + runs * JIT_DIVIDER_TICKS;
        ready += (runs - 1) * JIT_DIVIDER_TICKS;
    }
    if (instruction->result) scheduler->ready_times[instruction->result] = ready;

    /* The processor takes in no more once too much is waiting. */
    scheduler->clock = MAX(scheduler->clock, MAX(start, LONGEST_WAIT) - LONGEST_WAIT);
    const uint32_t slots_a_lane = instruction->op == JIT_GATHER ? 2 : instruction->op == JIT_GATHER_PAIRS;
    scheduler->clock += runs * PACE * MAX(1, slots_a_lane * code->target->lanes);
}

static uint32_t choose_unit(const Scheduler *scheduler, uint32_t oldest, uint32_t latest) {
    uint32_t next = latest + 1;
    while (next <= scheduler->unit_count && scheduler->units[next].is_placed) next++;
    if (next < oldest + SEARCHED_UNITS && wait_of(scheduler, next) <= LONGEST_WAIT) return next;

    uint32_t best = oldest, least = UINT32_MAX;
    for (uint32_t i = oldest; i <= MIN(scheduler->unit_count, oldest + SEARCHED_UNITS) && least > SHORT_WAIT; i++) {
        uint32_t wait = wait_of(scheduler, i);
        if (wait >= least) continue;
        least = wait;
        best = i;
    }
    return best;
}

static void place_stretch(Scheduler *scheduler) {
    for (uint32_t oldest = scheduler->first_unit, latest = oldest - 1; oldest <= scheduler->unit_count;) {
        latest = choose_unit(scheduler, oldest, latest);
        Unit *unit = &scheduler->units[latest];
        for (uint32_t i = unit->first; i < unit->end; i++) place_instruction(scheduler, &scheduler->old[i]);
        unit->is_placed = true;
        for (const Successor *next = unit->successors; next; next = next->next) scheduler->units[next->unit].blockers--;
        while (scheduler->units[oldest].is_placed) oldest++;
    }
    scheduler->first_unit = scheduler->unit_count + 1;
}

static uint32_t unit_end(const Scheduler *scheduler, const JitLabel *labels, uint32_t first) {
    const JitInstruction *old = scheduler->old;
    uint32_t end = first + 1;
    for (uint32_t i = first; i < end; i++) {
        if (jit_has_label(&old[i])) end = MAX(end, labels[old[i].label].position + 1);
        if (old[i].is_cold) end = MAX(end, i + 2);
    }

    /* A result whose home is where it is stored may be written there at any time from its making on. */
    bool is_stored = end < scheduler->code->instructions.count && old[end].op == JIT_STORE &&
                     old[end].arguments[0] == old[end - 1].result;
    return end + is_stored;
}

void jit_schedule(JitCode *code) {
    const uint32_t count = (uint32_t)code->instructions.count;
    const JitLabel *labels = jit_find_labels(code);
    Scheduler scheduler = {code,
                           code->instructions.items,
                           .units = ARENA_NEW(code->arena, Unit, count + 2),
                           .first_unit = 1,
                           .values = ARENA_NEW(code->arena, Resource, code->values.count),
                           .ready_times = ARENA_NEW(code->arena, uint32_t, code->values.count)};
    code->instructions.items = ARENA_NEW(code->arena, JitInstruction, count);
    uint32_t last_offset = 0;
    for (uint32_t i = 0; i < count; i++)
        if (scheduler.old[i].place.space == JIT_IN_REGISTERS)
            last_offset = MAX(last_offset, scheduler.old[i].place.offset);
    scheduler.registers = ARENA_NEW(code->arena, Resource, last_offset / REGISTER_STRIDE + 1);

    for (uint32_t first = 0, end; first < count; first = end) {
        const JitInstruction *instruction = &scheduler.old[first];
        if (jit_has_label(instruction) && !labels[instruction->label].is_cold) {
            place_stretch(&scheduler);
            place_instruction(&scheduler, instruction);
            end = first + 1;
            continue;
        }
        end = unit_end(&scheduler, labels, first);
        scheduler.units[++scheduler.unit_count] = (Unit){.first = first, .end = end};
        for (uint32_t i = first; i < end; i++) find_dependencies(&scheduler, &scheduler.old[i]);
    }
    place_stretch(&scheduler);
}
