/* What DXGI does with a program's window, where Direct3D 9 leaves it to the program: it puts the window back where it
 * was after full screen, and it watches for Alt+Enter and for the window being minimized. With SDL, the program itself
 * gets those events, so nothing is watched. */
#pragma once
#include "window/window.h"

/* A window's place and frame before full screen. It starts zeroed, and only src/window touches its fields. */
typedef struct {
    WindowRect windowed, covering;
    uint32_t style, extended_style;
    bool is_covering, has_had_focus;
} WindowTakeover;

/* Makes the window cover the display. It may be called again, as after a change of mode. */
void window_take_over(WindowTakeover *takeover, WindowOutput *output, void *window);
/* Restores the display's mode, and the window's place and frame. */
void window_give_back(WindowTakeover *takeover, WindowOutput *output, void *window);
/* Call this for each frame in full screen. It shows a window that is still hidden, and returns false if the user has
 * switched to another program. */
bool window_stay_in_front(WindowTakeover *takeover, void *window);

bool window_is_minimized(void *window);

typedef enum { WINDOW_ALT_ENTER, WINDOW_MINIMIZED_OR_RESTORED } WindowEvent;

typedef struct WindowWatch WindowWatch;
struct WindowWatch {
    /* The owner sets these two. `retain` runs under a lock, and returns false if the owner is being destroyed.
     * Otherwise `handle` follows on the window's thread. It must undo `retain`, and returns whether it has used the
     * event. */
    bool (*retain)(WindowWatch *watch);
    bool (*handle)(WindowWatch *watch, WindowEvent event);

    void *window, *hook;
    WindowWatch *next;
    bool is_minimized;
};

/* Watches the messages that the window's thread takes from its queue, without changing the window's procedure. */
void window_watch(WindowWatch *watch, void *window);
/* Does nothing if `watch` is not watching. */
void window_unwatch(WindowWatch *watch);
