/* Steps, cells and bundles. */
#include "bytecode/codegen/machine.h"

enum { MOST_STEPS = 1 << 20, MOST_PAIRS = STEP_SOURCES + 1 };

void machine_begin(Machine *machine, Job *job, const Target *target) {
    *machine = (Machine){.job = job, .target = *target};
    machine_cell(machine);
}

static void give_own_bundle(Machine *machine, Cell cell) {
    cell_info(machine, cell)->bundle = (uint32_t)machine->bundles.count;
    JOB_PUSH(machine->job, machine->bundles, (Bundle){.count = 1, .file = FILE_CELLS, .cells = {cell}});
}

Cell machine_cell(Machine *machine) {
    Cell cell = (Cell)machine->cells.count;
    JOB_PUSH(machine->job, machine->cells, (CellInfo){.component = ANY_COMPONENT});
    give_own_bundle(machine, cell);
    return cell;
}

Cell machine_register(Machine *machine, uint8_t file, uint32_t index) {
    Cell first = (Cell)machine->cells.count;
    uint32_t bundle = (uint32_t)machine->bundles.count;
    for (uint8_t i = 0; i < 4; i++)
        JOB_PUSH(machine->job, machine->cells, (CellInfo){.bundle = bundle, .component = i});
    JOB_PUSH(machine->job, machine->bundles, (Bundle){4, file, index, {first, first + 1, first + 2, first + 3}});
    return first;
}

Cell machine_output(Machine *machine, uint8_t file, uint32_t index, uint32_t component) {
    for (size_t i = 0; i < machine->outputs.count; i++) {
        const Bundle *bundle = &machine->bundles.items[machine->outputs.items[i]];
        if (bundle->file == file && bundle->index == index) return bundle->cells[component];
    }
    JOB_PUSH(machine->job, machine->outputs, (uint32_t)machine->bundles.count);
    return machine_register(machine, file, index) + component;
}

Step *machine_add(Machine *machine, const Step *step) {
    if (machine->steps.count == MOST_STEPS)
        job_fail(machine->job, step->location, ERROR_TOO_MANY_INSTRUCTIONS, "the shader has over %d scalar operations",
                 MOST_STEPS);
    Step *added = arena_allocate_raw(&machine->job->arena, sizeof *added, _Alignof(Step));
    *added = *step;
    JOB_PUSH(machine->job, machine->steps, added);
    return added;
}

Steps machine_take_steps(Machine *machine) {
    Steps steps = machine->steps;
    machine->steps = (Steps){0};
    return steps;
}

void machine_compact(Machine *machine) {
    size_t kept = 0;
    for (size_t i = 0; i < machine->steps.count; i++)
        if (machine->steps.items[i]) machine->steps.items[kept++] = machine->steps.items[i];
    machine->steps.count = kept;
}

Operand operand_lane(const Operand *operand, uint32_t lane) {
    Operand scalar = *operand;
    scalar.count = 1;
    memset(scalar.lanes, 0, sizeof scalar.lanes);
    scalar.lanes[0] = operand->lanes[lane];
    return scalar;
}

Operand operand_negated(Operand operand) {
    if (operand.file != FILE_LITERAL) operand.modifiers ^= MODIFIER_NEGATE;
    for (uint32_t i = 0; i < operand.count && operand.file == FILE_LITERAL; i++) operand.lanes[i] ^= 0x80000000u;
    return operand;
}

Operand operand_absolute(Operand operand) {
    if (operand.file == FILE_LITERAL) return operand_of_bits(operand.lanes[0] & INT32_MAX);
    operand.modifiers = MODIFIER_ABSOLUTE;
    return operand;
}

uint32_t operand_component(const Machine *machine, const Operand *operand, uint32_t lane) {
    return operand->file == FILE_CELLS ? cell_info(machine, operand->lanes[lane])->component : operand->lanes[lane];
}

uint32_t operand_mask(const Machine *machine, const Operand *operand) {
    uint32_t mask = 0;
    for (uint32_t i = 0; i < operand->count; i++) mask |= 1u << operand_component(machine, operand, i);
    return mask;
}

uint32_t step_position(const Machine *machine, const Step *step, uint32_t lane) {
    return step->traits & STEP_LANEWISE ? operand_component(machine, &step->result, lane) : lane;
}

uint32_t step_reads(const Step *step, Cell cells[STEP_MOST_READS]) {
    uint32_t count = 0;
    if (step->result.relative) cells[count++] = step->result.relative;
    for (const Operand *source = step->sources; source < step->sources + step->source_count; source++) {
        if (source->relative) cells[count++] = source->relative;
        for (uint32_t i = 0; i < source->count && source->file == FILE_CELLS; i++) cells[count++] = source->lanes[i];
    }
    return count;
}

