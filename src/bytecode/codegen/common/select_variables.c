/* Selection for the IR's variables. Each is a cell, and a load or a store is a move. Most of those moves become
 * dead, because while a variable holds a value, operations read the variable and not the cell that the value was
 * loaded to or stored from.
 *
 * The IR's variables start as 0. A definite-assignment analysis finds the few that can be read before they are
 * written, and only those are cleared. */
#include "bytecode/codegen/common/select.h"

typedef struct {
    /* Positions in the log of written variables. The middle is at the ELSE, or at a loop's first BREAK or CONTINUE. */
    size_t start, middle;
    bool is_loop, has_middle;
} AssignmentScope;

/* Follows which variables are written on every path to the current instruction. The log lists them in order. */
typedef struct {
    Codegen *codegen;
    bool *is_written;
    ARRAY_OF(IrVariable) log;
    AssignmentScope brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
} AssignmentAnalysis;

static void forget(AssignmentAnalysis *analysis, size_t from) {
    for (size_t i = from; i < analysis->log.count; i++) analysis->is_written[analysis->log.items[i]] = false;
}

static void close_bracket(AssignmentAnalysis *analysis) {
    const AssignmentScope *bracket = &analysis->brackets[--analysis->depth];
    size_t kept = bracket->start, middle = bracket->has_middle ? bracket->middle : kept;

    /* What an IF's first half wrote stays written if the second half wrote it too. What a loop wrote before its
     * first jump stays written. */
    for (size_t i = kept; i < middle; i++)
        if (analysis->is_written[analysis->log.items[i]]) analysis->log.items[kept++] = analysis->log.items[i];
    forget(analysis, middle);
    analysis->log.count = kept;
    for (size_t i = bracket->start; i < kept; i++) analysis->is_written[analysis->log.items[i]] = true;
}

static void note_jump(AssignmentAnalysis *analysis) {
    uint32_t depth = analysis->depth - 1;
    while (!analysis->brackets[depth].is_loop) depth--;
    AssignmentScope *loop = &analysis->brackets[depth];
    if (!loop->has_middle) loop->middle = depth + 1 == analysis->depth ? analysis->log.count : loop[1].start;
    loop->has_middle = true;
}

static void follow_assignments(AssignmentAnalysis *analysis, const IrInstruction *instruction, bool *needs_zero) {
    IrVariable variable = instruction->imm.variable;
    AssignmentScope *bracket = &analysis->brackets[analysis->depth ? analysis->depth - 1 : 0];
    switch (instruction->op) {
    case IR_LOAD: needs_zero[variable] |= !analysis->is_written[variable]; break;
    case IR_STORE:
        if (!analysis->is_written[variable]) ARENA_PUSH(&analysis->codegen->arena, analysis->log, variable);
        analysis->is_written[variable] = true;
        break;
    case IR_IF:
    case IR_LOOP:
        analysis->brackets[analysis->depth++] =
            (AssignmentScope){.start = analysis->log.count, .is_loop = instruction->op == IR_LOOP};
        break;
    case IR_ELSE:
        forget(analysis, bracket->start);
        bracket->middle = analysis->log.count;
        bracket->has_middle = true;
        break;
    case IR_BREAK:
    case IR_CONTINUE: note_jump(analysis); break;
    case IR_END_IF:
    case IR_END_LOOP: close_bracket(analysis); break;
    }
}

void select_prepare_variables(Selector *selector) {
    const IrProgram *program = selector->program;
    Codegen *codegen = selector->mir->codegen;
    AssignmentAnalysis analysis = {.codegen = codegen,
                                   .is_written = CODEGEN_NEW(codegen, bool, program->variable_count)};

    selector->variables = CODEGEN_NEW(codegen, MirCell, program->variable_count);
    selector->needs_zero = CODEGEN_NEW(codegen, bool, program->variable_count);
    for (IrValue value = 1; value < program->code.count; value++)
        follow_assignments(&analysis, ir_at(program, value), selector->needs_zero);
}

static MirCell variable_cell(Selector *selector, IrVariable variable) {
    MirCell *cell = &selector->variables[variable];
    if (!*cell) {
        *cell = mir_cell(selector->mir);
        cell_info(selector->mir, *cell)->is_variable = true;
        if (selector->needs_zero[variable]) select_move(selector, *cell, operand_of_bits(0), 0);
    }
    return *cell;
}

static void set_mirror(Selector *selector, MirCell cell, MirCell variable) {
    uint32_t version = select_origin(selector, variable)->version;
    CellOrigin *origin = select_origin(selector, cell);
    origin->mirror = variable;
    origin->version = version;
}

static void store(Selector *selector, MirCell variable, MirOperand value) {
    select_move(selector, variable, value, 0);
    select_origin(selector, variable)->version++;
    selector->gather_count = 0;
    if (value.file != FILE_CELLS || value.modifiers) return;

    /* If the store is in the block that made the value, every later use of the value comes after the store. */
    const CellOrigin *origin = select_origin(selector, value.lanes[0]);
    if (origin->producer && origin->block == selector->block && !origin->mirror)
        set_mirror(selector, value.lanes[0], variable);
}

void select_begin_variables(Selector *selector, IrValue first, IrValue end) {
    for (IrValue value = first; value < end; value++) {
        const IrInstruction *instruction = select_at(selector, value);
        if (instruction->op == IR_LOAD || instruction->op == IR_STORE)
            variable_cell(selector, instruction->imm.variable);
    }
}

/* Visits the variables of an IF or LOOP before it opens. Any that must start as 0 is thus cleared outside all
 * control flow. Those that a loop stores to get a new version, since they have changed by its second iteration. */
static void look_ahead(Selector *selector, bool is_loop) {
    IrValue end = ir_bracket_end(selector->program, selector->current);
    if (select_at(selector, end)->op == IR_ELSE) end = ir_bracket_end(selector->program, end);

    for (IrValue value = selector->current; value < end; value++) {
        const IrInstruction *instruction = select_at(selector, value);
        if (instruction->op != IR_LOAD && instruction->op != IR_STORE) continue;
        MirCell variable = variable_cell(selector, instruction->imm.variable);
        select_origin(selector, variable)->version += is_loop && instruction->op == IR_STORE;
    }
}

void select_follow_variables(Selector *selector, const IrInstruction *instruction) {
    IrOp op = instruction->op;
    if (op == IR_STORE)
        store(selector, variable_cell(selector, instruction->imm.variable),
              selector->values[ir_stored_value(instruction)]);

    if (op == IR_LOAD) {
        MirCell variable = variable_cell(selector, instruction->imm.variable);
        MirOperand copy = SELECT(selector, selector->mir->target.mov, MIR_ARITHMETIC, operand_of_cell(variable));
        set_mirror(selector, copy.lanes[0], variable);
        selector->values[selector->current] = copy;
    }

    if (!ir_has_trait(instruction, IR_CONTROL) || op == IR_BREAK || op == IR_CONTINUE) return;
    if (op == IR_LOOP || (op == IR_IF && !selector->depth)) look_ahead(selector, op == IR_LOOP);
    selector->depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
    selector->block++;
    selector->gather_count = 0;
}
