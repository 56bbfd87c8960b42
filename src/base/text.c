/* Appends bytes and formatted text to a Text. */
#include "base/text.h"
#include "base/memory.h"
#include <stdio.h>

static bool make_room(Text *text, size_t size) {
    size_t total = text->length + size + 1;
    if (!text->failed && total > text->capacity)
        text->failed = !memory_grow_array((void *)&text->characters, &text->capacity, MAX(total, 128), 1);
    return !text->failed;
}

void text_add_bytes(Text *text, const void *bytes, size_t size) {
    if (!make_room(text, size)) return;
    if (size) memcpy(text->characters + text->length, bytes, size);
    text->length += size;
    text->characters[text->length] = '\0';
}

void text_add(Text *text, const char *string) { text_add_bytes(text, string, strlen(string)); }

void text_print_list(Text *text, const char *format, va_list arguments) {
    char line[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(line, sizeof line, format, arguments);
    if (length < 0) {
        text->failed = true;
    } else if ((size_t)length < sizeof line) {
        text_add_bytes(text, line, (size_t)length);
    } else if (make_room(text, (size_t)length)) {
        text->length += (size_t)vsnprintf(text->characters + text->length, (size_t)length + 1, format, again);
    }
    va_end(again);
}

void text_print(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print_list(text, format, arguments);
    va_end(arguments);
}

void text_free(Text *text) {
    memory_free(text->characters);
    *text = (Text){0};
}