void step_rearrange(Step *step, const uint8_t *from, uint32_t count) {
    Step old = *step;
    step->result.count = (uint8_t)count;
    for (uint32_t i = 0; i < count; i++) step->picks[i] = old.picks[from[i]];
    for (uint32_t j = 0; j < step->source_count && (step->traits & STEP_LANEWISE); j++) {
        step->sources[j].count = (uint8_t)count;
        for (uint32_t i = 0; i < count; i++) step->sources[j].lanes[i] = old.sources[j].lanes[from[i]];
    }
}

static uint32_t pinned_components(const Machine *machine, const Bundle *bundle) {
    uint32_t mask = 0;
    for (uint32_t i = 0; i < bundle->count; i++) mask |= 1u << cell_info(machine, bundle->cells[i])->component;
    return mask & 0xf;
}

static bool join(Machine *machine, uint32_t into, uint32_t from) {
    Bundle *a = &machine->bundles.items[into], *b = &machine->bundles.items[from];
    if (a->count + b->count > 4 || pinned_components(machine, a) & pinned_components(machine, b)) return false;
    for (uint32_t i = 0; i < b->count; i++) {
        a->cells[a->count++] = b->cells[i];
        cell_info(machine, b->cells[i])->bundle = into;
    }
    return true;
}

bool machine_unite(Machine *machine, const Cell (*pairs)[2], uint32_t count) {
    /* A bundle that was joined to another keeps its list, so the join can be undone. */
    uint32_t joins[MOST_PAIRS][2], done = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t into = cell_info(machine, pairs[i][0])->bundle, from = cell_info(machine, pairs[i][1])->bundle;
        if (into == from) continue;
        if (join(machine, into, from)) {
            joins[done][0] = into;
            joins[done++][1] = from;
            continue;
        }
        while (done--) {
            const Bundle *joined = &machine->bundles.items[joins[done][1]];
            machine->bundles.items[joins[done][0]].count -= joined->count;
            for (uint32_t j = 0; j < joined->count; j++) cell_info(machine, joined->cells[j])->bundle = joins[done][1];
        }
        return false;
    }
    return true;
}

bool machine_pin(Machine *machine, Cell cell, uint32_t component) {
    CellInfo *info = cell_info(machine, cell);
    if (info->component == ANY_COMPONENT && !(pinned_components(machine, cell_bundle(machine, cell)) >> component & 1))
        info->component = (uint8_t)component;
    return info->component == component;
}

void machine_detach(Machine *machine, Cell cell) {
    Bundle *bundle = cell_bundle(machine, cell);
    if (bundle->count == 1) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->cells[i] != cell) bundle->cells[kept++] = bundle->cells[i];
    bundle->count = (uint8_t)kept;
    give_own_bundle(machine, cell);
}

static bool is_needed(const Machine *machine, const Step *step, const bool *is_read) {
    bool needed = step->traits & (STEP_EFFECT | STEP_FLOW);
    for (uint32_t i = 0; i < step_write_count(step) && !needed; i++)
        needed = is_read[step->result.lanes[i]] || cell_is_output(machine, step->result.lanes[i]);
    return needed;
}

void machine_remove_dead_steps(Machine *machine) {
    bool *is_read = JOB_NEW(machine->job, bool, machine->cells.count),
         *is_kept = JOB_NEW(machine->job, bool, machine->steps.count);
    bool *was_passed = JOB_NEW(machine->job, bool, machine->cells.count);
    /* Only a loop reads a cell before the step that writes it, and only that calls for another round. */
    for (bool again = true; again;) {
        again = false;
        for (size_t i = machine->steps.count; i--;) {
            const Step *step = machine->steps.items[i];
            if (is_kept[i]) continue;
            is_kept[i] = is_needed(machine, step, is_read);
            Cell reads[STEP_MOST_READS];
            for (uint32_t j = 0; j < step_write_count(step) && !is_kept[i]; j++)
                was_passed[step->result.lanes[j]] = true;
            for (uint32_t j = is_kept[i] ? step_reads(step, reads) : 0; j--;) {
                again |= was_passed[reads[j]] && !is_read[reads[j]];
                is_read[reads[j]] = true;
            }
        }
    }
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        if (is_kept[i]) continue;
        for (uint32_t j = 0; j < step_write_count(step); j++) machine_detach(machine, step->result.lanes[j]);
        machine->steps.items[i] = NULL;
    }
    machine_compact(machine);
}
