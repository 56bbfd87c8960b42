/* Rings over a tiled floor, through the fixed-function pipeline: transforms, two lights, a mip-mapped texture and fog.
 */
#include "example.h"

enum { WIDTH = 800, HEIGHT = 450, CELLS = 48, TEXTURE_SIZE = 128 };
static const D3DCOLOR haze = 0xff9db4cf;

typedef struct {
    D3DXVECTOR3 position, normal;
    float u, v;
} Vertex;

/* Two surfaces, each a grid of vertices, share one list of triangles. */
static Vertex ring[CELLS + 1][CELLS + 1], ground[CELLS + 1][CELLS + 1];
static WORD indices[CELLS][CELLS][6];

static void make_surfaces(void) {
    for (int row = 0; row <= CELLS; row++) {
        for (int column = 0; column <= CELLS; column++) {
            float u = (float)row / CELLS, v = (float)column / CELLS, a = 2 * D3DX_PI * u, b = 2 * D3DX_PI * v;
            D3DXVECTOR3 n = {cosf(b) * cosf(a), sinf(b), cosf(b) * sinf(a)};
            ring[row][column] = (Vertex){{cosf(a) + .35f * n.x, .35f * n.y, sinf(a) + .35f * n.z}, n, 8 * u, 3 * v};
            ground[row][column] = (Vertex){{120 * u - 60, -1.6f, 120 * v - 60}, {0, 1, 0}, 40 * u, 40 * v};
            WORD i = row * (CELLS + 1) + column, below = i + CELLS + 1;
            if (row < CELLS && column < CELLS)
                memcpy(indices[row][column], (WORD[]){i, i + 1, below, below, i + 1, below + 1}, sizeof **indices);
        }
    }
}

static void set_checker_texture(IDirect3DDevice9 *device) {
    IDirect3DTexture9 *texture;
    CHECK(IDirect3DDevice9_CreateTexture(device, TEXTURE_SIZE, TEXTURE_SIZE, 0, 0, D3DFMT_X8R8G8B8, D3DPOOL_MANAGED,
                                         &texture, NULL));
    for (int level = 0, size = TEXTURE_SIZE; size; level++, size /= 2) {
        D3DLOCKED_RECT lock;
        CHECK(IDirect3DTexture9_LockRect(texture, level, &lock, NULL, 0));
        for (int y = 0; y < size; y++) {
            DWORD *row = (DWORD *)((char *)lock.pBits + y * lock.Pitch);
            for (int x = 0; x < size; x++)
                row[x] = size == 1 ? 0xc8c8c8 : 2 * x / size == 2 * y / size ? 0xffffff : 0x919191;
        }
        IDirect3DTexture9_UnlockRect(texture, level);
    }
    IDirect3DDevice9_SetTexture(device, 0, (IDirect3DBaseTexture9 *)texture);
    IDirect3DTexture9_Release(texture);
    IDirect3DDevice9_SetSamplerState(device, 0, D3DSAMP_MINFILTER, D3DTEXF_LINEAR);
    IDirect3DDevice9_SetSamplerState(device, 0, D3DSAMP_MAGFILTER, D3DTEXF_LINEAR);
    IDirect3DDevice9_SetSamplerState(device, 0, D3DSAMP_MIPFILTER, D3DTEXF_LINEAR);
}

static void set_lights_and_fog(IDirect3DDevice9 *device) {
    static const D3DLIGHT9 lights[] = {
        {.Type = D3DLIGHT_DIRECTIONAL,
         .Diffuse = {.8f, .8f, .7f, 1},
         .Specular = {1, 1, 1, 1},
         .Direction = {.5f, -.7f, .5f}},
        {.Type = D3DLIGHT_POINT,
         .Diffuse = {1, .5f, .1f, 1},
         .Position = {0, 1, -1},
         .Range = 30,
         .Attenuation0 = 1,
         .Attenuation2 = .1f},
    };
    for (int i = 0; i < 2; i++) {
        IDirect3DDevice9_SetLight(device, i, &lights[i]);
        IDirect3DDevice9_LightEnable(device, i, TRUE);
    }
    IDirect3DDevice9_SetRenderState(device, D3DRS_AMBIENT, 0x404050);
    IDirect3DDevice9_SetRenderState(device, D3DRS_SPECULARENABLE, TRUE);
    IDirect3DDevice9_SetRenderState(device, D3DRS_FOGENABLE, TRUE);
    IDirect3DDevice9_SetRenderState(device, D3DRS_FOGCOLOR, haze);
    IDirect3DDevice9_SetRenderState(device, D3DRS_FOGTABLEMODE, D3DFOG_EXP2);
    IDirect3DDevice9_SetRenderState(device, D3DRS_FOGDENSITY, as_dword(.045f));
}

static void prepare(IDirect3DDevice9 *device) {
    D3DXMATRIX view, projection;
    make_surfaces();
    set_checker_texture(device);
    set_lights_and_fog(device);
    D3DXMatrixLookAtLH(&view, &(D3DXVECTOR3){0, 1.5f, -6}, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixPerspectiveFovLH(&projection, .9f, (float)WIDTH / HEIGHT, .5f, 100);
    IDirect3DDevice9_SetTransform(device, D3DTS_VIEW, &view);
    IDirect3DDevice9_SetTransform(device, D3DTS_PROJECTION, &projection);
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_TEX1);
}

static void draw_surface(IDirect3DDevice9 *device, const void *grid, const D3DXMATRIX *world, D3DCOLORVALUE color,
                         float shine) {
    D3DMATERIAL9 material = {.Diffuse = color, .Ambient = color, .Specular = {shine, shine, shine, 1}, .Power = 24};
    IDirect3DDevice9_SetMaterial(device, &material);
    IDirect3DDevice9_SetTransform(device, D3DTS_WORLD, world);
    IDirect3DDevice9_DrawIndexedPrimitiveUP(device, D3DPT_TRIANGLELIST, 0, (CELLS + 1) * (CELLS + 1), 2 * CELLS * CELLS,
                                            indices, D3DFMT_INDEX16, grid, sizeof(Vertex));
}

static void draw(IDirect3DDevice9 *device, float seconds) {
    static const D3DCOLORVALUE colors[] = {{.9f, .2f, .15f, 1}, {.15f, .5f, .95f, 1}, {.95f, .75f, .15f, 1}};
    D3DXMATRIX world;
    IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, haze, 1, 0);
    draw_surface(device, ground, D3DXMatrixIdentity(&world), (D3DCOLORVALUE){.55f, .65f, .55f, 1}, 0);
    for (int i = 0; i < 14; i++) {
        D3DXMatrixRotationYawPitchRoll(&world, .8f * i + seconds / 2, 2.2f + .3f * i, 0);
        world._41 = (i % 2 ? 1 : -1) * (2.4f - .05f * i);
        world._43 = 2.5f * i - 1;
        draw_surface(device, ring, &world, colors[i % 3], .7f);
    }
}

const Example example = {"Light, texture and fog", WIDTH, HEIGHT, prepare, draw};
