/* Constant folding and algebraic identities, such as x * 1 = x. No rule changes a finite result, except for the sign of
 * a zero. Each function here returns the simpler value, or 0 if none of its rules applies. An instruction's arguments
 * are a, b and c, and where the operation commutes, any constant is b. */
#include "ir/simplify.h"
#include "base/system/cpu.h"

#define ONE 0x3f800000u
#define MINUS_ONE 0xbf800000u

static bool is_bits(const IrBuilder *builder, IrValue value, uint32_t wanted) {
    uint32_t bits;
    return ir_is_constant(&builder->program, value, &bits) && bits == wanted;
}

static bool is_zero(const IrBuilder *builder, IrValue value) {
    return is_bits(builder, value, 0) || is_bits(builder, value, 0x80000000u);
}

static bool has_range(const IrBuilder *builder, IrValue value, IrRange range) {
    return (ir_at(&builder->program, value)->range & range) == range;
}

/* Returns the argument at `position` of the instruction that defines `value`, or 0 if that instruction's operation is
 * not `op`. */
static IrValue argument_if(const IrBuilder *builder, IrValue value, IrOp op, uint32_t position) {
    const IrInstruction *instruction = ir_at(&builder->program, value);
    return instruction->op == op ? instruction->arguments[position] : 0;
}

static IrValue fold(IrBuilder *builder, const IrInstruction *instruction) {
    uint32_t bits[IR_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < instruction->argument_count; i++)
        if (!ir_is_constant(&builder->program, instruction->arguments[i], &bits[i])) return 0;
    uint32_t mode = cpu_enter_float_mode(), result = ir_evaluate(instruction->op, instruction->flags, bits);
    cpu_restore_float_mode(mode);

    /* x86 sets the sign of a NaN that it makes and ARM does not, so the folder always clears it. */
    bool is_new_nan = result == 0xffc00000u && instruction->op >= IR_ADD && instruction->op <= IR_ROUND;
    return ir_bits(builder, is_new_nan ? 0x7fc00000u : result);
}

static bool product_is_zero(const IrBuilder *builder, IrValue a, IrValue b) {
    if (!is_zero(builder, a) && !is_zero(builder, b)) return false;
    return (builder->flags & (IR_ZERO_WINS | IR_ASSUME_FINITE)) ||
           (has_range(builder, a, IR_FINITE) && has_range(builder, b, IR_FINITE));
}

/* Drops from a dot product the terms that are 0. */
static IrValue simplify_dot(IrBuilder *builder, const IrInstruction *dot) {
    IrValue a[4], b[4];
    uint32_t terms = dot->argument_count / 2, kept = 0;
    for (uint32_t i = 0; i < terms; i++) {
        a[kept] = dot->arguments[2 * i];
        b[kept] = dot->arguments[2 * i + 1];
        kept += !product_is_zero(builder, a[kept], b[kept]);
    }

    if (kept == terms) return 0;
    return kept ? ir_dot(builder, a, b, kept) : ir_bits(builder, 0);
}

static IrValue simplify_sum_or_product(IrBuilder *builder, IrOp op, IrValue a, IrValue b, IrValue c) {
    IrValue negated_a = argument_if(builder, a, IR_NEG, IR_OPERAND),
            negated_b = argument_if(builder, b, IR_NEG, IR_OPERAND);
    uint32_t bits;

    switch (op) {
    case IR_ADD:
        if (is_zero(builder, b)) return a;
        if (negated_b) return IR(builder, SUB, a, negated_b);
        return negated_a ? IR(builder, SUB, b, negated_a) : 0;
    case IR_SUB:
        if (is_zero(builder, b)) return a;
        if (is_zero(builder, a)) return IR(builder, NEG, b);
        if (a == b && ((builder->flags & IR_ASSUME_FINITE) || has_range(builder, a, IR_FINITE)))
            return ir_bits(builder, 0);
        return negated_b ? IR(builder, ADD, a, negated_b) : 0;
    case IR_MUL:
        if (product_is_zero(builder, a, b)) return ir_bits(builder, 0);
        if (is_bits(builder, b, ONE)) return a;
        if (negated_a && (negated_b || ir_is_constant(&builder->program, b, &bits)))
            return IR(builder, MUL, negated_a, IR(builder, NEG, b));
        return is_bits(builder, b, MINUS_ONE) ? IR(builder, NEG, a) : 0;
    case IR_MAD:
        if (is_zero(builder, c)) return IR(builder, MUL, a, b);
        if (product_is_zero(builder, a, b) || is_bits(builder, b, ONE) || is_bits(builder, b, MINUS_ONE) ||
            ir_is_constant(&builder->program, a, &bits))
            return IR(builder, ADD, IR(builder, MUL, a, b), c);
        return 0;
    case IR_DIV:
        if (is_bits(builder, b, ONE)) return a;
        return is_bits(builder, a, ONE) ? IR(builder, RCP, b) : 0;
    default:
        assert(op == IR_LERP);
        if (a == b || is_zero(builder, c)) return a;
        if (is_bits(builder, c, ONE)) return b;
        return is_zero(builder, a) ? IR(builder, MUL, b, c) : 0;
    }
}

