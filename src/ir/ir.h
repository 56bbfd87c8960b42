/* The shader IR. Fixed-function state, both bytecodes and HLSL all become this.
 *
 * A program is one list of scalar instructions. Each gives an untyped 32-bit value, named by its place in the list,
 * and set once; truth is all ones or 0. Control flow is nested IF and LOOP brackets. A value made inside a bracket is
 * not visible after it (nor in the ELSE half): what must get out goes through a variable, so there are no phis.
 * Variables and arrays start as 0. */
#pragma once
#include "base/arena.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/text.h"
#include "ir/ops.h"
#include <assert.h>

/* 0 is no value: instruction 0 is always a NOP. */
typedef uint32_t IrValue;
typedef uint32_t IrVariable;

enum {
    IR_MAX_ARGUMENTS = 16,
    IR_IMMEDIATES = 4,
    IR_MAX_SLOTS = 32,
    IR_MAX_NESTING = 128,
    IR_MAX_INSTRUCTIONS = 1 << 21,
};

typedef enum { IR_VERTEX, IR_PIXEL, IR_GEOMETRY, IR_HULL, IR_DOMAIN, IR_COMPUTE } IrStage;

typedef enum {
    IR_ZERO_WINS = 1 << 0,     /* In MUL, MAD, LERP and DOT, 0 times anything is 0, as in Direct3D 9. */
    IR_PRECISE = 1 << 1,       /* No pass may change the result, even by a rounding. */
    IR_ASSUME_FINITE = 1 << 2, /* The arguments may be taken as finite, as fxc takes them: x * 0 folds to 0. */
} IrFlag;

/* What is known of a value read as a float. The builder works it out. */
typedef enum {
    IR_FINITE = 1 << 0,
    IR_NOT_NEGATIVE = 1 << 1, /* And not NaN. */
    IR_AT_MOST_ONE = 1 << 2,  /* And not NaN. */
    IR_UNIT = IR_FINITE | IR_NOT_NEGATIVE | IR_AT_MOST_ONE,
} IrRange;

typedef enum {
    IR_PIXEL_POSITION, /* x and y of the pixel's centre, by the draw's convention; then depth, and 1/w. */
    IR_FRONT_FACING,
    IR_VERTEX_ID,
    IR_INSTANCE_ID,
    IR_POINT_COORDINATE, /* From 0 to 1 across a point, rightwards and downwards. */
    IR_PRIMITIVE_ID,
    IR_SAMPLE_INDEX,
    IR_INPUT_COVERAGE,  /* One bit for each sample. */
    IR_INVOCATION,      /* The geometry stage's instance, or the hull stage's output point. */
    IR_DOMAIN_POINT,    /* u, v and w. */
    IR_GROUP_ID,        /* x, y and z. */
    IR_THREAD_IN_GROUP, /* x, y and z. */
    IR_SYSTEM_VALUE_COUNT
} IrSystemValue;

typedef enum { IR_NO_HINT, IR_PREFER_BRANCH, IR_PREFER_FLATTEN } IrBranchHint;

typedef enum {
    IR_SAMPLE_AUTO,
    IR_SAMPLE_BIAS,
    IR_SAMPLE_LEVEL,
    IR_SAMPLE_GRADIENT,
    IR_SAMPLE_GATHER, /* Of red. */
    IR_SAMPLE_GATHER_GREEN,
    IR_SAMPLE_GATHER_BLUE,
    IR_SAMPLE_GATHER_ALPHA,
    IR_SAMPLE_QUERY_LOD, /* Gives the level that IR_SAMPLE_AUTO would use, and then the same unclamped. */
} IrSampleMode;

/* An array's layer is the coordinate after the others. */
typedef enum {
    IR_TEXTURE_2D,
    IR_TEXTURE_3D,
    IR_TEXTURE_CUBE,
    IR_TEXTURE_1D,
    IR_TEXTURE_1D_ARRAY,
    IR_TEXTURE_2D_ARRAY,
    IR_TEXTURE_CUBE_ARRAY,
    IR_TEXTURE_MULTISAMPLED,
    IR_TEXTURE_MULTISAMPLED_ARRAY,
    IR_TYPED_BUFFER,      /* Its address is an element. */
    IR_RAW_BUFFER,        /* Its address is a byte offset, and its size is in bytes. */
    IR_STRUCTURED_BUFFER, /* Its address is an element and a byte offset within that. */
    IR_DIMENSION_COUNT
} IrDimension;

/* Direct3D's t#, u# and g#; and the render target, for the count and positions of its samples. */
typedef enum { IR_SRV, IR_UAV, IR_GROUP_SHARED, IR_RASTERIZER } IrSpace;

