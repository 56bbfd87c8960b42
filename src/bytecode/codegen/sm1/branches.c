/* Removes the branches that Direct3D 9 does not allow: those that the profile has no instruction for, those past a
 * vertex shader's share of static flow control, and dynamic ones around a gradient of a computed value.
 *
 * ir_flatten removes most of them. It leaves those that hold a loop, so for them this file runs both sides in turn. It
 * saves the variables that they store to, restores those between the sides, and chooses between the results at the end.
 */
#include "bytecode/codegen/sm1/target.h"
#include "ir/flatten.h"

bool sm1_is_computed_gradient(const Sm1Target *target, const IrProgram *program, const IrInstruction *instruction) {
    bool samples = instruction->op == IR_SAMPLE &&
                   (instruction->imm.sample.mode == IR_SAMPLE_AUTO || instruction->imm.sample.mode == IR_SAMPLE_BIAS);
    if (!samples && instruction->op != IR_DDX && instruction->op != IR_DDY) return false;

    /* Only in model 3 can any components of one input be read where they are. */
    const IrInstruction *first = ir_at(program, instruction->arguments[IR_OPERAND]);
    for (uint32_t i = 0; i < instruction->argument_count; i++) {
        const IrInstruction *argument = ir_at(program, instruction->arguments[i]);
        if (!instruction->arguments[i]) continue;
        if (argument->op != IR_INPUT || argument->imm.io.slot != first->imm.io.slot ||
            target->inputs[first->imm.io.slot].type != D3DSPR_INPUT)
            return true;
    }
    return target->profile.version < SM1_3_0;
}

typedef struct {
    IrValue start;
    bool has_gradient, has_else;
    bool jumps; /* It holds a BREAK that leaves it. */
} BranchSurvey;

static bool is_forbidden(Sm1Target *target, const IrProgram *program, const BranchSurvey *branch, int *static_budget) {
    bool inverted;
    if (!sm1_has(target, PROFILE_STATIC_FLOW)) return true;
    const IrInstruction *start = ir_at(program, branch->start);
    if (start->imm.hint != IR_STATIC || !sm1_static_condition(target->codegen, program, ir_condition(start), &inverted))
        return branch->has_gradient || !sm1_has(target, PROFILE_DYNAMIC_FLOW);

    int cost = 1 + inverted + branch->has_else;
    if (cost > *static_budget) return true;
    *static_budget -= cost;
    return false;
}

/* Gives the forbidden IFs the hint to flatten. If `marks` is set, it turns them and their ELSE and END_IF into marked
 * NOPs instead. Returns whether there were any. */
static bool find_forbidden(Sm1Target *target, IrProgram *program, bool marks) {
    int static_budget = !target->profile.pixel && target->profile.version <= SM1_2_X ? SM1_MAX_STATIC_FLOW : INT32_MAX;
    for (IrValue value = 1; value < program->code.count; value++) static_budget -= ir_at(program, value)->op == IR_LOOP;

    BranchSurvey brackets[IR_MAX_NESTING + 1] = {0}, *open = brackets;
    IrValue elses[IR_MAX_NESTING + 1];
    bool any = false;
    for (IrValue value = 1; value < program->code.count; value++) {
        IrOp op = ir_at(program, value)->op;
        open->has_gradient |= sm1_is_computed_gradient(target, program, ir_at(program, value));
        open->jumps |= op == IR_BREAK;
        open->has_else |= op == IR_ELSE;
        if (op == IR_ELSE) elses[open - brackets] = value;
        if (op == IR_IF || op == IR_LOOP) *++open = (BranchSurvey){.start = value};
        if (op != IR_END_IF && op != IR_END_LOOP) continue;

        const BranchSurvey *closed = open--;
        open->has_gradient |= closed->has_gradient;
        open->jumps |= closed->jumps && op == IR_END_IF;
        if (op == IR_END_LOOP || (marks && closed->jumps) || !is_forbidden(target, program, closed, &static_budget))
            continue;

        any = true;
        ir_at(program, closed->start)->imm.hint = IR_PREFER_FLATTEN;
        const IrValue parts[] = {closed->start, value, closed->has_else ? elses[closed - brackets] : 0};
        for (size_t i = 0; marks && i < COUNT_OF(parts) && parts[i]; i++) {
            IrInstruction *part = ir_at(program, parts[i]);
            part->imm.mark = part->op;
            part->op = IR_NOP;
        }
    }
    return any;
}

