/* The shader IR: the one form that fixed-function state, both bytecodes and HLSL are turned into. The renderer compiles
 * it to kernel programs, and the code generator compiles it to bytecode. Lighting, sampling and constant folding
 * therefore each exist once.
 *
 * The IR is scalar. Both of its consumers have their own idea of a vector: the renderer's runs across pixels or
 * vertices, and the code generator's across a register's components. So front ends split every vector operation into
 * its components, and an unused component is then ordinary dead code. The few operations that must produce several
 * values together, such as a texture sample, produce a tuple, from which EXTRACT takes one component.
 *
 * The IR is in SSA form. A program is one array of instructions. Each defines at most one value, and the instruction's
 * index in that array, an IrValue, is the name of the value. An instruction has two kinds of operand. Its arguments are
 * earlier values. Its immediates are numbers that are known when it is built, such as the slot of an input. ops.h lists
 * the operations and their operands.
 *
 * Values have no types. Each is 32 bits, which the operation reads as a float or as an integer, as in DXBC. A boolean
 * is all ones for true and 0 for false. A double is two values (see doubles.h).
 *
 * Control flow is structured, so there is no control-flow graph. IF, ELSE and END_IF, and LOOP and END_LOOP, are
 * instructions in the same array, and they nest. The stretch of code that such a pair encloses is called a bracket, and
 * an ELSE closes one bracket and opens the next. The only jumps are BREAK and CONTINUE. There are no calls: front ends
 * inline them.
 *
 * There are no phi nodes. A value that is defined inside a bracket cannot be used after the bracket has closed. To get
 * a value out, or into a loop's next iteration, the program writes it to a variable with STORE and reads it back with
 * LOAD. Arrays are for storage that is indexed at run time. Variables and arrays start as 0. Leaves are the one
 * exception to the rule on brackets: see ir_is_leaf.
 *
 * Programs are written through the builder (builder.h), which folds constants and merges repeated work as it goes. A
 * pass seldom edits a program's structure. It copies the program through a new builder and replaces the instructions
 * that it cares about (ir_rebuild), so its result is simplified again for free. Dead instructions become NOPs, which
 * keeps all values' numbers valid, and the next copy leaves them out. */
#pragma once
#include "base/arena.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/text.h"
#include "ir/ops.h"
#include <assert.h>

/* The index of the instruction that defines a value. Instruction 0 is always a NOP, so 0 can mean "no value". */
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

/* What the builder has proved about a value, when that is read as a float: see range.c. */
typedef enum {
    IR_FINITE = 1 << 0,
    IR_NOT_NEGATIVE = 1 << 1, /* The value is at least 0, and is not NaN. */
    IR_AT_MOST_ONE = 1 << 2,  /* The value is at most 1, and is not NaN. */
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

/* HLSL's [branch] and [flatten], that the IF is one case of a switch, or that it reads a b register of Direct3D 9. */
typedef enum { IR_NO_HINT, IR_PREFER_BRANCH, IR_PREFER_FLATTEN, IR_PREFER_CASE, IR_STATIC } IrBranchHint;

/* How a SAMPLE chooses its LOD, or what it does instead of filtering. */
typedef enum {
    IR_SAMPLE_AUTO, /* From the derivatives of the coordinates. */
    IR_SAMPLE_BIAS,
    IR_SAMPLE_LEVEL,
    IR_SAMPLE_GRADIENT,
    IR_SAMPLE_GATHER, /* Gathers the red of the four texels. */
    IR_SAMPLE_GATHER_GREEN,
    IR_SAMPLE_GATHER_BLUE,
    IR_SAMPLE_GATHER_ALPHA,
    IR_SAMPLE_QUERY_LOD, /* Gives the LOD that IR_SAMPLE_AUTO would use: clamped, and then unclamped. */
} IrSampleMode;

/* The shape of a resource. In a texture array, the coordinate after the last spatial one selects the layer. */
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
    IR_TYPED_BUFFER,      /* Addressed by an element's index. */
    IR_RAW_BUFFER,        /* Addressed by a byte offset. Its size is in bytes too. */
    IR_STRUCTURED_BUFFER, /* Addressed by an element's index and a byte offset within the element. */
    IR_DIMENSION_COUNT
} IrDimension;

