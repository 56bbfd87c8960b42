/* Present, seen from outside: what a Win32 window shows, and what full screen does to it. Windows only. */
#include "expect.h"
#include <d3d11.h>
#include <dxgi1_3.h>

enum { SIDE = 64 };
static const DWORD quarters[4] = {0xff0000, 0x00ff00, 0x0000ff, 0x808080};

static HWND window;

static D3DPRESENT_PARAMETERS parameters(UINT columns, UINT rows, BOOL windowed) {
    return (D3DPRESENT_PARAMETERS){.BackBufferWidth = columns,
                                   .BackBufferHeight = rows,
                                   .BackBufferFormat = D3DFMT_X8R8G8B8,
                                   .SwapEffect = D3DSWAPEFFECT_COPY,
                                   .Windowed = windowed};
}

static void expect_shown(int x, int y, DWORD wanted) {
    HDC context = GetDC(window);
    COLORREF color = GetPixel(context, x, y);
    ReleaseDC(window, context);
    expect_color(x, y, D3DCOLOR_XRGB(GetRValue(color), GetGValue(color), GetBValue(color)), wanted);
}

static void expect_client_size(long columns, long rows) {
    RECT client;
    GetClientRect(window, &client);
    expect("client width", client.right, columns);
    expect("client height", client.bottom, rows);
}

static void the_frame_is_stretched_over_the_window(void) {
    DEV(Present, NULL, NULL, NULL, NULL);
    for (int i = 0; i < 4; i++) expect_shown(i % 2 ? 102 : 98, i / 2 ? 52 : 48, quarters[i]);
}

static void rectangles_choose_what_goes_where(void) {
    DEV(Present, &(RECT){0, 0, 32, 32}, NULL, NULL, NULL);
    DEV(Present, &(RECT){32, 40, 64, 60}, &(RECT){10, 20, 42, 40}, NULL, NULL);
    expect_shown(10, 20, quarters[3]);
    expect_shown(41, 39, quarters[3]);
    expect_shown(9, 20, quarters[0]);
    expect_shown(41, 40, quarters[0]);
}

static void steady_frames_reach_the_window(void) {
    D3DPRESENT_PARAMETERS windowed = parameters(SIDE, SIDE, TRUE);
    windowed.PresentationInterval = D3DPRESENT_INTERVAL_IMMEDIATE;
    DEV(Reset, &windowed);
    for (DWORD color = 1; color <= 30; color++) {
        DEV(Clear, 0, NULL, D3DCLEAR_TARGET, color, 1, 0);
        DEV(Present, NULL, &(RECT){(LONG)color, 0, (LONG)color + 1, 9}, NULL, NULL);
    }
    DEV(Reset, &windowed);
    for (DWORD color = 1; color <= 30; color++) expect_shown((int)color, 4, color);
}

static void full_screen_is_undone_by_reset(void) {
    D3DPRESENT_PARAMETERS full = parameters(800, 600, FALSE), windowed = parameters(SIDE, SIDE, TRUE);
    int screen_width = GetSystemMetrics(SM_CXSCREEN);
    DEV(Reset, &full);
    expect_client_size(800, 600);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET, 0x123456, 1, 0);
    DEV(Present, NULL, NULL, NULL, NULL);
    expect_shown(799, 599, 0x123456);
    DEV(Reset, &windowed);
    expect("screen width", GetSystemMetrics(SM_CXSCREEN), screen_width);
}

static void expect_level(HRESULT wanted) {
    expect("TestCooperativeLevel", device->lpVtbl->TestCooperativeLevel(device), wanted);
}

static void the_background_loses_a_full_screen_device(void) {
    D3DPRESENT_PARAMETERS full = parameters(800, 600, FALSE), windowed = parameters(SIDE, SIDE, TRUE);
    LONG_PTR procedure = GetWindowLongPtrA(window, GWLP_WNDPROC);
    DEV(Reset, &full);
    SendMessageA(window, WM_ACTIVATEAPP, FALSE, 0);
    expect_level(D3DERR_DEVICELOST);
    expect("minimized", IsIconic(window), TRUE);
    expect("Reset", device->lpVtbl->Reset(device, &full), D3DERR_DEVICELOST);
    ShowWindow(window, SW_RESTORE);
    SendMessageA(window, WM_ACTIVATEAPP, TRUE, 0);
    expect_level(D3DERR_DEVICENOTRESET);
    DEV(Reset, &windowed);
    expect_level(D3D_OK);
    expect("the window procedure is back", GetWindowLongPtrA(window, GWLP_WNDPROC) == procedure, TRUE);
}

static void gdi_draws_into_a_surface(void) {
    IDirect3DSurface9 *surface, *back;
    HDC context;
    DEV(CreateOffscreenPlainSurface, SIDE, SIDE, D3DFMT_R5G6B5, D3DPOOL_DEFAULT, &surface, NULL);
    CALL(surface, GetDC, &context);
    PatBlt(context, 0, 0, SIDE, SIDE / 2, WHITENESS);
    CALL(surface, ReleaseDC, context);
    DEV(GetRenderTarget, 0, &back);
    DEV(StretchRect, surface, NULL, back, NULL, D3DTEXF_NONE);
    DEV(Present, NULL, NULL, NULL, NULL);
    expect_shown(100, 48, 0xffffff);
    expect_shown(100, 52, 0);
    RELEASE(back);
    RELEASE(surface);
}

