/* Draws a capture again, and goes to any event in it. The other files of this folder answer questions about it. */
#pragma once
#include "capture/capture.h"
#include "inspect/inspector.h"

typedef struct ShaderEdit ShaderEdit;

typedef struct {
    Renderer *renderer;
    Capture capture;
    Inspector *inspector; /* Answers in the terms of the capture's API, about the event whose state is loaded. */
    RenderState state;
    const Event *loaded; /* The event whose state is in `state`, or null. */
    /* The resources hold what they did before this event. It is NO_EVENT if they hold something else. */
    uint32_t position;
    ShaderEdit **edits; /* By the shader's index: null, or what replaces it. */
} Replay;

/* Reads a capture's file from memory. After a failure there is no replay. */
Status replay_open(const void *bytes, size_t size, uint64_t memory_limit, Replay **replay);
void replay_close(Replay *replay);

/* Makes every resource hold what it did before `event`, which may be the number of events. */
void replay_seek(Replay *replay, uint32_t event);
/* Call this after changing a resource, or a shader, other than by replay_seek. */
static inline void replay_forget_position(Replay *replay) { replay->position = NO_EVENT; }

/* Loads the state of a draw or a dispatch, with edited shaders in place of the capture's. A caller that changes the
 * state sets `loaded` to null afterwards. */
RenderState *replay_load_state(Replay *replay, uint32_t event);
/* Seeks to a draw, loads its state, and takes it apart. An indirect draw gets the counts that its buffer has. */
InspectedDraw replay_open_draw(Replay *replay, uint32_t event);

/* These return the index of one of the capture's own objects. An edited shader has that of its original. */
uint32_t replay_image_index(const RenderImage *image);
uint32_t replay_buffer_index(const RenderBuffer *buffer);
uint32_t replay_shader_index(const RenderShader *shader);
