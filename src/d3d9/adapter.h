/* The one adapter: its display and its capabilities. */
#pragma once
#include "d3d9/formats.h"

/* `in_software` gives the limits of software vertex processing. */
void adapter_get_caps(D3DDEVTYPE type, bool in_software, D3DCAPS9 *caps);

#define DESKTOP_FORMAT D3DFMT_X8R8G8B8
D3DDISPLAYMODE adapter_display_mode(void);
/* Until it is given back, the display reports this mode. A refresh rate of 0 means the real one. */
void adapter_take_display(const void *owner, D3DDISPLAYMODE mode);
void adapter_give_back_display(const void *owner);
bool adapter_has_mode(UINT width, UINT height);
/* What the GetDisplayModeEx calls give for a mode. Either result may be null. */
HRESULT adapter_extend_mode(D3DDISPLAYMODE mode, D3DDISPLAYMODEEX *extended, D3DDISPLAYROTATION *rotation);
/* The display format that goes with a full-screen back buffer. */
D3DFORMAT adapter_display_format(D3DFORMAT back_buffer);
