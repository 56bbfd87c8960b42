/* DXGI's swap chain. It is implemented here rather than in src/dxgi, since its buffers are the device's textures. */
#pragma once
#include "d3d11/context/context.h"
#include "dxgi/shared_state.h"
#include "present/presenter.h"
#include "window/takeover.h"

typedef struct {
    D3d11Object object;
    IDXGIFactory *factory;
    HWND window;
    DXGI_SWAP_CHAIN_DESC1 desc;
    DXGI_SWAP_CHAIN_FULLSCREEN_DESC fullscreen;
    /* The back buffers, on which the swap chain keeps internal references. With a DISCARD swap effect only the first
     * exists. */
    D3d11Resource *buffers[DXGI_MAX_SWAP_CHAIN_BUFFERS];
    /* For Present1 with dirty rectangles: the image in which the frame is put together, and whether the last buffer
     * holds an earlier frame to fill it from. */
    RenderImage *composed;
    bool has_previous_frame;
    Presenter presenter;

    DxgiFactory *own_factory; /* `factory` again, or null if that is not rhw's. */
    DxgiOutput *output;       /* The output that the swap chain covers in full screen, and otherwise null. */
    atomic_bool is_changing_mode;
    WindowTakeover takeover;
    WindowWatch watch;

    HANDLE latency_semaphore; /* Null unless the swap chain is waitable. */
    DXGI_FRAME_STATISTICS statistics;
    UINT source_width, source_height, frame_latency;
    DXGI_RGBA background;
} D3d11SwapChain;

static inline bool d3d11_is_flip_model(DXGI_SWAP_EFFECT effect) { return effect >= DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL; }

/* fullscreen.c. The device must not be locked in the functions that change the window, since that runs the program's
 * window procedure, which may use the device. */

HRESULT WINAPI d3d11_set_fullscreen(D3d11SwapChain *chain, BOOL is_fullscreen, IDXGIOutput *output);
HRESULT WINAPI d3d11_get_fullscreen(D3d11SwapChain *chain, BOOL *is_fullscreen, IDXGIOutput **output);
HRESULT WINAPI d3d11_resize_target(D3d11SwapChain *chain, const DXGI_MODE_DESC *mode);
HRESULT WINAPI d3d11_get_containing_output(D3d11SwapChain *chain, IDXGIOutput **result);
/* Leaves full screen if the display or the focus has been taken away. Returns false if it was the focus. */
bool d3d11_keep_fullscreen(D3d11SwapChain *chain);
/* Starts to answer Alt+Enter, and to tell the factory's listeners about occlusion. */
void d3d11_watch_window(D3d11SwapChain *chain);

/* present.c */

/* Lets a program that waits on the swap chain start that many more frames. */
void d3d11_allow_frames(D3d11SwapChain *chain, UINT count);
HRESULT WINAPI d3d11_present(D3d11SwapChain *chain, UINT interval, UINT flags, const DXGI_PRESENT_PARAMETERS *changes);
