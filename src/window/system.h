/* The operations that depend on the window system. win32.c implements them on Windows, and sdl.c elsewhere. */
#pragma once
#include "window/window.h"

/* Stretches the frame's `source` rectangle over the window's `destination`. The source must lie inside the frame. */
void window_system_show(WindowOutput *output, void *window, const WindowFrame *frame, WindowRect source,
                        WindowRect destination);
/* The same in two halves, of which the second may run on any thread. The first returns false if it may not. */
bool window_system_prepare(WindowOutput *output, void *window, WindowRect source, WindowRect destination);
void window_system_show_prepared(WindowOutput *output, void *window, const WindowFrame *frame, WindowRect source,
                                 WindowRect destination);
void window_system_release(WindowOutput *output);

/* window_system_current_mode gets the display's current mode, and window_system_mode one from its list. They return
 * false if there is no display, or no mode with that index. */
bool window_system_current_mode(WindowMode *mode);
bool window_system_mode(uint32_t index, WindowMode *mode);
