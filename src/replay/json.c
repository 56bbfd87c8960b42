/* Writes JSON. */
#include "replay/json.h"
#include <math.h>
#include <stdlib.h>
#include <stdio.h>

static void begin_value(Json *json, const char *name) {
    if (json->needs_comma) text_add(&json->text, ",");
    if (name) text_print(&json->text, "\"%s\":", name);
    json->needs_comma = true;
}

void json_open(Json *json, const char *name, char bracket) {
    begin_value(json, name);
    text_add_bytes(&json->text, &bracket, 1);
    json->needs_comma = false;
}

void json_close(Json *json, char bracket) {
    text_add_bytes(&json->text, &bracket, 1);
    json->needs_comma = true;
}

void json_integer(Json *json, const char *name, int64_t value) {
    begin_value(json, name);
    text_print(&json->text, "%lld", (long long)value);
}

void json_boolean(Json *json, const char *name, bool value) {
    begin_value(json, name);
    text_add(&json->text, value ? "true" : "false");
}

void json_float(Json *json, const char *name, float value) {
    if (!isfinite(value)) {
        json_string(json, name, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }

    /* Nine digits tell any two floats apart, but most need fewer, and read better so. */
    char digits[32];
    for (int count = 6; count <= 9; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, (double)value);
        if (strtof(digits, NULL) == value) break;
    }
    begin_value(json, name);
    text_add(&json->text, digits);
}

void json_double(Json *json, const char *name, double value) {
    if (!isfinite(value)) {
        json_float(json, name, (float)value);
        return;
    }
    begin_value(json, name);
    text_print(&json->text, "%.17g", value);
}

void json_floats(Json *json, const char *name, const float *values, size_t count) {
    json_open(json, name, '[');
    for (size_t i = 0; i < count; i++) json_float(json, NULL, values[i]);
    json_close(json, ']');
}

/* Returns how many bytes the character at `at` has in UTF-8, or 0 if they are not valid. */
static size_t character_length(const uint8_t *at) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80) return 1;
    size_t length = (size_t)__builtin_clz(~((uint32_t)*at << 24));
    if (length < 2 || length > 4) return 0;

    uint32_t code = *at & 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if (at[i] >> 6 != 2) return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void json_string(Json *json, const char *name, const char *value) {
    begin_value(json, name);
    text_add(&json->text, "\"");
    for (const uint8_t *at = (const uint8_t *)value; *at;) {
        size_t length = character_length(at);
        if (!length)
            text_add(&json->text, "\\ufffd");
        else if (*at < ' ' || *at == '"' || *at == '\\')
            text_print(&json->text, "\\u%04x", *at);
        else
            text_add_bytes(&json->text, at, length);
        at += MAX(length, 1);
    }
    text_add(&json->text, "\"");
}

void json_take_text(Json *json, const char *name, Text *value) {
    json_string(json, name, text_string(value));
    json->text.failed |= value->failed;
    text_free(value);
}

void json_add_written(Json *json, const char *name, const char *value) {
    begin_value(json, name);
    text_add(&json->text, value);
}
