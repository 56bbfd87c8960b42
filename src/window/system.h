/* What window.c needs from the system's windows: win32.c on Windows, sdl.c elsewhere. */
#pragma once
#include "window/window.h"

/* Stretches the `source` part of the frame, which lies within it, over `destination`. */
void window_system_show(void *window, const WindowFrame *frame, WindowRect source, WindowRect destination);

/* Both give false if there is no display, or no mode of that index. */
bool window_system_current_mode(WindowMode *mode);
bool window_system_mode(uint32_t index, WindowMode *mode);
