/* The machine IR (MIR): the form between the IR and either bytecode. It holds the target's own opcodes, but its
 * temporaries are still virtual.
 *
 * Instruction selection makes one MIR operation for each scalar instruction of the IR. Each scalar result lives in a
 * cell, which is one component of a virtual register. Cells that must end up in the same register form a bundle.
 * Packing merges scalar operations into vector ones, and unites their cells' bundles as it goes. Register allocation
 * then gives each bundle a register and each cell a component, and only from then on are swizzles and write masks
 * known.
 *
 * The scalars of one operand are its lanes. They are in no particular order until allocation. */
#pragma once
#include "bytecode/codegen/common/codegen.h"

/* One component of a virtual register. 0 is no cell. */
typedef uint32_t MirCell;

/* Where an operand lives. A target's own register type T, such as an input or a constant, is FILE_OF_TARGET + T. */
enum { FILE_NONE, FILE_CELLS, FILE_LITERAL, FILE_OF_TARGET };
enum { MODIFIER_NEGATE = 1, MODIFIER_ABSOLUTE = 2 };
enum { ANY_COMPONENT = 4, MIR_MAX_SOURCES = 3 };

/* The positions of an operation's sources: the only one, or else the operands of arithmetic. */
enum { MIR_OPERAND = 0, MIR_LEFT = 0, MIR_RIGHT, MIR_ADDEND };

/* Up to four scalars from one register. */
typedef struct {
    uint8_t file, modifiers, count;
    uint32_t index, offset; /* The register's two coordinates, such as a constant buffer and the register within it. */
    MirCell relative;       /* If not 0, this cell's value is added to the offset. */
    uint32_t lanes[4];      /* By the file: cells, a literal's bits, or component numbers. */
} MirOperand;

typedef enum {
    /* LANEWISE, BROADCAST and TUPLE say how an operation computes its result's lanes. LANEWISE computes each from the
     * same lane of the sources, which then have as many lanes as the result. BROADCAST gives all lanes one value. TUPLE
     * computes four values, as a texture sample does, of which `picks` says which goes to each lane. */
    MIR_LANEWISE = 1 << 0,
    MIR_BROADCAST = 1 << 1,
    MIR_TUPLE = 1 << 2,
    MIR_COMMUTES = 1 << 3,   /* Its first two sources may be swapped. */
    MIR_SATURATES = 1 << 4,  /* It can take the _sat modifier. */
    MIR_ON_FLOATS = 1 << 5,  /* A move of a float, which may therefore become an add or a mul. */
    MIR_UNSWIZZLED = 1 << 6, /* A tuple whose x must be written to an x, and so on. */
    MIR_UNMASKED = 1 << 7,   /* It has no write mask, and so writes all four components. */
    MIR_TEMPORARY = 1 << 8,  /* Its result cannot be an output. */
    MIR_APART = 1 << 9,      /* Its result cannot share a register with a source. */
    MIR_READS = 1 << 10,     /* It reads memory that may change. */
    MIR_EFFECT = 1 << 11,
    MIR_FLOW = 1 << 12, /* It is control flow, so no operation may move across it. */
    MIR_OPENS_LOOP = 1 << 13,
    MIR_CLOSES_LOOP = 1 << 14,
    MIR_ARITHMETIC = MIR_LANEWISE | MIR_SATURATES,
} MirTrait;

typedef struct {
    uint16_t opcode, traits;
    bool saturate, precise;
    uint8_t source_count, picks[4];
    uint32_t location;
    /* A hash that is equal in operations that seem to be lanes of one vector operation in the HLSL source. */
    uint32_t source_key;
    uint32_t imm[4];         /* The immediates, which each target.h names. */
    MirCell slot_indices[2]; /* If not 0, these cells are added to the slots of the resource and of the sampler. */
    MirOperand result, sources[MIR_MAX_SOURCES];
} MirOperation;

typedef struct {
    uint32_t bundle;   /* An index into the program's bundles. */
    uint8_t component; /* From 0 to 3, or ANY_COMPONENT. */
    bool is_variable;  /* It may be written more than once. */
} MirCellInfo;

/* Up to four cells that must share a register. */
typedef struct {
    uint8_t count;
    uint8_t file; /* FILE_CELLS for a temporary; any other file makes it an output register. */
    uint32_t index;
    MirCell cells[4];
} MirBundle;

/* What the shared passes need to know of a target. */
typedef struct {
    uint16_t mov, add, mul, mad, dots[3]; /* Opcodes. The dot products have two, three and four terms. */
    bool zero_wins;                       /* Zero times anything is zero. */
    bool moves_to_outputs;                /* Only a move may write an output. */
    bool has_few_swizzles;
    uint8_t literal_file; /* The file whose single read port literals must share, or FILE_NONE. */
    /* Whether an operation that was merged after allocation keeps the target's rules. If this is null, all do. */
    bool (*allows)(const void *context, const MirOperation *operation);
    const void *context;
} MirTarget;

typedef ARRAY_OF(MirOperation *) MirOperations;

