/* Writes JSON. Each function takes the member's name, which is null inside an array and for the outermost value. */
#pragma once
#include "base/text.h"

typedef struct {
    Text text;
    bool needs_comma;
} Json;

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
void json_open(Json *json, const char *name, char bracket);
void json_close(Json *json, char bracket);

void json_integer(Json *json, const char *name, int64_t value);
void json_boolean(Json *json, const char *name, bool value);
/* A value that is not finite becomes the string "NaN", "Infinity" or "-Infinity". */
void json_float(Json *json, const char *name, float value);
void json_double(Json *json, const char *name, double value);
void json_floats(Json *json, const char *name, const float *values, size_t count);
/* Each byte that is not valid UTF-8 becomes U+FFFD. */
void json_string(Json *json, const char *name, const char *value);
/* Writes `value` as a string, and frees it. */
void json_take_text(Json *json, const char *name, Text *value);
/* Adds a value that is JSON already. */
void json_add_written(Json *json, const char *name, const char *value);
