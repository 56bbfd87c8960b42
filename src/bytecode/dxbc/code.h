/* The code of a DXBC shader, which is its SHDR or SHEX chunk, as a list of decoded instructions. tokens.c converts
 * between that list and the chunk's tokens. */
#pragma once
#include "bytecode/dxbc/container.h"
#include "bytecode/dxbc/opcodes.h"
#include "bytecode/shader.h"
#include "ir/doubles.h"

/* The register types, in the order of their values, as X(NAME, listed name, components, least indices, most indices).
 * An index is a number in the register's name: r3 has one, and cb0[5] has two. ICB is the immediate constant buffer,
 * which holds the shader's literal arrays. */
/* clang-format off */
#define DXBC_REGISTERS(X) \
    X(TEMP, "r", 4, 1, 1) X(INPUT, "v", 4, 1, 2) X(OUTPUT, "o", 4, 1, 1) X(INDEXABLE_TEMP, "x", 4, 2, 2) \
    X(LITERAL, "l", 4, 0, 0) X(DOUBLE_LITERAL, "d", 4, 0, 0) X(SAMPLER, "s", 0, 1, 1) X(SRV, "t", 4, 1, 1) \
    X(CBUFFER, "cb", 4, 2, 2) X(ICB, "icb", 4, 1, 1) X(LABEL_NAME, "l", 0, 1, 1) X(PRIMITIVE_ID, "vPrim", 1, 0, 0) \
    X(DEPTH, "oDepth", 1, 0, 0) X(NULL, "null", 0, 0, 0) X(RASTERIZER, "rasterizer", 4, 0, 0) \
    X(OUTPUT_COVERAGE, "oMask", 1, 0, 0) X(STREAM, "m", 0, 1, 1) X(FUNCTION_BODY, "fb", 0, 1, 1) \
    X(FUNCTION_TABLE, "ft", 0, 1, 1) X(INTERFACE, "fp", 0, 2, 2) X(FUNCTION_INPUT, "fi", 4, 1, 1) \
    X(FUNCTION_OUTPUT, "fo", 4, 1, 1) X(POINT_ID, "vOutputControlPointID", 1, 0, 0) \
    X(FORK_INSTANCE, "vForkInstanceID", 4, 0, 0) X(JOIN_INSTANCE, "vJoinInstanceID", 4, 0, 0) \
    X(INPUT_POINT, "vicp", 4, 2, 2) X(OUTPUT_POINT, "vocp", 4, 2, 2) X(PATCH_CONSTANT, "vpc", 4, 1, 1) \
    X(DOMAIN_POINT, "vDomain", 4, 0, 0) X(THIS, "this", 4, 1, 1) X(UAV, "u", 4, 1, 1) X(GROUP_SHARED, "g", 4, 1, 1) \
    X(THREAD_ID, "vThreadID", 4, 0, 0) X(GROUP_ID, "vThreadGroupID", 4, 0, 0) \
    X(THREAD_IN_GROUP, "vThreadIDInGroup", 4, 0, 0) X(INPUT_COVERAGE, "vCoverage", 4, 0, 0) \
    X(THREAD_INDEX, "vThreadIDInGroupFlattened", 4, 0, 0) X(GS_INSTANCE, "vGSInstanceID", 4, 0, 0) \
    X(DEPTH_AT_LEAST, "oDepthGE", 1, 0, 0) X(DEPTH_AT_MOST, "oDepthLE", 1, 0, 0) \
    X(CYCLE_COUNTER, "vCycleCounter", 4, 0, 0) X(STENCIL_REFERENCE, "oStencilRef", 1, 0, 0)

typedef enum {
#define X(id, name, components, least, most) DXBC_##id,
    DXBC_REGISTERS(X)
#undef X
    DXBC_REGISTER_TYPES
} DxbcRegisterType;
/* clang-format on */

