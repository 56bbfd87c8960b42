/* A Windows program that does one of the things that games and their launchers do. Usage: game NAME [ARGUMENT] */
#ifdef _WIN32
#include "kit.h"

#include <assert.h>
#include <commctrl.h>
#include <d3d11.h>
#include <shellapi.h>
#include <stdio.h>

static const char *argument;

static void expect(int is_true, const char *what) { check(is_true ? S_OK : E_FAIL, what); }

static void present(void) {
    open_device(64, 64);
    DEV(Present, NULL, NULL, NULL, NULL);
}

/* By this time its launcher has gone. */
static void present_late(void) {
    Sleep(300);
    MessageBoxA(NULL, "Starting late", NULL, MB_OK);
    present();
    if (argument) exit((int)strtol(argument, NULL, 10));
}

/* Starts the program that is its argument in each way, one of them with an empty environment, and doesn't wait. */
static void launch(void) {
    char command[MAX_PATH], environment[] = "A=B\0";
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    snprintf(command, sizeof command, "%s present_late", argument);
    expect(CreateProcessA(NULL, command, NULL, NULL, FALSE, 0, environment, NULL, &startup, &child), "CreateProcess");
    expect((INT_PTR)ShellExecuteA(NULL, "open", argument, "present_late", NULL, SW_SHOW) > 32, "ShellExecute");
    expect(WinExec(command, SW_SHOW) > 31, "WinExec");
}

/* Shows a window, and waits for messages that never end it. */
static void hang(void) {
    open_window(40, 30, TRUE);
    for (MSG message; GetMessageA(&message, NULL, 0, 0);) DispatchMessageA(&message);
}

static void show_boxes(void) {
    typedef HRESULT WINAPI ShowTaskDialog(const TASKDIALOGCONFIG *, int *, int *, BOOL *);
    MSGBOXPARAMSW indirect = {sizeof indirect, .lpszText = L"Insert the disc", .dwStyle = MB_RETRYCANCEL};
    expect(MessageBoxA(NULL, "Two\r\nlines", "Game", MB_OKCANCEL) == IDOK, "MessageBoxA");
    expect(MessageBoxExW(NULL, L"Во весь экран?", NULL, MB_YESNO | MB_DEFBUTTON2, 0) == IDNO, "MessageBoxExW");
    expect(MessageBoxIndirectW(&indirect) == IDCANCEL, "MessageBoxIndirectW");

    /* Only the newer common controls have task dialogs, and a manifest chooses those. */
    ACTCTXA manifest = {sizeof manifest, ACTCTX_FLAG_RESOURCE_NAME_VALID, "C:\\windows\\system32\\shell32.dll",
                        .lpResourceName = MAKEINTRESOURCEA(124)};
    ActivateActCtx(CreateActCtxA(&manifest), &(ULONG_PTR){0});
    ShowTaskDialog *show = (void *)GetProcAddress(LoadLibraryA("comctl32.dll"), "TaskDialogIndirect");
    TASKDIALOGCONFIG dialog = {sizeof dialog, .pszMainInstruction = L"Safe mode?", .nDefaultButton = IDNO};
    int button = 0;
    expect(show && SUCCEEDED(show(&dialog, &button, NULL, NULL)) && button == IDNO, "TaskDialogIndirect");

    _set_error_mode(_OUT_TO_MSGBOX);
    _assert("has_texture", "level.c", 7);
}

static void nag(void) {
    while (MessageBoxA(NULL, "Again", NULL, MB_YESNO) == IDYES) {
    }
}

static void print_path(HMODULE module) {
    WCHAR path[MAX_PATH] = L"nothing";
    char text[3 * MAX_PATH];
    if (module) GetModuleFileNameW(module, path, MAX_PATH);
    WideCharToMultiByte(CP_UTF8, 0, path, -1, text, sizeof text, NULL, NULL);
    puts(text);
}

