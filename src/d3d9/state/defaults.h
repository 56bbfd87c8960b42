/* For each render, stage and sampler state: its first value, and the kinds of state block that capture it. */
#pragma once
#include "d3d9/state/state.h"

/* A state in none of these does not exist. */
typedef enum { GROUP_ALL = 1, GROUP_PIXEL = 2, GROUP_VERTEX = 4 } StateGroup;

typedef struct {
    DWORD value;
    uint8_t groups;
} StateDefault;

extern const StateDefault render_state_defaults[STATE_RENDER_STATES];
extern const StateDefault stage_state_defaults[STATE_STAGE_STATES]; /* Of stages after the first. */
extern const StateDefault sampler_state_defaults[STATE_SAMPLER_STATES];

enum { MAX_POINT_SIZE = 256 };
