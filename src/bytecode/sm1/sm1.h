/* Shaders of models 1 to 3, which "sm1" stands for throughout, as lists of decoded instructions. This header declares
 * the conversions between such a list, the tokens that Direct3D 9 takes, and assembly text.
 *
 * Opcodes, register types, modifiers and usages have the values of d3d9types.h. A function that refuses a shader adds
 * its reason to `error`, and the message of the status that it returns is that text. */
#pragma once
#include "base/memory.h"
#include "base/status.h"
#include "base/text.h"
#include <d3d9.h>

/* The versions, as the version token has them. The 2_x, 2_a and 2_b profiles are all 2.1, and the software profiles
 * have the minor version 0xff. */
enum {
    SM1_1_0 = 0x100,
    SM1_1_1,
    SM1_1_2,
    SM1_1_3,
    SM1_1_4,
    SM1_2_0 = 0x200,
    SM1_2_X,
    SM1_2_SW = 0x2ff,
    SM1_3_0,
    SM1_3_SW = 0x3ff,
};

typedef struct {
    bool pixel;
    uint16_t version;
} Sm1Profile;

/* The limits on a valid shader once its subroutines are inlined. Each call counts as a level of nesting. */
enum { SM1_MAX_INSTRUCTIONS = 1 << 16, SM1_MAX_NESTING = 64 };

/* How many times a vertex shader of model 2 may test a constant, with if, else, a loop or a call. */
enum { SM1_MAX_STATIC_FLOW = 16 };

enum { SM1_MAX_SOURCES = 4, SM1_MAX_TOKENS = 1 << 22, SM1_ALL_COMPONENTS = 0xf, SM1_NO_SWIZZLE = 0xe4 };
#define SM1_SWIZZLE(x, y, z, w) ((uint8_t)((x) | (y) << 2 | (z) << 4 | (w) << 6))
#define SM1_REPLICATE(component) ((uint8_t)((component) * 0x55))

typedef struct {
    uint8_t type; /* D3DSPR_*. Every float constant is D3DSPR_CONST, whatever its index. */
    uint16_t index;
    bool relative;                         /* A component of the address register is added to the index. */
    uint8_t address_type, address_swizzle; /* D3DSPR_ADDR or D3DSPR_LOOP */
} Sm1Register;

/* The source modifiers and then the result modifiers: D3DSPSM_* and D3DSPDM_*, shifted down to bit 0. */
typedef enum {
    SM1_PLAIN,
    SM1_NEGATE,
    SM1_BIAS,
    SM1_NEGATE_BIAS,
    SM1_SIGN,
    SM1_NEGATE_SIGN,
    SM1_COMPLEMENT,
    SM1_TWICE,
    SM1_NEGATE_TWICE,
    SM1_DIVIDE_BY_Z,
    SM1_DIVIDE_BY_W,
    SM1_ABS,
    SM1_NEGATE_ABS,
    SM1_NOT,
    SM1_SOURCE_MODIFIERS
} Sm1SourceModifier;
enum { SM1_SATURATE = 1, SM1_PARTIAL_PRECISION = 2, SM1_CENTROID = 4 };

typedef struct {
    Sm1Register reg;
    uint8_t swizzle, modifier;
} Sm1Source;

typedef struct {
    Sm1Register reg;
    uint8_t mask, modifiers;
    int8_t shift; /* The result is multiplied by two to this power. */
} Sm1Destination;

/* The values of an instruction's `control`: which comparison it makes, or which kind of texld it is. */
enum { SM1_GT = 1, SM1_EQ, SM1_GE, SM1_LT, SM1_NE, SM1_LE };
enum { SM1_PROJECT = 1, SM1_LOD_BIAS };
/* The texture types of a sampler's dcl: D3DSTT_*, shifted down to bit 0. */
enum { SM1_TEXTURE_UNKNOWN, SM1_TEXTURE_2D = 2, SM1_TEXTURE_CUBE, SM1_TEXTURE_VOLUME };

/* The positions of an instruction's sources. */
enum { SM1_OPERAND = 0, SM1_LEFT = 0, SM1_RIGHT, SM1_ADDEND };           /* Arithmetic and comparisons. */
enum { SM1_MATRIX_VECTOR, SM1_MATRIX_FIRST_ROW };                        /* m4x4 and its kind. */
enum { SM1_TEX_COORDINATES, SM1_TEX_SAMPLER, SM1_TEX_DDX, SM1_TEX_DDY }; /* texld and its kind, and texcrd. */
enum { SM1_EARLIER_TEXEL, SM1_EYE_VECTOR };                              /* texbem, texm3x3spec and their kind. */
enum { SM1_CONDITION = 0, SM1_REP_COUNT = 0, SM1_LOOP_CONTROL = 1 };     /* if and breakp; rep; loop. */
enum { SM1_LABEL, SM1_CALL_CONDITION };                                  /* label, call and callnz. */

/* The opcode's Sm1Op says which of the operands are in use. texkill, dcl and def hold their register as the
 * destination. */
