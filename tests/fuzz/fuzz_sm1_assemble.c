/* The assembler. What it accepts must come back from its tokens, and if it is valid it must lower to sound IR. */
#include "bytecode/sm1/lower.h"
#include <stdlib.h>

static void check_lowering(const Sm1Shader *shader) {
    IrBuilder builder;
    IrProgram program;
    Sm1Outputs outputs;
    ir_begin(&builder, shader->profile.pixel ? IR_PIXEL : IR_VERTEX);
    sm1_lower(&builder, shader, &(Sm1Environment){0}, &outputs);
    sm1_emit_outputs(&builder, &outputs);
    const char *failure = ir_finish(&builder, &program).message;
    if (failure ? !strstr(failure, "too ") : ir_validate(&program).message != NULL) abort();
    if (!failure) ir_free(&program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Sm1Shader shader, read = {0}, relisted = {0};
    Text error = {0}, bytes = {0}, listing = {0};
    if (status_is_ok(sm1_assemble((const char *)data, size, "fuzz", &shader, &error))) {
        sm1_write(&shader, NULL, 0, &bytes);
        if (status_failed(sm1_read((const uint32_t *)bytes.characters, bytes.length / 4, &read, &error))) abort();
        sm1_list(&read, &listing);
        if (status_failed(sm1_assemble(listing.characters, listing.length, "listing", &relisted, &error))) abort();
        if (relisted.code.count != shader.code.count) abort();
        if (sm1_validate(&read, &error)) check_lowering(&read);
    } else if (!error.length) {
        abort();
    }
    sm1_free(&shader);
    sm1_free(&read);
    sm1_free(&relisted);
    text_free(&error);
    text_free(&bytes);
    text_free(&listing);
    return 0;
}
