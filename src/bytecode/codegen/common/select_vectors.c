/* Selection for instructions that take whole vectors. It gathers their scalars into one operand, and chooses between
 * a dp instruction and a mul with mads for each dot product. The second form wins for a matrix that is held by
 * columns, where the mads of several dot products pack into one. */
#include "bytecode/codegen/common/select.h"

static bool is_same_scalar(const MirOperand *a, const MirOperand *b) {
    return operands_agree(a, b) && a->lanes[0] == b->lanes[0];
}

static const MirOperand *find_gathered(const Selector *selector, const MirOperand *scalars, uint32_t count,
                                       unsigned how) {
    for (uint32_t i = 0; i < MIN(selector->gather_count, REMEMBERED_GATHERS); i++) {
        const GatheredVector *gathered = &selector->gathers[i];
        bool matches = gathered->vector.count == count && gathered->how == how;
        for (uint32_t j = 0; j < count && matches; j++) matches = is_same_scalar(&gathered->scalars[j], &scalars[j]);
        if (matches) return &gathered->vector;
    }
    return NULL;
}

/* Makes a vector operand of scalars without any move. Returns false unless the scalars are in one register already or
 * their bundles can be united. */
static bool gather_without_moves(Selector *selector, const MirOperand *scalars, uint32_t count, unsigned how,
                                 MirOperand *vector) {
    MirCell pairs[3][2];
    *vector = scalars[0];
    vector->count = (uint8_t)count;
    if (how & GATHER_IN_ORDER || (vector->modifiers && !(how & GATHER_FLOATS))) return false;

    for (uint32_t i = 1; i < count; i++) {
        if (!operands_agree(&scalars[0], &scalars[i])) return false;
        pairs[i - 1][0] = vector->lanes[0];
        pairs[i - 1][1] = scalars[i].lanes[0];
        vector->lanes[i] = scalars[i].lanes[0];
    }
    return vector->file != FILE_CELLS || mir_unite(selector->mir, (const MirCell(*)[2])pairs, count - 1);
}

/* Returns a scalar's own cell if a gathered vector can use that cell as it is, or 0 if the scalar has to be copied. */
static MirCell own_cell(const MirOperand *scalars, uint32_t count, uint32_t lane, unsigned how) {
    for (uint32_t i = 0; i < count && how & GATHER_IN_ORDER; i++)
        if (i != lane && is_same_scalar(&scalars[i], &scalars[lane])) return 0;
    return scalars[lane].file == FILE_CELLS && !scalars[lane].modifiers ? scalars[lane].lanes[0] : 0;
}

/* Whether a bundle can hold a vector of these cells. The bundle keeps the cells that it has, and needs a free component
 * for each lane that is not among them. */
static bool can_host(const MirProgram *mir, const MirBundle *bundle, const MirCell *cells, uint32_t count,
                     unsigned how) {
    uint32_t missing = 0, pinned = 0;
    for (uint32_t i = 0; i < bundle->count; i++) pinned |= 1u << cell_info(mir, bundle->cells[i])->component;

    for (uint32_t i = 0; i < count; i++) {
        bool is_there = cells[i] && cell_bundle(mir, cells[i]) == bundle;
        uint32_t component = is_there ? cell_info(mir, cells[i])->component : ANY_COMPONENT;
        if (how & GATHER_IN_ORDER && component != i && (pinned >> i & 1 || component != ANY_COMPONENT)) return false;
        missing += !is_there;
    }
    return bundle->count + missing <= 4;
}

/* Makes a vector operand of scalars, by picking a bundle to hold them and copying in those that cannot simply join it.
 */
static MirOperand gather_by_moves(Selector *selector, const MirOperand *scalars, uint32_t count, unsigned how) {
    MirProgram *mir = selector->mir;
    MirOperand vector = {.file = FILE_CELLS, .count = (uint8_t)count};
    MirCell *cells = vector.lanes, host = 0;
    for (uint32_t i = 0; i < count; i++) cells[i] = own_cell(scalars, count, i, how);
    for (uint32_t i = 0; i < count && !host; i++)
        if (cells[i] && can_host(mir, cell_bundle(mir, cells[i]), cells, count, how)) host = cells[i];

    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = how & GATHER_IN_ORDER ? i : 0;
        while (!is_same_scalar(&scalars[first], &scalars[i])) first++;
        const MirBundle *bundle = cell_bundle(mir, cells[i]);

        /* A cell that has a bundle to itself takes no more room than its copy would. */
        bool stays = cells[i] && ((host && bundle == cell_bundle(mir, host)) ||
                                  (bundle->count == 1 && cell_info(mir, cells[i])->component == ANY_COMPONENT));
        if (first < i) {
            cells[i] = cells[first];
        } else if (!stays) {
            cells[i] = mir_cell(mir);
            select_move(selector, cells[i], scalars[i], how & GATHER_FLOATS ? MIR_ON_FLOATS : 0);
        }

        if (!host) host = cells[i];
        mir_unite_two(mir, host, cells[i]);
        if (how & GATHER_IN_ORDER) mir_pin(mir, cells[i], i);
    }
    return vector;
}

