/* A DXBC shader, read whole. */
#pragma once
#include "bytecode/dxbc/code.h"
#include "bytecode/dxbc/signature.h"

typedef struct {
    DxbcContainer container;
    DxbcCode code; /* Its arena holds the signatures too. */
    DxbcSignature signatures[DXBC_SIGNATURE_KINDS];
    ShaderLayout layout;
} DxbcShader;

/* Null, or what is wrong. The shader points into `bytes`. Free it in either case. */
const char *dxbc_read(const void *bytes, size_t size, DxbcShader *shader);
void dxbc_free(DxbcShader *shader);

/* Null if a device at feature level 11_0 would take it: registers, declarations, nesting, calls and limits. The
 * checksum is dxbc_checksum_matches's matter. */
const char *dxbc_validate(const DxbcShader *shader);