/* Where a resource is bound: Direct3D's t#, u# or g# registers. IR_RASTERIZER stands for the render target, of which a
 * shader may ask the count and the positions of the samples. */
typedef enum { IR_SRV, IR_UAV, IR_GROUP_SHARED, IR_RASTERIZER } IrSpace;

/* The positions of the arguments of arithmetic. IR_OPERAND is an operation's first or only argument. */
enum { IR_OPERAND = 0, IR_LEFT = 0, IR_RIGHT, IR_ADDEND };
enum { IR_LERP_FROM, IR_LERP_TO, IR_LERP_FACTOR };
enum { IR_SELECT_CONDITION, IR_SELECT_IF_TRUE, IR_SELECT_IF_FALSE };

/* The positions of the arguments of READ, MEMORY_LOAD, MEMORY_STORE and ATOMIC. */
enum {
    IR_MEMORY_ADDRESS = 0,                    /* Up to three integers. */
    IR_MEMORY_BYTE_OFFSET = 1,                /* For a structured buffer: the address's second integer. */
    IR_MEMORY_LEVEL = 3,                      /* For a READ of a texture: the mip level or the sample's index. */
    IR_MEMORY_VALUE = 4,                      /* Up to four values to store. An ATOMIC has one. */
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

/* What a BARRIER waits for and which memory accesses it orders. The bits are those of DXBC's sync. */
typedef enum {
    IR_WAIT_FOR_GROUP = 1 << 0,
    IR_ORDER_SHARED = 1 << 1,
    IR_ORDER_UAVS_IN_GROUP = 1 << 2,
    IR_ORDER_UAVS = 1 << 3,
} IrBarrier;

/* Where in the pixel an INTERPOLATE evaluates its input. IR_AT_CENTROID takes no arguments, IR_AT_SAMPLE takes the
 * sample's index, and IR_AT_OFFSET takes x and y, each from -8 to 7 sixteenths of a pixel. */
typedef enum { IR_AT_CENTROID, IR_AT_SAMPLE, IR_AT_OFFSET } IrInterpolateAt;
enum { IR_INTERPOLATE_SAMPLE = 0, IR_INTERPOLATE_X = 0, IR_INTERPOLATE_Y = 1 };

/* The positions of the arguments of SAMPLE. If there is a reference value, each texel's red is compared with it, and
 * all four results hold the filtered outcome of those comparisons. A gather returns one channel of four texels, in the
 * order lower left, lower right, upper right, upper left. */
enum {
    IR_SAMPLE_COORDINATE = 0, /* Up to four. */
    IR_SAMPLE_LOD = 4,        /* The LOD bias, or the LOD itself, by the mode. */
    IR_SAMPLE_REFERENCE = 5,
    IR_SAMPLE_DDX = 6,
    IR_SAMPLE_DDY = 9,
    IR_SAMPLE_OFFSET = 12, /* Up to three integers, in texels. They are constants, except in a gather. */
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
            uint32_t detail; /* An alias of the union's other members, for code that builds any kind of access. */
        };
    } resource;
    uint32_t words[IR_IMMEDIATES]; /* For hashing, printing and copying. */
} IrImmediates;

typedef struct {
    uint8_t op;    /* IrOp */
    uint8_t flags; /* IrFlag */
    uint8_t range; /* IrRange */
    uint8_t argument_count;
    uint32_t location; /* A number by which the front end knows the source line. Passes preserve it. */
    IrImmediates imm;
    IrValue *arguments;
} IrInstruction;

/* Stages are linked by semantic: an input reads the vertex element, or the earlier stage's output, that has the same
 * semantic. A semantic is one of these usages and an index. */
typedef enum {
    IR_UNUSED,
    IR_POSITION,      /* The vertex stage's clip-space position. */
    IR_POINT_SIZE,    /* One component, in pixels. */
    IR_CLIP_DISTANCE, /* Indices 0 and 1 hold four distances each. A negative distance clips. */
    IR_TARGET,        /* The pixel stage's colour for a render target. */
    IR_DEPTH,         /* One component: the depth that the pixel stage writes. */
    IR_COVERAGE,      /* One component: the pixel stage's mask of samples. */
    IR_FIRST_USAGE,   /* From here on, the front end chooses what the numbers mean. */
} IrUsage;
#define IR_SEMANTIC(usage, index) ((uint32_t)(usage) << 8 | (uint32_t)(index))

