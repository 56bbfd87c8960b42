/* Instruction selection: from the IR to scalar steps. What both targets do alike is here: modifiers, mad, dot products,
 * variables, and the gathering of scalars into vectors. Every instruction gets its steps even if a later one absorbs
 * it, since what is left unused is removed afterwards. */
#pragma once
#include "bytecode/codegen/machine.h"
#include "ir/builder.h"

typedef struct Selector Selector;
/* A target's own part. It sees each instruction first, and gives false for those that it leaves to the shared part. */
typedef bool SelectInstruction(Selector *selector, IrValue value, const IrInstruction *instruction);

/* What selection notes of a cell. */
typedef struct {
    Step *maker;
    uint32_t block;
    /* A variable that holds the same value for as long as its version is this one. Reading that saves a move. */
    Cell twin;
    uint32_t version;
} CellOrigin;

enum { REMEMBERED_GATHERS = 8 };
typedef struct {
    Operand scalars[4], vector;
    unsigned how;
} Gathered;

struct Selector {
    Machine *machine;
    const IrProgram *program;
    void *context;
    Operand *values; /* By value. A tuple has four lanes. */
    uint32_t *uses;  /* By value. For a tuple, a mask of the components that are taken. */
    IrValue current;
    uint32_t block; /* Changes at each bracket. */

    uint32_t *shapes;   /* By value: equal for values that are likely to share a register. */
    Cell *index_copies; /* By value: the last temporary that it was moved to, to serve as an index. */
    Cell *variables;
    bool *needs_zero; /* By variable: it can be read before it is written. */
    uint32_t depth;
    ARRAY_OF(CellOrigin) origins;
    Gathered gathers[REMEMBERED_GATHERS];
    uint32_t gather_count;
};

/* Adds the program's steps to the machine, and packs them. */
void select_program(Machine *machine, const IrProgram *program, SelectInstruction *select_own, void *context);

static inline const IrInstruction *select_at(const Selector *selector, IrValue value) {
    return ir_at(selector->program, value);
}
static inline Operand select_argument(const Selector *selector, uint32_t index) {
    return selector->values[select_at(selector, selector->current)->arguments[index]];
}
/* The instruction that makes a value, if it is of that operation and has no other use. */
const IrInstruction *select_sole(const Selector *selector, IrValue value, IrOp op);
_Noreturn void select_refuse(const Selector *selector, const char *what);

/* Adds a step. If it gives a value and has no result yet, it gets new cells for the components in `mask`. What comes
 * back has a lane for each component of a tuple, and otherwise one. */
Operand select_step(Selector *selector, Step *step, uint32_t mask);
Operand select_scalar(Selector *selector, uint16_t opcode, unsigned traits, const Operand *sources, uint32_t count);
#define SELECT(selector, opcode, traits, ...) \
    select_scalar(selector, opcode, traits, (const Operand[]){__VA_ARGS__}, \
                  sizeof((Operand[]){__VA_ARGS__}) / sizeof(Operand))
void select_move(Selector *selector, Cell to, Operand from, unsigned traits);
void select_output(Selector *selector, Cell output, Operand value);
/* The same value without modifiers. */
Operand select_plain(Selector *selector, Operand operand);
/* Has a register's offset follow an integer value. */
void select_index(Selector *selector, Operand *operand, IrValue index);

enum {
    GATHER_FLOATS = 1 << 0,   /* The values are floats. Without this the vector has no modifiers. */
    GATHER_IN_ORDER = 1 << 1, /* Into a temporary's x, y, z and w, without modifiers. */
};
/* One operand for several scalars, with moves for those that cannot share a register. */
Operand select_gather(Selector *selector, const Operand *scalars, uint32_t count, unsigned how);
Operand select_gather_values(Selector *selector, const IrValue *values, uint32_t count, unsigned how);

/* Whether a dot product is better done as a product and mads, because its terms lie across registers. */
bool select_prefers_mads(const Selector *selector, IrValue dot);
/* The two sides of a dot product. */
void select_dot_sides(Selector *selector, const IrInstruction *dot, Operand sides[2]);
Operand select_dot_by_mads(Selector *selector, const IrInstruction *dot);

/* Between the files of the shared part. */
CellOrigin *select_origin(Selector *selector, Cell cell);
void select_prefer_variables(Selector *selector, Operand *operand);
void select_find_shapes(Selector *selector);
void select_prepare_variables(Selector *selector);
void select_follow_variables(Selector *selector, const IrInstruction *instruction);

static inline uint32_t select_hash(uint32_t hash, uint32_t word) { return (hash ^ hash >> 15) * 0x9e3779b1u + word; }
