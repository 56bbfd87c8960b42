/* Creates GDI device contexts over pixels that the caller owns, for the GetDC methods of surfaces. */
#pragma once
#include "base/macros.h"

/* An HDC and its HBITMAP. */
typedef struct {
    void *dc, *bitmap;
} WindowDc;

/* Creates a GDI device context that draws into `pixels`. `format` is a D3DFORMAT. If there is no GDI, or GDI refuses,
 * the reason is logged and the result's `dc` is null. */
WindowDc window_open_dc(void *pixels, uint32_t format, uint32_t width, uint32_t height, uint32_t pitch);

/* Waits for GDI to finish drawing into the pixels, and destroys the device context. */
void window_close_dc(WindowDc dc);
