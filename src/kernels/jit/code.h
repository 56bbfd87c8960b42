/* The JIT's own form of one region, between the steps and the machine's instructions. It is a list of instructions on
 * numbered values, each close to one SIMD instruction, with labels and jumps for control flow.
 *
 * The machine code goes through the batch in groups of two or four vectors. It repeats each instruction for every
 * vector of the group, so that the processor has independent work while it waits for a result. A value therefore has a
 * copy for each vector, unless it is `shared`. */
#pragma once
#include "ir/primitives.h"
#include "kernels/executor.h"

enum {
    JIT_MOST_COPIES = 4,
    JIT_SCRATCH_REGISTERS = 2, /* The first registers of each kind belong to the emitter. */
    JIT_MOST_FRAME_SLOTS = 256,
    JIT_ARGUMENTS = 3,
    JIT_MENTIONS = JIT_ARGUMENTS + 1, /* The result comes last. */
};

/* The comments call an instruction's arguments x, y and z. */
typedef enum {
#define X(name, function, meaning) JIT_##name,
    /* A shift without a y shifts by `number`. A SELECT without a z gives 0 where the mask is clear. The y of a
       TRIPLE_BYTE has a factor for each byte. */
    PRIMITIVES(X, X, X)
#undef X
        JIT_MOVE,
    JIT_TO_MASK,       /* Converts a vector of all ones and zeros, on a machine with mask registers. */
    JIT_TO_VECTOR,     /* The reverse. */
    JIT_ANY,           /* Gives the OR of all copies of x, which is shared. */
    JIT_ANY_NAN,       /* Gives a shared mask, with some lane set if x has a NaN in any copy. */
    JIT_PERMUTE,       /* For each lane, the lane of y that x names. */
    JIT_SHUFFLE,       /* In each quad, two words of x and two of y, each named by two bits of `number`. */
    JIT_SHUFFLE_BYTES, /* In each quad, the bytes of x that those of y name, or 0 for a negative one. */
    JIT_FIRST_LANE,    /* Copies the first lane of x to all. */
    JIT_LOAD, /* Reads `place`. From a LaneSet it gives a mask, or without mask registers each vector's byte. */

    /* The next ten address memory by a pointer x, and add `number` to it. */
    JIT_POINTER_AT, /* Loads a pointer, from the executor if there is no x. In place of null it gives some memory. */
    JIT_ADDRESS,   /* Adds the first lane of y to the pointer, or to the group's part of register 0 if there is no x. */
    JIT_WORD_AT,   /* Loads one word into all lanes. */
    JIT_VECTOR_AT, /* Loads a word for each lane. */
    JIT_PERMUTE_AT, /* For each lane, loads the word that y names among a vector's worth. */
    /* The gathers read at the byte offsets y, plus the `byte` of the first of the `pieces`. */
    JIT_GATHER,       /* Loads a word for each lane. */
    JIT_GATHER_PAIRS, /* In each quad, loads two words for each of two lanes. `number` names the first lane. */
    JIT_GATHER_QUADS, /* In each quad, loads four words for the lane `number`. */
    /* Loads one of the `pieces` to each quad. They lie around the byte offset y, in rows of z bytes. */
    JIT_PIECES_AT,
    JIT_REGISTER_AT, /* Loads consecutive vectors, one for each copy. */

    /* The rest have no result. */
    JIT_STORE,             /* Writes x to `place`. */
    JIT_STORE_REGISTER_AT, /* The reverse of JIT_REGISTER_AT, for the value y. */
    JIT_PREFETCH, /* Starts to load the line that JIT_PIECES_AT would find `number` rows further down, or with 0 further
                     right. */
    JIT_COUNT_TRY, /* Adds 1 to the word that lies `number` bytes into the worker's LookupTallies. */
    JIT_CALL_MISS, /* Calls speculation_handle_miss, for the lookup that `number` names. */
    JIT_LABEL,     /* In this and the next five, `label` is the label's number. */
    JIT_JUMP,
    JIT_JUMP_IF_ANY, /* Tests the shared mask x. */
    JIT_JUMP_IF_NONE,
    JIT_LOOP,     /* A label at which a loop begins. Label 0 begins the loop over the groups. */
    JIT_END_LOOP, /* Jumps back to the loop's label, after counting `number` steps for the watchdog. */
    JIT_NOTHING,
} JitOp;

typedef enum { JIT_VECTOR, JIT_MASK, JIT_POINTER, JIT_KINDS } JitKind;

typedef enum {
    JIT_NOWHERE,
    JIT_IN_REGISTERS, /* The program's registers, which lie in memory. */
    JIT_IN_UNIFORMS,  /* One word, for all lanes. */
    JIT_IN_CONSTANTS, /* One vector, for all copies. */
    JIT_IN_LANE_SET,  /* A LaneSet in the executor. */
    JIT_IN_FRAME,     /* A slot on the stack. Its offset is the slot's number. */
} JitSpace;

typedef struct {
    JitSpace space;
    uint32_t offset;
} JitPlace;

/* The first two constants, by their number. */
enum { JIT_LANE_NUMBERS, JIT_ALL_ONES };

typedef uint32_t JitValue; /* 0 means none. */

/* Where 16 bytes of texels lie. */
typedef struct {
    uint8_t row;
    uint16_t byte;
} JitPiece;

typedef struct {
    uint8_t op;   /* JitOp */
    bool is_cold; /* It seldom runs, so its code goes after the rest. A cold stretch is entered and left by jumps. */
    JitValue result, arguments[JIT_ARGUMENTS];
    uint32_t number, label;
    JitPlace place;
    JitPiece pieces[MAX_LANES / 4];
} JitInstruction;

