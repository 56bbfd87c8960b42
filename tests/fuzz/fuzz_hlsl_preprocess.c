/* The preprocessor, and the assembler behind it. Every include gives the second half of the input. */
#include "hlsl/hlsl.h"
#include <stdlib.h>

static int open_files;

static bool open_half(void *context, bool system, const char *name, const void *parent, const void **data,
                      size_t *size) {
    const HlslSource *source = context;
    (void)name, (void)parent;
    *data = (const char *)source->text + source->size / 2;
    *size = source->size - source->size / 2;
    open_files += !system;
    return !system;
}

static void close_half(void *context, const void *data) {
    (void)context, (void)data;
    open_files--;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HlslSource source = {.text = data, .size = size, .includer = {open_half, close_half, &source}};
    Text output = {0}, messages = {0};
    StatusCode status =
        size % 8 ? hlsl_preprocess(&source, &output, &messages) : hlsl_assemble(&source, 0, &output, &messages);
    if (open_files || !(status == STATUS_OK ? output.length : messages.length)) abort();
    text_free(&output);
    text_free(&messages);
    return 0;
}
