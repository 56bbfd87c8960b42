/* Presents a Direct3D 9 frame whose markers and debug names are markup. It draws with fixed function to a texture,
 * where pixel 10,10 rejects many fragments, and copies that to the back buffer. It also samples a cube map and a
 * volume. */
#include "kit.h"

enum { SIDE = 64, HIDDEN_DRAWS = 300, TEXTURE_SIDE = 4 };

#define MARKUP "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"

static void name(void *resource) {
    static const GUID debug_name = {0x429b8c22, 0x9188, 0x4b0c, {0x87, 0x42, 0xac, 0xb0, 0xbf, 0x85, 0xc2, 0x00}};
    CALL((IDirect3DResource9 *)resource, SetPrivateData, &debug_name, MARKUP, sizeof MARKUP - 1, 0);
}

static void draw_triangle(DWORD color, float z) {
    ScreenVertex vertices[3] = {{2, 2, z, 1, color, 0, 0}, {34, 2, z, 1, color, 0, 0}, {2, 34, z, 1, color, 0, 0}};
    DEV(SetFVF, SCREEN_FVF);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, vertices, sizeof *vertices);
}

/* Gives each texel its position as its colour, and its width as its alpha. */
static void WINAPI fill(D3DXVECTOR4 *color, const D3DXVECTOR3 *position, const D3DXVECTOR3 *size, void *context) {
    (void)context;
    *color = (D3DXVECTOR4){position->x, position->y, position->z, size->x};
}

static void draw_with(void *texture) {
    DEV(SetTexture, 0, texture);
    draw_triangle(0xffffffff, .75f);
    DEV(SetTexture, 0, NULL);
}

static void draw_textures(void) {
    IDirect3DCubeTexture9 *cube;
    IDirect3DVolumeTexture9 *volume;
    DEV(CreateCubeTexture, TEXTURE_SIDE, 0, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED, &cube, NULL);
    DEV(CreateVolumeTexture, TEXTURE_SIDE, TEXTURE_SIDE, TEXTURE_SIDE, 0, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED,
        &volume, NULL);
    name(cube);
    name(volume);

    draw_with(cube); /* This makes the filling a write within the frame. */
    check(D3DXFillCubeTexture(cube, fill, NULL), "D3DXFillCubeTexture");
    check(D3DXFillVolumeTexture(volume, fill, NULL), "D3DXFillVolumeTexture");
    draw_with(cube);
    draw_with(volume);
    RELEASE(cube);
    RELEASE(volume);
}

int main(void) {
    open_device(SIDE, SIDE);
    name(target);
    name(depth);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0xff000040, 1, 0);
    DEV(BeginScene);
    D3DPERF_BeginEvent(0, L"" MARKUP);
    D3DPERF_SetMarker(0, L"" MARKUP);
    draw_textures();
    draw_triangle(0xffff0000, .25f);
    D3DPERF_EndEvent();
    for (int i = 0; i < HIDDEN_DRAWS; i++) draw_triangle(0xff00ff00, .5f);
    DEV(EndScene);

    IDirect3DSurface9 *back_buffer;
    DEV(GetBackBuffer, 0, 0, D3DBACKBUFFER_TYPE_MONO, &back_buffer);
    DEV(StretchRect, target, NULL, back_buffer, NULL, D3DTEXF_NONE);
    RELEASE(back_buffer);
    DEV(Present, NULL, NULL, NULL, NULL);
    close_device();
    return 0;
}
