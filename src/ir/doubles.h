/* Double precision. The IR's values have 32 bits, so a double is a pair of values. The DOUBLE instruction takes such
 * pairs as arguments, and its tuple holds one pair, each with the low word first. */
#pragma once
#include "ir/builder.h"

typedef enum {
    IR_DOUBLE_COPY,
    IR_DOUBLE_ADD,
    IR_DOUBLE_MUL,
    IR_DOUBLE_DIV,
    IR_DOUBLE_FMA,
    IR_DOUBLE_MIN,
    IR_DOUBLE_MAX,
    IR_DOUBLE_FROM_FLOAT, /* The three conversions to a double take one word. */
    IR_DOUBLE_FROM_INT,
    IR_DOUBLE_FROM_UINT,
    IR_DOUBLE_EQ, /* The comparisons and the conversions from a double give one word. */
    IR_DOUBLE_NE,
    IR_DOUBLE_LT,
    IR_DOUBLE_GE,
    IR_DOUBLE_TO_FLOAT,
    IR_DOUBLE_TO_INT,
    IR_DOUBLE_TO_UINT,
    IR_DOUBLE_OP_COUNT
} IrDoubleOp;

enum { IR_DOUBLE_ARGUMENTS = 6 };

/* A double, or else a single word in `low`, with `high` 0. */
typedef struct {
    IrValue low, high;
} IrDouble;

static inline bool ir_double_takes_word(IrDoubleOp op) { return op >= IR_DOUBLE_FROM_FLOAT && op < IR_DOUBLE_EQ; }
static inline bool ir_double_gives_word(IrDoubleOp op) { return op >= IR_DOUBLE_EQ; }

/* Computes an operation. Doubles keep their denormals, so the caller must have called cpu_enter_double_mode. */
uint64_t ir_evaluate_double(IrDoubleOp op, const uint32_t words[IR_DOUBLE_ARGUMENTS]);

/* Adds a DOUBLE instruction, or folds it if all of its operands are constants. */
IrDouble ir_double(IrBuilder *builder, IrDoubleOp op, const IrDouble *operands, uint32_t count);
#define IR_DOUBLE_OF(builder, op, ...) \
    ir_double(builder, IR_DOUBLE_##op, (const IrDouble[]){__VA_ARGS__}, \
              sizeof((IrDouble[]){__VA_ARGS__}) / sizeof(IrDouble))
IrDouble ir_double_constant(IrBuilder *builder, double number);
IrDouble ir_double_negate(IrBuilder *builder, IrDouble x);
IrDouble ir_double_abs(IrBuilder *builder, IrDouble x);
IrDouble ir_double_saturate(IrBuilder *builder, IrDouble x);
IrDouble ir_double_select(IrBuilder *builder, IrValue condition, IrDouble a, IrDouble b);
