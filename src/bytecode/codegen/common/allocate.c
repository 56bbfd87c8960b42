/* Register allocation, by a linear scan that gives each bundle a register and each cell a component.
 *
 * A cell's live range runs from the first operation that touches it to the last, and on to the end of any loop that
 * uses it but began after it. Bundles are taken in program order. Each reuses the register of a source that dies
 * where it is made, if it can, and otherwise takes the first register that has room. There is no spilling: a shader
 * that needs too many registers is refused. */
#include "bytecode/codegen/common/mir.h"

typedef struct {
    uint32_t first, last; /* Positions of operations, counted from 1. */
} LiveRange;

/* The search for a register with room passes over a whole group of this many at once, if the group is known to be full.
 */
enum { GROUP_SIZE = 32 };

typedef struct Interference {
    MirCell cell;
    struct Interference *next;
} Interference;

typedef struct {
    MirProgram *mir;
    LiveRange *ranges;            /* By cell. */
    MirCell *hints;               /* By cell: the cell whose register and component it would best take over, or 0. */
    Interference **interferences; /* By bundle: cells that it must not share a register with. */
    bool *has_register;           /* By bundle. */
    uint32_t (*free_at)[4];       /* By register: the last position at which each component is needed. */
    /* By group: the positions before which none of its registers has one, two, three and four components free.
     * Components only get busier, so these stay true until a search of the group renews them. */
    uint32_t (*full_until)[4];
} RegisterAllocator;

static uint32_t *find_loop_ends(const MirProgram *mir) {
    uint32_t *ends = CODEGEN_NEW(mir->codegen, uint32_t, mir->operations.count), open[IR_MAX_NESTING + 1], depth = 0;
    for (uint32_t i = 0; i < mir->operations.count; i++) {
        if (mir->operations.items[i]->traits & MIR_OPENS_LOOP) open[depth++] = i;
        if (mir->operations.items[i]->traits & MIR_CLOSES_LOOP) ends[open[--depth]] = i + 1;
    }
    return ends;
}

/* Makes a live range reach a use at `position`, which lies within `depth` open loops. */
static void extend(LiveRange *range, uint32_t position, const LiveRange *loops, uint32_t depth) {
    if (!range->first) range->first = position;
    for (; depth && loops[depth - 1].first > range->first; depth--) position = loops[depth - 1].last;
    range->last = MAX(range->last, position);
}

static void find_live_ranges(RegisterAllocator *allocator) {
    const MirProgram *mir = allocator->mir;
    const uint32_t *loop_ends = find_loop_ends(mir);
    LiveRange loops[IR_MAX_NESTING + 1];
    uint32_t depth = 0;

    for (uint32_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        MirCell reads[MIR_MAX_READS];
        for (uint32_t j = mir_cells_read(operation, reads); j--;)
            extend(&allocator->ranges[reads[j]], i + 1, loops, depth);
        for (uint32_t j = mir_write_count(operation); j--;)
            extend(&allocator->ranges[operation->result.lanes[j]], i + 1, loops, depth);
        if (operation->traits & MIR_OPENS_LOOP) loops[depth++] = (LiveRange){i + 1, loop_ends[i]};
        if (operation->traits & MIR_CLOSES_LOOP) depth--;
    }
}

/* Suggests for each cell of an operation's result the register and component of a source that is last used there. A
 * move then needs no instruction at all, and a vector that is changed in part stays in one register. */
static void find_hints(RegisterAllocator *allocator, const MirOperation *operation, uint32_t position) {
    for (uint32_t lane = 0; lane < mir_write_count(operation) && operation->traits & MIR_LANEWISE; lane++) {
        MirCell *hint = &allocator->hints[operation->result.lanes[lane]];
        for (const MirOperand *source = operation->sources;
             source < operation->sources + operation->source_count && !*hint; source++)
            if (source->file == FILE_CELLS && allocator->ranges[source->lanes[lane]].last == position &&
                (source->count == 1 || source->lanes[0] != source->lanes[1]))
                *hint = source->lanes[lane];
    }
}

static void add_interference(RegisterAllocator *allocator, MirCell cell, MirCell other) {
    Interference *added = CODEGEN_NEW(allocator->mir->codegen, Interference, 0),
                 **list = &allocator->interferences[cell_info(allocator->mir, cell)->bundle];
    *added = (Interference){other, *list};
    *list = added;
}

static void find_interferences(RegisterAllocator *allocator, const MirOperation *operation) {
    for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
         source++) {
        if (source->file != FILE_CELLS) continue;
        add_interference(allocator, operation->result.lanes[0], source->lanes[0]);
        add_interference(allocator, source->lanes[0], operation->result.lanes[0]);
    }
}

