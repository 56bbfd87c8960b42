/* Makes the renderer's shaders from what a capture stores of them, and replaces them with a user's edits. */
#pragma once
#include "replay/replay.h"

/* The ShaderMaker of replays. It checks the origin, which comes from a file. */
Status replay_make_shader(Renderer *renderer, uint32_t version, const ShaderOrigin *origin, RenderShader **shader);

/* Puts the edited shader in the place of the state's shader for that stage, and moves the stage's constants, textures
 * and samplers to the registers that it has them in. They stay valid until the edit's next use. */
void edit_bind(ShaderEdit *edit, RenderState *state, IrStage stage);
void edit_free(ShaderEdit *edit);