typedef struct {
    Codegen *codegen;
    MirTarget target;
    MirOperations operations;
    ARRAY_OF(MirCellInfo) cells;
    ARRAY_OF(MirBundle) bundles;
    ARRAY_OF(uint32_t) outputs; /* The bundles that are output registers. */
    bool is_allocated;
    uint32_t temporaries; /* After allocation: how many registers are used. */
} MirProgram;

void mir_begin(MirProgram *mir, Codegen *codegen, const MirTarget *target);
/* A new cell, in a bundle of its own. */
MirCell mir_cell(MirProgram *mir);
/* The first of four new cells, which are the components of one register. */
MirCell mir_register(MirProgram *mir, uint8_t file, uint32_t index);
/* The one cell for that component of an output register. */
MirCell mir_output(MirProgram *mir, uint8_t file, uint32_t index, uint32_t component);
MirOperation *mir_add(MirProgram *mir, const MirOperation *operation);
/* Gives the operations and leaves the program empty, for a pass that adds them back one by one. */
MirOperations mir_take_operations(MirProgram *mir);
/* Closes the gaps that a pass has left by setting operations to null. */
void mir_compact(MirProgram *mir);

static inline MirCellInfo *cell_info(const MirProgram *mir, MirCell cell) { return &mir->cells.items[cell]; }
static inline MirBundle *cell_bundle(const MirProgram *mir, MirCell cell) {
    return &mir->bundles.items[cell_info(mir, cell)->bundle];
}
static inline bool cell_is_output(const MirProgram *mir, MirCell cell) {
    return cell_bundle(mir, cell)->file != FILE_CELLS;
}
static inline MirOperand operand_of_cell(MirCell cell) {
    return (MirOperand){.file = FILE_CELLS, .count = 1, .lanes = {cell}};
}
static inline MirOperand operand_of_bits(uint32_t bits) {
    return (MirOperand){.file = FILE_LITERAL, .count = 1, .lanes = {bits}};
}
static inline MirOperand operand_of_float(float value) { return operand_of_bits(bits_of_float(value)); }
static inline MirOperand operand_of_register(uint32_t type, uint32_t index, uint32_t offset, uint32_t component) {
    return (MirOperand){
        .file = (uint8_t)(FILE_OF_TARGET + type), .count = 1, .index = index, .offset = offset, .lanes = {component}};
}
MirOperand operand_lane(const MirOperand *operand, uint32_t lane);
MirOperand operand_negated(MirOperand operand);
MirOperand operand_absolute(MirOperand operand);
/* Whether two operands could be lanes of one operand, provided that their cells were in one bundle. */
static inline bool operands_agree(const MirOperand *a, const MirOperand *b) {
    return a->file == b->file && a->modifiers == b->modifiers && a->index == b->index && a->offset == b->offset &&
           a->relative == b->relative;
}
/* Returns the component that an operand's lane reads or writes. A cell's is ANY_COMPONENT until it has been pinned or
 * allocated. */
uint32_t operand_component(const MirProgram *mir, const MirOperand *operand, uint32_t lane);
uint32_t operand_mask(const MirProgram *mir, const MirOperand *operand);
/* The position in a source's swizzle at which one of its lanes stands. */
uint32_t mir_swizzle_position(const MirProgram *mir, const MirOperation *operation, uint32_t lane);

enum { MIR_MAX_READS = 5 * MIR_MAX_SOURCES + 3 };
/* Lists the cells that an operation reads, and gives their count. */
uint32_t mir_cells_read(const MirOperation *operation, MirCell cells[MIR_MAX_READS]);
static inline uint32_t mir_write_count(const MirOperation *operation) {
    return operation->result.file == FILE_CELLS ? operation->result.count : 0;
}
/* Makes lane i of an operation compute what lane `from[i]` did. The caller sets the cells of the result. */
void mir_rearrange_lanes(MirOperation *operation, const uint8_t *from, uint32_t count);

/* Joins the bundles of each pair of cells. If any join would not fit in a register, it does none and gives false. */
bool mir_unite(MirProgram *mir, const MirCell (*pairs)[2], uint32_t count);
static inline bool mir_unite_two(MirProgram *mir, MirCell a, MirCell b) {
    return mir_unite(mir, (const MirCell[][2]){{a, b}}, 1);
}
/* Fixes the component that a cell will get. It gives false if the cell has another already, or if a cell of its
 * bundle has this one. */
bool mir_pin(MirProgram *mir, MirCell cell, uint32_t component);
/* Moves a cell to a bundle of its own. */
void mir_detach(MirProgram *mir, MirCell cell);

/* The passes, in the order in which they run. */
void mir_remove_dead_operations(MirProgram *mir);
/* Merges scalar operations into vector ones. It runs mir_coalesce between its rounds. */
void mir_pack(MirProgram *mir);
/* Removes moves, by having results written straight to where the moves would take them. */
void mir_coalesce(MirProgram *mir);
/* Register allocation. Afterwards each bundle is a register, and each of its components is one cell. */
void mir_allocate(MirProgram *mir);
/* Merges the operations that allocation has brought into the same registers. */
void mir_pack_registers(MirProgram *mir);
