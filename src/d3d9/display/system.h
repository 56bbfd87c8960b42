/* The services that Direct3D 9 needs from Windows itself. system_win32.c implements them on Windows, and
 * system_native.c elsewhere. */
#pragma once
#include "d3d9/resources/resource.h"

D3DDISPLAYROTATION system_rotation(void);

/* The screen position of the top left corner of the window's client area. */
POINT system_client_origin(HWND window);

/* Switches a 32-bit program's x87 unit to single precision, as CreateDevice does without D3DCREATE_FPU_PRESERVE. */
void system_use_single_precision(void);

/* Whether the code at this address belongs to a d3dx9 DLL. */
bool system_is_in_d3dx(const void *address);

/* Creates a mouse cursor from A8R8G8B8 pixels. Returns null if the system cannot show one. */
void *system_create_cursor(RenderPixels pixels, UINT hot_x, UINT hot_y);
void system_destroy_cursor(void *cursor);

/* Makes `cursor` the mouse pointer, or hides the pointer if `cursor` is null. */
void system_show_cursor(void *cursor);
void system_move_cursor(int x, int y);

/* A full-screen device watches its focus window, to give up the display when the program goes to the background. */
typedef struct FocusWatch FocusWatch;
typedef enum { FOCUS_LOST, FOCUS_GAINED, FOCUS_MODE_CHANGED } FocusEvent;
typedef void FocusListener(void *context, FocusEvent event);

/* Starts passing the window's FocusEvents to `listener`, and brings the window to the top. Returns null if the window
 * cannot be watched, which system_unwatch_focus and system_mute_focus accept. */
FocusWatch *system_watch_focus(HWND window, FocusListener *listener, void *context);
void system_unwatch_focus(FocusWatch *focus);

/* Mutes or unmutes a FocusWatch, and returns the previous setting. While it is muted, the window's messages do not
 * reach the listener, and only WM_DISPLAYCHANGE reaches the program. rhw mutes it while changing the window itself. */
bool system_mute_focus(FocusWatch *focus, bool muted);

/* Minimizes the window, if it is visible. */
void system_minimize(HWND window);
