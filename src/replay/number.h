/* A shader's values have no types. A Number is a value together with the type that it is shown as. */
#pragma once
#include "replay/json.h"

typedef enum {
    NUMBER_UNTYPED, /* It is shown as a float if it looks like one, and otherwise as an integer. */
    NUMBER_FLOAT,
    NUMBER_DOUBLE,
    NUMBER_INT,
    NUMBER_UINT,
    NUMBER_BOOL
} NumberType;

typedef struct {
    NumberType type;
    uint32_t words[2]; /* Only a double has a second. */
} Number;

/* These take a D3D_SHADER_VARIABLE_TYPE, and a D3D_REGISTER_COMPONENT_TYPE. */
NumberType number_type_of_variable(uint32_t type);
NumberType number_type_of_component(uint32_t type);

/* Returns "NaN" or "infinity" for a float or a double that is one, and otherwise null. */
const char *number_special_name(Number number);
void json_number(Json *json, Number number);
void number_print(Number number, Text *text);
