/* Move coalescing. Where a result is only moved on, to an output, a variable or a vector that is being gathered,
 * this makes its producer write there directly. The moves are still scalar when it runs. */
#include "bytecode/codegen/common/mir.h"

/* A write to a variable moves up across at most this many operations, since each must be checked. */
enum { LONGEST_HOP = 256 };

typedef struct {
    uint32_t uses, moves;
    uint32_t first_move; /* One more than the position of the first move that reads the cell. */
} CellUses;

typedef struct {
    MirProgram *mir;
    CellUses *uses;       /* By cell. */
    uint32_t *next_moves; /* By position: the next move of the same cell. */
} Coalescer;

/* The lanes that an operation is to have once its moves are coalesced. `from` says which old lane each computes. */
typedef struct {
    uint32_t count;
    MirCell cells[4];
    uint8_t from[4];
    uint32_t moves[4]; /* One more than the position of the move that the lane replaces, or 0 if it keeps its cell. */
} CoalescingPlan;

static bool is_plain_move(const MirProgram *mir, const MirOperation *operation) {
    return operation->opcode == mir->target.mov && operation->traits & MIR_LANEWISE &&
           mir_write_count(operation) == 1 && !operation->saturate &&
           operation->sources[MIR_OPERAND].file == FILE_CELLS && !operation->sources[MIR_OPERAND].modifiers;
}

static void count_uses(Coalescer *coalescer) {
    const MirProgram *mir = coalescer->mir;
    for (size_t i = mir->operations.count; i--;) {
        const MirOperation *operation = mir->operations.items[i];
        MirCell reads[MIR_MAX_READS];
        for (uint32_t j = mir_cells_read(operation, reads); j--;) coalescer->uses[reads[j]].uses++;
        if (!is_plain_move(mir, operation)) continue;
        CellUses *uses = &coalescer->uses[operation->sources[MIR_OPERAND].lanes[0]];
        coalescer->next_moves[i] = uses->first_move;
        uses->first_move = (uint32_t)i + 1;
        uses->moves++;
    }
}

static bool touches(const MirOperation *operation, MirCell cell) {
    MirCell reads[MIR_MAX_READS];
    for (uint32_t i = mir_cells_read(operation, reads); i--;)
        if (reads[i] == cell) return true;
    for (uint32_t i = mir_write_count(operation); i--;)
        if (operation->result.lanes[i] == cell) return true;
    return false;
}

/* Whether the operation at `producer` may write the destination of the move at `move` itself. */
static bool can_write_early(const MirProgram *mir, size_t producer, size_t move) {
    MirOperation *const *operations = mir->operations.items;
    MirCell cell = operations[move]->result.lanes[0];
    if (cell_is_output(mir, cell) && (operations[producer]->traits & MIR_TEMPORARY || mir->target.moves_to_outputs))
        return false;
    if (!cell_info(mir, cell)->is_variable) return true;
    if (move - producer > LONGEST_HOP) return false;

    for (size_t i = producer + 1; i < move; i++)
        if (operations[i] && (operations[i]->traits & MIR_FLOW || touches(operations[i], cell))) return false;
    return true;
}

static bool is_only_moved(const Coalescer *coalescer, size_t at, MirCell cell) {
    const CellUses *uses = &coalescer->uses[cell];
    if (!uses->moves || uses->moves != uses->uses || uses->moves > 4 || cell_info(coalescer->mir, cell)->is_variable)
        return false;
    for (uint32_t move = uses->first_move; move; move = coalescer->next_moves[move - 1])
        if (!can_write_early(coalescer->mir, at, move - 1)) return false;
    return true;
}

static bool add_lane(CoalescingPlan *plan, MirCell cell, uint32_t from, uint32_t move) {
    if (plan->count == 4) return false;

    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->cells[i] == cell) return false;
    plan->cells[plan->count] = cell;
    plan->from[plan->count] = (uint8_t)from;
    plan->moves[plan->count++] = move;
    return true;
}

