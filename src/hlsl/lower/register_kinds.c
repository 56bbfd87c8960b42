/* Below shader model 4, a bool uniform may be read from a b or a c register, and an int from an i or a c register. The
 * code generator makes that choice, in sm1/static_branches.c and sm1/select_flow.c. This file adds those of fxc's rules
 * that follow the form of a loop in the source, which the code generator no longer sees.
 *
 * Sometimes fxc gives a uniform a c register beside its b or i register. Our code has no use for that, but the uniform
 * gets it too, since otherwise all later variables would have other registers than fxc gives them. */
#include "hlsl/lower/lower.h"

/* fxc unrolls a loop that can end early only if it changes at most this many scalars, its counter included. */
enum { MOST_UNROLLED_SCALARS = 8 };

const IrInstruction *lower_tested_uniform(const HlslLowering *l, IrValue condition) {
    const IrProgram *program = &l->builder.program;
    const IrInstruction *test = ir_at(program, condition);
    if (test->op == IR_NOT) test = ir_at(program, ir_operand(test));
    uint32_t bits;
    if (l->has_integers || (test->op != IR_NE && test->op != IR_EQ) || !lower_is_constant(l, ir_right(test), &bits))
        return NULL;
    const IrInstruction *tested = ir_at(program, ir_left(test));
    return tested->op == IR_UNIFORM && !bits ? tested : NULL;
}

IrBranchHint lower_branch_hint(const HlslLowering *l, const Statement *branch, IrValue test) {
    /* Without optimisation, fxc reads a c register for any exit from a loop. */
    bool is_exit = l->breakable && branch->body->always_exits && l->c->flags & HLSL_SKIP_OPTIMIZATION;
    return is_exit && branch->hint == IR_NO_HINT && lower_tested_uniform(l, test) ? IR_PREFER_FLATTEN : branch->hint;
}

static void give_float_register(HlslLowering *l, const IrInstruction *uniform) {
    if (uniform->op != IR_UNIFORM || !uniform->imm.uniform.buffer || uniform->imm.uniform.buffer == SHADER_TABLE)
        return;
    uint32_t word = uniform->imm.uniform.word;
    ShaderVariable *variable = shader_variable_at(&lower_resource(l, uniform->imm.uniform.buffer)->shader, word);
    if (variable && !variable->float_register.is_missing)
        variable->spare_registers = MAX(variable->spare_registers, word / 4 - variable->offset / 16 + 1);
}

/* Tells whether a statement, which stands inside `depth` branches of a loop, has a `continue` inside two or more. */
static bool has_nested_continue(const Statement *statement, uint32_t depth) {
    if (!statement || statement->kind == STATEMENT_LOOP || !(statement->exits & EXIT_CONTINUE)) return false;
    if (statement->kind == STATEMENT_CONTINUE) return depth >= 2;
    if (statement->kind == STATEMENT_IF)
        return has_nested_continue(statement->body, depth + 1) || has_nested_continue(statement->otherwise, depth + 1);
    for (uint32_t i = 0; i < statement->list.count; i++)
        if (has_nested_continue(statement->list.items[i], depth)) return true;
    return false;
}

/* Tells whether fxc compares a loop's counter with its limit, although the limit is also the count of the `rep`. */
static bool compares_counter(const HlslLowering *l, const Statement *loop) {
    if (loop->step && has_nested_continue(loop->body, 0)) return true;
    return !(l->profile->features & PROFILE_DYNAMIC_FLOW) &&
           (loop->exits & (EXIT_BREAK | EXIT_RETURN) || l->c->flags & HLSL_SKIP_OPTIMIZATION);
}

/* Tells whether a branch leaves its loop, and perhaps also sets the flag of a return. */
static bool leaves_loop(HlslLowering *l, IrValue branch, bool *returns) {
    const IrProgram *program = &l->builder.program;
    IrValue end = ir_bracket_end(program, branch);
    lower_count_steps(l, end - branch);
    const IrInstruction *last = ir_at(program, end - 1), *store = ir_at(program, end - 2);
    *returns = store->op == IR_STORE && l->frame->function->exit_count && store->imm.variable == l->frame->returned;
    return last->op == IR_BREAK;
}

void lower_choose_register_kinds(HlslLowering *l, const Statement *loop, IrValue start, IrValue test,
                                 uint32_t scalars) {
    if (l->has_integers || ir_failed(l->ir)) return;
    IrProgram *program = &l->builder.program;
    if (ir_at(program, test)->op == IR_LT && compares_counter(l, loop))
        give_float_register(l, ir_at(program, ir_right(ir_at(program, test))));

    /* Where fxc unrolls the loop, its exits become selects. */
    bool would_unroll =
        !loop->has_attribute && scalars <= MOST_UNROLLED_SCALARS && lower_has_few_iterations(l, start, test);
    for (IrValue value = start + 1; value < program->code.count && loop->exits; value++) {
        IrInstruction *branch = ir_at(program, value);
        if (branch->op == IR_LOOP) value = ir_bracket_end(program, value);
        const IrInstruction *uniform = branch->op == IR_IF ? lower_tested_uniform(l, ir_condition(branch)) : NULL;
        bool returns;
        if (!uniform || !leaves_loop(l, value, &returns)) continue;
        if (would_unroll && branch->imm.hint == IR_NO_HINT) branch->imm.hint = IR_PREFER_FLATTEN;
        if (returns) give_float_register(l, uniform);
    }
}
