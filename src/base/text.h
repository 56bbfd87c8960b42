/* A growing run of characters or bytes, empty when zeroed. After a failed allocation it ignores what is added. */
#pragma once
#include "base/macros.h"
#include <stdarg.h>

typedef struct {
    char *characters; /* Null until something is added, and null-terminated from then on. */
    size_t length, capacity;
    bool failed;
} Text;

void text_add_bytes(Text *text, const void *bytes, size_t size);
void text_add(Text *text, const char *string);
void text_print(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_print_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_free(Text *text);

static inline const char *text_string(const Text *text) { return text->characters ? text->characters : ""; }
