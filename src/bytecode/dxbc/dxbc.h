/* A whole DXBC shader: its container, its decoded code, its signatures and what it declares. A device calls dxbc_read,
 * then dxbc_validate, and then dxbc_lower (lower/lower.h) to get the IR. */
#pragma once
#include "bytecode/dxbc/code.h"
#include "bytecode/dxbc/signature.h"

/* What a shader declares of a constant buffer, sampler, SRV, UAV or groupshared variable. */
typedef struct {
    bool is_declared;
    bool compares, has_counter, is_coherent;
    uint8_t dimension; /* IrDimension */
    uint32_t stride;
    uint32_t size;  /* The size in bytes of a constant buffer or a groupshared variable. */
    uint32_t start; /* A groupshared variable's byte offset, when all of them are laid end to end. */
} DxbcResource;

typedef struct {
    DxbcContainer container;
    DxbcCode code; /* Its arena holds the signatures too. */
    DxbcSignature signatures[DXBC_SIGNATURE_KINDS];
    ShaderLayout layout;
    DxbcResource buffers[DXBC_MAX_BUFFERS], samplers[DXBC_MAX_SAMPLERS], srvs[DXBC_MAX_SRVS];
    DxbcResource uavs[DXBC_MAX_UAVS], shared[DXBC_MAX_SHARED];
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

/* Checks the registers, declarations, nesting, calls and limits, as a device of feature level 11_0 would. It returns
 * null, or a message that says what is wrong. The checksum is checked separately, by dxbc_checksum_matches. */
const char *dxbc_validate(const DxbcShader *shader);
