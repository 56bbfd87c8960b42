/* The walk over the program, and the arithmetic that both targets have. */
#include "bytecode/codegen/select.h"

CellOrigin *select_origin(Selector *selector, Cell cell) {
    while (selector->origins.count <= cell) JOB_PUSH(selector->machine->job, selector->origins, (CellOrigin){0});
    return &selector->origins.items[cell];
}

const IrInstruction *select_sole(const Selector *selector, IrValue value, IrOp op) {
    const IrInstruction *instruction = select_at(selector, value);
    return instruction->op == op && selector->uses[value] == 1 && !(instruction->flags & IR_PRECISE) ? instruction
                                                                                                     : NULL;
}

void select_refuse(const Selector *selector, const char *what) {
    Job *job = selector->machine->job;
    job_fail(job, select_at(selector, selector->current)->location, ERROR_NOT_IN_PROFILE,
             "cannot map expression to %s instruction set: it has no %s", job->profile->name, what);
}

static uint32_t find_kin(Selector *selector, const Step *step) {
    uint32_t sources = 0;
    for (const Operand *source = step->sources; source < step->sources + step->source_count; source++) {
        const Step *maker = source->file == FILE_CELLS ? select_origin(selector, source->lanes[0])->maker : NULL;
        if (maker && maker->location == step->location) sources += select_hash(maker->kin, 1);
    }
    return select_hash(select_hash(step->location, step->opcode), sources);
}

static Operand add_result(Selector *selector, Step *step, uint32_t mask) {
    Machine *machine = selector->machine;
    Operand *result = &step->result, value = {.file = FILE_CELLS, .count = step->traits & STEP_TUPLE ? 4 : 1};
    result->file = FILE_CELLS;
    FOR_EACH_BIT (component, step->traits & STEP_UNMASKED ? 0xf : mask) {
        Cell cell = value.lanes[component] = machine_cell(machine);
        step->picks[result->count] = (uint8_t)component;
        result->lanes[result->count++] = cell;
        if (step->traits & STEP_UNSWIZZLED) machine_pin(machine, cell, component);
        if (result->count > 1) machine_unite_two(machine, result->lanes[0], cell);
    }
    return value;
}

Operand select_step(Selector *selector, Step *step, uint32_t mask) {
    const IrInstruction *instruction = select_at(selector, selector->current);
    step->location = instruction->location;
    step->precise = instruction->flags & IR_PRECISE;
    step->kin = find_kin(selector, step);
    for (uint32_t i = 0; i < step->source_count; i++)
        if (step->sources[i].count == 1) select_prefer_variables(selector, &step->sources[i]);
    bool is_new = mask && !step->result.file;
    Operand value = is_new ? add_result(selector, step, mask) : step->result;
    Step *added = machine_add(selector->machine, step);
    for (uint32_t i = 0; is_new && i < added->result.count; i++)
        *select_origin(selector, added->result.lanes[i]) = (CellOrigin){.maker = added, .block = selector->block};
    return value;
}

Operand select_scalar(Selector *selector, uint16_t opcode, unsigned traits, const Operand *sources, uint32_t count) {
    Step step = {.opcode = opcode, .traits = (uint16_t)traits, .source_count = (uint8_t)count};
    memcpy(step.sources, sources, count * sizeof *sources);
    return select_step(selector, &step, traits & (STEP_LANEWISE | STEP_BROADCAST) ? 1 : 0);
}

void select_move(Selector *selector, Cell to, Operand from, unsigned traits) {
    Step step = {.opcode = selector->machine->target.mov,
                 .traits = (uint16_t)(STEP_ARITHMETIC | traits),
                 .source_count = 1,
                 .result = operand_of_cell(to),
                 .sources = {from}};
    select_step(selector, &step, 0);
}

void select_output(Selector *selector, Cell output, Operand value) {
    bool was_written = select_origin(selector, output)->version++;
    cell_info(selector->machine, output)->is_variable = was_written || selector->program->stage == IR_GEOMETRY;
    select_move(selector, output, value, 0);
}

Operand select_plain(Selector *selector, Operand operand) {
    return operand.modifiers ? SELECT(selector, selector->machine->target.mov, STEP_ARITHMETIC, operand) : operand;
}