static bool interferes_in(const RegisterAllocator *allocator, uint32_t bundle, uint32_t index) {
    for (const Interference *other = allocator->interferences[bundle]; other; other = other->next)
        if (allocator->has_register[cell_info(allocator->mir, other->cell)->bundle] &&
            cell_bundle(allocator->mir, other->cell)->index == index)
            return true;
    return false;
}

/* Tries each way of putting a bundle's cells, from the one at `next` on, in the components of one register that are
 * not yet `taken`. */
static bool fit_components(const RegisterAllocator *allocator, const MirBundle *bundle, uint32_t next, uint32_t taken,
                           uint32_t *free_at) {
    if (next == bundle->count) return true;

    MirCellInfo *info = cell_info(allocator->mir, bundle->cells[next]);
    const LiveRange *range = &allocator->ranges[bundle->cells[next]];
    if (!range->first) return fit_components(allocator, bundle, next + 1, taken, free_at);

    FOR_EACH_BIT (component, (info->component == ANY_COMPONENT ? 0xf : 1u << info->component) & ~taken) {
        if (free_at[component] > range->first ||
            !fit_components(allocator, bundle, next + 1, taken | 1u << component, free_at))
            continue;
        info->component = (uint8_t)component;
        free_at[component] = range->last;
        return true;
    }
    return false;
}

static bool try_register(RegisterAllocator *allocator, uint32_t number, uint32_t index) {
    MirBundle *bundle = &allocator->mir->bundles.items[number];
    if (interferes_in(allocator, number, index) || !fit_components(allocator, bundle, 0, 0, allocator->free_at[index]))
        return false;

    bundle->index = index;
    allocator->mir->temporaries = MAX(allocator->mir->temporaries, index + 1);
    allocator->has_register[number] = true;
    return true;
}

/* Tries to give a bundle the register of the cell `hint`, with each of its cells in the component that `hints`
 * suggests. Returns whether that has worked. */
static bool try_hint(RegisterAllocator *allocator, uint32_t number, MirCell hint) {
    MirProgram *mir = allocator->mir;
    const MirBundle *bundle = &mir->bundles.items[number];
    uint32_t home = cell_info(mir, hint)->bundle;
    uint8_t components[4];
    if (!hint || !allocator->has_register[home]) return false;

    for (uint32_t i = 0; i < bundle->count; i++) {
        const MirCellInfo *own = cell_info(mir, allocator->hints[bundle->cells[i]]);
        components[i] = cell_info(mir, bundle->cells[i])->component;
        if (own->bundle == home) mir_pin(mir, bundle->cells[i], own->component);
    }

    if (try_register(allocator, number, cell_bundle(mir, hint)->index)) return true;
    for (uint32_t i = 0; i < bundle->count; i++) cell_info(mir, bundle->cells[i])->component = components[i];
    return false;
}

static void sort_four(uint32_t positions[4]) {
    static const uint8_t pairs[][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        uint32_t a = positions[pairs[i][0]], b = positions[pairs[i][1]];
        positions[pairs[i][0]] = MIN(a, b);
        positions[pairs[i][1]] = MAX(a, b);
    }
}

static void note_full_group(RegisterAllocator *allocator, uint32_t group) {
    uint32_t *full_until = memset(allocator->full_until[group], 0xff, sizeof *allocator->full_until), free_at[4];
    for (uint32_t index = group * GROUP_SIZE; index < (group + 1) * GROUP_SIZE; index++) {
        sort_four(memcpy(free_at, allocator->free_at[index], sizeof free_at));
        for (uint32_t i = 0; i < 4; i++) full_until[i] = MIN(full_until[i], free_at[i]);
    }
}

/* Gives a bundle the first register that has room. Returns false if there is none. */
static bool try_all_registers(RegisterAllocator *allocator, uint32_t number) {
    const MirBundle *bundle = &allocator->mir->bundles.items[number];
    uint32_t limit = allocator->mir->codegen->profile->temporaries, starts[4];
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t first = i < bundle->count ? allocator->ranges[bundle->cells[i]].first : 0;
        starts[i] = first ? first : UINT32_MAX;
    }
    sort_four(starts);

    for (uint32_t group = 0; group * GROUP_SIZE < limit; group++) {
        bool is_full = false;
        for (uint32_t i = 0; i < 4; i++) is_full |= allocator->full_until[group][i] > starts[i];
        if (is_full) continue;

        for (uint32_t index = group * GROUP_SIZE; index < MIN((group + 1) * GROUP_SIZE, limit); index++)
            if (try_register(allocator, number, index)) return true;
        note_full_group(allocator, group);
    }
    return false;
}

