/* The form between the IR and either bytecode: the target's own instructions, before there are registers.
 *
 * Selection makes one step for each scalar operation, and each result lives in a cell. Cells that must share a register
 * form a bundle. Packing merges steps into vector instructions, uniting bundles as it goes. Allocation at last gives
 * each bundle a register and each cell a component, and only then are there swizzles and masks. */
#pragma once
#include "bytecode/codegen/job.h"

/* 0 is no cell. */
typedef uint32_t Cell;

/* A target's register type is its file less FILE_OF_TARGET. */
enum { FILE_NONE, FILE_CELLS, FILE_LITERAL, FILE_OF_TARGET };
enum { MODIFIER_NEGATE = 1, MODIFIER_ABSOLUTE = 2 };
enum { ANY_COMPONENT = 4, STEP_SOURCES = 3 };

/* Up to four scalars from one register. */
typedef struct {
    uint8_t file, modifiers, count;
    uint32_t index, offset; /* The register's two coordinates, such as the buffer and the place in it. */
    Cell relative;          /* Is added to the offset. */
    uint32_t lanes[4];      /* Cells, bits or components, by the file. */
} Operand;

typedef enum {
    /* How the lanes of the result come about: each from the same lane of the sources; all the same; or as `picks` of a
     * result of four. Only in the first case do the sources have the result's count. */
    STEP_LANEWISE = 1 << 0,
    STEP_BROADCAST = 1 << 1,
    STEP_TUPLE = 1 << 2,
    STEP_COMMUTES = 1 << 3, /* In its first two sources. */
    STEP_SATURATES = 1 << 4,
    STEP_ON_FLOATS = 1 << 5,  /* A move whose bits are known to be a float's. */
    STEP_UNSWIZZLED = 1 << 6, /* A tuple whose picks go to the components of the same name. */
    STEP_UNMASKED = 1 << 7,   /* It writes all four. */
    STEP_TEMPORARY = 1 << 8,  /* Its result cannot be an output. */
    STEP_APART = 1 << 9,      /* Its result cannot share a register with a source. */
    STEP_READS = 1 << 10,     /* Memory that may change. */
    STEP_EFFECT = 1 << 11,
    STEP_FLOW = 1 << 12, /* Nothing moves across it. */
    STEP_OPENS_LOOP = 1 << 13,
    STEP_CLOSES_LOOP = 1 << 14,
    STEP_ARITHMETIC = STEP_LANEWISE | STEP_SATURATES,
} StepTrait;

typedef struct {
    uint16_t opcode, traits;
    bool saturate, precise;
    uint8_t source_count, picks[4];
    uint32_t location;
    uint32_t kin;    /* Equal in steps that seem to be lanes of one operation in the source. */
    uint32_t imm[4]; /* The target's own. */
    Operand result, sources[STEP_SOURCES];
} Step;

typedef struct {
    uint32_t bundle;
    uint8_t component; /* Or ANY_COMPONENT. */
    bool is_variable;  /* It may be written more than once. */
} CellInfo;

typedef struct {
    uint8_t count;
    uint8_t file; /* FILE_CELLS for a temporary; anything else is an output. */
    uint32_t index;
    Cell cells[4];
} Bundle;

typedef struct {
    uint16_t mov, add, mul, mad, dots[3]; /* Opcodes. The dots have two to four terms. */
    bool zero_wins;                       /* Zero times anything is zero. */
    bool moves_to_outputs;                /* Only a move may write one. */
    uint8_t literal_file;                 /* The file whose one read port the literals share, or FILE_NONE. */
    /* Whether a step that was merged after allocation keeps the target's rules. Null if any does. */
    bool (*allows)(const void *context, const Step *step);
    const void *context;
} Target;

typedef ARRAY_OF(Step *) Steps;

typedef struct {
    Job *job;
    Target target;
    Steps steps;
    ARRAY_OF(CellInfo) cells;
    ARRAY_OF(Bundle) bundles;
    ARRAY_OF(uint32_t) outputs; /* Their bundles. */
    bool is_allocated;
    uint32_t temporaries;
} Machine;

