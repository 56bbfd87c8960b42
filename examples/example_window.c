/* The examples' window, from Win32 on Windows and from SDL2 elsewhere, and their command line. */
#include "example_window.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
static LRESULT CALLBACK handle_message(HWND window, UINT message, WPARAM w, LPARAM l) {
    if (message != WM_CLOSE) return DefWindowProcA(window, message, w, l);
    PostQuitMessage(0);
    return 0;
}

HWND open_window(const char *title, int width, int height, BOOL visible) {
    RECT rect = {0, 0, width, height};
    RegisterClassA(&(WNDCLASSA){
        .lpfnWndProc = handle_message, .hCursor = LoadCursor(NULL, IDC_ARROW), .lpszClassName = "example"});
    AdjustWindowRect(&rect, WS_OVERLAPPEDWINDOW, FALSE);
    return CreateWindowA("example", title, WS_OVERLAPPEDWINDOW | (visible ? WS_VISIBLE : 0), CW_USEDEFAULT,
                         CW_USEDEFAULT, rect.right - rect.left, rect.bottom - rect.top, NULL, NULL, NULL, NULL);
}

BOOL stays_open(void) {
    Sleep(8);
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE); DispatchMessageA(&message))
        if (message.message == WM_QUIT) return FALSE;
    return TRUE;
}

DWORD milliseconds(void) { return GetTickCount(); }

#else
#include <SDL2/SDL.h>

HWND open_window(const char *title, int width, int height, BOOL visible) {
    if (!visible) return NULL;
    SDL_Window *window =
        SDL_CreateWindow(title, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, width, height, SDL_WINDOW_RESIZABLE);
    if (window && strcmp(SDL_GetCurrentVideoDriver(), "offscreen") != 0) return window;
    fputs("There is no display to open a window on. Name a PNG file to save a picture instead.\n", stderr);
    exit(1);
}

BOOL stays_open(void) {
    SDL_Delay(8);
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (event.type == SDL_QUIT) return FALSE;
    return TRUE;
}

DWORD milliseconds(void) { return SDL_GetTicks(); }
#endif

void check(HRESULT result, const char *call) {
    if (SUCCEEDED(result)) return;
    fprintf(stderr, "%s failed: 0x%08x\n", call, (unsigned)result);
    exit(1);
}

BOOL wants_window(int argc, char **argv) {
    if (argc == 1 || (argc == 2 && argv[1][0] != '-')) return argc == 1;
    fprintf(stderr, "usage: %s [FILE.png]\n", argv[0]);
    exit(2);
}
