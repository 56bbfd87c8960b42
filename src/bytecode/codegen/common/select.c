/* Walks the IR program, and selects the arithmetic that both targets have: add, mul, mad, dot products and
 * modifiers. */
#include "bytecode/codegen/common/select.h"

/* Sets _sat on the operation that makes the value if it can, and otherwise adds a mov_sat. */
static MirOperand saturated(Selector *selector, IrValue value) {
    MirOperand operand = selector->values[value];
    MirOperation *producer = operand.file == FILE_CELLS ? select_origin(selector, operand.lanes[0])->producer : NULL;
    IrOp op = select_at(selector, value)->op;

    /* NEG, ABS and the like may give a cell that belongs to another value too. */
    bool has_own_cell = op >= IR_ADD && op <= IR_ROUND;
    if (producer && has_own_cell && producer->traits & MIR_SATURATES && !operand.modifiers &&
        selector->uses[value] == 1) {
        producer->saturate = true;
        return operand;
    }

    MirOperation operation = {.opcode = selector->mir->target.mov,
                              .traits = MIR_ARITHMETIC,
                              .saturate = true,
                              .source_count = 1,
                              .sources = {operand}};
    return select_operation(selector, &operation, 1);
}

/* Returns the MUL that a term of a sum is, or null if the term is no product or the product has other uses. Sets
 * `negated` if the term is the product's negation. */
static const IrInstruction *find_product(const Selector *selector, IrValue term, bool *negated) {
    const IrInstruction *negation = select_sole(selector, term, IR_NEG);
    *negated = negation;
    return select_sole(selector, negation ? ir_operand(negation) : term, IR_MUL);
}

/* Selects `term` + `addend`, or -`term` + `addend`, as one mad. Returns an operand of FILE_NONE if the term is not a
 * product that may be fused. */
static MirOperand fused_sum(Selector *selector, IrValue term, bool negated, MirOperand addend) {
    bool is_negation,
        is_exact = !selector->mir->codegen->optimizes || select_at(selector, selector->current)->flags & IR_PRECISE;
    const IrInstruction *product = is_exact ? NULL : find_product(selector, term, &is_negation);
    if (!product) return (MirOperand){0};

    MirOperand factors[2] = {selector->values[ir_left(product)], selector->values[ir_right(product)]};
    MirOperand *signed_factor = &factors[factors[1].file == FILE_LITERAL];
    if (negated != is_negation) *signed_factor = operand_negated(*signed_factor);
    return SELECT(selector, selector->mir->target.mad, MIR_ARITHMETIC | MIR_COMMUTES, factors[0], factors[1], addend);
}

static MirOperand sum(Selector *selector, IrValue first, IrValue second, bool subtracts) {
    MirOperand terms[2] = {selector->values[first],
                           subtracts ? operand_negated(selector->values[second]) : selector->values[second]};
    MirOperand fused = fused_sum(selector, second, subtracts, terms[0]);
    if (!fused.file) fused = fused_sum(selector, first, false, terms[1]);
    if (fused.file) return fused;

    bool swapped = terms[0].file == FILE_LITERAL;
    return SELECT(selector, selector->mir->target.add, MIR_ARITHMETIC | MIR_COMMUTES, terms[swapped], terms[!swapped]);
}

/* Selects LERP as from + (to - from) * factor. */
static MirOperand interpolated(Selector *selector, const IrValue *arguments) {
    MirOperand from = select_argument(selector, IR_LERP_FROM), to = select_argument(selector, IR_LERP_TO);

    MirOperand span;
    if (from.file == FILE_LITERAL && to.file == FILE_LITERAL)
        span = operand_of_bits(ir_evaluate(IR_SUB, 0, (const uint32_t[]){to.lanes[0], from.lanes[0]}));
    else if (to.file == FILE_LITERAL && !to.lanes[0])
        span = operand_negated(from);
    else
        span = fused_sum(selector, arguments[IR_LERP_TO], false, operand_negated(from));
    if (!span.file)
        span = SELECT(selector, selector->mir->target.add, MIR_ARITHMETIC | MIR_COMMUTES, to, operand_negated(from));
    return SELECT(selector, selector->mir->target.mad, MIR_ARITHMETIC | MIR_COMMUTES,
                  select_argument(selector, IR_LERP_FACTOR), span, from);
}

static MirOperand dot_product(Selector *selector, const IrInstruction *dot) {
    if (select_prefers_mads(selector, selector->current)) return select_dot_by_mads(selector, dot);
    MirOperand sides[2];
    select_dot_sides(selector, dot, sides);
    return select_scalar(selector, selector->mir->target.dots[dot->op - IR_DOT2], MIR_BROADCAST | MIR_SATURATES, sides,
                         2);
}

static MirOperand select_shared(Selector *selector, const IrInstruction *instruction) {
    const MirTarget *target = &selector->mir->target;
    switch (instruction->op) {
    case IR_CONSTANT: return operand_of_bits(instruction->imm.bits);
    case IR_EXTRACT: {
        const MirOperand *tuple = &selector->values[ir_tuple(instruction)];
        return operand_lane(tuple, tuple->count == 1 ? 0 : instruction->imm.component);
    }
    case IR_NEG: return operand_negated(select_argument(selector, IR_OPERAND));
    case IR_ABS: return operand_absolute(select_argument(selector, IR_OPERAND));
    case IR_SAT: return saturated(selector, ir_operand(instruction));
    case IR_ADD:
    case IR_SUB: return sum(selector, ir_left(instruction), ir_right(instruction), instruction->op == IR_SUB);
    case IR_MUL:
        return SELECT(selector, target->mul, MIR_ARITHMETIC | MIR_COMMUTES, select_argument(selector, IR_LEFT),
                      select_argument(selector, IR_RIGHT));
    case IR_MAD:
        return SELECT(selector, target->mad, MIR_ARITHMETIC | MIR_COMMUTES, select_argument(selector, IR_LEFT),
                      select_argument(selector, IR_RIGHT), select_argument(selector, IR_ADDEND));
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
    if (select_at(selector, value)->op != IR_ELSE) return false;

    value++;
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

void select_program(MirProgram *mir, const IrProgram *program, SelectInstruction *select_own, void *context) {
    Selector selector = {.mir = mir,
                         .program = program,
                         .context = context,
                         .values = CODEGEN_NEW(mir->codegen, MirOperand, program->code.count),
                         .index_copies = CODEGEN_NEW(mir->codegen, MirCell, program->code.count),
                         .uses = CODEGEN_NEW(mir->codegen, uint32_t, program->code.count)};
    count_uses(&selector);
    select_find_shapes(&selector);
    select_prepare_variables(&selector);

    /* Constants and inputs may be used outside the branch that they stand in, so any operations that they need come
     * first. */
    select_instructions(&selector, select_own, true);
    select_instructions(&selector, select_own, false);
    mir_remove_dead_operations(mir);
}
