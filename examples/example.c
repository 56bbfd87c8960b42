/* Runs an example: in a Win32 window on Windows, in an SDL2 window elsewhere, or with no window to save a picture. */
#include "example.h"

#include <stdio.h>

#ifdef _WIN32
static LRESULT CALLBACK handle_message(HWND window, UINT message, WPARAM w, LPARAM l) {
    if (message != WM_CLOSE) return DefWindowProcA(window, message, w, l);
    PostQuitMessage(0);
    return 0;
}

static HWND open_window(BOOL visible) {
    RECT rect = {0, 0, example.width, example.height};
    RegisterClassA(&(WNDCLASSA){
        .lpfnWndProc = handle_message, .hCursor = LoadCursor(NULL, IDC_ARROW), .lpszClassName = "example"});
    AdjustWindowRect(&rect, WS_OVERLAPPEDWINDOW, FALSE);
    return CreateWindowA("example", example.title, WS_OVERLAPPEDWINDOW | (visible ? WS_VISIBLE : 0), CW_USEDEFAULT,
                         CW_USEDEFAULT, rect.right - rect.left, rect.bottom - rect.top, NULL, NULL, NULL, NULL);
}

static BOOL stays_open(void) {
    Sleep(8);
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE); DispatchMessageA(&message))
        if (message.message == WM_QUIT) return FALSE;
    return TRUE;
}

static DWORD milliseconds(void) { return GetTickCount(); }

#else
#include <SDL2/SDL.h>

static HWND open_window(BOOL visible) {
    if (!visible) return NULL;
    SDL_Window *window = SDL_CreateWindow(example.title, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                                          example.width, example.height, SDL_WINDOW_RESIZABLE);
    if (window && strcmp(SDL_GetCurrentVideoDriver(), "offscreen") != 0) return window;
    fputs("There is no display to open a window on. Name a PNG file to save a picture instead.\n", stderr);
    exit(1);
}

static BOOL stays_open(void) {
    SDL_Delay(8);
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (event.type == SDL_QUIT) return FALSE;
    return TRUE;
}

static DWORD milliseconds(void) { return SDL_GetTicks(); }
#endif

void check(HRESULT result, const char *call) {
    if (SUCCEEDED(result)) return;
    fprintf(stderr, "%s failed: 0x%08x\n", call, (unsigned)result);
    exit(1);
}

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
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fprintf(stderr, "usage: %s [FILE.png]\n", argv[0]);
        return 2;
    }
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
    CHECK(IDirect3D9_CreateDevice(d3d, D3DADAPTER_DEFAULT, D3DDEVTYPE_HAL, open_window(argc == 1),
                                  D3DCREATE_HARDWARE_VERTEXPROCESSING, &present, &device));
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
