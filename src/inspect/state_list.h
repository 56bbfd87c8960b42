/* Lists all of a draw's fixed state, in the form of an ApiState's lines, under the names of a version of Direct3D. A
 * state that has no effect, such as the depth function of a disabled test, is left out. */
#pragma once
#include "capture/capture.h"

void state_list_draw(uint32_t version, const RenderState *state, const Command *draw, const ApiState *api_state,
                     Text *lines);
/* `compares` says whether the shader uses the sampler for comparisons. */
void state_list_sampler(uint32_t version, const RenderSampler *sampler, const RenderView *texture, bool compares,
                        Text *lines);
