/* Implements system.h outside Windows. The window system keeps its own cursor and the display is never lost, so the
 * functions do nothing. */
#include "d3d9/display/system.h"

#ifndef _WIN32
#pragma GCC diagnostic ignored "-Wunused-parameter"

D3DDISPLAYROTATION system_rotation(void) { return D3DDISPLAYROTATION_IDENTITY; }
POINT system_client_origin(HWND window) { return (POINT){0, 0}; }
void system_use_single_precision(void) {}
bool system_is_in_d3dx(const void *address) { return false; }

void *system_create_cursor(RenderPixels pixels, UINT hot_x, UINT hot_y) {
    log_info("a cursor's picture is shown only on Windows");
    return NULL;
}

void system_destroy_cursor(void *cursor) {}
void system_show_cursor(void *cursor) {}
void system_move_cursor(int x, int y) {}

FocusWatch *system_watch_focus(HWND window, FocusListener *listener, void *context) { return NULL; }
void system_unwatch_focus(FocusWatch *focus) {}
bool system_mute_focus(FocusWatch *focus, bool muted) { return false; }
void system_minimize(HWND window) {}
#endif
