/* Direct3D 8: a texture of palette indices that never changes, animated by rewriting the palette. */
#include "example_window.h"

#include <d3d8.h>
#include <math.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

enum { WIDTH = 640, HEIGHT = 480, SIDE = 256 };

static IDirect3DDevice8 *device;

static void make_texture(void) {
    IDirect3DTexture8 *texture;
    D3DLOCKED_RECT locked;
    CHECK(IDirect3DDevice8_CreateTexture(device, SIDE, SIDE, 1, 0, D3DFMT_P8, D3DPOOL_MANAGED, &texture));
    CHECK(IDirect3DTexture8_LockRect(texture, 0, &locked, NULL, 0));
    for (int y = 0; y < SIDE; y++) {
        BYTE *row = (BYTE *)locked.pBits + y * locked.Pitch;
        for (int x = 0; x < SIDE; x++)
            row[x] = (BYTE)(128 + 42 * (sinf(x / 23.f) + sinf(y / 17.f) + sinf(hypotf(x - 90, y - 150) / 13)));
    }
    IDirect3DTexture8_UnlockRect(texture, 0);

    IDirect3DDevice8_SetTexture(device, 0, (IDirect3DBaseTexture8 *)texture);
    IDirect3DTexture8_Release(texture); /* The device holds it from here on. */
    IDirect3DDevice8_SetTextureStageState(device, 0, D3DTSS_MAGFILTER, D3DTEXF_LINEAR);
    IDirect3DDevice8_SetTextureStageState(device, 0, D3DTSS_ADDRESSU, D3DTADDRESS_CLAMP);
    IDirect3DDevice8_SetTextureStageState(device, 0, D3DTSS_ADDRESSV, D3DTADDRESS_CLAMP);
}

/* A declaration with no code describes the vertices to the fixed-function pipeline. */
static void declare_vertices(void) {
    static const DWORD declaration[] = {D3DVSD_STREAM(0), D3DVSD_REG(D3DVSDE_POSITION, D3DVSDT_FLOAT3),
                                        D3DVSD_REG(D3DVSDE_TEXCOORD0, D3DVSDT_FLOAT2), D3DVSD_END()};
    DWORD handle;
    CHECK(IDirect3DDevice8_CreateVertexShader(device, declaration, NULL, &handle, 0));
    IDirect3DDevice8_SetVertexShader(device, handle);
    IDirect3DDevice8_SetRenderState(device, D3DRS_LIGHTING, FALSE);
}

static BYTE wave(float angle) { return (BYTE)(128 + 127 * sinf(angle)); }

static void draw(float seconds) {
    static const float corners[4][5] = {{-1, 1, 0, 0, 0}, {1, 1, 0, 1, 0}, {-1, -1, 0, 0, 1}, {1, -1, 0, 1, 1}};
    PALETTEENTRY palette[256];
    for (int i = 0; i < 256; i++) {
        float angle = i / 20.f + 2 * seconds;
        palette[i] = (PALETTEENTRY){wave(angle), wave(angle + 1), wave(angle + 2.5f), 255};
    }
    IDirect3DDevice8_SetPaletteEntries(device, 0, palette);
    IDirect3DDevice8_SetCurrentTexturePalette(device, 0);

    IDirect3DDevice8_BeginScene(device);
    IDirect3DDevice8_DrawPrimitiveUP(device, D3DPT_TRIANGLESTRIP, 2, corners, sizeof *corners);
    IDirect3DDevice8_EndScene(device);
}

static void save_picture(const char *path) {
    static BYTE rgb[HEIGHT][WIDTH][3];
    IDirect3DSurface8 *back_buffer, *copy;
    D3DLOCKED_RECT locked;
    draw(0);
    CHECK(IDirect3DDevice8_GetRenderTarget(device, &back_buffer));
    CHECK(IDirect3DDevice8_CreateImageSurface(device, WIDTH, HEIGHT, D3DFMT_X8R8G8B8, &copy));
    CHECK(IDirect3DDevice8_CopyRects(device, back_buffer, NULL, 0, copy, NULL));

    CHECK(IDirect3DSurface8_LockRect(copy, &locked, NULL, D3DLOCK_READONLY));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 3; c++) rgb[y][x][c] = ((BYTE *)locked.pBits)[y * locked.Pitch + 4 * x + 2 - c];
    IDirect3DSurface8_UnlockRect(copy);
    check(stbi_write_png(path, WIDTH, HEIGHT, 3, rgb, 0) ? S_OK : E_FAIL, "Saving the picture");
    IDirect3DSurface8_Release(copy);
    IDirect3DSurface8_Release(back_buffer);
}

int main(int argc, char **argv) {
    HWND window = open_window("Plasma", WIDTH, HEIGHT, wants_window(argc, argv));
    D3DPRESENT_PARAMETERS present = {WIDTH, HEIGHT, D3DFMT_X8R8G8B8, .SwapEffect = D3DSWAPEFFECT_COPY_VSYNC,
                                     .Windowed = TRUE};
    IDirect3D8 *d3d = Direct3DCreate8(D3D_SDK_VERSION);
    check(d3d ? S_OK : E_FAIL, "Direct3DCreate8");
    CHECK(IDirect3D8_CreateDevice(d3d, D3DADAPTER_DEFAULT, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING,
                                  &present, &device));
    make_texture();
    declare_vertices();

    if (argc == 2) save_picture(argv[1]);
    for (DWORD start = milliseconds(); argc == 1 && stays_open();) {
        draw((milliseconds() - start) / 1000.f);
        CHECK(IDirect3DDevice8_Present(device, NULL, NULL, NULL, NULL));
    }
    IDirect3DDevice8_Release(device);
    IDirect3D8_Release(d3d);
    return 0;
}
