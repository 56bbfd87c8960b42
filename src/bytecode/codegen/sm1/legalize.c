/* Legalization: makes each instruction keep the rules of Direct3D 9's validator, which packing does not know. An
 * instruction may read only one register of each file but the temporaries, ps_2_0 has few swizzles, and relative
 * addressing must go through a0. It also forms nrm. */
#include "bytecode/codegen/sm1/target.h"

enum { REMEMBERED_COPIES = 4 };

typedef struct {
    Sm1Target *target;
    MirProgram *mir;
    MirOperations packed;
    size_t at;
    bool *is_written; /* By cell, for the cells that existed before this pass. */
    size_t cell_count;
    MirCell addresses[4]; /* What each component of a0 holds. */
    uint32_t next_address;
    /* The last inputs and constants that were copied to temporaries, and those temporaries. */
    MirOperand copied[REMEMBERED_COPIES], copies[REMEMBERED_COPIES];
    uint32_t copy_count;
} Legalizer;

static void add_legally(Legalizer *legalizer, MirOperation operation);

static bool is_restricted(const Legalizer *legalizer) { return !sm1_has(legalizer->target, PROFILE_ANY_SWIZZLE); }

/* Returns an operand of `count` new cells in one register. In profiles with few swizzles, whose components have been
 * chosen already, the cells are pinned to where the operation needs no swizzle for them. */
static MirOperand new_cells(Legalizer *legalizer, const MirOperation *operation, uint32_t count) {
    MirProgram *mir = legalizer->mir;
    MirOperand cells = {.file = FILE_CELLS, .count = (uint8_t)count};
    for (uint32_t i = 0; i < count; i++) {
        cells.lanes[i] = mir_cell(mir);
        mir_unite_two(mir, cells.lanes[0], cells.lanes[i]);
        if (is_restricted(legalizer) && count > 1)
            mir_pin(mir, cells.lanes[i], mir_swizzle_position(mir, operation, i));
    }
    return cells;
}

static void add_move(Legalizer *legalizer, uint16_t opcode, MirOperand to, MirOperand from, uint32_t location) {
    add_legally(legalizer, (MirOperation){.opcode = opcode,
                                          .traits = MIR_ARITHMETIC,
                                          .location = location,
                                          .source_count = 1,
                                          .result = to,
                                          .sources = {from}});
}

static bool reuse_copy(const Legalizer *legalizer, const MirOperation *operation, MirOperand *source) {
    for (uint32_t i = 0; i < MIN(legalizer->copy_count, REMEMBERED_COPIES); i++) {
        const MirOperand *copied = &legalizer->copied[i];
        MirOperand reused = {.file = FILE_CELLS, .count = source->count};
        uint32_t found = 0;

        for (uint32_t lane = 0; lane < source->count && operands_agree(copied, source); lane++)
            for (uint32_t j = 0; j < copied->count && found == lane; j++)
                if (copied->lanes[j] == source->lanes[lane]) reused.lanes[found++] = legalizer->copies[i].lanes[j];
        if (found < source->count || sm1_source_swizzle(legalizer->target, operation, &reused) < 0) continue;
        *source = reused;
        return true;
    }
    return false;
}

/* Moves a source to a temporary, or reuses an earlier such copy, and makes the operation read that. */
static void copy_source(Legalizer *legalizer, MirOperation *operation, MirOperand *source) {
    uint8_t modifiers = source->modifiers;
    source->modifiers = 0;

    bool is_lasting = source->file != FILE_CELLS && !source->relative, is_one_value = true;
    for (uint32_t i = 1; i < source->count; i++) is_one_value &= source->lanes[i] == source->lanes[0];
    if (!is_lasting || !reuse_copy(legalizer, operation, source)) {
        MirOperand from = is_one_value ? operand_lane(source, 0) : *source,
                   copy = new_cells(legalizer, operation, from.count);
        add_move(legalizer, D3DSIO_MOV, copy, from, operation->location);
        if (is_lasting) {
            legalizer->copied[legalizer->copy_count % REMEMBERED_COPIES] = from;
            legalizer->copies[legalizer->copy_count++ % REMEMBERED_COPIES] = copy;
        }
        for (; copy.count < source->count; copy.count++) copy.lanes[copy.count] = copy.lanes[0];
        *source = copy;
    }
    source->modifiers = modifiers;
}

