/* The way into the code generator, which picks the target for a profile. Each target has a folder of its own, and both
 * use the passes in common/. */
#include "bytecode/codegen/dxbc/generate.h"
#include "bytecode/codegen/sm1/generate.h"

bool shader_generate(Shader *shader, Text *bytecode, ShaderError *error) {
    return codegen_run(shader, shader->profile->major >= 4 ? generate_dxbc : generate_sm1, bytecode, error);
}