/* Returns saturate(x) if `value` is max(x, 0), and otherwise 0. That result equals both saturate(value) and min(value,
 * 1). */
static IrValue saturate_without_max(IrBuilder *builder, IrValue value) {
    if (!is_zero(builder, argument_if(builder, value, IR_MAX, IR_RIGHT))) return 0;
    return IR(builder, SAT, argument_if(builder, value, IR_MAX, IR_LEFT));
}

static IrValue simplify_min_or_max(IrBuilder *builder, IrOp op, IrValue a, IrValue b) {
    if (a == b) return a;
    if (op == IR_MAX) {
        if (!is_zero(builder, b)) return 0;
        if (has_range(builder, a, IR_NOT_NEGATIVE)) return a;
        return has_range(builder, a, IR_AT_MOST_ONE) ? IR(builder, SAT, a) : 0;
    }

    if (!is_bits(builder, b, ONE)) return 0;
    if (has_range(builder, a, IR_AT_MOST_ONE)) return a;
    return saturate_without_max(builder, a);
}

/* Simplifies the NOT of `a`. Two NOTs cancel, and the NOT of a comparison is the opposite comparison. For LT and GE on
 * floats, that holds only without NaNs. */
static IrValue simplify_not(IrBuilder *builder, IrValue a) {
    static const uint8_t opposites[][2] = {{IR_EQ, IR_NE}, {IR_IEQ, IR_INE}, {IR_ILT, IR_IGE}, {IR_ULT, IR_UGE}};
    IrInstruction inner = *ir_at(&builder->program, a);
    for (size_t i = 0; i < 2 * COUNT_OF(opposites); i++)
        if (inner.op == opposites[i / 2][i % 2])
            return ir_emit(builder, opposites[i / 2][1 - i % 2], inner.arguments, 2, NULL);
    if ((builder->flags & IR_ASSUME_FINITE) && (inner.op == IR_LT || inner.op == IR_GE))
        return ir_emit(builder, inner.op == IR_LT ? IR_GE : IR_LT, inner.arguments, 2, NULL);
    return argument_if(builder, a, IR_NOT, IR_OPERAND);
}

static bool is_comparison(const IrBuilder *builder, IrValue value) {
    IrOp op = ir_at(&builder->program, value)->op;
    return (op >= IR_EQ && op <= IR_GE) || (op >= IR_IEQ && op <= IR_UGE);
}

static IrValue simplify_integer(IrBuilder *builder, IrOp op, IrValue a, IrValue b) {
    bool b_is_zero = is_bits(builder, b, 0), b_is_true = is_bits(builder, b, UINT32_MAX);
    switch (op) {
    case IR_AND: return b_is_zero ? b : b_is_true || a == b ? a : 0;
    case IR_OR: return b_is_true ? b : b_is_zero || a == b ? a : 0;
    case IR_IMUL: return b_is_zero ? b : is_bits(builder, b, 1) ? a : 0;
    case IR_XOR:
    case IR_ISUB: return a == b ? ir_bits(builder, 0) : b_is_zero ? a : 0;
    case IR_IADD:
    case IR_SHL:
    case IR_ISHR:
    case IR_USHR: return b_is_zero ? a : 0;
    case IR_INE: return b_is_zero && is_comparison(builder, a) ? a : 0;
    case IR_IEQ: return b_is_zero && is_comparison(builder, a) ? IR(builder, NOT, a) : 0;
    case IR_INEG: return argument_if(builder, a, IR_INEG, IR_OPERAND);
    case IR_NOT: return simplify_not(builder, a);
    default: return 0;
    }
}