static void the_cursor_is_the_systems(void) {
    IDirect3DSurface9 *picture;
    ICONINFO shown = {0};
    DEV(CreateOffscreenPlainSurface, 32, 32, D3DFMT_A8R8G8B8, D3DPOOL_SCRATCH, &picture, NULL);
    DEV(SetCursorProperties, 5, 7, picture);
    RELEASE(picture);
    device->lpVtbl->ShowCursor(device, TRUE);
    GetIconInfo(GetCursor(), &shown);
    expect("hot spot", (long)shown.yHotspot, 7);
    device->lpVtbl->ShowCursor(device, FALSE);
    expect("hidden", GetCursor() == NULL, TRUE);
}

static void a_destroyed_window_is_survived(void) {
    DestroyWindow(window);
    expect("Present", device->lpVtbl->Present(device, NULL, NULL, NULL, NULL), D3D_OK);
}

static void begin_case(void) {
    D3DPRESENT_PARAMETERS present = parameters(SIDE, SIDE, TRUE);
    IDirect3D9 *d3d = Direct3DCreate9(D3D_SDK_VERSION);
    window = open_window(200, 100, TRUE);
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);) DispatchMessageA(&message);
    CALL(d3d, CreateDevice, 0, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING, &present, &device);
    RELEASE(d3d);
    for (int i = 0; i < 4; i++) {
        int x = i % 2 * SIDE / 2, y = i / 2 * SIDE / 2;
        DEV(Clear, 1, &(D3DRECT){x, y, x + SIDE / 2, y + SIDE / 2}, D3DCLEAR_TARGET, quarters[i], 1, 0);
    }
}

static IDXGISwapChain2 *make_dxgi_chain(DXGI_SWAP_EFFECT effect, UINT flags, IDXGIFactory2 **factory) {
    DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {SIDE, SIDE, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 .SampleDesc = {1, 0},
                                 .BufferCount = 2,
                                 .OutputWindow = window,
                                 .Windowed = TRUE,
                                 .SwapEffect = effect,
                                 .Flags = flags};
    IDXGISwapChain2 *chain;
    expect("creation",
           D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &desc,
                                         (IDXGISwapChain **)&chain, NULL, NULL, NULL),
           S_OK);
    chain->lpVtbl->GetParent(chain, &IID_IDXGIFactory2, (void **)factory);
    return chain;
}

static void post_and_handle(UINT kind, WPARAM first, LPARAM second) {
    PostMessageW(window, kind, first, second);
    for (MSG message; PeekMessageW(&message, NULL, 0, 0, PM_REMOVE);) DispatchMessageW(&message);
}

static void alt_enter_switches_dxgi_unless_forbidden(void) {
    IDXGIFactory2 *factory;
    IDXGISwapChain2 *chain = make_dxgi_chain(DXGI_SWAP_EFFECT_DISCARD, 0, &factory);
    RECT windowed;
    GetClientRect(window, &windowed);
    for (int press = 0; press < 3; press++) {
        if (press == 2) factory->lpVtbl->MakeWindowAssociation(factory, window, DXGI_MWA_NO_ALT_ENTER);
        post_and_handle(WM_SYSKEYDOWN, VK_RETURN, KF_ALTDOWN << 16);
        if (press)
            expect_client_size(windowed.right, windowed.bottom);
        else
            expect_client_size(GetSystemMetrics(SM_CXSCREEN), GetSystemMetrics(SM_CYSCREEN));
    }
    RELEASE(chain);
    RELEASE(factory);
}

static void a_minimized_window_occludes_dxgi(void) {
    IDXGIFactory2 *factory;
    IDXGISwapChain2 *chain = make_dxgi_chain(DXGI_SWAP_EFFECT_DISCARD, 0, &factory);
    HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);
    factory->lpVtbl->RegisterOcclusionStatusEvent(factory, event, &(DWORD){0});
    for (int is_restored = 0; is_restored < 2; is_restored++) {
        ShowWindow(window, is_restored ? SW_RESTORE : SW_MINIMIZE);
        expect("Present", chain->lpVtbl->Present(chain, 0, 0), is_restored ? S_OK : DXGI_STATUS_OCCLUDED);
        post_and_handle(WM_NULL, 0, 0);
        expect("the notice", WaitForSingleObject(event, 0), WAIT_OBJECT_0);
    }
    RELEASE(chain);
    RELEASE(factory);
    CloseHandle(event);
}

static void each_present_allows_one_more_frame(void) {
    IDXGIFactory2 *factory;
    IDXGISwapChain2 *chain =
        make_dxgi_chain(DXGI_SWAP_EFFECT_FLIP_DISCARD, DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT, &factory);
    HANDLE waitable = chain->lpVtbl->GetFrameLatencyWaitableObject(chain);
    for (int frame = 0; frame < 2; frame++) {
        expect("the first wait", WaitForSingleObject(waitable, 0), WAIT_OBJECT_0);
        expect("the second wait", WaitForSingleObject(waitable, 0), WAIT_TIMEOUT);
        chain->lpVtbl->Present(chain, 0, 0);
    }
    CloseHandle(waitable);
    RELEASE(chain);
    RELEASE(factory);
}

static void end_case(void) {
    RELEASE(device);
    DestroyWindow(window);
}

int main(void) {
    static const Case cases[] = {CASE(the_frame_is_stretched_over_the_window),
                                 CASE(rectangles_choose_what_goes_where),
                                 CASE(steady_frames_reach_the_window),
                                 CASE(full_screen_is_undone_by_reset),
                                 CASE(the_background_loses_a_full_screen_device),
                                 CASE(gdi_draws_into_a_surface),
                                 CASE(the_cursor_is_the_systems),
                                 CASE(alt_enter_switches_dxgi_unless_forbidden),
                                 CASE(a_minimized_window_occludes_dxgi),
                                 CASE(each_present_allows_one_more_frame),
                                 CASE(a_destroyed_window_is_survived)};
    return run_cases(cases, ARRAYSIZE(cases), begin_case, end_case);
}
