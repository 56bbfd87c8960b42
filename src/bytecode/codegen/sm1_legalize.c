/* The rules that Direct3D 9's validator has for single instructions, and which packing does not know: one register of
 * each kind but the temporaries, few swizzles in ps_2_0, and the address register. */
#include "bytecode/codegen/sm1_target.h"

enum { REMEMBERED_COPIES = 4 };

typedef struct {
    Sm1Target *target;
    Machine *machine;
    Steps packed;
    size_t at;
    bool *is_written; /* By cell of the packed steps. */
    size_t cell_count;
    Cell addresses[4]; /* What each component of a0 holds. */
    uint32_t next_address;
    Operand copied[REMEMBERED_COPIES], copies[REMEMBERED_COPIES];
    uint32_t copy_count;
} Legalizer;

static void add_legally(Legalizer *legalizer, Step step);

static bool is_restricted(const Legalizer *legalizer) { return !sm1_has(legalizer->target, PROFILE_ANY_SWIZZLE); }

/* New cells for an operand. Where components are chosen already, these stand where the step wants them. */
static Operand new_cells(Legalizer *legalizer, const Step *step, uint32_t count) {
    Machine *machine = legalizer->machine;
    Operand cells = {.file = FILE_CELLS, .count = (uint8_t)count};
    for (uint32_t i = 0; i < count; i++) {
        cells.lanes[i] = machine_cell(machine);
        machine_unite_two(machine, cells.lanes[0], cells.lanes[i]);
        if (is_restricted(legalizer) && count > 1)
            machine_pin(machine, cells.lanes[i], step_position(machine, step, i));
    }
    return cells;
}

static void add_move(Legalizer *legalizer, uint16_t opcode, Operand to, Operand from, uint32_t location) {
    add_legally(legalizer, (Step){.opcode = opcode,
                                  .traits = STEP_ARITHMETIC,
                                  .location = location,
                                  .source_count = 1,
                                  .result = to,
                                  .sources = {from}});
}

static bool reuse_copy(const Legalizer *legalizer, const Step *step, Operand *source) {
    for (uint32_t i = 0; i < MIN(legalizer->copy_count, REMEMBERED_COPIES); i++) {
        const Operand *copied = &legalizer->copied[i];
        Operand reused = {.file = FILE_CELLS, .count = source->count};
        uint32_t found = 0;
        for (uint32_t lane = 0; lane < source->count && operands_agree(copied, source); lane++)
            for (uint32_t j = 0; j < copied->count && found == lane; j++)
                if (copied->lanes[j] == source->lanes[lane]) reused.lanes[found++] = legalizer->copies[i].lanes[j];
        if (found < source->count || sm1_source_swizzle(legalizer->target, step, &reused) < 0) continue;
        *source = reused;
        return true;
    }
    return false;
}

static void copy_source(Legalizer *legalizer, Step *step, Operand *source) {
    uint8_t modifiers = source->modifiers;
    source->modifiers = 0;
    bool is_lasting = source->file != FILE_CELLS && !source->relative, is_one_value = true;
    for (uint32_t i = 1; i < source->count; i++) is_one_value &= source->lanes[i] == source->lanes[0];
    if (!is_lasting || !reuse_copy(legalizer, step, source)) {
        Operand from = is_one_value ? operand_lane(source, 0) : *source, copy = new_cells(legalizer, step, from.count);
        add_move(legalizer, D3DSIO_MOV, copy, from, step->location);
        if (is_lasting) {
            legalizer->copied[legalizer->copy_count % REMEMBERED_COPIES] = from;
            legalizer->copies[legalizer->copy_count++ % REMEMBERED_COPIES] = copy;
        }
        for (; copy.count < source->count; copy.count++) copy.lanes[copy.count] = copy.lanes[0];
        *source = copy;
    }
    source->modifiers = modifiers;
}

static uint32_t port_of(const Operand *operand) {
    return operand->file == FILE_LITERAL ? FILE_OF_TARGET + D3DSPR_CONST : operand->file;
}

