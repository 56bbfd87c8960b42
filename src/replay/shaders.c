/* Makes the renderer's shaders for a replay. */
#include "replay/shaders.h"
#include "replay/shader_code.h"

Status replay_make_shader(Renderer *renderer, uint32_t version, const ShaderOrigin *origin, RenderShader **shader) {
    ShaderCode code;
    *shader = NULL;
    Status status = shader_code_read(version, origin, &code);
    if (status_is_ok(status)) status = shader_code_compile(&code, NULL, renderer, shader);
    shader_code_free(&code);
    return status;
}
