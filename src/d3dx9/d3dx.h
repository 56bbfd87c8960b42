/* What every part of D3DX shares: its headers, IUnknown, and how a call is refused. */
#pragma once
#include "base/com.h"
#include "base/memory.h"
#include <d3dx9.h>

/* These log the cause, and give the error. */
#define INVALID_CALL(...) (log_warning(__VA_ARGS__), D3DERR_INVALIDCALL)
#define INVALID_DATA(...) (log_warning(__VA_ARGS__), (HRESULT)D3DXERR_INVALIDDATA)
#define NOT_IMPLEMENTED(name) (log_error("%s is not implemented", name), E_NOTIMPL)

/* Leaves the function unless its arguments meet the condition. */
#define REQUIRE(condition) \
    do { \
        if (UNLIKELY(!(condition))) return INVALID_CALL("%s needs %s", __func__, #condition); \
    } while (0)

/* Leaves the function with the call's error, if it has one. */
#define TRY(call) \
    do { \
        HRESULT try_result = (call); \
        if (FAILED(try_result)) return try_result; \
    } while (0)

#define UNPACK(...) __VA_ARGS__
#define RETAIN(object) ((void)com_retain(object))
/* Releases the object in a variable, if there is one, and leaves the variable null. */
#define RELEASE(variable) (com_release(variable), (void)((variable) = NULL))

/* Defines GetDevice for a Type that has `device`. */
#define DEFINE_GET_DEVICE(prefix, Interface, Type) \
    static HRESULT WINAPI prefix##_get_device(Interface *self, IDirect3DDevice9 **device) { \
        REQUIRE(device); \
        *device = ((Type *)self)->device; \
        RETAIN(*device); \
        return D3D_OK; \
    }

/* For OnResetDevice, where whatever was lost is made again when it is next needed. */
#define DEFINE_NOTHING_TO_DO(name, Interface) \
    static HRESULT WINAPI name(Interface *self) { return (void)self, D3D_OK; }

/* A new buffer that holds a copy of the bytes. Does nothing if `buffer` is null. */
HRESULT d3dx_buffer_of(const void *bytes, size_t size, ID3DXBuffer **buffer);

static inline float d3dx_luminance(const float *rgb) { return rgb[0] * 0.2125f + rgb[1] * 0.7154f + rgb[2] * 0.0721f; }