static bool make_plan(const Coalescer *coalescer, size_t at, CoalescingPlan *plan) {
    MirOperation *const *operations = coalescer->mir->operations.items;
    const MirOperand *result = &operations[at]->result;
    bool gains = false;
    plan->count = 0;

    for (uint32_t lane = 0; lane < result->count; lane++) {
        MirCell cell = result->lanes[lane];
        uint32_t move = is_only_moved(coalescer, at, cell) ? coalescer->uses[cell].first_move : 0;
        if (!move && !add_lane(plan, cell, lane, 0)) return false;
        gains |= move != 0;
        for (; move; move = coalescer->next_moves[move - 1])
            if (!add_lane(plan, operations[move - 1]->result.lanes[0], lane, move)) return false;
    }
    return gains;
}

/* Whether the cells of a CoalescingPlan fit in one register, once the cells that they replace have left it. */
static bool fits(const MirProgram *mir, const MirOperation *operation, const CoalescingPlan *plan) {
    const MirBundle *seen[4];
    uint32_t size = 0, pinned = 0, replaced = 0;
    for (uint32_t i = 0; i < plan->count; i++) replaced |= plan->moves[i] ? 1u << plan->from[i] : 0;

    for (uint32_t i = 0; i < plan->count; i++) {
        const MirBundle *bundle = cell_bundle(mir, plan->cells[i]);
        seen[i] = bundle;
        uint32_t first = 0, component = cell_info(mir, plan->cells[i])->component;
        if (operation->traits & MIR_UNSWIZZLED && component != operation->picks[plan->from[i]]) {
            if (component != ANY_COMPONENT || pinned >> operation->picks[plan->from[i]] & 1) return false;
            pinned |= 1u << operation->picks[plan->from[i]];
        }

        while (seen[first] != bundle) first++;
        for (uint32_t j = 0; j < bundle->count && first == i; j++) {
            bool leaves = false;
            FOR_EACH_BIT (lane, replaced) leaves |= operation->result.lanes[lane] == bundle->cells[j];
            uint32_t bit = 1u << cell_info(mir, bundle->cells[j])->component & 0xf;
            if (leaves) continue;
            if (++size > 4 || pinned & bit) return false;
            pinned |= bit;
        }
    }
    return true;
}

static void carry_out(MirProgram *mir, MirOperation *operation, const CoalescingPlan *plan) {
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!plan->moves[i]) continue;
        mir_detach(mir, operation->result.lanes[plan->from[i]]);
        mir->operations.items[plan->moves[i] - 1] = NULL;
    }

    mir_rearrange_lanes(operation, plan->from, plan->count);
    for (uint32_t i = 0; i < plan->count; i++) {
        operation->result.lanes[i] = plan->cells[i];
        mir_unite_two(mir, plan->cells[0], plan->cells[i]);
    }
    for (uint32_t i = 0; i < plan->count && operation->traits & MIR_UNSWIZZLED; i++)
        mir_pin(mir, plan->cells[i], operation->picks[i]);
}

void mir_coalesce(MirProgram *mir) {
    Coalescer coalescer = {mir, CODEGEN_NEW(mir->codegen, CellUses, mir->cells.count),
                           CODEGEN_NEW(mir->codegen, uint32_t, mir->operations.count)};
    count_uses(&coalescer);

    /* The walk goes backwards, so that a series of moves folds up from its end. */
    for (size_t at = mir->operations.count; at--;) {
        MirOperation *operation = mir->operations.items[at];
        CoalescingPlan plan;
        if (!operation || !mir_write_count(operation) || !make_plan(&coalescer, at, &plan) ||
            !fits(mir, operation, &plan))
            continue;

        if (plan.count > 1 && is_plain_move(mir, operation))
            coalescer.uses[operation->sources[MIR_OPERAND].lanes[0]].moves = 0;
        carry_out(mir, operation, &plan);
    }
    mir_compact(mir);
}