void machine_begin(Machine *machine, Job *job, const Target *target);
/* In a bundle of its own. */
Cell machine_cell(Machine *machine);
/* The first of four new cells, which are the components of one register. */
Cell machine_register(Machine *machine, uint8_t file, uint32_t index);
/* The one cell for that component of an output register. */
Cell machine_output(Machine *machine, uint8_t file, uint32_t index, uint32_t component);
Step *machine_add(Machine *machine, const Step *step);
/* Gives the steps and leaves none, for a pass that adds them again. */
Steps machine_take_steps(Machine *machine);
/* Drops the steps that are null. */
void machine_compact(Machine *machine);

static inline CellInfo *cell_info(const Machine *machine, Cell cell) { return &machine->cells.items[cell]; }
static inline Bundle *cell_bundle(const Machine *machine, Cell cell) {
    return &machine->bundles.items[cell_info(machine, cell)->bundle];
}
static inline bool cell_is_output(const Machine *machine, Cell cell) {
    return cell_bundle(machine, cell)->file != FILE_CELLS;
}
static inline Operand operand_of_cell(Cell cell) { return (Operand){.file = FILE_CELLS, .count = 1, .lanes = {cell}}; }
static inline Operand operand_of_bits(uint32_t bits) {
    return (Operand){.file = FILE_LITERAL, .count = 1, .lanes = {bits}};
}
static inline Operand operand_of_float(float value) { return operand_of_bits(bits_of_float(value)); }
static inline Operand operand_of_register(uint32_t type, uint32_t index, uint32_t offset, uint32_t component) {
    return (Operand){
        .file = (uint8_t)(FILE_OF_TARGET + type), .count = 1, .index = index, .offset = offset, .lanes = {component}};
}
Operand operand_lane(const Operand *operand, uint32_t lane);
Operand operand_negated(Operand operand);
Operand operand_absolute(Operand operand);
/* Whether they could be lanes of one operand, if their cells were in one bundle. */
static inline bool operands_agree(const Operand *a, const Operand *b) {
    return a->file == b->file && a->modifiers == b->modifiers && a->index == b->index && a->offset == b->offset &&
           a->relative == b->relative;
}
/* The component that a lane reads or writes. For a cell it is known after allocation. */
uint32_t operand_component(const Machine *machine, const Operand *operand, uint32_t lane);
uint32_t operand_mask(const Machine *machine, const Operand *operand);
/* Where a lane of a source stands in its swizzle. */
uint32_t step_position(const Machine *machine, const Step *step, uint32_t lane);

enum { STEP_MOST_READS = 5 * STEP_SOURCES + 1 };
/* Lists the cells that a step reads, and gives their count. */
uint32_t step_reads(const Step *step, Cell cells[STEP_MOST_READS]);
static inline uint32_t step_write_count(const Step *step) {
    return step->result.file == FILE_CELLS ? step->result.count : 0;
}
/* Makes lane i of the result what lane `from[i]` was, leaving the result's own lanes to the caller. */
void step_rearrange(Step *step, const uint8_t *from, uint32_t count);

/* Joins the bundles of each pair of cells: all of them, or none if one would not fit in a register. */
bool machine_unite(Machine *machine, const Cell (*pairs)[2], uint32_t count);
static inline bool machine_unite_two(Machine *machine, Cell a, Cell b) {
    return machine_unite(machine, (const Cell[][2]){{a, b}}, 1);
}
/* Fixes a cell's component, unless another in its bundle has that. */
bool machine_pin(Machine *machine, Cell cell, uint32_t component);
/* Moves a cell to a bundle of its own. */
void machine_detach(Machine *machine, Cell cell);

/* The passes, in their order. */
void machine_remove_dead_steps(Machine *machine);
/* Merges scalar steps into vector ones, and has results written where moves would take them. */
void machine_pack(Machine *machine);
void machine_coalesce(Machine *machine);
/* Afterwards each bundle is a register, and each of its components is one cell. */
void machine_allocate(Machine *machine);
/* Merges the steps that allocation has brought into the same registers. */
void machine_pack_registers(Machine *machine);
