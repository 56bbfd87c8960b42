/* Makes and edits the machine IR's operations, operands, cells and bundles, and removes dead operations. */
#include "bytecode/codegen/common/mir.h"

enum { MOST_OPERATIONS = 1 << 20, MOST_PAIRS = MIR_MAX_SOURCES + 1 };

void mir_begin(MirProgram *mir, Codegen *codegen, const MirTarget *target) {
    *mir = (MirProgram){.codegen = codegen, .target = *target};
    mir_cell(mir);
}

static void give_own_bundle(MirProgram *mir, MirCell cell) {
    cell_info(mir, cell)->bundle = (uint32_t)mir->bundles.count;
    ARENA_PUSH(&mir->codegen->arena, mir->bundles, (MirBundle){.count = 1, .file = FILE_CELLS, .cells = {cell}});
}

MirCell mir_cell(MirProgram *mir) {
    MirCell cell = (MirCell)mir->cells.count;
    ARENA_PUSH(&mir->codegen->arena, mir->cells, (MirCellInfo){.component = ANY_COMPONENT});
    give_own_bundle(mir, cell);
    return cell;
}

MirCell mir_register(MirProgram *mir, uint8_t file, uint32_t index) {
    MirCell first = (MirCell)mir->cells.count;
    uint32_t bundle = (uint32_t)mir->bundles.count;
    for (uint8_t i = 0; i < 4; i++)
        ARENA_PUSH(&mir->codegen->arena, mir->cells, (MirCellInfo){.bundle = bundle, .component = i});
    ARENA_PUSH(&mir->codegen->arena, mir->bundles,
               (MirBundle){4, file, index, {first, first + 1, first + 2, first + 3}});
    return first;
}

MirCell mir_output(MirProgram *mir, uint8_t file, uint32_t index, uint32_t component) {
    for (size_t i = 0; i < mir->outputs.count; i++) {
        const MirBundle *bundle = &mir->bundles.items[mir->outputs.items[i]];
        if (bundle->file == file && bundle->index == index) return bundle->cells[component];
    }
    ARENA_PUSH(&mir->codegen->arena, mir->outputs, (uint32_t)mir->bundles.count);
    return mir_register(mir, file, index) + component;
}

MirOperation *mir_add(MirProgram *mir, const MirOperation *operation) {
    if (mir->operations.count == MOST_OPERATIONS)
        codegen_fail(mir->codegen, operation->location, ERROR_TOO_MANY_INSTRUCTIONS,
                     "the shader has over %d scalar operations", MOST_OPERATIONS);

    MirOperation *added = arena_allocate_raw(&mir->codegen->arena, sizeof *added, _Alignof(MirOperation));
    *added = *operation;
    ARENA_PUSH(&mir->codegen->arena, mir->operations, added);
    return added;
}

MirOperations mir_take_operations(MirProgram *mir) {
    MirOperations operations = mir->operations;
    mir->operations = (MirOperations){0};
    return operations;
}

void mir_compact(MirProgram *mir) {
    size_t kept = 0;
    for (size_t i = 0; i < mir->operations.count; i++)
        if (mir->operations.items[i]) mir->operations.items[kept++] = mir->operations.items[i];
    mir->operations.count = kept;
}

MirOperand operand_lane(const MirOperand *operand, uint32_t lane) {
    assert(lane < COUNT_OF(operand->lanes));
    MirOperand scalar = *operand;
    scalar.count = 1;
    memset(scalar.lanes, 0, sizeof scalar.lanes);
    scalar.lanes[0] = operand->lanes[lane];
    return scalar;
}

MirOperand operand_negated(MirOperand operand) {
    if (operand.file != FILE_LITERAL) operand.modifiers ^= MODIFIER_NEGATE;
    for (uint32_t i = 0; i < operand.count && operand.file == FILE_LITERAL; i++) operand.lanes[i] ^= 0x80000000u;
    return operand;
}

MirOperand operand_absolute(MirOperand operand) {
    if (operand.file == FILE_LITERAL) return operand_of_bits(operand.lanes[0] & INT32_MAX);
    operand.modifiers = MODIFIER_ABSOLUTE;
    return operand;
}

uint32_t operand_component(const MirProgram *mir, const MirOperand *operand, uint32_t lane) {
    return operand->file == FILE_CELLS ? cell_info(mir, operand->lanes[lane])->component : operand->lanes[lane];
}

uint32_t operand_mask(const MirProgram *mir, const MirOperand *operand) {
    uint32_t mask = 0;
    for (uint32_t i = 0; i < operand->count; i++) mask |= 1u << operand_component(mir, operand, i);
    return mask;
}

uint32_t mir_swizzle_position(const MirProgram *mir, const MirOperation *operation, uint32_t lane) {
    return operation->traits & MIR_LANEWISE ? operand_component(mir, &operation->result, lane) : lane;
}

uint32_t mir_cells_read(const MirOperation *operation, MirCell cells[MIR_MAX_READS]) {
    uint32_t count = 0;
    if (operation->result.relative) cells[count++] = operation->result.relative;
    for (uint32_t i = 0; i < COUNT_OF(operation->slot_indices); i++)
        if (operation->slot_indices[i]) cells[count++] = operation->slot_indices[i];

    for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
         source++) {
        if (source->relative) cells[count++] = source->relative;
        for (uint32_t i = 0; i < source->count && source->file == FILE_CELLS; i++) cells[count++] = source->lanes[i];
    }
    return count;
}

