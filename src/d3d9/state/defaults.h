/* For each render, texture stage and sampler state: its default value, and the types of state block that capture it. */
#pragma once
#include "d3d9/state/state.h"

/* A bit for each D3DSTATEBLOCKTYPE. A state number with none of these bits is not a real state. */
typedef enum { IN_ALL_BLOCK = 1, IN_PIXEL_BLOCK = 2, IN_VERTEX_BLOCK = 4 } StateBlockTypes;

typedef struct {
    DWORD value;
    uint8_t groups;
} StateDefault;

extern const StateDefault render_state_defaults[STATE_RENDER_STATES];

/* state_set_defaults overrides each stage's D3DTSS_TEXCOORDINDEX, and stage 0's colour and alpha operations. */
extern const StateDefault stage_state_defaults[STATE_STAGE_STATES];
extern const StateDefault sampler_state_defaults[STATE_SAMPLER_STATES];
extern const StateDefault direct3d8_state_defaults[STATE8_COUNT];

enum { MAX_POINT_SIZE = 256 };