/* v and t registers share a port, as do constants and literals. */
static uint32_t read_port_of(const MirOperand *operand) {
    if (sm1_is_file(operand, D3DSPR_TEXTURE)) return FILE_OF_TARGET + D3DSPR_INPUT;
    return operand->file == FILE_LITERAL ? FILE_OF_TARGET + D3DSPR_CONST : operand->file;
}

/* Whether one read serves two operands. A constant is read either with _abs or without. */
static bool shares_register(const MirOperand *a, const MirOperand *b) {
    return a->file == b->file && a->index == b->index && a->offset == b->offset && a->relative == b->relative &&
           (!sm1_is_file(a, D3DSPR_CONST) || !((a->modifiers ^ b->modifiers) & MODIFIER_ABSOLUTE));
}

/* Returns a source that has to go through a temporary because its register file's read port is taken, or null. Of two
 * sources that clash, it picks the one whose register fewer other sources share. */
static MirOperand *find_crowded(const Legalizer *legalizer, MirOperation *operation) {
    MirOperand *last_literal = NULL, *crowded = NULL;
    uint32_t least_sharers = UINT32_MAX;
    for (MirOperand *source = operation->sources; source < operation->sources + operation->source_count; source++) {
        uint32_t sharers = 0, rivals = 0;
        for (const MirOperand *other = operation->sources; other < operation->sources + operation->source_count;
             other++) {
            if (source->file == FILE_CELLS || read_port_of(other) != read_port_of(source)) continue;
            if (shares_register(source, other))
                sharers++;
            else
                rivals++;
        }

        bool is_read_too_often = sharers == 3 && legalizer->target->profile.version >> 8 == 2 &&
                                 read_port_of(source) == FILE_OF_TARGET + D3DSPR_CONST;
        if ((rivals || is_read_too_often) && sharers < least_sharers) {
            crowded = source;
            least_sharers = sharers;
        }
        if (source->file == FILE_LITERAL) last_literal = source;
    }

    uint8_t swizzles[MIR_MAX_SOURCES];
    if (crowded || !last_literal) return crowded;
    /* All of an instruction's literals must fit in one constant register. */
    return sm1_fit_literals(legalizer->target, operation, &(Sm1Literals){0}, swizzles) ? NULL : last_literal;
}

/* Turns x * 2 into x + x, which needs no constant register. */
static void double_by_adding(MirOperation *operation) {
    const MirOperand *factor = &operation->sources[MIR_RIGHT];
    bool doubles = operation->opcode == D3DSIO_MUL && factor->file == FILE_LITERAL;
    for (uint32_t i = 0; i < factor->count && doubles; i++) doubles = factor->lanes[i] == bits_of_float(2);
    if (!doubles) return;
    operation->opcode = D3DSIO_ADD;
    operation->sources[MIR_RIGHT] = operation->sources[MIR_LEFT];
}

/* The index of a cell among four, or 4 if it is not among them. */
static uint32_t find_address(const MirCell addresses[4], MirCell cell) {
    uint32_t component = 0;
    while (component < 4 && addresses[component] != cell) component++;
    return component;
}