void mir_rearrange_lanes(MirOperation *operation, const uint8_t *from, uint32_t count) {
    assert(count <= COUNT_OF(operation->picks));
    MirOperation old = *operation;
    operation->result.count = (uint8_t)count;
    for (uint32_t i = 0; i < count; i++) operation->picks[i] = old.picks[from[i]];

    for (uint32_t j = 0; j < operation->source_count && (operation->traits & MIR_LANEWISE); j++) {
        operation->sources[j].count = (uint8_t)count;
        for (uint32_t i = 0; i < count; i++) operation->sources[j].lanes[i] = old.sources[j].lanes[from[i]];
    }
}

/* Returns a mask of the components that a bundle's cells are fixed to. ANY_COMPONENT sets bit 4, which is dropped. */
static uint32_t pinned_components(const MirProgram *mir, const MirBundle *bundle) {
    uint32_t mask = 0;
    for (uint32_t i = 0; i < bundle->count; i++) mask |= 1u << cell_info(mir, bundle->cells[i])->component;
    return mask & 0xf;
}

static bool join(MirProgram *mir, uint32_t into, uint32_t from) {
    MirBundle *a = &mir->bundles.items[into], *b = &mir->bundles.items[from];
    if (a->count + b->count > 4 || pinned_components(mir, a) & pinned_components(mir, b)) return false;

    for (uint32_t i = 0; i < b->count; i++) {
        a->cells[a->count++] = b->cells[i];
        cell_info(mir, b->cells[i])->bundle = into;
    }
    return true;
}

bool mir_unite(MirProgram *mir, const MirCell (*pairs)[2], uint32_t count) {
    /* A bundle that has been joined to another keeps its own list of cells, so the join can be undone. */
    uint32_t joins[MOST_PAIRS][2], done = 0;
    assert(count <= MOST_PAIRS);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t into = cell_info(mir, pairs[i][0])->bundle, from = cell_info(mir, pairs[i][1])->bundle;
        if (into == from) continue;
        if (join(mir, into, from)) {
            joins[done][0] = into;
            joins[done++][1] = from;
            continue;
        }

        while (done--) {
            const MirBundle *joined = &mir->bundles.items[joins[done][1]];
            mir->bundles.items[joins[done][0]].count -= joined->count;
            for (uint32_t j = 0; j < joined->count; j++) cell_info(mir, joined->cells[j])->bundle = joins[done][1];
        }
        return false;
    }
    return true;
}

bool mir_pin(MirProgram *mir, MirCell cell, uint32_t component) {
    MirCellInfo *info = cell_info(mir, cell);
    if (info->component == ANY_COMPONENT && !(pinned_components(mir, cell_bundle(mir, cell)) >> component & 1))
        info->component = (uint8_t)component;
    return info->component == component;
}

void mir_detach(MirProgram *mir, MirCell cell) {
    MirBundle *bundle = cell_bundle(mir, cell);
    if (bundle->count == 1) return;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->cells[i] != cell) bundle->cells[kept++] = bundle->cells[i];
    bundle->count = (uint8_t)kept;
    give_own_bundle(mir, cell);
}

static bool is_needed(const MirProgram *mir, const MirOperation *operation, const bool *is_read) {
    bool needed = operation->traits & (MIR_EFFECT | MIR_FLOW);
    for (uint32_t i = 0; i < mir_write_count(operation) && !needed; i++)
        needed = is_read[operation->result.lanes[i]] || cell_is_output(mir, operation->result.lanes[i]);
    return needed;
}

void mir_remove_dead_operations(MirProgram *mir) {
    bool *is_read = CODEGEN_NEW(mir->codegen, bool, mir->cells.count),
         *is_kept = CODEGEN_NEW(mir->codegen, bool, mir->operations.count);
    bool *was_passed = CODEGEN_NEW(mir->codegen, bool, mir->cells.count);

    /* The walk goes backwards. Only in a loop is a cell read before the operation that writes it, and only then must
     * the walk be repeated. `was_passed` marks the cells whose writer has been passed over as dead. */
    for (bool again = true; again;) {
        again = false;
        for (size_t i = mir->operations.count; i--;) {
            const MirOperation *operation = mir->operations.items[i];
            if (is_kept[i]) continue;
            is_kept[i] = is_needed(mir, operation, is_read);
            MirCell reads[MIR_MAX_READS];
            for (uint32_t j = 0; j < mir_write_count(operation) && !is_kept[i]; j++)
                was_passed[operation->result.lanes[j]] = true;

            for (uint32_t j = is_kept[i] ? mir_cells_read(operation, reads) : 0; j--;) {
                again |= was_passed[reads[j]] && !is_read[reads[j]];
                is_read[reads[j]] = true;
            }
        }
    }

    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        if (is_kept[i]) continue;
        for (uint32_t j = 0; j < mir_write_count(operation); j++) mir_detach(mir, operation->result.lanes[j]);
        mir->operations.items[i] = NULL;
    }
    mir_compact(mir);
}
