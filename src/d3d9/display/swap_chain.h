/* Direct3D 9's swap chain, which swap_chain.c, present.c and fullscreen.c implement between them. */
#pragma once
#include "d3d9/device.h"
#include "d3d9/display/system.h"
#include "present/presenter.h"

enum { MAX_BACK_BUFFERS = 3, MAX_BACK_BUFFERS_EX = 30 };

struct D3d9SwapChain {
    D3d9Object object;
    D3DPRESENT_PARAMETERS parameters; /* The program's parameters, with every default filled in. */
    D3d9Surface *buffers[MAX_BACK_BUFFERS_EX];
    RenderImage *front; /* The frame last presented, unless buffers[0]->is_on_display says that it is still there. */
    Presenter presenter;
    FocusWatch *focus;
    WindowGamma gamma;
};

/* swap_chain.c */

/* Creates a swap chain that has no buffers yet. Returns null when memory runs out. */
D3d9SwapChain *swap_chain_create(D3d9Device *device);

/* Validates presentation parameters, and fills in the size, format and buffer count where the program gave 0. */
HRESULT swap_chain_check_parameters(const D3d9Device *device, D3DPRESENT_PARAMETERS *parameters);

/* Replaces the swap chain's buffers with new ones. A failure leaves the old buffers. */
HRESULT swap_chain_make_buffers(D3d9SwapChain *chain, const D3DPRESENT_PARAMETERS *parameters);

/* present.c */

HRESULT WINAPI swap_chain_present(void *self, const RECT *source, const RECT *destination, HWND window,
                                  const RGNDATA *dirty, DWORD flags);
HRESULT WINAPI swap_chain_get_front_buffer(void *self, IDirect3DSurface9 *destination);
HRESULT WINAPI swap_chain_get_raster_status(void *self, D3DRASTER_STATUS *status);

/* Saves the presented frame in chain->front. Call this before changing a back buffer that doubles as the front buffer.
 * `whole` says that the change will overwrite all of the back buffer. */
void swap_chain_keep_front(D3d9SwapChain *chain, bool whole);

/* fullscreen.c */

/* Enters or leaves full screen, according to the swap chain's Windowed parameter. */
void fullscreen_update(D3d9SwapChain *chain);
void fullscreen_leave(D3d9SwapChain *chain);
