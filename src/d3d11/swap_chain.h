/* DXGI's swap chain. It is implemented here rather than in src/dxgi, since its buffers are the device's textures. */
#pragma once
#include "d3d11/context/context.h"
#include "present/presenter.h"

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
    uint32_t windowed_width, windowed_height;
    UINT source_width, source_height, frame_latency;
    DXGI_RGBA background;
} D3d11SwapChain;

static inline bool d3d11_is_flip_model(DXGI_SWAP_EFFECT effect) { return effect >= DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL; }

HRESULT WINAPI d3d11_present(D3d11SwapChain *chain, UINT interval, UINT flags, const DXGI_PRESENT_PARAMETERS *changes);
