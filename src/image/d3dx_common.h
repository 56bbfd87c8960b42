/* What D3DX 9 and D3DX 11 share besides images: how a call is refused, and how files and resources are reached. */
#pragma once
#include "base/com.h"
#include "base/memory.h"
#include "base/text.h"
#include <d3d9.h>

/* This is D3DXERR_INVALIDDATA, and also D3DX11_ERR_INVALID_DATA. */
#define D3DX_INVALID_DATA MAKE_D3DHRESULT(2905)

/* Each of these expressions logs a message, and has the error code as its value. */
#define INVALID_CALL(...) (log_warning(__VA_ARGS__), D3DERR_INVALIDCALL)
#define INVALID_DATA(...) (log_warning(__VA_ARGS__), D3DX_INVALID_DATA)
#define NOT_IMPLEMENTED(name) (log_error("%s is not implemented", name), E_NOTIMPL)

/* Removes the brackets from a list that was passed to a macro as one argument. */
#define UNPACK(...) __VA_ARGS__
#define RETAIN(object) ((void)com_retain(object))
/* Releases the object in a variable, if there is one, and leaves the variable null. */
#define RELEASE(variable) (com_release(variable), (void)((variable) = NULL))

static inline float d3dx_luminance(const float *rgb) { return rgb[0] * 0.2125f + rgb[1] * 0.7154f + rgb[2] * 0.0721f; }

enum { D3DX_MAX_FILE_SIZE = INT32_MAX };

/* In the functions below, a path or a name is a string of WCHARs if `wide` is set, and otherwise of chars. */

/* Appends the path to `narrow`, in the form that base/system/file.h takes. */
void d3dx_add_path(Text *narrow, const void *path, bool wide);
/* Writes the bytes to a file. As on Windows, an existing file is replaced even if its path differs in letter case. */
HRESULT d3dx_write_file(const void *path, bool wide, const void *bytes, size_t size);
/* Finds the bytes of a resource in a module. If `type` is null, this looks among the module's RT_RCDATA resources, and
 * then among its bitmaps. It always fails in the native library. */
HRESULT d3dx_find_resource(HMODULE module, const void *name, const void *type, bool wide, const void **bytes,
                           UINT *size);