MirOperand select_gather(Selector *selector, const MirOperand *given, uint32_t count, unsigned how) {
    assert(count >= 1 && count <= 4);
    GatheredVector gathered = {.how = how};
    for (uint32_t i = 0; i < count; i++) {
        gathered.scalars[i] = given[i];
        select_prefer_variables(selector, &gathered.scalars[i]);
    }
    if (gather_without_moves(selector, gathered.scalars, count, how, &gathered.vector)) return gathered.vector;

    const MirOperand *known = find_gathered(selector, gathered.scalars, count, how);
    if (known) return *known;
    gathered.vector = gather_by_moves(selector, gathered.scalars, count, how);
    selector->gathers[selector->gather_count++ % REMEMBERED_GATHERS] = gathered;
    return gathered.vector;
}

MirOperand select_gather_values(Selector *selector, const IrValue *values, uint32_t count, unsigned how) {
    MirOperand scalars[4];
    for (uint32_t i = 0; i < count; i++) scalars[i] = selector->values[values[i]];
    return select_gather(selector, scalars, count, how);
}

static bool is_dot(const IrInstruction *instruction) {
    return instruction->op >= IR_DOT2 && instruction->op <= IR_DOT4;
}
static bool is_uniform(const IrInstruction *instruction) {
    return instruction->op == IR_UNIFORM || instruction->op == IR_UNIFORM_AT;
}

/* Whether the terms on one side of a dot product all differ in shape (see find_shape), as in a row of a matrix that is
 * held by columns. */
static bool lies_across(const Selector *selector, const IrInstruction *dot, uint32_t side) {
    for (uint32_t i = side; i < dot->argument_count; i += 2)
        for (uint32_t j = side; j < i; j += 2)
            if (selector->shapes[dot->arguments[i]] == selector->shapes[dot->arguments[j]]) return false;
    return true;
}

/* Returns a value's shape: a hash of how it was computed, but not from which component, so that the lanes of one vector
 * get equal shapes. */
static uint32_t find_shape(const Selector *selector, const IrInstruction *instruction) {
    uint32_t op = instruction->op, arguments = 0,
             first = instruction->argument_count ? instruction->arguments[IR_OPERAND] : 0;
    switch (op) {
    case IR_UNIFORM:
    case IR_UNIFORM_AT:
        return select_hash(
            select_hash(select_hash(op, instruction->imm.uniform.buffer), instruction->imm.uniform.word / 4), first);
    case IR_INPUT:
    case IR_VERTEX_INPUT: return select_hash(select_hash(op, instruction->imm.io.slot), first);
    case IR_ARRAY_LOAD: return select_hash(select_hash(op, instruction->imm.array.id), first);
    case IR_EXTRACT: return select_hash(op, first);
    }

    /* The dot products of one vector with the rows of a matrix form a vector, so the matrix is left out of their
     * shape. */
    bool ignores_matrix =
        is_dot(instruction) && !lies_across(selector, instruction, 0) && !lies_across(selector, instruction, 1);

    for (uint32_t i = 0; i < instruction->argument_count; i++)
        if (!ignores_matrix || !is_uniform(select_at(selector, instruction->arguments[i])))
            arguments += select_hash(selector->shapes[instruction->arguments[i]], 1);
    return select_hash(op, arguments);
}

void select_find_shapes(Selector *selector) {
    const IrProgram *program = selector->program;
    uint32_t *stored = CODEGEN_NEW(selector->mir->codegen, uint32_t, program->variable_count);
    selector->shapes = CODEGEN_NEW(selector->mir->codegen, uint32_t, program->code.count);

    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        if (instruction->op == IR_STORE)
            stored[instruction->imm.variable] = selector->shapes[ir_stored_value(instruction)];
        else if (instruction->op != IR_NOP)
            selector->shapes[value] =
                instruction->op == IR_LOAD ? stored[instruction->imm.variable] : find_shape(selector, instruction);
    }
}

