/* Decides which branches on bool uniforms stay branches. The choice shows: a branch reads a b register and a flattened
 * one a c register, and programs set the two by different calls. So the rule is fxc's, and not what would be quickest.
 */
#include "bytecode/codegen/sm1/target.h"
#include <d3dcompiler.h>

/* fxc flattens a branch whose two sides have up to this many instructions. */
enum { LONGEST_FLATTENED = 24 };

/* How many instructions an operation on one vector becomes. */
static uint32_t instructions_for(IrOp op) {
    switch (op) {
    case IR_NEG:
    case IR_ABS:
    case IR_SAT: return 0;
    case IR_DIV:
    case IR_SQRT:
    case IR_FLOOR:
    case IR_CEIL: return 2;
    case IR_SIN:
    case IR_COS:
    case IR_TRUNC: return 4;
    default: return 1;
    }
}

/* Estimates the instructions inside a branch, and stops counting once they are too many to flatten. The IR is scalar,
 * but the components of a vector operation follow each other, and have one source location. */
static bool is_long(const IrProgram *program, IrValue branch) {
    const IrInstruction *previous = ir_at(program, branch);
    uint32_t count = 0, components = 0;
    for (IrValue value = branch + 1, depth = 1; depth && count <= LONGEST_FLATTENED; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        depth += (op == IR_IF) - (op == IR_END_IF);
        if (op == IR_SAMPLE || op == IR_LOOP) return true;
        if (!ir_has_trait(instruction, IR_ARITHMETIC)) continue;

        bool is_scalar = (op >= IR_RCP && op <= IR_COS) || (op >= IR_DOT2 && op <= IR_DOT4);
        bool joins = !is_scalar && op == previous->op && instruction->location == previous->location && components < 4;
        bool fuses = (op == IR_ADD || op == IR_SUB) && previous->op == IR_MUL;
        components = joins ? components + 1 : 1;
        count += joins || fuses ? 0 : instructions_for(op);
        previous = instruction;
    }
    return count > LONGEST_FLATTENED;
}

void sm1_choose_static_branches(Codegen *codegen, IrProgram *program) {
    bool follows_length = codegen->optimizes &&
                          !(codegen->shader->flags & (D3DCOMPILE_AVOID_FLOW_CONTROL | D3DCOMPILE_PREFER_FLOW_CONTROL));
    for (IrValue value = 1; value < program->code.count; value++) {
        IrInstruction *branch = ir_at(program, value);
        if (branch->op != IR_IF || branch->imm.hint != IR_NO_HINT) continue;
        bool inverted;
        const IrInstruction *uniform = sm1_static_condition(codegen, program, ir_condition(branch), &inverted);
        if (!uniform) continue;

        if (codegen_variable(codegen, uniform->imm.uniform.buffer, uniform->imm.uniform.word)->bool_register.given)
            branch->imm.hint = IR_PREFER_BRANCH;
        else if (follows_length)
            branch->imm.hint = is_long(program, value) ? IR_PREFER_BRANCH : IR_PREFER_FLATTEN;
    }
}
