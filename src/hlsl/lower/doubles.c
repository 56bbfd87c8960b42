/* Doubles in shader model 5.
 *
 * The IR's values are 32-bit words, but an Rvalue has one IR value for each component. So the two words of a double are
 * joined by a DOUBLE copy instruction. No code uses that instruction's result: lower_split_double only looks up its
 * arguments. A double component with any other instruction holds a float, such as the 0 of an uninitialized variable,
 * and is converted when it is split. */
#include "hlsl/lower/math.h"

/* The arguments of the instruction that joins a double. */
enum { LOW_WORD, HIGH_WORD };

IrValue lower_join_double(HlslLowering *l, IrDouble words) {
    return ir_emit(l->ir, IR_DOUBLE, (const IrValue[]){words.low, words.high}, 2, IR_IMM(.double_op = IR_DOUBLE_COPY));
}

bool lower_is_joined_double(const HlslLowering *l, IrValue value) {
    return ir_at(&l->builder.program, value)->op == IR_DOUBLE;
}

IrDouble lower_split_double(HlslLowering *l, IrValue value) {
    if (!lower_is_joined_double(l, value)) return IR_DOUBLE_OF(l->ir, FROM_FLOAT, {value, 0});
    const IrValue *words = ir_at(&l->builder.program, value)->arguments;
    return (IrDouble){words[LOW_WORD], words[HIGH_WORD]};
}

static Rvalue each_double(HlslLowering *l, IrDoubleOp op, const Rvalue *operands, uint32_t arity) {
    Rvalue first = operands[0], last = operands[arity - 1];
    Rvalue result = lower_new_rvalue(l, MAX(first.count, last.count));
    for (uint32_t i = 0; i < result.count; i++) {
        IrDouble x[IR_DOUBLE_ARGUMENTS / 2];
        for (uint32_t j = 0; j < arity; j++)
            x[j] = lower_split_double(l, operands[j].at[operands[j].count == 1 ? 0 : i]);
        IrDouble words = ir_double(l->ir, op, x, arity);
        result.at[i] = ir_double_gives_word(op) ? words.low : lower_join_double(l, words);
    }
    return result;
}

Rvalue lower_double_binary(HlslLowering *l, IrDoubleOp op, Rvalue a, Rvalue b) {
    return each_double(l, op, (Rvalue[]){a, b}, 2);
}

Rvalue lower_double_unary(HlslLowering *l, IrDouble (*operation)(IrBuilder *, IrDouble), Rvalue x) {
    Rvalue result = lower_new_rvalue(l, x.count);
    for (uint32_t i = 0; i < x.count; i++)
        result.at[i] = lower_join_double(l, operation(l->ir, lower_split_double(l, x.at[i])));
    return result;
}

Rvalue lower_double_operator(HlslLowering *l, unsigned op, Rvalue a, Rvalue b) {
    switch (op) {
    case '+': return lower_double_binary(l, IR_DOUBLE_ADD, a, b);
    case '-': return lower_double_binary(l, IR_DOUBLE_ADD, a, lower_double_unary(l, ir_double_negate, b));
    case '*': return lower_double_binary(l, IR_DOUBLE_MUL, a, b);
    case '/': return lower_double_binary(l, IR_DOUBLE_DIV, a, b);
    case '<': return lower_double_binary(l, IR_DOUBLE_LT, a, b);
    case '>': return lower_double_binary(l, IR_DOUBLE_LT, b, a);
    case T_GE: return lower_double_binary(l, IR_DOUBLE_GE, a, b);
    case T_LE: return lower_double_binary(l, IR_DOUBLE_GE, b, a);
    case T_EQ: return lower_double_binary(l, IR_DOUBLE_EQ, a, b);
    case T_NE: return lower_double_binary(l, IR_DOUBLE_NE, a, b);
    default: hlsl_fatal(l->c, l->unit->location, 3684, "modulo cannot be used with doubles: cast to float first");
    }
}

