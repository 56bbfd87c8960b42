/* Five pre-transformed vertices, drawn nine ways. docs/pretransformed.md goes through the panels. */
#include "example.h"

#include <stb/stb_easy_font.h>

/* The panels are drawn small and then enlarged, so that each pixel can be seen. */
enum { PANEL_WIDTH = 180, PANEL_HEIGHT = 100, ZOOM = 2 };
static const D3DCOLOR cyan = 0xff00ffff, red = 0xffff0000, green = 0xff00ff00, blue = 0xff3060ff, pink = 0xffff00ff;

typedef struct {
    float x, y, z, rhw;
    D3DCOLOR color;
} Vertex;

static IDirect3DSurface9 *canvas;

static void points(IDirect3DDevice9 *device, Vertex *v) {
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_POINTLIST, 5, v, sizeof *v);
}

static void strip(IDirect3DDevice9 *device, Vertex *v) {
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_LINESTRIP, 4, v, sizeof *v);
}

static void odd_vertex(IDirect3DDevice9 *device, Vertex *v) {
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_LINELIST, 5 / 2, v, sizeof *v);
}

static void z_out_of_range(IDirect3DDevice9 *device, Vertex *v) {
    v[1].z = -.5f;
    v[4].z = 1.5f;
    points(device, v);
    strip(device, v);
}

static void near_then_far(IDirect3DDevice9 *device, Vertex *v) {
    for (int i = 0; i < 5; i++) v[i] = (Vertex){v[i].x, v[i].y, .2f, 1, red};
    points(device, v);
    for (int i = 0; i < 5; i++) v[i] = (Vertex){v[i].x, v[i].y, .8f, 1, green};
    points(device, v);
}

static void no_depth_buffer(IDirect3DDevice9 *device, Vertex *v) {
    IDirect3DSurface9 *depth;
    IDirect3DDevice9_GetDepthStencilSurface(device, &depth);
    IDirect3DDevice9_SetDepthStencilSurface(device, NULL);
    near_then_far(device, v);
    IDirect3DDevice9_SetDepthStencilSurface(device, depth);
    IDirect3DSurface9_Release(depth);
}

/* The lower vertices are red with an rhw of 1, and the peaks are green. */
static void weighted(IDirect3DDevice9 *device, Vertex *v, float peak_rhw) {
    for (int i = 0; i < 5; i++) v[i] = (Vertex){v[i].x, v[i].y, .5f, i % 2 ? peak_rhw : 1, i % 2 ? green : red};
    strip(device, v);
}

static void equal_rhw(IDirect3DDevice9 *device, Vertex *v) { weighted(device, v, 1); }
static void higher_rhw(IDirect3DDevice9 *device, Vertex *v) { weighted(device, v, 3); }
static void zero_rhw(IDirect3DDevice9 *device, Vertex *v) { weighted(device, v, 0); }

static const struct {
    char *label;
    void (*draw)(IDirect3DDevice9 *device, Vertex *vertices);
} panels[] = {
    {"1  Point list", points},
    {"2  Line strip", strip},
    {"3  Line list: odd vertex left", odd_vertex},
    {"4  z = -0.5 and 1.5 clip", z_out_of_range},
    {"5  Depth buffer: near red wins", near_then_far},
    {"6  No buffer: later green wins", no_depth_buffer},
    {"7  Equal rhw", equal_rhw},
    {"8  Green has rhw = 3", higher_rhw},
    {"9  Green has rhw = 0", zero_rhw},
};

static void draw_label(IDirect3DDevice9 *device, float x, float y, char *text) {
    static float quads[1000][4][4];
    int count = stb_easy_font_print(x - .5f, y - .5f, text, NULL, quads, sizeof quads);
    for (int i = 0; i < count; i++) {
        Vertex fan[4];
        for (int corner = 0; corner < 4; corner++)
            fan[corner] = (Vertex){quads[i][corner][0], quads[i][corner][1], 0, 1, 0xffd0d0d0};
        IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_TRIANGLEFAN, 2, fan, sizeof *fan);
    }
}

static void prepare(IDirect3DDevice9 *device) {
    CHECK(IDirect3DDevice9_CreateRenderTarget(device, 3 * PANEL_WIDTH, 3 * PANEL_HEIGHT, D3DFMT_X8R8G8B8,
                                              D3DMULTISAMPLE_NONE, 0, FALSE, &canvas, NULL));
    IDirect3DDevice9_SetRenderTarget(device, 0, canvas);
    IDirect3DSurface9_Release(canvas); /* The device holds it from here on. */
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    IDirect3DDevice9_SetRenderState(device, D3DRS_POINTSIZE, as_dword(5));
}

static void draw(IDirect3DDevice9 *device, float seconds) {
    (void)seconds;
    IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0xff404040, 1, 0);
    for (int i = 0; i < 9; i++) {
        int x = i % 3 * PANEL_WIDTH, y = i / 3 * PANEL_HEIGHT;
        D3DRECT panel = {x + 1, y + 1, x + PANEL_WIDTH - 1, y + PANEL_HEIGHT - 1};
        Vertex zigzag[5] = {{x + 20, y + 88, .5f, 1, cyan},
                            {x + 55, y + 24, .5f, 1, red},
                            {x + 90, y + 88, .5f, 1, green},
                            {x + 125, y + 24, .5f, 1, blue},
                            {x + 160, y + 88, .5f, 1, pink}};
        IDirect3DDevice9_Clear(device, 1, &panel, D3DCLEAR_TARGET, 0xff000000, 1, 0);
        draw_label(device, x + 5, y + 5, panels[i].label);
        panels[i].draw(device, zigzag);
    }

    IDirect3DSurface9 *back_buffer;
    CHECK(IDirect3DDevice9_GetBackBuffer(device, 0, 0, D3DBACKBUFFER_TYPE_MONO, &back_buffer));
    CHECK(IDirect3DDevice9_StretchRect(device, canvas, NULL, back_buffer, NULL, D3DTEXF_POINT));
    IDirect3DSurface9_Release(back_buffer);
}

const Example example = {"Pre-transformed vertices", 3 * ZOOM *PANEL_WIDTH, 3 * ZOOM *PANEL_HEIGHT, prepare, draw};
