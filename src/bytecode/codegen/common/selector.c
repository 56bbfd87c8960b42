/* Adds MIR operations during instruction selection, and remembers where each cell's value came from. */
#include "bytecode/codegen/common/select.h"

CellOrigin *select_origin(Selector *selector, MirCell cell) {
    while (selector->origins.count <= cell)
        ARENA_PUSH(&selector->mir->codegen->arena, selector->origins, (CellOrigin){0});
    return &selector->origins.items[cell];
}

static void prefer_variable(Selector *selector, MirCell *cell) {
    CellOrigin origin = *select_origin(selector, *cell);
    if (origin.mirror && select_origin(selector, origin.mirror)->version == origin.version) *cell = origin.mirror;
}

void select_prefer_variables(Selector *selector, MirOperand *operand) {
    if (operand->relative) prefer_variable(selector, &operand->relative);
    if (operand->file == FILE_CELLS) prefer_variable(selector, &operand->lanes[0]);
}

const IrInstruction *select_sole(const Selector *selector, IrValue value, IrOp op) {
    const IrInstruction *instruction = select_at(selector, value);
    return instruction->op == op && selector->uses[value] == 1 && !(instruction->flags & IR_PRECISE) ? instruction
                                                                                                     : NULL;
}

void select_refuse(const Selector *selector, const char *what) {
    Codegen *codegen = selector->mir->codegen;
    codegen_fail(codegen, select_at(selector, selector->current)->location, ERROR_NOT_IN_PROFILE,
                 "cannot map expression to %s instruction set: it has no %s", codegen->profile->name, what);
}

/* Returns an operation's `source_key`: a hash of its source location, its opcode and, in any order, the keys of the
 * operations from that location that feed it. */
static uint32_t find_source_key(Selector *selector, const MirOperation *operation) {
    uint32_t sources = 0;
    for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
         source++) {
        const MirOperation *producer =
            source->file == FILE_CELLS ? select_origin(selector, source->lanes[0])->producer : NULL;
        if (producer && producer->location == operation->location) sources += select_hash(producer->source_key, 1);
    }
    return select_hash(select_hash(operation->location, operation->opcode), sources);
}

static MirOperand add_result(Selector *selector, MirOperation *operation, uint32_t mask) {
    MirProgram *mir = selector->mir;
    MirOperand *result = &operation->result,
               value = {.file = FILE_CELLS, .count = operation->traits & MIR_TUPLE ? 4 : 1};
    result->file = FILE_CELLS;

    FOR_EACH_BIT (component, operation->traits & MIR_UNMASKED ? 0xf : mask) {
        MirCell cell = mir_cell(mir);
        value.lanes[component] = cell;
        operation->picks[result->count] = (uint8_t)component;
        result->lanes[result->count++] = cell;
        if (operation->traits & MIR_UNSWIZZLED) mir_pin(mir, cell, component);
        if (result->count > 1) mir_unite_two(mir, result->lanes[0], cell);
    }
    return value;
}

MirOperand select_operation(Selector *selector, MirOperation *operation, uint32_t mask) {
    const IrInstruction *instruction = select_at(selector, selector->current);
    operation->location = instruction->location;
    operation->precise = instruction->flags & IR_PRECISE;
    operation->source_key = find_source_key(selector, operation);
    for (uint32_t i = 0; i < operation->source_count; i++)
        if (operation->sources[i].count == 1) select_prefer_variables(selector, &operation->sources[i]);

    bool is_new = mask && !operation->result.file;
    MirOperand value = is_new ? add_result(selector, operation, mask) : operation->result;
    MirOperation *added = mir_add(selector->mir, operation);
    for (uint32_t i = 0; is_new && i < added->result.count; i++)
        *select_origin(selector, added->result.lanes[i]) = (CellOrigin){.producer = added, .block = selector->block};
    return value;
}

MirOperand select_scalar(Selector *selector, uint16_t opcode, unsigned traits, const MirOperand *sources,
                         uint32_t count) {
    MirOperation operation = {.opcode = opcode, .traits = (uint16_t)traits, .source_count = (uint8_t)count};
    memcpy(operation.sources, sources, count * sizeof *sources);
    return select_operation(selector, &operation, traits & (MIR_LANEWISE | MIR_BROADCAST) ? 1 : 0);
}

void select_move(Selector *selector, MirCell to, MirOperand from, unsigned traits) {
    MirOperation operation = {.opcode = selector->mir->target.mov,
                              .traits = (uint16_t)(MIR_ARITHMETIC | traits),
                              .source_count = 1,
                              .result = operand_of_cell(to),
                              .sources = {from}};
    select_operation(selector, &operation, 0);
}

void select_output(Selector *selector, MirCell output, MirOperand value) {
    CellOrigin *origin = select_origin(selector, output);
    bool was_written = origin->version;
    origin->version++;

    cell_info(selector->mir, output)->is_variable = was_written || selector->program->stage == IR_GEOMETRY;
    select_move(selector, output, value, 0);
}

MirOperand select_plain(Selector *selector, MirOperand operand) {
    return operand.modifiers ? SELECT(selector, selector->mir->target.mov, MIR_ARITHMETIC, operand) : operand;
}

MirCell select_index_cell(Selector *selector, IrValue index) {
    MirOperand scalar = selector->values[index];
    MirCell *copy = &selector->index_copies[index];
    bool needs_copy = scalar.file != FILE_CELLS || scalar.modifiers;
    if (needs_copy && (!*copy || select_origin(selector, *copy)->block != selector->block))
        *copy = SELECT(selector, selector->mir->target.mov, MIR_ARITHMETIC, scalar).lanes[0];
    return needs_copy ? *copy : scalar.lanes[0];
}

void select_index(Selector *selector, MirOperand *operand, IrValue index) {
    const IrInstruction *sum = select_at(selector, index);
    uint32_t bits = 0;
    if (ir_is_constant(selector->program, index, &bits)) {
        operand->offset += bits;
        return;
    }

    if (sum->op == IR_IADD && ir_is_constant(selector->program, ir_right(sum), &bits) && bits <= INT16_MAX) {
        operand->offset += bits;
        index = ir_left(sum);
    }
    operand->relative = select_index_cell(selector, index);
}
