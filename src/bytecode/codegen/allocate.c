/* Gives each bundle a register and each cell a component. A cell lives from its first step to its last, and to the
 * end of any loop that uses it but began after it. As they come, bundles take the place of what they are made
 * from if they can, and otherwise the first register that has room. */
#include "bytecode/codegen/machine.h"

typedef struct {
    uint32_t first, last; /* Positions, from 1. */
} Life;

typedef struct Rival {
    Cell cell;
    struct Rival *next;
} Rival;

typedef struct {
    Machine *machine;
    Life *lives;            /* By cell. */
    Cell *forebears;        /* By cell: one whose place it would best take, or 0. */
    Rival **rivals;         /* By bundle: cells that it must not share a register with. */
    bool *is_placed;        /* By bundle. */
    uint32_t (*free_at)[4]; /* By register: the last position at which each component is needed. */
} Allocator;

static uint32_t *find_loop_ends(const Machine *machine) {
    uint32_t *ends = JOB_NEW(machine->job, uint32_t, machine->steps.count), open[IR_MAX_NESTING + 1], depth = 0;
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        if (machine->steps.items[i]->traits & STEP_OPENS_LOOP) open[depth++] = i;
        if (machine->steps.items[i]->traits & STEP_CLOSES_LOOP) ends[open[--depth]] = i + 1;
    }
    return ends;
}

static void extend(Life *life, uint32_t position, const Life *loops, uint32_t depth) {
    if (!life->first) life->first = position;
    while (depth && loops[depth - 1].first > life->first) position = loops[--depth].last;
    life->last = MAX(life->last, position);
}

static void find_lives(Allocator *allocator) {
    const Machine *machine = allocator->machine;
    const uint32_t *loop_ends = find_loop_ends(machine);
    Life loops[IR_MAX_NESTING + 1];
    uint32_t depth = 0;
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        Cell reads[STEP_MOST_READS];
        for (uint32_t j = step_reads(step, reads); j--;) extend(&allocator->lives[reads[j]], i + 1, loops, depth);
        for (uint32_t j = step_write_count(step); j--;)
            extend(&allocator->lives[step->result.lanes[j]], i + 1, loops, depth);
        if (step->traits & STEP_OPENS_LOOP) loops[depth++] = (Life){i + 1, loop_ends[i]};
        if (step->traits & STEP_CLOSES_LOOP) depth--;
    }
}

/* A move needs no instruction if it stays in place, and a vector that is changed in part stays whole. */
static void find_forebears(Allocator *allocator, const Step *step, uint32_t position) {
    for (uint32_t lane = 0; lane < step_write_count(step) && step->traits & STEP_LANEWISE; lane++) {
        Cell *forebear = &allocator->forebears[step->result.lanes[lane]];
        for (const Operand *source = step->sources; source < step->sources + step->source_count && !*forebear; source++)
            if (source->file == FILE_CELLS && allocator->lives[source->lanes[lane]].last == position &&
                (source->count == 1 || source->lanes[0] != source->lanes[1]))
                *forebear = source->lanes[lane];
    }
}

static void add_rival(Allocator *allocator, Cell cell, Cell rival) {
    Rival *added = JOB_NEW(allocator->machine->job, Rival, 0),
          **list = &allocator->rivals[cell_info(allocator->machine, cell)->bundle];
    *added = (Rival){rival, *list};
    *list = added;
}

static void find_rivals(Allocator *allocator, const Step *step) {
    for (const Operand *source = step->sources; source < step->sources + step->source_count; source++) {
        if (source->file != FILE_CELLS) continue;
        add_rival(allocator, step->result.lanes[0], source->lanes[0]);
        add_rival(allocator, source->lanes[0], step->result.lanes[0]);
    }
}

static bool holds_rival(const Allocator *allocator, uint32_t bundle, uint32_t index) {
    for (const Rival *rival = allocator->rivals[bundle]; rival; rival = rival->next)
        if (allocator->is_placed[cell_info(allocator->machine, rival->cell)->bundle] &&
            cell_bundle(allocator->machine, rival->cell)->index == index)
            return true;
    return false;
}

/* Tries each way of putting the cells, from the one at `next` on, in the components that are not yet `taken`. */
static bool seat(const Allocator *allocator, const Bundle *bundle, uint32_t next, uint32_t taken, uint32_t *free_at) {
    if (next == bundle->count) return true;
    CellInfo *info = cell_info(allocator->machine, bundle->cells[next]);
    const Life *life = &allocator->lives[bundle->cells[next]];
    if (!life->first) return seat(allocator, bundle, next + 1, taken, free_at);
    FOR_EACH_BIT (component, (info->component == ANY_COMPONENT ? 0xf : 1u << info->component) & ~taken) {
        if (free_at[component] > life->first || !seat(allocator, bundle, next + 1, taken | 1u << component, free_at))
            continue;
        info->component = (uint8_t)component;
        free_at[component] = life->last;
        return true;
    }
    return false;
}

