/* The SHDR or SHEX chunk as decoded instructions, and the ways between them and tokens. */
#pragma once
#include "bytecode/dxbc/container.h"
#include "bytecode/dxbc/opcodes.h"
#include "bytecode/shader.h"
#include "ir/doubles.h"

/* X(NAME, listed name, components, least indices, most indices), in the order of their values. */
/* clang-format off */
#define DXBC_REGISTERS(X) \
    X(TEMP, "r", 4, 1, 1) X(INPUT, "v", 4, 1, 2) X(OUTPUT, "o", 4, 1, 1) X(ARRAY, "x", 4, 2, 2) \
    X(LITERAL, "l", 4, 0, 0) X(DOUBLE_LITERAL, "d", 4, 0, 0) X(SAMPLER, "s", 0, 1, 1) X(RESOURCE, "t", 4, 1, 1) \
    X(BUFFER, "cb", 4, 2, 2) X(TABLE, "icb", 4, 1, 1) X(LABEL_NAME, "l", 0, 1, 1) X(PRIMITIVE_ID, "vPrim", 1, 0, 0) \
    X(DEPTH, "oDepth", 1, 0, 0) X(NULL, "null", 0, 0, 0) X(RASTERIZER, "rasterizer", 4, 0, 0) \
    X(OUTPUT_COVERAGE, "oMask", 1, 0, 0) X(STREAM, "m", 0, 1, 1) X(FUNCTION_BODY, "fb", 0, 1, 1) \
    X(FUNCTION_TABLE, "ft", 0, 1, 1) X(INTERFACE, "fp", 0, 2, 2) X(FUNCTION_INPUT, "fi", 4, 1, 1) \
    X(FUNCTION_OUTPUT, "fo", 4, 1, 1) X(POINT_ID, "vOutputControlPointID", 1, 0, 0) \
    X(FORK_INSTANCE, "vForkInstanceID", 4, 0, 0) X(JOIN_INSTANCE, "vJoinInstanceID", 4, 0, 0) \
    X(INPUT_POINT, "vicp", 4, 2, 2) X(OUTPUT_POINT, "vocp", 4, 2, 2) X(PATCH_CONSTANT, "vpc", 4, 1, 1) \
    X(DOMAIN_POINT, "vDomain", 4, 0, 0) X(THIS, "this", 4, 1, 1) X(VIEW, "u", 4, 1, 1) X(SHARED, "g", 4, 1, 1) \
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
    DXBC_MAX_BUFFER_SIZE = 4096, /* In registers; also of the table. */
    DXBC_MAX_RESOURCES = 128,
    DXBC_MAX_SAMPLERS = 16,
    DXBC_MAX_VIEWS = 64,
    DXBC_MAX_SHARED = 256,
    DXBC_MAX_SHARED_BYTES = 32768,
    DXBC_MAX_NESTING = 64,
    DXBC_MAX_LABELS = 4096,
    DXBC_NO_SWIZZLE = 0xe4,
};

typedef enum { DXBC_BY_MASK, DXBC_BY_SWIZZLE, DXBC_BY_ONE } DxbcSelection;
enum { DXBC_NEGATE = 1, DXBC_ABSOLUTE = 2 };

typedef struct DxbcOperand {
    uint8_t type;                     /* DxbcRegisterType */
    uint8_t components;               /* 0, 1 or 4. */
    uint8_t selection, mask, swizzle; /* Once read, the mask and the swizzle both hold, whatever the selection. */
    uint8_t modifiers, index_count;
    uint32_t index[3];
    const struct DxbcOperand *relative[3]; /* Each is null, or is added to its index. */
    uint32_t literal[4];
} DxbcOperand;

static inline uint32_t dxbc_component(const DxbcOperand *operand, uint32_t lane) {
    return operand->swizzle >> 2 * lane & 3;
}

/* In an instruction's `control`, which is bits 11 to 23 of its first token. */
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
    DXBC_TABLE_DATA = 3, /* customdata */
};

extern const uint8_t dxbc_double_opcodes[IR_DOUBLE_OP_COUNT];
static inline bool dxbc_is_on_doubles(uint32_t opcode) {
    return (opcode >= DXBC_DADD && opcode <= DXBC_FTOD) ||
           (opcode >= DXBC_DDIV && opcode <= DXBC_UTOD && opcode != DXBC_MSAD);
}

/* The control of dcl_input_ps. */
typedef struct {
    const char *name;
    uint8_t interpolation; /* IrInterpolation */
    bool centroid, per_sample;
} DxbcInterpolation;
extern const DxbcInterpolation dxbc_interpolations[8];

typedef struct {
    const char *name, *short_name;
    uint8_t value, view_dimension; /* In tokens, and as a D3D_SRV_DIMENSION. */
    uint8_t coordinates;           /* With the layer. */
    bool layered;
} DxbcDimension;
extern const DxbcDimension dxbc_dimensions[IR_DIMENSION_COUNT];
/* IR_DIMENSION_COUNT for a value that is none. */
IrDimension dxbc_dimension_of(uint32_t value);

typedef struct {
    uint16_t opcode, control;
    int8_t offsets[3];
    uint8_t operand_count;
    /* Shader model 5 repeats a resource's declaration where it is read. 0 if it doesn't. */
    uint16_t dimension, stride, return_types;
    const DxbcOperand *operands;
    uint32_t word_count;
    const uint32_t *words; /* Whatever follows the operands. */
} DxbcInstruction;

typedef struct {
    IrStage stage;
    uint8_t major, minor;
    ARRAY_OF(DxbcInstruction) instructions;
    Arena arena;
} DxbcCode;

/* It checks no more than that the tokens decode. Free the code in either case. */
Status dxbc_read_code(const DxbcContainer *container, DxbcCode *code);
void dxbc_free_code(DxbcCode *code);
void dxbc_write_code(const DxbcCode *code, Text *chunk);
uint32_t dxbc_version_token(const DxbcCode *code);
/* 0 for a value that is no D3D_PRIMITIVE. */
uint32_t dxbc_primitive_vertices(uint32_t primitive);
void dxbc_find_layout(const DxbcCode *code, ShaderLayout *layout);

/* The words of the STAT chunk that no DxbcClass names. */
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
void dxbc_count(const DxbcCode *code, uint32_t statistics[DXBC_STAT_WORDS]);