/* Whether one of the nearest `candidates` dot products in one direction has the same shape (see find_shape) as the dot
 * product `value` in every term. The mads of the two would then pack together. */
static bool has_sibling(const Selector *selector, IrValue value, int direction, uint32_t candidates) {
    enum { REACH = 48 };
    const IrInstruction *dot = select_at(selector, value);
    for (uint32_t i = 0; i < REACH && candidates; i++) {
        value += (IrValue)direction;
        if (!value || value >= selector->program->code.count) break;

        const IrInstruction *other = select_at(selector, value);
        bool matches = other->op == dot->op && other->location == dot->location;
        for (uint32_t j = 0; j < dot->argument_count && matches; j++)
            matches = selector->shapes[dot->arguments[j]] == selector->shapes[other->arguments[j]];
        if (matches) return true;
        candidates -= is_dot(other);
    }
    return false;
}

bool select_prefers_mads(const Selector *selector, IrValue value) {
    const IrInstruction *dot = select_at(selector, value);
    bool is_mixed = false;
    for (uint32_t side = 0; side < 2; side++) {
        bool is_scattered = true; /* Each term is in a register of its own, from which it would have to be moved. */
        for (uint32_t i = side; i < dot->argument_count; i += 2) {
            const MirOperand *term = &selector->values[dot->arguments[i]];
            is_mixed |= selector->shapes[dot->arguments[i]] != selector->shapes[dot->arguments[side]];
            is_scattered &= term->file >= FILE_OF_TARGET;
            for (uint32_t j = side; j < i; j += 2)
                is_scattered &= !operands_agree(term, &selector->values[dot->arguments[j]]);
        }
        if (is_scattered) return true;
    }

    /* In a product of two matrices, the dot product that this one would pack with may be a whole row away. */
    uint32_t candidates = lies_across(selector, dot, 0) || lies_across(selector, dot, 1) ? 4 : is_mixed;
    return has_sibling(selector, value, -1, candidates) || has_sibling(selector, value, 1, candidates);
}

void select_dot_sides(Selector *selector, const IrInstruction *dot, MirOperand sides[2]) {
    /* As with fxc, a matrix stands second. */
    bool swapped = is_uniform(select_at(selector, ir_left(dot))) && !is_uniform(select_at(selector, ir_right(dot)));
    for (uint32_t side = 0; side < 2; side++) {
        IrValue terms[4];
        for (uint32_t i = 0; i < dot->argument_count / 2u; i++) terms[i] = dot->arguments[2 * i + (side != swapped)];
        sides[side] = select_gather_values(selector, terms, dot->argument_count / 2, GATHER_FLOATS);
    }
}

MirOperand select_dot_by_mads(Selector *selector, const IrInstruction *dot) {
    const MirTarget *target = &selector->mir->target;
    const unsigned traits = MIR_ARITHMETIC | MIR_COMMUTES;
    MirOperand total = {0};

    for (uint32_t i = 0; i < dot->argument_count / 2u; i++) {
        /* In fxc's order: y, x, z, w. The first sum commutes, so the bits are those of the dot product. */
        const IrValue *term = &dot->arguments[2 * (i < 2 ? 1 - i : i)];

        /* A literal stands second. Otherwise, as with fxc, a matrix stands second in the mul and first in the mads. */
        bool is_second_uniform = is_uniform(select_at(selector, term[IR_RIGHT])),
             is_first_uniform = is_uniform(select_at(selector, term[IR_LEFT]));
        bool swapped = selector->values[term[IR_LEFT]].file == FILE_LITERAL ||
                       (selector->values[term[IR_RIGHT]].file != FILE_LITERAL &&
                        is_first_uniform != is_second_uniform && is_second_uniform == (i != 0));
        MirOperand a = selector->values[term[swapped]], b = selector->values[term[!swapped]];

        if (i && b.file == FILE_LITERAL && b.lanes[0] == bits_of_float(1) && a.file != FILE_LITERAL)
            total = SELECT(selector, target->add, traits, total, a);
        else
            total =
                i ? SELECT(selector, target->mad, traits, a, b, total) : SELECT(selector, target->mul, traits, a, b);
    }
    return total;
}
