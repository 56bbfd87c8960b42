/* The parts of the device's vtable, and what those files share. */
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

/* Makes the swap chain's buffers and the automatic depth buffer anew, and binds them. */
HRESULT device_reset(D3d9Device *device, D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode);
/* What Present gives, if not D3D_OK. */
HRESULT device_present_status(D3d9Device *device);

/* Binding the first target sets the viewport and the scissor rectangle to all of it. */
void target_bind_color(D3d9Device *device, uint32_t index, Surface *surface);
void target_bind_depth(D3d9Device *device, Surface *surface);
/* For when a bound surface has been given another image. */
void target_refresh(D3d9Device *device);

/* AMD's RESZ: copies the depth buffer to the texture of the first sampler. */
void transfer_resolve_depth(D3d9Device *device);
/* Warns of a StretchRect to system memory that no GetRenderTargetData has followed. */
void transfer_warn_of_missed_readback(D3d9Device *device);

void cursor_release(D3d9Cursor *cursor);