typedef struct {
    const char *name;
    uint8_t components, least_indices, most_indices;
} DxbcRegisterInfo;
extern const DxbcRegisterInfo dxbc_registers[DXBC_REGISTER_TYPES];

enum {
    DXBC_MAX_OPERANDS = 6,
    DXBC_MAX_TEMPS = 4096,
    DXBC_MAX_REGISTERS = 32, /* Of inputs, of outputs and of patch constants. */
    DXBC_MAX_TARGETS = 8,
    DXBC_MAX_BUFFERS = 14,
    DXBC_MAX_BUFFER_SIZE = 4096, /* In registers. The limit also holds for the immediate constant buffer. */
    DXBC_MAX_SRVS = 128,
    DXBC_MAX_SAMPLERS = 16,
    DXBC_MAX_UAVS = 64,
    DXBC_MAX_SHARED = 256,
    DXBC_MAX_SHARED_BYTES = 32768,
    DXBC_MAX_NESTING = 64,
    DXBC_MAX_LABELS = 4096,
    DXBC_MAX_INTERFACE_SLOTS = 253,
    DXBC_MAX_RANGES = 4096, /* In shader model 5.1: the ranges of each kind of resource. */
    DXBC_NO_SWIZZLE = 0xe4,
};

/* How an operand selects components: by a write mask, by a swizzle, or by naming one component. */
typedef enum { DXBC_BY_MASK, DXBC_BY_SWIZZLE, DXBC_BY_ONE } DxbcSelection;
enum { DXBC_NEGATE = 1, DXBC_ABSOLUTE = 2 };

typedef struct DxbcOperand {
    uint8_t type;       /* DxbcRegisterType */
    uint8_t components; /* 0, 1 or 4. */
    /* The decoder fills in both the mask and the swizzle, whichever the DxbcSelection is. */
    uint8_t selection, mask, swizzle;
    uint8_t modifiers, index_count;
    bool is_nonuniform; /* A resource's relative index may differ between threads. */
    uint32_t index[3];
    const struct DxbcOperand *relative[3]; /* For each index: null, or a register whose value is added to it. */
    uint32_t literal[4];
} DxbcOperand;

/* The component of the register that an operand's swizzle selects for one lane of the instruction. */
static inline uint32_t dxbc_component(const DxbcOperand *operand, uint32_t lane) {
    return operand->swizzle >> 2 * lane & 3;
}

/* The flags and fields of an instruction's `control`, which is bits 11 to 23 of its first token. An opcode's name
 * beside a constant applies to that constant and to those below it, up to the next name. */
enum {
    DXBC_SATURATE = 1 << 2,
    DXBC_IF_NOT_ZERO = 1 << 7,
    DXBC_PRECISE_SHIFT = 8,
    DXBC_SIZE_RECIPROCAL = 1, /* resinfo */
    DXBC_SIZE_INTEGER = 2,
    DXBC_COUNT_INTEGER = 1, /* sampleinfo */
    DXBC_SAMPLES_SHIFT = 5, /* dcl_resource, above the dimension. */
    DXBC_COHERENT = 1 << 5, /* dcl_uav */
    DXBC_ORDERED = 1 << 6,
    DXBC_HAS_COUNTER = 1 << 12,
    DXBC_REFACTORING_ALLOWED = 1, /* dcl_globalFlags */
    DXBC_DOUBLES = 2,
    DXBC_EARLY_DEPTH_STENCIL = 4,
    DXBC_RAW_BUFFERS = 8,
    DXBC_SKIP_OPTIMIZATION = 16,
    DXBC_DOUBLE_EXTENSIONS = 64,
    DXBC_ICB_DATA = 3, /* customdata */
    DXBC_MESSAGE_DATA = 4,
    DXBC_DYNAMIC_INDEX = 1, /* dcl_constantbuffer, dcl_interface */
};

extern const uint8_t dxbc_double_opcodes[IR_DOUBLE_OP_COUNT];
static inline bool dxbc_is_on_doubles(uint32_t opcode) {
    return (opcode >= DXBC_DADD && opcode <= DXBC_FTOD) ||
           (opcode >= DXBC_DDIV && opcode <= DXBC_UTOD && opcode != DXBC_MSAD);
}