typedef enum { IR_PERSPECTIVE, IR_FLAT, IR_SCREEN_LINEAR } IrInterpolation;

/* One input or output register of four components. */
typedef struct {
    uint32_t semantic;
    uint8_t interpolation; /* IrInterpolation, for a pixel input. */
    bool centroid;
    float fallback[4]; /* What an input reads in components that nothing feeds. */
} IrSlot;

/* The contents of a constant buffer, as UNIFORM reads them. */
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

/* Accessors for an instruction's arguments. */

/* The argument of an operation that has just one. */
static inline IrValue ir_operand(const IrInstruction *instruction) {
    assert(instruction->argument_count == 1);
    return instruction->arguments[IR_OPERAND];
}

/* The first two arguments of arithmetic. If the operation commutes, the builder puts a constant on the right. */
static inline IrValue ir_left(const IrInstruction *instruction) {
    assert(ir_has_trait(instruction, IR_ARITHMETIC) && instruction->argument_count >= 2);
    return instruction->arguments[IR_LEFT];
}

static inline IrValue ir_right(const IrInstruction *instruction) {
    assert(ir_has_trait(instruction, IR_ARITHMETIC) && instruction->argument_count >= 2);
    return instruction->arguments[IR_RIGHT];
}

static inline IrValue ir_condition(const IrInstruction *instruction) {
    assert(instruction->op == IR_IF || instruction->op == IR_BREAK || instruction->op == IR_CONTINUE ||
           instruction->op == IR_DISCARD || instruction->op == IR_SELECT);
    return instruction->arguments[IR_OPERAND];
}

static inline IrValue ir_stored_value(const IrInstruction *instruction) {
    assert(instruction->op == IR_OUTPUT || instruction->op == IR_STORE || instruction->op == IR_ARRAY_STORE);
    return instruction->arguments[instruction->argument_count - 1];
}

/* The register, element, vertex or sample that an indexed read or write chooses. */
static inline IrValue ir_index(const IrInstruction *instruction) {
    assert(instruction->op == IR_UNIFORM_AT || instruction->op == IR_ARRAY_LOAD || instruction->op == IR_ARRAY_STORE ||
           instruction->op == IR_VERTEX_INPUT || instruction->op == IR_SAMPLE_POSITION);
    return instruction->arguments[IR_OPERAND];
}

/* The instruction of which an EXTRACT takes one component. */
static inline IrValue ir_tuple(const IrInstruction *instruction) {
    assert(instruction->op == IR_EXTRACT);
    return instruction->arguments[IR_OPERAND];
}

/* A leaf is a constant, a uniform, an input or a system value. It depends on no other value, so it belongs to no
 * bracket and may be used anywhere later in the program. */
static inline bool ir_is_leaf(const IrInstruction *instruction) {
    return !instruction->argument_count && ir_has_trait(instruction, IR_REPEATABLE);
}

/* The ELSE, END_IF or END_LOOP that closes an IF, ELSE or LOOP. */
IrValue ir_bracket_end(const IrProgram *program, IrValue start);
void ir_free(IrProgram *program);
/* Refuses a program that breaks the rules at the top of this file. */
Status ir_validate(const IrProgram *program);
void ir_print(const IrProgram *program, Text *text);

/* Computes an arithmetic operation on constants, with the same bits as the renderer would. The caller must have called
 * cpu_enter_float_mode. */
uint32_t ir_evaluate(IrOp op, unsigned flags, const uint32_t *arguments);

/* The passes return false when memory runs out, and the program can then only be freed. No pass changes a finite
 * result. */

/* Folds constants, merges common subexpressions, forwards stores to loads and removes dead code, in rounds. */
bool ir_optimize(IrProgram *program);
/* Unrolls short loops whose trip count is constant, which turns indices that follow the counter into constants. */
bool ir_unroll_loops(IrProgram *program);
/* Turns into NOPs the instructions on which no output or side effect depends. */
bool ir_remove_dead_code(IrProgram *program);
