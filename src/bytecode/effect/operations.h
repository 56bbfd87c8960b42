/* The states that a pass or a sampler can set. An effect names one by its index in fx_operations. */
#pragma once
#include "bytecode/effect/effect.h"

/* What setting a state does. The comment on each action says what the operation's `target` is. */
typedef enum {
    FX_SET_RENDER_STATE, /* D3DRS_* */
    FX_SET_STAGE_STATE,  /* D3DTSS_* */
    FX_SET_PATCH_SEGMENTS,
    FX_SET_FVF,
    FX_SET_TRANSFORM, /* D3DTS_* */
    FX_SET_MATERIAL,  /* An offset in D3DMATERIAL9. */
    FX_SET_LIGHT,     /* An offset in D3DLIGHT9. */
    FX_SET_LIGHT_ENABLE,
    FX_SET_VERTEX_SHADER,
    FX_SET_PIXEL_SHADER,
    FX_SET_VERTEX_CONSTANT, /* D3DXRS_* */
    FX_SET_PIXEL_CONSTANT,  /* D3DXRS_* */
    FX_SET_TEXTURE,
    FX_SET_SAMPLER_STATE, /* D3DSAMP_* */
    FX_SET_SAMPLER,
} FxAction;

typedef struct {
    const char *name; /* Null at the end of a list. */
    uint32_t value;
} FxWord;

/* One state. Its name, and the names of its values, are matched without regard to letter case. */
typedef struct {
    const char *name;
    FxAction action;
    uint32_t target;
    D3DXPARAMETER_TYPE type;
    /* Both are 0 for an object. Rows are 0 for a shader constant that fills as many registers as its value has. */
    uint8_t rows, columns;
    bool is_colour;      /* An int that may be given as a vector of floats. */
    const FxWord *words; /* The names of its values, or null. */
} FxOperation;

/* Whether the state is a colour of four floats, which may also be given as an int that holds a D3DCOLOR. */
static inline bool fx_takes_packed_colour(const FxOperation *operation) {
    return (operation->action == FX_SET_MATERIAL || operation->action == FX_SET_LIGHT) && operation->columns == 4;
}

enum { FX_OPERATION_COUNT = 179 };
extern const FxOperation fx_operations[FX_OPERATION_COUNT];