typedef struct {
    uint8_t kind; /* JitKind */
    bool is_shared;
    bool is_variable;     /* More than one instruction may set it. */
    bool keeps_bound;     /* It is a variable, but its bound holds whichever instruction sets it. */
    bool stays_in_memory; /* Some instruction can read it only from there. */
    uint32_t definition;  /* Its first instruction, while the code is being written. */
    uint32_t headroom;    /* How far its bound is below UINT32_MAX: see bounds.c. */
    uint32_t mark;        /* For jit_hoist. */
    JitPlace home;        /* Where a copy is kept while it has no register. */
} JitValueInfo;

/* One copy of an instruction with its registers, or a move between a register and a value's home. A register of 0 means
 * the home. */
typedef struct {
    const JitInstruction *instruction; /* Null for a move. */
    JitValue moved;
    uint8_t copy;
    bool is_store;
    uint8_t result; /* Also the register of a move. */
    uint8_t arguments[JIT_ARGUMENTS][JIT_MOST_COPIES];
} JitAction;
typedef ARRAY_OF(JitAction) JitActions;

typedef struct {
    uint32_t position, last_jump; /* Instructions. */
    bool is_cold;
    bool joins_hot_paths; /* Some hot instruction jumps to it. */
} JitLabel;

typedef struct JitTarget JitTarget;
typedef ARRAY_OF(uint32_t) JitWords;
typedef ARRAY_OF(uint8_t) JitBytes;

typedef struct {
    const JitTarget *target;
    Arena *arena, *constants_arena; /* They have an `escape`, so nothing here reports a lack of memory. */
    JitWords *constants;            /* Whole vectors, which all regions of a program share. */
    ARRAY_OF(JitInstruction) instructions;
    ARRAY_OF(JitValueInfo) values;
    uint32_t label_count, last_mark;
    JitValue split_halves[8][2]; /* Some recent words of two half floats, and what WIDEN_HALF made of each first. */
    bool is_cold;                /* Given to each instruction from now on. */

    uint32_t step_count;  /* How many steps the code stands for. */
    uint32_t most_copies; /* As in Region. */

    /* jit_allocate sets the rest. */
    uint32_t copies, slot_count;
    JitActions hot, cold;
} JitCode;

/* What the JIT must know of an instruction set. */
struct JitTarget {
    uint32_t lanes;
    uint32_t register_counts[JIT_KINDS]; /* Without mask registers, masks are vectors. Pointers stay on the stack. */
    bool reads_uniforms;                 /* An instruction can take one word from memory for all its lanes. */
    bool gathers; /* Loading lane by lane pays. With AVX-512, the kernels' large windows take many such lookups. */
    /* Appends a Kernel's machine code, which must work at any address that is a multiple of a cache line. The kernel
     * finds the constants in its step's `constants`. */
    void (*emit)(const JitCode *code, Arena *arena, JitBytes *bytes);
};

/* Returns the target for the instruction set in use, or null if there is none. */
const JitTarget *jit_x86_target(void);

static inline JitValueInfo *jit_value(const JitCode *code, JitValue value) { return &code->values.items[value]; }
static inline JitKind jit_mask_kind(const JitCode *code) {
    return code->target->register_counts[JIT_MASK] ? JIT_MASK : JIT_VECTOR;
}
static inline uint32_t jit_copies_of(const JitCode *code, JitValue value) {
    return jit_value(code, value)->is_shared ? 1 : code->copies;
}

static inline JitValue jit_mention(const JitInstruction *instruction, uint32_t which) {
    return which < JIT_ARGUMENTS ? instruction->arguments[which] : instruction->result;
}
static inline bool jit_has_label(const JitInstruction *instruction) {
    return instruction->op >= JIT_LABEL && instruction->op <= JIT_END_LOOP;
}

/* Returns how often an instruction is repeated for a group. */
static inline uint32_t jit_runs_of(const JitCode *code, const JitInstruction *instruction) {
    bool is_store = instruction->op == JIT_STORE || instruction->op == JIT_STORE_REGISTER_AT;
    return is_store ? code->copies : jit_copies_of(code, instruction->result);
}

/* Whether a load or store would have nothing to do if its value were kept in memory. */
static inline bool jit_moves_home(const JitCode *code, const JitInstruction *instruction) {
    JitPlace home = jit_value(code, instruction->result ? instruction->result : instruction->arguments[0])->home;
    return home.space && home.space == instruction->place.space && home.offset == instruction->place.offset;
}

static inline bool jit_uses_divider(const JitInstruction *instruction) {
    return instruction->op == JIT_DIV || instruction->op == JIT_SQRT;
}

/* Estimates count in ticks, so many to a cycle. A vector keeps the divider busy for JIT_DIVIDER_TICKS. */
enum { JIT_TICKS = 8, JIT_DIVIDER_TICKS = 4 * JIT_TICKS };
/* An instruction in a loop is taken to run this many times for each run of the loop. */
#define JIT_LOOP_WEIGHT 8.0f
/* Returns the cycles until an instruction's result is there. */
uint32_t jit_latency(const JitCode *code, const JitInstruction *instruction);
/* Estimates the time that the hot actions take for each vector. */
float jit_estimate_time(const JitCode *code);

/* Computes a primitive of constants. */
uint32_t jit_fold(JitOp op, uint32_t x, uint32_t y, uint32_t z);
/* Returns an element for each label, which holds until instructions move. */
JitLabel *jit_find_labels(const JitCode *code);
void jit_simplify(JitCode *code);
/* A part of jit_simplify. What all groups share must lie ahead of the loop over them. */
void jit_reuse_cells(JitCode *code);
/* Needs `copies`. */
void jit_schedule(JitCode *code);
/* Chooses how many vectors make a group, schedules the code, and turns it into actions. Returns false if it needs too
 * large a frame. */
bool jit_allocate(JitCode *code);
