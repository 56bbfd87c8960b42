/* Turns a program of shader model 4 into one without integers, as the generator for shader model 2 takes it.
 * Integers become floats of the same value. Booleans stay all ones or 0, and become -1.0 or 0.0 where they are used
 * as numbers. */
#include "bytecode/codegen/dxbc/level9.h"

/* An instruction's `mark` has a bit for each argument that is a boolean used as a number, and this bit if its own
 * result is a boolean. */
enum { GIVES_BOOLEAN = 1 << 8 };

static bool is_logic(IrOp op) { return op >= IR_NOT && op <= IR_XOR; }
static bool takes_integers(IrOp op) {
    return op == IR_ITOF || op == IR_UTOF || (op >= IR_INEG && op <= IR_TRAILINGZEROS);
}

static bool gives_boolean(const IrInstruction *instruction, const bool *booleans, const bool *holds_number) {
    IrOp op = instruction->op;
    if (op == IR_CONSTANT) return instruction->imm.bits == 0 || instruction->imm.bits == UINT32_MAX;
    if (op == IR_LOAD) return !holds_number[instruction->imm.variable];
    if (!is_logic(op) && op != IR_SELECT) return (op >= IR_EQ && op <= IR_GE) || (op >= IR_IEQ && op <= IR_UGE);

    for (uint32_t i = 0; i < instruction->argument_count; i++)
        if (!booleans[instruction->arguments[i]]) return false;
    return true;
}

static void mark(IrInstruction *instruction, bool is_boolean, const bool *booleans, const bool *holds_number) {
    IrOp op = instruction->op;
    bool takes_numbers = op == IR_ARRAY_STORE || takes_integers(op);
    if (op == IR_SELECT || is_logic(op)) takes_numbers = !is_boolean;
    if (op == IR_STORE) takes_numbers = holds_number[instruction->imm.variable];
    if (!takes_numbers && !(is_boolean && is_logic(op))) return;

    instruction->imm.mark = is_boolean ? GIVES_BOOLEAN : 0;
    for (uint32_t i = op == IR_SELECT; i < instruction->argument_count && takes_numbers; i++)
        instruction->imm.mark |= (uint32_t)booleans[instruction->arguments[i]] << i;
}

/* Refuses the bitwise operations that floats cannot do. They can do those on a boolean, shifts by a constant, and
 * the test (a ^ b) < 0 for unlike signs. */
static void check(Codegen *codegen, const IrProgram *program, const IrInstruction *instruction, const bool *booleans) {
    IrOp op = instruction->op;
    const IrValue *arguments = instruction->arguments;
    uint32_t bits = 0;
    bool is_shift = op >= IR_SHL && op <= IR_USHR, is_possible = op != IR_IMULHI && op != IR_UMULHI;

    if (is_shift) is_possible = ir_is_constant(program, arguments[IR_RIGHT], &bits);
    if (op == IR_AND) is_possible = booleans[arguments[IR_LEFT]] || booleans[arguments[IR_RIGHT]];
    if (op == IR_OR || op == IR_NOT)
        is_possible = booleans[arguments[IR_LEFT]] && booleans[arguments[instruction->argument_count - 1]];

    bool tests_sign = op == IR_ILT && ir_is_constant(program, arguments[IR_RIGHT], &bits) && !bits;
    for (uint32_t i = 0; i < instruction->argument_count && !tests_sign; i++)
        is_possible &= ir_at(program, arguments[i])->op != IR_XOR || booleans[arguments[i]];
    if (!is_possible)
        codegen_fail(codegen, instruction->location, ERROR_NOT_IN_PROFILE, "%s has no bitwise operations",
                     codegen->profile->name);
}

void level9_mark_booleans(Codegen *codegen, IrProgram *program) {
    /* Variables are taken to hold booleans until a store shows otherwise. */
    bool *booleans = CODEGEN_NEW(codegen, bool, program->code.count),
         *holds_number = CODEGEN_NEW(codegen, bool, program->variable_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (IrValue value = 1; value < program->code.count; value++) {
            const IrInstruction *instruction = ir_at(program, value);
            booleans[value] = gives_boolean(instruction, booleans, holds_number);
            if (instruction->op == IR_STORE && !booleans[ir_stored_value(instruction)] &&
                !holds_number[instruction->imm.variable]) {
                holds_number[instruction->imm.variable] = true;
                changed = true;
            }
        }
    }

    for (IrValue value = 1; value < program->code.count; value++) {
        check(codegen, program, ir_at(program, value), booleans);
        mark(ir_at(program, value), booleans[value], booleans, holds_number);
    }
}

