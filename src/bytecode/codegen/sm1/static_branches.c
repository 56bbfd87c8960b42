/* Decides which branches on bool uniforms are static. The choice shows: a static branch reads a b register and any
 * other a c register, and programs set the two by different calls. So the rule is fxc's, and not what would be
 * quickest. */
#include "bytecode/codegen/sm1/target.h"
#include <d3dcompiler.h>

/* fxc flattens a branch whose two sides have up to this many instructions, and assign to up to this many scalars. */
enum { LONGEST_FLATTENED = 24, MOST_FLATTENED_SCALARS = 8 };

static bool follows_size(const Codegen *codegen) {
    return codegen->optimizes &&
           !(codegen->shader->flags & (D3DCOMPILE_AVOID_FLOW_CONTROL | D3DCOMPILE_PREFER_FLOW_CONTROL));
}

static const IrInstruction *tested_bool(Codegen *codegen, const IrProgram *program, const IrInstruction *branch) {
    bool inverted;
    return branch->op == IR_IF ? sm1_static_condition(codegen, program, ir_condition(branch), &inverted) : NULL;
}

/* The first and the last LOAD or STORE of a variable, and the last branch that was found to assign to it. */
typedef struct {
    IrValue first, last, counted_for;
} VariableUse;

static VariableUse *find_variable_uses(Codegen *codegen, const IrProgram *program) {
    VariableUse *uses = CODEGEN_NEW(codegen, VariableUse, program->variable_count);
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *access = ir_at(program, value);
        if (access->op != IR_LOAD && access->op != IR_STORE) continue;
        VariableUse *use = &uses[access->imm.variable];
        *use = (VariableUse){.first = use->first ? use->first : value, .last = value};
    }
    return uses;
}

/* Counts the variables that a branch assigns to, apart from its own locals. The flag that an early exit sets counts
 * only in a branch that no other encloses. */
static uint32_t count_assigned(const IrProgram *program, IrValue branch, bool is_nested, VariableUse *uses) {
    IrValue end = ir_bracket_end(program, branch);
    if (ir_at(program, end)->op == IR_ELSE) end = ir_bracket_end(program, end);

    uint32_t count = 0;
    for (IrValue value = branch; value < end; value++) {
        const IrInstruction *store = ir_at(program, value);
        uint32_t bits;
        if (store->op != IR_STORE ||
            (is_nested && ir_is_constant(program, ir_stored_value(store), &bits) && bits == UINT32_MAX))
            continue;
        VariableUse *use = &uses[store->imm.variable];
        count += use->counted_for != branch && (use->first < branch || use->last > end);
        use->counted_for = branch;
    }
    return count;
}

void sm1_keep_wide_branches(Codegen *codegen, IrProgram *program) {
    VariableUse *uses = NULL;
    for (IrValue value = 1, depth = 0; value < program->code.count && follows_size(codegen); value++) {
        IrInstruction *branch = ir_at(program, value);
        depth += (branch->op == IR_IF) - (branch->op == IR_END_IF);
        if (!tested_bool(codegen, program, branch) || branch->imm.hint != IR_NO_HINT) continue;
        if (!uses) uses = find_variable_uses(codegen, program);
        if (count_assigned(program, value, depth > 1, uses) > MOST_FLATTENED_SCALARS)
            branch->imm.hint = IR_PREFER_BRANCH;
    }
}

/* How many instructions fxc counts for an operation on one vector. sm1_prepare has marked the sines that are lanes of a
 * vector, and the roundings that are not needed. */
static uint32_t instructions_for(const IrProgram *program, const IrInstruction *instruction, bool is_pixel) {
    switch (instruction->op) {
    case IR_NEG:
    case IR_FTOI:
    case IR_RSQ: return 0;
    case IR_DIV:
    case IR_SAT: return 2;
    case IR_SELECT:
        /* A choice between constants is most likely a bool that is used as a number. */
        if (ir_at(program, instruction->arguments[IR_SELECT_IF_TRUE])->op == IR_CONSTANT &&
            ir_at(program, instruction->arguments[IR_SELECT_IF_FALSE])->op == IR_CONSTANT)
            return 0;
        return is_pixel ? 2 : 3;
    case IR_TRUNC: return instruction->imm.mark ? 0 : 4;
    case IR_SIN:
    case IR_COS: return instruction->imm.mark ? 9 : 4;
    case IR_EXP2:
    case IR_LOG2: return 5;
    default: return 1;
    }
}

/* Estimates the instructions inside a branch, and stops counting once they are too many to flatten. The IR is scalar,
 * but the components of a vector operation follow each other, and have one source location. */
static bool is_long(const Profile *profile, const IrProgram *program, IrValue branch) {
    const IrInstruction *previous = ir_at(program, branch);
    uint32_t count = 0, components = 0;
    for (IrValue value = branch + 1, depth = 1; depth && count <= LONGEST_FLATTENED; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        depth += (op == IR_IF) - (op == IR_END_IF);
        if (op == IR_SAMPLE || op == IR_LOOP || (op == IR_BREAK && profile->features & PROFILE_DYNAMIC_FLOW))
            return true;
        if (!ir_has_trait(instruction, IR_ARITHMETIC)) continue;

        bool is_scalar = op >= IR_DOT2 && op <= IR_DOT4;
        bool joins = !is_scalar && op == previous->op && instruction->location == previous->location && components < 4;
        bool fuses = (op == IR_ADD || op == IR_SUB) && (previous->op == IR_MUL || previous->op == IR_DIV);
        components = joins ? components + 1 : 1;
        count += joins || fuses ? 0 : instructions_for(program, instruction, profile->stage == IR_PIXEL);
        previous = instruction;
    }
    return count > LONGEST_FLATTENED;
}

static bool is_static(Codegen *codegen, const IrProgram *program, IrValue branch, const IrInstruction *uniform) {
    IrBranchHint hint = ir_at(program, branch)->imm.hint;
    if (codegen_variable(codegen, uniform->imm.uniform.buffer, uniform->imm.uniform.word)->bool_register.given)
        return true;
    if (hint != IR_NO_HINT) return hint == IR_PREFER_BRANCH;
    return follows_size(codegen) ? is_long(codegen->profile, program, branch)
                                 : !(codegen->shader->flags & D3DCOMPILE_AVOID_FLOW_CONTROL);
}

void sm1_choose_static_branches(Codegen *codegen, IrProgram *program) {
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *uniform = tested_bool(codegen, program, ir_at(program, value));
        if (!uniform) continue;
        ir_at(program, value)->imm.hint = is_static(codegen, program, value, uniform) ? IR_STATIC : IR_PREFER_FLATTEN;
    }
}