void select_index(Selector *selector, Operand *operand, IrValue index) {
    const IrInstruction *sum = select_at(selector, index);
    uint32_t bits = 0;
    if (ir_is_constant(selector->program, index, &bits)) {
        operand->offset += bits;
        return;
    }
    if (sum->op == IR_IADD && ir_is_constant(selector->program, sum->arguments[1], &bits) && bits <= INT16_MAX) {
        operand->offset += bits;
        index = sum->arguments[0];
    }
    Operand scalar = selector->values[index];
    Cell *copy = &selector->index_copies[index];
    bool needs_copy = scalar.file != FILE_CELLS || scalar.modifiers;
    if (needs_copy && (!*copy || select_origin(selector, *copy)->block != selector->block))
        *copy = SELECT(selector, selector->machine->target.mov, STEP_ARITHMETIC, scalar).lanes[0];
    operand->relative = needs_copy ? *copy : scalar.lanes[0];
}

static Operand saturated(Selector *selector, IrValue value) {
    Operand operand = selector->values[value];
    Step *maker = operand.file == FILE_CELLS ? select_origin(selector, operand.lanes[0])->maker : NULL;
    IrOp op = select_at(selector, value)->op;
    /* Other operations may give a cell that is another value's too. */
    bool has_own_cell = op >= IR_ADD && op <= IR_ROUND;
    if (maker && has_own_cell && maker->traits & STEP_SATURATES && !operand.modifiers && selector->uses[value] == 1) {
        maker->saturate = true;
        return operand;
    }
    Step step = {.opcode = selector->machine->target.mov,
                 .traits = STEP_ARITHMETIC,
                 .saturate = true,
                 .source_count = 1,
                 .sources = {operand}};
    return select_step(selector, &step, 1);
}

/* The product that a term of a sum is, if nothing else needs it. */
static const IrInstruction *find_product(const Selector *selector, IrValue term, bool *negated) {
    const IrInstruction *negation = select_sole(selector, term, IR_NEG);
    *negated = negation;
    return select_sole(selector, negation ? negation->arguments[0] : term, IR_MUL);
}

/* A term, negated or not, plus an operand, as a mad. It has no file if the term is no product. */
static Operand fused_sum(Selector *selector, IrValue term, bool negated, Operand addend) {
    bool is_negation,
        is_exact = !selector->machine->job->optimizes || select_at(selector, selector->current)->flags & IR_PRECISE;
    const IrInstruction *product = is_exact ? NULL : find_product(selector, term, &is_negation);
    if (!product) return (Operand){0};
    Operand factors[2] = {selector->values[product->arguments[0]], selector->values[product->arguments[1]]};
    Operand *signed_factor = &factors[factors[1].file == FILE_LITERAL];
    if (negated != is_negation) *signed_factor = operand_negated(*signed_factor);
    return SELECT(selector, selector->machine->target.mad, STEP_ARITHMETIC | STEP_COMMUTES, factors[0], factors[1],
                  addend);
}

static Operand sum(Selector *selector, IrValue first, IrValue second, bool subtracts) {
    Operand terms[2] = {selector->values[first],
                        subtracts ? operand_negated(selector->values[second]) : selector->values[second]};
    Operand fused = fused_sum(selector, second, subtracts, terms[0]);
    if (!fused.file) fused = fused_sum(selector, first, false, terms[1]);
    if (fused.file) return fused;
    bool swapped = terms[0].file == FILE_LITERAL;
    return SELECT(selector, selector->machine->target.add, STEP_ARITHMETIC | STEP_COMMUTES, terms[swapped],
                  terms[!swapped]);
}

static Operand interpolated(Selector *selector, const IrValue *arguments) {
    Operand from = select_argument(selector, 0), to = select_argument(selector, 1), span;
    if (from.file == FILE_LITERAL && to.file == FILE_LITERAL)
        span = operand_of_bits(ir_evaluate(IR_SUB, 0, (const uint32_t[]){to.lanes[0], from.lanes[0]}));
    else if (to.file == FILE_LITERAL && !to.lanes[0])
        span = operand_negated(from);
    else if (!(span = fused_sum(selector, arguments[1], false, operand_negated(from))).file)
        span =
            SELECT(selector, selector->machine->target.add, STEP_ARITHMETIC | STEP_COMMUTES, to, operand_negated(from));
    return SELECT(selector, selector->machine->target.mad, STEP_ARITHMETIC | STEP_COMMUTES,
                  select_argument(selector, 2), span, from);
}