/* Where the arguments of READ, MEMORY_LOAD, MEMORY_STORE and ATOMIC stand. */
enum {
    IR_MEMORY_ADDRESS = 0,                    /* Up to three integers. */
    IR_MEMORY_BYTE_OFFSET = 1,                /* In a structured buffer, the second of them. */
    IR_MEMORY_LEVEL = 3,                      /* In a READ of a texture, the level or the sample. */
    IR_MEMORY_VALUE = 4,                      /* Up to four. An ATOMIC has one. */
    IR_MEMORY_EXPECTED = IR_MEMORY_VALUE + 1, /* What COMPARE_EXCHANGE compares the word with. */
    IR_MEMORY_ARGUMENTS = 8,
};

/* The optional argument of SIZE. */
enum { IR_SIZE_LEVEL };

typedef enum {
    IR_ATOMIC_ADD,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_IMIN,
    IR_ATOMIC_IMAX,
    IR_ATOMIC_UMIN,
    IR_ATOMIC_UMAX,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
} IrAtomic;

/* With the values that DXBC gives them. */
typedef enum {
    IR_WAIT_FOR_GROUP = 1 << 0,
    IR_ORDER_SHARED = 1 << 1,
    IR_ORDER_UAVS_IN_GROUP = 1 << 2,
    IR_ORDER_UAVS = 1 << 3,
} IrBarrier;

/* The centroid takes no arguments, a sample its index, and an offset x and y from -8 to 7, in sixteenths of a pixel. */
typedef enum { IR_AT_CENTROID, IR_AT_SAMPLE, IR_AT_OFFSET } IrInterpolateAt;
enum { IR_INTERPOLATE_SAMPLE = 0, IR_INTERPOLATE_X = 0, IR_INTERPOLATE_Y = 1 };

/* Where SAMPLE's arguments stand. With a reference, each texel's red is compared with it, and the filtered verdict
 * is in all four results. Gathering gives the reds of the lower left, lower right, upper right and upper left. */
enum {
    IR_SAMPLE_COORDINATE = 0, /* Up to four. */
    IR_SAMPLE_LOD = 4,        /* The bias or the level. */
    IR_SAMPLE_REFERENCE = 5,
    IR_SAMPLE_DDX = 6,
    IR_SAMPLE_DDY = 9,
    IR_SAMPLE_OFFSET = 12, /* Up to three integers, in texels. Only a gather's may vary. */
    IR_SAMPLE_ARGUMENTS = 15,
};

/* An instruction's immediates: the operands that are known when it is built. ops.h says which member each operation
 * uses. Every member spells out all four words, so that initializing any one leaves the others 0 and instructions can
 * be hashed and compared as bytes. */
typedef union {
    struct {
        union {
            uint32_t bits;
            uint32_t component;
            IrVariable variable;
            uint32_t is_fine;   /* If this is 0, the derivative is coarse: a quad's four pixels share one value. */
            uint32_t double_op; /* IrDoubleOp */
            IrBranchHint hint;
            uint32_t stream;
            uint32_t barrier; /* IrBarrier flags. */
        };
        uint32_t unused[2];
        /* A pass that surveys a program and then rebuilds it may leave itself a note here, in any instruction but a
         * SAMPLE or an access to a resource. */
        uint32_t mark;
    };
    struct {
        uint32_t buffer, word;
        uint32_t span; /* For UNIFORM_AT: how many registers the index can reach, or 0 if that is not known. */
        uint32_t unused;
    } uniform;
    struct {
        uint32_t slot, component;
        union {
            uint32_t is_own_point;          /* For VERTEX_INPUT: it reads the hull shader's output control points. */
            IrInterpolateAt interpolate_at; /* For INTERPOLATE. */
        };
        uint32_t unused;
    } io;
    struct {
        IrSystemValue value;
        uint32_t component;
        uint32_t unused[2];
    } system;
    struct {
        uint32_t id, component;
        uint32_t unused[2];
    } array;
    struct {
        uint32_t texture, sampler;
        IrSampleMode mode;
        IrDimension dimension;
    } sample;
    struct {
        uint32_t id;
        IrSpace space;
        IrDimension dimension;
        union {
            IrAtomic atomic;
            int32_t increment; /* For COUNTER: 1 or -1. */
            /* For a load or store of group-shared memory: the distance in words between its components, or 0 for 1. */
            uint32_t word_stride;
            uint32_t detail; /* Whichever of those three applies, for code that builds any kind of access. */
        };
    } resource;
    uint32_t words[IR_IMMEDIATES]; /* For hashing, printing and copying. */
} IrImmediates;

typedef struct {
    uint8_t op;    /* IrOp */
    uint8_t flags; /* IrFlag */
    uint8_t range; /* IrRange */
    uint8_t argument_count;
    uint32_t location; /* The front end's own number for the source location. Passes keep it. */
    IrImmediates imm;
    IrValue *arguments;
} IrInstruction;