static void allocate_bundle(RegisterAllocator *allocator, MirCell cell, uint32_t location) {
    MirProgram *mir = allocator->mir;
    const Profile *profile = mir->codegen->profile;
    const MirBundle *bundle = cell_bundle(mir, cell);
    uint32_t number = cell_info(mir, cell)->bundle;
    if (allocator->has_register[number] || bundle->file != FILE_CELLS) return;

    for (uint32_t i = bundle->count; i--;)
        if (try_hint(allocator, number, allocator->hints[bundle->cells[i]])) return;
    if (try_all_registers(allocator, number)) return;
    codegen_fail(mir->codegen, location, ERROR_TOO_MANY_TEMPORARIES, "maximum temp register index exceeded: %s has %u",
                 profile->name, profile->temporaries);
}

static void rename_cell(const MirProgram *mir, MirCell first_register, MirCell *cell) {
    if (*cell && !cell_is_output(mir, *cell))
        *cell = first_register + 4 * cell_bundle(mir, *cell)->index + cell_info(mir, *cell)->component;
}

static void rename_operand(const MirProgram *mir, MirCell first_register, MirOperand *operand) {
    rename_cell(mir, first_register, &operand->relative);
    for (uint32_t i = 0; i < operand->count && operand->file == FILE_CELLS; i++)
        rename_cell(mir, first_register, &operand->lanes[i]);
}

/* Whether an operation moves a register onto itself. */
static bool is_idle(const MirProgram *mir, const MirOperation *operation) {
    return operation->opcode == mir->target.mov && !operation->saturate && operation->result.file == FILE_CELLS &&
           operands_agree(&operation->result, &operation->sources[MIR_OPERAND]) &&
           !memcmp(operation->result.lanes, operation->sources[MIR_OPERAND].lanes,
                   operation->result.count * sizeof(MirCell));
}

/* Makes one bundle for each register, and points all operands at those. */
static void rename_to_registers(MirProgram *mir) {
    MirCell first_register = (MirCell)mir->cells.count;
    for (uint32_t index = 0; index < mir->temporaries; index++) mir_register(mir, FILE_CELLS, index);

    for (size_t i = 0; i < mir->operations.count; i++) {
        MirOperation *operation = mir->operations.items[i];
        rename_operand(mir, first_register, &operation->result);
        for (uint32_t j = 0; j < COUNT_OF(operation->slot_indices); j++)
            rename_cell(mir, first_register, &operation->slot_indices[j]);
        for (uint32_t j = 0; j < operation->source_count; j++)
            rename_operand(mir, first_register, &operation->sources[j]);
        if (is_idle(mir, operation)) mir->operations.items[i] = NULL;
    }

    mir_compact(mir);
    mir->is_allocated = true;
}

void mir_allocate(MirProgram *mir) {
    assert(!mir->is_allocated);
    Codegen *codegen = mir->codegen;
    size_t groups = DIVIDE_UP(MIN(codegen->profile->temporaries, mir->bundles.count), GROUP_SIZE);
    RegisterAllocator allocator = {mir,
                                   CODEGEN_NEW(codegen, LiveRange, mir->cells.count),
                                   CODEGEN_NEW(codegen, MirCell, mir->cells.count),
                                   CODEGEN_NEW(codegen, Interference *, mir->bundles.count),
                                   CODEGEN_NEW(codegen, bool, mir->bundles.count),
                                   (uint32_t(*)[4])CODEGEN_NEW(codegen, uint32_t, 4 * groups * GROUP_SIZE),
                                   (uint32_t(*)[4])CODEGEN_NEW(codegen, uint32_t, 4 * groups)};
    find_live_ranges(&allocator);

    for (uint32_t i = 0; i < mir->operations.count; i++) {
        if (mir->operations.items[i]->traits & MIR_APART) find_interferences(&allocator, mir->operations.items[i]);
        find_hints(&allocator, mir->operations.items[i], i + 1);
    }

    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        MirCell reads[MIR_MAX_READS];
        for (uint32_t j = mir_cells_read(operation, reads); j--;)
            allocate_bundle(&allocator, reads[j], operation->location);
        if (mir_write_count(operation)) allocate_bundle(&allocator, operation->result.lanes[0], operation->location);
    }

    rename_to_registers(mir);
    mir_pack_registers(mir);
}