static bool shares_register(const Operand *a, const Operand *b) {
    return a->file == b->file && a->index == b->index && a->offset == b->offset && a->relative == b->relative;
}

/* A source that has to go through a temporary, or null. Of two that clash it is the one that fewer others share. */
static Operand *find_crowded(const Legalizer *legalizer, Step *step) {
    Operand *last_literal = NULL, *crowded = NULL;
    uint32_t least_sharers = UINT32_MAX;
    for (Operand *source = step->sources; source < step->sources + step->source_count; source++) {
        uint32_t sharers = 0, rivals = 0;
        for (const Operand *other = step->sources; other < step->sources + step->source_count; other++)
            if (source->file != FILE_CELLS && port_of(other) == port_of(source))
                ++*(shares_register(source, other) ? &sharers : &rivals);
        bool is_read_too_often = sharers == 3 && legalizer->target->profile.version < SM1_3_0 &&
                                 port_of(source) == FILE_OF_TARGET + D3DSPR_CONST;
        if ((rivals || is_read_too_often) && sharers < least_sharers) {
            crowded = source;
            least_sharers = sharers;
        }
        if (source->file == FILE_LITERAL) last_literal = source;
    }
    uint8_t swizzles[STEP_SOURCES];
    return crowded || !last_literal || sm1_fit_literals(legalizer->target, step, &(Literals){0}, swizzles)
               ? crowded
               : last_literal;
}

static void double_by_adding(Step *step) {
    const Operand *factor = &step->sources[1];
    bool doubles = step->opcode == D3DSIO_MUL && factor->file == FILE_LITERAL;
    for (uint32_t i = 0; i < factor->count && doubles; i++) doubles = factor->lanes[i] == bits_of_float(2);
    if (!doubles) return;
    step->opcode = D3DSIO_ADD;
    step->sources[1] = step->sources[0];
}

static uint32_t find_address(const Cell addresses[4], Cell cell) {
    uint32_t component = 0;
    while (component < 4 && addresses[component] != cell) component++;
    return component;
}

/* With a cell go the others of its register that will soon be indices too. */
static void load_addresses(Legalizer *legalizer, Cell cell, uint32_t location) {
    enum { REACH = 64 };
    Machine *machine = legalizer->machine;
    bool has_four = legalizer->target->profile.version >= SM1_2_0;
    Operand from = operand_of_cell(cell), to = from;
    for (size_t i = legalizer->at; i < MIN(legalizer->at + REACH, legalizer->packed.count) && has_four; i++) {
        const Step *step = legalizer->packed.items[i];
        for (const Operand *source = step->sources; source < step->sources + step->source_count; source++)
            if (source->relative && legalizer->is_written[source->relative] &&
                find_address(from.lanes, source->relative) == 4 &&
                cell_bundle(machine, source->relative) == cell_bundle(machine, cell))
                from.lanes[from.count++] = source->relative;
    }
    for (to.count = 0; to.count < from.count; to.count++) {
        uint32_t component = has_four ? legalizer->next_address++ % 4 : 0;
        to.lanes[to.count] = machine_output(machine, FILE_OF_TARGET + D3DSPR_ADDR, 0, component);
        legalizer->addresses[component] = from.lanes[to.count];
    }
    add_move(legalizer, has_four ? D3DSIO_MOVA : D3DSIO_MOV, to, from, location);
}

static void use_address_register(Legalizer *legalizer, Step *step) {
    for (Operand *source = step->sources; source < step->sources + step->source_count; source++) {
        if (!source->relative) continue;
        if (find_address(legalizer->addresses, source->relative) == 4)
            load_addresses(legalizer, source->relative, step->location);
        source->relative = machine_output(legalizer->machine, FILE_OF_TARGET + D3DSPR_ADDR, 0,
                                          find_address(legalizer->addresses, source->relative));
    }
}

