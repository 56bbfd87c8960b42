/* The validator holds a DXBC shader to Direct3D's rules: those of its shader model and its stage, and that the code
 * keeps to what it declares. The lowering to the IR relies on these checks, and makes none of its own on registers or
 * nesting. Each check returns null, or a message that says what is wrong. */
#pragma once
#include "bytecode/dxbc/dxbc.h"

/* A set of register types, as a mask. */
#define BIT(type) ((uint64_t)1 << DXBC_##type)
#define OUTPUTS \
    (BIT(OUTPUT) | BIT(DEPTH) | BIT(DEPTH_AT_LEAST) | BIT(DEPTH_AT_MOST) | BIT(OUTPUT_COVERAGE) | \
     BIT(STENCIL_REFERENCE))

/* The registers whose declarations count for a shader, or for one phase of a hull shader. */
typedef struct {
    uint32_t temps, array_registers;
    uint16_t array_lengths[DXBC_MAX_TEMPS]; /* By number. It is 0 for an array that is not declared. */
    /* By type and number of an input or output: the components that are declared. A register without a number counts as
     * register 0. */
    uint8_t masks[DXBC_REGISTER_TYPES][DXBC_MAX_REGISTERS];
    uint32_t indexable[DXBC_REGISTER_TYPES];    /* By type: a bit for each register inside a dcl_indexrange. */
    uint8_t interpolations[DXBC_MAX_REGISTERS]; /* By input of a pixel shader. */
    uint8_t has_label[DXBC_MAX_LABELS / 8], is_called[DXBC_MAX_LABELS / 8];
    bool has_code; /* An instruction other than a declaration has been seen. */
} DxbcScope;

typedef struct {
    const DxbcShader *shader;
    uint32_t model; /* Such as 41 for shader model 4.1. */
    uint32_t flags; /* Of dcl_globalFlags. */
    DxbcScope scope;
    uint32_t phase; /* The opcode that began the current phase of a hull shader, or 0. */

    /* Of a geometry shader: the stream whose outputs are being declared, a bit for each stream, and by stream the
     * components of each output. */
    uint32_t stream, streams;
    uint8_t stream_masks[4][DXBC_MAX_REGISTERS];

    /* For each open if, loop or switch: its opcode, or DXBC_ELSE or DXBC_DEFAULT once that has been seen. */
    uint16_t brackets[DXBC_MAX_NESTING];
    uint32_t depth;
} DxbcValidator;

/* The type under which a register is declared. Outside its control point phase, a hull shader's v is vicp. */
static inline uint32_t dxbc_declared_type(const DxbcValidator *validator, uint32_t type) {
    return type == DXBC_INPUT && validator->shader->code.stage == IR_HULL ? DXBC_INPUT_POINT : type;
}

/* The number of an input or output register, which follows the vertex's if there is one. */
static inline uint32_t dxbc_register_number(const DxbcOperand *operand) {
    return operand->index_count ? operand->index[operand->index_count - 1] : 0;
}

/* How many vertices or control points an input of this type has. */
uint32_t dxbc_count_vertices(const DxbcShader *shader, uint32_t type);

const char *dxbc_check_operands(const DxbcValidator *validator, const DxbcInstruction *instruction);
/* Checks a declaration whose operands have passed, and notes what it declares. */
const char *dxbc_check_declaration(DxbcValidator *validator, const DxbcInstruction *instruction);
/* Checks what the declarations say together: the stage's layout, the limits and the signatures. */
const char *dxbc_check_layout(const DxbcValidator *validator);
