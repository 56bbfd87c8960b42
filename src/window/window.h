/* Sends finished frames to a window, and to PNG files when a setting asks. It also handles display modes and full
 * screen.
 *
 * A window is an HWND on Windows and an SDL_Window * elsewhere. Null is always allowed and means no window. */
#pragma once
#include "base/memory.h"

/* A rectangle with the layout of Windows' RECT, so that front ends can cast. */
typedef struct {
    int32_t left, top, right, bottom;
} WindowRect;

/* A gamma ramp with the layout of D3DGAMMARAMP. */
typedef struct {
    uint16_t red[256], green[256], blue[256];
} WindowGamma;

typedef struct {
    const void *pixels; /* Rows of BGRA8 from the top down. Alpha is ignored. */
    uint32_t width, height;
    size_t pitch;                  /* Bytes from one row to the next: a multiple of 4. */
    const WindowRect *source;      /* The part to show, or null for the whole frame. */
    const WindowRect *destination; /* Where to show it, or null for the whole client area. */
    const WindowGamma *gamma;      /* Null if no gamma ramp applies. */
    bool is_steady;                /* The frame is one of a steady stream, so its file may be written later. */
} WindowFrame;

typedef struct {
    uint32_t width, height, refresh_rate;
} WindowMode;

/* The window state that one swap chain keeps between frames. It starts zeroed, and only src/window touches its
 * fields. */
typedef struct {
    ARRAY_OF(uint32_t) corrected;                  /* The frame after the gamma ramp. */
    uint64_t next_frame_time, refresh_rate_expiry; /* In clock_nanoseconds. */
    uint32_t refresh_rate;
    void *fullscreen_window;
    WindowRect windowed_rect; /* With SDL: the window's size before full screen. */
    /* With Win32: the style bits that full screen removed. */
    uint32_t windowed_style, windowed_extended_style;
    bool changed_mode;
    WindowRect later_destination; /* What window_prepare_for_later found. */
    struct X11Output *x11;        /* With SDL on X11: see x11.h. */
} WindowOutput;

/* Sleeps until the next frame is due: `interval` refreshes of the display after the last, if there is a window, and no
 * sooner than RHW_FPS allows. If `may_wait` is false it never sleeps. It lets the caller run a few frames ahead, as
 * into a GPU's queue, and then returns false, which means that the caller must not present. */
bool window_pace_frame(WindowOutput *output, void *window, uint32_t interval, bool may_wait);

/* The line that a display of this height is scanning out now. A line of `height` or more is in the vertical blank. */
uint32_t window_scan_line(uint32_t height, uint32_t refresh_rate);

/* Sleeps until the next vertical blank begins. */
void window_wait_for_vertical_blank(uint32_t refresh_rate);

/* Whether window_present would do anything. If not, the caller can skip fetching the frame's pixels. */
bool window_wants_frames(void *window);

/* Shows the frame, and saves it if a setting asks. Returns false only when memory runs out. */
bool window_present(WindowOutput *output, void *window, const WindowFrame *frame);

/* Whether a frame, whose pixels need not be there yet, can be shown from another thread than the program's. SDL's
 * windows mostly cannot, and frames that are counted must be in step with the program. If it can, the output's next
 * call must be window_present_later, on any thread. */
bool window_prepare_for_later(WindowOutput *output, void *window, const WindowFrame *frame);
bool window_present_later(WindowOutput *output, void *window, const WindowFrame *frame);

/* Switches the display to this mode, if the display supports it, until window_restore_mode. With SDL both functions do
 * nothing, since SDL changes the mode when a window goes full-screen. */
void window_change_mode(WindowOutput *output, WindowMode mode);
void window_restore_mode(WindowOutput *output);

/* Makes the window cover the display at this size. It may be called again with another size. */
void window_enter_fullscreen(WindowOutput *output, void *window, WindowMode mode);

/* Restores the window's border and title bar. Does nothing if the output isn't full-screen. */
void window_leave_fullscreen(WindowOutput *output);

/* Leaves full screen and frees the output's memory. The output can be used again. */
void window_output_release(WindowOutput *output);

/* Gets the size of the window's client area. Returns false, and a size of zero, if the window does not exist. */
bool window_client_size(void *window, uint32_t *width, uint32_t *height);

/* Gives the window's client area this size. As in DXGI, a menu bar counts as part of that area. */
void window_resize(void *window, uint32_t width, uint32_t height);

/* The display's HMONITOR. */
void *window_monitor(void);

/* The display's current mode. With no display it is 1920 by 1080 at 60 Hz. */
WindowMode window_current_mode(void);

enum { WINDOW_MAX_MODES = 256 };
/* Lists the modes that full screen accepts, without repeats and sorted by width, height and rate, and returns their
 * number. The list has the display's own modes and the common sizes that are no larger, so it is never empty. */
uint32_t window_list_modes(WindowMode modes[WINDOW_MAX_MODES]);
