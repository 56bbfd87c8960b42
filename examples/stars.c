/* A star field as a point list, and rain as a line list. All vertices are pre-transformed: x and y are in pixels. */
#include "example.h"

enum { WIDTH = 800, HEIGHT = 450, STARS = 2500, DROPS = 350 };

typedef struct {
    float x, y, z, rhw;
    D3DCOLOR color;
} Vertex;

/* From 0 to 1, and the same for the same n. */
static float noise(unsigned n) {
    for (int round = 0; round < 3; round++) n = (n ^ n >> 15) * 2654435761u + 1;
    return (n >> 8) / 16777216.f;
}

static void draw_sky(IDirect3DDevice9 *device) {
    static const Vertex corners[] = {{-.5f, -.5f, 1, 1, 0xff000008},
                                     {WIDTH, -.5f, 1, 1, 0xff000008},
                                     {-.5f, HEIGHT, 1, 1, 0xff182848},
                                     {WIDTH, HEIGHT, 1, 1, 0xff302040}};
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_TRIANGLESTRIP, 2, corners, sizeof *corners);
}

static void draw_stars(IDirect3DDevice9 *device, float seconds) {
    static Vertex stars[STARS];
    for (int i = 0; i < STARS; i++) {
        float nearness = noise(3 * i), x = fmodf(noise(3 * i + 1) * WIDTH + 12 * nearness * seconds, WIDTH);
        int light = 50 + 205 * nearness * nearness;
        stars[i] = (Vertex){x, noise(3 * i + 2) * HEIGHT, 1 - nearness / 2, 1, D3DCOLOR_XRGB(light, light, light)};
    }
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_POINTLIST, STARS, stars, sizeof *stars);
}

/* A drop's tail has three times the rhw of its head, so most of its length takes the tail's faint colour. */
static void draw_rain(IDirect3DDevice9 *device, float seconds) {
    static Vertex drops[DROPS][2];
    for (int i = 0; i < DROPS; i++) {
        unsigned seed = 3 * (STARS + i);
        float length = 15 + 35 * noise(seed),
              y = fmodf(noise(seed + 1) * 2 * HEIGHT + 14 * length * seconds, HEIGHT + 50);
        float x = noise(seed + 2) * (WIDTH + HEIGHT / 4.f) - y / 4;
        drops[i][0] = (Vertex){x + length / 4, y - length, .25f, 3, 0x104080ff};
        drops[i][1] = (Vertex){x, y, .25f, 1, 0xffb0d8ff};
    }
    IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_LINELIST, DROPS, drops, sizeof **drops);
}

static void prepare(IDirect3DDevice9 *device) {
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    IDirect3DDevice9_SetRenderState(device, D3DRS_ALPHABLENDENABLE, TRUE);
    IDirect3DDevice9_SetRenderState(device, D3DRS_SRCBLEND, D3DBLEND_SRCALPHA);
    IDirect3DDevice9_SetRenderState(device, D3DRS_DESTBLEND, D3DBLEND_INVSRCALPHA);
}

static void draw(IDirect3DDevice9 *device, float seconds) {
    IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0);
    draw_sky(device);
    draw_stars(device, seconds);
    draw_rain(device, seconds);
}

const Example example = {"Stars and rain", WIDTH, HEIGHT, prepare, draw};
