/* Where a result is only moved on, to an output, a variable or a vector being gathered, has it written there at once.
 * The moves are still scalar at this point. */
#include "bytecode/codegen/machine.h"

/* A variable's writer is moved up only across this many steps, which are each checked. */
enum { LONGEST_HOP = 256 };

typedef struct {
    uint32_t uses, moves;
    uint32_t first_move; /* One more than its position. */
} Uses;

typedef struct {
    Machine *machine;
    Uses *uses;           /* By cell. */
    uint32_t *next_moves; /* By position: the next move of the same cell. */
} Coalescer;

/* The lanes that a step is to have. */
typedef struct {
    uint32_t count;
    Cell cells[4];
    uint8_t from[4];
    uint32_t moves[4]; /* The move that the lane replaces, or 0 if it keeps its cell. */
} Plan;

static bool is_plain_move(const Machine *machine, const Step *step) {
    return step->opcode == machine->target.mov && step->traits & STEP_LANEWISE && step_write_count(step) == 1 &&
           !step->saturate && step->sources[0].file == FILE_CELLS && !step->sources[0].modifiers;
}

static void count_uses(Coalescer *coalescer) {
    const Machine *machine = coalescer->machine;
    for (size_t i = machine->steps.count; i--;) {
        const Step *step = machine->steps.items[i];
        Cell reads[STEP_MOST_READS];
        for (uint32_t j = step_reads(step, reads); j--;) coalescer->uses[reads[j]].uses++;
        if (!is_plain_move(machine, step)) continue;
        Uses *uses = &coalescer->uses[step->sources[0].lanes[0]];
        coalescer->next_moves[i] = uses->first_move;
        uses->first_move = (uint32_t)i + 1;
        uses->moves++;
    }
}

static bool touches(const Step *step, Cell cell) {
    Cell reads[STEP_MOST_READS];
    for (uint32_t i = step_reads(step, reads); i--;)
        if (reads[i] == cell) return true;
    for (uint32_t i = step_write_count(step); i--;)
        if (step->result.lanes[i] == cell) return true;
    return false;
}

static bool can_write_early(const Machine *machine, size_t maker, size_t move) {
    Step *const *steps = machine->steps.items;
    Cell cell = steps[move]->result.lanes[0];
    if (cell_is_output(machine, cell) && (steps[maker]->traits & STEP_TEMPORARY || machine->target.moves_to_outputs))
        return false;
    if (!cell_info(machine, cell)->is_variable) return true;
    if (move - maker > LONGEST_HOP) return false;
    for (size_t i = maker + 1; i < move; i++)
        if (steps[i] && (steps[i]->traits & STEP_FLOW || touches(steps[i], cell))) return false;
    return true;
}

static bool is_only_moved(const Coalescer *coalescer, size_t at, Cell cell) {
    const Uses *uses = &coalescer->uses[cell];
    if (!uses->moves || uses->moves != uses->uses || uses->moves > 4 ||
        cell_info(coalescer->machine, cell)->is_variable)
        return false;
    for (uint32_t move = uses->first_move; move; move = coalescer->next_moves[move - 1])
        if (!can_write_early(coalescer->machine, at, move - 1)) return false;
    return true;
}

static bool add_lane(Plan *plan, Cell cell, uint32_t from, uint32_t move) {
    if (plan->count == 4) return false;
    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->cells[i] == cell) return false;
    plan->cells[plan->count] = cell;
    plan->from[plan->count] = (uint8_t)from;
    plan->moves[plan->count++] = move;
    return true;
}

static bool make_plan(const Coalescer *coalescer, size_t at, Plan *plan) {
    Step *const *steps = coalescer->machine->steps.items;
    const Operand *result = &steps[at]->result;
    bool gains = false;
    plan->count = 0;
    for (uint32_t lane = 0; lane < result->count; lane++) {
        Cell cell = result->lanes[lane];
        uint32_t move = is_only_moved(coalescer, at, cell) ? coalescer->uses[cell].first_move : 0;
        if (!move && !add_lane(plan, cell, lane, 0)) return false;
        for (gains |= move != 0; move; move = coalescer->next_moves[move - 1])
            if (!add_lane(plan, steps[move - 1]->result.lanes[0], lane, move)) return false;
    }
    return gains;
}

/* Whether the planned cells can be in one register, once the cells that they replace have left it. */
static bool fits(const Machine *machine, const Step *step, const Plan *plan) {
    const Bundle *seen[4];
    uint32_t size = 0, pinned = 0, replaced = 0;
    for (uint32_t i = 0; i < plan->count; i++) replaced |= plan->moves[i] ? 1u << plan->from[i] : 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        const Bundle *bundle = seen[i] = cell_bundle(machine, plan->cells[i]);
        uint32_t first = 0, component = cell_info(machine, plan->cells[i])->component;
        if (step->traits & STEP_UNSWIZZLED && component != step->picks[plan->from[i]]) {
            if (component != ANY_COMPONENT || pinned >> step->picks[plan->from[i]] & 1) return false;
            pinned |= 1u << step->picks[plan->from[i]];
        }
        while (seen[first] != bundle) first++;
        for (uint32_t j = 0; j < bundle->count && first == i; j++) {
            bool leaves = false;
            FOR_EACH_BIT (lane, replaced) leaves |= step->result.lanes[lane] == bundle->cells[j];
            uint32_t bit = 1u << cell_info(machine, bundle->cells[j])->component & 0xf;
            if (leaves) continue;
            if (++size > 4 || pinned & bit) return false;
            pinned |= bit;
        }
    }
    return true;
}

static void carry_out(Machine *machine, Step *step, const Plan *plan) {
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!plan->moves[i]) continue;
        machine_detach(machine, step->result.lanes[plan->from[i]]);
        machine->steps.items[plan->moves[i] - 1] = NULL;
    }
    step_rearrange(step, plan->from, plan->count);
    for (uint32_t i = 0; i < plan->count; i++) {
        step->result.lanes[i] = plan->cells[i];
        machine_unite_two(machine, plan->cells[0], plan->cells[i]);
    }
    for (uint32_t i = 0; i < plan->count && step->traits & STEP_UNSWIZZLED; i++)
        machine_pin(machine, plan->cells[i], step->picks[i]);
}

void machine_coalesce(Machine *machine) {
    Coalescer coalescer = {machine, JOB_NEW(machine->job, Uses, machine->cells.count),
                           JOB_NEW(machine->job, uint32_t, machine->steps.count)};
    count_uses(&coalescer);
    /* Backwards, so that a chain of moves folds up from its end. */
    for (size_t at = machine->steps.count; at--;) {
        Step *step = machine->steps.items[at];
        Plan plan;
        if (!step || !step_write_count(step) || !make_plan(&coalescer, at, &plan) || !fits(machine, step, &plan))
            continue;
        if (plan.count > 1 && is_plain_move(machine, step)) coalescer.uses[step->sources[0].lanes[0]].moves = 0;
        carry_out(machine, step, &plan);
    }
    machine_compact(machine);
}
