/* Doubles in shader model 5. A component is one value, so a double is a DOUBLE copy of its two words, which nothing
 * uses but to find them again. Any other value that stands for a double is a float, such as the 0 of what is unset. */
#include "hlsl/lower/math.h"

IrValue lower_join(Lowering *l, IrDouble words) {
    return ir_emit(l->ir, IR_DOUBLE, (const IrValue[]){words.low, words.high}, 2, IR_IMM(.double_op = IR_DOUBLE_COPY));
}

bool lower_is_joined(const Lowering *l, IrValue value) { return ir_at(&l->builder.program, value)->op == IR_DOUBLE; }

IrDouble lower_split(Lowering *l, IrValue value) {
    if (!lower_is_joined(l, value)) return IR_DOUBLE_OF(l->ir, FROM_FLOAT, {value, 0});
    const IrValue *words = ir_at(&l->builder.program, value)->arguments;
    return (IrDouble){words[0], words[1]};
}

static Value each(Lowering *l, IrDoubleOp op, const Value *operands, uint32_t arity) {
    Value result = lower_new(l, MAX(operands[0].count, operands[arity - 1].count));
    for (uint32_t i = 0; i < result.count; i++) {
        IrDouble x[IR_DOUBLE_ARGUMENTS / 2];
        for (uint32_t j = 0; j < arity; j++) x[j] = lower_split(l, operands[j].at[operands[j].count == 1 ? 0 : i]);
        IrDouble words = ir_double(l->ir, op, x, arity);
        result.at[i] = ir_double_gives_word(op) ? words.low : lower_join(l, words);
    }
    return result;
}

Value lower_double_binary(Lowering *l, IrDoubleOp op, Value a, Value b) { return each(l, op, (Value[]){a, b}, 2); }

Value lower_double_unary(Lowering *l, IrDouble (*operation)(IrBuilder *, IrDouble), Value x) {
    Value result = lower_new(l, x.count);
    for (uint32_t i = 0; i < x.count; i++) result.at[i] = lower_join(l, operation(l->ir, lower_split(l, x.at[i])));
    return result;
}

Value lower_double_operator(Lowering *l, unsigned op, Value a, Value b) {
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
    default: hlsl_error(l->c, l->unit->place, 3684, "modulo cannot be used with doubles: cast to float first");
    }
}

IrValue lower_from_double(Lowering *l, IrValue value, Base to) {
    IrDouble x = lower_split(l, value);
    if (to == BASE_BOOL) return IR_DOUBLE_OF(l->ir, NE, x, ir_double_constant(l->ir, 0)).low;
    return ir_double(l->ir,
                     is_real(to)       ? IR_DOUBLE_TO_FLOAT
                     : is_unsigned(to) ? IR_DOUBLE_TO_UINT
                                       : IR_DOUBLE_TO_INT,
                     &x, 1)
        .low;
}

IrValue lower_to_double(Lowering *l, IrValue value, Base from) {
    if (is_real(from) || from == BASE_BOOL) return lower_change_base(l, value, from, BASE_FLOAT);
    return lower_join(
        l, ir_double(l->ir, is_unsigned(from) ? IR_DOUBLE_FROM_UINT : IR_DOUBLE_FROM_INT, &(IrDouble){value, 0}, 1));
}

static bool has_high_word(Lowering *l, const Type *type, uint32_t component) {
    return type->has_doubles && lower_is_double(l, hlsl_bases(l->c, type)[component]);
}

uint32_t lower_variable_count(const Type *type) { return type->components * (type->has_doubles ? 2 : 1); }

IrValue lower_load_variable(Lowering *l, IrVariable first, const Type *type, uint32_t component) {
    IrValue low = ir_load(l->ir, first + component);
    if (!has_high_word(l, type, component)) return low;
    return lower_join(l, (IrDouble){low, ir_load(l->ir, first + type->components + component)});
}

void lower_store_variable(Lowering *l, IrVariable first, const Type *type, uint32_t component, IrValue value) {
    IrDouble words = has_high_word(l, type, component) ? lower_split(l, value) : (IrDouble){value, 0};
    ir_store(l->ir, first + component, words.low);
    if (words.high) ir_store(l->ir, first + type->components + component, words.high);
}

/* A constant expression has no doubles. */
static bool lacks_doubles(Lowering *l) {
    l->met_variable |= !l->has_doubles;
    return !l->has_doubles;
}

LOWERS(math_fma) {
    if (call->type->base != BASE_DOUBLE) hlsl_error(l->c, call->place, 3013, "'fma': it takes doubles");
    return lacks_doubles(l) ? x[0] : each(l, IR_DOUBLE_FMA, x, 3);
}

LOWERS(math_join_double) {
    if (lacks_doubles(l)) return x[0];
    Value result = lower_new(l, x[0].count);
    for (uint32_t i = 0; i < result.count; i++) result.at[i] = lower_join(l, (IrDouble){x[0].at[i], x[1].at[i]});
    return result;
}

/* asuint(value, low, high) */
LOWERS(math_split_double) {
    const Type *type = call->operands[0]->type;
    if (type->base != BASE_DOUBLE)
        hlsl_error(l->c, call->place, 3013, "'asuint': with three arguments it takes a double");
    for (uint32_t half = 0; half < 2 && !lacks_doubles(l); half++) {
        Value words = lower_new(l, x[0].count);
        for (uint32_t i = 0; i < words.count; i++) {
            IrDouble both = lower_split(l, x[0].at[i]);
            words.at[i] = half ? both.high : both.low;
        }
        lower_assign(l, call->operands[1 + half], words, hlsl_with_base(l->c, type, BASE_UINT));
    }
    return lower_new(l, 0);
}
