/* Draws a capture again, and goes to any event in it. The other files of this folder answer questions about it. */
#pragma once
#include "capture/capture.h"
#include "inspect/history.h"

typedef struct ShaderEdit ShaderEdit;

/* A copy of the slice of an image that was last shown. Asking for its texels, or for another picture of it, then needs
 * no drawing, whatever was asked in between. */
typedef struct {
    uint32_t event, slice;
    RenderSurface surface; /* Its image is null if there is no copy, or if an edit has outdated it. */
    RenderPixels pixels;
} KeptSlice;

typedef struct Replay {
    Renderer *renderer;
    Capture capture;
    Inspector *inspector; /* Answers in the terms of the capture's API, about the event whose state is loaded. */
    RenderState state;
    const Event *loaded; /* The event whose state is in `state`, or null. */
    /* The resources hold what they did before this event. It is NO_EVENT if they hold something else. */
    uint32_t position;
    ShaderEdit **edits;        /* By the shader's index: null, or what replaces it. */
    const ApiState *described; /* That of the last event whose state was loaded. */
    Text refusal;              /* Why the last query was refused. */
    KeptSlice kept;
} Replay;

/* Reads a capture's file from memory. After a failure there is no replay. */
Status replay_open(const void *bytes, size_t size, uint64_t memory_limit, Replay **replay);
void replay_close(Replay *replay);

/* Draws and presents every frame through the debugger, as the program did, so the settings for saving, comparing and
 * inspecting frames apply. Returns false if work was left out. */
bool replay_play(Replay *replay);

/* Makes every resource hold what it did before `event`, which may be the number of events. */
void replay_seek(Replay *replay, uint32_t event);
/* Call this after changing a resource, or a shader, other than by replay_seek. */
static inline void replay_forget_position(Replay *replay) { replay->position = NO_EVENT; }

/* Loads the state of a draw or a dispatch, with edited shaders in place of the capture's. A caller that changes the
 * state sets `loaded` to null afterwards. */
RenderState *replay_load_state(Replay *replay, uint32_t event);
/* Returns any event's command, and loads its state if it has one. */
const Command *replay_load_event(Replay *replay, uint32_t event);
/* Seeks to a draw, loads its state, and takes it apart. An indirect draw gets the counts that its buffer has. */
InspectedDraw replay_open_draw(Replay *replay, uint32_t event);

/* These return the first event of an event's frame, and the one after its last. */
uint32_t replay_frame_start(const Replay *replay, uint32_t event);
uint32_t replay_frame_end(const Replay *replay, uint32_t event);

/* Returns which of the state's targets can reach a surface, as inspect_target numbers them. */
enum { NO_ATTACHMENT = RENDER_MAX_TARGETS + 1 };
uint32_t replay_find_attachment(const RenderState *state, RenderSurface surface);

/* Visits each draw to a surface from event `first` to before `end`. Its geometry is right, but other resources may hold
 * anything, since this draws only as much as the geometry needs. */
typedef void DrawVisitor(void *context, uint32_t event, const InspectedDraw *subject);
void replay_walk_geometry(Replay *replay, uint32_t first, uint32_t end, RenderSurface surface, DrawVisitor *visit,
                          void *context);

/* pixel_history.c. These take the events from `first` to before `end`. */

/* Returns the surface that the events present, or else their last render target. Its image may be null. */
RenderSurface replay_final_surface(Replay *replay, uint32_t first, uint32_t end);
/* Returns the last draw that a pixel's value comes from, or NO_EVENT. It follows copies, and moves `place` along. */
uint32_t replay_find_last_draw(Replay *replay, uint32_t first, uint32_t end, PixelPlace *place);

/* These return the index of one of the capture's own objects. An edited shader has that of its original. */
uint32_t replay_image_index(const RenderImage *image);
uint32_t replay_buffer_index(const RenderBuffer *buffer);
uint32_t replay_shader_index(const RenderShader *shader);
