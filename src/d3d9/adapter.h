/* The single adapter's display modes and capabilities, as the rest of Direct3D 9 needs them. */
#pragma once
#include "d3d9/device.h"

/* Creates the object that Direct3DCreate9 and its relatives return. Null means that memory ran out. */
IDirect3D9Ex *adapter_create_factory(D3d9Version version);

/* Fills in D3DCAPS9. With `in_software`, the vertex limits are those of software vertex processing. */
void adapter_get_caps(D3DDEVTYPE type, bool in_software, D3DCAPS9 *caps);

#define DESKTOP_FORMAT D3DFMT_X8R8G8B8
D3DDISPLAYMODE adapter_display_mode(void);

/* A full-screen swap chain claims the display. Until it gives the display back, adapter_display_mode reports `mode`,
 * whatever the real display does. A refresh rate of 0 stands for the real display's rate. */
void adapter_take_display(const void *owner, D3DDISPLAYMODE mode);
void adapter_give_back_display(const void *owner);
bool adapter_has_mode(UINT width, UINT height);

/* Fills in the results of a GetDisplayModeEx call from a D3DDISPLAYMODE. Either result may be null. */
HRESULT adapter_extend_mode(D3DDISPLAYMODE mode, D3DDISPLAYMODEEX *extended, D3DDISPLAYROTATION *rotation);

/* The display format that goes with a full-screen back buffer. */
D3DFORMAT adapter_display_format(D3DFORMAT back_buffer);