/* Stages are joined by meaning: an input takes the vertex element or earlier output that has the same semantic. */
typedef enum {
    IR_UNUSED,
    IR_POSITION,      /* From the vertex stage. */
    IR_POINT_SIZE,    /* In x, in pixels. */
    IR_CLIP_DISTANCE, /* Indices 0 and 1 hold four each. What is below 0 is clipped. */
    IR_TARGET,        /* From the pixel stage. */
    IR_DEPTH,         /* In x. */
    IR_COVERAGE,      /* In x, from the pixel stage: a mask of samples. */
    IR_FIRST_USAGE,   /* This and above mean what the front end likes. */
} IrUsage;
#define IR_SEMANTIC(usage, index) ((uint32_t)(usage) << 8 | (uint32_t)(index))

typedef enum { IR_PERSPECTIVE, IR_FLAT, IR_SCREEN_LINEAR } IrInterpolation;

typedef struct {
    uint32_t semantic;
    uint8_t interpolation; /* IrInterpolation, for a pixel input. */
    bool centroid;
    float fallback[4]; /* What an input reads in components that nothing feeds. */
} IrSlot;

/* What UNIFORM reads. */
typedef struct {
    const void *words;
    uint32_t word_count;
} IrBuffer;

typedef ARRAY_OF(IrInstruction) IrCode;
typedef ARRAY_OF(uint32_t) IrLengths;

typedef struct {
    IrStage stage;
    IrCode code;
    uint32_t variable_count;
    IrLengths array_lengths; /* In elements of four components. */
    IrSlot inputs[IR_MAX_SLOTS], outputs[IR_MAX_SLOTS];
    Arena arena; /* Holds the arguments. */
} IrProgram;

static inline IrInstruction *ir_at(const IrProgram *program, IrValue value) { return &program->code.items[value]; }
static inline bool ir_has_trait(const IrInstruction *instruction, unsigned trait) {
    return ir_ops[instruction->op].traits & trait;
}

/* The arguments that have a role. Those of arithmetic are just arguments[0], [1] and [2]: the a, b and c of ops.h. */

static inline IrValue ir_condition(const IrInstruction *instruction) {
    assert(instruction->op == IR_IF || instruction->op == IR_BREAK || instruction->op == IR_CONTINUE ||
           instruction->op == IR_DISCARD || instruction->op == IR_SELECT);
    return instruction->arguments[0];
}

static inline IrValue ir_stored_value(const IrInstruction *instruction) {
    assert(instruction->op == IR_OUTPUT || instruction->op == IR_STORE || instruction->op == IR_ARRAY_STORE);
    return instruction->arguments[instruction->argument_count - 1];
}

/* The register, element, vertex or sample that an indexed read or write chooses. */
static inline IrValue ir_index(const IrInstruction *instruction) {
    assert(instruction->op == IR_UNIFORM_AT || instruction->op == IR_ARRAY_LOAD || instruction->op == IR_ARRAY_STORE ||
           instruction->op == IR_VERTEX_INPUT || instruction->op == IR_SAMPLE_POSITION);
    return instruction->arguments[0];
}

/* The instruction of which an EXTRACT takes one component. */
static inline IrValue ir_tuple(const IrInstruction *instruction) {
    assert(instruction->op == IR_EXTRACT);
    return instruction->arguments[0];
}

/* Constants, uniforms, inputs and system values are visible to the program's end, wherever they stand. */
static inline bool ir_is_leaf(const IrInstruction *instruction) {
    return !instruction->argument_count && ir_has_trait(instruction, IR_REPEATABLE);
}

/* The ELSE, END_IF or END_LOOP that closes an IF, ELSE or LOOP. */
IrValue ir_bracket_end(const IrProgram *program, IrValue start);
void ir_free(IrProgram *program);
/* Refuses a program that breaks the rules above. */
Status ir_validate(const IrProgram *program);
void ir_print(const IrProgram *program, Text *text);

/* An arithmetic operation on constants, with the bits that running it gives. It expects cpu_enter_float_mode. */
uint32_t ir_evaluate(IrOp op, unsigned flags, const uint32_t *arguments);

/* The passes give false when memory runs out; the program can then only be freed. None changes a finite result. */

/* Folds, shares repeated work, carries variables' values forward and removes dead code, until little changes. */
bool ir_optimize(IrProgram *program);
/* Unrolls short loops of constant count, so that what they index by their counters is known. */
bool ir_unroll_loops(IrProgram *program);
/* Turns what has no effect into NOPs. */
bool ir_remove_dead_code(IrProgram *program);
