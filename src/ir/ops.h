/* The operations that a shader can hold. Each is listed once, as X(NAME, argument count, traits), and that entry yields
 * its enumerator IR_NAME, its printed name and the validator's checks. The comments call the arguments a, b and c.
 * An arithmetic operation means what ir/formulas.h says, both when it is folded and when it is run. */
#pragma once

/* The traits of an operation. */
enum {
    IR_ARITHMETIC = 1 << 0,  /* A function of its arguments alone. */
    IR_COMMUTATIVE = 1 << 1, /* Its first two arguments may be swapped. */
    IR_REPEATABLE = 1 << 2,  /* Gives the same value anywhere in the program, so duplicates are merged. */
    IR_EFFECT = 1 << 3,      /* Has a side effect, so it stays even if nothing uses its value. */
    IR_TUPLE = 1 << 4,       /* Gives up to four values, which only IR_EXTRACT can take. */
    IR_NO_VALUE = 1 << 5,
    IR_CONTROL = 1 << 6, /* Is control flow. */
    IR_PURE = IR_ARITHMETIC | IR_REPEATABLE,
    IR_SYMMETRIC = IR_PURE | IR_COMMUTATIVE,
    IR_ACTION = IR_EFFECT | IR_NO_VALUE,
    IR_FLOW = IR_CONTROL | IR_NO_VALUE,
};

/* The operation takes any number of arguments, and those that don't apply are 0. */
enum { IR_VARIADIC = 255 };

/* clang-format off */
#define IR_ARITHMETIC_OPS(X) \
    X(NEG, 1, IR_PURE) X(ABS, 1, IR_PURE) X(SAT, 1, IR_PURE) /* NaN saturates to 0. */ \
    X(ADD, 2, IR_SYMMETRIC) X(SUB, 2, IR_PURE) X(MUL, 2, IR_SYMMETRIC) X(DIV, 2, IR_PURE) \
    X(MAD, 3, IR_SYMMETRIC)  /* a * b + c, rounded twice. */ \
    X(LERP, 3, IR_PURE)      /* (b - a) * c + a */ \
    X(DOT2, 4, IR_PURE) X(DOT3, 6, IR_PURE) X(DOT4, 8, IR_PURE) /* a0 * b0 + a1 * b1..., given as a0, b0, a1, b1... */ \
    X(MIN, 2, IR_SYMMETRIC) X(MAX, 2, IR_SYMMETRIC) /* Given a NaN and a number, they give the number. */ \
    X(RCP, 1, IR_PURE) X(RSQ, 1, IR_PURE) X(SQRT, 1, IR_PURE) X(EXP2, 1, IR_PURE) X(LOG2, 1, IR_PURE) \
    X(SIN, 1, IR_PURE) X(COS, 1, IR_PURE) \
    X(FLOOR, 1, IR_PURE) X(CEIL, 1, IR_PURE) X(TRUNC, 1, IR_PURE) X(FRACT, 1, IR_PURE) \
    X(ROUND, 1, IR_PURE)     /* Halves go to the even neighbour. */ \
    X(EQ, 2, IR_SYMMETRIC) X(NE, 2, IR_SYMMETRIC) X(LT, 2, IR_PURE) X(GE, 2, IR_PURE) \
    X(SELECT, 3, IR_PURE)    /* a ? b : c, where a is true (all ones) or false (0). */ \
    X(FTOI, 1, IR_PURE) X(FTOU, 1, IR_PURE) /* Towards zero, saturating; NaN gives 0. */ \
    X(ITOF, 1, IR_PURE) X(UTOF, 1, IR_PURE) X(F32TOF16, 1, IR_PURE) X(F16TOF32, 1, IR_PURE) \
    X(INEG, 1, IR_PURE) X(IADD, 2, IR_SYMMETRIC) X(ISUB, 2, IR_PURE) X(IMUL, 2, IR_SYMMETRIC) \
    X(IMULHI, 2, IR_SYMMETRIC) X(UMULHI, 2, IR_SYMMETRIC) \
    X(UDIV, 2, IR_PURE) X(UMOD, 2, IR_PURE) /* Dividing by 0 gives all ones. */ \
    X(IMIN, 2, IR_SYMMETRIC) X(IMAX, 2, IR_SYMMETRIC) X(UMIN, 2, IR_SYMMETRIC) X(UMAX, 2, IR_SYMMETRIC) \
    X(IEQ, 2, IR_SYMMETRIC) X(INE, 2, IR_SYMMETRIC) X(ILT, 2, IR_PURE) X(IGE, 2, IR_PURE) \
    X(ULT, 2, IR_PURE) X(UGE, 2, IR_PURE) \
    X(NOT, 1, IR_PURE) X(AND, 2, IR_SYMMETRIC) X(OR, 2, IR_SYMMETRIC) X(XOR, 2, IR_SYMMETRIC) \
    X(SHL, 2, IR_PURE) X(ISHR, 2, IR_PURE) X(USHR, 2, IR_PURE) /* They shift by the low five bits of b. */ \
    X(COUNTBITS, 1, IR_PURE) X(REVERSEBITS, 1, IR_PURE) \
    X(LEADINGZEROS, 1, IR_PURE) X(TRAILINGZEROS, 1, IR_PURE) /* Both give all ones if a is 0. */