static Operand *find_badly_swizzled(const Legalizer *legalizer, Step *step) {
    for (Operand *source = step->sources; source < step->sources + step->source_count && is_restricted(legalizer);
         source++)
        if (source->file != FILE_LITERAL && sm1_source_swizzle(legalizer->target, step, source) < 0) return source;
    return NULL;
}

static Step with_lanes(const Step *step, uint32_t mask) {
    Step part = *step;
    uint8_t from[4] = {0};
    uint32_t count = 0;
    FOR_EACH_BIT (lane, mask) {
        part.result.lanes[count] = step->result.lanes[lane];
        from[count++] = (uint8_t)lane;
    }
    step_rearrange(&part, from, count);
    return part;
}

static void add_in_parts(Legalizer *legalizer, const Step *step) {
    for (uint32_t left = low_bits(step->result.count), best; left; left &= ~best) {
        best = 0;
        for (uint32_t mask = left; mask; mask = (mask - 1) & left) {
            Step part = with_lanes(step, mask);
            if (__builtin_popcount(mask) > __builtin_popcount(best) && !find_badly_swizzled(legalizer, &part))
                best = mask;
        }
        add_legally(legalizer, with_lanes(step, best));
    }
}

static bool reads_own_result(const Machine *machine, const Step *step, bool by_register) {
    Cell reads[STEP_MOST_READS];
    for (uint32_t i = step_reads(step, reads); i--;)
        for (uint32_t j = 0; j < step_write_count(step); j++)
            if (by_register ? cell_bundle(machine, reads[i]) == cell_bundle(machine, step->result.lanes[j])
                            : reads[i] == step->result.lanes[j])
                return true;
    return false;
}

static void add_by_way_of_temporary(Legalizer *legalizer, Step step) {
    Operand result = step.result;
    step.result = new_cells(legalizer, &step, result.count);
    for (uint32_t i = 0; i < result.count && step.traits & STEP_UNSWIZZLED; i++)
        machine_pin(legalizer->machine, step.result.lanes[i], step.picks[i]);
    add_legally(legalizer, step);
    add_move(legalizer, D3DSIO_MOV, result, step.result, step.location);
}

static void add_legally(Legalizer *legalizer, Step step) {
    Machine *machine = legalizer->machine;
    if (step.traits & STEP_APART && reads_own_result(machine, &step, true)) {
        add_by_way_of_temporary(legalizer, step);
        return;
    }
    double_by_adding(&step);
    for (Operand *source; (source = find_crowded(legalizer, &step));) copy_source(legalizer, &step, source);
    for (Operand *source; (source = find_badly_swizzled(legalizer, &step));) {
        if (step.traits & STEP_LANEWISE && !reads_own_result(machine, &step, false)) {
            add_in_parts(legalizer, &step);
            return;
        }
        copy_source(legalizer, &step, source);
    }
    use_address_register(legalizer, &step);
    machine_add(machine, &step);
    for (uint32_t i = 0; i < step_write_count(&step); i++) {
        Cell cell = step.result.lanes[i];
        if (cell < legalizer->cell_count) legalizer->is_written[cell] = true;
        for (uint32_t j = 0; j < 4; j++)
            if (legalizer->addresses[j] == cell) legalizer->addresses[j] = 0;
    }
    if (!(step.traits & STEP_FLOW)) return;
    memset(legalizer->addresses, 0, sizeof legalizer->addresses);
    legalizer->copy_count = 0;
}

static bool has_same_lanes(const Operand *a, const Operand *b) {
    uint32_t matched = 0;
    for (uint32_t i = 0; i < 9; i++) matched |= a->lanes[i / 3] == b->lanes[i % 3] ? 1u << i / 3 | 8u << i % 3 : 0;
    return a->count == 3 && b->count == 3 && operands_agree(a, b) && matched == 0x3f;
}

