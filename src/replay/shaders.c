/* Makes the renderer's shaders for a replay, and binds a user's edits in their place. */
#include "replay/shaders.h"
#include "replay/shader_code.h"

struct ShaderEdit {
    ShaderCode code;
    RenderShader *shader;
};

Status replay_make_shader(Renderer *renderer, uint32_t version, const ShaderOrigin *origin, RenderShader **shader) {
    ShaderCode code;
    *shader = NULL;
    Status status = shader_code_read(version, origin, &code);
    if (status_is_ok(status)) status = shader_code_compile(&code, renderer, shader);
    shader_code_free(&code);
    return status;
}

void edit_bind(ShaderEdit *edit, RenderState *state, IrStage stage) {
    *command_shader_slot(state, stage) = edit->shader;
    state->dirty = RENDER_DIRTY_ALL;
}

void edit_free(ShaderEdit *edit) {
    if (!edit) return;
    render_shader_release(edit->shader);
    shader_code_free(&edit->code);
    memory_free(edit);
}