IrValue lower_from_double(HlslLowering *l, IrValue value, BaseType to) {
    IrDouble x = lower_split_double(l, value);
    if (to == BASE_BOOL) return IR_DOUBLE_OF(l->ir, NE, x, ir_double_constant(l->ir, 0)).low;
    return ir_double(l->ir,
                     is_floating(to)   ? IR_DOUBLE_TO_FLOAT
                     : is_unsigned(to) ? IR_DOUBLE_TO_UINT
                                       : IR_DOUBLE_TO_INT,
                     &x, 1)
        .low;
}

IrValue lower_to_double(HlslLowering *l, IrValue value, BaseType from) {
    if (is_floating(from) || from == BASE_BOOL) return lower_change_base(l, value, from, BASE_FLOAT);
    return lower_join_double(
        l, ir_double(l->ir, is_unsigned(from) ? IR_DOUBLE_FROM_UINT : IR_DOUBLE_FROM_INT, &(IrDouble){value, 0}, 1));
}

static bool has_high_word(HlslLowering *l, const HlslType *type, uint32_t component) {
    return type->has_doubles && lower_is_double(l, hlsl_base_types(l->c, type)[component]);
}

uint32_t lower_variable_count(const HlslType *type) { return type->components * (type->has_doubles ? 2 : 1); }

IrValue lower_load_variable(HlslLowering *l, IrVariable first, const HlslType *type, uint32_t component) {
    IrValue low = ir_load(l->ir, first + component);
    if (!has_high_word(l, type, component)) return low;
    return lower_join_double(l, (IrDouble){low, ir_load(l->ir, first + type->components + component)});
}

void lower_store_variable(HlslLowering *l, IrVariable first, const HlslType *type, uint32_t component, IrValue value) {
    IrDouble words = has_high_word(l, type, component) ? lower_split_double(l, value) : (IrDouble){value, 0};
    ir_store(l->ir, first + component, words.low);
    if (words.high) ir_store(l->ir, first + type->components + component, words.high);
}

/* Tells whether this lowering has no doubles, and if so marks the expression as not constant. Constant expressions are
 * evaluated without doubles, so they cannot use an intrinsic that needs them. */
static bool lacks_doubles(HlslLowering *l) {
    l->met_non_constant |= !l->has_doubles;
    return !l->has_doubles;
}

INTRINSIC_LOWERING(math_fma) {
    Rvalue a = args[0], b = args[1], c = args[2];
    if (call->type->base != BASE_DOUBLE) hlsl_fatal(l->c, call->location, 3013, "'fma': it takes doubles");
    return lacks_doubles(l) ? a : each_double(l, IR_DOUBLE_FMA, (Rvalue[]){a, b, c}, 3);
}

/* Lowers asdouble(low, high). */
INTRINSIC_LOWERING(math_join_double) {
    Rvalue low = args[0], high = args[1];
    if (lacks_doubles(l)) return low;
    Rvalue result = lower_new_rvalue(l, low.count);
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = lower_join_double(l, (IrDouble){low.at[i], high.at[i]});
    return result;
}

/* Lowers asuint(value, low, high). */
INTRINSIC_LOWERING(math_split_double) {
    Rvalue value = args[0];
    const Expression *low_out = call->operands[1], *high_out = call->operands[2];
    const HlslType *type = expression_first_operand(call)->type;
    if (type->base != BASE_DOUBLE)
        hlsl_fatal(l->c, call->location, 3013, "'asuint': with three arguments it takes a double");
    for (uint32_t half = 0; half < 2 && !lacks_doubles(l); half++) {
        Rvalue words = lower_new_rvalue(l, value.count);
        for (uint32_t i = 0; i < words.count; i++) {
            IrDouble both = lower_split_double(l, value.at[i]);
            words.at[i] = half ? both.high : both.low;
        }
        lower_assign(l, half ? high_out : low_out, words, hlsl_with_base(l->c, type, BASE_UINT));
    }
    return lower_new_rvalue(l, 0);
}
