/* Swap chains. */
#pragma once
#include "d3d9/device.h"
#include "d3d9/display/system.h"
#include "window/window.h"

enum { MAX_BACK_BUFFERS = 3, MAX_BACK_BUFFERS_EX = 30 };

struct D3d9SwapChain {
    D3d9Object object;
    D3DPRESENT_PARAMETERS parameters; /* With nothing left to a default. */
    Surface *buffers[MAX_BACK_BUFFERS_EX];
    RenderImage *front;     /* What was last presented, unless the first back buffer is on display. */
    RenderImage *converted; /* The same in one sample of X8R8G8B8, for buffers that are anything else. */
    WindowOutput output;
    Focus *focus;
    WindowGamma gamma;
    UINT present_count;
};

/* swap_chain.c */

/* It has no buffers yet. Null when memory runs out. */
D3d9SwapChain *swap_chain_create(D3d9Device *device);
/* Checks the parameters, and fills in the size, format and count where they are 0. */
HRESULT swap_chain_check_parameters(const D3d9Device *device, D3DPRESENT_PARAMETERS *parameters);
/* Replaces the buffers. On failure the old ones stay. */
HRESULT swap_chain_make_buffers(D3d9SwapChain *chain, const D3DPRESENT_PARAMETERS *parameters);

/* present.c */

HRESULT WINAPI swap_chain_present(void *self, const RECT *source, const RECT *destination, HWND window,
                                  const RGNDATA *dirty, DWORD flags);
HRESULT WINAPI swap_chain_get_front_buffer(void *self, IDirect3DSurface9 *destination);
HRESULT WINAPI swap_chain_get_raster_status(void *self, D3DRASTER_STATUS *status);
void swap_chain_wait_for_blank(void);
/* The back buffer on display is about to change, wholly or in part: gives the front buffer its own image. */
void swap_chain_keep_front(D3d9SwapChain *chain, bool whole);

/* fullscreen.c */

/* Takes or gives back the display, as the parameters say. */
void fullscreen_update(D3d9SwapChain *chain);
void fullscreen_leave(D3d9SwapChain *chain);
