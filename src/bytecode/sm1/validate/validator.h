/* The validator of shader models 1 to 3, which holds a shader to the rules of Direct3D 9's own. The device, the
 * assembler and the code generator all use it, and the lowering to the IR relies on it.
 *
 * It walks the code once, from first to last. Each check returns null, or a message that says what is wrong. A check
 * may take for granted what those before it in validate.c have passed. */
#pragma once
#include "bytecode/sm1/tables.h"

/* Write masks, and sets of the positions in a swizzle. */
enum { SM1_X = 1, SM1_Y = 2, SM1_Z = 4, SM1_W = 8, SM1_XY = 3, SM1_XYZ = 7, SM1_XYZW = 15 };
enum { SM1_REGISTER_TYPES = D3DSPR_PREDICATE + 1, SM1_TRACKED_REGISTERS = 32, SM1_LABELS = 2048 };

/* What surrounds an instruction. For a subroutine it is the worst of what surrounds the calls to it. */
typedef struct {
    uint8_t static_ifs, dynamic_ifs, loops, calls;
    bool lacks_counter; /* There is no `loop` to give aL a value. */
    bool is_dynamic;    /* The pixels of a quad may have parted at a branch or a call. */
    bool loop_breaks;   /* The innermost loop has a break. */
} Sm1Surroundings;

typedef struct {
    Sm1Surroundings surroundings;
    uint32_t copies; /* How many times it stands in the shader once calls are inlined. 0 if nothing calls it. */
    bool is_defined;
} Sm1Subroutine;

/* An open if or loop. */
typedef struct {
    uint16_t opcode;
    Sm1Surroundings outside;

} Sm1OpenBracket;

typedef struct {
    Sm1Subroutine subroutines[SM1_LABELS];
    Sm1OpenBracket brackets[SM1_MAX_NESTING];
    Sm1Surroundings surroundings;
    uint32_t depth, copies, inlined_size, static_count;
    bool in_subroutine;
} Sm1FlowState;

/* Each mask has a bit for each texture stage. */
typedef struct {
    uint8_t stages; /* Used by a texture instruction of this phase. */
    uint8_t coordinates, dependent, bump_sources, depth_targets;
    uint8_t coordinate_swizzles[6]; /* ps_1_4: how each t register has been read, or 0. */
    uint8_t divisions;              /* ps_1_4: how many times _dz has been used. */
    bool has_phase, in_second_phase, has_arithmetic, has_bem;
} Sm1StageState;

typedef struct {
    const Sm1Shader *shader;
    Sm1Profile profile;
    bool is_software; /* A software profile has none of the limits that come from hardware. */
    bool is_lenient;  /* Only what the lowering relies on is checked. */
    bool is_basic;    /* It has the swizzles of ps_2_0 and, if `limits_textures`, its dependent reads. */
    bool limits_textures;
    const Sm1Instruction *instruction, *previous;
    const Sm1Op *op;

    /* These are masks of components, by a register's type and index. */
    uint8_t declared[SM1_REGISTER_TYPES][SM1_TRACKED_REGISTERS], written[SM1_REGISTER_TYPES][SM1_TRACKED_REGISTERS],
        saturated[SM1_REGISTER_TYPES][SM1_TRACKED_REGISTERS];
    uint8_t texture_types[16];
    uint16_t usages[2][SM1_USAGES]; /* For inputs and for outputs: a bit for each declared index of a usage. */
    uint16_t centroid_inputs, point_size_outputs;
    uint8_t defined[3][8192 / 8]; /* For c, i and b: a bit for each register that has a def. */
    bool has_code;                /* An instruction that is not a declaration has been passed. */

    uint8_t read_orders[SM1_TRACKED_REGISTERS][4]; /* How many dependent reads lie behind each component of r#. */
    uint32_t arithmetic_slots, texture_slots;
    Sm1FlowState flow;
    Sm1StageState stages;
} Sm1Validator;

static inline bool sm1_is_old_pixel(Sm1Profile profile) { return profile.pixel && profile.version < SM1_2_0; }
static inline bool sm1_is_replicated(uint8_t swizzle) { return swizzle == SM1_REPLICATE(swizzle & 3); }
static inline bool sm1_same_register(Sm1Register a, Sm1Register b) { return a.type == b.type && a.index == b.index; }

/* How many registers in a row a source stands for: a matrix's rows, or else one. */
static inline uint32_t sm1_source_rows(const Sm1Instruction *instruction, uint32_t source) {
    return source == SM1_MATRIX_FIRST_ROW ? MAX(sm1_matrix_shape(instruction->opcode).rows, 1u) : 1;
}

const char *sm1_check_declaration(Sm1Validator *validator);
/* Checks that each operand's register suits its role. */
const char *sm1_check_registers(const Sm1Validator *validator);
/* The rules on each operand's swizzle, mask and modifiers, and on read ports. */
const char *sm1_check_operands(const Sm1Validator *validator);
const char *sm1_check_ps_1_x(Sm1Validator *validator);
const char *sm1_check_ps_1_x_end(const Sm1Validator *validator);
/* The rules on reading what is undeclared or unwritten, on dependent reads, and on the outputs. */
const char *sm1_check_data_flow(Sm1Validator *validator);
const char *sm1_check_outputs(const Sm1Validator *validator);
/* The components of its register that a source reads. */
uint32_t sm1_components_read(const Sm1Validator *validator, uint32_t source);
const char *sm1_check_control_flow(Sm1Validator *validator);
const char *sm1_check_control_flow_end(const Sm1Validator *validator);
