/* The IR's operations: X(NAME, argument count, traits). One entry yields the enum, the printed name and the checks.
 * The arithmetic ones mean what ir/arithmetic.h computes, both when folded and when run. */
#pragma once

enum {
    IR_ARITHMETIC = 1 << 0,  /* A function of its arguments alone. */
    IR_COMMUTATIVE = 1 << 1, /* In its first two arguments. */
    IR_REPEATABLE = 1 << 2,  /* Gives the same value wherever it stands, so one can serve for two. */
    IR_EFFECT = 1 << 3,      /* Stays even if nothing uses it. */
    IR_TUPLE = 1 << 4,       /* Gives up to four values, which only IR_EXTRACT can take. */
    IR_NO_VALUE = 1 << 5,
    IR_CONTROL = 1 << 6,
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
    X(MIN, 2, IR_SYMMETRIC) X(MAX, 2, IR_SYMMETRIC) /* Of a NaN and a number, the number. */ \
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
    X(UDIV, 2, IR_PURE) X(UMOD, 2, IR_PURE) /* All ones when dividing by 0. */ \
    X(IMIN, 2, IR_SYMMETRIC) X(IMAX, 2, IR_SYMMETRIC) X(UMIN, 2, IR_SYMMETRIC) X(UMAX, 2, IR_SYMMETRIC) \
    X(IEQ, 2, IR_SYMMETRIC) X(INE, 2, IR_SYMMETRIC) X(ILT, 2, IR_PURE) X(IGE, 2, IR_PURE) \
    X(ULT, 2, IR_PURE) X(UGE, 2, IR_PURE) \
    X(NOT, 1, IR_PURE) X(AND, 2, IR_SYMMETRIC) X(OR, 2, IR_SYMMETRIC) X(XOR, 2, IR_SYMMETRIC) \
    X(SHL, 2, IR_PURE) X(ISHR, 2, IR_PURE) X(USHR, 2, IR_PURE) /* By the low five bits of b. */ \
    X(COUNTBITS, 1, IR_PURE) X(REVERSEBITS, 1, IR_PURE) \
    X(LEADINGZEROS, 1, IR_PURE) X(TRAILINGZEROS, 1, IR_PURE) /* All ones for 0. */

#define IR_OPS(X) \
    X(NOP, 0, IR_NO_VALUE) \
    X(CONSTANT, 0, IR_REPEATABLE)   /* imm: the bits. */ \
    X(UNIFORM, 0, IR_REPEATABLE)    /* imm: buffer, 32-bit word. 0 past the buffer's end. */ \
    X(UNIFORM_AT, 1, IR_REPEATABLE) /* The same, 4 * a words further on; a is a signed integer. */ \
    X(INPUT, 0, IR_REPEATABLE)      /* imm: slot, component. */ \
    X(SYSTEM, 0, IR_REPEATABLE)     /* imm: IrSystemValue, component. */ \
    X(OUTPUT, 1, IR_ACTION)         /* imm: slot, component. */ \
    X(EXTRACT, 1, IR_REPEATABLE)    /* imm: component. */ \
    IR_ARITHMETIC_OPS(X) \
    X(DDX, 1, IR_REPEATABLE) X(DDY, 1, IR_REPEATABLE) /* imm: 1 for fine, 0 for one value in each 2x2 pixels. */ \
    X(DOUBLE, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE) /* imm: IrDoubleOp, of doubles.h. */ \
    X(SAMPLE, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE) /* imm: texture, sampler, IrSampleMode, IrDimension. */ \
    X(LOAD, 0, 0) X(STORE, 1, IR_NO_VALUE) /* imm: variable. */ \
    /* imm: array, component; a is the element, and b the value. Out of range, loads give 0 and stores do nothing. */ \
    X(ARRAY_LOAD, 1, 0) X(ARRAY_STORE, 2, IR_NO_VALUE) \
    X(DISCARD, 1, IR_ACTION)        /* If a is true. The pixel runs on, for its neighbours' derivatives. */ \
    /* imm of IF: IrBranchHint. */ \
    X(IF, 1, IR_FLOW) X(ELSE, 0, IR_FLOW) X(END_IF, 0, IR_FLOW) \
    X(LOOP, 0, IR_FLOW) X(END_LOOP, 0, IR_FLOW) \
    X(BREAK, 1, IR_FLOW) X(CONTINUE, 1, IR_FLOW) /* If a is true. */ \
    /* An input of vertex a of the primitive or patch. imm: slot, component, 1 for the hull stage's own points. */ \
    X(VERTEX_INPUT, 1, IR_REPEATABLE) \
    X(INTERPOLATE, IR_VARIADIC, IR_REPEATABLE) /* An input at another spot. imm: slot, component, IrSpot. */ \
    X(EMIT, 0, IR_ACTION) X(CUT, 0, IR_ACTION) /* imm: stream. EMIT sends the outputs, and leaves them undefined. */ \
    /* From here to COUNTER, imm: resource, IrSpace, IrDimension. Out of range, reads give 0 and writes do nothing. */ \
    /* Integers, at level a: the extents, then any layers or cubes, then zeros; last, the levels or samples. */ \
    X(SIZE, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE) \
    X(SAMPLE_POSITION, 1, IR_TUPLE | IR_REPEATABLE) /* Of sample a, in pixels from the centre. */ \
    /* The texel, or up to four words, at an address. READ is for IR_READ_ONLY, and MEMORY_LOAD for what may change. */ \
    X(READ, IR_VARIADIC, IR_TUPLE | IR_REPEATABLE) X(MEMORY_LOAD, IR_VARIADIC, IR_TUPLE) \
    X(MEMORY_STORE, IR_VARIADIC, IR_ACTION) /* A texel, or as many words as are given. */ \
    X(ATOMIC, IR_VARIADIC, IR_EFFECT) /* The last imm: IrAtomic. Gives the word as it was before. */ \
    X(COUNTER, 0, IR_EFFECT)        /* The last imm: 1 or -1, added to the view's counter. Gives the lower count. */ \
    X(BARRIER, 0, IR_ACTION)        /* imm: IrBarrier flags. */ \
    /* What the renderer adds around a shader. */ \
    X(UNIFORM_ROW, 1, IR_TUPLE | IR_REPEATABLE) /* UNIFORM_AT, for four words from a multiple of four. */ \
    X(FETCH, 0, IR_TUPLE | IR_REPEATABLE) /* imm: stream, byte offset in the vertex. Four raw words. */ \
    X(STORE_DISTANCE, 2, IR_EFFECT) /* imm: which. Gives the clip codes b, with that of the distance a. */ \
    X(STORE_POSITION, 5, IR_ACTION) /* x, y, z, w and the clip codes so far. */ \
    X(STORE_VARYINGS, 4, IR_ACTION) /* imm: byte offset in the shaded vertex. */ \
    X(WEIGHTS, 0, IR_TUPLE | IR_REPEATABLE) /* Those of the second and third corner; depth; and 1/w. */ \
    X(VARYINGS, 2, IR_TUPLE | IR_REPEATABLE) /* Mixed by a and b. imm: byte offset, which to saturate. */ \
    X(CORNER, 0, IR_TUPLE | IR_REPEATABLE)  /* The same as one corner has them. imm: byte offset, corner. */ \
    X(WEIGHTS_AT, 2, IR_TUPLE | IR_REPEATABLE) /* WEIGHTS, a and b pixels right of and below the centre. */ \
    X(PRIMITIVE_NUMBER, 0, IR_REPEATABLE) /* Of a pixel's primitive, within its instance. */ \
    X(ROW, 0, IR_REPEATABLE)        /* imm: which of the scratch's rows. */ \
    X(SHARED_LOAD, 1, IR_TUPLE) X(SHARED_STORE, IR_VARIADIC, IR_ACTION) /* At word a, in planes. */ \
    X(TARGET_LOAD, 0, 0)            /* imm: plane of the tile. */ \
    X(TARGET_STORE, 1, IR_ACTION)   /* imm: plane, sample, mask of the bits to write. */ \
    X(UNPACK, 1, IR_REPEATABLE)     /* imm: ChannelType, bit offset in word a, bits. */ \
    X(PACK, 2, IR_REPEATABLE)       /* The reverse, of a, joined to the word b. */ \
    X(UNPACK_BYTES, 1, IR_TUPLE | IR_REPEATABLE) X(PACK_BYTES, 4, IR_REPEATABLE) /* Four 8-bit fractions. */ \
        X(TARGET_LOAD_BYTES, 0, IR_TUPLE) /* UNPACK_BYTES of TARGET_LOAD. */ \
    X(TARGET_STORE_BYTES, IR_VARIADIC, IR_ACTION) /* See IR_BYTES_VALUE. imm: as TARGET_STORE's, then bits to set. */ \
    X(FROM_SRGB, 1, IR_REPEATABLE) X(TO_SRGB, 1, IR_REPEATABLE) \
    X(COVER, 1, IR_ACTION)          /* Keeps only the samples in the mask a. */ \
    X(LATE_TEST, IR_VARIADIC, IR_ACTION) /* The depth and stencil tests, with the depth a if it is given. */
/* clang-format on */

/* The arguments of TARGET_STORE_BYTES. Each byte becomes value * gain * source factor + target * target factor, where
 * an absent gain or source factor is 1. The factors come only with a target factor, and then all is within [0, 1]. */
enum { IR_BYTES_VALUE, IR_BYTES_GAIN = 4, IR_BYTES_SOURCE_FACTOR = 8, IR_BYTES_TARGET_FACTOR, IR_BYTES_ARGUMENTS };

typedef enum {
#define X(name, count, traits) IR_##name,
    IR_OPS(X)
#undef X
        IR_OP_COUNT
} IrOp;

typedef struct {
    const char *name;
    unsigned char argument_count, traits;
} IrOpInfo;

extern const IrOpInfo ir_ops[IR_OP_COUNT];
