/* SetCursorProperties and its relatives. The cursor is shown by the window system, and never drawn into a frame. */
#include "d3d9/adapter.h"
#include "d3d9/methods.h"
#include "d3d9/display/system.h"

void cursor_release(D3d9Cursor *cursor) {
    if (cursor->handle) system_destroy_cursor(cursor->handle);
    *cursor = (D3d9Cursor){0};
}

static bool fits(uint32_t size, uint32_t limit) { return size <= limit && !(size & (size - 1)); }

static HRESULT WINAPI set_properties(IDirect3DDevice9Ex *self, UINT hot_x, UINT hot_y, IDirect3DSurface9 *picture) {
    ENTER_DEVICE(self);
    if (!picture) return REFUSE("SetCursorProperties: pCursorBitmap is null");
    if (object_is_foreign(device, picture))
        return REFUSE("SetCursorProperties: pCursorBitmap belongs to another device");
    const D3d9Surface *surface = (D3d9Surface *)picture;
    D3DDISPLAYMODE display = adapter_display_mode();
    if (surface->format->name != D3DFMT_A8R8G8B8 || !fits(surface->width, display.Width) ||
        !fits(surface->height, display.Height))
        return REFUSE("SetCursorProperties: a cursor must be D3DFMT_A8R8G8B8, "
                      "with sides that are powers of two and fit the display");

    D3d9Cursor previous = device->cursor;
    device->cursor.handle = system_create_cursor(render_image_map(surface->view, RENDER_MAP_READ), hot_x, hot_y);
    render_image_unmap(surface->view);
    device->cursor.has_picture = true;
    if (device->cursor.is_shown) system_show_cursor(device->cursor.handle);
    cursor_release(&previous);
    return D3D_OK;
}

static void WINAPI set_position(IDirect3DDevice9Ex *self, int x, int y, DWORD flags) {
    ENTER_DEVICE(self);
    (void)flags;
    if (device->cursor.has_picture) system_move_cursor(x, y);
}

static BOOL WINAPI show(IDirect3DDevice9Ex *self, BOOL shown) {
    ENTER_DEVICE(self);
    D3d9Cursor *cursor = &device->cursor;
    bool was_shown = cursor->is_shown;
    if (!cursor->has_picture) return FALSE;
    cursor->is_shown = shown;
    system_show_cursor(shown ? cursor->handle : NULL);
    return was_shown;
}

void cursor_add_methods(D3d9DeviceMethods *methods) {
    methods->SetCursorProperties = set_properties;
    methods->SetCursorPosition = set_position;
    methods->ShowCursor = show;
}
