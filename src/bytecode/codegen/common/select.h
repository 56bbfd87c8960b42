/* Instruction selection, which turns the IR into scalar MIR operations.
 *
 * What both targets do alike is declared here: source modifiers, mad, dot products, variables, and the gathering of
 * scalars into vector operands. Every IR instruction gets its operations even if a later one absorbs it, as a mad
 * absorbs a product, because whatever is left unused is removed afterwards. */
#pragma once
#include "bytecode/codegen/common/mir.h"
#include "ir/builder.h"

typedef struct Selector Selector;
/* A target's own selection. It sees each instruction first, and gives false for those that it leaves to the shared
 * code. */
typedef bool SelectInstruction(Selector *selector, IrValue value, const IrInstruction *instruction);

/* Where a cell's value came from. */
typedef struct {
    MirOperation *producer;
    uint32_t block;
    /* The cell of a variable that holds the same value, for as long as the variable's own `version` equals this one.
     * Reading the variable instead saves a move. In a variable's own entry, `version` counts its stores. */
    MirCell mirror;
    uint32_t version;
} CellOrigin;

enum { REMEMBERED_GATHERS = 8 };
/* A vector that has been gathered by moves, kept so that the same scalars need not be moved again. */
typedef struct {
    MirOperand scalars[4], vector;
    unsigned how;
} GatheredVector;

struct Selector {
    MirProgram *mir;
    const IrProgram *program;
    void *context;
    MirOperand *values; /* By value: the operand that holds it. A tuple's has four lanes. */
    uint32_t *uses;     /* By value: how often it is used or, for a tuple, a mask of the components that are. */
    IrValue current;    /* The instruction that is being selected. */
    uint32_t block;     /* Numbers the basic blocks: it changes at each IF, ELSE, LOOP and their ends. */

    uint32_t *shapes;      /* By value: a hash that is equal for values that are likely to share a register. */
    MirCell *index_copies; /* By value: the last temporary that it was moved to, to serve as an index. */
    MirCell *variables;
    bool *needs_zero; /* By variable: it can be read before it is written. */
    uint32_t depth;
    ARRAY_OF(CellOrigin) origins;
    GatheredVector gathers[REMEMBERED_GATHERS];
    uint32_t gather_count;
};

/* Adds the program's operations to `mir`, and removes the dead ones. */
void select_program(MirProgram *mir, const IrProgram *program, SelectInstruction *select_own, void *context);

static inline const IrInstruction *select_at(const Selector *selector, IrValue value) {
    return ir_at(selector->program, value);
}
static inline MirOperand select_argument(const Selector *selector, uint32_t index) {
    return selector->values[select_at(selector, selector->current)->arguments[index]];
}
/* Returns the instruction that makes a value, if its operation is `op`, it is not precise and the value has only one
 * use. Otherwise returns null. The caller may absorb such an instruction. */
const IrInstruction *select_sole(const Selector *selector, IrValue value, IrOp op);
/* Fails with the message that the profile "has no" `what`. */
_Noreturn void select_refuse(const Selector *selector, const char *what);

/* Adds an operation. If it has no result yet, it gets new cells for the components in `mask`. The operand that is
 * returned has four lanes for a tuple, and otherwise one. */
MirOperand select_operation(Selector *selector, MirOperation *operation, uint32_t mask);
MirOperand select_scalar(Selector *selector, uint16_t opcode, unsigned traits, const MirOperand *sources,
                         uint32_t count);
#define SELECT(selector, opcode, traits, ...) \
    select_scalar(selector, opcode, traits, (const MirOperand[]){__VA_ARGS__}, \
                  sizeof((MirOperand[]){__VA_ARGS__}) / sizeof(MirOperand))
void select_move(Selector *selector, MirCell to, MirOperand from, unsigned traits);
void select_output(Selector *selector, MirCell output, MirOperand value);
/* Returns an operand that has the value of `operand` and no modifiers. */
MirOperand select_plain(Selector *selector, MirOperand operand);
/* Returns a cell that holds an integer value, for use as an index. */
MirCell select_index_cell(Selector *selector, IrValue index);
/* Gives cells to the variables that the instructions from `first` to before `end` use, so that any which must start as
 * 0 is cleared here. */
void select_begin_variables(Selector *selector, IrValue first, IrValue end);
/* Adds an integer value to an operand's offset: directly if it is constant, and otherwise by relative addressing. */
void select_index(Selector *selector, MirOperand *operand, IrValue index);

enum {
    GATHER_FLOATS = 1 << 0,   /* The values are floats. Without this the vector has no modifiers. */
    GATHER_IN_ORDER = 1 << 1, /* The scalars go to a temporary's x, y, z and w in order, without modifiers. */
};
/* Returns one vector operand that holds several scalars, after moving those that cannot share a register. */
MirOperand select_gather(Selector *selector, const MirOperand *scalars, uint32_t count, unsigned how);
MirOperand select_gather_values(Selector *selector, const IrValue *values, uint32_t count, unsigned how);

/* Whether a dot product is better done as a mul and mads, because its terms lie in different registers. */
bool select_prefers_mads(const Selector *selector, IrValue dot);
/* Gathers the two vectors of a dot product. */
void select_dot_sides(Selector *selector, const IrInstruction *dot, MirOperand sides[2]);
MirOperand select_dot_by_mads(Selector *selector, const IrInstruction *dot);

/* The functions from here on are only for the files of this folder. */
CellOrigin *select_origin(Selector *selector, MirCell cell);
/* Makes an operand read the variable that holds its value, if one does. */
void select_prefer_variables(Selector *selector, MirOperand *operand);
void select_find_shapes(Selector *selector);
void select_prepare_variables(Selector *selector);
/* Selects a LOAD or a STORE, and keeps track of the blocks. It must see every instruction. */
void select_follow_variables(Selector *selector, const IrInstruction *instruction);

static inline uint32_t select_hash(uint32_t hash, uint32_t word) { return (hash ^ hash >> 15) * 0x9e3779b1u + word; }
