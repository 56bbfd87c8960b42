/* GetDC and ReleaseDC: GDI draws to a bitmap, which is a copy of the surface until it is released. */
#include "d3d11/resource.h"

#ifdef _WIN32
static void *bitmap_pixels(HDC dc) {
    BITMAP bitmap = {0};
    GdiFlush();
    GetObjectW(GetCurrentObject(dc, OBJ_BITMAP), sizeof bitmap, &bitmap);
    return bitmap.bmBits;
}

static void close_dc(HDC dc) {
    HGDIOBJ bitmap = GetCurrentObject(dc, OBJ_BITMAP);
    DeleteDC(dc);
    DeleteObject(bitmap);
}

static HDC open_dc(uint32_t width, uint32_t height) {
    BITMAPINFO info = {
        .bmiHeader = {sizeof info.bmiHeader, (LONG)width, -(LONG)height, .biPlanes = 1, .biBitCount = 32}};
    void *pixels;
    HBITMAP bitmap = CreateDIBSection(NULL, &info, DIB_RGB_COLORS, &pixels, NULL, 0);
    HDC dc = bitmap ? CreateCompatibleDC(NULL) : NULL;
    if (dc)
        SelectObject(dc, bitmap);
    else
        DeleteObject(bitmap);
    return dc;
}
#else
static void *bitmap_pixels(IGNORED HDC dc) { return NULL; }
static void close_dc(IGNORED HDC dc) {}
static HDC open_dc(IGNORED uint32_t width, IGNORED uint32_t height) { return NULL; }
#endif

HRESULT WINAPI d3d11_get_dc(Facet *surface, BOOL discards, HDC *dc) {
    Resource *resource = surface->owner;
    LOCK_DEVICE(resource->object.device);
    NEED(dc);
    if (!(resource->desc.misc & D3D11_RESOURCE_MISC_GDI_COMPATIBLE) || resource->dc || resource->desc.samples.Count > 1)
        return INVALID_CALL("GetDC needs a GDI-compatible surface that has no device context yet");
    *dc = resource->dc = open_dc(resource->desc.width, resource->desc.height);
    if (!*dc) return UNSUPPORTED("GetDC without a bitmap from GDI");
    if (discards) return S_OK;
    RenderPixels pixels = d3d11_open(resource, 0, RENDER_MAP_READ);
    D3D11_SUBRESOURCE_DATA contents = {pixels.bytes, pixels.row_pitch, 0};
    pixels.bytes = bitmap_pixels(*dc);
    d3d11_copy_rows(resource->format, pixels, &contents);
    d3d11_close(resource, 0);
    return S_OK;
}

HRESULT WINAPI d3d11_release_dc(Facet *surface, IGNORED RECT *dirty) {
    Resource *resource = surface->owner;
    LOCK_DEVICE(resource->object.device);
    if (!resource->dc) return INVALID_CALL("ReleaseDC: the surface has no device context");
    D3D11_SUBRESOURCE_DATA contents = {bitmap_pixels(resource->dc), 4 * resource->desc.width, 0};
    if (contents.pSysMem) d3d11_write(resource, 0, d3d11_whole_box(resource, 0), &contents);
    close_dc(resource->dc);
    resource->dc = NULL;
    return S_OK;
}