static IrValue quotient(IrBuilder *builder, IrValue a, IrValue b) {
    /* Adding a half keeps rounding errors from taking an exact quotient below the whole number. */
    return IR(builder, FLOOR, IR(builder, DIV, IR(builder, ADD, a, ir_float(builder, 0.5f)), b));
}

static IrValue shifted(IrBuilder *builder, IrOp op, IrValue a, IrValue count) {
    uint32_t bits = 0;
    ir_is_constant(&builder->program, count, &bits);
    IrValue factor = ir_float(builder, (float)(1u << (ir_evaluate(IR_FTOI, 0, &bits) & 31)));
    return op == IR_SHL ? IR(builder, MUL, a, factor) : IR(builder, FLOOR, IR(builder, DIV, a, factor));
}

static IrValue in_floats(IrBuilder *builder, const IrInstruction *instruction, IrValue *arguments) {
    static const uint8_t same[IR_SHADER_OP_COUNT] = {
        [IR_FTOI] = IR_TRUNC, [IR_FTOU] = IR_FLOOR,   [IR_INEG] = IR_NEG, [IR_IADD] = IR_ADD, [IR_ISUB] = IR_SUB,
        [IR_IMUL] = IR_MUL,   [IR_IMIN] = IR_MIN,     [IR_IMAX] = IR_MAX, [IR_UMIN] = IR_MIN, [IR_UMAX] = IR_MAX,
        [IR_IEQ] = IR_EQ,     [IR_INE] = IR_NE,       [IR_ILT] = IR_LT,   [IR_IGE] = IR_GE,   [IR_ULT] = IR_LT,
        [IR_UGE] = IR_GE,     [IR_SELECT] = IR_SELECT};
    IrOp op = instruction->op;
    IrValue a = arguments[IR_LEFT], b = arguments[IR_RIGHT];

    switch (op) {
    case IR_ITOF:
    case IR_UTOF: return a;
    case IR_UDIV: return quotient(builder, a, b);
    case IR_UMOD: return IR(builder, SUB, a, IR(builder, MUL, quotient(builder, a, b), b));

    /* Only the sign of an XOR is used, and a product has the same sign. Adding 0.5 makes 0 count as positive. */
    case IR_XOR:
        return IR(builder, MUL, IR(builder, ADD, a, ir_float(builder, 0.5f)),
                  IR(builder, ADD, b, ir_float(builder, 0.5f)));
    case IR_SHL:
    case IR_ISHR:
    case IR_USHR: return shifted(builder, op, a, b);
    default: return ir_emit(builder, same[op] ? same[op] : op, arguments, instruction->argument_count, NULL);
    }
}

bool level9_replace_integers(IrBuilder *builder, const IrInstruction *instruction, IrValue *value) {
    IrOp op = instruction->op;
    const IrImmediates *imm = &instruction->imm;
    bool is_marked = op == IR_STORE || op == IR_ARRAY_STORE || ir_has_trait(instruction, IR_ARITHMETIC);
    IrValue arguments[IR_MAX_ARGUMENTS] = {0};
    memcpy(arguments, instruction->arguments, instruction->argument_count * sizeof *arguments);
    FOR_EACH_BIT (i, is_marked && op != IR_AND ? imm->mark & ~GIVES_BOOLEAN : 0)
        arguments[i] = IR(builder, SELECT, arguments[i], ir_float(builder, -1), ir_float(builder, 0));

    IrInstruction converted = *instruction;
    converted.arguments = arguments;

    /* The AND of a boolean and a number selects the number or 0. */
    uint32_t boolean_side = imm->mark >> IR_LEFT & 1 ? IR_LEFT : IR_RIGHT;

    if (op == IR_CONSTANT && imm->bits != UINT32_MAX)
        *value = ir_bits(builder, level9_float_bits(imm->bits));
    else if (op == IR_STORE)
        ir_store(builder, imm->variable, ir_stored_value(&converted));
    else if (op == IR_ARRAY_LOAD)
        *value = ir_array_load(builder, imm->array.id, IR(builder, FTOI, ir_index(&converted)), imm->array.component);
    else if (op == IR_ARRAY_STORE)
        ir_array_store(builder, imm->array.id, IR(builder, FTOI, ir_index(&converted)), imm->array.component,
                       ir_stored_value(&converted));
    else if (!is_marked)
        return false;
    else if (is_logic(op) && imm->mark & GIVES_BOOLEAN)
        *value = ir_emit(builder, op, arguments, instruction->argument_count, NULL);
    else if (op == IR_AND)
        *value = IR(builder, SELECT, arguments[boolean_side], arguments[!boolean_side], ir_float(builder, 0));
    else
        *value = in_floats(builder, instruction, arguments);
    return true;
}
