/* What sprites and lines share: they set the device up for flat drawing, and put it back afterwards. */
#pragma once
#include "d3dx9/math/lanes.h"

typedef struct {
    D3DXVECTOR3 position;
    D3DCOLOR colour;
    float u, v;
} CanvasVertex;

typedef enum {
    CANVAS_KEEPS_STATES = 1 << 0, /* The program has set what it wants. */
    CANVAS_KEEPS_TRANSFORMS = 1 << 1,
    CANVAS_BLENDS = 1 << 2,
    CANVAS_UNTEXTURED = 1 << 3,
    CANVAS_SHIFTS = 1 << 4, /* By half a pixel, so that texels fall on pixels. */
    CANVAS_DOES_NOT_SAVE = 1 << 5,
} CanvasFlag;

typedef struct {
    IDirect3DStateBlock9 *saved;
    uint32_t saved_flags, flags;
    bool begun;
} Canvas;

HRESULT canvas_begin(Canvas *canvas, IDirect3DDevice9 *device, uint32_t flags);
void canvas_end(Canvas *canvas);
void canvas_forget(Canvas *canvas);
/* Each quad is four vertices, in order around it. */
HRESULT canvas_draw_quads(IDirect3DDevice9 *device, const CanvasVertex *vertices, uint32_t quads);
enum { CANVAS_MOST_QUADS = 256 };
