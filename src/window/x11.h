/* Shows frames in an X11 window from any thread. SDL may be called only on the program's thread, so rhw opens a
 * connection of its own, through the XCB libraries if the system has them. */
#pragma once
#include "window/window.h"

typedef struct X11Output X11Output;

/* An X11 window, and the Xlib Display that SDL made it on. */
typedef struct {
    void *display;
    unsigned long id;
} X11Window;

/* Makes ready to show `source`, unscaled, with its upper left corner at that of `destination`. `*output` is created if
 * it is null. Returns false if the window's pixels are not BGRX8, or if the server shares no memory with this process.
 */
bool x11_prepare(X11Output **output, X11Window window, WindowRect source, WindowRect destination);
/* Shows a frame as the last x11_prepare said. The server may take the pixels after this has returned. */
void x11_show(X11Output *output, const WindowFrame *frame);
/* Waits until the server has the last frame, so that one from another connection comes after it. */
void x11_wait(X11Output *output);
void x11_release(X11Output *output);
