/* Types and spells a shader's values. */
#include "replay/number.h"
#include "bytecode/shader.h"
#include <math.h>

NumberType number_type_of_variable(uint32_t type) {
    switch (type) {
    case D3D_SVT_FLOAT: return NUMBER_FLOAT;
    case D3D_SVT_DOUBLE: return NUMBER_DOUBLE;
    case D3D_SVT_INT: return NUMBER_INT;
    case D3D_SVT_UINT: return NUMBER_UINT;
    case D3D_SVT_BOOL: return NUMBER_BOOL;
    default: return NUMBER_UNTYPED;
    }
}

NumberType number_type_of_component(uint32_t type) {
    switch (type) {
    case D3D_REGISTER_COMPONENT_FLOAT32: return NUMBER_FLOAT;
    case D3D_REGISTER_COMPONENT_SINT32: return NUMBER_INT;
    case D3D_REGISTER_COMPONENT_UINT32: return NUMBER_UINT;
    default: return NUMBER_UNTYPED;
    }
}

static double double_of(Number number) {
    double value = (double)float_of_bits(number.words[0]);
    if (number.type == NUMBER_DOUBLE) memcpy(&value, number.words, sizeof value);
    return value;
}

const char *number_special_name(Number number) {
    if ((number.type != NUMBER_FLOAT && number.type != NUMBER_DOUBLE) || isfinite(double_of(number))) return NULL;
    return isnan(double_of(number)) ? "NaN" : "infinity";
}

void json_number(Json *json, Number number) {
    uint32_t bits = number.words[0];
    float value = float_of_bits(bits);
    if (number.type == NUMBER_UNTYPED) number.type = isnormal(value) || isinf(value) ? NUMBER_FLOAT : NUMBER_INT;

    switch (number.type) {
    case NUMBER_FLOAT: json_float(json, NULL, value); break;
    case NUMBER_DOUBLE: json_double(json, NULL, double_of(number)); break;
    case NUMBER_BOOL: json_boolean(json, NULL, bits); break;
    default: json_integer(json, NULL, number.type == NUMBER_INT ? (int64_t)(int32_t)bits : (int64_t)bits);
    }
}

void number_print(Number number, Text *text) {
    Json json = {0};
    json_number(&json, number);
    size_t quotes = *text_string(&json.text) == '"';
    text_add_bytes(text, text_string(&json.text) + quotes, json.text.length - 2 * quotes);
    text->failed |= json.text.failed;
    text_free(&json.text);
}
