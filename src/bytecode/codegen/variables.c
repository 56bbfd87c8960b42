/* The IR's variables. Each is a cell, and a load or a store is a move. Most of those moves go away again, because while
 * a variable holds a value, steps read the variable and not the cell that the value was loaded to or stored from. */
#include "bytecode/codegen/select.h"

typedef struct {
    size_t start, middle; /* In the log. The middle is at the ELSE, or at the loop's first way out. */
    bool is_loop, has_middle;
} Bracket;

/* Follows which variables are written on every path to here. */
typedef struct {
    Job *job;
    bool *is_written;
    ARRAY_OF(IrVariable) log;
    Bracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
} Paths;

static void forget(Paths *paths, size_t from) {
    for (size_t i = from; i < paths->log.count; i++) paths->is_written[paths->log.items[i]] = false;
}

static void close_bracket(Paths *paths) {
    const Bracket *bracket = &paths->brackets[--paths->depth];
    size_t kept = bracket->start, middle = bracket->has_middle ? bracket->middle : kept;
    /* What the first half wrote stays if the second did too, or if the second is only the rest of a loop. */
    for (size_t i = kept; i < middle; i++)
        if (paths->is_written[paths->log.items[i]]) paths->log.items[kept++] = paths->log.items[i];
    forget(paths, middle);
    paths->log.count = kept;
    for (size_t i = bracket->start; i < kept; i++) paths->is_written[paths->log.items[i]] = true;
}

static void note_jump(Paths *paths) {
    uint32_t depth = paths->depth - 1;
    while (!paths->brackets[depth].is_loop) depth--;
    Bracket *loop = &paths->brackets[depth];
    if (!loop->has_middle) loop->middle = depth + 1 == paths->depth ? paths->log.count : loop[1].start;
    loop->has_middle = true;
}

static void follow_paths(Paths *paths, const IrInstruction *instruction, bool *needs_zero) {
    IrVariable variable = instruction->imm.variable;
    Bracket *bracket = &paths->brackets[paths->depth ? paths->depth - 1 : 0];
    switch (instruction->op) {
    case IR_LOAD: needs_zero[variable] |= !paths->is_written[variable]; break;
    case IR_STORE:
        if (!paths->is_written[variable]) JOB_PUSH(paths->job, paths->log, variable);
        paths->is_written[variable] = true;
        break;
    case IR_IF:
    case IR_LOOP:
        paths->brackets[paths->depth++] = (Bracket){.start = paths->log.count, .is_loop = instruction->op == IR_LOOP};
        break;
    case IR_ELSE:
        forget(paths, bracket->start);
        bracket->middle = paths->log.count;
        bracket->has_middle = true;
        break;
    case IR_BREAK:
    case IR_CONTINUE: note_jump(paths); break;
    case IR_END_IF:
    case IR_END_LOOP: close_bracket(paths); break;
    }
}

void select_prepare_variables(Selector *selector) {
    const IrProgram *program = selector->program;
    Job *job = selector->machine->job;
    Paths paths = {.job = job, .is_written = JOB_NEW(job, bool, program->variable_count)};
    selector->variables = JOB_NEW(job, Cell, program->variable_count);
    selector->needs_zero = JOB_NEW(job, bool, program->variable_count);
    for (IrValue value = 1; value < program->code.count; value++)
        follow_paths(&paths, ir_at(program, value), selector->needs_zero);
}

static Cell variable_cell(Selector *selector, IrVariable variable) {
    Cell *cell = &selector->variables[variable];
    if (!*cell) {
        *cell = machine_cell(selector->machine);
        cell_info(selector->machine, *cell)->is_variable = true;
        if (selector->needs_zero[variable]) select_move(selector, *cell, operand_of_bits(0), 0);
    }
    return *cell;
}

static void prefer_variable(Selector *selector, Cell *cell) {
    CellOrigin origin = *select_origin(selector, *cell);
    if (origin.twin && select_origin(selector, origin.twin)->version == origin.version) *cell = origin.twin;
}

void select_prefer_variables(Selector *selector, Operand *operand) {
    if (operand->relative) prefer_variable(selector, &operand->relative);
    if (operand->file == FILE_CELLS) prefer_variable(selector, &operand->lanes[0]);
}

static void make_twins(Selector *selector, Cell cell, Cell variable) {
    uint32_t version = select_origin(selector, variable)->version;
    CellOrigin *origin = select_origin(selector, cell);
    origin->twin = variable;
    origin->version = version;
}

static void store(Selector *selector, Cell variable, Operand value) {
    select_move(selector, variable, value, 0);
    select_origin(selector, variable)->version++;
    selector->gather_count = 0;
    if (value.file != FILE_CELLS || value.modifiers) return;
    /* From the block that made the value, every later use of it comes by way of this store. */
    const CellOrigin *origin = select_origin(selector, value.lanes[0]);
    if (origin->maker && origin->block == selector->block && !origin->twin)
        make_twins(selector, value.lanes[0], variable);
}

/* Starting zeros are written outside all brackets, and what a loop stores has changed by its second round. */
static void look_ahead(Selector *selector, bool is_loop) {
    IrValue end = ir_bracket_end(selector->program, selector->current);
    if (select_at(selector, end)->op == IR_ELSE) end = ir_bracket_end(selector->program, end);
    for (IrValue value = selector->current; value < end; value++) {
        const IrInstruction *instruction = select_at(selector, value);
        if (instruction->op != IR_LOAD && instruction->op != IR_STORE) continue;
        Cell variable = variable_cell(selector, instruction->imm.variable);
        select_origin(selector, variable)->version += is_loop && instruction->op == IR_STORE;
    }
}

void select_follow_variables(Selector *selector, const IrInstruction *instruction) {
    IrOp op = instruction->op;
    if (op == IR_STORE)
        store(selector, variable_cell(selector, instruction->imm.variable), select_argument(selector, 0));
    if (op == IR_LOAD) {
        Cell variable = variable_cell(selector, instruction->imm.variable);
        Operand copy = SELECT(selector, selector->machine->target.mov, STEP_ARITHMETIC, operand_of_cell(variable));
        make_twins(selector, copy.lanes[0], variable);
        selector->values[selector->current] = copy;
    }
    if (!ir_has_trait(instruction, IR_CONTROL) || op == IR_BREAK || op == IR_CONTINUE) return;
    if (op == IR_LOOP || (op == IR_IF && !selector->depth)) look_ahead(selector, op == IR_LOOP);
    selector->depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
    selector->block++;
    selector->gather_count = 0;
}