/* An interpolation mode. The `control` of dcl_input_ps is an index into dxbc_interpolations. */
typedef struct {
    const char *name;
    uint8_t interpolation; /* IrInterpolation */
    bool centroid, per_sample;
} DxbcInterpolation;
extern const DxbcInterpolation dxbc_interpolations[8];

typedef struct {
    const char *name, *short_name;
    uint8_t value, view_dimension; /* Its number in tokens, and its D3D_SRV_DIMENSION. */
    uint8_t coordinates;           /* How many coordinates address it, counting an array's layer. */
    bool layered;
} DxbcDimension;
extern const DxbcDimension dxbc_dimensions[IR_DIMENSION_COUNT];
/* The dimension that has this number in tokens, or IR_DIMENSION_COUNT if none has. */
IrDimension dxbc_dimension_of(uint32_t value);

typedef struct {
    uint16_t opcode, control;
    int8_t offsets[3]; /* A sample's or a load's constant texel offsets. */
    uint8_t operand_count;
    /* In shader model 5, an instruction that reads a resource repeats that resource's declaration. Otherwise these are
     * 0. */
    uint16_t dimension, stride, return_types;
    const DxbcOperand *operands;
    uint32_t word_count;
    const uint32_t *words; /* Whatever follows the operands. */
    uint32_t offset;       /* Set by the decoder: the distance in bytes from the start of the code. */
    uint32_t location;     /* Set by the code generator: the source location. */
} DxbcInstruction;

/* The positions of the operands whose role is the same in every instruction that has them. */
enum {
    DXBC_RESULT = 0,
    DXBC_TESTED = 0, /* What if, breakc, switch and their kind test. */
    DXBC_FIRST_SOURCE = 1,
    DXBC_INTERPOLATED = 1, /* The input that an eval instruction interpolates. */
    DXBC_INTERPOLATED_AT,  /* Its sample index or offset. */
};

/* The positions of the words that follow the operands of dcl_indexableTemp and of dcl_tgsm_structured. */
enum { DXBC_INDEXABLE_NUMBER, DXBC_INDEXABLE_LENGTH, DXBC_INDEXABLE_COMPONENTS };
enum { DXBC_STRUCTURED_STRIDE, DXBC_STRUCTURED_LENGTH };

/* The positions of the words of dcl_function_table, and of dcl_interface. Each ends in a list of numbers. The word of
 * counts has the count of tables in its low half, and the count of slots in its high half. */
enum { DXBC_TABLE_NUMBER, DXBC_TABLE_LENGTH, DXBC_TABLE_BODIES };
enum { DXBC_INTERFACE_SLOT, DXBC_INTERFACE_CALL_SITES, DXBC_INTERFACE_COUNTS, DXBC_INTERFACE_TABLES };
/* The components of a `this` register, which say where a class instance's members are. */
enum { DXBC_THIS_BUFFER, DXBC_THIS_OFFSET, DXBC_THIS_TEXTURE, DXBC_THIS_SAMPLER };

/* In shader model 5.1, resources are declared in ranges of registers. An operand has the range's number as one more
 * index, before the others. A declaration has these indices, and its last word is the register space. */
enum { DXBC_RANGE_NUMBER, DXBC_RANGE_FIRST, DXBC_RANGE_LAST, DXBC_RANGE_INDICES };
static inline bool dxbc_is_bound(uint32_t type) {
    return type == DXBC_CBUFFER || type == DXBC_SAMPLER || type == DXBC_SRV || type == DXBC_UAV;
}

/* Returns an instruction's first operand that has this letter in the opcode's row of opcodes.h. */
static inline const DxbcOperand *dxbc_operand(const DxbcInstruction *instruction, char letter) {
    const char *letters = dxbc_ops[instruction->opcode].operands, *found = strchr(letters, letter);
    assert(found);
    return &instruction->operands[found - letters];
}

