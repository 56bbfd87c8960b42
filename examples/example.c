/* Runs a Direct3D 9 example: in a window, or with none to save a picture. */
#include "example.h"

static void draw_frame(IDirect3DDevice9 *device, float seconds) {
    IDirect3DDevice9_BeginScene(device);
    example.draw(device, seconds);
    IDirect3DDevice9_EndScene(device);
}

static void save_picture(IDirect3DDevice9 *device, const char *path) {
    IDirect3DSurface9 *back_buffer;
    draw_frame(device, 0);
    CHECK(IDirect3DDevice9_GetBackBuffer(device, 0, 0, D3DBACKBUFFER_TYPE_MONO, &back_buffer));
    CHECK(D3DXSaveSurfaceToFileA(path, D3DXIFF_PNG, back_buffer, NULL, NULL));
    IDirect3DSurface9_Release(back_buffer);
}

int main(int argc, char **argv) {
    HWND window = open_window(example.title, example.width, example.height, wants_window(argc, argv));
    D3DPRESENT_PARAMETERS present = {.BackBufferWidth = example.width,
                                     .BackBufferHeight = example.height,
                                     .BackBufferFormat = D3DFMT_X8R8G8B8,
                                     .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                     .Windowed = TRUE,
                                     .EnableAutoDepthStencil = TRUE,
                                     .AutoDepthStencilFormat = D3DFMT_D24S8};
    IDirect3D9 *d3d = Direct3DCreate9(D3D_SDK_VERSION);
    IDirect3DDevice9 *device;
    check(d3d ? S_OK : E_FAIL, "Direct3DCreate9");
    CHECK(IDirect3D9_CreateDevice(d3d, D3DADAPTER_DEFAULT, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING,
                                  &present, &device));
    if (example.prepare) example.prepare(device);

    if (argc == 2) save_picture(device, argv[1]);
    for (DWORD start = milliseconds(); argc == 1 && stays_open();) {
        draw_frame(device, (milliseconds() - start) / 1000.f);
        CHECK(IDirect3DDevice9_Present(device, NULL, NULL, NULL, NULL));
    }
    IDirect3DDevice9_Release(device);
    IDirect3D9_Release(d3d);
    return 0;
}
