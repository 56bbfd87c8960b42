/* Where frames go: to a window, to PNG files when a setting asks, or nowhere.
 * A window is an HWND on Windows and an SDL_Window * elsewhere. Null is always allowed and means no window. */
#pragma once
#include "base/memory.h"

/* Laid out as a RECT. */
typedef struct {
    int32_t left, top, right, bottom;
} WindowRect;

/* Laid out as a D3DGAMMARAMP. */
typedef struct {
    uint16_t red[256], green[256], blue[256];
} WindowGamma;

typedef struct {
    const void *pixels; /* Rows of BGRA8 from the top down. Alpha is ignored. */
    uint32_t width, height;
    size_t pitch;                  /* A multiple of 4. */
    const WindowRect *source;      /* Null for the whole frame. */
    const WindowRect *destination; /* Null for the whole client area. */
    const WindowGamma *gamma;      /* Null for none. */
} WindowFrame;

typedef struct {
    uint32_t width, height, refresh_rate;
} WindowMode;

/* What a swap chain keeps between frames. It starts zeroed, and its fields are private. */
typedef struct {
    ARRAY_OF(uint32_t) corrected;
    uint64_t next_frame_time, refresh_rate_expiry;
    uint32_t refresh_rate;
    void *fullscreen_window;
    WindowRect windowed_rect;
    uint32_t windowed_style, windowed_extended_style;
    bool changed_mode;
} WindowOutput;

/* Waits for a frame's turn: `interval` refreshes of the display after the last, if there is a window to show it in, and
 * no sooner than RHW_FPS allows. A caller that may not wait can run a few frames ahead, as into a GPU's queue. After
 * that it gets false, and must not present. */
bool window_wait_for_turn(WindowOutput *output, void *window, uint32_t interval, bool may_wait);

/* Whether window_present would do anything. If not, the caller can skip fetching the frame's pixels. */
bool window_wants_frames(void *window);

/* Shows the frame, and saves it if a setting asks. Returns false only when memory runs out. */
bool window_present(WindowOutput *output, void *window, const WindowFrame *frame);

/* Gives the display this mode, if it has it, until window_restore_mode. SDL ties the mode to a full-screen window, so
 * there both do nothing. */
void window_change_mode(WindowOutput *output, WindowMode mode);
void window_restore_mode(WindowOutput *output);

/* Makes the window cover the display at this size. It may be called again with another size. */
void window_enter_fullscreen(WindowOutput *output, void *window, WindowMode mode);

/* Gives the window its frame back. Does nothing if the output isn't full-screen. */
void window_leave_fullscreen(WindowOutput *output);

/* Leaves full screen and frees the output's memory. The output can be used again. */
void window_output_release(WindowOutput *output);

/* Returns false, and zeros, if there is no such window. */
bool window_client_size(void *window, uint32_t *width, uint32_t *height);

/* Gives the window's client area this size. */
void window_resize(void *window, uint32_t width, uint32_t height);

/* The display's HMONITOR. */
void *window_monitor(void);

/* The display's mode now: 1920 by 1080 at 60 Hz where there is no display. */
WindowMode window_current_mode(void);

/* Writes the modes that full screen accepts, each once, by rising width, height and rate, and returns their number.
 * They are the display's own and the common sizes up to the largest of those, so there are always some. */
enum { WINDOW_MAX_MODES = 256 };
uint32_t window_list_modes(WindowMode modes[WINDOW_MAX_MODES]);
