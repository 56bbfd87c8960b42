/* Direct3D 10 and 10.1, as a second interface on Direct3D 11's objects.
 *
 * The device and each of its children have a `d3d10` member, whose address is their Direct3D 10 interface. It shares
 * the object's reference count and private data. Its methods translate their arguments and call the Direct3D 11 method
 * of the same name, so validation, state and drawing exist once. The functions that d3d10.dll exports are in
 * src/d3d10. */
#pragma once
#include "d3d11/pipeline_objects.h"

/* Both conversions accept null, and change no reference count. */
static inline void *d3d11_of(const void *d3d10) { return d3d10 ? ((const D3d11Interface *)d3d10)->owner : NULL; }
static inline void *d3d10_of(void *object) { return object ? &((D3d11Object *)object)->d3d10 : NULL; }

/* The Direct3D 11 device and its immediate context, from the Direct3D 10 interface of the device or of any child. */
static inline ID3D11Device *device_of(const D3d11Interface *self) {
    return (ID3D11Device *)((D3d11Object *)self->owner)->device;
}
static inline ID3D11DeviceContext *context_of(const D3d11Interface *self) {
    return (ID3D11DeviceContext *)((D3d11Object *)self->owner)->device->immediate;
}

/* Translates MiscFlags, and leaves out those that the other API lacks. */
UINT d3d10_misc_flags(UINT d3d11_flags);
UINT d3d11_misc_flags(UINT d3d10_flags);

/* Adds the methods of context.c to the device's vtable. */
void d3d10_add_context_methods(ID3D10Device1Vtbl *methods);
