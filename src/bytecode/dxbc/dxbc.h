/* A whole DXBC shader: its container, its decoded code, its signatures and what it declares. A device calls dxbc_read,
 * then dxbc_validate, and then dxbc_lower (lower/lower.h) to get the IR. */
#pragma once
#include "bytecode/dxbc/code.h"
#include "bytecode/dxbc/signature.h"

/* What a shader declares of a constant buffer, sampler, SRV, UAV or groupshared variable. */
typedef struct {
    bool is_declared;
    bool compares, has_counter, is_coherent;
    uint8_t dimension;                  /* IrDimension */
    const DxbcInstruction *declaration; /* The first, if there are several. */
    uint32_t stride;
    uint32_t size;  /* The size in bytes of a constant buffer or a groupshared variable. */
    uint32_t start; /* A groupshared variable's byte offset, when all of them are laid end to end. */
} DxbcResource;

/* The declarations of class linkage. An entry is null if nothing declares that number. */
typedef struct {
    uint32_t slot_count, table_count, body_count;
    const DxbcInstruction **slots;  /* By interface slot: the dcl_interface that covers it. */
    const DxbcInstruction **tables; /* By number: the dcl_function_table. */
    const DxbcInstruction **bodies; /* By number: the label that starts the function body. */
} DxbcInterfaces;

typedef struct {
    const void *bytes; /* What it was read from. */
    DxbcContainer container;
    DxbcCode code; /* Its arena holds the signatures too. */
    DxbcSignature signatures[DXBC_SIGNATURE_KINDS];
    ShaderLayout layout;
    /* By slot, with as many entries as there can be slots. In shader model 5.1, by the number of the range. */
    DxbcResource *buffers, *samplers, *srvs, *uavs, *shared;
    DxbcInterfaces interfaces;
    const uint32_t *table; /* The immediate constant buffer. */
    uint32_t table_words;
    uint64_t shared_bytes;
} DxbcShader;

/* Reads a DXBC shader, which then points into `bytes`. The caller frees the shader even after a failure. */
Status dxbc_read(const void *bytes, size_t size, DxbcShader *shader);
void dxbc_free(DxbcShader *shader);
/* Returns the declaration of the slot that an operand names, or null if the operand is not a resource or its slot is
 * out of range. */
const DxbcResource *dxbc_find_resource(const DxbcShader *shader, const DxbcOperand *operand);

/* The dimension of the resource that an instruction's operand names. A class's texture has no declaration, so there the
 * instruction itself must say. */
IrDimension dxbc_accessed_dimension(const DxbcShader *shader, const DxbcInstruction *instruction,
                                    const DxbcOperand *operand);

/* Checks a shader against Direct3D's rules for its shader model. It returns null, or a message that says what is wrong.
 * The checksum is checked separately, by dxbc_checksum_matches. */
const char *dxbc_validate(const DxbcShader *shader);
/* The same, and sets `position` to the index of the instruction at fault, or to their count if no one instruction is.
 */
const char *dxbc_find_fault(const DxbcShader *shader, size_t *position);