/* Where a comment begins with a name in brackets, that is the member of IrImmediates (ir.h) that the operation uses. */
#define IR_SHADER_OPS(X) \
    X(NOP, 0, IR_NO_VALUE) \
    X(CONSTANT, 0, IR_REPEATABLE)   /* [bits] */ \
    X(UNIFORM, 0, IR_REPEATABLE)    /* [uniform] A word of a constant buffer, or 0 past the buffer's end. */ \
    X(UNIFORM_AT, 1, IR_REPEATABLE) /* [uniform] As UNIFORM, but 4 * a words further on; a is signed. */ \
    X(INPUT, 0, IR_REPEATABLE)      /* [io] */ \
    X(SYSTEM, 0, IR_REPEATABLE)     /* [system] A system value, such as the vertex ID. */ \
    X(OUTPUT, 1, IR_ACTION)         /* [io] Writes a to an output. */ \
    X(EXTRACT, 1, IR_REPEATABLE)    /* [component] One component of the tuple a. */ \
    IR_ARITHMETIC_OPS(X) \
    X(DDX, 1, IR_REPEATABLE) X(DDY, 1, IR_REPEATABLE) /* [is_fine] The screen-space derivatives of a. */ \
    X(DOUBLE, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE)  /* [double_op] Double-precision arithmetic: see doubles.h. */ \
    X(SAMPLE, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE)  /* [sample] See IR_SAMPLE_COORDINATE for the arguments. */ \
    X(LOAD, 0, 0) X(STORE, 1, IR_NO_VALUE)            /* [variable] */ \
    /* [array] a is the element's index, and b the value. Out of range, loads give 0 and stores do nothing. */ \
    X(ARRAY_LOAD, 1, 0) X(ARRAY_STORE, 2, IR_NO_VALUE) \
    X(DISCARD, 1, IR_ACTION) /* Discards the pixel if a is true. It runs on, for its neighbours' derivatives. */ \
    X(IF, 1, IR_FLOW)        /* [hint] */ \
    X(ELSE, 0, IR_FLOW) X(END_IF, 0, IR_FLOW) \
    X(LOOP, 0, IR_FLOW) X(END_LOOP, 0, IR_FLOW)  /* A loop repeats until a BREAK is taken. */ \
    X(BREAK, 1, IR_FLOW) X(CONTINUE, 1, IR_FLOW) /* Each is taken if a is true. */ \
    X(VERTEX_INPUT, 1, IR_REPEATABLE)            /* [io] An input of vertex a of the primitive or patch. */ \
    X(INTERPOLATE, IR_VARIADIC, IR_REPEATABLE)   /* [io] An input, evaluated elsewhere in the pixel. */ \
    /* [stream] EMIT sends a geometry shader's outputs as a vertex and leaves them undefined. CUT ends the strip. */ \
    X(EMIT, 0, IR_ACTION) X(CUT, 0, IR_ACTION) \
    /* [resource] for all from here to COUNTER. Out of range, reads give 0 and writes do nothing. \
     * SIZE gives integers: the extents of mip level a, then the number of any layers or cubes, then zeros. Its fourth \
     * component is the number of mip levels or of samples. */ \
    X(SIZE, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE) \
    X(SAMPLE_POSITION, 1, IR_TUPLE | IR_REPEATABLE) /* Where sample a lies, in pixels from the pixel's centre. */ \
    /* The texel, or up to four words, at an address. READ is for an SRV, and MEMORY_LOAD for what may change. */ \
    X(READ, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE) X(MEMORY_LOAD, IR_VARIADIC, IR_TUPLE) \
    X(MEMORY_STORE, IR_VARIADIC, IR_ACTION) /* Writes a texel, or as many words as are given. */ \
    X(ATOMIC, IR_VARIADIC, IR_EFFECT)       /* Gives the word as it was before the operation. */ \
    X(COUNTER, IR_VARIADIC, IR_EFFECT) /* Steps a UAV's counter, and gives the lower of the old and new counts. */ \
    X(BARRIER, 0, IR_ACTION) /* [barrier] */ \
    /* Only the code generator takes these two, and bytecode/shader.h explains them. */ \
    X(INDEXED, 2, IR_REPEATABLE) X(MESSAGE, IR_VARIADIC, IR_ACTION)
/* clang-format on */

/* One of the operations above or, within the renderer, one of ir/renderer_ops.h. */
typedef unsigned IrOp;

enum {
#define X(name, count, traits) IR_##name,
    IR_SHADER_OPS(X)
#undef X
        IR_SHADER_OP_COUNT
};

typedef struct {
    const char *name;
    unsigned char argument_count, traits;
} IrOpInfo;

/* Indexed by IrOp. */
extern const IrOpInfo ir_ops[];