static Operand dot_product(Selector *selector, const IrInstruction *dot) {
    if (select_prefers_mads(selector, selector->current)) return select_dot_by_mads(selector, dot);
    Operand sides[2];
    select_dot_sides(selector, dot, sides);
    return select_scalar(selector, selector->machine->target.dots[dot->op - IR_DOT2], STEP_BROADCAST | STEP_SATURATES,
                         sides, 2);
}

static Operand select_shared(Selector *selector, const IrInstruction *instruction) {
    const Target *target = &selector->machine->target;
    switch (instruction->op) {
    case IR_CONSTANT: return operand_of_bits(instruction->imm.bits);
    case IR_EXTRACT: {
        const Operand *tuple = &selector->values[ir_tuple(instruction)];
        return operand_lane(tuple, tuple->count == 1 ? 0 : instruction->imm.component);
    }
    case IR_NEG: return operand_negated(select_argument(selector, 0));
    case IR_ABS: return operand_absolute(select_argument(selector, 0));
    case IR_SAT: return saturated(selector, instruction->arguments[0]);
    case IR_ADD:
    case IR_SUB: return sum(selector, instruction->arguments[0], instruction->arguments[1], instruction->op == IR_SUB);
    case IR_MUL:
        return SELECT(selector, target->mul, STEP_ARITHMETIC | STEP_COMMUTES, select_argument(selector, 0),
                      select_argument(selector, 1));
    case IR_MAD:
        return SELECT(selector, target->mad, STEP_ARITHMETIC | STEP_COMMUTES, select_argument(selector, 0),
                      select_argument(selector, 1), select_argument(selector, 2));
    case IR_LERP: return interpolated(selector, instruction->arguments);
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4: return dot_product(selector, instruction);
    default: select_refuse(selector, ir_ops[instruction->op].name);
    }
}

static void count_uses(Selector *selector) {
    for (IrValue value = 1; value < selector->program->code.count; value++) {
        const IrInstruction *instruction = select_at(selector, value);
        if (instruction->op == IR_EXTRACT)
            selector->uses[ir_tuple(instruction)] |= 1u << instruction->imm.component;
        else
            for (uint32_t i = 0; i < instruction->argument_count; i++) selector->uses[instruction->arguments[i]]++;
    }
}

static bool is_empty_else(const Selector *selector, IrValue value) {
    if (select_at(selector, value++)->op != IR_ELSE) return false;
    while (select_at(selector, value)->op == IR_NOP || ir_is_leaf(select_at(selector, value))) value++;
    return select_at(selector, value)->op == IR_END_IF;
}

static void select_instructions(Selector *selector, SelectInstruction *select_own, bool leaves) {
    for (IrValue value = 1; value < selector->program->code.count; value++) {
        const IrInstruction *instruction = select_at(selector, value);
        if (instruction->op == IR_NOP || ir_is_leaf(instruction) != leaves || is_empty_else(selector, value)) continue;
        selector->current = value;
        select_follow_variables(selector, instruction);
        if (instruction->op != IR_LOAD && instruction->op != IR_STORE && !select_own(selector, value, instruction))
            selector->values[value] = select_shared(selector, instruction);
    }
}

void select_program(Machine *machine, const IrProgram *program, SelectInstruction *select_own, void *context) {
    Selector selector = {.machine = machine,
                         .program = program,
                         .context = context,
                         .values = JOB_NEW(machine->job, Operand, program->code.count),
                         .index_copies = JOB_NEW(machine->job, Cell, program->code.count),
                         .uses = JOB_NEW(machine->job, uint32_t, program->code.count)};
    count_uses(&selector);
    select_find_shapes(&selector);
    select_prepare_variables(&selector);
    /* Leaves belong to no bracket, so any steps that they need come first. */
    select_instructions(&selector, select_own, true);
    select_instructions(&selector, select_own, false);
    machine_remove_dead_steps(machine);
    machine_pack(machine);
}
