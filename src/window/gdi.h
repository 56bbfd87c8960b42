/* GDI's device contexts, over pixels that the caller owns. */
#pragma once
#include "base/macros.h"

/* An HDC and its HBITMAP. */
typedef struct {
    void *dc, *bitmap;
} WindowDc;

/* The format is a D3DFORMAT. The result has no context, with a logged reason, if there is no GDI or it gives none. */
WindowDc window_open_dc(void *pixels, uint32_t format, uint32_t width, uint32_t height, uint32_t pitch);
/* Finishes what was drawn. */
void window_close_dc(WindowDc dc);