static IrValue simplify_select(IrBuilder *builder, IrValue condition, IrValue a, IrValue b) {
    if (a == b || is_bits(builder, condition, UINT32_MAX)) return a;
    if (is_bits(builder, condition, 0)) return b;
    if (is_bits(builder, a, UINT32_MAX) && is_bits(builder, b, 0)) return condition;
    IrValue opposite = argument_if(builder, condition, IR_NOT, IR_OPERAND);
    return opposite ? IR(builder, SELECT, opposite, b, a) : 0;
}

static IrValue apply_identities(IrBuilder *builder, const IrInstruction *instruction) {
    IrOp op = instruction->op;
    IrValue a = instruction->arguments[0];
    IrValue b = instruction->argument_count > 1 ? instruction->arguments[1] : 0;
    IrValue c = instruction->argument_count > 2 ? instruction->arguments[2] : 0;
    IrValue negated;

    switch (op) {
    case IR_NEG: return argument_if(builder, a, IR_NEG, IR_OPERAND);
    case IR_ABS:
        if (has_range(builder, a, IR_NOT_NEGATIVE) || argument_if(builder, a, IR_ABS, IR_OPERAND)) return a;
        negated = argument_if(builder, a, IR_NEG, IR_OPERAND);
        return negated ? IR(builder, ABS, negated) : 0;
    case IR_SAT:
        if (has_range(builder, a, IR_UNIT)) return a;
        return saturate_without_max(builder, a);
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_MAD:
    case IR_DIV:
    case IR_LERP: return simplify_sum_or_product(builder, op, a, b, c);
    case IR_DOT2:
    case IR_DOT3:
    case IR_DOT4: return simplify_dot(builder, instruction);
    case IR_MIN:
    case IR_MAX: return simplify_min_or_max(builder, op, a, b);
    case IR_LT:
    case IR_GE:
        if (!is_zero(builder, b) || !has_range(builder, a, IR_NOT_NEGATIVE)) return 0;
        return ir_bits(builder, op == IR_GE ? UINT32_MAX : 0);
    case IR_SELECT: return simplify_select(builder, a, b, c);
    default: return simplify_integer(builder, op, a, b);
    }
}

/* Whether IR_ZERO_WINS could change the instruction's result. */
static bool needs_zero_rule(const IrProgram *program, const IrInstruction *instruction) {
    const IrValue *arguments = instruction->arguments;
    IrOp op = instruction->op;
    if (op == IR_LERP)
        return ir_product_can_be_special(program, arguments[IR_LERP_FROM], arguments[IR_LERP_FACTOR]) ||
               ir_product_can_be_special(program, arguments[IR_LERP_TO], arguments[IR_LERP_FACTOR]);
    if (op != IR_MUL && op != IR_MAD && op != IR_DOT2 && op != IR_DOT3 && op != IR_DOT4) return false;

    for (uint32_t i = 0; i + 1 < instruction->argument_count; i += 2)
        if (ir_product_can_be_special(program, arguments[i], arguments[i + 1])) return true;
    return false;
}

IrValue ir_simplify(IrBuilder *builder, IrInstruction *instruction) {
    IrValue simpler = fold(builder, instruction), *arguments = instruction->arguments;
    if (simpler) return simpler;

    if (ir_has_trait(instruction, IR_COMMUTATIVE)) {
        /* With one canonical order, a + b and b + a are the same expression, and the identities need to look for a
         * constant only on the right. */
        uint32_t bits;
        IrValue first = arguments[IR_LEFT], second = arguments[IR_RIGHT];
        if (ir_is_constant(&builder->program, first, &bits) ||
            (first > second && !ir_is_constant(&builder->program, second, &bits))) {
            arguments[IR_LEFT] = second;
            arguments[IR_RIGHT] = first;
        }
    }

    if (!needs_zero_rule(&builder->program, instruction)) instruction->flags &= (uint8_t)~IR_ZERO_WINS;
    bool touches_floats = instruction->op < IR_SELECT;
    return (instruction->flags & IR_PRECISE) && touches_floats ? 0 : apply_identities(builder, instruction);
}