typedef struct {
    uint16_t opcode; /* D3DSIO_* */
    uint8_t control;
    bool coissued, predicated;
    Sm1Destination destination;
    Sm1Source predicate, sources[SM1_MAX_SOURCES];
    uint8_t usage, usage_index, texture_type; /* dcl */
    uint32_t literal[4];                      /* def, defi, defb */
    uint32_t location;                        /* The position of its first token, or its line in the assembly text. */
} Sm1Instruction;

typedef struct {
    Sm1Profile profile;
    ARRAY_OF(Sm1Instruction) code; /* Without comments and the end token. */
    size_t token_count;            /* How many tokens sm1_read has read, counting the end token. */
} Sm1Shader;

void sm1_free(Sm1Shader *shader);

typedef enum {
    SM1_HAS_DESTINATION = 1 << 0,
    SM1_COMPARES = 1 << 1,
    SM1_TEXTURE_OP = 1 << 2, /* Counts as a texture instruction, not an arithmetic one. */
    SM1_FLOW = 1 << 3,
    SM1_DECLARES = 1 << 4,
} Sm1Trait;

/* A row of the opcode table. An opcode whose name or operands differ between versions has several. */
typedef struct {
    uint16_t opcode;
    const char *name;
    uint8_t traits, source_count;
    uint8_t slots;           /* What it costs against a profile's instruction limit. */
    uint16_t versions[2][2]; /* For vertex and for pixel shaders: the first and the last version that has the opcode. */
} Sm1Op;

/* sm1_op and sm1_op_named return an instruction's row of the opcode table, or null if the profile has no such
 * instruction. `name` is without a comparison's suffix. */
const Sm1Op *sm1_op(Sm1Profile profile, uint32_t opcode);
const Sm1Op *sm1_op_named(Sm1Profile profile, const char *name, bool compares);
/* How many registers of a type the profile has; for 2_x, the most that any device has. */
uint32_t sm1_register_count(Sm1Profile profile, uint32_t type);

/* What an instruction costs against its profile's limit. */
uint32_t sm1_slots(Sm1Profile profile, const Sm1Instruction *instruction);

/* The only swizzles that ps_2_0 and ps_2_b have. */
extern const uint8_t sm1_basic_swizzles[8];
static inline bool sm1_is_basic_swizzle(uint8_t swizzle) {
    return memchr(sm1_basic_swizzles, swizzle, sizeof sm1_basic_swizzles);
}

/* The shape of m4x4, m3x2 and the like: the length of each dot product, and how many there are. Any other opcode has
 * zeros. */
typedef struct {
    uint8_t length, rows;
} Sm1MatrixShape;
Sm1MatrixShape sm1_matrix_shape(uint32_t opcode);

/* Decodes up to the end token, reading at most `limit` tokens. The caller frees the shader even after a failure. */
Status sm1_read(const uint32_t *tokens, size_t limit, Sm1Shader *shader, Text *error);

/* The first rule of Direct3D 9 that a shader breaks. */
typedef struct {
    const char *reason;                /* Null if the shader is valid. */
    const Sm1Instruction *instruction; /* Null if the fault is in the shader as a whole. */
} Sm1Fault;
typedef enum {
    SM1_STANDARD_RULES,   /* Those of Microsoft's assembler. */
    SM1_PS_2_B_RULES,     /* ps_2_x is held to the swizzles and the dependent reads of ps_2_0. */
    SM1_DEVICE_RULES,     /* Without the limits on ps_2_0's texture instructions, which the device's caps lift. */
    SM1_DIRECT3D_8_RULES, /* Any shader of model 1 that can be run, since Direct3D 8 had fewer rules. */
} Sm1Rules;
Sm1Fault sm1_find_fault(const Sm1Shader *shader, Sm1Rules rules);
/* Adds a fault's reason to `error`, after the instruction at fault. */
void sm1_describe_fault(const Sm1Shader *shader, Sm1Fault fault, Text *error);
/* Whether the shader keeps SM1_DEVICE_RULES. */
bool sm1_validate(const Sm1Shader *shader, Text *error);

/* Returns the contents, after the tag, of the first comment that starts with `tag`, or null if there is none. */
const void *sm1_find_comment(const uint32_t *tokens, size_t limit, uint32_t tag, size_t *size);

/* Adds the tokens to `bytes`. A comment, if given, follows the version token; its size is a multiple of 4. */
void sm1_write(const Sm1Shader *shader, const void *comment, size_t comment_size, Text *bytes);

/* Assembles preprocessed text, which may have #line directives. Errors have the form "name(line): error X2000: ...".
 * It checks only that each instruction can be encoded. The caller frees the shader even after a failure. */
Status sm1_assemble(const char *text, size_t length, const char *name, Sm1Shader *shader, Text *error);

/* Disassembles in fxc's form: the version, the instructions, and a closing count of instruction slots. */
void sm1_list(const Sm1Shader *shader, Text *text);
/* Adds a float as fxc spells it, whatever the program's locale is. */
void sm1_list_float(uint32_t bits, Text *text);
/* Adds a register's name. A source modifier's `suffix` goes before any relative index. */
void sm1_list_register(Sm1Profile profile, Sm1Register reg, const char *suffix, Text *text);
/* Disassembles one instruction, without indentation or a line end. */
void sm1_list_instruction(Sm1Profile profile, const Sm1Instruction *instruction, Text *text);
