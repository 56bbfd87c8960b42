/* Takes a back buffer to the screen, for every front end's Present. The presenter paces frames, ends the renderer's and
 * the debugger's frame, resolves and converts the buffer to 8-bit BGR, and hands it to src/window.
 *
 * A front end keeps what differs between the APIs: validating the call, and rotating its own buffers afterwards. */
#pragma once
#include "inspect/inspect.h"
#include "window/window.h"

/* How a buffer's stored values stand for colours. */
typedef enum {
    PRESENT_DISPLAY_VALUES, /* Values that go to the display as they are. */
    PRESENT_SRGB,           /* Shown as they are, but a resolve must average the samples as linear light. */
    PRESENT_LINEAR_HALVES,  /* Linear light, in R16G16B16A16_FLOAT. */
    PRESENT_XR_BIAS,        /* DXGI's extended range, in R10G10B10A2, where 384 is black and 894 is white. */
} PresentEncoding;

typedef struct {
    RenderImage *image;
    PresentEncoding encoding;
    /* Whether samples are resolved in the buffer's own format before it is converted, as in DXGI. Otherwise one blit
     * does both, which only PRESENT_DISPLAY_VALUES allows. */
    bool resolves_first;
} PresentBuffer;

typedef struct {
    PresentBuffer buffer;
    void *window;                           /* An HWND or an SDL_Window, or null for none. */
    const WindowRect *source, *destination; /* Null for the whole buffer, and for the whole client area. */
    const WindowGamma *gamma;               /* Null if no gamma ramp applies. */
    uint32_t sync_interval;                 /* For how many refreshes of the display the frame is shown. */
    bool may_wait;
} PresentRequest;

typedef enum {
    PRESENT_DONE,
    PRESENT_TOO_SOON, /* may_wait is false, and the program is too far ahead. Nothing was presented. */
    PRESENT_OUT_OF_MEMORY,
} PresentResult;

/* A frame that a worker shows as soon as it is drawn, with copies of what its request pointed to. */
typedef struct {
    RenderReading reading;
    void *window;
    WindowFrame frame;
    WindowRect source;
    WindowGamma gamma;
} QueuedFrame;

/* What one swap chain keeps between frames. It starts zeroed. */
typedef struct {
    WindowOutput output; /* The window's state. Front ends also use it for display modes and full screen. */
    uint32_t frame_count;
    uint32_t steady_frames; /* How many frames in a row have followed each other closely. */
    uint64_t last_time;     /* When the last frame was presented, in clock_nanoseconds. */
    QueuedFrame queued;

    /* Scratch images and a lookup table, each made when a frame first needs it. */
    RenderImage *resolved, *converted;
    uint8_t *transfer_table; /* Maps a channel's stored value to the display's 8-bit value. */
} Presenter;

/* Paces and ends the frame, and shows or saves the request's buffer. `inspector` may be null. If the settings ask to
 * stop after this frame, the process ends here. */
PresentResult presenter_present(Presenter *presenter, Renderer *renderer, Inspector *inspector,
                                const PresentRequest *request);

/* Returns the buffer's picture as a single-sampled image of 8-bit BGR, or null when memory runs out. The image belongs
 * to the buffer or the presenter, so the caller must not release it. */
RenderImage *presenter_make_displayable(Presenter *presenter, Renderer *renderer, PresentBuffer buffer);

/* Frees the presenter's scratch images and lookup table, which depend on the buffers' size and format. Call it whenever
 * the swap chain gets new buffers. */
void presenter_forget_buffers(Presenter *presenter);

/* Leaves full screen, and frees everything. */
void presenter_release(Presenter *presenter);