static bool try_register(Allocator *allocator, uint32_t number, uint32_t index) {
    Bundle *bundle = &allocator->machine->bundles.items[number];
    if (holds_rival(allocator, number, index) || !seat(allocator, bundle, 0, 0, allocator->free_at[index]))
        return false;
    bundle->index = index;
    allocator->machine->temporaries = MAX(allocator->machine->temporaries, index + 1);
    return allocator->is_placed[number] = true;
}

static bool try_place_of(Allocator *allocator, uint32_t number, Cell forebear) {
    Machine *machine = allocator->machine;
    const Bundle *bundle = &machine->bundles.items[number];
    uint32_t home = cell_info(machine, forebear)->bundle;
    uint8_t components[4];
    if (!forebear || !allocator->is_placed[home]) return false;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const CellInfo *own = cell_info(machine, allocator->forebears[bundle->cells[i]]);
        components[i] = cell_info(machine, bundle->cells[i])->component;
        if (own->bundle == home) machine_pin(machine, bundle->cells[i], own->component);
    }
    if (try_register(allocator, number, cell_bundle(machine, forebear)->index)) return true;
    for (uint32_t i = 0; i < bundle->count; i++) cell_info(machine, bundle->cells[i])->component = components[i];
    return false;
}

static void place(Allocator *allocator, Cell cell, uint32_t source_place) {
    Machine *machine = allocator->machine;
    const Profile *profile = machine->job->profile;
    const Bundle *bundle = cell_bundle(machine, cell);
    uint32_t number = cell_info(machine, cell)->bundle;
    if (allocator->is_placed[number] || bundle->file != FILE_CELLS) return;
    for (uint32_t i = bundle->count; i--;)
        if (try_place_of(allocator, number, allocator->forebears[bundle->cells[i]])) return;
    for (uint32_t index = 0; index < profile->temporaries; index++)
        if (try_register(allocator, number, index)) return;
    job_fail(machine->job, source_place, ERROR_TOO_MANY_TEMPORARIES, "maximum temp register index exceeded: %s has %u",
             profile->name, profile->temporaries);
}

static void rename_cell(const Machine *machine, Cell first_register, Cell *cell) {
    if (*cell && !cell_is_output(machine, *cell))
        *cell = first_register + 4 * cell_bundle(machine, *cell)->index + cell_info(machine, *cell)->component;
}

static void rename_operand(const Machine *machine, Cell first_register, Operand *operand) {
    rename_cell(machine, first_register, &operand->relative);
    for (uint32_t i = 0; i < operand->count && operand->file == FILE_CELLS; i++)
        rename_cell(machine, first_register, &operand->lanes[i]);
}

static bool is_idle(const Machine *machine, const Step *step) {
    return step->opcode == machine->target.mov && !step->saturate && step->result.file == FILE_CELLS &&
           operands_agree(&step->result, &step->sources[0]) &&
           !memcmp(step->result.lanes, step->sources[0].lanes, step->result.count * sizeof(Cell));
}

static void rename_to_registers(Machine *machine) {
    Cell first_register = (Cell)machine->cells.count;
    for (uint32_t index = 0; index < machine->temporaries; index++) machine_register(machine, FILE_CELLS, index);
    for (size_t i = 0; i < machine->steps.count; i++) {
        Step *step = machine->steps.items[i];
        rename_operand(machine, first_register, &step->result);
        for (uint32_t j = 0; j < step->source_count; j++) rename_operand(machine, first_register, &step->sources[j]);
        if (is_idle(machine, step)) machine->steps.items[i] = NULL;
    }
    machine_compact(machine);
    machine->is_allocated = true;
}

void machine_allocate(Machine *machine) {
    Job *job = machine->job;
    size_t most_registers = MIN(job->profile->temporaries, machine->bundles.count);
    Allocator allocator = {machine,
                           JOB_NEW(job, Life, machine->cells.count),
                           JOB_NEW(job, Cell, machine->cells.count),
                           JOB_NEW(job, Rival *, machine->bundles.count),
                           JOB_NEW(job, bool, machine->bundles.count),
                           (uint32_t(*)[4])JOB_NEW(job, uint32_t, 4 * most_registers)};
    find_lives(&allocator);
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        if (machine->steps.items[i]->traits & STEP_APART) find_rivals(&allocator, machine->steps.items[i]);
        find_forebears(&allocator, machine->steps.items[i], i + 1);
    }
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        Cell reads[STEP_MOST_READS];
        for (uint32_t j = step_reads(step, reads); j--;) place(&allocator, reads[j], step->location);
        if (step_write_count(step)) place(&allocator, step->result.lanes[0], step->location);
    }
    rename_to_registers(machine);
    machine_pack_registers(machine);
}