static void load_libraries(void) {
    expect(!GetModuleHandleA("d3dx9_30.dll"), "Loading only what is asked for");
    print_path(LoadLibraryA("d3dx9_30"));
    print_path(LoadLibraryA("d3dx9_31.dll"));
    print_path(LoadLibraryA("C:\\Windows\\System32\\d3d9.dll"));
    print_path(LoadLibraryA("d3d8.dll"));
    print_path(LoadLibraryW(L"C:/windows/system32/DXGI"));
    print_path(LoadLibraryExA("d3dcompiler_43.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32));
    SetDllDirectoryA("");
    print_path(LoadLibraryA("d3dx9_35.dll"));
    expect(LoadLibraryA("plugin.dll") != NULL, "Loading the plugin");
    print_path(GetModuleHandleA("d3dx9_42.dll"));
    expect(LoadLibraryA("d3dx10_42.dll") && LoadLibraryA("d2d1.dll"), "Loading Wine's DLLs");
}

static void use_another_api(void) { LoadLibraryA("ddraw.dll"); }

static void refuse_call(void) {
    open_device(64, 64);
    device->lpVtbl->EndScene(device);
}

/* Prints how many sixtieths of a second each of so many frames took. */
static void print_pace(const char *name, DWORD start, int frames) {
    printf("%s: %.1f\n", name, (GetTickCount() - start) * 0.06 / frames);
}

static void pace_direct3d_9(HWND window, UINT interval, const char *name) {
    enum { FRAMES = 8 };
    IDirect3DSwapChain9 *chain;
    D3DPRESENT_PARAMETERS parameters = {64,
                                        64,
                                        .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                        .hDeviceWindow = window,
                                        .Windowed = TRUE,
                                        .PresentationInterval = interval};
    DEV(CreateAdditionalSwapChain, &parameters, &chain);
    CALL(chain, Present, NULL, NULL, NULL, NULL, 0);
    DWORD start = GetTickCount();
    for (int i = 0; i < FRAMES; i++) CALL(chain, Present, NULL, NULL, NULL, NULL, 0);
    print_pace(name, start, FRAMES);

    int refusals = 0;
    for (int i = 0; i < 50; i++)
        refusals +=
            chain->lpVtbl->Present(chain, NULL, NULL, NULL, NULL, D3DPRESENT_DONOTWAIT) == D3DERR_WASSTILLDRAWING;
    printf("%s %s\n", name, refusals ? "refuses" : "never refuses");
    RELEASE(chain);
}

static void pace_direct3d_11(HWND window) {
    enum { FRAMES = 4 };
    IDXGISwapChain *chain;
    DXGI_SWAP_CHAIN_DESC desc = {.BufferDesc = {64, 64, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
                                 .SampleDesc.Count = 1,
                                 .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                 .BufferCount = 1,
                                 .OutputWindow = window,
                                 .Windowed = TRUE};
    check(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &desc,
                                        &chain, NULL, NULL, NULL),
          "D3D11CreateDeviceAndSwapChain");
    CALL(chain, Present, 3, 0);
    DWORD start = GetTickCount();
    for (int i = 0; i < FRAMES; i++) CALL(chain, Present, 3, 0);
    print_pace("three", start, FRAMES);

    int refusals = 0;
    for (int i = 0; i < 50; i++)
        refusals += chain->lpVtbl->Present(chain, 3, DXGI_PRESENT_DO_NOT_WAIT) == DXGI_ERROR_WAS_STILL_DRAWING;
    printf("three %s\n", refusals ? "refuses" : "never refuses");
    RELEASE(chain);
}

static void pace(void) {
    HWND window = open_window(64, 64, TRUE);
    open_device(64, 64);
    pace_direct3d_9(window, D3DPRESENT_INTERVAL_DEFAULT, "default");
    pace_direct3d_9(window, D3DPRESENT_INTERVAL_IMMEDIATE, "immediate");
    pace_direct3d_11(window);
}

/* Prints its folder and its last argument, which may be in any script. */
static void describe(void) {
    WCHAR folder[MAX_PATH];
    char text[2][3 * MAX_PATH];
    GetCurrentDirectoryW(MAX_PATH, folder);
    WideCharToMultiByte(CP_UTF8, 0, wcsrchr(folder, L'\\') + 1, -1, text[0], sizeof text[0], NULL, NULL);
    WideCharToMultiByte(CP_UTF8, 0, wcsrchr(GetCommandLineW(), L' ') + 1, -1, text[1], sizeof text[1], NULL, NULL);
    printf("in %s with %s\n", text[0], text[1]);
    print_path(GetModuleHandleA("d3d9.dll"));
    present();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } deeds[] = {{"present_late", present_late},
                 {"launch", launch},
                 {"hang", hang},
                 {"boxes", show_boxes},
                 {"nag", nag},
                 {"libraries", load_libraries},
                 {"other_api", use_another_api},
                 {"refused", refuse_call},
                 {"pace", pace},
                 {"describe", describe}};
    argument = argc > 2 ? argv[2] : NULL;
    for (size_t i = 0; argc > 1 && i < sizeof deeds / sizeof *deeds; i++)
        if (!strcmp(argv[1], deeds[i].name)) deeds[i].run();
    return 0;
}
#endif