/* Loads a cell into a0. Other cells of its register that will soon be used as indices go with it, in the same mova. */
static void load_addresses(Legalizer *legalizer, MirCell cell, uint32_t location) {
    enum { REACH = 64 };
    MirProgram *mir = legalizer->mir;
    bool has_four = legalizer->target->profile.version >= SM1_2_0;
    MirOperand from = operand_of_cell(cell), to = from;

    for (size_t i = legalizer->at; i < MIN(legalizer->at + REACH, legalizer->packed.count) && has_four; i++) {
        const MirOperation *operation = legalizer->packed.items[i];
        for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
             source++)
            if (source->relative && legalizer->is_written[source->relative] &&
                find_address(from.lanes, source->relative) == 4 &&
                cell_bundle(mir, source->relative) == cell_bundle(mir, cell))
                from.lanes[from.count++] = source->relative;
    }

    for (to.count = 0; to.count < from.count; to.count++) {
        uint32_t component = has_four ? legalizer->next_address++ % 4 : 0;
        to.lanes[to.count] = mir_output(mir, FILE_OF_TARGET + D3DSPR_ADDR, 0, component);
        legalizer->addresses[component] = from.lanes[to.count];
    }
    add_move(legalizer, has_four ? D3DSIO_MOVA : D3DSIO_MOV, to, from, location);
}

static void use_address_register(Legalizer *legalizer, MirOperation *operation) {
    for (MirOperand *source = operation->sources; source < operation->sources + operation->source_count; source++) {
        if (!source->relative) continue;
        if (find_address(legalizer->addresses, source->relative) == 4)
            load_addresses(legalizer, source->relative, operation->location);
        source->relative = mir_output(legalizer->mir, FILE_OF_TARGET + D3DSPR_ADDR, 0,
                                      find_address(legalizer->addresses, source->relative));
    }
}

static MirOperand *find_badly_swizzled(const Legalizer *legalizer, MirOperation *operation) {
    for (MirOperand *source = operation->sources;
         source < operation->sources + operation->source_count && is_restricted(legalizer); source++)
        if (source->file != FILE_LITERAL && sm1_source_swizzle(legalizer->target, operation, source) < 0) return source;
    return NULL;
}

/* The part of an operation that computes the lanes in `mask`. */
static MirOperation with_lanes(const MirOperation *operation, uint32_t mask) {
    MirOperation part = *operation;
    uint8_t from[4] = {0};
    uint32_t count = 0;
    FOR_EACH_BIT (lane, mask) {
        part.result.lanes[count] = operation->result.lanes[lane];
        from[count++] = (uint8_t)lane;
    }

    mir_rearrange_lanes(&part, from, count);
    return part;
}

/* Splits an operation by lanes into parts whose swizzles the profile has, taking the largest part first. */
static void add_in_parts(Legalizer *legalizer, const MirOperation *operation) {
    for (uint32_t left = low_bits(operation->result.count), best; left; left &= ~best) {
        best = 0;
        for (uint32_t mask = left; mask; mask = (mask - 1) & left) {
            MirOperation part = with_lanes(operation, mask);
            if (__builtin_popcount(mask) > __builtin_popcount(best) && !find_badly_swizzled(legalizer, &part))
                best = mask;
        }
        add_legally(legalizer, with_lanes(operation, best));
    }
}

static bool reads_own_result(const MirProgram *mir, const MirOperation *operation, bool by_register) {
    MirCell reads[MIR_MAX_READS];
    for (uint32_t i = mir_cells_read(operation, reads); i--;)
        for (uint32_t j = 0; j < mir_write_count(operation); j++)
            if (by_register ? cell_bundle(mir, reads[i]) == cell_bundle(mir, operation->result.lanes[j])
                            : reads[i] == operation->result.lanes[j])
                return true;
    return false;
}

static void add_by_way_of_temporary(Legalizer *legalizer, MirOperation operation) {
    MirOperand result = operation.result;
    operation.result = new_cells(legalizer, &operation, result.count);
    for (uint32_t i = 0; i < result.count && operation.traits & MIR_UNSWIZZLED; i++)
        mir_pin(legalizer->mir, operation.result.lanes[i], operation.picks[i]);
    add_legally(legalizer, operation);
    add_move(legalizer, D3DSIO_MOV, result, operation.result, operation.location);
}

