/* The way into the code generator: it picks the target for a profile. */
#include "bytecode/codegen/generate.h"

bool shader_generate(Shader *shader, Text *bytecode, ShaderError *error) {
    return codegen_run(shader, shader->profile->major >= 4 ? generate_dxbc : generate_sm1, bytecode, error);
}
