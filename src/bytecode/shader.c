/* Looks things up in a shader's description. */
#include "bytecode/shader.h"

ShaderVariable *shader_variable_at(const ShaderResource *buffer, uint32_t word) {
    for (uint32_t low = 0, high = buffer->variable_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        ShaderVariable *variable = &buffer->variables[middle];
        if (word < variable->offset / 4)
            high = middle;
        else if (word >= (variable->offset + variable->size) / 4)
            low = middle + 1;
        else
            return variable;
    }
    return NULL;
}
