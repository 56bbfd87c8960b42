/* What Direct3D 9 asks of Windows itself. system_win32.c has it for Windows, and system_native.c for the rest. */
#pragma once
#include "d3d9/resources/resource.h"

D3DDISPLAYROTATION system_rotation(void);
/* Where the window's client area starts on the screen. */
POINT system_client_origin(HWND window);
/* What creating a device does to the x87 unit of a 32-bit program, unless it asks to be left alone. */
void system_use_single_precision(void);
/* Whether the code at this address belongs to a d3dx9 DLL. */
bool system_is_in_d3dx(const void *address);

/* From A8R8G8B8 pixels. Null if the system cannot show it. */
void *system_create_cursor(RenderPixels pixels, UINT hot_x, UINT hot_y);
void system_destroy_cursor(void *cursor);
/* Null hides it. */
void system_show_cursor(void *cursor);
void system_move_cursor(int x, int y);

/* A full-screen device watches its focus window, to give up the display when the program goes to the background. */
typedef struct Focus Focus;
typedef enum { FOCUS_LOST, FOCUS_GAINED, FOCUS_MODE_CHANGED } FocusEvent;
typedef void FocusListener(void *context, FocusEvent event);

/* Also activates the window. Null if there is nothing to watch; the other calls take that too. */
Focus *system_watch_focus(HWND window, FocusListener *listener, void *context);
void system_unwatch_focus(Focus *focus);
/* While muted, neither the program nor the listener hears of the changes that rhw makes. Returns the last setting. */
bool system_mute_focus(Focus *focus, bool muted);
/* Gets a visible window out of the way. */
void system_minimize(HWND window);
