/* The functions that fill the device's vtable, one for each file of methods, and the helpers that those files share. */
#pragma once
#include "d3d9/device.h"

void buffer_add_methods(D3d9DeviceMethods *methods);
void cursor_add_methods(D3d9DeviceMethods *methods);
void declaration_add_methods(D3d9DeviceMethods *methods);
void light_add_methods(D3d9DeviceMethods *methods);
void palette_add_methods(D3d9DeviceMethods *methods);
void query_add_methods(D3d9DeviceMethods *methods);
void reset_add_methods(D3d9DeviceMethods *methods);
void binding_add_methods(D3d9DeviceMethods *methods);
void state_add_methods(D3d9DeviceMethods *methods);
void state_block_add_methods(D3d9DeviceMethods *methods);
void surface_add_methods(D3d9DeviceMethods *methods);
void swap_chain_add_methods(D3d9DeviceMethods *methods);
void target_add_methods(D3d9DeviceMethods *methods);
void texture_add_methods(D3d9DeviceMethods *methods);
void texture_update_add_methods(D3d9DeviceMethods *methods);
void transfer_add_methods(D3d9DeviceMethods *methods);

/* The work of Reset, also done at creation: recreates the back buffers and the automatic depth buffer, and binds
 * them. */
HRESULT device_reset(D3d9Device *device, D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode);

/* Returns D3D_OK, or the code with which Present reports a lost, hung or occluded device. */
HRESULT device_present_status(D3d9Device *device);

/* Binds a surface as a render target. Binding target 0 also resets the viewport and the scissor rectangle to cover the
 * surface. */
void target_bind_color(D3d9Device *device, uint32_t index, D3d9Surface *surface);
void target_bind_depth(D3d9Device *device, D3d9Surface *surface);

/* Rebuilds the renderer's list of targets. Call it when a bound surface has been given a different image. */
void target_refresh(D3d9Device *device);

/* Refuses a copy between surfaces if either is null or belongs to another device. */
HRESULT transfer_check_pair(const D3d9Device *device, const D3d9Surface *source, const D3d9Surface *destination);

/* Copies a rectangle, or all if that is null, to `point` in a surface of the same format. The pools may be any. */
HRESULT transfer_copy_rect(D3d9Surface *to, POINT point, const D3d9Surface *from, const RECT *rect);

/* Implements AMD's RESZ extension: copies the bound depth buffer into the texture of sampler 0. */
void transfer_resolve_depth(D3d9Device *device);

/* Logs a warning if a StretchRect to system memory was refused and the program did not then call
 * GetRenderTargetData. */
void transfer_warn_of_missed_readback(D3d9Device *device);

void cursor_release(D3d9Cursor *cursor);