/* A branch whose sides both run. `others` holds, for each variable that it stores to, the value on the other side. */
typedef struct {
    ARRAY_OF(IrVariable) stored;
    IrValue *others, condition;
} SerialBranch;

typedef struct {
    IrBuilder builder;
    SerialBranch *next, *open[IR_MAX_NESTING];
    uint32_t depth;
} Serializer;

static bool is_mark(const IrInstruction *instruction, IrOp op) {
    return instruction->op == IR_NOP && instruction->imm.mark == op;
}

static SerialBranch *list_branches(Codegen *codegen, const IrProgram *program) {
    ARRAY_OF(SerialBranch) branches = {0};
    IrValue *listed_for = CODEGEN_NEW(codegen, IrValue, program->variable_count);
    for (IrValue start = 1; start < program->code.count; start++) {
        if (!is_mark(ir_at(program, start), IR_IF)) continue;

        SerialBranch branch = {0};
        for (IrValue value = start + 1, depth = 1; depth; value++) {
            const IrInstruction *instruction = ir_at(program, value);
            depth += is_mark(instruction, IR_IF) - is_mark(instruction, IR_END_IF);
            if (instruction->op != IR_STORE || listed_for[instruction->imm.variable] == start) continue;
            listed_for[instruction->imm.variable] = start;
            ARENA_PUSH(&codegen->arena, branch.stored, instruction->imm.variable);
        }
        branch.others = CODEGEN_NEW(codegen, IrValue, branch.stored.count);
        ARENA_PUSH(&codegen->arena, branches, branch);
    }
    return branches.items;
}

static void follow_mark(Serializer *serializer, const IrInstruction *mark) {
    IrBuilder *builder = &serializer->builder;
    IrOp op = mark->imm.mark;
    if (op == IR_IF) serializer->open[serializer->depth++] = serializer->next++;
    SerialBranch *branch = serializer->open[serializer->depth - 1];
    if (op != IR_END_IF) branch->condition = op == IR_IF ? ir_operand(mark) : IR(builder, NOT, branch->condition);

    for (size_t i = 0; i < branch->stored.count; i++) {
        IrVariable variable = branch->stored.items[i];
        IrValue own = ir_load(builder, variable), other = branch->others[i];
        if (op != IR_IF)
            ir_store(builder, variable, op == IR_ELSE ? other : IR(builder, SELECT, branch->condition, own, other));
        branch->others[i] = own;
    }
    serializer->depth -= op == IR_END_IF;
}

static bool serialize(void *context, const IrInstruction *instruction, IrValue *value) {
    Serializer *serializer = context;
    (void)value;
    if (instruction->op == IR_NOP && instruction->imm.mark) {
        follow_mark(serializer, instruction);
        return true;
    }
    if (instruction->op != IR_DISCARD) return false;

    IrValue condition = ir_condition(instruction);
    for (uint32_t i = 0; i < serializer->depth; i++)
        condition = IR(&serializer->builder, AND, serializer->open[i]->condition, condition);
    IR(&serializer->builder, DISCARD, condition);
    return true;
}

void sm1_remove_branches(Sm1Target *target) {
    Codegen *codegen = target->codegen;
    IrProgram *program = &codegen->shader->program;
    find_forbidden(target, program, false);
    codegen_require(codegen, ir_flatten(program, &(IrFlattening){.cheap = codegen_cheap_branch(codegen)}));
    if (!find_forbidden(target, program, true)) return;

    Serializer serializer = {.next = list_branches(codegen, program)};
    codegen_require(codegen, ir_rebuild(program, &serializer.builder, serialize, &serializer) && ir_optimize(program));
}
