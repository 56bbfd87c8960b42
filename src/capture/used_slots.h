/* Finds the slots that a command uses. A front end leaves stale pointers in the others. */
#pragma once
#include "capture/command.h"

/* A bit for each slot that a shader's code names. */
typedef struct {
    uint32_t constants, samplers, textures[RENDER_MAX_TEXTURES / 32], uavs[RENDER_MAX_UAVS / 32];
} UsedSlots;

UsedSlots used_slots_of_shader(const RenderShader *shader);

/* Copies what a draw or a dispatch uses of a state, and empties the rest of the copy. `slots` has an entry for each
 * stage, which is null if that stage does not run. */
void used_slots_copy(RenderState *copy, const RenderState *state, const UsedSlots *const slots[RENDER_ALL_STAGES]);
