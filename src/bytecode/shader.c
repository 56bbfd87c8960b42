/* Helpers for the description of a shader: finding a variable in a buffer, and spelling a type for a listing. */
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

void shader_list_declarator(const char *name, const ShaderType *type, Text *text) {
    static const char *const names[] = {[D3D_SVT_VOID] = "void",
                                        [D3D_SVT_BOOL] = "bool",
                                        [D3D_SVT_INT] = "int",
                                        [D3D_SVT_FLOAT] = "float",
                                        [D3D_SVT_UINT] = "uint",
                                        [D3D_SVT_DOUBLE] = "double",
                                        [D3D_SVT_TEXTURE] = "texture",
                                        [D3D_SVT_TEXTURE1D] = "Texture1D",
                                        [D3D_SVT_TEXTURE2D] = "Texture2D",
                                        [D3D_SVT_TEXTURE3D] = "Texture3D",
                                        [D3D_SVT_TEXTURECUBE] = "TextureCube",
                                        [D3D_SVT_SAMPLER] = "sampler",
                                        [D3D_SVT_SAMPLER1D] = "sampler1D",
                                        [D3D_SVT_SAMPLER2D] = "sampler2D",
                                        [D3D_SVT_SAMPLER3D] = "sampler3D",
                                        [D3D_SVT_SAMPLERCUBE] = "samplerCUBE"};
    const char *base = NAME_IN_LIST(names, (uint32_t)type->base);

    switch (type->type_class) {
    case D3D_SVC_SCALAR: text_add(text, base); break;
    case D3D_SVC_VECTOR: text_print(text, "%s%u", base, type->columns); break;
    case D3D_SVC_MATRIX_ROWS: text_print(text, "row_major %s%ux%u", base, type->rows, type->columns); break;
    case D3D_SVC_MATRIX_COLUMNS: text_print(text, "%s%ux%u", base, type->rows, type->columns); break;
    case D3D_SVC_STRUCT: text_add(text, "}"); break;
    case D3D_SVC_INTERFACE_POINTER: text_print(text, "interface %s", type->name ? type->name : ""); break;
    default: text_add(text, type->name ? type->name : base);
    }
    text_print(text, type->elements ? " %s[%u];" : " %s;", name, type->elements);
}
