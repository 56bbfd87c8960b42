/* A DXBC shader, read whole. */
#pragma once
#include "bytecode/dxbc/code.h"
#include "bytecode/dxbc/signature.h"

/* What a shader declares of a buffer, sampler, resource, view or shared variable. */
typedef struct {
    bool is_declared;
    bool compares, has_counter;
    uint8_t dimension; /* IrDimension */
    uint32_t stride;
    uint32_t size;  /* In bytes, of a constant buffer or a shared variable. */
    uint32_t start; /* A shared variable's first byte, when all lie in a row. */
} DxbcResource;

typedef struct {
    DxbcContainer container;
    DxbcCode code; /* Its arena holds the signatures too. */
    DxbcSignature signatures[DXBC_SIGNATURE_KINDS];
    ShaderLayout layout;
    DxbcResource buffers[DXBC_MAX_BUFFERS], samplers[DXBC_MAX_SAMPLERS], resources[DXBC_MAX_RESOURCES];
    DxbcResource views[DXBC_MAX_VIEWS], shared[DXBC_MAX_SHARED];
    const uint32_t *table; /* The immediate constant buffer. */
    uint32_t table_words;
    uint64_t shared_bytes;
} DxbcShader;

/* The shader points into `bytes`. Free it in either case. */
Status dxbc_read(const void *bytes, size_t size, DxbcShader *shader);
void dxbc_free(DxbcShader *shader);
/* Null if the operand names none of these, or one past the last. */
const DxbcResource *dxbc_find_resource(const DxbcShader *shader, const DxbcOperand *operand);

/* Null if a device at feature level 11_0 would take it: registers, declarations, nesting, calls and limits. The
 * checksum is dxbc_checksum_matches's matter. */
const char *dxbc_validate(const DxbcShader *shader);