static bool writes_depth(const MirProgram *mir, const MirOperation *operation) {
    return mir_write_count(operation) &&
           cell_bundle(mir, operation->result.lanes[0])->file == FILE_OF_TARGET + D3DSPR_DEPTHOUT;
}

/* Applies the modifiers of sources that cannot have any by a move. */
static void remove_modifiers(Legalizer *legalizer, MirOperation *operation) {
    bool is_model_3 = legalizer->target->profile.version >= SM1_3_0;
    bool takes_none = operation->opcode == D3DSIO_DSX || operation->opcode == D3DSIO_DSY
                          ? is_model_3
                          : !is_model_3 && writes_depth(legalizer->mir, operation);
    for (MirOperand *source = operation->sources; takes_none && source < operation->sources + operation->source_count;
         source++) {
        if (!source->modifiers) continue;
        MirOperand copy = new_cells(legalizer, operation, source->count);
        add_move(legalizer, D3DSIO_MOV, copy, *source, operation->location);
        *source = copy;
    }
}

/* Adds an operation, with whatever copies and splits it needs to be legal. */
static void add_legally(Legalizer *legalizer, MirOperation operation) {
    MirProgram *mir = legalizer->mir;
    if ((operation.traits & MIR_APART && reads_own_result(mir, &operation, true)) ||
        (operation.opcode == D3DSIO_RSQ && writes_depth(mir, &operation))) {
        add_by_way_of_temporary(legalizer, operation);
        return;
    }

    remove_modifiers(legalizer, &operation);
    double_by_adding(&operation);
    for (MirOperand *source = find_crowded(legalizer, &operation); source; source = find_crowded(legalizer, &operation))
        copy_source(legalizer, &operation, source);

    for (MirOperand *source = find_badly_swizzled(legalizer, &operation); source;
         source = find_badly_swizzled(legalizer, &operation)) {
        if (operation.traits & MIR_LANEWISE && !reads_own_result(mir, &operation, false)) {
            add_in_parts(legalizer, &operation);
            return;
        }
        copy_source(legalizer, &operation, source);
    }

    use_address_register(legalizer, &operation);
    mir_add(mir, &operation);

    for (uint32_t i = 0; i < mir_write_count(&operation); i++) {
        MirCell cell = operation.result.lanes[i];
        if (cell < legalizer->cell_count) legalizer->is_written[cell] = true;
        for (uint32_t j = 0; j < 4; j++)
            if (legalizer->addresses[j] == cell) legalizer->addresses[j] = 0;
    }

    if (!(operation.traits & MIR_FLOW)) return;
    memset(legalizer->addresses, 0, sizeof legalizer->addresses);
    legalizer->copy_count = 0;
}

/* Whether two operands have the same three lanes, in any order. */
static bool has_same_lanes(const MirOperand *a, const MirOperand *b) {
    uint32_t found_of_a = 0, found_of_b = 0;
    for (uint32_t i = 0; i < 3; i++) {
        for (uint32_t j = 0; j < 3; j++) {
            if (a->lanes[i] != b->lanes[j]) continue;
            found_of_a |= 1u << i;
            found_of_b |= 1u << j;
        }
    }
    return a->count == 3 && b->count == 3 && operands_agree(a, b) && found_of_a == 7 && found_of_b == 7;
}

/* Whether `source` is the scalar result of `producer` in every lane, and nothing else reads that. */
static bool is_sole_reader(const MirOperation *producer, const MirOperand *source, const uint32_t *reads) {
    return producer->result.count == 1 && source->file == FILE_CELLS && !source->modifiers && !producer->saturate &&
           source->lanes[0] == producer->result.lanes[0] && source->lanes[source->count - 1] == source->lanes[0] &&
           source->lanes[source->count / 2] == source->lanes[0] && reads[source->lanes[0]] == source->count;
}