static bool is_sole_reader(const Step *maker, const Operand *source, const uint32_t *reads) {
    return maker->result.count == 1 && source->file == FILE_CELLS && !source->modifiers && !maker->saturate &&
           source->lanes[0] == maker->result.lanes[0] && source->lanes[source->count - 1] == source->lanes[0] &&
           source->lanes[source->count / 2] == source->lanes[0] && reads[source->lanes[0]] == source->count;
}

/* dp3, rsq and mul in a row are nrm, if the product can go to x, y and z of another temporary. */
static bool join_to_nrm(Machine *machine, Step **steps, const uint32_t *reads) {
    const Step *dot = steps[0], *root = steps[1];
    Step *product = steps[2];
    if (!dot || !root || dot->opcode != D3DSIO_DP3 || root->opcode != D3DSIO_RSQ || product->opcode != D3DSIO_MUL)
        return false;
    uint32_t side = is_sole_reader(root, &product->sources[0], reads);
    const Operand *vector = &product->sources[side];
    if (!is_sole_reader(dot, &root->sources[0], reads) || !is_sole_reader(root, &product->sources[!side], reads) ||
        memcmp(dot->sources[0].lanes, dot->sources[1].lanes, 3 * sizeof(Cell)) != 0 ||
        !operands_agree(&dot->sources[0], &dot->sources[1]) || !has_same_lanes(&dot->sources[0], vector) ||
        cell_is_output(machine, product->result.lanes[0]) || cell_info(machine, root->result.lanes[0])->is_variable ||
        cell_info(machine, dot->result.lanes[0])->is_variable ||
        (vector->file == FILE_CELLS &&
         cell_bundle(machine, vector->lanes[0]) == cell_bundle(machine, product->result.lanes[0])))
        return false;
    const Bundle *bundle = cell_bundle(machine, product->result.lanes[0]);
    for (uint32_t i = 0; i < bundle->count; i++) {
        uint32_t lane = find_address((const Cell[]){product->result.lanes[0], product->result.lanes[1],
                                                    product->result.lanes[2], bundle->cells[i]},
                                     bundle->cells[i]);
        uint32_t component = cell_info(machine, bundle->cells[i])->component;
        if (component != ANY_COMPONENT && component != lane) return false;
    }
    for (uint32_t i = 0; i < 3; i++) machine_pin(machine, product->result.lanes[i], i);
    *product = (Step){.opcode = D3DSIO_NRM,
                      .traits = STEP_TUPLE | STEP_UNSWIZZLED | STEP_APART,
                      .saturate = product->saturate,
                      .source_count = 1,
                      .picks = {0, 1, 2},
                      .location = product->location,
                      .result = product->result,
                      .sources = {*vector}};
    return true;
}

static void use_nrm(Machine *machine) {
    uint32_t *reads = JOB_NEW(machine->job, uint32_t, machine->cells.count);
    Step **steps = machine->steps.items;
    Cell cells[STEP_MOST_READS];
    for (size_t i = 0; i < machine->steps.count; i++)
        for (uint32_t j = step_reads(steps[i], cells); j--;) reads[cells[j]]++;
    for (size_t i = 0; i + 2 < machine->steps.count; i++) {
        if (!join_to_nrm(machine, &steps[i], reads)) continue;
        for (size_t j = i; j < i + 2; j++) {
            machine_detach(machine, steps[j]->result.lanes[0]);
            steps[j] = NULL;
        }
    }
    machine_compact(machine);
}

void sm1_legalize(Sm1Target *target) {
    Machine *machine = &target->machine;
    if (target->profile.version >= SM1_2_0) use_nrm(machine);
    if (!sm1_has(target, PROFILE_ANY_SWIZZLE)) sm1_choose_components(target);
    Legalizer legalizer = {.target = target,
                           .machine = machine,
                           .packed = machine_take_steps(machine),
                           .is_written = JOB_NEW(target->job, bool, machine->cells.count),
                           .cell_count = machine->cells.count};
    for (; legalizer.at < legalizer.packed.count; legalizer.at++)
        add_legally(&legalizer, *legalizer.packed.items[legalizer.at]);
}
