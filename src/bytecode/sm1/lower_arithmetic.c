/* Lowers the arithmetic instructions of shader models 1 to 3. They are built with IR_ZERO_WINS, Direct3D 9's rule that
 * 0 times anything is 0. That rule also makes pow(0, 0) come out as 1. */
#include "bytecode/sm1/lowering.h"

/* A scalar instruction reads the last component of its source's swizzle, which is w if no swizzle is written. */
enum { SCALAR = 3 };

IrValue sm1_compare(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    IrValue a = sm1_read_source(lowering, &instruction->sources[SM1_LEFT], component);
    IrValue b = sm1_read_source(lowering, &instruction->sources[SM1_RIGHT], component);

    switch (instruction->control) {
    case SM1_GT: return IR(builder, LT, b, a);
    case SM1_EQ: return IR(builder, EQ, a, b);
    case SM1_GE: return IR(builder, GE, a, b);
    case SM1_LT: return IR(builder, LT, a, b);
    case SM1_NE: return IR(builder, NE, a, b);
    default: return IR(builder, GE, b, a);
    }
}

static IrValue one_if(IrBuilder *builder, IrValue condition) {
    IrValue one = ir_float(builder, 1);
    return IR(builder, SELECT, condition, one, ir_float(builder, 0));
}

static IrValue power(IrBuilder *builder, IrValue base, IrValue exponent) {
    return IR(builder, EXP2, IR(builder, MUL, IR(builder, LOG2, IR(builder, ABS, base)), exponent));
}

/* Before ps_1_4, drivers ignore the condition of a co-issued cnd that writes colour channels, and always take its first
 * choice. */
static bool skips_condition(const Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    return lowering->profile.version < SM1_1_4 && instruction->coissued && instruction->destination.mask != 1 << 3;
}

/* One component of an instruction that works on each component alike. */
static IrValue lower_component(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t source_count,
                               uint32_t component) {
    IrBuilder *builder = lowering->builder;
    IrValue sources[3] = {0}, zero = ir_float(builder, 0);
    for (uint32_t i = 0; i < source_count; i++)
        sources[i] = sm1_read_source(lowering, &instruction->sources[i], component);

    IrValue a = sources[0], b = sources[1], c = sources[2];
    switch (instruction->opcode) {
    case D3DSIO_ADD: return IR(builder, ADD, a, b);
    case D3DSIO_SUB: return IR(builder, SUB, a, b);
    case D3DSIO_MUL: return IR(builder, MUL, a, b);
    case D3DSIO_MAD: return IR(builder, MAD, a, b, c);
    case D3DSIO_LRP: return IR(builder, LERP, c, b, a);
    case D3DSIO_MIN: return IR(builder, MIN, a, b);
    case D3DSIO_MAX: return IR(builder, MAX, a, b);
    case D3DSIO_ABS: return IR(builder, ABS, a);
    case D3DSIO_FRC: return IR(builder, FRACT, a);
    case D3DSIO_SLT: return one_if(builder, IR(builder, LT, a, b));
    case D3DSIO_SGE: return one_if(builder, IR(builder, GE, a, b));
    case D3DSIO_CMP: return IR(builder, SELECT, IR(builder, GE, a, zero), b, c);
    case D3DSIO_CND:
        if (skips_condition(lowering, instruction)) return b;
        return IR(builder, SELECT, IR(builder, LT, ir_float(builder, 0.5f), a), b, c);
    case D3DSIO_SGN:
        return IR(builder, SELECT, IR(builder, LT, a, zero), ir_float(builder, -1),
                  one_if(builder, IR(builder, LT, zero, a)));
    case D3DSIO_MOVA: return IR(builder, ROUND, a);
    case D3DSIO_DSX: return IR(builder, DDX, a);
    case D3DSIO_DSY: return IR(builder, DDY, a);
    case D3DSIO_SETP: return sm1_compare(lowering, instruction, component);
    default: return a;
    }
}

static Sm1Vector lower_scalar(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    IrBuilder *builder = lowering->builder;
    IrValue a = sm1_read_source(lowering, &instruction->sources[SM1_OPERAND], SCALAR);
    switch (instruction->opcode) {
    case D3DSIO_RCP: return sm1_replicate(IR(builder, RCP, a));
    case D3DSIO_RSQ: return sm1_replicate(IR(builder, RSQ, IR(builder, ABS, a)));
    case D3DSIO_LOG:
    case D3DSIO_LOGP: return sm1_replicate(IR(builder, LOG2, IR(builder, ABS, a)));
    case D3DSIO_POW:
        return sm1_replicate(power(builder, a, sm1_read_source(lowering, &instruction->sources[SM1_RIGHT], SCALAR)));
    case D3DSIO_SINCOS: return (Sm1Vector){{IR(builder, COS, a), IR(builder, SIN, a)}};
    }

    /* What is left is exp or expp. In vs_1_1, expp also gives the whole and the fractional part. */
    if (instruction->opcode == D3DSIO_EXP || lowering->profile.version >= SM1_2_0)
        return sm1_replicate(IR(builder, EXP2, a));
    return (Sm1Vector){
        {IR(builder, EXP2, IR(builder, FLOOR, a)), IR(builder, FRACT, a), IR(builder, EXP2, a), ir_float(builder, 1)}};
}