/* Joins a dp3, an rsq and a mul in a row into nrm, if the product can go to the x, y and z of another temporary. */
static bool join_to_nrm(MirProgram *mir, MirOperation **operations, const uint32_t *reads) {
    const MirOperation *dot = operations[0], *root = operations[1];
    MirOperation *product = operations[2];
    if (!dot || !root || dot->opcode != D3DSIO_DP3 || root->opcode != D3DSIO_RSQ || product->opcode != D3DSIO_MUL)
        return false;

    uint32_t side = is_sole_reader(root, &product->sources[MIR_LEFT], reads);
    const MirOperand *vector = &product->sources[side];
    if (!is_sole_reader(dot, &root->sources[MIR_OPERAND], reads) ||
        !is_sole_reader(root, &product->sources[!side], reads) ||
        memcmp(dot->sources[MIR_LEFT].lanes, dot->sources[MIR_RIGHT].lanes, 3 * sizeof(MirCell)) != 0 ||
        !operands_agree(&dot->sources[MIR_LEFT], &dot->sources[MIR_RIGHT]) ||
        !has_same_lanes(&dot->sources[MIR_LEFT], vector) || cell_is_output(mir, product->result.lanes[0]) ||
        cell_info(mir, root->result.lanes[0])->is_variable || cell_info(mir, dot->result.lanes[0])->is_variable ||
        (vector->file == FILE_CELLS &&
         cell_bundle(mir, vector->lanes[0]) == cell_bundle(mir, product->result.lanes[0])))
        return false;

    const MirBundle *bundle = cell_bundle(mir, product->result.lanes[0]);
    for (uint32_t i = 0; i < bundle->count; i++) {
        uint32_t lane = find_address((const MirCell[]){product->result.lanes[0], product->result.lanes[1],
                                                       product->result.lanes[2], bundle->cells[i]},
                                     bundle->cells[i]);
        uint32_t component = cell_info(mir, bundle->cells[i])->component;
        if (component != ANY_COMPONENT && component != lane) return false;
    }

    for (uint32_t i = 0; i < 3; i++) mir_pin(mir, product->result.lanes[i], i);
    *product = (MirOperation){.opcode = D3DSIO_NRM,
                              .traits = MIR_TUPLE | MIR_UNSWIZZLED | MIR_APART,
                              .saturate = product->saturate,
                              .source_count = 1,
                              .picks = {0, 1, 2},
                              .location = product->location,
                              .result = product->result,
                              .sources = {*vector}};
    return true;
}

static void use_nrm(MirProgram *mir) {
    uint32_t *reads = CODEGEN_NEW(mir->codegen, uint32_t, mir->cells.count);
    MirOperation **operations = mir->operations.items;
    MirCell cells[MIR_MAX_READS];
    for (size_t i = 0; i < mir->operations.count; i++)
        for (uint32_t j = mir_cells_read(operations[i], cells); j--;) reads[cells[j]]++;

    for (size_t i = 0; i + 2 < mir->operations.count; i++) {
        if (!join_to_nrm(mir, &operations[i], reads)) continue;
        for (size_t j = i; j < i + 2; j++) {
            mir_detach(mir, operations[j]->result.lanes[0]);
            operations[j] = NULL;
        }
    }
    mir_compact(mir);
}

void sm1_legalize(Sm1Target *target) {
    MirProgram *mir = &target->mir;
    if (target->profile.version >= SM1_2_0) use_nrm(mir);
    if (!sm1_has(target, PROFILE_ANY_SWIZZLE)) sm1_choose_components(target);

    Legalizer legalizer = {.target = target,
                           .mir = mir,
                           .packed = mir_take_operations(mir),
                           .is_written = CODEGEN_NEW(target->codegen, bool, mir->cells.count),
                           .cell_count = mir->cells.count};
    for (; legalizer.at < legalizer.packed.count; legalizer.at++)
        add_legally(&legalizer, *legalizer.packed.items[legalizer.at]);
}
