/* The operations that depend on the window system. win32.c implements them on Windows, and sdl.c elsewhere. */
#pragma once
#include "window/window.h"

#ifdef _WIN32
enum { WINDOW_SYSTEM_TAKES_ANY_THREAD = true };
#else
enum { WINDOW_SYSTEM_TAKES_ANY_THREAD = false };
#endif

/* Stretches the frame's `source` rectangle over the window's `destination`. The source must lie inside the frame. */
void window_system_show(void *window, const WindowFrame *frame, WindowRect source, WindowRect destination);

/* window_system_current_mode gets the display's current mode, and window_system_mode one from its list. They return
 * false if there is no display, or no mode with that index. */
bool window_system_current_mode(WindowMode *mode);
bool window_system_mode(uint32_t index, WindowMode *mode);
