/* What every part of D3DX 9 shares: its headers, buffers, and methods that many interfaces have. */
#pragma once
#include "image/d3dx_common.h"
#include <d3dx9.h>

/* Defines the GetDevice method of `Interface`, whose object is a struct `Type` with a member named `device`. */
#define DEFINE_GET_DEVICE(prefix, Interface, Type) \
    static HRESULT WINAPI prefix##_get_device(Interface *self, IDirect3DDevice9 **device) { \
        if (!device) return INVALID_CALL(#Interface "::GetDevice: the pointer for the device is null"); \
        *device = ((Type *)self)->device; \
        RETAIN(*device); \
        return D3D_OK; \
    }

/* Defines a method that only succeeds, such as OnResetDevice where lost resources are created again on demand. */
#define DEFINE_NOTHING_TO_DO(name, Interface) \
    static HRESULT WINAPI name(IGNORED Interface *self) { return D3D_OK; }

/* Creates a buffer that holds a copy of the bytes. It does nothing if `buffer` is null. */
HRESULT d3dx_buffer_of(const void *bytes, size_t size, ID3DXBuffer **buffer);