static IrValue dot(Sm1Lowering *lowering, const Sm1Source *left, const Sm1Source *right, uint32_t length) {
    Sm1Vector a = sm1_read_vector(lowering, left, length), b = sm1_read_vector(lowering, right, length);
    return ir_dot(lowering->builder, a.value, b.value, length);
}

static Sm1Vector lower_matrix(Sm1Lowering *lowering, const Sm1Instruction *instruction, Sm1MatrixShape shape) {
    Sm1Vector result = {0};
    Sm1Source row = instruction->sources[SM1_MATRIX_FIRST_ROW];
    for (uint32_t i = 0; i < shape.rows; i++, row.reg.index++)
        result.value[i] = dot(lowering, &instruction->sources[SM1_MATRIX_VECTOR], &row, shape.length);
    return result;
}

/* Lowers lit, whose source holds N·L in x, N·H in y and the specular power in w. */
static Sm1Vector lower_lit(IrBuilder *builder, const IrValue a[4]) {
    IrValue zero = ir_float(builder, 0), one = ir_float(builder, 1), limit = ir_float(builder, 127.9961f);
    IrValue exponent = IR(builder, MIN, IR(builder, MAX, a[3], IR(builder, NEG, limit)), limit);
    IrValue faces_light = IR(builder, LT, zero, a[0]),
            shines = IR(builder, AND, faces_light, IR(builder, LT, zero, a[1]));
    return (Sm1Vector){
        {one, IR(builder, MAX, a[0], zero), IR(builder, SELECT, shines, power(builder, a[1], exponent), zero), one}};
}

/* The instructions that mix the components of their sources: lit, dst, bem, crs and nrm. */
static Sm1Vector lower_vector(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t source_count) {
    IrBuilder *builder = lowering->builder;
    Sm1Vector left = sm1_read_vector(lowering, &instruction->sources[SM1_LEFT], 4), result = {0};
    Sm1Vector right = sm1_read_vector(lowering, &instruction->sources[SM1_RIGHT], source_count > 1 ? 4 : 0);
    const IrValue *a = left.value, *b = right.value;

    switch (instruction->opcode) {
    case D3DSIO_LIT: return lower_lit(builder, a);
    case D3DSIO_DST: return (Sm1Vector){{ir_float(builder, 1), IR(builder, MUL, a[1], b[1]), a[2], b[3]}};
    case D3DSIO_BEM:
        sm1_bump(builder, instruction->destination.reg.index, b, left.value);
        return (Sm1Vector){{a[0], a[1]}};
    case D3DSIO_CRS:
        for (uint32_t i = 0; i < 3; i++) {
            IrValue product = IR(builder, MUL, a[(i + 1) % 3], b[(i + 2) % 3]);
            result.value[i] = IR(builder, SUB, product, IR(builder, MUL, a[(i + 2) % 3], b[(i + 1) % 3]));
        }
        return result;
    default: {
        assert(instruction->opcode == D3DSIO_NRM);
        /* The normal of a zero vector must be zero. Keeping the scale finite achieves that, so the products can do
         * without the slower IR_ZERO_WINS. */
        IrValue scale = IR(builder, RSQ, IR(builder, MAX, ir_dot(builder, a, a, 3), ir_float(builder, 0x1p-126f)));
        builder->flags &= ~IR_ZERO_WINS;
        for (uint32_t i = 0; i < 4; i++) result.value[i] = IR(builder, MUL, a[i], scale);
        builder->flags |= IR_ZERO_WINS;
        return result;
    }
    }
}

Sm1Vector sm1_lower_arithmetic(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    const Sm1Source *sources = instruction->sources;
    uint32_t source_count = sm1_op(lowering->profile, instruction->opcode)->source_count;
    Sm1MatrixShape shape = sm1_matrix_shape(instruction->opcode);
    if (shape.rows) return lower_matrix(lowering, instruction, shape);

    switch (instruction->opcode) {
    case D3DSIO_DP3: return sm1_replicate(dot(lowering, &sources[SM1_LEFT], &sources[SM1_RIGHT], 3));
    case D3DSIO_DP4: return sm1_replicate(dot(lowering, &sources[SM1_LEFT], &sources[SM1_RIGHT], 4));
    case D3DSIO_DP2ADD: {
        IrValue sum = dot(lowering, &sources[SM1_LEFT], &sources[SM1_RIGHT], 2);
        return sm1_replicate(IR(lowering->builder, ADD, sum, sm1_read_source(lowering, &sources[SM1_ADDEND], 0)));
    }
    case D3DSIO_RCP:
    case D3DSIO_RSQ:
    case D3DSIO_EXP:
    case D3DSIO_EXPP:
    case D3DSIO_LOG:
    case D3DSIO_LOGP:
    case D3DSIO_POW:
    case D3DSIO_SINCOS: return lower_scalar(lowering, instruction);
    case D3DSIO_LIT:
    case D3DSIO_DST:
    case D3DSIO_BEM:
    case D3DSIO_CRS:
    case D3DSIO_NRM: return lower_vector(lowering, instruction, source_count);
    }

    Sm1Vector result = {0};
    FOR_EACH_BIT (component, instruction->destination.mask)
        result.value[component] = lower_component(lowering, instruction, source_count, component);
    return result;
}
