/* Reads the chunks that say what a shader does. */
#include "bytecode/dxbc/dxbc.h"

const char *dxbc_read(const void *bytes, size_t size, DxbcShader *shader) {
    *shader = (DxbcShader){0};
    const char *error = dxbc_read_container(bytes, size, &shader->container);
    if (!error) error = dxbc_read_code(&shader->container, &shader->code);
    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS && !error; kind++)
        error = dxbc_read_signature(&shader->container, kind, &shader->code.arena, &shader->signatures[kind]);
    if (!error) dxbc_find_layout(&shader->code, &shader->layout);
    return error;
}

void dxbc_free(DxbcShader *shader) { dxbc_free_code(&shader->code); }
