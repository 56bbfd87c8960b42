/* Legalization: makes each instruction keep the rules of Direct3D 9's validator, which packing does not know. An
 * instruction may read only one register of each file but the temporaries, ps_2_0 has few swizzles, and relative
 * addressing must go through a0. */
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

/* Whether a source has to share its read port with another register. */
static bool has_rival(const MirOperation *operation, const MirOperand *source) {
    for (const MirOperand *other = operation->sources; other < operation->sources + operation->source_count; other++)
        if (source->file != FILE_CELLS && read_port_of(other) == read_port_of(source) &&
            !shares_register(source, other))
            return true;
    return false;
}

/* Adds to `wide` the lanes of its register that the next few operations cannot read directly either. Returns how many
 * such reads there are. */
static uint32_t widen(const Legalizer *legalizer, MirOperand *wide) {
    enum { REACH = 12 };
    uint32_t reads = 0;
    if (wide->relative || (wide->file == FILE_LITERAL && is_restricted(legalizer))) return 0;

    for (size_t i = legalizer->at; i < MIN(legalizer->at + REACH, legalizer->packed.count); i++) {
        const MirOperation *operation = legalizer->packed.items[i];
        for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
             source++) {
            if (!shares_register(source, wide) || !has_rival(operation, source)) continue;
            MirOperand wider = *wide;
            bool fits = true;
            for (uint32_t lane = 0; lane < source->count && fits; lane++) {
                uint32_t at = 0;
                while (at < wider.count && wider.lanes[at] != source->lanes[lane]) at++;
                fits = at < 4;
                if (fits && at == wider.count) wider.lanes[wider.count++] = source->lanes[lane];
            }
            if (fits) *wide = wider;
            reads += fits;
        }
        if (operation->traits & MIR_FLOW) break;
    }
    return reads;
}

static void add_lasting_copy(Legalizer *legalizer, MirOperand copy, MirOperand from, uint32_t location) {
    add_move(legalizer, D3DSIO_MOV, copy, from, location);
    if (from.file == FILE_CELLS || from.relative) return;
    legalizer->copied[legalizer->copy_count % REMEMBERED_COPIES] = from;
    legalizer->copies[legalizer->copy_count++ % REMEMBERED_COPIES] = copy;
}

/* Copies all that will soon be needed of a source's register at once, if that is more than this source. */
static void copy_ahead(Legalizer *legalizer, const MirOperation *operation, const MirOperand *source) {
    MirOperand wide = *source;
    wide.count = 0;
    if (!has_rival(operation, source) || widen(legalizer, &wide) < 2 ||
        (source->file != FILE_LITERAL && sm1_source_swizzle(legalizer->target, operation, source) < 0))
        return;

    MirOperand copy = {.file = FILE_CELLS, .count = wide.count};
    for (uint32_t i = 0; i < wide.count; i++) {
        copy.lanes[i] = mir_cell(legalizer->mir);
        mir_unite_two(legalizer->mir, copy.lanes[0], copy.lanes[i]);
        if (is_restricted(legalizer)) mir_pin(legalizer->mir, copy.lanes[i], wide.lanes[i]);
    }
    add_lasting_copy(legalizer, copy, wide, operation->location);
}

/* Moves a source to a temporary, or reuses an earlier such copy, and makes the operation read that. */
static void copy_source(Legalizer *legalizer, MirOperation *operation, MirOperand *source) {
    uint8_t modifiers = source->modifiers;
    source->modifiers = 0;
    bool is_done = reuse_copy(legalizer, operation, source);
    if (!is_done) copy_ahead(legalizer, operation, source);

    if (!is_done && !reuse_copy(legalizer, operation, source)) {
        bool is_one_value = true;
        for (uint32_t i = 1; i < source->count; i++) is_one_value &= source->lanes[i] == source->lanes[0];
        MirOperand from = is_one_value ? operand_lane(source, 0) : *source,
                   copy = new_cells(legalizer, operation, from.count);
        add_lasting_copy(legalizer, copy, from, operation->location);
        for (; copy.count < source->count; copy.count++) copy.lanes[copy.count] = copy.lanes[0];
        *source = copy;
    }
    source->modifiers = modifiers;
}

/* How well a source suits being the one that is copied: best if it has a copy already, and otherwise by how many reads
 * its copy would serve. */
static uint32_t rate_copy(const Legalizer *legalizer, const MirOperation *operation, MirOperand source) {
    source.modifiers = 0;
    if (reuse_copy(legalizer, operation, &source)) return UINT32_MAX;
    source.count = 0;
    return 1 + widen(legalizer, &source);
}

/* Returns a source that has to go through a temporary because its register file's read port is taken, or null. */
static MirOperand *find_crowded(const Legalizer *legalizer, MirOperation *operation) {
    MirOperand *last_literal = NULL, *crowded = NULL;
    uint32_t best = 0, constants = 0;
    for (uint32_t i = 0; i < operation->source_count; i++)
        constants += read_port_of(&operation->sources[i]) == FILE_OF_TARGET + D3DSPR_CONST;

    bool reads_too_often = constants == 3 && legalizer->target->profile.version >> 8 == 2;
    for (MirOperand *source = operation->sources; source < operation->sources + operation->source_count; source++) {
        uint32_t rating =
            reads_too_often || has_rival(operation, source) ? rate_copy(legalizer, operation, *source) : 0;
        if (rating > best) crowded = source;
        best = MAX(best, rating);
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

void sm1_legalize(Sm1Target *target) {
    MirProgram *mir = &target->mir;

    if (!sm1_has(target, PROFILE_ANY_SWIZZLE)) sm1_choose_components(target);

    Legalizer legalizer = {.target = target,
                           .mir = mir,
                           .packed = mir_take_operations(mir),
                           .is_written = CODEGEN_NEW(target->codegen, bool, mir->cells.count),
                           .cell_count = mir->cells.count};
    for (; legalizer.at < legalizer.packed.count; legalizer.at++)
        add_legally(&legalizer, *legalizer.packed.items[legalizer.at]);
}