static inline const DxbcOperand *dxbc_declared_register(const DxbcInstruction *declaration) {
    return dxbc_operand(declaration, 'D');
}

/* The word that a declaration states: a count, a size, a return type or a system value. */
static inline uint32_t dxbc_declared_value(const DxbcInstruction *declaration) {
    assert(declaration->word_count);
    return *declaration->words;
}

static inline const DxbcOperand *dxbc_case_value(const DxbcInstruction *instruction) {
    assert(instruction->opcode == DXBC_CASE);
    return dxbc_operand(instruction, 'i');
}

/* The number of the label that an instruction defines or calls. */
static inline uint32_t dxbc_label(const DxbcInstruction *instruction) {
    return dxbc_operand(instruction, 'l')->index[0];
}

/* Returns the stream that a dcl_stream, an emit or a cut names. In shader model 4 an emit or a cut names none, and
 * means stream 0. */
static inline uint32_t dxbc_stream(const DxbcInstruction *instruction) {
    return instruction->operand_count ? instruction->operands->index[0] : 0;
}

typedef struct {
    IrStage stage;
    uint8_t major, minor;
    ARRAY_OF(DxbcInstruction) instructions;
    Arena arena;
} DxbcCode;

static inline bool dxbc_has_ranges(const DxbcCode *code) { return code->major == 5 && code->minor; }

/* Decodes the code. It checks only that the tokens can be decoded, and leaves the rest to dxbc_validate. The caller
 * frees the code even after a failure. */
Status dxbc_read_code(const DxbcContainer *container, DxbcCode *code);
void dxbc_free_code(DxbcCode *code);
void dxbc_write_code(const DxbcCode *code, Text *chunk);

/* A printf or an errorf, which is held in the words of a customdata instruction. */
enum { DXBC_MAX_MESSAGE_VALUES = 32 };
typedef struct {
    bool is_error;
    const char *format;
    uint32_t value_count;
    DxbcOperand values[DXBC_MAX_MESSAGE_VALUES];
} DxbcMessage;
/* Returns false if the words are not a message. */
bool dxbc_read_message(const DxbcInstruction *instruction, Arena *arena, DxbcMessage *message);
void dxbc_write_message(const DxbcMessage *message, Text *words);

uint32_t dxbc_version_token(const DxbcCode *code);
/* How many vertices a D3D_PRIMITIVE has, or 0 if the value is not a primitive. */
uint32_t dxbc_primitive_vertices(uint32_t primitive);
void dxbc_find_layout(const DxbcCode *code, ShaderLayout *layout);

/* The indices of the STAT chunk's words, other than those that count a DxbcClass. */
enum {
    DXBC_STAT_INSTRUCTIONS,
    DXBC_STAT_TEMPS,
    DXBC_STAT_DEFINITIONS,
    DXBC_STAT_MACROS = 9,
    DXBC_STAT_ARRAY_REGISTERS,
    DXBC_STAT_ARRAY_INSTRUCTIONS,
    DXBC_STAT_BITWISE = 22,
    DXBC_STAT_INPUT_PRIMITIVE,
    DXBC_STAT_OUTPUT_TOPOLOGY,
    DXBC_STAT_MAX_VERTICES,
    DXBC_STAT_PER_SAMPLE = 28,
    DXBC_STAT_WORDS_IN_4,
    DXBC_STAT_INSTANCES = DXBC_STAT_WORDS_IN_4,
    DXBC_STAT_CONTROL_POINTS,
    DXBC_STAT_OUTPUT_PRIMITIVE,
    DXBC_STAT_PARTITIONING,
    DXBC_STAT_DOMAIN,
    DXBC_STAT_WORDS = DXBC_CLASS_STORE + 1,
};
void dxbc_count_statistics(const DxbcCode *code, uint32_t statistics[DXBC_STAT_WORDS]);
